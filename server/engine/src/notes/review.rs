//! A person's verdict on pending notes and proposals.

use postil_memory::{self as memory, ProposedChange, Status, Stored};

use super::Notes;
use super::add::now;
use super::change::{discard_note, save_note};
use super::merge::commit_merge;
use super::note::Note;
use super::queries::{Filter, list_notes};
use super::similarity::similar_to;
use crate::base::{Error, Result};
use crate::worktree::Caller;

/// Oldest first.
pub(crate) fn review_queue(notes: &Notes) -> Result<Vec<Note>> {
    let mut queue = list_notes(notes, &Filter { statuses: vec![Status::Pending], ..Filter::default() })?;
    queue.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
    Ok(queue)
}

/// All that an agent may know of the queue: each note's id and kind.
pub(crate) fn pending_ids(notes: &Notes) -> Vec<(String, memory::Kind)> {
    let pending = notes.all().into_iter().filter(|stored| stored.note.status == Status::Pending);
    pending.map(|stored| (stored.note.id, stored.note.kind)).collect()
}

/// The notes that a reviewer should see beside this one: those a proposal names, else near-duplicates.
pub(crate) fn related_notes(notes: &Notes, id: &str) -> Result<Vec<Note>> {
    let note = notes.visible(id)?.note;
    let ids = note.proposal.as_ref().map_or_else(
        || [note.supersedes.clone(), similar_to(notes, &note)].concat(),
        |proposal| proposal.notes.clone(),
    );
    notes.views(&ids.iter().filter_map(|id| notes.visible(id).ok()).collect::<Vec<_>>(), false)
}

/// Fails unless a person is asking about a pending note.
pub(crate) fn check_pending(notes: &Notes, id: &str) -> Result<()> {
    pending_note(notes, id).map(drop)
}

/// The pending proposal that does nothing but to give a note its guard.
pub(super) fn guard_proposal(notes: &Notes, note: &memory::Note) -> Option<Stored> {
    let only_adds_guard = |Stored { note: new, .. }: &Stored| {
        new.status == Status::Pending
            && new.proposal.as_ref().is_some_and(|proposal| proposal.notes == [note.id.clone()])
            && new.text == note.text
            && !new.guards.is_empty()
    };
    notes.all().into_iter().find(only_adds_guard).filter(|own| note.guards.is_empty() && notes.may_see(own))
}

fn pending_note(notes: &Notes, id: &str) -> Result<Stored> {
    if notes.caller != Caller::Person {
        return Err(Error::request("only a person can review notes"));
    }
    let stored = notes.stored(id)?;
    // A note whose guard waits stands for that proposal.
    let stored = guard_proposal(notes, &stored.note).unwrap_or(stored);
    match stored.note.status {
        Status::Pending => Ok(stored),
        status => Err(Error::request(format!("note {} is {status}, not pending", stored.note.id))),
    }
}

/// Returns the note that now stands: the approved one, or the one that a proposal changed.
pub(crate) fn approve_note(notes: &Notes, id: &str) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let mut stored = pending_note(notes, id)?;
    let result = match stored.note.proposal.clone() {
        None => {
            (stored.note.status, stored.note.updated) = (Status::Active, now());
            save_note(notes, &stored).map(|()| stored)?
        }
        Some(proposal) => {
            let about = proposal.notes.iter().map(|id| notes.live(id)).collect::<Result<Vec<_>>>()?;
            let result = carry_out(notes, proposal.action, &stored.note, about)?;
            discard_note(notes, &stored)?;
            result
        }
    };
    drop(lock);
    notes.view(result)
}

/// Whether a note is no longer what the writer of a proposal saw. An edit by hand leaves `updated` as it was.
fn has_changed(target: &Stored, proposed: &memory::Note) -> bool {
    let second = |time: Option<jiff::Timestamp>| time.map(jiff::Timestamp::as_second);
    target.note.updated > proposed.created
        || match proposed.proposal.as_ref().and_then(|proposal| proposal.seen.first()) {
            Some(seen) => *seen != target.note.digest(),
            None => proposed.created.is_some() && second(target.modified) > second(proposed.created),
        }
}

fn carry_out(
    notes: &Notes,
    action: ProposedChange,
    proposed: &memory::Note,
    about: Vec<Stored>,
) -> Result<Stored> {
    let Some(mut target) = about.first().cloned() else {
        return Err(Error::request(format!("proposal {} names no note", proposed.id)));
    };
    let memory::Note { kind, tags, anchors, guards, text, .. } = proposed.clone();
    match action {
        ProposedChange::Merge => {
            return commit_merge(
                notes,
                memory::Note { id: memory::new_id(), updated: now(), ..proposed.clone() },
                about,
            );
        }
        ProposedChange::Revise if has_changed(&target, proposed) => {
            let message =
                format!("note {} was changed after proposal {} was made", target.note.id, proposed.id);
            return Err(Error::with_hint(
                message,
                "approving would undo that, so merge the two or reject the proposal",
            ));
        }
        ProposedChange::Revise => {
            target.note = memory::Note { kind, tags, anchors, guards, text, updated: now(), ..target.note }
        }
        ProposedChange::Retire => target.note.status = Status::Archived,
    }
    save_note(notes, &target).map(|()| target)
}

/// Moves it to the trash, from where it can be restored to the queue.
pub(crate) fn reject_note(notes: &Notes, id: &str) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let trashed = discard_note(notes, &pending_note(notes, id)?)?;
    drop(lock);
    notes.view(trashed)
}
