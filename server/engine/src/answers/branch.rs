//! The work on a branch, committed or not, for an editor to show beside it.

use postil_git::Oid;

use super::check::{Finding, Subject, check, fork_point};
use super::impact::{Impact, ImpactRequest, impact};
use crate::base::Result;
use crate::index::{CodeIndex, Repo, SyncMode};

/// A branch that is further from the main one has a life of its own, and is no change under review.
const MAX_BRANCH_FILES: usize = 300;

#[derive(Debug)]
pub struct Branch {
    /// `None` if only what is uncommitted counts.
    pub base: Option<String>,
    pub findings: Vec<Finding>,
    pub impact: Impact,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn branch(repo: &Repo, base: Option<&str>) -> Result<Branch> {
    let code = CodeIndex::synced(repo, SyncMode::Background, &|_, _, _| {})?;
    let base = base.map_or_else(|| usual_base(repo), |base| Ok(Some(base.to_owned())))?;
    let findings = check(repo, &base.clone().map_or(Subject::Uncommitted, Subject::Since))?.findings;
    let impact = impact(&code, &ImpactRequest { base: base.clone(), ..ImpactRequest::default() })?;
    Ok(Branch { base, findings, impact })
}

/// Of the main branch's local and remote copies, the one that HEAD left last.
fn usual_base(repo: &Repo) -> Result<Option<String>> {
    let mut nearest: Option<(String, Oid)> = None;
    for name in repo.git.main_branches() {
        let Ok(fork) = fork_point(repo, &name) else { continue };
        if nearest.as_ref().is_none_or(|&(_, known)| known != fork && repo.git.is_ancestor(known, fork)) {
            nearest = Some((name, fork));
        }
    }
    let head = repo.head()?;
    let Some((name, fork)) = nearest.filter(|&(_, fork)| fork != head.id) else { return Ok(None) };
    let files = repo.reader.diff(Some(repo.reader.tree_of(fork)?), Some(head.tree))?.len();
    Ok((files <= MAX_BRANCH_FILES).then_some(name))
}
