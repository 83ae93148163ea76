//! A change as each file's text before and after.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Content, Oid, RepoPath, pair_renames};
use postil_syntax::{Source, changed_lines, is_binary};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::base::{Error, Result};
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
}

impl FileChange {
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
        let start = (0..first.start).rfind(|&line| self.after.starts_item(line)).unwrap_or(0);
        let is_end = |step: &u32| {
            self.before.starts_item(last_went.end + step) && self.after.starts_item(last_came.end + step)
        };
        let step = (1..after - last_came.end).find(is_end).unwrap_or(after - last_came.end);
        (start..last_went.end + step, start..last_came.end + step)
    }

    pub(super) fn added_lines(&self) -> impl Iterator<Item = u32> {
        self.hunks.iter().flat_map(|(_, came)| came.clone())
    }
}

pub(crate) struct Change {
    pub files: Vec<FileChange>,
    /// Other files may have changed beside these.
    pub is_one_file: bool,
    pub is_by_agent: bool,
    /// Commits that are a part of the change, and so no history of it.
    own_commits: FxHashSet<Oid>,
}

impl Change {
    pub(super) fn is_history(&self, touch: &Touch) -> bool {
        !self.own_commits.contains(&touch.oid)
    }
}

type Versions = (RepoPath, Option<Vec<u8>>, Option<Vec<u8>>);

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn change_of(repo: &Repo, subject: &Subject) -> Result<Change> {
    let (mut base, mut own_commits) = (repo.head.as_ref().map(|head| head.tree), FxHashSet::default());
    if let Subject::Since(revision) = subject {
        let (named, head) = (repo.git.resolve(revision)?, repo.head()?.id);
        let fork = repo.git.merge_base(named, head).map_err(|_| {
            Error::with_hint(
                format!("`{revision}` and HEAD have no commit in common here"),
                "in CI, fetch all of history, as with `fetch-depth: 0`",
            )
        })?;
        base = Some(repo.reader.tree_of(fork)?);
        own_commits.extend(repo.git.commits_since(&[head], &[fork], i32::MAX as usize)?);
    }
    let in_base = |path: &RepoPath| {
        base.map(|tree| repo.read_bytes(Version::Tree(tree), path)).transpose().map(Option::flatten)
    };
    let oversized = |path: &RepoPath| {
        repo.warn(format!("{path} is over {} MiB, and was not checked", MAX_FILE_BYTES >> 20));
        // One that has outgrown the limit has changed, as a binary file does, and has not gone.
        let before = in_base(path)?;
        let after = before.is_some().then(|| vec![0]);
        Ok((path.clone(), before, after))
    };
    let working = |path: &RepoPath| {
        if path.on_disk(repo.root()).metadata().is_ok_and(|meta| meta.len() > MAX_FILE_BYTES as u64) {
            return oversized(path);
        }
        Ok((path.clone(), in_base(path)?, repo.read_bytes(Version::Working, path)?))
    };
    let versions: Vec<Versions> = match (subject, base) {
        (Subject::File(path), _) => vec![working(path)?],
        (Subject::Edit(path, edit), _) => {
            let before = repo.read_bytes(Version::Working, path)?.unwrap_or_default();
            let after = edit.apply(&bstr::ByteSlice::to_str_lossy(&before[..]));
            after.map(|after| (path.clone(), Some(before), Some(after.into_bytes()))).into_iter().collect()
        }
        (Subject::Staged(index), _) => {
            let staged = |(path, blob): (RepoPath, Option<Oid>)| match blob
                .map(|blob| repo.reader.blob_within(blob, MAX_FILE_BYTES))
                .transpose()?
            {
                Some(None) => oversized(&path),
                after => Ok((path.clone(), in_base(&path)?, after.flatten())),
            };
            repo.git.staged(index.as_deref())?.into_iter().map(staged).collect::<Result<_>>()?
        }
        (_, Some(tree)) => {
            repo.changed_paths(tree, Version::Working)?.iter().map(working).collect::<Result<_>>()?
        }
        (_, None) => repo.uncommitted_paths()?.iter().map(working).collect::<Result<_>>()?,
    };
    let is_by_agent = matches!(subject, Subject::Edit(..));
    let source = |path: &RepoPath, bytes: Option<Vec<u8>>| {
        let bytes = bytes.unwrap_or_default();
        repo.engine.source(
            path,
            if is_binary(&bytes) {
                format!("{:x}", xxhash_rust::xxh3::xxh3_64(&bytes)).into_bytes()
            } else {
                bytes
            },
        )
    };
    let file = |(old_path, (path, before, after)): (RepoPath, Versions)| {
        let (before, after) = (source(&path, before), source(&path, after));
        FileChange { hunks: changed_lines(&before, &after), path, old_path, before, after }
    };
    let files = with_renames(
        versions.into_iter().filter(|(_, before, after)| is_by_agent || before != after).collect(),
    )
    .into_iter()
    .map(file)
    .collect();
    Ok(Change { files, is_one_file: matches!(subject, Subject::File(_)), is_by_agent, own_commits })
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
