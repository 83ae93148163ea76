//! What became of the edits that no commit has taken yet.

use std::path::Path;

use postil_git::RepoPath;
use postil_memory::{Deed, LineEdit, Record};

use super::lines::{self, FilePatch};

pub(super) fn open_edit(record: &Record) -> Option<&LineEdit> {
    match &record.deed {
        Deed::Edit(edit) if !record.is_taken => Some(edit),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Committed,
    /// Still in the work tree.
    Pending,
    /// Later edits changed all of it.
    Reworked,
    Undone,
}

/// Whether at least half of some lines pass.
fn mostly(lines: &[u64], passes: impl Fn(&u64) -> bool) -> bool {
    !lines.is_empty() && lines.iter().filter(|line| passes(line)).count() * 2 >= lines.len()
}

/// Each open edit's fate, by record. `patch` is a new commit's, or empty.
pub(crate) fn fates<'a>(records: &'a [Record], patch: &[FilePatch]) -> Vec<(&'a Record, &'a LineEdit, Fate)> {
    let open: Vec<(&Record, &LineEdit)> =
        records.iter().filter_map(|record| Some((record, open_edit(record)?))).collect();
    let mut on_disk = rustc_hash::FxHashMap::default();
    let mut fate = |at: usize| {
        let (record, edit) = open[at];
        let later = || {
            open[at + 1..]
                .iter()
                .filter(|(other, theirs)| other.worktree == record.worktree && theirs.path == edit.path)
                .map(|(_, theirs)| theirs)
        };
        // A line that a later edit wrote again is that edit's.
        let is_kept = |line: &u64| {
            !later().any(|other| {
                other.removed.binary_search(line).is_ok() || other.added.binary_search(line).is_ok()
            })
        };
        let added = lines::best(edit.added.iter().copied()).into_iter().filter(is_kept).collect::<Vec<_>>();
        let removed =
            lines::best(edit.removed.iter().copied().filter(|line| edit.added.binary_search(line).is_err()));
        let file = patch
            .iter()
            .find(|file| file.edit.path == edit.path || file.old_path == edit.path)
            .map(|file| &file.edit);
        let now = on_disk.entry((&record.worktree, &edit.path)).or_insert_with(|| {
            lines::of_text(
                &std::fs::read(RepoPath::from_bytes(&*edit.path).on_disk(Path::new(&record.worktree)))
                    .unwrap_or_default(),
            )
        });
        let only_removes = edit.added.is_empty();
        let takes_back = || {
            open[..at].iter().any(|(other, theirs)| {
                other.worktree == record.worktree
                    && theirs.path == edit.path
                    && edit.removed.iter().any(|line| theirs.added.contains(line))
                    && edit.added.iter().all(|line| theirs.removed.contains(line))
            })
        };
        match file {
            Some(file) if mostly(&added, |line| file.added.binary_search(line).is_ok()) => Fate::Committed,
            Some(file)
                if only_removes && mostly(&removed, |line| file.removed.binary_search(line).is_ok()) =>
            {
                Fate::Committed
            }
            _ if takes_back() => Fate::Reworked,
            _ if mostly(&added, |line| now.contains(line))
                || (only_removes && mostly(&removed, |line| !now.contains(line))) =>
            {
                Fate::Pending
            }
            // Gone, with nothing in its place but what was there before.
            _ if !edit.added.iter().any(|&line| lines::is_telling(line) && now.contains(&line))
                && removed.iter().all(|line| now.contains(line)) =>
            {
                Fate::Undone
            }
            _ => Fate::Reworked,
        }
    };
    (0..open.len()).map(|at| (open[at].0, open[at].1, fate(at))).collect()
}
