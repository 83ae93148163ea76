//! What a whole change says of one name: that it took another's place, or stands for a value.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::donors::Scope;
use super::terms::{Sort, Term, name_key, read_terms};
use super::{Comparison, Donor, ReadDonors};
use crate::Source;
use crate::lexer::{Class, Layer};

/// What the whole change did to the file's names.
#[derive(Default)]
pub(super) struct NameCounts(FxHashMap<u64, (u32, u32)>);

impl NameCounts {
    fn of(old: &Source, new: &Source) -> Self {
        let mut counts = Self::default();
        for (source, is_new) in [(old, false), (new, true)] {
            for token in source.tokens(Layer::Code).iter().filter(|token| token.class == Class::Word) {
                let (before, after) =
                    counts.0.entry(name_key(source.slice(&(token.start..token.end)))).or_default();
                *(if is_new { after } else { before }) += 1;
            }
        }
        counts
    }

    fn get(&self, term: &Term) -> (u32, u32) {
        self.0.get(&term.key).copied().unwrap_or_default()
    }
}

/// Whether one name is the other with a prefix or a suffix, as `uv__close` is to `close`.
fn is_longer_form(a: &[u8], b: &[u8]) -> bool {
    let letters = |name: &[u8]| {
        name.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase).collect::<Vec<u8>>()
    };
    let (a, b) = (letters(a), letters(b));
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.len() >= 4
        && long.ends_with(&short)
        && !matches!(&long[..long.len() - short.len()], b"un" | b"no" | b"not" | b"non" | b"dis")
}

impl Comparison {
    /// Whether a name in `source` is defined as a value, there or else on the same `side` of another file of the change.
    /// For a constant that the file only uses, we take it so.
    pub(super) fn stands_for(
        &self,
        (source, name): (&Source, &Term),
        value: &Term,
        side: fn(&Donor) -> Option<&Source>,
        donors: ReadDonors,
    ) -> bool {
        let defines = |file: &Source| defines(file, source.slice(&name.bytes), name, value);
        let others = || self.donors(Scope::Change, donors).iter().filter_map(side);
        name.is_name()
            && defines(source).unwrap_or_else(|| {
                name.sort == Sort::Constant || others().any(|other| defines(other) == Some(true))
            })
    }

    /// A variable that the change hands on from call to call.
    pub(super) fn is_threaded(&self, term: &Term) -> bool {
        let (before, after) = self.name_counts().get(term);
        term.sort == Sort::Variable && after >= before + 3
    }

    /// One quoted word that took another's place all through the file, as when a setting gets another name.
    pub(super) fn is_new_key(&self, old: &Source, gone: &[Term], came: &[Term]) -> bool {
        let [gone, came] =
            [gone, came].map(|terms| terms.iter().filter(|term| term.is_literal()).collect::<Vec<_>>());
        let ([gone], [came]) = (&gone[..], &came[..]) else { return false };
        let count = |source: &Source, text: &[u8]| memchr::memmem::find_iter(source.bytes(), text).count();
        let (was, is) = (old.slice(&gone.bytes), self.new.slice(&came.bytes));
        let is_key = matches!(self.new.bytes()[..came.bytes.start as usize], [.., b'[' | b':'])
            && came.sort == Sort::Text;
        is_key && count(old, was) >= count(&self.new, was) + 2 && count(&self.new, is) >= count(old, is) + 2
    }

    fn name_counts(&self) -> &NameCounts {
        self.names.get_or_init(|| NameCounts::of(&self.old, &self.new))
    }

    /// A substitution that the change repeats, or one of a variable by a name that was free.
    pub(super) fn is_rename(
        &self,
        (source, old): (&Source, &Term),
        new: &Term,
        is_from_elsewhere: bool,
        donors: ReadDonors,
    ) -> bool {
        if !old.is_name() || !new.is_name() {
            // An atom names a thing as often as it is a value.
            let (was, is) = (source.slice(&old.bytes), self.new.slice(&new.bytes));
            let are_atoms = [(old, was), (new, is)]
                .iter()
                .all(|(term, text)| term.sort == Sort::Text && text[0].is_ascii_alphabetic());
            return are_atoms && is_longer_form(was, is) && self.name_counts().get(new).1 >= 2;
        }
        let counts = self.name_counts();
        let ((old_before, old_after), (new_before, new_after)) = (counts.get(old), counts.get(new));
        let is_repeated = old_before >= old_after + 2 && new_after >= new_before + 2;
        let is_replaced = old_after == 0 && new_before == 0;
        let is_local = old.sort != Sort::Callee && old.sort != Sort::Constant && old.sort == new.sort;
        let (was, is) = (source.slice(&old.bytes), self.new.slice(&new.bytes));
        (is_repeated && (is_replaced || old_before >= old_after + 3 || is_local))
            || (is_local && is_from_elsewhere)
            || is_longer_form(was, is)
            || (is_replaced
                && (self.has_new_prefix(source, was, is) || self.is_replaced_elsewhere(was, is, donors)))
    }

    /// Whether two names differ only in a prefix that the whole file gave up, as when a project takes another name.
    fn has_new_prefix(&self, before: &Source, old: &[u8], new: &[u8]) -> bool {
        let end = |name: &[u8]| memchr::memchr(b'_', name).map(|at| at + 1);
        end(old).zip(end(new)).is_some_and(|(old_end, new_end)| {
            let count = |source: &Source| {
                memchr::memmem::find_iter(
                    &source.bytes().to_ascii_lowercase(),
                    &old[..old_end].to_ascii_lowercase(),
                )
                .count()
            };
            old[old_end..] == new[new_end..] && count(before) >= 3 && count(&self.new) == 0
        })
    }

    /// Whether another file of the change lost the one name and gained the other.
    fn is_replaced_elsewhere(&self, old: &[u8], new: &[u8], donors: ReadDonors) -> bool {
        let has = |source: &Source, name: &[u8]| memchr::memmem::find(source.bytes(), name).is_some();
        self.donors(Scope::Change, donors).iter().any(|donor| {
            donor.new.as_ref().is_some_and(|now| {
                has(&donor.old, old) && has(now, new) && !(has(&donor.old, new) && has(now, old))
            })
        })
    }
}

/// Whether a line that starts with the name has the value. `None` if no such line has any.
fn defines(source: &Source, spelled: &[u8], name: &Term, value: &Term) -> Option<bool> {
    let mut lines: Vec<Range<u32>> = memchr::memmem::find_iter(source.bytes(), spelled)
        .take(50)
        .map(|at| source.lines_of(&(at as u32..at as u32 + 1)))
        .collect();
    lines.dedup();
    let mut is_declared = false;
    for line in lines {
        let mut terms = read_terms(source, &source.bytes_of(&line)).filter(|term| term.sort != Sort::Type);
        let is_the_use = |first: &Term| std::ptr::eq(source.slice(&first.bytes), spelled);
        if terms.next().is_some_and(|first| first.key == name.key && !is_the_use(&first)) {
            for term in terms {
                if term.key == value.key {
                    return Some(true);
                }
                is_declared |= term.is_literal();
            }
        }
    }
    is_declared.then_some(false)
}
