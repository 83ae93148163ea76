//! What a session is told at its start.

use std::collections::BTreeSet;

use postil_git::RepoPath;
use postil_memory::{Kind, Place};

use super::{cost_of, untold_notes};
use crate::answers::brief::{DEFAULT_BUDGET, brief};
use crate::answers::card::claim_notes;
use crate::base::Result;
use crate::history::{Commit, load_commit};
use crate::index::{CodeIndex, Repo};
use crate::notes::{Note, Notes, best_fitting};
use crate::sessions::{EditFate, Session, bind_new_commits, edit_fates};
use crate::worktree::Caller;

#[derive(Debug, Default)]
pub struct Welcome {
    pub goal: Option<Note>,
    /// Those on the whole repository, and how many more did not fit the budget.
    pub constraints: Vec<Note>,
    pub constraints_left_out: usize,
    /// Edited in earlier sessions, and still not committed.
    pub left_over: Vec<RepoPath>,
    /// These two only by setting.
    pub commits: Vec<Commit>,
    pub brief: Option<String>,
}

/// `None` outside a repository.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn welcome(
    session: &Session,
    repo: Option<&Repo>,
    has_forgotten: bool,
) -> Result<Option<Welcome>> {
    let journal = session.engine.journal(Caller::Hook)?;
    if has_forgotten {
        journal.forget_shown(session.context())?;
    }
    journal.expire_records()?;
    let Some(repo) = repo else { return Ok(None) };
    bind_new_commits(repo, None)?;
    let (notes, settings) = (Notes::of(repo), &repo.settings.session);
    let goals = best_fitting(&notes, |note| (note.kind == Kind::Goal).into())?
        .into_iter()
        .filter(|stored| stored.place != Place::Notebook);
    let records = journal.records_of_repository(repo.id())?;
    let waiting = edit_fates(repo, &records, &[])
        .into_iter()
        .filter(|(record, _, fate)| *fate == EditFate::Pending && record.worktree == repo.worktree_key());
    let mut left_over: BTreeSet<RepoPath> =
        waiting.map(|(_, edit, _)| RepoPath::from_bytes(&*edit.path)).collect();
    if !left_over.is_empty() {
        // Ignored files are never committed, and are no news.
        let uncommitted = repo.uncommitted_paths()?;
        left_over.retain(|path| uncommitted.contains(path));
    }
    let (has_history, code) = (repo.head.is_some(), CodeIndex::as_it_stands(repo));
    let commits = if has_history && settings.recent_commits > 0 {
        repo.git.commits_since(&[repo.head()?.id], &[], settings.recent_commits.min(20) as usize)?
    } else {
        Vec::new()
    };
    let (constraints, constraints_left_out) = wide_constraints(session, repo)?;
    Ok(Some(Welcome {
        constraints,
        constraints_left_out,
        goal: goals
            .max_by_key(|stored| stored.note.created.or(stored.modified))
            .map(|stored| notes.found(stored))
            .transpose()?,
        left_over: left_over.into_iter().collect(),
        commits: commits.into_iter().rev().map(|id| load_commit(repo, id)).collect::<Result<_>>()?,
        brief: (has_history && settings.brief && !code.documents()?.is_empty())
            .then(|| brief(&code, DEFAULT_BUDGET))
            .transpose()?
            .map(|brief| brief.text),
    }))
}

/// No file that is read or edited would bring these.
fn wide_constraints(session: &Session, repo: &Repo) -> Result<(Vec<Note>, usize)> {
    let (notes, budget) = (Notes::of(repo), repo.settings.session.constraint_tokens as usize);
    let is_wide = |note: &postil_memory::Note| {
        matches!(note.kind, Kind::Constraint | Kind::Invariant)
            && (note.anchors.is_empty()
                || note.anchors.iter().any(|anchor| matches!(&*anchor.at, "./" | "." | "/")))
    };
    let mut all = best_fitting(&notes, |note| f32::from(budget > 0 && is_wide(note)))?;
    all.retain(|stored| stored.place != Place::Notebook);
    let (count, is_over_budget) = (all.len(), all.iter().map(cost_of).sum::<usize>() > budget);
    let told = untold_notes(session, &notes, all, usize::MAX, budget)?;
    claim_notes(repo, session.context(), &told)?;
    let left_out = if is_over_budget && !told.is_empty() { count - told.len() } else { 0 };
    Ok((told, left_out))
}
