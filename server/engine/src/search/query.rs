//! What a query asks for, as words.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use postil_memory::files;

use super::clues::Clues;
use crate::base::{Error, Result, words};
use crate::worktree::Engine;

const KOREAN: &str = include_str!("korean.txt");
const MAX_QUERY_CHARS: usize = 100_000;
/// A query with more words than this is a report, whose title is matched apart from the rest.
const MAX_SHORT_WORDS: usize = 24;
/// A question has these whatever it is about.
const QUESTION_WORDS: &str = "about add added code configured decide decided define defined done ever find fix fixed get go happen happens \
    handle handled implement implemented introduced live lives located me my see set should solve solved someone us use used who work works";
const MAX_CONCEPTS: usize = 32;
/// Up to this many words, any two may be the halves of one identifier.
const MAX_FREELY_JOINED: usize = 6;

const SETTINGS_WORDS: &str =
    "ci config configuration configured dependencies dependency setting settings version versions workflow";

/// One thing asked for: any of some groups of terms.
type Concept = Vec<Vec<String>>;

#[derive(Debug, Default)]
pub(crate) struct Query {
    concepts: Vec<Concept>,
    /// Two words as one, which is how an identifier that holds them side by side is indexed.
    compounds: BTreeSet<String>,
    /// How much each concept counts. Empty while all count alike.
    weights: Vec<f32>,
    openings: OnceLock<Vec<String>>,
    /// What else the text says. The fields above hold only a report's title.
    pub(super) clues: Clues,
    /// It asks where or which something is, which files answer better than commits do.
    pub(super) asks_for_present: bool,
    /// It has a word such as "version" or "configured".
    pub(super) asks_for_settings: bool,
}

/// A term and its translations.
pub(crate) type Dictionary = Vec<(String, Vec<String>)>;

/// Ours, and the user's `dictionary.txt`.
pub(crate) fn load_dictionary(engine: &Engine, warn: impl Fn(String)) -> Result<Dictionary> {
    let file = engine.data().path().join("dictionary.txt");
    let own = files::read_text(&file)?.unwrap_or_default();
    let mut entries = Dictionary::new();
    for (index, line) in own
        .lines()
        .enumerate()
        .chain(KOREAN.lines().enumerate())
        .filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))
    {
        match line.split_once(['=', '\t']).map(|(term, meanings)| {
            (words::folded(term).to_lowercase().split_whitespace().collect::<String>(), meanings)
        }) {
            Some((term, meanings)) if !term.is_empty() => {
                entries.push((term, meanings.split(',').map(str::to_owned).collect()))
            }
            _ => warn(format!(
                "{}:{}: expected a line like `충돌 = conflict, collision`",
                file.display(),
                index + 1
            )),
        }
    }
    Ok(entries)
}

impl Query {
    pub(crate) fn parse(text: &str, dictionary: &Dictionary) -> Result<Self> {
        if text.chars().nth(MAX_QUERY_CHARS).is_some() {
            return Err(Error::request(format!("a query may have at most {MAX_QUERY_CHARS} characters")));
        }
        let text = words::folded(text);
        let is_report = text.split_whitespace().nth(MAX_SHORT_WORDS).is_some();
        let title = if is_report { title_of(&text) } else { &text };
        let mut query = Self::of_words(&subject_words(title), dictionary);
        if query.is_empty() {
            query = Self::of_words(
                &text.split_whitespace().take(4 * MAX_CONCEPTS).collect::<Vec<_>>(),
                dictionary,
            );
        }
        let typed: Vec<&str> = title.split_whitespace().collect();
        Ok(Self {
            clues: Clues::of(title, &text, is_report),
            asks_for_present: typed.first().is_some_and(|first| is_among(first, "where which what"))
                && !typed.iter().any(|word| is_among(word, "did was were commit commits changed")),
            asks_for_settings: !is_report && typed.iter().any(|word| is_among(word, SETTINGS_WORDS)),
            ..query
        })
    }

