use std::path::PathBuf;

use rusqlite::{OptionalExtension, Row, params};

use crate::{Journal, Result};

/// A known repository. Only the id identifies it; the rest says where it was last seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registration {
    pub id: String,
    pub common_dir: PathBuf,
    pub root: PathBuf,
    /// Without credentials.
    pub remote: Option<String>,
    pub first_commit: Option<String>,
    pub is_removed: bool,
}

const SELECT: &str = "SELECT id, common_dir, root, remote, first_commit, is_removed FROM repositories";

fn registration(row: &Row) -> rusqlite::Result<Registration> {
    Ok(Registration {
        id: row.get(0)?,
        common_dir: row.get::<_, String>(1)?.into(),
        root: row.get::<_, String>(2)?.into(),
        remote: row.get(3)?,
        first_commit: row.get(4)?,
        is_removed: row.get(5)?,
    })
}

impl Journal {
    pub fn repository(&self, id: &str) -> Result<Option<Registration>> {
        Ok(self.db.query_row(&format!("{SELECT} WHERE id = ?"), [id], registration).optional()?)
    }

    pub fn repositories(&self) -> Result<Vec<Registration>> {
        let mut query = self.db.prepare(&format!("{SELECT} ORDER BY root"))?;
        Ok(query.query_map([], registration)?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn register(&self, repository: &Registration) -> Result<()> {
        let Registration { id, common_dir, root, remote, first_commit, is_removed } = repository;
        self.db.execute(
            "INSERT OR REPLACE INTO repositories VALUES (?, ?, ?, ?, ?, ?)",
            params![
                id,
                common_dir.to_string_lossy(),
                root.to_string_lossy(),
                remote,
                first_commit,
                is_removed
            ],
        )?;
        Ok(())
    }
}
