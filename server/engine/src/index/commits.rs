//! Queries about commits.

use postil_git::{Oid, RepoPath};
use rusqlite::Row;

use super::{Index, oid_at, path_at};
use crate::base::Result;

/// A commit that changed at least one file.
pub(crate) struct CommitRow {
    pub id: u32,
    pub rank: i64,
    pub files: u32,
    pub is_fix: bool,
    pub change_key: i64,
    pub author: u32,
}

pub(crate) struct CommitSummary {
    pub id: u32,
    pub oid: Oid,
    pub files: u32,
    pub is_merge: bool,
    /// The name and the address, as committed.
    pub author: (String, String),
    pub time: i64,
    pub by_agent: bool,
    pub subject: String,
    pub body_length: u32,
}

fn oid_and_text(row: &Row) -> rusqlite::Result<(Oid, String)> {
    Ok((oid_at(row, 0)?, row.get(1)?))
}

impl Index {
    pub(crate) fn indexed_commits(&self) -> Result<usize> {
        let count = self.meta("commits")?;
        Ok(count.and_then(|count| Some(u32::from_le_bytes(count.try_into().ok()?))).unwrap_or(0) as usize)
    }

    /// Later than that of any parent.
    pub(crate) fn rank(&self, commit: Oid) -> Result<Option<i64>> {
        self.row("SELECT rank FROM commits WHERE oid = ?", [commit.as_bytes()], |row| row.get(0))
    }

    /// The commit in a row, its rank and how many files it changed.
    pub(crate) fn commit_at(&self, id: u32) -> Result<Option<(Oid, i64, u32)>> {
        self.row("SELECT oid, rank, files FROM commits WHERE id = ?", [id], |row| {
            Ok((oid_at(row, 0)?, row.get(1)?, row.get(2)?))
        })
    }

    /// On any branch, and under this name alone.
    pub(crate) fn commits_changing(&self, path: &RepoPath) -> Result<Vec<u32>> {
        let sql = "SELECT commit_id FROM changes WHERE path_id = (SELECT id FROM paths WHERE path = ?)";
        self.rows(sql, [path.as_bytes()], |row| row.get(0))
    }

    pub(crate) fn files_of_commit(&self, commit: Oid) -> Result<Vec<RepoPath>> {
        let sql = "SELECT p.path FROM commits c JOIN changes x ON x.commit_id = c.id JOIN paths p ON p.id = x.path_id WHERE c.oid = ? ORDER BY p.path";
        self.rows(sql, [commit.as_bytes()], |row| path_at(row, 0))
    }

    /// By row id, and in no order.
    pub(crate) fn paths_of(&self, commit_id: u32) -> Result<Vec<RepoPath>> {
        let sql = "SELECT p.path FROM changes x JOIN paths p ON p.id = x.path_id WHERE x.commit_id = ?";
        self.rows(sql, [commit_id], |row| path_at(row, 0))
    }

    /// Of the latest `limit` commits with at most `most_files` files, those that HEAD reaches. Newest first.
    pub(crate) fn ordinary_commits(&self, most_files: u32, limit: usize) -> Result<Vec<CommitRow>> {
        let sql = "SELECT c.id, c.rank, c.files, c.is_fix, c.change_key, m.author_id FROM commits c JOIN messages m ON m.commit_id = c.id
            WHERE c.files BETWEEN 1 AND ? ORDER BY c.rank DESC LIMIT ?";
        let mut rows = self.rows(sql, (most_files, limit as u32), |row| {
            let (id, rank, files, is_fix, change_key, author) = row.try_into()?;
            Ok(CommitRow { id, rank, files, is_fix, change_key, author })
        })?;
        let lineage = self.lineage()?;
        rows.retain(|row| lineage.reaches(row.id));
        Ok(rows)
    }

    /// Those that HEAD reaches, without merges, newest first.
    pub(crate) fn latest_commits(
        &self,
        limit: usize,
        is_wanted_author: fn(&str) -> bool,
    ) -> Result<Vec<Oid>> {
        let sql = "SELECT c.id, c.oid, a.name FROM commits c JOIN messages m ON m.commit_id = c.id JOIN authors a ON a.id = m.author_id
            WHERE length(c.parents) <= length(c.oid) ORDER BY c.rank DESC";
        let (lineage, mut found) = (self.lineage()?, Vec::new());
        let mut query = self.db.prepare(sql)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()?.filter(|_| found.len() < limit) {
            if lineage.reaches(row.get(0)?) && is_wanted_author(&row.get::<_, String>(2)?) {
                found.push(oid_at(row, 1)?);
            }
        }
        Ok(found)
    }

    /// Every commit that HEAD reaches, newest first.
    pub(crate) fn summaries(&self) -> Result<Vec<CommitSummary>> {
        let sql = "SELECT c.id, c.oid, c.files, length(c.parents) > length(c.oid), a.name, a.email, m.author_time, m.agent IS NOT NULL, m.subject, length(m.body)
            FROM commits c JOIN messages m ON m.commit_id = c.id JOIN authors a ON a.id = m.author_id ORDER BY c.rank DESC";
        let mut rows = self.rows(sql, [], |row| {
            Ok(CommitSummary {
                id: row.get(0)?,
                oid: oid_at(row, 1)?,
                files: row.get(2)?,
                is_merge: row.get(3)?,
                author: (row.get(4)?, row.get(5)?),
                time: row.get(6)?,
                by_agent: row.get(7)?,
                subject: row.get(8)?,
                body_length: row.get(9)?,
            })
        })?;
        let lineage = self.lineage()?;
        rows.retain(|row| lineage.reaches(row.id));
        Ok(rows)
    }

    /// Newest first, as is the next.
    pub(crate) fn commits_of_several_files(&self) -> Result<Vec<Oid>> {
        self.rows("SELECT oid FROM commits WHERE files >= 2 ORDER BY rank DESC", [], |row| oid_at(row, 0))
    }

    pub(crate) fn latest_messages(&self, limit: u32) -> Result<Vec<(Oid, String)>> {
        let sql = "SELECT c.oid, m.subject || char(10) || m.body FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.files > 0 ORDER BY c.rank DESC LIMIT ?";
        self.rows(sql, [limit], oid_and_text)
    }

    /// Each one's id, name and address.
    pub(crate) fn authors(&self) -> Result<Vec<(i64, String, String)>> {
        self.rows("SELECT id, name, email FROM authors", [], |row| row.try_into())
    }
}
