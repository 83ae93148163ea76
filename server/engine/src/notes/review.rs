//! A person's verdict on pending notes and proposals.

use postil_memory::{self as memory, Action, Status, Stored};

use super::add::now;
use super::{Filter, Note, Notes};
use crate::{Caller, Error, Result};

impl Notes<'_> {
    /// Oldest first.
    pub fn queue(&self) -> Result<Vec<Note>> {
        let mut queue = self.list(&Filter { statuses: vec![Status::Pending], ..Filter::default() })?;
        queue.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
        Ok(queue)
    }

    /// All that an agent may know of the queue: each note's id and kind.
    pub fn pending_ids(&self) -> Vec<(String, memory::Kind)> {
        let pending = self.all().into_iter().filter(|stored| stored.note.status == Status::Pending);
        pending.map(|stored| (stored.note.id, stored.note.kind)).collect()
    }

    /// The notes that a reviewer should see beside this one: those a proposal names, else near-duplicates.
    pub fn related(&self, id: &str) -> Result<Vec<Note>> {
        let note = self.visible(id)?.note;
        let ids = note.proposal.as_ref().map_or_else(
            || [note.supersedes.clone(), self.similar_to(&note)].concat(),
            |proposal| proposal.notes.clone(),
        );
        self.views(&ids.iter().filter_map(|id| self.visible(id).ok()).collect::<Vec<_>>(), false)
    }

    /// Fails unless a person is asking about a pending note.
    pub fn check_pending(&self, id: &str) -> Result<()> {
        self.pending(id).map(drop)
    }

    fn pending(&self, id: &str) -> Result<Stored> {
        if self.caller != Caller::Person {
            return Err(Error::request("only a person can review notes"));
        }
        let stored = self.stored(id)?;
        match stored.note.status {
            Status::Pending => Ok(stored),
            status => Err(Error::request(format!("note {} is {status}, not pending", stored.note.id))),
        }
    }

    /// Returns the note that now stands: the approved one, or the one that a proposal changed.
    pub fn approve(&self, id: &str) -> Result<Note> {
        let lock = self.engine.data().lock()?;
        let mut stored = self.pending(id)?;
        let result = match stored.note.proposal.clone() {
            None => {
                (stored.note.status, stored.note.updated) = (Status::Active, now());
                self.save(&stored).map(|()| stored)?
            }
            Some(proposal) => {
                let about = proposal.notes.iter().map(|id| self.live(id)).collect::<Result<Vec<_>>>()?;
                let result = self.carry_out(proposal.action, &stored.note, about)?;
                self.discard(&stored)?;
                result
            }
        };
        drop(lock);
        self.view(result)
    }

    fn carry_out(&self, action: Action, proposed: &memory::Note, about: Vec<Stored>) -> Result<Stored> {
        let Some(mut target) = about.first().cloned() else {
            return Err(Error::request(format!("proposal {} names no note", proposed.id)));
        };
        let memory::Note { kind, tags, anchors, guards, text, .. } = proposed.clone();
        match action {
            Action::Merge => {
                return self.commit_merge(
                    memory::Note { id: memory::new_id(), updated: now(), ..proposed.clone() },
                    about,
                );
            }
            Action::Revise if target.note.updated > proposed.created => {
                let message =
                    format!("note {} was changed after proposal {} was made", target.note.id, proposed.id);
                return Err(Error::with_hint(
                    message,
                    "approving would undo that, so merge the two or reject the proposal",
                ));
            }
            Action::Revise => {
                target.note =
                    memory::Note { kind, tags, anchors, guards, text, updated: now(), ..target.note }
            }
            Action::Retire => target.note.status = Status::Archived,
        }
        self.save(&target).map(|()| target)
    }

    /// Moves it to the trash, from where it can be restored to the queue.
    pub fn reject(&self, id: &str) -> Result<Note> {
        let lock = self.engine.data().lock()?;
        let trashed = self.discard(&self.pending(id)?)?;
        drop(lock);
        self.view(trashed)
    }
}
