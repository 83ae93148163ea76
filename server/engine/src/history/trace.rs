//! Follows lines back through history, commit by commit.
//!
//! Each line is tracked as spans of tokens, which a reformatting may split, join or move to another file.

mod parent;
mod shortcut;

use std::collections::BinaryHeap;
use std::sync::Arc;

use postil_git::{CommitHeader, Oid, RepoPath};
use postil_syntax::{LineFate, Origin, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use self::parent::Parent;
use self::shortcut::Shortcuts;
use super::lines::ignored_revisions;
use crate::base::{LineEffect, Result, Step, Trace};
use crate::index::Repo;

/// A line joined from more old lines than this keeps the first of them.
const MAX_SPANS: usize = 8;
/// Lines that changed places over more than this were moved, not put in another order.
const MAX_SWAP_DISTANCE: u32 = 10;

/// How far a walk through history goes.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// Whether each line is followed only up to its latest real change.
    stops_at_change: bool,
    /// In bytes of old versions compared. Work is counted and not timed, so that answers do not vary with the machine.
    most_work: usize,
}

impl Reach {
    pub(crate) const WHOLE: Self = Self { stops_at_change: false, most_work: usize::MAX };
    pub(crate) const LATEST: Self = Self { stops_at_change: true, most_work: usize::MAX };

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

/// A span, and the line in HEAD that it is a part of.
type Piece = (u32, Span);

/// A piece that a commit left intact: its line in HEAD, in that commit, and in the parent.
struct Survivor {
    line: u32,
    here: u32,
    before: u32,
}

struct Waiting {
    header: CommitHeader,
    files: Vec<(CommittedFile, Vec<Piece>)>,
}

struct Tracer<'a> {
    repo: &'a Repo,
    reach: Reach,
    ignored: FxHashSet<Oid>,
    queue: BinaryHeap<(i64, Oid)>,
    waiting: FxHashMap<Oid, Waiting>,
    order: u32,
    shortcuts: Shortcuts,
    trace: Trace,
}

/// `file` is as HEAD has it.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn trace_lines(
    repo: &Repo,
    file: CommittedFile,
    lines: impl Iterator<Item = u32>,
    reach: Reach,
) -> Result<Trace> {
    let (queue, waiting) = Default::default();
    let mut tracer = Tracer {
        repo,
        reach,
        ignored: ignored_revisions(repo),
        queue,
        waiting,
        order: 0,
        shortcuts: Shortcuts::default(),
        trace: Trace::default(),
    };
    let pieces = lines
        .filter(|&line| file.source.has_tokens(line))
        .map(|line| (line, file.source.span(line)))
        .collect();
    tracer.hand_to(repo.head()?, &file, pieces);
    while let Some(Waiting { header, files }) =
        tracer.queue.pop().and_then(|(_, id)| tracer.waiting.remove(&id))
    {
        repo.engine.limits.check()?;
        if repo.is_out_of_time() || tracer.trace.work >= reach.most_work {
            tracer.trace.cut_short = Some("older history was not reached in time");
            break;
        }
        tracer.order += 1;
        for (file, pieces) in files {
            if repo.tolerate(tracer.step(&header, &file, pieces))?.is_none() {
                tracer.trace.cut_short = Some("git is missing an object that older history needs");
            }
        }
    }
    Ok(tracer.trace)
}

