//! Where an index lies, and giving back the space of what is gone.

use std::path::{Path, PathBuf};
use std::time::Duration;

use postil_memory::DataFolder;

use super::repo::Repo;
use super::sync::{SyncMode, indexer_lock};
use super::write_code::{TEXT_TABLES, drop_unused};
use super::{Index, version};
use crate::base::Result;

/// Another version's index that has not been written for so long has no user left.
const ABANDONED: Duration = Duration::from_secs(30 * 86_400);

/// Each layout has a file of its own, so that two versions of Postil can share a data folder.
pub(crate) fn index_file(data: &DataFolder, repository: &str) -> PathBuf {
    data.index(&format!("{repository}-{:08x}", version()))
}

/// A repository's indexes, of every version.
pub(super) fn index_files(data: &DataFolder, repository: &str) -> Vec<PathBuf> {
    let is_its = |file: &PathBuf| {
        let owner = file.file_stem().and_then(|stem| stem.to_str()?.split('-').next());
        owner == Some(repository) && file.extension().is_some_and(|ending| ending == "db")
    };
    let listed = data.index(repository).parent().and_then(|folder| folder.read_dir().ok());
    listed.into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_its).collect()
}

/// A path that is not UTF-8 is stored lossily, and cannot be looked for.
pub(super) fn is_gone(worktree: &str) -> bool {
    !Path::new(worktree).exists() && !worktree.contains('\u{fffd}')
}

/// Drops abandoned indexes, and what this one holds for worktrees that are gone.
pub(crate) fn free_space(repo: &Repo) -> Result<()> {
    let age = |file: PathBuf| file.metadata().ok()?.modified().ok()?.elapsed().ok();
    for other in
        index_files(repo.engine.data(), repo.id()).into_iter().filter(|file| *file != repo.index_file)
    {
        if ["db", "db-wal"]
            .iter()
            .filter_map(|ending| age(other.with_extension(ending)))
            .all(|age| age > ABANDONED)
        {
            Index::discard(&other);
        }
    }
    let index = repo.index()?;
    let sql = "SELECT worktree FROM lineages UNION SELECT worktree FROM checkouts";
    let mut gone: Vec<String> = index.rows(sql, [], |row| row.get(0))?;
    gone.retain(|worktree| is_gone(worktree));
    if gone.is_empty() {
        return Ok(());
    }
    let Some(_lock) = indexer_lock(repo, "lock", SyncMode::Background, &|_, _, _| {})? else { return Ok(()) };
    let transaction = index.db.unchecked_transaction()?;
    for worktree in gone {
        transaction.execute("DELETE FROM lineages WHERE worktree = ?", [worktree])?;
    }
    drop_unused(index, index.rows("SELECT id FROM documents", [], |row| row.get(0))?.into_iter())?;
    // Until it is merged, a text table only marks what was deleted.
    index.merge_text(&TEXT_TABLES)?;
    transaction.commit()?;
    let pages = |name| index.db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    // Rewriting the file takes seconds, and may find it in use. Free pages are used again in any case.
    if pages("freelist_count")? > pages("page_count")? / 10 {
        let _ = index.db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    }
    Ok(())
}
