//! What was tried and reverted at a place in a file, for someone who is only reading it.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, changed_lines};
use serde::Serialize;

use super::reverts::FileHistory;
use crate::capture::lines;
use crate::versions::Version;
use crate::{Repo, Result, paths};

const MAX_REVERTS: usize = 15;
const MAX_SHOWN: usize = 2;
/// How far from a revert's hunk a line may be, to stand for its place.
const NEAR: u32 = 3;

/// A revert, and hashes of the lines around where it took code out.
pub(crate) struct Scar {
    revert: Oid,
    tried: Oid,
    landmarks: Vec<u64>,
}

#[derive(Debug, Serialize)]
pub struct Tried {
    /// The revert.
    pub sha: Oid,
    pub tried: Oid,
    pub message: String,
}

impl Repo {
    /// Of the reverts that a message or a restored blob marks, latest first.
    pub(crate) fn scars(&self, path: &RepoPath) -> Result<Vec<Scar>> {
        let touches = if paths::is_changelog(path) { Vec::new() } else { self.file_history(path)? };
        let (mut history, mut scars) = (FileHistory::new(self, touches.clone(), 0)?, Vec::new());
        for revert in history.reverts(MAX_REVERTS, |_| true)? {
            let (commit, then) =
                (self.reader.header(revert.revert)?, self.index()?.path(touches[revert.position].path_id)?);
            let read = |tree: Oid| {
                Ok::<_, crate::Error>(Source::new(
                    b"",
                    self.read_bytes(Version::Tree(tree), &then)?.unwrap_or_default(),
                ))
            };
            let Some(&parent) = commit.parents.first() else { continue };
            if !history.has_landed_again(&revert)? {
                let (before, after) = (read(self.reader.header(parent)?.tree)?, read(commit.tree)?);
                let hash = |line: u32| lines::hash(after.line(line)).filter(|&hash| lines::is_telling(hash));
                // The restored lines, else the nearest line above.
                let around = |(_, came): (Range<u32>, Range<u32>)| {
                    came.clone()
                        .find_map(hash)
                        .or_else(|| (came.start.saturating_sub(NEAR)..came.start).rev().find_map(hash))
                };
                scars.push(Scar {
                    revert: revert.revert,
                    tried: revert.tried,
                    landmarks: changed_lines(&before, &after).into_iter().filter_map(around).collect(),
                });
            }
        }
        history.save()?;
        Ok(scars)
    }

    /// In the function around some lines.
    pub(crate) fn tried_at(
        &self,
        path: &RepoPath,
        source: &Source,
        asked: &Range<u32>,
    ) -> Result<Vec<Tried>> {
        let scars = match self.engine.scars(&path.on_disk(self.root()), self.head()?.id) {
            Some(prepared) => prepared,
            None => Arc::new(self.scars(path)?),
        };
        if scars.is_empty() {
            return Ok(Vec::new());
        }
        let hashes =
            |range: Range<u32>| range.filter_map(|line| lines::hash(source.line(line))).collect::<Vec<_>>();
        let (here, in_file) = (
            hashes(crate::card::enclosing_functions(source, asked)),
            std::cell::LazyCell::new(|| hashes(0..source.line_count())),
        );
        // A line that the file has twice marks no place.
        let is_here = |landmark: &u64| {
            here.contains(landmark) && in_file.iter().filter(|&hash| hash == landmark).count() == 1
        };
        let tried = |scar: &Scar| {
            Ok(Tried {
                sha: scar.revert,
                tried: scar.tried,
                message: self.revert_message("A change here", scar.tried, scar.revert)?,
            })
        };
        scars.iter().filter(|scar| scar.landmarks.iter().any(is_here)).take(MAX_SHOWN).map(tried).collect()
    }
}
