//! What an agent should know as it edits a file, and what its session has been told already.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_memory::Stored;
use postil_syntax::{Source, is_binary};

use crate::base::{Edit, Result, paths};
use crate::history::{
    CoChanges, Commit, LatestChanges, co_changes, latest_changes, load_commit, real_changes, rule_origin,
    rules,
};
use crate::index::Repo;
use crate::notes::{Note, Notes, untold_notes_on};
use crate::worktree::{Location, Version};

/// How many of the edited lines' commits are searched for one that gives a reason.
const MAX_COMMITS: usize = 5;
const MAX_RULES: usize = 3;

#[derive(Debug)]
pub struct Card {
    pub path: RepoPath,
    /// Those on the edited code come first.
    pub notes: Vec<Note>,
    /// The rules about to be changed or removed, each with the commit that gave its reason.
    pub rules: Vec<(String, Commit)>,
    pub why: Option<Commit>,
    pub co_changes: CoChanges,
    /// False if the why lies too far back to wait for, and a later edit may still be told it.
    is_why_settled: bool,
    /// The file's history is long, and the caller should have another process prepare it.
    pub wants_preparing: bool,
}

impl Card {
    /// A bare subject is worth a place on a card, but not a card of its own.
    pub fn is_worth_showing(&self) -> bool {
        let CoChanges { changes_with, tests } = &self.co_changes;
        self.why.as_ref().is_some_and(Commit::says_why)
            || !(self.notes.is_empty()
                && self.rules.is_empty()
                && changes_with.is_empty()
                && tests.is_empty())
    }
}

/// What `session` has not been told since HEAD last moved.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn card(
    repo: &Repo,
    path: RepoPath,
    edit: &Edit,
    active: &[Stored],
    session: &str,
) -> Result<Card> {
    let source = repo.read(Version::Working, &path)?.filter(|source| !is_binary(source.bytes()));
    let edited = source.as_ref().map(|source| edit.lines(&path, source)).unwrap_or_default();
    let functions = || {
        source
            .iter()
            .flat_map(|source| edited.iter().map(|lines| source.outline().enclosing_functions(lines)))
            .collect()
    };

    let head = head_key(repo);
    let was_shown = |item: &str| Ok(repo.journal.was_shown(session, item, &head)?);
    let notes = untold_notes_on(
        &Notes::of(repo),
        active,
        (&Location::whole(path.clone(), false), source.as_deref().unwrap_or(&Source::new(b"", Vec::new()))),
        |id| was_shown(&note_item(id)),
        functions,
    )?;
    let mut card = Card {
        path,
        notes,
        rules: Vec::new(),
        why: None,
        co_changes: CoChanges::default(),
        is_why_settled: true,
        wants_preparing: false,
    };
    if paths::is_rule_file(&card.path) {
        if let Some(source) = source.filter(|_| repo.head.is_some()) {
            card.rules = edited_rules(repo, &card.path, &source, &edited, session)?;
        }
    } else if repo.head.is_some() && !was_shown(&why_item(repo, &card.path))? {
        if !was_shown(&file_item(repo, &card.path))? {
            card.co_changes = co_changes(repo, &card.path)?;
        }
        if let Some(source) = source {
            let latest = commits_behind(repo, &card.path, &source, &edited)?;
            (card.is_why_settled, card.wants_preparing) = (!latest.is_unknown, latest.wants_preparing);
            card.why = best_why(repo, &card.path, latest.commits)?;
        }
    }
    Ok(card)
}

/// Records that a card goes out with these of its notes. False if a twin of this hook sent it first.
pub(super) fn claim_card(repo: &Repo, session: &str, card: &Card, notes: &[&str]) -> Result<bool> {
    let items: Vec<String> = notes
        .iter()
        .map(|id| note_item(id))
        .chain(card.rules.iter().map(|(text, _)| rule_item(text)))
        .chain([file_item(repo, &card.path)])
        .chain(card.is_why_settled.then(|| why_item(repo, &card.path)))
        .collect();
    Ok(repo.journal.claim_shown(session, &items, &head_key(repo))?)
}

fn edited_rules(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    edited: &[Range<u32>],
    session: &str,
) -> Result<Vec<(String, Commit)>> {
    let is_edited = |rule: &rules::Rule| {
        edited.iter().any(|lines| lines.start < rule.lines.end && rule.lines.start < lines.end)
    };
    let mut found = Vec::new();
    for rule in rules::of(source).into_iter().filter(is_edited) {
        if found.len() < MAX_RULES
            && !repo.journal.was_shown(session, &rule_item(&rule.text), &head_key(repo))?
        {
            found.extend(
                rule_origin(repo, path, source, &rule)?
                    .filter(|commit| commit.reason.is_some() || !commit.prompts.is_empty())
                    .map(|commit| (rule.text, commit)),
            );
        }
    }
    Ok(found)
}

fn commits_behind(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    edited: &[Range<u32>],
) -> Result<LatestChanges> {
    if edited.is_empty() {
        let commits = real_changes(
            repo,
            repo.index()?.file_history(path)?.iter().filter(|touch| !repo.is_bulk(touch)),
            1,
        )?;
        return Ok(LatestChanges { commits, ..LatestChanges::default() });
    }
    Ok(repo.tolerate(latest_changes(repo, path, source, edited))?.unwrap_or_default())
}

fn best_why(repo: &Repo, path: &RepoPath, ids: Vec<Oid>) -> Result<Option<Commit>> {
    let boundary = repo.git.shallow_boundary();
    let commits = ids
        .into_iter()
        .filter(|id| !boundary.contains(id))
        .take(MAX_COMMITS)
        .map(|id| Ok(load_commit(repo, id)?.about_file(path)));
    let mut commits = commits.collect::<Result<Vec<_>>>()?;
    commits.sort_by_key(|commit| !commit.says_why());
    Ok(commits.into_iter().next())
}

fn head_key(repo: &Repo) -> String {
    repo.head_id().map(|head| head.to_string()).unwrap_or_default()
}

fn why_item(repo: &Repo, path: &RepoPath) -> String {
    format!("why {}", path.on_disk(repo.root()).display())
}

fn file_item(repo: &Repo, path: &RepoPath) -> String {
    format!("file {}", path.on_disk(repo.root()).display())
}

fn rule_item(text: &str) -> String {
    format!("rule {:x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn note_item(id: &str) -> String {
    format!("note {id}")
}
