//! Remembers what took long to work out, for the next short-lived process.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Index;
use crate::{Repo, Result};

impl Index {
    pub(crate) fn recall<T: DeserializeOwned>(&self, name: &str, stamp: u64) -> Result<Option<T>> {
        let read = |row: &rusqlite::Row| Ok(serde_json::from_slice(row.get_ref(0)?.as_blob()?).ok());
        Ok(self
            .row("SELECT value FROM memos WHERE name = ? AND stamp = ?", (name, stamp as i64), read)?
            .flatten())
    }

    pub(crate) fn note_down(&self, name: &str, stamp: u64, value: &impl Serialize) {
        let json = serde_json::to_vec(value).unwrap_or_default();
        self.remember(|db| {
            db.execute("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", (name, stamp as i64, json)).map(drop)
        });
    }

    /// Many small queries cost half as much under one lock.
    pub(crate) fn at_once<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let snapshot = self
            .db
            .is_autocommit()
            .then(|| rusqlite::Transaction::new_unchecked(&self.db, rusqlite::TransactionBehavior::Deferred));
        let _snapshot = snapshot.transpose()?;
        read()
    }
}

impl Repo {
    /// For what depends on nothing but HEAD's history.
    pub(crate) fn memo<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        work_out: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(indexed) = self.lineage()?.head else { return work_out() };
        let stamp = xxh3_64(
            format!("{indexed}{:?}{}", self.head_id(), self.settings.history.bulk_commit_files).as_bytes(),
        );
        if let Some(value) = self.index()?.recall(name, stamp)? {
            return Ok(value);
        }
        let value = work_out()?;
        if !self.is_out_of_time() {
            self.index()?.note_down(name, stamp, &value);
        }
        Ok(value)
    }
}
