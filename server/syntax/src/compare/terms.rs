//! Reads code as terms: names, literals and operators, each the same however a language or a style spells it.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::lexer::{Class, Layer, Token};
use crate::{Ecosystem, Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Number,
    Text,
    /// True, false or null.
    Truth,
    Comparison,
    /// And, or, not.
    Logic,
    Arithmetic,
    /// `break`, `throw` and the like.
    Jump,
    /// `return`, `else` and `await`, which often come and go as code is rearranged.
    Flow,
    Constant,
    Callee,
    Variable,
    /// What stands before a dot.
    Qualifier,
    Type,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub key: u64,
    pub sort: Sort,
    pub bytes: Range<u32>,
}

impl Term {
    pub(super) fn is_literal(&self) -> bool {
        matches!(self.sort, Sort::Number | Sort::Text)
    }

    pub(super) fn is_name(&self) -> bool {
        matches!(self.sort, Sort::Constant | Sort::Callee | Sort::Variable | Sort::Qualifier | Sort::Type)
    }

    pub(super) fn is_negation(&self) -> bool {
        [&b"!"[..], b"==", b"!="].iter().any(|sign| self.key == xxh3_64(sign))
    }

    /// Whether it is true just where the other is false.
    pub(super) fn is_opposite_of(&self, other: &Self) -> bool {
        let is_pair = |a: &[u8], b: &[u8]| (self.key, other.key) == (xxh3_64(a), xxh3_64(b));
        is_pair(b"<", b">=") || is_pair(b">=", b"<") || is_pair(b">", b"<=") || is_pair(b"<=", b">")
    }

    /// How much a match on it says.
    pub(super) fn weight(&self) -> f32 {
        match self.sort {
            Sort::Comparison | Sort::Logic | Sort::Arithmetic | Sort::Jump | Sort::Flow => 1.5,
            Sort::Truth => 2.5,
            Sort::Number => (2.0 * self.bytes.len() as f32 + 1.0).min(12.0),
            Sort::Text => (self.bytes.len() as f32 + 1.0).min(24.0),
            _ => (self.bytes.len() as f32).clamp(2.0, 14.0),
        }
    }
}

