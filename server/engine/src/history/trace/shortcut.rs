//! Jumps over the commits that, by the index, leave a file alone. Reading each one's tree is most of a walk's cost.

use postil_git::{CommitHeader, Oid, RepoPath};
use rustc_hash::{FxHashMap, FxHashSet};

use super::CommittedFile;
use crate::base::Result;
use crate::index::{Index, Repo};

/// A wrong jump is walked again, so none is very long.
const MAX_JUMP: usize = 500;

#[derive(Default)]
pub(super) struct Shortcuts {
    /// For each path, the commits that change it and the merges that brought those in.
    stops: FxHashMap<RepoPath, FxHashSet<u32>>,
    /// Those within a jump that turned out to pass a change, as one made in a merge.
    slow: FxHashSet<Oid>,
    parents: FirstParents,
}

/// Asked of the index one by one, until a walk has grown so long that reading them all is cheaper.
#[derive(Default)]
struct FirstParents {
    asked: usize,
    all: Option<FxHashMap<Oid, (u32, Oid)>>,
}

impl FirstParents {
    fn of(&mut self, index: &Index, commit: Oid) -> Result<Option<(u32, Oid)>> {
        /// One lookup costs about as much as reading this many rows in order.
        const ROWS_PER_LOOKUP: usize = 6;
        self.asked += 1;
        let is_time_to_look = self.all.is_none() && self.asked.is_multiple_of(MAX_JUMP);
        if is_time_to_look && self.asked * ROWS_PER_LOOKUP > index.indexed_commits()? {
            self.all = Some(index.first_parents()?);
        }
        self.all.as_ref().map_or_else(|| index.first_parent(commit), |all| Ok(all.get(&commit).copied()))
    }
}

impl Shortcuts {
    /// A later commit on the line of first parents from `from`, with the same version of the file.
    pub(super) fn jump(
        &mut self,
        repo: &Repo,
        from: &CommitHeader,
        file: &CommittedFile,
    ) -> Result<Option<CommitHeader>> {
        if self.slow.contains(&from.id) || repo.index()?.lineage()?.head.is_none() {
            return Ok(None);
        }
        let index = repo.index()?;
        if !self.stops.contains_key(&file.path) {
            let (touches, lineage) = (index.commits_changing(&file.path)?, index.lineage()?);
            self.stops.insert(
                file.path.clone(),
                touches.into_iter().flat_map(|id| lineage.with_merges(id)).collect(),
            );
        }
        let (stops, mut passed, mut next) = (&self.stops[&file.path], Vec::new(), from.id);
        index.at_once(|| {
            while passed.len() < MAX_JUMP
                && let Some((id, parent)) = self.parents.of(index, next)?
                && !stops.contains(&id)
            {
                passed.push(std::mem::replace(&mut next, parent));
            }
            Ok(())
        })?;
        if passed.is_empty() {
            return Ok(None);
        }
        let landing = repo.reader.header(next).ok().filter(|header| {
            repo.reader.file(header.tree, &file.path).is_ok_and(|blob| blob == Some(file.blob))
        });
        if landing.is_none() {
            self.slow.extend(passed);
        }
        Ok(landing)
    }
}
