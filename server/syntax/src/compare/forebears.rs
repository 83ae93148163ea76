//! Where a line came from when no old line has its tokens in place: a port, a rewrite, a constant's use, or a copy.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::donors::Scope;
use super::terms::{Sort, Term, terms_in};
use super::{Comparison, LineFate, Origin, ReadDonors, removed_lines};
use crate::lexer::{self, Class, Layer};
use crate::{Source, Span};

/// How many lines on either side are a line's context.
const CONTEXT_LINES: usize = 3;
/// A term on more removed lines than this does not help to find one.
const MAX_POSTINGS: usize = 300;
const MAX_REPLACED: usize = 12;
/// A line that is so like an old one of its own file is not looked for in others.
const PLAINLY_EDITED: f32 = 0.6;
/// In letters, roughly. A lighter line may well be written twice by chance.
const DISTINCTIVE: u32 = 45;
const DISTINCTIVE_BLOCK: u32 = 110;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descent {
    /// From a removed line that has most of its terms.
    Resembles,
    /// Its value stood in an expression.
    Extracted,
    /// From a line that is still there.
    Copied,
}

struct RemovedLine {
    donor: Option<usize>,
    line: u32,
    terms: Vec<Term>,
}

/// The code lines that a change removed, from all of its files.
#[derive(Default)]
pub(super) struct Removed {
    lines: Vec<RemovedLine>,
    by_key: FxHashMap<u64, Vec<usize>>,
}

impl Removed {
    fn add(&mut self, donor: Option<usize>, source: &Source, ranges: &[Range<u32>]) {
        for line in ranges.iter().cloned().flatten() {
            let terms = terms_on(source, line);
            for term in
                terms.iter().filter(|term| term.is_name() || term.is_literal() || term.sort == Sort::Truth)
            {
                self.by_key.entry(term.key).or_default().push(self.lines.len());
            }
            self.lines.push(RemovedLine { donor, line, terms });
        }
    }

    fn with(&self, term: &Term) -> &[usize] {
        self.by_key.get(&term.key).filter(|lines| lines.len() <= MAX_POSTINGS).map_or(&[], Vec::as_slice)
    }
}

fn terms_on(source: &Source, line: u32) -> Vec<Term> {
    terms_in(source, &source.bytes_of(&(line..line + 1)))
}

fn context_of(source: &Source, line: u32) -> Vec<Term> {
    let telling = |line: u32| Some(terms_on(source, line)).filter(|terms| !terms.is_empty());
    let reach = 10 * CONTEXT_LINES as u32;
    let above = (line.saturating_sub(reach)..line).rev().filter_map(telling).take(CONTEXT_LINES);
    let below = (line + 1..source.line_count().min(line + reach)).filter_map(telling).take(CONTEXT_LINES);
    above.chain(below).flatten().collect()
}

/// The weight of the terms that both have, and the share of all weight that this is.
fn likeness(a: &[Term], b: &[Term]) -> (f32, f32) {
    let weight = |term: &Term| {
        term.weight() * if matches!(term.sort, Sort::Type | Sort::Qualifier) { 0.5 } else { 1.0 }
    };
    let mut free: Vec<&Term> = b.iter().collect();
    let mut shared = 0.0;
    for term in a {
        if let Some(at) = free.iter().position(|other| other.key == term.key) {
            shared += (weight(term) + weight(free.swap_remove(at))) / 2.0;
        }
    }
    (shared, 2.0 * shared / a.iter().chain(b).map(weight).sum::<f32>().max(1.0))
}

fn has_part(long: &[u8], short: &[u8]) -> bool {
    short.len() >= 4 && long.windows(short.len()).any(|part| part.eq_ignore_ascii_case(short))
}

/// As [`likeness`], where a name also matches one that it is a part of.
fn likeness_with_names((new, own): (&Source, &[Term]), (old, other): (&Source, &[Term])) -> (f32, f32) {
    let mut own = own.to_vec();
    for term in
        own.iter_mut().filter(|term| term.is_name() && other.iter().all(|known| known.key != term.key))
    {
        let name = new.slice(&term.bytes);
        let is_akin = |known: &&Term| {
            known.sort == term.sort
                && (has_part(name, old.slice(&known.bytes)) || has_part(old.slice(&known.bytes), name))
        };
        term.key = other.iter().find(is_akin).map_or(term.key, |known| known.key);
    }
    likeness(&own, other)
}

