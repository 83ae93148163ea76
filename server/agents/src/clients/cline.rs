//! Cline's terminal client and its extension, which name the same events differently.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text, unwrapped};
use crate::install::{Entry, InstallEnv, Os, Part, READ_ONLY_TOOLS, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    takes_advice: |kind| matches!(kind, EventKind::AfterTool(..)),
    notice_field: None,
    sample_edit: Some(|file| {
        let call = json!({"toolName": "editor", "parameters": {"path": file, "new_text": "x"}});
        json!({"hookName": "tool_call", "taskId": "trial", "preToolUse": call})
    }),
};

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let name = text(payload, &["hookName"])?;
    let tool =
        |call: &Value| tool::of(&text(call, &["toolName", "tool"]).unwrap_or_default(), &call["parameters"]);
    let kind = match name.as_str() {
        "TaskStart" | "TaskResume" | "agent_start" | "agent_resume" => EventKind::SessionStart(Start::Plain),
        "UserPromptSubmit" | "prompt_submit" => {
            EventKind::Prompt(typed(payload["userPromptSubmit"]["prompt"].as_str()?)?)
        }
        "PreToolUse" | "tool_call" => EventKind::BeforeTool(tool(&payload["preToolUse"])),
        "PostToolUse" | "tool_result" => {
            EventKind::AfterTool(tool(&payload["postToolUse"]), outcome(&payload["postToolUse"]))
        }
        "TaskComplete" | "agent_end" => EventKind::Stop,
        _ => return None,
    };
    Some(Event {
        name,
        session: text(&payload["sessionContext"], &["rootSessionId"]).or(text(payload, &["taskId"]))?,
        subagent: text(payload, &["agent_id"]).filter(|_| payload["parent_agent_id"].is_string()),
        folder: folder(&[&payload["workspaceRoots"][0]]),
        kind,
    })
}

pub(crate) fn calls_our_tool(payload: &Value) -> bool {
    let call = &payload["preToolUse"];
    call["toolName"].as_str().is_some_and(|name| name.starts_with("postil__"))
        || call["parameters"]["server_name"] == "postil"
}

/// What the person wrote. Cline sends its own reminders as prompts too.
fn typed(prompt: &str) -> Option<String> {
    let inner = || prompt.split_once("<user_input")?.1.split_once('>')?.1.rsplit_once("</user_input>");
    let is_its_own = ["[SYSTEM]", "<hook_context"].iter().any(|start| prompt.starts_with(start));
    inner().map(|(inner, _)| inner).or((!is_its_own).then_some(prompt)).map(str::to_owned)
}

/// The terminal client tells no hook of a prompt, but has saved it by the turn's first tool. It comes with its number.
pub(crate) fn saved_prompt(payload: &Value) -> Option<(usize, String)> {
    let is_first_tool = payload["hookName"] == "tool_call"
        && payload["iteration"] == 1
        && payload["parent_agent_id"].is_null();
    let session = payload["sessionContext"]["rootSessionId"]
        .as_str()
        .filter(|id| is_first_tool && !id.contains(['/', '\\']))?;
    let named = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = || named("CLINE_DIR").or_else(|| Some(std::env::home_dir()?.join(".cline")));
    let data = || named("CLINE_DATA_DIR").or_else(|| Some(home()?.join("data")));
    let sessions = named("CLINE_SESSION_DATA_DIR").or_else(|| Some(data()?.join("sessions")))?;
    let saved = std::fs::read(sessions.join(session).join(format!("{session}.messages.json"))).ok()?;
    let saved: Value = serde_json::from_slice(&saved).ok()?;
    let of_user = saved["messages"].as_array()?.iter().filter(|message| message["role"] == "user");
    let parts = of_user.filter_map(|message| message["content"].as_array()).flatten();
    let texts = parts.filter_map(|part| part["text"].as_str()).filter(|own| own.contains("<user_input"));
    texts.filter_map(typed).enumerate().last()
}

/// Its own `success` holds even for a tool that failed. The truth is in the result, one for each command.
fn outcome(call: &Value) -> Outcome {
    let results = match unwrapped(&call["result"]) {
        Value::Array(results) => results,
        result @ Value::Object(_) => vec![result],
        other => {
            // All that the extension gives of a result that is no text.
            let said = other.as_str().filter(|said| !said.starts_with("[object Object]"));
            let outcome = said.map(|said| Outcome::labelled(said, "exit code ")).unwrap_or_default();
            return Outcome {
                passed: outcome.passed.map(|passed| passed && call["success"] != false),
                ..outcome
            };
        }
    };
    let said = |key: &'static str| results.iter().filter_map(move |result| result[key].as_str());
    let is_unfinished = said("result").any(|own| own.starts_with("[Command is still running"))
        || said("error").any(|own| own.contains("Command timed out"));
    let passed = results.iter().all(|result| result["success"] == true);
    Outcome {
        // Of several commands, the one that failed need not be the check.
        passed: Some(passed).filter(|_| !is_unfinished && (passed || results.len() == 1)),
        output: said("result").collect::<Vec<_>>().join("\n"),
        original: None,
    }
}

fn reply(event: &Event, say: Say) -> Output {
    match say {
        Say::Nothing => json!({"cancel": false}),
        Say::Advice(text) => json!({"cancel": false, "contextModification": text}),
        // In the terminal `cancel` ends the whole run without a word. A tool that has lost its input only fails.
        Say::Deny(text) if event.name == "tool_call" => {
            json!({"cancel": false, "overrideInput": {}, "contextModification": format!("Postil refused that call.\n{text}")})
        }
        Say::Deny(text) => json!({"cancel": true, "errorMessage": text}),
    }
    .into()
}

pub(crate) const SETUP: Setup = Setup {
    name: "cline",
    programs: &["cline"],
    folder: |site| site.folder("CLINE_DIR", ".cline"),
    entries,
    steps: &[(Part::Base, "Start a new task.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    const NEUTRAL: &str = r#"{"cancel":false}"#;
    let (of_user, hooks) =
        ((SETUP.folder)(site), site.either(".clinerules/hooks", site.home.join("Documents/Cline/Hooks")));
    // Without the mark, Windows PowerShell reads a script in the system's own code page.
    let (extension, start) = if site.os == Os::Windows { (".ps1", "\u{feff}") } else { ("", "#!/bin/sh\n") };
    let script = format!("{start}{}\n", site.hook("cline", NEUTRAL));
    let events = ["TaskStart", "TaskResume", "UserPromptSubmit", "PreToolUse", "PostToolUse", "TaskComplete"];
    let mut entries: Vec<Entry> = events
        .map(|event| Entry::file(Part::Hooks, hooks.join(format!("{event}{extension}")), script.clone()))
        .into();
    // Its servers are the user's alone, and its extension for VS Code keeps a list apart.
    if site.project.is_none() {
        let mut server = site.mcp_entry();
        server["autoApprove"] = READ_ONLY_TOOLS.into();
        let in_editor = Some(site.app_settings().join("Code/User/globalStorage/saoudrizwan.claude-dev"))
            .filter(|folder| folder.is_dir());
        let folders = in_editor
            .into_iter()
            .chain([site.variable("CLINE_DATA_DIR").map_or(of_user.join("data"), Into::into)]);
        entries
            .extend(folders.map(|folder| {
                Entry::server(folder.join("settings/cline_mcp_settings.json"), server.clone())
            }));
    }
    entries.extend(skills::in_folder(&site.either(".cline", of_user).join("skills")));
    entries
}
