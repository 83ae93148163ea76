//! `journal.db`: small, never rebuilt, and never locked for long.

mod notes;
mod repositories;
mod sessions;

use std::time::Duration;

use rusqlite::Connection;

pub use self::notes::Use;
pub use self::repositories::Registration;
use crate::{DataFolder, Error, Result, sqlite};

/// A released migration is never edited; a change is a new one at the end.
const MIGRATIONS: &[&str] = &[include_str!("journal/migrations/1.sql")];

pub struct Journal {
    db: Connection,
}

impl Journal {
    /// `patience` is how long to wait for another writer.
    pub fn open(folder: &DataFolder, patience: Duration) -> Result<Self> {
        folder.create()?;
        let path = folder.journal();
        let open = || {
            let mut db = sqlite::connect(&path, patience)?;
            let found = sqlite::version(&db)? as usize;
            if found < MIGRATIONS.len() {
                sqlite::use_wal(&db, patience)?;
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
