//! The graph as answers present it: whole, or around one file or folder.

use std::collections::{BTreeMap, BTreeSet};

use postil_git::RepoPath;
use postil_memory::Kind;
use serde::Serialize;

use super::{Edge, EdgeKind, Graph, Habits, Role, Shape};
use crate::versions::Version;
use crate::{Coverage, Location, Part, Repo, Result, Target, paths};

#[derive(Debug, Serialize)]
pub struct GraphView {
    pub name: String,
    pub target: Option<RepoPath>,
    /// The most important first.
    pub nodes: Vec<NodeView>,
    pub edges: Vec<EdgeView>,
    pub cycles: Vec<Vec<RepoPath>>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Clone, Debug, Serialize)]
pub struct NodeView {
    pub path: RepoPath,
    pub role: Role,
    pub lines: u32,
    /// Among the project's latest commits: see [`Habits`].
    pub commits: usize,
    pub fixes: usize,
    pub activity: f32,
    pub dependents: u32,
    pub reach: u32,
    pub effects: Vec<&'static str>,
    pub state: Vec<String>,
    pub notes: Vec<NoteMark>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NoteMark {
    pub id: String,
    pub kind: Kind,
    pub title: String,
}

#[derive(Debug, Serialize)]
pub struct EdgeView {
    pub from: RepoPath,
    pub to: RepoPath,
    pub kind: EdgeKind,
    pub count: u32,
    pub evidence: String,
}

/// One node, expanded.
#[derive(Debug, Default, Serialize)]
pub struct Links {
    /// The file itself, or a folder's files with the most important first.
    pub files: Vec<NodeView>,
    /// The strongest first.
    pub edges: Vec<Link>,
    pub cycles: Vec<Vec<RepoPath>>,
}

/// An edge between the node and a file outside it.
#[derive(Debug, Serialize)]
pub struct Link {
    pub path: RepoPath,
    pub kind: EdgeKind,
    pub is_incoming: bool,
    pub count: u32,
    pub evidence: String,
}

impl Links {
    /// For a reader: each other file once under a title, with the evidence that says most.
    pub fn groups(&self) -> Vec<(&'static str, Vec<&Link>)> {
        let title = |link: &Link| match (link.kind, link.is_incoming) {
            (EdgeKind::Inherits, false) => "Inherits from",
            (EdgeKind::Inherits, true) => "Inherited by",
            (EdgeKind::Imports | EdgeKind::References, false) => "Uses",
            (EdgeKind::Imports | EdgeKind::References, true) if !paths::is_test(&link.path) => "Used by",
            (EdgeKind::Drives, false) if link.evidence.contains("state") => "Drives",
            (EdgeKind::Drives, true) if link.evidence.contains("by a model") => "Described in",
            (EdgeKind::Tests, false) => "Tests",
            (EdgeKind::Tests, true) => "Tested by",
            (EdgeKind::Documents | EdgeKind::Specifies | EdgeKind::Implements, false) => "Describes",
            (EdgeKind::Documents | EdgeKind::Specifies | EdgeKind::Implements, true) => "Described in",
            (EdgeKind::Session, _) => "Edited together with",
            _ => "",
        };
        let group = |wanted: &'static str| {
            let mut seen = BTreeSet::new();
            (
                wanted,
                self.edges
                    .iter()
                    .filter(|link| title(link) == wanted && seen.insert(&link.path))
                    .collect::<Vec<_>>(),
            )
        };
        let titles = [
            "Inherits from",
            "Inherited by",
            "Uses",
            "Used by",
            "Drives",
            "Tests",
            "Tested by",
            "Describes",
            "Described in",
            "Edited together with",
        ];
        titles.into_iter().map(group).filter(|(_, links)| !links.is_empty()).collect()
    }
}

impl NodeView {
    /// What sets it apart, in a few words. Empty for a plain file.
    pub fn traits(&self) -> String {
        let indirect =
            if self.reach > self.dependents { format!(", reaches {}", self.reach) } else { String::new() };
        let mut parts = Vec::new();
        parts.extend((self.dependents > 0).then(|| format!("used by {}{indirect}", self.dependents)));
        parts.extend((!self.effects.is_empty()).then(|| format!("effects: {}", self.effects.join(", "))));
        parts.extend(
            (!self.state.is_empty())
                .then(|| format!("mutates {}", self.state[..self.state.len().min(3)].join(", "))),
        );
        parts.join("; ")
    }
}

/// The graph with all that history and its own shape add.
pub(crate) struct Survey {
    pub graph: Graph,
    pub habits: Habits,
    pub shape: Shape,
}

