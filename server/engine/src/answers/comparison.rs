//! A commit as a diff editor opens it: its files, and the place in them that was asked about.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, changed_lines};

use super::show::{ChangedFile, changed_files, named_commit};
use super::why::why;
use crate::base::reason::Topic;
use crate::base::{Error, Result};
use crate::history::{Commit, load_commit, with_pull};
use crate::index::Repo;
use crate::worktree::{Part, Target, Version};

#[derive(Debug)]
pub struct Comparison {
    pub commit: Commit,
    /// The first, which the files are compared with.
    pub parent: Option<Oid>,
    pub files: Vec<ChangedFile>,
    /// The one of them to open.
    pub file: Option<usize>,
    /// From 1: the place in that file as the commit left it, and as it found it.
    pub line: u32,
    pub before_line: u32,
}

/// What a commit did to a target. Without a revision, it is the commit that explains the target.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn compare(repo: &Repo, revision: Option<&str>, target: &Target) -> Result<Comparison> {
    let named = revision.map(|revision| named_commit(repo, revision)).transpose()?;
    let has_lines = matches!(target.part, Part::Lines(_) | Part::Symbol(_));
    let history = (has_lines || named.is_none()).then(|| why(repo, target)).transpose()?;
    let id = named
        .or(history.as_ref().and_then(|why| why.explained_by))
        .ok_or_else(|| Error::request("this line is not committed yet"))?;
    let (code, commits) = history.map(|why| (why.code, why.commits)).unwrap_or_default();
    let traced = commits.into_iter().find(|commit| commit.sha == id);
    let commit = traced.map_or_else(|| with_pull(repo, load_commit(repo, id)?, &Topic::default()), Ok)?;
    match commit.change.clone() {
        Some(change) => opened(repo, commit, &[change.path], Wanted::Line(change.line)),
        None => {
            let names = [vec![target.path.clone()], repo.index()?.former_names(&target.path)?].concat();
            opened(repo, commit, &names, code.map_or(Wanted::FirstChange, Wanted::Text))
        }
    }
}

/// As [`compare`], for a place that is known as the commit left it.
pub(crate) fn compare_at(repo: &Repo, revision: &str, path: &RepoPath, line: u32) -> Result<Comparison> {
    let commit = with_pull(repo, load_commit(repo, named_commit(repo, revision)?)?, &Topic::default())?;
    opened(repo, commit, std::slice::from_ref(path), Wanted::Line(line))
}

/// A file's text, for an editor that shows it.
pub(crate) fn text_of(repo: &Repo, path: &RepoPath) -> Result<String> {
    Ok(postil_memory::files::decode(repo.current_text(path)?.bytes()))
}

enum Wanted {
    Line(u32),
    /// For a commit that only reformatted the line, and so is no step of its history.
    Text(String),
    FirstChange,
}

fn opened(repo: &Repo, commit: Commit, names: &[RepoPath], wanted: Wanted) -> Result<Comparison> {
    let header = repo.reader.header(commit.sha)?;
    let files = changed_files(repo, &header, &[])?;
    let asked = names.iter().find_map(|name| files.iter().position(|file| file.path.is_within(name)));
    let file = asked.or((!files.is_empty()).then_some(0));
    let (mut line, mut before_line) = (0, 0);
    if let Some(file) = file.map(|at| &files[at]) {
        let read = |tree: Option<Oid>, path: &RepoPath| -> Result<Arc<Source>> {
            let found = tree.map(|tree| repo.read(Version::Tree(tree), path)).transpose()?.flatten();
            Ok(found.unwrap_or_else(|| Arc::new(Source::new(b"", Vec::new()))))
        };
        let old = read(repo.reader.parent_tree(&header)?, file.old_path())?;
        let new = read(Some(header.tree), &file.path)?;
        let was = commit.change.as_ref().and_then(|change| change.before.as_deref());
        (line, before_line) = lines_in(&old, &new, asked.map_or(Wanted::FirstChange, |_| wanted), was);
    }
    let parent = header.parents.first().copied().filter(|_| !header.is_boundary);
    Ok(Comparison { commit, parent, files, file, line: line + 1, before_line: before_line + 1 })
}

/// The wanted line of `new` and its counterpart in `old`, from 0. `was` is the counterpart's text, if that is known.
fn lines_in(old: &Source, new: &Source, wanted: Wanted, was: Option<&str>) -> (u32, u32) {
    let hunks = changed_lines(old, new);
    let closeness = |source: &Source, line: u32, text: &str| {
        let own = String::from_utf8_lossy(source.line(line).trim_ascii());
        (1000.0 * strsim::sorensen_dice(&own, text)) as u32
    };
    let line = match wanted {
        Wanted::Line(line) => Some(line.saturating_sub(1)),
        Wanted::Text(text) => (0..new.line_count()).rev().max_by_key(|&line| closeness(new, line, &text)),
        Wanted::FirstChange => hunks.first().map(|(_, came)| came.start),
    };
    let line = line.unwrap_or(0).min(new.line_count().saturating_sub(1));
    let before = match hunks.iter().rfind(|(_, came)| came.start <= line) {
        None => line,
        Some((went, came)) if came.end <= line && !(came.is_empty() && came.start == line) => {
            went.end + (line - came.end)
        }
        Some((went, _)) => {
            let now = (line < new.line_count()).then(|| String::from_utf8_lossy(new.line(line)));
            let text = was.or(now.as_deref()).unwrap_or_default().trim();
            went.clone().rev().max_by_key(|&line| closeness(old, line, text)).unwrap_or(went.start)
        }
    };
    (line, before.min(old.line_count().saturating_sub(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_paired_with_the_one_that_it_replaced() {
        let [old, new] = ["top\nlimit = 10\nretries = 2\nend\n", "new\ntop\nretries = 3\nlimit = 20\nend\n"]
            .map(|text| Source::new(b"a.py", text.into()));
        let pair = |wanted| lines_in(&old, &new, wanted, None);
        assert_eq!([2, 3, 4, 5].map(|line| pair(Wanted::Line(line))), [(1, 0), (2, 2), (3, 1), (4, 3)]);
        assert_eq!(pair(Wanted::Text("limit=20".into())), (3, 1));
        assert_eq!(pair(Wanted::FirstChange), (0, 0));
        assert_eq!(lines_in(&old, &Source::new(b"", Vec::new()), Wanted::Line(9), None), (0, 0));
    }
}
