//! Cursor, through its own hooks or Claude Code's.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text, unwrapped};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Os, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    takes_advice: |kind| matches!(kind, EventKind::SessionStart { .. } | EventKind::AfterTool(..)),
    notice_field: Some("user_message"),
    sample_edit: Some(|file| {
        let input = json!({"file_path": file, "content": "x"});
        json!({"hook_event_name": "preToolUse", "conversation_id": "trial", "tool_name": "Write", "tool_input": input})
    }),
};

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let name = text(payload, &["hook_event_name"])?;
    let tool = || tool::of(payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_input"]);
    let kind = match name.to_lowercase().as_str() {
        "sessionstart" => EventKind::SessionStart(Start::Plain),
        "beforesubmitprompt" | "userpromptsubmit" => EventKind::Prompt(text(payload, &["prompt"])?),
        "pretooluse" => EventKind::BeforeTool(tool()),
        "posttoolusefailure" if payload["failure_type"] == "permission_denied" => return None,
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
    // A command that reaches its time limit goes on in the background, and is reported with a zero.
    let times = payload["duration"].as_f64().zip(payload["tool_input"]["timeout"].as_f64());
    let is_unfinished = payload["is_interrupt"] == true
        || payload["failure_type"] == "timeout"
        || times.is_some_and(|(taken, limit)| limit > 0.0 && taken >= limit);
    let passed =
        if error.is_some() { Some(false) } else { result["exitCode"].as_i64().map(|code| code == 0) };
    Outcome {
        passed: passed.filter(|_| !is_unfinished),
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

/// On Windows it stands after a pipe, with or without a `&` before it. A failure blocks nothing.
fn command(site: &InstallEnv) -> String {
    match (&site.project, site.os) {
        // The one form that every system runs.
        (Some(_), _) => "postil hook cursor".into(),
        (None, Os::Windows) => {
            let (variable, program) = site.powershell_program();
            let encoding = "$OutputEncoding = [Text.UTF8Encoding]::new($false); ";
            format!("Invoke-Command {{ {encoding}{variable}$input | & {program} hook cursor }}")
        }
        (None, _) => site.grouped_hook("cursor", "{}"),
    }
}

/// On Windows it doubles each `'` for a kind of string in which PowerShell does not undo that.
pub(crate) fn without_doubled_quotes(payload: &[u8]) -> Option<Value> {
    let payload = String::from_utf8_lossy(payload);
    let is_doubled = payload.contains("''") && !payload.replace("''", "").contains('\'');
    serde_json::from_str(&payload.replace("''", "'")).ok().filter(|_| is_doubled)
}

fn entries(site: &InstallEnv) -> Vec<Entry> {
    const EVENTS: &[(&str, &str)] = &[
        ("sessionStart", ""),
        ("beforeSubmitPrompt", ""),
        ("preToolUse", "Write|Delete|Shell"),
        ("postToolUse", "Write|Delete|Shell|Read"),
        ("postToolUseFailure", "Shell"),
        ("afterFileEdit", ""),
        ("stop", ""),
    ];
    let folder = site.either(".cursor", (SETUP.folder)(site));
    let hooks = EVENTS.iter().map(|(event, tools)| {
        let mut hook = json!({"command": command(site), "timeout": HOOK_TIMEOUT_SECONDS});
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