    fn of_words(typed: &[&str], dictionary: &Dictionary) -> Self {
        let translations = translate(typed, dictionary);
        let (mut query, mut plain, mut stop_words) = (Self::default(), Vec::new(), Vec::new());
        for (chunk, meanings) in typed.iter().zip(translations) {
            let (first, mut pairs, mut ended_pair) = (query.concepts.len(), Vec::new(), false);
            words::split(chunk, &mut |word| {
                if word.starts_with(words::is_unspaced) {
                    // The lone character that closes a run is there for one-character queries.
                    let is_pair = word.chars().count() == 2;
                    if is_pair || !ended_pair {
                        pairs.push(word.to_owned());
                    }
                    ended_pair = is_pair;
                } else {
                    plain.push(word.to_owned());
                    let list = if words::is_stop_word(word) { &mut stop_words } else { &mut query.concepts };
                    list.push(vec![vec![words::stem(word)]]);
                }
            });
            if !pairs.is_empty() {
                query.concepts.push(vec![pairs]);
            }
            if let Some((name, number)) = versioned(chunk) {
                query.concepts.truncate(first);
                query
                    .concepts
                    .push(vec![vec![format!("{name}{number}")], vec![words::stem(&name), number.to_owned()]]);
            }
            for concept in &mut query.concepts[first..] {
                concept.extend(
                    meanings.iter().map(|meaning| words::stems(meaning)).filter(|terms| !terms.is_empty()),
                );
            }
            query.compounds.extend(
                meanings
                    .iter()
                    .filter(|meaning| meaning.trim().contains(' '))
                    .map(|meaning| words::stem(&meaning.replace(' ', ""))),
            );
        }
        if query.concepts.is_empty() {
            query.concepts = stop_words;
        }
        let mut seen = BTreeSet::new();
        query.concepts.retain(|concept| seen.insert(concept.clone()) && seen.len() <= MAX_CONCEPTS);
        plain.truncate(MAX_CONCEPTS);
        for (i, first) in plain.iter().enumerate() {
            let partners = plain
                .iter()
                .enumerate()
                .filter(|&(j, _)| i != j && (plain.len() <= MAX_FREELY_JOINED || i.abs_diff(j) == 1));
            let partners =
                partners.filter(|(_, second)| !(words::is_stop_word(first) && words::is_stop_word(second)));
            query.compounds.extend(partners.map(|(_, second)| words::stem(&format!("{first}{second}"))));
        }
        query
    }

    pub(crate) fn is_report(&self) -> bool {
        self.clues.is_report
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.concepts.is_empty()
    }

    pub(crate) fn terms(&self) -> BTreeSet<&str> {
        self.concepts.iter().flatten().flatten().chain(&self.compounds).map(String::as_str).collect()
    }

    pub(super) fn has_term(&self, term: &str) -> bool {
        self.concepts.iter().flatten().flatten().any(|own| own == term)
    }

    /// The first letters of its terms, without those that a shorter one stands for.
    pub(super) fn openings(&self) -> &[String] {
        self.openings.get_or_init(|| {
            let mut openings: Vec<String> = self.terms().into_iter().map(opening).collect();
            openings.retain(|opening| !opening.is_empty());
            openings.sort();
            openings.dedup_by(|longer, shorter| longer.starts_with(&**shorter));
            openings
        })
    }

    /// Stemming is slow, and a text that lacks every term's opening cannot hold one.
    pub(crate) fn may_match(&self, text: &str) -> bool {
        let has = |opening: &String| {
            text.as_bytes().windows(opening.len()).any(|part| part.eq_ignore_ascii_case(opening.as_bytes()))
        };
        !text.is_ascii() || self.openings().iter().any(has)
    }

    /// Makes a rare word count for more than a common one. `holders` says how many of `total` texts have a term.
    pub(crate) fn weigh(&mut self, total: f32, holders: impl Fn(&str) -> f32) {
        let weight = |concept: &Concept| {
            (1.0 + total / concept.iter().flatten().map(|term| holders(term)).fold(1.0, f32::max)).ln()
        };
        self.weights = if total > 0.0 { self.concepts.iter().map(weight).collect() } else { Vec::new() };
    }

    /// The one word that counts for more than all the others together, with its share of the weight.
    pub(super) fn main_word(&self) -> Option<(Self, f32)> {
        let (concept, weight) = self.concepts.iter().zip(&self.weights).max_by(|a, b| a.1.total_cmp(b.1))?;
        let share = weight / self.weights.iter().sum::<f32>();
        let alone = Self {
            concepts: vec![concept.clone()],
            asks_for_present: self.asks_for_present,
            ..Self::default()
        };
        (self.concepts.len() > 1 && share > 0.5 && !self.is_report()).then_some((alone, share))
    }

    /// The share of what was asked for that something holds, from 0 to 1, with all words alike.
    pub(crate) fn plain_coverage(&self, has: impl Fn(&str) -> bool) -> f32 {
        self.coverage(&[], has)
    }

    /// The same, with rare words counting for more.
    pub(super) fn weighted_coverage(&self, has: impl Fn(&str) -> bool) -> f32 {
        self.coverage(&self.weights, has)
    }

