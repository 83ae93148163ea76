//! Cline.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{Event, EventKind, Outcome, Output, Say, folder, text};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect { parse, reply, ..claude_code::DIALECT };

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let name = text(payload, &["hookName"])?;
    let tool =
        |call: &Value| tool::of(&text(call, &["toolName", "tool"]).unwrap_or_default(), &call["parameters"]);
    let kind = match name.as_str() {
        "TaskStart" | "TaskResume" => EventKind::SessionStart { has_forgotten: false },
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
