//! What a hit shows, worked out only for those that made the cut.

use postil_git::{Oid, RepoPath};
use serde::Serialize;

use super::Detail;
use super::query::{Query, may_match};
use crate::index::{Document, path_at};
use crate::{Commit, Repo, Result, text, words};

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
    /// `added`, `changed` or `removed`.
    pub change: String,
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
    let stems = words::stems(short);
    let asked =
        stems.iter().filter(|stem| terms.contains(stem.as_str())).count() as f32 / stems.len().max(1) as f32;
    (query.coverage_of(name) + query.coverage_of(short)) / 2.0 * (0.8 + 0.2 * asked)
}

impl Repo {
    /// Best first. Coming or going says more than being edited.
    pub(super) fn matching_symbols(&self, commit: u32, query: &Query) -> Result<Vec<(f32, SymbolChange)>> {
        let sql = "SELECT s.name, p.path, s.change FROM symbol_changes s JOIN paths p ON p.id = s.path_id WHERE s.commit_id = ?";
        let changes = self.index()?.rows(sql, [commit], |row| {
            Ok(SymbolChange { name: row.get(0)?, path: path_at(row, 1)?, change: row.get(2)? })
        })?;
        let weighed = changes.into_iter().map(|symbol| {
            (fit(query, &symbol.name) * if symbol.change == "changed" { 0.8 } else { 1.0 }, symbol)
        });
        let mut matching: Vec<_> = weighed.filter(|(fit, _)| *fit > 0.0).collect();
        matching.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = matching.first().map_or(0.0, |(best, _)| (best * 0.7).max(0.3));
        Ok(matching.into_iter().take_while(|(fit, _)| *fit >= least).take(3).collect())
    }

    pub(super) fn commit_hit(&self, oid: Oid, query: &Query) -> Result<CommitHit> {
        let id = self.index()?.commit_id(oid)?.unwrap_or_default();
        let symbols = self.matching_symbols(id, query)?.into_iter().map(|(_, symbol)| symbol).collect();
        Ok(CommitHit {
            commit: self.commit(oid)?.about_words(|text| query.coverage_of(text)),
            files: self.files_of_commit(oid)?,
            symbols,
        })
    }

    pub(super) fn file_hit(&self, document: Document, query: &Query, detail: Detail) -> Result<FileHit> {
        let source =
            self.engine.readable(&document.path, self.reader.blob(document.blob).unwrap_or_default());
        let sql =
            "SELECT name, line, first_line, end_line FROM symbols WHERE document_id = ? ORDER BY position";
        let symbols = self.index()?.rows(sql, [document.id], |row| {
            Ok((row.get::<_, String>(0)?, row.get::<_, u32>(1)?, row.get::<_, u32>(2)?..row.get(3)?))
        })?;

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
            let name_fit = symbol
                .map_or(0.0, |(name, line, _)| fit(query, name) * if *line == number { 1.0 } else { 0.4 });
            // Of the words in the path, which every line shares, finding one again says little.
            let coverage = (query.coverage_of(&line)
                + query.coverage_of(&format!("{} {line}", document.path))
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
            self.last_commit(document.path_id)?.and_then(|oid| self.commit(oid).ok())
        };
        Ok(FileHit {
            path: document.path,
            line: line + 1,
            symbol: symbol.map(|(name, ..)| name.clone()),
            excerpt_line: excerpt.as_ref().map(|_| start + 1),
            excerpt,
            commit: last,
        })
    }
}
