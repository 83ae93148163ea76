//! Keeps the outlines of large files, so that reading one again, or its next version, parses only what has changed.

use postil_git::RepoPath;
use postil_syntax::Items;

use super::{Index, LASTING};

fn name_of(path: &RepoPath) -> String {
    format!("{LASTING}outline {path}")
}

impl Index {
    /// Of the version that was indexed last, in any worktree.
    pub(super) fn items(&self, path: &RepoPath) -> Option<Items> {
        self.recall(&name_of(path), 0).ok()?
    }

    pub(super) fn keep_items(&self, files: &[(&RepoPath, &Items)]) {
        let names: Vec<String> = files.iter().map(|(path, _)| name_of(path)).collect();
        self.note_down_all(names.iter().zip(files).map(|(name, (_, items))| (&**name, 0, items)));
    }
}
