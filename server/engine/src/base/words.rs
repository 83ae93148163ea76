//! Text to comparable words. Accents, letter case, endings and identifier style all fall away.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use super::words;

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

/// Scripts that are written without spaces between words, or whose words take unspaced particles.
pub(crate) fn is_unspaced(c: char) -> bool {
    let is_southeast_asian = matches!(c, '\u{0e01}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    is_southeast_asian
        || matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}

/// Tone marks are no letters to Unicode, but a word does not end at one.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || (is_unspaced(c) && is_combining_mark(c))
}

pub(crate) fn is_stop_word(word: &str) -> bool {
    static STOP_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        "a an and are as at be been but by can did do does for from had has have how i if in into is it its of on \
         or our s so that the their then there these they this to was we were what when where which why will \
         with would you".split(' ').collect()
    });
    STOP_WORDS.contains(word)
}

pub(crate) fn is_negation(stem: &str) -> bool {
    matches!(stem, "not" | "no" | "never" | "t" | "cannot" | "without" | "avoid")
}

pub(crate) fn stem(word: &str) -> String {
    let mut stem = String::new();
    push_stem(&mut stem, word);
    stem
}

/// What some words came to. A project's vocabulary is small beside its text, and splitting and stemming are most of
/// the cost of indexing it.
#[derive(Default)]
struct Remembered(FxHashMap<Box<str>, Box<str>>);

impl Remembered {
    fn push(&mut self, out: &mut String, word: &str, work_out: impl FnOnce(&mut String)) {
        const MOST: usize = 25_000;
        // A longer one is a hash, or otherwise unlikely to come again.
        const LONGEST_BYTES: usize = 39;
        if let Some(known) = self.0.get(word) {
            return out.push_str(known);
        }
        let start = out.len();
        work_out(out);
        if self.0.len() == MOST {
            self.0.clear();
        }
        if word.len() <= LONGEST_BYTES {
            self.0.insert(word.into(), out[start..].into());
        }
    }
}

fn push_stem(out: &mut String, word: &str) {
    thread_local!(static STEMS: RefCell<Remembered> = RefCell::default());
    // No ending that the stemmer knows has a digit.
    if word.ends_with(|c: char| c.is_ascii_digit()) {
        return out.push_str(word);
    }
    STEMS.with_borrow_mut(|stems| {
        stems.push(out, word, |out| {
            // The stemmer keeps `expiry` and `expire` apart by a closing `i`.
            let stem = STEMMER.stem(word);
            // And it takes `added` for a form of `ad`.
            let stem = if stem == "ad" && word.starts_with("add") { "add" } else { &stem };
            out.push_str(stem.strip_suffix('i').filter(|rest| rest.len() > 4).unwrap_or(stem));
        });
    });
}

/// Without accents, and with wide and composed forms made plain.
pub(crate) fn folded(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.nfkc() {
        match c {
            _ if c.is_ascii() || is_unspaced(c) => out.push(c),
            'ß' => out.push_str("ss"),
            'ø' | 'Ø' => out.push('o'),
            'ł' | 'Ł' => out.push('l'),
            'đ' | 'Đ' => out.push('d'),
            _ => {
                decompose_canonical(c, |part| out.extend(Some(part).filter(|&part| !is_combining_mark(part))))
            }
        }
    }
    out
}

/// Calls `take` with each lower-case word. Identifiers come apart, and unspaced text gives its character pairs.
pub(crate) fn split(text: &str, take: &mut dyn FnMut(&str)) {
    let text = if text.is_ascii() { text.into() } else { std::borrow::Cow::Owned(folded(text)) };
    if text.bytes().all(|byte| byte.is_ascii_lowercase()) && !text.is_empty() {
        return take(&text);
    }
    let (mut chars, mut word) = (Vec::with_capacity(32), String::with_capacity(32));
    for run in text.split(|c: char| !is_in_word(c)).filter(|run| !run.is_empty()) {
        chars.clear();
        chars.extend(run.chars());
        for (at, &c) in chars.iter().enumerate() {
            let (before, after) = (at.checked_sub(1).map(|at| chars[at]), chars.get(at + 1).copied());
            // `parseHTTPResponse` has three words, but `URLs` has one.
            let is_plural = after == Some('s') && chars.get(at + 2).is_none_or(|c| !c.is_lowercase());
            let starts_word = is_unspaced(c)
                || (c.is_uppercase()
                    && (before.is_some_and(|c| !c.is_uppercase())
                        || (after.is_some_and(char::is_lowercase) && !is_plural)));
            if starts_word && !word.is_empty() {
                take(&word);
                word.clear();
            }
            if !is_unspaced(c) {
                word.extend(c.to_lowercase());
            } else if let Some(next) = after.filter(|&next| is_unspaced(next)) {
                take(&String::from_iter([c, next]));
            } else {
                take(&c.to_string());
            }
        }
        if !word.is_empty() {
            take(&word);
            word.clear();
        }
    }
}

