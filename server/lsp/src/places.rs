//! A file as it is now, or as a commit left it. The latter's URI is `postil://SHA/absolute/path`.

use std::path::{Path, PathBuf};

use postil_engine::{Oid, Repo, Result};
use tower_lsp::lsp_types::Url;

use crate::documents::file_of;

const SCHEME: &str = "postil";

#[derive(Clone)]
pub(crate) struct Place {
    /// It also chooses the repository, and need not exist any more.
    pub file: PathBuf,
    pub revision: Option<Oid>,
}

impl Place {
    pub(crate) fn of(uri: &Url) -> Option<Self> {
        if uri.scheme() != SCHEME {
            return Some(Self { file: file_of(uri)?, revision: None });
        }
        let file = file_of(&Url::parse(&format!("file://{}", uri.path())).ok()?)?;
        Some(Self { file, revision: Some(Oid::from_hex(uri.host_str()?)?) })
    }

    /// Asks the repository as it was at this place's revision.
    pub(crate) fn ask<T>(&self, repo: &Repo, question: impl FnOnce(&Repo) -> Result<T>) -> Result<T> {
        match self.revision {
            Some(sha) => question(&repo.at_revision(&sha.to_string())?),
            None => question(repo),
        }
    }
}

pub(crate) fn revision_uri(sha: Oid, file: &Path) -> Option<String> {
    Some(format!("{SCHEME}://{sha}{}", Url::from_file_path(file).ok()?.path()))
}
