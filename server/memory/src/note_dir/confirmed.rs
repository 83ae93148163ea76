//! Confirmations of shared notes. Each is a new file, so two branches that confirm one note merge without a conflict.
//!
//! One is named `<id>-<anchors>-<content>.md`, and counts only while the note's file has the anchors that it renews.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::{NoteDir, Stored, file_name_for};
use crate::{Anchor, Error, Note, Result, files, id_from, note_file};

pub(super) const FOLDER: &str = ".confirmed";

fn start_of_name(id: &str, written: &[Anchor]) -> String {
    let baselines: String = written
        .iter()
        .flat_map(|anchor| [Some(&anchor.at), anchor.commit.as_ref(), anchor.fingerprint.as_ref()])
        .map(|part| format!("{}\n", part.map_or("", String::as_str)))
        .collect();
    format!("{}-{}-", file_name_for(id), id_from(xxh3_64(baselines.as_bytes())))
}

fn is_named(file: &Path, start: &str) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

impl NoteDir {
    pub(super) fn confirmations(&self) -> Vec<PathBuf> {
        let folder = self.folder.join(FOLDER);
        if folder.is_symlink() { Vec::new() } else { self.files_in(&folder, &mut Vec::new()) }
    }

    /// Gives a note the anchors of its latest confirmation, and those of the others as alternatives.
    pub(super) fn apply_confirmations(&self, note: &mut Note, files: &[PathBuf]) {
        let start = start_of_name(&note.id, &note.anchors);
        let read =
            |file: &PathBuf| Some(note_file::parse(&files::decode(&self.bytes_of(file).ok()?)).ok()?.0);
        let mut found: Vec<Note> =
            files.iter().filter(|file| is_named(file, &start)).filter_map(read).collect();
        found.retain(|confirmation| confirmation.anchors.len() == note.anchors.len());
        found.sort_by_key(|confirmation| confirmation.updated);
        let Some(latest) = found.pop() else { return };
        (note.anchors, note.updated) = (latest.anchors, note.updated.max(latest.updated));
        for (at, anchor) in note.anchors.iter_mut().enumerate() {
            anchor.alternatives = found.iter().rev().map(|other| other.anchors[at].clone()).collect();
        }
    }

    /// Records a note's anchors and the time of its update beside its file.
    pub fn add_confirmation(&self, stored: &Stored) -> Result<()> {
        let folder = self.folder.join(FOLDER);
        if folder.is_symlink() {
            return Err(Error::io("write", &folder)(std::io::Error::other("it is a link")));
        }
        let bytes = self.bytes_of(&stored.file).map_err(Error::io("read", &stored.file))?;
        let written = Self::parse(&stored.file, &files::decode(&bytes))?.anchors;
        let Note { id, kind, anchors, updated, .. } = stored.note.clone();
        let text = format!("Confirms {}.", stored.name.to_string_lossy().replace('\\', "/"));
        let content = note_file::render(&Note { id, kind, anchors, updated, text, ..Note::default() }, "");
        let name = format!(
            "{}{}.md",
            start_of_name(&stored.note.id, &written),
            id_from(xxh3_64(content.as_bytes()))
        );
        files::create(&folder.join(name), content.as_bytes()).map(drop)
    }

    /// For a note whose file has just taken its confirmations in, or has gone.
    pub(super) fn drop_confirmations(&self, id: &str) {
        let start = format!("{}-", file_name_for(id));
        for file in self.confirmations().iter().filter(|file| is_named(file, &start)) {
            // One that stays renews anchors that the note no longer has, and so does no harm.
            let _ = std::fs::remove_file(file);
        }
    }
}
