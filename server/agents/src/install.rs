//! Writing our entries into a client's settings, and nothing else.

mod editors;
mod entry;
mod git;
mod helix;
mod installer;
mod json_file;
mod ledger;
mod service;
mod site;
pub(crate) mod skills;
mod toml_file;

use std::path::PathBuf;

pub(crate) use self::entry::Entry;
pub use self::entry::Launch;
pub use self::installer::{Action, FileChange, Installer, Plan, Presence};
pub use self::site::{GitFolders, InstallEnv, Os};
use crate::clients;

/// The MCP tools that change nothing, which a client may run without asking.
pub(crate) const READ_ONLY_TOOLS: &[&str] = &["why", "search", "show", "context", "impact", "check", "notes"];
pub(crate) const HOOK_TIMEOUT_SECONDS: u32 = 5;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("{} was left alone, because {cause}", file.display())]
    Unusable { file: PathBuf, cause: String },
    #[error(transparent)]
    Engine(#[from] postil_engine::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// What a plain `install` gives: for an agent, the MCP server.
    Base,
    Hooks,
    Skills,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Base, Self::Hooks, Self::Skills];
}

/// Something that `install` can connect.
pub struct Setup {
    pub name: &'static str,
    /// Its programs, any of which on PATH shows that it is installed.
    pub(crate) programs: &'static [&'static str],
    /// Where it keeps the user's settings, which also shows that.
    pub(crate) folder: fn(&InstallEnv) -> PathBuf,
    /// All that we would write. None, if it has no settings of that kind.
    pub(crate) entries: fn(&InstallEnv) -> Vec<Entry>,
    /// What the user has to do afterwards, by the part that calls for it.
    pub(crate) steps: &'static [(Part, &'static str)],
}

const SETUPS: &[&Setup] = &[
    &clients::claude_code::SETUP,
    &clients::claude_desktop::SETUP,
    &clients::cursor::SETUP,
    &clients::codex::SETUP,
    &clients::gemini::SETUP,
    &clients::copilot::SETUP,
    &clients::opencode::SETUP,
    &clients::windsurf::SETUP,
    &clients::cline::SETUP,
    &clients::antigravity::SETUP,
    &editors::VSCODE,
    &editors::NEOVIM,
    &helix::SETUP,
    &git::SETUP,
    &service::SETUP,
];

impl Setup {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        SETUPS.iter().copied()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|setup| setup.name == name)
    }

    /// Whether the user has this agent or editor.
    pub fn is_found(&self, site: &InstallEnv) -> bool {
        // Another client may keep its own folder inside this one's.
        let (folder, is_anothers) =
            ((self.folder)(site), |path: PathBuf| Self::all().any(|other| (other.folder)(site) == path));
        let is_in_use = || {
            std::fs::read_dir(&folder).into_iter().flatten().flatten().any(|entry| !is_anothers(entry.path()))
        };
        !self.programs.is_empty()
            && (is_in_use() || self.programs.iter().any(|program| site.find_program(program).is_some()))
    }

    pub fn offers(&self, site: &InstallEnv, part: Part) -> bool {
        (self.entries)(site).iter().any(|entry| entry.part == part)
    }

    /// Whether the user's hooks are there, and yet the client will skip them.
    pub fn awaits_trust(&self, site: &InstallEnv) -> bool {
        self.name == "codex" && clients::codex::awaits_trust(site)
    }

    pub fn steps(&self, site: &InstallEnv, parts: &[Part]) -> impl Iterator<Item = &'static str> {
        let of_git = (self.name == "git").then(|| git::step(site)).flatten();
        self.steps.iter().filter(|(part, _)| parts.contains(part)).map(|(_, step)| *step).chain(of_git)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(client: &str, os: Os) -> Vec<String> {
        let environment =
            [("APPDATA".into(), "/h/Roaming".into()), ("LOCALAPPDATA".into(), "/h/Local".into())].into();
        let site = InstallEnv {
            os,
            home: "/h".into(),
            project: None,
            git_hooks: None,
            git_folders: None,
            binary: "/it's/postil".into(),
            data_folder: None,
            environment,
        };
        let texts = |entry: Entry| {
            format!(
                "{} {}",
                entry.file.display().to_string().replace('\\', "/"),
                entry.put_in(None).unwrap().unwrap()
            )
        };
        (Setup::named(client).unwrap().entries)(&site).into_iter().map(texts).collect()
    }

    #[test]
    fn each_system_has_its_own_places_and_shell() {
        for (client, os, expected) in [
            ("claude-desktop", Os::Linux, "/h/.config/Claude/claude_desktop_config.json"),
            ("claude-desktop", Os::MacOs, "/h/Library/Application Support/Claude/claude_desktop_config.json"),
            ("claude-desktop", Os::Windows, "/h/Roaming/Claude/claude_desktop_config.json"),
            ("vscode", Os::MacOs, "/h/Library/Application Support/Code/User/mcp.json"),
            ("helix", Os::MacOs, "/h/.config/helix/languages.toml"),
            ("neovim", Os::Windows, "/h/Local/nvim-data/site/pack/postil/start/postil/plugin/postil.lua"),
            ("service", Os::MacOs, "<string>/it's/postil</string><string>watch</string>"),
            ("cline", Os::Windows, "PreToolUse.ps1 \u{feff}try { & '/it''s/postil' hook cline;"),
        ] {
            assert!(files(client, os).iter().any(|file| file.contains(expected)), "{expected}");
        }
    }
}
