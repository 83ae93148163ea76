//! The candidates of `impact`, and all that is known of them before any file is given.

use postil_git::RepoPath;
use postil_syntax::{Facts, Language, Role, name_hash};
use rustc_hash::FxHashMap;

use super::edits::EditedCode;
use super::model::{Mode, SIGNALS, Signal as S, Signals};
use super::ranking::Ranking;
use super::twins::Twin;
use super::vocabulary::{Term, Vocabulary};
use crate::base::{Overlap, Result, paths, words};
use crate::graph::{Focus, Graph, Node, build_graph, subject_of};
use crate::history::{RecentChanges, commits_and_turns};
use crate::index::{BestCommits, CodeIndex};
use crate::search::{Query, Ranked, Selection, load_dictionary, rank_files, voters_for};
use crate::worktree::Version;

pub(super) struct Given {
    pub path: RepoPath,
    pub edit: Option<EditedCode>,
}

impl Given {
    pub(super) fn has_changed(&self, twin: &Twin) -> bool {
        let is_edited =
            |symbol: &String| self.edit.as_ref().is_some_and(|edit| edit.symbols.contains(symbol));
        self.path == twin.path && twin.symbol.as_ref().is_none_or(is_edited)
    }
}

pub(super) struct Intent {
    pub query: Query,
    /// Its words as they are written, which may be identifiers.
    pub names: Vec<Term>,
    pub files: Vec<Ranked>,
    /// How well each past commit's message fits, from 0 to 1.
    pub votes: FxHashMap<u32, f32>,
}

impl Intent {
    /// The identifiers of a text that are made of the intent's words, which is likely where the change will be.
    fn names_in(&self, text: &[u8]) -> Vec<Term> {
        let (text, terms) = (String::from_utf8_lossy(text), self.query.terms());
        let names: std::collections::BTreeSet<&str> =
            text.split(|c: char| !(c.is_alphanumeric() || c == '_')).filter(|name| name.len() >= 4).collect();
        let fitting = names.into_iter().filter(|name| self.query.may_match(name)).filter_map(|name| {
            let Overlap { shared: asked, own } = Overlap::of(words::stems(name), &terms);
            (asked > 0 && asked * 3 >= own)
                .then(|| (name_hash(name.as_bytes()), (asked * asked).min(60) as u8))
        });
        fitting.collect()
    }
}

pub(super) struct Ranker<'a> {
    code: &'a CodeIndex<'a>,
    /// After its own nodes come the other files that history knows, such as manifests, in no order.
    pub graph: Graph,
    indexed: usize,
    pub recent: RecentChanges,
    pub places: FxHashMap<u32, usize>,
    pub names: Vocabulary,
    pub path_words: Vocabulary,
    pub subjects: Vec<String>,
    /// The signals that depend on the candidate alone.
    standing: Vec<Signals>,
}

pub(super) fn path_terms(path: &str) -> impl Iterator<Item = Term> + use<> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let mut terms: FxHashMap<u32, u8> = FxHashMap::default();
    for (text, count) in [(folder, 1), (name.split('.').next().unwrap_or(name), 3)] {
        terms.extend(words::stems(text).iter().map(|stem| (name_hash(stem.as_bytes()), count)));
    }
    terms.into_iter()
}

pub(super) fn terms(mentions: &[postil_syntax::Mention]) -> impl Iterator<Item = Term> {
    mentions.iter().map(|mention| (mention.name, mention.count))
}

