//! Jumps over the commits that, by the index, leave a file alone. Reading each one's tree is most of a walk's cost.

use postil_git::{CommitHeader, Oid, RepoPath};
use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::File;
use crate::{Repo, Result};

/// A wrong jump is walked again, so none is very long.
const MAX_JUMP: usize = 500;

#[derive(Default)]
pub(super) struct Shortcuts {
    /// For each path, the commits that change it and the merges that brought those in.
    stops: FxHashMap<RepoPath, FxHashSet<u32>>,
    /// Those within a jump that turned out to pass a change, as one made in a merge.
    slow: FxHashSet<Oid>,
}

impl Shortcuts {
    /// A later commit on the line of first parents from `from`, with the same version of the file.
    pub(super) fn jump(
        &mut self,
        repo: &Repo,
        from: &CommitHeader,
        file: &File,
    ) -> Result<Option<CommitHeader>> {
        if self.slow.contains(&from.id) || repo.lineage()?.head.is_none() {
            return Ok(None);
        }
        let index = repo.index()?;
        if !self.stops.contains_key(&file.path) {
            let sql = "SELECT commit_id FROM changes WHERE path_id = (SELECT id FROM paths WHERE path = ?)";
            let (touches, lineage) =
                (index.rows(sql, [file.path.as_bytes()], |row| row.get(0))?, repo.lineage()?);
            self.stops.insert(
                file.path.clone(),
                touches.into_iter().flat_map(|id| lineage.with_merges(id)).collect(),
            );
        }
        let (stops, mut passed, mut next) = (&self.stops[&file.path], Vec::new(), from.id);
        index.at_once(|| {
            let read = |row: &rusqlite::Row| {
                Ok((
                    row.get::<_, u32>(0)?,
                    row.get_ref(1)?.as_blob()?.get(..from.id.as_bytes().len()).and_then(Oid::from_bytes),
                ))
            };
            while passed.len() < MAX_JUMP
                && let Some((id, Some(parent))) =
                    index.row("SELECT id, parents FROM commits WHERE oid = ?", [next.as_bytes()], read)?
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
