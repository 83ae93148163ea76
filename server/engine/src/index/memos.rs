//! Remembers what took long to work out, for the next short-lived process.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Index;
use super::repo::Repo;
use crate::base::Result;

/// Starts the names of those that do not depend on which commits are indexed, and so outlive a rebase.
pub(crate) const LASTING: &str = "lasting ";

/// A name, a stamp and JSON.
pub(super) type Memo = (String, i64, Vec<u8>);

impl Index {
    pub(crate) fn recall<T: DeserializeOwned>(&self, name: &str, stamp: u64) -> Result<Option<T>> {
        let read = |row: &rusqlite::Row| Ok(serde_json::from_slice(row.get_ref(0)?.as_blob()?).ok());
        Ok(self
            .row("SELECT value FROM memos WHERE name = ? AND stamp = ?", (name, stamp as i64), read)?
            .flatten())
    }

    pub(crate) fn note_down(&self, name: &str, stamp: u64, value: &impl Serialize) {
        self.note_down_all([(name, stamp, value)]);
    }

    pub(crate) fn note_down_all<'a>(&self, memos: impl IntoIterator<Item = (&'a str, u64, impl Serialize)>) {
        let memo = |(name, stamp, value): (&str, u64, _)| {
            (name.to_owned(), stamp as i64, serde_json::to_vec(&value).unwrap_or_default())
        };
        self.unwritten.borrow_mut().extend(memos.into_iter().map(memo));
        self.write_memos();
    }

    fn write_memos(&self) {
        if self.db.is_autocommit() && !self.unwritten.borrow().is_empty() {
            let memos = self.unwritten.take();
            self.remember(|db| {
                memos.into_iter().try_for_each(|memo| {
                    db.prepare_cached("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)")?
                        .execute(memo)
                        .map(drop)
                })
            });
        }
    }

    /// Many small queries cost half as much under one lock.
    pub(crate) fn at_once<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let snapshot = self
            .db
            .is_autocommit()
            .then(|| rusqlite::Transaction::new_unchecked(&self.db, rusqlite::TransactionBehavior::Deferred));
        let (snapshot, answer) = (snapshot.transpose()?, read());
        drop(snapshot);
        self.write_memos();
        answer
    }
}

/// For what depends on nothing but HEAD's history.
pub(crate) fn memo<T: Serialize + DeserializeOwned>(
    repo: &Repo,
    name: &str,
    work_out: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(indexed) = repo.index()?.synced_head()? else { return work_out() };
    let stamp = xxh3_64(
        format!("{indexed}{:?}{}", repo.head_id(), repo.settings.history.bulk_commit_files).as_bytes(),
    );
    if let Some(value) = repo.index()?.recall(name, stamp)? {
        return Ok(value);
    }
    let value = work_out()?;
    if !repo.is_out_of_time() {
        repo.index()?.note_down(name, stamp, &value);
    }
    Ok(value)
}