impl<'a> Ranker<'a> {
    pub(super) fn new(code: &'a CodeIndex<'a>, recent: RecentChanges, focus: Focus) -> Result<Self> {
        let (repo, mut graph) = (code.repo, build_graph(code, Version::Working, &[], focus)?);
        let (indexed, known) = (graph.nodes.len(), graph.by_path_id());
        let mut others: Vec<u32> =
            recent.by_path.keys().copied().filter(|id| !known.contains_key(id)).collect();
        others.retain(|id| graph.near.as_ref().is_none_or(|near| near.contains(id)));
        others.sort_unstable();
        for id in others {
            let path = repo.index()?.path(id)?;
            if !paths::is_own(&path)
                && repo.kind_in(Version::Tree(repo.head()?.tree), &path)? == Some(postil_git::EntryKind::File)
                && repo.uncommitted_paths()?.binary_search(&path).is_err()
            {
                graph.nodes.push(Node::new(path, Some(id), Facts::default()));
            }
        }
        let standing = |(at, node): (usize, &Node)| {
            let (mut signals, language) =
                (Signals([0.0; SIGNALS.len()]), Language::of(node.path.file_name()));
            // Of generated code, only the history is known. So it is judged as a manifest is, and not as an empty file.
            let is_code = language.is_code() && at < indexed;
            signals[S::ActiveNow] = recent.activity(node.path_id, 15.0).ln_1p();
            signals[S::ActiveLately] = (2.0 * recent.activity(node.path_id, 120.0)).ln_1p();
            signals[S::ActiveLong] = (4.0 * recent.activity(node.path_id, 1000.0)).ln_1p();
            signals[S::Size] = (node.facts.lines as f32).ln_1p() * f32::from(is_code);
            signals[S::IsTest] = (node.role == Role::Test).into();
            signals[S::IsDocument] = language.is_document().into();
            signals[S::IsOther] = (!is_code && !language.is_document()).into();
            signals[S::AsideActive] = f32::from(!is_code) * signals[S::ActiveLately];
            signals
        };
        let names = || Vocabulary::new(graph.nodes.iter().map(|node| terms(&node.facts.mentions)));
        let (names, path_words, subjects, standing) = std::thread::scope(|scope| {
            let names = scope.spawn(names);
            let path_words = Vocabulary::new(graph.nodes.iter().map(|node| path_terms(&node.name)));
            let subjects = graph.nodes.iter().map(|node| subject_of(&node.name)).collect();
            let standing = graph.nodes.iter().enumerate().map(standing).collect();
            (
                names.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                path_words,
                subjects,
                standing,
            )
        });
        Ok(Self {
            names,
            path_words,
            subjects,
            standing,
            places: graph.by_path_id(),
            code,
            graph,
            indexed,
            recent,
        })
    }

    /// Freeing a whole project's names takes a tenth of a question's time, and nobody need wait for it.
    pub(super) fn discard(self) {
        let parts = (self.graph, self.names, self.path_words, self.recent);
        std::thread::spawn(move || drop(parts));
    }

    pub(super) fn path(&self, at: usize) -> &RepoPath {
        &self.graph.nodes[at].path
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.graph.nodes[..self.indexed].iter().map(|node| &node.path)
    }

    fn find(&self, path: &RepoPath) -> Option<usize> {
        self.graph.nodes.iter().position(|node| node.path == *path)
    }

    pub(super) fn commits_of(&self, path: &RepoPath) -> usize {
        self.recent.of(self.find(path).and_then(|at| self.graph.nodes[at].path_id)).count()
    }

    /// `None` if it has no words.
    pub(super) fn intent(&self, text: &str) -> Result<Option<Intent>> {
        let query = Query::parse(
            text,
            &load_dictionary(&self.code.repo.engine, |warning| self.code.repo.warn(warning))?,
        )?;
        if query.is_empty() {
            return Ok(None);
        }
        let best = BestCommits::of(&query.terms());
        let votes =
            voters_for(self.code.repo, &best)?.into_iter().map(|(own, vote)| (own.id, vote)).collect();
        let names = text
            .split(|c: char| !(c.is_alphanumeric() || c == '_'))
            .map(|word| (name_hash(word.as_bytes()), 1))
            .collect();
        Ok(Some(Intent { files: rank_files(self.code, &query, &best, Selection::ALL)?, query, names, votes }))
    }

    pub(super) fn rank(&'a self, given: Option<&'a Given>, intent: Option<&Intent>) -> Result<Ranking<'a>> {
        let mut ranking = Ranking {
            ranker: self,
            given,
            own: given.and_then(|given| self.find(&given.path)),
            edges: Vec::new(),
            mode: Mode {
                has_intent: intent.is_some(),
                has_edit: given.is_some_and(|given| given.edit.is_some()),
            },
            signals: self.standing.clone(),
            pointers: FxHashMap::default(),
            history: given
                .map(|given| commits_and_turns(self.code.repo, &self.recent, &given.path))
                .transpose()?
                .unwrap_or_default(),
        };
        if let Some(given) = given {
            // A deleted file is no node, but HEAD knows what it held.
            let gone = self
                .code
                .repo
                .read(Version::Tree(self.code.repo.head()?.tree), &given.path)?
                .filter(|_| ranking.own.is_none());
            let gone =
                Node::new(given.path.clone(), None, gone.map(|source| source.facts()).unwrap_or_default());
            let node = ranking.own.map_or(&gone, |own| &self.graph.nodes[own]);
            ranking.add_history();
            ranking.add_similarity(node);
            ranking.add_edges(node);
            given.edit.iter().for_each(|edit| ranking.add_edit(edit, node.ecosystem));
        }
        if let Some(intent) = intent {
            let source =
                given.map(|given| self.code.repo.read(Version::Working, &given.path)).transpose()?.flatten();
            ranking.add_intent(
                intent,
                &source.map(|source| intent.names_in(source.bytes())).unwrap_or_default(),
            );
        }
        ranking.add_context();
        Ok(ranking)
    }
}
