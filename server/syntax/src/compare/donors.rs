//! The other files of a change, from which code may have come.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use imara_diff::Hunk;
use rustc_hash::FxHashMap;

use super::removed_lines;
use crate::{Source, line_diff};

/// Fewer letters than this, two lines have in common by chance.
const LEAST_SHARED: usize = 8;
/// A word on more written lines than this counts as being on all.
const MAX_LINES_OF_WORD: usize = 40;

/// Reads a change's other files. A comparison calls it at most once, and only if they can matter.
pub type ReadDonors<'a> = &'a dyn Fn() -> Vec<Donor>;

/// Where a line's origin is looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    File,
    Change,
}

#[derive(Default)]
pub(super) struct Donors(OnceCell<Vec<Donor>>);

impl Donors {
    /// `hunks` are those that led to `new`.
    pub(super) fn within(&self, scope: Scope, new: &Source, hunks: &[Hunk], read: ReadDonors) -> &[Donor] {
        match scope {
            Scope::File => &[],
            Scope::Change => self.0.get_or_init(|| {
                let written = Written::of(new, hunks);
                read().into_iter().map(|donor| donor.sifted(&written)).collect()
            }),
        }
    }

    /// One that an origin names.
    pub(super) fn get(&self, at: Option<usize>) -> Option<&Donor> {
        self.0.get()?.get(at?)
    }
}

/// Another file that the same change took code out of.
pub struct Donor {
    pub(super) old: Arc<Source>,
    pub(super) new: Option<Arc<Source>>,
    pub(super) removed: Vec<Range<u32>>,
    /// Its code may have moved here, but a line that only resembles some of it is none of its.
    pub is_distant: bool,
}

impl Donor {
    /// `new` is `None` if the file was deleted.
    pub fn new(old: Arc<Source>, new: Option<Arc<Source>>) -> Self {
        let removed = match &new {
            Some(new) => removed_lines(&line_diff::regions(&line_diff::hunks(&old, new), new)),
            None => std::iter::once(0..old.line_count()).collect(),
        };
        Self { old, new, removed, is_distant: false }
    }

    /// A file that the change left alone, from which code can only have been copied.
    pub fn unchanged(source: Arc<Source>) -> Self {
        Self { new: Some(Arc::clone(&source)), old: source, removed: Vec::new(), is_distant: false }
    }

    /// Forgets what it lost if no line of that is like a written one, which saves splitting it into tokens.
    /// A deleted file may have been ported, with other spellings.
    fn sifted(mut self, written: &Written) -> Self {
        let mut lines = self.removed.iter().cloned().flatten();
        if self.new.is_some() && !lines.any(|line| written.has_line_like(self.old.line(line))) {
            self.removed.clear();
        }
        self
    }
}

/// The words of the lines that a change wrote in one file.
struct Written<'a> {
    /// Places in `letters`.
    lines_by_word: FxHashMap<&'a [u8], Vec<usize>>,
    letters: Vec<usize>,
}

impl<'a> Written<'a> {
    fn of(new: &'a Source, hunks: &[Hunk]) -> Self {
        let mut written = Self { lines_by_word: FxHashMap::default(), letters: Vec::new() };
        for (at, line) in hunks.iter().flat_map(|hunk| hunk.after.clone()).enumerate() {
            for word in plain_words(new.line(line)) {
                let lines = written.lines_by_word.entry(word).or_default();
                if lines.last() != Some(&at) {
                    lines.push(at);
                }
            }
            written.letters.push(letters_of(plain_words(new.line(line))));
        }
        written
    }

    /// Whether some line has half of its letters in common with this one, or holds it, or is a part of it.
    fn has_line_like(&self, line: &[u8]) -> bool {
        let (own, is_written) =
            (letters_of(plain_words(line)), |word: &&[u8]| self.lines_by_word.contains_key(word));
        if letters_of(plain_words(line).filter(is_written)) < LEAST_SHARED.max(own / 3) {
            return false;
        }
        let (mut shared, mut with_all) = (FxHashMap::<usize, usize>::default(), 0);
        for word in plain_words(line) {
            match self.lines_by_word.get(word).map_or(&[][..], Vec::as_slice) {
                lines if lines.len() > MAX_LINES_OF_WORD => with_all += word.len(),
                lines => lines.iter().for_each(|&at| *shared.entry(at).or_default() += word.len()),
            }
        }
        let is_like = |shared: usize, other: usize| {
            shared >= LEAST_SHARED && (shared * 4 >= own + other || shared * 5 >= own.min(other) * 4)
        };
        is_like(with_all, own)
            || shared.iter().any(|(&at, letters)| is_like(letters + with_all, self.letters[at]))
    }
}

fn plain_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_')
        .filter(|word| !word.is_empty())
}

fn letters_of<'a>(words: impl Iterator<Item = &'a [u8]>) -> usize {
    words.map(<[u8]>::len).sum()
}
