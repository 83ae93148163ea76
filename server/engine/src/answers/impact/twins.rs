//! Code that history shows changing in step with the changed code: an async method and its plain one, or a file and
//! its namesake in a parallel folder.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, Symbol, SymbolKind};
use serde::Serialize;

use super::edits::EditedCode;
use crate::base::{Result, paths, words};
use crate::history::{Reach, co_changes, line_history};
use crate::index::Repo;
use crate::worktree::Version;

/// Each costs two walks through history.
const MAX_PAIRS: usize = 8;
const MOST_WORK: usize = 30 << 20;

#[derive(Clone, Debug, Serialize)]
pub struct Twin {
    pub path: RepoPath,
    pub symbol: Option<String>,
    pub line: Option<u32>,
    /// The changed symbol or file.
    pub twin_of: String,
    /// They both changed in this many of its commits.
    pub together: usize,
    pub of: usize,
}

impl Twin {
    /// As a target.
    pub fn place(&self) -> String {
        self.symbol.iter().fold(self.path.to_string(), |path, symbol| format!("{path}#{symbol}"))
    }

    pub fn habit(&self) -> String {
        format!("twin of {}, and changed with it in {} of {} commits", self.twin_of, self.together, self.of)
    }
}

/// A name without what tells the async from the plain.
fn plain_name(name: &str) -> Vec<String> {
    words::every_stem(name)
        .into_iter()
        .filter(|word| !matches!(&**word, "async" | "sync" | "block"))
        .collect()
}

fn are_namesakes(a: &str, b: &str) -> bool {
    let (a, b) = (a.trim_matches('_'), b.trim_matches('_'));
    a.strip_prefix('a') == Some(b) || b.strip_prefix('a') == Some(a) || plain_name(a) == plain_name(b)
}

fn commits_of(repo: &Repo, path: &RepoPath, source: &Arc<Source>, symbol: &Symbol) -> Result<Vec<Oid>> {
    let history = line_history(
        repo,
        path,
        source,
        std::slice::from_ref(&symbol.lines),
        Reach::WITH_REGIONS.within(MOST_WORK),
    );
    Ok(repo.tolerate(history)?.unwrap_or_default().commits)
}

pub(super) fn twins_of(repo: &Repo, path: &RepoPath, edit: Option<&EditedCode>) -> Result<Vec<Twin>> {
    let head = Version::Tree(repo.head()?.tree);
    let Some(source) = repo.read(head, path)?.filter(|own| own.language().is_code() && !paths::is_test(path))
    else {
        return Ok(Vec::new());
    };
    let (partners, mut files) =
        (co_changes(repo, path)?.changes_with, vec![(path.clone(), Arc::clone(&source))]);
    for partner in &partners {
        files.extend(repo.read(head, &partner.path)?.map(|text| (partner.path.clone(), text)));
    }
    let is_function = |symbol: &&Symbol| symbol.kind == SymbolKind::Function;
    let edited = source
        .outline()
        .symbols
        .iter()
        .filter(is_function)
        .filter(|own| edit.is_some_and(|edit| edit.symbols.contains(&own.name)));
    let pairs = edited.flat_map(|own| {
        files.iter().flat_map(move |(other_path, text)| {
            let is_namesake = move |other: &&Symbol| {
                (other_path, &other.name) != (path, &own.name)
                    && are_namesakes(own.short_name(), other.short_name())
            };
            text.outline()
                .symbols
                .iter()
                .filter(is_function)
                .filter(is_namesake)
                .map(move |other| (own, other_path, text, other))
        })
    });
    let mut twins = Vec::new();
    for (own, other_path, text, other) in pairs.take(MAX_PAIRS) {
        let (ours, theirs) =
            (commits_of(repo, path, &source, own)?, commits_of(repo, other_path, text, other)?);
        let together = ours.iter().filter(|id| theirs.contains(id)).count();
        if together >= 2
            && together * 2 >= ours.len().min(theirs.len())
            && together * 3 >= ours.len().max(theirs.len())
        {
            let now = repo.read(Version::Working, other_path)?;
            let line = now.and_then(|now| Some(now.outline().named(&other.name).first()?.line + 1));
            let (path, symbol) = (other_path.clone(), Some(other.name.clone()));
            twins.push(Twin { path, symbol, line, twin_of: own.name.clone(), together, of: ours.len() });
        }
    }
    let name_of = |path: &RepoPath| plain_name(&String::from_utf8_lossy(path.file_name()));
    for partner in partners {
        let is_named = twins.iter().any(|twin| twin.path == partner.path);
        if !is_named && name_of(&partner.path) == name_of(path) && partner.together * 2 >= partner.of {
            let (together, of) = (partner.together as usize, partner.of as usize);
            twins.push(Twin {
                path: partner.path,
                symbol: None,
                line: None,
                twin_of: path.to_string(),
                together,
                of,
            });
        }
    }
    Ok(twins)
}
