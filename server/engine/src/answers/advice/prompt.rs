//! The notes and corrections that clearly bear on a prompt.

use std::collections::BTreeSet;

use super::nudge::{Nudge, nudge_for_rule};
use super::{MAX_NOTES, earlier_corrections, untold_corrections, untold_notes};
use crate::base::{Overlap, Result, text, words};
use crate::notes::{Note, Notes, best_fitting};
use crate::sessions::{Correction, Session, record_prompt};

#[derive(Debug, Default)]
pub struct Heard {
    /// From lines such as `postil:decision …`.
    pub noted: Vec<Note>,
    /// The notes that clearly bear on it, within the budget, and that the session has not been told.
    pub related: Vec<Note>,
    pub corrections: Vec<Correction>,
    pub nudge: Option<Nudge>,
}

/// From 0, for a text that does not clearly bear on what was asked, up to 1.
fn bearing(asked: &BTreeSet<String>, title: &str, whole: &str) -> f32 {
    let [Overlap { shared: in_title, own: title_words }, Overlap { shared, .. }] =
        [title, whole].map(|text| Overlap::of(words::significant(text), asked));
    // Either the text answers most of what was asked, or what was asked is most of its subject.
    let of_asked = shared as f32 / asked.len().max(1) as f32;
    let of_title = if in_title >= 2 { in_title as f32 / title_words.min(8) as f32 } else { 0.0 };
    Some(of_asked.max(of_title).min(1.0)).filter(|&fit| shared >= 2 && fit >= 0.4).unwrap_or(0.0)
}

/// A subagent's prompt is its parent's words, and is not passed here.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn hear_prompt(session: &Session, prompt: &str) -> Result<Heard> {
    let scope = session.scope()?;
    let (noted, words) = record_prompt(session, &scope.notes(), prompt)?;
    let (notes, asked) = (&scope.notes(), words::significant(&text::clip(&words, 2000)));
    if asked.len() < 2 {
        return Ok(Heard { noted, ..Heard::default() });
    }
    let (related, corrections) =
        (related_notes(session, notes, &asked, &noted)?, related_corrections(session, notes, &asked)?);
    let nudge = if noted.is_empty() && related.is_empty() {
        nudge_for_rule(session, notes.journal, &words)?
    } else {
        None
    };
    Ok(Heard { noted, related, corrections, nudge })
}

fn related_corrections(
    session: &Session,
    notes: &Notes,
    asked: &BTreeSet<String>,
) -> Result<Vec<Correction>> {
    let Some(repo) = notes.repo.ok().filter(|_| notes.settings.session.prompt_tokens > 0) else {
        return Ok(Vec::new());
    };
    let fit =
        |own: &Correction| bearing(asked, own.asked.as_ref().unwrap_or(&own.text), &own.searchable_text());
    let mut found: Vec<(f32, Correction)> =
        earlier_corrections(session, repo)?.into_iter().map(|own| (fit(&own), own)).collect();
    found.retain(|(fit, _)| *fit > 0.0);
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    untold_corrections(session, repo, found.into_iter().map(|(_, own)| own))
}

fn related_notes(
    session: &Session,
    notes: &Notes,
    asked: &BTreeSet<String>,
    just_noted: &[Note],
) -> Result<Vec<Note>> {
    let fit = |note: &postil_memory::Note| {
        let labels: String = note
            .tags
            .iter()
            .chain(note.anchors.iter().map(|anchor| &anchor.at))
            .map(|label| format!(" {}", label.rsplit('/').next().unwrap_or(label)))
            .collect();
        bearing(asked, note.title(), &(note.text.clone() + &labels))
            * f32::from(just_noted.iter().all(|new| new.id != note.id))
    };
    untold_notes(
        session,
        notes,
        best_fitting(notes, fit)?,
        MAX_NOTES,
        notes.settings.session.prompt_tokens as usize,
    )
}
