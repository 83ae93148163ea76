//! What a value looks like, whatever it is called.

use std::ops::Range;

use super::names::{is_among, words};

/// From the least like a secret to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// A placeholder, a reference to a variable, a keyword or a sentence.
    Harmless,
    /// Letters alone, or digits alone.
    Plain,
    /// Letters with digits or signs, as people make passwords up.
    Mixed,
    /// Made by a machine.
    Random,
}

/// A value made only of these stands for a secret, or is a keyword, a type or a setting.
const STAND_INS: &str = "a abc access admin again an any api app auth authorization bad bar base baz bearer blank bool boolean bytes \
    change client config confirm confirmation correct credential credentials csrf current data db default dev development disabled \
    email empty enabled encrypted env false field foo form good hash hashed here hidden id include incorrect input int invalid is \
    jwt key login long masked me missing my name new nil no none not null number off old omit on optional origin other pass passphrase passwd \
    password passwords plain plaintext private pw pwd raw real refresh required reset same secret secrets secure session short \
    some str string super test testing text the this token tokens top true undefined unknown unset user username valid value very \
    word wrong yes";
const BLANKS: &[&str] = &["***", "...", "…"];
/// With a digit, a value that has one of these may well be in use.
const PLACEHOLDERS: &[&str] =
    &["changeme", "example", "placeholder", "redacted", "replace", "todo", "xxxx", "your"];
/// Names of algorithms and units, which mix letters and digits too.
const TECHNICAL: &str = "aes argon base bcrypt blake ecdsa ed es hmac hs http i id int iso md oauth pbkdf pkcs rfc rs rsa sha tls u uint url utf v x";

pub(super) fn shape_of(value: &str) -> Shape {
    let has = |test: fn(&char) -> bool| value.chars().any(|c| test(&c));
    let is_sign = |c: &char| "!@#$%^&*".contains(*c);
    if is_reference(value) {
        Shape::Harmless
    } else if is_random(value) {
        Shape::Random
    } else if is_stand_in(value) {
        Shape::Harmless
    } else if value.contains(' ') {
        if is_passphrase(value) { Shape::Plain } else { Shape::Harmless }
    } else if has(|c| c.is_alphabetic()) && (has(char::is_ascii_digit) || has(is_sign)) {
        Shape::Mixed
    } else {
        Shape::Plain
    }
}

/// A variable, a template's slot, a path or an address.
fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix(['$', '%', '@', ':']).is_some_and(|name| {
        // `$uperS3cret` is a password.
        let has_inner_digit =
            name.trim_end_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit());
        let is_made_up =
            has_inner_digit && name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
        name.chars().all(|c| c.is_alphanumeric() || "_%.".contains(c)) && !is_random(name) && !is_made_up
    });
    is_variable
        || value.starts_with(['<', '{', '[', '(', '\\', '~'])
        || ["${", "$(", "{{", "#{", "%(", "%s", "{}", "://", "./"].iter().any(|mark| value.contains(mark))
        || (value.starts_with('/') && !is_random(value))
}

fn is_stand_in(value: &str) -> bool {
    let lower = value.to_lowercase();
    let digits: String = value.chars().filter(char::is_ascii_digit).collect();
    let letters: Vec<String> =
        words(value).into_iter().filter(|word| word.contains(char::is_alphabetic)).collect();
    // Also `AES256-encrypted` and `Uint8Array`.
    let is_technical = letters.first().is_some_and(|word| is_among(word, TECHNICAL))
        && (letters.iter().all(|word| is_among(word, TECHNICAL))
            || (letters[0].len() > 2
                && (1..=4).contains(&digits.len())
                && value.ends_with(char::is_alphabetic)));
    // `password2` is a variable, but `password123` and `password!` are somebody's passwords.
    let is_made_up = digits.len() > 1 || value.contains(['!', '@', '#', '$']);
    value.chars().count() < 4
        || BLANKS.iter().any(|mark| lower.contains(mark))
        || (digits.is_empty() && PLACEHOLDERS.iter().any(|mark| lower.contains(mark)))
        || lower.chars().all(|c| lower.starts_with(c))
        || ["01234567890", "abcdefghijklmnopqrstuvwxyz"].iter().any(|run| run.contains(&lower))
        || !value.contains(char::is_alphanumeric)
        || is_technical
        || (!letters.is_empty() && !is_made_up && letters.iter().all(|word| is_among(word, STAND_INS)))
}

/// Several unrelated words, unlike a label or a message.
fn is_passphrase(value: &str) -> bool {
    let is_filler = |word: &str| {
        word.len() < 3 || is_among(word, STAND_INS) || is_among(word, "and are for must was with")
    };
    value.split(' ').count() >= 3
        && value.split(' ').all(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_filler(word))
}

/// Long, and changing between small letters, capitals and digits far more often than any name does.
pub(super) fn is_random(value: &str) -> bool {
    let letters: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
    if letters.len() < 14 || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    // A name's letters stand in words of three or more, which have a vowel.
    let is_word = |word: &&String| word.len() >= 3 && word.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let parts = words(value);
    let in_words: usize = parts.iter().filter(is_word).map(String::len).sum();
    let digits = letters.iter().filter(|byte| byte.is_ascii_digit()).count();
    let changes = value.as_bytes().windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    });
    let changes = changes.count();
    let has_short_parts = parts.len() * 7 >= letters.len() * 2 && in_words * 4 <= letters.len() * 3;
    let capitals = letters.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let has_both_cases_alike = letters.len() >= 20
        && letters.len() == value.len()
        && (35..=65).contains(&(capitals * 100 / (letters.len() - digits).max(1)));
    digits < letters.len()
        && (has_both_cases_alike || (changes >= 4 && changes * 8 >= letters.len()) || has_short_parts)
}

/// A commit's name or a checksum looks the same, so such a value needs more evidence.
pub(super) fn is_hex(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// The runs of characters that keys are made of, where they are long enough to be one.
pub(super) fn long_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text, |byte| byte.is_ascii_alphanumeric() || b"_-+/.~".contains(&byte)).filter(|run| run.len() >= 16)
}

/// `is_inside` must hold for ASCII alone, so that no run ends within a character.
pub(super) fn runs(text: &str, is_inside: fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|&byte| is_inside(byte))?;
        at = start + bytes[start..].iter().take_while(|&&byte| is_inside(byte)).count();
        Some(start..at)
    })
}
