//! Reads old versions of files. A walk soon leaves them behind, so they bypass the engine's cache.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, is_binary};
use xxhash_rust::xxh3::xxh3_64;

use super::CommittedFile;
use crate::base::Result;
use crate::index::Repo;

/// For each tracer. Tokens take several times as much.
const KEPT_BYTES: usize = 2 << 20;
const KEPT_FILES: usize = 150;

/// Those that were read last.
pub(super) struct Versions {
    tracers: usize,
    /// The latest first.
    kept: Mutex<VecDeque<Arc<Version>>>,
}

struct Version {
    /// Hashes of the path and the blob, since all versions are looked through for each that is read.
    key: (u64, u64),
    /// Held while it is read, so that another tracer waits and does not read it too.
    reading: Mutex<()>,
    file: OnceLock<CommittedFile>,
}

/// Other versions of a file, which spare working out what is the same.
struct Relatives {
    latest: Option<Arc<Source>>,
    lexed: Option<Arc<Source>>,
}

impl Versions {
    pub(super) fn for_tracers(tracers: usize) -> Self {
        Self { tracers, kept: Mutex::default() }
    }

    /// As [`load`].
    pub(super) fn load(
        &self,
        repo: &Repo,
        path: RepoPath,
        blob: Oid,
        limit: usize,
    ) -> Result<Option<CommittedFile>> {
        let (version, others) = self.entry(&path, blob);
        let _reading = version.reading.lock();
        let known = version.file.get().cloned();
        let read = || load(repo, path, blob, limit, others.latest.as_deref());
        let Some(file) = known.map_or_else(read, |file| Ok(Some(file)))? else { return Ok(None) };
        others.lexed.inspect(|other| file.source.resemble(other));
        Ok(Some(version.file.get_or_init(|| file).clone()))
    }

    fn entry(&self, path: &RepoPath, blob: Oid) -> (Arc<Version>, Relatives) {
        let key = (xxh3_64(path.as_bytes()), xxh3_64(blob.as_bytes()));
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().position(|own| own.key == key).and_then(|at| kept.remove(at));
        let version = known
            .unwrap_or_else(|| Arc::new(Version { key, reading: Mutex::default(), file: OnceLock::new() }));
        let files = kept.iter().filter(|own| own.key.0 == key.0).filter_map(|own| own.file.get());
        let mut others = files.map(|file| &file.source).peekable();
        let relatives = Relatives {
            latest: others.peek().copied().cloned(),
            lexed: others.find(|own| own.is_lexed()).cloned(),
        };
        let mut bytes = 0;
        let fits = |own: &&Arc<Version>| {
            bytes += own.file.get().map_or(0, |file| file.source.bytes().len());
            bytes <= KEPT_BYTES * self.tracers
        };
        let count = kept.iter().take(KEPT_FILES * self.tracers).take_while(fits).count();
        kept.truncate(count.max(1));
        kept.push_front(Arc::clone(&version));
        (version, relatives)
    }
}

/// `None` for what is not text, or has more than `limit` bytes.
pub(super) fn load(
    repo: &Repo,
    path: RepoPath,
    blob: Oid,
    limit: usize,
    relative: Option<&Source>,
) -> Result<Option<CommittedFile>> {
    let Some(bytes) = repo.read_blob(&path, blob, limit)?.filter(|bytes| !is_binary(bytes)) else {
        return Ok(None);
    };
    let source = match relative {
        Some(other) => Source::like(path.file_name(), bytes, other),
        None => Source::new(path.file_name(), bytes),
    };
    Ok(Some(CommittedFile { source: Arc::new(source), path, blob }))
}
