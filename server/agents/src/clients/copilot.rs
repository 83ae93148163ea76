//! Copilot CLI, through its own hooks or Claude Code's.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    sample_edit: Some(
        |file| json!({"sessionId": "trial", "toolName": "create", "toolArgs": {"path": file, "file_text": "x"}}),
    ),
    ..claude_code::DIALECT
};

/// Its own payloads do not name their event, but their fields do.
fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let Some(session) = text(payload, &["sessionId"]) else { return claude_code::parse(payload, outcome) };
    let kind = match (
        text(payload, &["toolName"]).map(|name| tool::of(&name, &payload["toolArgs"])),
        text(payload, &["prompt"]),
    ) {
        (Some(tool), _) if payload["toolResult"].is_null() => EventKind::BeforeTool(tool),
        (Some(tool), _) => EventKind::AfterTool(tool, outcome(payload)),
        // It tells the model of a finished background command in the user's place.
        (_, Some(prompt)) if prompt.starts_with("<system_notification>") => return None,
        (_, Some(prompt)) => EventKind::Prompt(prompt),
        _ if payload["source"].is_string() => EventKind::SessionStart(Start::Plain),
        _ => EventKind::Stop,
    };
    Some(Event { name: String::new(), session, subagent: None, folder: folder(&[&payload["cwd"]]), kind })
}

fn outcome(payload: &Value) -> Outcome {
    let result =
        if payload["toolResult"].is_null() { &payload["tool_result"] } else { &payload["toolResult"] };
    const LABEL: &str = "completed with exit code ";
    let said = text(result, &["textResultForLlm", "text_result_for_llm"]).unwrap_or_default();
    let outcome = Outcome::labelled(&said, LABEL);
    // A command that still runs is reported too, and its output so far may hold anything.
    let has_ended = said.trim_end().lines().next_back().is_some_and(|last| last.contains(LABEL));
    let has_failed = text(result, &["resultType", "result_type"]).is_some_and(|kind| kind != "success");
    Outcome { passed: if has_failed { Some(false) } else { outcome.passed.filter(|_| has_ended) }, ..outcome }
}

fn reply(event: &Event, say: Say) -> Output {
    let mut fields = match say {
        Say::Nothing => return Output::default(),
        Say::Advice(text) => json!({"additionalContext": text}),
        Say::Deny(text) => json!({"permissionDecision": "deny", "permissionDecisionReason": text}),
    };
    // A hook in Claude Code's settings may be read in either shape.
    if !event.name.is_empty() {
        fields["hookSpecificOutput"] = fields.clone();
        fields["hookSpecificOutput"]["hookEventName"] = event.name.clone().into();
    }
    fields.into()
}

pub(crate) const SETUP: Setup = Setup {
    name: "copilot",
    programs: &["copilot"],
    folder: |site| site.folder("COPILOT_HOME", ".copilot"),
    entries,
    steps: &[(Part::Base, "Start a new session of Copilot CLI.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let folder = site.either(".github", (SETUP.folder)(site));
    let mut server = site.mcp_entry();
    // A project's file is Claude Code's too, and needs no more than that does.
    if site.project.is_none() {
        (server["type"], server["tools"]) = ("local".into(), json!(["*"]));
    }
    let hook = json!({"type": "command", "bash": site.posix_hook("copilot", ""), "powershell": site.powershell_hook("copilot", ""), "timeoutSec": HOOK_TIMEOUT_SECONDS});
    let events = ["sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop"];
    let hooks =
        events.map(|event| Entry::versioned_hook(&folder.join("hooks/postil.json"), event, hook.clone()));
    let server = Entry::server(site.either(".mcp.json", folder.join("mcp-config.json")), server);
    hooks.into_iter().chain([server]).chain(skills::in_folder(&folder.join("skills"))).collect()
}
