use std::path::PathBuf;

use crate::Oid;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not inside a git repository", .0.display())]
    NotARepository(PathBuf),
    #[error("git does not trust {}, which belongs to another user", .0.display())]
    Untrusted(PathBuf),
    #[error("git object {0} is missing")]
    Missing(Oid),
    #[error("git object {0} is damaged")]
    Damaged(Oid),
    #[error("no commit is named `{0}`")]
    UnknownRevision(String),
    #[error("cannot read the repository: {0}")]
    Read(String),
    #[error("`git {command}` failed: {cause}")]
    Program { command: String, cause: String },
}

impl Error {
    pub(crate) fn read(cause: impl std::fmt::Display) -> Self {
        Self::Read(format!("{cause:#}"))
    }
}
