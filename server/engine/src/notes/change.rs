//! Changing a note that exists. Each change holds the write lock from its read to its write.

use std::ffi::OsString;
use std::path::Path;

use postil_memory::{
    self as memory, Action, Kind, Place, Proposal, Shelf, Status, Stored, Writer, files, redact,
};

use super::add::{checked_text, now};
use super::{Note, Notes};
use crate::{Caller, Error, Part, Result, State, Target};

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

impl Notes<'_> {
    /// A note outside the trash.
    pub(super) fn live(&self, id: &str) -> Result<Stored> {
        let stored = self.visible(id)?;
        if stored.note.status == Status::Trashed && !stored.file.starts_with(self.shelf(stored.place)?.folder)
        {
            let id = &stored.note.id;
            return Err(Error::with_hint(
                format!("note {id} is in the trash"),
                format!("`postil note restore {id}` brings it back"),
            ));
        }
        Ok(stored)
    }

    pub(super) fn save(&self, stored: &Stored) -> Result<()> {
        self.shelf(stored.place)?.save(stored)?;
        self.refresh_map(stored);
        Ok(())
    }

    fn update(&self, id: &str, change: impl FnOnce(Stored) -> Result<Stored>) -> Result<Note> {
        let lock = self.engine.data().lock()?;
        let changed = change(self.live(id)?)?;
        drop(lock);
        self.view(changed)
    }

    /// An agent's revision is applied only to an agent's note that needs no review. Otherwise it is a proposal.
    pub fn revise(&self, id: &str, revision: &Revision) -> Result<Note> {
        self.update(id, |mut stored| {
            let must_propose = self.must_propose(&stored);
            let note = &mut stored.note;
            note.text = revision.text.as_deref().map(checked_text).transpose()?.unwrap_or(note.text.clone());
            note.kind = revision.kind.unwrap_or(note.kind);
            if !revision.tags.is_empty() {
                note.tags = revision.tags.iter().map(|tag| redact(tag)).collect();
            }
            if !revision.at.is_empty() {
                let repo = self.repo()?;
                note.anchors = revision
                    .at
                    .iter()
                    .map(|typed| repo.anchor_at(&repo.target(typed)?, None))
                    .collect::<Result<_>>()?;
            }
            if let Some(guard) = &revision.guard {
                let repo = self.repo()?;
                let targets = note
                    .anchors
                    .iter()
                    .filter_map(|anchor| repo.stored_target(&anchor.at).transpose())
                    .collect::<Result<Vec<_>>>()?;
                repo.try_guard(guard, &targets)?;
                note.guards = vec![guard.clone()];
            }
            if must_propose || self.needs_review(&stored.note) {
                return self.propose(Action::Revise, &[stored.clone()], stored.note, revision);
            }
            stored.note.updated = now();
            self.sign(&stored.note)?;
            self.save(&stored).map(|()| stored)
        })
    }

    /// Archives a note that no longer holds, or proposes that.
    pub fn retire(&self, id: &str, revision: &Revision) -> Result<Note> {
        self.update(id, |mut stored| {
            if self.must_propose(&stored) {
                let content =
                    memory::Note { text: format!("Retire: {}", stored.note.title()), ..stored.note.clone() };
                return self.propose(Action::Retire, &[stored], content, revision);
            }
            stored.note.status = Status::Archived;
            self.save(&stored).map(|()| stored)
        })
    }

    fn must_propose(&self, stored: &Stored) -> bool {
        self.needs_review(&stored.note) || (self.caller != Caller::Person && self.is_a_persons(stored))
    }

    /// Written, edited or shared by a person.
    pub(super) fn is_a_persons(&self, stored: &Stored) -> bool {
        stored.note.by == Writer::Person
            || stored.place == Place::Shared
            || !self.journal.is_agent_text(&stored.note).unwrap_or(false)
    }

    /// Records an agent's text, so that a person's later edit can be told from it.
    pub(super) fn sign(&self, note: &memory::Note) -> Result<()> {
        if self.caller == Caller::Person { Ok(()) } else { Ok(self.journal.record_agent_text(note)?) }
    }

    /// A pending note of its own, which leaves the notes it names alone.
    pub(super) fn propose(
        &self,
        action: Action,
        about: &[Stored],
        content: memory::Note,
        revision: &Revision,
    ) -> Result<Stored> {
        let notes = about.iter().map(|stored| stored.note.id.clone()).collect();
        let proposal = Proposal { action, notes, rationale: redact(revision.rationale.trim()) };
        let memory::Note { kind, topic, tags, anchors, guards, text, .. } = content;
        let note = memory::Note {
            status: Status::Pending,
            proposal: Some(proposal),
            kind,
            topic,
            tags,
            anchors,
            guards,
            ..self.blank(text, revision.agent.as_deref())
        };
        let place = if about.iter().all(|stored| stored.place == Place::Notebook) {
            Place::Notebook
        } else {
            Place::Private
        };
        Ok(self.shelf(place)?.add(note)?)
    }

    /// Says that the note holds for its code as that is now.
    pub fn confirm(&self, id: &str) -> Result<Note> {
        self.update(id, |mut stored| {
            let anchors = self.views(std::slice::from_ref(&stored), false)?.remove(0).anchors;
            if !anchors.is_empty() && anchors.iter().all(|anchor| anchor.state == State::Lost) {
                let id = &stored.note.id;
                let hint = format!("move it with `postil note edit {id} --at TARGET`, or remove it with `postil note rm {id}`");
                return Err(Error::with_hint(format!("the code that note {id} was on is gone"), hint));
            }
            for (anchor, now) in stored.note.anchors.iter_mut().zip(anchors).filter(|(_, now)| now.state != State::Lost) {
                let part = match (now.location.symbol, &now.lines) {
                    (Some(name), _) => Part::Symbol(name),
                    (None, Some(lines)) => Part::Lines(lines.clone()),
                    (None, None) if now.location.is_folder => Part::Folder,
                    (None, None) => Part::File,
                };
                let renewed = self.repo()?.anchor_at(&Target { path: now.location.path, part }, now.lines.as_ref())?;
                *anchor = memory::Anchor { other: std::mem::take(&mut anchor.other), ..renewed };
            }
            stored.note.updated = now();
            self.save(&stored).map(|()| stored)
        })
    }

    /// Moves a note into the repository's `.postil/notes/`.
    pub fn share(&self, id: &str) -> Result<Note> {
        self.update(id, |mut stored| {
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
            let shelf = self.shelf(Place::Shared)?;
            // It may have been typed by hand, with a secret in it or with anchors that only our journal can date.
            stored.note.text = redact(&stored.note.text);
            for anchor in stored
                .note
                .anchors
                .iter_mut()
                .filter(|anchor| anchor.commit.is_none() && anchor.fingerprint.is_none())
            {
                if let Some(kept) =
                    self.journal.baseline(&format!("{} {}", self.repo()?.id(), stored.note.id), &anchor.at)?
                {
                    (anchor.commit, anchor.fingerprint) = (kept.commit, kept.fingerprint);
                }
            }
            self.save(&stored)?;
            let mut moved = shelf.take(&stored, Path::new(stored.name.file_name().unwrap_or_default()))?;
            if moved.note.topic != stored.note.topic {
                moved.note.topic.clone_from(&stored.note.topic);
                shelf.save(&moved)?;
            }
            self.refresh_map(&stored);
            self.warn_if_personal(&moved);
            Ok(moved)
        })
    }

    pub fn remove(&self, id: &str) -> Result<Note> {
        self.update(id, |stored| self.discard(&stored))
    }

    pub(super) fn discard(&self, stored: &Stored) -> Result<Stored> {
        let trashed = self.shelf(stored.place)?.move_to_trash(stored)?;
        self.refresh_map(stored);
        Ok(trashed)
    }

    /// Brings a note back from the trash or the archive.
    pub fn restore(&self, id: &str) -> Result<Note> {
        let lock = self.engine.data().lock()?;
        let mut stored = self.stored(id)?;
        let shelf = self.shelf(stored.place)?;
        if !stored.file.starts_with(&shelf.folder) {
            stored = shelf.take(&stored, &stored.name)?;
        } else if matches!(stored.note.status, Status::Active | Status::Pending) {
            return Err(Error::request(format!(
                "note {} is {}, so there is nothing to restore",
                stored.note.id, stored.note.status
            )));
        } else {
            if let Some(name) = super::notebook::out_of_history(&stored.name) {
                stored = shelf.take(&stored, &name)?;
            }
            (stored.note.status, stored.note.updated) = (Status::Active, now());
            shelf.save(&stored)?;
        }
        self.refresh_map(&stored);
        drop(lock);
        self.view(stored)
    }

    /// The whole file, for a person's editor.
    pub fn file_text(&self, id: &str) -> Result<(Note, String)> {
        let stored = self.live(id)?;
        let text = files::read_text(&stored.file)?.unwrap_or_default();
        Ok((self.views(&[stored], false)?.remove(0), text))
    }

    /// Takes back what [`Self::file_text`] gave, edited in `scratch`, unless it is broken or the note changed meanwhile.
    pub fn save_file_text(&self, id: &str, before: &str, scratch: &Path) -> Result<Note> {
        let text = redact(&files::read_text(scratch)?.unwrap_or_default());
        let mut edited = Shelf::parse(scratch, &text)?;
        edited.text = checked_text(&edited.text)?;
        self.update(id, |stored| {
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
                let repo = self.repo()?;
                *anchor = repo.anchor_at(&repo.target(repo.root().join(&anchor.at).as_os_str())?, None)?;
            }
            files::replace(&stored.file, text.as_bytes())?;
            let topic = if stored.place == Place::Notebook {
                stored.note.topic.clone()
            } else {
                edited.topic.clone()
            };
            let stored = Stored {
                note: memory::Note { id: stored.note.id.clone(), updated: now(), topic, ..edited },
                ..stored
            };
            self.save(&stored).map(|()| stored)
        })
    }
}
