//! What must be known before an edit is written. A card comes too late for that: the model reads it with the result.

use std::path::{Path, PathBuf};

use postil_git::RepoPath;
use postil_memory::Kind;
use postil_syntax::shell;

use super::{earlier_corrections, untold_corrections};
use crate::answers::card::{claim_notes, was_note_shown};
use crate::base::Result;
use crate::index::Repo;
use crate::notes::{Note, Notes, notes_near, untold_notes_on};
use crate::sessions::{Correction, Session};
use crate::worktree::{Location, Version};

const MAX_NOTES: usize = 4;
/// Of one command line.
const MAX_FILES: usize = 3;

#[derive(Debug)]
pub struct FileAdvice {
    pub path: RepoPath,
    pub corrections: Vec<Correction>,
    pub notes: Vec<Note>,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn advise_on_file(session: &Session, repo: &Repo, file: &Path) -> Result<FileAdvice> {
    let (path, all) = (repo.path_of(file)?, Notes::of(repo));
    let here = earlier_corrections(session, repo)?
        .into_iter()
        .filter_map(|own| own.narrowed(|own| own.path == path));
    let corrections = untold_corrections(session, repo, here)?;
    let (mut binding, _) = notes_near(repo, std::slice::from_ref(&path), &[])?;
    binding.retain(|own| {
        matches!(own.note.kind, Kind::Constraint | Kind::Invariant | Kind::Lesson | Kind::DeadEnd)
    });
    let mut notes = Vec::new();
    if !binding.is_empty()
        && let Some(source) = repo.read(Version::Working, &path)?
    {
        let is_known = |id: &str| was_note_shown(repo, session.context(), id);
        let whole = || std::iter::once(0..source.line_count()).collect();
        notes = untold_notes_on(
            &all,
            &binding,
            (&Location::whole(path.clone(), false), &source),
            is_known,
            whole,
        )?;
        notes.truncate(MAX_NOTES);
        if !claim_notes(repo, session.context(), &notes)? {
            notes.clear();
        }
    }
    Ok(FileAdvice { path, corrections, notes })
}

/// Some clients have no tool for reading, and any agent may use the shell for it.
pub(crate) fn files_read_by(session: &Session, line: &str) -> Vec<PathBuf> {
    let is_reader = |command: &&shell::Simple| {
        matches!(command.program(), "bat" | "cat" | "head" | "nl" | "sed" | "tail")
            && command.written_files().is_empty()
    };
    let named = |command: &shell::Simple| {
        command.operands(&[]).into_iter().map(|typed| session.path_in(command, typed)).collect::<Vec<_>>()
    };
    shell::commands(line)
        .iter()
        .filter(is_reader)
        .flat_map(named)
        .filter(|file| file.is_file())
        .take(MAX_FILES)
        .collect()
}
