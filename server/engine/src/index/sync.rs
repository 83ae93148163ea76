//! Brings the index up to date. One process does so at a time, and any number read meanwhile.

use std::fs::TryLockError;

use postil_git::Oid;
use postil_memory::files;
use serde::Serialize;

use super::lineage::Graph;
use super::{Index, history, oid_at, walk};
use crate::{Coverage, Repo, Result, text};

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

impl Repo {
    pub fn sync(&mut self, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
        self.lazy.lineage.take();
        let mut report = match self.bring_up_to_date(mode, progress) {
            Err(error) if self.drop_damaged_index(&error) => self.bring_up_to_date(mode, progress)?,
            outcome => outcome?,
        };
        if mode != SyncMode::Never
            && let Err(error) = self.settle(None)
        {
            self.warn(format!("captured sessions could not be matched to new commits: {}", error.explain()));
        }
        self.lazy.lineage.take();
        self.lazy.renames.take();
        self.lazy.best_commits.take();
        report.coverage = self.coverage()?;
        report.commits = self.indexed_commits()?;
        Ok(report)
    }

    pub(crate) fn indexed_commits(&self) -> Result<usize> {
        let count = self.index()?.meta("commits")?;
        Ok(count.and_then(|count| Some(u32::from_le_bytes(count.try_into().ok()?))).unwrap_or(0) as usize)
    }

    pub fn is_up_to_date(&self) -> Result<bool> {
        self.matches(&self.wanted()?)
    }

    fn wanted(&self) -> Result<Wanted> {
        let head = self.head()?.id;
        let mut tips = if self.replay_index.is_some() { Vec::new() } else { self.git.tips()? };
        // HEAD may have moved since we opened the repository.
        if let Err(at) = tips.binary_search(&head) {
            tips.insert(at, head);
        }
        let mut boundary: Vec<Oid> = self.git.shallow_boundary().into_iter().collect();
        boundary.sort();
        Ok(Wanted { head, tips, boundary: packed(&boundary) })
    }

    fn matches(&self, wanted: &Wanted) -> Result<bool> {
        let index = self.index()?;
        Ok(index.meta("tips")? == Some(packed(&wanted.tips))
            && index.meta("boundary")?.as_ref() == Some(&wanted.boundary)
            && index.row("SELECT head FROM lineages WHERE worktree = ?", [self.worktree_key()], |row| {
                oid_at(row, 0)
            })? == Some(wanted.head))
    }

    /// `None` if another process holds it and `mode` does not wait.
    pub(super) fn indexer_lock(
        &self,
        name: &str,
        mode: SyncMode,
        progress: Progress,
    ) -> Result<Option<std::fs::File>> {
        let path = self.index_path().with_extension(name);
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

    /// History and code both.
    pub fn sync_all(&mut self, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
        let mut report = self.sync(mode, progress)?;
        report.files_read = self.answer(mode, progress, |repo| repo.sync_code(mode, progress))?;
        if !report.coverage.partial && !self.has_current_code()? {
            report.coverage = Coverage::lacking("code is still being indexed");
        }
        Ok(report)
    }

    fn bring_up_to_date(&self, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
        if mode == SyncMode::Never || self.is_up_to_date()? {
            return Ok(SyncReport::default());
        }
        let Some(_lock) = self.indexer_lock("lock", mode, progress)? else {
            return Ok(SyncReport::default());
        };
        let wanted = self.wanted()?;
        if self.matches(&wanted)? {
            Ok(SyncReport::default())
        } else {
            self.sync_history(&wanted, mode, progress)
        }
    }

    fn sync_history(&self, wanted: &Wanted, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
        let index = self.index()?;
        // Deepening a shallow clone gives its boundary commits parents and changes.
        if index.meta("boundary")?.as_ref() != Some(&wanted.boundary) {
            forget(index, &index.rows("SELECT id FROM commits", [], |row| row.get(0))?)?;
            index.db.execute("DELETE FROM meta WHERE key = 'tips'", [])?;
            index.set_meta("boundary", &wanted.boundary)?;
        }
        // `tips` is there only while every indexed commit has its ancestors indexed too.
        let earlier_tips = index.meta("tips")?;
        progress("history", 0, 0);
        let walk = walk::walk(self, &wanted.tips, earlier_tips.is_some())?;
        let taken =
            if mode == SyncMode::Quick { walk.missing.len().min(QUICK_COMMITS) } else { walk.missing.len() };
        let mut report = SyncReport { added: taken, ..SyncReport::default() };
        if taken > 0 {
            index.db.execute("DELETE FROM meta WHERE key = 'tips'", [])?;
            self.warn_of_missing(&history::ingest(self, &walk.missing[..taken], mode, progress)?);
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
            if self.extend_lineage(wanted.head, &walk.missing)? {
                index.set_meta("commits", &((self.indexed_commits()? + taken) as u32).to_le_bytes())?;
                index.set_meta("tips", &packed(&wanted.tips))?;
                transaction.commit()?;
                return Ok(report);
            }
        }
        let graph = Graph::load(index)?;
        if !has_only_grown {
            let unreachable = graph.unreachable(&wanted.tips);
            report.removed = unreachable.len();
            forget(index, &unreachable)?;
        }
        let transaction = index.db.unchecked_transaction()?;
        graph.store_lineage(index, &self.worktree_key(), wanted.head)?;
        index.set_meta("commits", &((graph.ids.len() - report.removed) as u32).to_le_bytes())?;
        index.set_meta("tips", &packed(&wanted.tips))?;
        transaction.commit()?;
        if self.registration.first_commit.is_none()
            && let Some(first) = graph.first_commit(wanted.head)
        {
            self.learn_first_commit(first.to_string())?;
        }
        Ok(report)
    }

    pub(super) fn warn_of_missing(&self, missing: &[Oid]) {
        let Some(first) = missing.first() else { return };
        let objects = text::count(missing.len(), "git object");
        self.warn(match self.git.is_partial() {
            true => format!("skipped {objects} that this partial clone has not fetched, so some renames, changes or files are not indexed"),
            false => format!("skipped {objects} that git is missing, such as {first}"),
        });
    }
}

fn forget(index: &Index, commits: &[u32]) -> Result<()> {
    if commits.is_empty() {
        return Ok(());
    }
    let transaction = index.db.unchecked_transaction()?;
    // Row ids are used again, so no lineage can outlive the commits in it.
    transaction
        .execute_batch("DELETE FROM lineages; DELETE FROM memos; DELETE FROM meta WHERE key = 'tips';")?;
    let by_commit = ["changes", "line_changes", "trailers", "messages", "deepened", "symbol_changes"]
        .map(|table| (table, "commit_id"));
    index.delete(
        by_commit.into_iter().chain(["commit_text", "change_text", "commits"].map(|table| (table, "rowid"))),
        commits,
    )?;
    Ok(transaction.commit()?)
}
