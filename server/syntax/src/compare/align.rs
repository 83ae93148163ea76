//! Links the lines of one changed region to old code that has the same tokens.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use imara_diff::Hunk;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pool::{Occurrence, Place, Pool};
use crate::lexer::{self, Layer, Token};
use crate::{Source, line_diff};

// The weight, roughly in letters, at which a match stops being chance.
/// A part of an old line in the same region.
const REWRAPPED: u32 = 12;
/// A line that left the same file nearby, or at just one place, such as a sorted import.
const MOVED_IN_FILE: u32 = 10;
const NEARBY_LINES: u32 = 30;
/// Several lines, removed from just one place.
const MOVED_BLOCK: u32 = 20;
/// A line that is unique in both files.
const MOVED_LINE: u32 = 30;
/// Anything else.
const MOVED_ANYHOW: u32 = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kinship {
    /// The place has exactly the line's tokens.
    Intact,
    /// The place's tokens all live on, some of them in this line.
    Split,
    Edited,
}

#[derive(Clone)]
pub(super) struct Link {
    pub place: Place,
    /// The stretch of removed code around the place.
    pub within: Place,
    pub kinship: Kinship,
    pub has_moved: bool,
}

/// For each line of a region that has tokens, by its number.
pub(super) type Links = FxHashMap<u32, Option<Link>>;

pub(super) struct Line {
    pub number: u32,
    /// Offsets into the region's tokens.
    pub range: Range<usize>,
    pub link: Option<Link>,
}

pub(super) struct Aligner<'a> {
    pub new: &'a Source,
    pub tokens: &'a [Token],
    pub old_side: Place,
    /// The line where the old side starts, even if it is empty.
    old_start: u32,
    pub lines: Vec<Line>,
    /// Old tokens that some line already continues, by donor and index.
    pub claimed: FxHashSet<(Option<usize>, usize)>,
}

impl<'a> Aligner<'a> {
    /// Starts by linking the lines whose tokens are on the region's old side.
    pub(super) fn new(
        old: &Arc<Source>,
        new: &'a Source,
        region: &Hunk,
        hunks: &[Hunk],
        layer: Layer,
    ) -> Self {
        let tokens = &new.tokens(layer)[new.tokens_on(layer, &region.after)];
        let mut lines = Vec::new();
        for on_line in tokens.chunk_by(|a, b| a.line == b.line) {
            let start = lines.last().map_or(0, |line: &Line| line.range.end);
            lines.push(Line { number: on_line[0].line, range: start..start + on_line.len(), link: None });
        }
        let old_side = Place::of_lines(old, None, layer, &region.before);
        let mut aligner = Self {
            new,
            tokens,
            old_side,
            old_start: region.before.start,
            lines,
            claimed: FxHashSet::default(),
        };
        if lexer::same(tokens, aligner.old_side.tokens()) {
            for index in 0..aligner.lines.len() {
                aligner.link_in_place(index, aligner.old_side.part(aligner.lines[index].range.clone()));
            }
        } else {
            aligner.find_in_place(hunks);
        }
        aligner
    }

    pub(super) fn has_open_lines(&self) -> bool {
        self.lines.iter().any(|line| line.link.is_none())
    }

    pub(super) fn link(&mut self, index: usize, link: Link) {
        self.claimed.extend(link.place.range.clone().map(|token| (link.place.donor, token)));
        self.lines[index].link = Some(link);
    }

    fn link_in_place(&mut self, index: usize, place: Place) {
        self.link(
            index,
            Link { place, within: self.old_side.clone(), kinship: Kinship::Intact, has_moved: false },
        );
    }

    pub(super) fn is_free(&self, place: &Place) -> bool {
        !place.range.clone().any(|token| self.claimed.contains(&(place.donor, token)))
    }

    fn find_in_place(&mut self, hunks: &[Hunk]) {
        let pool = Pool::new(vec![self.old_side.clone()]);
        let mut found: Vec<(usize, Occurrence)> = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let is_telling = |found: &Occurrence| found.weight >= REWRAPPED || found.place.is_whole_lines();
            found.extend(
                pool.find(self.tokens, &line.range)
                    .into_iter()
                    .filter(is_telling)
                    .map(|found| (index, found)),
            );
        }
        // Lines that the line diff kept have first claim, lest a new copy of one be taken for it.
        found.sort_by_cached_key(|(index, found)| {
            let is_kept =
                line_diff::old_line(hunks, self.lines[*index].number) == Some(found.place.lines().start);
            Reverse((is_kept, found.weight, found.place.is_whole_lines()))
        });
        for (index, found) in found {
            if self.lines[index].link.is_none() && self.is_free(&found.place) {
                self.link_in_place(index, found.place);
            }
        }
    }

    pub(super) fn find_moves(&mut self, removed: &Pool) {
        for index in 0..self.lines.len() {
            if self.lines[index].link.is_some() {
                continue;
            }
            let mut found = removed.find(self.tokens, &self.lines[index].range);
            found.retain(|found| found.place.donor.is_some() || found.within.range != self.old_side.range);
            let old_lines = self.old_side.lines();
            let expected = self.old_start
                + (self.lines[index].number - self.lines[0].number).min(old_lines.len() as u32);
            let distance =
                |place: &Place| place.donor.map_or(place.lines().start.abs_diff(expected), |_| u32::MAX);
            found.sort_by_key(|found| (Reverse(found.weight), distance(&found.place)));
            let Some(best) = found.first() else { continue };
            let is_clear = found.get(1).is_none_or(|second| second.weight < best.weight);
            let least = match (is_clear, best.has_context) {
                _ if best.place.is_whole_lines() && distance(&best.place) <= NEARBY_LINES => MOVED_IN_FILE,
                _ if best.place.donor.is_none()
                    && found.len() == 1
                    && is_unique(self.new, self.lines[index].number) =>
                {
                    MOVED_IN_FILE
                }
                (true, true) => MOVED_BLOCK,
                (true, false) if self.is_unique_line(index, &best.place) => MOVED_LINE,
                _ => MOVED_ANYHOW,
            };
            if best.weight >= least {
                let (place, within) = (best.place.clone(), best.within.clone());
                self.link(index, Link { place, within, kinship: Kinship::Intact, has_moved: true });
            }
        }
    }

    fn is_unique_line(&self, index: usize, place: &Place) -> bool {
        place.is_whole_lines()
            && is_unique(self.new, self.lines[index].number)
            && is_unique(&place.source, place.lines().start)
    }

    pub(super) fn finish(mut self) -> Links {
        self.find_splits();
        self.find_sorted_imports();
        self.find_scraps();
        self.find_edits();
        let mut heirs: FxHashMap<(Option<usize>, u32), u32> = FxHashMap::default();
        for place in self.lines.iter().filter_map(|line| Some(&line.link.as_ref()?.place)) {
            place.lines().for_each(|line| *heirs.entry((place.donor, line)).or_default() += 1);
        }
        for link in self.lines.iter_mut().filter_map(|line| line.link.as_mut()) {
            // All that is left of `x = a + b` may be `x = a`, which is no rewrapping.
            let is_sole_heir = link.place.lines().all(|line| heirs[&(link.place.donor, line)] == 1);
            if link.kinship != Kinship::Edited && is_sole_heir && !link.place.is_whole_lines() {
                (link.kinship, link.place) = (Kinship::Edited, link.place.widened_to_lines());
            }
        }
        self.find_closers();
        self.lines.into_iter().map(|line| (line.number, line.link)).collect()
    }
}

fn is_unique(source: &Source, line: u32) -> bool {
    source.copies_of(line) == 1
}
