//! Links from where a name is used to where it is defined.
//!
//! Names are matched without types, so one counts only where the language lets the file see it, or where
//! it is unusual and has one home.

use std::collections::BTreeMap;

use postil_syntax::{Definition, Imported, NameUse, Role, name_hash};
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Evidence;
use super::{Edge, EdgeKind, Node};
use crate::base::paths;

/// A name with more homes than this, such as `new`, points nowhere.
const MAX_HOMES: usize = 3;
const MAX_NAMED: usize = 3;

pub(crate) struct Names<'a> {
    nodes: &'a [Node],
    folders: Vec<&'a str>,
    homes: FxHashMap<u32, Homes<'a>>,
}

#[derive(Default)]
struct Homes<'a> {
    definitions: Vec<(usize, &'a Definition)>,
    /// How many files have the name.
    users: u32,
}

/// The files whose names one file can have got.
pub(super) struct Sight {
    pub imported: FxHashSet<usize>,
    /// Imported by those, so that their values and methods can be met.
    pub near: FxHashSet<usize>,
}

impl Sight {
    /// `files_of` gives the files that one imports.
    pub(super) fn of<Files: Iterator<Item = usize>>(
        nodes: &[Node],
        from: usize,
        files_of: impl Fn(usize) -> Files,
    ) -> Self {
        let mut sight = Self { imported: files_of(from).collect(), near: FxHashSet::default() };
        for at in files_of(from).filter(|_| nodes[from].role != Role::Document) {
            let is_facade = nodes[at].ecosystem.is_facade(nodes[at].path.file_name());
            if is_facade { &mut sight.imported } else { &mut sight.near }.extend(files_of(at));
        }
        sight
    }
}

/// A name that one file takes from another, and how much that says.
type Use<'a> = (f32, &'a Definition, u8);

impl<'a> Names<'a> {
    pub(super) fn new(nodes: &'a [Node]) -> Self {
        let mut homes: FxHashMap<u32, Homes> = FxHashMap::default();
        for (at, node) in nodes.iter().enumerate() {
            for definition in &node.facts.definitions {
                homes
                    .entry(name_hash(definition.name.as_bytes()))
                    .or_default()
                    .definitions
                    .push((at, definition));
            }
        }
        for mention in nodes.iter().flat_map(|node| &node.facts.mentions) {
            homes.entry(mention.name).and_modify(|homes| homes.users += 1);
        }
        Self { nodes, folders: nodes.iter().map(Node::folder).collect(), homes }
    }

    /// Every edge that starts at a file's own text.
    pub(super) fn edges(&self, from: usize, all: &[Vec<Imported>]) -> Vec<Edge> {
        let (node, imports) = (&self.nodes[from], &all[from]);
        if paths::is_changelog(&node.path) {
            return Vec::new();
        }
        let files_of = |at: usize| all[at].iter().flat_map(|import| &import.files).copied();
        let uses = self.uses(from, &Sight::of(self.nodes, from, files_of));
        let kind_of = |plain: EdgeKind| match node.role {
            Role::Document if paths::is_specification(&node.path) => EdgeKind::Specifies,
            Role::Document => EdgeKind::Documents,
            _ => plain,
        };
        let mut edges: BTreeMap<(usize, EdgeKind), Edge> = BTreeMap::new();
        let mut add = |to: usize, kind: EdgeKind, count: u32, strength: f32, evidence: Evidence| {
            let edge =
                edges.entry((to, kind)).or_insert(Edge { from, to, kind, count: 0, strength: 0.0, evidence });
            (edge.count, edge.strength) = (edge.count + count, edge.strength + strength);
        };
        for import in imports {
            let mut used: Vec<usize> = import
                .files
                .iter()
                .copied()
                .filter(|to| !import.is_package || uses.contains_key(to))
                .collect();
            used.extend(import.files.first().filter(|_| used.is_empty() && import.is_surely_used));
            let evidence = if import.declares_module { Evidence::Declaration } else { Evidence::Import };
            used.into_iter()
                .for_each(|to| add(to, kind_of(EdgeKind::Imports), 1, 1.0, evidence(import.written.clone())));
        }
        for (&to, names) in &uses {
            let listed = |names: &[&Use]| {
                Evidence::Names(names.iter().take(MAX_NAMED).map(|(_, own, _)| own.name.clone()).collect())
            };
            let mut names: Vec<&Use> = names.iter().collect();
            names.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.name.cmp(&b.1.name)));
            let (count, strength) =
                (names.iter().map(|used| u32::from(used.2)).sum(), names.iter().map(|used| used.0).sum());
            add(to, kind_of(EdgeKind::References), count, strength, listed(&names));
            names.retain(|(_, own, _)| own.is_type && node.facts.supertypes.contains(&own.name));
            if !names.is_empty() {
                add(to, EdgeKind::Inherits, names.len() as u32, 1.0, listed(&names));
            }
        }
        edges.into_values().collect()
    }

    fn uses(&self, from: usize, sight: &Sight) -> BTreeMap<usize, Vec<Use<'a>>> {
        let (node, mut uses) = (&self.nodes[from], BTreeMap::<usize, Vec<Use>>::new());
        let (folder, mut possible, mut meant) =
            (node.folder(), Vec::<(usize, &Definition)>::new(), Vec::new());
        for mention in node.facts.mentions.iter().filter(|mention| mention.in_code) {
            let Some(homes) = self.homes.get(&mention.name) else { continue };
            // Its own, unless it only declares or overrides what is elsewhere; that shows as an import.
            if homes.definitions.binary_search_by_key(&from, |&(at, _)| at).is_ok() {
                continue;
            }
            let may_use = |&&(at, _): &&(usize, &Definition)| {
                let other = &self.nodes[at];
                (other.ecosystem == node.ecosystem || node.role == Role::Document)
                    && (other.role != Role::Test || node.role == Role::Test)
            };
            possible.clear();
            possible.extend(homes.definitions.iter().filter(may_use));
            let name_use = |&(at, definition): &(usize, &'a Definition)| NameUse {
                mention,
                definition,
                is_imported: sight.imported.contains(&at),
                is_near: sight.near.contains(&at),
                is_in_same_folder: folder == self.folders[at],
            };
            meant.clear();
            meant.extend(possible.iter().copied().filter(|home| node.ecosystem.sees(&name_use(home))));
            let is_unmistakable = |home: &(usize, &'a Definition)| {
                let name = name_use(home);
                // One test's helpers are no other's.
                (self.nodes[home.0].role != Role::Test || name.is_in_same_folder)
                    && node.ecosystem.is_unmistakable(&name)
            };
            let has_few_homes = if node.ecosystem.has_headers() {
                possible.len() <= MAX_HOMES
            } else {
                meant.is_empty() && possible.len() == 1
            };
            if has_few_homes && possible.iter().all(is_unmistakable) {
                meant.clone_from(&possible);
            }
            let weight =
                (1.0 + self.nodes.len() as f32 / homes.users.max(1) as f32).ln() / meant.len() as f32;
            for &(at, own) in meant.iter().filter(|_| meant.len() <= MAX_HOMES) {
                uses.entry(at).or_default().push((
                    weight * if own.is_member && !own.is_type { 0.6 } else { 1.0 },
                    own,
                    mention.count,
                ));
            }
        }
        uses
    }
}
