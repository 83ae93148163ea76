//! What can go wrong, and what to do about it.

use std::path::PathBuf;

use super::model::ModelError;

pub type Result<T> = std::result::Result<T, Error>;

/// A cause. [`Error::hint`] gives the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] postil_git::Error),
    #[error(transparent)]
    Memory(#[from] postil_memory::Error),
    #[error("cannot use the index: {0}")]
    Index(#[from] rusqlite::Error),
    #[error(transparent)]
    Settings(postil_memory::Problem),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("{} has no commits yet", .0.display())]
    NoCommits(PathBuf),
    #[error("{} is not registered with Postil", .0.display())]
    NotRegistered(PathBuf),
    #[error("the request was cancelled")]
    Cancelled,
    /// The request itself is at fault.
    #[error("{message}")]
    Request { message: String, hint: Option<String> },
}

impl Error {
    pub fn request(message: impl Into<String>) -> Self {
        Self::Request { message: message.into(), hint: None }
    }

    pub fn with_hint(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Request { message: message.into(), hint: Some(hint.into()) }
    }

    pub fn hint(&self) -> Option<&str> {
        use postil_git::Error as Git;
        use postil_memory::Error as Memory;
        Some(match self {
            Self::Request { hint, .. } => hint.as_deref()?,
            Self::Git(Git::NotARepository(_)) => {
                "run Postil inside a git repository, or make one with `git init`"
            }
            Self::Git(Git::Untrusted(_)) => {
                "if you trust it, add its path with `git config --global --add safe.directory`"
            }
            Self::Git(Git::Missing(_) | Git::Damaged(_)) => {
                "`git fsck` shows what is wrong, and `git fetch --refetch` may mend it"
            }
            Self::Memory(Memory::NewerFormat { .. }) => "update Postil; the file was left untouched",
            _ if self.is_damaged_journal() => "`postil doctor` says how to set the damaged journal aside",
            Self::Memory(Memory::DataFolder { .. } | Memory::Open { .. } | Memory::Journal(_))
            | Self::Index(_) => {
                "check that the data folder is writable and its disk not full, or set POSTIL_HOME to another"
            }
            Self::NoCommits(_) => "Postil reads history, so make a first commit",
            Self::NotRegistered(_) => "run `postil add` in it",
            _ => return None,
        })
    }

    /// The cause and the next step on one line.
    pub fn explain(&self) -> String {
        self.hint().map_or_else(|| self.to_string(), |hint| format!("{self}; {hint}"))
    }

    pub fn is_damaged_journal(&self) -> bool {
        use postil_memory::Error::{Journal, Open};
        matches!(self, Self::Memory(Open { cause, .. } | Journal(cause)) if postil_memory::sqlite::is_damaged(cause))
    }

    /// The settings or the data folder are at fault, and not the request or the repository.
    pub fn is_of_storage(&self) -> bool {
        matches!(self, Self::Memory(_) | Self::Index(_) | Self::Settings(_))
    }

    pub fn is_newer_format(&self) -> bool {
        matches!(self, Self::Memory(postil_memory::Error::NewerFormat { .. }))
    }

    /// There is no repository to answer from here, which a hook or an editor takes in silence.
    pub fn is_no_repository(&self) -> bool {
        matches!(
            self,
            Self::Git(postil_git::Error::NotARepository(_)) | Self::NotRegistered(_) | Self::NoCommits(_)
        )
    }
}
