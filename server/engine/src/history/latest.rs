//! Each line's deciding commit, for a hook that cannot wait for a long walk.
//!
//! A short walk is made on the spot. A long one is made once for the whole file, by another process, and kept.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use postil_git::{Fetch, Oid, RepoPath};
use postil_memory::files;
use postil_syntax::{Source, changed_lines};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cochange::{co_changes, likely_partners};
use super::lines::{ignored_stamp, line_history};
use super::reverts::study_reverts;
use super::trace::{Reach, trace_lines};
use super::tried::kept_revert_sites;
use super::uncommitted::head_file;
use crate::base::{LineEffect, Result};
use crate::index::Repo;

/// In the units of [`Reach`].
const MOST_ON_THE_SPOT: usize = 3 << 20;
const WORTH_KEEPING: usize = 200 << 10;
/// In a shorter history every walk is short.
const LEAST_COMMITS: usize = 500;
const SECONDS_BETWEEN_REQUESTS: i64 = 60;

#[derive(Default)]
pub(crate) struct LatestChanges {
    /// Newest first. Empty if finding them takes too long now.
    pub commits: Vec<Oid>,
    /// The caller should start [`prepare_for_hooks`] in another process.
    pub wants_preparing: bool,
}

#[derive(Deserialize, Serialize)]
struct Table {
    /// Newest first.
    commits: Vec<String>,
    /// For each line, its commit's place in `commits`, from 1.
    lines: Vec<u32>,
}

/// The name and stamp of the table for a file as HEAD has it.
fn table_key(repo: &Repo, path: &RepoPath) -> Result<Option<(String, u64, Oid)>> {
    let Some(blob) = repo.reader.file(repo.head()?.tree, path)? else { return Ok(None) };
    Ok(Some((format!("latest {path}"), xxh3_64_with_seed(blob.as_bytes(), ignored_stamp(repo)), blob)))
}

/// Newest first, if the file has been prepared.
pub(crate) fn prepared_changes(
    repo: &Repo,
    path: &RepoPath,
    working: &Arc<Source>,
    edited: &[Range<u32>],
) -> Result<Option<Vec<Oid>>> {
    let Some((name, stamp, blob)) = table_key(repo, path)? else { return Ok(None) };
    let Some(table) = repo.index()?.recall::<Table>(&name, stamp)? else { return Ok(None) };
    let committed = repo.engine.source(path, repo.read_blob(path, blob, usize::MAX)?.unwrap_or_default());
    let hunks = changed_lines(&committed, working);
    let in_head = |line: u32| match hunks.iter().rfind(|(_, came)| came.start <= line) {
        Some((went, came)) if came.contains(&line) => went.clone().nth((line - came.start) as usize),
        Some((went, came)) => Some(went.end + line - came.end),
        None => Some(line),
    };
    let places: BTreeSet<u32> = edited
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
    let are_reached =
        ids.iter().try_fold(true, |all, id| Result::Ok(all && repo.index()?.descends_from(*id)?))?;
    Ok(are_reached.then_some(ids))
}

pub(crate) fn latest_changes(
    repo: &Repo,
    path: &RepoPath,
    working: &Arc<Source>,
    edited: &[Range<u32>],
) -> Result<LatestChanges> {
    if let Some(commits) = prepared_changes(repo, path, working, edited)? {
        return Ok(LatestChanges { commits, ..LatestChanges::default() });
    }
    if was_requested(repo, path)? && working.bytes().len() > WORTH_KEEPING / 2 {
        return Ok(LatestChanges::default());
    }
    let history = line_history(repo, path, working, edited, Reach::LATEST.within(MOST_ON_THE_SPOT))?;
    Ok(LatestChanges {
        wants_preparing: history.work > WORTH_KEEPING
            && table_key(repo, path)?.is_some()
            && request_table(repo, path)?,
        commits: history
            .commits
            .iter()
            .copied()
            .filter(|id| history.changes.get(id).is_some_and(|change| change.kind.is_decision()))
            .collect(),
    })
}

fn was_requested(repo: &Repo, path: &RepoPath) -> Result<bool> {
    let time: Option<i64> = repo.index()?.recall(&format!("requested {path}"), 0)?;
    Ok(time.is_some_and(|time| (jiff::Timestamp::now().as_second() - time).abs() < SECONDS_BETWEEN_REQUESTS))
}

/// False if the index is behind, or if another hook has just asked.
fn request_table(repo: &Repo, path: &RepoPath) -> Result<bool> {
    let is_due = repo.index()?.synced_head()? == repo.head_id() && !was_requested(repo, path)?;
    if is_due {
        repo.index()?.note_down(&format!("requested {path}"), 0, &jiff::Timestamp::now().as_second());
    }
    Ok(is_due)
}

/// An agent reads a file some seconds before it edits it, which is time enough. True if the caller should start
/// [`prepare_for_hooks`] in another process.
pub(crate) fn expect_edit(repo: &Repo, file: &Path) -> Result<bool> {
    let path = repo.path_of(file)?;
    if repo.head.is_some()
        && postil_syntax::Language::of(path.file_name()).is_code()
        && repo.index()?.indexed_commits()? >= LEAST_COMMITS
        && let Some((name, stamp, _)) = table_key(repo, &path)?
        && repo.index()?.recall::<serde::de::IgnoredAny>(&name, stamp)?.is_none()
    {
        return request_table(repo, &path);
    }
    Ok(false)
}

/// Works out all that a card needs of a file's history. Such jobs run one at a time.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn prepare_for_hooks(mut repo: Repo, file: &Path) -> Result<()> {
    // Nobody asked for this job, so it stays off the network as the hook that started it does.
    repo.worktree.reader = repo.git.reader(Fetch::Never);
    let repo = &repo;
    let (path, _lock) =
        (repo.path_of(file)?, files::lock(&repo.engine.data().path().join("index/prepare.lock"))?);
    let Some(((name, stamp, _), file)) = table_key(repo, &path)?.zip(head_file(repo, &path)?) else {
        return Ok(());
    };
    let count = file.source.line_count();
    let trace = trace_lines(repo, file, 0..count, Vec::new(), Reach::LATEST)?;
    let latest = |line: u32| trace.lines.get(&line)?.iter().find(|step| step.effect >= LineEffect::Edited);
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
    repo.index()?.note_down(&name, stamp, &table);
    co_changes(repo, &path)?;
    likely_partners(repo, &path)?;
    // Reading lines for this outdates what `study_reverts` keeps, so that comes after it.
    kept_revert_sites(repo, &path, super::Effort::Thorough)?;
    study_reverts(repo, &path)
}
