//! Follows lines back through history, commit by commit.
//!
//! Each line is tracked as spans of tokens, which a reformatting may split, join or move to another file.
//! `judge` says what a commit did to a span, and `regions` follows whole functions in the same walk.

mod judge;
mod kept;
mod parent;
mod reading;
mod regions;
mod restored;
mod shortcut;

use std::collections::BinaryHeap;
use std::sync::Arc;

use postil_git::{CommitHeader, Oid, RepoPath};
use postil_syntax::{LineFate, Origin, Region, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use self::kept::KeptTrace;
pub(super) use self::kept::keep_trace;
use self::parent::Parent;
use self::reading::{Versions, Walker};
use self::shortcut::Shortcuts;
use super::lines::ignored_revisions;
use crate::base::{ChangeKind, LineChange, LineEffect, Result, Step, Trace};
use crate::index::{Repo, most_workers};

/// A line joined from more old lines than this keeps the first of them.
const MAX_SPANS: usize = 8;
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

struct Waiting {
    header: CommitHeader,
    files: Vec<(CommittedFile, Traced)>,
}

struct Tracer<'a> {
    repo: &'a Repo,
    walker: &'a Walker<'a>,
    reach: Reach,
    ignored: FxHashSet<Oid>,
    queue: BinaryHeap<(i64, Oid)>,
    waiting: FxHashMap<Oid, Waiting>,
    order: u32,
    shortcuts: Shortcuts,
    /// With the path that it is for.
    kept: Option<(RepoPath, KeptTrace)>,
    trace: Trace,
}

/// `file` is as HEAD has it.
pub(super) fn trace_lines(
    repo: &Repo,
    file: CommittedFile,
    lines: impl Iterator<Item = u32>,
    regions: Vec<Region>,
    reach: Reach,
) -> Result<Trace> {
    walk(&Walker::new(repo, &Versions::for_walkers(1), 0), file, lines, regions, reach)
}

#[tracing::instrument(name = "trace_lines", level = "debug", skip_all)]
fn walk(
    walker: &Walker,
    file: CommittedFile,
    lines: impl Iterator<Item = u32>,
    regions: Vec<Region>,
    reach: Reach,
) -> Result<Trace> {
    let (repo, (queue, waiting)) = (walker.repo, Default::default());
    // A walk with a budget is shorter than reading this.
    let may_use_kept = regions.is_empty() && reach.most_work == usize::MAX;
    let kept = may_use_kept.then(|| KeptTrace::load(repo, &file.path)).transpose()?.flatten();
    let mut tracer = Tracer {
        repo,
        walker,
        reach,
        ignored: ignored_revisions(repo),
        queue,
        waiting,
        order: 0,
        shortcuts: Shortcuts::default(),
        kept: kept.map(|kept| (file.path.clone(), kept)),
        trace: Trace::default(),
    };
    let pieces = lines
        .filter(|&line| file.source.has_tokens(line))
        .map(|line| Piece { line, span: file.source.span(line), shed: Vec::new() })
        .collect();
    tracer.hand_to(repo.head()?, &file, Traced { pieces, regions });
    while let Some(Waiting { header, files }) =
        tracer.queue.pop().and_then(|(_, id)| tracer.waiting.remove(&id))
    {
        if repo.is_out_of_time() || tracer.trace.work >= reach.most_work {
            // A walk that was cancelled gives no partial answer.
            repo.engine.limits.check()?;
            tracer.trace.cut_short = Some("older history was not reached in time");
            break;
        }
        tracer.order += 1;
        for (file, traced) in files {
            if repo.tolerate(tracer.step(&header, &file, traced))?.is_none() {
                tracer.trace.cut_short = Some("git is missing an object that older history needs");
            }
        }
    }
    Ok(tracer.trace)
}

/// As [`trace_lines`], with a stretch of a long file for each core. Most commits touch only one stretch.
/// The steps of different lines are then in no common order.
pub(super) fn trace_in_parts(
    repo: &Repo,
    file: &CommittedFile,
    lines: &[u32],
    reach: Reach,
) -> Result<Trace> {
    const LEAST_LINES: usize = 50;
    let parts =
        if reach.most_work == usize::MAX { most_workers().min(lines.len() / LEAST_LINES).max(1) } else { 1 };
    let donors = &Versions::for_walkers(parts);
    let trace = &|repo: &Repo, lines: &[u32], place: usize| {
        walk(&Walker::new(repo, donors, place), file.clone(), lines.iter().copied(), Vec::new(), reach)
    };
    let (mut stretches, open) = (lines.chunks(lines.len().div_ceil(parts).max(1)), &repo.opener());
    let first = stretches.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let others: Vec<_> = stretches
            .zip(1..)
            .map(|(lines, place)| scope.spawn(move || trace(&open()?, lines, place)))
            .collect();
        let mut all = trace(repo, first, 0)?;
        for other in others {
            let own = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            all.lines.extend(own.lines);
            all.cut_short = all.cut_short.or(own.cut_short);
        }
        Ok(all)
    })
}

