//! `index/<repo-id>.db`: a cache of history and code. One that is damaged or outdated is made anew.

mod code;
mod deep;
mod exclusions;
mod facts;
mod file_history;
mod history;
mod lineage;
mod memos;
mod sync;
mod walk;

use std::path::Path;
use std::time::Duration;

use postil_git::{Oid, RepoPath};
use postil_memory::{files, sqlite};
use rusqlite::{Connection, OptionalExtension, Row};

pub(crate) use self::code::Document;
pub(crate) use self::exclusions::is_excluded_by;
pub(crate) use self::file_history::{Renames, Touch};
pub(crate) use self::lineage::Lineage;
pub use self::sync::{Progress, SyncMode, SyncReport};
use crate::repo::once;
use crate::{Caller, Error, Repo, Result};

const SCHEMA: &str = include_str!("index/schema.sql");
/// Raise this when the same tables would be filled differently. A changed schema counts by itself.
const CONTENT_VERSION: u64 = 4;

fn version() -> u32 {
    (xxhash_rust::xxh3::xxh3_64_with_seed(SCHEMA.as_bytes(), CONTENT_VERSION) >> 33) as u32 | 1
}

pub(crate) struct Index {
    pub db: Connection,
    patience: Duration,
    /// Memos that wait for a read to end.
    unwritten: std::cell::RefCell<Vec<memos::Memo>>,
}

impl Index {
    fn of(db: Connection, patience: Duration) -> Self {
        // Mapping spares a short process a system call and a copy for each page.
        let _ = db.execute_batch("PRAGMA mmap_size = 1000000000");
        Self { db, patience, unwritten: Default::default() }
    }

    pub(crate) fn open(path: &Path, patience: Duration) -> Result<Self> {
        let usable = || match sqlite::connect(path, patience).and_then(|db| Ok((sqlite::version(&db)?, db))) {
            Ok((found, db)) => Ok((found == version()).then(|| Self::of(db, patience))),
            Err(error) if sqlite::is_damaged(&error) => Ok(None),
            Err(error) => Err(error),
        };
        if path.exists()
            && let Some(index) = usable()?
        {
            return Ok(index);
        }
        let lock_path = path.with_extension("create");
        let lock = files::open_lock(&lock_path)?;
        lock.lock().map_err(postil_memory::Error::io("lock", &lock_path))?;
        if let Some(index) = usable()? {
            return Ok(index);
        }
        Self::discard(path);
        let db = sqlite::connect(path, patience)?;
        sqlite::use_wal(&db, patience)?;
        db.execute_batch(&format!("BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {}; COMMIT;", version()))?;
        Ok(Self::of(db, patience))
    }

    pub(crate) fn discard(path: &Path) {
        for ending in ["db", "db-wal", "db-shm"] {
            let _ = std::fs::remove_file(path.with_extension(ending));
        }
    }

    /// Inserts land all over the indexes, whose pages the usual 2 MB cannot hold.
    fn expect_much_writing(&self) -> Result<()> {
        Ok(self.db.execute_batch(
            "PRAGMA mmap_size = 0; PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 8000",
        )?)
    }

    pub(crate) fn meta(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .db
            .prepare_cached("SELECT value FROM meta WHERE key = ?")?
            .query_row([key], |row| row.get(0))
            .optional()?)
    }

    pub(crate) fn set_meta(&self, key: &str, value: &[u8]) -> Result<()> {
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))?;
        Ok(())
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    pub(crate) fn row<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(values, read).optional()?)
    }

    /// Writes something that only saves time later, unless that would mean waiting for an indexer.
    pub(crate) fn remember(&self, write: impl FnOnce(&Connection) -> rusqlite::Result<()>) {
        let attempt = || {
            self.db.busy_timeout(Duration::ZERO)?;
            let transaction = self.db.unchecked_transaction()?;
            write(&transaction)?;
            transaction.commit()
        };
        let _ = attempt();
        let _ = self.db.busy_timeout(self.patience);
    }

    /// Deletes the rows that have one of `ids` in each (table, column).
    fn delete<'a>(&self, columns: impl IntoIterator<Item = (&'a str, &'a str)>, ids: &[u32]) -> Result<()> {
        for (table, column) in columns.into_iter().filter(|_| !ids.is_empty()) {
            let mut delete = self.db.prepare(&format!("DELETE FROM {table} WHERE {column} = ?"))?;
            ids.iter().try_for_each(|id| delete.execute([id]).map(drop))?;
        }
        Ok(())
    }

    pub(crate) fn commit_id(&self, oid: Oid) -> Result<Option<u32>> {
        self.row("SELECT id FROM commits WHERE oid = ?", [oid.as_bytes()], |row| row.get(0))
    }

    pub(crate) fn path_id(&self, path: &RepoPath) -> Result<Option<u32>> {
        self.row("SELECT id FROM paths WHERE path = ?", [path.as_bytes()], |row| row.get(0))
    }

    pub(crate) fn path(&self, id: u32) -> Result<RepoPath> {
        Ok(self
            .db
            .prepare_cached("SELECT path FROM paths WHERE id = ?")?
            .query_row([id], |row| path_at(row, 0))?)
    }
}

pub(crate) fn oid_at(row: &Row, column: usize) -> rusqlite::Result<Oid> {
    let bytes = row.get_ref(column)?.as_blob()?;
    Oid::from_bytes(bytes).ok_or(rusqlite::Error::InvalidColumnIndex(column))
}

pub(crate) fn path_at(row: &Row, column: usize) -> rusqlite::Result<RepoPath> {
    row.get::<_, Vec<u8>>(column).map(RepoPath::from_bytes)
}

impl Repo {
    pub(crate) fn index_path(&self) -> std::path::PathBuf {
        self.replay_index.clone().unwrap_or_else(|| self.engine.data().index(self.id()))
    }

    pub(crate) fn index(&self) -> Result<&Index> {
        let patience = Duration::from_millis(if self.caller == Caller::Hook { 200 } else { 15_000 });
        once(&self.lazy.index, || Index::open(&self.index_path(), patience))
    }

    /// Syncs and then answers. Damage that shows only on reading the index costs one rebuild, not the answer.
    pub fn answer<T>(
        &mut self,
        mode: SyncMode,
        progress: Progress,
        question: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        let attempt = |repo: &mut Self| {
            if repo.head.is_some() {
                repo.sync(mode, progress)?;
            }
            question(repo)
        };
        match attempt(self) {
            Err(error) if self.drop_damaged_index(&error) => attempt(self),
            outcome => outcome,
        }
    }

    pub(crate) fn drop_damaged_index(&mut self, error: &Error) -> bool {
        let is_damaged = matches!(error, Error::Index(cause) if sqlite::is_damaged(cause));
        if is_damaged {
            self.lazy = Default::default();
            Index::discard(&self.index_path());
        }
        is_damaged
    }
}
