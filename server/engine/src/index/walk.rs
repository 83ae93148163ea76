//! Finds the commits that the index lacks.

use std::collections::hash_map::Entry;

use postil_git::{CommitHeader, Oid};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parallel;
use super::repo::Repo;
use crate::base::{Error, Result};

pub(super) struct NewCommit {
    pub header: CommitHeader,
    pub rank: i64,
}

pub(super) struct Walk {
    /// Newest first.
    pub missing: Vec<NewCommit>,
    /// The indexed commits at which the walk stopped.
    pub reached: FxHashSet<Oid>,
}

/// After an interrupted sync an indexed commit may lack its ancestors, so unless `is_whole` we walk past it.
pub(super) fn walk(repo: &Repo, tips: &[Oid], is_whole: bool) -> Result<Walk> {
    let index = repo.index()?;
    let is_empty = index.row("SELECT 1 FROM commits LIMIT 1", [], |_| Ok(()))?.is_none();
    let mut walk = Walk { missing: Vec::new(), reached: FxHashSet::default() };
    let mut read_ahead = if is_empty { parallel::ancestry(&repo.git, tips) } else { FxHashMap::default() };
    let mut header_of = |id| read_ahead.remove(&id).map_or_else(|| repo.reader.header(id), Ok);
    let mut ranks: FxHashMap<Oid, i64> = FxHashMap::default();
    // A commit is on the stack twice: to be read, and then, above its parents, to be ranked.
    let mut stack: Vec<(Oid, Option<(CommitHeader, bool)>)> = tips.iter().map(|&tip| (tip, None)).collect();
    while let Some((id, read)) = stack.pop() {
        if let Some((header, is_indexed)) = read {
            let after_parents = header
                .parents
                .iter()
                .filter_map(|parent| ranks.get(parent))
                .map(|rank| rank.saturating_add(1));
            let rank = after_parents.fold(header.time, i64::max);
            ranks.insert(id, rank);
            if !is_indexed {
                walk.missing.push(NewCommit { header, rank });
            }
        } else if let Entry::Vacant(unseen) = ranks.entry(id) {
            let indexed = if is_empty { None } else { index.rank(id)? };
            unseen.insert(indexed.unwrap_or(0));
            if indexed.is_some() && is_whole {
                walk.reached.insert(id);
            } else if let Some(header) = repo.tolerate(header_of(id).map_err(Error::from))? {
                let parents: Vec<_> = header.parents.iter().map(|&parent| (parent, None)).collect();
                stack.push((id, Some((header, indexed.is_some()))));
                stack.extend(parents);
            }
        }
    }
    walk.missing.sort_by_key(|found| std::cmp::Reverse((found.rank, found.header.id)));
    Ok(walk)
}