impl Tracer<'_> {
    fn hand_to(&mut self, commit: &CommitHeader, file: &CommittedFile, traced: Traced) {
        if traced.pieces.is_empty() && traced.regions.is_empty() {
            return;
        }
        let waiting = self.waiting.entry(commit.id).or_insert_with(|| {
            self.queue.push((commit.time, commit.id));
            Waiting { header: commit.clone(), files: Vec::new() }
        });
        match waiting.files.iter_mut().find(|(known, _)| known.path == file.path) {
            Some((_, known)) => {
                known.pieces.extend(traced.pieces);
                let new: Vec<Region> =
                    traced.regions.into_iter().filter(|region| !known.regions.contains(region)).collect();
                known.regions.extend(new);
            }
            None => waiting.files.push((file.clone(), traced)),
        }
    }

    fn record(&mut self, line: u32, commit: Oid, effect: LineEffect, change: Option<LineChange>) {
        let (steps, step) = (
            self.trace.lines.entry(line).or_default(),
            Step { commit, order: self.order, effect, change: change.map(Arc::new) },
        );
        match steps.last_mut().filter(|last| last.commit == commit) {
            Some(last) if last.effect >= effect => {}
            Some(last) => *last = step,
            None => steps.push(step),
        }
    }

    /// Passes each piece on to the parent that it came from, and records what the commit did to it.
    fn step(&mut self, commit: &CommitHeader, file: &CommittedFile, traced: Traced) -> Result<()> {
        // A step that reads no version of the file is worth about this many bytes of one that does.
        const STEP_BYTES: usize = 4000;
        self.trace.work += STEP_BYTES;
        if let Some(landing) = self.shortcuts.jump(self.repo, commit, file)? {
            self.hand_to(&landing, file, traced);
            return Ok(());
        }
        let mut parents = Vec::new();
        for &id in &commit.parents {
            let header = self.repo.reader.header(id)?;
            let blob = self.repo.reader.file(header.tree, &file.path)?;
            if blob == Some(file.blob) {
                self.hand_to(&header, file, traced);
                return Ok(());
            }
            parents.push(Parent::new(self.walker, commit, file, header, blob));
        }
        self.trace.work += file.source.bytes().len();
        // Looking for a renamed file is costly, and the other parent of a merge mostly settles everything.
        parents.sort_by_key(|parent| !parent.has_path());
        let Traced { mut pieces, regions } = traced;
        pieces.sort_by_key(|Piece { line, span, .. }| (span.bytes.start, span.bytes.end, *line));
        pieces.dedup_by(|a, b| (a.line, &a.span) == (b.line, &b.span));
        let is_start = self.trace.start.is_none();
        self.trace.start.get_or_insert((commit.id, self.order));
        if self.take_from_kept(commit.id, file, &mut pieces) {
            self.trace.goes_on_from_kept = !is_start;
        }
        let mut handed: FxHashMap<(usize, Option<usize>), Vec<Piece>> = FxHashMap::default();
        for mut piece in pieces {
            if let Some((index, origin)) = self.step_piece(commit, file, &mut parents, &mut piece)? {
                let pieces =
                    origin.spans.into_iter().take(MAX_SPANS).map(|span| Piece { span, ..piece.clone() });
                handed.entry((index, origin.donor)).or_default().extend(pieces);
            }
        }
        for ((index, donor), pieces) in handed {
            if let Some(file) = parents[index].file(donor) {
                self.hand_to(&parents[index].header, file, Traced { pieces, ..Traced::default() });
            }
        }
        regions.iter().try_for_each(|region| self.step_region(commit.id, file, &mut parents, region))
    }

    /// If this version's trace was kept, gives each piece that is one whole line of it the rest of its steps.
    fn take_from_kept(&mut self, commit: Oid, file: &CommittedFile, pieces: &mut Vec<Piece>) -> bool {
        let Some((_, kept)) =
            self.kept.as_ref().filter(|(path, kept)| *path == file.path && kept.starts_at(commit))
        else {
            return false;
        };
        let mut counts: FxHashMap<u32, usize> = FxHashMap::default();
        pieces.iter().for_each(|piece| *counts.entry(piece.line).or_default() += 1);
        pieces.retain(|Piece { line, span, shed }| {
            let is_as_traced = counts[line] == 1 && shed.is_empty() && *span == file.source.span(span.line);
            let Some(mut steps) = is_as_traced.then(|| kept.steps(span.line, self.order)).flatten() else {
                return true;
            };
            let decision = steps.iter().position(|step| step.effect >= LineEffect::Edited);
            steps.truncate(decision.filter(|_| self.reach.stops_at_decision).map_or(usize::MAX, |at| at + 1));
            self.trace.lines.entry(*line).or_default().extend(steps);
            false
        });
        true
    }

    /// Records what the commit did to one piece, and returns the parent and the place in which the walk goes on.
    fn step_piece(
        &mut self,
        commit: &CommitHeader,
        file: &CommittedFile,
        parents: &mut [Parent],
        piece: &mut Piece,
    ) -> Result<Option<(usize, Origin)>> {
        let (line, span) = (piece.line, &piece.span);
        let Some((index, mut origin)) = best_origin(parents, span)? else {
            // A first commit with a whole project in it is an import.
            let is_import = commit.is_boundary
                || self.repo.index()?.files_of_commit(commit.id)?.len()
                    > self.repo.settings.history.bulk_commit_files as usize;
            let kind = if is_import { ChangeKind::Appeared } else { ChangeKind::Introduced };
            let after = judge::shown(&file.source, span.line..span.line + 1);
            let change =
                LineChange { kind, path: file.path.clone(), line: span.line + 1, before: None, after };
            self.record(line, commit.id, LineEffect::Wrote, Some(change));
            return Ok(None);
        };
        let (is_merge, parent) = (parents.len() > 1, &mut parents[index]);
        let is_ignored = self.ignored.contains(&commit.id);
        let kind = if is_merge && origin.fate < LineFate::Edited {
            None
        } else {
            judge::kind_of(parent, span, &mut origin, &mut piece.shed)?
        };
        if matches!(kind, Some(ChangeKind::Introduced | ChangeKind::Appeared))
            && let Some(restored) = parent.restored()?
            && let Some(earlier) = restored.earlier_span(span)
        {
            let change = judge::line_change(ChangeKind::Restored, parent, span, &origin);
            self.record(line, commit.id, LineEffect::Upkeep, Some(change));
            let pieces = vec![Piece { span: earlier, ..piece.clone() }];
            self.hand_to(&restored.commit, &restored.file, Traced { pieces, ..Traced::default() });
            return Ok(None);
        }
        if is_ignored && origin.spans.is_empty() {
            origin.spans.extend(parent.comparison()?.counterpart(span.line));
        }
        let effect = match (kind, origin.fate) {
            (Some(_), _) if is_ignored && !origin.spans.is_empty() => Some(LineEffect::Ignored),
            (Some(ChangeKind::Introduced | ChangeKind::Appeared), _) => Some(LineEffect::Wrote),
            (Some(ChangeKind::Changed), _) => Some(LineEffect::Edited),
            (Some(_), _) => Some(LineEffect::Upkeep),
            _ if is_merge => None,
            (None, LineFate::Moved) => Some(LineEffect::Moved),
            (None, LineFate::Commented) => Some(LineEffect::Commented),
            (None, LineFate::Formatted) => Some(LineEffect::Formatted),
            (None, _) => (!parent.has_path()).then_some(LineEffect::Renamed),
        };
        if let Some(effect) = effect {
            let change = kind
                .filter(|_| effect >= LineEffect::Upkeep)
                .map(|kind| judge::line_change(kind, parent, span, &origin));
            self.record(line, commit.id, effect, change);
        }
        // Of lines that were joined, a lone bracket or keyword has a history that is only chance.
        if let Some(old) = parent.file(origin.donor).filter(|_| origin.spans.len() > 1) {
            let first = origin.spans[0].clone();
            origin.spans.retain(|span| old.source.has_terms(span));
            origin.spans.extend(Some(first).filter(|_| origin.spans.is_empty()));
        }
        Ok(Some((index, origin))
            .filter(|_| !self.reach.stops_at_decision || effect < Some(LineEffect::Edited)))
    }
}

/// The parent in which a span is least changed. A merge wrote only what none of its parents has.
fn best_origin(parents: &mut [Parent], span: &Span) -> Result<Option<(usize, Origin)>> {
    for (index, parent) in parents.iter_mut().enumerate() {
        if let Some(origin) =
            parent.comparison()?.kept(span).filter(|origin| origin.fate == LineFate::Untouched)
        {
            return Ok(Some((index, origin)));
        }
    }
    let origins = parents.iter_mut().map(|parent| parent.origin(span)).collect::<Result<Vec<_>>>()?;
    Ok(origins.into_iter().enumerate().min_by_key(|(_, origin)| origin.fate))
}
