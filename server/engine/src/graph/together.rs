//! Edges between files that were changed together, by commits or by agents.

use std::collections::BTreeMap;

use postil_git::RepoPath;
use postil_syntax::Role;
use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Pairing};
use super::{Edge, EdgeKind, Graph};
use crate::history::{CommitFiles, Partner, RecentChanges, places_by_file};

/// Two files that met only in wide commits are no pair. A commit of just the two counts 1.
const LEAST_FOCUS: f32 = 0.6;

impl Graph {
    pub(super) fn add_session_edges(&mut self, recent: &RecentChanges) {
        let place = |path: &RepoPath| self.nodes.binary_search_by(|node| node.path.cmp(path)).ok();
        let turns = recent.turns.iter().map(|(paths, _)| pairs_of(paths.iter().filter_map(place).collect()));
        for ((from, to), turns) in places_by_file(turns).into_iter().collect::<BTreeMap<_, _>>() {
            let count = turns.len() as u32;
            self.edges.push(Edge {
                from,
                to,
                kind: EdgeKind::Session,
                count,
                strength: count as f32,
                evidence: Evidence::Turns(count),
            });
        }
    }

    /// Pairs that usually change together, and the tests that this shows.
    pub(super) fn add_co_change_edges(&mut self, recent: &RecentChanges) {
        let places = self.by_path_id();
        let pairs = |commit: &CommitFiles| {
            pairs_of(commit.paths.iter().filter_map(|path| places.get(path).copied()).collect())
        };
        let shared = places_by_file(recent.commits.iter().map(pairs))
            .into_iter()
            .filter(|(_, commits)| commits.len() > 1);
        let tests = self.edges.iter().enumerate().filter(|(_, edge)| edge.kind == EdgeKind::Tests);
        let tests: FxHashMap<(usize, usize), usize> =
            tests.map(|(at, edge)| ((edge.from, edge.to), at)).collect();
        for ((a, b), shared) in shared.collect::<BTreeMap<_, _>>() {
            let ([first, second], count) = ([a, b].map(|at| &self.nodes[at]), shared.len() as u32);
            let commits = || shared.iter().map(|&at| &recent.commits[at]);
            let of = recent.of(first.path_id).count().min(recent.of(second.path_id).count()) as u32;
            let focus: f32 = commits().map(|commit| 1.0 / (commit.paths.len() - 1) as f32).sum();
            if !Partner::is_usual(count, of, false) || focus < LEAST_FOCUS {
                continue;
            }
            let strength = commits().map(|commit| commit.weight(1000.0)).sum();
            let edge = |from, to, kind, evidence| Edge { from, to, kind, count, strength, evidence };
            self.edges.push(edge(a, b, EdgeKind::CoChange, Evidence::Commits(count)));
            let (from, to) = match (first.role, second.role) {
                (Role::Test, Role::Source) => (a, b),
                (Role::Source, Role::Test) => (b, a),
                _ => continue,
            };
            match tests.get(&(from, to)).map(|&at| &mut self.edges[at]) {
                Some(Edge { evidence: Evidence::Pairing(ways), count: known, strength: weight, .. }) => {
                    ways.push(Pairing::History);
                    (*known, *weight) = (*known + count, *weight + strength);
                }
                _ => self.edges.push(edge(
                    from,
                    to,
                    EdgeKind::Tests,
                    Evidence::Pairing(vec![Pairing::History]),
                )),
            }
        }
    }
}

fn pairs_of(files: Vec<usize>) -> Vec<(usize, usize)> {
    files.iter().flat_map(|&a| files.iter().filter(move |&&b| a < b).map(move |&b| (a, b))).collect()
}
