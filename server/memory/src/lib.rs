//! What cannot be rebuilt: note files and the journal, and the redaction that guards both.
//! Knows nothing of git or of source code; an anchor is only text here.

mod data_folder;
mod dates;
mod error;
pub mod files;
mod journal;
mod note;
mod note_dir;
mod note_file;
mod redact;
pub mod sqlite;

pub use data_folder::DataFolder;
pub use dates::parse_period;
pub use error::{Error, Problem, Result};
pub use journal::{
    Action, BoundStory, CheckRun, CorrectedLines, Correction, Journal, LineEdit, Record, Registration,
    SessionRow, Standing, StandingFile, StandingLine, Story, Trail, Use,
};
pub use note::{
    Anchor, Guard, GuardAction, Kind, Note, Proposal, ProposedChange, Status, Writer, id_from, new_id,
};
pub use note_dir::{FormerVersion, NoteDir, Place, Stored};
pub use note_file::{Yaml, described};
pub use redact::{Secret, blot, credential_in, redact, redact_prompt, secrets_in};
