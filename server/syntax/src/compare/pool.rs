//! Finds a run of tokens among stretches of old code.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Source;
use crate::lexer::{self, Layer, Token};

/// Bounds the work on tables of near-identical lines.
const MAX_CANDIDATES: usize = 200;
const MAX_CONTEXT_TOKENS: usize = 60;

/// A run of tokens in an old file.
#[derive(Clone)]
pub(super) struct Place {
    pub source: Arc<Source>,
    pub donor: Option<usize>,
    pub layer: Layer,
    pub range: Range<usize>,
}

impl Place {
    pub(super) fn of_lines(
        source: &Arc<Source>,
        donor: Option<usize>,
        layer: Layer,
        lines: &Range<u32>,
    ) -> Self {
        Self { source: Arc::clone(source), donor, layer, range: source.tokens_on(layer, lines) }
    }

    pub(super) fn tokens(&self) -> &[Token] {
        &self.source.tokens(self.layer)[self.range.clone()]
    }

    /// Other tokens of the same file.
    pub(super) fn at(&self, range: Range<usize>) -> Self {
        Self { range, ..self.clone() }
    }

    pub(super) fn part(&self, offsets: Range<usize>) -> Self {
        self.at(self.range.start + offsets.start..self.range.start + offsets.end)
    }

    pub(super) fn lines(&self) -> Range<u32> {
        let tokens = self.tokens();
        tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.line..last.line + 1)
    }

    pub(super) fn widened_to_lines(&self) -> Self {
        Self::of_lines(&self.source, self.donor, self.layer, &self.lines())
    }

    pub(super) fn is_whole_lines(&self) -> bool {
        self.source.tokens_on(self.layer, &self.lines()) == self.range
    }
}

/// Where a line's tokens occur, and how far the match reaches past them.
pub(super) struct Occurrence {
    pub place: Place,
    /// The stretch of the pool that holds it.
    pub within: Place,
    /// Of the whole matching run.
    pub weight: u32,
    /// The run takes in all of a neighbouring line, or most of it.
    pub has_context: bool,
}

pub(super) struct Pool {
    stretches: Vec<Place>,
    /// For each token, its stretches and its offsets in them.
    by_hash: FxHashMap<u64, Vec<(u32, u32)>>,
}

impl Pool {
    pub(super) fn new(stretches: Vec<Place>) -> Self {
        let mut by_hash: FxHashMap<u64, Vec<(u32, u32)>> = FxHashMap::default();
        for (stretch, place) in stretches.iter().enumerate() {
            for (offset, token) in place.tokens().iter().enumerate() {
                by_hash.entry(token.hash).or_default().push((stretch as u32, offset as u32));
            }
        }
        Self { stretches, by_hash }
    }

    /// Occurrences of `new[line]`, in pool order. `new` is the changed region, which bounds the context.
    pub(super) fn find(&self, new: &[Token], line: &Range<usize>) -> Vec<Occurrence> {
        const CONTEXT_WEIGHT: u32 = 8;
        let wanted = &new[line.clone()];
        let postings =
            wanted.iter().map(|token| self.by_hash.get(&token.hash).map_or(&[][..], Vec::as_slice));
        let Some((rarest, postings)) = postings.enumerate().min_by_key(|(_, postings)| postings.len()) else {
            return Vec::new();
        };
        // Of too many, those about as far through the old code as the line is through the new.
        let middle = postings.len() * line.start / new.len();
        let nearby = postings.iter().skip(middle.saturating_sub(MAX_CANDIDATES / 2)).take(MAX_CANDIDATES);
        let occurrence = |&(stretch, offset): &(u32, u32)| {
            let within = &self.stretches[stretch as usize];
            let old = within.tokens();
            let start = (offset as usize).checked_sub(rarest)?;
            let end = start + wanted.len();
            old.get(start..end).filter(|found| lexer::same(found, wanted))?;
            let context = shared_weight(new[..line.start].iter().rev(), old[..start].iter().rev())
                + shared_weight(new[line.end..].iter(), old[end..].iter());
            Some(Occurrence {
                place: within.part(start..end),
                within: within.clone(),
                weight: lexer::weight(wanted) + context,
                has_context: context >= CONTEXT_WEIGHT,
            })
        };
        nearby.filter_map(occurrence).collect()
    }
}

fn shared_weight<'a>(a: impl Iterator<Item = &'a Token>, b: impl Iterator<Item = &'a Token>) -> u32 {
    a.zip(b)
        .take(MAX_CONTEXT_TOKENS)
        .take_while(|(a, b)| a.hash == b.hash)
        .map(|(token, _)| token.weight())
        .sum()
}
