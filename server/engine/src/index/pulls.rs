//! `forge/<repo-id>.db`: what was fetched from a forge. It is apart from the index, which may be rebuilt at any time.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use postil_git::Oid;
use postil_memory::sqlite;
use rusqlite::{Connection, Params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::search::{Terms, any_of, phrase};
use super::{CONTENT_VERSION, Index};
use crate::base::{Error, Fetched, Issue, Pull, Remark, Result, words};

const FORMAT: u32 = 1;
const TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Pulls {
    db: Connection,
    file: PathBuf,
}

#[derive(Debug, Default, Serialize)]
pub struct PullCounts {
    pub pull_requests: u32,
    pub comments: u32,
    pub issues: u32,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Not [`Error::Index`], since rebuilding the index would mend nothing.
fn unusable(file: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::with_hint(
        format!("cannot use {}: {cause}", file.display()),
        "if it is damaged, run `postil forge forget` and fetch again",
    )
}

impl Pulls {
    /// Makes the file if it is not there.
    pub(crate) fn open(file: &Path) -> Result<Self> {
        let db = sqlite::connect(file, TIMEOUT).map_err(|cause| unusable(file, &cause))?;
        let pulls = Self { db, file: file.to_owned() };
        match pulls.with(sqlite::version)? {
            0 => pulls.with(|db| {
                sqlite::use_wal(db, TIMEOUT)?;
                let schema = include_str!("pulls.sql");
                db.execute_batch(&format!(
                    "BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;"
                ))
            })?,
            FORMAT => {}
            _ => {
                return Err(Error::with_hint(
                    format!("{} is from a newer Postil", file.display()),
                    "update Postil",
                ));
            }
        }
        Ok(pulls)
    }

    pub(crate) fn remove(file: &Path) {
        Index::discard(file);
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.db).map_err(|cause| unusable(&self.file, &cause))
    }

    fn column<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.with(|db| db.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect())
    }

    fn values<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        let read = |text: &String| serde_json::from_str(text).map_err(|cause| unusable(&self.file, &cause));
        self.column::<String>(sql, values)?.iter().map(read).collect()
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.with(|db| db.prepare_cached(sql)?.execute(values).map(drop))
    }

    fn all_or_nothing(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let transaction = self.db.unchecked_transaction().map_err(|cause| unusable(&self.file, &cause))?;
        work()?;
        transaction.commit().map_err(|cause| unusable(&self.file, &cause))
    }

    pub(crate) fn state<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.values("SELECT value FROM state WHERE key = ?", [key])?.pop())
    }

    pub(crate) fn set_state(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json(value)))
    }

    /// `whole` is a pull request of which these are all the comments that it still has.
    pub(crate) fn add(&self, fetched: &[Fetched], whole: Option<u32>) -> Result<()> {
        self.all_or_nothing(|| {
            self.run("DELETE FROM remarks WHERE number = ?", [whole])?;
            let mut touched = BTreeSet::new();
            for one in fetched {
                touched.extend(self.add_one(one)?);
            }
            touched.into_iter().try_for_each(|number| self.write_words(number))
        })
    }

    /// Returns the pull requests that it belongs to.
    fn add_one(&self, fetched: &Fetched) -> Result<Vec<u32>> {
        match fetched {
            Fetched::Pull(pull) => {
                let (number, merged) = (pull.number, pull.is_merged.then_some(pull.closed));
                self.run("INSERT OR REPLACE INTO pulls VALUES (?, ?, ?)", (number, merged, json(pull)))?;
                for sha in &pull.commits {
                    self.run("INSERT OR IGNORE INTO pull_commits VALUES (?, ?)", (sha, number))?;
                }
                for issue in &pull.closes {
                    self.run("INSERT OR IGNORE INTO closings VALUES (?, ?)", (issue, number))?;
                }
                Ok(vec![number])
            }
            Fetched::Issue(issue) => {
                self.run("INSERT OR REPLACE INTO issues VALUES (?, ?)", (issue.number, json(issue)))?;
                self.closers_of(issue.number)
            }
            Fetched::Remark(remark) => {
                let values = (remark.id, remark.pull, &remark.path, json(remark));
                self.run("INSERT OR REPLACE INTO remarks VALUES (?, ?, ?, ?)", values)?;
                Ok(vec![remark.pull])
            }
        }
    }

    fn write_words(&self, number: u32) -> Result<()> {
        let Some(pull) = self.pull(number)? else { return Ok(()) };
        let parts = self.texts_of(&pull)?.map(|text| words::indexed(&text, false));
        let [title, body, remarks] = parts;
        self.run(
            "INSERT OR REPLACE INTO pull_text (rowid, title, body, remarks) VALUES (?, ?, ?, ?)",
            (number, title, body, remarks),
        )
    }

    /// All that is searched of a pull request: the titles, the descriptions, and the comments.
    pub(crate) fn texts_of(&self, pull: &Pull) -> Result<[String; 3]> {
        let (mut titles, mut bodies) = (pull.title.clone(), pull.body.clone());
        for issue in self.issues(&pull.closes)? {
            titles += &format!("\n{}", issue.title);
            bodies += &format!("\n{}", issue.body);
        }
        let remarks: Vec<String> = self.remarks_of(pull.number)?.into_iter().map(|own| own.text).collect();
        Ok([titles, bodies, remarks.join("\n")])
    }

    pub(crate) fn counts(&self) -> Result<PullCounts> {
        let count = |rows: &str| {
            Result::Ok(self.column(&format!("SELECT count(*) FROM {rows}"), [])?.pop().unwrap_or(0))
        };
        Ok(PullCounts {
            pull_requests: count("pulls")?,
            comments: count("remarks WHERE number IN (SELECT number FROM pulls)")?,
            issues: count("issues WHERE number IN (SELECT issue FROM closings)")?,
        })
    }

    pub(crate) fn pull(&self, number: u32) -> Result<Option<Pull>> {
        Ok(self.values("SELECT pull FROM pulls WHERE number = ?", [number])?.pop())
    }

    /// Of several, the first to be merged: a later one only brought a whole branch along.
    pub(crate) fn pull_with(&self, commit: Oid) -> Result<Option<Pull>> {
        let sql = "SELECT pull FROM pull_commits JOIN pulls USING (number) WHERE sha = ? ORDER BY merged IS NULL, merged LIMIT 1";
        Ok(self.values(sql, [commit.to_string()])?.pop())
    }

    pub(crate) fn merged_within(&self, times: RangeInclusive<i64>) -> Result<Vec<Pull>> {
        self.values("SELECT pull FROM pulls WHERE merged BETWEEN ? AND ? ORDER BY merged", times.into_inner())
    }

    pub(crate) fn closers_of(&self, issue: u32) -> Result<Vec<u32>> {
        self.column("SELECT number FROM closings WHERE issue = ?", [issue])
    }

    pub(crate) fn issues(&self, numbers: &[u32]) -> Result<Vec<Issue>> {
        let each =
            numbers.iter().map(|number| self.values("SELECT issue FROM issues WHERE number = ?", [number]));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Oldest first.
    pub(crate) fn remarks_of(&self, pull: u32) -> Result<Vec<Remark>> {
        self.values("SELECT remark FROM remarks WHERE number = ? ORDER BY id", [pull])
    }

    /// Oldest first.
    pub(crate) fn remarks_on(&self, path: &str) -> Result<Vec<Remark>> {
        self.values("SELECT remark FROM remarks WHERE path = ? ORDER BY id", [path])
    }

    /// A newer Postil may split words differently.
    pub(crate) fn refresh_words(&self) -> Result<()> {
        if self.state("words")? == Some(CONTENT_VERSION) {
            return Ok(());
        }
        self.all_or_nothing(|| {
            self.column("SELECT number FROM pulls", [])?
                .into_iter()
                .try_for_each(|number| self.write_words(number))?;
            self.set_state("words", &CONTENT_VERSION)
        })
    }

    pub(crate) fn holders(&self, term: &str) -> Result<f32> {
        self.refresh_words()?;
        let sql = "SELECT count(*) FROM pull_text WHERE pull_text MATCH ?";
        Ok(self.column(sql, [phrase(term)])?.pop().unwrap_or(0.0))
    }

    /// The best by BM25 first.
    pub(crate) fn matching(&self, terms: &Terms, limit: usize) -> Result<Vec<Pull>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        self.refresh_words()?;
        let sql = "SELECT pull FROM (SELECT rowid, bm25(pull_text, 4.0, 1.0, 0.5) AS score FROM pull_text WHERE pull_text MATCH ?
            ORDER BY score LIMIT ?) t JOIN pulls ON number = t.rowid ORDER BY score";
        self.values(sql, (any_of(terms), limit as i64))
    }
}
