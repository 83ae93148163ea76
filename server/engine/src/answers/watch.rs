//! Tells a long-running server when something changed outside it, and keeps it current.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use postil_git::Repository;
use postil_memory::NoteDir;

use crate::base::Limits;
use crate::history::refresh_pulls;
use crate::index::{Repo, index_when_idle};
use crate::notes::note_dirs;
use crate::worktree::{Caller, Engine};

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
        self.dirs.iter().for_each(|dir| dir.stamp().listing.hash(&mut hasher));
        hasher.finish()
    }
}

/// What a server does besides answering, each on a thread of its own.
pub(crate) fn catch_up_when_idle(engine: &Engine, root: PathBuf) {
    index_when_idle(engine, root.clone());
    if engine.user_settings().is_ok_and(|settings| settings.forge.auto_fetch) {
        let engine = engine.with_limits(Limits::default());
        std::thread::spawn(move || {
            Repo::open(&engine, &root, Caller::Agent).map(|repo| refresh_pulls(&repo))
        });
    }
}
