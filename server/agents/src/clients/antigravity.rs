//! Antigravity, which takes advice only just before it calls the model.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, folder, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Os, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    takes_advice: |kind| *kind == EventKind::BeforeModel,
    notice_field: None,
    sample_edit: None,
};

fn parse(payload: &Value, name: Option<&str>) -> Option<Event> {
    let call = &payload["toolCall"];
    let likeliest = if call.is_null() { "PreInvocation" } else { "PreToolUse" };
    let name = name.or(payload["hookEventName"].as_str()).unwrap_or(likeliest).to_owned();
    let tool = || tool::of(call["name"].as_str().unwrap_or_default(), &call["args"]);
    let kind = match name.as_str() {
        "PreToolUse" => EventKind::BeforeTool(tool()),
        "PostToolUse" => {
            let error = text(payload, &["error"]).filter(|error| !error.is_empty());
            EventKind::AfterTool(
                tool(),
                Outcome {
                    passed: error.as_ref().map(|_| false),
                    output: error.unwrap_or_default(),
                    original: None,
                },
            )
        }
        "PreInvocation" => EventKind::BeforeModel,
        "Stop" => EventKind::Stop,
        _ => return None,
    };
    let folder = folder(&[&call["args"]["Cwd"], &payload["workspacePaths"][0]]);
    Some(Event {
        name,
        session: text(payload, &["conversationId"]).unwrap_or_default(),
        subagent: None,
        folder,
        kind,
    })
}

fn reply(event: &Event, say: Say) -> Output {
    match say {
        // For an entry that an upgrade has yet to take out. `{}` would deny, and `allow` would speak for the user.
        Say::Nothing if event.name == "PreToolUse" => json!({"decision": "ask"}),
        Say::Nothing => json!({}),
        Say::Advice(text) => json!({"injectSteps": [{"ephemeralMessage": text}]}),
        Say::Deny(text) => json!({"decision": "deny", "reason": text}),
    }
    .into()
}

pub(crate) const SETUP: Setup = Setup {
    name: "antigravity",
    programs: &["antigravity", "agy"],
    folder: |site| site.home.join(".gemini/config"),
    entries,
    steps: &[(Part::Base, "Restart Antigravity. It runs hooks only in folders that you trust.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    const TOOLS: &str = "write_to_file|replace_file_content|multi_replace_file_content|run_command";
    let folder = site.either(".agents", (SETUP.folder)(site));
    let hooks = ["PreToolUse", "PostToolUse", "PreInvocation", "Stop"].map(|event| {
        let handler = json!({"type": "command", "command": site.hook(&format!("antigravity {event}"), "{}"), "timeout": HOOK_TIMEOUT_SECONDS});
        let value = if event.ends_with("ToolUse") { json!({"matcher": TOOLS, "hooks": [handler]}) } else { handler };
        // No answer before a tool is known to be neutral, nor any command for Windows, where a failure ends the turn.
        let is_harmless = event != "PreToolUse" && site.os != Os::Windows;
        Entry::hook(&folder.join("hooks.json"), "postil", event, if is_harmless { value } else { Value::Null })
    });
    let server = Entry::server(folder.join("mcp_config.json"), site.mcp_entry());
    hooks.into_iter().chain([server]).chain(skills::in_folder(&folder.join("skills"))).collect()
}
