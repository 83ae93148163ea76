//! Tells whether a folder's notes have changed, without parsing them.

use std::collections::HashMap;
use std::fs::{self, DirEntry, Metadata};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::parsed::is_settled;
use super::{MAX_DEPTH, MAX_FILE_BYTES, NoteDir, confirmed, is_note};

/// A server looks at up to this many files for every request.
const FEW: usize = 500;
const MAX_THREADS: usize = 4;
/// With more, one look stands this long for each file, unless a folder shows that a file came, went or was replaced.
/// Only a file that is written in place is noticed late.
const TRUST_PER_FILE: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// Of the files' names, sizes and times.
    pub listing: u64,
    /// Of the text of those whose time is too recent to vouch for it.
    texts: u64,
}

impl Stamp {
    fn add(self, other: Self) -> Self {
        Self {
            listing: self.listing.wrapping_add(other.listing),
            texts: self.texts.wrapping_add(other.texts),
        }
    }
}

struct Look {
    stamp: Stamp,
    stands_until: Instant,
    folders: Vec<(PathBuf, Option<SystemTime>)>,
}

static LOOKS: LazyLock<Mutex<HashMap<PathBuf, Look>>> = LazyLock::new(Mutex::default);

impl NoteDir {
    /// Changes whenever a note file does.
    pub fn stamp(&self) -> Stamp {
        let left_out = Stamp { listing: hash_of(&self.left_out), texts: 0 };
        let looks = || LOOKS.lock().unwrap_or_else(PoisonError::into_inner);
        let stands = |look: &&Look| {
            Instant::now() < look.stands_until
                && look.folders.iter().all(|(folder, time)| modified(folder) == *time)
        };
        if let Some(look) = looks().get(&self.folder).filter(stands) {
            return look.stamp.add(left_out);
        }
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        walk(&self.folder, 0, &mut folders, &mut files);
        let stamp = stamp_of_all(&files);
        if files.len() > FEW
            && stamp.texts == 0
            && folders.iter().all(|(_, time)| time.is_some_and(is_settled))
        {
            let stands_until = Instant::now() + TRUST_PER_FILE * files.len() as u32;
            looks().insert(self.folder.clone(), Look { stamp, stands_until, folders });
        }
        stamp.add(left_out)
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder.metadata().and_then(|meta| meta.modified()).ok()
}

/// Each file comes with a hash of its folder.
fn walk(
    folder: &Path,
    depth: usize,
    folders: &mut Vec<(PathBuf, Option<SystemTime>)>,
    files: &mut Vec<(u64, DirEntry)>,
) {
    folders.push((folder.to_owned(), modified(folder)));
    let place = hash_of(folder);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_read = !name.as_encoded_bytes().starts_with(b".") || name == confirmed::FOLDER;
        match entry.file_type() {
            Ok(kind) if kind.is_file() && is_note(name.as_ref()) => files.push((place, entry)),
            Ok(kind) if kind.is_dir() && is_read && depth < MAX_DEPTH => {
                walk(&entry.path(), depth + 1, folders, files)
            }
            _ => {}
        }
    }
}

/// Asking the system about each file is most of a hook's time when there are thousands.
fn stamp_of_all(files: &[(u64, DirEntry)]) -> Stamp {
    let sum = |files: &[(u64, DirEntry)]| files.iter().map(stamp_of).fold(Stamp::default(), Stamp::add);
    if files.len() <= FEW {
        return sum(files);
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    std::thread::scope(|scope| {
        let shares = files.chunks(files.len().div_ceil(threads));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || sum(share))).collect();
        let sums = threads
            .into_iter()
            .map(|own| own.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        sums.fold(Stamp::default(), Stamp::add)
    })
}

fn stamp_of((place, entry): &(u64, DirEntry)) -> Stamp {
    let Ok(meta) = entry.metadata() else { return Stamp::default() };
    let listing = hash_of((place, entry.file_name(), meta.len(), meta.modified().ok(), changed(&meta)));
    let is_doubtful = !meta.modified().is_ok_and(is_settled) && meta.len() <= MAX_FILE_BYTES;
    let text = is_doubtful.then(|| fs::read(entry.path()).unwrap_or_default());
    Stamp { listing, texts: text.map_or(0, |text| xxh3_64(&text) ^ listing) }
}

/// Unlike the time of writing, this one cannot be set back, as `cp -p` would.
#[cfg(unix)]
fn changed(meta: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (meta.ctime(), meta.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(meta: &Metadata) -> Option<SystemTime> {
    meta.created().ok()
}
