//! Finding notes: by id, by filter, by their words, or by the code that they are on.

use postil_syntax::Source;
use std::ops::Range;

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::{Kind, NoteDir, Place, Status, Stored};

use super::anchors::{Anchor, AnchorResolver, Nearness, State};
use super::note::Note;
use super::review::guard_proposal;
use super::{Notes, Shelf, fading, notebook, notes_near, successors};
use crate::base::Result;
use crate::worktree::{Location, Target};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub at: Option<Target>,
    /// Empty means active and pending.
    pub statuses: Vec<Status>,
    pub state: Option<State>,
    pub kind: Option<Kind>,
    pub tag: Option<String>,
    pub topic: Option<String>,
}

pub(crate) fn show_note(notes: &Notes, id: &str) -> Result<Note> {
    let stored = notes.visible(id)?;
    let pending_guards = guard_proposal(notes, &stored.note).map(|own| own.note.guards).unwrap_or_default();
    let note = Note { pending_guards, ..notes.view(stored)? };
    notes.met(std::slice::from_ref(&note));
    Ok(note)
}

/// The notebook's notes or the repository's, each with its strength. An archived note has none.
pub(crate) fn searchable_notes(notes: &Notes, in_notebook: bool) -> Result<Vec<(Stored, f32)>> {
    let dirs: Vec<NoteDir> =
        notes.dirs().into_iter().filter(|dir| (dir.place == Place::Notebook) == in_notebook).collect();
    let (uses, now) = (notes.journal.note_use()?, Timestamp::now());
    let found = notes
        .load(&dirs, false)
        .into_iter()
        .filter(|stored| notes.may_see(stored) && stored.note.proposal.is_none());
    let weigh = |stored: Stored| {
        let strength = fading::strength(&stored, uses.get(&stored.note.id), notes.settings, now)
            * f32::from(stored.note.status != Status::Archived);
        (stored, strength)
    };
    Ok(found.map(weigh).collect())
}

pub(crate) fn check_note_exists(notes: &Notes, id: &str) -> Result<()> {
    notes.stored(id).map(drop)
}

/// By its whole id.
pub(crate) fn note_exists(notes: &Notes, id: &str) -> bool {
    notes.load(&notes.dirs(), true).iter().any(|stored| stored.note.id == id)
}

