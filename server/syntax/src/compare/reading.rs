//! What an edit did to a line's meaning, going by the change alone.

use std::ops::Range;

use super::forms::{chooses, exits_at, grouping, is_label};
use super::terms::{Sort, Term, branches, evaluated, read_terms, terms_in};
use super::{Comparison, Origin, ReadDonors};
use crate::lexer::Layer;
use crate::{Source, Span};

/// From what surely leaves the meaning alone to what surely changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Respelled,
    Retyped,
    Renamed,
    /// A part of it went into a variable, a constant or a function.
    Extracted,
    Inlined,
    /// Names came or went around a literal or a comparison that stayed.
    Reworked,
    /// It gained or lost a call or an argument.
    Wrapped,
    /// One name took the place of another, or two changed places.
    OtherName,
    /// Its condition was turned round, as it is for an early return.
    Inverted,
    /// A string has other spaces.
    Respaced,
    OtherLogic,
    /// Another literal, or a further condition.
    OtherValue,
}

/// What an edit meant, and by which names and literals.
pub struct Edit {
    pub reading: Reading,
    /// Each as a key that holds in every version.
    pub came: Vec<u64>,
    pub gone: Vec<u64>,
}

/// How far from an edit its parts are looked for.
const NEARBY_LINES: u32 = 25;

/// Of the terms that went and came, each pair is looked up in the file. Only a minified line has more.
const MAX_PAIRS: usize = 200;

/// Removes from both lists the pairs that `belong` together, and says whether there were any.
fn pair_off(gone: &mut Vec<Term>, came: &mut Vec<Term>, belong: impl Fn(&Term, &Term) -> bool) -> bool {
    let count = gone.len();
    gone.retain(|old| came.iter().position(|new| belong(old, new)).map(|at| came.remove(at)).is_none());
    gone.len() < count
}

fn drop_all(terms: &mut Vec<Term>, is_dropped: impl Fn(&Term) -> bool) -> bool {
    let count = terms.len();
    terms.retain(|term| !is_dropped(term));
    terms.len() < count
}

/// Without the operators at its ends that join a line to the next, which belong to what they bring in.
fn without_joints(mut terms: Vec<Term>) -> Vec<Term> {
    let is_joint = |term: &Term| term.sort == Sort::Logic && !term.is_negation();
    terms.pop_if(|last| is_joint(last));
    terms.drain(..usize::from(terms.first().is_some_and(is_joint)));
    terms
}

/// Whether the strings that went and came are the same but for their spaces.
fn differ_in_spacing(old: &Source, gone: &[Term], new: &Source, came: &[Term]) -> bool {
    let unspaced = |source: &Source, terms: &[Term]| -> Vec<u8> {
        terms
            .iter()
            .flat_map(|term| source.slice(&term.bytes))
            .copied()
            .filter(|byte| *byte != b' ')
            .collect()
    };
    unspaced(old, gone) == unspaced(new, came)
}

/// Whether there are some, and the lines have each of them.
fn are_all_on(terms: &[Term], source: &Source, lines: Vec<u32>) -> bool {
    let mut wanted: Vec<u64> = terms.iter().map(|term| term.key).collect();
    let mut found =
        lines.into_iter().flat_map(|line| read_terms(source, &source.bytes_of(&(line..line + 1))));
    !wanted.is_empty()
        && found.any(|term| {
            wanted.retain(|&key| key != term.key);
            wanted.is_empty()
        })
}

fn near(line: u32) -> Range<u32> {
    line.saturating_sub(NEARBY_LINES)..line + NEARBY_LINES
}

fn within(lines: &Range<u32>, bounds: &Range<u32>) -> Range<u32> {
    lines.start.max(bounds.start)..lines.end.min(bounds.end)
}

impl Comparison {
    pub(super) fn source_of(&self, donor: Option<usize>) -> &Source {
        self.donors.get(donor).map_or(&self.old, |donor| &donor.old)
    }

    /// For a span that was edited from its `origin`.
    pub fn edit(&self, span: &Span, origin: &Origin, donors: ReadDonors) -> Edit {
        let mut unpaired = (Vec::new(), Vec::new());
        // A span may be a part of its line, while an edit's origin is all of the old one.
        let line = self.new.span(span.line);
        let reading = self.reading(&line, origin, donors, &mut unpaired);
        let is_beside = |term: &Term| !span.bytes.contains(&term.bytes.start);
        let reading = if !unpaired.1.is_empty() && unpaired.1.iter().all(is_beside) {
            reading.min(Reading::Reworked)
        } else {
            reading
        };
        let keys = |terms: Vec<Term>| {
            terms.iter().filter(|term| term.is_name() || term.is_literal()).map(|term| term.key).collect()
        };
        Edit { reading, gone: keys(unpaired.0), came: keys(unpaired.1) }
    }

