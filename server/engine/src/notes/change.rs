//! Changing a note that exists. Each change holds the write lock from its read to its write.

use std::ffi::OsString;
use std::path::Path;

use postil_memory::{
    self as memory, Kind, NoteDir, Place, Proposal, ProposedChange, Status, Stored, Writer, files, redact,
};

use super::add::{blank_note, checked_text, needs_review, now, warn_if_personal};
use super::anchors::{State, anchor_at};
use super::guards::try_guard;
use super::note::Note;
use super::notebook::refresh_map;
use super::{Notes, notebook};
use crate::base::{Error, Result};
use crate::worktree::{Caller, Part, Target};

/// What to change in a note. Whatever is `None` or empty stays.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revision {
    pub text: Option<String>,
    pub kind: Option<Kind>,
    pub at: Vec<OsString>,
    pub tags: Vec<String>,
    pub guard: Option<memory::Guard>,
    /// Why, for the person who reviews it.
    pub rationale: String,
    pub agent: Option<String>,
}

pub(super) fn save_note(notes: &Notes, stored: &Stored) -> Result<()> {
    notes.dir(stored.place)?.save(stored)?;
    refresh_map(notes, stored);
    Ok(())
}

fn update_note(notes: &Notes, id: &str, change: impl FnOnce(Stored) -> Result<Stored>) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let changed = change(notes.live(id)?)?;
    drop(lock);
    notes.view(changed)
}

/// An agent's revision is applied only to an agent's note that needs no review. Otherwise it is a proposal.
pub(crate) fn revise_note(notes: &Notes, id: &str, revision: &Revision) -> Result<Note> {
    update_note(notes, id, |mut stored| {
        let must_propose = must_propose(notes, &stored);
        let note = &mut stored.note;
        note.text = revision.text.as_deref().map(checked_text).transpose()?.unwrap_or(note.text.clone());
        note.kind = revision.kind.unwrap_or(note.kind);
        if !revision.tags.is_empty() {
            note.tags = revision.tags.iter().map(|tag| redact(tag)).collect();
        }
        if !revision.at.is_empty() {
            let repo = notes.repo()?;
            note.anchors = revision
                .at
                .iter()
                .map(|typed| anchor_at(repo, &repo.target(typed)?, None))
                .collect::<Result<_>>()?;
        }
        if let Some(guard) = &revision.guard {
            let repo = notes.repo()?;
            let targets = note
                .anchors
                .iter()
                .filter_map(|anchor| repo.stored_target(&anchor.at).transpose())
                .collect::<Result<Vec<_>>>()?;
            try_guard(repo, guard, &targets)?;
            note.guards = vec![guard.clone()];
        }
        if must_propose || needs_review(notes, &stored.note) {
            return propose(notes, ProposedChange::Revise, &[stored.clone()], stored.note, revision);
        }
        stored.note.updated = now();
        sign_note(notes, &stored.note)?;
        save_note(notes, &stored).map(|()| stored)
    })
}

/// Archives a note that no longer holds, or proposes that.
pub(crate) fn retire_note(notes: &Notes, id: &str, revision: &Revision) -> Result<Note> {
    update_note(notes, id, |mut stored| {
        if must_propose(notes, &stored) {
            let content =
                memory::Note { text: format!("Retire: {}", stored.note.title()), ..stored.note.clone() };
            return propose(notes, ProposedChange::Retire, &[stored], content, revision);
        }
        stored.note.status = Status::Archived;
        save_note(notes, &stored).map(|()| stored)
    })
}

fn must_propose(notes: &Notes, stored: &Stored) -> bool {
    needs_review(notes, &stored.note) || (notes.caller != Caller::Person && is_a_persons(notes, stored))
}

/// Written, edited or shared by a person.
pub(super) fn is_a_persons(notes: &Notes, stored: &Stored) -> bool {
    stored.note.by == Writer::Person
        || stored.place == Place::Shared
        || !notes.journal.is_agent_text(&stored.note).unwrap_or(false)
}

/// Records an agent's text, so that a person's later edit can be told from it.
pub(super) fn sign_note(notes: &Notes, note: &memory::Note) -> Result<()> {
    if notes.caller == Caller::Person { Ok(()) } else { Ok(notes.journal.record_agent_text(note)?) }
}

/// A pending note of its own, which leaves the notes it names alone.
pub(super) fn propose(
    notes: &Notes,
    action: ProposedChange,
    about: &[Stored],
    content: memory::Note,
    revision: &Revision,
) -> Result<Stored> {
    let ids = about.iter().map(|stored| stored.note.id.clone()).collect();
    let proposal = Proposal { action, notes: ids, rationale: redact(revision.rationale.trim()) };
    let memory::Note { kind, topic, tags, anchors, guards, text, .. } = content;
    let note = memory::Note {
        status: Status::Pending,
        proposal: Some(proposal),
        kind,
        topic,
        tags,
        anchors,
        guards,
        ..blank_note(notes, text, revision.agent.as_deref())
    };
    let place = if about.iter().all(|stored| stored.place == Place::Notebook) {
        Place::Notebook
    } else {
        Place::Private
    };
    Ok(notes.dir(place)?.add(note)?)
}

