//! What `doctor` asks of the data folder and of a repository. It mends nothing.

use std::path::PathBuf;

use postil_memory::{files, sqlite};

use crate::{Caller, Engine, Error, Repo, Result};

pub struct Health {
    pub index: IndexHealth,
    /// Whether `--author me` and the binding of commits can tell who the user is.
    pub has_identity: bool,
    /// Such as a broken note file.
    pub warnings: Vec<String>,
}

pub enum IndexHealth {
    Current { commits: usize },
    Behind,
    Damaged(PathBuf),
}

impl Engine {
    /// Fails unless it can be written to and its journal is sound.
    pub fn check_data_folder(&self) -> Result<()> {
        self.data().create()?;
        let trial = self.data().path().join(format!("trial-{}", std::process::id()));
        files::replace(&trial, b"trial")?;
        files::remove(&trial)?;
        Ok(self.journal(Caller::Person)?.verify()?)
    }
}

impl Repo {
    pub fn health(&self) -> Result<Health> {
        // Those about settings are told apart.
        self.take_warnings();
        let inspect = || {
            sqlite::verify(&self.index()?.db)?;
            let is_current =
                self.head_id().is_none() || (self.is_up_to_date()? && self.has_current_code()?);
            Ok(if is_current {
                IndexHealth::Current { commits: self.indexed_commits()? }
            } else {
                IndexHealth::Behind
            })
        };
        let index = match inspect() {
            Err(Error::Index(cause)) if sqlite::is_damaged(&cause) => {
                IndexHealth::Damaged(self.engine.data().index(self.id()))
            }
            outcome => outcome?,
        };
        self.notes().all();
        let has_identity =
            self.git.config("user.email").is_some() || !self.settings.identity.emails.is_empty();
        Ok(Health { index, has_identity, warnings: self.take_warnings() })
    }
}
