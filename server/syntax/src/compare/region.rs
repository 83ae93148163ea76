//! Where a function or a range of lines, taken as a whole, was before a change.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Comparison, LineFate, Origin, ReadDonors};
use crate::lexer::{self, Layer};
use crate::{Source, Symbol, line_diff};

/// The share of a function's code that must come from one place for it to be that code.
const MOSTLY: f32 = 0.4;
/// Lines that are further apart than this are no one range.
const MAX_GAP: u32 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub lines: Range<u32>,
    /// The lines are a whole function, class or the like, which is then followed by its name and its likeness.
    pub is_symbol: bool,
}

#[derive(Debug)]
pub struct RegionOrigin {
    pub donor: Option<usize>,
    pub region: Region,
    /// The function is new, and the region is the code that it was made of.
    pub is_extracted: bool,
    pub is_changed: bool,
}

fn symbol_on<'s>(source: &'s Source, lines: &Range<u32>) -> Option<&'s Symbol> {
    let overlap =
        |symbol: &Symbol| (symbol.lines.start.max(lines.start)..symbol.lines.end.min(lines.end)).len();
    let fits = |symbol: &&Symbol| {
        lines.contains(&symbol.line) && overlap(symbol) + 1 >= lines.len().max(symbol.lines.len()) * 3 / 4
    };
    source.outline().symbols.iter().filter(fits).min_by_key(|symbol| symbol.lines.len().abs_diff(lines.len()))
}

impl Region {
    pub fn of(source: &Source, lines: Range<u32>) -> Self {
        let has_only = |symbol: &Symbol| {
            lines.clone().all(|line| symbol.lines.contains(&line) || !source.has_code(line))
        };
        let symbol =
            symbol_on(source, &lines).filter(|symbol| has_only(symbol) && symbol.lines.end <= lines.end);
        Self { is_symbol: symbol.is_some(), lines: symbol.map_or(lines, |symbol| symbol.lines.clone()) }
    }
}

impl Comparison {
    /// The same lines in the old version, if the change left them alone. This is the cheap question.
    pub fn kept_region(&self, region: &Region) -> Option<Region> {
        let Range { start, end } = region.lines;
        let is_whole = start == 0 && end >= self.new.line_count();
        // Lines that went from either end of a function may have been a part of it.
        let (from, to) = if region.is_symbol || is_whole { (start, end + 1) } else { (start + 1, end) };
        let is_touched = self.hunks.iter().any(|hunk| match hunk.after.is_empty() {
            true => (from..to).contains(&hunk.after.start),
            false => hunk.after.start < end && start < hunk.after.end,
        });
        let old_start = line_diff::old_line(&self.hunks, start).filter(|_| !is_touched)?;
        Some(Region { lines: old_start..old_start + (end - start), ..region.clone() })
    }

    /// `None` if the change wrote it.
    pub fn region_origin(&mut self, region: &Region, donors: ReadDonors) -> Option<RegionOrigin> {
        if let Some(region) = self.kept_region(region) {
            return Some(RegionOrigin { donor: None, region, is_extracted: false, is_changed: false });
        }
        let new = std::sync::Arc::clone(&self.new);
        let symbol = symbol_on(&new, &region.lines).filter(|_| region.is_symbol);
        let is_whole =
            !region.is_symbol && region.lines == (0..new.line_count()) && self.old.line_count() > 0;
        let (donor, lines, is_symbol, is_extracted) = match symbol.and_then(|symbol| self.namesake(symbol)) {
            Some(lines) => (None, lines, true, false),
            None if is_whole => (None, 0..self.old.line_count(), false, false),
            None => {
                let origins = self.origins_of(&region.lines, donors);
                match symbol {
                    Some(symbol) => self.predecessor(symbol, &origins)?,
                    None => self
                        .range_before(&region.lines, &origins)
                        .map(|(donor, lines)| (donor, lines, false, false))?,
                }
            }
        };
        let (old, now) = (self.source_of(donor), symbol.map_or(&region.lines, |symbol| &symbol.lines));
        let is_changed = old.fingerprint(&old.bytes_of(&lines)) != new.fingerprint(&new.bytes_of(now))
            && !is_sorting_imports((old, &lines), (&new, now));
        Some(RegionOrigin { donor, region: Region { lines, is_symbol }, is_extracted, is_changed })
    }