    fn coverage(&self, weights: &[f32], has: impl Fn(&str) -> bool) -> f32 {
        let share =
            |terms: &Vec<String>| terms.iter().filter(|term| has(term)).count() as f32 / terms.len() as f32;
        let weighted = || {
            self.concepts
                .iter()
                .enumerate()
                .map(|(at, concept)| (concept, weights.get(at).copied().unwrap_or(1.0)))
        };
        let held: f32 =
            weighted().map(|(concept, weight)| weight * concept.iter().map(share).fold(0.0, f32::max)).sum();
        let all: f32 = weighted().map(|(_, weight)| weight).sum();
        // `ratelimit` holds both words of `rate limit`.
        let joined = if held == 0.0 && self.compounds.iter().any(|term| has(term)) {
            2.0 / self.concepts.len().max(2) as f32
        } else {
            0.0
        };
        (held / all.max(f32::MIN_POSITIVE)).max(joined)
    }

    pub(crate) fn coverage_of(&self, text: &str) -> f32 {
        let likely = text.split_whitespace().filter(|word| self.may_match(word));
        let indexed: String = likely.map(|word| words::indexed(word, true)).collect();
        let held: BTreeSet<&str> = indexed.split(' ').collect();
        self.weighted_coverage(|term| {
            held.contains(term) || (words::is_prefix(term) && held.iter().any(|word| word.starts_with(term)))
        })
    }
}

/// The first letters, which a stem shares with all of its words. The stemmer may have changed a closing vowel.
fn opening(term: &str) -> String {
    let sure = term.strip_suffix(['e', 'i', 'y']).filter(|rest| rest.len() >= 2).unwrap_or(term);
    sure.chars().take(4).collect()
}

/// A report's first line. A bare Python traceback says what went wrong in its last.
fn title_of(text: &str) -> &str {
    const MAX_CHARS: usize = 1000;
    let mut lines = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let first = lines.next().unwrap_or_default();
    let title = if first.starts_with("Traceback (") { lines.next_back().unwrap_or(first) } else { first };
    &title[..title.floor_char_boundary(MAX_CHARS)]
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word.trim_end_matches('?')))
}

/// The words as typed, but for those that only make a question of them.
fn subject_words(text: &str) -> Vec<&str> {
    let mut typed: Vec<&str> = text.split_whitespace().collect();
    if typed
        .first()
        .is_some_and(|first| is_among(first, "how why where what which who when did do does have"))
    {
        typed.retain(|word| !is_among(word, QUESTION_WORDS));
    }
    typed
}

/// `HTTP/2` and `UTF-8` are one thing each, which code spells without the mark.
fn versioned(chunk: &str) -> Option<(String, &str)> {
    let (name, number) = chunk.trim_matches(|c: char| !c.is_alphanumeric()).split_once(['/', '-'])?;
    let fits = name.bytes().all(|byte| byte.is_ascii_alphabetic())
        && number.bytes().all(|byte| byte.is_ascii_digit());
    (fits && number.len() <= 3).then(|| (name.to_lowercase(), number))
}

/// For each typed word, the meanings of the terms that it is a part of. A longer term hides those inside it.
fn translate<'a>(typed: &[&str], dictionary: &'a Dictionary) -> Vec<Vec<&'a str>> {
    let lowered: Vec<String> = typed.iter().map(|word| word.to_lowercase()).collect();
    let joined = lowered.concat();
    let owners: Vec<usize> =
        lowered.iter().enumerate().flat_map(|(index, word)| std::iter::repeat_n(index, word.len())).collect();
    let is_edge = |at: usize| at == 0 || owners.get(at) != Some(&owners[at - 1]);
    let occurrences = dictionary.iter().flat_map(|(term, meanings)| {
        let fits = move |at: usize| {
            term.starts_with(words::is_unspaced) || (is_edge(at) && is_edge(at + term.len()))
        };
        joined
            .match_indices(term.as_str())
            .filter(move |&(at, _)| fits(at))
            .map(move |(at, _)| (at..at + term.len(), meanings))
    });
    let found: Vec<_> = occurrences.collect();
    let mut translations = vec![Vec::new(); typed.len()];
    for (bytes, meanings) in &found {
        if !found.iter().any(|(other, _)| {
            other.len() > bytes.len() && other.start <= bytes.start && bytes.end <= other.end
        }) {
            translations[owners[bytes.start]..=owners[bytes.end - 1]]
                .iter_mut()
                .for_each(|list| list.extend(meanings.iter().map(String::as_str)));
        }
    }
    translations
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passing_over_words_loses_no_form_of_one() {
        for (asked, text) in [
            ("use", "Using it"),
            ("try", "it tried"),
            ("tries", "a try"),
            ("hope", "hoping"),
            ("add", "ADDED"),
            ("expiry", "isExpired()"),
            ("rate limit", "a ratelimit"),
            ("cafe", "Café"),
        ] {
            assert_eq!(Query::parse(asked, &Vec::new()).unwrap().coverage_of(text), 1.0, "{asked}");
        }
    }
}
