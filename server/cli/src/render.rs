//! Answers as text for a terminal. Stored text passes through `plain` or a style, which disarm it.

mod check;
mod diagram;
mod discussions;
mod history;
mod notes;
mod overview;
mod project;
mod review;
mod search;
mod sessions;
mod why;

use postil_engine::Coverage;
use postil_engine::text::wrapped;

pub(crate) use self::check::{checked, sarif};
pub(crate) use self::diagram::{dot, mermaid, page};
pub(crate) use self::history::{context, shown};
pub(crate) use self::notes::{
    added, done, duplicates, for_review, notes, swept, topic, topics, versions, whole_note,
};
pub(crate) use self::overview::overview;
pub(crate) use self::project::{impact, impact_evaluation, recent};
pub(crate) use self::review::review;
pub(crate) use self::search::{evaluation, hits};
pub(crate) use self::sessions::{corrections, imported, outgoing, session, sessions};
pub(crate) use self::why::{blame, why};
use crate::terminal::{Style, plain};

pub(crate) fn partial(coverage: &Coverage) -> String {
    coverage
        .partial_reason
        .map(|reason| Style::Yellow.paint(format!("History is partial: {reason}.")) + "\n")
        .unwrap_or_default()
}

pub(crate) fn diff(diff: &str, indent: &str) -> String {
    let coloured = |line: &str| match line.as_bytes() {
        _ if line.starts_with("+++ ") || line.starts_with("--- ") => Style::Bold.paint(line),
        [b'+', ..] => Style::Green.paint(line),
        [b'-', ..] => Style::Red.paint(line),
        [b'@', ..] => Style::Cyan.paint(line),
        _ => plain(line),
    };
    diff.lines().map(|line| format!("{indent}{}\n", coloured(line))).collect()
}

pub(crate) fn indented(text: &str, indent: &str) -> String {
    plain(text).lines().map(|line| format!("{indent}{line}").trim_end().to_owned() + "\n").collect()
}

/// The parts that have something to say, with a blank line between them.
pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn titled(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("{}\n{body}", Style::Bold.paint(title)) }
}
