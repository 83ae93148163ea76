//! What became of the edits that no commit has taken yet.

use std::cell::OnceCell;
use std::path::Path;

use postil_git::RepoPath;
use postil_memory::{Action, LineEdit, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::patch::FilePatch;
use crate::base::line_hashes;
use crate::index::Repo;
use crate::worktree::Version;

pub(super) fn open_edit(record: &Record) -> Option<&LineEdit> {
    match &record.action {
        Action::Edit(edit) if !record.is_taken => Some(edit),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EditFate {
    Committed,
    /// Still in the work tree, or in the stash.
    Pending,
    /// Later edits changed all of it.
    Reworked,
    Undone,
}

/// Whether at least half of some lines pass.
fn mostly(lines: &[u64], passes: impl Fn(&u64) -> bool) -> bool {
    !lines.is_empty() && lines.iter().filter(|line| passes(line)).count() * 2 >= lines.len()
}

/// A text's lines, and on demand what they were before they were wrapped.
pub(super) struct Text {
    bytes: Vec<u8>,
    pub lines: FxHashSet<u64>,
    unwrapped: OnceCell<FxHashSet<u64>>,
}

impl Text {
    pub(super) fn of(bytes: Vec<u8>) -> Self {
        let bytes = postil_memory::files::decode(&bytes).into_bytes();
        Self { lines: line_hashes::of_text(&bytes), bytes, unwrapped: OnceCell::new() }
    }

    pub(super) fn has(&self, line: u64) -> bool {
        self.lines.contains(&line)
            || self.unwrapped.get_or_init(|| line_hashes::unwrapped(&self.bytes)).contains(&line)
    }

    pub(super) fn holds(&self, added: &[u64]) -> bool {
        mostly(added, |&line| self.has(line))
    }
}

/// Each open edit's fate. `patch` is a new commit's, or empty.
pub(crate) fn edit_fates<'a>(
    repo: &Repo,
    records: &'a [Record],
    patch: &[FilePatch],
) -> Vec<(&'a Record, &'a LineEdit, EditFate)> {
    fates_given(repo, records, patch, |record, path| {
        let root = Path::new(&record.worktree);
        let file = Some(path.on_disk(root)).filter(|file| !postil_memory::files::leaves(root, file));
        let bytes = file.and_then(|file| std::fs::read(file).ok());
        bytes
            .map(|bytes| if root == repo.root() { repo.as_compared(path, bytes) } else { bytes })
            .unwrap_or_default()
    })
}

/// `afterwards` gives an edit's file as the work tree had it after that commit.
pub(super) fn fates_given<'a>(
    repo: &Repo,
    records: &'a [Record],
    patch: &[FilePatch],
    afterwards: impl Fn(&Record, &RepoPath) -> Vec<u8>,
) -> Vec<(&'a Record, &'a LineEdit, EditFate)> {
    let open: Vec<(&Record, &LineEdit)> =
        records.iter().filter_map(|record| Some((record, open_edit(record)?))).collect();
    let (mut on_disk, mut committed) = (FxHashMap::default(), FxHashMap::default());
    let mut fate = |at: usize| {
        let (record, edit) = open[at];
        let on_file = |edits: &[(&'a Record, &'a LineEdit)]| {
            edits
                .iter()
                .filter(|(other, theirs)| other.worktree == record.worktree && theirs.path == edit.path)
                .map(|&(_, theirs)| theirs)
                .collect::<Vec<_>>()
        };
        let (earlier, later) = (on_file(&open[..at]), on_file(&open[at + 1..]));
        // A line that a later edit wrote again is that edit's.
        let is_kept = |line: &u64| {
            !later.iter().any(|other| {
                other.removed.binary_search(line).is_ok() || other.added.binary_search(line).is_ok()
            })
        };
        let added: Vec<u64> =
            line_hashes::best(edit.added.iter().copied()).into_iter().filter(is_kept).collect();
        let removed = line_hashes::best(
            edit.removed.iter().copied().filter(|line| edit.added.binary_search(line).is_err()),
        );
        let only_removes = edit.added.is_empty();
        if let Some(file) =
            patch.iter().find(|file| file.edit.path == edit.path || file.old_path == edit.path)
        {
            let came = committed.entry(&edit.path).or_insert_with(|| Text::of(file.added.clone()));
            if came.holds(&added)
                || mostly(&added, |line| file.edit.added.binary_search(line).is_ok())
                || (only_removes && mostly(&removed, |line| file.edit.removed.binary_search(line).is_ok()))
            {
                return EditFate::Committed;
            }
        }
        let path = RepoPath::from_bytes(&*edit.path);
        let now = on_disk
            .entry((&record.worktree, &edit.path))
            .or_insert_with(|| Text::of(afterwards(record, &path)));
        let takes_back = |theirs: &&LineEdit| {
            edit.removed.iter().any(|line| theirs.added.contains(line))
                && edit.added.iter().all(|line| theirs.removed.contains(line))
        };
        // With nothing in its place but what was there before.
        let is_gone = || {
            !edit.added.iter().any(|&line| line_hashes::is_significant(line) && now.lines.contains(&line))
                && removed.iter().all(|line| now.lines.contains(line))
        };
        match () {
            () if earlier.iter().any(takes_back) => EditFate::Reworked,
            () if now.holds(&added)
                || (only_removes && mostly(&removed, |line| !now.lines.contains(line))) =>
            {
                EditFate::Pending
            }
            () if is_gone() && is_stashed(repo, &path, &added) => EditFate::Pending,
            () if is_gone() => EditFate::Undone,
            () => EditFate::Reworked,
        }
    };
    (0..open.len()).map(|at| (open[at].0, open[at].1, fate(at))).collect()
}

/// In the latest stash, whose third parent has the untracked files.
pub(super) fn is_stashed(repo: &Repo, path: &RepoPath, added: &[u64]) -> bool {
    let Some(stash) = repo.git.resolve("refs/stash").ok().and_then(|id| repo.reader.header(id).ok()) else {
        return false;
    };
    let untracked = stash.parents.get(2).and_then(|&id| repo.reader.header(id).ok());
    [stash]
        .into_iter()
        .chain(untracked)
        .filter_map(|commit| repo.read_bytes(Version::Tree(commit.tree), path).ok()?)
        .any(|bytes| Text::of(bytes).holds(added))
}
