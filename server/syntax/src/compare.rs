//! Where each line of a new version came from in the old one.
//!
//! A line diff settles most lines. Within each changed region, `align` then looks for the line's tokens in
//! the region's old side, then in code that the change removed elsewhere, and last for a line that resembles it.
//!
//! For history, `forebears` looks further for a line that seems new, `reading` and `blocks` tell what a change meant
//! for a line, and `region` follows a function or a range as a whole.

mod align;
mod blocks;
mod donors;
mod edits;
mod forebears;
mod forms;
mod imports;
mod names;
mod pool;
mod reading;
mod region;
mod scraps;
mod splits;
mod terms;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use imara_diff::Hunk;
use rustc_hash::FxHashMap;

use self::align::{Aligner, Kinship, Link, Links};
pub use self::blocks::Shift;
pub use self::donors::{Donor, ReadDonors};
use self::donors::{Donors, Scope};
pub use self::forebears::Descent;
use self::forebears::Removed;
use self::names::NameCounts;
use self::pool::{Place, Pool};
pub use self::reading::{Edit, Reading};
pub use self::region::{Region, RegionOrigin};
use crate::lexer::{self, Layer};
use crate::{Source, Span, line_diff};

/// In lines. See [`Comparison::sparing_donors`].
const MAX_EDITED_IN_PLACE: usize = 4;

/// What a change did to a span, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineFate {
    Untouched,
    Formatted,
    /// Only a comment beside the code changed.
    Commented,
    Moved,
    Edited,
    Written,
}

#[derive(Clone, Debug)]
pub struct Origin {
    pub fate: LineFate,
    /// The donor that the spans lie in; `None` for the old version of the same file.
    pub donor: Option<usize>,
    /// Several if lines were joined, and none if the span was [`LineFate::Written`].
    pub spans: Vec<Span>,
}

fn removed_lines(regions: &[Hunk]) -> Vec<Range<u32>> {
    regions.iter().map(|region| region.before.clone()).filter(|lines| !lines.is_empty()).collect()
}

/// One file's change. A span's origin never depends on which other spans were asked for.
pub struct Comparison {
    old: Arc<Source>,
    new: Arc<Source>,
    hunks: Vec<Hunk>,
    regions: Vec<Hunk>,
    donors: Donors,
    spares_donors: bool,
    removed: FxHashMap<(Layer, Scope), Pool>,
    links: FxHashMap<(usize, Layer, Scope), Links>,
    /// For each [`Scope`].
    removed_terms: [OnceCell<Removed>; 2],
    names: OnceCell<NameCounts>,
}

impl Comparison {
    pub fn new(old: Arc<Source>, new: Arc<Source>) -> Self {
        old.resemble(&new);
        let hunks = line_diff::hunks(&old, &new);
        let regions = line_diff::regions(&hunks, &new);
        Self {
            old,
            new,
            hunks,
            regions,
            donors: Donors::default(),
            spares_donors: false,
            removed: FxHashMap::default(),
            links: FxHashMap::default(),
            removed_terms: Default::default(),
            names: OnceCell::new(),
        }
    }

    /// Takes lines that replace old ones one for one, or a few that all stand for old ones, as edited in place, without
    /// asking if they came from another file. In a walk through history, that leaves the files of most sweeping commits unread.
    pub fn sparing_donors(self) -> Self {
        Self { spares_donors: true, ..self }
    }

    /// Where a span stood, if its line did not change at all. This is the cheapest question.
    pub fn untouched(&self, span: &Span) -> Option<Span> {
        let line = line_diff::old_line(&self.hunks, span.line)?;
        let unended = |text| <[u8]>::strip_suffix(text, b"\n").unwrap_or(text);
        let start = |source: &Source, line: u32| source.bytes_of(&(line..line)).start;
        let shift = |offset: u32| offset - start(&self.new, span.line) + start(&self.old, line);
        (unended(self.new.line(span.line)) == unended(self.old.line(line)))
            .then(|| Span { line, bytes: shift(span.bytes.start)..shift(span.bytes.end) })
    }

