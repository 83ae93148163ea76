//! The commits that a walk has yet to take, newest first, shared between its threads.
//!
//! A tracer passes on at once the lines that a commit left alone, so another takes the parent while it judges the rest.
//! Those of the rest that go on arrive late, and catch up along the routes that were worked out for the others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use postil_git::{CommitHeader, Oid, RepoPath};

use super::parent::ParentFile;
use super::{CommittedFile, Traced};

/// Each holds some versions of files. One that is forgotten is worked out again.
const MAX_REMEMBERED: usize = 48;

/// A commit's time and name.
type Age = (i64, Oid);
type Files = Vec<(CommittedFile, Traced)>;

/// Where the lines of one file go from one commit.
pub(super) enum Route {
    /// To an ancestor that has the same version.
    Unchanged(CommitHeader),
    Changed(Vec<ParentFile>),
}

#[derive(Default)]
pub(super) struct Frontier {
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: BTreeMap<Age, (CommitHeader, Files)>,
    taken: BTreeSet<Age>,
    routes: BTreeMap<Age, Vec<(RepoPath, Route)>>,
    idle: usize,
}

/// A commit that one tracer has to itself.
pub(super) struct Turn<'a> {
    frontier: &'a Frontier,
    pub commit: CommitHeader,
    pub routes: Vec<(RepoPath, Route)>,
}

impl Frontier {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn hand_to(&self, commit: &CommitHeader, file: &CommittedFile, traced: Traced) {
        if traced.pieces.is_empty() && traced.regions.is_empty() {
            return;
        }
        let mut state = self.state();
        let (_, files) =
            state.waiting.entry((commit.time, commit.id)).or_insert_with(|| (commit.clone(), Vec::new()));
        match files.iter_mut().find(|(known, _)| known.path == file.path) {
            Some((_, known)) => {
                known.pieces.extend(traced.pieces);
                let new: Vec<_> =
                    traced.regions.into_iter().filter(|region| !known.regions.contains(region)).collect();
                known.regions.extend(new);
            }
            None => files.push((file.clone(), traced)),
        }
        if state.idle > 0 {
            self.has_changed.notify_one();
        }
    }

    /// Waits while others may still hand something on. `None` when the walk is over.
    pub(super) fn next(&self) -> Option<(Turn<'_>, Files)> {
        let mut state = self.state();
        loop {
            if let Some(&age) = state.waiting.keys().rfind(|age| !state.taken.contains(age)) {
                let (commit, files) = state.waiting.remove(&age)?;
                state.taken.insert(age);
                let routes = state.routes.remove(&age).unwrap_or_default();
                return Some((Turn { frontier: self, commit, routes }, files));
            }
            if state.taken.is_empty() {
                return None;
            }
            state.idle += 1;
            state = self.has_changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle -= 1;
        }
    }
}

/// Also when its tracer fails, so that nobody waits for ever.
impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (age, mut state) = ((self.commit.time, self.commit.id), self.frontier.state());
        state.taken.remove(&age);
        state.routes.insert(age, std::mem::take(&mut self.routes));
        // No line can come to a commit that is newer than all which still have some.
        let newest = state.waiting.keys().next_back().max(state.taken.last()).copied();
        let mut forgotten = Vec::new();
        while state.routes.keys().next_back() > newest.as_ref() || state.routes.len() > MAX_REMEMBERED {
            forgotten.extend(state.routes.pop_last());
        }
        if state.idle > 0 {
            self.frontier.has_changed.notify_all();
        }
        // They are freed without the lock.
        drop(state);
    }
}
