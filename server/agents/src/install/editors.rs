//! VS Code's MCP settings and the Neovim plugin.

use super::{Entry, InstallEnv, Os, Part, Setup};

const NEOVIM_HELP: &str = include_str!("../../../../extensions/neovim/doc/postil.txt");
const NEOVIM_MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/neovim_modules.rs"));

pub(super) const VSCODE: Setup = Setup {
    name: "vscode",
    programs: &["code"],
    folder: |site| site.app_settings().join("Code/User"),
    entries: |site| {
        let mut server = site.mcp_entry();
        server["type"] = "stdio".into();
        vec![Entry::server_under(
            "servers",
            site.either(".vscode/mcp.json", (VSCODE.folder)(site).join("mcp.json")),
            server,
        )]
    },
    steps: &[],
};

pub(super) const NEOVIM: Setup = Setup {
    name: "neovim",
    programs: &["nvim"],
    folder: |site| site.xdg_config().join("nvim"),
    entries: neovim,
    steps: &[(
        Part::Base,
        "Restart Neovim. `:checkhealth postil` checks it, and `:help postil` is the manual.",
    )],
};

/// A package of its own, which Neovim loads with no line in the user's configuration.
fn neovim(site: &InstallEnv) -> Vec<Entry> {
    if site.project.is_some() {
        return Vec::new();
    }
    let name = site.variable("NVIM_APPNAME").map_or("nvim".into(), |name| name.to_string_lossy());
    let data = match (site.os, site.variable("XDG_DATA_HOME")) {
        (Os::Windows, None) => site.folder("LOCALAPPDATA", "AppData/Local").join(format!("{name}-data")),
        (Os::Windows, Some(folder)) => folder.join(format!("{name}-data")),
        _ => site.folder("XDG_DATA_HOME", ".local/share").join(&*name),
    };
    let (program, data_folder) = site.launch();
    let variables =
        data_folder.map(|folder| format!(", cmd_env = {{ POSTIL_HOME = {folder:?} }}")).unwrap_or_default();
    let start = format!(
        "-- Written by `postil install neovim`.\nrequire('postil').setup({{ cmd = {{ {program:?}, 'lsp' }}{variables} }})\n"
    );
    let files = NEOVIM_MODULES
        .iter()
        .chain(&[("doc/postil.txt", NEOVIM_HELP)])
        .map(|(name, text)| (*name, (*text).to_owned()))
        .chain([("plugin/postil.lua", start), ("doc/tags", help_tags())]);
    files
        .map(|(name, text)| {
            Entry::file(Part::Base, data.join("site/pack/postil/start/postil").join(name), text)
        })
        .collect()
}

/// As `:helptags` would write them.
fn help_tags() -> String {
    let mut tags: Vec<&str> = NEOVIM_HELP
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('*')?.strip_suffix('*'))
        .filter(|tag| !tag.is_empty())
        .collect();
    tags.sort_unstable();
    tags.iter().map(|tag| format!("{tag}\tpostil.txt\t/*{tag}*\n")).collect()
}
