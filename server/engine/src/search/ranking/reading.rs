//! Signals from reading the best files: in which function and on which line the query's words meet.

use std::ops::Range;

use postil_syntax::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::{Sought, SoughtTerms};
use super::{Ranked, scale};
use crate::base::{Result, words};
use crate::index::{CodeIndex, SymbolRow, spread};
use crate::search::clues::{Shingles, identifiers};
use crate::search::query::Query;
use crate::search::signals::FileSignals;

/// Lines outside any symbol are judged in stretches of this length, which BM25 also takes for a function's usual one.
const STRETCH: u32 = 30;
/// A word in a function's name counts as if its body had it this often.
const NAME_WEIGHT: f32 = 3.0;
const FILES_PER_CORE: usize = 4;

/// Where a file matches best.
pub(crate) struct Spot {
    pub source: Source,
    /// From 0.
    pub line: u32,
    pub symbol: Option<SymbolRow>,
}

/// What an identifier holds of the query.
#[derive(Default)]
struct Word {
    /// Places in [`Reader::terms`].
    terms: Vec<usize>,
    /// Its place among the query's names from code.
    name: Option<usize>,
}

/// Splitting and stemming are slow, and a file has the same names again and again.
type Words = FxHashMap<Box<[u8]>, Word>;

/// A symbol without those inside it, or a stretch of lines.
#[derive(Default)]
struct Passage {
    lines: u32,
    counts: FxHashMap<usize, f32>,
    /// BM25 for the title, for the whole text, and for its sentences.
    scores: [f32; 3],
    /// How well its symbol's name fits the title, from 0 to 1.
    name_fit: f32,
    is_test: bool,
}

/// A line that has some of the query.
struct Line {
    number: u32,
    terms: Vec<usize>,
    shingles: u32,
}

/// What files have in common says little, so these are weighed once all have been read.
#[derive(Default)]
struct Held {
    defined: FxHashSet<usize>,
    names: FxHashSet<usize>,
    shingles: FxHashSet<u64>,
}

/// What one file gave.
struct Reading {
    signals: FileSignals,
    is_quoted: bool,
    /// As in [`Spot`].
    line: u32,
    symbol: Option<SymbolRow>,
    held: Held,
}

