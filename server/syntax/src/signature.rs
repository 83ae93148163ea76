//! How a function is called.

use crate::lexer::{Class, Layer, Token};
use crate::{Ecosystem, Source, Symbol};

/// Words before a function's name that change nothing in a call.
const MODIFIERS: &[&[u8]] = &[b"pub", b"public", b"protected", b"internal", b"export", b"final"];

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

/// The calls of a function that outlive a change to its signature.
pub struct KeptCalls {
    /// How many arguments they may give by position. `None` for any number.
    positional: Option<usize>,
    /// The parameters that they may not name.
    changed: Vec<Vec<u8>>,
}

impl KeptCalls {
    pub fn are_all(&self) -> bool {
        self.positional.is_none()
    }

    /// For the call of `name` in one line of a file. False if it goes on in the next.
    pub fn include(&self, file_name: &[u8], line: &str, name: &str) -> bool {
        let Some(most) = self.positional else { return true };
        let source = Source::new(file_name, line.into());
        let call = Signature { source: &source, name, tokens: source.tokens(Layer::Code).to_vec() };
        call.parts().is_some_and(|Parts { parameters: arguments, .. }| {
            let (named, rest): (Vec<_>, Vec<_>) =
                arguments.iter().partition(|own| matches!(own[..], [_, b"=" | b":", ..]));
            rest.len() <= most
                && rest.iter().all(|own| !matches!(own[..], [b"*" | b".", ..]))
                && named.iter().all(|own| self.changed.iter().all(|name| name != own[0]))
        })
    }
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

    /// Which calls of `old` are plainly still good: those that stop before the first parameter that changed, if the
    /// rest may be left out.
    pub(crate) fn kept_calls(&self, old: &Self) -> Option<KeptCalls> {
        let (old, new, ecosystem) = (old.parts()?, self.parts()?, self.source.language().ecosystem);
        let is_kept = |(was, is): &(&Vec<&[u8]>, &Vec<&[u8]>)| {
            let [was, is] = [was, is].map(|parameter| without_name(parameter, self.source));
            is.strip_prefix(was).is_some_and(|rest| matches!(rest, [] | [b"=", ..]))
        };
        let kept = old.parameters.iter().zip(&new.parameters).take_while(is_kept).count();
        // Here a function may return something without saying so.
        let is_spelled_out = old.result.is_empty() && matches!(ecosystem, Ecosystem::Node | Ecosystem::Php);
        let is_same_kind = old.head == new.head && (old.result == new.result || is_spelled_out);
        if !is_same_kind || !new.parameters[kept..].iter().all(|own| is_optional(own, ecosystem)) {
            return None;
        }
        let has_receiver =
            old.parameters.first().is_some_and(|own| matches!(own[..], [.., b"self" | b"cls"]));
        let is_gone = |parameter: &&Vec<&[u8]>| !new.parameters.contains(parameter);
        let changed = old.parameters[kept..].iter().filter(is_gone).filter_map(|own| own.first());
        Some(KeptCalls {
            positional: (kept < old.parameters.len()).then(|| kept.saturating_sub(usize::from(has_receiver))),
            changed: changed.map(|name| name.to_vec()).collect(),
        })
    }

    /// False if they take nothing, which says little.
    pub(crate) fn takes_the_same(&self, other: &Self) -> bool {
        let is_telling = |parameter: &Vec<&[u8]>| !matches!(parameter[..], [.., b"self" | b"cls"]);
        self.parts()
            .zip(other.parts())
            .is_some_and(|(a, b)| a.parameters == b.parameters && a.parameters.iter().any(is_telling))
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

/// Where no call can name a parameter, only its type and default matter.
fn without_name<'a, 'b>(parameter: &'a [&'b [u8]], source: &Source) -> &'a [&'b [u8]] {
    let is_word =
        |word: &[u8]| word.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_');
    match (source.language().ecosystem, parameter) {
        (Ecosystem::Ruby, [_, b":", ..]) | (Ecosystem::Go | Ecosystem::Rust | Ecosystem::C, [_]) => parameter,
        (Ecosystem::Go | Ecosystem::Node | Ecosystem::Ruby | Ecosystem::Rust, [name, rest @ ..])
            if is_word(name) =>
        {
            rest
        }
        // Kotlin and Scala, whose calls can, put the name first.
        (Ecosystem::C | Ecosystem::Jvm, [rest @ .., name])
            if is_word(name) && !parameter.contains(&&b":"[..]) =>
        {
            rest
        }
        _ => parameter,
    }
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
