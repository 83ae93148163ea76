//! What was installed, kept in the data folder. Without it, installing and removing still work, only less exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use postil_engine::{Result, files};
use serde::{Deserialize, Serialize};

use super::InstallEnv;

const FILE: &str = "installs.json";

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Ledger {
    pub installs: Vec<Install>,
    pub originals: BTreeMap<PathBuf, Original>,
    /// The hash of each file that is ours alone, as we wrote it.
    pub written: BTreeMap<PathBuf, String>,
    /// Those that we made, to be removed once empty.
    pub folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Install {
    pub client: String,
    pub version: String,
    pub site: InstallEnv,
    /// The entries that were put in at some time. One that is missing now was removed on purpose.
    pub entries: BTreeSet<String>,
}

/// A file before it had any entry of ours.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Original {
    /// `None` if there was no such file.
    pub backup: Option<PathBuf>,
    /// The hash of the file less our entries. While that holds, nobody else has changed it.
    pub rest: String,
}

pub(super) fn hash(text: Option<&str>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.unwrap_or_default().as_bytes()))
}

impl Install {
    pub(super) fn is(&self, client: &str, site: &InstallEnv) -> bool {
        self.client == client
            && self.site.project == site.project
            && (client != "git" || self.is_in_repository_of(site))
    }

    /// A hook manager may have moved the hooks folder since.
    fn is_in_repository_of(&self, site: &InstallEnv) -> bool {
        let own =
            self.site.git_folders.as_ref().map(|folders| &folders.common).or(self.site.git_hooks.as_ref());
        self.site.git_hooks == site.git_hooks
            || own
                .zip(site.git_folders.as_ref())
                .is_some_and(|(own, now)| *own == now.common || *own == now.common.join("hooks"))
    }
}

impl Ledger {
    pub(super) fn read(data_folder: &Path) -> Self {
        std::fs::read(data_folder.join(FILE))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub(super) fn write(&self, data_folder: &Path) -> Result<()> {
        let json = serde_json::to_vec_pretty(self)
            .map_err(|error| postil_engine::Error::request(format!("cannot record the install: {error}")))?;
        Ok(files::replace(&data_folder.join(FILE), &json)?)
    }

    pub(super) fn install(&self, client: &str, site: &InstallEnv) -> Option<&Install> {
        self.installs.iter().find(|install| install.is(client, site))
    }
}
