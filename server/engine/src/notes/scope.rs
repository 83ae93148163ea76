//! Some requests make sense with or without a repository, since the notebook belongs to none.

use std::ffi::OsStr;
use std::path::Path;

use postil_memory::Journal;

use super::Notes;
use crate::base::{Error, Result, Settings};
use crate::index::Repo;
use crate::worktree::{Caller, Engine, Warnings, real_path};

pub enum Scope {
    Repository(Box<Repo>),
    Outside(Box<Outside>),
}

pub struct Outside {
    engine: Engine,
    caller: Caller,
    journal: Journal,
    settings: Settings,
    warnings: Warnings,
    /// Why there is no repository.
    cause: Error,
}

/// The repository around `folder`, unless the request's `target` lies in another, such as a submodule.
pub(crate) fn open_scope(
    engine: &Engine,
    folder: &Path,
    target: Option<&OsStr>,
    caller: Caller,
) -> Result<Scope> {
    let target = target.map(|typed| folder.join(typed)).filter(|path| engine.is_project(path));
    match Repo::open(engine, target.as_deref().unwrap_or(folder), caller) {
        Err(cause) if cause.is_no_repository() => {
            let mut warnings = Vec::new();
            let (settings, journal) = (engine.settings(None, &mut warnings)?, engine.journal(caller)?);
            let outside = Outside {
                engine: engine.clone(),
                caller,
                journal,
                settings,
                warnings: Warnings(warnings.into()),
                cause,
            };
            Ok(Scope::Outside(Box::new(outside)))
        }
        opened => {
            let mut repo = opened?;
            repo.worktree.folder = real_path(folder);
            Ok(Scope::Repository(Box::new(repo)))
        }
    }
}

impl Scope {
    pub fn notes(&self) -> Notes<'_> {
        match self {
            Self::Repository(repo) => Notes::of(repo),
            Self::Outside(outside) => {
                let Outside { engine, caller, journal, settings, warnings, cause } = &**outside;
                Notes { engine, caller: *caller, journal, settings, warnings, repo: Err(cause) }
            }
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.notes().warnings.0.take()
    }
}
