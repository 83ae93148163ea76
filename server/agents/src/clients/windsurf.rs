//! Windsurf, whose hooks can deny but cannot advise.

use serde_json::Value;

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, folder, text};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply: |_, say| match say {
        Say::Deny(text) => Output { stderr: text, code: 2, ..Output::default() },
        _ => Output::default(),
    },
    takes_advice: |_| false,
};

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let (name, info) = (text(payload, &["agent_action_name"])?, &payload["tool_info"]);
    let kind = match name.split_once('_')? {
        ("pre", "user_prompt") => EventKind::Prompt(text(info, &["user_prompt"])?),
        ("post", "cascade_response") => EventKind::Stop,
        ("pre", action) => EventKind::BeforeTool(tool::of(action, info)),
        (_, action) => EventKind::AfterTool(tool::of(action, info), Outcome::default()),
    };
    Some(Event {
        name,
        session: text(payload, &["trajectory_id"]).unwrap_or_default(),
        subagent: None,
        folder: folder(&[&info["cwd"]]),
        kind,
    })
}
