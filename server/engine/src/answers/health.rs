//! What `doctor` asks of the data folder and of a repository. It mends nothing.

use std::path::PathBuf;

use postil_memory::{files, sqlite};

use crate::base::{Error, Result};
use crate::index::{CodeIndex, Repo, Unparsed, has_current_code, is_up_to_date};
use crate::notes::Notes;
use crate::worktree::{Caller, Engine};

pub struct Health {
    pub index: IndexHealth,
    /// Whether `--author me` and the binding of commits can tell who the user is.
    pub has_identity: bool,
    pub unparsed: Unparsed,
    /// Such as a broken note file.
    pub warnings: Vec<String>,
}

pub enum IndexHealth {
    Current { commits: usize },
    Behind,
    Damaged(PathBuf),
}

/// Fails unless it can be written to and its journal is sound.
pub(crate) fn check_data_folder(engine: &Engine) -> Result<()> {
    engine.data().create()?;
    let trial = engine.data().path().join(format!("trial-{}", std::process::id()));
    files::replace(&trial, b"trial")?;
    files::remove(&trial)?;
    Ok(engine.journal(Caller::Person)?.verify()?)
}

pub(crate) fn check_health(repo: &Repo) -> Result<Health> {
    // Those about settings are told apart.
    repo.take_warnings();
    let inspect = || {
        repo.index()?.verify()?;
        let is_current = repo.head_id().is_none() || (is_up_to_date(repo)? && has_current_code(repo)?);
        Ok(if is_current {
            IndexHealth::Current { commits: repo.index()?.indexed_commits()? }
        } else {
            IndexHealth::Behind
        })
    };
    let index = match inspect() {
        Err(Error::Index(cause)) if sqlite::is_damaged(&cause) => {
            IndexHealth::Damaged(crate::index::index_file(repo.engine.data(), repo.id()))
        }
        outcome => outcome?,
    };
    Notes::of(repo).all();
    repo.warn_of_stranded_notes()?;
    let has_identity = repo.git.config("user.email").is_some() || !repo.settings.identity.emails.is_empty();
    let unparsed = CodeIndex::as_it_stands(repo).unparsed().unwrap_or_default();
    Ok(Health { index, has_identity, unparsed, warnings: repo.take_warnings() })
}
