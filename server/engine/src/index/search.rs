//! The queries behind search. This is the only place that writes an FTS5 expression.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashSet;

use super::postings::Postings;
use super::write_code::TEXT_TABLES;
use super::{Index, oid_at, path_at};
use crate::base::{Result, words};

/// [`Index::merge_text`] rewrites a whole table, which is worth it after this many new rows.
pub(super) const ROWS_WORTH_MERGING: usize = 2000;

/// A query's words, as [`words::indexed`] gives them.
pub(crate) type Terms<'a> = BTreeSet<&'a str>;

/// Terms hold only letters and digits, and in quotes none is an operator.
pub(super) fn phrase(term: &str) -> String {
    format!("\"{}\"{}", term.replace('"', ""), if words::is_prefix(term) { "*" } else { "" })
}

pub(super) fn any_of(terms: &Terms) -> String {
    terms.iter().map(|term| phrase(term)).collect::<Vec<_>>().join(" OR ")
}

/// A part of each file that is searched on its own.
#[derive(Clone, Copy)]
pub(crate) enum FileText {
    Path,
    Symbols,
    Content,
}

/// A part of each commit that is searched on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CommitText {
    Message,
    Symbols,
}

impl CommitText {
    /// With how many times a word in its first column counts.
    pub(super) fn table(self) -> (&'static str, u32) {
        match self {
            Self::Message => ("commit_text", 4),
            Self::Symbols => ("change_text", 8),
        }
    }
}

/// Which commits are wanted. The default lets all pass.
#[derive(Default)]
pub(crate) struct CommitFilter {
    /// Of the author, in seconds.
    pub times: Option<RangeInclusive<i64>>,
    pub authors: Option<Vec<i64>>,
    /// The row ids of those that changed the wanted files.
    pub commits: Option<Vec<u32>>,
}

impl CommitFilter {
    pub(crate) fn is_set(&self) -> bool {
        self.times.is_some() || self.authors.is_some() || self.commits.is_some()
    }

    /// On `messages m`.
    fn condition(&self) -> String {
        let mut condition = "1".to_owned();
        if let Some(times) = &self.times {
            condition +=
                &format!(" AND m.author_time BETWEEN {} AND {}", times.start().max(&-i64::MAX), times.end());
        }
        if let Some(authors) = &self.authors {
            let ids: Vec<String> = authors.iter().map(i64::to_string).collect();
            condition += &format!(" AND m.author_id IN ({})", ids.join(","));
        }
        if let Some(commits) = &self.commits {
            let ids: Vec<String> = commits.iter().map(u32::to_string).collect();
            condition += &format!(" AND m.commit_id IN ({})", ids.join(","));
        }
        condition
    }
}

/// Its name, the line of its name, and all of its lines.
pub(crate) type SymbolRow = (String, u32, Range<u32>);

impl Index {
    /// Each batch that is written leaves a piece of a text table, and a search looks into every piece for every word.
    pub(super) fn merge_text(&self, tables: &[&str]) -> Result<()> {
        for table in tables {
            self.db.execute(&format!("INSERT INTO {table} ({table}) VALUES ('optimize')"), [])?;
        }
        Ok(())
    }

    /// How many commits and files have a term, or how many there are.
    pub(crate) fn holders(&self, term: Option<&str>) -> Result<f32> {
        let Some(term) = term else {
            let sql = "SELECT (SELECT ifnull(max(id), 0) FROM commits) + (SELECT count(*) FROM documents)";
            return Ok(self.row(sql, [], |row| row.get(0))?.unwrap_or(0.0));
        };
        let in_changes =
            self.row("SELECT 1 FROM change_text(?)", [phrase(term)], |row| row.get(0))?.unwrap_or(0);
        Ok((self.commits_with(term)?.hits.len() as u32 + self.count_documents_with(term)? + in_changes)
            as f32)
    }

    pub(crate) fn documents_with(&self, text: FileText, term: &str) -> Result<Postings> {
        self.postings(TEXT_TABLES[text as usize], term, 1)
    }

    pub(crate) fn count_documents_with(&self, term: &str) -> Result<u32> {
        Ok(self.row("SELECT count(*) FROM code_text(?)", [phrase(term)], |row| row.get(0))?.unwrap_or(0))
    }

    /// The documents that have these terms one after another.
    pub(crate) fn documents_saying(&self, terms: &[&str]) -> Result<Vec<u32>> {
        self.rows("SELECT rowid FROM code_text(?)", [phrase(&terms.join(" "))], |row| row.get(0))
    }

