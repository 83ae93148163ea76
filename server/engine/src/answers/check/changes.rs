//! A change as each file's text before and after.

use postil_memory::files;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use postil_git::{Content, Oid, RepoPath, pair_renames};
use postil_syntax::{Break, Source, breaks, changed_lines, is_binary, notebook};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::base::{Edit, Error, Result};
use crate::index::{Repo, Touch};
use crate::worktree::{MAX_FILE_BYTES, Version};

pub(crate) struct FileChange {
    pub path: RepoPath,
    /// The name that history knows it by.
    pub old_path: RepoPath,
    /// Empty where there is no such file. A binary one is a hash of its content.
    pub before: Arc<Source>,
    pub after: Arc<Source>,
    /// The lines that went and those that came.
    pub hunks: Vec<(Range<u32>, Range<u32>)>,
    /// Why its text is not to be had, if it is not.
    pub unreadable: Option<&'static str>,
    /// In a merge, the lines that came which the other side has too.
    incoming_lines: FxHashSet<u32>,
    breaks: OnceLock<Vec<Break>>,
}

impl FileChange {
    fn new(path: RepoPath, old_path: RepoPath, before: Arc<Source>, after: Arc<Source>) -> Self {
        after.resemble(&before);
        let hunks = changed_lines(&before, &after);
        Self {
            path,
            old_path,
            before,
            after,
            hunks,
            unreadable: None,
            incoming_lines: FxHashSet::default(),
            breaks: OnceLock::new(),
        }
    }

    /// For a notebook, the change to its code cells. `None` if it cannot be read as one.
    pub(super) fn in_cells(&self) -> Option<Self> {
        let before = notebook::code_of(self.before.bytes()).or_else(|| notebook::code_of(b""))?;
        let after = notebook::code_of(self.after.bytes())?;
        Some(Self::new(self.path.clone(), self.old_path.clone(), Arc::new(before), Arc::new(after)))
    }

    pub(super) fn adds_any(&self, lines: &Range<u32>) -> bool {
        let from = self.hunks.partition_point(|(_, came)| came.end <= lines.start);
        let near = self.hunks[from..].iter().map(|(_, came)| came).take_while(|came| came.start < lines.end);
        near.flat_map(|came| came.start.max(lines.start)..came.end.min(lines.end))
            .any(|line| !self.incoming_lines.contains(&line))
    }

    /// Before and after: the lines of the top-level items that changed. The rest of a large file need not be parsed.
    pub(super) fn surroundings(&self) -> (Range<u32>, Range<u32>) {
        const LARGE_LINES: u32 = 300;
        let (before, after) = (self.before.line_count(), self.after.line_count());
        let span = self
            .hunks
            .first()
            .zip(self.hunks.last())
            .filter(|_| after > LARGE_LINES && self.path == self.old_path);
        let Some(((first, _), (last_went, last_came))) = span else { return (0..before, 0..after) };
        let is_start = |&line: &u32| self.before.starts_item(line) && self.after.starts_item(line);
        let start = (0..first.start).rfind(is_start).unwrap_or(0);
        let is_end = |step: &u32| {
            self.before.starts_item(last_went.end + step) && self.after.starts_item(last_came.end + step)
        };
        let step = (1..after - last_came.end).find(is_end).unwrap_or(after - last_came.end);
        (start..last_went.end + step, start..last_came.end + step)
    }

    /// Whether it may break a definition in some way. Parses only the items that changed, as most edits break none.
    pub(crate) fn may_break(&self, is_wanted: impl Fn(&Break) -> bool) -> bool {
        let find = || {
            let (before, after) = self.surroundings();
            let part = |source: &Arc<Source>, lines: Range<u32>| match lines == (0..source.line_count()) {
                true => Arc::clone(source),
                false => Arc::new(source.part(&source.bytes_of(&lines))),
            };
            breaks(&part(&self.before, before), &part(&self.after, after))
                .into_iter()
                .map(|(_, kind)| kind)
                .collect()
        };
        self.before.language().is_code()
            && self.unreadable.is_none()
            && self.breaks.get_or_init(find).iter().any(is_wanted)
    }

