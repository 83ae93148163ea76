//! `index/embeddings.db`: a cache of one model's embeddings, keyed by content, so repositories can share it.

use std::collections::HashSet;
use std::time::Duration;

use postil_memory::{DataFolder, files, sqlite};
use rusqlite::{Connection, params};

use super::Index;
use crate::base::Result;

const TIMEOUT: Duration = Duration::from_secs(15);
/// Far more than are shown, since other repositories and filters take their share.
const NEAREST: usize = 400;

/// The kinds of text, each of which is searched on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Corpus {
    Unrelated,
    Notes,
    Commits,
}

pub(crate) struct Vectors {
    db: Connection,
    model: String,
}

/// With length 1, so that a dot product is a cosine.
fn normalised(vector: &[f32]) -> impl Iterator<Item = f32> {
    let length = vector.iter().map(|number| number * number).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(move |number| number / length)
}

impl Vectors {
    pub(crate) fn open(data: &DataFolder, model: &str) -> Result<Self> {
        let path = &data.path().join("index/embeddings.db");

        files::open_lock(&path.with_extension("create"))?;
        let connect = || {
            let db = sqlite::connect(path, TIMEOUT)?;
            sqlite::use_wal(&db, TIMEOUT)?;
            db.execute_batch("PRAGMA mmap_size = 1000000000")?;
            db.execute_batch(
                "CREATE TABLE IF NOT EXISTS made_by (model TEXT NOT NULL, dimension INTEGER NOT NULL);
                 CREATE TABLE IF NOT EXISTS vectors (key BLOB NOT NULL UNIQUE, corpus INTEGER NOT NULL, vector BLOB NOT NULL);
                 CREATE INDEX IF NOT EXISTS by_corpus ON vectors (corpus);",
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
    pub(crate) fn keys(&self) -> Result<HashSet<Vec<u8>>> {
        let mut select = self
            .db
            .prepare("SELECT key FROM vectors WHERE EXISTS (SELECT 1 FROM made_by WHERE model = ?)")?;
        Ok(select.query_map([&self.model], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Makes the store one of this model and dimension. True if that cost it what it held.
    pub(crate) fn fit(&self, dimension: usize) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        let values = params![self.model, dimension as i64];
        if transaction.prepare("SELECT 1 FROM made_by WHERE model = ? AND dimension = ?")?.exists(values)? {
            return Ok(false);
        }
        let had_any = transaction.execute("DELETE FROM vectors", [])? > 0;
        transaction.execute("DELETE FROM made_by", [])?;
        transaction.execute("INSERT INTO made_by VALUES (?, ?)", values)?;
        transaction.commit()?;
        Ok(had_any)
    }

    pub(crate) fn add<'a>(&self, rows: impl Iterator<Item = (Corpus, &'a [u8], &'a [f32])>) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        for (corpus, key, vector) in rows {
            let bytes: Vec<u8> = normalised(vector).flat_map(f32::to_le_bytes).collect();
            transaction.execute(
                "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)",
                params![key, corpus as u8, bytes],
            )?;
        }
        Ok(transaction.commit()?)
    }

    /// Keys with their cosine similarity, the nearest first. Comparing with every vector is quick enough for some thousands.
    pub(crate) fn nearest(&self, corpus: Corpus, vector: &[f32]) -> Result<Vec<(Vec<u8>, f32)>> {
        let wanted: Vec<f32> = normalised(vector).collect();
        let mut select = self.db.prepare("SELECT key, vector FROM vectors WHERE corpus = ?")?;
        let rows = select.query_map([corpus as u8], |row| {
            let stored =
                row.get_ref(1)?.as_blob()?.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            Ok((row.get(0)?, stored.zip(&wanted).map(|(a, b)| a * b).sum()))
        })?;
        let mut found: Vec<(Vec<u8>, f32)> = rows.collect::<rusqlite::Result<_>>()?;
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.truncate(NEAREST);
        Ok(found)
    }
}
