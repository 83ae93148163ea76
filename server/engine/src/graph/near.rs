//! The part of a very large project that a question about a few files can bear on. The rest is not read.

use postil_git::RepoPath;
use postil_syntax::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subject_of;
use crate::base::Result;
use crate::history::changed_along;
use crate::index::{CodeIndex, FileText, Touch};
use crate::worktree::Version;

/// Up to this many files, the whole graph is read.
const WHOLE_FILES: usize = if cfg!(test) { 30 } else { 20_000 };
const MAX_SEEDS: usize = 40;
/// For each way of being near.
const MAX_FILES: usize = 2000;
const MAX_NAMES: usize = 1000;
/// Enough to tell that a name has too many to point anywhere.
const MAX_HOMES: usize = 20;
const MAX_COMMITS: usize = 400;

/// What a question is about. The default is the whole project.
#[derive(Clone, Copy, Default)]
pub(crate) struct Focus<'a> {
    /// Files or folders.
    pub paths: &'a [RepoPath],
    /// Definitions that those may no longer have.
    pub names: &'a [&'a str],
}

/// The ids of the paths that are near. `None` stands for all.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn paths_near(code: &CodeIndex, focus: Focus) -> Result<Option<FxHashSet<u32>>> {
    let (repo, documents) = (code.repo, code.documents()?);
    if documents.len() <= WHOLE_FILES || focus.paths.is_empty() {
        return Ok(None);
    }
    let asked = &focus.paths[..focus.paths.len().min(MAX_SEEDS)];
    let inside: Vec<_> =
        documents.iter().filter(|file| asked.iter().any(|own| file.path.is_within(own))).collect();
    let mut near: FxHashSet<u32> = inside.iter().map(|file| file.path_id).collect();
    let mut clues =
        Clues { defined: focus.names.iter().map(|&name| name.into()).collect(), ..Clues::default() };
    let mut seen = FxHashSet::default();
    for path in asked
        .iter()
        .chain(inside.iter().map(|file| &file.path))
        .filter(|path| seen.insert(*path))
        .take(MAX_SEEDS)
    {
        clues.add(path, repo.read(Version::Working, path)?.as_deref());
        let history = repo.index()?.file_history(path)?;
        let own: Vec<&Touch> =
            history.iter().filter(|touch| !repo.is_bulk(touch)).take(MAX_COMMITS).collect();
        near.extend(changed_along(repo, &own)?.into_keys());
    }

    let is_sibling = |path: &RepoPath| clues.folders.contains(&path.parent());
    let is_namesake = |path: &RepoPath| clues.subjects.contains(&subject_of(&path.to_string()));
    for is_near in [&is_sibling as &dyn Fn(&RepoPath) -> bool, &is_namesake] {
        near.extend(
            documents.iter().filter(|file| is_near(&file.path)).map(|file| file.path_id).take(MAX_FILES),
        );
    }
    let path_ids: FxHashMap<u32, u32> = documents.iter().map(|file| (file.id, file.path_id)).collect();
    for (text, names, most) in
        [(FileText::Content, clues.defined, MAX_FILES), (FileText::Symbols, clues.named, MAX_HOMES)]
    {
        let each = names.iter().take(MAX_NAMES).map(|name| repo.index()?.documents_naming(text, name, most));
        let mut holders = each.collect::<Result<Vec<_>>>()?;
        // The rarer a name, the more it says.
        holders.sort_by_key(Vec::len);
        let mut new = FxHashSet::default();
        near.extend(
            holders
                .iter()
                .flatten()
                .filter_map(|id| path_ids.get(id))
                .filter(|id| new.insert(**id))
                .take(MAX_FILES),
        );
    }
    Ok(Some(near))
}

/// What some files say about where their neighbours are.
#[derive(Default)]
struct Clues {
    /// Their users have these names.
    defined: FxHashSet<String>,
    /// What they use defines these.
    named: FxHashSet<String>,
    /// Their tests and what they import are called so.
    subjects: FxHashSet<String>,
    folders: FxHashSet<RepoPath>,
}

impl Clues {
    fn add(&mut self, path: &RepoPath, source: Option<&Source>) {
        let name = String::from_utf8_lossy(path.file_name());
        self.defined.extend(name.split('.').next().map(str::to_owned));
        self.subjects.insert(subject_of(&path.to_string()));
        self.folders.insert(path.parent());
        let Some(source) = source else { return };
        let facts = source.facts();
        self.defined.extend(facts.definitions.into_iter().map(|own| own.name));
        // An import may end in an extension, or in a name within its file.
        self.subjects.extend(
            facts.imports.iter().flat_map(|import| import.rsplit(['/', '.']).take(2)).map(subject_of),
        );
        let code = (0..source.line_count()).filter(|&line| source.has_code(line));
        self.named.extend(code.flat_map(|line| source.words_on(line)).filter(|word| word.len() >= 3));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;
    use crate::graph::build_graph;
    use crate::index::SyncMode;

    #[test]
    fn the_files_near_one_give_it_the_edges_that_the_whole_project_does() {
        let far: Vec<(String, String)> = (0..WHOLE_FILES)
            .map(|at| (format!("far/m{at}.py"), format!("def other{at}():\n    pass\n")))
            .collect();
        let mut fixture = Fixture::new();
        fixture.commit("Add", &far.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
        for file in [
            ("money/base.py", "class Priced:\n    pass\n"),
            ("shop/cart.py", "from money.base import Priced\n\nclass Cart(Priced):\n    pass\n"),
            ("web/view.py", "from shop.cart import Cart\n"),
            ("tests/test_cart.py", "def test_it():\n    pass\n"),
            ("README.md", "A `Cart` holds items.\n"),
        ] {
            fixture.commit("Add", &[file]);
        }
        let (repo, paths) = (fixture.repo(), [RepoPath::from_bytes("shop/cart.py")]);
        let code = CodeIndex::synced(&repo, SyncMode::Full, &|_, _, _| {}).unwrap();
        let [(all, whole), (few, near)] =
            [Focus::default(), Focus { paths: &paths, names: &[] }].map(|focus| {
                let graph = build_graph(&code, Version::Working, &[], focus).unwrap();
                let name = |at: usize| &graph.nodes[at].name;
                let edges = graph
                    .edges
                    .iter()
                    .map(|edge| format!("{} {:?} {}", name(edge.from), edge.kind, name(edge.to)));
                (graph.nodes.len(), edges.collect::<Vec<_>>())
            });
        assert_eq!((all, few, near.len()), (WHOLE_FILES + 5, 5, 7));
        assert_eq!(near, whole);
    }
}
