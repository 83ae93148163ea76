//! What is on record against an approach that is given in words.

use postil_git::Oid;
use postil_memory::Kind;
use serde::Serialize;

use crate::base::{Overlap, Result, text, words};
use crate::history::{Commit, PullView, load_commit, view_of};
use crate::notes::{Note, Notes, best_fitting};

const MAX_EACH: usize = 5;
const PULLS_LOOKED_AT: usize = 100;

/// For the asker to weigh: nothing here is a verdict.
#[derive(Debug, Default, Serialize)]
pub struct Precedents {
    pub notes: Vec<Note>,
    /// `Rejected:` trailers, each with its commit.
    pub rejected: Vec<(String, Commit)>,
    pub reverts: Vec<Commit>,
    /// Those that were closed unmerged.
    pub pull_requests: Vec<PullView>,
}

pub(crate) fn find_precedents(notes: &Notes, approach: &str) -> Result<Precedents> {
    let asked = words::significant(&text::clip(approach, 2000));
    // Two words in common, or the only one that either side has.
    let fit = |text: &str| {
        let Overlap { shared, own } = Overlap::of(words::significant(text), &asked);
        if shared >= 2.min(own).min(asked.len()).max(1) { shared as f32 / (own as f32).sqrt() } else { 0.0 }
    };
    let warns = |note: &postil_memory::Note| {
        matches!(note.kind, Kind::Lesson | Kind::DeadEnd | Kind::Constraint | Kind::Invariant)
            || !note.guards.is_empty()
    };
    let listed = best_fitting(notes, |note| if warns(note) { fit(&note.text) } else { 0.0 })?;
    let mut found = Precedents {
        notes: listed.into_iter().take(MAX_EACH).map(|stored| notes.found(stored)).collect::<Result<_>>()?,
        ..Precedents::default()
    };
    let Some(repo) = notes.repo.ok().filter(|repo| repo.head.is_some()) else { return Ok(found) };
    let best = |rows: Vec<(Oid, String)>, fit: &dyn Fn(&str) -> f32| {
        let mut scored: Vec<_> = rows
            .into_iter()
            .map(|(oid, text)| (fit(&text), oid, text))
            .filter(|(fit, ..)| *fit > 0.0)
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored
            .into_iter()
            .take(MAX_EACH)
            .map(|(_, oid, text)| Ok((text, load_commit(repo, oid)?)))
            .collect::<Result<Vec<_>>>()
    };
    // What was rejected comes before the bar, and why after it.
    found.rejected = best(repo.index()?.rejections()?, &|value| {
        fit(value).max(fit(value.split('|').next().unwrap_or(value)))
    })?;
    found.reverts = best(repo.index()?.revert_subjects()?, &|subject| {
        Some(fit(subject)).filter(|&fit| fit >= 0.9).unwrap_or(0.0)
    })?
    .into_iter()
    .map(|(_, commit)| commit)
    .collect();
    let Some(pulls) = repo.pulls() else { return Ok(found) };
    for pull in pulls.matching(&asked.iter().map(String::as_str).collect(), PULLS_LOOKED_AT)? {
        let opening = format!("{} {}", pull.title, text::clip(&pull.body, 200));
        if !pull.is_merged && !pull.is_by_bot && fit(&pull.title).max(fit(&opening)) >= 0.7 {
            found.pull_requests.extend(Some(view_of(repo, pull)?).filter(|view| !view.merged));
        }
    }
    found.pull_requests.truncate(MAX_EACH);
    Ok(found)
}
