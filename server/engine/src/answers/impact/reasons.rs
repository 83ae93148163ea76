//! Why a candidate is listed, in a few words.

use super::Reason;
use super::model::Signal as S;
use super::ranking::Ranking;
use crate::base::{paths, text};
use crate::graph::EdgeKind;
use crate::history::CommitFiles;

const MAX_REASONS: usize = 3;

/// Of reasons with the share of the question that gave them: the first of each kind, from the likeliest question on.
pub(super) fn best(mut reasons: Vec<(f32, Reason)>) -> Vec<Reason> {
    reasons.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut kinds = rustc_hash::FxHashSet::default();
    reasons
        .into_iter()
        .map(|(_, reason)| reason)
        .filter(|reason| kinds.insert(reason.kind))
        .take(MAX_REASONS)
        .collect()
}

fn is_manifest(path: &postil_git::RepoPath) -> bool {
    postil_syntax::Manifest::of(&String::from_utf8_lossy(path.file_name())).is_some()
}

impl Ranking<'_> {
    /// The most telling first. Empty for a file that is merely busy or large, which is then not listed.
    pub(super) fn reasons(&self, at: usize, names_given: bool) -> Vec<Reason> {
        let (signals, node) = (&self.signals[at], &self.ranker.graph.nodes[at]);
        if paths::is_lock_file(&node.path) && !self.given.is_some_and(|given| is_manifest(&given.path)) {
            return Vec::new();
        }
        let it = self
            .given
            .filter(|_| names_given)
            .map_or("it".into(), |given| String::from_utf8_lossy(given.path.file_name()));
        let mut reasons = Vec::new();
        let mut add = |kind: &'static str, text: String| reasons.push(Reason { kind, text });

        let edit = self.given.and_then(|given| given.edit.as_ref());
        let is_used = |name: &&String| {
            let short = name.rsplit('.').next().unwrap_or(name);
            node.mention(short).is_some()
                && (postil_syntax::is_distinctive(short)
                    || signals[S::UsedBy] + signals[S::ImportedBy] > 0.0
                    || (self.own.is_none() && signals[S::EditUsers] > 0.5))
        };
        if let Some(name) =
            edit.and_then(|edit| edit.symbols.iter().filter(is_used).max_by_key(|name| name.len()))
        {
            add("symbol", format!("names {name}, which changes"));
        }
        let is_in = |commit: &&CommitFiles| node.path_id.is_some_and(|id| commit.paths.contains(&id));
        let (turns, commits): (Vec<&CommitFiles>, Vec<&CommitFiles>) =
            self.history.iter().partition(|commit| commit.commit_id == CommitFiles::SESSION);
        if turns.iter().any(is_in) {
            add(
                "session",
                format!("an agent edited it together with {}", if names_given { &it } else { "this file" }),
            );
        }
        let together = commits.iter().copied().filter(is_in).count();
        let co_change =
            format!("changed with {it} in {together} of {}", text::count(commits.len(), "commit"));
        let is_usual = together >= 2 && signals[S::Together].max(signals[S::Reverse]) > 0.35;
        if is_usual {
            add("co-change", co_change.clone());
        }
        if let Some((kind, text)) = self.tie(at, &it) {
            add(kind, text);
        }
        if let Some(&how) = self.pointers.get(&at) {
            add("intent", how.into());
        } else if signals[S::IntentPath].max(signals[S::IntentSymbols]).max(signals[S::IntentContent]) > 0.5 {
            add("intent", "has the task's words".into());
        } else if signals[S::IntentPast] > 0.3 {
            add("intent", "changed by past commits on that subject".into());
        }
        // A manifest or a lock file that came along once did so by chance.
        if together > usize::from(signals[S::IsOther] > 0.0) && !is_usual {
            add("co-change", co_change);
        }
        // Among a handful of files even a keyword is uncommon.
        let least_exclusive = if self.signals.len() < 30 { 1.7 } else { 0.3 };
        let is_unexplained =
            !is_usual && signals[S::IsDocument] + signals[S::Uses] + signals[S::UsedBy] == 0.0;
        if signals[S::SameSubject] > 0.0 && signals[S::TestPair] == 0.0 {
            add("name", format!("named like {it}"));
        } else if signals[S::Kin] > 0.0 {
            add("inheritance", format!("shares a supertype with {it}"));
        } else if is_unexplained && signals[S::Names] > 0.2 && signals[S::NamesExclusive] > least_exclusive {
            add("similar", format!("shares uncommon names with {it}"));
        }
        if reasons.is_empty() && signals[S::IntentCoverage] > 0.0 {
            reasons.push(Reason { kind: "intent", text: "has some of the task's words".into() });
        }
        reasons
    }

    /// The edge to the given file that says most.
    fn tie(&self, at: usize, it: &str) -> Option<(&'static str, String)> {
        let signals = &self.signals[at];
        if [S::Uses, S::UsedBy, S::Imports, S::ImportedBy, S::TestPair]
            .iter()
            .all(|&signal| signals[signal] == 0.0)
        {
            return None;
        }
        let between = self.edges.iter().filter(|edge| [edge.from, edge.to].contains(&at));
        let worth = |kind: EdgeKind| {
            [EdgeKind::Imports, EdgeKind::References, EdgeKind::Inherits, EdgeKind::Tests]
                .iter()
                .position(|own| *own == kind)
        };
        let edge = between
            .filter(|edge| edge.strength > 0.0)
            .max_by_key(|edge| (worth(edge.kind), edge.from == at))?;
        let names = &edge.evidence;
        Some(match (edge.kind, edge.from == at) {
            (EdgeKind::Tests, true) => ("test", format!("tests {it}")),
            (EdgeKind::Tests, false) => ("test", format!("tested by {it}")),
            (EdgeKind::Inherits, true) => ("inheritance", format!("extends {names}")),
            (EdgeKind::Inherits, false) => ("inheritance", format!("defines {names}, which {it} extends")),
            (EdgeKind::References, true) if signals[S::ImportedBy] > 0.0 => {
                ("import", format!("imports {it} and uses {names}"))
            }
            (EdgeKind::References, false) if signals[S::Imports] > 0.0 => {
                ("import", format!("imported by {it} for {names}"))
            }
            (EdgeKind::References, true) => ("reference", format!("uses {names}")),
            (EdgeKind::References, false) => ("reference", format!("defines {names}, which {it} uses")),
            (EdgeKind::Imports, true) => ("import", format!("imports {it}")),
            (EdgeKind::Imports, false) => ("import", format!("imported by {it}")),
            (_, true) => ("document", format!("describes {names}")),
            (_, false) => ("document", format!("described in {it}")),
        })
    }
}
