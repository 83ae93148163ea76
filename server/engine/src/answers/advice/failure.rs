//! What is on record about a check's failure. One that matches nothing, as a typo does, is told nothing.

use std::collections::BTreeSet;

use postil_git::{Oid, RepoPath};
use postil_memory::{Action, Kind};

use super::{MAX_NOTES, untold_notes};
use crate::base::{Overlap, Result, text, words};
use crate::history::{Commit, load_commit};
use crate::index::Repo;
use crate::notes::{Note, Notes, State, best_fitting, section_of};
use crate::sessions::{Session, record_command};

const MAX_COMMITS: usize = 3;
/// What a runner prints whatever went wrong.
const RUNNER_WORDS: &str = "assert assertion traceback recent last module expected actual received passed summary short \
    info exit status py js ts rs rb go src lib thread panicked left right result ignored measured filtered finished";

#[derive(Debug)]
pub struct FailureAdvice {
    pub lessons: Vec<Note>,
    /// Past commits on the files being edited that met the same failure.
    pub commits: Vec<(RepoPath, Commit)>,
}

/// After a shell command, whose outcome is `None` if it is unknown. For a failing check, what may help.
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

/// How many words the best of a text's lines shares with a failure's output, if that is most of the line.
fn fit_of(text: &str, error: &BTreeSet<String>, left_out: &BTreeSet<String>) -> usize {
    let of_line = |line: &str| {
        let Overlap { shared, own } = Overlap::of(words::significant(line).difference(left_out), error);
        if shared >= 2 && shared * 2 >= own { shared } else { 0 }
    };
    text.lines().chain([text]).map(of_line).max().unwrap_or(0)
}

fn advise_on_failure(session: &Session, notes: &Notes, output: &str) -> Result<Option<FailureAdvice>> {
    let error = words::significant(text::tail(output, 4000));
    let fit = |note: &postil_memory::Note| {
        let symptoms = section_of(&note.text, "symptoms").unwrap_or(note.title());
        fit_of(symptoms, &error, &BTreeSet::new()) as f32
            * f32::from(matches!(note.kind, Kind::Lesson | Kind::DeadEnd))
    };
    let mut lessons = untold_notes(session, notes, best_fitting(notes, fit)?, MAX_NOTES, usize::MAX)?;
    // A lesson whose symptoms have just appeared holds, whatever happened to its code.
    for anchor in
        lessons.iter_mut().flat_map(|lesson| &mut lesson.anchors).filter(|own| own.state == State::Stale)
    {
        anchor.state = State::Fresh;
    }
    let commits = match notes.repo.ok().filter(|repo| repo.head.is_some()) {
        Some(repo) => matching_commits(session, repo, &error)?,
        None => Vec::new(),
    };
    Ok((!lessons.is_empty() || !commits.is_empty()).then_some(FailureAdvice { lessons, commits }))
}

fn matching_commits(
    session: &Session,
    repo: &Repo,
    error: &BTreeSet<String>,
) -> Result<Vec<(RepoPath, Commit)>> {
    let (records, mut edited) = (repo.journal.records_of_session(session.id())?, Vec::new());
    for record in records.iter().rev().filter(|record| record.repository.as_deref() == Some(repo.id())) {
        if let Action::Edit(edit) = &record.action {
            edited.extend(Some(RepoPath::from_bytes(&*edit.path)).filter(|path| !edited.contains(path)));
        }
    }
    let mut found = Vec::new();
    for (path, commit) in
        recorded_on(repo, if edited.is_empty() { repo.uncommitted_paths()? } else { &edited })?
    {
        // Every failure in a file names that file.
        let left_out = words::significant(&format!("{RUNNER_WORDS} {path}"));
        let outputs = commit.checks.iter().map(|check| check.output.as_str());
        let prompts = commit.prompts.iter().map(|prompt| prompt.text.as_str());
        let trailers = commit.explaining_trailers().map(|trailer| trailer.value.as_str());
        let said =
            [&*commit.subject, &*commit.body].into_iter().chain(outputs).chain(prompts).chain(trailers);
        let is_match = said.map(|text| fit_of(text, error, &left_out)).sum::<usize>() > 0;
        if is_match
            && found.len() < MAX_COMMITS
            && repo.journal.claim_shown(session.context(), &[format!("advice {}", commit.sha)], "")?
        {
            found.push((path, commit));
        }
    }
    Ok(found)
}

/// The latest commits on some files that say more than a subject.
fn recorded_on(repo: &Repo, paths: &[RepoPath]) -> Result<Vec<(RepoPath, Commit)>> {
    const MAX_FILES: usize = 5;
    const WINDOW: usize = 10;
    let (stories, head, mut found) =
        (repo.journal.stories(repo.id())?, repo.head()?.id, Vec::<(RepoPath, Commit)>::new());
    for path in paths.iter().take(MAX_FILES) {
        // The index may not have the latest commits yet, but the journal does.
        let told =
            stories.iter().rev().filter(|bound| bound.story.edited.contains(&path.to_string())).take(WINDOW);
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
    Ok(found)
}