    /// Each code line's origin, with the line's weight.
    fn origins_of(&mut self, lines: &Range<u32>, donors: ReadDonors) -> Vec<(Origin, u32)> {
        let mut found = Vec::new();
        let has_code = lines.clone().any(|line| self.new.has_code(line));
        let layer = if has_code { Layer::Code } else { Layer::Comment };
        for line in lines.clone() {
            let weight = lexer::weight(&self.new.tokens(layer)[self.new.tokens_on(layer, &(line..line + 1))]);
            if weight > 0 {
                let span = self.new.span(line);
                let origin = self.origin(&span, donors);
                let further = (origin.fate == LineFate::Written)
                    .then(|| self.forebear(&span, &origin, donors))
                    .flatten();
                let further = further.filter(|(descent, _)| *descent == super::Descent::Resembles);
                found.push((further.map_or(origin, |(_, origin)| origin), weight));
            }
        }
        found
    }

    /// The old symbol of the same name. Of overloads, the one that is more like this than like any other of today's.
    fn namesake(&self, symbol: &Symbol) -> Option<Range<u32>> {
        let named = |source: &'_ Source| -> Vec<Symbol> {
            source
                .outline()
                .symbols
                .iter()
                .filter(|own| own.name == symbol.name && own.kind == symbol.kind)
                .cloned()
                .collect()
        };
        let (old, new) = (named(&self.old), named(&self.new));
        // Its parameters, by which callers know one overload from another.
        let heading = |source: &Source, symbol: &Symbol| {
            let start = source.bytes_of(&(symbol.line..symbol.line)).start;
            let text = source.slice(&(start..symbol.bytes.end.max(start)));
            let [open, close] =
                [b'(', b')'].map(|bracket| start + memchr::memchr(bracket, text).unwrap_or(0) as u32);
            source.fingerprint(&(open..close.max(open)))
        };
        let likeness = |old: &Symbol, new: &Symbol| {
            let has_same_heading = heading(&self.old, old) == heading(&self.new, new);
            self.old.shape(old).similarity(&self.new.shape(new)) + if has_same_heading { 1.0 } else { 0.0 }
        };
        let mut pairs: Vec<(f32, &Symbol, &Symbol)> =
            old.iter().flat_map(|old| new.iter().map(move |new| (likeness(old, new), old, new))).collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        while let Some(&(_, old, new)) = pairs.first() {
            if new.lines == symbol.lines {
                return Some(old.lines.clone());
            }
            pairs.retain(|(_, other_old, other_new)| {
                other_old.lines != old.lines && other_new.lines != new.lines
            });
        }
        None
    }

    /// The symbol that this one was renamed or moved from, or else the lines that it was extracted from.
    fn predecessor(
        &self,
        symbol: &Symbol,
        origins: &[(Origin, u32)],
    ) -> Option<(Option<usize>, Range<u32>, bool, bool)> {
        let mut votes: FxHashMap<(Option<usize>, u32), (u32, &Symbol)> = FxHashMap::default();
        for (origin, weight) in origins {
            let Some(span) = origin.spans.first() else { continue };
            let holds = |old: &&Symbol| old.kind == symbol.kind && old.lines.contains(&span.line);
            for old in self.source_of(origin.donor).outline().symbols.iter().filter(holds) {
                votes.entry((origin.donor, old.lines.start)).or_insert((0, old)).0 += weight;
            }
        }
        // A symbol that was renamed and rewritten may have no line left, but it is gone from the same file.
        for old in self
            .old
            .outline()
            .symbols
            .iter()
            .filter(|old| old.kind == symbol.kind && !self.survives(None, old))
        {
            votes.entry((None, old.lines.start)).or_insert((0, old));
        }
        let (total, shape) =
            (origins.iter().map(|(_, weight)| weight).sum::<u32>().max(1), self.new.shape(symbol));
        let score = |donor: Option<usize>, old: &Symbol, weight: u32| {
            let (source, is_namesake) = (self.source_of(donor), old.short_name() == symbol.short_name());
            let share = weight as f32 / total as f32;
            (source.shape(old).similarity(&shape) + share) / 2.0 + if is_namesake { 0.3 } else { 0.0 }
        };
        let gone = votes.iter().filter(|((donor, _), (_, old))| {
            !self.survives(*donor, old) || (donor.is_some() && old.short_name() == symbol.short_name())
        });
        let scored = gone.map(|(&(donor, _), &(weight, old))| (score(donor, old, weight), donor, old));
        let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.2.lines.start.cmp(&a.2.lines.start)));
        if let Some((_, donor, old)) = best.filter(|(score, ..)| *score >= MOSTLY) {
            return Some((donor, old.lines.clone(), true, false));
        }
        let (donor, lines, weight) = largest_cluster(origins)?;
        (weight as f32 >= MOSTLY * total as f32).then_some((donor, lines, false, true))
    }

    /// Whether the new version of its file has as many symbols of that name.
    fn survives(&self, donor: Option<usize>, old: &Symbol) -> bool {
        let now = match self.donors.get(donor) {
            Some(donor) => donor.new.as_deref(),
            None => Some(&*self.new),
        };
        let count =
            |source: &Source| source.outline().symbols.iter().filter(|own| own.name == old.name).count();
        now.is_some_and(|now| count(now) >= count(self.source_of(donor)))
    }

    /// Where most of a range's lines were, with whatever was replaced by those at its ends.
    fn range_before(
        &self,
        lines: &Range<u32>,
        origins: &[(Origin, u32)],
    ) -> Option<(Option<usize>, Range<u32>)> {
        let in_place =
            |line: u32, is_end: bool| match self.hunks.iter().find(|hunk| hunk.after.contains(&line)) {
                None => line_diff::old_line(&self.hunks, line).map(|old| old + u32::from(is_end)),
                Some(hunk) if is_end => {
                    (hunk.after.end == lines.end && hunk.after.start > lines.start).then_some(hunk.before.end)
                }
                Some(hunk) => (hunk.after.start == lines.start && hunk.after.end < lines.end)
                    .then_some(hunk.before.start),
            };
        let has_moved =
            origins.iter().filter(|(origin, _)| origin.fate == LineFate::Moved).count() * 2 > origins.len();
        match (in_place(lines.start, false), in_place(lines.end - 1, true), largest_cluster(origins)) {
            (_, _, None) => None,
            (Some(start), Some(end), _) if !has_moved && start < end => Some((None, start..end)),
            (_, _, Some((donor, lines, _))) => Some((donor, lines)),
        }
    }
}

