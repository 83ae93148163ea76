//! Brings the index up to date. One process does so at a time, and any number read meanwhile.

use std::fs::TryLockError;

use postil_git::Oid;
use postil_memory::files;
use serde::Serialize;

use super::lineage::Ancestry;
use super::repo::{Coverage, Repo};
use super::subtrees::store_subtrees;
use super::walk::walk;
use super::write_commits::write_commits;
use super::{Index, oid_at};
use crate::base::{Result, text};

/// What [`SyncMode::Quick`] takes in at most.
const QUICK_COMMITS: usize = 2000;
const FEW_COMMITS: usize = 200;

/// Called with a stage's name, the work done and the work in all.
pub type Progress<'a> = &'a dyn Fn(&'static str, usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncMode {
    /// Everything, after waiting for any other indexer.
    Full,
    /// Everything, unless another process is already at it.
    Background,
    /// Only the newest commits, and no waiting.
    Quick,
    /// For writing a note, which must not wait on an indexer.
    Never,
}

#[derive(Debug, Default, Serialize)]
pub struct SyncReport {
    /// How many commits the index now holds.
    pub commits: usize,
    pub added: usize,
    /// No longer reachable, as after a rebase.
    pub removed: usize,
    /// Files of HEAD that were new to the code index.
    pub files_read: usize,
    #[serde(flatten)]
    pub coverage: Coverage,
}

fn packed(ids: &[Oid]) -> Vec<u8> {
    ids.iter().flat_map(|id| id.as_bytes()).copied().collect()
}

/// What the index must match.
struct Wanted {
    head: Oid,
    tips: Vec<Oid>,
    boundary: Vec<u8>,
}

/// Brings history up to date. The code of HEAD has a sync of its own, in [`CodeIndex`].
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn sync_history(repo: &mut Repo, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
    repo.forget_history();
    let report = repo.despite_damage(|repo| bring_up_to_date(repo, mode, progress))?;
    repo.forget_history();
    Ok(SyncReport { coverage: repo.coverage()?, commits: repo.index()?.indexed_commits()?, ..report })
}

pub(crate) fn is_up_to_date(repo: &Repo) -> Result<bool> {
    index_matches(repo, &wanted_state(repo)?)
}

fn wanted_state(repo: &Repo) -> Result<Wanted> {
    let (head, tips) = (repo.head()?.id, repo.tips()?);
    Ok(Wanted { head, tips, boundary: packed(&repo.git.grafts()) })
}

fn index_matches(repo: &Repo, wanted: &Wanted) -> Result<bool> {
    let index = repo.index()?;
    Ok(index.meta("tips")? == Some(packed(&wanted.tips))
        && index.meta("boundary")?.as_ref() == Some(&wanted.boundary)
        && index.row("SELECT head FROM lineages WHERE worktree = ?", [repo.worktree_key()], |row| {
            oid_at(row, 0)
        })? == Some(wanted.head))
}

/// `None` if another process holds it and `mode` does not wait.
pub(super) fn indexer_lock(
    repo: &Repo,
    name: &str,
    mode: SyncMode,
    progress: Progress,
) -> Result<Option<std::fs::File>> {
    let path = repo.index_file.with_extension(name);
    let lock = files::open_lock(&path)?;
    let locked = match lock.try_lock() {
        Err(TryLockError::WouldBlock) if mode != SyncMode::Full => return Ok(None),
        Err(TryLockError::WouldBlock) => {
            progress("waiting for another indexer", 0, 0);
            lock.lock()
        }
        outcome => outcome.map_err(Into::into),
    };
    locked.map_err(postil_memory::Error::io("lock", &path))?;
    Ok(Some(lock))
}

fn bring_up_to_date(repo: &Repo, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
    if mode == SyncMode::Never || is_up_to_date(repo)? {
        return Ok(SyncReport::default());
    }
    let Some(_lock) = indexer_lock(repo, "lock", mode, progress)? else {
        return Ok(SyncReport::default());
    };
    let wanted = wanted_state(repo)?;
    if index_matches(repo, &wanted)? {
        Ok(SyncReport::default())
    } else {
        add_commits(repo, &wanted, mode, progress)
    }
}