    /// The origin of a span whose line changed in indentation at most. This needs no other file.
    pub fn kept(&self, span: &Span) -> Option<Origin> {
        let origin = |fate, old| Origin { fate, donor: None, spans: vec![old] };
        if let Some(old) = self.untouched(span) {
            return Some(origin(LineFate::Untouched, old));
        }
        let line = line_diff::old_line(&self.hunks, span.line)?;
        let (from, to) = (self.new.span(span.line).bytes, self.old.span(line).bytes);
        let shift = |offset: u32| to.start + offset.clamp(from.start, from.end) - from.start;
        let fate = if self.changed_block(span.line, line) { LineFate::Edited } else { LineFate::Formatted };
        Some(origin(fate, Span { line, bytes: shift(span.bytes.start)..shift(span.bytes.end) }))
    }

    pub fn origin(&mut self, span: &Span, donors: ReadDonors) -> Origin {
        if let Some(origin) = self.kept(span).or_else(|| self.imported_before(span)) {
            return origin;
        }
        let has_code = !self.new.tokens_in(Layer::Code, &span.bytes).is_empty();
        let layer = if has_code { Layer::Code } else { Layer::Comment };
        let own = self.new.tokens_in(layer, &span.bytes);
        let Some(link) = self.link(span.line, layer, donors).filter(|_| !own.is_empty()) else {
            return Origin { fate: LineFate::Written, donor: None, spans: Vec::new() };
        };
        let line = self.new.tokens_on(layer, &(span.line..span.line + 1));
        let found_at = if link.kinship == Kinship::Intact {
            Some(own.start - line.start)
        } else {
            // The span is a part of its line, which the edit may have left alone.
            let wanted = &self.new.tokens(layer)[own.clone()];
            link.place
                .tokens()
                .windows(own.len())
                .position(|window| own != line && lexer::same(window, wanted))
        };
        let (fate, place) = match found_at.map(|offset| link.place.part(offset..offset + own.len())) {
            None if link.kinship == Kinship::Split => (LineFate::Formatted, link.place),
            None => (LineFate::Edited, link.place),
            Some(place) if has_code && self.changed_commas(&own, &place) => (LineFate::Edited, place),
            Some(place) if link.has_moved => (LineFate::Moved, place),
            Some(place) if link.kinship != Kinship::Intact => (LineFate::Untouched, place),
            Some(place) if has_code && self.changed_comment(span.line, &place) => {
                (LineFate::Commented, place)
            }
            Some(place) => (LineFate::Formatted, place),
        };
        Origin { fate, donor: place.donor, spans: spans(&place) }
    }

    fn link(&mut self, line: u32, layer: Layer, donors: ReadDonors) -> Option<Link> {
        let index = self.regions.partition_point(|region| region.after.end <= line);
        let region = self.regions.get(index)?.clone();
        if self.spares_donors && region.after.len() <= region.before.len() {
            let links = self.links(index, layer, Scope::File, donors);
            let is_small = region.after.len() <= MAX_EDITED_IN_PLACE && links.values().all(Option::is_some);
            let is_in_step = |link: &&Link| {
                region.after.len() == region.before.len()
                    && link.place.lines().start + region.after.start == line + region.before.start
            };
            if let Some(link) = links.get(&line)?.as_ref().filter(|link| is_small || is_in_step(link)) {
                return Some(link.clone());
            }
        }
        self.links(index, layer, Scope::Change, donors).get(&line)?.clone()
    }

    fn links(&mut self, region: usize, layer: Layer, scope: Scope, donors: ReadDonors) -> &Links {
        if !self.links.contains_key(&(region, layer, scope)) {
            let links = self.align(&self.regions[region].clone(), layer, scope, donors);
            self.links.insert((region, layer, scope), links);
        }
        &self.links[&(region, layer, scope)]
    }

    fn align(&mut self, region: &Hunk, layer: Layer, scope: Scope, donors: ReadDonors) -> Links {
        let mut aligner = Aligner::new(&self.old, &self.new, region, &self.hunks, layer);
        if aligner.has_open_lines() {
            let removed = self.removed.entry((layer, scope)).or_insert_with(|| {
                let own = removed_lines(&self.regions)
                    .into_iter()
                    .map(|lines| Place::of_lines(&self.old, None, layer, &lines));
                let donors = self.donors.within(scope, &self.new, &self.hunks, donors);
                let others = donors.iter().enumerate().flat_map(|(index, donor)| {
                    donor
                        .removed
                        .iter()
                        .map(move |lines| Place::of_lines(&donor.old, Some(index), layer, lines))
                });
                Pool::new(own.chain(others).collect())
            });
            aligner.find_moves(removed);
        }
        aligner.finish()
    }

