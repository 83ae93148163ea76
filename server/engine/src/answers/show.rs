//! `show`: commits with their diffs, and pull requests.

use postil_git::{Change, CommitHeader, Entry, EntryKind, Oid, RepoPath};
use postil_syntax::{Patch, Source, is_binary, patch};
use serde::Serialize;

use crate::base::reason::Topic;
use crate::base::{Error, Result, text};
use crate::history::{Commit, PullView, commit_naming, load_commit, view_of, with_pull};
use crate::index::{Coverage, Repo};
use crate::worktree::MAX_FILE_BYTES;

pub const DEFAULT_DIFF_LINES: usize = 120;
const MAX_DIFF_LINE_CHARS: usize = 400;

#[derive(Debug, Serialize)]
pub struct Shown {
    pub commits: Vec<ShownCommit>,
    /// Those that were asked for as `#123`. The commits that landed them are among `commits`.
    pub pull_requests: Vec<PullView>,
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
    /// With the two lines that name the file.
    #[serde(skip)]
    pub diff: Vec<String>,
}

impl ChangedFile {
    pub fn old_path(&self) -> &RepoPath {
        self.renamed_from.as_ref().unwrap_or(&self.path)
    }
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
    let (mut commits, mut pull_requests) = (Vec::new(), Vec::new());
    for revision in revisions {
        let (id, pull) = commit_or_pull(repo, revision)?;
        pull_requests.extend(pull);
        commits.extend(id.map(|id| show_one(repo, id, paths, max_lines)).transpose()?);
    }
    Ok(Shown { commits, pull_requests, coverage: repo.coverage()? })
}

/// A revision, or `#123` for a pull request, which has a commit only if it landed.
fn commit_or_pull(repo: &Repo, revision: &str) -> Result<(Option<Oid>, Option<PullView>)> {
    let Some(number) = revision.trim().strip_prefix(['#', '!']).and_then(|digits| digits.parse().ok()) else {
        return Ok((Some(repo.git.resolve(revision)?), None));
    };
    Ok(match fetched_pull(repo, number)? {
        Some(pull) => (pull.sha, Some(pull)),
        None => (Some(commit_for_unfetched(repo, number)?), None),
    })
}

pub(super) fn named_commit(repo: &Repo, revision: &str) -> Result<Oid> {
    let (id, _) = commit_or_pull(repo, revision)?;
    id.ok_or_else(|| Error::request(format!("pull request {revision} has no commit in this clone")))
}

/// By its own number, or by that of an issue that it closes.
fn fetched_pull(repo: &Repo, number: u32) -> Result<Option<PullView>> {
    let Some(pulls) = repo.pulls() else { return Ok(None) };
    for number in std::iter::once(number).chain(pulls.closers_of(number)?.into_iter().rev()) {
        if let Some(pull) = pulls.pull(number)? {
            return view_of(repo, pull).map(Some);
        }
    }
    Ok(None)
}

fn commit_for_unfetched(repo: &Repo, number: u32) -> Result<Oid> {
    const HINT: &str = "`postil forge fetch` reads the merged and closed ones";
    let id = commit_naming(repo, number)?
        .ok_or_else(|| Error::with_hint(format!("pull request #{number} is not known"), HINT))?;
    repo.warn(format!("only the commit of pull request #{number} is known; {HINT}"));
    Ok(id)
}

fn show_one(repo: &Repo, id: Oid, paths: &[RepoPath], max_lines: usize) -> Result<ShownCommit> {
    let files = changed_files(repo, &repo.reader.header(id)?, paths)?;
    let lines = || files.iter().flat_map(|file| &file.diff);
    Ok(ShownCommit {
        commit: with_pull(repo, load_commit(repo, id)?, &Topic::default())?,
        diff: lines().take(max_lines).map(|line| format!("{line}\n")).collect(),
        omitted_lines: lines().count().saturating_sub(max_lines),
        files,
    })
}

pub(super) fn changed_files(
    repo: &Repo,
    header: &CommitHeader,
    paths: &[RepoPath],
) -> Result<Vec<ChangedFile>> {
    let mut changes = Vec::new();
    if header.is_boundary {
        repo.warn(format!("{} is where this shallow clone ends, so its diff is unknown", header.id.short()));
    } else {
        changes = repo.reader.changes_in(header)?;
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

    let mut files = Vec::new();
    for change in &changes {
        let Patch { lines: body, added, removed } = patch_of(repo, change)?;
        let side = |entry: Option<Entry>, prefix, path| {
            entry.map_or("/dev/null".to_owned(), |_| format!("{prefix}/{path}"))
        };
        let names = [
            format!("--- {}", side(change.old, 'a', change.old_path())),
            format!("+++ {}", side(change.new, 'b', &change.path)),
        ];
        let diff = names.iter().chain(&body).map(|line| text::clip(line, MAX_DIFF_LINE_CHARS).into_owned());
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
            diff: diff.collect(),
        });
    }
    Ok(files)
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
