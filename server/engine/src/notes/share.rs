//! Sharing a note and confirming it, both of which record where its code is now.

use postil_memory::{self as memory, Place, Status, Stored};

use super::Notes;
use super::add::{now, warn_if_personal};
use super::anchors::{Anchor, State, anchor_at};
use super::change::{save_note, update_note};
use super::note::Note;
use super::notebook::refresh_map;
use super::secrets::redact_note;
use crate::base::{Error, Result};
use crate::worktree::{Part, Target};

fn resolved(notes: &Notes, stored: &Stored) -> Result<Vec<Anchor>> {
    Ok(notes.views(std::slice::from_ref(stored), false)?.remove(0).anchors)
}

/// An anchor with the code's present place and tokens as its baseline.
fn renewed(notes: &Notes, old: &memory::Anchor, now: &Anchor) -> Result<memory::Anchor> {
    let part = match (&now.location.symbol, &now.lines) {
        (Some(name), _) => Part::Symbol(name.clone()),
        (None, Some(lines)) => Part::Lines(lines.clone()),
        (None, None) if now.location.is_folder => Part::Folder,
        (None, None) => Part::File,
    };
    let new =
        anchor_at(notes.repo()?, &Target { path: now.location.path.clone(), part }, now.lines.as_ref())?;
    Ok(memory::Anchor { other: old.other.clone(), ..new })
}

/// Says that the note holds for its code as that is now.
pub(crate) fn confirm_note(notes: &Notes, id: &str) -> Result<Note> {
    update_note(notes, id, |mut stored| {
        let anchors = resolved(notes, &stored)?;
        if !anchors.is_empty() && anchors.iter().all(|anchor| anchor.state == State::Lost) {
            let id = &stored.note.id;
            let hint = format!(
                "move it with `postil note edit {id} --at TARGET`, or remove it with `postil note rm {id}`"
            );
            return Err(Error::with_hint(format!("the code that note {id} was on is gone"), hint));
        }
        for (anchor, now) in
            stored.note.anchors.iter_mut().zip(anchors).filter(|(_, now)| now.state != State::Lost)
        {
            *anchor = renewed(notes, anchor, &now)?;
        }
        stored.note.updated = now();
        if stored.place == Place::Shared {
            notes.dir(Place::Shared)?.add_confirmation(&stored)?;
        } else {
            save_note(notes, &stored)?;
        }
        Ok(stored)
    })
}

/// Moves a note into the repository's `.postil/notes/`.
pub(crate) fn share_note(notes: &Notes, id: &str) -> Result<Note> {
    update_note(notes, id, |mut stored| {
        let id = &stored.note.id;
        if stored.note.status == Status::Pending {
            return Err(Error::with_hint(
                format!("note {id} is still pending"),
                format!("approve it first: `postil review --approve {id}`"),
            ));
        }
        if stored.place == Place::Shared {
            return Ok(stored);
        }
        let dir = notes.dir(Place::Shared)?;
        // Another clone may lack the history that leads from where the note was put to where its code is.
        let anchors = resolved(notes, &stored)?;
        for (anchor, now) in
            stored.note.anchors.iter_mut().zip(anchors).filter(|(_, now)| now.state != State::Lost)
        {
            let new = memory::Anchor { is_stale: now.state == State::Stale, ..renewed(notes, anchor, &now)? };
            // A stale one that is still found by its name keeps the baseline, which shows what changed.
            let is_found = new.at == anchor.at
                && anchor.fingerprint.is_some()
                && (now.lines.is_none() || now.location.symbol.is_some());
            if !(new.is_stale && is_found) {
                *anchor = new;
            }
        }
        // It may have been typed by hand, with a secret in it.
        let redaction = redact_note(&mut stored.note, "");
        let moved = dir.move_from(&notes.dir(stored.place)?, &stored)?;
        redaction.inspect(|redaction| redaction.tell(notes));
        refresh_map(notes, &stored);
        warn_if_personal(notes, &moved);
        Ok(moved)
    })
}
