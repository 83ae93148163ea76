//! Gemini CLI.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{EventKind, Outcome, Say, text};

pub(super) const DIALECT: Dialect = Dialect {
    parse: |payload, _| claude_code::parse(payload, outcome),
    reply: |event, say| match say {
        Say::Deny(text) => json!({"decision": "deny", "reason": text}).into(),
        other => claude_code::reply(event, other),
    },
    takes_advice: |kind| !matches!(kind, EventKind::BeforeTool(_) | EventKind::Stop),
};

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