pub(super) struct Reader<'a> {
    query: &'a Query,
    /// Sorted by term.
    terms: Vec<(&'a str, &'a Sought)>,
    /// Sorted by name, with whether the title has each.
    names: Vec<(&'a str, bool)>,
    /// Empty for a report, whose terms are too many for this to rule out much.
    openings: &'a [String],
    shingles: FxHashSet<u64>,
    /// The rarity of all of the title's terms that some file has.
    title_weight: f32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(query: &'a Query, sought: &'a SoughtTerms) -> Self {
        Self {
            terms: sought.iter().map(|(term, own)| (term.as_str(), own)).collect(),
            names: query.clues.names.iter().map(|(name, &in_title)| (name.as_str(), in_title)).collect(),
            openings: if query.is_report() { &[] } else { query.openings() },
            shingles: query.clues.shingles.iter().copied().collect(),
            title_weight: sought
                .iter()
                .filter(|(term, _)| query.has_term(term))
                .map(|(_, own)| own.rarity)
                .sum::<f32>()
                .max(0.1),
            query,
        }
    }

    #[tracing::instrument(name = "reading", level = "debug", skip_all)]
    pub(super) fn add(&self, code: &CodeIndex, files: &mut [Ranked]) -> Result<()> {
        let load = |Ranked { document, .. }: &Ranked| {
            code.repo.engine.limits.check()?;
            Ok((code.text_of(document), code.repo.index()?.symbols(document.id)?))
        };
        let texts = files.iter().map(load).collect::<Result<Vec<_>>>()?;
        let readings =
            spread(files.len(), FILES_PER_CORE, |at| self.read(&files[at], &texts[at].0, &texts[at].1));
        let mut held = Vec::new();
        for ((file, (source, _)), reading) in files.iter_mut().zip(texts).zip(readings) {
            (file.signals, file.is_quoted) = (reading.signals, reading.is_quoted);
            file.spot = Some(Box::new(Spot { source, line: reading.line, symbol: reading.symbol }));
            held.push(reading.held);
        }
        let share = |has: &dyn Fn(&Held) -> bool| 1.0 / held.iter().filter(|other| has(other)).count() as f32;
        for (Ranked { signals, .. }, own) in files.iter_mut().zip(&held) {
            for name in &own.defined {
                let share = share(&|other| other.defined.contains(name));
                signals.title_defined = signals.title_defined.max(share * f32::from(self.names[*name].1));
                signals.text_defined += share;
            }
            signals.text_defined = signals.text_defined.ln_1p();
            signals.exact_names =
                own.names.iter().map(|name| share(&|other| other.names.contains(name))).sum::<f32>().ln_1p();
            signals.shingles = own
                .shingles
                .iter()
                .map(|hash| share(&|other| other.shingles.contains(hash)))
                .sum::<f32>()
                .ln_1p();
        }
        scale(files, |s| &mut s.best_function);
        scale(files, |s| &mut s.text_function);
        scale(files, |s| &mut s.text_functions);
        scale(files, |s| &mut s.prose_function);
        Ok(())
    }

    fn read(&self, file: &Ranked, source: &Source, symbols: &[SymbolRow]) -> Reading {
        let (mut held, words, owners) = (Held::default(), &mut Words::default(), owners_of(source, symbols));
        let lines = self.matching_lines(source, words, &mut held);
        let in_path = self.terms_in(file.document.path.as_bytes(), words);
        let mut passages = self.passages(symbols, &owners, &lines, &in_path, words, &mut held);
        // Zig and Rust keep tests beside the code.
        if !self.query.has_term("test") && file.signals.is_test == 0.0 {
            lower_tests(symbols, &mut passages);
        }
        passages.iter_mut().for_each(|passage| self.score(passage));

        let best = |of: fn(&Passage) -> f32| passages.iter().map(of).fold(0.0, f32::max);
        let mut signals = file.signals.clone();
        (signals.best_function, signals.text_function) =
            (best(|own| own.scores[0]), best(|own| own.scores[1]));
        signals.prose_function = best(|own| own.scores[2]);
        let likeliest =
            passages.iter().max_by(|a, b| a.scores.iter().sum::<f32>().total_cmp(&b.scores.iter().sum()));
        signals.function_size = likeliest.map_or(0.0, |own| (own.lines as f32).ln_1p() / 4.0);
        let is_named = |(name, ..): &SymbolRow| {
            let start = name.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
            self.query.clues.members.contains(&name[start..])
        };
        signals.member_defined = symbols.iter().any(is_named).into();
        signals.best_name = best(|own| own.name_fit);
        let mut scores: Vec<f32> = passages.iter().map(|own| own.scores[1]).collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        signals.text_functions = scores.iter().take(3).sum();
        signals.best_line = lines.iter().map(|line| self.title_share(&line.terms, &[])).fold(0.0, f32::max);
        let is_quoted = !self.query.is_report()
            && self.shingles.len() >= 2
            && held.shingles.len() * 2 > self.shingles.len();

        let most = (signals.best_function + signals.text_function).max(f32::MIN_POSITIVE);
        let passage_weight = if self.query.is_report() { 3.0 } else { 0.3 };
        let worth = |line: &Line| {
            let owner = owners[line.number as usize];
            let (passage, symbol) = (&passages[owner], symbols.get(owner));
            let is_definition = symbol.is_some_and(|(_, own, _)| *own == line.number);
            let quoting = line.shingles as f32 / self.shingles.len().clamp(1, 8) as f32;
            self.title_share(&line.terms, &in_path)
                + passage.name_fit * if is_definition { 1.0 } else { 0.4 }
                + passage_weight * (passage.scores[0] + passage.scores[1]) / most
                + quoting.min(1.0) * if is_quoted { 4.0 } else { 0.5 }
                + 0.1 * f32::from(symbol.is_some())
                - 0.6 * f32::from(passage.is_test)
        };
        let line =
            lines.iter().rev().map(|line| (worth(line), line.number)).max_by(|a, b| a.0.total_cmp(&b.0));
        let symbol = line.and_then(|(_, line)| symbols.get(owners[line as usize]).cloned());
        Reading { line: line.map_or(0, |(_, line)| line), signals, is_quoted, symbol, held }
    }

    fn word<'w>(&self, identifier: &[u8], known: &'w mut Words) -> &'w Word {
        if !known.contains_key(identifier) {
            let (text, mut word) = (String::from_utf8_lossy(identifier), Word::default());
            if self.openings.is_empty() || self.query.may_match(&text) {
                let place = |term: &str| self.terms.binary_search_by_key(&term, |(own, _)| own).ok();
                for term in words::indexed(&text, false).split_whitespace() {
                    let first = &term[..term.ceil_char_boundary(1)];
                    word.terms
                        .extend(place(term).or_else(|| place(first).filter(|_| words::is_prefix(first))));
                }
                word.name = self.names.binary_search_by_key(&&*text, |(name, _)| name).ok();
            }
            known.insert(identifier.into(), word);
        }
        &known[identifier]
    }

    fn terms_in(&self, text: &[u8], words: &mut Words) -> Vec<usize> {
        let mut terms = Vec::new();
        identifiers(text).for_each(|identifier| terms.extend(&self.word(identifier, words).terms));
        terms
    }

    fn matching_lines(&self, source: &Source, words: &mut Words, held: &mut Held) -> Vec<Line> {
        let is_unfiltered = |line: u32| self.openings.is_empty() || !source.line(line).is_ascii();
        let mut is_likely: Vec<bool> = (0..source.line_count()).map(is_unfiltered).collect();
        if !self.openings.is_empty() {
            let lower = source.bytes().to_ascii_lowercase();
            for at in self.openings.iter().flat_map(|opening| memchr::memmem::find_iter(&lower, opening)) {
                is_likely[source.lines_of(&(at as u32..at as u32)).start as usize] = true;
            }
        }
        let (mut lines, mut shingles) = (Vec::new(), Shingles::default());
        for number in (0..source.line_count()).filter(|&number| is_likely[number as usize]) {
            let mut line = Line { number, terms: Vec::new(), shingles: 0 };
            for identifier in identifiers(source.line(number)) {
                if let Some(hash) = shingles.push(identifier).filter(|hash| self.shingles.contains(hash)) {
                    held.shingles.insert(hash);
                    line.shingles += 1;
                }
                let word = self.word(identifier, words);
                line.terms.extend(&word.terms);
                held.names.extend(word.name);
            }
            if !line.terms.is_empty() {
                lines.push(line);
            }
        }
        lines
    }

    /// One for each symbol, and then one for each stretch.
    fn passages(
        &self,
        symbols: &[SymbolRow],
        owners: &[usize],
        lines: &[Line],
        in_path: &[usize],
        words: &mut Words,
        held: &mut Held,
    ) -> Vec<Passage> {
        let count = symbols.len() + owners.len() / STRETCH as usize + 1;
        let mut passages: Vec<Passage> = std::iter::repeat_with(Passage::default).take(count).collect();
        owners.iter().for_each(|&owner| passages[owner].lines += 1);
        for line in lines {
            let counts = &mut passages[owners[line.number as usize]].counts;
            line.terms.iter().for_each(|&term| *counts.entry(term).or_default() += 1.0);
        }
        for ((name, ..), passage) in
            symbols.iter().zip(&mut passages).filter(|(_, passage)| !passage.counts.is_empty())
        {
            let short = name.rsplit('.').next().unwrap_or(name);
            let (in_name, in_short) =
                (self.terms_in(name.as_bytes(), words), self.terms_in(short.as_bytes(), words));
            in_name.iter().for_each(|&term| *passage.counts.entry(term).or_default() += NAME_WEIGHT);
            held.defined.extend(self.word(short.as_bytes(), words).name);
            if !in_name.is_empty() {
                // All of the query counts most, and then little else in the name.
                let asked =
                    in_short.len() as f32 / (2 * words::stems(short).len()).saturating_sub(1).max(1) as f32;
                let share =
                    self.title_share(&[&in_name, in_path].concat(), &[]) + self.title_share(&in_short, &[]);
                passage.name_fit = share / 2.0 * (0.8 + 0.2 * asked.min(1.0));
            }
        }
        passages
    }

    fn score(&self, Passage { lines, counts, scores, .. }: &mut Passage) {
        let damping = 1.2 * (0.25 + 0.75 * *lines as f32 / STRETCH as f32);
        for (&term, count) in counts.iter() {
            let own = self.terms[term].1;
            let score = own.rarity * count / (count + damping);
            *scores = [
                scores[0] + score * f32::from(own.in_title),
                scores[1] + score * own.in_text,
                scores[2] + score * own.in_prose,
            ];
        }
    }

    /// From 0 to 1. A word of the path, which every line shares, says less when it is found again.
    fn title_share(&self, terms: &[usize], in_path: &[usize]) -> f32 {
        let distinct = terms
            .iter()
            .enumerate()
            .filter(|&(at, term)| !terms[..at].iter().rev().take(64).any(|other| other == term));
        let weight = |(_, term): (usize, &usize)| {
            let (text, own) = self.terms[*term];
            // Two words that are joined have been counted, unless they were written as one.
            let part = if self.query.has_term(text) { 1.0 } else { 0.3 };
            own.rarity * f32::from(own.in_title) * part * if in_path.contains(term) { 0.5 } else { 1.0 }
        };
        let held = distinct.map(weight).sum::<f32>() / self.title_weight;
        held.min(1.0) + (held - 1.0).clamp(0.0, 1.0) / 10.0
    }
}

