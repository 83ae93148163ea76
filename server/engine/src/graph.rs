//! The project's graph. The index holds each file's side of its edges, and they are joined here on reading:
//! so a commit costs only its own files, and no edge can outlive either of its ends.

mod habits;
mod imports;
mod packages;
mod pairing;
mod references;
mod shape;
mod stated;
mod view;

use postil_git::RepoPath;
use postil_syntax::{Ecosystem, Facts, Language};
use rustc_hash::FxHashMap;
use serde::Serialize;

pub(crate) use self::habits::{Habit, Habits};
pub(crate) use self::packages::Packages;
pub(crate) use self::pairing::subject_of;
use self::shape::Shape;
pub(crate) use self::view::Survey;
pub use self::view::{EdgeView, GraphView, Link, Links, NodeView};
use crate::versions::Version;
use crate::{Repo, Result, paths, rules};

/// More uncommitted files than this are an import or a build, and are taken as HEAD has them.
const MAX_UNCOMMITTED: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Source,
    Test,
    Document,
}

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
        [
            "imports",
            "references",
            "inherits",
            "tests",
            "documents",
            "specifies",
            "implements",
            "co-change",
            "session",
            "drives",
        ][self as usize]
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
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// How many leading folders two paths share.
pub(crate) fn shared_folders(a: &str, b: &str) -> usize {
    folder_of(a).split('/').zip(folder_of(b).split('/')).take_while(|(a, b)| a == b && !a.is_empty()).count()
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
    pub evidence: String,
}

pub(crate) struct Graph {
    /// Sorted by path.
    pub nodes: Vec<Node>,
    /// From the text alone. [`Habits`] has what history adds.
    pub edges: Vec<Edge>,
}

impl Graph {
    pub(crate) fn by_path_id(&self) -> FxHashMap<u32, usize> {
        self.nodes.iter().enumerate().filter_map(|(at, node)| Some((node.path_id?, at))).collect()
    }
}

impl Repo {
    /// Needs [`Self::sync_code`] to have run.
    pub(crate) fn graph(&self, version: Version) -> Result<Graph> {
        self.graph_with(version, &[])
    }

    /// With a node for each end of `links`.
    fn graph_with(&self, version: Version, links: &[crate::Note]) -> Result<Graph> {
        let mut facts = self.index()?.facts()?;
        let documents = self.documents()?.into_iter();
        let mut nodes: Vec<Node> = documents
            .filter_map(|file| Some(Node::new(file.path, Some(file.path_id), facts.remove(&file.id)?)))
            .collect();
        let uncommitted = if version == Version::Working { self.uncommitted_paths()? } else { &[] };
        if uncommitted.len() <= MAX_UNCOMMITTED {
            nodes.retain(|node| uncommitted.binary_search(&node.path).is_err());
            for path in uncommitted {
                let path_id = self.index()?.path_id(path)?;
                nodes.extend(self.working_facts(path)?.map(|facts| Node::new(path.clone(), path_id, facts)));
            }
        }
        nodes.retain(|node| !rules::is_rule_file(&node.path));
        stated::add_nodes(&mut nodes, links);
        nodes.sort_by(|a, b| a.path.cmp(&b.path));

        let packages = self.packages()?;
        let (resolver, names) = (imports::Resolver::new(&nodes, &packages), references::Names::new(&nodes));
        let imports: Vec<_> = (0..nodes.len()).map(|from| resolver.resolve(from)).collect();
        let mut edges: Vec<Edge> = (0..nodes.len()).flat_map(|from| names.edges(from, &imports)).collect();
        edges.extend(pairing::tests(&nodes, &edges));
        Ok(Graph { nodes, edges })
    }
}
