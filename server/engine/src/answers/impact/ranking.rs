//! Every candidate's signals for one given file.

use postil_syntax::{Ecosystem, Role, name_hash, shared_folders};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::EditedCode;
use super::model::{Mode, Signal as S, Signals};
use super::ranker::{Given, Intent, Ranker, path_terms, terms};
use super::vocabulary::Term;
use crate::graph::{Edge, EdgeKind, Node, subject_of};
use crate::history::CommitFiles;
use crate::search::Ranked;

/// Only the best few can be shown, and wording reasons has a cost.
const MAX_RANKED: usize = 300;
/// How many of a file's partners pass on their own.
const MAX_PARTNERS: usize = 8;
/// One author's commits this near each other are often one piece of work.
const NEARBY_COMMITS: usize = 3;

pub(super) struct Ranking<'a> {
    pub ranker: &'a Ranker<'a>,
    pub given: Option<&'a Given>,
    pub own: Option<usize>,
    /// Those that start or end at the given file.
    pub edges: Vec<&'a Edge>,
    pub mode: Mode,
    pub signals: Vec<Signals>,
    /// The given file's commits, newest first.
    pub history: Vec<CommitFiles>,
    /// How the intent points at some candidates, beyond the words of its title.
    pub pointers: FxHashMap<usize, &'static str>,
}

