//! OpenCode, whose hooks are JavaScript: our plugin passes each handler's arguments on.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, folder, text};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    takes_advice: |kind| matches!(kind, EventKind::AfterTool(..) | EventKind::BeforeModel),
};

fn parse(payload: &Value, name: Option<&str>) -> Option<Event> {
    let (input, output) = (&payload["input"], &payload["output"]);
    let kind = match (input["tool"].as_str(), input["type"].as_str(), output["parts"].as_array()) {
        _ if name == Some("system") => EventKind::BeforeModel,
        (Some(tool), ..) if input["args"].is_null() => EventKind::BeforeTool(tool::of(tool, &output["args"])),
        (Some(tool), ..) => {
            let outcome = Outcome {
                passed: output["metadata"]["exit"].as_i64().map(|code| code == 0),
                output: text(output, &["output"]).unwrap_or_default(),
                original: None,
            };
            EventKind::AfterTool(tool::of(tool, &input["args"]), outcome)
        }
        (_, Some("session.created"), _) => EventKind::SessionStart { has_forgotten: false },
        (_, Some("session.compacted"), _) => EventKind::SessionStart { has_forgotten: true },
        (_, Some("session.idle"), _) => EventKind::Stop,
        (.., Some(parts)) => {
            let typed = parts
                .iter()
                .filter(|part| part["synthetic"] != true)
                .filter_map(|part| part["text"].as_str())
                .collect::<Vec<_>>()
                .join("\n");
            // `opencode run` puts its argument in quotes.
            EventKind::Prompt(serde_json::from_str(&typed).unwrap_or(typed))
        }
        _ => return None,
    };
    let (own, parent) = (
        text(input, &["sessionID"]).or(text(&input["properties"], &["sessionID"]))?,
        text(payload, &["parent"]),
    );
    let folder = folder(&[&payload["cwd"], &input["properties"]["info"]["directory"]]);
    Some(Event {
        name: String::new(),
        subagent: parent.as_ref().map(|_| own.clone()),
        session: parent.unwrap_or(own),
        folder,
        kind,
    })
}

fn reply(_: &Event, say: Say) -> Output {
    match say {
        Say::Nothing => Output::default(),
        Say::Advice(text) => json!({"context": text}).into(),
        Say::Deny(text) => json!({"deny": text}).into(),
    }
}
