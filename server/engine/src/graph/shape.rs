//! What the dependencies add up to: how far a change reaches, what drives what, and cycles.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use postil_syntax::{Role, is_distinctive, name_hash};
use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::{Edge, EdgeKind, Graph};

/// From this many dependents on, a file drives them.
const HUB_DEPENDENTS: u32 = 5;

/// By node. Tests and documents depend on nothing here.
pub(crate) struct Shape {
    pub dependents: Vec<u32>,
    /// How many files depend on it, directly or through others.
    pub reach: Vec<u32>,
    /// Groups of files that import one another, the largest first.
    pub cycles: Vec<Vec<usize>>,
}

/// The strongly connected parts, each after all that it leads to.
fn components(size: usize, pairs: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(size, pairs.len());
    let nodes: Vec<_> = (0..size).map(|_| graph.add_node(())).collect();
    graph.extend_with_edges(pairs.iter().map(|&(from, to)| (nodes[from], nodes[to])));
    kosaraju_scc(&graph).into_iter().map(|part| part.into_iter().map(|node| node.index()).collect()).collect()
}

impl Graph {
    fn pairs(&self, is_wanted: impl Fn(&Edge) -> bool) -> Vec<(usize, usize)> {
        let is_source = |at: usize| self.nodes[at].role == Role::Source;
        let edges =
            self.edges.iter().filter(|edge| is_wanted(edge) && is_source(edge.from) && is_source(edge.to));
        let mut pairs: Vec<_> = edges.map(|edge| (edge.from, edge.to)).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Adds the `drives` edges as well.
    pub(crate) fn shape(&mut self) -> Shape {
        let (size, pairs) = (self.nodes.len(), self.pairs(|edge| edge.kind.is_dependency()));
        let mut users: Vec<Vec<usize>> = vec![Vec::new(); size];
        pairs.iter().for_each(|&(from, to)| users[to].push(from));
        // Which of 128 files at a time reach each file, passed from dependents down to what they use.
        let (parts, mut reach) = (components(size, &pairs), vec![0; size]);
        for first in (0..size).step_by(128) {
            let mut reached_by = vec![0_u128; size];
            for part in parts.iter().rev() {
                let own = |&at: &usize| {
                    at.checked_sub(first).and_then(|bit| 1_u128.checked_shl(bit as u32)).unwrap_or(0)
                };
                let bits = part.iter().fold(0, |bits, at| {
                    users[*at].iter().fold(bits | own(at), |bits, &user| bits | reached_by[user])
                });
                for at in part {
                    (reached_by[*at], reach[*at]) = (bits, reach[*at] + (bits & !own(at)).count_ones());
                }
            }
        }

        let imports = self.pairs(|edge| {
            edge.kind == EdgeKind::Imports && !matches!(edge.evidence, Evidence::Declaration(_))
        });
        let mut cycles: Vec<Vec<usize>> =
            components(size, &imports).into_iter().filter(|part| part.len() > 1).collect();
        cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
        cycles.sort_by_key(|cycle| (std::cmp::Reverse(cycle.len()), cycle[0]));
        let dependents: Vec<u32> = users.iter().map(|users| users.len() as u32).collect();
        self.add_drives(&pairs, &imports.into_iter().collect(), &dependents);
        Shape { dependents, reach, cycles }
    }

    fn add_drives(
        &mut self,
        pairs: &[(usize, usize)],
        imports: &FxHashSet<(usize, usize)>,
        dependents: &[u32],
    ) {
        for &(user, driver) in pairs {
            let (mentions, facts) = (&self.nodes[user].facts.mentions, &self.nodes[driver].facts);
            let reads = |name: &'_ String| {
                let mention = mentions
                    .binary_search_by_key(&name_hash(name.as_bytes()), |mention| mention.name)
                    .ok()
                    .map(|at| mentions[at]);
                mention
                    .filter(|mention| {
                        mention.in_code
                            && (is_distinctive(name) || imports.contains(&(user, driver)))
                            && facts.definitions.iter().any(|own| own.name == *name)
                    })
                    .map(|mention| (mention.count.into(), Evidence::State(name.clone())))
            };
            let is_hub = dependents[driver] >= HUB_DEPENDENTS && imports.contains(&(user, driver));
            let cause = facts
                .state
                .iter()
                .find_map(reads)
                .or_else(|| is_hub.then(|| (1, Evidence::Dependents(dependents[driver]))));
            self.edges.extend(cause.map(|(count, evidence)| Edge {
                from: driver,
                to: user,
                kind: EdgeKind::Drives,
                count,
                strength: 1.0,
                evidence,
            }));
        }
    }
}