/// The stretch of old lines that gave the most weight.
fn largest_cluster(origins: &[(Origin, u32)]) -> Option<(Option<usize>, Range<u32>, u32)> {
    let mut lines: Vec<(Option<usize>, u32, u32)> = Vec::new();
    for (origin, weight) in origins {
        lines.extend(
            origin.spans.iter().map(|span| (origin.donor, span.line, weight / origin.spans.len() as u32)),
        );
    }
    lines.sort_unstable();
    let clusters = lines.chunk_by(|a, b| a.0 == b.0 && b.1 - a.1 <= MAX_GAP);
    let stretch = |own: &[(Option<usize>, u32, u32)]| {
        (own[0].0, own[0].1..own[own.len() - 1].1 + 1, own.iter().map(|line| line.2).sum())
    };
    // A lone bracket is matched by chance.
    clusters.map(stretch).filter(|(.., weight): &(_, _, u32)| *weight > 3).max_by_key(|(.., weight)| *weight)
}

/// Whether the two differ only in the order of imports, or of the names in one.
fn is_sorting_imports(old: (&Source, &Range<u32>), new: (&Source, &Range<u32>)) -> bool {
    let hashes = |(source, lines): (&Source, &Range<u32>), with_imports: bool| -> Vec<u64> {
        let tokens = source.tokens(Layer::Code)[source.tokens_on(Layer::Code, lines)]
            .chunk_by(|a, b| a.line == b.line);
        tokens
            .filter(|own| with_imports || source.import_at(own[0].line).is_none())
            .flatten()
            .map(|token| token.hash)
            .collect()
    };
    let (mut before, mut after) = (hashes(old, true), hashes(new, true));
    if before.len() != after.len() || before == after {
        return false;
    }
    before.sort_unstable();
    after.sort_unstable();
    before == after && hashes(old, false) == hashes(new, false)
}
