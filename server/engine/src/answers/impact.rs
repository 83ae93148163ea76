//! `impact`: the files that likely need to change with some others, and why.

mod callers;
mod edits;
mod evaluate;
mod model;
mod ranker;
mod ranking;
mod reasons;
mod tests_to_run;
mod twins;
mod vocabulary;

use std::collections::BTreeMap;

use postil_git::RepoPath;
use serde::Serialize;

use self::callers::callers;
pub(crate) use self::callers::{callers_of, callers_of_signatures};
use self::edits::{Versions, edit_of};
pub use self::evaluate::ImpactEvaluation;
pub(crate) use self::evaluate::evaluate_impact;
use self::ranker::{Given, Ranker};
pub use self::tests_to_run::TestToRun;
use self::tests_to_run::TestVotes;
pub use self::twins::Twin;
pub(crate) use self::twins::twins_of;
use super::check::fork_point;
use crate::base::{Result, paths, text};
use crate::graph::{Focus, Use};
use crate::history::{Effort, RecentChanges};
use crate::index::{CodeIndex, Coverage};
use crate::notes::{Note, Notes, peek_notes};
use crate::worktree::{Part, Target, Version};

const DEFAULT_CANDIDATES: usize = 10;
/// Unless a limit was given, a candidate must score more than this.
const NOISE: f32 = 0.055;
/// Of a wider change, only the files with the most history are asked about.
const MAX_GIVEN: usize = 40;
/// Tracing a symbol's history is the slow part.
const MAX_TRACED: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct ImpactRequest {
    /// Empty means the changed files.
    pub targets: Vec<Target>,
    /// Changes count from where the branch left this revision, and otherwise from HEAD.
    pub base: Option<String>,
    pub intent: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Impact {
    pub given: Vec<RepoPath>,
    pub callers: Vec<Use>,
    pub twins: Vec<Twin>,
    pub candidates: Vec<Candidate>,
    pub tests: Vec<TestToRun>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Impact {
    /// The candidates that are not among the callers or twins, for a reader who is shown those too.
    pub fn guesses(&self) -> impl Iterator<Item = &Candidate> {
        let known = self.callers.iter().map(|own| &own.path).chain(self.twins.iter().map(|own| &own.path));
        let known: Vec<&RepoPath> = known.collect();
        self.candidates.iter().filter(move |own| !known.contains(&&own.path) || !own.notes.is_empty())
    }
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
    let base = match &request.base {
        Some(revision) => repo.reader.tree_of(fork_point(repo, revision)?)?,
        None => repo.head()?.tree,
    };
    repo.start_status();
    let (recent, mut targets) = (RecentChanges::read(repo)?.with_sessions(repo)?, request.targets.clone());
    if targets.is_empty() {
        let changed = repo.changed_paths(base, Version::Working)?;
        targets.extend(changed.iter().filter(|path| !paths::is_own(path)).map(whole));
    }
    let paths: Vec<RepoPath> = targets.iter().map(|target| target.path.clone()).collect();
    // An intent may point anywhere.
    let focus = if request.intent.is_some() { Focus::default() } else { Focus { paths: &paths, names: &[] } };
    let ranker = Ranker::new(code, recent, focus)?;
    let mut targets = files_of(&targets, &ranker);
    let given: Vec<RepoPath> = targets.iter().map(|target| target.path.clone()).collect();
    targets.sort_by_cached_key(|target| std::cmp::Reverse(ranker.commits_of(&target.path)));
    let read = |target: Target| Versions::read(repo, base, &target.path).map(|versions| (target, versions));
    let files = targets.into_iter().take(MAX_GIVEN).map(read).collect::<Result<Vec<_>>>()?;
    let intent = request.intent.as_deref().map(|text| ranker.intent(text)).transpose()?.flatten();

    let (mut asked, mut twins) = (Vec::new(), Vec::new());
    for (index, (target, versions)) in files.iter().enumerate() {
        let edit = if index < MAX_TRACED { edit_of(repo, target, versions)? } else { None };
        twins.extend(twins_of(
            repo,
            &target.path,
            edit.as_ref().map_or(&[], |edit| &edit.symbols),
            Effort::Thorough,
        )?);
        asked.push(Some(Given { path: target.path.clone(), edit }));
    }
    twins.retain(|twin| !asked.iter().flatten().any(|given| given.has_changed(twin)));
    if asked.is_empty() && intent.is_some() {
        asked.push(None);
    }
    // Each given file is asked about alone, as the weights were fitted, and any of them may call for a candidate.
    let (mut found, mut tests) =
        (BTreeMap::<RepoPath, (f32, Vec<(f32, Reason)>)>::new(), TestVotes::default());
    for one in &asked {
        let ranking = ranker.rank(one.as_ref(), intent.as_ref())?;
        let shares = ranking.shares();
        tests.add(repo, &ranking, &shares)?;
        for (share, at) in shares.into_iter().filter(|(_, at)| !given.contains(ranker.path(*at))) {
            let reasons = ranking.reasons(at, asked.len() > 1);
            if !reasons.is_empty() {
                let (score, known) = found.entry(ranker.path(at).clone()).or_default();
                *score += share * (1.0 - *score);
                known.extend(reasons.into_iter().map(|reason| (share, reason)));
            }
        }
    }
    ranker.discard();
    let callers = callers(code, &files)?;
    for calls in callers.chunk_by(|a, b| (&a.symbol, &a.path) == (&b.symbol, &b.path)) {
        let (Use { symbol, path, .. }, lines) =
            (&calls[0], calls.iter().map(|own| own.line).collect::<Vec<_>>());
        if !given.contains(path) && !paths::is_prose(path) {
            // A caller is no guess, and comes before all that are.
            let (score, known) = found.entry(path.clone()).or_default();
            *score = 0.99 + 0.01 * *score;
            known.push((
                1.0,
                Reason { kind: "caller", text: format!("uses {symbol} at line {}", text::some(&lines, 5)) },
            ));
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    found.retain(|(_, (score, _))| request.limit.is_some() || *score > NOISE);
    found.truncate(request.limit.unwrap_or(DEFAULT_CANDIDATES));

    let notes =
        peek_notes(&Notes::of(repo), &found.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>())?;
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
    let (candidates, tests) = (found.into_iter().map(candidate).collect(), tests.finish(repo, &given)?);
    Ok(Impact { given, callers, twins, candidates, tests, coverage: code.coverage()? })
}

fn whole(path: &RepoPath) -> Target {
    Target { path: path.clone(), part: Part::File }
}

fn files_of(targets: &[Target], ranker: &Ranker) -> Vec<Target> {
    let files = |target: &Target| match target.part {
        Part::Folder => ranker.paths().filter(|path| path.is_within(&target.path)).map(whole).collect(),
        _ => vec![target.clone()],
    };
    let mut seen = rustc_hash::FxHashSet::default();
    targets.iter().flat_map(files).filter(|target| seen.insert(target.clone())).collect()
}
