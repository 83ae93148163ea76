//! A file's text in a commit or in the working tree, unsaved buffers included.

use std::sync::Arc;

use postil_git::{EntryKind, Oid, RepoPath, likeness};
use postil_syntax::{Source, is_binary};

use crate::repo::once;
use crate::{Error, Repo, Result};

/// Larger files are data, not something a person reads line by line.
pub(crate) const MAX_FILE_BYTES: usize = 8 << 20;

/// Unrelated files share far more tokens than lines.
const TOKEN_HANDICAP: f32 = 0.25;

/// A state of the whole project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    Tree(Oid),
    Working,
}

impl Repo {
    /// `None` where there is no such file, or one too large to read.
    pub(crate) fn read(&self, version: Version, path: &RepoPath) -> Result<Option<Arc<Source>>> {
        Ok(self.read_bytes(version, path)?.map(|bytes| self.engine.source(path, bytes)))
    }

    pub(crate) fn read_bytes(&self, version: Version, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let Some(tree) = self.tree_of(version) else {
            let file = path.on_disk(self.root());
            if let Some(text) = self.engine.buffer(&file) {
                return Ok(Some(text.as_bytes().to_vec()));
            }
            if !file
                .symlink_metadata()
                .is_ok_and(|meta| meta.is_file() && meta.len() <= MAX_FILE_BYTES as u64)
            {
                return Ok(None);
            }
            return Ok(Some(std::fs::read(&file).map_err(postil_memory::Error::io("read", &file))?));
        };
        let Some(blob) = self.reader.file(tree, path)? else { return Ok(None) };
        Ok(self.tolerate(self.reader.blob_within(blob, MAX_FILE_BYTES).map_err(Error::from))?.flatten())
    }

    /// The working tree of a bare repository, or of a replayed past, is its HEAD.
    fn tree_of(&self, version: Version) -> Option<Oid> {
        match version {
            Version::Tree(tree) => Some(tree),
            Version::Working => self
                .head
                .as_ref()
                .filter(|_| !self.git.has_worktree() || self.replay_index.is_some())
                .map(|head| head.tree),
        }
    }

    pub(crate) fn kind_in(&self, version: Version, path: &RepoPath) -> Result<Option<EntryKind>> {
        if let Some(tree) = self.tree_of(version) {
            return Ok(self.reader.entry(tree, path)?.map(|entry| entry.kind));
        }
        let file = path.on_disk(self.root());
        Ok(match file.symlink_metadata() {
            Ok(meta) if meta.is_dir() => Some(EntryKind::Folder),
            Ok(meta) if meta.is_symlink() => Some(EntryKind::Symlink),
            Ok(_) => Some(EntryKind::File),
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

    pub(crate) fn uncommitted_paths(&self) -> Result<&[RepoPath]> {
        Ok(once(&self.lazy.uncommitted, || {
            Ok(if self.replay_index.is_some() { Vec::new() } else { self.git.uncommitted_paths()? })
        })?)
    }

    /// Every path that may differ between a tree and a version.
    pub(crate) fn changed_paths(&self, from: Oid, to: Version) -> Result<Vec<RepoPath>> {
        let tree = self.tree_of(to).or(self.head.as_ref().map(|head| head.tree));
        let mut paths: Vec<RepoPath> =
            self.reader.diff(Some(from), tree)?.into_iter().map(|change| change.path).collect();
        if to == Version::Working {
            paths.extend_from_slice(self.uncommitted_paths()?);
            let is_unsaved = |path: &RepoPath| {
                let file = path.on_disk(self.root());
                self.engine.buffer(&file).map(|text| text.replace("\r\n", "\n")).as_deref()
                    != postil_memory::files::read_text(&file).ok().flatten().as_deref()
            };
            paths.extend(self.engine.buffered_paths(self.root()).into_iter().filter(is_unsaved));
            paths.sort();
            paths.dedup();
        }
        Ok(paths)
    }

    /// Of `candidates`, the file that `wanted` has and `other` lacks which is most like `text`, if half of it is.
    pub(crate) fn likest_file(
        &self,
        text: &[u8],
        candidates: &[RepoPath],
        wanted: Version,
        other: Version,
    ) -> Result<Option<RepoPath>> {
        let mut best = (0.5, None);
        for path in candidates {
            if self.kind_in(other, path)?.is_none()
                && let Some(bytes) = self.read_bytes(wanted, path)?
            {
                // By lines, as git does; else by tokens, for a file that was also reformatted.
                let (by_lines, sizes) = (likeness(text, &bytes), [text.len(), bytes.len()]);
                let is_worth_lexing = by_lines < 0.5
                    && sizes[0].max(sizes[1]) <= 2 * sizes[0].min(sizes[1])
                    && !is_binary(text);
                let shape = |bytes: Vec<u8>| Source::new(path.file_name(), bytes).whole_shape();
                let score = if is_worth_lexing {
                    shape(text.to_vec()).likeness(&shape(bytes)) - TOKEN_HANDICAP
                } else {
                    by_lines
                };
                if score > best.0 || (score == best.0 && best.1.is_none()) {
                    best = (score, Some(path.clone()));
                }
            }
        }
        Ok(best.1)
    }
}
