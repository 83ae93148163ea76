//! `context`: what to know before working on a file or a folder.

use serde::Serialize;

use super::impact::callers_of;
use crate::base::{DecisionRecord, Result};
use crate::graph::{Links, Use, links_of};
use crate::history::{
    CoChanges, Commit, Reach, line_history, load_commit, partners_of, real_changes, records_about,
};
use crate::index::{CodeIndex, Coverage, Touch};
use crate::notes::{Note, Notes, notes_on};
use crate::sessions::{CorrectedPlace, Correction, corrections_in_force};
use crate::worktree::{Location, Part, Target};

const MAX_REASONS: usize = 5;
/// How many of the latest commits are searched for reasons and counted for fixes.
const WINDOW: usize = 30;

#[derive(Debug, Serialize)]
pub struct Context {
    pub target: Location,
    pub notes: Vec<Note>,
    pub corrections: Vec<Correction>,
    /// The decision records about it.
    pub documents: Vec<DecisionRecord>,
    /// The latest commits that changed more than layout.
    pub reasons: Vec<Commit>,
    #[serde(flatten)]
    pub co_changes: CoChanges,
    pub history: Churn,
    /// Of a symbol.
    pub callers: Vec<Use>,
    #[serde(flatten)]
    pub links: Links,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct Churn {
    pub commits: usize,
    /// The latest commits, of which `fixes` were fixes.
    pub recent: usize,
    pub fixes: usize,
    pub fix_heavy: bool,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn context(code: &CodeIndex, target: &Target) -> Result<Context> {
    let repo = code.repo;
    repo.head()?;
    repo.start_status();
    let (location, lines) = repo.locate(target)?;
    let history = if target.part == Part::Folder {
        repo.index()?.folder_history(&target.path)?
    } else {
        repo.index()?.file_history(&target.path)?
    };
    let recent: Vec<&Touch> = history.iter().filter(|touch| !repo.is_bulk(touch)).take(WINDOW).collect();
    let fixes = recent.iter().filter(|touch| touch.is_fix).count();
    let reasons = match &lines {
        Some(lines) => {
            line_history(
                repo,
                &target.path,
                &repo.current_text(&target.path)?,
                std::slice::from_ref(lines),
                Reach::WITH_REGIONS,
            )?
            .commits
        }
        None if target.part == Part::Folder => recent.iter().map(|touch| touch.oid).collect(),
        // A file that came in a bulk commit and never changed has that commit as its only reason.
        None if recent.is_empty() => real_changes(repo, history.iter(), MAX_REASONS)?,
        None => real_changes(repo, recent.iter().copied(), MAX_REASONS)?,
    };
    // For a symbol or some lines, what changed with them in particular.
    let own: Vec<Touch> =
        history.iter().filter(|touch| lines.is_none() || reasons.contains(&touch.oid)).cloned().collect();
    let source = (target.part != Part::Folder).then(|| repo.current_text(&target.path).ok()).flatten();
    let asked = lines.clone().unwrap_or(0..u32::MAX);
    let callers = match (&location.symbol, &source) {
        (Some(name), Some(source)) => callers_of(code, &target.path, source.clone(), name)?,
        _ => Vec::new(),
    };
    let is_here = |place: &CorrectedPlace| {
        let is_inside = |name: &String| {
            place.symbol.as_ref().is_some_and(|own| own == name || own.starts_with(&format!("{name}.")))
        };
        place.path.is_within(&target.path) && location.symbol.as_ref().is_none_or(is_inside)
    };
    Ok(Context {
        corrections: corrections_in_force(repo)?
            .into_iter()
            .filter_map(|own| own.narrowed(is_here))
            .collect(),
        callers,
        documents: records_about(repo, &target.path, source.as_deref(), &[asked])?,
        links: links_of(code, target)?,
        notes: notes_on(&Notes::of(repo), &location, lines.as_ref().map(std::slice::from_ref))?,
        reasons: reasons
            .into_iter()
            .take(MAX_REASONS)
            .map(|id| load_commit(repo, id))
            .collect::<Result<_>>()?,
        co_changes: partners_of(repo, &target.path, &own, lines.is_some())?,
        history: Churn {
            commits: history.len(),
            recent: recent.len(),
            fixes,
            fix_heavy: fixes >= 3 && fixes * 5 >= recent.len() * 2,
        },
        coverage: code.coverage()?,
        target: location,
    })
}