    fn donors(&self, scope: Scope, read: ReadDonors) -> &[Donor] {
        self.donors.within(scope, &self.new, &self.hunks, read)
    }

    /// The old line that stood in a changed line's place, whatever it said.
    pub fn counterpart(&self, line: u32) -> Option<Span> {
        let hunk = self.hunks.iter().find(|hunk| hunk.after.contains(&line))?;
        let wanted = hunk.before.start + (line - hunk.after.start);
        let nearest = hunk
            .before
            .clone()
            .filter(|&line| self.old.has_tokens(line))
            .min_by_key(|line| line.abs_diff(wanted));
        nearest.map(|line| self.old.span(line))
    }

    /// Commas are no tokens, since they come and go at the end of a list. Elsewhere they part `a, -1` from `a - 1`.
    fn changed_commas(&self, own: &Range<usize>, place: &Place) -> bool {
        let (new, old) = (self.new.tokens(Layer::Code), place.source.tokens(Layer::Code));
        let pairs = new[own.start + 1..].iter().zip(&old[place.range.start + 1..]).take(own.len());
        pairs.take_while(|(a, b)| a.hash == b.hash).any(|(a, b)| a.follows_comma != b.follows_comma)
    }

    /// How many lines the change wrote or removed.
    pub fn size(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.before.len() + hunk.after.len()).sum()
    }

    /// How many old lines made way for the stretch of new ones that has `line`.
    pub fn lines_replaced_at(&self, line: u32) -> usize {
        self.regions
            .iter()
            .find(|region| region.after.contains(&line))
            .map_or(0, |region| region.before.len())
    }

    fn changed_comment(&self, line: u32, place: &Place) -> bool {
        let comments = |source: &Source, lines: Range<u32>| -> Vec<u64> {
            source.tokens(Layer::Comment)[source.tokens_on(Layer::Comment, &lines)]
                .iter()
                .map(|token| token.hash)
                .collect()
        };
        place.is_whole_lines()
            && comments(&self.new, line..line + 1) != comments(&place.source, place.lines())
    }

    /// Where indentation matters: whether a statement left one standing block for another.
    /// Being wrapped in a new block, or freed of one, is not that.
    fn changed_block(&self, line: u32, old_line: u32) -> bool {
        if !self.new.language().dialect.indentation_matters()
            || self.new.indent(line) == self.old.indent(old_line)
        {
            return false;
        }
        let (Some(header), Some(old_header)) =
            (block_header(&self.new, line), block_header(&self.old, old_line))
        else {
            return false;
        };
        let was_at = header.map(|line| line_diff::old_line(&self.hunks, line));
        let old_one_stands =
            old_header.is_none_or(|line| !self.hunks.iter().any(|hunk| hunk.before.contains(&line)));
        was_at != Some(None) && old_one_stands && was_at.flatten() != old_header
    }
}

/// The line that opens the block of the statement on `line`: `Some(None)` at top level, `None` for no statement.
fn block_header(source: &Source, line: u32) -> Option<Option<u32>> {
    if source.language().dialect.has_offside_rule {
        // Within brackets, even these languages ignore indentation.
        let has_bracket = |header: &u32| {
            source.line(*header).trim_ascii_end().last().is_some_and(|last| b"{([".contains(last))
        };
        let header = blocks::headers(source, line).next();
        return Some(header)
            .filter(|header| source.has_code(line) && !header.as_ref().is_some_and(has_bracket));
    }
    let (tokens, on_line) = (source.tokens(Layer::Code), source.tokens_on(Layer::Code, &(line..line + 1)));
    tokens[on_line.clone()].first().filter(|token| token.opens_statement)?;
    let statements = tokens[..on_line.start].iter().rev().filter(|token| token.opens_statement);
    Some(statements.map(|token| token.line).find(|&above| source.indent(above) < source.indent(line)))
}

/// One for each line.
fn spans(place: &Place) -> Vec<Span> {
    let lines = place.tokens().chunk_by(|a, b| a.line == b.line);
    lines
        .map(|tokens| Span { line: tokens[0].line, bytes: tokens[0].start..tokens[tokens.len() - 1].end })
        .collect()
}
