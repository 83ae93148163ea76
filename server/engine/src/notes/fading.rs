//! Notes that nobody meets lose rank, and are at last archived.

use jiff::Timestamp;
use postil_memory::{Kind, Place, Status, Stored, Use};

use super::change::save_note;
use super::note::Note;
use super::{Notes, notebook};
use crate::base::{Result, Settings};

/// Three half-lives.
const ARCHIVE_BELOW: f32 = 0.125;
/// For what holds until someone changes it, however rarely it is read.
const FLOOR: f32 = 0.5;

pub(super) fn has_floor(kind: Kind) -> bool {
    matches!(kind, Kind::Decision | Kind::Goal | Kind::Constraint | Kind::Invariant)
}

/// Halves with each half-life since the note was last written or met. Each day it was met lengthens that a little.
pub(super) fn strength(stored: &Stored, used: Option<&Use>, settings: &Settings, now: Timestamp) -> f32 {
    let note = &stored.note;
    let written = note.updated.max(note.created).or(stored.modified).unwrap_or(now).as_second();
    let Use { last_met, days_met } = used.copied().unwrap_or_default();
    let idle_days = ((now.as_second() - written.max(last_met)).max(0) / 86_400) as f32;
    let half_life = settings.notes.half_life_days as f32 * (1.0 + (days_met as f32).ln_1p() / 2.0);
    let floor = if has_floor(note.kind) || !note.guards.is_empty() { FLOOR } else { 0.0 };
    if half_life == 0.0 { 1.0 } else { 0.5_f32.powf(idle_days / half_life).max(floor) }
}

/// Archives the notes that have faded. Shared ones stay: we cannot know whether a teammate meets them.
pub(crate) fn archive_faded(notes: &Notes, is_dry_run: bool) -> Result<Vec<Note>> {
    let lock = notes.engine.data().lock()?;
    let uses = notes.journal.note_use()?;
    let mut faded = notes.all();
    faded.retain(|stored| {
        stored.note.status == Status::Active
            && stored.place != Place::Shared
            && !notebook::is_overview(stored)
            && strength(stored, uses.get(&stored.note.id), notes.settings, Timestamp::now()) < ARCHIVE_BELOW
    });
    if !is_dry_run {
        for stored in &mut faded {
            stored.note.status = Status::Archived;
            save_note(notes, stored)?;
        }
        notes.dirs().iter().for_each(postil_memory::NoteDir::sweep);
    }
    drop(lock);
    notes.views(&faded, false)
}
