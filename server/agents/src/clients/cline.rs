//! Cline.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text};
use crate::install::{Entry, InstallEnv, Os, Part, READ_ONLY_TOOLS, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect { parse, reply, notice_field: None, ..claude_code::DIALECT };

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let name = text(payload, &["hookName"])?;
    let tool =
        |call: &Value| tool::of(&text(call, &["toolName", "tool"]).unwrap_or_default(), &call["parameters"]);
    let kind = match name.as_str() {
        "TaskStart" | "TaskResume" => EventKind::SessionStart(Start::Plain),
        "UserPromptSubmit" => EventKind::Prompt(text(&payload["userPromptSubmit"], &["prompt"])?),
        "PreToolUse" => EventKind::BeforeTool(tool(&payload["preToolUse"])),
        "PostToolUse" => {
            let call = &payload["postToolUse"];
            let outcome = Outcome::labelled(call["result"].as_str().unwrap_or_default(), "exit code ");
            EventKind::AfterTool(
                tool(call),
                Outcome {
                    passed: outcome.passed.map(|passed| passed && call["success"] != false),
                    ..outcome
                },
            )
        }
        _ => return None,
    };
    Some(Event {
        name,
        session: text(payload, &["taskId"])?,
        subagent: None,
        folder: folder(&[&payload["workspaceRoots"][0]]),
        kind,
    })
}

fn reply(_: &Event, say: Say) -> Output {
    match say {
        Say::Nothing => json!({"cancel": false}),
        Say::Advice(text) => json!({"cancel": false, "contextModification": text}),
        Say::Deny(text) => json!({"cancel": true, "errorMessage": text}),
    }
    .into()
}

pub(crate) const SETUP: Setup = Setup {
    name: "cline",
    programs: &["cline"],
    folder: |site| site.folder("CLINE_DIR", ".cline"),
    entries,
    steps: &[
        (Part::Base, "Start a new task."),
        (Part::Hooks, "Switch hooks on in Cline's feature settings."),
    ],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    const NEUTRAL: &str = r#"{"cancel":false}"#;
    let (of_user, hooks) =
        ((SETUP.folder)(site), site.either(".clinerules/hooks", site.home.join("Documents/Cline/Hooks")));
    let (extension, start) = if site.os == Os::Windows { (".ps1", "") } else { ("", "#!/bin/sh\n") };
    let script = format!("{start}{}\n", site.hook("cline", NEUTRAL));
    let events = ["TaskStart", "TaskResume", "UserPromptSubmit", "PreToolUse", "PostToolUse"];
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
