//! One thing of ours in one file, and how it goes in and comes out.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json_file::JsonFile;
use super::{Part, git, helix, toml_file};

/// A file's new text, or why it cannot be edited. `None` is no file.
pub(super) type Edited = Result<Option<String>, String>;

pub(crate) struct Entry {
    pub part: Part,
    pub file: PathBuf,
    pub(super) shape: Shape,
}

pub(super) enum Shape {
    /// JSON: `UNDER.postil`.
    Server {
        under: &'static str,
        value: Value,
    },
    /// JSON: an item of the list `UNDER.KEY`.
    Item {
        under: &'static str,
        key: &'static str,
        value: Value,
    },
    /// JSON: an item of the list `UNDER.EVENT`, which replaces any older one of ours. A null only takes that out.
    /// With an empty `under`, the lists are at the top.
    Hook {
        under: &'static str,
        event: &'static str,
        value: Value,
        needs_version: bool,
    },
    /// TOML: `[mcp_servers.postil]`.
    TomlServer(Value),
    Helix(helix::Languages),
    /// A line in one of git's hooks. `None` where an earlier one must go.
    ScriptLine(Option<String>),
    Lefthook {
        hook: &'static str,
        command: String,
    },
    File {
        text: String,
        is_executable: bool,
    },
}

/// What an installed entry starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Launch {
    Program { words: Vec<String>, environment: Vec<(String, String)> },
    Shell(String),
}

impl Launch {
    fn of_server(server: &Value) -> Self {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        let words = [list(&server["command"]), list(&server["args"])].concat();
        let variables = server["env"].as_object().or(server["environment"].as_object());
        Self::Program {
            words: words.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            environment: variables
                .into_iter()
                .flatten()
                .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
                .collect(),
        }
    }
}

impl Entry {
    pub(crate) fn server(file: PathBuf, value: Value) -> Self {
        Self::server_under("mcpServers", file, value)
    }

    pub(crate) fn server_under(under: &'static str, file: PathBuf, value: Value) -> Self {
        Self { part: Part::Base, file, shape: Shape::Server { under, value } }
    }

    pub(crate) fn toml_server(file: PathBuf, value: Value) -> Self {
        Self { part: Part::Base, file, shape: Shape::TomlServer(value) }
    }

    pub(crate) fn item(file: &Path, under: &'static str, key: &'static str, value: String) -> Self {
        Self {
            part: Part::Base,
            file: file.to_owned(),
            shape: Shape::Item { under, key, value: value.into() },
        }
    }

    pub(crate) fn hook(file: &Path, under: &'static str, event: &'static str, value: Value) -> Self {
        Self {
            part: Part::Hooks,
            file: file.to_owned(),
            shape: Shape::Hook { under, event, value, needs_version: false },
        }
    }

    /// In a file that must also say `"version": 1`.
    pub(crate) fn versioned_hook(file: &Path, event: &'static str, value: Value) -> Self {
        Self {
            part: Part::Hooks,
            file: file.to_owned(),
            shape: Shape::Hook { under: "hooks", event, value, needs_version: true },
        }
    }

