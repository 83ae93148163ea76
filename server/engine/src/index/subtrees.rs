//! Histories that a merge brought in under a folder. Their commits name files without that folder.

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashMap;

use super::lineage::Ancestry;
use super::repo::Repo;
use super::{Index, path_at};
use crate::base::Result;
use crate::worktree::once;

/// Of the files that the merge added, so many are tried before it counts as an ordinary one.
const MAX_TRIED: usize = 20;

/// Finds them anew. Each begins at a root commit of its own, and those are few.
pub(super) fn store_subtrees(repo: &Repo, ancestry: &Ancestry, head: Oid) -> Result<()> {
    let index = repo.index()?;
    index.db.execute("DELETE FROM subtrees", [])?;
    for (merge, commits) in ancestry.joined_histories(head) {
        let Some(folder) = repo.tolerate(folder_of(repo, merge))?.flatten() else { continue };
        let mut insert = index.db.prepare_cached("INSERT OR IGNORE INTO subtrees VALUES (?, ?)")?;
        for commit in commits {
            insert.execute((commit, folder.as_bytes()))?;
        }
    }
    Ok(())
}

/// Where a merge put the files of its second parent, unless that is the root.
fn folder_of(repo: &Repo, merge: Oid) -> Result<Option<RepoPath>> {
    let header = repo.reader.header(merge)?;
    let Some(&joined) = header.parents.get(1) else { return Ok(None) };
    let tree = repo.reader.tree_of(joined)?;
    for added in repo.reader.changes_in(&header)?.into_iter().filter(|own| own.old.is_none()).take(MAX_TRIED)
    {
        let mut folder = RepoPath::default();
        for part in added.path.parts() {
            let inner = RepoPath::from_bytes(added.path.below(&folder).unwrap_or_default());
            if repo.reader.entry(tree, &inner)?.map(|own| own.id) == added.new.map(|own| own.id) {
                return Ok(Some(folder).filter(|folder| !folder.is_root()));
            }
            folder = folder.join(part);
        }
    }
    Ok(None)
}

impl Index {
    /// The folder that each such commit's files now lie in, by the commit's row id.
    pub(super) fn subtrees(&self) -> Result<&FxHashMap<u32, RepoPath>> {
        once(&self.subtrees, || {
            let rows = self.rows("SELECT * FROM subtrees", [], |row| Ok((row.get(0)?, path_at(row, 1)?)))?;
            Ok(rows.into_iter().collect())
        })
    }
}
