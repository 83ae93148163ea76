//! Copilot CLI, through its own hooks or Claude Code's.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect { parse, reply, ..claude_code::DIALECT };

/// Its own payloads do not name their event, but their fields do.
fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let Some(session) = text(payload, &["sessionId"]) else { return claude_code::parse(payload, outcome) };
    let kind = match (
        text(payload, &["toolName"]).map(|name| tool::of(&name, &payload["toolArgs"])),
        text(payload, &["prompt"]),
    ) {
        (Some(tool), _) if payload["toolResult"].is_null() => EventKind::BeforeTool(tool),
        (Some(tool), _) => EventKind::AfterTool(tool, outcome(payload)),
        (_, Some(prompt)) => EventKind::Prompt(prompt),
        _ if payload["source"].is_string() => EventKind::SessionStart(Start::Plain),
        _ => EventKind::Stop,
    };
    Some(Event { name: String::new(), session, subagent: None, folder: folder(&[&payload["cwd"]]), kind })
}

fn outcome(payload: &Value) -> Outcome {
    let result =
        if payload["toolResult"].is_null() { &payload["tool_result"] } else { &payload["toolResult"] };
    let outcome = Outcome::labelled(
        &text(result, &["textResultForLlm", "text_result_for_llm"]).unwrap_or_default(),
        "completed with exit code ",
    );
    let has_run = text(result, &["resultType", "result_type"]).is_none_or(|kind| kind == "success");
    Outcome { passed: outcome.passed.map(|passed| passed && has_run), ..outcome }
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
