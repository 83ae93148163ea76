//! The user's repositories: listing, finding, scanning for and removing them.

use std::path::{Path, PathBuf};

use postil_memory::Registration;

use super::Index;
use super::repo::Repo;
use crate::base::{Error, Result};
use crate::worktree::{Caller, Engine, Known, Worktree, real_path};

/// More than this is a person's decision, made at the command line.
const MAX_SCANNED_FOR_AGENT: usize = 50;
const MAX_DEPTH: usize = 8;
/// Repositories in these are someone else's dependencies.
const SKIPPED_FOLDERS: &[&str] =
    &["node_modules", "vendor", "target", "site-packages", "venv", "Library", "AppData"];

/// Registers the repository around a folder, whatever the settings say.
pub(crate) fn add_repository(engine: &Engine, folder: &Path, caller: Caller) -> Result<Repo> {
    if !folder.exists() {
        return Err(Error::request(format!("{} does not exist", folder.display())));
    }
    engine.check_writable()?;
    Repo::of(Worktree::open(engine, folder, caller, true)?)
}

pub(crate) fn known_repositories(engine: &Engine, caller: Caller) -> Result<Vec<Known>> {
    Ok(engine
        .journal(caller)?
        .repositories()?
        .iter()
        .filter(|known| !known.is_removed)
        .map(Known::of)
        .collect())
}

/// By its id, its name, or a path in it that starts at `folder`.
pub(crate) fn find_repository(
    engine: &Engine,
    typed: &str,
    folder: Option<&Path>,
    caller: Caller,
) -> Result<Known> {
    let all = known_repositories(engine, caller)?;
    let path = real_path(&folder.unwrap_or(Path::new("")).join(typed));
    let root = postil_git::find_root(&path)
        .ok()
        .filter(|_| path.exists() && (typed.contains(['/', '\\']) || typed.starts_with('.')));
    let is_meant = |known: &&Known| {
        known.id == typed
            || known.name.eq_ignore_ascii_case(typed)
            || Path::new(&known.path) == root.as_ref().unwrap_or(&path)
    };
    match all.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::with_hint(
            format!("no registered repository is called `{typed}`"),
            "`postil repos` lists them",
        )),
        ref several => {
            let paths: Vec<&str> = several.iter().map(|known| known.path.as_str()).collect();
            Err(Error::with_hint(
                format!("several repositories are called `{typed}`"),
                format!("give a path: {}", paths.join(", ")),
            ))
        }
    }
}

/// Drops a repository's index and leaves it out of searches. Its notes stay, and return when it is added again.
pub(crate) fn remove_repository(engine: &Engine, known: &Known, caller: Caller) -> Result<()> {
    engine.check_writable()?;
    let journal = engine.journal(caller)?;
    if let Some(registration) = journal.repository(&known.id)? {
        journal.register(&Registration { is_removed: true, ..registration })?;
    }
    super::space::index_files(engine.data(), &known.id).iter().for_each(|file| Index::discard(file));
    Ok(())
}

/// The repositories at or below a folder, or else the one around it. Hidden folders and links are not entered.
pub(crate) fn scan_for_repositories(engine: &Engine, folder: &Path, caller: Caller) -> Result<Vec<PathBuf>> {
    let folder = real_path(folder);
    let refuse = |cause: String| {
        Err(Error::with_hint(
            cause,
            format!("the user can run `postil scan {}` in a terminal", folder.display()),
        ))
    };
    if !folder.is_dir() {
        return Err(Error::request(format!("there is no folder {}", folder.display())));
    }
    if caller != Caller::Person && engine.is_too_wide(&folder) {
        return refuse(format!("{} is too wide for an agent to scan", folder.display()));
    }
    let (mut roots, mut waiting) = (Vec::new(), vec![(folder.clone(), 0)]);
    while let Some((next, depth)) = waiting.pop() {
        if postil_git::is_root(&next) {
            // A home folder under version control is not a project, but holds many.
            if !engine.is_too_wide(&next) {
                roots.push(next.clone());
            }
            if !next.join(".git").exists() {
                continue;
            }
        }
        if caller != Caller::Person && roots.len() > MAX_SCANNED_FOR_AGENT {
            return refuse(format!(
                "{} holds more than {MAX_SCANNED_FOR_AGENT} repositories",
                folder.display()
            ));
        }
        for entry in std::fs::read_dir(&next).into_iter().flatten().flatten().filter(|_| depth < MAX_DEPTH) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !name.starts_with('.')
                && !SKIPPED_FOLDERS.contains(&name.as_str())
            {
                waiting.push((entry.path(), depth + 1));
            }
        }
    }
    if roots.is_empty() && engine.is_project(&folder) {
        roots.push(postil_git::find_root(&folder)?);
    }
    roots.sort();
    Ok(roots)
}
