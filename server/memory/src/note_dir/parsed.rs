//! Parses each note file once for as long as it stays the same, since a server reads all notes for each answer.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use crate::note_file::{self, Fault};
use crate::{Note, files};

const MAX_FILES: usize = 50_000;

type Parsed = Result<(Note, Vec<Fault>), Fault>;
/// A file's size and the time of its last change.
type Stamp = (u64, SystemTime);

static KNOWN: LazyLock<Mutex<HashMap<PathBuf, (Stamp, Parsed)>>> = LazyLock::new(Mutex::default);

/// A file that is newer could be written again within the same tick of a coarse clock.
pub(super) fn is_settled(written: SystemTime) -> bool {
    written.elapsed().is_ok_and(|age| age > Duration::from_secs(3))
}

pub(super) fn file(path: &Path, meta: &Metadata) -> std::io::Result<Parsed> {
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let stamp = meta.modified().ok().filter(|&time| is_settled(time)).map(|time| (meta.len(), time));
    if let Some((_, parsed)) = known().get(path).filter(|(kept, _)| Some(*kept) == stamp) {
        return Ok(parsed.clone());
    }
    let parsed = note_file::parse(&files::decode(&std::fs::read(path)?));
    if let Some(stamp) = stamp.filter(|_| known().len() < MAX_FILES) {
        known().insert(path.to_owned(), (stamp, parsed.clone()));
    }
    Ok(parsed)
}
