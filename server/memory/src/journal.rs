//! `journal.db`: small, never rebuilt, and never locked for long.

mod corrections;
mod models;
mod notes;
mod records;
mod repositories;
mod shown;
mod stories;

use std::time::Duration;

use rusqlite::Connection;

pub use self::corrections::{CorrectedLines, Correction, Standing, StandingFile, StandingLine};
pub use self::notes::Use;
pub use self::records::{Action, LineEdit, Record, SessionRow};
pub use self::repositories::Registration;
pub use self::stories::{BoundStory, CheckRun, Story, Trail};
use crate::{DataFolder, Error, Result, sqlite};

/// A released migration is never edited; a change is a new one at the end.
const MIGRATIONS: &[&str] = &[
    include_str!("journal/migrations/1.sql"),
    include_str!("journal/migrations/2.sql"),
    include_str!("journal/migrations/3.sql"),
    include_str!("journal/migrations/4.sql"),
];

pub struct Journal {
    db: Connection,
}

impl Journal {
    /// `timeout` is how long to wait for another writer.
    pub fn open(folder: &DataFolder, timeout: Duration) -> Result<Self> {
        folder.create()?;
        let path = folder.journal();
        let open = || {
            let mut db = sqlite::connect(&path, timeout)?;
            // What is forgotten or has expired must not linger in a free page.
            db.pragma_update(None, "secure_delete", true)?;
            let found = sqlite::version(&db)? as usize;
            if found < MIGRATIONS.len() {
                sqlite::use_wal(&db, timeout)?;
                migrate(&mut db)?;
            }
            Ok((db, found))
        };
        match open() {
            Err(cause) => Err(Error::Open { path, cause }),
            Ok((_, found)) if found > MIGRATIONS.len() => {
                Err(Error::NewerFormat { path, found, known: MIGRATIONS.len() })
            }
            Ok((db, _)) => Ok(Self { db }),
        }
    }

    /// Holds nothing, and keeps nothing past its own life.
    pub fn in_memory() -> Result<Self> {
        let mut db = Connection::open_in_memory()?;
        migrate(&mut db)?;
        Ok(Self { db })
    }

    /// Closing folds the log into the database and waits for the disk. A hook leaves that to others while the log is short.
    pub fn leave_log(&self, folder: &DataFolder) {
        const SHORT_BYTES: u64 = 200 << 10;
        let is_short =
            folder.journal().with_extension("db-wal").metadata().is_ok_and(|log| log.len() < SHORT_BYTES);
        let _ = self.db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short);
    }

    pub fn verify(&self) -> Result<()> {
        Ok(sqlite::verify(&self.db)?)
    }

    /// False if a reader kept the write-ahead log, which may then hold deleted words until that reader has gone.
    fn empty_log(&self) -> Result<bool> {
        Ok(!self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }
}

fn migrate(db: &mut Connection) -> rusqlite::Result<()> {
    let transaction = db.transaction()?;
    // Another process may have migrated while we waited for the lock.
    let done = sqlite::version(&transaction)? as usize;
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(done) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", index as u32 + 1)?;
    }
    transaction.commit()
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn from_json<T: serde::de::DeserializeOwned>(row: &rusqlite::Row, column: usize) -> rusqlite::Result<T> {
    let unreadable = |error: serde_json::Error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    };
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(unreadable)
}
