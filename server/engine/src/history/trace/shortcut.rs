//! Jumps over the commits that, by the index, leave a file alone. Reading each one's tree is most of a walk's cost.

use std::cell::OnceCell;

use postil_git::{CommitHeader, RepoPath};
use rustc_hash::{FxHashMap, FxHashSet};

use super::CommittedFile;
use crate::base::Result;
use crate::index::{Repo, RowLinks};
use crate::worktree::once;

/// A wrong jump is walked again, so none is very long.
const MAX_JUMP: usize = 500;

#[derive(Default)]
pub(super) struct Shortcuts {
    /// For each path, the commits that change it and the merges that brought those in.
    stops: FxHashMap<RepoPath, FxHashSet<u32>>,
    /// Those within a jump that turned out to pass a change, as one made in a merge.
    slow: FxHashSet<u32>,
    first_parents: OnceCell<RowLinks>,
}

impl Shortcuts {
    /// A later commit on the line of first parents from `from`, with the same version of the file.
    pub(super) fn jump(
        &mut self,
        repo: &Repo,
        from: &CommitHeader,
        file: &CommittedFile,
    ) -> Result<Option<CommitHeader>> {
        let index = repo.index()?;
        let Some(start) = index.commit_id(from.id)?.filter(|id| !self.slow.contains(id)) else {
            return Ok(None);
        };
        if !self.stops.contains_key(&file.path) {
            let (touches, lineage) = (index.commits_changing(&file.path)?, index.lineage()?);
            self.stops.insert(
                file.path.clone(),
                touches.into_iter().flat_map(|id| lineage.with_merges(id)).collect(),
            );
        }
        let (stops, parents) =
            (&self.stops[&file.path], once(&self.first_parents, || index.first_parents())?);
        let onward = |id: &u32| parents.get(*id).filter(|_| !stops.contains(id));
        let way: Vec<u32> = std::iter::successors(Some(start), onward).take(MAX_JUMP).collect();
        let Some((last, passed)) = way.split_last().filter(|_| way.len() > 1) else { return Ok(None) };
        let landing =
            index.commit_at(*last)?.and_then(|(oid, ..)| repo.reader.header(oid).ok()).filter(|header| {
                repo.reader.file(header.tree, &file.path).is_ok_and(|blob| blob == Some(file.blob))
            });
        if landing.is_none() {
            self.slow.extend(passed);
        }
        Ok(landing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;
    use crate::history::uncommitted::head_file;

    #[test]
    fn a_jump_lands_on_the_files_last_change_whether_history_was_indexed_at_once_or_bit_by_bit() {
        let mut fixture = Fixture::new();
        fixture.commit("Add", &[("a.py", "a = 1\n")]).commit("Raise", &[("a.py", "a = 2\n")]);
        for round in 0..3 {
            fixture
                .commit("Other", &[("b.py", &format!("b = {round}\n"))])
                .commit("More", &[("c.py", &format!("c = {round}\n"))]);
            let repo = fixture.repo();
            let file = head_file(&repo, &RepoPath::from_bytes("a.py")).unwrap().unwrap();
            let mut shortcuts = Shortcuts::default();
            let landing = shortcuts.jump(&repo, repo.head().unwrap(), &file).unwrap().unwrap();
            assert_eq!(repo.reader.commit(landing.id).unwrap().message.subject, "Raise");
            assert!(shortcuts.jump(&repo, &landing, &file).unwrap().is_none());
        }
    }
}