    /// Claude Code's layout, which others have copied. Each event comes with the tools that it is wanted for.
    pub(crate) fn hook_groups(
        file: &Path,
        events: &[(&'static str, &str)],
        command: &str,
        timeout: u32,
    ) -> Vec<Self> {
        let hooks = json!([{"type": "command", "command": command, "timeout": timeout}]);
        let group = |tools: &str| {
            if tools.is_empty() { json!({"hooks": hooks}) } else { json!({"matcher": tools, "hooks": hooks}) }
        };
        events.iter().map(|(event, tools)| Self::hook(file, "hooks", event, group(tools))).collect()
    }

    /// For a file that has its events at the top.
    pub(crate) fn at_top(mut self) -> Self {
        if let Shape::Hook { under, .. } = &mut self.shape {
            *under = "";
        }
        self
    }

    /// A file that is ours alone.
    pub(crate) fn file(part: Part, file: PathBuf, text: String) -> Self {
        Self { part, file, shape: Shape::File { is_executable: text.starts_with("#!"), text } }
    }

    /// Tells it from the other entries, in this version and later ones.
    pub(super) fn key(&self) -> String {
        match &self.shape {
            Shape::Hook { event, .. } => format!("{}#{event}", self.file.display()),
            _ => self.file.display().to_string(),
        }
    }

    pub(super) fn is_executable(&self) -> bool {
        matches!(self.shape, Shape::ScriptLine(_) | Shape::File { is_executable: true, .. })
    }

    pub(super) fn is_whole_file(&self) -> bool {
        matches!(self.shape, Shape::File { .. })
    }

    pub(super) fn put_in(&self, text: Option<&str>) -> Edited {
        match &self.shape {
            Shape::Server { under, value } => JsonFile::edit(text, |file| file.set_server(under, value)),
            Shape::Item { under, key, value } => {
                JsonFile::edit(text, |file| file.add_item(under, key, value))
            }
            Shape::Hook { under, event, value, needs_version } => JsonFile::edit(text, |file| {
                needs_version.then(|| file.set_if_absent("version", &1.into())).transpose()?;
                file.set_hook(under, event, value, !value.is_null())
            }),
            Shape::TomlServer(value) => {
                toml_file::edit(text, |file| toml_file::set_server(file, "mcp_servers", value, "env"))
            }
            Shape::Helix(languages) => toml_file::edit(text, |file| languages.put_in(file)),
            Shape::ScriptLine(line) => git::with_line(text, line.as_deref()),
            Shape::Lefthook { hook, command } => git::with_lefthook(text, hook, Some(command)),
            Shape::File { .. } if text.is_some_and(|text| !is_ours(text)) => Err("it is not Postil's".into()),
            Shape::File { text, .. } => Ok(Some(text.clone())),
        }
    }

    pub(super) fn take_out(&self, text: Option<&str>) -> Edited {
        match &self.shape {
            Shape::Server { under, .. } => JsonFile::edit(text, |file| {
                file.remove(&[under], "postil");
                Ok(())
            }),
            Shape::Item { under, key, value } => JsonFile::edit(text, |file| {
                file.remove_item(under, key, value);
                Ok(())
            }),
            Shape::Hook { under, event, value, .. } => {
                JsonFile::edit(text, |file| file.set_hook(under, event, value, false))
            }
            Shape::TomlServer(_) => toml_file::edit(text, |file| {
                toml_file::remove_server(file, "mcp_servers");
                Ok(())
            }),
            Shape::Helix(_) => toml_file::edit(text, helix::take_out),
            Shape::ScriptLine(_) => git::with_line(text, None),
            Shape::Lefthook { hook, .. } => git::with_lefthook(text, hook, None),
            Shape::File { .. } => Ok(text.filter(|text| !is_ours(text)).map(str::to_owned)),
        }
    }

    /// What the entry starts as it stands in `text`, whoever wrote it.
    pub(super) fn launch(&self, text: &str) -> Option<Launch> {
        match &self.shape {
            Shape::Server { under, .. } => JsonFile::value(text)?[under].get("postil").map(Launch::of_server),
            Shape::TomlServer(_) => toml_file::server(text, "mcp_servers").as_ref().map(Launch::of_server),
            Shape::Helix(_) => toml_file::server(text, helix::SERVERS).as_ref().map(Launch::of_server),
            Shape::Hook { under, event, .. } => {
                let file = JsonFile::value(text)?;
                let handlers = if under.is_empty() { &file } else { &file[under] }[event].as_array()?.iter();
                let mut handlers = handlers.flat_map(|item| {
                    item["hooks"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice)
                });
                handlers.find_map(our_command).map(|command| Launch::Shell(command.to_owned()))
            }
            Shape::File { is_executable: true, .. } => {
                text.lines().find(|line| is_our_command(line)).map(|line| Launch::Shell(line.to_owned()))
            }
            Shape::File { .. } if self.part == Part::Hooks => {
                crate::clients::opencode::launch_of_plugin(text)
            }
            _ => None,
        }
    }
}

fn is_ours(text: &str) -> bool {
    text.to_lowercase().contains("postil")
}

fn is_our_command(command: &str) -> bool {
    command.split_once(" hook ").is_some_and(|(program, rest)| {
        program.contains("postil") && crate::Client::names().any(|name| rest.starts_with(name))
    })
}

pub(super) fn our_command(handler: &Value) -> Option<&str> {
    let keys = if cfg!(windows) { ["powershell", "command"] } else { ["bash", "command"] };
    keys.iter().find_map(|key| handler[key].as_str()).filter(|command| is_our_command(command))
}