/// Text as the index holds it: each stem and a space. Neighbouring words of an identifier are there joined
/// as well, so that `rateLimit` ranks above a text that has `rate` and `limit` apart.
pub(crate) fn indexed(text: &str, with_stop_words: bool) -> String {
    thread_local!(static TERMS: RefCell<Remembered> = RefCell::default());
    let mut out = String::with_capacity(text.len());
    let text = if text.is_ascii() { text.into() } else { std::borrow::Cow::Owned(folded(text)) };
    let identifiers =
        text.split(|c: char| !(is_in_word(c) || c == '_' || c == '-')).filter(|run| !run.is_empty());
    TERMS.with_borrow_mut(|terms| {
        for identifier in identifiers {
            match with_stop_words {
                true => push_terms(&mut out, identifier, true),
                false => terms.push(&mut out, identifier, |out| push_terms(out, identifier, false)),
            }
        }
    });
    out
}

/// Of what [`indexed`] gave.
pub(crate) fn count(indexed: &str) -> usize {
    memchr::memchr_iter(b' ', indexed.as_bytes()).count()
}

fn push_terms(out: &mut String, identifier: &str, with_stop_words: bool) {
    const MAX_WORD_BYTES: usize = 64;
    let mut previous = String::new();
    split(identifier, &mut |word| {
        let is_spaced = !word.starts_with(is_unspaced);
        let joined = (is_spaced && !previous.is_empty()).then(|| [&previous, word].concat());
        let own = Some(word).filter(|word| with_stop_words || !is_stop_word(word));
        let terms = own.into_iter().chain(joined.as_deref()).chain(around_digits(word));
        for term in terms.filter(|term| term.len() <= MAX_WORD_BYTES) {
            push_stem(out, term);
            out.push(' ');
        }
        previous.replace_range(.., if is_spaced { word } else { "" });
    });
}

/// `sha`, `sha256` and `sum` of `sha256sum`. A hash has no such parts.
fn around_digits(word: &str) -> Vec<&str> {
    let Some(start) = word
        .find(|c: char| c.is_ascii_digit())
        .filter(|_| !word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    else {
        return Vec::new();
    };
    let rest = word[start..].trim_start_matches(|c: char| c.is_ascii_digit());
    let parts = [&word[..start], &word[..word.len() - rest.len()], rest];
    parts.into_iter().filter(|part| part.len() >= 3 && *part != word).collect()
}

fn stems_but(text: &str, is_left_out: fn(&str) -> bool) -> Vec<String> {
    let mut stems = Vec::new();
    split(text, &mut |word| stems.extend((!is_left_out(word)).then(|| stem(word))));
    stems
}

/// The words that carry meaning.
pub(crate) fn stems(text: &str) -> Vec<String> {
    stems_but(text, is_stop_word)
}

/// All but the articles.
pub(crate) fn every_stem(text: &str) -> Vec<String> {
    stems_but(text, |word| matches!(word, "a" | "an" | "the"))
}

/// Words that any task, note or error may have.
const GENERIC: &str = "about add after all also always any before call change check code commit could error fail file fix \
    function get go instead just let like line make me more must my need never new not now one only out please run see set \
    should some test thing through try up update use want work yes ok okay ahead sure thanks";

/// The stems that say what a text is about.
pub(crate) fn significant(text: &str) -> BTreeSet<String> {
    static GENERIC_STEMS: LazyLock<Vec<String>> = LazyLock::new(|| stems(GENERIC));
    let is_significant = |stem: &String| {
        stem.chars().count() > 1
            && !GENERIC_STEMS.contains(stem)
            && !stem.bytes().all(|byte| byte.is_ascii_digit())
    };
    stems(text).into_iter().filter(is_significant).collect()
}

/// How many of a text's own words are among some others.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    pub shared: usize,
    pub own: usize,
}

impl Overlap {
    pub(crate) fn of<T: Borrow<str> + Ord>(
        own: impl IntoIterator<Item = impl AsRef<str>>,
        others: &BTreeSet<T>,
    ) -> Self {
        own.into_iter().fold(Self { shared: 0, own: 0 }, |sum, word| Self {
            shared: sum.shared + usize::from(others.contains(word.as_ref())),
            own: sum.own + 1,
        })
    }

    /// From 0 to 1.
    pub(crate) fn share(self) -> f32 {
        self.shared as f32 / self.own.max(1) as f32
    }
}

/// A lone unspaced character is indexed as the start of a pair.
pub(crate) fn is_prefix(term: &str) -> bool {
    term.chars().count() == 1 && term.starts_with(words::is_unspaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_and_style_do_not_matter() {
        for text in [
            "rateLimit",
            "RATE_LIMITS",
            "rate-limiting",
            "the Räte Limited",
            "ｒａｔｅ limit",
            "ra\u{301}te limit",
        ] {
            assert_eq!(stems(text), ["rate", "limit"], "{text}");
        }
        assert_eq!(stems("expiry"), stems("expired"));
        assert_eq!(indexed("sha256sum 3fa9c0d1", false), "sha256sum sha sha256 sum 3fa9c0d1 ");
        assert_eq!(
            stems("parseHTTPResponse URLs utf8Text"),
            ["pars", "http", "respons", "url", "utf8", "text"]
        );
    }

    #[test]
    fn unspaced_text_gives_pairs_and_its_last_character() {
        assert_eq!(stems("충돌을 API修复"), ["충돌", "돌을", "을", "api", "修复", "复"]);
        assert_eq!(stems("เข้า"), ["เข", "ข้", "้า", "า"]);
    }
}
