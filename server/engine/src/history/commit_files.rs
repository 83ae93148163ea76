//! Which files have changed together, by their present names.

use std::collections::BTreeSet;
use std::hash::Hash;

use postil_git::RepoPath;
use postil_memory::{Action, LineEdit};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::index::{CommitRow, Repo, Touch, memo};

/// How many of the latest commits are read for the whole project.
const WINDOW: usize = 4000;

/// The files of one commit.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct CommitFiles {
    pub commit_id: u32,
    /// In commits back from HEAD, so that a project which has paused looks as it did when active.
    pub age: f32,
    pub author: u32,
    pub is_fix: bool,
    pub paths: Vec<u32>,
}

impl CommitFiles {
    /// No commit has this id.
    pub(crate) const SESSION: u32 = 0;

    /// Less with age, and less for each file of a wide change.
    pub(crate) fn weight(&self, half_life: f32) -> f32 {
        0.5_f32.powf(self.age / half_life) / (self.paths.len().max(1) as f32).sqrt()
    }
}

/// The latest commits, newest first, without merges, bulk commits and cherry-picked copies.
pub(crate) struct RecentChanges {
    pub commits: Vec<CommitFiles>,
    /// For each path, its places in `commits`.
    pub by_path: FxHashMap<u32, Vec<usize>>,
    /// The files of each turn of an agent's session that edited several, and whether all is still uncommitted.
    pub turns: Vec<(BTreeSet<RepoPath>, bool)>,
    /// How often sessions have read or edited each file.
    pub uses: FxHashMap<RepoPath, u32>,
}

/// A file's commits, newest first, those before the window included. Uncommitted turns of sessions
/// come first, as commits of their own.
pub(crate) fn commits_and_turns(
    repo: &Repo,
    recent: &RecentChanges,
    path: &RepoPath,
) -> Result<Vec<CommitFiles>> {
    const MOST: usize = 400;
    let by_id: FxHashMap<u32, &CommitFiles> =
        recent.commits.iter().map(|commit| (commit.commit_id, commit)).collect();
    let commit = |touch: &Touch| match by_id.get(&touch.commit_id) {
        Some(&commit) => Ok(commit.clone()),
        None => Ok(CommitFiles {
            commit_id: touch.commit_id,
            age: 1.5 * WINDOW as f32,
            author: 0,
            is_fix: touch.is_fix,
            paths: repo.index()?.present_paths(touch.commit_id, touch.rank)?,
        }),
    };
    let turn = |paths: &BTreeSet<RepoPath>| {
        let paths = paths
            .iter()
            .filter_map(|path| repo.index().and_then(|index| index.path_id(path)).transpose())
            .collect::<Result<_>>()?;
        Ok(CommitFiles { commit_id: CommitFiles::SESSION, age: 0.0, author: 0, is_fix: false, paths })
    };
    let turns = recent
        .turns
        .iter()
        .filter(|(paths, is_open)| *is_open && paths.contains(path))
        .map(|(paths, _)| turn(paths));
    turns
        .chain(
            repo.index()?
                .file_history(path)?
                .iter()
                .filter(|touch| !repo.is_bulk(touch))
                .take(MOST)
                .map(commit),
        )
        .collect()
}

fn latest_commits(repo: &Repo) -> Result<Vec<CommitFiles>> {
    let index = repo.index()?;
    let mut rows = index.ordinary_commits(repo.settings.history.bulk_commit_files, 2 * WINDOW)?;
    let keys: FxHashSet<i64> = rows.iter().map(|row| row.change_key).collect();
    rows.retain(|row| row.change_key & 1 == 0 || !keys.contains(&(row.change_key ^ 1)));
    let commit = |(age, CommitRow { id, rank, author, is_fix, .. })| {
        Ok(CommitFiles {
            commit_id: id,
            age: age as f32,
            author,
            is_fix,
            paths: index.present_paths(id, rank)?,
        })
    };
    rows.into_iter().take(WINDOW).enumerate().map(commit).collect()
}

impl RecentChanges {
    /// From commits alone.
    #[tracing::instrument(name = "recent_changes", level = "debug", skip_all)]
    pub(crate) fn read(repo: &Repo) -> Result<Self> {
        let commits = memo(repo, "recent changes", || repo.index()?.at_once(|| latest_commits(repo)))?;
        let by_path = places_by_file(commits.iter().map(|commit| commit.paths.iter().copied()));
        Ok(Self { commits, by_path, turns: Vec::new(), uses: FxHashMap::default() })
    }

    /// With what agents' sessions have read and edited.
    pub(crate) fn with_sessions(mut self, repo: &Repo) -> Result<Self> {
        let mut records = repo.journal.records_of_repository(repo.id())?;
        records.sort_by(|a, b| (&a.session, a.id).cmp(&(&b.session, b.id)));
        for turn in records
            .chunk_by(|last, next| last.session == next.session && !matches!(next.action, Action::Prompt(_)))
        {
            let mut edited = BTreeSet::new();
            for record in turn {
                if let Action::Read(path) | Action::Edit(LineEdit { path, .. }) = &record.action {
                    *self.uses.entry(RepoPath::from_bytes(&**path)).or_default() += 1;
                    if matches!(record.action, Action::Edit(_)) {
                        edited.insert(RepoPath::from_bytes(&**path));
                    }
                }
            }
            if (2..=repo.settings.history.bulk_commit_files as usize).contains(&edited.len()) {
                self.turns.push((edited, turn.iter().all(|record| !record.is_taken)));
            }
        }
        Ok(self)
    }

    pub(crate) fn of(&self, path: Option<u32>) -> impl Iterator<Item = &CommitFiles> {
        path.and_then(|path| self.by_path.get(&path)).into_iter().flatten().map(|&at| &self.commits[at])
    }

    pub(crate) fn activity(&self, path: Option<u32>, half_life: f32) -> f32 {
        self.of(path).map(|commit| commit.weight(half_life)).sum()
    }
}

/// The one count of what changes together: for each file, the places in a list of the commits that have it.
pub(crate) fn places_by_file<File: Eq + Hash>(
    commits: impl IntoIterator<Item = impl IntoIterator<Item = File>>,
) -> FxHashMap<File, Vec<usize>> {
    let mut places: FxHashMap<File, Vec<usize>> = FxHashMap::default();
    for (at, files) in commits.into_iter().enumerate() {
        files.into_iter().for_each(|file| places.entry(file).or_default().push(at));
    }
    places
}

/// As [`places_by_file`], for some commits of a file's history.
pub(crate) fn changed_along(repo: &Repo, touches: &[&Touch]) -> Result<FxHashMap<u32, Vec<usize>>> {
    let files = touches.iter().map(|touch| repo.index()?.present_paths(touch.commit_id, touch.rank));
    Ok(places_by_file(files.collect::<Result<Vec<_>>>()?))
}
