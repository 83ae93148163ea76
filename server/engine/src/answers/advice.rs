//! What a session is told unasked, apart from the cards: at its start, at a prompt, on reading a file, when a check
//! fails, and when it has learned something worth keeping.

mod failure;
mod nudge;
mod prompt;
mod reading;
mod recap;
mod welcome;

use postil_memory::Stored;

pub use self::failure::FailureAdvice;
pub(crate) use self::failure::hear_command;
pub use self::nudge::Nudge;
pub(crate) use self::nudge::{hear_step, waiting_for_review};
pub use self::prompt::Heard;
pub(crate) use self::prompt::hear_prompt;
pub use self::reading::FileAdvice;
pub(crate) use self::reading::{advise_on_file, files_read_by};
pub use self::recap::Recap;
pub(crate) use self::recap::recap;
pub use self::welcome::Welcome;
pub(crate) use self::welcome::welcome;
use crate::base::{Result, text};
use crate::index::Repo;
use crate::notes::{Note, Notes};
use crate::sessions::{Correction, Session, corrections_in_force};

const MAX_NOTES: usize = 3;
const MAX_CORRECTIONS: usize = 2;

/// What a note costs a model, with its label and its anchor.
fn cost_of(stored: &Stored) -> usize {
    25 + text::tokens(&text::clip(&stored.note.text, Note::ADVICE_CHARS))
}

/// Takes the notes that the session has not been told, while `room` tokens last.
fn untold_notes(
    session: &Session,
    notes: &Notes,
    found: Vec<Stored>,
    most: usize,
    mut room: usize,
) -> Result<Vec<Note>> {
    let mut taken = Vec::new();
    for stored in found {
        let cost = cost_of(&stored);
        if taken.len() < most
            && cost <= room
            && notes.journal.claim_shown(session.context(), &[format!("advice {}", stored.note.id)], "")?
        {
            room -= cost;
            taken.push(notes.found(stored)?);
        }
    }
    Ok(taken)
}

/// Those that the session did not hear from the person itself.
pub(super) fn earlier_corrections(session: &Session, repo: &Repo) -> Result<Vec<Correction>> {
    let mut all = corrections_in_force(repo)?;
    all.retain(|own| session.is_subagent() || own.session != session.id());
    Ok(all)
}

fn untold_corrections(
    session: &Session,
    repo: &Repo,
    found: impl IntoIterator<Item = Correction>,
) -> Result<Vec<Correction>> {
    let mut taken = Vec::new();
    for correction in found {
        if taken.len() < MAX_CORRECTIONS
            && repo.journal.claim_shown(session.context(), &[format!("advice {}", correction.id)], "")?
        {
            taken.push(correction);
        }
    }
    Ok(taken)
}
