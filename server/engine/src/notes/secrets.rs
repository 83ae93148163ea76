//! Redacts a note that is being written. A person is told what went, and their own words stay as a private version.

use postil_memory::{self as memory, Place, Stored, blot, secrets_in};

use super::Notes;
use crate::base::{Result, text};
use crate::worktree::Caller;

/// What was taken out of a note.
pub(super) struct Redaction {
    original: memory::Note,
    found: Vec<String>,
}

/// Only the text and the tags change, since the rest is structure. Whatever `accepted` already holds stays.
pub(super) fn redact_note(note: &mut memory::Note, accepted: &str) -> Option<Redaction> {
    let (original, mut found) = (note.clone(), Vec::new());
    for (at, part) in [&mut note.text].into_iter().chain(&mut note.tags).enumerate() {
        let mut secrets = secrets_in(part);
        secrets.retain(|secret| !accepted.contains(&part[secret.bytes.clone()]));
        found.extend(secrets.iter().map(|secret| match at {
            0 => format!("{} on line {}", secret.what, part[..secret.bytes.start].matches('\n').count() + 1),
            _ => format!("{} in a tag", secret.what),
        }));
        *part = blot(part, &secrets).trim_end().to_owned();
    }
    (!found.is_empty()).then_some(Redaction { original, found })
}

/// The text of a private note that a person is changing, where they have let it stand before.
pub(super) fn accepted_text(notes: &Notes, stored: &Stored) -> String {
    let is_own = notes.caller == Caller::Person && stored.place != Place::Shared;
    if is_own { stored.note.text.clone() } else { String::new() }
}

impl Redaction {
    /// Once the redacted note is `stored`. The original is private even if the note is shared.
    pub(super) fn keep_original(self, notes: &Notes, stored: &Stored) -> Result<()> {
        if notes.caller == Caller::Person {
            let place = if stored.place == Place::Shared { Place::Private } else { stored.place };
            notes.dir(place)?.keep_unwritten(&Stored { note: self.original.clone(), ..stored.clone() })?;
            self.tell(notes);
        }
        Ok(())
    }

    pub(super) fn tell(&self, notes: &Notes) {
        let (id, found) = (&self.original.id, text::some(&self.found, 5));
        notes.warnings.add(format!(
            "note {id} was redacted: it held what looks like {found}; `postil note restore {id}` brings your own text back, in private"
        ));
    }
}
