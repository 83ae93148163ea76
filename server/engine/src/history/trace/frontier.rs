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

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::super::{Reach, trace_lines, trace_with};
    use super::*;
    use crate::base::Trace;
    use crate::fixture::Fixture;
    use crate::history::uncommitted::head_file;

    #[test]
    fn several_tracers_find_what_one_does() {
        let (mut fixture, mut rng) = (Fixture::new(), fastrand::Rng::with_seed(3));
        let line =
            |number: usize| format!("limit_{number} = compute_allowance({number}, 'account_{number}')");
        let mut files: [Vec<String>; 2] = [(0..30).map(line).collect(), (30..60).map(line).collect()];
        for number in 60..100 {
            let (at, other) = (rng.usize(..files[0].len() - 1), rng.usize(..files[1].len()));
            match number % 5 {
                0 => files[0].insert(at, line(number)),
                1 => files[0].iter_mut().step_by(3).for_each(|own| *own = own.replace(" =", "  =")),
                2 => files[0][at] += &format!(" + {number}"),
                3 => files[0][at] = format!("{}; {}", files[0][at].clone(), files[0].remove(at + 1)),
                _ => {
                    let moved = files[1].remove(other);
                    files[0].insert(at, moved);
                }
            }
            let [a, b] = files.each_ref().map(|lines| lines.join("\n") + "\n");
            fixture.commit(&format!("Change {number}"), &[("a.py", &a), ("b.py", &b)]);
        }
        let repo = fixture.repo();
        let file = head_file(&repo, &RepoPath::from_bytes("a.py")).unwrap().unwrap();
        let lines = 0..file.source.line_count();
        let told = |trace: Trace| -> BTreeMap<u32, Vec<_>> {
            let steps = trace.lines.into_iter();
            steps
                .map(|(line, own)| (line, own.iter().map(|step| (step.commit, step.effect)).collect()))
                .collect()
        };
        for reach in [Reach::LATEST, Reach::WHOLE] {
            let alone = told(trace_lines(&repo, file.clone(), lines.clone(), Vec::new(), reach).unwrap());
            assert_eq!(alone.len(), lines.len());
            for tracers in [2, 5] {
                assert_eq!(
                    told(trace_with(&repo, &file, &lines.clone().collect(), reach, tracers).unwrap()),
                    alone
                );
            }
        }
    }
}
