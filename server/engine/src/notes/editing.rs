//! What an editor needs in order to have notes written and mended in it.

use std::path::{Path, PathBuf};

use postil_git::RepoPath;
use postil_memory::{Problem, Shelf, Status};

use super::{Note, Notes};
use crate::engine::real_path;
use crate::{Engine, Location, Repo, Result};

impl Engine {
    /// What is wrong with a note file's text. `None` if the file is no note.
    pub fn note_problems(&self, file: &Path, text: &str) -> Option<Vec<Problem>> {
        let (file, data) = (real_path(file), real_path(self.data().path()));
        let is_shelved = |folder: &Path| {
            folder.ends_with(".postil/notes")
                || folder == data.join("notes")
                || folder == data.join("notebook")
        };
        let is_note = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
            && file.ancestors().any(is_shelved);
        is_note.then(|| {
            let (note, mut problems) = Shelf::inspect(&file, text);
            for guard in note.iter().flat_map(|note| &note.guards) {
                let line = text
                    .lines()
                    .position(|line| line.trim_start().to_lowercase().starts_with("guard"))
                    .unwrap_or(0)
                    + 1;
                problems.extend(crate::check::fault_of(guard).map(|cause| Problem {
                    file: file.clone(),
                    line,
                    message: format!("the guard is off, because {cause}"),
                }));
            }
            problems
        })
    }
}

impl Repo {
    /// For drafts and reports: outside the work tree, but where an editor still sees this project.
    pub fn scratch_folder(&self) -> PathBuf {
        self.git.common_dir().join("postil").join("scratch")
    }

    /// The target for a note at a cursor, which is the symbol around it, or on a selection. Lines count from 1.
    pub fn target_at(&self, file: &Path, lines: &[u32]) -> Result<String> {
        let path = self.path_of(file)?;
        let part = match *lines {
            [] => String::new(),
            [from, to, ..] if from != to => format!(":{from}-{to}"),
            [line, ..] => {
                let source = self.current_text(&path)?;
                let outline = source.outline();
                // Of overloads, a name means only the longest.
                let symbol = outline.at_line(line.saturating_sub(1)).filter(|symbol| matches!(outline.find(&symbol.name), postil_syntax::Lookup::Found(found) if found == *symbol));
                symbol.map_or(format!(":{line}"), |symbol| format!("#{}", symbol.name))
            }
        };
        Ok(format!("{}{part}", if path.is_root() { ".".into() } else { path.to_string() }))
    }
}

impl Notes<'_> {
    /// The notes and proposals on a file that wait for review.
    pub fn pending_in(&self, path: &RepoPath) -> Result<Vec<Note>> {
        let pending = self
            .load(&self.repo()?.shelves(), false)
            .into_iter()
            .filter(|stored| stored.note.status == Status::Pending && self.may_see(stored));
        self.anchored(pending.collect(), &Location::whole(path.clone(), false), None, false)
    }
}
