//! Splits text into tokens that survive reformatting.
//!
//! History is compared with this lexer and not with a parser, because it must read thousands of versions
//! of any text, broken or not. Stored fingerprints are made of its tokens: see `fingerprint`.

mod reuse;

use std::cell::Cell;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use self::reuse::Joint;
pub(crate) use self::reuse::lex_like;
use crate::dialect::{Dialect, Family};
use crate::layout;

/// Code and comments are compared apart, so that neither breaks up the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Layer {
    Code,
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Word,
    /// Punctuation outside a string.
    Mark(u8),
    OpenQuote,
    CloseQuote,
    /// Punctuation or white space inside a string.
    Quoted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub hash: u64,
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub class: Class,
    /// The first token of a logical line, where indentation matters.
    pub opens_statement: bool,
    /// A comma stood before it, without which the code would mean something else.
    pub follows_comma: bool,
}

impl Token {
    /// How much a match on this token says: about its length.
    pub(crate) fn weight(&self) -> u32 {
        if self.class == Class::Word { (self.end - self.start).min(16) } else { 1 }
    }
}

pub(crate) fn weight(tokens: &[Token]) -> u32 {
    tokens.iter().map(Token::weight).sum()
}

pub(crate) fn same(a: &[Token], b: &[Token]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.hash == b.hash)
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Tokens {
    pub code: Vec<Token>,
    pub comments: Vec<Token>,
    joints: Vec<Joint>,
    /// A quote that may span lines was never closed, so any later text could change what it is.
    has_open_quote: bool,
}

impl Tokens {
    /// Those that start in some bytes. Comments count only where there is nothing else.
    pub(crate) fn significant(&self, bytes: &Range<u32>) -> &[Token] {
        let [code, comments] = [&self.code, &self.comments].map(|tokens| {
            let first_from = |offset| tokens.partition_point(|token| token.start < offset);
            &tokens[first_from(bytes.start)..first_from(bytes.end)]
        });
        if code.is_empty() { comments } else { code }
    }
}

pub(crate) fn lex(text: &[u8], dialect: &Dialect) -> Tokens {
    let mut lexer = Lexer::new(text, dialect);
    // Code has about one token in four bytes.
    lexer.out.code.reserve(text.len() / 4);
    while lexer.at < text.len() {
        lexer.next();
    }
    lexer.finish()
}

struct Lexer<'a> {
    text: &'a [u8],
    dialect: &'a Dialect,
    /// The bytes with which a comment, a literal or a continued line can start.
    may_open: [bool; 256],
    at: usize,
    line: u32,
    /// As last found. Looking anew at each quote would cost the square of a long line.
    line_end: Cell<usize>,
    /// Open brackets, inside which a new line is no new statement.
    depth: u32,
    /// The depth outside the outermost open bracket that is no brace.
    expression_depth: Option<u32>,
    at_statement: bool,
    has_open_quote: Cell<bool>,
    out: Tokens,
}