    /// Some of the documents that have an identifier, or a longer one with the same words in it.
    pub(crate) fn documents_naming(&self, text: FileText, name: &str, limit: usize) -> Result<Vec<u32>> {
        let sql = format!("SELECT rowid FROM {}(?) LIMIT ?", TEXT_TABLES[text as usize]);
        let words = words::indexed(name, false);
        self.rows(&sql, (phrase(words.trim_end()), limit as i64), |row| row.get(0))
    }

    pub(crate) fn symbols(&self, document: u32) -> Result<Vec<SymbolRow>> {
        let sql =
            "SELECT name, line, first_line, end_line FROM symbols WHERE document_id = ? ORDER BY position";
        self.rows(sql, [document], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?..row.get(3)?)))
    }

    /// Row ids, commits and their BM25: the best first, and the later one first in a tie.
    pub(crate) fn scored_commits(
        &self,
        text: CommitText,
        terms: &Terms,
        filter: &CommitFilter,
        limit: usize,
    ) -> Result<Vec<(u32, Oid, f32)>> {
        let (table, weight) = text.table();
        let among = match filter.is_set() {
            true => format!("AND +rowid IN (SELECT commit_id FROM messages m WHERE {})", filter.condition()),
            false => String::new(),
        };
        let sql = format!(
            "SELECT c.id, c.oid, t.score FROM (SELECT rowid, -bm25({table}, {weight}, 1) AS score FROM {table} WHERE {table} MATCH ? {among}
             ORDER BY score DESC LIMIT ?) t JOIN commits c ON c.id = t.rowid ORDER BY t.score DESC, c.rank DESC"
        );
        self.rows(&sql, (any_of(terms), limit as i64), |row| Ok((row.get(0)?, oid_at(row, 1)?, row.get(2)?)))
    }

    /// The commits whose message has a word, the latest first.
    pub(crate) fn commits_saying(&self, term: &str) -> Result<Vec<Oid>> {
        let sql = "SELECT oid FROM commits WHERE id IN (SELECT rowid FROM commit_text WHERE commit_text MATCH ?) ORDER BY rank DESC LIMIT 200";
        self.rows(sql, [phrase(term)], |row| oid_at(row, 0))
    }

    /// The files that define a symbol, with or without qualifiers.
    pub(crate) fn definers(&self, name: &str) -> Result<Vec<RepoPath>> {
        let sql = "SELECT DISTINCT d.path FROM documents d JOIN symbols s ON s.document_id = d.id
            WHERE d.id IN (SELECT rowid FROM symbol_text WHERE symbol_text MATCH ?1)
            AND (s.name = ?2 OR substr(s.name, -length(?2) - 1) = '.' || ?2)";
        let words = words::indexed(name, false);
        let terms: Vec<String> = words.split_whitespace().map(phrase).collect();
        if terms.is_empty() {
            Ok(Vec::new())
        } else {
            self.rows(sql, (terms.join(" "), name), |row| path_at(row, 0))
        }
    }

    pub(crate) fn symbol_names(&self) -> Result<Vec<String>> {
        self.rows("SELECT name FROM symbols", [], |row| row.get(0))
    }

    /// Every path of history that has some text in it, in any case.
    pub(crate) fn paths_with(&self, part: &str) -> Result<Vec<RepoPath>> {
        self.rows("SELECT path FROM paths WHERE instr(lower(CAST(path AS TEXT)), lower(?))", [part], |row| {
            path_at(row, 0)
        })
    }

    /// The latest commits that pass, with their authors' times.
    pub(crate) fn latest_passing(&self, filter: &CommitFilter, limit: usize) -> Result<Vec<(Oid, f32)>> {
        let sql = format!(
            "SELECT c.oid, m.author_time FROM commits c JOIN messages m ON m.commit_id = c.id WHERE {} ORDER BY c.rank DESC LIMIT ?",
            filter.condition()
        );
        self.rows(&sql, [limit as i64], |row| Ok((oid_at(row, 0)?, row.get(1)?)))
    }

    /// A commit's subject and rank, if it is indexed and passes.
    pub(crate) fn passing(&self, commit: Oid, filter: &CommitFilter) -> Result<Option<(String, i64)>> {
        let sql = format!(
            "SELECT m.subject, c.rank FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.oid = ? AND {}",
            filter.condition()
        );
        self.row(&sql, [commit.as_bytes()], |row| row.try_into())
    }

    /// The files that the passing commits changed, by their present names.
    pub(crate) fn paths_changed_by(&self, filter: &CommitFilter) -> Result<FxHashSet<u32>> {
        let touches = self.touches(
            &format!("c.id IN (SELECT commit_id FROM messages m WHERE {})", filter.condition()),
            [],
        )?;
        let renames = self.renames()?;
        Ok(touches.iter().map(|touch| renames.follow(touch.path_id, touch.rank)).collect())
    }
}