impl Ranking<'_> {
    /// The best candidates first, each with its share of a softmax over all.
    pub(super) fn shares(&self) -> Vec<(f32, usize)> {
        let mut scored = self.in_order(self.mode);
        let best = scored.first().map_or(0.0, |&(score, _)| score);
        let total: f32 = scored.iter().map(|(score, _)| (score - best).exp()).sum();
        scored.truncate(MAX_RANKED);
        scored.into_iter().map(|(score, at)| ((score - best).exp() / total, at)).collect()
    }

    pub(super) fn in_order(&self, mode: Mode) -> Vec<(f32, usize)> {
        let others = self.signals.iter().enumerate().filter(|&(at, _)| Some(at) != self.own);
        // With no file given, the question is a search, and its order stands.
        let score = |signals: &Signals| {
            if self.given.is_some() {
                signals.score(mode)
            } else {
                3.0 * signals[S::IntentRank].max(1e-3).ln()
            }
        };
        let mut scored: Vec<(f32, usize)> = others.map(|(at, signals)| (score(signals), at)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored
    }

    fn each(&mut self, signal: S, change: impl Fn(&Signals) -> f32) {
        self.signals.iter_mut().for_each(|signals| signals[signal] = change(signals));
    }

    fn best(&self, signal: S) -> f32 {
        self.signals
            .iter()
            .enumerate()
            .filter(|&(at, _)| Some(at) != self.own)
            .map(|(_, signals)| signals[signal])
            .fold(0.0, f32::max)
    }

    /// How much each kind of evidence has to offer at all, which says how far to trust the others.
    pub(super) fn add_context(&mut self) {
        let pairs = [
            (S::BestCount, S::TogetherCount),
            (S::BestTogether, S::Together),
            (S::BestNames, S::Names),
            (S::BestTestPair, S::TestPair),
            (S::IntentBestTogether, S::IntentTogether),
        ];
        for (context, signal) in pairs {
            let best = self.best(signal);
            self.each(context, |_| best);
        }
    }

    /// Makes the best candidate's value 1, so that weights carry over between files and repositories.
    fn scale(&mut self, signal: S, least: f32) {
        let best = self.best(signal).max(least);
        self.each(signal, |signals| signals[signal] / best);
    }

    /// Gives each file the root of the weighted share of these commits that it is in. `doubt` is an unseen commit's weight.
    fn add_share<'h>(
        &mut self,
        signal: S,
        doubt: f32,
        commits: impl Iterator<Item = (&'h CommitFiles, f32)>,
    ) {
        let mut total = doubt;
        for (commit, weight) in commits {
            total += weight;
            commit
                .paths
                .iter()
                .filter_map(|path| self.ranker.places.get(path))
                .for_each(|&at| self.signals[at][signal] += weight);
        }
        self.each(signal, |signals| (signals[signal] / total).sqrt());
    }

    pub(super) fn add_history(&mut self) {
        let (Ranker { recent, graph, places, .. }, history) =
            (self.ranker, std::mem::take(&mut self.history));
        let weighted = |half_life: f32| history.iter().map(move |commit| (commit, commit.weight(half_life)));
        self.add_share(S::Together, 0.3, weighted(1500.0));
        self.add_share(S::TogetherLately, 0.3, weighted(150.0));
        self.add_share(
            S::TogetherOwn,
            0.3,
            history.iter().zip(0_u16..).map(|(commit, nth)| {
                (commit, commit.weight(f32::INFINITY) * 0.5_f32.powf(f32::from(nth) / 6.0))
            }),
        );
        for (commit, weight) in weighted(1000.0) {
            for &at in commit.paths.iter().filter_map(|path| places.get(path)) {
                self.signals[at][S::TogetherCount] += 1.0;
                self.signals[at][S::Reverse] += weight;
            }
        }
        // `ActiveLong` is the candidate's own commits under the same weights.
        self.each(S::Reverse, |signals| {
            (signals[S::Reverse] / (signals[S::ActiveLong].exp_m1() / 4.0 + 0.5)).sqrt()
        });
        self.each(S::EverTogether, |signals| signals[S::TogetherCount].min(1.0));
        self.each(S::TogetherCount, |signals| signals[S::TogetherCount].ln_1p());
        self.each(S::AsideTogether, |signals| {
            (signals[S::IsDocument] + signals[S::IsOther]) * signals[S::Together]
        });

        let is_partner = |&at: &usize| {
            Some(at) != self.own
                && self.signals[at][S::Together] > 0.0
                && graph.nodes[at].ecosystem != Ecosystem::None
        };
        let mut partners: Vec<(f32, usize)> = (0..self.signals.len())
            .filter(is_partner)
            .map(|at| (self.signals[at][S::Together].powi(2), at))
            .collect();
        partners.sort_by(|a, b| b.0.total_cmp(&a.0));
        let theirs = partners.into_iter().take(MAX_PARTNERS).flat_map(|(share, at)| {
            let path = graph.nodes[at].path_id;
            let total = recent.activity(path, 1000.0) + 0.5;
            recent.of(path).map(move |commit| (commit, share * commit.weight(1000.0) / total))
        });
        self.add_share(S::ViaPartners, 0.1, theirs);
        let nearby = history.iter().flat_map(|own| {
            let age = own.age as usize;
            let around =
                recent.commits.iter().take(age + NEARBY_COMMITS + 1).skip(age.saturating_sub(NEARBY_COMMITS));
            around
                .filter(move |other| other.author == own.author && other.commit_id != own.commit_id)
                .map(|other| (other, other.weight(800.0)))
        });
        self.add_share(S::Nearby, 1.0, nearby);
        self.history = history;
    }

    pub(super) fn add_similarity(&mut self, node: &Node) {
        let Ranker { graph, names, path_words, subjects, .. } = self.ranker;
        let (by_names, by_path) = (
            names.overlaps(terms(&node.facts.mentions), self.own),
            path_words.overlaps(path_terms(&node.name), self.own),
        );
        let crowd =
            (graph.nodes.iter().filter(|other| other.folder() == node.folder()).count() as f32).max(1.0).ln();
        let (subject, depth) = (subject_of(&node.name), |path: &str| path.matches('/').count());
        for (at, (other, signals)) in graph.nodes.iter().zip(&mut self.signals).enumerate() {
            (signals[S::Names], signals[S::NamesRelative]) =
                (by_names[at].cosine.sqrt(), by_names[at].cosine);
            signals[S::NamesExclusive] = by_names[at].exclusive.ln_1p();
            signals[S::PathWords] = by_path[at].cosine;
            signals[S::SameFolder] = (other.folder() == node.folder()).into();
            signals[S::FolderCrowd] = signals[S::SameFolder] * crowd;
            signals[S::SharedFolders] = shared_folders(&node.name, &other.name) as f32
                / depth(&node.name).max(depth(&other.name)).max(1) as f32;
            signals[S::SameSubject] = (subjects[at] == subject && !subject.is_empty()).into();
            signals[S::SameLanguage] = (other.ecosystem == node.ecosystem).into();
            signals[S::GivenIsTest] = (node.role == Role::Test).into();
            signals[S::BothTests] = signals[S::IsTest] * signals[S::GivenIsTest];
        }
        self.scale(S::NamesRelative, 0.05);
    }

    pub(super) fn add_edges(&mut self, node: &Node) {
        let edges = &self.ranker.graph.edges;
        let (mut supertypes, mut users) = (FxHashSet::default(), FxHashSet::default());
        self.edges =
            edges.iter().filter(|edge| [Some(edge.from), Some(edge.to)].contains(&self.own)).collect();
        for edge in &self.edges {
            let is_out = Some(edge.from) == self.own;
            let signals = &mut self.signals[if is_out { edge.to } else { edge.from }];
            match (edge.kind, is_out) {
                (EdgeKind::Imports, _) => signals[if is_out { S::Imports } else { S::ImportedBy }] = 1.0,
                (EdgeKind::Inherits, _) => signals[S::Inherits] = 1.0,
                (EdgeKind::Tests, _) => signals[S::TestPair] = edge.strength,
                (_, true) => signals[S::UsesShare] = edge.strength,
                (_, false) => signals[S::UsedByShare] = edge.strength,
            }
            if edge.kind == EdgeKind::Inherits && is_out {
                supertypes.insert(edge.to);
            }
            if edge.kind == EdgeKind::References && !is_out {
                users.insert(edge.from);
            }
        }
        for edge in edges {
            if edge.kind == EdgeKind::Inherits && supertypes.contains(&edge.to) {
                self.signals[edge.from][S::Kin] = 1.0;
            } else if edge.kind == EdgeKind::References && users.contains(&edge.from) {
                self.signals[edge.to][S::SameUsers] += 1.0 / (users.len() + 1) as f32;
            }
        }
        for (amount, share, for_tests) in
            [(S::Uses, S::UsesShare, S::TestUses), (S::UsedBy, S::UsedByShare, S::UsedByTest)]
        {
            let total = self.signals.iter().map(|signals| signals[share]).sum::<f32>() + 3.0;
            self.each(amount, |signals| signals[share].ln_1p());
            self.each(share, |signals| (signals[share] / total).sqrt());
            self.each(for_tests, |signals| {
                signals[share]
                    * if amount == S::Uses { (node.role == Role::Test).into() } else { signals[S::IsTest] }
            });
        }
    }

    pub(super) fn add_edit(&mut self, edit: &EditedCode, ecosystem: Ecosystem) {
        let Ranker { graph, names, .. } = self.ranker;
        let symbols = edit
            .symbols
            .iter()
            .map(|name| (name_hash(name.rsplit('.').next().unwrap_or(name).as_bytes()), 1));
        let (by_symbols, by_lines) =
            (names.overlaps(symbols, self.own), names.overlaps(terms(&edit.mentions), self.own));
        for (at, (other, signals)) in graph.nodes.iter().zip(&mut self.signals).enumerate() {
            signals[S::EditUsers] = by_symbols[at].exclusive.powf(1.0 / 3.0).min(2.0);
            signals[S::EditNames] = by_lines[at].cosine;
            signals[S::EditExclusive] = by_lines[at].exclusive.ln_1p();
            let is_named = |own: &&postil_syntax::Definition| {
                edit.mentions
                    .binary_search_by_key(&name_hash(own.name.as_bytes()), |mention| mention.name)
                    .is_ok()
            };
            if other.ecosystem == ecosystem && signals[S::Uses] > 0.0 {
                signals[S::EditHomes] =
                    (other.facts.definitions.iter().filter(is_named).count() as f32).ln_1p();
            }
        }
        self.scale(S::EditNames, 0.02);
        self.each(S::EditGiven, |_| 1.0);
        let history = std::mem::take(&mut self.history);
        let shaping = history.iter().filter(|commit| edit.commits.contains(&commit.commit_id));
        self.add_share(S::EditTogether, 0.3, shaping.map(|commit| (commit, commit.weight(1500.0))));
        self.history = history;
    }

    pub(super) fn add_intent(&mut self, intent: &Intent, given_names: &[Term]) {
        let [exact, shared] = [&intent.names[..], given_names]
            .map(|terms| self.ranker.names.overlaps(terms.iter().copied(), self.own));
        for (at, signals) in self.signals.iter_mut().enumerate() {
            (signals[S::IntentGiven], signals[S::IntentExact]) = (1.0, exact[at].exclusive.cbrt().min(2.0));
            (signals[S::IntentShared], signals[S::IntentSharedRarely]) =
                (shared[at].cosine, shared[at].exclusive.cbrt().min(2.0));
        }
        self.scale(S::IntentShared, 0.02);
        for (Ranked { document, signals: found, .. }, nth) in intent.files.iter().zip(1_u32..) {
            let Some(&at) = self.ranker.places.get(&document.path_id) else { continue };
            let pointers = [
                (found.last_frame > 0.0, "is in the task's stack trace"),
                (found.named_path.max(found.named_module) > 0.0, "is named in the task"),
                (found.text_content.max(found.text_symbols) > 0.3, "has the task's words"),
            ];
            self.pointers.extend(pointers.into_iter().find(|(holds, _)| *holds).map(|(_, how)| (at, how)));
            let values = [
                (S::IntentRank, (nth as f32).powf(-0.5)),
                (S::IntentPath, found.path),
                (S::IntentName, found.name_covered),
                (S::IntentFolder, found.folder_covered),
                (S::IntentSymbols, found.symbols),
                (S::IntentContent, found.content),
                (S::IntentCoverage, found.coverage),
                (S::IntentPast, found.past_sum),
                (S::IntentRecent, found.past_recent),
                (S::IntentTest, found.test_asked),
            ];
            values.into_iter().for_each(|(signal, value)| self.signals[at][signal] = value);
        }
        let history = std::mem::take(&mut self.history);
        let fitting = history.iter().filter_map(|commit| {
            Some((commit, intent.votes.get(&commit.commit_id)? * commit.weight(3000.0)))
        });
        self.add_share(S::IntentTogether, 0.1, fitting);
        self.history = history;
    }
}