fn lower_tests(symbols: &[SymbolRow], passages: &mut [Passage]) {
    let is_test = |(name, ..): &SymbolRow| {
        name.starts_with("tests.") || name.rsplit('.').next().is_some_and(|own| own.starts_with("test_"))
    };
    for (_, passage) in symbols.iter().zip(passages).filter(|(symbol, _)| is_test(symbol)) {
        (passage.is_test, passage.name_fit) = (true, 0.0);
        passage.counts.values_mut().for_each(|count| *count /= 4.0);
    }
}

/// For each line, the place of its passage. A comment belongs to the symbol that it stands above.
fn owners_of(source: &Source, symbols: &[SymbolRow]) -> Vec<usize> {
    let mut owners: Vec<usize> =
        (0..source.line_count()).map(|line| symbols.len() + (line / STRETCH) as usize).collect();
    let is_comment = |line: &u32| {
        source.language().is_code()
            && source.line(*line).trim_ascii_start().first().is_some_and(|byte| b"/*#-".contains(byte))
    };
    for (at, (.., Range { start, end })) in symbols.iter().enumerate() {
        let start = start - (0..*start).rev().take_while(is_comment).count() as u32;
        owners.iter_mut().take(*end as usize).skip(start as usize).for_each(|owner| *owner = at);
    }
    owners
}
