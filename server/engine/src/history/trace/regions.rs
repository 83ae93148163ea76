//! Follows a function or a range as a whole, so that its history has the changes whose lines are gone too.

use std::ops::Range;
use std::sync::Arc;

use postil_git::Oid;
use postil_syntax::{LineFate, Region, RegionOrigin, Source};

use super::judge::shown;
use super::parent::Parent;
use super::step::best_origin;
use super::{CommittedFile, Traced, Tracer};
use crate::base::{ChangeKind, LineChange, LineEffect, Result, Step};

impl Tracer<'_> {
    /// Passes a region on to the parents that it came from, and records the commit if it changed the region.
    pub(super) fn step_region(
        &mut self,
        commit: Oid,
        file: &CommittedFile,
        parents: &mut [Parent],
        region: &Region,
    ) -> Result<()> {
        let mut origins: Vec<(usize, RegionOrigin)> = Vec::new();
        for (index, parent) in parents.iter_mut().enumerate() {
            if let Some(region) = parent.comparison()?.kept_region(region) {
                origins = vec![(
                    index,
                    RegionOrigin { donor: None, region, is_extracted: false, is_changed: false },
                )];
                break;
            }
        }
        for index in if origins.is_empty() { 0..parents.len() } else { 0..0 } {
            origins.extend(parents[index].region_origin(region)?.map(|origin| (index, origin)));
            if origins.last().is_some_and(|(_, origin)| !origin.is_changed && !origin.is_extracted) {
                origins.drain(..origins.len() - 1);
                break;
            }
        }
        if origins.iter().any(|(_, origin)| !origin.is_extracted) {
            origins.retain(|(_, origin)| !origin.is_extracted);
        }
        let old = origins.first().and_then(|(index, origin)| {
            Some((parents[*index].file(origin.donor)?.source.clone(), origin.region.lines.clone()))
        });
        let kind = match origins.first() {
            None => Some(ChangeKind::Introduced),
            Some((_, origin)) if origin.is_extracted => Some(ChangeKind::Extracted),
            Some((_, origin)) if !origin.is_changed || self.walk.ignored.contains(&commit) => None,
            Some(_) if parents.len() > 1 && !has_own_line(parents, &file.source, &region.lines)? => None,
            Some(_) => Some(ChangeKind::Changed),
        };
        match kind {
            Some(ChangeKind::Introduced) => self.trace.births.push(commit),
            Some(ChangeKind::Extracted) => drop(self.trace.extracted_by.get_or_insert(commit)),
            _ => {}
        }
        if let Some(kind) = kind {
            let change = first_difference(
                kind,
                old.as_ref().map(|(source, lines)| (&**source, lines)),
                file,
                &region.lines,
            );
            let effect = if change.kind.is_decision() { LineEffect::Edited } else { LineEffect::Upkeep };
            self.trace.regions.push(Step {
                commit,
                order: self.order,
                effect,
                change: Some(Arc::new(change)),
            });
        }
        for (index, origin) in origins {
            parents[index].hand_on(origin.donor, Traced { pieces: Vec::new(), regions: vec![origin.region] });
        }
        Ok(())
    }
}

/// A merge is credited only with code that none of its parents has.
fn has_own_line(parents: &mut [Parent], source: &Source, lines: &Range<u32>) -> Result<bool> {
    for line in lines.clone().filter(|&line| source.has_code(line)) {
        if best_origin(parents, &source.span(line))?.is_none_or(|(_, origin)| origin.fate >= LineFate::Edited)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first line of code that only the new version has, and the first that only the old has.
fn first_difference(
    kind: ChangeKind,
    old: Option<(&Source, &Range<u32>)>,
    new: &CommittedFile,
    lines: &Range<u32>,
) -> LineChange {
    let only_in = |(source, lines): (&Source, &Range<u32>), other: Option<(&Source, &Range<u32>)>| {
        let texts: rustc_hash::FxHashSet<&[u8]> = other
            .iter()
            .flat_map(|(source, lines)| (*lines).clone().map(|line| source.line(line).trim_ascii()))
            .collect();
        lines.clone().find(|&line| !texts.contains(source.line(line).trim_ascii()) && source.has_code(line))
    };
    let (came, went) =
        (only_in((&new.source, lines), old), old.and_then(|old| only_in(old, Some((&new.source, lines)))));
    let place = went
        .zip(old)
        .map_or(lines.start, |(line, (_, old))| (lines.start + line - old.start).min(lines.end - 1));
    LineChange {
        kind: if kind == ChangeKind::Changed && came.is_none() && went.is_some() {
            ChangeKind::Removed
        } else {
            kind
        },
        path: new.path.clone(),
        line: came.unwrap_or(place) + 1,
        before: old
            .filter(|_| kind != ChangeKind::Extracted)
            .and_then(|(source, _)| shown(source, went.into_iter())),
        after: shown(&new.source, came.into_iter()),
    }
}
