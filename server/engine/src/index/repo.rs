//! A worktree together with its index, which is what every feature is given.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use postil_git::{CommitHeader, RepoPath};
use postil_memory::sqlite;
use postil_syntax::Source;
use serde::Serialize;

use super::file_history::Touch;
use super::{Index, Pulls, index_file};
use crate::base::{Error, Result};
use crate::worktree::{Caller, Engine, Storage, Target, Version, Worktree, once};

/// Meant to be dropped after a request. The index is opened only if the request needs it.
pub struct Repo {
    pub(crate) worktree: Worktree,
    pub(crate) index_file: PathBuf,
    index: OnceCell<Index>,
    pulls: OnceCell<Option<Pulls>>,
}

impl Deref for Repo {
    type Target = Worktree;

    fn deref(&self) -> &Worktree {
        &self.worktree
    }
}

/// Whether an answer had all of history to draw on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_reason: Option<&'static str>,
}

impl Coverage {
    pub(crate) fn lacking(reason: &'static str) -> Self {
        Self { partial: true, partial_reason: Some(reason) }
    }
}

impl Repo {
    /// Opens the repository around a file or folder, registering it if the settings allow.
    #[tracing::instrument(level = "debug", skip_all)]
    pub(crate) fn open(engine: &Engine, path: &Path, caller: Caller) -> Result<Self> {
        engine.note_request();
        Self::of(Worktree::open(engine, path, caller, false)?)
    }

    pub(crate) fn of(worktree: Worktree) -> Result<Self> {
        let Worktree { engine, caller, .. } = &worktree;
        let file = index_file(engine.data(), worktree.id());
        if engine.storage == Storage::Nothing {
            let index = OnceCell::from(Index::empty(&worktree.worktree_key())?);
            return Ok(Self { worktree, index_file: PathBuf::new(), index, pulls: OnceCell::from(None) });
        }
        let index_file = index_file(&engine.home_of(&file, *caller)?, worktree.id());
        Ok(Self::with_index(worktree, index_file))
    }

    pub(crate) fn with_index(worktree: Worktree, index_file: PathBuf) -> Self {
        Self { worktree, index_file, index: OnceCell::new(), pulls: OnceCell::new() }
    }

    pub(crate) fn index(&self) -> Result<&Index> {
        once(&self.index, || {
            Index::open(&self.index_file, self.caller.policy().index_timeout, &self.worktree_key())
        })
    }

    /// Some version of a file. If it is large, its outline starts from the one that the index kept.
    pub(crate) fn source(&self, path: &RepoPath, bytes: Vec<u8>) -> Arc<Source> {
        let source = self.engine.source(path, bytes);
        source.learn_from(|| self.index().ok()?.items(path));
        source
    }

    /// Stands before [`Worktree::read`], which has no index to learn from.
    pub(crate) fn read(&self, version: Version, path: &RepoPath) -> Result<Option<Arc<Source>>> {
        Ok(self.read_bytes(version, path)?.map(|bytes| self.source(path, bytes)))
    }

    /// What `forge fetch` has read. A hook never gets it: strangers wrote it, and nobody has asked.
    pub(crate) fn pulls(&self) -> Option<&Pulls> {
        let open = || {
            let file = self.engine.data().forge(self.id());
            let opened = (self.caller.policy().is_attended && file.exists()).then(|| Pulls::open(&file))?;
            opened.map_err(|error| self.warn(error.explain())).ok()
        };
        self.pulls.get_or_init(open).as_ref()
    }

    /// The repository with nothing but a revision checked out, to ask about its code.
    pub(crate) fn at(&self, revision: &str) -> Result<Self> {
        let mut worktree = Worktree::open(&self.engine, self.root(), self.caller, false)?;
        worktree.folder.clone_from(&self.folder);
        Ok(Self::with_index(
            worktree.at(self.reader.header(self.git.resolve(revision)?)?),
            self.index_file.clone(),
        ))
    }

    /// Opens the same repository at the same commit, for another thread.
    pub(crate) fn opener(&self) -> impl Fn() -> Result<Self> + Sync {
        let (engine, git, caller, index_file) = (&self.engine, &self.git, self.caller, &self.index_file);
        let (head, is_past) = (&self.head, self.is_past);
        move || {
            let mut worktree = Worktree::of(engine, git.clone(), caller, false)?;
            (worktree.head, worktree.is_past) = (head.clone(), is_past);
            Ok(Self::with_index(worktree, index_file.clone()))
        }
    }

    /// Drops what was read of history before a sync changed it.
    pub(super) fn forget_history(&mut self) {
        if let Some(index) = self.index.get_mut() {
            (index.lineage, index.renames, index.subtrees, index.commit_postings) = Default::default();
        }
    }

    /// Damage that shows only on reading the index costs one rebuild, not the answer.
    pub(crate) fn despite_damage<T>(&mut self, attempt: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(Error::Index(cause)) if sqlite::is_damaged(&cause) => {
                self.index.take();
                Index::discard(&self.index_file);
                attempt(self)
            }
            outcome => outcome,
        }
    }

    /// Reads a target that a person or an agent gave.
    pub fn target(&self, typed: &OsStr) -> Result<Target> {
        self.path_target(typed)
            .or_else(|no_file| super::bare_symbols::symbol_target(self, &typed.to_string_lossy(), no_file))
    }

    /// As [`Self::target`], for one that must start with a path.
    pub(crate) fn path_target(&self, typed: &OsStr) -> Result<Target> {
        self.read_target(typed, |path| self.index()?.renamed_to(path))
    }

    pub(crate) fn is_bulk(&self, touch: &Touch) -> bool {
        touch.files > self.settings.history.bulk_commit_files
    }

    /// The commit that the index knows this worktree at, which a hook may find behind HEAD.
    pub(crate) fn indexed_head(&self) -> Result<Option<CommitHeader>> {
        let indexed = self.index()?.synced_head()?.and_then(|id| self.reader.header(id).ok());
        Ok(indexed.or_else(|| self.head.clone()))
    }

    pub fn coverage(&self) -> Result<Coverage> {
        Ok(if !self.git.shallow_boundary().is_empty() {
            Coverage::lacking("this is a shallow clone; `git fetch --unshallow` brings the rest")
        } else if !self.is_past && self.index()?.synced_head()? != self.head_id() {
            Coverage::lacking("history is still being indexed")
        } else {
            Coverage::default()
        })
    }
}
