//! What `history` works out about an open file, and the engine keeps between requests.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// What a commit did to a line, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) enum LineEffect {
    Renamed,
    Formatted,
    Commented,
    Moved,
    Ignored,
    /// It changed the line's tokens or its place, but not what it decides.
    Upkeep,
    Edited,
    Wrote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Introduced,
    /// The trail ends here, in an import or a rewrite, and the code may be older.
    Appeared,
    Changed,
    Removed,
    /// The line was put under a condition, or freed of one.
    Conditioned,
    /// To another function.
    Moved,
    Renamed,
    Retyped,
    Respelled,
    Wrapped,
    Extracted,
    Inlined,
    Copied,
    Ported,
    /// A revert put it back.
    Restored,
    Refactored,
}

impl ChangeKind {
    /// Whether it says something about what the code does, as opposed to being upkeep.
    pub fn is_decision(self) -> bool {
        matches!(self, Self::Introduced | Self::Appeared | Self::Changed | Self::Removed)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Introduced => "introduced it",
            Self::Appeared => "the trail ends here",
            Self::Changed => "changed it",
            Self::Removed => "removed code",
            Self::Conditioned => "changed when it runs",
            Self::Moved => "moved it to another function",
            Self::Renamed => "renamed",
            Self::Retyped => "retyped",
            Self::Respelled => "respelled",
            Self::Wrapped => "wrapped",
            Self::Extracted => "extracted",
            Self::Inlined => "inlined",
            Self::Copied => "copied",
            Self::Ported => "ported",
            Self::Restored => "restored",
            Self::Refactored => "refactored",
        }
    }
}

/// What one commit did to one line.
#[derive(Clone, Debug, Serialize)]
pub struct LineChange {
    pub kind: ChangeKind,
    /// The path and the line, from 1, as that commit left them.
    pub path: RepoPath,
    pub line: u32,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub commit: Oid,
    /// Grows with age.
    pub order: u32,
    pub effect: LineEffect,
    /// For an effect of [`LineEffect::Upkeep`] or more.
    pub change: Option<Arc<LineChange>>,
}

#[derive(Default)]
pub(crate) struct Trace {
    /// By the line's number in HEAD's version.
    pub lines: FxHashMap<u32, Vec<Step>>,
    /// The commits that changed a traced region, whether or not anything of the change is left.
    pub regions: Vec<Step>,
    /// The commits that wrote a traced region, and the latest that made a function of older code.
    pub births: Vec<Oid>,
    pub extracted_by: Option<Oid>,
    /// Why some line was not followed to its beginning.
    pub cut_short: Option<&'static str>,
    /// The work that the walk took, in bytes compared.
    pub work: usize,
    /// The commit that made the traced version of the file, and its order.
    pub start: Option<(Oid, u32)>,
    /// The walk reached an earlier version whose trace was kept.
    pub goes_on_from_kept: bool,
}

/// A revert, and hashes of the lines around where it took code out.
pub(crate) struct RevertSite {
    pub revert: Oid,
    pub tried: Oid,
    pub landmarks: Vec<u64>,
}
