//! Tells a long-running server when something changed outside it.

use std::hash::{Hash, Hasher};

use postil_git::Repository;
use postil_memory::NoteDir;

use crate::index::Repo;
use crate::notes::note_dirs;

/// Editors do not report changes under `.git` or in the data folder, so a server asks this now and then.
pub struct Watch {
    git: Repository,
    dirs: Vec<NoteDir>,
}

pub(crate) fn watch_repo(repo: &Repo) -> Watch {
    Watch { git: repo.git.clone(), dirs: note_dirs(repo) }
}

impl Watch {
    /// Differs after HEAD has moved or a note was added, changed or removed. It reads no note.
    pub fn stamp(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        for file in self.git.head_files() {
            // A branch's file keeps its size, and may be written twice within one tick of the clock.
            let state = file
                .metadata()
                .ok()
                .map(|meta| (meta.modified().ok(), (meta.len() < 256).then(|| std::fs::read(&file).ok())));
            state.hash(&mut hasher);
        }
        self.dirs.iter().for_each(|dir| dir.stamp().hash(&mut hasher));
        hasher.finish()
    }
}