enum Word {
    /// It declares, modifies or connects, and decides nothing.
    Filler,
    Is(Sort, &'static str),
    Name,
}

#[rustfmt::skip]
fn word(text: &[u8]) -> Word {
    match text {
        b"if" | b"elif" | b"elsif" | b"elseif" | b"then" | b"do" | b"end" | b"case" | b"when" | b"match" | b"switch"
        | b"let" | b"var" | b"val" | b"const" | b"static" | b"final" | b"mut" | b"ref" | b"pub" | b"crate" | b"public" | b"private"
        | b"protected" | b"internal" | b"export" | b"default" | b"readonly" | b"override" | b"inline" | b"extern" | b"volatile"
        | b"constexpr" | b"define" | b"def" | b"defp" | b"fn" | b"fun" | b"func" | b"function" | b"new" | b"self" | b"this" | b"Self"
        | b"cls" | b"async" | b"as" | b"unsafe" | b"struct" | b"auto" | b"for" | b"in" | b"of" | b"it" | b"lambda"
        | b"Some" | b"Ok" | b"likely" | b"unlikely" | b"freeze" | b"lateinit" | b"throws" | b"open" => Word::Filler,
        b"int" | b"long" | b"short" | b"char" | b"bool" | b"boolean" | b"void" | b"float" | b"double" | b"unsigned" | b"signed"
        | b"byte" | b"str" | b"string" | b"number" | b"any" | b"usize" | b"isize" | b"u8" | b"u16" | b"u32" | b"u64" | b"i8"
        | b"i16" | b"i32" | b"i64" | b"f32" | b"f64" | b"uint" | b"int32" | b"int64" | b"uint32" | b"uint64" => Word::Is(Sort::Type, ""),
        b"null" | b"NULL" | b"nil" | b"None" | b"nullptr" | b"undefined" => Word::Is(Sort::Truth, "null"),
        b"true" | b"True" | b"TRUE" => Word::Is(Sort::Truth, "true"),
        b"false" | b"False" | b"FALSE" => Word::Is(Sort::Truth, "false"),
        b"and" => Word::Is(Sort::Logic, "&&"),
        b"or" => Word::Is(Sort::Logic, "||"),
        b"not" | b"unless" => Word::Is(Sort::Logic, "!"),
        b"is" | b"instanceof" | b"equals" => Word::Is(Sort::Comparison, "=="),
        b"shl" => Word::Is(Sort::Arithmetic, "<<"),
        b"shr" | b"ushr" => Word::Is(Sort::Arithmetic, ">>"),
        b"await" | b"else" | b"return" => Word::Is(Sort::Flow, ""),
        b"throw" | b"raise" => Word::Is(Sort::Jump, "throw"),
        b"break" | b"continue" | b"while" | b"goto" | b"yield" => Word::Is(Sort::Jump, ""),
        _ => Word::Name,
    }
}

/// The longest first. An empty meaning is punctuation.
#[rustfmt::skip]
const OPERATORS: &[(&str, Sort, &str)] = &[
    ("===", Sort::Comparison, "=="), ("!==", Sort::Comparison, "!="), (">>>", Sort::Arithmetic, ">>"), ("==", Sort::Comparison, "=="),
    ("!=", Sort::Comparison, "!="), ("<=", Sort::Comparison, "<="), (">=", Sort::Comparison, ">="), ("=~", Sort::Comparison, "=~"),
    ("&&", Sort::Logic, "&&"), ("||", Sort::Logic, "||"), ("??", Sort::Logic, "||"), ("?:", Sort::Logic, "||"),
    ("<<", Sort::Arithmetic, "<<"), (">>", Sort::Arithmetic, ">>"), ("->", Sort::Logic, ""), ("=>", Sort::Logic, ""),
    ("|>", Sort::Logic, ""), ("<-", Sort::Logic, ""), ("!!", Sort::Logic, ""), ("<", Sort::Comparison, "<"), (">", Sort::Comparison, ">"),
    ("!", Sort::Logic, "!"), ("+", Sort::Arithmetic, "+"), ("-", Sort::Arithmetic, "-"), ("*", Sort::Arithmetic, "*"),
    ("/", Sort::Arithmetic, "/"), ("%", Sort::Arithmetic, "%"), ("&", Sort::Arithmetic, "&"), ("|", Sort::Arithmetic, "|"),
    ("^", Sort::Arithmetic, "^"),
];

/// `maxSize`, `MAX_SIZE` and `getMaxSize` are one name.
pub(super) fn name_key(name: &[u8]) -> u64 {
    let is_getter = name.starts_with(b"get") && name.get(3).is_some_and(u8::is_ascii_uppercase);
    let letters = name[if is_getter { 3 } else { 0 }..].iter().filter(|&&byte| byte != b'_');
    letters.fold(0xcbf2_9ce4_8422_2325, |key, byte| {
        (key ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    })
}

fn is_before_member(rest: &[u8]) -> bool {
    !rest.starts_with(b"..")
        && matches!(
            rest,
            [b'.', ..] | [b'-', b'>', ..] | [b':', b':', ..] | [b'?', b'.', ..] | [b'!', b'!', b'.', ..]
        )
}

fn number(text: &[u8]) -> Option<f64> {
    let text: String =
        text.iter().filter(|&&byte| byte != b'_').map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    for (prefix, radix) in [("0x", 16), ("0b", 2), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u128::from_str_radix(digits.split(['u', 'l', 'i', 'n']).next()?, radix)
                .ok()
                .map(|value| value as f64);
        }
    }
    // A suffix may give the type, but `30s` and `30ms` are not the same.
    text.split(['u', 'l', 'i', 'f', 'd', 'n']).next()?.parse().ok()
}

/// The terms' keys, with `16 * 1024` and `1 << 14` as 16384.
pub(super) fn evaluated(terms: &[Term]) -> Vec<u64> {
    let mut found: Vec<(Sort, u64)> = Vec::new();
    for term in terms.iter().filter(|term| term.sort != Sort::Type) {
        let right = f64::from_bits(term.key);
        let whole = match found[..] {
            [.., (Sort::Number, left), (_, sign)] if term.sort == Sort::Number && sign == xxh3_64(b"*") => {
                Some(f64::from_bits(left) * right)
            }
            [.., (Sort::Number, left), (_, sign)] if term.sort == Sort::Number && sign == xxh3_64(b"<<") => {
                Some(f64::from_bits(left) * right.exp2())
            }
            _ => None,
        };
        found.truncate(found.len() - if whole.is_some() { 2 } else { 0 });
        found.push((term.sort, whole.map_or(term.key, f64::to_bits)));
    }
    found.into_iter().map(|(_, key)| key).collect()
}

/// Whether the code has a word or a mark that chooses between branches.
pub(super) fn branches(source: &Source, bytes: &Range<u32>) -> bool {
    #[rustfmt::skip]
    const SIGNS: &[&[u8]] = &[b"if", b"elif", b"elsif", b"elseif", b"unless", b"while", b"until", b"for", b"guard", b"case", b"when", b"match", b"switch", b"?"];
    let tokens = &source.tokens(Layer::Code)[source.tokens_in(Layer::Code, bytes)];
    tokens
        .iter()
        .any(|token| token.class != Class::Quoted && SIGNS.contains(&source.slice(&(token.start..token.end))))
}

struct Reader<'a> {
    source: &'a Source,
    tokens: &'a [Token],
    /// Not yet handed out.
    found: Option<Term>,
    is_after_type: bool,
    open_generics: u32,
}

