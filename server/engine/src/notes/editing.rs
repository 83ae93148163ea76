//! What an editor needs in order to have notes written and mended in it.

use std::path::{Path, PathBuf};

use postil_git::RepoPath;
use postil_memory::{NoteDir, Problem, Status};

use super::guards::fault_of;
use super::note::Note;
use super::queries::anchored_at;
use super::{Notes, note_dirs};
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::{Engine, Location, real_path};

/// What is wrong with a note file's text. `None` if the file is no note.
pub(crate) fn note_problems(engine: &Engine, file: &Path, text: &str) -> Option<Vec<Problem>> {
    let (file, data) = (real_path(file), real_path(engine.data().path()));
    let is_note_dir = |folder: &Path| {
        folder.ends_with(".postil/notes") || folder == data.join("notes") || folder == data.join("notebook")
    };
    let is_note = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
        && file.ancestors().any(is_note_dir);
    is_note.then(|| {
        let (note, mut problems) = NoteDir::inspect(&file, text);
        for guard in note.iter().flat_map(|note| &note.guards) {
            let line = text
                .lines()
                .position(|line| line.trim_start().to_lowercase().starts_with("guard"))
                .unwrap_or(0)
                + 1;
            problems.extend(fault_of(guard).map(|cause| Problem {
                file: file.clone(),
                line,
                message: format!("the guard is off, because {cause}"),
            }));
        }
        problems
    })
}

/// For drafts and reports: outside the work tree, but where an editor still sees this project.
pub(crate) fn scratch_folder(repo: &Repo) -> PathBuf {
    repo.git.common_dir().join("postil").join("scratch")
}

/// The target for a note at a cursor, which is the symbol around it, or on a selection. Lines count from 1.
pub(crate) fn target_at(repo: &Repo, file: &Path, lines: &[u32]) -> Result<String> {
    let path = repo.path_of(file)?;
    let part = match *lines {
        [] => String::new(),
        [from, to, ..] if from != to => format!(":{from}-{to}"),
        [line, ..] => {
            let source = repo.current_text(&path)?;
            let outline = source.outline();
            // Of overloads, a name means only the longest.
            let symbol = outline.at_line(line.saturating_sub(1)).filter(|symbol| matches!(outline.find(&symbol.name), postil_syntax::Lookup::Found(found) if found == *symbol));
            symbol.map_or(format!(":{line}"), |symbol| format!("#{}", symbol.name))
        }
    };
    Ok(format!("{}{part}", if path.is_root() { ".".into() } else { path.to_string() }))
}

/// The notes and proposals on a file that wait for review.
pub(crate) fn pending_in(notes: &Notes, path: &RepoPath) -> Result<Vec<Note>> {
    let pending = notes
        .load(&note_dirs(notes.repo()?), false)
        .into_iter()
        .filter(|stored| stored.note.status == Status::Pending && notes.may_see(stored));
    anchored_at(notes, pending.collect(), &Location::whole(path.clone(), false), None, false)
}
