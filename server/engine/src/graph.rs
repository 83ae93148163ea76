//! The project's graph. The index holds each file's side of its edges, and they are joined here on reading:
//! so a commit costs only its own files, and no edge can outlive either of its ends.

mod evidence;
mod near;
mod pairing;
mod references;
mod shape;
mod stated;
mod survey;
mod together;
mod uses;
mod view;

use postil_git::RepoPath;
use postil_syntax::{Ecosystem, Facts, Language, Mention, Project, ProjectFile, Role, folder_of, name_hash};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub use self::evidence::Evidence;
pub(crate) use self::near::Focus;
use self::near::paths_near;
pub(crate) use self::pairing::subject_of;
use self::pairing::test_edges;
pub(crate) use self::survey::{Survey, take_survey};
pub use self::uses::Use;
pub(crate) use self::uses::{Defined, Users};
pub use self::view::{EdgeView, GraphView, Link, Links, NodeView};
pub(crate) use self::view::{graph_view, links_of};
use crate::base::{Result, paths};
use crate::index::{CodeIndex, spread};
use crate::notes::Note;
use crate::worktree::Version;

/// More uncommitted files than this are an import or a build, and are taken as HEAD has them.
const MAX_UNCOMMITTED: usize = 300;
const NODES_PER_CORE: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    Imports,
    References,
    Inherits,
    Tests,
    Documents,
    Specifies,
    Implements,
    CoChange,
    Session,
    Drives,
}

impl EdgeKind {
    pub fn as_str(self) -> &'static str {
        #[rustfmt::skip]
        const NAMES: &[&str] = &[
            "imports", "references", "inherits", "tests", "documents", "specifies", "implements", "co-change",
            "session", "drives",
        ];
        NAMES[self as usize]
    }

    pub fn is_dependency(self) -> bool {
        self <= Self::Inherits
    }

    pub fn is_directed(self) -> bool {
        !matches!(self, Self::CoChange | Self::Session)
    }
}

pub(crate) struct Node {
    pub path: RepoPath,
    /// The path as text, for comparing with what source code says.
    pub name: String,
    /// `None` for a file that history has not seen.
    pub path_id: Option<u32>,
    pub role: Role,
    pub ecosystem: Ecosystem,
    pub facts: Facts,
}

impl Node {
    pub(crate) fn new(path: RepoPath, path_id: Option<u32>, facts: Facts) -> Self {
        let language = Language::of(path.file_name());
        let role = match () {
            () if language.is_document() => Role::Document,
            () if paths::is_test(&path) => Role::Test,
            () => Role::Source,
        };
        // Only a script gets into the index without an extension.
        let ecosystem = if path.file_name().contains(&b'.') { language.ecosystem } else { Ecosystem::Shell };
        Self { name: path.to_string(), path, path_id, role, ecosystem, facts }
    }

    pub(crate) fn folder(&self) -> &str {
        folder_of(&self.name)
    }

    fn as_file(&self) -> ProjectFile<'_> {
        ProjectFile {
            path: &self.name,
            role: self.role,
            ecosystem: self.ecosystem,
            imports: &self.facts.imports,
        }
    }

    pub(crate) fn mention(&self, name: &str) -> Option<&Mention> {
        let found = self.facts.mentions.binary_search_by_key(&name_hash(name.as_bytes()), |own| own.name);
        found.ok().map(|at| &self.facts.mentions[at])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    /// How often it was seen.
    pub count: u32,
    /// Rare names say more than common ones.
    pub strength: f32,
    pub evidence: Evidence,
}

pub(crate) struct Graph {
    /// Sorted by path.
    pub nodes: Vec<Node>,
    /// From the text alone. [`RecentChanges`] has what history adds.
    pub edges: Vec<Edge>,
    /// The ids of the paths that were looked at, if not all were.
    pub near: Option<FxHashSet<u32>>,
}

impl Graph {
    pub(crate) fn by_path_id(&self) -> FxHashMap<u32, usize> {
        self.nodes.iter().enumerate().filter_map(|(at, node)| Some((node.path_id?, at))).collect()
    }
}

/// The files of HEAD or of the work tree, in no order.
fn load_nodes(code: &CodeIndex, version: Version, near: Option<&FxHashSet<u32>>) -> Result<Vec<Node>> {
    let repo = code.repo;
    let documents =
        code.documents()?.iter().filter(|file| near.is_none_or(|near| near.contains(&file.path_id)));
    let mut facts = repo.index()?.facts(&documents.clone().map(|file| file.id).collect::<Vec<_>>())?;
    let mut nodes: Vec<Node> = documents
        .filter_map(|file| Some(Node::new(file.path.clone(), Some(file.path_id), facts.remove(&file.id)?)))
        .collect();
    let uncommitted = if version == Version::Working { repo.uncommitted_paths()? } else { &[] };
    if uncommitted.len() <= MAX_UNCOMMITTED {
        nodes.retain(|node| uncommitted.binary_search(&node.path).is_err());
        for path in uncommitted {
            let path_id = repo.index()?.path_id(path)?;
            nodes.extend(code.working_facts(path)?.map(|facts| Node::new(path.clone(), path_id, facts)));
        }
    }
    Ok(nodes)
}

/// With a node for each end of `links`.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn build_graph(code: &CodeIndex, version: Version, links: &[Note], focus: Focus) -> Result<Graph> {
    if version == Version::Working {
        code.repo.start_status();
    }
    let near = paths_near(code, focus)?;
    let mut nodes = load_nodes(code, version, near.as_ref())?;
    nodes.retain(|node| !paths::is_rule_file(&node.path));
    stated::add_nodes(&mut nodes, links);
    nodes.sort_by(|a, b| a.path.cmp(&b.path));

    let packages = code.packages()?;
    let files = nodes.iter().map(Node::as_file);
    let (project, names) = (Project::new(files.collect(), &packages), references::Names::new(&nodes));
    let imports = spread(nodes.len(), NODES_PER_CORE, |from| project.imports_of(from));
    let mut edges: Vec<Edge> = spread(nodes.len(), NODES_PER_CORE, |from| names.edges(from, &imports))
        .into_iter()
        .flatten()
        .collect();
    edges.extend(test_edges(&nodes, &edges));
    Ok(Graph { nodes, edges, near })
}
