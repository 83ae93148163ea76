//! What could change an edit that an agent is making, and what its session has been told already.

mod history;
mod others;

use postil_git::RepoPath;
use postil_memory::Stored;
use postil_syntax::{Source, is_binary};

use self::history::{edited_rules, past_of_lines};
use self::others::other_code;
use super::advice::earlier_corrections;
use super::check::{Change, Finding, corrected_in};
use super::impact::Twin;
use crate::base::{ChangedWords, Edit, Result, paths};
use crate::graph::Use;
use crate::history::{Commit, Tried};
use crate::index::Repo;
use crate::notes::{Note, Notes, untold_notes_on};
use crate::sessions::{Correction, Session};
use crate::worktree::{Location, Version};

const MAX_CORRECTIONS: usize = 2;

#[derive(Debug)]
pub struct Card {
    pub path: RepoPath,
    /// The weightiest first.
    pub items: Vec<CardItem>,
    /// The file's history is long, and the caller should have another process prepare it.
    pub wants_preparing: bool,
}

#[derive(Debug)]
pub enum CardItem {
    Correction(Correction),
    Note(Box<Note>),
    /// A rule for agents that is about to change, with the commit that gave its reason.
    Rule(String, Commit),
    /// Of one function whose signature changes.
    Callers(Vec<Use>),
    Revert(Tried),
    /// The commit that made the edited lines what they are, if it fixed a bug or laid down a constraint.
    Fix(Commit),
    Twin(Twin),
    Test(RepoPath),
    Partner(RepoPath),
}

impl CardItem {
    /// A session is told each once, until HEAD moves.
    fn key(&self) -> String {
        match self {
            Self::Correction(correction) => format!("correction {}", correction.id),
            Self::Note(note) => note_key(&note.id),
            Self::Rule(text, _) => rule_key(text),
            Self::Callers(uses) => format!("callers {}", uses[0].symbol),
            Self::Revert(Tried { sha, .. }) | Self::Fix(Commit { sha, .. }) => format!("commit {sha}"),
            Self::Twin(twin) => format!("place {}", twin.place()),
            Self::Test(path) | Self::Partner(path) => format!("place {path}"),
        }
    }
}

/// An edit, with what has been worked out about it so far.
pub(super) struct Planned<'a> {
    pub repo: &'a Repo,
    pub path: &'a RepoPath,
    pub edit: &'a Edit,
    pub change: &'a Change,
    pub notes: &'a [Stored],
    /// The agent is told these beside the card.
    pub findings: &'a [Finding],
}

#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn card(planned: &Planned, session: &Session) -> Result<Card> {
    let Planned { repo, path, edit, change, findings, .. } = *planned;
    let source = repo.read(Version::Working, path)?.filter(|source| !is_binary(source.bytes()));
    let edited = source.as_ref().map(|source| edit.lines(path, source)).unwrap_or_default();
    let functions = || {
        let around = |source: &std::sync::Arc<Source>| {
            edited.iter().map(|lines| source.outline().enclosing_functions(lines)).collect()
        };
        source.as_ref().map(around).unwrap_or_default()
    };
    let mut notes = untold_notes_on(
        &Notes::of(repo),
        planned.notes,
        (&Location::whole(path.clone(), false), source.as_deref().unwrap_or(&Source::new(b"", Vec::new()))),
        |id| was_note_shown(repo, session.context(), id),
        functions,
    )?;
    notes.retain(|note| findings.iter().all(|finding| finding.note.as_ref() != Some(&note.id)));
    // What is on the whole file waits for the edit that an import or a comment is for, unless it speaks of this one.
    let slight = change.files.first().filter(|file| !file.changes_more_than_imports());
    if let Some(file) = slight.filter(|_| !notes.is_empty()) {
        let words = ChangedWords::between(
            (&file.before, 0..file.before.line_count()),
            (&file.after, 0..file.after.line_count()),
        );
        notes.retain(|note| {
            words.bear_on(&note.text) || note.anchors.iter().any(|anchor| anchor.lines.is_some())
        });
    }

    let corrections =
        corrected_in(change, earlier_corrections(session, repo)?).into_iter().take(MAX_CORRECTIONS);
    let mut card = Card { path: path.clone(), items: Vec::new(), wants_preparing: false };
    card.items.extend(corrections.map(|own| CardItem::Correction(own.correction)));
    card.items.extend(notes.into_iter().map(|note| CardItem::Note(Box::new(note))));
    match source.filter(|_| repo.head.is_some() && slight.is_none()) {
        Some(source) if paths::is_rule_file(path) => {
            card.items.extend(edited_rules(repo, path, &source, &edited, session.context())?)
        }
        Some(source) => {
            let (past, wants_preparing) = past_of_lines(planned, &source, &edited)?;
            let (callers, others) = other_code(planned, &source, &edited)?;
            card.items.extend(callers.into_iter().chain(past).chain(others));
            card.wants_preparing = wants_preparing;
        }
        None => {}
    }
    for item in std::mem::take(&mut card.items) {
        if !repo.journal.was_shown(session.context(), &item.key(), &head_key(repo))? {
            card.items.push(item);
        }
    }
    Ok(card)
}

/// Records that some items go out. False if there are none, or a twin of this hook sent them first.
pub(super) fn claim_items(repo: &Repo, context: &str, items: &[&CardItem]) -> Result<bool> {
    claim(repo, context, items.iter().map(|item| item.key()).collect())
}

/// As [`claim_items`], for notes that go out ahead of any card.
pub(super) fn claim_notes(repo: &Repo, context: &str, notes: &[Note]) -> Result<bool> {
    claim(repo, context, notes.iter().map(|note| note_key(&note.id)).collect())
}

fn claim(repo: &Repo, context: &str, keys: Vec<String>) -> Result<bool> {
    Ok(!keys.is_empty() && repo.journal.claim_shown(context, &keys, &head_key(repo))?)
}

pub(super) fn was_note_shown(repo: &Repo, context: &str, id: &str) -> Result<bool> {
    Ok(repo.journal.was_shown(context, &note_key(id), &head_key(repo))?)
}

fn head_key(repo: &Repo) -> String {
    repo.head_id().map(|head| head.to_string()).unwrap_or_default()
}

fn rule_key(text: &str) -> String {
    format!("rule {:x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn note_key(id: &str) -> String {
    format!("note {id}")
}
