//! Bringing a note back: from the trash, from the archive, or as it was before.

use std::path::PathBuf;

use jiff::Timestamp;
use postil_memory::{FormerVersion, Place, Status, Stored, files};
use serde::Serialize;

use super::add::now;
use super::note::Note;
use super::notebook::{out_of_history, refresh_map};
use super::{Notes, SHORTEST_PREFIX};
use crate::base::{Error, Result};
use crate::worktree::Caller;

#[derive(Debug, Serialize)]
pub struct NoteVersion {
    /// From 1 for the oldest. It never changes.
    pub version: usize,
    pub kept: Timestamp,
    pub place: Place,
    pub status: Status,
    pub text: String,
    #[serde(serialize_with = "super::note::lossy")]
    pub file: PathBuf,
}

/// Oldest first.
fn versions_of(notes: &Notes, id: &str) -> Vec<FormerVersion> {
    // The shared notes' versions are with the private ones'.
    let dirs = notes.dirs().into_iter().filter(|dir| dir.place != Place::Shared);
    let mut versions: Vec<FormerVersion> = dirs.flat_map(|dir| dir.versions(id)).collect();
    versions.sort_by_key(|version| version.kept);
    versions
}

/// A note, or `None` if its file is gone, and its versions.
pub(super) fn with_versions(notes: &Notes, typed: &str) -> Result<(Option<Stored>, Vec<FormerVersion>)> {
    let unknown = match notes.stored(typed) {
        Ok(stored) => return Ok((Some(stored.clone()), versions_of(notes, &stored.note.id))),
        Err(error) => error,
    };
    let mut ids: Vec<String> = notes.dirs().iter().flat_map(|dir| dir.ids_with_versions(typed)).collect();
    ids.dedup();
    let id = match &ids[..] {
        [only] if typed.len() >= SHORTEST_PREFIX => only,
        _ => typed,
    };
    Some(versions_of(notes, id))
        .filter(|versions| !versions.is_empty())
        .map(|versions| (None, versions))
        .ok_or(unknown)
}

/// Fails unless there is something under this id to restore.
pub(crate) fn check_restorable(notes: &Notes, id: &str) -> Result<()> {
    with_versions(notes, id).map(drop)
}

pub(crate) fn note_history(notes: &Notes, id: &str) -> Result<Vec<NoteVersion>> {
    if notes.caller != Caller::Person {
        return Err(Error::request("only a person can see a note's former versions"));
    }
    let view = |(FormerVersion { stored, kept, .. }, version)| {
        let Stored { note, place, file, .. } = stored;
        NoteVersion { version, kept, place, status: note.status, text: note.text, file }
    };
    Ok(with_versions(notes, id)?.1.into_iter().zip(1..).map(view).collect())
}

/// Brings back the numbered version. Without one: a note from the trash or the archive, else its previous version.
pub(crate) fn restore_note(notes: &Notes, id: &str, number: Option<usize>) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let (mut current, versions) = with_versions(notes, id)?;
    let chosen = number.map(|number| {
        number.checked_sub(1).and_then(|at| versions.get(at)).ok_or_else(|| {
            Error::with_hint(
                format!("note {id} has no version {number}"),
                format!("`postil note history {id}` lists them"),
            )
        })
    });
    let chosen = chosen.transpose()?;
    let mut is_back = false;
    if let Some(stored) = &mut current {
        is_back = bring_back(notes, stored)?;
    }
    let restored = match (chosen, current) {
        (None, Some(stored)) if is_back => stored,
        (Some(version), current) => put_back(notes, version, current)?,
        (None, current) => put_back(notes, previous(notes, &versions, current.as_ref())?, current)?,
    };
    refresh_map(notes, &restored);
    drop(lock);
    notes.view(notes.stored(&restored.note.id)?)
}

/// False if the note was neither in the trash nor archived.
fn bring_back(notes: &Notes, stored: &mut Stored) -> Result<bool> {
    let dir = notes.dir(stored.place)?;
    if !stored.file.starts_with(&dir.folder) {
        *stored = dir.take(stored, &stored.name)?;
    } else if matches!(stored.note.status, Status::Active | Status::Pending) {
        return Ok(false);
    } else {
        if let Some(name) = out_of_history(&stored.name) {
            *stored = dir.take(stored, &name)?;
        }
        (stored.note.status, stored.note.updated) = (Status::Active, now());
        dir.save(stored)?;
    }
    Ok(true)
}

/// The latest version that differs from the note as it is.
fn previous<'v>(
    notes: &Notes,
    versions: &'v [FormerVersion],
    current: Option<&Stored>,
) -> Result<&'v FormerVersion> {
    let now = current.map(|stored| {
        Result::Ok((stored.place, notes.dir(stored.place)?.bytes_of(&stored.file).unwrap_or_default()))
    });
    let now = now.transpose()?;
    let differs = |version: &&FormerVersion| {
        now.as_ref().is_none_or(|(place, bytes)| (*place, bytes) != (version.stored.place, &version.bytes))
    };
    versions.iter().rfind(differs).ok_or_else(|| {
        let about = current.map(|stored| format!("note {} is {}", stored.note.id, stored.note.status));
        Error::request(format!(
            "{} and has no former version, so there is nothing to restore",
            about.unwrap_or_default()
        ))
    })
}

fn put_back(notes: &Notes, version: &FormerVersion, current: Option<Stored>) -> Result<Stored> {
    let restored = notes.dir(version.stored.place)?.put_back(version, current.as_ref())?;
    if let Some(left) = current.filter(|current| current.place != restored.place) {
        notes.dir(left.place)?.keep_current(&left)?;
        files::remove(&left.file)?;
        if left.place == Place::Shared {
            let (id, file) = (&left.note.id, left.file.display());
            notes
                .warnings
                .add(format!("note {id} is no longer shared, as that version was not; {file} was removed"));
        }
    }
    Ok(restored)
}
