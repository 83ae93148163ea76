//! What agent sessions did, kept until a commit takes it or it expires.

use rusqlite::{OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::{CheckRun, from_json, to_json};
use crate::{Journal, Result};

const KEEP_MILLISECONDS: i64 = 14 * 86_400_000;
/// The same action again within this time, with nothing between, is one event that came through two hooks.
const TWIN_MILLISECONDS: i64 = 10_000;

/// This and all that it holds is a stored format: a field is never renamed, and a new one has a default.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Empty for a turn that a slash command began.
    Prompt(String),
    Check(CheckRun),
    Read(String),
    Edit(LineEdit),
}

/// Lines by their hashes alone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct LineEdit {
    pub path: String,
    pub added: Vec<u64>,
    pub removed: Vec<u64>,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Rises with time. Zero before it is stored.
    pub id: i64,
    pub session: String,
    /// `None` for a prompt typed outside any repository.
    pub repository: Option<String>,
    pub worktree: String,
    pub head: Option<String>,
    /// In milliseconds.
    pub time: i64,
    pub action: Action,
    /// A commit has taken it.
    pub is_taken: bool,
}

#[derive(Clone, Debug)]
pub struct SessionRow {
    pub id: String,
    pub client: String,
    /// In milliseconds.
    pub started: i64,
}

const SELECT: &str = "SELECT id, session, repository, worktree, head, time, deed, is_taken FROM records";

fn record(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record {
        id: row.get(0)?,
        session: row.get(1)?,
        repository: row.get(2)?,
        worktree: row.get(3)?,
        head: row.get(4)?,
        time: row.get(5)?,
        action: from_json(row, 6)?,
        is_taken: row.get(7)?,
    })
}

pub(super) fn oldest_kept() -> i64 {
    jiff::Timestamp::now().as_millisecond() - KEEP_MILLISECONDS
}

impl Journal {
    /// False if its twin is there already, or its session was forgotten.
    pub fn add_record(&self, client: &str, new: &Record) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        let is_twin = |last: Record| last.action == new.action && new.time - last.time < TWIN_MILLISECONDS;
        if self.is_forgotten(&new.session)? || self.last_record(&new.session)?.is_some_and(is_twin) {
            return Ok(false);
        }
        transaction.execute(
            "INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, 0)",
            params![new.session, client, new.time],
        )?;
        transaction.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)",
            params![new.session, new.repository, new.worktree, new.head, new.time, to_json(&new.action)?],
        )?;
        transaction.commit()?;
        Ok(true)
    }

    pub fn last_record(&self, session: &str) -> Result<Option<Record>> {
        Ok(self
            .db
            .query_row(&format!("{SELECT} WHERE session = ? ORDER BY id DESC LIMIT 1"), [session], record)
            .optional()?)
    }

    /// Oldest first.
    pub fn records_of_session(&self, session: &str) -> Result<Vec<Record>> {
        self.rows(
            &format!("{SELECT} WHERE session = ? AND time >= ? ORDER BY id"),
            params![session, oldest_kept()],
            record,
        )
    }

    /// Oldest first.
    pub fn records_of_repository(&self, repository: &str) -> Result<Vec<Record>> {
        self.rows(
            &format!("{SELECT} WHERE repository = ? AND time >= ? ORDER BY id"),
            params![repository, oldest_kept()],
            record,
        )
    }

    /// The worktrees in which a session has done something.
    pub fn worktrees_of(&self, session: &str) -> Result<Vec<String>> {
        self.rows(
            "SELECT DISTINCT worktree FROM records WHERE session = ? AND repository IS NOT NULL",
            [session],
            |row| row.get(0),
        )
    }

    /// The latest first, without those that have nothing left.
    pub fn sessions(&self) -> Result<Vec<SessionRow>> {
        let sql = "SELECT id, client, started FROM sessions WHERE id IN (SELECT session FROM records WHERE time >= ? UNION SELECT session FROM stories) ORDER BY started DESC";
        self.rows(sql, [oldest_kept()], |row| {
            Ok(SessionRow { id: row.get(0)?, client: row.get(1)?, started: row.get(2)? })
        })
    }

    pub fn is_forgotten(&self, session: &str) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM sessions WHERE id = ? AND is_forgotten")?
            .exists([session])?)
    }

    /// Forgotten, and the user's own.
    pub fn is_withdrawn(&self, session: &str) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM sessions WHERE id = ? AND is_forgotten = 1")?
            .exists([session])?)
    }

    pub fn expire_records(&self) -> Result<()> {
        if self.db.prepare_cached("SELECT 1 FROM records WHERE time < ?")?.exists([oldest_kept()])? {
            self.db.execute("DELETE FROM records WHERE time < ?", [oldest_kept()])?;
            self.db.execute("DELETE FROM standing WHERE time < ?", [oldest_kept()])?;
        }
        Ok(())
    }

    /// False if a reader kept the write-ahead log, which may then hold the words until that reader has gone.
    pub fn forget_session(&self, session: &str) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        for sql in [
            // 2 is for a teammate's, which is not ours to take off the remote.
            "INSERT OR REPLACE INTO sessions VALUES (?1, '', 0, 2 - (SELECT coalesce(max(is_own), 1) FROM stories WHERE session = ?1))",
            "DELETE FROM bindings WHERE (repository, story) IN (SELECT repository, key FROM stories WHERE session = ?)",
            "DELETE FROM stories WHERE session = ?",
            "DELETE FROM records WHERE session = ?",
            "DELETE FROM corrections WHERE session = ?",
            "DELETE FROM standing WHERE session = ?",
            "DELETE FROM offers WHERE session = ?",
            "DELETE FROM transcripts WHERE session = ?",
        ] {
            transaction.execute(sql, [session])?;
        }
        transaction.commit()?;
        self.empty_log()
    }
}
