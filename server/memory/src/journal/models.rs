//! What was sent to a model, what it cost, and what still waits for one.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::records::oldest_kept;
use super::{from_json, now, to_json};
use crate::{Journal, Result};

/// After this many failures, a transcript is read only when the user asks.
const MAX_ATTEMPTS: u32 = 5;

impl Journal {
    pub fn was_sent(&self, repository: &str, digest: u64) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM sent WHERE repository = ? AND digest = ?")?
            .exists(params![repository, digest as i64])?)
    }

    /// Also withdraws the offer of that id.
    pub fn record_sent(
        &self,
        repository: &str,
        offer: &str,
        digests: &[u64],
        source: &str,
        model: &str,
    ) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        for digest in digests {
            transaction.execute(
                "INSERT OR REPLACE INTO sent VALUES (?, ?, ?, ?, ?)",
                params![repository, *digest as i64, source, model, now()],
            )?;
        }
        transaction.execute("DELETE FROM offers WHERE repository = ? AND id = ?", [repository, offer])?;
        Ok(transaction.commit()?)
    }

    pub fn reading(&self, digest: u64) -> Result<Option<String>> {
        Ok(self.rows("SELECT text FROM readings WHERE digest = ?", [digest as i64], |row| row.get(0))?.pop())
    }

    pub fn record_reading(&self, digest: u64, text: &str) -> Result<()> {
        Ok(self
            .db
            .execute("INSERT OR REPLACE INTO readings VALUES (?, ?)", params![digest as i64, text])
            .map(drop)?)
    }

    /// Counts a call, unless today has had its share.
    pub fn claim_model_call(&self, kind: &str, cap: u32) -> Result<bool> {
        let sql = "INSERT INTO model_calls VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE SET calls = calls + 1 WHERE calls < ?3";
        Ok(cap > 0
            && self.db.execute(sql, params![jiff::ZonedDateTime::now().date().to_string(), kind, cap])? > 0)
    }

    pub fn offer(
        &self,
        repository: &str,
        id: &str,
        session: Option<&str>,
        material: &impl Serialize,
    ) -> Result<()> {
        let values = params![repository, id, session, to_json(material)?, now() * 1000];
        Ok(self.db.execute("INSERT OR REPLACE INTO offers VALUES (?, ?, ?, ?, ?)", values).map(drop)?)
    }

    /// Oldest first.
    pub fn offers<T: DeserializeOwned>(&self, repository: &str) -> Result<Vec<T>> {
        self.db.execute("DELETE FROM offers WHERE time < ?", [oldest_kept()])?;
        self.rows("SELECT material FROM offers WHERE repository = ? ORDER BY rowid", [repository], |row| {
            from_json(row, 0)
        })
    }

    pub fn queue_transcript(&self, repository: &str, session: &str, path: &str) -> Result<()> {
        Ok(self
            .db
            .execute("INSERT OR IGNORE INTO transcripts VALUES (?, ?, ?, 0)", [path, repository, session])
            .map(drop)?)
    }

    pub fn queued_transcripts(&self, repository: &str) -> Result<Vec<String>> {
        self.rows("SELECT path FROM transcripts WHERE repository = ?", [repository], |row| row.get(0))
    }

    pub fn settle_transcript(&self, path: &str, is_read: bool) -> Result<()> {
        self.db.execute("UPDATE transcripts SET attempts = attempts + 1 WHERE path = ?", [path])?;
        self.db.execute(
            "DELETE FROM transcripts WHERE path = ? AND (? OR attempts >= ?)",
            params![path, is_read, MAX_ATTEMPTS],
        )?;
        Ok(())
    }
}
