//! Which repositories a search covers.

use super::Search;
use crate::base::{Error, Result};
use crate::index::{Progress, Repo, SyncMode, find_repository, known_repositories};
use crate::notes::Notes;
use crate::sessions::sync_all;
use crate::worktree::Known;

/// The current repository if it is to be searched, and the others that may be.
pub(super) fn searched_repositories<'a>(
    notes: &Notes<'a>,
    search: &Search,
) -> Result<(Option<&'a Repo>, Vec<Known>)> {
    let mut known = match &search.repo {
        Some(name) => vec![find_repository(
            notes.engine,
            name,
            notes.repo.ok().map(|repo| repo.folder.as_path()),
            notes.caller,
        )?],
        None => known_repositories(notes.engine, notes.caller)?,
    };
    let current = notes.repo.ok().filter(|repo| known.iter().any(|known| known.id == repo.id()));
    if search.path.is_some() && search.repo.is_none() {
        return Ok((Some(notes.repo()?), Vec::new()));
    }
    known.retain(|known| current.is_none_or(|repo| repo.id() != known.id));
    Ok((current, known))
}

/// One that is asked for, or that has never been indexed, is waited for.
pub(super) fn opened(
    notes: &Notes,
    known: &[Known],
    search: &Search,
    mode: SyncMode,
    progress: Progress,
) -> Result<Vec<Repo>> {
    let mut others = Vec::new();
    for known in known {
        let open = || {
            if known.missing {
                return Err(Error::with_hint(
                    "its folder is gone",
                    format!("`postil remove {}` forgets it", known.id),
                ));
            }
            let mut repo = Repo::open(notes.engine, known.path.as_ref(), notes.caller)?;
            if repo.head.is_some() {
                let must_wait = search.repo.is_some() || repo.index()?.synced_head()?.is_none();
                let synced = sync_all(&mut repo, if must_wait { mode } else { SyncMode::Quick }, progress)?;
                // One that only fills in is not worth a word.
                let is_asked_for = search.everywhere || search.repo.is_some() || notes.repo.is_err();
                if synced.coverage.partial && is_asked_for && repo.git.shallow_boundary().is_empty() {
                    notes.warnings.add(format!(
                        "the index of {} is behind; `postil sync` there completes it",
                        known.path
                    ));
                }
            }
            Ok(repo)
        };
        match open() {
            Err(error) if search.repo.is_none() => {
                notes.warnings.add(format!("{} was left out: {}", known.path, error.explain()))
            }
            opened => others.push(opened?),
        }
    }
    Ok(others)
}
