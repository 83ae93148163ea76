//! Changing a note that exists. Each change holds the write lock from its read to its write.

use std::ffi::OsString;
use std::path::Path;

use postil_memory::{
    self as memory, Kind, NoteDir, Place, Proposal, ProposedChange, Status, Stored, Writer, files, redact,
};

use super::Notes;
use super::add::{blank_note, checked_text, needs_review, now};
use super::anchors::anchor_at;
use super::guards::try_guard;
use super::note::Note;
use super::notebook::refresh_map;
use super::secrets::{accepted_text, redact_note};
use crate::base::{Error, Result};
use crate::worktree::Caller;

/// What to change in a note. Whatever is `None` or empty stays.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revision {
    pub text: Option<String>,
    /// The text that its writer started from. The revision is refused if the note has another by now.
    pub seen: Option<String>,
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

pub(super) fn update_note(
    notes: &Notes,
    id: &str,
    change: impl FnOnce(Stored) -> Result<Stored>,
) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let changed = change(notes.live(id)?)?;
    drop(lock);
    notes.view(changed)
}

/// An agent's revision is applied only to an agent's note that needs no review. Otherwise it is a proposal.
pub(crate) fn revise_note(notes: &Notes, id: &str, revision: &Revision) -> Result<Note> {
    update_note(notes, id, |mut stored| {
        if revision.seen.as_ref().is_some_and(|seen| seen.trim() != stored.note.text.trim()) {
            return Err(refusal_of_draft(notes, &stored, revision.text.as_deref().unwrap_or_default()));
        }
        let (before, accepted) = (stored.clone(), accepted_text(notes, &stored));
        let note = &mut stored.note;
        note.text = revision.text.as_deref().map(checked_text).transpose()?.unwrap_or(note.text.clone());
        note.kind = revision.kind.unwrap_or(note.kind);
        if !revision.tags.is_empty() {
            note.tags.clone_from(&revision.tags);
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
        let redaction = redact_note(&mut stored.note, &accepted);
        if must_propose(notes, &before) || needs_review(notes, &stored.note) {
            return propose(notes, ProposedChange::Revise, &[before], stored.note, revision);
        }
        stored.note.updated = now();
        sign_note(notes, &stored.note)?;
        save_note(notes, &stored)?;
        redaction.map(|redaction| redaction.keep_original(notes, &stored)).transpose()?;
        Ok(stored)
    })
}

/// Keeps a text that was written over an outdated version, and says where.
fn refusal_of_draft(notes: &Notes, stored: &Stored, draft: &str) -> Error {
    let file = notes.engine.data().path().join("drafts").join(format!("{}.md", memory::new_id()));
    match files::create_private(&file, draft.as_bytes()) {
        Ok(_) => Error::with_hint(
            changed_meanwhile(stored),
            format!("the note is unchanged, and your text is in {}", file.display()),
        ),
        Err(_) => Error::request(changed_meanwhile(stored)),
    }
}

fn changed_meanwhile(stored: &Stored) -> String {
    format!("note {} was changed by something else meanwhile", stored.note.id)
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
    needs_review(notes, &stored.note) || (notes.caller != Caller::Person && is_protected(notes, stored))
}

/// Whether only a person may change it: they wrote, edited or shared it, or it has a guard that they let stand.
pub(super) fn is_protected(notes: &Notes, stored: &Stored) -> bool {
    stored.note.by == Writer::Person
        || stored.place == Place::Shared
        || !stored.note.guards.is_empty()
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
    let seen = about.iter().map(|stored| stored.note.digest()).collect();
    let proposal = Proposal { action, notes: ids, rationale: redact(revision.rationale.trim()), seen };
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

pub(crate) fn remove_note(notes: &Notes, id: &str) -> Result<Note> {
    update_note(notes, id, |stored| discard_note(notes, &stored))
}

pub(super) fn discard_note(notes: &Notes, stored: &Stored) -> Result<Stored> {
    let trashed = notes.dir(stored.place)?.move_to_trash(stored)?;
    refresh_map(notes, stored);
    Ok(trashed)
}

fn text_of(notes: &Notes, stored: &Stored) -> Result<String> {
    let bytes = notes.dir(stored.place)?.bytes_of(&stored.file);
    Ok(files::decode(&bytes.map_err(memory::Error::io("read", &stored.file))?))
}

/// The whole file, for a person's editor.
pub(crate) fn file_text(notes: &Notes, id: &str) -> Result<(Note, String)> {
    let stored = notes.live(id)?;
    let text = text_of(notes, &stored)?;
    Ok((notes.views(&[stored], false)?.remove(0), text))
}

/// Takes back what [`file_text`] gave, edited in `scratch`, unless it is broken or the note changed meanwhile.
pub(crate) fn save_file_text(notes: &Notes, id: &str, before: &str, scratch: &Path) -> Result<Note> {
    let text = files::read_text(scratch)?.unwrap_or_default();
    let mut edited = NoteDir::parse(scratch, &text)?;
    edited.text = checked_text(&edited.text)?;
    update_note(notes, id, |stored| {
        if text_of(notes, &stored)? != before {
            return Err(Error::request(changed_meanwhile(&stored)));
        }
        let written = NoteDir::parse(&stored.file, before)?.anchors;
        for anchor in &mut edited.anchors {
            match written.iter().position(|old| old.at == anchor.at) {
                // It may have been confirmed since the file was written.
                Some(at) if written[at] == *anchor => anchor.clone_from(&stored.note.anchors[at]),
                Some(_) => {}
                // An anchor that was retyped still carries the baseline of the old one.
                None => {
                    let repo = notes.repo()?;
                    *anchor = anchor_at(repo, &repo.target(repo.root().join(&anchor.at).as_os_str())?, None)?;
                }
            }
        }
        let topic =
            if stored.place == Place::Notebook { stored.note.topic.clone() } else { edited.topic.clone() };
        let mut note = memory::Note { id: stored.note.id.clone(), updated: now(), topic, ..edited };
        let redaction = redact_note(&mut note, &accepted_text(notes, &stored));
        let stored = Stored { note, ..stored };
        notes.dir(stored.place)?.save_as_typed(&stored, &text)?;
        refresh_map(notes, &stored);
        redaction.map(|redaction| redaction.keep_original(notes, &stored)).transpose()?;
        Ok(stored)
    })
}
