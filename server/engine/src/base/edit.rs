//! An agent's edit of one file, as its tool describes it.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_syntax::{Source, edited_lines, notebook};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Replace(Vec<Replacement>),
    Rewrite(String),
    /// New text for a notebook's cell, or without an `id` a new cell. `is_code` is given where the kind is set too.
    Cell {
        id: Option<String>,
        source: String,
        is_code: Option<bool>,
    },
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
fn unix(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// `None` if `from` is not there.
fn replaced(text: &str, from: &str, to: &str, everywhere: bool) -> Option<String> {
    let (from, to) = (unix(from), unix(to));
    let at = text.as_bytes().find(&*from)?;
    Some(if everywhere {
        text.replace(&*from, &to)
    } else {
        [&text[..at], &to, &text[at + from.len()..]].concat()
    })
}

impl Edit {
    /// The text after it. `None` if that cannot be known.
    pub(crate) fn apply(&self, before: &str) -> Option<String> {
        match self {
            Self::Replace(replacements) => {
                let step = |text: Cow<str>, Replacement { old, new, everywhere }: &Replacement| {
                    let after = if old.is_empty() {
                        text.into_owned() + new
                    } else {
                        replaced(&text, old, new, *everywhere)?
                    };
                    Some(after.into())
                };
                replacements.iter().try_fold(unix(before), step).map(Cow::into_owned)
            }
            Self::Rewrite(text) => Some(unix(text).into_owned()),
            Self::Cell { id, source, is_code } => {
                Some(notebook::with_cell(before, id.as_deref(), source, *is_code))
            }
            Self::Unknown => None,
        }
    }

    /// What it takes out and what it puts in, for an edit that we cannot place. A client may match more loosely.
    pub(crate) fn fragments(&self) -> Option<(String, String)> {
        let Self::Replace(replacements) = self else { return None };
        Some(
            replacements
                .iter()
                .map(|own| (format!("{}\n", unix(&own.old)), format!("{}\n", unix(&own.new))))
                .collect(),
        )
    }

    /// The text before it. `None` unless what it wrote stands in one place.
    pub(crate) fn undo(&self, after: &str) -> Option<String> {
        let Self::Replace(replacements) = self else { return None };
        replacements.iter().rev().try_fold(
            unix(after).into_owned(),
            |text, Replacement { old, new, everywhere }| {
                replaced(&text, new, old, *everywhere)
                    .filter(|_| !new.is_empty() && (*everywhere || text.matches(&*unix(new)).count() == 1))
            },
        )
    }

    /// The lines that it is about.
    pub(crate) fn lines(&self, path: &RepoPath, before: &Source) -> Vec<Range<u32>> {
        let after = self.apply(&before.bytes().to_str_lossy());
        after
            .map(|after| edited_lines(before, &Source::new(path.file_name(), after.into_bytes())))
            .unwrap_or_default()
    }
}
