use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },
    #[error("cannot create the data folder {}: {cause}", path.display())]
    DataFolder { path: PathBuf, cause: std::io::Error },
    #[error("cannot use the journal: {0}")]
    Journal(#[from] rusqlite::Error),
    #[error("cannot open {}: {cause}", path.display())]
    Open { path: PathBuf, cause: rusqlite::Error },
    #[error("{} was written by a newer Postil (format {found}; this one reads up to {known})", path.display())]
    NewerFormat { path: PathBuf, found: usize, known: usize },
    #[error(transparent)]
    Note(#[from] Problem),
}

impl Error {
    /// For `map_err`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

/// Something wrong in a file that a person may have edited.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize, thiserror::Error)]
#[error("{}:{line}: {message}", file.display())]
pub struct Problem {
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}
