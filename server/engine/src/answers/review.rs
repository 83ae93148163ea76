//! A change as its reviewer wants it: what `check` finds, why the removed code existed, and what `impact` expects.

use postil_git::RepoPath;

use super::check::{Checked, Subject, check};
use super::impact::{Impact, ImpactRequest, impact};
use crate::base::Result;
use crate::history::Commit;
use crate::index::{CodeIndex, Progress, Repo, SyncMode};
use crate::worktree::{Part, Target};

const MAX_REMOVED: usize = 5;
/// Of the commits that lost most lines, this many are searched for one that gives a reason.
const MAX_READ: usize = 30;

#[derive(Debug)]
pub struct Review {
    pub checked: Checked,
    pub removed: Vec<RemovedCode>,
    /// `None` before the first commit, and for a change of nothing.
    pub impact: Option<Impact>,
}

/// Lines that the change takes out, and the commit that put them there.
#[derive(Debug)]
pub struct RemovedCode {
    pub path: RepoPath,
    /// Where they were, in the new text.
    pub line: u32,
    pub lines: usize,
    pub commit: Commit,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn review(repo: &Repo, subject: &Subject, progress: Progress) -> Result<Review> {
    let code = repo.head.as_ref().map(|_| CodeIndex::synced(repo, SyncMode::Full, progress)).transpose()?;
    let mut checked = check(repo, subject)?;
    checked.removals.sort_by_key(|removal| std::cmp::Reverse(removal.count));
    let mut removed: Vec<RemovedCode> = Vec::new();
    for removal in checked.removals.iter().take(MAX_READ) {
        let commit = removal.explained(repo)?;
        let mut told =
            checked.findings.iter().filter_map(|own| own.sha).chain(removed.iter().map(|own| own.commit.sha));
        if !told.any(|sha| sha == commit.sha) {
            removed.push(RemovedCode {
                path: removal.path.clone(),
                line: removal.line + 1,
                lines: removal.count,
                commit,
            });
        }
    }
    let has_reason = |own: &RemovedCode| own.commit.says_why() || own.commit.pull_reason().is_some();
    removed.retain(|own| own.lines > 1 || has_reason(own));
    removed.sort_by_key(|own| !has_reason(own));
    removed.truncate(MAX_REMOVED);
    let whole = |path: &RepoPath| Target { path: path.clone(), part: Part::File };
    let request = match subject {
        Subject::Since(revision) => {
            ImpactRequest { base: Some(revision.clone()), ..ImpactRequest::default() }
        }
        Subject::Uncommitted => ImpactRequest::default(),
        _ => ImpactRequest { targets: checked.files.iter().map(whole).collect(), ..ImpactRequest::default() },
    };
    let impact =
        code.filter(|_| !checked.files.is_empty()).map(|code| impact(&code, &request)).transpose()?;
    Ok(Review { checked, removed, impact })
}
