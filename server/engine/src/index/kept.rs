//! What requests have worked out about anchors and about commits' lines, kept to save the next one time.

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashSet;

use super::file_history::Touch;
use super::{Index, oid_at, path_at};
use crate::base::Result;

/// Starts the names of the memos that are drawn from the stored lines.
pub(crate) const UNDONE: &str = "undone";

/// The file that an anchor was last found in, and a hash of that file.
pub(crate) type Sighting = (RepoPath, i64);

/// Where a symbol had got to by some commit, or where it was last seen.
#[derive(Clone, PartialEq)]
pub(crate) struct Followed {
    pub head: Oid,
    pub path: RepoPath,
    pub name: String,
    pub is_lost: bool,
}

impl Index {
    pub(crate) fn sighting(&self, anchor: i64) -> Result<Option<Sighting>> {
        self.row("SELECT path, content FROM sightings WHERE anchor = ?", [anchor], |row| {
            Ok((path_at(row, 0)?, row.get(1)?))
        })
    }

    pub(crate) fn followed(&self, anchor: i64) -> Result<Option<Followed>> {
        self.row("SELECT head, path, symbol, is_lost FROM followed WHERE anchor = ?", [anchor], |row| {
            Ok(Followed {
                head: oid_at(row, 0)?,
                path: path_at(row, 1)?,
                name: row.get(2)?,
                is_lost: row.get(3)?,
            })
        })
    }

    pub(crate) fn keep_anchors(&self, sightings: &[(i64, Sighting)], followed: &[(i64, Followed)]) {
        self.remember(|db| {
            for (anchor, (path, content)) in sightings {
                db.prepare_cached("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?)")?.execute((
                    anchor,
                    path.as_bytes(),
                    content,
                ))?;
            }
            for (anchor, at) in followed {
                let values = (anchor, at.head.as_bytes(), at.path.as_bytes(), &at.name, at.is_lost);
                db.prepare_cached("INSERT OR REPLACE INTO followed VALUES (?, ?, ?, ?, ?)")?
                    .execute(values)?;
            }
            Ok(())
        });
    }

    /// The hashes of the lines that a commit added to a file and removed from it, if they were kept.
    pub(crate) fn line_changes(&self, touch: &Touch) -> Result<Option<FxHashSet<u64>>> {
        let sql = "SELECT lines FROM line_changes WHERE commit_id = ? AND path_id = ?";
        self.row(sql, [touch.commit_id, touch.path_id], |row| {
            Ok(row
                .get_ref(0)?
                .as_blob()?
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| u64::from_le_bytes(bytes))
                .collect())
        })
    }

    pub(crate) fn keep_line_changes<'a>(
        &self,
        changes: impl Iterator<Item = (&'a Touch, &'a FxHashSet<u64>)>,
    ) {
        self.remember(|db| {
            db.execute("DELETE FROM memos WHERE name > ?1 AND name < ?1 || '!'", [UNDONE])?;
            for (touch, lines) in changes {
                let packed: Vec<u8> = lines.iter().flat_map(|line| line.to_le_bytes()).collect();
                db.prepare_cached("INSERT OR IGNORE INTO line_changes VALUES (?, ?, ?)")?.execute((
                    touch.commit_id,
                    touch.path_id,
                    packed,
                ))?;
            }
            Ok(())
        });
    }
}
