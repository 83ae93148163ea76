//! What was tried and reverted at a place in a file, for someone who is only reading it.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, changed_lines};
use serde::Serialize;

use super::lines::versions_around;
use super::reverts::{Effort, FileHistory, revert_message};
use crate::base::{Result, RevertSite, line_hashes, paths};
use crate::index::{Repo, memo};

const MAX_REVERTS: usize = 15;
const NEAR_LINES: u32 = 5;
const MAX_SHOWN: usize = 2;
/// How far from a revert's hunk a line may be, to stand for its place.
const NEAR: u32 = 3;

#[derive(Debug, Serialize)]
pub struct Tried {
    /// The revert.
    pub sha: Oid,
    pub tried: Oid,
    pub message: String,
}

/// Of the reverts that a message or a restored blob marks, latest first.
pub(super) fn revert_sites(repo: &Repo, path: &RepoPath, effort: Effort) -> Result<Vec<RevertSite>> {
    let touches = if paths::is_changelog(path) { Vec::new() } else { repo.index()?.file_history(path)? };
    let (mut history, mut sites) = (FileHistory::new(repo, touches.clone(), 0, effort)?, Vec::new());
    for revert in history.reverts(MAX_REVERTS, |_| true)? {
        if !history.has_landed_again(&revert)? {
            let versions = versions_around(repo, &touches[revert.position])?;
            let [before, after] =
                versions.map(|file| Source::new(b"", file.map(|(_, text)| text).unwrap_or_default()));
            let hash = |line: u32| {
                line_hashes::hash(after.line(line)).filter(|&hash| line_hashes::is_significant(hash))
            };
            // The restored lines, else the nearest line above.
            let around = |(_, came): (Range<u32>, Range<u32>)| {
                came.clone()
                    .find_map(hash)
                    .or_else(|| (came.start.saturating_sub(NEAR)..came.start).rev().find_map(hash))
            };
            sites.push(RevertSite {
                revert: revert.revert,
                tried: revert.tried,
                landmarks: changed_lines(&before, &after).into_iter().filter_map(around).collect(),
            });
        }
    }
    history.save()?;
    Ok(sites)
}

/// For hooks, each of which is a new process.
pub(super) fn kept_revert_sites(repo: &Repo, path: &RepoPath, effort: Effort) -> Result<Vec<RevertSite>> {
    let plain = |site: RevertSite| (site.revert.to_string(), site.tried.to_string(), site.landmarks);
    let kept: Vec<(String, String, Vec<u64>)> = memo(repo, &format!("revert sites {path}"), || {
        Ok(revert_sites(repo, path, effort)?.into_iter().map(plain).collect())
    })?;
    let site = |(revert, tried, landmarks): (String, String, _)| {
        Some(RevertSite { revert: Oid::from_hex(revert)?, tried: Oid::from_hex(tried)?, landmarks })
    };
    Ok(kept.into_iter().filter_map(site).collect())
}

/// In the function around some lines.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn tried_at(
    repo: &Repo,
    path: &RepoPath,
    source: &Source,
    asked: &Range<u32>,
    effort: Effort,
) -> Result<Vec<Tried>> {
    let sites = match repo.engine.revert_sites(&path.on_disk(repo.root()), repo.head()?.id) {
        Some(prepared) => prepared,
        None if effort == Effort::Quick => Arc::new(kept_revert_sites(repo, path, effort)?),
        None => Arc::new(revert_sites(repo, path, effort)?),
    };
    let hashes =
        |range: Range<u32>| range.filter_map(|line| line_hashes::hash(source.line(line))).collect::<Vec<_>>();
    // In a long function, most of what was tried has nothing to do with one line.
    let near = asked.start.saturating_sub(NEAR_LINES)..source.line_count().min(asked.end + NEAR_LINES);
    // Finding the function takes a parse of the file, which a hook can seldom afford.
    let nearby = hashes(near.clone());
    if !sites.iter().flat_map(|site| &site.landmarks).any(|landmark| nearby.contains(landmark)) {
        return Ok(Vec::new());
    }
    let function = source.outline().enclosing_functions(asked);
    let near = function.start.max(near.start)..function.end.min(near.end);
    let (here, in_file) = (hashes(near), std::cell::LazyCell::new(|| hashes(0..source.line_count())));
    // A line that the file has twice marks no place.
    let is_here = |landmark: &u64| {
        here.contains(landmark) && in_file.iter().filter(|&hash| hash == landmark).count() == 1
    };
    let tried = |site: &RevertSite| {
        Ok(Tried {
            sha: site.revert,
            tried: site.tried,
            message: revert_message(repo, "A change here", site.tried, site.revert)?,
        })
    };
    sites.iter().filter(|site| site.landmarks.iter().any(is_here)).take(MAX_SHOWN).map(tried).collect()
}
