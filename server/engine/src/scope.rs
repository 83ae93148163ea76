//! Some requests make sense with or without a repository, since the notebook belongs to none.

use std::ffi::OsStr;
use std::path::Path;

use postil_memory::Journal;

use crate::engine::real_path;
use crate::repo::Warnings;
use crate::{Caller, Engine, Error, Notes, Progress, Repo, Result, Settings, SyncMode};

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

impl Engine {
    /// The repository around `folder`, unless the request's `target` lies in another, such as a submodule.
    pub fn scope(&self, folder: &Path, target: Option<&OsStr>, caller: Caller) -> Result<Scope> {
        let target = target.map(|typed| folder.join(typed)).filter(|path| self.is_project(path));
        match self.open(target.as_deref().unwrap_or(folder), caller) {
            Err(cause) if cause.is_no_repository() => {
                let mut warnings = Vec::new();
                let (settings, journal) = (self.settings(None, &mut warnings)?, self.journal(caller)?);
                let outside = Outside {
                    engine: self.clone(),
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
                repo.folder = real_path(folder);
                Ok(Scope::Repository(Box::new(repo)))
            }
        }
    }
}

impl Scope {
    pub fn notes(&self) -> Notes<'_> {
        match self {
            Self::Repository(repo) => repo.notes(),
            Self::Outside(outside) => {
                let Outside { engine, caller, journal, settings, warnings, cause } = &**outside;
                Notes { engine, caller: *caller, journal, settings, warnings, repo: Err(cause) }
            }
        }
    }

    /// As [`Repo::answer`].
    pub fn answer<T>(
        &mut self,
        mode: SyncMode,
        progress: Progress,
        question: impl Fn(&Notes) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Repository(repo) => repo.answer(mode, progress, |repo| question(&repo.notes())),
            Self::Outside(_) => question(&self.notes()),
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.notes().warnings.0.take()
    }
}
