//! Claude Code's hook payloads and settings files.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Part, READ_ONLY_TOOLS, Setup, skills};
use crate::tool;

/// Each event, with the tools that it is wanted for. `Delete` is Cursor's, which runs these too.
const EVENTS: &[(&str, &str)] = &[
    ("SessionStart", ""),
    ("UserPromptSubmit", ""),
    ("PreToolUse", "Edit|MultiEdit|Write|NotebookEdit|Delete|Bash|PowerShell|Monitor"),
    ("PostToolUse", "Edit|MultiEdit|Write|NotebookEdit|Delete|Bash|PowerShell|Read"),
    ("PostToolUseFailure", "Bash|PowerShell"),
    ("Stop", ""),
    ("SessionEnd", ""),
];

pub(super) const DIALECT: Dialect = Dialect {
    parse: |payload, _| parse(payload, outcome),
    reply,
    takes_advice: |kind| *kind != EventKind::Stop,
    notice_field: Some("systemMessage"),
    sample_edit: Some(|file| {
        let input = json!({"file_path": file, "content": "x"});
        json!({"hook_event_name": "PreToolUse", "session_id": "trial", "tool_name": "Write", "tool_input": input})
    }),
};

/// Other clients have copied this shape, and differ in how a tool's outcome looks.
pub(super) fn parse(payload: &Value, outcome: fn(&Value) -> Outcome) -> Option<Event> {
    let name = text(payload, &["hook_event_name"])?;
    let tool = || tool::of(payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_input"]);
    let kind = match name.as_str() {
        "SessionStart" => EventKind::SessionStart(match payload["source"].as_str() {
            Some("clear") => Start::Cleared,
            Some("compact") => Start::Compacted,
            _ => Start::Plain,
        }),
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
        || !response["backgroundTaskId"].is_null()
        // Neither says how its command ended.
        || matches!(payload["tool_name"].as_str(), Some("Monitor" | "exec"));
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

pub(crate) const SETUP: Setup = Setup {
    name: "claude-code",
    programs: &["claude"],
    folder: |site| site.folder("CLAUDE_CONFIG_DIR", ".claude"),
    entries,
    steps: &[(Part::Base, "Start a new session of Claude Code.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let folder = site.either(".claude", (SETUP.folder)(site));
    let (settings, mut server) = (folder.join("settings.json"), site.mcp_entry());
    // Otherwise the tools' descriptions are withheld until the model searches for them.
    server["alwaysLoad"] = true.into();
    let servers = site
        .either(".mcp.json", site.variable("CLAUDE_CONFIG_DIR").unwrap_or(&site.home).join(".claude.json"));
    let mut entries = vec![Entry::server(servers, server)];
    entries.extend(
        READ_ONLY_TOOLS
            .iter()
            .map(|tool| Entry::item(&settings, "permissions", "allow", format!("mcp__postil__{tool}"))),
    );
    // On Windows too it runs hooks in Git's bash.
    entries.extend(Entry::hook_groups(
        &settings,
        EVENTS,
        &site.grouped_hook("claude-code", ""),
        HOOK_TIMEOUT_SECONDS,
    ));
    entries.extend(skills::in_folder(&folder.join("skills")));
    entries
}
