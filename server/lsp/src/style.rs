//! Stored text inside ours, as Markdown or as it is.

use postil_engine::text;
use serde_json::Value;
use tower_lsp::lsp_types::MarkupKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Markdown,
}

impl Style {
    pub(crate) fn kind(self) -> MarkupKind {
        match self {
            Self::Plain => MarkupKind::PlainText,
            Self::Markdown => MarkupKind::Markdown,
        }
    }

    /// On one line, within a limit, and unable to act.
    pub(crate) fn text(self, stored: &str, limit: usize) -> String {
        match self {
            Self::Plain => text::line(stored, limit),
            Self::Markdown => text::markdown(stored, limit),
        }
    }

    pub(crate) fn bold(self, own: &str) -> String {
        match self {
            Self::Plain => own.to_owned(),
            Self::Markdown => format!("**{own}**"),
        }
    }

    pub(crate) fn link(self, label: String, url: Option<&str>) -> String {
        match (self, url) {
            (Self::Markdown, Some(url)) => format!("[{label}]({url})"),
            _ => label,
        }
    }
}

/// What VS Code takes as the target of a link that runs a command.
pub(crate) fn command_url(name: &str, arguments: &Value) -> String {
    let encoded: String = arguments.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    format!("command:{name}?{encoded}")
}