impl Survey {
    pub(crate) fn node(&self, at: usize) -> NodeView {
        let node = &self.graph.nodes[at];
        NodeView {
            path: node.path.clone(),
            role: node.role,
            lines: node.facts.lines,
            commits: self.habits.of(node.path_id).count(),
            fixes: self.habits.of(node.path_id).filter(|habit| habit.is_fix).count(),
            activity: self.habits.activity(node.path_id, 400.0),
            dependents: self.shape.dependents[at],
            reach: self.shape.reach[at],
            effects: node.facts.effects.iter().map(|effect| effect.as_str()).collect(),
            state: node.facts.state.clone(),
            notes: Vec::new(),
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
                (self.habits.uses.get(&path).copied().unwrap_or(0) as f32).ln_1p(),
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
    fn around(&self, target: &Target) -> (Vec<bool>, Vec<&Edge>) {
        let nodes = &self.graph.nodes;
        let inside: Vec<bool> = nodes.iter().map(|node| node.path.is_within(&target.path)).collect();
        let mut edges: Vec<&Edge> =
            self.graph.edges.iter().filter(|edge| inside[edge.from] || inside[edge.to]).collect();
        if let Part::Symbol(name) = &target.part {
            let name = postil_syntax::name_hash(name.rsplit(['.', ':']).next().unwrap_or(name).as_bytes());
            edges.retain(|edge| {
                inside[edge.to] && nodes[edge.from].facts.mentions.iter().any(|mention| mention.name == name)
            });
        }
        (inside, edges)
    }
}

impl Repo {
    pub(crate) fn survey(&self, version: Version) -> Result<Survey> {
        let links = if version == Version::Working { self.notes().links()? } else { Vec::new() };
        let (mut graph, habits) =
            (self.graph_with(version, &links)?, self.habits(version == Version::Working)?);
        habits.add_session_edges(&mut graph);
        habits.add_edges(&mut graph);
        let shape = graph.shape();
        graph.add_stated_edges(&links);
        Ok(Survey { shape, graph, habits })
    }

    pub(crate) fn links(&self, target: &Target) -> Result<Links> {
        let survey = self.survey(Version::Working)?;
        let (inside, edges) = survey.around(target);
        let mut joined: BTreeMap<(usize, EdgeKind, bool), Edge> = BTreeMap::new();
        for edge in edges.into_iter().filter(|edge| inside[edge.from] != inside[edge.to]) {
            let key = (
                if inside[edge.from] { edge.to } else { edge.from },
                edge.kind,
                inside[edge.to] && edge.kind.is_directed(),
            );
            let known = joined.entry(key).or_insert(Edge { count: 0, strength: 0.0, ..edge.clone() });
            (known.count, known.strength) = (known.count + edge.count, known.strength + edge.strength);
        }
        let mut joined: Vec<_> = joined.into_iter().collect();
        // Names say more than the import that brought them.
        joined.sort_by(|(_, a), (_, b)| {
            (a.kind == EdgeKind::Imports)
                .cmp(&(b.kind == EdgeKind::Imports))
                .then(b.strength.total_cmp(&a.strength))
        });
        let link = |((other, kind, is_incoming), Edge { count, evidence, .. }): ((usize, _, _), _)| Link {
            path: survey.graph.nodes[other].path.clone(),
            kind,
            is_incoming,
            count,
            evidence,
        };
        Ok(Links {
            files: survey.by_importance(|at| inside[at]).into_iter().map(|at| survey.node(at)).collect(),
            edges: joined.into_iter().map(link).collect(),
            cycles: survey.cycles(|at| inside[at]),
        })
    }

    /// A target's files with their neighbours, or everything. Needs [`Self::sync_code`] to have run.
    pub fn graph_view(&self, target: Option<&Target>) -> Result<GraphView> {
        let survey = self.survey(Version::Working)?;
        let whole = Target { path: RepoPath::default(), part: Part::Folder };
        let (inside, mut edges) = survey.around(target.unwrap_or(&whole));
        edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let mut shown = inside.clone();
        edges.iter().for_each(|edge| (shown[edge.from], shown[edge.to]) = (true, true));
        let mut marks: BTreeMap<RepoPath, Vec<NoteMark>> = BTreeMap::new();
        for note in self.notes().peek(&Location::whole(RepoPath::default(), true))? {
            for path in note.anchors.iter().map(|anchor| &anchor.location.path).collect::<BTreeSet<_>>() {
                marks.entry(path.clone()).or_default().push(NoteMark {
                    id: note.id.clone(),
                    kind: note.kind,
                    title: note.title.clone(),
                });
            }
        }
        let path = |at: usize| survey.graph.nodes[at].path.clone();
        let node =
            |at: usize| NodeView { notes: marks.remove(&path(at)).unwrap_or_default(), ..survey.node(at) };
        let edge = |edge: &Edge| EdgeView {
            from: path(edge.from),
            to: path(edge.to),
            kind: edge.kind,
            count: edge.count,
            evidence: edge.evidence.clone(),
        };
        Ok(GraphView {
            name: self.known().name,
            target: target.map(|target| target.path.clone()).filter(|path| !path.is_root()),
            nodes: survey.by_importance(|at| shown[at]).into_iter().map(node).collect(),
            edges: edges.into_iter().map(edge).collect(),
            cycles: survey.cycles(|at| inside[at]),
            coverage: self.code_coverage()?,
        })
    }
}
