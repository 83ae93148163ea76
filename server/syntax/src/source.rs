use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use crate::embedded::{self, Embedding};
use crate::lexer::{self, Layer, Token, Tokens};
use crate::{Items, Language, Outline, lines};

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Git's test: a NUL byte near the start.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

fn without_bom(mut bytes: Vec<u8>) -> Vec<u8> {
    if bytes.starts_with(BOM) {
        bytes.drain(..BOM.len());
    }
    bytes
}

/// One version of a file, in any ASCII-compatible encoding. Lines count from 0, and ranges are half-open.
/// Tokens and symbols are worked out on first use.
pub struct Source {
    bytes: Vec<u8>,
    language: &'static Language,
    /// Where each line starts, and then the end of the text.
    starts: Vec<u32>,
    line_hashes: OnceLock<Vec<u64>>,
    tokens: OnceLock<Tokens>,
    /// Another version, whose tokens spare lexing what is the same.
    relative: OnceLock<Weak<Source>>,
    outline: OnceLock<Outline>,
    /// Of another version, which spare parsing what is the same.
    pub(crate) known_items: OnceLock<Items>,
    embedded_code: OnceLock<Box<Source>>,
    former_tokens: OnceLock<Tokens>,
}

/// A stretch of one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub line: u32,
    pub bytes: Range<u32>,
}

impl Source {
    /// The caller bounds the size: offsets are 32 bits.
    pub fn new(file_name: &[u8], bytes: Vec<u8>) -> Self {
        let bytes = without_bom(bytes);
        Self::of_lines(Language::detect(file_name, &bytes), lines::starts(&bytes), bytes)
    }

    /// The same as [`Self::new`] gives, and sooner if `other` is another version of the file.
    pub fn like(file_name: &[u8], bytes: Vec<u8>, other: &Self) -> Self {
        let bytes = without_bom(bytes);
        let (starts, hashes) = lines::like(&bytes, other);
        Self {
            line_hashes: hashes.into(),
            ..Self::of_lines(Language::detect(file_name, &bytes), starts, bytes)
        }
    }

    fn of_lines(language: &'static Language, starts: Vec<u32>, bytes: Vec<u8>) -> Self {
        Self {
            language,
            bytes,
            starts,
            line_hashes: OnceLock::new(),
            tokens: OnceLock::new(),
            relative: OnceLock::new(),
            outline: OnceLock::new(),
            known_items: OnceLock::new(),
            embedded_code: OnceLock::new(),
            former_tokens: OnceLock::new(),
        }
    }

    /// Some of the text as a file of its own.
    pub fn part(&self, bytes: &Range<u32>) -> Self {
        Self::of_lines(self.language, lines::starts(self.slice(bytes)), self.slice(bytes).to_vec())
    }

    /// Offers the [`Self::items`] of another version. They are fetched only if they can still save a parse.
    pub fn learn_from(&self, fetch: impl FnOnce() -> Option<Items>) {
        if self.is_large_code() && self.outline.get().is_none() && self.known_items.get().is_none() {
            fetch().map(|items| self.known_items.set(items));
        }
    }

    /// Offers the tokens of another version, or else those that were offered to it. They are used if they are there in time.
    pub fn resemble(&self, other: &Arc<Self>) {
        if std::ptr::eq(self.language, other.language) && self.language.embedding.is_none() {
            self.relative.get_or_init(|| {
                let further = other.lexed_relative().filter(|_| !other.is_lexed());
                Arc::downgrade(further.as_ref().unwrap_or(other))
            });
        }
    }

    fn lexed_relative(&self) -> Option<Arc<Self>> {
        self.relative.get()?.upgrade().filter(|other| other.is_lexed())
    }

