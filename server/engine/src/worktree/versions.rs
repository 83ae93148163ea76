//! A file's text in a commit or in the working tree, unsaved buffers included.

use postil_memory::files;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use postil_git::{Content, EntryKind, Oid, RepoPath, pair_renames};
use postil_syntax::{Source, is_binary};

use super::{Worktree, once};
use crate::base::{Error, Result};

/// Larger files are data, not something a person reads line by line.
pub(crate) const MAX_FILE_BYTES: usize = 8 << 20;

/// Unrelated files share far more tokens than lines.
const LEAST_SHARED_TOKENS: f32 = 0.75;

/// A state of the whole project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    Tree(Oid),
    Working,
}

impl Worktree {
    /// `None` where there is no such file, or one too large to read.
    pub(crate) fn read(&self, version: Version, path: &RepoPath) -> Result<Option<Arc<Source>>> {
        Ok(self.read_bytes(version, path)?.map(|bytes| self.engine.source(path, bytes)))
    }

    pub(crate) fn read_bytes(&self, version: Version, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        self.engine.limits.check()?;
        let Some(tree) = self.tree_of(version) else {
            let file = path.on_disk(self.root());
            if let Some(text) = self.engine.buffer(&file) {
                return Ok(Some(text.as_bytes().to_vec()));
            }
            return match file.symlink_metadata() {
                Ok(meta)
                    if meta.is_file()
                        && meta.len() <= MAX_FILE_BYTES as u64
                        && !files::leaves(self.root(), &file) =>
                {
                    let bytes = std::fs::read(&file).map_err(postil_memory::Error::io("read", &file))?;
                    Ok(Some(self.as_compared(path, bytes)))
                }
                Err(_) if self.is_left_out(path)? => self.read_bytes(Version::Tree(self.head()?.tree), path),
                _ => Ok(None),
            };
        };
        let Some(blob) = self.reader.file(tree, path)? else { return Ok(None) };
        Ok(self.tolerate(self.read_blob(path, blob, MAX_FILE_BYTES))?.flatten())
    }

    /// A committed file, or `None` if it is over the limit. One that a filter stores as binary, as git-crypt does, is turned back.
    pub(crate) fn read_blob(&self, path: &RepoPath, blob: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        let stored = self.reader.blob_within(blob, limit)?;
        let is_sealed = stored.as_deref().is_some_and(is_binary) && self.filters.apply_to(&self.git, path);
        Ok(is_sealed.then(|| self.git.smudged(path, blob).ok()).flatten().or(stored))
    }

    /// A working file in the form that [`Self::read_blob`] would give once it was committed.
    pub(crate) fn as_compared(&self, path: &RepoPath, on_disk: Vec<u8>) -> Vec<u8> {
        if !self.filters.apply_to(&self.git, path) {
            return on_disk;
        }
        let cleaned = self
            .git
            .cleaned(path)
            .inspect_err(|error| self.warn(format!("{path} is read as it is: {error}")));
        cleaned.ok().filter(|cleaned| !is_binary(cleaned)).unwrap_or(on_disk)
    }

    /// Whether a sparse checkout keeps a file, or something in a folder, off the disk. It is then as HEAD has it.
    fn is_left_out(&self, path: &RepoPath) -> Result<bool> {
        let all = once(&self.left_out, || Ok(self.git.left_out(&RepoPath::default())?))?;
        let from = all.partition_point(|own| own.as_bytes() < path.as_bytes());
        let mut alike = all[from..].iter().take_while(|own| own.as_bytes().starts_with(path.as_bytes()));
        Ok(self.head.is_some() && alike.any(|own| own.is_within(path)))
    }

