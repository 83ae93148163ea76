use crate::program::git;
use crate::{RepoPath, Repository, Result};

impl Repository {
    /// Paths whose working copy may differ from HEAD: edited, staged, deleted or untracked.
    ///
    /// This asks `git`, since gix's status fails on sparse indexes and reftables. It never writes git's index.
    pub fn uncommitted_paths(&self) -> Result<Vec<RepoPath>> {
        if !self.has_worktree() {
            return Ok(Vec::new());
        }
        let args = ["status", "--porcelain=v1", "-z", "--no-renames", "-uall", "--ignore-submodules=all"];
        let listing = git(self.root(), &args)?;
        let paths = listing.split(|&byte| byte == 0).filter_map(|entry| entry.get(3..));
        // A nested repository is listed as a folder.
        let mut paths: Vec<_> =
            paths.filter(|path| !path.ends_with(b"/")).map(RepoPath::from_bytes).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }
}
