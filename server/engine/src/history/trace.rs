//! Follows lines back through history, commit by commit.
//!
//! Each line is tracked as spans of tokens, which a reformatting may split, join or move to another file.
//! `step` takes them across one commit, `judge` says what it did to a span, and `regions` follows whole functions in
//! the same walk. `frontier` has what is still to do, and lets several cores share it.

mod frontier;
mod judge;
mod kept;
mod parent;
mod reading;
mod regions;
mod restored;
mod shortcut;
mod step;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use postil_git::{Oid, RepoPath};
use postil_syntax::{Region, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use self::frontier::Frontier;
use self::kept::KeptTrace;
pub(super) use self::kept::keep_trace;
use self::reading::Versions;
use self::shortcut::Shortcuts;
use super::lines::ignored_revisions;
use crate::base::{Result, Trace};
use crate::index::{Repo, most_workers};

/// How far a walk through history goes.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// Whether each line is followed only up to the commit that decided it.
    stops_at_decision: bool,
    /// Whether a range is also followed as a whole.
    pub(super) has_regions: bool,
    /// In bytes of old versions compared. Work is counted and not timed, so that answers do not vary with the machine.
    most_work: usize,
}

impl Reach {
    pub(crate) const WHOLE: Self =
        Self { stops_at_decision: false, has_regions: false, most_work: usize::MAX };
    pub(crate) const WITH_REGIONS: Self = Self { has_regions: true, ..Self::WHOLE };
    pub(crate) const LATEST: Self = Self { stops_at_decision: true, ..Self::WHOLE };

    pub(crate) fn within(self, most_work: usize) -> Self {
        Self { most_work, ..self }
    }

    pub(super) fn after(self, work: usize) -> Self {
        self.within(self.most_work.saturating_sub(work))
    }
}

/// One file in one commit.
#[derive(Clone)]
pub(super) struct CommittedFile {
    pub path: RepoPath,
    pub blob: Oid,
    pub source: Arc<Source>,
}

/// What some line in HEAD was, or a part of it.
#[derive(Clone)]
struct Piece {
    line: u32,
    span: Span,
    /// The terms of the span that later upkeep took off the line. A change to those decided nothing that is left.
    shed: Vec<u64>,
}

/// What is being followed in one file.
#[derive(Default)]
struct Traced {
    pieces: Vec<Piece>,
    regions: Vec<Region>,
}

impl Traced {
    fn of(pieces: Vec<Piece>) -> Self {
        Self { pieces, regions: Vec::new() }
    }
}

/// What all who take part in one walk share.
struct Walk {
    reach: Reach,
    ignored: FxHashSet<Oid>,
    /// With the path that it is for.
    kept: Option<(RepoPath, KeptTrace)>,
    frontier: Frontier,
    shortcuts: Mutex<Shortcuts>,
    /// Of the traced file. Branches that start from one version each come back to it.
    own: Versions,
    /// Of the files that change along with it. They are apart, so that a wide commit does not push the others out.
    donors: Versions,
}

/// One thread's part in a walk.
struct Tracer<'a> {
    repo: &'a Repo,
    walk: &'a Walk,
    /// Of the commit at hand.
    order: u32,
    trace: Trace,
}

/// `file` is as HEAD has it.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn trace_lines(
    repo: &Repo,
    file: CommittedFile,
    lines: impl Iterator<Item = u32>,
    regions: Vec<Region>,
    reach: Reach,
) -> Result<Trace> {
    Walk::start(repo, &file, lines, regions, reach, 1)?.take_part(repo)
}

/// As [`trace_lines`], on as many cores as the lines are worth.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn trace_many_lines(
    repo: &Repo,
    file: &CommittedFile,
    lines: &BTreeSet<u32>,
    reach: Reach,
) -> Result<Trace> {
    const LINES_PER_TRACER: usize = 30;
    // Where a budget runs out would depend on the machine.
    let most = if reach.most_work == usize::MAX { most_workers() } else { 1 };
    trace_with(repo, file, lines, reach, (lines.len() / LINES_PER_TRACER).clamp(1, most))
}

