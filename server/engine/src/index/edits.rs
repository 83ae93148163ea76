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

pub(super) struct Edits {
    /// Sorted. What HEAD has of these no longer counts.
    pub paths: Vec<RepoPath>,
    pub documents: Vec<u32>,
    /// They are not those of the last search, so what was read of the index before may be out of date.
    pub are_news: bool,
}

/// A file that is as it was at the last search is not parsed again. `None`, with a warning, if HEAD must do.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn sync_edits(repo: &Repo) -> Result<Option<Edits>> {
    let (index, settings) = (repo.index()?, &repo.settings.code);
    let sql = "SELECT documents FROM edits WHERE worktree = ?";
    let before: Vec<u8> = index.row(sql, [repo.worktree_key()], |row| row.get(0))?.unwrap_or_default();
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
    let are_news = !new.is_empty() || !unpacked(&before).eq(documents.iter().copied());
    let paths = paths.iter().map(|(path, _)| path.clone()).collect();
    let edits = |documents| Some(Edits { paths, documents, are_news });
    if are_news {
        let Some(_lock) = indexer_lock(repo, "lock", SyncMode::Quick, &|_, _, _| {})? else {
            if new.is_empty() {
                return Ok(edits(documents));
            }
            repo.warn("uncommitted changes were not searched, since the index is being written".into());
            return Ok(None);
        };
        let (transaction, mut writer) = (index.db.unchecked_transaction()?, Writer::default());
        for (read, file) in &new {
            // Another search may have come first.
            let known = index.row("SELECT id FROM documents WHERE key = ?", [file.key], |row| row.get(0))?;
            documents.push(known.map_or_else(|| write(&transaction, &mut writer, file, read), Ok)?);
        }
        documents.sort_unstable();
        let packed: Vec<u8> = documents.iter().flat_map(|id| id.to_le_bytes()).collect();
        transaction.execute("INSERT OR REPLACE INTO edits VALUES (?, ?)", (repo.worktree_key(), packed))?;
        drop_unused(index, unpacked(&before))?;
        transaction.commit()?;
    }
    Ok(edits(documents))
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
