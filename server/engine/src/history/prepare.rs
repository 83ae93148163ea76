//! Works out an open file's history ahead of the editor's questions.

use postil_git::RepoPath;

use super::trace::{Reach, keep_trace, trace_lines};
use super::tried::revert_sites;
use super::uncommitted::head_file;
use crate::base::Result;
use crate::index::Repo;

/// Traces every line of an open file, so that later questions about it need no walk.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn prepare_open_file(repo: &Repo, path: &RepoPath) -> Result<()> {
    let (on_disk, head, boundary) = (path.on_disk(repo.root()), repo.head()?.id, repo.git.grafts().len());
    if repo.engine.revert_sites(&on_disk, head).is_none() && repo.index()?.synced_head()? == Some(head) {
        repo.engine.keep_revert_sites(
            on_disk.clone(),
            head,
            revert_sites(repo, path, super::Effort::Thorough)?,
        );
    }
    if repo.engine.trace(&on_disk, head, boundary).is_none()
        && let Some(file) = head_file(repo, path)?
    {
        let lines = 0..file.source.line_count();
        let trace = trace_lines(repo, file, lines, Vec::new(), Reach::WHOLE)?;
        keep_trace(repo, path, &trace)?;
        // It may have been closed meanwhile.
        if repo.engine.buffer(&on_disk).is_some() {
            repo.engine.keep_trace(on_disk, head, boundary, trace);
        }
    }
    Ok(())
}
