//! HEAD, branches and revision names, through `git` where the refs are in a reftable.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::program::git;
use crate::{Error, Oid, Repository, Result};

/// The commits that indexed history starts from: every worktree's HEAD and every local branch, sorted.
pub type Tips = Vec<Oid>;

impl Repository {
    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.uses_reftable {
            let found = git(self.root(), &["rev-list", "-1", "--ignore-missing", "HEAD", "--"])?;
            return Ok(Oid::from_hex(found.trim()));
        }
        let local = self.inner.to_thread_local();
        let head = local.head().map_err(Error::read)?;
        Ok(head.id().map(|id| Oid(id.detach())))
    }

    pub fn tips(&self) -> Result<Tips> {
        let mut tips = if self.uses_reftable { self.tips_from_git()? } else { self.tips_from_gix()? };
        tips.extend(self.head()?);
        tips.sort();
        tips.dedup();
        Ok(tips)
    }

    /// False for a commit that was amended, rebased or reset away.
    pub fn is_on_a_branch(&self, commit: Oid) -> Result<bool> {
        Ok(self.tips()?.into_iter().any(|tip| tip == commit || self.is_ancestor(commit, tip)))
    }

    fn tips_from_gix(&self) -> Result<Tips> {
        let local = self.inner.to_thread_local();
        let references = local.references().map_err(Error::read)?;
        // Like git, pass over a broken ref or worktree instead of failing for all of them.
        let branches = references.local_branches().map_err(Error::read)?.flatten();
        let mut tips: Tips = branches.filter_map(|branch| Some(Oid(branch.try_id()?.detach()))).collect();

        // A HEAD that names a branch is covered above, so only detached ones parse here.
        let linked = std::fs::read_dir(self.common_dir().join("worktrees")).into_iter().flatten().flatten();
        let git_dirs = linked.map(|entry| entry.path()).chain([self.common_dir().to_owned()]);
        tips.extend(git_dirs.filter_map(|dir| Oid::from_hex(std::fs::read(dir.join("HEAD")).ok()?.trim())));
        Ok(tips)
    }

    fn tips_from_git(&self) -> Result<Tips> {
        let branches = git(self.root(), &["for-each-ref", "--format=%(objectname)", "refs/heads"])?;
        let worktrees = git(self.root(), &["worktree", "list", "--porcelain"])?;
        let heads = worktrees.lines().filter_map(|line| line.strip_prefix(b"HEAD "));
        Ok(branches.lines().chain(heads).filter_map(Oid::from_hex).filter(|id| !id.0.is_null()).collect())
    }

    /// The local and remote copies of the branch that work is merged into, as far as there are any.
    pub fn main_branches(&self) -> Vec<String> {
        let of_origin = git(self.root(), &["symbolic-ref", "refs/remotes/origin/HEAD"]).unwrap_or_default();
        let of_origin =
            of_origin.trim().strip_prefix(b"refs/remotes/origin/").map(|name| name.to_str_lossy());
        let copies = |name: &str| {
            let all = ["", "origin/", "upstream/"].map(|remote| format!("{remote}{name}"));
            all.into_iter().filter(|name| self.resolve(name).is_ok()).collect::<Vec<_>>()
        };
        let names = of_origin.as_deref().into_iter().chain(["main", "master", "trunk"]);
        names.map(copies).find(|copies| !copies.is_empty()).unwrap_or_default()
    }

    /// Files that are touched whenever HEAD moves. They need not all exist.
    pub fn head_files(&self) -> Vec<PathBuf> {
        let (own, common) = (self.inner.git_dir(), self.common_dir());
        let head = std::fs::read(own.join("HEAD")).unwrap_or_default();
        let branch = head.trim().strip_prefix(b"ref: ").map(|name| common.join(name.to_path_lossy()));
        let in_both = [own, common].map(|dir| dir.join("reftable/tables.list"));
        [own.join("HEAD"), common.join("packed-refs"), common.join("shallow"), common.join("refs/replace")]
            .into_iter()
            .chain(in_both)
            .chain(branch)
            .collect()
    }

    /// The commits that a merge, rebase or cherry-pick in progress is bringing in.
    pub fn incoming(&self) -> Vec<Oid> {
        let own = self.inner.git_dir();
        // Git leaves `REBASE_HEAD` behind after some rebases.
        let is_rebasing = ["rebase-merge", "rebase-apply"].iter().any(|folder| own.join(folder).is_dir());
        let mut found = Vec::new();
        for name in ["MERGE_HEAD", "CHERRY_PICK_HEAD"].into_iter().chain(is_rebasing.then_some("REBASE_HEAD"))
        {
            match std::fs::read(own.join(name)) {
                Ok(listed) => found.extend(listed.lines().filter_map(Oid::from_hex)),
                Err(_) if self.uses_reftable => found.extend(self.resolve(name)),
                Err(_) => {}
            }
        }
        // A squash merge leaves only its message, which names the commits from the latest on.
        let squashed = std::fs::read(own.join("SQUASH_MSG")).unwrap_or_default();
        found.extend(squashed.lines().find_map(|line| Oid::from_hex(line.strip_prefix(b"commit ")?)));
        found.dedup();
        found
    }

    /// The commit that a revision such as `HEAD~2`, a tag or a short sha names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let spec = format!("{revision}^{{commit}}");
        let through_gix =
            || self.inner.to_thread_local().rev_parse_single(&*spec).ok().map(|id| Oid(id.detach()));
        let through_git = || {
            let found =
                git(self.root(), &["rev-parse", "--verify", "--quiet", "--end-of-options", &spec]).ok()?;
            Oid::from_hex(found.trim())
        };
        let found = if self.uses_reftable { through_git() } else { through_gix() };
        found.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }
}
