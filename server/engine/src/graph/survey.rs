//! The graph with all that history, notes and its own shape add.

use postil_git::RepoPath;
use postil_syntax::Role;

use super::shape::Shape;
use super::view::{Companion, NodeView};
use super::{Edge, Focus, Graph, build_graph};
use crate::base::{Result, paths};
use crate::history::RecentChanges;
use crate::index::CodeIndex;
use crate::notes::{Notes, link_notes};
use crate::worktree::{Part, Target, Version};

pub(crate) struct Survey {
    pub graph: Graph,
    pub recent: RecentChanges,
    pub shape: Shape,
}

impl Survey {
    /// For each node, among those that are `shown`.
    pub(super) fn companions(&self, shown: &[bool]) -> Vec<Vec<Companion>> {
        const MOST: usize = 10;
        let (places, mut all) = (self.graph.by_path_id(), vec![Vec::new(); shown.len()]);
        for (at, node) in self.graph.nodes.iter().enumerate().filter(|&(at, _)| shown[at]) {
            let others = self
                .recent
                .of(node.path_id)
                .flat_map(|commit| &commit.paths)
                .filter_map(|path| places.get(path));
            let mut others: Vec<usize> =
                others.copied().filter(|&other| other != at && shown[other]).collect();
            others.sort_unstable();
            let mut runs: Vec<&[usize]> =
                others.chunk_by(|a, b| a == b).filter(|run| run.len() > 1).collect();
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            let companion = |run: &&[usize]| Companion {
                path: self.graph.nodes[run[0]].path.clone(),
                together: run.len() as u32,
            };
            all[at] = runs.iter().take(MOST).map(companion).collect();
        }
        all
    }

    pub(crate) fn node(&self, at: usize) -> NodeView {
        let node = &self.graph.nodes[at];
        NodeView {
            path: node.path.clone(),
            role: node.role,
            changelog: paths::is_changelog(&node.path),
            lines: node.facts.lines,
            commits: self.recent.of(node.path_id).count(),
            fixes: self.recent.of(node.path_id).filter(|commit| commit.is_fix).count(),
            activity: self.recent.activity(node.path_id, 400.0),
            dependents: self.shape.dependents[at],
            reach: self.shape.reach[at],
            effects: node.facts.effects.iter().map(|effect| effect.as_str()).collect(),
            state: node.facts.state.clone(),
            notes: Vec::new(),
            partners: Vec::new(),
        }
    }

    /// Those whose change reaches furthest come first. Size and recency keep small, settled helpers from leading.
    pub(crate) fn by_importance(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let measures = |at: usize| {
            let NodeView { path, reach, dependents, activity, lines, effects, state, .. } = self.node(at);
            [
                (reach as f32).ln_1p(),
                (dependents as f32).ln_1p(),
                (2.0 * activity).ln_1p(),
                (lines as f32 / 100.0).ln_1p(),
                (effects.len() + state.len().min(1)) as f32,
                (self.recent.uses.get(&path).copied().unwrap_or(0) as f32).ln_1p(),
            ]
        };
        const WEIGHTS: [f32; 6] = [0.5, 1.0, 1.6, 0.7, 0.25, 0.4];
        let measured: Vec<(usize, [f32; 6])> =
            (0..self.graph.nodes.len()).filter(|&at| is_wanted(at)).map(|at| (at, measures(at))).collect();
        let is_product = |at: usize| {
            self.graph.nodes[at].role == Role::Source && !paths::is_aside(&self.graph.nodes[at].path)
        };
        let most: [f32; 6] = std::array::from_fn(|which| {
            measured.iter().filter(|(at, _)| is_product(*at)).map(|(_, own)| own[which]).fold(1.0, f32::max)
        });
        let score = |(at, own): &(usize, [f32; 6])| {
            (
                is_product(*at),
                (0..WEIGHTS.len()).map(|which| WEIGHTS[which] * own[which] / most[which]).sum::<f32>(),
                *at,
            )
        };
        let mut scored: Vec<_> = measured.iter().map(score).collect();
        scored.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        scored.into_iter().map(|(.., at)| at).collect()
    }

