//! What is given back to a session: at its start, at a prompt, and at its first failing check.

use std::collections::BTreeSet;

use postil_git::{Oid, RepoPath};
use postil_memory::{Action, Kind, Place, Stored};

use super::brief::{DEFAULT_BUDGET, brief};
use crate::base::{Overlap, Result, text, words};
use crate::history::{Commit, load_commit};
use crate::index::{CodeIndex, Repo};
use crate::notes::{Note, Notes, best_fitting, section_of};
use crate::sessions::{EditFate, Session, bind_new_commits, edit_fates, record_command, record_prompt};
use crate::worktree::Caller;

const MAX_NOTES: usize = 3;
const MAX_COMMITS: usize = 3;
/// What a note costs beside its text: its label and its anchor.
const NOTE_OVERHEAD_TOKENS: usize = 25;
#[derive(Debug, Default)]
pub struct Welcome {
    pub goal: Option<Note>,
    /// Edited in earlier sessions, and still not committed.
    pub left_over: Vec<RepoPath>,
    /// These two only by setting.
    pub commits: Vec<Commit>,
    pub brief: Option<String>,
}

#[derive(Debug, Default)]
pub struct Heard {
    /// From lines such as `postil:decision …`.
    pub noted: Vec<Note>,
    /// The notes that clearly bear on it, within the budget, and that the session has not been told.
    pub related: Vec<Note>,
}

#[derive(Debug)]
pub struct FailureAdvice {
    pub lessons: Vec<Note>,
    /// Past commits on the files being edited that recorded something.
    pub commits: Vec<(RepoPath, Commit)>,
}

/// From 0, for a text that does not clearly bear on what was asked, up to 1.
fn bearing(asked: &BTreeSet<String>, title: &str, whole: &str) -> f32 {
    let [Overlap { shared: in_title, own: title_words }, Overlap { shared, .. }] =
        [title, whole].map(|text| Overlap::of(words::significant(text), asked));
    // Either the text answers most of what was asked, or what was asked is most of its subject.
    let of_asked = shared as f32 / asked.len().max(1) as f32;
    let of_title = if in_title >= 2 { in_title as f32 / title_words.min(8) as f32 } else { 0.0 };
    Some(of_asked.max(of_title).min(1.0)).filter(|&fit| shared >= 2 && fit >= 0.4).unwrap_or(0.0)
}

/// A subagent's prompt is its parent's words, and is not passed here.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn hear_prompt(session: &Session, prompt: &str) -> Result<Heard> {
    let scope = session.scope()?;
    let (noted, words) = record_prompt(session, &scope.notes(), prompt)?;
    Ok(Heard { related: related_to_prompt(session, &scope.notes(), &words, &noted)?, noted })
}

