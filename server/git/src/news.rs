//! Which commits are new, and which of them were made here.

use bstr::ByteSlice;

use crate::program::git;
use crate::{Error, Oid, Repository, Result};

impl Repository {
    /// The commits that the reflogs of all branches and worktrees show being made, not fetched or checked out.
    /// `None` if they show none, as when they are turned off.
    pub fn commits_made_here(&self) -> Result<Option<Vec<Oid>>> {
        let log = git(
            self.root(),
            &["log", "--walk-reflogs", "--all", "--ignore-missing", "--max-count=400", "--format=%H %ce %gs"],
        )?;
        let user = self.config("user.email");
        let made = log.lines().filter_map(|line| {
            let (id, rest) = line.split_once_str(" ")?;
            let (committer, action) = rest.split_once_str(" ")?;
            // It says the same whether it made the commit or checked it out.
            let is_by_jj =
                action == b"export from jj" && user.as_ref().is_none_or(|user| user.as_bytes() == committer);
            let action = action.split_str(":").next()?;
            let is_rewrite = ["(pick)", "(squash)", "(fixup)", "(reword)", "(continue)"]
                .iter()
                .any(|step| action.contains_str(step));
            Oid::from_hex(id).filter(|_| {
                action.starts_with(b"commit") || action == b"cherry-pick" || is_rewrite || is_by_jj
            })
        });
        let mut made: Vec<Oid> = made.collect();
        made.sort();
        made.dedup();
        Ok(Some(made).filter(|made| !made.is_empty()))
    }

    /// Up to `limit` of the latest commits that `tips` reach and `known` do not, parents first. Either may name pruned ones.
    pub fn commits_since(&self, tips: &[Oid], known: &[Oid], limit: usize) -> Result<Vec<Oid>> {
        let listed: String = tips
            .iter()
            .map(|id| format!("{id}\n"))
            .chain(known.iter().map(|id| format!("^{id}\n")))
            .collect();
        let args = [
            "rev-list",
            "--ignore-missing",
            "--topo-order",
            "--reverse",
            &format!("--max-count={limit}"),
            "--stdin",
        ];
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        Ok(crate::program::git_with_input(self.root(), &args, listed.as_bytes())?
            .lines()
            .filter_map(Oid::from_hex)
            .collect())
    }

    /// The commits of HEAD and the local branches that no remote is known to have. Without any remote branch,
    /// as in a mirror, nothing is known, and none is named.
    pub fn unpushed(&self) -> Result<Vec<Oid>> {
        let has_remote_branches = self.uses_reftable || {
            let local = self.inner.to_thread_local();
            local
                .references()
                .is_ok_and(|all| all.remote_branches().is_ok_and(|mut branches| branches.next().is_some()))
        };
        if !has_remote_branches {
            return Ok(Vec::new());
        }
        let listed = git(
            self.root(),
            &["rev-list", "--ignore-missing", "HEAD", "--branches", "--not", "--remotes", "--"],
        )?;
        Ok(listed.lines().filter_map(Oid::from_hex).collect())
    }

    /// False also if either is gone.
    pub fn is_ancestor(&self, ancestor: Oid, commit: Oid) -> bool {
        self.merge_base(ancestor, commit).is_ok_and(|base| base == ancestor)
    }

    pub fn merge_base(&self, a: Oid, b: Oid) -> Result<Oid> {
        let found = git(self.root(), &["merge-base", &a.to_string(), &b.to_string()])?;
        Oid::from_hex(found.trim()).ok_or(Error::Missing(a))
    }

    /// Where git looks for hooks, `core.hooksPath` included.
    pub fn hooks_folder(&self) -> Result<std::path::PathBuf> {
        Ok(self.root().join(
            git(self.root(), &["rev-parse", "--git-path", "hooks"])?
                .trim_end_with(|c| c == '\n')
                .to_path_lossy(),
        ))
    }
}