impl Source {
    /// False for code that is only brackets, filler words and an `&&` that joins it to more.
    pub fn has_terms(&self, span: &Span) -> bool {
        read_terms(self, &span.bytes).any(|term| term.sort != Sort::Logic) || !self.has_code(span.line)
    }
}

pub(super) fn terms_in(source: &Source, bytes: &Range<u32>) -> Vec<Term> {
    let mut terms = Vec::with_capacity(8);
    terms.extend(read_terms(source, bytes));
    terms
}

/// One by one, for those who may need only the first.
pub(super) fn read_terms<'a>(source: &'a Source, bytes: &Range<u32>) -> impl Iterator<Item = Term> + use<'a> {
    // Minified code has lines of any length, and comparing terms is quadratic.
    const MAX_TOKENS: usize = 400;
    let tokens = &source.tokens(Layer::Code)[source.tokens_in(Layer::Code, bytes)];
    let tokens = &tokens[..tokens.len().min(MAX_TOKENS)];
    let (mut reader, mut at) =
        (Reader { source, tokens, found: None, is_after_type: false, open_generics: 0 }, 0);
    std::iter::from_fn(move || {
        while reader.found.is_none() {
            let token = tokens.get(at)?;
            at += match token.class {
                Class::OpenQuote => reader.string(at),
                Class::Word if source.bytes()[token.start as usize].is_ascii_digit() => reader.number(at),
                Class::Word => reader.name(at),
                Class::Mark(mark) => reader.operator(at, mark),
                Class::Quoted | Class::CloseQuote => 1,
            };
        }
        reader.found.take().inspect(|term| reader.is_after_type = term.sort == Sort::Type)
    })
}