    /// A span that is a part of its line, such as one parameter, goes on as that part of the old line if it is still there.
    pub fn narrowed(&self, span: &Span, origin: &Origin) -> Option<Origin> {
        let [whole] = &origin.spans[..] else { return None };
        let untyped = |source: &Source, bytes: &Range<u32>| {
            let mut terms = terms_in(source, bytes);
            terms.retain(|term| term.sort != Sort::Type);
            terms
        };
        let (own, old) =
            (untyped(&self.new, &span.bytes), untyped(self.source_of(origin.donor), &whole.bytes));
        let is_part = own.len() >= 2 && own.len() < untyped(&self.new, &self.new.span(span.line).bytes).len();
        let is_same = |terms: &&[Term]| terms.iter().map(|term| term.key).eq(own.iter().map(|term| term.key));
        let found: Vec<&[Term]> = old.windows(own.len().max(1)).filter(is_same).collect();
        let [[first, .., last]] = found[..] else { return None };
        let spans = vec![Span { line: whole.line, bytes: first.bytes.start..last.bytes.end }];
        is_part.then_some(Origin { spans, ..*origin })
    }

    /// Leaves in `unpaired` the terms that went and came, but for those that were renamed.
    fn reading(
        &self,
        span: &Span,
        origin: &Origin,
        donors: ReadDonors,
        unpaired: &mut (Vec<Term>, Vec<Term>),
    ) -> Reading {
        let old = self.source_of(origin.donor);
        if self.new.language().is_document() || self.new.tokens_in(Layer::Code, &span.bytes).is_empty() {
            return Reading::OtherValue;
        }
        let before =
            without_joints(origin.spans.iter().flat_map(|span| terms_in(old, &span.bytes)).collect());
        let after = without_joints(terms_in(&self.new, &span.bytes));
        let was_test = before.iter().any(|term| matches!(term.sort, Sort::Comparison | Sort::Logic))
            || origin.spans.iter().any(|part| branches(old, &old.span(part.line).bytes));
        // A condition that was made of a plain statement has only names in common with it.
        if !was_test
            && self.new.line(span.line).trim_ascii_start().starts_with(b"if")
            && branches(&self.new, &span.bytes)
        {
            return Reading::OtherValue;
        }
        let has_subject = |term: &Term| (term.is_name() || term.is_literal()) && term.sort != Sort::Qualifier;
        let is_kept = |term: &Term| before.iter().any(|own| own.key == term.key);
        // Another test in the same place, with nothing but `return` or the like in common.
        let is_other_test = was_test
            && before
                .iter()
                .filter(|term| has_subject(term))
                .count()
                .abs_diff(after.iter().filter(|term| has_subject(term)).count())
                > 1
            && !after.iter().any(|term| has_subject(term) && is_kept(term))
            && branches(&self.new, &span.bytes);
        let (mut gone, mut came) = (before.clone(), after.clone());
        pair_off(&mut gone, &mut came, |old, new| old.key == new.key);
        if gone.is_empty() && came.is_empty() {
            let names = |terms: &[Term]| {
                terms
                    .iter()
                    .filter(|term| !matches!(term.sort, Sort::Type | Sort::Comparison))
                    .map(|term| term.key)
                    .collect::<Vec<_>>()
            };
            return match () {
                () if grouping(old, &before) != grouping(&self.new, &after) => Reading::OtherLogic,
                () if names(&before) != names(&after) => Reading::OtherName,
                () => Reading::Respelled,
            };
        }
        if gone.iter().any(|term| term.sort == Sort::Number) && evaluated(&before) == evaluated(&after) {
            return Reading::Respelled;
        }
        let mut reading = Reading::Respelled;
        let mut note =
            |found: bool, as_what: Reading| reading = if found { reading.max(as_what) } else { reading };
        let is_type = |term: &Term| term.sort == Sort::Type;
        note(drop_all(&mut gone, is_type) | drop_all(&mut came, is_type), Reading::Retyped);
        note(
            pair_off(&mut gone, &mut came, |a, b| {
                self.is_rename((old, a), b, origin.donor.is_some(), donors)
            }),
            Reading::Renamed,
        );
        *unpaired = (gone.clone(), came.clone());
        // Another constant has the same value, or has taken over this one's place in a list.
        let is_first = |terms: &[Term], all: &[Term]| {
            terms
                .first()
                .zip(all.first())
                .is_some_and(|(a, b)| a.bytes == b.bytes && a.sort == Sort::Constant)
        };
        if is_first(&gone, &before)
            && is_first(&came, &after)
            && memchr::memmem::find(self.new.bytes(), old.slice(&gone[0].bytes)).is_some()
        {
            return Reading::OtherValue;
        }
        let is_few = gone.len() * came.len() <= MAX_PAIRS;
        let is_defined = |name: &Term, value: &Term| {
            is_few && self.stands_for((&self.new, name), value, |donor| donor.new.as_deref(), donors)
        };
        let was_defined = |name: &Term, value: &Term| {
            is_few && self.stands_for((old, name), value, |donor| Some(&donor.old), donors)
        };
        note(
            pair_off(&mut gone, &mut came, |old, new| old.is_literal() && is_defined(new, old)),
            Reading::Extracted,
        );
        note(
            pair_off(&mut gone, &mut came, |old, new| new.is_literal() && was_defined(old, new)),
            Reading::Inlined,
        );
        let is_swap = |sort: Sort| {
            gone.iter().any(|term| term.sort == sort) && came.iter().any(|term| term.sort == sort)
        };
        let swaps_value = [Sort::Number, Sort::Text, Sort::Truth].into_iter().any(is_swap);
        let is_exchange =
            (!gone.is_empty() && !came.is_empty()) || gone.iter().chain(&came).any(|term| !term.is_name());
        let may_have_moved = is_exchange && !swaps_value;
        // The rest of a line that was split or joined, or of an expression that got a name, is on the lines around.
        if may_have_moved && are_all_on(&gone, &self.new, self.written_near(span)) {
            note(true, Reading::Extracted);
            gone.clear();
            drop_all(&mut came, Term::is_name);
        } else if may_have_moved && are_all_on(&came, old, self.removed_near(origin)) {
            note(true, Reading::Inlined);
            came.clear();
            drop_all(&mut gone, Term::is_name);
        }
        let is_qualifier = |term: &Term| term.sort == Sort::Qualifier;
        note(drop_all(&mut gone, is_qualifier) | drop_all(&mut came, is_qualifier), Reading::Renamed);

        let left = || gone.iter().chain(&came);
        let has_stayed = |test: fn(&Term) -> bool| {
            after.iter().any(|term| test(term) && came.iter().all(|own| own.key != term.key))
        };
        let is_carried = has_stayed(Term::is_literal)
            || (has_stayed(|term| term.sort == Sort::Comparison)
                && has_stayed(|term| matches!(term.sort, Sort::Constant | Sort::Truth)));
        let is_logic = |term: &Term| !term.is_name() && term.sort != Sort::Flow;
        let adds_condition =
            gone.is_empty() && came.iter().any(|term| term.sort == Sort::Logic && !term.is_negation());
        let is_constant = |term: &Term| term.sort == Sort::Constant;
        let is_turned_round =
            |term: &Term| term.is_negation() || left().any(|other| other.is_opposite_of(term));
        // A label compares, though it has neither the operator nor the subject.
        let is_now_or_was_label =
            is_label(&self.new, span.line) != origin.spans.iter().any(|part| is_label(old, part.line));
        match () {
            () if swaps_value && differ_in_spacing(old, &gone, &self.new, &came) => Reading::Respaced,
            () if is_now_or_was_label
                && is_carried
                && !swaps_value
                && left().all(|term| term.is_name() || term.is_negation()) =>
            {
                Reading::Reworked
            }
            () if chooses(&self.new, span.line) && !was_test && !came.is_empty() => Reading::OtherValue,
            () if swaps_value && self.is_new_key(old, &gone, &came) => Reading::OtherName,
            () if swaps_value => Reading::OtherValue,
            () if is_other_test && left().any(|term| term.sort == Sort::Comparison) => Reading::OtherValue,
            () if adds_condition => Reading::OtherValue,
            () if left().any(is_turned_round)
                && left()
                    .all(|term| is_turned_round(term) || term.sort == Sort::Logic || !is_logic(term)) =>
            {
                let is_early_exit = origin
                    .spans
                    .last()
                    .is_some_and(|last| exits_at(old, last.line) != exits_at(&self.new, span.line));
                let has_same_operands = left().all(|term| !term.is_name());
                if is_early_exit && has_same_operands { Reading::Reworked } else { Reading::Inverted }
            }
            () if is_carried
                && left().any(is_logic)
                && left().all(|term| !is_logic(term) || term.is_literal()) =>
            {
                Reading::Wrapped
            }
            () if left().any(is_logic) => Reading::OtherLogic,
            () if left().next().is_none() => reading,
            () if gone.iter().any(is_constant) && came.iter().any(is_constant) => Reading::OtherLogic,
            () if is_carried => Reading::Reworked,
            () if gone.is_empty() && came.iter().all(|term| self.is_threaded(term)) => Reading::Reworked,
            () if gone.is_empty() || came.is_empty() => Reading::Wrapped,
            () => Reading::OtherName,
        }
    }

    /// The other lines that the change wrote near a span.
    fn written_near(&self, span: &Span) -> Vec<u32> {
        let written = self.hunks.iter().flat_map(|hunk| within(&hunk.after, &near(span.line)));
        written.filter(|&line| line != span.line).collect()
    }

    /// The other lines that it removed near an origin.
    fn removed_near(&self, origin: &Origin) -> Vec<u32> {
        let around = origin.spans.first().map_or(0..0, |span| near(span.line));
        let mut removed: Vec<u32> = match origin.donor {
            Some(_) => around.collect(),
            None => self.hunks.iter().flat_map(|hunk| within(&hunk.before, &around)).collect(),
        };
        removed.retain(|&line| origin.spans.iter().all(|span| span.line != line));
        removed
    }
}
