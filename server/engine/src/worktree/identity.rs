//! Which repository this is. The id is random and lives in git's common directory, so worktrees share it
//! and it survives a move or a new remote.

use std::path::{Path, PathBuf};

use postil_git::Repository;
use postil_memory::{Journal, NoteDir, Registration, files, new_id};
use xxhash_rust::xxh3::xxh3_64;

use super::Worktree;
use super::engine::Engine;
use crate::base::{Error, Result, forge, text};

fn id_file(common_dir: &Path) -> PathBuf {
    common_dir.join("postil").join("id")
}

/// The id becomes a file name, so anything odd in it is not trusted.
fn stored_id(common_dir: &Path) -> Option<String> {
    let id = std::fs::read_to_string(id_file(common_dir)).ok()?.trim().to_owned();
    ((8..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(id)
}

/// For a repository that we may not write to.
fn id_from_path(common_dir: &Path) -> String {
    format!("{:016x}", xxh3_64(common_dir.as_os_str().as_encoded_bytes()))
}

fn is_same(a: &Path, b: &Path) -> bool {
    a.to_string_lossy() == b.to_string_lossy()
}

/// The repository's registration, if it has one. A copied folder bears its original's id, and has none.
fn lookup(journal: &Journal, git: &Repository) -> Result<Option<Registration>> {
    let here = git.common_dir();
    let by_id = stored_id(here).map(|id| journal.repository(&id)).transpose()?.flatten();
    let is_copy = |known: &Registration| {
        !is_same(&known.common_dir, here) && stored_id(&known.common_dir).as_ref() == Some(&known.id)
    };
    match by_id.filter(|known| !is_copy(known)) {
        None => Ok(journal.repository(&id_from_path(here))?),
        found => Ok(found),
    }
}

/// Finds the registration and brings its attributes up to date. `may_add` allows a new one.
pub(super) fn identify(
    engine: &Engine,
    journal: &Journal,
    git: &Repository,
    may_add: bool,
) -> Result<Registration> {
    let known = match lookup(journal, git)? {
        Some(known) => known,
        None if may_add => register(engine, journal, git)?,
        None => return Err(Error::NotRegistered(git.root().to_owned())),
    };
    let current = described(git, known.clone());
    if current != known {
        journal.register(&current)?;
    }
    Ok(current)
}

fn register(engine: &Engine, journal: &Journal, git: &Repository) -> Result<Registration> {
    let _lock = engine.data().lock()?;
    if let Some(known) = lookup(journal, git)? {
        return Ok(known);
    }
    let here = git.common_dir();
    let unclaimed = stored_id(here).filter(|id| matches!(journal.repository(id), Ok(None)));
    let id = unclaimed.unwrap_or_else(|| {
        let id = new_id() + &new_id();
        if files::replace(&id_file(here), format!("{id}\n").as_bytes()).is_ok() {
            id
        } else {
            id_from_path(here)
        }
    });
    let blank = Registration {
        id,
        common_dir: PathBuf::new(),
        root: PathBuf::new(),
        remote: None,
        first_commit: None,
        is_removed: false,
    };
    let registration = described(git, blank);
    journal.register(&registration)?;
    Ok(registration)
}

fn described(git: &Repository, known: Registration) -> Registration {
    let common_dir = PathBuf::from(git.common_dir().to_string_lossy().as_ref());
    // Linked worktrees come and go, so the main one stands for them all.
    let main = common_dir.parent().filter(|_| common_dir.ends_with(".git"));
    let still_there =
        Some(known.root.as_path()).filter(|root| known.common_dir == common_dir && root.exists());
    let root = main.or(still_there).unwrap_or(git.root()).to_owned();
    Registration { root, common_dir, remote: git.remote_url().and_then(|url| forge::address(&url)), ..known }
}

/// A registered repository.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Known {
    pub id: String,
    pub name: String,
    pub path: String,
    pub remote: Option<String>,
    /// Its folder is gone, or now holds another repository.
    pub missing: bool,
}

impl Known {
    pub(crate) fn of(known: &Registration) -> Self {
        Self {
            id: known.id.clone(),
            name: known.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: known.root.to_string_lossy().into_owned(),
            remote: known.remote.clone(),
            missing: !known.common_dir.exists()
                || (stored_id(&known.common_dir).as_ref() != Some(&known.id)
                    && id_from_path(&known.common_dir) != known.id),
        }
    }
}

impl Worktree {
    pub fn known(&self) -> Known {
        Known::of(&self.registration)
    }

    /// Gives this clone the id, and so the private notes, of one that was deleted or replaced.
    pub fn reattach(&self, id: &str) -> Result<()> {
        let earlier = self.journal.repository(id)?;
        let earlier = earlier.ok_or_else(|| {
            Error::with_hint(format!("no repository has the id `{id}`"), "`postil repos` lists them")
        })?;
        if earlier.id == self.id() {
            return Ok(());
        }
        if stored_id(&earlier.common_dir).as_deref() == Some(id) {
            let message = format!("the repository `{id}` is still at {}", earlier.root.display());
            return Err(Error::with_hint(
                message,
                "to give its notes to another clone, use `postil note share`",
            ));
        }
        let _lock = self.engine.data().lock()?;
        let (from, to) =
            (NoteDir::private(self.engine.data(), self.id()), NoteDir::private(self.engine.data(), id));
        for stored in from.load(&mut Vec::new()) {
            to.take(&stored, &stored.name)?;
        }
        self.journal.move_stories(self.id(), id)?;
        files::replace(&id_file(self.git.common_dir()), format!("{id}\n").as_bytes())?;
        self.journal.register(&Registration { is_removed: true, ..self.registration.clone() })?;
        Ok(self.journal.register(&described(&self.git, Registration { is_removed: false, ..earlier }))?)
    }

    /// Records the first commit, and points out a vanished clone of the same project that had notes.
    pub(crate) fn learn_first_commit(&self, first_commit: String) -> Result<()> {
        let own = Registration { first_commit: Some(first_commit), ..self.registration.clone() };
        self.journal.register(&own)?;
        for other in self.journal.repositories()? {
            let is_kin = other.first_commit == own.first_commit
                || (other.remote.is_some() && other.remote == own.remote);
            if is_kin && other.id != own.id && stored_id(&other.common_dir).as_ref() != Some(&other.id) {
                let notes = NoteDir::private(self.engine.data(), &other.id).load(&mut Vec::new()).len();
                if notes > 0 {
                    let (notes, root) = (text::count(notes, "private note"), other.root.display());
                    self.warn(format!("an earlier clone at {root} left {notes}; `postil add --reattach {}` brings them here", other.id));
                }
            }
        }
        Ok(())
    }
}
