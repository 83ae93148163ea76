//! Secrets that stand beside a name: in settings, code, commands, tables and sentences.
//!
//! The stronger the name and the more plainly the value is assigned to it, the less the value must look like a secret.

use std::ops::Range;

use super::Secret;
use super::names::{Name, is_among, name_of};
use super::values::{Shape, is_hex, is_random, long_words, runs, shape_of};

/// How many signs and words may stand between a name and its value.
const MAX_STEPS: usize = 14;
const MAX_VALUE_BYTES: usize = 8 << 10;
/// How near a name has to be to a random value that nothing else ties to it.
const NEAR_BYTES: usize = 60;
/// Words that lead from a name to its value.
const LEADS: &str = "are as be becomes char const default equals here in is it's mut new now of or remains reset s set should static \
    still this to use value was will";

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// By spaces and words, as in a sentence or a command.
    Beside,
    /// As the next argument, item or cell.
    Listed,
    Assigned,
}

#[derive(Clone, Copy)]
struct Value<'a> {
    text: &'a str,
    start: usize,
    /// Where the text after it begins.
    end: usize,
    is_quoted: bool,
}

pub(super) fn find(text: &str) -> Vec<Secret> {
    let (mut found, mut before) = (Vec::new(), 0..0);
    for word in runs(text, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)) {
        let is_taken = found.last().is_some_and(|secret: &Secret| secret.bytes.contains(&word.start));
        let previous = if word.start == before.end + 1 { &text[before] } else { "" };
        before = word.clone();
        if is_taken || !may_be_name(&text[word.clone()]) {
            continue;
        }
        let Some(name) = name_of(&text[word.clone()], previous) else { continue };
        let bytes =
            value_of(text, &word, name).or_else(|| random_near(text, &word).filter(|_| name > Name::Vague));
        found.extend(bytes.map(|bytes| {
            Secret {
                is_sure: name > Name::Vague && is_random(&text[bytes.clone()]),
                what: if name == Name::Chosen && !text[word].to_lowercase().contains("secret") {
                    "a password"
                } else {
                    "a secret"
                }
                .into(),
                bytes,
            }
        }));
    }
    found
}

/// Spares most words the splitting.
fn may_be_name(word: &str) -> bool {
    const PARTS: &[&[u8]] = &[
        b"aut", b"bea", b"coo", b"cre", b"hma", b"key", b"pas", b"pat", b"pep", b"psk", b"pw", b"sal",
        b"see", b"ses", b"si", b"tok",
    ];
    let has = |part: &&[u8]| word.as_bytes().windows(part.len()).any(|own| own.eq_ignore_ascii_case(part));
    word.len() <= 100 && PARTS.iter().any(has) && !is_random(word)
}

/// Walks from a name over signs, types and wrappers, as in `key: &str = String::from("…")`, to the first value.
fn value_of(text: &str, word: &Range<usize>, name: Name) -> Option<Range<usize>> {
    let (mut at, mut link, mut is_next_line) = (word.end, Link::Beside, false);
    for _ in 0..MAX_STEPS {
        let is_touching =
            at == word.end || !text[..at].ends_with([' ', '\t', '=', ':', '(', ',', '>', '[', '\\', '{']);
        let rest = text[at..].trim_start_matches([' ', '\t', '\r']);
        let is_closing = is_touching && rest.len() == text.len() - at;
        at = text.len() - rest.len();
        let signs = rest.bytes().take_while(|byte| b":=>?|".contains(byte)).count();
        match rest.chars().next()? {
            '\n' if is_next_line => return None,
            '\n' => is_next_line = true,
            _ if signs > 0 => {
                link = match &rest[..signs] {
                    "=" | ":" | ":=" | "=>" | "?=" | ">" | "||=" => Link::Assigned,
                    "::" => return None,
                    _ if link == Link::Assigned => link,
                    _ => Link::Listed,
                };
                at += signs - 1;
            }
            '\\' if is_closing && rest[1..].starts_with(['"', '\'']) => at += 1,
            '"' | '\'' | '`' if is_closing => {}
            ',' if link == Link::Assigned => return None,
            ',' | '(' => link = Link::Listed,
            '[' if rest.starts_with("[]") => {}
            ']' | ')' | '*' | '&' | '\\' if !is_random(value_at(text, at).text) => {}
            _ => {
                let value = value_at(text, at);
                if is_secret(text, word, name, link, value) && (!is_next_line || is_random(value.text)) {
                    return Some(value.start..value.start + value.text.len());
                }
                let lead = lead_at(text, value, &mut link)?;
                if is_next_line && !text[at..lead].contains("value") {
                    return None;
                }
                is_next_line = false;
                at = lead - 1;
            }
        }
        at += 1;
    }
    None
}

/// The end of a word that is no value itself but may lead to one: a type, a wrapper, a prefix or a verb.
fn lead_at(text: &str, value: Value, link: &mut Link) -> Option<usize> {
    if value.is_quoted {
        return (value.text == "value").then_some(value.end);
    }
    let length = value
        .text
        .find(|c: char| !(c.is_ascii_alphanumeric() || "_.".contains(c)))
        .unwrap_or(value.text.len());
    let (word, end) = (value.text[..length].to_lowercase(), value.start + length);
    let rest = &text[end..];
    if word.is_empty() {
        None
    } else if rest.starts_with("::") {
        Some(end + 2)
    } else if rest.starts_with('(') {
        *link = Link::Listed;
        Some(end)
    } else {
        let is_type = ["str", "string", "byte", "bytes"].iter().any(|name| word.ends_with(name));
        (is_type || is_among(&word, LEADS)).then_some(end)
    }
}

