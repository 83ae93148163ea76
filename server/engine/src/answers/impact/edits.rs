//! What a diff, or a target within a file, says beyond the file's name.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Mention, Source, changed_lines, is_binary};

use crate::base::Result;
use crate::history::{Reach, line_history};
use crate::index::Repo;
use crate::worktree::{Part, Target, Version};

const MAX_SYMBOLS: usize = 12;

#[derive(Default)]
pub(super) struct EditedCode {
    /// The innermost symbols that changed, came or went, by their whole names.
    pub symbols: Vec<String>,
    /// The names on the changed lines.
    pub mentions: Vec<Mention>,
    /// The commits that shaped those symbols before, newest first.
    pub commits: Vec<u32>,
}

/// A file before a change, and in the work tree. Each is empty where there is no such file.
pub(super) struct Versions {
    pub old: Arc<Source>,
    pub new: Arc<Source>,
}

impl Versions {
    pub(super) fn read(repo: &Repo, base: Oid, path: &RepoPath) -> Result<Self> {
        let read =
            |version| Result::Ok(repo.source(path, repo.read_bytes(version, path)?.unwrap_or_default()));
        Ok(Self { old: read(Version::Tree(base))?, new: read(Version::Working)? })
    }
}

/// `None` for a whole file that has not changed.
pub(super) fn edit_of(
    repo: &Repo,
    target: &Target,
    Versions { old, new }: &Versions,
) -> Result<Option<EditedCode>> {
    let lines = if target.part == Part::File { None } else { repo.locate(target)?.1 };
    match lines {
        Some(lines) => edited_code(repo, &target.path, [(new, vec![lines]), (new, Vec::new())]),
        None => edit_between(repo, &target.path, old, new),
    }
}

pub(super) fn edit_between(
    repo: &Repo,
    path: &RepoPath,
    old: &Arc<Source>,
    new: &Arc<Source>,
) -> Result<Option<EditedCode>> {
    if old.bytes() == new.bytes() || is_binary(old.bytes()) || is_binary(new.bytes()) {
        return Ok(None);
    }
    let (before, after) = changed_lines(old, new).into_iter().unzip();
    edited_code(repo, path, [(old, before), (new, after)])
}

fn edited_code(
    repo: &Repo,
    path: &RepoPath,
    sides: [(&Arc<Source>, Vec<Range<u32>>); 2],
) -> Result<Option<EditedCode>> {
    let mut edit = EditedCode::default();
    for (source, ranges) in &sides {
        edit.mentions.extend(source.mentions(ranges));
        let lines = ranges.iter().cloned().flatten().filter(|&line| source.has_code(line));
        edit.symbols.extend(
            lines.filter_map(|line| source.outline().at_line(line)).map(|symbol| symbol.name.clone()),
        );
    }
    edit.mentions.sort_by_key(|mention| mention.name);
    edit.mentions.dedup_by_key(|mention| mention.name);
    edit.symbols.sort();
    edit.symbols.dedup();
    if let Some(source) = repo.read(Version::Tree(repo.head()?.tree), path)? {
        let symbols = &source.outline().symbols;
        // A class is the innermost symbol of its own first line, but its history is all its methods'.
        let is_leaf =
            |at: usize| symbols.get(at + 1).is_none_or(|next| next.bytes.start >= symbols[at].bytes.end);
        let known = (0..symbols.len()).filter(|&at| is_leaf(at) && edit.symbols.contains(&symbols[at].name));
        let lines: Vec<Range<u32>> = known.take(MAX_SYMBOLS).map(|at| symbols[at].lines.clone()).collect();
        for commit in repo
            .tolerate(line_history(repo, path, &source, &lines, Reach::WHOLE))?
            .unwrap_or_default()
            .commits
        {
            edit.commits.extend(repo.index()?.commit_id(commit)?);
        }
    }
    Ok((!edit.mentions.is_empty()).then_some(edit))
}
