//! Which tests to run for a change.

use std::collections::BTreeMap;

use postil_git::RepoPath;
use serde::Serialize;

use super::model::{Signal, Signals};
use super::ranking::Ranking;
use crate::answers::test_commands::{command_for, holds_tests};
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

/// Guesses fill the list up to this many.
const USUAL: usize = 3;
const MOST: usize = 12;

#[derive(Debug, Serialize)]
pub struct TestToRun {
    pub path: RepoPath,
    /// To run in the repository's root. `None` where the runner is not known.
    pub command: Option<String>,
    pub reason: String,
}

#[derive(Default)]
struct Evidence {
    is_changed: bool,
    is_named: bool,
    score: f32,
    reason: String,
}

/// Gathers what each given file says about the tests.
#[derive(Default)]
pub(super) struct TestVotes(BTreeMap<RepoPath, Evidence>);

impl TestVotes {
    pub(super) fn add(&mut self, ranking: &Ranking, shares: &[(f32, usize)]) {
        // One test says little about which others to run.
        let is_vote =
            |signals: &Signals| signals[Signal::IsTest] > 0.0 && signals[Signal::GivenIsTest] == 0.0;
        for &(share, at) in shares.iter().filter(|&&(_, at)| is_vote(&ranking.signals[at])) {
            let is_named = ranking.signals[at][Signal::TestPair] > 0.0;
            let given = ranking
                .given
                .map(|given| String::from_utf8_lossy(given.path.file_name()))
                .unwrap_or_default();
            let reason = || ranking.reasons(at, true).into_iter().next().map(|reason| reason.text);
            let Some(reason) = is_named.then(|| format!("named after {given}")).or_else(reason) else {
                continue;
            };
            let known = self.0.entry(ranking.ranker.path(at).clone()).or_default();
            if (is_named, share) > (known.is_named, known.score) {
                known.reason = reason;
            }
            (known.is_named, known.score) = (known.is_named || is_named, known.score + share);
        }
    }

    /// Tests that are among the given files come first, and then those named after one.
    pub(super) fn finish(mut self, repo: &Repo, given: &[RepoPath]) -> Result<Vec<TestToRun>> {
        for path in given {
            let own = Evidence {
                is_changed: true,
                reason: "is among the changed files".into(),
                ..Evidence::default()
            };
            self.0.insert(path.clone(), own);
        }
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by(|(_, a), (_, b)| {
            (b.is_changed, b.is_named).cmp(&(a.is_changed, a.is_named)).then(b.score.total_cmp(&a.score))
        });
        let mut found = Vec::new();
        for (path, Evidence { is_changed, is_named, reason, .. }) in all {
            if found.len() >= if is_changed || is_named { MOST } else { USUAL } {
                break;
            }
            if repo.read(Version::Working, &path)?.is_some_and(|source| holds_tests(&path, &source)) {
                found.push(TestToRun { command: command_for(repo, &path), path, reason });
            }
        }
        Ok(found)
    }
}
