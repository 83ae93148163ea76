//! What a commit changed, in the form in which a session's edits are kept.

use postil_git::{CommitHeader, Entry};
use postil_memory::LineEdit;
use postil_syntax::{Source, changed_lines};

use crate::base::{Error, Result, line_hashes};
use crate::index::Repo;

const MAX_COMPARED_BYTES: usize = 2 << 20;

/// One commit's change to one file.
pub(crate) struct FilePatch {
    pub old_path: String,
    pub edit: LineEdit,
    /// The text of the lines that came.
    pub added: Vec<u8>,
}

/// Empty unless the commit touches a path that `is_wanted` accepts, which saves reading most of a pull.
pub(super) fn patch_of_commit(
    repo: &Repo,
    commit: &CommitHeader,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<FilePatch>> {
    let mut changes = repo.reader.changes_in(commit)?;
    if commit.is_boundary || !changes.iter().any(|change| is_wanted(&change.path.to_string())) {
        return Ok(Vec::new());
    }
    repo.reader.find_renames(&mut changes)?;
    let read = |path: &postil_git::RepoPath, entry: Option<Entry>| {
        Ok::<_, Error>(
            entry
                .and_then(Entry::file)
                .map(|blob| repo.read_blob(path, blob, MAX_COMPARED_BYTES))
                .transpose()?
                .flatten()
                .unwrap_or_default(),
        )
    };
    let patch = |change: &postil_git::Change| {
        let (before, after) = (read(change.old_path(), change.old)?, read(&change.path, change.new)?);
        let edit = line_hashes::edit(&change.path, &before, &after);
        let (old, new) = (Source::new(b"", before), Source::new(b"", after));
        let added = changed_lines(&old, &new)
            .into_iter()
            .flat_map(|(_, came)| new.slice(&new.bytes_of(&came)).to_vec())
            .collect();
        Ok(FilePatch { old_path: change.old_path().to_string(), edit, added })
    };
    changes.iter().map(patch).collect()
}
