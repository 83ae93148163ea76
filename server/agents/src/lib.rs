//! Agent clients: each one's hook dialect and config files, over one shared flow.
//! Knows no SQL, git or ranking; it renders what the engine returns.

mod card;
mod claude_code;
mod event;
mod flow;
mod install;

pub use flow::{Reply, handle};
pub use install::{FileChange, InstallError, Parts, Site};

use crate::event::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
}

impl Client {
    pub const NAMES: &[&str] = &["claude-code"];

    pub fn named(name: &str) -> Option<Self> {
        (name == "claude-code").then_some(Self::ClaudeCode)
    }

    /// `None` for an event that we have no use for.
    fn parse(self, payload: &[u8]) -> Result<Option<Event>, serde_json::Error> {
        match self {
            Self::ClaudeCode => claude_code::parse(payload),
        }
    }

    /// Stdout that adds `text` to the model's context and decides nothing.
    fn advise(self, event: &Event, text: &str) -> String {
        match self {
            Self::ClaudeCode => claude_code::advise(event, text),
        }
    }

    /// What installing `parts` would change. Nothing is written yet.
    pub fn install(self, site: &Site, parts: Parts) -> Result<Vec<FileChange>, InstallError> {
        match self {
            Self::ClaudeCode => claude_code::install(site, parts),
        }
    }

    pub fn uninstall(self, site: &Site, parts: Parts) -> Result<Vec<FileChange>, InstallError> {
        match self {
            Self::ClaudeCode => claude_code::uninstall(site, parts),
        }
    }
}