    /// Whether it changes any code but imports.
    pub(crate) fn changes_more_than_imports(&self) -> bool {
        let has_other = |source: &Source, lines: &Range<u32>| {
            let is_text = |line: u32| {
                if source.language().is_code() { source.has_code(line) } else { !source.is_blank(line) }
            };
            lines.clone().any(|line| is_text(line) && source.import_at(line).is_none())
        };
        self.hunks.iter().any(|(went, came)| has_other(&self.before, went) || has_other(&self.after, came))
    }

    /// Where a line of the old text is, or would be, in the new.
    pub(super) fn line_after(&self, old: u32) -> u32 {
        let line = match self.hunks.iter().rfind(|(went, _)| went.start <= old) {
            Some((went, came)) if went.contains(&old) => came.start,
            Some((went, came)) => came.end + old - went.end,
            None => old,
        };
        line.min(self.after.line_count().saturating_sub(1))
    }

    /// The hunks that change more than layout and comments.
    pub(super) fn real_hunks(&self) -> impl Iterator<Item = &(Range<u32>, Range<u32>)> {
        let code = |source: &Source, lines: &Range<u32>| {
            lines
                .clone()
                .any(|line| source.has_code(line))
                .then(|| source.fingerprint(&source.bytes_of(lines)))
        };
        let is_same =
            self.before.fingerprint(&self.before.whole()) == self.after.fingerprint(&self.after.whole());
        self.hunks
            .iter()
            .filter(move |(went, came)| !is_same && code(&self.before, went) != code(&self.after, came))
    }

    pub(super) fn added_lines(&self) -> impl Iterator<Item = u32> {
        self.hunks
            .iter()
            .flat_map(|(_, came)| came.clone())
            .filter(|line| !self.incoming_lines.contains(line))
    }
}

#[derive(Default)]
pub(crate) struct Change {
    pub files: Vec<FileChange>,
    /// Other files may have changed beside these.
    pub is_one_file: bool,
    pub is_by_agent: bool,
    /// A merge, rebase or cherry-pick is under way, so much of what differs from HEAD is not the person's own.
    pub is_merging: bool,
    /// Commits that are a part of the change, and so no history of it.
    own_commits: FxHashSet<Oid>,
    /// For a branch, the commit that it started from.
    pub fork: Option<Oid>,
}

impl Change {
    /// Whether the person wrote any of some lines, which count from 0.
    pub(super) fn is_own(&self, path: &RepoPath, lines: &Range<u32>) -> bool {
        !self.is_merging || self.files.iter().any(|file| file.path == *path && file.adds_any(lines))
    }

    pub(super) fn is_history(&self, touch: &Touch) -> bool {
        !self.own_commits.contains(&touch.oid)
    }
}

/// A path, and its bytes before and after where it exists.
pub(super) type Versions = (RepoPath, Option<Vec<u8>>, Option<Vec<u8>>);

pub(super) const BINARY: &str = "is binary";
/// Stands for the text of a file that is over the limit.
const OVERSIZED: &[u8] = b"\0oversized";

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn change_of(repo: &Repo, subject: &Subject) -> Result<Change> {
    let (mut base, mut own_commits, mut fork) =
        (repo.head.as_ref().map(|head| head.tree), FxHashSet::default(), None);
    if let Subject::Since(revision) = subject {
        let id = *fork.insert(fork_point(repo, revision)?);
        base = Some(repo.reader.tree_of(id)?);
        own_commits.extend(repo.git.commits_since(&[repo.head()?.id], &[id], i32::MAX as usize)?);
    }
    let working = |path: &RepoPath| working_versions(repo, base, path);
    let versions: Vec<Versions> = match (subject, base) {
        (Subject::File(path), _) => vec![working(path)?],
        (Subject::Edit(path, edit), _) => return edit_change(repo, path, std::slice::from_ref(edit)),
        (Subject::Staged(index), _) => staged_versions(repo, index.as_deref())?,
        (_, Some(tree)) => {
            repo.changed_paths(tree, Version::Working)?.iter().map(working).collect::<Result<_>>()?
        }
        (_, None) => repo.uncommitted_paths()?.iter().map(working).collect::<Result<_>>()?,
    };
    Ok(Change {
        is_one_file: matches!(subject, Subject::File(_)),
        own_commits,
        fork,
        ..change_between(repo, versions)?
    })
}

