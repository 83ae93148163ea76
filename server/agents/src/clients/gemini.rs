//! Gemini CLI.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{Event, EventKind, Outcome, Say, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Part, READ_ONLY_TOOLS, Setup, skills};

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply: |event, say| match say {
        Say::Deny(text) => json!({"decision": "deny", "reason": text}).into(),
        other => claude_code::reply(event, other),
    },
    notice_field: claude_code::DIALECT.notice_field,
    sample_edit: Some(|file| {
        let input = json!({"file_path": file, "content": "x"});
        json!({"hook_event_name": "BeforeTool", "session_id": "trial", "tool_name": "write_file", "tool_input": input})
    }),
    takes_advice: |kind| !matches!(kind, EventKind::BeforeTool(_) | EventKind::Stop),
};

/// A headless run puts what hooks said at the session's start in front of the user's words.
fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let mut event = claude_code::parse(payload, outcome)?;
    while let EventKind::Prompt(prompt) = &mut event.kind
        && let Some((_, rest)) =
            prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"))
    {
        *prompt = rest.trim_start().to_owned();
    }
    Some(event)
}

fn outcome(payload: &Value) -> Outcome {
    let response = &payload["tool_response"];
    let labelled = Outcome::labelled(response["llmContent"].as_str().unwrap_or_default(), "Exit Code: ");
    Outcome {
        passed: labelled
            .passed
            .map(|passed| passed && response["error"].is_null())
            .filter(|_| payload["tool_input"]["is_background"] != true),
        output: text(response, &["returnDisplay"]).unwrap_or(labelled.output),
        original: text(&response["returnDisplay"], &["originalContent"]),
    }
}

pub(crate) const SETUP: Setup = Setup {
    name: "gemini",
    programs: &["gemini"],
    folder: |site| site.variable("GEMINI_CLI_HOME").unwrap_or(&site.home).join(".gemini"),
    entries,
    steps: &[(
        Part::Base,
        "Start a new session. Gemini CLI starts MCP servers only in folders that you trust.",
    )],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    const EVENTS: &[(&str, &str)] = &[
        ("SessionStart", ""),
        ("BeforeAgent", ""),
        ("BeforeTool", "replace|write_file|run_shell_command"),
        ("AfterTool", "replace|write_file|run_shell_command|read_file"),
        ("AfterAgent", ""),
        ("SessionEnd", ""),
    ];
    let folder = site.either(".gemini", (SETUP.folder)(site));
    let settings = folder.join("settings.json");
    let mut entries = vec![Entry::server(settings.clone(), site.mcp_entry())];
    // It reads no policy from a project.
    if site.project.is_none() {
        let tools: Vec<String> = READ_ONLY_TOOLS.iter().map(|tool| format!("mcp_postil_{tool}")).collect();
        let policy = format!("[[rule]]\ntoolName = {tools:?}\ndecision = \"allow\"\npriority = 100\n");
        entries.push(Entry::file(Part::Base, folder.join("policies/postil.toml"), policy));
    }
    entries.extend(Entry::hook_groups(
        &settings,
        EVENTS,
        &site.hook("gemini", ""),
        HOOK_TIMEOUT_SECONDS * 1000,
    ));
    // It reads this folder too, and would warn of each skill that it found twice.
    entries.extend(skills::in_folder(&site.either(".agents/skills", site.home.join(".agents/skills"))));
    entries
}
