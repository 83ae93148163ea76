//! What `history` works out about an open file, and the engine keeps between requests.

use postil_git::Oid;
use rustc_hash::FxHashMap;

/// What a commit did to a line, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LineEffect {
    Renamed,
    Formatted,
    Commented,
    Moved,
    Ignored,
    Edited,
    Wrote,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub commit: Oid,
    /// Grows with age.
    pub order: u32,
    pub effect: LineEffect,
}

#[derive(Default)]
pub(crate) struct Trace {
    /// By the line's number in HEAD's version.
    pub lines: FxHashMap<u32, Vec<Step>>,
    /// Commits that deleted code from between two lines, or swapped them.
    pub seams: Vec<(u32, u32, Step)>,
    /// Why some line was not followed to its beginning.
    pub cut_short: Option<&'static str>,
    /// The work that the walk took, in bytes compared.
    pub work: usize,
}

/// A revert, and hashes of the lines around where it took code out.
pub(crate) struct RevertSite {
    pub revert: Oid,
    pub tried: Oid,
    pub landmarks: Vec<u64>,
}