/// The commit at which the branch left a revision.
pub(crate) fn fork_point(repo: &Repo, revision: &str) -> Result<Oid> {
    repo.git.merge_base(repo.git.resolve(revision)?, repo.head()?.id).map_err(|_| {
        Error::with_hint(
            format!("`{revision}` and HEAD have no commit in common here"),
            "in CI, fetch all of history, as with `fetch-depth: 0`",
        )
    })
}

fn bytes_in(repo: &Repo, tree: Option<Oid>, path: &RepoPath) -> Result<Option<Vec<u8>>> {
    tree.map(|tree| repo.read_bytes(Version::Tree(tree), path)).transpose().map(Option::flatten)
}

fn working_bytes(repo: &Repo, path: &RepoPath) -> Result<Option<Vec<u8>>> {
    let size = || path.on_disk(repo.root()).symlink_metadata().map_or(0, |meta| meta.len());
    Ok(repo
        .read_bytes(Version::Working, path)?
        .or_else(|| (size() > MAX_FILE_BYTES as u64).then(|| OVERSIZED.to_vec())))
}

pub(super) fn working_versions(repo: &Repo, base: Option<Oid>, path: &RepoPath) -> Result<Versions> {
    Ok((path.clone(), bytes_in(repo, base, path)?, working_bytes(repo, path)?))
}

pub(super) fn staged_versions(repo: &Repo, index: Option<&Path>) -> Result<Vec<Versions>> {
    let staged = |(path, blob): (RepoPath, Option<Oid>)| {
        let after = blob.map(|blob| repo.read_blob(&path, blob, MAX_FILE_BYTES)).transpose()?;
        let before = bytes_in(repo, repo.head.as_ref().map(|head| head.tree), &path)?;
        Ok((path, before, after.map(|bytes| bytes.unwrap_or(OVERSIZED.to_vec()))))
    };
    repo.git.staged(index)?.into_iter().map(staged).collect()
}

/// As UTF-8 with plain line ends, however it was saved. `None` for what is no text.
fn text_of(bytes: &[u8]) -> Option<String> {
    Some(files::decode(bytes)).filter(|text| !is_binary(text.as_bytes()) && bytes != OVERSIZED)
}

/// The text that some edits would leave in a file. `None` if one of them cannot be placed.
pub(super) fn edited(before: &[u8], edits: &[Edit]) -> Option<Vec<u8>> {
    edits
        .iter()
        .try_fold(text_of(before).unwrap_or_default(), |text, edit| edit.apply(&text))
        .map(String::into_bytes)
}

/// An agent's edits of one file, which are yet to be made.
pub(crate) fn edit_change(repo: &Repo, path: &RepoPath, edits: &[Edit]) -> Result<Change> {
    let before = working_bytes(repo, path)?.unwrap_or_default();
    let versions = match edited(&before, edits) {
        Some(after) => Some((before, after)),
        None => {
            let (went, came): (String, String) = edits.iter().filter_map(Edit::fragments).collect();
            (!came.is_empty()).then(|| (went.into_bytes(), came.into_bytes()))
        }
    };
    let files = versions
        .map(|(before, after)| file_change(repo, path.clone(), (path.clone(), Some(before), Some(after))));
    Ok(Change { files: files.into_iter().collect(), is_by_agent: true, ..Change::default() })
}