    pub fn is_lexed(&self) -> bool {
        self.tokens.get().is_some()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn language(&self) -> &'static Language {
        self.language
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self))
    }

    /// Of a component or a notebook: its code alone, on the same lines.
    pub(crate) fn embedded_code(&self) -> Option<&Self> {
        let embedding = self.language.embedding?;
        Some(self.embedded_code.get_or_init(|| Box::new(embedding.code_of(&self.bytes))))
    }

    /// Where some bytes of the embedded code are in this file. A notebook spells them otherwise, so there it is their lines.
    pub(crate) fn place_of(&self, code: &Self, bytes: &Range<u32>) -> Range<u32> {
        match self.language.embedding {
            Some(Embedding::Cells) => {
                let (lines, last) = (code.lines_of(bytes), self.line_count().saturating_sub(1));
                self.span(lines.start.min(last)).bytes.start..self.span((lines.end - 1).min(last)).bytes.end
            }
            _ => bytes.clone(),
        }
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// A line with its ending; empty past the end of the text.
    pub fn line(&self, line: u32) -> &[u8] {
        self.slice(&self.bytes_of(&(line..line + 1)))
    }

    pub fn slice(&self, bytes: &Range<u32>) -> &[u8] {
        &self.bytes[bytes.start as usize..bytes.end as usize]
    }

    pub fn bytes_of(&self, lines: &Range<u32>) -> Range<u32> {
        let start = |line: u32| self.starts[line.min(self.line_count()) as usize];
        start(lines.start)..start(lines.end)
    }

    /// The lines that a stretch of bytes touches.
    pub fn lines_of(&self, bytes: &Range<u32>) -> Range<u32> {
        let line_at = |offset: u32| self.starts.partition_point(|&start| start <= offset) as u32 - 1;
        line_at(bytes.start)..line_at(bytes.end.saturating_sub(1).max(bytes.start)) + 1
    }

    /// A line without the white space around it.
    pub fn span(&self, line: u32) -> Span {
        let start = self.bytes_of(&(line..line)).start + self.indent(line);
        Span { line, bytes: start..start + self.line(line).trim_ascii().len() as u32 }
    }

    pub fn is_blank(&self, line: u32) -> bool {
        self.line(line).trim_ascii().is_empty()
    }

    pub fn has_code(&self, line: u32) -> bool {
        !self.tokens_on(Layer::Code, &(line..line + 1)).is_empty()
    }

    /// False for a blank line, and for one that holds only layout, such as a formatter's closing parenthesis.
    pub fn has_tokens(&self, line: u32) -> bool {
        self.has_code(line) || !self.tokens_on(Layer::Comment, &(line..line + 1)).is_empty()
    }

    /// The words of the comment that is about a line: beside it, else right above it, else first in the block it opens.
    pub fn comment_at(&self, line: u32) -> Option<String> {
        let is_comment = |line: &u32| self.has_tokens(*line) && !self.has_code(*line);
        let above = (0..line).rev().take_while(is_comment).count() as u32;
        let inside = (line + 1..self.line_count())
            .take_while(|next| is_comment(next) && self.indent(*next) > self.indent(line));
        let words = |lines: Range<u32>| {
            let tokens = self.tokens(Layer::Comment)[self.tokens_on(Layer::Comment, &lines)]
                .chunk_by(|a, b| a.line == b.line);
            let parts: Vec<_> = tokens
                .map(|own| String::from_utf8_lossy(self.slice(&(own[0].start..own[own.len() - 1].end))))
                .collect();
            Some(parts.join(" ")).filter(|text| text.split_whitespace().count() >= 3 || !text.is_ascii())
        };
        let places = [line..line + 1, line - above..line, line + 1..line + 1 + inside.count() as u32];
        places.into_iter().filter(|_| self.has_code(line)).find_map(words)
    }

    pub(crate) fn indent(&self, line: u32) -> u32 {
        let text = self.line(line);
        (text.len() - text.trim_ascii_start().len()) as u32
    }

    pub(crate) fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// Of each line without the white space around it.
    pub(crate) fn line_hashes(&self) -> &[u64] {
        self.line_hashes
            .get_or_init(|| (0..self.line_count()).map(|line| lines::hash(self.line(line))).collect())
    }

    /// How many lines have this one's text, itself included.
    pub(crate) fn copies_of(&self, line: u32) -> usize {
        let hashes = self.line_hashes();
        hashes.iter().filter(|&&hash| hash == hashes[line as usize]).count()
    }

    pub(crate) fn tokens(&self, layer: Layer) -> &[Token] {
        let tokens = self.all_tokens();
        match layer {
            Layer::Code => &tokens.code,
            Layer::Comment => &tokens.comments,
        }
    }

    pub(crate) fn all_tokens(&self) -> &Tokens {
        self.tokens.get_or_init(|| {
            let has_scripts = self.language.embedding == Some(Embedding::Scripts);
            let (bytes, dialect) = (&self.bytes, self.language.dialect);
            match (has_scripts.then(|| self.embedded_code()).flatten(), self.lexed_relative()) {
                (Some(code), _) => embedded::component_tokens(bytes, code),
                (_, Some(other)) => lexer::lex_like(bytes, dialect, &other.bytes, other.all_tokens()),
                _ => lexer::lex(bytes, dialect),
            }
        })
    }

    /// As they were before Postil parsed this language, if they were different.
    pub(crate) fn former_tokens(&self) -> Option<&Tokens> {
        let dialect = self.language.former_dialect?;
        Some(self.former_tokens.get_or_init(|| lexer::lex(&self.bytes, dialect)))
    }

    /// Indexes into [`Self::tokens`].
    pub(crate) fn tokens_in(&self, layer: Layer, bytes: &Range<u32>) -> Range<usize> {
        let first_from = |offset| self.tokens(layer).partition_point(|token| token.start < offset);
        first_from(bytes.start)..first_from(bytes.end)
    }

    pub(crate) fn tokens_on(&self, layer: Layer, lines: &Range<u32>) -> Range<usize> {
        self.tokens_in(layer, &self.bytes_of(lines))
    }
}
