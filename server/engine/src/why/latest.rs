//! Each line's latest real change, for a hook that cannot wait for a long walk.
//!
//! A short walk is made on the spot. A long one is made once for the whole file, by another process, and kept.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use postil_git::{Fetch, Oid, RepoPath};
use postil_memory::files;
use postil_syntax::{Source, changed_lines};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::trace::{self, Depth, Effect};
use crate::{Repo, Result};

/// In bytes of old versions compared. Work is counted and not timed, so that answers do not vary with the machine.
const MOST_ON_THE_SPOT: usize = 3 << 20;
const WORTH_KEEPING: usize = 200 << 10;
/// In a shorter history every walk is short.
const LEAST_COMMITS: usize = 500;
const SECONDS_BETWEEN_REQUESTS: i64 = 60;

#[derive(Deserialize, Serialize)]
struct Table {
    /// Newest first.
    commits: Vec<String>,
    /// For each line, its commit's place in `commits`, from 1.
    lines: Vec<u32>,
}

impl Repo {
    /// The name and stamp of the table for a file as HEAD has it.
    fn table_key(&self, path: &RepoPath) -> Result<Option<(String, u64, Oid)>> {
        let Some(blob) = self.reader.file(self.head()?.tree, path)? else { return Ok(None) };
        Ok(Some((format!("latest {path}"), xxh3_64_with_seed(blob.as_bytes(), self.ignored_stamp()), blob)))
    }

    /// Newest first. `None` if that takes too long now.
    pub(crate) fn latest_changes(
        &self,
        path: &RepoPath,
        working: &Arc<Source>,
        edited: &[Range<u32>],
    ) -> Result<Option<Vec<Oid>>> {
        let key = self.table_key(path)?;
        if let Some((name, stamp, blob)) = &key
            && let Some(table) = self.index()?.recall::<Table>(name, *stamp)?
        {
            let hunks = changed_lines(&self.engine.source(path, self.reader.blob(*blob)?), working);
            let in_head = |line: u32| match hunks.iter().rfind(|(_, came)| came.start <= line) {
                Some((went, came)) if came.contains(&line) => went.clone().nth((line - came.start) as usize),
                Some((went, came)) => Some(went.end + line - came.end),
                None => Some(line),
            };
            let places: std::collections::BTreeSet<u32> = edited
                .iter()
                .cloned()
                .flatten()
                .filter_map(|line| table.lines.get(in_head(line)? as usize).copied())
                .collect();
            let ids: Vec<Oid> = places
                .iter()
                .filter_map(|place| Oid::from_hex(table.commits.get(place.checked_sub(1)? as usize)?))
                .collect();
            // The same text may have another history on this branch.
            if ids.iter().try_fold(true, |all, id| Result::Ok(all && self.descends_from(*id)?))? {
                return Ok(Some(ids));
            }
        }
        if self.was_requested(path)? && working.bytes().len() > WORTH_KEEPING / 2 {
            return Ok(None);
        }
        self.lazy.work.set(Some(MOST_ON_THE_SPOT));
        let history = self.line_history(path, working, edited, Depth::Latest);
        if key.is_some() && self.lazy.work.take().unwrap_or(0) < MOST_ON_THE_SPOT - WORTH_KEEPING {
            self.request_table(path)?;
        }
        history.map(|history| {
            (history.cut_short.is_none() || !history.commits.is_empty()).then_some(history.commits)
        })
    }

    fn was_requested(&self, path: &RepoPath) -> Result<bool> {
        let time: Option<i64> = self.index()?.recall(&format!("requested {path}"), 0)?;
        Ok(time
            .is_some_and(|time| (jiff::Timestamp::now().as_second() - time).abs() < SECONDS_BETWEEN_REQUESTS))
    }

    fn request_table(&self, path: &RepoPath) -> Result<()> {
        if self.synced_head()? == self.head_id() && !self.was_requested(path)? {
            self.index()?.note_down(&format!("requested {path}"), 0, &jiff::Timestamp::now().as_second());
            self.lazy.unprepared.set(true);
        }
        Ok(())
    }

    /// An agent reads a file some seconds before it edits it, which is time enough.
    pub fn expect_edit(&self, file: &Path) -> Result<()> {
        let path = self.path_of(file)?;
        if self.head.is_some()
            && postil_syntax::Language::of(path.file_name()).is_code()
            && self.indexed_commits()? >= LEAST_COMMITS
            && let Some((name, stamp, _)) = self.table_key(&path)?
            && self.index()?.recall::<serde::de::IgnoredAny>(&name, stamp)?.is_none()
        {
            self.request_table(&path)?;
        }
        Ok(())
    }

    /// Whether the file that was just asked about needs [`Self::prepare_for_hooks`].
    pub fn wants_preparing(&self) -> bool {
        self.lazy.unprepared.take()
    }

    /// Works out all that a card needs of a file's history. Such jobs run one at a time.
    pub fn prepare_for_hooks(mut self, file: &Path) -> Result<()> {
        // Nobody asked for this job, so it stays off the network as the hook that started it does.
        self.reader = self.git.reader(Fetch::Never);
        let (path, lock_path) = (self.path_of(file)?, self.engine.data().path().join("index/prepare.lock"));
        let lock = files::open_lock(&lock_path)?;
        lock.lock().map_err(postil_memory::Error::io("lock", &lock_path))?;
        let Some(((name, stamp, _), file)) = self.table_key(&path)?.zip(self.head_file(&path)?) else {
            return Ok(());
        };
        let count = file.source.line_count();
        let trace = trace::trace(&self, file, 0..count, Depth::Latest)?;
        let latest = |line: u32| trace.lines.get(&line)?.iter().find(|step| step.effect >= Effect::Edited);
        let mut commits: Vec<(u32, Oid)> =
            (0..count).filter_map(latest).map(|step| (step.order, step.commit)).collect();
        commits.sort();
        commits.dedup();
        let place = |line| {
            latest(line)
                .and_then(|step| commits.binary_search(&(step.order, step.commit)).ok())
                .map_or(0, |at| at as u32 + 1)
        };
        let table = Table {
            lines: (0..count).map(place).collect(),
            commits: commits.iter().map(|(_, id)| id.to_string()).collect(),
        };
        self.index()?.note_down(&name, stamp, &table);
        self.co_changes(&path)?;
        self.study_reverts(&path)
    }
}