fn source_of(repo: &Repo, path: &RepoPath, bytes: &[u8]) -> Arc<Source> {
    let hash = || format!("{:x}", xxhash_rust::xxh3::xxh3_64(bytes));
    repo.source(path, text_of(bytes).unwrap_or_else(hash).into_bytes())
}

fn file_change(repo: &Repo, old_path: RepoPath, (path, before, after): Versions) -> FileChange {
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    let unreadable = match () {
        () if after == OVERSIZED => Some("is over 8 MiB"),
        () if is_binary(&after) && text_of(&after).is_none() => Some(BINARY),
        () => None,
    };
    let (before, after) = (source_of(repo, &path, &before), source_of(repo, &path, &after));
    FileChange { unreadable, ..FileChange::new(path, old_path, before, after) }
}

/// In a merge, without the files and lines that the other side brings.
pub(super) fn change_between(repo: &Repo, mut versions: Vec<Versions>) -> Result<Change> {
    versions.retain(|(_, before, after)| before != after);
    let incoming = repo.git.incoming().into_iter().filter_map(|id| repo.reader.tree_of(id).ok());
    let (incoming, mut files): (Vec<Oid>, _) = (incoming.collect(), Vec::new());
    for (old_path, versions) in with_renames(versions) {
        let mut theirs = Vec::new();
        for &tree in &incoming {
            let own = bytes_in(repo, Some(tree), &versions.0)?;
            theirs.push(if own.is_some() { own } else { bytes_in(repo, Some(tree), &old_path)? });
        }
        if theirs.contains(&versions.2) {
            continue;
        }
        let mut file = file_change(repo, old_path, versions);
        for bytes in theirs.into_iter().flatten() {
            let hunks = changed_lines(&source_of(repo, &file.path, &bytes), &file.after);
            let new: FxHashSet<u32> = hunks.into_iter().flat_map(|(_, came)| came).collect();
            let shared: Vec<u32> = file.added_lines().filter(|line| !new.contains(line)).collect();
            file.incoming_lines.extend(shared);
        }
        files.push(file);
    }
    Ok(Change { files, is_merging: !incoming.is_empty(), ..Change::default() })
}

/// A file's commits before the change, newest first.
pub(super) fn history_before(repo: &Repo, change: &Change, file: &FileChange) -> Result<Vec<Touch>> {
    let mut history = repo.index()?.file_history(&file.old_path)?;
    if history.is_empty() && file.old_path != file.path {
        history = repo.index()?.file_history(&file.path)?;
    }
    history.retain(|touch| change.is_history(touch));
    Ok(history)
}

/// Joins each file that came with one that went and is mostly the same, and gives each its old path.
fn with_renames(mut versions: Vec<Versions>) -> Vec<(RepoPath, Versions)> {
    let (mut went, mut came) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
    let has_gone = versions.iter().any(|(.., after)| after.is_none());
    for (at, versions) in versions.iter().enumerate().filter(|_| has_gone) {
        match versions {
            (path, Some(text), None) => went.extend([(at, (path, Content::of(text)))]),
            (path, None, Some(text)) => came.extend([(at, (path, Content::of(text)))]),
            _ => {}
        }
    }
    let (pairs, mut old_paths) = (pair_renames(&went.1, &came.1), FxHashMap::default());
    for (from, to) in pairs.into_iter().map(|(from, to)| (went.0[from], came.0[to])).collect::<Vec<_>>() {
        versions[to].1 = versions[from].1.take();
        old_paths.insert(versions[to].0.clone(), versions[from].0.clone());
    }
    versions.retain(|(_, before, after)| before.is_some() || after.is_some());
    versions.sort_by_key(|(.., after)| after.is_none());
    versions
        .into_iter()
        .map(|file| (old_paths.remove(&file.0).unwrap_or_else(|| file.0.clone()), file))
        .collect()
}
