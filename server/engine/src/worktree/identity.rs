//! Which repository this is. The id is random and lives in git's common directory, so worktrees share it
//! and it survives a move or a new remote.

use std::path::{Path, PathBuf};

use postil_git::{Fetch, Oid, Repository};
use postil_memory::{Journal, NoteDir, Registration, files, new_id};
use xxhash_rust::xxh3::xxh3_64;

use super::caller::Caller;
use super::engine::Engine;
use crate::base::{Error, Result, forge};

pub(super) fn id_file(common_dir: &Path) -> PathBuf {
    common_dir.join("postil").join("id")
}

/// The id becomes a file name, so anything odd in it is not trusted.
pub(super) fn stored_id(common_dir: &Path) -> Option<String> {
    let id = std::fs::read_to_string(id_file(common_dir)).ok()?.trim().to_owned();
    ((8..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(id)
}

/// For a repository that we may not write to.
fn id_from_path(common_dir: &Path) -> String {
    format!("{:016x}", xxh3_64(common_dir.as_os_str().as_encoded_bytes()))
}

/// A bind mount, as in a container, shows one folder at two paths.
fn is_same(a: &Path, b: &Path) -> bool {
    a.to_string_lossy() == b.to_string_lossy() || same_file::is_same_file(a, b).unwrap_or(false)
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

/// Finds the registration and brings its attributes up to date. With an `adder`, a new one may be made.
pub(super) fn identify(
    engine: &Engine,
    journal: &Journal,
    git: &Repository,
    adder: Option<Caller>,
) -> Result<Registration> {
    let known = match (lookup(journal, git)?, adder) {
        (Some(known), _) => known,
        (None, Some(caller)) => register(engine, journal, git, caller)?,
        (None, None) => return Err(Error::NotRegistered(git.root().to_owned())),
    };
    let current = described(git, known.clone());
    if current != known {
        journal.register(&current)?;
    }
    Ok(current)
}

fn register(engine: &Engine, journal: &Journal, git: &Repository, caller: Caller) -> Result<Registration> {
    let _lock = engine.home_of(&engine.data().journal(), caller)?.lock()?;
    if let Some(known) = lookup(journal, git)? {
        return Ok(known);
    }
    let (here, all) = (git.common_dir(), journal.repositories()?);
    let known = match stored_id(here) {
        Some(id) if all.iter().all(|known| known.id != id) => blank(id),
        Some(original) => {
            // Which of the two is the copy, only the person knows.
            let _ = files::replace(&origin_file(here), original.as_bytes());
            with_id(here, blank(new_id() + &new_id()))
        }
        None => {
            let was_here = |known: &Registration| {
                is_same(&known.common_dir, here) && !known.is_removed && is_same_project(engine, git, known)
            };
            with_id(here, all.into_iter().find(was_here).unwrap_or_else(|| blank(new_id() + &new_id())))
        }
    };
    let registration = described(git, known);
    journal.register(&registration)?;
    Ok(registration)
}

/// Writes the id into the repository, or else gives it one that needs no writing.
fn with_id(common_dir: &Path, known: Registration) -> Registration {
    match files::replace(&id_file(common_dir), format!("{}\n", known.id).as_bytes()) {
        Ok(()) => known,
        Err(_) => blank(id_from_path(common_dir)),
    }
}

pub(super) fn blank(id: String) -> Registration {
    let (common_dir, root, remote, first_commit) = Default::default();
    Registration { id, common_dir, root, remote, first_commit, is_removed: false }
}

/// For a request that has no journal to ask.
pub(super) fn unregistered(git: &Repository) -> Registration {
    described(git, blank(stored_id(git.common_dir()).unwrap_or_else(|| id_from_path(git.common_dir()))))
}

/// Holds the id that a copied folder came with.
pub(super) fn origin_file(common_dir: &Path) -> PathBuf {
    common_dir.join("postil").join("copied-from")
}

/// Whether `other` is a clone of this project: it has our remote, or we have a commit that it knew.
pub(super) fn is_same_project(engine: &Engine, git: &Repository, other: &Registration) -> bool {
    let reader = git.reader(Fetch::Never);
    let is_ours = |commit: &String| Oid::from_hex(commit).is_some_and(|id| reader.size(id).is_some());
    let anchors = || {
        let notes = NoteDir::private(engine.data(), &other.id).load(&mut Vec::new());
        notes.into_iter().flat_map(|stored| stored.note.anchors)
    };
    (other.remote.is_some() && other.remote == forge::address(git.remote_urls()))
        || other.first_commit.as_ref().is_some_and(is_ours)
        || anchors().any(|anchor| anchor.commit.as_ref().is_some_and(is_ours))
}

pub(super) fn described(git: &Repository, known: Registration) -> Registration {
    let common_dir = PathBuf::from(git.common_dir().to_string_lossy().as_ref());
    // Linked worktrees come and go, so the main one stands for them all.
    let main = common_dir.parent().filter(|_| common_dir.ends_with(".git"));
    let still_there =
        Some(known.root.as_path()).filter(|root| known.common_dir == common_dir && root.exists());
    let root = main.or(still_there).unwrap_or(git.root()).to_owned();
    Registration { root, common_dir, remote: forge::address(git.remote_urls()), ..known }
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