/// Strongest first, then newest.
pub(crate) fn list_notes(notes: &Notes, filter: &Filter) -> Result<Vec<Note>> {
    let statuses =
        if filter.statuses.is_empty() { &[Status::Active, Status::Pending][..] } else { &filter.statuses };
    let topic = filter.topic.as_deref().map(notebook::topic_name).transpose()?;
    let mut stored = notes.load(&notes.dirs(), statuses.contains(&Status::Trashed));
    let successors = successors(stored.iter());
    stored.retain(|stored| {
        let note = &stored.note;
        notes.may_see(stored)
            && statuses.contains(&note.status)
            && filter.kind.is_none_or(|kind| kind == note.kind)
            && filter.tag.as_ref().is_none_or(|tag| note.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
            && topic.as_ref().is_none_or(|topic| notebook::is_within(note, topic))
    });
    let mut found = match &filter.at {
        Some(target) => {
            let (location, lines) = notes.repo()?.locate(target)?;
            anchored_at(notes, stored, &location, lines.as_ref().map(std::slice::from_ref), true)?
        }
        None => notes.views(&stored, true)?,
    };
    found.iter_mut().for_each(|note| note.superseded_by = successors.get(&note.id).cloned());
    found.retain(|note| {
        filter.state.is_none_or(|state| note.anchors.iter().any(|anchor| anchor.state == state))
    });
    found.sort_by(|a, b| {
        b.strength.total_cmp(&a.strength).then_with(|| (b.created, &a.id).cmp(&(a.created, &b.id)))
    });
    Ok(found)
}

/// The active notes on a place, or on some lines of it, the most particular first. They count as met.
pub(crate) fn notes_on(
    notes: &Notes,
    location: &Location,
    lines: Option<&[Range<u32>]>,
) -> Result<Vec<Note>> {
    let found = anchored_at(notes, active_near(notes, &location.path)?, location, lines, false)?;
    notes.met(&found);
    Ok(found)
}

/// As [`notes_on`], for those that are new to the asker. Finding the `lines` takes a parse, so it is left until needed.
pub(crate) fn untold_notes_on(
    notes: &Notes,
    active: &[Stored],
    (location, source): (&Location, &Source),
    is_known: impl Fn(&str) -> Result<bool>,
    lines: impl FnOnce() -> Vec<Range<u32>>,
) -> Result<Vec<Note>> {
    let (mut resolver, mut likely) = (AnchorResolver::new(notes.repo()?), Vec::new());
    for stored in active {
        let mut is_near = false;
        for anchor in &stored.note.anchors {
            is_near = is_near
                || match resolver.nearness(anchor, &[(&location.path, source)])? {
                    Nearness::Written => true,
                    Nearness::Elsewhere => false,
                    nearness => {
                        location.path.is_within(&resolver.place_in_haste(stored, anchor, nearness)?.path)
                    }
                };
        }
        if is_near && !is_known(&stored.note.id)? {
            likely.push(stored.clone());
        }
    }
    drop(resolver);
    let is_on_lines =
        likely.iter().flat_map(|stored| &stored.note.anchors).any(|anchor| anchor.at.contains(['#', ':']));
    let found =
        anchored_at(notes, likely, location, Some(&if is_on_lines { lines() } else { Vec::new() }), false)?;
    notes.met(&found);
    Ok(found)
}

/// The active notes that may be on some files or folders, for a listing in which nobody is taken to have met them.
pub(crate) fn peek_notes(notes: &Notes, paths: &[RepoPath]) -> Result<Vec<Note>> {
    let shelves: &[Shelf] = if paths.iter().any(RepoPath::is_root) { &[Shelf::Unanchored] } else { &[] };
    let (found, _) = notes_near(notes.repo()?, paths, shelves)?;
    anchored_at(notes, found, &Location::whole(RepoPath::default(), true), None, false)
}

fn active_near(notes: &Notes, path: &RepoPath) -> Result<Vec<Stored>> {
    let shelves: &[Shelf] = if path.is_root() { &[Shelf::Unanchored] } else { &[] };
    Ok(notes_near(notes.repo()?, std::slice::from_ref(path), shelves)?.0)
}

/// The active notes that an editor marks in a file, and if asked, what changed under the stale ones.
pub(crate) fn notes_in_file(notes: &Notes, path: &RepoPath, explain: bool) -> Result<Vec<Note>> {
    anchored_at(notes, active_near(notes, path)?, &Location::whole(path.clone(), false), None, explain)
}

pub(super) fn anchored_at(
    notes: &Notes,
    stored: Vec<Stored>,
    location: &Location,
    lines: Option<&[Range<u32>]>,
    explain: bool,
) -> Result<Vec<Note>> {
    let (mut resolver, mut candidates) = (AnchorResolver::new(notes.repo()?), Vec::new());
    let is_root = location.path.is_root();
    for stored in stored.into_iter().filter(|stored| stored.place != Place::Notebook) {
        let mut is_candidate = is_root;
        for anchor in &stored.note.anchors {
            is_candidate = is_candidate
                || (resolver.may_be_in(anchor, &location.path)?
                    && reach(&resolver.resolve(&stored, anchor, false)?, location, lines).is_some());
        }
        if is_candidate {
            candidates.push(stored);
        }
    }
    drop(resolver);
    let mut found = notes.views(&candidates, explain)?;
    let narrowest = |note: &Note| {
        note.anchors.iter().filter_map(|anchor| reach(anchor, location, lines)).min().unwrap_or(usize::MAX)
    };
    found.sort_by(|a, b| {
        narrowest(a)
            .cmp(&narrowest(b))
            .then(b.strength.total_cmp(&a.strength))
            .then_with(|| b.created.cmp(&a.created))
    });
    Ok(found)
}

/// The active notes, of the repository and the notebook, that `fit` scores above zero, best first.
pub(crate) fn best_fitting(notes: &Notes, fit: impl Fn(&postil_memory::Note) -> f32) -> Result<Vec<Stored>> {
    let all = [searchable_notes(notes, false)?, searchable_notes(notes, true)?].concat();
    let successors = successors(all.iter().map(|(stored, _)| stored));
    let current = all.into_iter().filter(|(stored, _)| {
        stored.note.status == Status::Active && !successors.contains_key(&stored.note.id)
    });
    let mut scored: Vec<(f32, Stored)> = current
        .map(|(stored, strength)| (fit(&stored.note) * (1.0 + strength), stored))
        .filter(|(fit, _)| *fit > 0.0)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().map(|(_, stored)| stored).collect())
}

/// How much code an anchor covers, roughly, if it bears on the place at all.
fn reach(anchor: &Anchor, location: &Location, lines: Option<&[Range<u32>]>) -> Option<usize> {
    const WHOLE_FILE: usize = 1 << 30;
    let own = &anchor.location;
    let is_inside = own.path.is_within(&location.path);
    match (&anchor.lines, lines) {
        _ if anchor.state == State::Lost => (is_inside && lines.is_none()).then_some(2 * WHOLE_FILE),
        _ if own.is_folder => (is_inside || location.path.is_within(&own.path))
            .then(|| 2 * WHOLE_FILE - own.path.parts().count()),
        _ if !is_inside => None,
        (Some(own), Some(asked)) => {
            asked.iter().any(|asked| own.start < asked.end && asked.start < own.end).then(|| own.len())
        }
        (Some(own), None) => Some(WHOLE_FILE + 1 + own.start as usize),
        (None, _) => Some(WHOLE_FILE),
    }
}