    pub(crate) fn cycles(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Vec<RepoPath>> {
        let cycles = self.shape.cycles.iter().filter(|cycle| cycle.iter().any(|&at| is_wanted(at)));
        cycles.map(|cycle| cycle.iter().map(|&at| self.graph.nodes[at].path.clone()).collect()).collect()
    }

    /// Which nodes are the target's, and the edges that touch them. For a symbol, only uses that name it.
    pub(super) fn around(&self, target: &Target) -> (Vec<bool>, Vec<&Edge>) {
        let nodes = &self.graph.nodes;
        let inside: Vec<bool> = nodes.iter().map(|node| node.path.is_within(&target.path)).collect();
        let mut edges: Vec<&Edge> =
            self.graph.edges.iter().filter(|edge| inside[edge.from] || inside[edge.to]).collect();
        if let Part::Symbol(name) = &target.part {
            let name = name.rsplit(['.', ':']).next().unwrap_or(name);
            edges.retain(|edge| inside[edge.to] && nodes[edge.from].mention(name).is_some());
        }
        (inside, edges)
    }
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn take_survey(code: &CodeIndex, version: Version, focus: Focus) -> Result<Survey> {
    let repo = code.repo;
    let links = if version == Version::Working { link_notes(&Notes::of(repo))? } else { Vec::new() };
    let (mut graph, mut recent) = (build_graph(code, version, &links, focus)?, RecentChanges::read(repo)?);
    if version == Version::Working {
        recent = recent.with_sessions(repo)?;
    }
    graph.add_session_edges(&recent);
    graph.add_co_change_edges(&recent);
    let shape = graph.shape();
    graph.add_stated_edges(&links);
    Ok(Survey { shape, graph, recent })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::fixture::Fixture;
    use crate::index::SyncMode;

    fn edges(fixture: &Fixture) -> String {
        let repo = fixture.repo();
        let code = CodeIndex::synced(&repo, SyncMode::Full, &|_, _, _| {}).unwrap();
        let Graph { nodes, edges, .. } =
            take_survey(&code, Version::Working, Focus::default()).unwrap().graph;
        edges
            .iter()
            .map(|edge| {
                format!(
                    "{} {} {}: {}\n",
                    nodes[edge.from].name,
                    edge.kind.as_str(),
                    nodes[edge.to].name,
                    edge.evidence
                )
            })
            .collect()
    }

    #[test]
    fn text_gives_imports_references_supertypes_tests_and_documents() {
        let files = [
            ("shop/base.py", "class Priced:\n    pass\n"),
            ("shop/cart.py", "import json\nfrom .base import Priced\n\nclass Cart(Priced):\n    pass\n"),
            ("tests/test_cart.py", "from shop.cart import Cart\n"),
            ("README.md", "A `Cart` holds items.\n"),
        ];
        expect![[r#"
            README.md documents shop/cart.py: Cart
            shop/cart.py imports shop/base.py: .base.Priced
            shop/cart.py references shop/base.py: Priced
            shop/cart.py inherits shop/base.py: Priced
            tests/test_cart.py imports shop/cart.py: shop.cart.Cart
            tests/test_cart.py references shop/cart.py: Cart
            tests/test_cart.py tests shop/cart.py: by name, by import
        "#]]
        .assert_eq(&edges(Fixture::new().commit("Add", &files)));
    }

    #[test]
    fn history_joins_files_that_keep_changing_together() {
        let mut fixture = Fixture::new();
        for round in 0..3 {
            let text = format!("LIMIT = {round}\n");
            fixture
                .commit("Raise", &[("limits.py", &text), ("tests/test_load.py", &text)])
                .commit("Other", &[("other.py", &text)]);
        }
        expect![[r#"
            limits.py co-change tests/test_load.py: in 3 commits
            tests/test_load.py tests limits.py: by history
        "#]]
        .assert_eq(&edges(&fixture));
    }
}
