//! Finds imported names that were only put in another order or on lines of their own, as formatters do.

use std::ops::Range;

use super::align::{Aligner, Kinship, Link};
use super::{Comparison, LineFate, Origin};
use crate::lexer::{Class, Layer};
use crate::{Source, Span};

const MAX_IMPORT_LINES: u32 = 60;

impl Source {
    /// The lines of the import statement that a line is a part of.
    pub fn import_at(&self, line: u32) -> Option<Range<u32>> {
        let opens = |line: &u32| {
            let text = self.line(*line).trim_ascii_start();
            ["use ", "pub use ", "pub(crate) use ", "import ", "from ", "using ", "#include"]
                .iter()
                .any(|word| text.starts_with(word.as_bytes()))
        };
        let start = self
            .language()
            .is_code()
            .then(|| (line.saturating_sub(MAX_IMPORT_LINES)..=line).rfind(opens))??;
        let mut depth = 0;
        let closes = |line: &u32| {
            let text = self.line(*line).trim_ascii_end();
            depth += text
                .iter()
                .map(|byte| i32::from(b"({".contains(byte)) - i32::from(b")}".contains(byte)))
                .sum::<i32>();
            depth <= 0 && !text.ends_with(b"\\")
        };
        Some(start..(start..start + MAX_IMPORT_LINES).find(closes)? + 1).filter(|lines| lines.contains(&line))
    }

    /// Whether a line is an import or names its file's package. Those of two files are alike by chance.
    pub(super) fn is_preamble(&self, line: u32) -> bool {
        self.line(line).starts_with(b"package ") || self.import_at(line).is_some()
    }

    fn sorted_words(&self, lines: &Range<u32>) -> Vec<u64> {
        let tokens = &self.tokens(Layer::Code)[self.tokens_on(Layer::Code, lines)];
        let mut words: Vec<u64> =
            tokens.iter().filter(|token| token.class == Class::Word).map(|token| token.hash).collect();
        words.sort_unstable();
        words
    }
}

impl Comparison {
    /// For a span that is one name in an import's list: where that name was imported the same way before.
    /// It is followed alone, so that the names beside it can come and go.
    pub(super) fn imported_before(&self, span: &Span) -> Option<Origin> {
        let tokens = &self.new.tokens(Layer::Code)[self.new.tokens_in(Layer::Code, &span.bytes)];
        let [name] = tokens.iter().filter(|token| token.class == Class::Word).collect::<Vec<_>>()[..] else {
            return None;
        };
        let opening = |source: &Source, line: u32| {
            let first = source.line(source.import_at(line)?.start);
            let end = first
                .iter()
                .position(|byte| b"({".contains(byte))
                .into_iter()
                .chain(memchr::memmem::find(first, b" import"))
                .min()?;
            Some(first[..end].trim_ascii().to_vec())
        };
        let own = opening(&self.new, span.line)?;
        let old =
            self.old.tokens(Layer::Code).iter().find(|token| {
                token.hash == name.hash && opening(&self.old, token.line).as_ref() == Some(&own)
            })?;
        Some(Origin {
            fate: LineFate::Formatted,
            donor: None,
            spans: vec![Span { line: old.line, bytes: old.start..old.end }],
        })
    }
}

impl Aligner<'_> {
    pub(super) fn find_sorted_imports(&mut self) {
        let old = std::sync::Arc::clone(&self.old_side.source);
        for index in (0..self.lines.len()).filter(|_| self.old_side.layer == Layer::Code).collect::<Vec<_>>()
        {
            let Some(statement) = self.new.import_at(self.lines[index].number) else { continue };
            let is_whole = self.lines[index].link.as_ref().is_some_and(|link| link.place.is_whole_lines());
            let Some(last_word) = self
                .line_tokens(index)
                .iter()
                .rfind(|token| token.class == Class::Word)
                .filter(|_| !is_whole)
            else {
                continue;
            };
            // A name on a line of its own is old if it came from the same module before, whatever joined it since.
            let number = self.lines[index].number;
            let own = [statement.start, number].map(|line| self.new.sorted_words(&(line..line + 1))).concat();
            let words = self.new.sorted_words(&statement);
            let is_same = |before: Vec<u64>| {
                before == words || (number > statement.start && own.iter().all(|word| before.contains(word)))
            };
            let holders = self
                .old_side
                .tokens()
                .iter()
                .filter(|token| token.hash == last_word.hash)
                .map(|token| token.line);
            if let Some(line) = holders
                .into_iter()
                .find(|&line| old.import_at(line).is_some_and(|lines| is_same(old.sorted_words(&lines))))
            {
                let (place, within) =
                    (self.old_side.at(old.tokens_on(Layer::Code, &(line..line + 1))), self.old_side.clone());
                self.link(index, Link { place, within, kinship: Kinship::Split, has_moved: false });
            }
        }
    }
}
