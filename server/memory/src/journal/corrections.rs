//! A person's corrections of an agent, and what is kept from turn to turn in order to notice them.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::records::oldest_kept;
use super::{from_json, to_json};
use crate::{Journal, Result};

/// A stored format, as [`super::Action`] is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Correction {
    pub id: String,
    pub session: String,
    /// In milliseconds.
    pub time: i64,
    pub text: String,
    /// The prompt that had brought the edit.
    pub asked: Option<String>,
    pub places: Vec<CorrectedLines>,
}

/// Lines by their hashes alone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct CorrectedLines {
    pub path: String,
    pub symbol: Option<String>,
    /// What the agent had added, and what it had removed.
    pub added: Vec<u64>,
    pub removed: Vec<u64>,
    /// What was written there instead.
    pub instead: Vec<u64>,
    /// The lines beside them, which mark the place where no symbol does.
    pub beside: Vec<u64>,
}

/// The agents' edits that a worktree had at one moment.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Standing {
    /// The id of the record that began the turn.
    pub prompt: i64,
    pub is_turn_over: bool,
    pub head: Option<String>,
    pub files: Vec<StandingFile>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct StandingFile {
    pub path: String,
    /// The id of the record of its latest edit.
    pub edit: i64,
    pub added: Vec<StandingLine>,
    pub removed: Vec<u64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct StandingLine {
    pub hash: u64,
    pub symbol: Option<String>,
    /// Hashes of its words and operators, too short to be read back.
    pub tokens: Vec<u16>,
    pub beside: Option<u64>,
    /// It prints something, as for debugging.
    pub is_probe: bool,
}

impl Journal {
    /// The latest first.
    pub fn corrections(&self, repository: &str) -> Result<Vec<Correction>> {
        let sql = "SELECT correction FROM corrections WHERE repository = ? ORDER BY rowid DESC";
        self.rows(sql, [repository], |row| from_json(row, 0))
    }

    pub fn save_correction(&self, repository: &str, correction: &Correction) -> Result<()> {
        if !self.is_forgotten(&correction.session)? {
            self.db.execute(
                "INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?)",
                params![correction.id, repository, correction.session, to_json(correction)?],
            )?;
        }
        Ok(())
    }

    pub fn delete_correction(&self, id: &str) -> Result<()> {
        // Most steps have none to delete, and need not wait for a writer.
        if self.db.prepare_cached("SELECT 1 FROM corrections WHERE id = ?")?.exists([id])? {
            self.db.execute("DELETE FROM corrections WHERE id = ?", [id])?;
        }
        Ok(())
    }

    /// Deletes it so that its turn cannot find it again. The result is as [`Self::forget_session`]'s.
    pub fn forget_correction(&self, id: &str) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        for sql in [
            "DELETE FROM standing WHERE session IN (SELECT session FROM corrections WHERE id = ?)",
            "DELETE FROM corrections WHERE id = ?",
        ] {
            transaction.execute(sql, [id])?;
        }
        transaction.commit()?;
        self.empty_log()
    }

    /// By worktree.
    pub fn standing(&self, session: &str) -> Result<Vec<(String, Standing)>> {
        let sql = "SELECT worktree, standing FROM standing WHERE session = ? AND time >= ?";
        self.rows(sql, params![session, oldest_kept()], |row| Ok((row.get(0)?, from_json(row, 1)?)))
    }

    pub fn set_standing(&self, session: &str, worktree: &str, standing: &Standing) -> Result<()> {
        let now = jiff::Timestamp::now().as_millisecond();
        self.db.execute(
            "INSERT OR REPLACE INTO standing VALUES (?, ?, ?, ?)",
            params![session, worktree, now, to_json(standing)?],
        )?;
        Ok(())
    }
}
