//! The clients. Each is one module that reads its payloads, words our replies and names its files.

pub(crate) mod antigravity;
pub(crate) mod claude_code;
pub(crate) mod claude_desktop;
pub(crate) mod cline;
pub(crate) mod codex;
pub(crate) mod copilot;
pub(crate) mod cursor;
pub(crate) mod gemini;
pub(crate) mod opencode;
pub(crate) mod windsurf;

use serde_json::Value;

use crate::event::{Event, EventKind, Output, Say};

/// How one client's hooks speak.
pub(crate) struct Dialect {
    /// With the event's name, where the command line gave one. `None` for an event that we have no use for.
    pub parse: fn(&Value, Option<&str>) -> Option<Event>,
    pub reply: fn(&Event, Say) -> Output,
    /// Advice for an event that cannot carry it waits for the next that can.
    pub takes_advice: fn(&EventKind) -> bool,
    /// The field of a reply that the client shows to the user. Without one, a line goes to stderr.
    pub notice_field: Option<&'static str>,
    /// What it sends before it writes a file. `None` if we take no hook there, and so see an edit only afterwards.
    pub sample_edit: Option<fn(&str) -> Value>,
}

#[derive(Clone, Copy)]
pub struct Client {
    pub name: &'static str,
    pub(crate) dialect: &'static Dialect,
}

const CLIENTS: &[Client] = &[
    Client { name: "claude-code", dialect: &claude_code::DIALECT },
    Client { name: "cursor", dialect: &cursor::DIALECT },
    Client { name: "codex", dialect: &codex::DIALECT },
    Client { name: "gemini", dialect: &gemini::DIALECT },
    Client { name: "copilot", dialect: &copilot::DIALECT },
    Client { name: "opencode", dialect: &opencode::DIALECT },
    Client { name: "windsurf", dialect: &windsurf::DIALECT },
    Client { name: "cline", dialect: &cline::DIALECT },
    Client { name: "antigravity", dialect: &antigravity::DIALECT },
];

impl Client {
    pub fn names() -> impl Iterator<Item = &'static str> {
        CLIENTS.iter().map(|client| client.name)
    }

    pub fn named(name: &str) -> Option<Self> {
        CLIENTS.iter().find(|client| client.name == name).copied()
    }

    /// Cursor and Copilot also run the hooks in Claude Code's settings, with payloads of their own. Windsurf has two kinds.
    pub(crate) fn sender_of(self, payload: &Value) -> Self {
        if self.name == "windsurf" && payload["hook_event_name"].is_string() {
            return Self { dialect: &windsurf::DEVIN, ..self };
        }
        let other = match self.name {
            "claude-code"
                if payload["conversation_id"].is_string() || payload["cursor_version"].is_string() =>
            {
                "cursor"
            }
            "claude-code" if payload["timestamp"].is_string() && payload["transcript_path"].is_null() => {
                "copilot"
            }
            own => own,
        };
        Self::named(other).unwrap_or(self)
    }
}
