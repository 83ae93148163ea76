//! An agent's edit of one file, as its tool describes it.

use std::ops::Range;

use postil_git::RepoPath;
use postil_syntax::{Source, edited_lines};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Replace(Vec<Replacement>),
    Rewrite(String),
    /// The client does not say which part.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// Empty to add at the end.
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

/// Clients send `\n` whatever the file has.
fn unix(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// `None` if `from` is not there.
fn replaced(text: &str, from: &str, to: &str, everywhere: bool) -> Option<String> {
    let from = unix(from);
    text.contains(&from).then(|| text.replacen(&from, &unix(to), if everywhere { usize::MAX } else { 1 }))
}

impl Edit {
    /// The text after it. `None` if that cannot be known.
    pub(crate) fn apply(&self, before: &str) -> Option<String> {
        match self {
            Self::Replace(replacements) => {
                replacements.iter().try_fold(unix(before), |text, Replacement { old, new, everywhere }| {
                    if old.is_empty() { Some(text + new) } else { replaced(&text, old, new, *everywhere) }
                })
            }
            Self::Rewrite(text) => Some(unix(text)),
            Self::Unknown => None,
        }
    }

    /// The text before it. `None` unless what it wrote stands in one place.
    pub(crate) fn undo(&self, after: &str) -> Option<String> {
        let Self::Replace(replacements) = self else { return None };
        replacements.iter().rev().try_fold(unix(after), |text, Replacement { old, new, everywhere }| {
            replaced(&text, new, old, *everywhere)
                .filter(|_| !new.is_empty() && (*everywhere || text.matches(&unix(new)).count() == 1))
        })
    }

    /// The lines that it is about.
    pub(crate) fn lines(&self, path: &RepoPath, before: &Source) -> Vec<Range<u32>> {
        let text = unix(&String::from_utf8_lossy(before.bytes()));
        let source = |text: String| Source::new(path.file_name(), text.into_bytes());
        self.apply(&text).map(|after| edited_lines(&source(text), &source(after))).unwrap_or_default()
    }
}
