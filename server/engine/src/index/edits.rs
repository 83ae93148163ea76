//! Indexes the files that differ from HEAD, so that a search sees the work tree. Only a search asks for this.

use postil_git::RepoPath;
use xxhash_rust::xxh3::xxh3_128;

use super::exclusions::{Exclusions, Verdict};
use super::repo::Repo;
use super::sync::{SyncMode, indexer_lock};
use super::write_code::{Wanted, drop_unused, max_bytes, read, unpacked, write};
use super::write_commits::Writer;
use crate::base::Result;
use crate::worktree::Version;

/// More than this is no one's work in progress, but a build folder that git should ignore.
const MAX_EDITS: usize = 2000;

#[derive(Default, PartialEq)]
pub(super) struct Edits {
    /// Sorted. What HEAD has of these no longer counts.
    pub paths: Vec<RepoPath>,
    pub documents: Vec<u32>,
}

/// As the last search found them.
pub(super) fn last_edits(repo: &Repo) -> Result<Edits> {
    let read = |row: &rusqlite::Row| {
        let paths = row.get_ref(1)?.as_blob()?.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        Ok(Edits {
            documents: unpacked(row.get_ref(0)?.as_blob()?).collect(),
            paths: paths.map(RepoPath::from_bytes).collect(),
        })
    };
    let sql = "SELECT documents, paths FROM edits WHERE worktree = ?";
    Ok(repo.index()?.row(sql, [repo.worktree_key()], read)?.unwrap_or_default())
}

/// A file that is as it was at the `last` search is not parsed again. `None`, with a warning, if HEAD must do.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn sync_edits(repo: &Repo, last: &Edits) -> Result<Option<Edits>> {
    let (index, settings) = (repo.index()?, &repo.settings.code);
    let (paths, mut documents, mut new) = (edited_paths(repo)?, Vec::new(), Vec::new());
    if paths.len() > MAX_EDITS {
        repo.warn(format!(
            "more than {MAX_EDITS} files are uncommitted, so HEAD's are searched in their place"
        ));
        return Ok(None);
    }
    for (path, verdict) in &paths {
        let bytes = repo.read_bytes(Version::Working, path).unwrap_or_default();
        let Some(bytes) = bytes.filter(|bytes| bytes.len() <= max_bytes(path, settings)) else { continue };
        let file = Wanted::new(path, None, xxh3_128(&bytes), *verdict, settings);
        match index.row("SELECT id FROM documents WHERE key = ?", [file.key], |row| row.get(0))? {
            Some(id) => documents.push(id),
            None => new.push((read(&repo.engine, &file, bytes, || index.items(path), settings), file)),
        }
    }
    documents.sort_unstable();
    let mut edits = Edits { paths: paths.into_iter().map(|(path, _)| path).collect(), documents };
    if !new.is_empty() || edits != *last {
        let Some(_lock) = indexer_lock(repo, "lock", SyncMode::Quick, &|_, _, _| {})? else {
            if new.is_empty() {
                return Ok(Some(edits));
            }
            repo.warn("uncommitted changes were not searched, since the index is being written".into());
            return Ok(None);
        };
        let (transaction, mut writer) = (index.db.unchecked_transaction()?, Writer::default());
        for (read, file) in &new {
            // Another search may have come first.
            let known = index.row("SELECT id FROM documents WHERE key = ?", [file.key], |row| row.get(0))?;
            edits.documents.push(known.map_or_else(|| write(&transaction, &mut writer, file, read), Ok)?);
        }
        edits.documents.sort_unstable();
        let documents: Vec<u8> = edits.documents.iter().flat_map(|id| id.to_le_bytes()).collect();
        let paths: Vec<u8> = edits.paths.iter().flat_map(|path| [path.as_bytes(), b"\0"].concat()).collect();
        transaction.execute(
            "INSERT OR REPLACE INTO edits VALUES (?, ?, ?)",
            (repo.worktree_key(), documents, paths),
        )?;
        drop_unused(index, last.documents.iter().copied())?;
        transaction.commit()?;
    }
    Ok(Some(edits))
}

fn edited_paths(repo: &Repo) -> Result<Vec<(RepoPath, Verdict)>> {
    let tree = repo.head()?.tree;
    let changed = repo.changed_paths(tree, Version::Working)?;
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let exclusions = Exclusions::of(&repo.reader, &repo.reader.diff(None, Some(tree))?, &repo.settings.code);
    let judged = changed.into_iter().map(|path| (exclusions.judge(&path), path));
    Ok(judged
        .filter(|(verdict, _)| *verdict != Verdict::Out)
        .map(|(verdict, path)| (path, verdict))
        .collect())
}
