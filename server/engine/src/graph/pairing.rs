//! Which code a test asserts on, by its name and by what it imports.

use postil_syntax::Role;
use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Pairing};
use super::{Edge, EdgeKind, Node};

/// A file's name without its extension, its style and what marks it as a test: `ratelimit` of `RateLimitTests.cs`.
pub(crate) fn subject_of(path: &str) -> String {
    let mut parts = path.rsplit('/');
    let stem = parts.next().unwrap_or(path).split('.').next().unwrap_or_default();
    // These are named by their folders.
    let stem = if matches!(stem, "index" | "mod" | "__init__" | "main" | "lib") {
        parts.next().unwrap_or(stem)
    } else {
        stem
    };
    let stem = ["test_", "test-", "tests_", "Test"]
        .iter()
        .find_map(|start| stem.strip_prefix(start))
        .unwrap_or(stem);
    // `Spec` goes last, so that `TypeSpecTest` and `TypeSpec` have one subject.
    let stem = ["_test", "-test", "_tests", "_spec", "Tests", "Test", "Spec"]
        .iter()
        .fold(stem, |stem, end| stem.strip_suffix(end).filter(|rest| !rest.is_empty()).unwrap_or(stem));
    stem.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn test_edges(nodes: &[Node], edges: &[Edge]) -> Vec<Edge> {
    let mut by_subject: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.role == Role::Source) {
        by_subject.entry(subject_of(&node.name)).or_default().push(at);
    }
    let mut found: FxHashMap<(usize, usize), Vec<Pairing>> = FxHashMap::default();
    for (from, test) in nodes.iter().enumerate().filter(|(_, node)| node.role == Role::Test) {
        let namesakes = by_subject
            .get(&subject_of(&test.name))
            .into_iter()
            .flatten()
            .filter(|&&at| nodes[at].ecosystem == test.ecosystem);
        let nearness = |at: usize| {
            (
                nodes[at].folder() == test.folder(),
                nodes[at]
                    .folder()
                    .split('/')
                    .filter(|part| test.folder().split('/').any(|own| own == *part))
                    .count(),
            )
        };
        let nearest = namesakes.clone().map(|&at| nearness(at)).max();
        for &to in namesakes.filter(|&&at| Some(nearness(at)) == nearest).take(4) {
            found.entry((from, to)).or_default().push(Pairing::Name);
        }
    }
    for edge in edges.iter().filter(|edge| {
        edge.kind == EdgeKind::Imports
            && nodes[edge.from].role == Role::Test
            && nodes[edge.to].role == Role::Source
    }) {
        found.entry((edge.from, edge.to)).or_default().push(Pairing::Import);
    }
    let edge = |((from, to), ways): ((usize, usize), Vec<Pairing>)| {
        let strength = if ways[0] == Pairing::Name { 1.0 } else { 0.0 };
        Edge {
            from,
            to,
            kind: EdgeKind::Tests,
            count: ways.len() as u32,
            strength,
            evidence: Evidence::Pairing(ways),
        }
    };
    let mut tests: Vec<Edge> = found.into_iter().map(edge).collect();
    tests.sort_by_key(|edge| (edge.from, edge.to));
    tests
}
