//! What is on record against an approach that is given in words.

use postil_git::Message;
use postil_memory::{Kind, Status};
use serde::Serialize;

use crate::base::{Overlap, Result, message, text, words};
use crate::history::{Commit, PullView};
use crate::index::SyncMode;
use crate::notes::{Note, Notes};
use crate::search::{Hit, Search, What, find_hits};
use crate::sessions::Correction;

const MAX_EACH: usize = 5;
/// Most hits warn of nothing, so many are looked at.
const HITS: usize = 200;
const GOOD_SCORE: f32 = 0.3;

/// For the asker to weigh: nothing here is a verdict.
#[derive(Debug, Default, Serialize)]
pub struct Precedents {
    pub notes: Vec<Note>,
    pub corrections: Vec<Correction>,
    /// `Rejected:` trailers, each with its commit.
    pub rejected: Vec<(String, Commit)>,
    pub reverts: Vec<Commit>,
    /// Those that were closed unmerged.
    pub pull_requests: Vec<PullView>,
}

/// The hits of a search that tell of something gone wrong or given up.
pub(crate) fn find_precedents(notes: &Notes, approach: &str) -> Result<Precedents> {
    let approach = text::clip(approach, 2000);
    let search = Search {
        query: approach.to_string(),
        kinds: ["note", "correction", "commit", "pull_request"].map(Into::into).into(),
        limit: HITS,
        is_thorough_at_home: true,
        ..Search::default()
    };
    let asked = words::significant(&approach);
    // A search always has a best hit. This must have two words in common, or the only one that either side has.
    let fits = |text: &str| {
        let Overlap { shared, own } = Overlap::of(words::significant(text), &asked);
        shared >= 2.min(own).min(asked.len()).max(1)
    };
    let mut found = Precedents::default();
    for Hit { score, what, .. } in find_hits(notes, &search, SyncMode::Full, &|_, _, _| {})?.hits {
        match what {
            What::Note { note, .. } if warns(&note) && fits(&note.text) => found.notes.push(note),
            What::Correction(own) if fits(&own.searchable_text()) => found.corrections.push(own),
            What::Commit(hit) => {
                let Commit { subject, body, trailers, .. } = &hit.commit;
                let rejections =
                    trailers.iter().filter(|trailer| trailer.key.eq_ignore_ascii_case("rejected"));
                // What was rejected comes before the bar, and why after it.
                let fitting = rejections
                    .filter(|own| fits(&own.value) || own.value.split('|').next().is_some_and(fits));
                found.rejected.extend(fitting.map(|trailer| (trailer.value.clone(), hit.commit.clone())));
                let said = Message { subject: subject.clone(), body: body.clone(), trailers: Vec::new() };
                if message::is_revert(&said)
                    && (score >= GOOD_SCORE || fits(&format!("{subject} {}", text::clip(body, 400))))
                {
                    found.reverts.push(hit.commit);
                }
            }
            What::Pull(hit)
                if !hit.pull.merged
                    && fits(&format!(
                        "{} {}",
                        hit.pull.title,
                        hit.excerpt.as_deref().unwrap_or_default()
                    )) =>
            {
                found.pull_requests.push(hit.pull);
            }
            _ => {}
        }
    }
    found.notes.truncate(MAX_EACH);
    found.corrections.truncate(MAX_EACH);
    found.rejected.truncate(MAX_EACH);
    found.reverts.truncate(MAX_EACH);
    found.pull_requests.truncate(MAX_EACH);
    Ok(found)
}

fn warns(note: &Note) -> bool {
    let is_warning = matches!(note.kind, Kind::Lesson | Kind::DeadEnd | Kind::Constraint | Kind::Invariant);
    note.status == Status::Active && note.superseded_by.is_none() && (is_warning || !note.guards.is_empty())
}
