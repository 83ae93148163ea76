//! Claude Code's hook payloads and settings files.

use std::path::PathBuf;

use postil_engine::{Edit, Replacement};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::event::{Event, EventKind};
use crate::install::{FileChange, InstallError, JsonFile, Parts, READ_ONLY_TOOLS, Site};

const EDIT_TOOLS: &[&str] = &["Edit", "MultiEdit", "Write", "NotebookEdit"];
const HOOK_TIMEOUT_SECONDS: u32 = 5;

#[derive(Deserialize)]
struct Payload {
    session_id: String,
    agent_id: Option<String>,
    #[serde(default)]
    cwd: PathBuf,
    hook_event_name: String,
    source: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
}

pub(crate) fn parse(payload: &[u8]) -> Result<Option<Event>, serde_json::Error> {
    let payload: Payload = serde_json::from_slice(payload)?;
    let input = &payload.tool_input;
    let kind = match payload.hook_event_name.as_str() {
        "SessionStart" => EventKind::SessionStart {
            has_forgotten: matches!(payload.source.as_deref(), Some("clear" | "compact")),
        },
        "PreToolUse" if payload.tool_name.is_some_and(|tool| EDIT_TOOLS.contains(&tool.as_str())) => {
            let Some(file) = input["file_path"].as_str().or(input["notebook_path"].as_str()) else {
                return Ok(None);
            };
            EventKind::BeforeEdit { file: file.into(), edit: edit(input) }
        }
        _ => return Ok(None),
    };
    let session =
        payload.agent_id.into_iter().fold(payload.session_id, |session, agent| format!("{session}/{agent}"));
    Ok(Some(Event { session, folder: payload.cwd, kind }))
}

fn edit(input: &Value) -> Edit {
    let replacement = |edit: &Value| {
        let (old, new) = (edit["old_string"].as_str()?.into(), edit["new_string"].as_str()?.into());
        Some(Replacement { old, new, everywhere: edit["replace_all"] == true })
    };
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    match (input["content"].as_str(), edits.iter().map(replacement).collect()) {
        (Some(content), _) => Edit::Rewrite(content.into()),
        (None, Some(replacements)) => Edit::Replace(replacements),
        (None, None) => Edit::Unknown,
    }
}

/// No `permissionDecision`: even `allow` would skip the user's own approval.
pub(crate) fn advise(event: &Event, text: &str) -> String {
    let name = match event.kind {
        EventKind::SessionStart { .. } => "SessionStart",
        EventKind::BeforeEdit { .. } => "PreToolUse",
    };
    json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}).to_string()
}

/// The file that lists MCP servers, and the one with hooks and permissions.
fn files(site: &Site) -> Result<(JsonFile, JsonFile), InstallError> {
    let (servers, settings) = match (&site.project, site.variable("CLAUDE_CONFIG_DIR")) {
        (Some(root), _) => (root.join(".mcp.json"), root.join(".claude").join("settings.json")),
        (None, Some(folder)) => (folder.join(".claude.json"), folder.join("settings.json")),
        (None, None) => (site.home.join(".claude.json"), site.home.join(".claude").join("settings.json")),
    };
    Ok((JsonFile::open(servers)?, JsonFile::open(settings)?))
}

fn permissions() -> impl Iterator<Item = Value> {
    READ_ONLY_TOOLS.iter().map(|tool| format!("mcp__postil__{tool}").into())
}

fn is_our_hook(hook: &Value) -> bool {
    hook["command"]
        .as_str()
        .is_some_and(|command| command.contains("postil") && command.contains(" hook claude-code"))
}

pub(crate) fn install(site: &Site, parts: Parts) -> Result<Vec<FileChange>, InstallError> {
    let (servers, settings) = files(site)?;
    if parts.mcp {
        let mut entry = site.mcp_entry();
        // Otherwise the tools' descriptions are withheld until the model searches for them.
        entry["alwaysLoad"] = true.into();
        servers.set(&["mcpServers"], "postil", &entry)?;
        for permission in permissions() {
            settings.add_item(&["permissions"], "allow", &permission)?;
        }
    }
    if parts.hooks {
        let hook = json!({"type": "command", "command": site.hook_command("claude-code"), "timeout": HOOK_TIMEOUT_SECONDS});
        settings.set_hook("SessionStart", Some(&json!({"hooks": [hook]})), is_our_hook)?;
        settings.set_hook(
            "PreToolUse",
            Some(&json!({"matcher": EDIT_TOOLS.join("|"), "hooks": [hook]})),
            is_our_hook,
        )?;
    }
    Ok([servers, settings].into_iter().filter_map(JsonFile::change).collect())
}

pub(crate) fn uninstall(site: &Site, parts: Parts) -> Result<Vec<FileChange>, InstallError> {
    let (servers, settings) = files(site)?;
    if parts.mcp {
        servers.remove(&["mcpServers"], "postil");
        permissions().for_each(|permission| settings.remove_item(&["permissions"], "allow", &permission));
    }
    if parts.hooks {
        for event in ["SessionStart", "PreToolUse"] {
            settings.set_hook(event, None, is_our_hook)?;
        }
    }
    Ok([servers, settings].into_iter().filter_map(JsonFile::change).collect())
}