/// A string literal: its quotes' lengths and where its content ends.
struct Literal {
    open: usize,
    content_end: usize,
    close: usize,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a [u8], dialect: &'a Dialect) -> Self {
        let mut may_open = [false; 256];
        let openers = dialect.line_comments.iter().chain(dialect.long_quotes).copied();
        for opener in
            openers.chain(dialect.block_comment.map(|(open, _)| open)).chain(["\"", "'", "/", "#", "\\"])
        {
            may_open[usize::from(opener.as_bytes()[0])] = true;
        }
        Self {
            text,
            dialect,
            may_open,
            at: 0,
            line: 0,
            line_end: Cell::new(0),
            depth: 0,
            expression_depth: None,
            at_statement: true,
            has_open_quote: Cell::new(false),
            out: Tokens::default(),
        }
    }

    fn finish(mut self) -> Tokens {
        layout::strip(&mut self.out.code, self.text, self.dialect);
        Tokens { has_open_quote: self.has_open_quote.get(), ..self.out }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn line_end(&self) -> usize {
        if self.line_end.get() <= self.at {
            self.line_end
                .set(memchr::memchr(b'\n', self.rest()).map_or(self.text.len(), |offset| self.at + offset));
        }
        self.line_end.get()
    }

    fn next(&mut self) {
        let byte = self.text[self.at];
        if byte.is_ascii_whitespace() {
            self.at_statement |= byte == b'\n' && self.depth == 0;
            (self.line, self.at) = (self.line + u32::from(byte == b'\n'), self.at + 1);
        } else if let length @ 1.. = word_length(self.rest()) {
            self.word(length);
        } else if !self.may_open[usize::from(byte)] {
            self.mark(byte);
        } else if let length @ 1.. = continuation_length(self.rest()) {
            self.skip(length);
        } else if let Some((open, end, close)) = self.comment_here() {
            self.comment(open, end, close);
        } else if let Some(literal) = self.literal_here() {
            self.string(&literal);
        } else {
            self.mark(byte);
        }
    }

    fn mark(&mut self, byte: u8) {
        match byte {
            b'{' => self.depth += 1,
            b'(' | b'[' => {
                self.expression_depth.get_or_insert(self.depth);
                self.depth += 1;
            }
            b')' | b']' | b'}' => {
                self.depth = self.depth.saturating_sub(1);
                self.expression_depth.take_if(|outside| *outside == self.depth);
            }
            _ => {}
        }
        self.push(Layer::Code, Class::Mark(byte), 1, self.mark_hash(byte));
    }

    fn skip(&mut self, length: usize) {
        self.line += self.rest()[..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.at += length;
    }

    fn push(&mut self, layer: Layer, class: Class, length: usize, hash: u64) {
        let (start, end) = (self.at as u32, (self.at + length) as u32);
        let opens_statement = layer == Layer::Code && std::mem::take(&mut self.at_statement);
        let tokens = if layer == Layer::Code { &mut self.out.code } else { &mut self.out.comments };
        tokens.push(Token {
            hash,
            start,
            end,
            line: self.line,
            class,
            opens_statement,
            follows_comma: false,
        });
        self.at += length;
    }

    fn push_text(&mut self, layer: Layer, class: Class, length: usize) {
        self.push(layer, class, length, xxh3_64(&self.rest()[..length]));
    }

    fn mark_hash(&self, byte: u8) -> u64 {
        u64::from(if byte == b'\'' && self.dialect.quotes_are_style { b'"' } else { byte })
    }

    fn word(&mut self, length: usize) {
        let word = &self.rest()[..length];
        let is_string_prefix = self.dialect.family == Family::Python
            && length <= 2
            && matches!(self.rest().get(length), Some(b'"' | b'\''));
        if is_string_prefix && word.eq_ignore_ascii_case(b"u") {
            return self.skip(length);
        }
        if self.is_at_joint() {
            self.out.joints.push(Joint { start: self.at as u32, depth: self.depth });
        }
        if is_string_prefix || word[0].is_ascii_digit() {
            self.push(Layer::Code, Class::Word, length, xxh3_64(&word.to_ascii_lowercase()));
        } else {
            self.push_text(Layer::Code, Class::Word, length);
        }
    }

    /// The opener's length, the content's end and the closer's length.
    fn comment_here(&self) -> Option<(usize, usize, usize)> {
        let rest = self.rest();
        let inside_word = self.at > 0 && !self.text[self.at - 1].is_ascii_whitespace();
        if inside_word && matches!(self.dialect.family, Family::Shell | Family::Yaml) {
            return None;
        }
        let block = self.dialect.block_comment.filter(|(open, _)| rest.starts_with(open.as_bytes()));
        let Some((open, close)) = block else {
            let open = self.dialect.line_comments.iter().find(|open| rest.starts_with(open.as_bytes()))?;
            return Some((open.len(), self.line_end(), 0));
        };
        let length = memchr::memmem::find(&rest[open.len()..], close.as_bytes());
        Some(length.map_or((open.len(), self.text.len(), 0), |length| {
            (open.len(), self.at + open.len() + length, close.len())
        }))
    }

    fn comment(&mut self, open: usize, end: usize, close: usize) {
        self.skip(open);
        // The margin of `*`, `/` or `#` moves about when a comment is wrapped anew.
        let mut in_margin = true;
        while self.at < end {
            let byte = self.text[self.at];
            if byte.is_ascii_whitespace() || (in_margin && b"*/#!:".contains(&byte)) {
                in_margin |= byte == b'\n';
                self.skip(1);
                continue;
            }
            in_margin = false;
            match word_length(&self.text[self.at..end]) {
                0 => self.push(Layer::Comment, Class::Mark(byte), 1, self.mark_hash(byte)),
                length => self.push_text(Layer::Comment, Class::Word, length),
            }
        }
        self.skip(close);
    }

    /// A quote with no closer is an apostrophe, a lifetime or a typo, and opens nothing.
    fn literal_here(&self) -> Option<Literal> {
        let (rest, family) = (self.rest(), self.dialect.family);
        let ending = |open: usize, close: &[u8], limit: usize, escapes: bool| {
            let length = find_closer(&self.text[self.at + open..limit], close, escapes)?;
            Some(Literal { open, content_end: self.at + open + length, close: close.len() })
        };
        let long_ending = |open: usize, close: &[u8], escapes: bool| {
            let found = ending(open, close, self.text.len(), escapes);
            self.has_open_quote.update(|has| has || found.is_none());
            found
        };
        if family == Family::Rust && self.follows(&[b"r", b"br"]) {
            let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
            if rest.get(hashes) == Some(&b'"') {
                return long_ending(hashes + 1, &[b"\"", &rest[..hashes]].concat(), false);
            }
        }
        if let Some(quote) = self.dialect.long_quotes.iter().find(|quote| rest.starts_with(quote.as_bytes()))
        {
            let escapes = *quote != "`" || family == Family::JavaScript;
            return long_ending(quote.len(), quote.as_bytes(), escapes);
        }
        match rest[0] {
            _ if family == Family::Prose => None,
            b'\'' if family == Family::Rust => {
                let is_char = rest.get(1).is_some_and(|&byte| byte == b'\\' || byte >= 0x80)
                    || rest.get(2) == Some(&b'\'');
                ending(1, b"'", self.line_end(), true).filter(|_| is_char)
            }
            b'"' | b'\'' => ending(1, &rest[..1], self.line_end(), true),
            b'/' if family == Family::JavaScript && self.expects_operand() => {
                ending(1, b"/", self.line_end(), true)
            }
            _ => None,
        }
    }

    /// Whether one of these words stands right before the cursor.
    fn follows(&self, words: &[&[u8]]) -> bool {
        let last = self.out.code.last().filter(|token| token.end as usize == self.at);
        last.is_some_and(|token| words.contains(&&self.text[token.start as usize..self.at]))
    }

    /// Tells a regular expression from a division.
    fn expects_operand(&self) -> bool {
        self.out.code.last().is_none_or(|token| match token.class {
            Class::Mark(mark) => b"(,=:[!&|?;".contains(&mark),
            _ => &self.text[token.start as usize..token.end as usize] == b"return",
        })
    }

    fn string(&mut self, literal: &Literal) {
        let content = &self.text[self.at..literal.content_end];
        let interpolates = self
            .dialect
            .interpolation
            .iter()
            .any(|sign| memchr::memmem::find(content, sign.as_bytes()).is_some());
        let quote = if interpolates { u64::from(content[0]) } else { self.mark_hash(content[0]) };
        let holds_code = self.text[self.at] == b'`' || self.follows(&[b"f", b"rf", b"fr"]);
        // Spacing in a one-line string is content; in a docstring it is layout.
        let keeps_spacing = literal.open != 3;
        self.push(Layer::Code, Class::OpenQuote, literal.open, quote);
        while self.at < literal.content_end {
            let rest = &self.text[self.at..literal.content_end];
            let spacing = &rest[..rest.len() - rest.trim_ascii_start().len()];
            match (rest, word_length(rest), continuation_length(rest)) {
                (_, length @ 1.., _) => self.push_text(Layer::Code, Class::Word, length),
                (_, _, length @ 1..) => self.skip(length),
                ([b'\\', quote @ (b'"' | b'\''), ..], ..) => {
                    self.push(Layer::Code, Class::Quoted, 2, u64::from(*quote))
                }
                ([b'\\', escaped, ..], ..) if escaped.is_ascii() => {
                    self.push_text(Layer::Code, Class::Quoted, 2)
                }
                _ if spacing.is_empty() => {
                    let hash = if holds_code { self.mark_hash(rest[0]) } else { u64::from(rest[0]) };
                    self.push(Layer::Code, Class::Quoted, 1, hash);
                }
                _ if keeps_spacing && !spacing.contains(&b'\n') => {
                    self.push_text(Layer::Code, Class::Quoted, spacing.len())
                }
                _ => self.skip(spacing.len()),
            }
        }
        self.push(Layer::Code, Class::CloseQuote, literal.close, quote);
    }
}

fn find_closer(text: &[u8], closer: &[u8], escapes: bool) -> Option<usize> {
    let mut at = 0;
    while at < text.len() {
        if text[at] == closer[0] && text[at..].starts_with(closer) {
            return Some(at);
        }
        at += if escapes && text[at] == b'\\' { 2 } else { 1 };
    }
    None
}

const IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 0xE0 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80;
        byte += 1;
    }
    table
};

/// Scripts written without spaces give one token for each character, so that they can be rewrapped.
fn word_length(text: &[u8]) -> usize {
    match text {
        [0xE0..=0xFF, rest @ ..] => {
            1 + rest.iter().take(3).take_while(|byte| matches!(byte, 0x80..=0xBF)).count()
        }
        _ => text.iter().take_while(|&&byte| IS_IN_WORD[usize::from(byte)]).count(),
    }
}

fn continuation_length(text: &[u8]) -> usize {
    match text {
        [b'\\', b'\n', ..] => 2,
        [b'\\', b'\r', b'\n', ..] => 3,
        _ => 0,
    }
}
