//! Finds the files that almost always change with the changed ones, and did not.

use postil_git::RepoPath;

use super::changes::{Change, history_before};
use super::{Finding, FindingKind};
use crate::base::{Error, Result, paths, text};
use crate::history::changed_along;
use crate::index::{Repo, Touch};
use crate::worktree::Version;

const MAX_FINDINGS: usize = 3;
/// Habits change, so only a file's latest commits count.
const WINDOW: usize = 20;
/// Of those commits and two more, which stand for the doubt that a short history leaves.
const LEAST_PERCENT: usize = 80;
/// A shorter history will do if neither file ever changed without the other.
const LEAST_FOR_A_PAIR: usize = 5;
/// Of the other file's own commits. One that changes with everything, as a changelog does, is called for by nothing.
const LEAST_REVERSE_PERCENT: usize = 25;

#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn missing_changes(repo: &Repo, change: &Change) -> Result<Vec<Finding>> {
    // A sweeping change is no ordinary one, and the habits of ordinary ones do not hold for it.
    if repo.head.is_none()
        || change.is_by_agent
        || change.is_merging
        || change.files.len() > repo.settings.history.bulk_commit_files as usize
    {
        return Ok(Vec::new());
    }
    let is_changed =
        |path: &RepoPath| change.files.iter().any(|file| file.path == *path || file.old_path == *path);
    let mut found: Vec<(usize, Finding)> = Vec::new();
    for file in change.files.iter().filter(|file| {
        file.before.fingerprint(&file.before.whole()) != file.after.fingerprint(&file.after.whole())
    }) {
        let history = history_before(repo, change, file)?;
        let recent: Vec<&Touch> = history.iter().filter(|touch| !repo.is_bulk(touch)).take(WINDOW).collect();
        let partners = changed_along(repo, &recent)?;
        // A habit that the last commit broke may be over.
        for (id, together) in partners.into_iter().filter(|(_, together)| together[0] == 0) {
            let (percent, is_unbroken) = (
                together.len() * 100 / (recent.len() + 2),
                together.len() == recent.len() && recent.len() >= LEAST_FOR_A_PAIR,
            );
            let Some(path) =
                (percent >= LEAST_PERCENT || is_unbroken).then(|| repo.index()?.path(id)).transpose()?
            else {
                continue;
            };
            let theirs: Vec<Touch> = repo
                .index()?
                .file_history(&path)?
                .into_iter()
                .filter(|touch| !repo.is_bulk(touch) && change.is_history(touch))
                .take(WINDOW)
                .collect();
            let reverse = theirs
                .iter()
                .filter(|touch| history.iter().any(|own| own.commit_id == touch.commit_id))
                .count()
                * 100
                / theirs.len().max(1);
            if reverse < if percent >= LEAST_PERCENT { LEAST_REVERSE_PERCENT } else { 100 } {
                continue;
            }
            let has_changed_too = || {
                Ok::<_, Error>(
                    change.is_one_file
                        && repo.read_bytes(Version::Working, &path)?
                            != repo.read_bytes(Version::Tree(repo.head()?.tree), &path)?,
                )
            };
            if !is_changed(&path)
                && !has_changed_too()?
                && !paths::is_own(&path)
                && repo.kind_in(Version::Working, &path)?.is_some()
            {
                let message = format!(
                    "{path} is untouched, but changed in {} of the last {} commits to {}.",
                    together.len(),
                    recent.len(),
                    file.path
                );
                let finding =
                    Finding::new(FindingKind::MissingChange, &path, 0..1, text::line(&message, 600));
                found.push((
                    percent,
                    Finding { sha: Some(recent[0].oid), because_of: Some(file.path.clone()), ..finding },
                ));
            }
        }
    }
    found.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.path.cmp(&b.1.path)));
    let mut seen = rustc_hash::FxHashSet::default();
    Ok(found
        .into_iter()
        .map(|(_, finding)| finding)
        .filter(|finding| seen.insert(finding.path.clone()))
        .take(MAX_FINDINGS)
        .collect())
}
