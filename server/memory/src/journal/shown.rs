//! What each session has been told, and what it is still to be told.

use rusqlite::params;

use super::now;
use crate::{Journal, Result};

const KEEP_SHOWN_SECONDS: i64 = 14 * 86_400;

impl Journal {
    /// Whether a session was told `item` while HEAD was where it is now.
    pub fn was_shown(&self, session: &str, item: &str, head: &str) -> Result<bool> {
        let mut query =
            self.db.prepare_cached("SELECT 1 FROM shown WHERE session = ? AND item = ? AND head = ?")?;
        Ok(query.exists([session, item, head])?)
    }

    /// What [`Self::claim_shown`] was last given as `head` for an item.
    pub fn shown_at(&self, session: &str, item: &str) -> Result<Option<String>> {
        Ok(self
            .rows("SELECT head FROM shown WHERE session = ? AND item = ?", [session, item], |row| row.get(0))?
            .pop())
    }

    /// Records that a session is told `items`. False if another process got to all of them first.
    pub fn claim_shown(&self, session: &str, items: &[String], head: &str) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        let mut claimed = 0;
        for item in items {
            claimed += transaction.execute(
                "INSERT INTO shown VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                 SET head = excluded.head, time = excluded.time WHERE head != excluded.head",
                params![session, item, head, now()],
            )?;
        }
        transaction.commit()?;
        Ok(claimed > 0)
    }

    pub fn hold(&self, session: &str, text: &str) -> Result<()> {
        self.db.execute("INSERT INTO held VALUES (?, ?, ?)", params![session, text, now()])?;
        Ok(())
    }

    /// What was held for a tool that then never ran is of no use later.
    pub fn release(&self, session: &str) -> Result<Vec<String>> {
        const KEEP_SECONDS: i64 = 600;
        if !self.db.prepare_cached("SELECT 1 FROM held")?.exists([])? {
            return Ok(Vec::new());
        }
        self.db.execute("DELETE FROM held WHERE time < ?", [now() - KEEP_SECONDS])?;
        self.rows("DELETE FROM held WHERE session = ? RETURNING text", [session], |row| row.get(0))
    }

    /// For a session whose context was emptied. Old sessions' rows go at the same time.
    pub fn forget_shown(&self, session: &str) -> Result<()> {
        self.db.execute(
            "DELETE FROM shown WHERE session = ? OR time < ?",
            params![session, now() - KEEP_SHOWN_SECONDS],
        )?;
        Ok(())
    }
}
