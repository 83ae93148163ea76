//! Where an install goes, and how its entries name this program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    Linux,
    MacOs,
    Windows,
}

impl Os {
    pub const CURRENT: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::MacOs,
        _ => Self::Linux,
    };
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct InstallEnv {
    pub os: Os,
    pub home: PathBuf,
    /// The repository's root, to write its committed settings instead of the user's.
    pub project: Option<PathBuf>,
    /// The hooks folder of the repository at hand.
    pub git_hooks: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git_folders: Option<GitFolders>,
    /// Absolute, since a client started from a desktop has no shell's PATH.
    pub binary: PathBuf,
    /// Given if the environment chose it, because some clients scrub the environment.
    pub data_folder: Option<PathBuf>,
    /// Those of [`Self::VARIABLES`] that are set.
    pub environment: BTreeMap<String, PathBuf>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct GitFolders {
    pub root: PathBuf,
    /// The git directory that all worktrees share.
    pub common: PathBuf,
}

impl InstallEnv {
    /// For the hooks of a repository.
    pub fn with_git(self, repo: &postil_engine::Repo) -> postil_engine::Result<Self> {
        let folders = GitFolders { root: repo.root().to_owned(), common: repo.common_dir().to_owned() };
        Ok(Self { git_hooks: Some(repo.hooks_folder()?), git_folders: Some(folders), ..self })
    }

    /// What decides where clients and their settings are.
    pub const VARIABLES: &[&str] = &[
        "APPDATA",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_USER_DATA_DIR",
        "CLINE_DATA_DIR",
        "CLINE_DIR",
        "CODEX_HOME",
        "COPILOT_HOME",
        "GEMINI_CLI_HOME",
        "LOCALAPPDATA",
        "NVIM_APPNAME",
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_DIR",
        "PATH",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ];

    pub(crate) fn variable(&self, name: &str) -> Option<&Path> {
        debug_assert!(Self::VARIABLES.contains(&name));
        self.environment.get(name).map(PathBuf::as_path).filter(|value| !value.as_os_str().is_empty())
    }

    /// The folder that a variable names, or else this one in the home folder.
    pub(crate) fn folder(&self, variable: &str, in_home: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.home.join(in_home), Path::to_owned)
    }

    pub(crate) fn xdg_config(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME", ".config")
    }

    /// Where desktop applications keep their settings.
    pub(crate) fn app_settings(&self) -> PathBuf {
        match self.os {
            Os::Linux => self.xdg_config(),
            Os::MacOs => self.home.join("Library/Application Support"),
            Os::Windows => self.folder("APPDATA", "AppData/Roaming"),
        }
    }

    /// A path in the project, or the user's counterpart.
    pub(crate) fn either(&self, in_project: &str, of_user: PathBuf) -> PathBuf {
        self.project.as_ref().map_or(of_user, |root| root.join(in_project))
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let suffixes: &[&str] = if self.os == Os::Windows { &[".exe", ".cmd"] } else { &[""] };
        std::env::split_paths(self.variable("PATH")?)
            .filter(|folder| folder.is_absolute())
            .flat_map(|folder| suffixes.iter().map(move |suffix| folder.join(format!("{name}{suffix}"))))
            .find(|path| path.is_file())
    }

    /// The program and data folder. A project's entries are committed, so they hold no personal path.
    pub(crate) fn launch(&self) -> (String, Option<String>) {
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

    /// For a POSIX shell.
    pub(crate) fn program(&self) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let (program, data_folder) = self.launch();
        let variable =
            data_folder.map(|folder| format!("POSTIL_HOME={} ", quote(&folder))).unwrap_or_default();
        format!("{variable}{}", quote(&program))
    }

    /// A missing binary must never block the agent, so a failure ends well and prints `neutral`.
    pub(crate) fn posix_hook(&self, words: &str, neutral: &str) -> String {
        let otherwise = if neutral.is_empty() { "true".to_owned() } else { format!("echo '{neutral}'") };
        format!("{} hook {words} || {otherwise}", self.program())
    }

    /// Cursor appends a here-document to the command, which must reach the program and not its fallback.
    pub(crate) fn grouped_hook(&self, words: &str, neutral: &str) -> String {
        format!("{{ {}; }}", self.posix_hook(words, neutral))
    }

    /// For PowerShell: what sets the data folder, and the program.
    pub(crate) fn powershell_program(&self) -> (String, String) {
        let (program, data_folder) = self.launch();
        let variable =
            data_folder.map(|folder| format!("$env:POSTIL_HOME = {}; ", powershell_quoted(&folder)));
        (variable.unwrap_or_default(), powershell_quoted(&program))
    }

    pub(crate) fn powershell_hook(&self, words: &str, neutral: &str) -> String {
        let ((variable, program), neutral) = (self.powershell_program(), powershell_quoted(neutral));
        format!(
            "{variable}try {{ & {program} hook {words}; exit $LASTEXITCODE }} catch {{ {neutral}; exit 0 }}"
        )
    }

    /// For a client that runs hooks in the platform's own shell.
    pub(crate) fn hook(&self, words: &str, neutral: &str) -> String {
        if self.os == Os::Windows {
            self.powershell_hook(words, neutral)
        } else {
            self.posix_hook(words, neutral)
        }
    }
}

/// PowerShell takes the typographic single quotes for plain ones.
fn powershell_quoted(word: &str) -> String {
    let doubled = word.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c))));
    format!("'{}'", doubled.collect::<String>())
}
