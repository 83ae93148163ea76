//! Claude Desktop, which has MCP and nothing else.

use std::path::PathBuf;

use crate::install::{Entry, InstallEnv, Os, Part, Setup};

const FILE: &str = "claude_desktop_config.json";

pub(crate) const SETUP: Setup = Setup {
    name: "claude-desktop",
    programs: &["claude-desktop"],
    folder,
    entries: |site| match site.project {
        Some(_) => Vec::new(),
        None => vec![Entry::server(folder(site).join(FILE), site.mcp_entry())],
    },
    steps: &[(
        Part::Base,
        "Quit and reopen Claude Desktop. It sees the repositories that `postil add` or `postil scan` has registered.",
    )],
};

fn folder(site: &InstallEnv) -> PathBuf {
    let usual = site.app_settings().join("Claude");
    site.variable("CLAUDE_USER_DATA_DIR").map(PathBuf::from).unwrap_or_else(|| {
        // Of the places that builds have used, the one in use has the newest settings.
        let changed = |folder: &PathBuf| {
            folder.join(FILE).metadata().or(folder.metadata()).and_then(|meta| meta.modified()).ok()
        };
        let stores = if site.os == Os::Windows { store_folders(site) } else { Vec::new() };
        stores.into_iter().chain([usual.clone()]).max_by_key(changed).unwrap_or(usual)
    })
}

fn store_folders(site: &InstallEnv) -> Vec<PathBuf> {
    let local = site.folder("LOCALAPPDATA", "AppData/Local");
    let packages = |name: &str| {
        std::fs::read_dir(local.join(name)).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    packages("Claude-Data")
        .chain(packages("Packages").map(|package| package.join("LocalCache/Roaming/Claude")))
        .filter(|folder| folder.is_dir())
        .collect()
}