/// After a shell command, whose outcome is `None` if it is unknown. At the session's first failing check, what may help.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn hear_command(
    session: &Session,
    line: &str,
    passed: Option<bool>,
    output: &str,
) -> Result<Option<FailureAdvice>> {
    let scope = session.scope()?;
    let failure = record_command(session, &scope.notes(), line, passed, output)?;
    failure.map_or(Ok(None), |output| advise_on_failure(session, &scope.notes(), &output))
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
    Ok(Some(Welcome {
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

/// Takes the notes that the session has not been told, while `room` tokens last.
fn untold_notes(session: &Session, notes: &Notes, found: Vec<Stored>, mut room: usize) -> Result<Vec<Note>> {
    let mut taken = Vec::new();
    for stored in found {
        let cost = NOTE_OVERHEAD_TOKENS + text::tokens(&text::clip(&stored.note.text, Note::ADVICE_CHARS));
        if taken.len() < MAX_NOTES
            && cost <= room
            && notes.journal.claim_shown(session.context(), &[format!("advice {}", stored.note.id)], "")?
        {
            room -= cost;
            taken.push(notes.found(stored)?);
        }
    }
    Ok(taken)
}

fn related_to_prompt(
    session: &Session,
    notes: &Notes,
    prompt: &str,
    just_noted: &[Note],
) -> Result<Vec<Note>> {
    let asked = words::significant(&text::clip(prompt, 2000));
    let fit = |note: &postil_memory::Note| {
        let labels: String = note
            .tags
            .iter()
            .chain(note.anchors.iter().map(|anchor| &anchor.at))
            .map(|label| format!(" {}", label.rsplit('/').next().unwrap_or(label)))
            .collect();
        bearing(&asked, note.title(), &(note.text.clone() + &labels))
            * f32::from(just_noted.iter().all(|new| new.id != note.id))
    };
    let found = if asked.len() < 2 { Vec::new() } else { best_fitting(notes, fit)? };
    untold_notes(session, notes, found, notes.settings.session.prompt_tokens as usize)
}

fn advise_on_failure(session: &Session, notes: &Notes, output: &str) -> Result<Option<FailureAdvice>> {
    let error = words::significant(text::tail(output, 4000));
    let fit = |note: &postil_memory::Note| {
        let symptoms = section_of(&note.text, "symptoms").unwrap_or(note.title());
        // Any one symptom will do.
        let of_line = |line: &str| {
            let Overlap { shared, own } = Overlap::of(words::significant(line), &error);
            if shared >= 2 && shared * 2 >= own { shared as f32 } else { 0.0 }
        };
        symptoms.lines().chain([symptoms]).map(of_line).fold(0.0, f32::max)
            * f32::from(matches!(note.kind, Kind::Lesson | Kind::DeadEnd))
    };
    if !notes.journal.claim_shown(session.id(), &["failure".into()], "")? {
        return Ok(None);
    }
    let mut advice = FailureAdvice {
        lessons: untold_notes(session, notes, best_fitting(notes, fit)?, usize::MAX)?,
        commits: Vec::new(),
    };
    if let Some(repo) = notes.repo.ok().filter(|repo| repo.head.is_some()) {
        let records = notes.journal.records_of_session(session.id())?;
        let edited =
            records.iter().rev().filter(|record| record.repository.as_deref() == Some(repo.id())).filter_map(
                |record| match &record.action {
                    Action::Edit(edit) => Some(RepoPath::from_bytes(&*edit.path)),
                    _ => None,
                },
            );
        let mut seen = BTreeSet::new();
        let edited: Vec<RepoPath> = edited.filter(|path| seen.insert(path.clone())).collect();
        advice.commits =
            recorded_on(repo, if edited.is_empty() { repo.uncommitted_paths()? } else { &edited })?;
    }
    Ok(Some(advice).filter(|found| !found.lessons.is_empty() || !found.commits.is_empty()))
}

/// The latest commits on some files that say more than a subject.
fn recorded_on(repo: &Repo, paths: &[RepoPath]) -> Result<Vec<(RepoPath, Commit)>> {
    const MAX_FILES: usize = 5;
    const WINDOW: usize = 10;
    let (stories, head, mut found) =
        (repo.journal.stories(repo.id())?, repo.head()?.id, Vec::<(RepoPath, Commit)>::new());
    for path in paths.iter().take(MAX_FILES) {
        // The index may not have the latest commits yet, but the journal does.
        let told = stories
            .iter()
            .rev()
            .filter(|bound| bound.story.edited.contains(&path.to_string()))
            .take(MAX_COMMITS);
        let told = told.filter_map(|bound| {
            bound.commits.iter().filter_map(Oid::from_hex).find(|&id| repo.git.is_ancestor(id, head))
        });
        for id in told.chain(
            repo.index()?
                .file_history(path)?
                .iter()
                .take(WINDOW)
                .filter(|touch| !repo.is_bulk(touch))
                .map(|touch| touch.oid),
        ) {
            if found.iter().all(|(_, known)| known.sha != id) {
                found.extend(
                    repo.tolerate(load_commit(repo, id))?
                        .filter(Commit::says_why)
                        .map(|commit| (path.clone(), commit.about_file(path))),
                );
            }
        }
    }
    found.sort_by_key(|(_, commit)| {
        commit.prompts.is_empty() && commit.explaining_trailers().next().is_none()
    });
    found.truncate(MAX_COMMITS);
    Ok(found)
}
