//! The form of one version's line: how its operators group, and whether it is a label, a choice or an exit.

use super::terms::{Sort, Term};
use crate::Source;
use crate::lexer::{Class, Layer, Token};

/// How many commas part the terms, and whether each operator is applied before the next. Needless brackets change neither.
pub(super) fn grouping(source: &Source, terms: &[Term]) -> (usize, Vec<bool>) {
    let tokens = |from: &Term, to: &Term| {
        &source.tokens(Layer::Code)
            [source.tokens_in(Layer::Code, &(from.bytes.end..(to.bytes.start + 1).max(from.bytes.end)))]
    };
    let commas = terms
        .windows(2)
        .filter(|pair| tokens(&pair[0], &pair[1]).iter().any(|token| token.follows_comma))
        .count();
    let operators: Vec<&Term> = terms
        .iter()
        .filter(|term| matches!(term.sort, Sort::Logic | Sort::Arithmetic | Sort::Comparison))
        .collect();
    let step = |token: &Token| {
        i32::from(token.class == Class::Mark(b'(')) - i32::from(token.class == Class::Mark(b')'))
    };
    let strength = |term: &Term| match (term.sort, source.slice(&term.bytes)) {
        (Sort::Logic, b"!") => 7,
        (Sort::Logic, b"not") => 2,
        (Sort::Logic, b"&&" | b"and") => 1,
        (Sort::Logic, _) => 0,
        (Sort::Comparison, _) => 4,
        (_, b"&" | b"|" | b"^") => 3,
        (_, b"*" | b"/" | b"%") => 6,
        _ => 5,
    };
    let comes_first = |pair: &[&Term]| {
        let depths = tokens(pair[0], pair[1]).iter().scan(0, |depth, token| {
            *depth += step(token);
            Some(*depth)
        });
        let (lowest, last) = depths.fold((0, 0), |(lowest, _), depth| (depth.min(lowest), depth));
        (lowest < 0, strength(pair[0])) >= (lowest < last, strength(pair[1]))
    };
    (commas, operators.windows(2).map(comes_first).collect())
}

/// Whether the branch that a line opens leaves at once.
pub(super) fn exits_at(source: &Source, line: u32) -> bool {
    let is_exit = |word: &[u8]| [&b"return"[..], b"continue", b"break", b"next"].contains(&word);
    let words = |line: u32| {
        source
            .line(line)
            .split(|byte| !(byte.is_ascii_alphanumeric() || *byte == b'_'))
            .filter(|word| !word.is_empty())
    };
    let next = (line + 1..source.line_count())
        .take(4)
        .find(|&next| source.has_code(next) && words(next).next().is_some());
    words(line).any(is_exit)
        || next.is_some_and(|next| words(next).next().is_some_and(is_exit) && words(next).count() <= 2)
}

/// The words and marks of a line, outside its strings and comments.
fn plain_tokens(source: &Source, line: u32) -> Vec<&[u8]> {
    let mut is_quoted = false;
    let is_plain = |token: &&Token| {
        is_quoted = token.class == Class::OpenQuote || (is_quoted && token.class != Class::CloseQuote);
        !is_quoted
    };
    let tokens = &source.tokens(Layer::Code)[source.tokens_on(Layer::Code, &(line..line + 1))];
    tokens.iter().filter(is_plain).map(|token| source.slice(&(token.start..token.end))).collect()
}

pub(super) fn is_label(source: &Source, line: u32) -> bool {
    matches!(plain_tokens(source, line)[..], [b"case" | b"when", _, ..])
}

/// Whether a line has a conditional expression.
pub(super) fn chooses(source: &Source, line: u32) -> bool {
    let tokens = plain_tokens(source, line);
    let has = |test: &[u8], other: &[u8]| {
        tokens.iter().skip(1).skip_while(|own| **own != test).skip(2).any(|own| *own == other)
    };
    // A `?` that touches a name marks it as optional.
    (has(b"?", b":") && memchr::memmem::find(source.line(line), b" ? ").is_some()) || has(b"if", b"else")
}
