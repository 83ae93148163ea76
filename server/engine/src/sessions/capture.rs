//! Records what a session reads, edits and runs.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use postil_git::{Oid, RepoPath};
use postil_memory::{Action, Journal, LineEdit};
use postil_syntax::shell;

use super::Session;
use super::bind::{bind_new_commits, start_following};
use super::checks::check_run;
use super::fate::open_edit;
use super::turns::end_turn;
use crate::base::{Edit, Provider, Result, Settings, line_hashes};
use crate::index::Repo;
use crate::notes::Notes;
use crate::worktree::{Caller, Version, real_path};

pub(crate) fn record_read(session: &Session, file: &Path) -> Result<()> {
    let Some((repo, path)) = session.place_of(file)? else { return Ok(()) };
    session.keep(&Notes::of(&repo), Action::Read(path.to_string())).map(drop)
}

/// After an edit. `original` is the text before it, where the client gives that.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn record_edit(session: &Session, file: &Path, edit: &Edit, original: Option<&str>) -> Result<()> {
    let Some((repo, path)) = session.place_of(file)? else { return Ok(()) };
    // No commit that is there by now can hold this edit.
    start_following(&repo)?;
    let now = postil_memory::files::decode(&repo.read_bytes(Version::Working, &path)?.unwrap_or_default());
    match original.map(str::to_owned).or_else(|| edit.undo(&now)) {
        Some(before) => {
            keep_edit(session, &repo, line_hashes::edit(&path, before.as_bytes(), now.as_bytes()))
        }
        None => edited_somehow(session, &repo, &path, repo.head_id()),
    }
}

/// What a file has that neither a commit nor an earlier record accounts for.
fn edited_somehow(session: &Session, repo: &Repo, path: &RepoPath, base: Option<Oid>) -> Result<()> {
    let before = base
        .map(|base| repo.read_bytes(Version::Tree(repo.reader.tree_of(base)?), path))
        .transpose()?
        .flatten();
    let mut edit = line_hashes::edit(
        path,
        &before.unwrap_or_default(),
        &repo.read_bytes(Version::Working, path)?.unwrap_or_default(),
    );
    let records = repo.journal.records_of_repository(repo.id())?;
    for known in records.iter().filter(|record| record.worktree == repo.worktree_key()).filter_map(open_edit)
    {
        if known.path == edit.path {
            edit.added.retain(|line| !known.added.contains(line));
            edit.removed.retain(|line| !known.removed.contains(line));
        }
    }
    keep_edit(session, repo, edit)
}

fn keep_edit(session: &Session, repo: &Repo, edit: LineEdit) -> Result<()> {
    if !(edit.added.is_empty() && edit.removed.is_empty()) {
        session.keep(&Notes::of(repo), Action::Edit(line_hashes::sampled(edit)))?;
    }
    Ok(())
}

/// After a shell command, whose outcome is `None` if it is unknown. Returns the end of a failing check's output.
pub(crate) fn record_command(
    session: &Session,
    notes: &Notes,
    line: &str,
    passed: Option<bool>,
    output: &str,
) -> Result<Option<String>> {
    let commands = shell::commands(line);
    find_shell_edits(session, notes.journal, line, &commands)?;
    let mut failure = None;
    if let Some((run, ending)) = check_run(notes, &commands, passed, output) {
        failure = (!run.passed).then_some(ending);
        session.keep(notes, Action::Check(run))?;
    }
    bind_worktrees(session, notes.journal, true)?;
    Ok(failure)
}

/// Files that the command looks like writing, and that did change since the session's last event.
fn find_shell_edits(
    session: &Session,
    journal: &Journal,
    line: &str,
    commands: &[shell::Simple],
) -> Result<()> {
    const CLOCK_SLACK_MILLISECONDS: i64 = 2000;
    const MAX_NAMED_FILES: usize = 200;
    let last = journal.last_record(&session.id)?;
    for command in commands {
        let named = line
            .split(|c: char| !(c.is_alphanumeric() || "/._-".contains(c)))
            .filter(|word| command.is_inline_script() && word.contains('.'));
        let typed: std::collections::BTreeSet<&str> =
            command.written_files().into_iter().chain(named.take(MAX_NAMED_FILES)).collect();
        for file in typed.into_iter().map(|file| real_path(&session.path_in(command, file))) {
            let changed = file
                .metadata()
                .ok()
                .filter(std::fs::Metadata::is_file)
                .and_then(|meta| Timestamp::try_from(meta.modified().ok()?).ok());
            let is_fresh = changed.is_some_and(|time| {
                last.as_ref().is_none_or(|last| time.as_millisecond() >= last.time - CLOCK_SLACK_MILLISECONDS)
            });
            if let Some((repo, path)) = (is_fresh || command.program() == "rm")
                .then(|| session.place_of(&file))
                .transpose()?
                .flatten()
            {
                // The same command may have committed the edit.
                let earlier = last.as_ref().filter(|last| {
                    last.worktree == repo.worktree_key() && commands.iter().any(shell::Simple::is_commit)
                });
                let base = earlier.and_then(|last| Oid::from_hex(last.head.as_ref()?));
                if base.is_none() {
                    start_following(&repo)?;
                }
                edited_somehow(session, &repo, &path, base.or(repo.head_id()))?;
            }
        }
    }
    Ok(())
}

pub(crate) fn record_stop(session: &Session) -> Result<()> {
    let journal = session.engine.journal(Caller::Hook)?;
    bind_worktrees(session, &journal, true)?;
    end_turn(session, &journal)
}

/// Queues the transcript, if the user has a provider for it. Returns a repository that has some to read.
pub(crate) fn leave_for_model(session: &Session, transcript: Option<&Path>) -> Result<Option<PathBuf>> {
    let Settings { llm, session: settings, .. } = session.engine.user_settings()?;
    let is_wanted = llm.provider != Provider::Agent && llm.after_session && settings.capture;
    let Some(repo) = is_wanted.then(|| session.repo_of(Path::new(""))).transpose()?.flatten() else {
        return Ok(None);
    };
    if let Some(path) = transcript.and_then(Path::to_str) {
        repo.journal.queue_transcript(repo.id(), &session.id, path)?;
    }
    Ok((!repo.journal.queued_transcripts(repo.id())?.is_empty()).then(|| repo.root().to_owned()))
}

/// Looks for new commits wherever this session has worked.
pub(super) fn bind_worktrees(session: &Session, journal: &Journal, is_mid_turn: bool) -> Result<()> {
    let busy = is_mid_turn.then_some(&*session.id);
    repos_of(session, journal)?.iter().try_for_each(|repo| bind_new_commits(repo, busy))
}

pub(super) fn repos_of(session: &Session, journal: &Journal) -> Result<Vec<Repo>> {
    let worktrees = journal.worktrees_of(&session.id)?;
    let existing = worktrees.iter().map(Path::new).filter(|worktree| worktree.exists());
    existing.filter_map(|worktree| session.repo_of(worktree).transpose()).collect()
}
