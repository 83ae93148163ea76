//! The index, and all of the engine's SQL. It is a cache in `index/<repo-id>.db`, and is made anew if it is damaged or outdated.
//!
//! `repo` joins a worktree to its index. `sync` fills in history, `code` the files of HEAD, `edits` the uncommitted ones, and `deep` each commit's symbols.
//! The other modules are queries, which return plain rows: weighing them is for the layers above.

mod bare_symbols;
mod best_commits;
mod code;
mod commits;
mod deep;
mod edits;
mod exclusions;
mod facts;
mod file_history;
mod idle;
mod kept;
mod lineage;
mod memos;
mod outlines;
mod parallel;
mod postings;
mod pulls;
mod registry;
mod repo;
mod search;
mod space;
mod subtrees;
mod sync;
mod vectors;
mod walk;
mod write_code;
mod write_commits;

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use postil_git::{Oid, RepoPath};
use postil_memory::{files, sqlite};
use rusqlite::{Connection, OptionalExtension, Row};
use rustc_hash::FxHashMap;

pub(crate) use self::best_commits::{BEST_COMMITS, BestCommit, BestCommits};
pub(crate) use self::code::Document;
pub use self::code::{CodeIndex, Unparsed};
pub(crate) use self::commits::{CommitRow, CommitSummary};
pub use self::deep::SymbolEdit;
pub(crate) use self::deep::{deepen, is_deepened};
pub(crate) use self::exclusions::is_built;
use self::file_history::Renames;
pub(crate) use self::file_history::{Touch, last_commit};
pub(crate) use self::idle::index_when_idle;
pub(crate) use self::kept::{Followed, Sighting, UNDONE};
use self::lineage::Lineage;
pub(crate) use self::lineage::RowLinks;
pub(crate) use self::memos::{LASTING, memo};
pub(crate) use self::parallel::{most_workers, spread};
use self::postings::Postings;
pub use self::pulls::PullCounts;
pub(crate) use self::pulls::Pulls;
pub(crate) use self::registry::{
    add_repository, find_repository, known_repositories, remove_repository, scan_for_repositories,
};
pub use self::repo::{Coverage, Repo};
pub(crate) use self::search::{CommitFilter, CommitText, FileText, SymbolRow};
pub(crate) use self::space::{free_space, index_file};
pub use self::sync::{Progress, SyncMode, SyncReport};
pub(crate) use self::sync::{is_up_to_date, sync_history};
pub(crate) use self::vectors::{Corpus, Vectors};
pub(crate) use self::write_code::{has_current_code, sync_code};
use crate::base::Result;

const SCHEMA: &str = include_str!("index/schema.sql");
/// Raise this when the same tables would be filled differently. A changed schema counts by itself.
const CONTENT_VERSION: u64 = 9;

fn version() -> u32 {
    (xxhash_rust::xxh3::xxh3_64_with_seed(SCHEMA.as_bytes(), CONTENT_VERSION) >> 33) as u32 | 1
}

pub(crate) struct Index {
    db: Connection,
    timeout: Duration,
    /// Whose view of history and code this connection gives.
    worktree: String,
    /// Memos that wait for a read to end.
    unwritten: RefCell<Vec<memos::Memo>>,
    lineage: OnceCell<Lineage>,
    renames: OnceCell<Renames>,
    subtrees: OnceCell<FxHashMap<u32, RepoPath>>,
    commit_postings: RefCell<FxHashMap<String, Arc<Postings>>>,
}

impl Index {
    fn of(db: Connection, timeout: Duration, worktree: &str) -> rusqlite::Result<Self> {
        postings::register(&db)?;
        // Mapping spares a short process a system call and a copy for each page.
        let _ = db.execute_batch("PRAGMA mmap_size = 1000000000");
        let (unwritten, lineage, renames, subtrees, commit_postings) = Default::default();
        Ok(Self {
            db,
            timeout,
            worktree: worktree.to_owned(),
            unwritten,
            lineage,
            renames,
            subtrees,
            commit_postings,
        })
    }

    pub(crate) fn verify(&self) -> Result<()> {
        Ok(sqlite::verify(&self.db)?)
    }

    fn open(path: &Path, timeout: Duration, worktree: &str) -> Result<Self> {
        let usable = || match sqlite::connect(path, timeout).and_then(|db| Ok((sqlite::version(&db)?, db))) {
            Ok((found, db)) => (found == version()).then(|| Self::of(db, timeout, worktree)).transpose(),
            Err(error) if sqlite::is_damaged(&error) => Ok(None),
            Err(error) => Err(error),
        };
        if path.exists()
            && let Some(index) = usable()?
        {
            return Ok(index);
        }
        let _lock = files::lock(&path.with_extension("create"))?;
        if let Some(index) = usable()? {
            return Ok(index);
        }
        Self::discard(path);
        let db = sqlite::connect(path, timeout)?;
        sqlite::use_wal(&db, timeout)?;
        db.execute_batch(&format!("BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {}; COMMIT;", version()))?;
        Ok(Self::of(db, timeout, worktree)?)
    }

    /// Knows no history, and keeps nothing.
    fn empty(worktree: &str) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(SCHEMA)?;
        Ok(Self::of(db, Duration::ZERO, worktree)?)
    }

    fn discard(path: &Path) {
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

    fn meta(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .db
            .prepare_cached("SELECT value FROM meta WHERE key = ?")?
            .query_row([key], |row| row.get(0))
            .optional()?)
    }

    fn set_meta(&self, key: &str, value: &[u8]) -> Result<()> {
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))?;
        Ok(())
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn row<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(values, read).optional()?)
    }

    /// Writes something that only saves time later, unless that would mean waiting for an indexer.
    fn remember(&self, write: impl FnOnce(&Connection) -> rusqlite::Result<()>) {
        let attempt = || {
            self.db.busy_timeout(Duration::ZERO)?;
            let transaction = self.db.unchecked_transaction()?;
            write(&transaction)?;
            transaction.commit()
        };
        let _ = attempt();
        let _ = self.db.busy_timeout(self.timeout);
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

fn oid_at(row: &Row, column: usize) -> rusqlite::Result<Oid> {
    let bytes = row.get_ref(column)?.as_blob()?;
    Oid::from_bytes(bytes).ok_or(rusqlite::Error::InvalidColumnIndex(column))
}

fn path_at(row: &Row, column: usize) -> rusqlite::Result<RepoPath> {
    row.get::<_, Vec<u8>>(column).map(RepoPath::from_bytes)
}
