use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The nearest folder at or above `start` that holds a `.git`, or that is a bare repository.
///
/// `start` need not exist. `GIT_DIR` and its kin are ignored, since one process serves many repositories.
pub fn find_root(start: &Path) -> Result<PathBuf> {
    let existing = start.ancestors().find_map(|path| dunce::canonicalize(path).ok()).unwrap_or_default();
    existing
        .ancestors()
        .find(|folder| is_root(folder))
        .map(Path::to_owned)
        .ok_or_else(|| Error::NotARepository(start.to_owned()))
}

pub fn is_root(folder: &Path) -> bool {
    has_dot_git(folder) || (is_git_dir(folder) && !folder.ends_with(".git"))
}

fn has_dot_git(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.is_file() || dot_git.join("HEAD").is_file()
}

fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}