fn value_at(text: &str, at: usize) -> Value<'_> {
    let rest = &text[at..text.floor_char_boundary(at + MAX_VALUE_BYTES)];
    let unprefixed = ["b", "r", "u", "f", "L", "N", "@", ""].iter().find_map(|prefix| {
        let string = rest.strip_prefix(prefix)?;
        let quotes = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
        quotes.iter().find_map(|&(open, close)| Some((string.strip_prefix(open)?, close)))
    });
    if let Some((inside, close)) = unprefixed
        && let Some(length) = inside.find([close, '\n', '\r']).filter(|&end| inside[end..].starts_with(close))
    {
        let start = at + rest.len() - inside.len();
        let text = inside[..length].trim_end_matches('\\');
        return Value { text, start, end: start + length + close.len_utf8(), is_quoted: true };
    }
    let word = rest.split(|c: char| c.is_whitespace() || "\"'`<".contains(c)).next().unwrap_or_default();
    // In an address or a connection string, the next setting follows without a space.
    let is_next_setting = |&(at, _): &(usize, &str)| {
        let name = rest[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
        !word[at..].starts_with('&') || (name.starts_with('=') && name.len() + 1 < rest.len() - at)
    };
    let length = word.match_indices([';', ',', '&']).find(is_next_setting).map_or(word.len(), |(at, _)| at);
    let value = word[..length].trim_end_matches(['.', ':', ')', ']', '}', '\\', '?']);
    Value { text: value, start: at, end: at + value.len(), is_quoted: false }
}

fn is_secret(text: &str, word: &Range<usize>, name: Name, link: Link, value: Value) -> bool {
    let (shape, length) = (shape_of(value.text), value.text.chars().count());
    let (spelled, between) = (&text[word.clone()], &text[word.end..value.start]);
    let is_call = value.text.contains(['(', '[']) || value.text.contains("::") || value.text.contains("->");
    let is_member = value.text.split('.').count() > 1 && value.text.split('.').all(is_identifier);
    if between.is_empty() || !value.is_quoted && (is_call || (is_member && shape < Shape::Random)) {
        return false;
    }
    let rest = &text[value.end..];
    let ends_line = rest.chars().take_while(|&c| c != '\n').all(char::is_whitespace);
    let is_capitals = !spelled.contains(char::is_lowercase);
    let is_in_list =
        text[..word.start].ends_with([';', '?', '&']) || (between == "=" && rest.starts_with(';'));
    let is_setting = is_capitals || is_in_list || spelled.starts_with('-');
    let is_literal = link == Link::Assigned
        && (value.is_quoted
            || (between == "=" && is_setting)
            || between.ends_with('>') && rest.starts_with("</"));
    // Unlike a variable, a long word that ends its line and has neither capitals nor underscores.
    let is_lone_word = length >= 10
        && value.text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        && match link {
            Link::Assigned => ends_line || (between == "=" && rest.starts_with(' ')),
            Link::Beside => value.is_quoted || (is_setting && spelled.len() > 4 && between == " "),
            Link::Listed => value.is_quoted && (is_capitals || between.starts_with('(')) && spelled.len() > 8,
        };
    let is_constant =
        is_identifier(value.text) && value.text.contains('_') && !value.text.contains(char::is_lowercase);
    match (name, shape) {
        (_, Shape::Harmless) => false,
        (Name::Vague, Shape::Random) => {
            link == Link::Assigned || (link == Link::Beside && !is_hex(value.text))
        }
        (Name::Vague, _) => false,
        (_, Shape::Random) => true,
        _ if is_constant => false,
        (_, Shape::Mixed) if is_literal => name == Name::Chosen || length >= 6,
        (Name::Chosen, Shape::Mixed) => length >= if link == Link::Assigned { 6 } else { 7 },
        (Name::Issued, Shape::Mixed) => {
            length >= 8 && (link == Link::Assigned || (length >= 12 && !is_hex(value.text)))
        }
        (Name::Chosen, Shape::Plain) => (is_literal && length >= 6) || is_lone_word,
        (Name::Issued, Shape::Plain) => {
            is_literal
                && if value.is_quoted {
                    length >= 16 && value.text.chars().all(char::is_alphanumeric)
                } else {
                    length >= 6
                }
        }
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// As in "the key for staging is …" and "use … as the token".
fn random_near(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    const MAX_KEY_BYTES: usize = 400;
    let start = text.floor_char_boundary(word.start.saturating_sub(NEAR_BYTES + MAX_KEY_BYTES));
    let start = text[start..word.start].rfind('\n').map_or(start, |at| start + at + 1);
    let end = text.floor_char_boundary(word.end + NEAR_BYTES + MAX_KEY_BYTES);
    let end = text[word.end..end].find('\n').map_or(end, |at| word.end + at);
    long_words(&text[start..end]).map(|run| start + run.start..start + run.end).find_map(|run| {
        let value = text[run.clone()].trim_end_matches('.');
        let between = text.get(word.end..run.start).or(text.get(run.end..word.start))?;
        let is_told = run.start > word.end
            && [" is", ":", "="]
                .iter()
                .any(|sign| between.trim_end_matches([' ', '"', '\'', '`']).ends_with(sign));
        let is_part = text[..run.start].ends_with([':', '#', '@']) && value.starts_with('/')
            || value.contains('.') && value.contains('/');
        let is_key = value.len() >= 20
            && is_random(value)
            && !is_part
            && (!is_hex(value) || (is_told && value.len() != 40 && value.len() != 36));
        (is_key && between.len() <= NEAR_BYTES && !between.contains([',', ';']))
            .then(|| run.start..run.start + value.len())
    })
}
