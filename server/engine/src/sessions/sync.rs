//! A sync as front ends ask for it: the index takes in new commits, and then those commits take their records.

use super::bind::bind_new_commits;
use crate::base::Result;
use crate::index::{CodeIndex, Progress, Repo, SyncMode, SyncReport, free_space, sync_code, sync_history};
use crate::notes::catalogue_notes;

pub(crate) fn sync(repo: &mut Repo, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
    let report = sync_history(repo, mode, progress)?;
    if mode != SyncMode::Never
        && let Err(error) = bind_new_commits(repo, None)
    {
        repo.warn(format!("captured sessions could not be matched to new commits: {}", error.explain()));
    }
    Ok(report)
}

/// History and code both.
pub(crate) fn sync_all(repo: &mut Repo, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
    let mut report = sync(repo, mode, progress)?;
    report.files_read = sync_and_answer(repo, mode, progress, |repo| sync_code(repo, mode, progress))?;
    free_space(repo)?;
    catalogue_notes(repo);
    report.coverage =
        if report.coverage.partial { report.coverage } else { CodeIndex::as_it_stands(repo).coverage()? };
    Ok(report)
}

pub(crate) fn sync_and_answer<T>(
    repo: &mut Repo,
    mode: SyncMode,
    progress: Progress,
    question: impl Fn(&Repo) -> Result<T>,
) -> Result<T> {
    repo.despite_damage(|repo| {
        if repo.head.is_some() {
            sync(repo, mode, progress)?;
        }
        question(repo)
    })
}
