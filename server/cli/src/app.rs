//! What every command shares: the engine, the folder, and how to answer.

use std::ffi::OsStr;
use std::path::PathBuf;

use postil_engine::{Caller, CodeIndex, Engine, Error, Notes, Repo, Result, SyncMode};
use serde::Serialize;

use crate::terminal;

pub(crate) struct App {
    pub engine: Engine,
    pub folder: PathBuf,
    pub json: bool,
    pub sync_mode: SyncMode,
}

impl App {
    /// Asks with the index up to date. The `target` chooses the repository.
    pub(crate) fn ask<T>(&self, target: Option<&OsStr>, question: impl Fn(&Notes) -> Result<T>) -> Result<T> {
        self.ask_with(self.sync_mode, target, question)
    }

    pub(crate) fn ask_repo<T>(
        &self,
        target: Option<&OsStr>,
        question: impl Fn(&Repo) -> Result<T>,
    ) -> Result<T> {
        self.ask(target, |notes| question(notes.repo()?))
    }

    /// With the code index up to date as well.
    pub(crate) fn ask_code<T>(
        &self,
        target: Option<&OsStr>,
        question: impl Fn(&Repo, &CodeIndex) -> Result<T>,
    ) -> Result<T> {
        self.ask_repo(target, |repo| {
            question(repo, &terminal::with_progress(|progress| repo.code(self.sync_mode, progress))?)
        })
    }

    pub(crate) fn ask_with<T>(
        &self,
        mode: SyncMode,
        target: Option<&OsStr>,
        question: impl Fn(&Notes) -> Result<T>,
    ) -> Result<T> {
        let mut scope = self.engine.scope(&self.folder, target, Caller::Person)?;
        let answer = terminal::with_progress(|progress| scope.answer(mode, progress, question));
        terminal::warn(scope.take_warnings());
        answer
    }

    /// Prints a value as JSON, or else as `render` words it.
    pub(crate) fn emit<T: Serialize>(&self, value: &T, render: impl FnOnce(&T) -> String) -> Result<()> {
        if !self.json {
            return terminal::print(&render(value));
        }
        let json = serde_json::to_string_pretty(value)
            .map_err(|error| Error::request(format!("cannot write JSON: {error}")))?;
        terminal::print(&(json + "\n"))
    }
}