    /// The files in a folder that a sparse checkout keeps off the disk, by where they would be.
    pub(crate) fn left_out_files(&self, folder: &RepoPath) -> BTreeMap<PathBuf, Vec<u8>> {
        let read = || {
            let mut found = BTreeMap::new();
            for path in self.git.left_out(folder)? {
                let bytes = self.read_bytes(Version::Tree(self.head()?.tree), &path)?;
                found.extend(bytes.map(|bytes| (path.on_disk(self.root()), bytes)));
            }
            Result::Ok(found)
        };
        read().unwrap_or_else(|error| {
            self.warn(format!("{folder} is outside the sparse checkout, and cannot be read: {error}"));
            BTreeMap::new()
        })
    }

    /// The working tree of a bare repository, or of a replayed past, is its HEAD.
    pub(super) fn tree_of(&self, version: Version) -> Option<Oid> {
        match version {
            Version::Tree(tree) => Some(tree),
            Version::Working => {
                self.head.as_ref().filter(|_| !self.git.has_worktree() || self.is_past).map(|head| head.tree)
            }
        }
    }

    pub(crate) fn kind_in(&self, version: Version, path: &RepoPath) -> Result<Option<EntryKind>> {
        if let Some(tree) = self.tree_of(version) {
            return Ok(self.reader.entry(tree, path)?.map(|entry| entry.kind));
        }
        let file = path.on_disk(self.root());
        Ok(match file.symlink_metadata() {
            Ok(meta) if meta.is_symlink() => Some(EntryKind::Symlink),
            Ok(_) if files::leaves(self.root(), &file) => None,
            Ok(meta) if meta.is_dir() => Some(EntryKind::Folder),
            Ok(_) => Some(EntryKind::File),
            Err(_) if self.is_left_out(path)? => self.kind_in(Version::Tree(self.head()?.tree), path)?,
            Err(_) => self.engine.buffer(&file).map(|_| EntryKind::File),
        })
    }

    /// The text that a question about lines refers to: the working copy, else HEAD's.
    pub(crate) fn current_text(&self, path: &RepoPath) -> Result<Arc<Source>> {
        let found = match (self.kind_in(Version::Working, path)?, &self.head) {
            (None, Some(head)) => self.read(Version::Tree(head.tree), path)?,
            _ => self.read(Version::Working, path)?,
        };
        match found {
            Some(source) if is_binary(source.bytes()) => Err(Error::with_hint(
                format!("{path} is binary or UTF-16, which git does not compare by line"),
                format!("`postil context {path}` shows its commits"),
            )),
            Some(source) => Ok(source),
            None => Err(Error::request(format!(
                "{path} is not a regular file of at most {} MiB",
                MAX_FILE_BYTES >> 20
            ))),
        }
    }

    /// Of `candidates`, the file that `wanted` has and `other` lacks which is this one under another name.
    pub(crate) fn renamed_file(
        &self,
        (path, text): (&RepoPath, &[u8]),
        candidates: &[RepoPath],
        wanted: Version,
        other: Version,
    ) -> Result<Option<RepoPath>> {
        let mut came = Vec::new();
        for candidate in candidates {
            if self.kind_in(other, candidate)?.is_none()
                && let Some(bytes) = self.read_bytes(wanted, candidate)?
            {
                came.push((candidate, Content::of(&bytes)));
            }
        }
        if let Some(&(_, at)) = pair_renames(&[(path, Content::of(text))], &came).first() {
            return Ok(Some(came[at].0.clone()));
        }
        // A file that was also reformatted has few of its lines left, but nearly all of its tokens.
        let mut best = (LEAST_SHARED_TOKENS, None);
        for (candidate, _) in came.into_iter().filter(|_| !is_binary(text)) {
            let bytes = self.read_bytes(wanted, candidate)?.unwrap_or_default();
            if bytes.len().max(text.len()) <= 2 * bytes.len().min(text.len()) {
                let shape = |bytes: Vec<u8>| Source::new(candidate.file_name(), bytes).whole_shape();
                let similarity = shape(text.to_vec()).similarity(&shape(bytes));
                if similarity > best.0 {
                    best = (similarity, Some(candidate.clone()));
                }
            }
        }
        Ok(best.1)
    }
}