fn trace_with(
    repo: &Repo,
    file: &CommittedFile,
    lines: &BTreeSet<u32>,
    reach: Reach,
    tracers: usize,
) -> Result<Trace> {
    let walk = &Walk::start(repo, file, lines.iter().copied(), Vec::new(), reach, tracers)?;
    let open = &repo.opener();
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..tracers).map(|_| scope.spawn(|| walk.take_part(&open()?))).collect();
        let mut all = walk.take_part(repo)?;
        for other in others {
            let own = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            own.lines.into_iter().for_each(|(line, steps)| all.lines.entry(line).or_default().extend(steps));
            all.cut_short = all.cut_short.or(own.cut_short);
        }
        if tracers > 1 {
            order_by_age(repo, &mut all)?;
        }
        Ok(all)
    })
}

/// Tracers overtake one another, so the order in which they took the commits says nothing.
fn order_by_age(repo: &Repo, trace: &mut Trace) -> Result<()> {
    let commits: FxHashSet<Oid> = trace.lines.values().flatten().map(|step| step.commit).collect();
    let age = |commit: Oid| {
        let rank = repo.index()?.rank(commit)?;
        Ok(Reverse((rank.map_or_else(|| repo.reader.header(commit).map(|own| own.time), Ok)?, commit)))
    };
    let ages = commits.into_iter().map(age).collect::<Result<BTreeSet<_>>>()?;
    let orders: FxHashMap<Oid, u32> = ages.into_iter().map(|Reverse((_, commit))| commit).zip(1..).collect();
    for steps in trace.lines.values_mut() {
        steps.iter_mut().for_each(|step| step.order = orders[&step.commit]);
        steps.sort_by_key(|step| (step.order, Reverse(step.effect)));
        steps.dedup_by_key(|step| step.commit);
    }
    Ok(())
}

impl Walk {
    fn start(
        repo: &Repo,
        file: &CommittedFile,
        lines: impl Iterator<Item = u32>,
        regions: Vec<Region>,
        reach: Reach,
        tracers: usize,
    ) -> Result<Self> {
        // A walk with a budget is shorter than reading this.
        let may_use_kept = regions.is_empty() && reach.most_work == usize::MAX;
        let kept = may_use_kept.then(|| KeptTrace::load(repo, &file.path)).transpose()?.flatten();
        let pieces = lines
            .filter(|&line| file.source.has_tokens(line))
            .map(|line| Piece { line, span: file.source.span(line), shed: Vec::new() })
            .collect();
        let frontier = Frontier::default();
        frontier.hand_to(repo.head()?, file, Traced { pieces, regions });
        Ok(Self {
            reach,
            ignored: ignored_revisions(repo),
            kept: kept.map(|kept| (file.path.clone(), kept)),
            frontier,
            shortcuts: Mutex::default(),
            own: Versions::for_tracers(tracers),
            donors: Versions::for_tracers(tracers),
        })
    }

    /// Takes commits until none is left, and gives what it found in them.
    fn take_part(&self, repo: &Repo) -> Result<Trace> {
        let mut tracer = Tracer { repo, walk: self, order: 0, trace: Trace::default() };
        while let Some((mut turn, files)) = self.frontier.next() {
            if repo.is_out_of_time() || tracer.trace.work >= self.reach.most_work {
                // A walk that was cancelled gives no partial answer.
                repo.engine.limits.check()?;
                tracer.trace.cut_short = Some("older history was not reached in time");
                break;
            }
            tracer.order += 1;
            for (file, traced) in files {
                if repo.tolerate(tracer.step(&mut turn, &file, traced))?.is_none() {
                    tracer.trace.cut_short = Some("git is missing an object that older history needs");
                }
            }
        }
        Ok(tracer.trace)
    }
}
