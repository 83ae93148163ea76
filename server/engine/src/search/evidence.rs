//! What a hit shows, worked out only for those that made the cut.

use postil_git::{Oid, RepoPath};
use serde::Serialize;

use super::query::Query;
use super::ranking::{Ranked, Spot};
use super::{Detail, Search};
use crate::base::reason::Topic;
use crate::base::{DecisionRecord, Overlap, Result, words};
use crate::history::{Commit, PullView, load_commit, with_pull};
use crate::index::{Repo, SymbolEdit, last_commit};

const MAX_EXCERPT_LINES: u32 = 30;
const MAX_EXCERPT_CHARS: usize = 160;
const MAX_LINE_CHARS: usize = 1000;

#[derive(Debug, Serialize)]
pub struct FileHit {
    pub path: RepoPath,
    /// The line that matched best.
    pub line: u32,
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol_line: Option<u32>,
    /// That line, or in full detail the code around it, as the file has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// Where the excerpt starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt_line: Option<u32>,
    /// The file's last commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Commit>,
    /// For a decision record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<DecisionRecord>,
}

#[derive(Debug, Serialize)]
pub struct PullHit {
    #[serde(flatten)]
    pub pull: PullView,
    /// The passage that matched, or else the description's main point.
    pub excerpt: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct CommitHit {
    #[serde(flatten)]
    pub commit: Commit,
    pub files: Vec<RepoPath>,
    /// Those it touched that match the query.
    pub symbols: Vec<SymbolChange>,
}

#[derive(Debug, Serialize)]
pub struct SymbolChange {
    pub name: String,
    pub path: RepoPath,
    pub change: SymbolEdit,
}

#[derive(Debug, Serialize)]
pub struct RuleHit {
    pub path: RepoPath,
    pub line: u32,
    pub text: String,
    /// The commit that wrote it.
    pub sha: Option<Oid>,
    pub commit: Option<Commit>,
}

/// Of one commit's symbols: all of the query counts most, then little else in the name.
fn fit(query: &Query, name: &str) -> f32 {
    let (short, terms) = (name.rsplit('.').next().unwrap_or(name), query.terms());
    let asked = Overlap::of(words::stems(short), &terms).share();
    (query.coverage_of(name) + query.coverage_of(short)) / 2.0 * (0.8 + 0.2 * asked)
}

/// Best first. Coming or going says more than being edited.
pub(super) fn matching_symbols(repo: &Repo, commit: u32, query: &Query) -> Result<Vec<(f32, SymbolChange)>> {
    let (index, mut matching) = (repo.index()?, Vec::new());
    for (path, name, change) in index.symbol_edits(commit)? {
        let fit = fit(query, &name) * if change == SymbolEdit::Changed { 0.8 } else { 1.0 };
        if fit > 0.0 {
            matching.push((fit, SymbolChange { name, path: index.path(path)?, change }));
        }
    }
    matching.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = matching.first().map_or(0.0, |(best, _)| (best * 0.7).max(0.3));
    Ok(matching.into_iter().take_while(|(fit, _)| *fit >= least).take(3).collect())
}

pub(super) fn commit_hit(repo: &Repo, oid: Oid, query: &Query) -> Result<CommitHit> {
    let id = repo.index()?.commit_id(oid)?.unwrap_or_default();
    let symbols = matching_symbols(repo, id, query)?.into_iter().map(|(_, symbol)| symbol).collect();
    let commit = load_commit(repo, oid)?.about_words(|text| query.coverage_of(text));
    let topic = Topic { changed: query.terms().into_iter().map(str::to_owned).collect(), ..Topic::default() };
    Ok(CommitHit {
        commit: with_pull(repo, commit, &topic)?,
        files: repo.index()?.files_of_commit(oid)?,
        symbols,
    })
}

pub(super) fn file_hit(repo: &Repo, file: Ranked, query: &Query, search: &Search) -> Result<FileHit> {
    let Ranked { document, spot, .. } = file;
    let (line, symbol) = spot.as_ref().map_or((0, None), |spot| (spot.line, spot.symbol.clone()));
    let excerpt = spot.and_then(|spot| excerpt_of(&spot, query, search.detail));
    let has_commit = search.with_last_commits && search.detail != Detail::Index;
    let last = has_commit.then(|| last_commit(repo, document.path_id)).transpose()?.flatten();
    Ok(FileHit {
        path: document.path,
        line: line + 1,
        symbol_line: symbol.as_ref().map(|(_, line, _)| line + 1),
        symbol: symbol.map(|(name, ..)| name),
        excerpt_line: excerpt.as_ref().map(|(start, _)| start + 1),
        excerpt: excerpt.map(|(_, text)| text),
        commit: last.and_then(|oid| load_commit(repo, oid).ok()),
        decision: None,
    })
}

/// With its first line. It may be pasted into an edit, so it is only ever cut, never reworded.
fn excerpt_of(Spot { source, line, symbol }: &Spot, query: &Query, detail: Detail) -> Option<(u32, String)> {
    let text_of = |line: u32| String::from_utf8_lossy(source.line(line));
    match detail {
        Detail::Index => None,
        Detail::Summary => {
            Some((*line, best_part(text_of(*line).trim(), query, MAX_EXCERPT_CHARS).to_owned()))
        }
        Detail::Full => {
            let around = symbol.as_ref().map_or(0..source.line_count(), |(.., lines)| lines.clone());
            let start = line.saturating_sub(MAX_EXCERPT_LINES / 2).max(around.start.min(*line));
            let lines = start..around.end.min(start + MAX_EXCERPT_LINES);
            Some((
                start,
                lines
                    .map(|own| {
                        best_part(text_of(own).trim_end_matches('\n'), query, MAX_LINE_CHARS).to_owned()
                            + "\n"
                    })
                    .collect(),
            ))
        }
    }
}

/// All of a line, or else the stretch of at most `limit` characters that has most of the query.
fn best_part<'a>(line: &'a str, query: &Query, limit: usize) -> &'a str {
    const MAX_STRETCHES: usize = 200;
    if line.chars().nth(limit).is_none() {
        return line;
    }
    let stretch = |(start, _): (usize, char)| {
        let rest = &line[start..];
        let own = &rest[..rest.char_indices().nth(limit).map_or(rest.len(), |(end, _)| end)];
        let own = own.split_once(' ').filter(|_| start > 0).map_or(own, |(_, whole_words)| whole_words);
        (query.coverage_of(own), own)
    };
    let stretches = line.char_indices().step_by(limit / 4).take(MAX_STRETCHES).map(stretch);
    stretches.reduce(|best, next| if next.0 > best.0 { next } else { best }).map_or(line, |(_, own)| own)
}
