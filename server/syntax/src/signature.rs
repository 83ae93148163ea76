//! How a function is called.

use crate::lexer::{Class, Layer, Token};
use crate::{Ecosystem, Source, Symbol};

/// Words before a function's name that change nothing in a call.
const MODIFIERS: &[&[u8]] = &[b"pub", b"public", b"protected", b"export", b"final"];

/// The tokens from the start of a function's line to the end of the line that closes its parameters, or to its body.
pub(crate) struct Signature<'a> {
    source: &'a Source,
    name: &'a str,
    tokens: Vec<Token>,
}

/// The texts of a signature's tokens: before, in and after its list of parameters.
struct Parts<'a> {
    head: Vec<&'a [u8]>,
    parameters: Vec<Vec<&'a [u8]>>,
    result: Vec<&'a [u8]>,
}

impl PartialEq for Signature<'_> {
    fn eq(&self, other: &Self) -> bool {
        crate::lexer::same(&self.tokens, &other.tokens)
    }
}

impl<'a> Signature<'a> {
    pub(crate) fn of(source: &'a Source, symbol: &'a Symbol) -> Self {
        let bytes = source.span(symbol.line).bytes.start.max(symbol.bytes.start)..symbol.bytes.end;
        let (mut depth, mut line, mut tokens) = (0, symbol.line, Vec::new());
        // Python's annotations bind no caller.
        let (skips_types, mut is_in_type) = (source.language().ecosystem == Ecosystem::Python, false);
        for token in &source.tokens(Layer::Code)[source.tokens_in(Layer::Code, &bytes)] {
            let opens_body = token.class == Class::Mark(b'{')
                || source.bytes()[token.start as usize..].starts_with(b"=>")
                || token.line > line;
            if depth == 0 && opens_body {
                break;
            }
            if skips_types && depth <= 1 {
                let ends_type = depth == 1
                    && (follows_comma(source, token) || matches!(token.class, Class::Mark(b'=' | b')')));
                is_in_type = (is_in_type && !ends_type)
                    || token.class == Class::Mark(if depth == 1 { b':' } else { b'-' });
            }
            match token.class {
                Class::Mark(b'(' | b'[') => depth += 1,
                Class::Mark(b')' | b']') => depth -= 1,
                _ => {}
            }
            line = token.line;
            if !(is_in_type || (skips_types && token.class == Class::Mark(b':'))) {
                tokens.push(*token);
            }
        }
        Self { source, name: symbol.short_name(), tokens }
    }

    /// True only where it is plain: the old parameters stay as they were, and the new ones may be left out.
    pub(crate) fn takes_calls_of(&self, old: &Self) -> bool {
        let (Some(old), Some(new)) = (old.parts(), self.parts()) else { return false };
        let ecosystem = self.source.language().ecosystem;
        let Some((kept, added)) = new.parameters.split_at_checked(old.parameters.len()) else { return false };
        let is_kept = |(was, is): (&Vec<&[u8]>, &Vec<&[u8]>)| {
            is.strip_prefix(&was[..]).is_some_and(|rest| matches!(rest, [] | [b"=", ..]))
        };
        // Here a function may return something without saying so.
        let is_spelled_out = old.result.is_empty() && matches!(ecosystem, Ecosystem::Node | Ecosystem::Php);
        old.head == new.head
            && (old.result == new.result || is_spelled_out)
            && old.parameters.iter().zip(kept).all(is_kept)
            && added.iter().all(|parameter| is_optional(parameter, ecosystem))
    }

    fn parts(&self) -> Option<Parts<'a>> {
        let text = |token: &Token| &self.source.bytes()[token.start as usize..token.end as usize];
        let name = self.tokens.iter().position(|token| text(token) == self.name.as_bytes())?;
        let open = name + self.tokens[name..].iter().position(|token| token.class == Class::Mark(b'('))?;
        let head = self.tokens[..open].iter().map(text).filter(|word| !MODIFIERS.contains(word)).collect();
        let (mut parameters, mut depth) = (Vec::<Vec<_>>::new(), 0);
        for (at, token) in self.tokens.iter().enumerate().skip(open + 1) {
            if depth == 0 && token.class == Class::Mark(b')') {
                let result = self.tokens[at + 1..].iter().map(text).collect();
                return Some(Parts { head, parameters, result });
            }
            match parameters.last_mut().filter(|_| depth > 0 || !follows_comma(self.source, token)) {
                Some(parameter) => parameter.push(text(token)),
                None => parameters.push(vec![text(token)]),
            }
            match token.class {
                Class::Mark(b'(' | b'[' | b'{') => depth += 1,
                Class::Mark(b')' | b']' | b'}') => depth -= 1,
                _ => {}
            }
        }
        None
    }
}

/// Commas are no tokens, and `Token::follows_comma` leaves out those that the code can be read without.
fn follows_comma(source: &Source, token: &Token) -> bool {
    let all = source.tokens(Layer::Code);
    let before = all[..all.partition_point(|own| own.start < token.start)].last().map_or(0, |own| own.end);
    source.bytes()[before as usize..token.start as usize].contains(&b',')
}

/// It has a default, or takes any number of arguments.
fn is_optional(parameter: &[&[u8]], ecosystem: Ecosystem) -> bool {
    let has_default = parameter.windows(2).any(|pair| pair[0] == b"=" && pair[1] != b">");
    has_default
        || parameter.windows(3).any(|three| three.iter().all(|mark| mark == b"."))
        || matches!(
            (ecosystem, parameter),
            (Ecosystem::Python | Ecosystem::Ruby, [b"*", ..])
                | (Ecosystem::Ruby, [b"&", ..] | [_, b":", _, ..])
                | (Ecosystem::Node, [_, b"?", ..])
        )
}
