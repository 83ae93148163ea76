//! `index/vectors.db`: a cache of one model's embeddings, keyed by content, so repositories can share it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use postil_memory::{files, sqlite};
use rusqlite::{Connection, params};

use crate::Result;
use crate::index::Index;

const PATIENCE: Duration = Duration::from_secs(15);
/// Far more than are shown, since other repositories and filters take their share.
const NEAREST: u32 = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shelf {
    Unrelated,
    Notes,
    Commits,
}

pub(super) struct Store {
    db: Connection,
    model: String,
}

fn bytes_of(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

#[expect(unsafe_code, reason = "SQLite's extensions are C functions")]
fn load_extension() {
    static LOADED: Once = Once::new();
    // SAFETY: this is the extension's entry point, which its crate declares without the arguments that SQLite passes.
    LOADED.call_once(|| unsafe {
        let entry: rusqlite::auto_extension::RawAutoExtension =
            std::mem::transmute(sqlite_vec::sqlite3_vec_init as *const ());
        let _ = rusqlite::auto_extension::register_auto_extension(entry);
    });
}

impl Store {
    pub(super) fn open(path: &Path, model: &str) -> Result<Self> {
        load_extension();
        files::open_lock(&path.with_extension("create"))?;
        let connect = || {
            let db = sqlite::connect(path, PATIENCE)?;
            sqlite::use_wal(&db, PATIENCE)?;
            db.execute_batch(
                "CREATE TABLE IF NOT EXISTS made_by (model TEXT NOT NULL, dimension INTEGER NOT NULL);
                 CREATE TABLE IF NOT EXISTS keys (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE);",
            )?;
            Ok(db)
        };
        let db = match connect() {
            Err(error) if sqlite::is_damaged(&error) => {
                Index::discard(path);
                connect()
            }
            outcome => outcome,
        };
        Ok(Self { db: db?, model: model.to_owned() })
    }

    /// None, if another model made them.
    pub(super) fn keys(&self) -> Result<HashSet<Vec<u8>>> {
        let mut select =
            self.db.prepare("SELECT key FROM keys WHERE EXISTS (SELECT 1 FROM made_by WHERE model = ?)")?;
        Ok(select.query_map([&self.model], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Makes the store one of this model and dimension. True if that cost it what it held.
    pub(super) fn fit(&self, dimension: usize) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        let values = params![self.model, dimension as i64];
        if transaction.prepare("SELECT 1 FROM made_by WHERE model = ? AND dimension = ?")?.exists(values)? {
            return Ok(false);
        }
        let had_any = transaction.execute("DELETE FROM keys", [])? > 0;
        transaction.execute_batch(&format!(
            "DELETE FROM made_by; DROP TABLE IF EXISTS vectors;
             CREATE VIRTUAL TABLE vectors USING vec0(shelf INTEGER PARTITION KEY, embedding FLOAT[{dimension}] distance_metric=cosine, chunk_size=128);"
        ))?;
        transaction.execute("INSERT INTO made_by VALUES (?, ?)", values)?;
        transaction.commit()?;
        Ok(had_any)
    }

    pub(super) fn add<'a>(&self, rows: impl Iterator<Item = (Shelf, &'a [u8], &'a [f32])>) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        for (shelf, key, vector) in rows {
            if transaction.execute("INSERT OR IGNORE INTO keys VALUES (NULL, ?)", [key])? > 0 {
                let values = params![transaction.last_insert_rowid(), shelf as u8, bytes_of(vector)];
                transaction
                    .execute("INSERT INTO vectors (rowid, shelf, embedding) VALUES (?, ?, ?)", values)?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Keys with their cosine likeness.
    pub(super) fn nearest(&self, shelf: Shelf, vector: &[f32]) -> Result<Vec<(Vec<u8>, f32)>> {
        let sql = "SELECT (SELECT key FROM keys WHERE id = vectors.rowid), 1 - coalesce(distance, 1) FROM vectors WHERE embedding MATCH ? AND k = ? AND shelf = ?";
        let mut select = self.db.prepare(sql)?;
        let rows = select.query_map(params![bytes_of(vector), NEAREST, shelf as u8], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}