impl Tracer<'_> {
    fn hand_to(&mut self, commit: &CommitHeader, file: &CommittedFile, pieces: Vec<Piece>) {
        if pieces.is_empty() {
            return;
        }
        let waiting = self.waiting.entry(commit.id).or_insert_with(|| {
            self.queue.push((commit.time, commit.id));
            Waiting { header: commit.clone(), files: Vec::new() }
        });
        match waiting.files.iter_mut().find(|(known, _)| known.path == file.path) {
            Some((_, known)) => known.extend(pieces),
            None => waiting.files.push((file.clone(), pieces)),
        }
    }

    fn record(&mut self, line: u32, commit: Oid, effect: LineEffect) {
        let steps = self.trace.lines.entry(line).or_default();
        match steps.last_mut().filter(|last| last.commit == commit) {
            Some(last) => last.effect = last.effect.max(effect),
            None => steps.push(Step { commit, order: self.order, effect }),
        }
    }

    /// Passes each piece on to the parent that it came from, and records what the commit did to it.
    fn step(&mut self, commit: &CommitHeader, file: &CommittedFile, mut pieces: Vec<Piece>) -> Result<()> {
        // A step that reads no version of the file is worth about this many bytes of one that does.
        const STEP_BYTES: usize = 4000;
        self.trace.work += STEP_BYTES;
        if let Some(landing) = self.shortcuts.jump(self.repo, commit, file)? {
            self.hand_to(&landing, file, pieces);
            return Ok(());
        }
        let mut parents = Vec::new();
        for &id in &commit.parents {
            let header = self.repo.reader.header(id)?;
            let blob = self.repo.reader.file(header.tree, &file.path)?;
            if blob == Some(file.blob) {
                self.hand_to(&header, file, pieces);
                return Ok(());
            }
            parents.push(Parent::new(self.repo, commit, file, header, blob));
        }
        self.trace.work += file.source.bytes().len();
        // Looking for a renamed file is costly, and the other parent of a merge mostly settles everything.
        parents.sort_by_key(|parent| !parent.has_path());
        pieces.sort_by_key(|(line, span)| (span.bytes.start, span.bytes.end, *line));
        pieces.dedup();
        if let [parent] = &mut parents[..] {
            self.record_deletions(commit.id, parent, &pieces)?;
        }

        let mut handed: FxHashMap<(usize, Option<usize>), Vec<Piece>> = FxHashMap::default();
        let mut survivors = Vec::new();
        for (line, span) in pieces {
            let Some((index, mut origin)) = best_origin(&mut parents, &span)? else {
                self.record(line, commit.id, LineEffect::Wrote);
                continue;
            };
            let was_at =
                origin.spans.first().filter(|_| origin.fate <= LineFate::Moved && origin.donor.is_none());
            survivors.extend(was_at.map(|old| Survivor { line, here: span.line, before: old.line }));
            let is_ignored = origin.fate >= LineFate::Edited && self.ignored.contains(&commit.id);
            if is_ignored && origin.spans.is_empty() {
                origin.spans.extend(parents[index].comparison()?.counterpart(span.line));
            }
            let effect = match origin.fate {
                _ if is_ignored && !origin.spans.is_empty() => Some(LineEffect::Ignored),
                LineFate::Written => Some(LineEffect::Wrote),
                LineFate::Edited => Some(LineEffect::Edited),
                _ if parents.len() > 1 => None,
                LineFate::Moved => Some(LineEffect::Moved),
                LineFate::Commented => Some(LineEffect::Commented),
                LineFate::Formatted => Some(LineEffect::Formatted),
                LineFate::Untouched => (!parents[index].has_path()).then_some(LineEffect::Renamed),
            };
            if let Some(effect) = effect {
                self.record(line, commit.id, effect);
            }
            if !self.reach.stops_at_change || effect < Some(LineEffect::Edited) {
                // Of lines that were joined, a lone bracket has a history that is only chance.
                if let Some(old) = parents[index].file(origin.donor).filter(|_| origin.spans.len() > 1) {
                    origin.spans.retain(|span| {
                        old.source
                            .slice(&span.bytes)
                            .iter()
                            .any(|byte| !byte.is_ascii_punctuation() && !byte.is_ascii_whitespace())
                    });
                }
                handed
                    .entry((index, origin.donor))
                    .or_default()
                    .extend(origin.spans.into_iter().take(MAX_SPANS).map(|span| (line, span)));
            }
        }
        if parents.len() == 1 && !self.ignored.contains(&commit.id) {
            self.record_swaps(commit.id, &file.source, &survivors);
        }
        for ((index, donor), pieces) in handed {
            if let Some(file) = parents[index].file(donor) {
                self.hand_to(&parents[index].header, file, pieces);
            }
        }
        Ok(())
    }

    fn record_swaps(&mut self, commit: Oid, source: &Source, survivors: &[Survivor]) {
        // Imports have no order that matters, and a diff pairs lone brackets by chance.
        let is_ordered = |line: u32| {
            source.has_code(line)
                && source.line(line).iter().any(u8::is_ascii_alphanumeric)
                && source.import_at(line).is_none()
        };
        for (above, below) in survivors.iter().zip(survivors.iter().skip(1)) {
            let were_reversed = (below.before + 1..below.before + MAX_SWAP_DISTANCE).contains(&above.before);
            if above.here + 1 == below.here
                && were_reversed
                && above.line != below.line
                && is_ordered(above.here)
                && is_ordered(below.here)
            {
                self.trace.seams.push((
                    above.line,
                    below.line,
                    Step { commit, order: self.order, effect: LineEffect::Edited },
                ));
            }
        }
    }

    fn record_deletions(&mut self, commit: Oid, parent: &mut Parent, pieces: &[Piece]) -> Result<()> {
        if pieces.len() < 2 || self.ignored.contains(&commit) {
            return Ok(());
        }
        let owners = |at: u32| pieces.iter().filter(move |(_, span)| span.line == at).map(|&(line, _)| line);
        let step = Step { commit, order: self.order, effect: LineEffect::Edited };
        for (above, below) in parent
            .comparison()?
            .deletions(|above, below| owners(above).next().and(owners(below).next()).is_some())
        {
            self.trace.seams.extend(owners(above).flat_map(|a| owners(below).map(move |b| (a, b, step))));
        }
        Ok(())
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
