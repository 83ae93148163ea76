//! Reads old versions of files. A walk soon leaves them behind, so they bypass the engine's cache.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, is_binary};

use super::CommittedFile;
use crate::base::Result;
use crate::index::Repo;

/// Of each kind. Tokens take several times as much.
const KEPT_BYTES: usize = 2 << 20;
const KEPT_FILES: usize = 100;

/// The versions that one walk read last, kept apart so that a wide commit does not push the file's own out.
#[derive(Default)]
pub(super) struct LastRead {
    /// Branches that start from one version each come back to it.
    pub own: Versions,
    /// The same few files tend to change along with it.
    pub donors: Versions,
}

/// The latest first.
#[derive(Default)]
pub(super) struct Versions(RefCell<VecDeque<CommittedFile>>);

impl Versions {
    /// As [`load`].
    pub(super) fn load(
        &self,
        repo: &Repo,
        path: RepoPath,
        blob: Oid,
        limit: usize,
    ) -> Result<Option<CommittedFile>> {
        let mut kept = self.0.borrow_mut();
        let file = match kept.iter().position(|file| (file.blob, &file.path) == (blob, &path)) {
            Some(at) => kept.remove(at),
            None => load(repo, path, blob, limit)?,
        };
        let Some(file) = file else { return Ok(None) };
        if let Some(other) = kept.iter().find(|other| other.path == file.path && other.source.is_lexed()) {
            file.source.resemble(&other.source);
        }
        let mut bytes = 0;
        let fits = |file: &&CommittedFile| {
            bytes += file.source.bytes().len();
            bytes <= KEPT_BYTES
        };
        let count = kept.iter().take(KEPT_FILES).take_while(fits).count();
        kept.truncate(count.max(1));
        kept.push_front(file.clone());
        Ok(Some(file))
    }
}

/// `None` for what is not text, or has more than `limit` bytes.
pub(super) fn load(repo: &Repo, path: RepoPath, blob: Oid, limit: usize) -> Result<Option<CommittedFile>> {
    let bytes = repo.read_blob(&path, blob, limit)?.filter(|bytes| !is_binary(bytes));
    Ok(bytes.map(|bytes| CommittedFile {
        source: Arc::new(Source::new(path.file_name(), bytes)),
        path,
        blob,
    }))
}
