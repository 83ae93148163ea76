//! A note as every answer presents it.

use std::path::PathBuf;

use jiff::Timestamp;
use postil_memory::{Guard, Kind, Place, Proposal, Status, Writer};
use postil_syntax::markdown::{self, LineKind};
use serde::Serialize;

use super::anchors::{Anchor, State};
use super::cited::claim_of;
use crate::base::text;

#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub id: String,
    pub kind: Kind,
    pub status: Status,
    pub title: String,
    pub text: String,
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    pub place: Place,
    pub by: Writer,
    pub author: Option<String>,
    pub created: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    pub topic: Option<String>,
    pub tags: Vec<String>,
    pub anchors: Vec<Anchor>,
    pub guards: Vec<Guard>,
    /// Those that wait for review while the note is active. Known when a person asks for this note alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending_guards: Vec<Guard>,
    pub proposal: Option<Proposal>,
    pub sources: Vec<String>,
    pub supersedes: Vec<String>,
    /// Known in lists and searches, the only answers that hold such a note unasked.
    pub superseded_by: Option<String>,
    /// From 1 down towards 0 as it goes unmet.
    pub strength: f32,
}

pub(super) fn lossy<S: serde::Serializer>(
    path: &std::path::Path,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Note {
    /// How much of a note is given unasked.
    pub const ADVICE_CHARS: usize = 300;
    /// Of its remedy, which is given whatever else must go.
    pub const REMEDY_CHARS: usize = 800;

    /// The worst of its anchors' states.
    pub fn state(&self) -> State {
        self.anchors.iter().map(|anchor| anchor.state).max().unwrap_or(State::Fresh)
    }

    /// Its kind and id, and whatever should temper trust in it: `lesson 7k2m9x4q, by an agent, stale`.
    pub fn label(&self) -> String {
        format!("{} {}{}", self.kind, text::line(&self.id, 40), self.caveats())
    }

    /// Who wrote it and when, as far as that is known.
    pub fn byline(&self) -> String {
        let day = self.created.map(|time| time.strftime("%Y-%m-%d").to_string());
        day.into_iter()
            .chain(self.author.as_ref().map(|name| text::line(name, 40)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// What follows the id in [`Self::label`].
    pub fn caveats(&self) -> String {
        let mut parts = vec![String::new()];
        parts.extend(match self.by {
            Writer::Person => None,
            Writer::Agent => Some("by an agent".to_owned()),
            Writer::Model => Some("by a model".to_owned()),
        });
        parts.extend(
            self.proposal.as_ref().map(|proposal| {
                format!("a proposal to {} {}", proposal.action, proposal.notes.join(" and "))
            }),
        );
        if !self.guards.is_empty() {
            parts.push("with a guard".to_owned());
        }
        if self.status != Status::Active {
            parts.push(self.status.to_string());
        }
        parts.extend(self.superseded_by.as_ref().map(|id| format!("superseded by {}", text::line(id, 40))));
        if self.state() != State::Fresh {
            parts.push(self.state().as_str().to_owned());
        }
        parts.join(", ")
    }

    /// What stands under the first heading that starts with `name`.
    pub fn section(&self, name: &str) -> Option<&str> {
        section_of(&self.text, name)
    }

    /// The text on one line.
    pub fn gist(&self) -> String {
        gist_of(&self.text)
    }

    /// The gist, shortened to about `limit` characters at the cost of anything but what it says to do.
    pub fn advice(&self, limit: usize) -> String {
        shortened(&self.text, limit)
    }
}

fn shortened(note: &str, limit: usize) -> String {
    const LEAST_LEAD_CHARS: usize = 80;
    let gist = gist_of(note);
    if gist.chars().count() <= limit {
        return gist;
    }
    let section = ["resolution", "fix", "remedy", "solution", "instead", "what worked"]
        .iter()
        .find_map(|name| section_of(note, name));
    let (lead, remedy) = match (section.map(gist_of), gist.rsplit_once(". ")) {
        (Some(remedy), _) => {
            (gist.rsplit_once(&*remedy).map_or(&*gist, |(lead, _)| lead), format!("Resolution: {remedy}"))
        }
        // Prose tends to end with it.
        (None, Some((lead, last))) if last.chars().count() <= Note::ADVICE_CHARS => (lead, last.to_owned()),
        _ => return text::clip(&gist, limit).into_owned(),
    };
    let remedy = text::clip(&remedy, Note::REMEDY_CHARS);
    let room = limit.saturating_sub(remedy.chars().count() + 1).max(LEAST_LEAD_CHARS);
    format!("{} {remedy}", text::clip(lead.trim_end().trim_end_matches("Resolution:").trim_end(), room))
}

/// What stands under the first heading that starts with `name`, whatever its letter case and punctuation.
pub(crate) fn section_of<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let plain = |words: &str| words.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    markdown::section(text, |title| plain(title).starts_with(&plain(name)))
}

/// A note's text on one line, without the marks of its headings.
pub(crate) fn gist_of(text: &str) -> String {
    let mut gist = String::new();
    for line in markdown::lines(claim_of(text)) {
        let is_break = line.words.is_empty() || matches!(line.kind, LineKind::Heading(_));
        if is_break && gist.ends_with(|c: char| !".:!?".contains(c)) {
            gist.push('.');
        }
        match line.kind {
            LineKind::Heading(2..) => gist += &format!(" {}:", line.words.trim_end_matches(':')),
            LineKind::Heading(_) if line.text == text => gist += line.words,
            LineKind::Heading(_) => gist += &format!(" {}.", line.words.trim_end_matches('.')),
            LineKind::Underline => {}
            _ if line.text.trim().is_empty() => {}
            _ => gist += &format!(" {}", line.text.trim()),
        }
    }
    gist.trim().to_owned()
}
