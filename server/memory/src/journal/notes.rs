//! What we know about notes that does not belong in their files.

use std::collections::HashMap;

use rusqlite::{OptionalExtension, params};

use super::now;
use crate::{Anchor, Journal, Note, Result, redact};

#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    pub last_met: i64,
    pub days_met: u32,
}

impl Journal {
    /// Counts once a day, so that hovering over a note neither inflates it nor keeps the disk busy.
    pub fn record_met(&self, note: &str) -> Result<()> {
        let mut recent = self.db.prepare_cached("SELECT 1 FROM note_use WHERE note = ? AND last_met > ?")?;
        if !recent.exists(params![note, now() - 86_400])? {
            self.db.execute(
                "INSERT INTO note_use VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE SET last_met = ?2, days_met = days_met + 1",
                params![note, now()],
            )?;
        }
        Ok(())
    }

    pub fn note_use(&self) -> Result<HashMap<String, Use>> {
        let mut query = self.db.prepare("SELECT note, last_met, days_met FROM note_use")?;
        let rows = query
            .query_map([], |row| Ok((row.get(0)?, Use { last_met: row.get(1)?, days_met: row.get(2)? })))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    pub fn record_agent_text(&self, note: &Note) -> Result<()> {
        self.db
            .execute("INSERT OR REPLACE INTO agent_texts VALUES (?, ?)", params![note.id, digest(note)])?;
        Ok(())
    }

    /// False once a person has changed the text, whether through us or by hand.
    pub fn is_agent_text(&self, note: &Note) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM agent_texts WHERE note = ? AND digest = ?")?
            .exists(params![note.id, digest(note)])?)
    }

    pub fn baseline(&self, note: &str, at: &str) -> Result<Option<Anchor>> {
        let mut query = self
            .db
            .prepare_cached("SELECT commit_id, fingerprint FROM baselines WHERE note = ? AND at = ?")?;
        let anchor = |row: &rusqlite::Row| {
            Ok(Anchor { commit: row.get(0)?, fingerprint: row.get(1)?, ..Anchor::at(at) })
        };
        Ok(query.query_row([note, at], anchor).optional()?)
    }

    pub fn keep_baseline(&self, note: &str, anchor: &Anchor) -> Result<()> {
        let values = params![note, anchor.at, anchor.commit, anchor.fingerprint];
        self.db.execute("INSERT OR IGNORE INTO baselines VALUES (?, ?, ?, ?)", values)?;
        Ok(())
    }

    pub fn snapshot(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .db
            .query_row("SELECT text FROM snapshots WHERE key = ?", [key], |row| row.get(0))
            .optional()?)
    }

    pub fn keep_snapshot(&self, key: &str, text: &[u8]) -> Result<()> {
        let redacted = redact(&String::from_utf8_lossy(text));
        self.db
            .execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", params![key, redacted.as_bytes()])?;
        Ok(())
    }
}

fn digest(note: &Note) -> i64 {
    xxhash_rust::xxh3::xxh3_64(note.text.as_bytes()) as i64
}
