//! What a hit shows, worked out only for those that made the cut.

use postil_git::{Oid, RepoPath};
use serde::Serialize;

use super::Detail;
use super::query::{Query, may_match};
use crate::base::reason::Topic;
use crate::base::{DecisionRecord, Overlap, Result, text, words};
use crate::history::{Commit, PullView, load_commit, with_pull};
use crate::index::{Document, Repo, SymbolEdit, last_commit};

const MAX_EXCERPT_LINES: u32 = 30;
const MAX_JUDGED_LINES: usize = 200;

#[derive(Debug, Serialize)]
pub struct FileHit {
    pub path: RepoPath,
    pub line: u32,
    pub symbol: Option<String>,
    /// The best line, or in full detail the code around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// Where the excerpt starts, which may be below the symbol's own line.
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

/// Of one commit's or one file's symbols: all of the query counts most, then little else in the name.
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

pub(super) fn file_hit(repo: &Repo, document: Document, query: &Query, detail: Detail) -> Result<FileHit> {
    let source = repo.engine.readable(&document.path, repo.reader.blob(document.blob).unwrap_or_default());
    let symbols = repo.index()?.symbols(document.id)?;

    let (openings, in_path) = (query.openings(), query.coverage_of(&document.path.to_string()));
    let (mut best, mut judged) = ((0.0, 0, None), 0);
    for number in 0..source.line_count() {
        let line = String::from_utf8_lossy(source.line(number));
        // Common words are on any number of lines, and past the first few only a definition says more.
        if (judged >= MAX_JUDGED_LINES
            && symbols.binary_search_by_key(&number, |(_, line, _)| *line).is_err())
            || !may_match(&line, &openings)
        {
            continue;
        }
        judged += 1;
        // A comment belongs to the symbol that it stands above.
        let is_comment = |line: u32| {
            source.line(line).trim_ascii_start().first().is_some_and(|byte| b"/*#-".contains(byte))
        };
        let next = symbols
            .iter()
            .find(|(.., lines)| lines.start > number)
            .filter(|(.., lines)| source.language().is_code() && (number..lines.start).all(is_comment));
        let symbol = next.or_else(|| symbols.iter().rfind(|(.., lines)| lines.contains(&number)));
        let name_fit =
            symbol.map_or(0.0, |(name, line, _)| fit(query, name) * if *line == number { 1.0 } else { 0.4 });
        // Of the words in the path, which every line shares, finding one again says little.
        let coverage = (query.coverage_of(&line) + query.coverage_of(&format!("{} {line}", document.path))
            - in_path)
            / 2.0;
        let score = coverage + name_fit + if symbol.is_some() { 0.1 } else { 0.0 };
        if score > best.0 + 0.001 && score > 0.1 {
            best = (score, number, symbol);
        }
    }
    let (_, number, symbol) = best;
    let line = symbol.map_or(number, |&(_, line, _)| line);
    let start = if detail == Detail::Full {
        number.saturating_sub(MAX_EXCERPT_LINES / 2).max(line.min(number))
    } else {
        number
    };
    let excerpt = match detail {
        Detail::Index => None,
        Detail::Summary => Some(text::line(&String::from_utf8_lossy(source.line(number)), 120)),
        Detail::Full => {
            let end = symbol.map_or(u32::MAX, |(.., lines)| lines.end).min(start + MAX_EXCERPT_LINES);
            Some(
                String::from_utf8_lossy(source.slice(&source.bytes_of(&(start..end))))
                    .lines()
                    .map(|line| text::clip(line, 200) + "\n")
                    .collect(),
            )
        }
    };
    let last = if detail == Detail::Index {
        None
    } else {
        last_commit(repo, document.path_id)?.and_then(|oid| load_commit(repo, oid).ok())
    };
    Ok(FileHit {
        decision: None,
        path: document.path,
        line: line + 1,
        symbol: symbol.map(|(name, ..)| name.clone()),
        excerpt_line: excerpt.as_ref().map(|_| start + 1),
        excerpt,
        commit: last,
    })
}
