//! The graph as answers present it: whole, or around one file or folder.

use std::collections::{BTreeMap, BTreeSet};

use postil_git::RepoPath;
use postil_memory::Kind;
use postil_syntax::Role;
use serde::Serialize;

use super::evidence::Evidence;
use super::survey::{Survey, take_survey};
use super::{Edge, EdgeKind, Focus};
use crate::base::{Result, paths};
use crate::index::{CodeIndex, Coverage, Unparsed};
use crate::notes::{Notes, peek_notes};
use crate::worktree::{Part, Target, Version};

#[derive(Debug, Serialize)]
pub struct GraphView {
    pub name: String,
    pub target: Option<RepoPath>,
    /// The most important first.
    pub nodes: Vec<NodeView>,
    pub edges: Vec<EdgeView>,
    pub cycles: Vec<Vec<RepoPath>>,
    /// Those that have notes.
    pub folders: Vec<FolderView>,
    pub unparsed: Unparsed,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Clone, Debug, Serialize)]
pub struct NodeView {
    pub path: RepoPath,
    pub role: Role,
    /// It changes with everything, so its activity says nothing.
    pub changelog: bool,
    pub lines: u32,
    /// Among the project's latest commits: see [`RecentChanges`].
    pub commits: usize,
    pub fixes: usize,
    pub activity: f32,
    pub dependents: u32,
    pub reach: u32,
    pub effects: Vec<&'static str>,
    pub state: Vec<String>,
    pub notes: Vec<NoteMark>,
    /// Of the files in the same view, those that share most commits with it, whether or not that makes an edge.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partners: Vec<Companion>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Companion {
    pub path: RepoPath,
    pub together: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct NoteMark {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct FolderView {
    pub path: RepoPath,
    pub notes: Vec<NoteMark>,
}

#[derive(Debug, Serialize)]
pub struct EdgeView {
    pub from: RepoPath,
    pub to: RepoPath,
    pub kind: EdgeKind,
    pub count: u32,
    pub evidence: Evidence,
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
    pub evidence: Evidence,
}

impl Links {
    /// For a reader: each other file once under a title, with the evidence that says most.
    pub fn groups(&self) -> Vec<(&'static str, Vec<&Link>)> {
        let title = |link: &Link| match (link.kind, link.is_incoming) {
            (EdgeKind::Inherits, false) => "Inherits from",
            (EdgeKind::Inherits, true) => "Inherited by",
            (EdgeKind::Imports | EdgeKind::References, false) => "Uses",
            (EdgeKind::Imports | EdgeKind::References, true) if !paths::is_test(&link.path) => "Used by",
            (EdgeKind::Drives, false) if matches!(link.evidence, Evidence::State(_)) => "Drives",
            (EdgeKind::Drives, true) if matches!(link.evidence, Evidence::Stated(_)) => "Described in",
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
        #[rustfmt::skip]
        const TITLES: &[&str] = &[
            "Inherits from", "Inherited by", "Uses", "Used by", "Drives", "Tests", "Tested by", "Describes",
            "Described in", "Edited together with",
        ];
        TITLES.iter().copied().map(group).filter(|(_, links)| !links.is_empty()).collect()
    }
}

impl NodeView {
    /// What sets it apart, in a few words. Empty for a plain file.
    pub fn traits(&self) -> String {
        let indirect =
            if self.reach > self.dependents { format!(", reaches {}", self.reach) } else { String::new() };
        let mut parts = Vec::new();
        if self.dependents > 0 {
            parts.push(format!("used by {}{indirect}", self.dependents));
        }
        if !self.effects.is_empty() {
            parts.push(format!("effects: {}", self.effects.join(", ")));
        }
        if !self.state.is_empty() {
            parts.push(format!("mutates {}", self.state[..self.state.len().min(3)].join(", ")));
        }
        parts.join("; ")
    }
}

fn survey_around(code: &CodeIndex, target: &Target) -> Result<Survey> {
    take_survey(code, Version::Working, Focus { paths: std::slice::from_ref(&target.path), names: &[] })
}

pub(crate) fn links_of(code: &CodeIndex, target: &Target) -> Result<Links> {
    let survey = survey_around(code, target)?;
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

/// A target's files with their neighbours, or everything.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn graph_view(code: &CodeIndex, target: Option<&Target>) -> Result<GraphView> {
    let repo = code.repo;
    let whole = Target { path: RepoPath::default(), part: Part::Folder };
    let survey = survey_around(code, target.unwrap_or(&whole))?;
    let (inside, mut edges) = survey.around(target.unwrap_or(&whole));
    edges.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let mut shown = inside.clone();
    edges.iter().for_each(|edge| (shown[edge.from], shown[edge.to]) = (true, true));
    let (mut marks, mut folders): (BTreeMap<_, Vec<NoteMark>>, BTreeMap<_, Vec<NoteMark>>) =
        Default::default();
    for note in peek_notes(&Notes::of(repo), &[RepoPath::default()])? {
        let places =
            note.anchors.iter().map(|anchor| (anchor.location.path.clone(), anchor.location.is_folder));
        for (path, is_folder) in places.collect::<BTreeSet<_>>() {
            let (id, title, text) = (note.id.clone(), note.title.clone(), note.text.clone());
            let all = if is_folder { &mut folders } else { &mut marks };
            all.entry(path).or_default().push(NoteMark { id, kind: note.kind, title, text });
        }
    }
    folders.retain(|folder, _| {
        (0..shown.len()).any(|at| shown[at] && survey.graph.nodes[at].path.is_within(folder))
    });
    let path = |at: usize| survey.graph.nodes[at].path.clone();
    let mut companions = survey.companions(&shown);
    let node = |at: usize| NodeView {
        notes: marks.remove(&path(at)).unwrap_or_default(),
        partners: std::mem::take(&mut companions[at]),
        ..survey.node(at)
    };
    let edge = |edge: &Edge| EdgeView {
        from: path(edge.from),
        to: path(edge.to),
        kind: edge.kind,
        count: edge.count,
        evidence: edge.evidence.clone(),
    };
    Ok(GraphView {
        name: repo.known().name,
        target: target.map(|target| target.path.clone()).filter(|path| !path.is_root()),
        nodes: survey.by_importance(|at| shown[at]).into_iter().map(node).collect(),
        edges: edges.into_iter().map(edge).collect(),
        cycles: survey.cycles(|at| inside[at]),
        folders: folders.into_iter().map(|(path, notes)| FolderView { path, notes }).collect(),
        unparsed: code.unparsed()?,
        coverage: code.coverage()?,
    })
}