/// Says that the note holds for its code as that is now.
pub(crate) fn confirm_note(notes: &Notes, id: &str) -> Result<Note> {
    update_note(notes, id, |mut stored| {
        let anchors = notes.views(std::slice::from_ref(&stored), false)?.remove(0).anchors;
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
            let part = match (now.location.symbol, &now.lines) {
                (Some(name), _) => Part::Symbol(name),
                (None, Some(lines)) => Part::Lines(lines.clone()),
                (None, None) if now.location.is_folder => Part::Folder,
                (None, None) => Part::File,
            };
            let renewed =
                anchor_at(notes.repo()?, &Target { path: now.location.path, part }, now.lines.as_ref())?;
            *anchor = memory::Anchor { other: std::mem::take(&mut anchor.other), ..renewed };
        }
        stored.note.updated = now();
        save_note(notes, &stored).map(|()| stored)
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
        // It may have been typed by hand, with a secret in it or with anchors that only our journal can date.
        stored.note.text = redact(&stored.note.text);
        for anchor in stored
            .note
            .anchors
            .iter_mut()
            .filter(|anchor| anchor.commit.is_none() && anchor.fingerprint.is_none())
        {
            if let Some(kept) =
                notes.journal.baseline(&format!("{} {}", notes.repo()?.id(), stored.note.id), &anchor.at)?
            {
                (anchor.commit, anchor.fingerprint) = (kept.commit, kept.fingerprint);
            }
        }
        save_note(notes, &stored)?;
        let mut moved = dir.take(&stored, Path::new(stored.name.file_name().unwrap_or_default()))?;
        if moved.note.topic != stored.note.topic {
            moved.note.topic.clone_from(&stored.note.topic);
            dir.save(&moved)?;
        }
        refresh_map(notes, &stored);
        warn_if_personal(notes, &moved);
        Ok(moved)
    })
}

pub(crate) fn remove_note(notes: &Notes, id: &str) -> Result<Note> {
    update_note(notes, id, |stored| discard_note(notes, &stored))
}

pub(super) fn discard_note(notes: &Notes, stored: &Stored) -> Result<Stored> {
    let trashed = notes.dir(stored.place)?.move_to_trash(stored)?;
    refresh_map(notes, stored);
    Ok(trashed)
}

/// Brings a note back from the trash or the archive.
pub(crate) fn restore_note(notes: &Notes, id: &str) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let mut stored = notes.stored(id)?;
    let dir = notes.dir(stored.place)?;
    if !stored.file.starts_with(&dir.folder) {
        stored = dir.take(&stored, &stored.name)?;
    } else if matches!(stored.note.status, Status::Active | Status::Pending) {
        return Err(Error::request(format!(
            "note {} is {}, so there is nothing to restore",
            stored.note.id, stored.note.status
        )));
    } else {
        if let Some(name) = notebook::out_of_history(&stored.name) {
            stored = dir.take(&stored, &name)?;
        }
        (stored.note.status, stored.note.updated) = (Status::Active, now());
        dir.save(&stored)?;
    }
    refresh_map(notes, &stored);
    drop(lock);
    notes.view(stored)
}

/// The whole file, for a person's editor.
pub(crate) fn file_text(notes: &Notes, id: &str) -> Result<(Note, String)> {
    let stored = notes.live(id)?;
    let text = files::read_text(&stored.file)?.unwrap_or_default();
    Ok((notes.views(&[stored], false)?.remove(0), text))
}

/// Takes back what [`file_text`] gave, edited in `scratch`, unless it is broken or the note changed meanwhile.
pub(crate) fn save_file_text(notes: &Notes, id: &str, before: &str, scratch: &Path) -> Result<Note> {
    let text = redact(&files::read_text(scratch)?.unwrap_or_default());
    let mut edited = NoteDir::parse(scratch, &text)?;
    edited.text = checked_text(&edited.text)?;
    update_note(notes, id, |stored| {
        if files::read_text(&stored.file)?.as_deref() != Some(before) {
            return Err(Error::request(format!(
                "note {} was changed by something else meanwhile",
                stored.note.id
            )));
        }
        // An anchor that was retyped still carries the baseline of the old one.
        for anchor in edited
            .anchors
            .iter_mut()
            .filter(|anchor| stored.note.anchors.iter().all(|old| old.at != anchor.at))
        {
            let repo = notes.repo()?;
            *anchor = anchor_at(repo, &repo.target(repo.root().join(&anchor.at).as_os_str())?, None)?;
        }
        files::replace(&stored.file, text.as_bytes())?;
        let topic =
            if stored.place == Place::Notebook { stored.note.topic.clone() } else { edited.topic.clone() };
        let stored = Stored {
            note: memory::Note { id: stored.note.id.clone(), updated: now(), topic, ..edited },
            ..stored
        };
        save_note(notes, &stored).map(|()| stored)
    })
}
