//! `impact`: the files that likely need to change with some others, and why.

mod edits;
mod evaluate;
mod model;
mod ranker;
mod ranking;
mod reasons;
mod vocabulary;

use std::collections::BTreeMap;

use postil_git::RepoPath;
use serde::Serialize;

use self::edits::edit_of;
pub use self::evaluate::ImpactEvaluation;
pub(crate) use self::evaluate::evaluate_impact;
use self::ranker::{Given, Ranker};
use crate::base::{Result, paths};
use crate::history::RecentChanges;
use crate::index::{CodeIndex, Coverage, Repo};
use crate::notes::{Note, Notes, peek_notes};
use crate::worktree::{Location, Part, Target, Version};

const DEFAULT_CANDIDATES: usize = 10;
/// Unless a limit was given, a candidate this far below the best is noise.
const NOISE: f32 = 0.04;
/// Of a wider change, only the files with the most history are asked about.
const MAX_GIVEN: usize = 40;
/// Tracing a symbol's history is the slow part.
const MAX_TRACED: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct ImpactRequest {
    /// Empty means the uncommitted changes.
    pub targets: Vec<Target>,
    pub intent: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Impact {
    pub given: Vec<RepoPath>,
    pub candidates: Vec<Candidate>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct Candidate {
    pub path: RepoPath,
    /// From 0 to 1: its share of the evidence.
    pub score: f32,
    /// The weightiest first.
    pub reasons: Vec<Reason>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    pub kind: &'static str,
    pub text: String,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn impact(code: &CodeIndex, request: &ImpactRequest) -> Result<Impact> {
    let repo = code.repo;
    repo.head()?;
    let ranker = Ranker::new(code, RecentChanges::read(repo)?.with_sessions(repo)?)?;
    let mut targets = files_of(repo, &request.targets, &ranker)?;
    let given: Vec<RepoPath> = targets.iter().map(|target| target.path.clone()).collect();
    targets.sort_by_cached_key(|target| std::cmp::Reverse(ranker.commits_of(&target.path)));
    let intent = request.intent.as_deref().map(|text| ranker.intent(text)).transpose()?.flatten();

    let mut asked = Vec::new();
    for (index, target) in targets.iter().take(MAX_GIVEN).enumerate() {
        let edit = if index < MAX_TRACED { edit_of(repo, target)? } else { None };
        asked.push(Some(Given { path: target.path.clone(), edit }));
    }
    if asked.is_empty() && intent.is_some() {
        asked.push(None);
    }
    // Each given file is asked about alone, as the weights were fitted, and any of them may call for a candidate.
    let mut found: BTreeMap<RepoPath, (f32, Vec<(f32, Reason)>)> = BTreeMap::new();
    for one in &asked {
        let ranking = ranker.rank(one.as_ref(), intent.as_ref())?;
        for (share, at) in ranking.shares().into_iter().filter(|(_, at)| !given.contains(ranker.path(*at))) {
            let reasons = ranking.reasons(at, asked.len() > 1);
            if !reasons.is_empty() {
                let (score, known) = found.entry(ranker.path(at).clone()).or_default();
                *score += share * (1.0 - *score);
                known.extend(reasons.into_iter().map(|reason| (share, reason)));
            }
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    let least = found.first().filter(|_| request.limit.is_none()).map_or(0.0, |(_, (best, _))| best * NOISE);
    found.retain(|(_, (score, _))| *score >= least);
    found.truncate(request.limit.unwrap_or(DEFAULT_CANDIDATES));

    let notes = peek_notes(&Notes::of(repo), &Location::whole(RepoPath::default(), true))?;
    let candidate = |(path, (score, reasons)): (RepoPath, _)| Candidate {
        notes: notes
            .iter()
            .filter(|note| note.anchors.iter().any(|anchor| anchor.location.path == path))
            .cloned()
            .collect(),
        reasons: reasons::best(reasons),
        path,
        score,
    };
    Ok(Impact { given, candidates: found.into_iter().map(candidate).collect(), coverage: code.coverage()? })
}

fn files_of(repo: &Repo, targets: &[Target], ranker: &Ranker) -> Result<Vec<Target>> {
    let whole = |path: &RepoPath| Target { path: path.clone(), part: Part::File };
    if targets.is_empty() {
        let changed = repo.changed_paths(repo.head()?.tree, Version::Working)?;
        return Ok(changed.iter().filter(|path| !paths::is_own(path)).map(whole).collect());
    }
    let files = |target: &Target| match target.part {
        Part::Folder => ranker.paths().filter(|path| path.is_within(&target.path)).map(whole).collect(),
        _ => vec![target.clone()],
    };
    let mut seen = rustc_hash::FxHashSet::default();
    Ok(targets.iter().flat_map(files).filter(|target| seen.insert(target.clone())).collect())
}
