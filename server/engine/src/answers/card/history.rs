//! What the edited lines' past says against changing them lightly.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::Source;

use super::{CardItem, Planned, head_key, rule_key};
use crate::answers::check::MAX_FIX_FILES;
use crate::base::{Result, message, paths, words};
use crate::history::{
    Commit, Effort, latest_changes, load_commit, rule_origin, rules, tried_at, undone_lines,
};
use crate::index::Repo;

/// How many of the edited lines' commits are looked at.
const MAX_COMMITS: usize = 5;
const MAX_RULES: usize = 3;
const MAX_HUNKS: usize = 5;

pub(super) fn edited_rules(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    edited: &[Range<u32>],
    context: &str,
) -> Result<Vec<CardItem>> {
    let is_edited = |rule: &rules::Rule| {
        edited.iter().any(|lines| lines.start < rule.lines.end && rule.lines.start < lines.end)
    };
    let mut found = Vec::new();
    for rule in rules::of(source).into_iter().filter(is_edited) {
        if found.len() < MAX_RULES
            && !repo.journal.was_shown(context, &rule_key(&rule.text), &head_key(repo))?
        {
            let origin = rule_origin(repo, path, source, &rule)?;
            let origin = origin.filter(|commit| commit.reason.is_some() || !commit.prompts.is_empty());
            found.extend(origin.map(|commit| CardItem::Rule(rule.text, commit)));
        }
    }
    Ok(found)
}

/// A revert and a fix, and whether the file wants preparing. A history that is too long to wait for gives no fix yet.
pub(super) fn past_of_lines(
    planned: &Planned,
    source: &Arc<Source>,
    edited: &[Range<u32>],
) -> Result<(Vec<CardItem>, bool)> {
    let Planned { repo, path, findings, .. } = *planned;
    if edited.is_empty() || paths::is_prose(path) || paths::is_test(path) || paths::is_lock_file(path) {
        return Ok((Vec::new(), false));
    }
    let mut told: Vec<Oid> = findings.iter().filter_map(|finding| finding.sha).collect();
    let mut items = Vec::new();
    if !undone_lines(repo, path, Effort::Quick)?.is_empty() {
        for lines in edited.iter().take(MAX_HUNKS) {
            let tried = tried_at(repo, path, source, lines, Effort::Quick)?;
            if let Some(tried) = tried.into_iter().find(|own| items.is_empty() && !told.contains(&own.sha)) {
                told.push(tried.sha);
                items.push(CardItem::Revert(tried));
            }
        }
    }
    let latest = repo.tolerate(latest_changes(repo, path, source, edited))?.unwrap_or_default();
    let boundary = repo.git.shallow_boundary();
    for &id in
        latest.commits.iter().filter(|id| !boundary.contains(id) && !told.contains(id)).take(MAX_COMMITS)
    {
        if let Some(commit) = as_warning(repo, id)? {
            items.push(CardItem::Fix(commit.about_file(path)));
            break;
        }
    }
    Ok((items, latest.wants_preparing))
}

/// The commit, if it is a small fix that says what it fixed, or has a trailer meant for whoever comes next.
fn as_warning(repo: &Repo, id: Oid) -> Result<Option<Commit>> {
    let own = repo.reader.commit(id)?.message;
    let is_fix =
        message::repairs(&own) || (message::tells_of_harm(&own.body) && !message::is_upkeep(&own.subject));
    let is_binding = own.trailers.iter().any(message::binds);
    if !(is_binding || (is_fix && repo.index()?.files_of_commit(id)?.len() <= MAX_FIX_FILES)) {
        return Ok(None);
    }
    let commit = load_commit(repo, id)?;
    Ok((commit.says_why() || words::significant(&commit.subject).len() >= 3).then_some(commit))
}
