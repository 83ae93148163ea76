//! Former versions of notes, in the data folder, where only their owner can read them. None is ever deleted.
//!
//! A version is `<id>/<time>-<place>/<name>`, so that its file holds exactly what the note's did.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{NoteDir, Place, Stored, file_name_for, is_note, list};
use crate::{Error, Note, Result, files, note_file};

pub struct FormerVersion {
    /// Its `place` and `name` are where the note was, and its `file` is where the version is kept.
    pub stored: Stored,
    pub kept: Timestamp,
    pub bytes: Vec<u8>,
}

const PLACES: [(Place, &str); 3] =
    [(Place::Private, "private"), (Place::Shared, "shared"), (Place::Notebook, "notebook")];

impl NoteDir {
    /// Oldest first, from every place that shares this one's versions.
    pub fn versions(&self, id: &str) -> Vec<FormerVersion> {
        let folder = self.versions.join(file_name_for(id));
        let read = |file: PathBuf| {
            let mut parts = file.strip_prefix(&folder).ok()?.iter();
            let (time, place) = parts.next()?.to_str()?.split_once('-')?;
            let (place, name) =
                (PLACES.iter().find(|(_, word)| *word == place)?.0, parts.as_path().to_owned());
            let (kept, bytes) = (Timestamp::from_nanosecond(time.parse().ok()?).ok()?, fs::read(&file).ok()?);
            let note = Note { id: id.to_owned(), ..note_file::parse(&files::decode(&bytes)).ok()?.0 };
            Some(FormerVersion {
                stored: Stored { note, place, file, name, modified: Some(kept), is_copy: false },
                kept,
                bytes,
            })
        };
        list(&folder, &mut Vec::new()).into_iter().filter(|file| is_note(file)).filter_map(read).collect()
    }

    /// The ids that have versions and start with some text.
    pub fn ids_with_versions(&self, start: &str) -> Vec<String> {
        let names = fs::read_dir(&self.versions).into_iter().flatten().flatten();
        names
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|id| id.starts_with(start))
            .collect()
    }

    /// Keeps a text that the note `id` had, or that its writer meant it to have. Returns the version's file.
    pub fn keep_version(&self, id: &str, name: &Path, bytes: &[u8]) -> Result<PathBuf> {
        let latest = self.versions(id).pop();
        if let Some(latest) =
            latest.as_ref().filter(|own| own.stored.place == self.place && own.bytes == bytes)
        {
            return Ok(latest.stored.file.clone());
        }
        // The order must hold even if the clock is set back.
        let time = Timestamp::now().as_nanosecond().max(latest.map_or(0, |own| own.kept.as_nanosecond() + 1));
        let place = PLACES.iter().find(|(place, _)| *place == self.place).map_or("", |(_, word)| word);
        let file = self.versions.join(file_name_for(id)).join(format!("{time:020}-{place}")).join(name);
        files::create_private(&file, bytes)?;
        Ok(file)
    }

    /// Keeps a note's file as it is now.
    pub fn keep_current(&self, stored: &Stored) -> Result<()> {
        let bytes = self.bytes_of(&stored.file).map_err(Error::io("read", &stored.file))?;
        self.keep_version(&stored.note.id, &stored.name, &bytes).map(drop)
    }

    /// Keeps a note that was never written as it is, such as one before its redaction.
    pub fn keep_unwritten(&self, stored: &Stored) -> Result<PathBuf> {
        let earlier = files::read_text(&stored.file)?.unwrap_or_default();
        self.keep_version(&stored.note.id, &stored.name, self.render(&stored.note, &earlier).as_bytes())
    }

    /// Makes a version the note again, in place of the `current` one if that is in this folder.
    pub fn put_back(&self, version: &FormerVersion, current: Option<&Stored>) -> Result<Stored> {
        let Some(current) = current.filter(|current| current.place == self.place) else {
            return self.copy_in(&version.stored, &self.folder, &version.stored.name);
        };
        self.keep_current(current)?;
        self.write(current, &version.bytes)?;
        Ok(Stored { note: version.stored.note.clone(), ..current.clone() })
    }
}
