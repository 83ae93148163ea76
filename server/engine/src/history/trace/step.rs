//! Takes the traced lines across one commit: each goes to the parent that it came from, with a record of what was done to it.

use std::sync::{Arc, PoisonError};

use postil_git::{CommitHeader, Oid};
use postil_syntax::{LineFate, Origin, Span};
use rustc_hash::FxHashMap;

use super::frontier::{Route, Turn};
use super::parent::{Parent, ParentFile};
use super::{CommittedFile, Piece, Traced, Tracer, judge};
use crate::base::{ChangeKind, LineChange, LineEffect, Result, Step};

/// A line joined from more old lines than this keeps the first of them.
const MAX_SPANS: usize = 8;
/// A step that reads no version of the file is worth about this many bytes of one that does.
const STEP_BYTES: usize = 4000;

impl Tracer<'_> {
    pub(super) fn step(&mut self, turn: &mut Turn, file: &CommittedFile, traced: Traced) -> Result<()> {
        let Turn { commit, routes, .. } = turn;
        self.trace.work += STEP_BYTES;
        let known = routes.iter().position(|(path, _)| *path == file.path);
        if known.is_none() {
            routes.push((file.path.clone(), self.route(commit, file)?));
        }
        let at = known.unwrap_or(routes.len() - 1);
        match &mut routes[at].1 {
            Route::Unchanged(ancestor) => {
                self.walk.frontier.hand_to(ancestor, file, traced);
                Ok(())
            }
            Route::Changed(files) => {
                let parent = |old| Parent { repo: self.repo, walk: self.walk, child: commit, new: file, old };
                let mut parents: Vec<Parent> = files.iter_mut().map(parent).collect();
                self.step_change(commit, file, &mut parents, traced)
            }
        }
    }

    fn route(&self, commit: &CommitHeader, file: &CommittedFile) -> Result<Route> {
        let landing = self
            .walk
            .shortcuts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .jump(self.repo, commit, file)?;
        if let Some(landing) = landing {
            return Ok(Route::Unchanged(landing));
        }
        let mut parents = Vec::new();
        for &id in &commit.parents {
            let header = self.repo.reader.header(id)?;
            let blob = self.repo.reader.file(header.tree, &file.path)?;
            if blob == Some(file.blob) {
                return Ok(Route::Unchanged(header));
            }
            parents.push(ParentFile::new(header, blob));
        }
        // Looking for a renamed file is costly, and the other parent of a merge mostly settles everything.
        parents.sort_by_key(|parent| !parent.has_path());
        Ok(Route::Changed(parents))
    }

    fn step_change(
        &mut self,
        commit: &CommitHeader,
        file: &CommittedFile,
        parents: &mut [Parent],
        Traced { mut pieces, regions }: Traced,
    ) -> Result<()> {
        self.trace.work += file.source.bytes().len();
        pieces.sort_by_key(|Piece { line, span, .. }| (span.bytes.start, span.bytes.end, *line));
        pieces.dedup_by(|a, b| (a.line, &a.span) == (b.line, &b.span));
        let is_start = self.trace.start.is_none();
        self.trace.start.get_or_insert((commit.id, self.order));
        if self.take_from_kept(commit.id, file, &mut pieces) {
            self.trace.goes_on_from_kept = !is_start;
        }
        if parents.is_empty() {
            self.record_first(commit, file, &pieces)?;
        }
        let mut handed: FxHashMap<(usize, Option<usize>), Vec<Piece>> = FxHashMap::default();
        for mut piece in self.pass_on_untouched(parents, pieces)? {
            if let Some((index, origin)) = self.step_piece(commit, parents, &mut piece)? {
                let pieces =
                    origin.spans.into_iter().take(MAX_SPANS).map(|span| Piece { span, ..piece.clone() });
                handed.entry((index, origin.donor)).or_default().extend(pieces);
            }
        }
        for ((index, donor), pieces) in handed {
            parents[index].hand_on(donor, Traced::of(pieces));
        }
        regions.iter().try_for_each(|region| self.step_region(commit.id, file, parents, region))
    }

    /// Gives back the others. A line diff is all that this needs.
    fn pass_on_untouched(&self, parents: &mut [Parent], mut pieces: Vec<Piece>) -> Result<Vec<Piece>> {
        let is_merge = parents.len() > 1;
        for parent in parents.iter_mut().filter(|parent| parent.old.has_path()) {
            if pieces.is_empty() {
                break;
            }
            let comparison = parent.comparison()?;
            let is_touched = |piece: &mut Piece| {
                let may_shift = !is_merge && comparison.may_shift(piece.span.line);
                let old = comparison.untouched(&piece.span).filter(|_| !may_shift);
                old.map(|old| piece.span = old).is_none()
            };
            let touched = pieces.extract_if(.., is_touched).collect();
            parent.hand_on(None, Traced::of(std::mem::replace(&mut pieces, touched)));
        }
        Ok(pieces)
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

    /// For a commit without parents.
    fn record_first(&mut self, commit: &CommitHeader, file: &CommittedFile, pieces: &[Piece]) -> Result<()> {
        let added = self.repo.index()?.files_of_commit(commit.id)?.len();
        let is_import = commit.is_boundary || judge::is_import(self.repo, added, None)?;
        let kind = if is_import { ChangeKind::Appeared } else { ChangeKind::Introduced };
        for Piece { line, span, .. } in pieces {
            let after = judge::shown(&file.source, span.line..span.line + 1);
            let change =
                LineChange { kind, path: file.path.clone(), line: span.line + 1, before: None, after };
            self.record(*line, commit.id, LineEffect::Wrote, Some(change));
        }
        Ok(())
    }

    /// If this version's trace was kept, gives each piece that is one whole line of it the rest of its steps.
    fn take_from_kept(&mut self, commit: Oid, file: &CommittedFile, pieces: &mut Vec<Piece>) -> bool {
        let Some((_, kept)) =
            self.walk.kept.as_ref().filter(|(path, kept)| *path == file.path && kept.starts_at(commit))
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
            steps.truncate(
                decision.filter(|_| self.walk.reach.stops_at_decision).map_or(usize::MAX, |at| at + 1),
            );
            self.trace.lines.entry(*line).or_default().extend(steps);
            false
        });
        true
    }

    /// Records what the commit did to one piece, and returns the parent and the place in which the walk goes on.
    fn step_piece(
        &mut self,
        commit: &CommitHeader,
        parents: &mut [Parent],
        piece: &mut Piece,
    ) -> Result<Option<(usize, Origin)>> {
        let (line, span) = (piece.line, &piece.span);
        let Some((index, mut origin)) = best_origin(parents, span)? else { return Ok(None) };
        let (is_merge, parent) = (parents.len() > 1, &mut parents[index]);
        let is_ignored = self.walk.ignored.contains(&commit.id);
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
            self.walk.frontier.hand_to(&restored.commit, &restored.file, Traced::of(pieces));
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
            (None, _) => (!parent.old.has_path()).then_some(LineEffect::Renamed),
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
            .filter(|_| !self.walk.reach.stops_at_decision || effect < Some(LineEffect::Edited)))
    }
}

/// The parent in which a span is least changed. A merge wrote only what none of its parents has.
pub(super) fn best_origin(parents: &mut [Parent], span: &Span) -> Result<Option<(usize, Origin)>> {
    for (index, parent) in parents.iter_mut().enumerate() {
        if let Some(old) = parent.comparison()?.untouched(span) {
            return Ok(Some((index, Origin { fate: LineFate::Untouched, donor: None, spans: vec![old] })));
        }
    }
    let origins = parents.iter_mut().map(|parent| parent.origin(span)).collect::<Result<Vec<_>>>()?;
    Ok(origins.into_iter().enumerate().min_by_key(|(_, origin)| origin.fate))
}
