//! The lines that use one definition, which may be gone.
//!
//! Names are matched without types, so each use says whether it is sure. A list of callers can bear a wrong line;
//! a claim that code is broken cannot.

mod lookup;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::files;
use postil_syntax::{Ecosystem, Imported, Packages, Project, ProjectFile, Role, Source, Symbol, SymbolKind};
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::lookup::Lookup;
use super::references::Sight;
use super::{Focus, Node, load_nodes, paths_near};
use crate::base::{Result, paths};
use crate::index::CodeIndex;
use crate::worktree::Version;

#[derive(Clone, Debug, Serialize)]
pub struct Use {
    /// The whole name of what is used.
    pub symbol: String,
    pub path: RepoPath,
    pub line: u32,
    pub text: String,
    #[serde(skip)]
    pub(crate) is_sure: bool,
    #[serde(skip)]
    pub(crate) is_import: bool,
}

/// A symbol, with a version of its file that has it.
#[derive(Clone, Copy)]
pub(crate) struct Defined<'a> {
    pub path: &'a RepoPath,
    pub source: &'a Source,
    pub symbol: &'a Symbol,
    /// It lives on under another name, so whatever used it must follow.
    pub is_renamed: bool,
    /// What stands before the dot in the uses that did follow.
    pub receivers: &'a [String],
}

impl Defined<'_> {
    /// Whether this is a prototype that was renamed, and `other` the body that did not follow.
    fn is_left_behind(&self, text: &Source, other: &Symbol) -> bool {
        self.is_renamed
            && (self.symbol.kind, other.kind) == (SymbolKind::Prototype, SymbolKind::Function)
            && other.name == self.symbol.name
            && !text.is_private(other)
    }
}

/// A project's files, ready to be asked who uses a definition.
pub(crate) struct Users<'a> {
    code: &'a CodeIndex<'a>,
    version: Version,
    nodes: Vec<Node>,
    edited: FxHashMap<RepoPath, Arc<Source>>,
    packages: Packages,
}

impl<'a> Users<'a> {
    /// The `edited` texts take the place of what `version` has. An empty one stands for a file that is gone.
    pub(crate) fn of(
        code: &'a CodeIndex,
        version: Version,
        edited: FxHashMap<RepoPath, Arc<Source>>,
        wanted: &[Defined],
    ) -> Result<Self> {
        let homes = wanted.iter().map(|own| own.path).collect::<BTreeSet<_>>();
        let gone = edited.iter().filter(|(_, text)| text.bytes().is_empty()).map(|(path, _)| path);
        let paths: Vec<RepoPath> = homes.into_iter().chain(gone).cloned().collect();
        let names: Vec<&str> = wanted.iter().map(|own| own.symbol.short_name()).collect();
        let near = paths_near(code, Focus { paths: &paths, names: &names })?;
        let mut nodes = load_nodes(code, version, near.as_ref())?;
        nodes.retain(|node| !edited.contains_key(&node.path));
        nodes.extend(edited.iter().map(|(path, source)| Node::new(path.clone(), None, source.facts())));
        nodes.retain(|node| !paths::is_record_of_the_past(&node.path));
        nodes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { code, version, nodes, edited, packages: code.packages()? })
    }

    /// For each definition, its uses in the order of their paths.
    #[tracing::instrument(name = "uses", level = "debug", skip_all)]
    pub(crate) fn uses_of(&self, wanted: &[Defined]) -> Result<Vec<Vec<Use>>> {
        let (then, now) = (Imports::new(self, true), Imports::new(self, false));
        let uses = |&defined: &Defined| {
            let Some(home) = self.nodes.iter().position(|node| node.path == *defined.path) else {
                return Ok(Vec::new());
            };
            let lookup = Lookup::new(self, defined, home, [&then, &now])?;
            let each = (0..self.nodes.len()).map(|user| lookup.uses_in(user));
            Ok(each.collect::<Result<Vec<_>>>()?.concat())
        };
        wanted.iter().map(uses).collect()
    }

    /// The imports that led to a file which is gone, and now lead nowhere.
    pub(crate) fn imports_of_gone(&self, path: &RepoPath) -> Result<Vec<Use>> {
        let (then, now, mut found) = (Imports::new(self, true), Imports::new(self, false), Vec::new());
        let Some(home) = self.nodes.iter().position(|node| node.path == *path) else { return Ok(found) };
        let name = String::from_utf8_lossy(path.file_name());
        let stem = name.split('.').next().unwrap_or_default();
        let may_import = |node: &Node| node.facts.imports.iter().any(|written| written.contains(stem));
        for (user, node) in self.nodes.iter().enumerate().filter(|(_, node)| may_import(node)) {
            // An import may fall back on its package, which helps only if that has the name.
            let has_name =
                |&at: &usize| self.nodes[at].name.contains(stem) || self.nodes[at].mention(stem).is_some();
            let is_broken = |import: &Imported| {
                // `require "logger"` means the library's, whatever a test is called.
                let may_be_foreign = self.nodes[home].role == Role::Test
                    && node.ecosystem == Ecosystem::Ruby
                    && import.written == stem;
                import.files == [home]
                    && !may_be_foreign
                    && !import.is_package
                    && now
                        .of(user)
                        .iter()
                        .all(|own| own.written != import.written || !own.files.iter().any(has_name))
            };
            if then.of(user).iter().any(is_broken) {
                let source = self.text_of(user)?;
                let is_import = |&line: &u32| {
                    let text = source.line(line);
                    let is_named = text
                        .split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte))
                        .any(|word| word == stem.as_bytes());
                    is_named
                        && source.has_code(line)
                        && (source.import_at(line).is_some() || text.contains_str("require"))
                };
                found.extend((0..source.line_count()).find(is_import).map(|line| Use {
                    symbol: path.to_string(),
                    path: node.path.clone(),
                    line: line + 1,
                    text: String::new(),
                    is_sure: true,
                    is_import: true,
                }));
            }
        }
        Ok(found)
    }

    fn text_of(&self, at: usize) -> Result<Arc<Source>> {
        let (repo, path) = (self.code.repo, &self.nodes[at].path);
        if let Some(source) = self.edited.get(path) {
            return Ok(Arc::clone(source));
        }
        let bytes = repo.read_bytes(self.version, path)?.unwrap_or_default();
        Ok(repo.engine.source(path, files::decode(&bytes).into_bytes()))
    }
}

/// Where each file's imports lead, worked out for the few that are asked about.
struct Imports<'a> {
    nodes: &'a [Node],
    project: Project<'a>,
    known: Vec<OnceCell<Vec<Imported>>>,
}

impl<'a> Imports<'a> {
    fn new(users: &'a Users, with_gone_files: bool) -> Self {
        let file = |node: &'a Node| match node.facts.bytes == 0 && !with_gone_files {
            // No import leads to a document.
            true => ProjectFile { role: Role::Document, ..node.as_file() },
            false => node.as_file(),
        };
        let project = Project::new(users.nodes.iter().map(file).collect(), &users.packages);
        Self { nodes: &users.nodes, project, known: users.nodes.iter().map(|_| OnceCell::new()).collect() }
    }

    fn of(&self, at: usize) -> &[Imported] {
        self.known[at].get_or_init(|| self.project.imports_of(at))
    }

    fn sight(&self, from: usize) -> Sight {
        Sight::of(self.nodes, from, |at| self.of(at).iter().flat_map(|import| &import.files).copied())
    }
}
