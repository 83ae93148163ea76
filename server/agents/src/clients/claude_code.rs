//! Claude Code's hook payloads and settings files.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, folder, text};
use crate::install::{FileChange, InstallError, JsonFile, Parts, READ_ONLY_TOOLS, Site};
use crate::tool;

const HOOK_TIMEOUT_SECONDS: u32 = 5;
/// Each event, with the tools that it is wanted for.
const EVENTS: &[(&str, &str)] = &[
    ("SessionStart", ""),
    ("UserPromptSubmit", ""),
    ("PreToolUse", "Edit|MultiEdit|Write|NotebookEdit|Bash"),
    ("PostToolUse", "Edit|MultiEdit|Write|NotebookEdit|Bash|Read"),
    ("PostToolUseFailure", "Bash"),
    ("Stop", ""),
];

pub(super) const DIALECT: Dialect = Dialect {
    parse: |payload, _| parse(payload, outcome),
    reply,
    takes_advice: |kind| *kind != EventKind::Stop,
};

/// Other clients have copied this shape, and differ in how a tool's outcome looks.
pub(super) fn parse(payload: &Value, outcome: fn(&Value) -> Outcome) -> Option<Event> {
    let name = text(payload, &["hook_event_name"])?;
    let tool = || tool::of(payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_input"]);
    let kind = match name.as_str() {
        "SessionStart" => EventKind::SessionStart {
            has_forgotten: matches!(payload["source"].as_str(), Some("clear" | "compact")),
        },
        "UserPromptSubmit" | "BeforeAgent" => EventKind::Prompt(text(payload, &["prompt"])?),
        "PreToolUse" | "BeforeTool" => EventKind::BeforeTool(tool()),
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" => EventKind::AfterTool(tool(), outcome(payload)),
        "Stop" | "AfterAgent" | "SessionEnd" => EventKind::Stop,
        _ => return None,
    };
    Some(Event {
        name,
        session: text(payload, &["session_id"])?,
        subagent: text(payload, &["agent_id"]),
        folder: folder(&[&payload["cwd"]]),
        kind,
    })
}

fn outcome(payload: &Value) -> Outcome {
    let response = &payload["tool_response"];
    let is_unfinished = payload["is_interrupt"] == true
        || response["interrupted"] == true
        || payload["tool_input"]["run_in_background"] == true
        || !response["backgroundTaskId"].is_null();
    let output = text(payload, &["error"]).unwrap_or_else(|| {
        ["stdout", "stderr"].map(|key| response[key].as_str().unwrap_or_default()).join("\n")
    });
    Outcome {
        passed: (!is_unfinished).then(|| payload["hook_event_name"] != "PostToolUseFailure"),
        original: text(response, &["originalFile"]).or((response["type"] == "create").then(String::new)),
        output,
    }
}

/// Advice has no `permissionDecision`: even `allow` would skip the user's own approval.
pub(super) fn reply(event: &Event, say: Say) -> Output {
    match say {
        Say::Nothing => Output::default(),
        Say::Advice(text) => json!({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}).into(),
        Say::Deny(text) => json!({"hookSpecificOutput": {"hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": text}}).into(),
    }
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
        for &(event, tools) in EVENTS {
            let group = if tools.is_empty() {
                json!({"hooks": [hook]})
            } else {
                json!({"matcher": tools, "hooks": [hook]})
            };
            settings.set_hook(event, Some(&group), is_our_hook)?;
        }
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
        for (event, _) in EVENTS {
            settings.set_hook(event, None, is_our_hook)?;
        }
    }
    Ok([servers, settings].into_iter().filter_map(JsonFile::change).collect())
}
