//! Pairs each line that is left with the old line it was edited from, if there is one.

use std::ops::Range;

use super::align::{Aligner, Kinship, Link};
use super::pool::Place;
use crate::lexer::{self, Class, Token};

/// How many lines away a linked neighbour still says where to look.
const NEIGHBOUR_REACH: usize = 12;
/// How many old lines are considered around the expected one.
const IN_PLACE_REACH: u32 = 60;
const MIN_LIKENESS: f32 = 0.5;
/// A line that holds most of the other needs this much in common with it.
const MIN_CONTAINED_WEIGHT: u32 = 14;

struct Candidate {
    score: f32,
    index: usize,
    link: Link,
    /// The new line is mostly a part of the old, so other new lines may be its other parts.
    is_part: bool,
}

impl Aligner<'_> {
    pub(super) fn find_edits(&mut self) {
        let open = (0..self.lines.len()).filter(|&index| self.lines[index].link.is_none());
        let mut candidates: Vec<Candidate> = open.flat_map(|index| self.candidates(index)).collect();
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        for Candidate { index, mut link, is_part, .. } in candidates {
            let is_taken = self.claimed.contains(&(link.place.donor, link.place.range.start));
            if self.lines[index].link.is_none() && (is_part || !is_taken) {
                link.place = self.with_joined_lines(index, &link);
                self.link(index, link);
            }
        }
    }

    fn candidates(&self, index: usize) -> Vec<Candidate> {
        let new = self.line_tokens(index);
        let link_of = |other: usize| Some((other, self.lines[other].link.as_ref()?));
        let above = (index.saturating_sub(NEIGHBOUR_REACH)..index).rev().find_map(link_of);
        let below = (index + 1..self.lines.len().min(index + 1 + NEIGHBOUR_REACH)).find_map(link_of);

        // Where to look: the stretch, the line expected in it, and whether that would be a move.
        let old_lines = self.old_side.lines();
        let proportional = old_lines.start + (old_lines.len() * index / self.lines.len()) as u32;
        let mut searches = vec![(&self.old_side, proportional, false)];
        for (other, link) in above.into_iter().chain(below) {
            let expected = (link.place.lines().start + self.lines[index].number)
                .saturating_sub(self.lines[other].number);
            searches.push((&link.within, expected, link.has_moved));
        }

        searches
            .retain(|(within, ..)| within.donor.is_none() || !self.new.is_preamble(self.lines[index].number));

        let (is_alone, new_weight) = (self.stands_alone(index), lexer::weight(new));
        let mut found = Vec::new();
        for (within, expected, has_moved) in searches {
            let reach = if has_moved { NEIGHBOUR_REACH as u32 } else { IN_PLACE_REACH };
            let lines = within.lines();
            for line in expected.saturating_sub(reach).max(lines.start)..(expected + reach).min(lines.end) {
                let Some(place) = self.unclaimed(within, line) else { continue };
                let (shared, shares_word) = overlap(new, place.tokens());
                let old_weight = lexer::weight(place.tokens());
                let similarity = 2.0 * shared as f32 / (new_weight + old_weight) as f32;
                let holds = |weight: u32| shared >= MIN_CONTAINED_WEIGHT && shared * 10 >= weight * 7;
                let replaced = shares_word && is_alone && self.is_between_neighbours(index, &place);
                if similarity >= MIN_LIKENESS || holds(new_weight) || holds(old_weight) || replaced {
                    found.push(Candidate {
                        score: similarity - line.abs_diff(expected).min(20) as f32 * 0.005,
                        index,
                        is_part: holds(new_weight) && new_weight * 3 <= old_weight * 2,
                        link: Link { place, within: within.clone(), kinship: Kinship::Edited, has_moved },
                    });
                }
            }
        }
        found
    }

    pub(super) fn line_tokens(&self, index: usize) -> &[Token] {
        &self.tokens[self.lines[index].range.clone()]
    }

    /// From the first to the last token of an old line that no new line continues yet.
    fn unclaimed(&self, within: &Place, line: u32) -> Option<Place> {
        let is_free = |token: &usize| !self.claimed.contains(&(within.donor, *token));
        let mut tokens = within.source.tokens_on(within.layer, &(line..line + 1));
        let first = tokens.find(is_free)?;
        Some(within.at(first..tokens.rfind(is_free).unwrap_or(first) + 1))
    }

    /// Neither neighbour is waiting for a partner too.
    fn stands_alone(&self, index: usize) -> bool {
        [index.wrapping_sub(1), index + 1]
            .iter()
            .all(|&other| self.lines.get(other).is_none_or(|line| line.link.is_some()))
    }

    /// `place` is all that stood between the origins of the lines above and below.
    fn is_between_neighbours(&self, index: usize, place: &Place) -> bool {
        let origin = |other: usize| -> Option<&Range<usize>> {
            Some(&self.lines.get(other)?.link.as_ref()?.place.range)
        };
        let start = origin(index.wrapping_sub(1)).map_or(self.old_side.range.start, |range| range.end);
        let end = origin(index + 1).map_or(self.old_side.range.end, |range| range.start);
        place.range == (start..end)
    }

    /// Takes in neighbouring old lines that went into the same new line.
    fn with_joined_lines(&self, index: usize, link: &Link) -> Place {
        let new = self.line_tokens(index);
        let mut place = link.place.clone();
        let bounds = link.within.lines();
        let above = (bounds.start..place.lines().start).rev().collect::<Vec<_>>();
        for lines in [above, (place.lines().end..bounds.end).collect()] {
            for next in lines.into_iter().map_while(|line| self.unclaimed(&link.within, line)) {
                let wider =
                    place.at(place.range.start.min(next.range.start)..place.range.end.max(next.range.end));
                let gain = overlap(new, wider.tokens()).0.saturating_sub(overlap(new, place.tokens()).0);
                if gain * 10 < lexer::weight(next.tokens()) * 7 {
                    break;
                }
                place = wider;
            }
        }
        place
    }
}

/// The weight of the tokens that both hold, in any order, and whether a word is among them.
fn overlap(a: &[Token], b: &[Token]) -> (u32, bool) {
    // Minified code has lines of any length, and this is quadratic.
    const MAX_TOKENS: usize = 128;
    let (mut used, mut weight, mut has_word) = (0u128, 0, false);
    // Most tokens are not in the other line, which one bit of their hash can tell.
    let bit = |token: &Token| 1_u128 << (token.hash % 128);
    let bits = b.iter().take(MAX_TOKENS).map(bit).fold(0, |all, own| all | own);
    for token in a.iter().take(MAX_TOKENS).filter(|token| bits & bit(token) != 0) {
        let mut others = b.iter().take(MAX_TOKENS).enumerate();
        if let Some((at, _)) = others.find(|&(at, other)| other.hash == token.hash && used & 1 << at == 0) {
            used |= 1 << at;
            weight += token.weight();
            has_word |= token.class == Class::Word;
        }
    }
    (weight, has_word)
}
