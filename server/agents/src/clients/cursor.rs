//! Cursor, through its own hooks or Claude Code's.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text, unwrapped};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    takes_advice: |kind| matches!(kind, EventKind::SessionStart { .. } | EventKind::AfterTool(..)),
    notice_field: Some("user_message"),
};

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let name = text(payload, &["hook_event_name"])?;
    let tool = || tool::of(payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_input"]);
    let kind = match name.to_lowercase().as_str() {
        "sessionstart" => EventKind::SessionStart(Start::Plain),
        "beforesubmitprompt" | "userpromptsubmit" => EventKind::Prompt(text(payload, &["prompt"])?),
        "pretooluse" => EventKind::BeforeTool(tool()),
        "posttooluse" | "posttoolusefailure" => EventKind::AfterTool(tool(), outcome(payload)),
        "afterfileedit" => EventKind::AfterTool(tool::of("edit", payload), Outcome::default()),
        "stop" | "sessionend" => EventKind::Stop,
        _ => return None,
    };
    let folder = folder(&[&payload["cwd"], &payload["workspace_roots"][0]]);
    Some(Event {
        name,
        session: text(payload, &["conversation_id", "session_id"])?,
        subagent: None,
        folder,
        kind,
    })
}

fn outcome(payload: &Value) -> Outcome {
    let (result, error) = (unwrapped(&payload["tool_output"]), text(payload, &["error_message"]));
    Outcome {
        passed: (payload["is_interrupt"] != true)
            .then(|| error.is_none() && result["exitCode"].as_i64().unwrap_or(0) == 0),
        output: error.unwrap_or_else(|| {
            ["output", "stdout", "stderr"].map(|key| result[key].as_str().unwrap_or_default()).join("\n")
        }),
        original: None,
    }
}

/// Anything but JSON blocks the tool.
fn reply(_: &Event, say: Say) -> Output {
    match say {
        Say::Nothing => json!({}),
        Say::Advice(text) => json!({"additional_context": text}),
        Say::Deny(text) => json!({"permission": "deny", "user_message": text, "agent_message": text}),
    }
    .into()
}

pub(crate) const SETUP: Setup = Setup {
    name: "cursor",
    programs: &["cursor", "cursor-agent"],
    folder: |site| site.home.join(".cursor"),
    entries,
    steps: &[(Part::Base, "Restart Cursor, and see that postil is switched on in its MCP settings.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    const EVENTS: &[(&str, &str)] = &[
        ("sessionStart", ""),
        ("beforeSubmitPrompt", ""),
        ("preToolUse", "Write|Shell"),
        ("postToolUse", "Write|Shell|Read"),
        ("postToolUseFailure", "Shell"),
        ("afterFileEdit", ""),
        ("stop", ""),
    ];
    let folder = site.either(".cursor", (SETUP.folder)(site));
    let hooks = EVENTS.iter().map(|(event, tools)| {
        let mut hook = json!({"command": site.hook("cursor", "{}"), "timeout": HOOK_TIMEOUT_SECONDS});
        if !tools.is_empty() {
            hook["matcher"] = (*tools).into();
        }
        Entry::versioned_hook(&folder.join("hooks.json"), event, hook)
    });
    hooks
        .chain([Entry::server(folder.join("mcp.json"), site.mcp_entry())])
        .chain(skills::in_folder(&folder.join("skills")))
        .collect()
}