impl Reader<'_> {
    fn after(&self, offset: u32) -> &[u8] {
        &self.source.bytes()[offset as usize..]
    }

    fn before(&self, offset: u32) -> &[u8] {
        &self.source.bytes()[..offset as usize]
    }

    /// Each returns how many tokens it took.
    fn string(&mut self, at: usize) -> usize {
        let length =
            self.tokens[at + 1..].iter().take_while(|token| token.class != Class::CloseQuote).count();
        let inside = &self.tokens[at + 1..at + 1 + length];
        let (mut key, mut depth) = (0u64, 0u32);
        // Values are put into a string in many ways: `%s`, `{}`, `${name}`, `$name`.
        let has_words = inside.iter().filter(|token| token.class == Class::Word).count() > 2;
        for token in inside {
            let (first, previous) = (self.after(token.start)[0], self.before(token.start).last().copied());
            depth += u32::from(
                first == b'{' && has_words && !self.after(token.end).first().is_some_and(u8::is_ascii_digit),
            );
            let is_slot =
                has_words && (depth > 0 || b"%$#".contains(&first) || matches!(previous, Some(b'%' | b'$')));
            depth -= u32::from(first == b'}' && depth > 0);
            if !is_slot {
                key = key.rotate_left(7) ^ token.hash;
            }
        }
        let last = self.tokens.get(at + 1 + length).unwrap_or(&self.tokens[at + length]);
        self.found = Some(Term { key, sort: Sort::Text, bytes: self.tokens[at].start..last.end });
        length + 2
    }

    fn number(&mut self, at: usize) -> usize {
        let Token { start, end, .. } = self.tokens[at];
        let has_fraction = matches!(self.after(end), [b'.', digit, ..] if digit.is_ascii_digit())
            && at + 2 < self.tokens.len();
        let bytes = start..if has_fraction { self.tokens[at + 2].end } else { end };
        let key = number(self.source.slice(&bytes)).map_or(xxh3_64(self.source.slice(&bytes)), f64::to_bits);
        self.found = Some(Term { key, sort: Sort::Number, bytes });
        if has_fraction { 3 } else { 1 }
    }

    fn name(&mut self, at: usize) -> usize {
        let Token { start, end, .. } = self.tokens[at];
        let (text, rest) = (self.source.slice(&(start..end)), self.after(end));
        let is_member =
            self.before(start).ends_with(b".") && text != b"equals" && text != b"await" && text != b"freeze";
        let (sort, key) = match if is_member { Word::Name } else { word(text) } {
            _ if text.len() <= 2 && matches!(rest, [b'"' | b'\'', ..]) => return 1,
            _ if text == b"None" && self.is_in_union(start, end) => (Sort::Type, name_key(text)),
            _ if self.is_atom(start) => (Sort::Text, name_key(text)),
            Word::Filler if !self.is_operand(text, start, rest) => return 1,
            Word::Is(Sort::Comparison, _) if rest.starts_with(b" not ") => {
                self.found =
                    Some(Term { key: xxh3_64(b"!="), sort: Sort::Comparison, bytes: start..end + 4 });
                return 2;
            }
            Word::Is(sort, "") => (sort, name_key(text)),
            Word::Is(sort, meaning) => (sort, xxh3_64(meaning.as_bytes())),
            _ if is_before_member(rest) => (Sort::Qualifier, name_key(text)),
            _ if matches!(rest, [b'(', ..] | [b'!' | b'?', b'(', ..]) => (Sort::Callee, name_key(text)),
            _ if text.len() > 1 && !text.iter().any(u8::is_ascii_lowercase) => {
                (Sort::Constant, name_key(text))
            }
            _ if self.is_type(text, start, rest) => (Sort::Type, name_key(text)),
            _ => (Sort::Variable, name_key(text)),
        };
        self.found = Some(Term { key, sort, bytes: start..end });
        1
    }

    /// `None` is never an operand of Python's `|` but in a type.
    fn is_in_union(&self, start: u32, end: u32) -> bool {
        self.source.language().ecosystem == Ecosystem::Python
            && (self.before(start).ends_with(b"| ") || self.after(end).starts_with(b" |"))
    }

    /// `:name`, which Ruby and Elixir use where others use a string.
    fn is_atom(&self, start: u32) -> bool {
        matches!(self.source.language().ecosystem, Ecosystem::Ruby | Ecosystem::Elixir)
            && matches!(self.before(start), [.., b' ' | b'(' | b'[' | b'{' | b',', b':'])
    }

    /// One language's keyword, such as `end` or `open`, is a variable in another.
    fn is_operand(&self, text: &[u8], start: u32, rest: &[u8]) -> bool {
        let previous = self.before(start).trim_ascii_end().last().copied().unwrap_or(b' ');
        let next = rest.iter().find(|byte| !b" \t".contains(byte)).copied().unwrap_or(b'\n');
        let is_between = b"&|!=<>+-*/(,[".contains(&previous) && b")&|=<>+-/,;]\r\n".contains(&next);
        let is_never =
            matches!(text, b"self" | b"this" | b"Self" | b"cls" | b"it" | b"do" | b"then" | b"fn" | b"async");
        (is_between && !is_never) || (text == b"open" && rest.starts_with(b"("))
    }

    /// By where it stands: in an annotation, among generics, or before the name that it declares.
    fn is_type(&self, text: &[u8], start: u32, rest: &[u8]) -> bool {
        let before = self.before(start).trim_ascii_end();
        let declares = matches!(rest, [b' ', next, ..] if next.is_ascii_alphabetic())
            || matches!(rest, [b'<' | b'[', ..]);
        let is_annotation = (before.ends_with(b":") && !before.ends_with(b"::"))
            || before.ends_with(b"->")
            || before.ends_with(b" as");
        text.ends_with(b"_t")
            || self.open_generics > 0
            || (text[0].is_ascii_uppercase() && (declares || is_annotation))
    }

    fn operator(&mut self, at: usize, mark: u8) -> usize {
        let start = self.tokens[at].start;
        let is_here = |own: &[u8]| own[0] == mark && self.after(start).starts_with(own);
        let Some(&(spelling, sort, meaning)) = OPERATORS.iter().find(|(own, ..)| is_here(own.as_bytes()))
        else {
            return 1;
        };
        let end = start + spelling.len() as u32;
        let (previous, next) = (
            self.before(start).last().copied().unwrap_or(b' '),
            self.after(end).first().copied().unwrap_or(b' '),
        );
        let touches_operand = previous.is_ascii_alphanumeric() || b"_)]".contains(&previous);
        let is_between = (previous.is_ascii_whitespace() && next.is_ascii_whitespace())
            || (touches_operand && (next.is_ascii_alphanumeric() || b"(_=".contains(&next)));
        let is_punctuation = match spelling {
            "<" if !previous.is_ascii_whitespace()
                && !next.is_ascii_whitespace()
                && self.closes_generics(end) =>
            {
                self.open_generics += 1;
                true
            }
            ">" | ">>" | ">>>" if self.open_generics > 0 => {
                self.open_generics = self.open_generics.saturating_sub(spelling.len() as u32);
                true
            }
            // A macro's or a method's name, or a claim that something is not null.
            "!" => touches_operand,
            "|" if self.is_between_types(start) => true,
            // A pointer, a reference, a splat or a closure's bar.
            "*" | "&" | "|" | "%" => !is_between && next != b'=',
            _ => meaning.is_empty(),
        };
        // A sign is no subtraction.
        let meaning = if spelling == "-" && !is_between { "minus" } else { meaning };
        if !is_punctuation {
            self.found = Some(Term { key: xxh3_64(meaning.as_bytes()), sort, bytes: start..end });
        }
        spelling.len()
    }

    fn is_between_types(&self, bar: u32) -> bool {
        self.source.language().ecosystem == Ecosystem::Python
            && (self.after(bar).starts_with(b"| None") || self.is_after_type)
    }

    fn closes_generics(&self, from: u32) -> bool {
        let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || b"_ ,.:'?*[]<()".contains(byte);
        self.after(from).iter().find(|byte| !is_inside(byte)) == Some(&b'>')
    }
}
