//! Answers as compact text for a model. Stored words are always quoted, beside their source.

mod check;
mod discussions;
mod history;
mod notes;
mod project;
mod search;

use postil_engine::text::name;

pub(crate) use self::check::{checked, precedents};
pub(crate) use self::discussions::pull;
pub(crate) use self::history::{context, partial, session, shown, why};
pub(crate) use self::notes::{
    added, changed, duplicates, notes_on, patterns, pending, stale, topic, topics, whole_note,
};
pub(crate) use self::project::{impact, recent};

pub(crate) use self::search::{hits, repos};

/// The first `most` lines, and a count of the rest.
fn capped(lines: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = lines.len().saturating_sub(most);
    lines.take(most).chain((rest > 0).then(|| format!("… and {rest} more\n"))).collect()
}