fn add_commits(repo: &Repo, wanted: &Wanted, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
    let index = repo.index()?;
    // Deepening a shallow clone gives its boundary commits parents and changes, and so does `git replace`.
    if index.meta("boundary")?.as_ref() != Some(&wanted.boundary) {
        forget(index, &index.rows("SELECT id FROM commits", [], |row| row.get(0))?)?;
        index.db.execute("DELETE FROM meta WHERE key = 'tips'", [])?;
        index.set_meta("boundary", &wanted.boundary)?;
    }
    // `tips` is there only while every indexed commit has its ancestors indexed too.
    let earlier_tips = index.meta("tips")?;
    progress("history", 0, 0);
    let walk = walk(repo, &wanted.tips, earlier_tips.is_some())?;
    let taken =
        if mode == SyncMode::Quick { walk.missing.len().min(QUICK_COMMITS) } else { walk.missing.len() };
    let mut report = SyncReport { added: taken, ..SyncReport::default() };
    if taken > 0 {
        index.db.execute("DELETE FROM meta WHERE key = 'tips'", [])?;
        warn_of_missing(repo, &write_commits(repo, &walk.missing[..taken], mode, progress)?);
    }
    if taken < walk.missing.len() {
        return Ok(report);
    }

    let still_reached = |tips: Vec<u8>| {
        tips.chunks(wanted.head.as_bytes().len())
            .all(|tip| Oid::from_bytes(tip).is_some_and(|tip| walk.reached.contains(&tip)))
    };
    let has_only_grown = earlier_tips.is_some_and(still_reached);
    if has_only_grown && taken <= FEW_COMMITS {
        let transaction = index.db.unchecked_transaction()?;
        if repo.index()?.extend_lineage(wanted.head, &walk.missing)? {
            index.set_meta("commits", &((repo.index()?.indexed_commits()? + taken) as u32).to_le_bytes())?;
            index.set_meta("tips", &packed(&wanted.tips))?;
            transaction.commit()?;
            return Ok(report);
        }
    }
    let ancestry = Ancestry::load(index)?;
    if !has_only_grown {
        let unreachable = ancestry.unreachable(&wanted.tips);
        report.removed = unreachable.len();
        forget(index, &unreachable)?;
    }
    let transaction = index.db.unchecked_transaction()?;
    ancestry.store_lineage(index, wanted.head)?;
    store_subtrees(repo, &ancestry, wanted.head)?;
    index.set_meta("commits", &((ancestry.ids.len() - report.removed) as u32).to_le_bytes())?;
    index.set_meta("tips", &packed(&wanted.tips))?;
    transaction.commit()?;
    if repo.registration.first_commit.is_none()
        && let Some(first) = ancestry.first_commit(wanted.head)
    {
        repo.learn_first_commit(first.to_string())?;
    }
    Ok(report)
}

pub(super) fn warn_of_missing(repo: &Repo, missing: &[Oid]) {
    let Some(first) = missing.first() else { return };
    let objects = text::count(missing.len(), "git object");
    repo.warn(match repo.git.is_partial() {
            true => format!("skipped {objects} that this partial clone has not fetched, so some renames, changes or files are not indexed"),
            false => format!("skipped {objects} that git is missing, such as {first}"),
        });
}

fn forget(index: &Index, commits: &[u32]) -> Result<()> {
    if commits.is_empty() {
        return Ok(());
    }
    let transaction = index.db.unchecked_transaction()?;
    // Row ids are used again, so no lineage can outlive the commits in it.
    transaction.execute_batch("DELETE FROM lineages; DELETE FROM meta WHERE key = 'tips';")?;
    transaction.execute("DELETE FROM memos WHERE name NOT LIKE ? || '%'", [super::LASTING])?;
    let by_commit = ["changes", "line_changes", "trailers", "messages", "deepened", "symbol_changes"]
        .map(|table| (table, "commit_id"));
    index.delete(
        by_commit.into_iter().chain(["commit_text", "change_text", "commits"].map(|table| (table, "rowid"))),
        commits,
    )?;
    Ok(transaction.commit()?)
}
