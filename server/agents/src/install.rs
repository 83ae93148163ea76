//! Writing our entries into a client's settings, and nothing else.

mod git;
mod json_file;

use std::path::{Path, PathBuf};

use postil_engine::files;
use serde_json::{Value, json};

pub use self::git::git_hooks;
pub(crate) use self::json_file::JsonFile;

/// The MCP tools that change nothing, which a client may run without asking.
pub(crate) const READ_ONLY_TOOLS: &[&str] = &["why", "search", "show", "context", "impact", "check", "notes"];

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("{} was left alone, because {cause}", file.display())]
    Unusable { file: PathBuf, cause: String },
    #[error(transparent)]
    Engine(#[from] postil_engine::Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub mcp: bool,
    pub hooks: bool,
}

/// Where, and for whom, to install.
#[derive(Debug)]
pub struct Site {
    pub home: PathBuf,
    /// The repository's root, to write its committed settings instead of the user's.
    pub project: Option<PathBuf>,
    /// Absolute, since a client started from a desktop has no shell's PATH.
    pub binary: PathBuf,
    /// `POSTIL_HOME`, which entries must carry because some clients scrub the environment.
    pub data_folder: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
}

impl Site {
    pub(crate) fn variable(&self, name: &str) -> Option<&Path> {
        self.environment
            .iter()
            .find(|(key, value)| key == name && !value.is_empty())
            .map(|(_, value)| Path::new(value))
    }

    /// The program and data folder. A project's entries are committed, so they hold no personal path.
    fn launch(&self) -> (String, Option<String>) {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        if self.project.is_some() {
            ("postil".into(), None)
        } else {
            (text(&self.binary), self.data_folder.as_ref().map(text))
        }
    }

    pub(crate) fn mcp_entry(&self) -> Value {
        let (program, data_folder) = self.launch();
        let mut entry = json!({"command": program, "args": ["mcp"]});
        if let Some(folder) = data_folder {
            entry["env"] = json!({"POSTIL_HOME": folder});
        }
        entry
    }

    /// `|| true`, so that a missing binary never blocks the agent.
    pub(crate) fn hook_command(&self, client: &str) -> String {
        format!("{} hook {client} || true", self.program())
    }

    /// For a shell.
    pub(crate) fn program(&self) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let (program, data_folder) = self.launch();
        let variable =
            data_folder.map(|folder| format!("POSTIL_HOME={} ", quote(&folder))).unwrap_or_default();
        format!("{variable}{}", quote(&program))
    }
}

#[derive(Debug)]
pub struct FileChange {
    pub file: PathBuf,
    /// `None` if there was no such file.
    pub before: Option<String>,
    /// `None` to delete it.
    pub after: Option<String>,
    pub is_executable: bool,
}

impl FileChange {
    /// Returns the backup that it made in `backups`, if there was a file to back up.
    pub fn apply(&self, backups: &Path) -> Result<Option<PathBuf>, InstallError> {
        let write = || {
            let name = self.file.file_name().unwrap_or_default().to_string_lossy();
            let mut backup = None;
            if let Some(before) = &self.before {
                for number in 1.. {
                    let path =
                        backup.insert(backups.join(format!("{}.{number}", name.trim_start_matches('.'))));
                    if files::create(path, before.as_bytes())? {
                        break;
                    }
                }
            }
            match &self.after {
                Some(after) => files::replace(&self.file, after.as_bytes())?,
                None => files::remove(&self.file)?,
            }
            if self.is_executable {
                files::make_executable(&self.file)?;
            }
            postil_engine::Result::Ok(backup)
        };
        Ok(write()?)
    }

    pub fn diff(&self) -> Vec<String> {
        postil_engine::text::diff(
            self.before.as_deref().unwrap_or_default(),
            self.after.as_deref().unwrap_or_default(),
        )
    }
}
