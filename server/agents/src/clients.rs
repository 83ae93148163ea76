//! The clients. Each is one module that reads its payloads, words our replies and names its files.

mod antigravity;
mod claude_code;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod windsurf;

use serde_json::Value;

use crate::event::{Event, EventKind, Output, Say};
use crate::{FileChange, InstallError, Parts, Site};

/// How one client's hooks speak.
pub(crate) struct Dialect {
    /// With the event's name, where the command line gave one. `None` for an event that we have no use for.
    pub parse: fn(&Value, Option<&str>) -> Option<Event>,
    pub reply: fn(&Event, Say) -> Output,
    /// Advice for an event that cannot carry it waits for the next that can.
    pub takes_advice: fn(&EventKind) -> bool,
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

    /// Cursor and Copilot also run the hooks in Claude Code's settings, with payloads of their own.
    pub(crate) fn sender_of(self, payload: &Value) -> Self {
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

    /// What installing `parts` would change. Nothing is written yet.
    pub fn install(self, site: &Site, parts: Parts) -> Result<Vec<FileChange>, InstallError> {
        claude_code::install(site, parts)
    }

    pub fn uninstall(self, site: &Site, parts: Parts) -> Result<Vec<FileChange>, InstallError> {
        claude_code::uninstall(site, parts)
    }
}
