use std::path::PathBuf;

use postil_engine::Edit;

/// Any client's hook payload, reduced to what we act on.
#[derive(Debug, PartialEq)]
pub(crate) struct Event {
    /// One context window: a subagent has its own.
    pub session: String,
    pub folder: PathBuf,
    pub kind: EventKind,
}

#[derive(Debug, PartialEq)]
pub(crate) enum EventKind {
    SessionStart {
        /// The model no longer has what it was told before.
        has_forgotten: bool,
    },
    BeforeEdit {
        file: PathBuf,
        edit: Edit,
    },
}
