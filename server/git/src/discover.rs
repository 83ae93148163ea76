use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;

use crate::program::run;
use crate::{Error, Result};

/// A work tree that nothing in it leads from to its repository, and that repository.
static CHOSEN: OnceLock<(PathBuf, PathBuf)> = OnceLock::new();

/// For the whole process, takes the values of `GIT_DIR` and `GIT_WORK_TREE` as git does.
///
/// Git sets the first in its own hooks too, so a folder that has a repository of its own keeps that unless both are given.
pub fn choose_repository(git_dir: &OsStr, work_tree: Option<&OsStr>) -> Result<()> {
    let variables: Vec<_> =
        [("GIT_DIR", git_dir)].into_iter().chain(work_tree.map(|own| ("GIT_WORK_TREE", own))).collect();
    let found = run(Path::new("."), &["rev-parse", "--absolute-git-dir", "--show-toplevel"], &[], &variables);
    // A bare repository's hooks have no work tree.
    let found = if work_tree.is_some() { found? } else { found.unwrap_or_default() };
    let mut folders = found.lines().filter_map(|line| dunce::canonicalize(line.to_path_lossy()).ok());
    if let Some((git_dir, root)) = folders.next().zip(folders.next()) {
        let is_usual = root.join(".git") == git_dir || root.join(".git").is_file();
        if !is_usual && (work_tree.is_some() || !is_in_repository(&root)) {
            CHOSEN.get_or_init(|| (root, git_dir));
        }
    }
    Ok(())
}

pub(crate) fn chosen_git_dir(root: &Path) -> Option<&'static Path> {
    CHOSEN.get().filter(|(own, _)| own == root).map(|(_, git_dir)| git_dir.as_path())
}

/// The nearest folder at or above `start` that holds a `.git`, or that is a bare repository.
///
/// `start` need not exist.
pub fn find_root(start: &Path) -> Result<PathBuf> {
    let existing = start.ancestors().find_map(|path| dunce::canonicalize(path).ok()).unwrap_or_default();
    existing
        .ancestors()
        .find(|folder| is_root(folder))
        .map(Path::to_owned)
        .ok_or_else(|| Error::NotARepository(start.to_owned()))
}

pub fn is_in_repository(path: &Path) -> bool {
    find_root(path).is_ok()
}

pub fn is_root(folder: &Path) -> bool {
    chosen_git_dir(folder).is_some()
        || has_dot_git(folder)
        || (is_git_dir(folder) && !folder.ends_with(".git"))
}

fn has_dot_git(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.is_file() || dot_git.join("HEAD").is_file()
}

fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}
