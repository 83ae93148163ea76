//! Which tests to run for a change.

use std::collections::BTreeMap;

use postil_git::RepoPath;
use serde::Serialize;

use super::model::{Signal, Signals};
use super::ranking::Ranking;
use crate::answers::test_commands::{command_for, holds_tests};
use crate::base::{Result, paths};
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
    /// Of the tests that are named after one file, it is the likeliest.
    is_own: bool,
    score: f32,
    reason: String,
}

fn has_tests(repo: &Repo, path: &RepoPath) -> Result<bool> {
    Ok(repo.read(Version::Working, path)?.is_some_and(|source| holds_tests(path, &source)))
}

/// Gathers what each given file says about the tests.
#[derive(Default)]
pub(super) struct TestVotes(BTreeMap<RepoPath, Evidence>);

impl TestVotes {
    pub(super) fn add(&mut self, repo: &Repo, ranking: &Ranking, shares: &[(f32, usize)]) -> Result<()> {
        // One test says little about which others to run. A helper of tests does.
        let among_tests = ranking.given.filter(|given| paths::is_test(&given.path));
        if among_tests.map_or(Ok(false), |given| has_tests(repo, &given.path))? {
            return Ok(());
        }
        let is_vote = |signals: &Signals| signals[Signal::IsTest] > 0.0;
        let mut has_own = false;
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
            known.is_own |= is_named && !has_own;
            has_own |= is_named;
        }
        Ok(())
    }

    /// Changed tests come first, and then each file's own. A wide change has many of those, so the likeliest of all is
    /// kept among the first too.
    pub(super) fn finish(mut self, repo: &Repo, given: &[RepoPath]) -> Result<Vec<TestToRun>> {
        let mut has_inline = false;
        for path in given {
            let reason = "is among the changed files".into();
            // Rust and Zig keep tests in the code itself. One such file is enough among the first.
            let is_inline = !paths::is_test(path) && has_tests(repo, path)?;
            let is_own = is_inline && !has_inline;
            has_inline |= is_inline;
            self.0.insert(
                path.clone(),
                Evidence { is_changed: !is_inline, is_named: is_inline, is_own, score: 0.0, reason },
            );
        }
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by(|(_, a), (_, b)| {
            (b.is_changed, b.is_own).cmp(&(a.is_changed, a.is_own)).then(b.score.total_cmp(&a.score))
        });
        let mut found: Vec<(RepoPath, Evidence)> = Vec::new();
        for (path, own) in all {
            let is_likeliest =
                !own.is_changed && !own.is_own && found.iter().all(|(_, other)| other.score < own.score);
            let room = if own.is_changed || own.is_named { MOST } else { USUAL };
            if (is_likeliest || found.len() < room) && has_tests(repo, &path)? {
                found
                    .insert(if is_likeliest { found.len().min(USUAL - 1) } else { found.len() }, (path, own));
            }
        }
        found.truncate(MOST);
        let to_run = |(path, own): (RepoPath, Evidence)| TestToRun {
            command: command_for(repo, &path),
            path,
            reason: own.reason,
        };
        Ok(found.into_iter().map(to_run).collect())
    }
}
