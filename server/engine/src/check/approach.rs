//! What is on record against an approach that is given in words.

use postil_memory::Kind;
use serde::Serialize;

use crate::capture::telling_words;
use crate::index::oid_at;
use crate::{Commit, Note, Notes, Result, text};

const MAX_EACH: usize = 5;

/// For the asker to weigh: nothing here is a verdict.
#[derive(Debug, Default, Serialize)]
pub struct Precedents {
    pub notes: Vec<Note>,
    /// `Rejected:` trailers, each with its commit.
    pub rejected: Vec<(String, Commit)>,
    pub reverts: Vec<Commit>,
}

impl Notes<'_> {
    pub fn precedents(&self, approach: &str) -> Result<Precedents> {
        let asked = telling_words(&text::clip(approach, 2000));
        // Two words in common, or the only one that either side has.
        let fit = |text: &str| {
            let own = telling_words(text);
            let shared = own.intersection(&asked).count();
            if shared >= 2.min(own.len()).min(asked.len()).max(1) {
                shared as f32 / (own.len() as f32).sqrt()
            } else {
                0.0
            }
        };
        let warns = |note: &postil_memory::Note| {
            matches!(note.kind, Kind::Lesson | Kind::DeadEnd | Kind::Constraint | Kind::Invariant)
                || !note.guards.is_empty()
        };
        let notes = self.best_fitting(|note| if warns(note) { fit(&note.text) } else { 0.0 })?;
        let mut found = Precedents {
            notes: notes
                .into_iter()
                .take(MAX_EACH)
                .map(|stored| self.found(stored))
                .collect::<Result<_>>()?,
            ..Precedents::default()
        };
        let Some(repo) = self.repo.ok().filter(|repo| repo.head.is_some()) else { return Ok(found) };
        let best = |sql: &str, fit: &dyn Fn(&str) -> f32| {
            let rows = repo.index()?.rows(sql, [], |row| Ok((oid_at(row, 0)?, row.get::<_, String>(1)?)))?;
            let mut scored: Vec<_> = rows
                .into_iter()
                .map(|(oid, text)| (fit(&text), oid, text))
                .filter(|(fit, ..)| *fit > 0.0)
                .collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored
                .into_iter()
                .take(MAX_EACH)
                .map(|(_, oid, text)| Ok((text, repo.commit(oid)?)))
                .collect::<Result<Vec<_>>>()
        };
        // What was rejected comes before the bar, and why after it.
        let trailers = "SELECT c.oid, t.value FROM trailers t JOIN commits c ON c.id = t.commit_id WHERE t.key = 'rejected' COLLATE NOCASE ORDER BY c.rank DESC";
        found.rejected =
            best(trailers, &|value| fit(value).max(fit(value.split('|').next().unwrap_or(value))))?;
        let subjects = "SELECT c.oid, m.subject FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.is_revert AND c.files > 0 ORDER BY c.rank DESC";
        found.reverts =
            best(subjects, &|subject| Some(fit(subject)).filter(|&fit| fit >= 0.9).unwrap_or(0.0))?
                .into_iter()
                .map(|(_, commit)| commit)
                .collect();
        Ok(found)
    }
}
