//! What the editor wants shown.

use serde::Deserialize;
use serde_json::Value;
use tower_lsp::lsp_types::DiagnosticSeverity;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    pub hover: bool,
    pub lenses: Lenses,
    pub inlay_hints: bool,
    pub diagnostics: Diagnostics,
    /// The editor follows `command:` links in a hover.
    pub command_links: bool,
    /// It wants `postil/changed`.
    pub notifications: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Lenses {
    pub notes: bool,
    pub co_changes: bool,
    pub pending: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Diagnostics {
    pub guard: Level,
    pub reverted: Level,
    pub secret: Level,
    pub stale: Level,
    pub lost: Level,
    pub missing_change: Level,
    pub guard_removed: Level,
    pub broken_reference: Level,
    pub removed_fix: Level,
    pub changed_note: Level,
    pub note_file: Level,
    /// Unless set, shown only by an editor that has no lenses.
    pub notes: Option<Level>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Off,
    Hint,
    #[serde(alias = "info")]
    Information,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

impl Level {
    pub(crate) fn severity(self) -> Option<DiagnosticSeverity> {
        match self {
            Self::Off => None,
            Self::Hint => Some(DiagnosticSeverity::HINT),
            Self::Information => Some(DiagnosticSeverity::INFORMATION),
            Self::Warning => Some(DiagnosticSeverity::WARNING),
            Self::Error => Some(DiagnosticSeverity::ERROR),
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hover: true,
            lenses: Lenses::default(),
            inlay_hints: false,
            diagnostics: Diagnostics::default(),
            command_links: false,
            notifications: false,
        }
    }
}

impl Default for Lenses {
    fn default() -> Self {
        Self { notes: true, co_changes: true, pending: true }
    }
}

impl Default for Diagnostics {
    fn default() -> Self {
        Self {
            guard: Level::Error,
            reverted: Level::Warning,
            secret: Level::Warning,
            stale: Level::Information,
            lost: Level::Hint,
            missing_change: Level::Hint,
            guard_removed: Level::Warning,
            broken_reference: Level::Warning,
            removed_fix: Level::Information,
            changed_note: Level::Information,
            note_file: Level::Warning,
            notes: None,
        }
    }
}

impl Settings {
    /// With or without a `postil` section around them. Lua sends an empty table as a list.
    pub(crate) fn read(sent: &Value) -> serde_json::Result<Self> {
        match sent.get("postil").unwrap_or(sent) {
            Value::Null => Ok(Self::default()),
            own => Self::deserialize(own),
        }
    }
}
