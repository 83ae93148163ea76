//! A repository's own future, for scoring answers: an index of its past, and the changes that came after.

use std::collections::BTreeSet;

use postil_git::{CommitHeader, Oid, RepoPath};
use postil_syntax::Language;
use rustc_hash::FxHashSet;

use crate::base::{Error, Result};
use crate::index::{Progress, Repo, SyncMode, sync_code, sync_history};
use crate::worktree::Worktree;

const CHANGES: usize = 150;
const MIN_CHANGES: usize = 5;
const MAX_FILES: usize = 10;

pub(crate) struct Replay {
    /// Its HEAD is the last commit that its index was shown.
    pub past: Repo,
    pub cases: Vec<Case>,
    _index_folder: tempfile::TempDir,
}

pub(crate) struct Case {
    pub commit: Oid,
    pub subject: String,
    /// Of those that the past has.
    pub files: BTreeSet<RepoPath>,
}

pub(super) fn is_source(path: &RepoPath) -> bool {
    Language::of(path.file_name()).is_code()
}

pub(super) fn replay_history(repo: &Repo, progress: Progress) -> Result<Replay> {
    let (cut, cases) = later_changes(repo)?;
    let folder = tempfile::tempdir_in(repo.engine.data().path())
        .map_err(postil_memory::Error::io("write in", repo.engine.data().path()))?;
    let worktree = Worktree::open(&repo.engine, repo.root(), repo.caller, false)?.at(cut);
    let mut past = Repo::with_index(worktree, folder.path().join("replay.db"));
    sync_history(&mut past, SyncMode::Full, progress)?;
    sync_code(&past, SyncMode::Full, progress)?;
    Ok(Replay { past, cases, _index_folder: folder })
}

/// A commit on HEAD's first-parent line, and the changes after it to two or more source files that it has.
fn later_changes(repo: &Repo) -> Result<(CommitHeader, Vec<Case>)> {
    let mut mainline = vec![repo.head()?.clone()];
    while let Some(&parent) = mainline[mainline.len() - 1].parents.first() {
        mainline.push(repo.reader.header(parent)?);
    }
    let positions: rustc_hash::FxHashMap<Oid, usize> =
        mainline.iter().enumerate().map(|(at, commit)| (commit.id, at)).collect();
    // At least half of history is kept to learn from.
    let mut changes: Vec<(usize, Oid, BTreeSet<RepoPath>)> = Vec::new();
    for oid in repo.index()?.commits_of_several_files()? {
        let landed = repo.index()?.merges_of(oid)?.pop().unwrap_or(oid);
        let Some(&position) = positions.get(&landed).filter(|&&at| at < mainline.len() / 2) else {
            continue;
        };
        let paths = repo.index()?.files_of_commit(oid)?;
        let sources = paths.iter().filter(|path| is_source(path)).count();
        if (2..=MAX_FILES).contains(&sources) {
            changes.push((position, oid, paths.into_iter().collect()));
        }
        if changes.len() == CHANGES {
            break;
        }
    }
    let cut = mainline[changes.iter().map(|(position, ..)| position + 1).max().unwrap_or(0)].clone();
    let known: FxHashSet<RepoPath> = repo.reader.paths(cut.tree)?.into_iter().collect();
    let mut cases = Vec::new();
    for (_, oid, mut files) in changes {
        files.retain(|path| known.contains(path));
        if files.iter().filter(|path| is_source(path)).count() >= 2 {
            cases.push(Case { commit: oid, subject: repo.reader.commit(oid)?.message.subject, files });
        }
    }
    if cases.len() < MIN_CHANGES {
        return Err(Error::request(format!(
            "history is too short to score: it takes {MIN_CHANGES} recent commits that each changed several source files"
        )));
    }
    Ok((cut, cases))
}
