//! `show`: commits with their diffs.

use postil_git::{Change, Entry, EntryKind, Oid, RepoPath};
use postil_syntax::{Patch, Source, is_binary, patch};
use serde::Serialize;

use crate::base::{Error, Result, text};
use crate::history::{Commit, load_commit};
use crate::index::{Coverage, Repo};
use crate::worktree::MAX_FILE_BYTES;

pub const DEFAULT_DIFF_LINES: usize = 120;
const MAX_DIFF_LINE_CHARS: usize = 400;

#[derive(Debug, Serialize)]
pub struct Shown {
    pub commits: Vec<ShownCommit>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct ShownCommit {
    #[serde(flatten)]
    pub commit: Commit,
    pub files: Vec<ChangedFile>,
    /// Against the first parent.
    pub diff: String,
    /// How many lines of the diff were left off.
    pub omitted_lines: usize,
}

#[derive(Debug, Serialize)]
pub struct ChangedFile {
    pub path: RepoPath,
    pub status: &'static str,
    pub renamed_from: Option<RepoPath>,
    pub added: u32,
    pub removed: u32,
}

/// With `paths`, only changes at or below them. Each diff is cut to `max_lines`.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn show_commits(
    repo: &Repo,
    revisions: &[String],
    paths: &[RepoPath],
    max_lines: usize,
) -> Result<Shown> {
    repo.head()?;
    let commits =
        revisions.iter().map(|revision| show_one(repo, repo.git.resolve(revision)?, paths, max_lines));
    Ok(Shown { commits: commits.collect::<Result<_>>()?, coverage: repo.coverage()? })
}

fn show_one(repo: &Repo, id: Oid, paths: &[RepoPath], max_lines: usize) -> Result<ShownCommit> {
    let header = repo.reader.header(id)?;
    let mut changes = Vec::new();
    if header.is_boundary {
        repo.warn(format!("{} is where this shallow clone ends, so its diff is unknown", id.short()));
    } else {
        changes = repo.reader.changes_in(&header)?;
        repo.reader.find_renames(&mut changes)?;
    }
    // The caller knows a file by today's name, which it may not have had then.
    let mut wanted = paths.to_vec();
    for path in paths {
        wanted.extend(repo.index()?.former_names(path)?);
    }
    changes.retain(|change| {
        paths.is_empty()
            || wanted.iter().any(|path| change.path.is_within(path) || change.old_path().is_within(path))
    });

    let (mut files, mut lines) = (Vec::new(), Vec::new());
    for change in &changes {
        let Patch { lines: body, added, removed } = patch_of(repo, change)?;
        let side = |entry: Option<Entry>, prefix, path| {
            entry.map_or("/dev/null".to_owned(), |_| format!("{prefix}/{path}"))
        };
        lines.push(format!("--- {}", side(change.old, 'a', change.old_path())));
        lines.push(format!("+++ {}", side(change.new, 'b', &change.path)));
        lines.extend(body);
        let status = match change {
            Change { old: None, .. } => "added",
            Change { new: None, .. } => "deleted",
            Change { renamed_from: Some(_), .. } => "renamed",
            _ => "modified",
        };
        files.push(ChangedFile {
            path: change.path.clone(),
            status,
            renamed_from: change.renamed_from.clone(),
            added,
            removed,
        });
    }
    let diff = lines
        .iter()
        .take(max_lines)
        .map(|line| text::clip(line, MAX_DIFF_LINE_CHARS).into_owned() + "\n")
        .collect();
    Ok(ShownCommit {
        commit: load_commit(repo, id)?,
        files,
        diff,
        omitted_lines: lines.len().saturating_sub(max_lines),
    })
}

fn patch_of(repo: &Repo, change: &Change) -> Result<Patch> {
    let read = |entry: Option<Entry>| -> Result<Option<Source>> {
        let bytes = match entry {
            None => Some(Vec::new()),
            Some(Entry { id, kind: EntryKind::Submodule }) => {
                Some(format!("Subproject commit {id}\n").into_bytes())
            }
            Some(Entry { id, .. }) => {
                repo.tolerate(repo.reader.blob_within(id, MAX_FILE_BYTES).map_err(Error::from))?.flatten()
            }
        };
        Ok(bytes.filter(|bytes| !is_binary(bytes)).map(|bytes| Source::new(b"", bytes)))
    };
    Ok(match read(change.old)?.zip(read(change.new)?) {
        Some((old, new)) => patch(&old, 0..old.line_count(), &new, 0..new.line_count()),
        None => Patch { lines: vec!["(binary, too large or missing: not shown)".into()], ..Patch::default() },
    })
}