/// Whether both lines call something with the same first arguments, of which one is a value.
fn is_same_call(a: &[Term], b: &[Term]) -> bool {
    let arguments = |terms: &[Term]| -> Vec<(u64, bool)> {
        let after_callee = terms.iter().skip_while(|term| term.sort != Sort::Callee).skip(1);
        after_callee.map(|term| (term.key, term.is_literal() || term.sort == Sort::Truth)).collect()
    };
    let (own, other) = (arguments(a), arguments(b));
    let shared = own.len().min(other.len());
    own[..shared] == other[..shared] && own[..shared].iter().any(|&(_, is_value)| is_value)
}

impl Comparison {
    /// Call it after [`Self::origin`], for a span that seems written or much edited. In the second case, only a
    /// line that is more like it than its `known` origin counts.
    pub fn forebear(&self, span: &Span, known: &Origin, donors: ReadDonors) -> Option<(Descent, Origin)> {
        let own = terms_in(&self.new, &span.bytes);
        if own.is_empty() || self.new.language().is_document() || self.new.is_preamble(span.line) {
            return None;
        }
        let origin = |donor, span| Origin { fate: LineFate::Edited, donor, spans: vec![span] };
        let old = self.source_of(known.donor);
        let known_terms: Vec<Term> = known.spans.iter().flat_map(|span| terms_in(old, &span.bytes)).collect();
        let to_beat = likeness_with_names((&self.new, &own), (old, &known_terms)).1;
        let scope =
            if known.donor.is_none() && to_beat >= PLAINLY_EDITED { Scope::File } else { Scope::Change };
        let removed = self.removed_terms(scope, donors);
        if let Some((donor, line)) = self.resembling(span, &own, removed, to_beat) {
            return Some((Descent::Resembles, origin(donor, self.source_of(donor).span(line))));
        }
        if !known.spans.is_empty() {
            return None;
        }
        let extracted = self.value_in_use(&own, removed).map(|found| (Descent::Extracted, found));
        let copied = || Some((Descent::Copied, self.original(span, self.donors(scope, donors).len())?));
        extracted.or_else(copied).map(|(descent, (donor, span))| (descent, origin(donor, span)))
    }

    fn removed_terms(&self, scope: Scope, donors: ReadDonors) -> &Removed {
        self.removed_terms[scope as usize].get_or_init(|| {
            let mut removed = Removed::default();
            removed.add(None, &self.old, &removed_lines(&self.hunks));
            for (at, donor) in self.donors(scope, donors).iter().enumerate() {
                if !donor.is_distant && !donor.old.language().is_document() {
                    removed.add(Some(at), &donor.old, &donor.removed);
                }
            }
            removed
        })
    }

    fn resembling(
        &self,
        span: &Span,
        own: &[Term],
        removed: &Removed,
        to_beat: f32,
    ) -> Option<(Option<usize>, u32)> {
        let mut candidates: FxHashSet<usize> = own
            .iter()
            .filter(|term| term.sort != Sort::Truth)
            .flat_map(|term| removed.with(term))
            .copied()
            .collect();
        // The lines that it took the place of may have other names in all of it.
        let replaced = self
            .hunks
            .iter()
            .find(|hunk| hunk.after.contains(&span.line) && hunk.before.len() <= MAX_REPLACED)
            .map_or(0..0, |hunk| hunk.before.clone());
        let first = removed.lines.partition_point(|own| own.donor.is_none() && own.line < replaced.start);
        let in_place = first..first + replaced.len();
        candidates.extend(in_place.clone());
        let is_stock = self.new.copies_of(span.line) > 2
            || matches!(self.new.line(span.line).trim_ascii_start(), [b'@', ..] | [b'#', b'[', ..] if own.len() == 1);
        let (mut context, mut best) = (None, None::<(f32, usize)>);
        for at in candidates {
            let RemovedLine { donor, line, terms } = &removed.lines[at];
            let (shared, share) = match in_place.contains(&at) {
                true if is_same_call(own, terms) => (7.0, likeness(own, terms).1.max(0.75)),
                true => likeness_with_names((&self.new, own), (&self.old, terms)),
                false => likeness(own, terms),
            };
            if share < 0.35 || (to_beat > 0.0 && share < to_beat + 0.15) {
                continue;
            }
            let context = context.get_or_insert_with(|| context_of(&self.new, span.line));
            let around = likeness(context, &context_of(self.source_of(*donor), *line)).1;
            // The less the line says by itself, the more its neighbours must agree.
            let needed = match shared {
                _ if is_stock => (share + 0.35).max(1.15),
                20.0.. => 0.75,
                7.0.. => 0.9,
                _ => 1.15,
            };
            let score = share
                + around
                + if in_place.contains(&at) {
                    0.15
                } else if donor.is_some() {
                    -0.1
                } else {
                    0.0
                };
            if score >= needed && best.is_none_or(|best| (score, at) > best) {
                best = Some((score, at));
            }
        }
        best.map(|(_, at)| (removed.lines[at].donor, removed.lines[at].line))
    }

