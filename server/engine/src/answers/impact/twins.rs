//! Code that history shows changing in step with the changed code: an async method and its plain one, or a file and
//! its namesake in a parallel folder.

use std::sync::Arc;

use bstr::ByteSlice;
use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, Symbol, SymbolKind};
use serde::Serialize;

use crate::base::{Result, paths, words};
use crate::history::{Effort, Reach, co_changes, line_history};
use crate::index::Repo;
use crate::worktree::Version;

/// How many pairs are compared, and the most work for each of a pair's two walks through history.
fn limits(effort: Effort) -> (usize, usize) {
    if effort == Effort::Quick { (2, 3 << 20) } else { (8, 30 << 20) }
}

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

/// Spares the parse of a file that has no namesake.
fn may_have(text: &Source, name: &str) -> bool {
    let mut longest = String::new();
    words::split(name.rsplit('.').next().unwrap_or(name), &mut |word| {
        if word.len() > longest.len() && !matches!(word, "async" | "sync" | "blocking") {
            longest = word.to_owned();
        }
    });
    // Without the first letter, which may be a capital or the `a` of `aclose`.
    text.language().is_code() && text.bytes().contains_str(longest.get(1..).unwrap_or_default())
}

fn commits_of(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    symbol: &Symbol,
    work: usize,
) -> Result<Vec<Oid>> {
    let history = line_history(
        repo,
        path,
        source,
        std::slice::from_ref(&symbol.lines),
        Reach::WITH_REGIONS.within(work),
    );
    Ok(repo.tolerate(history)?.unwrap_or_default().commits)
}

/// Of a file, and of the `symbols` that changed in it.
pub(crate) fn twins_of(
    repo: &Repo,
    path: &RepoPath,
    symbols: &[String],
    effort: Effort,
) -> Result<Vec<Twin>> {
    let head = Version::Tree(repo.head()?.tree);
    let Some(source) = repo.read(head, path)?.filter(|own| own.language().is_code() && !paths::is_test(path))
    else {
        return Ok(Vec::new());
    };
    let (partners, mut files) =
        (co_changes(repo, path)?.changes_with, vec![(path.clone(), Arc::clone(&source))]);
    for partner in partners.iter().filter(|_| !symbols.is_empty()) {
        let text =
            repo.read(head, &partner.path)?.filter(|text| symbols.iter().any(|name| may_have(text, name)));
        files.extend(text.map(|text| (partner.path.clone(), text)));
    }
    let is_function = |symbol: &&Symbol| symbol.kind == SymbolKind::Function;
    let outline = (!symbols.is_empty()).then(|| &source.outline().symbols);
    let edited = outline.into_iter().flatten().filter(is_function).filter(|own| symbols.contains(&own.name));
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
    let (mut twins, (most_pairs, work)) = (Vec::new(), limits(effort));
    for (own, other_path, text, other) in pairs.take(most_pairs) {
        let (ours, theirs) =
            (commits_of(repo, path, &source, own, work)?, commits_of(repo, other_path, text, other, work)?);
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