    /// For `NAME = value`: the value on a removed line, where the name now stands in its place.
    fn value_in_use(&self, own: &[Term], removed: &Removed) -> Option<(Option<usize>, Span)> {
        let mut parts = own.iter().filter(|term| term.sort != Sort::Type);
        let name = parts.next().filter(|term| matches!(term.sort, Sort::Constant | Sort::Variable))?;
        let is_value =
            |term: &&Term| term.is_literal() || (term.sort == Sort::Truth && name.sort == Sort::Constant);
        let value = parts.filter(is_value).max_by_key(|term| term.bytes.len())?;
        let is_argument = self.new.bytes()[name.bytes.end as usize..].starts_with(b"=")
            && self.new.bytes()[value.bytes.end as usize..].starts_with(b",");
        if is_argument || own.iter().any(|term| term.sort == Sort::Comparison) {
            return None;
        }
        let spelled = self.new.slice(&name.bytes);
        removed.with(value).iter().map(|&at| &removed.lines[at]).find_map(
            |RemovedLine { donor, line, terms }| {
                let now = self.donors.get(*donor).and_then(|own| own.new.as_ref()).unwrap_or(&self.new);
                let takes_its_place = |at: usize| {
                    let mut with_value = terms_on(now, now.lines_of(&(at as u32..at as u32 + 1)).start);
                    with_value
                        .iter_mut()
                        .filter(|term| term.key == name.key)
                        .for_each(|term| *term = value.clone());
                    (at as u32 != name.bytes.start || donor.is_some())
                        && likeness(&with_value, terms).1 >= 0.7
                };
                let bytes = terms.iter().find(|term| term.key == value.key)?.bytes.clone();
                // `delay := 100` may have become `defaultDelay = 100`.
                let was_variable = matches!(&terms[..], [old, _] if old.is_name() && has_part(spelled, self.source_of(*donor).slice(&old.bytes)));
                (was_variable || memchr::memmem::find_iter(now.bytes(), spelled).take(50).any(takes_its_place))
                    .then_some((*donor, Span { line: *line, bytes }))
            },
        )
    }

    /// The one old line that a distinctive line repeats. It is distinctive by itself, or with the lines around it.
    fn original(&self, span: &Span, donors: usize) -> Option<(Option<usize>, Span)> {
        let weight = |line: u32| {
            lexer::weight(&self.new.tokens(Layer::Code)[self.new.tokens_on(Layer::Code, &(line..line + 1))])
        };
        let tokens =
            &self.new.tokens(Layer::Code)[self.new.tokens_on(Layer::Code, &(span.line..span.line + 1))];
        if !tokens.iter().any(|token| token.class == Class::Word) {
            return None;
        }
        let own = self.new.line_hashes();
        let is_deciding = terms_on(&self.new, span.line)
            .iter()
            .any(|term| term.is_literal() || matches!(term.sort, Sort::Comparison | Sort::Logic));
        let sources = std::iter::once(None).chain((0..donors).map(Some));
        let mut found = Vec::new();
        for donor in sources {
            let old = self.source_of(donor).line_hashes();
            for at in (0..old.len()).filter(|&at| old[at] == own[span.line as usize]).take(20) {
                let (line, same) = (span.line as usize, |&(a, b): &(usize, usize)| own[a] == old[b]);
                let above = (0..line).rev().zip((0..at).rev()).take_while(same).take(8);
                let below = (line + 1..own.len()).zip(at + 1..old.len()).take_while(same).take(8);
                found.push((
                    above.chain(below).map(|(line, _)| weight(line as u32)).sum::<u32>(),
                    donor,
                    at as u32,
                ));
            }
        }
        found.sort_by_key(|&(around, ..)| std::cmp::Reverse(around));
        let &(around, donor, line) = found.first()?;
        let is_alone = found.len() == 1 && is_deciding && weight(span.line) >= DISTINCTIVE;
        let is_in_block = around + weight(span.line) >= DISTINCTIVE_BLOCK && found.len() <= 3;
        (is_alone || is_in_block).then(|| (donor, self.source_of(donor).span(line)))
    }
}
