//! Whether a line that kept its tokens now stands under other conditions, or in another function.
//!
//! This goes by indentation, which every language's code has, so that no old version need be parsed.

use std::ops::Range;

use super::{Comparison, LineFate, Origin};
use crate::lexer::Layer;
use crate::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    UnderCondition,
    OutOfCondition,
    ToOtherFunction,
}

const CONDITIONS: &[&[u8]] =
    &[b"case", b"elif", b"else", b"elsif", b"guard", b"if", b"unless", b"when", b"while"];
const OTHER_BLOCKS: &[&[u8]] = &[
    b"catch",
    b"except",
    b"for",
    b"foreach",
    b"let",
    b"match",
    b"return",
    b"switch",
    b"synchronized",
    b"try",
    b"with",
];
const DEFINERS: &[&[u8]] = &[b"def", b"defp", b"fn", b"fun", b"func", b"function", b"sub"];

fn words(source: &Source, line: u32) -> impl Iterator<Item = &[u8]> {
    source
        .line(line)
        .split(|byte| !(byte.is_ascii_alphanumeric() || *byte == b'_'))
        .filter(|word| !word.is_empty())
}

/// The lines that open the blocks around a line, from the innermost.
pub(super) fn headers(source: &Source, line: u32) -> impl Iterator<Item = u32> {
    const MAX_LINES_ABOVE: u32 = 2000;
    // A brace, a label, a directive or the end of a long header belongs to a line above it.
    let may_open = move |above: u32| {
        let first = source.line(above).trim_ascii_start().first();
        first.is_some_and(|first| first.is_ascii_alphabetic() || b"}_".contains(first))
            && words(source, above).next().is_some()
            && source.has_code(above)
    };
    let around = move |&inner: &u32| {
        let indent = Some(source.indent(inner)).filter(|&indent| indent > 0)?;
        (line.saturating_sub(MAX_LINES_ABOVE)..inner)
            .rfind(|&above| source.indent(above) < indent && may_open(above))
    };
    std::iter::successors(Some(line), around).skip(1)
}

fn starts_with_any(source: &Source, line: u32, known: &[&[u8]]) -> bool {
    words(source, line).next().is_some_and(|first| known.contains(&first))
}

/// The name that a block's header defines.
fn function_named(source: &Source, header: u32) -> Option<&[u8]> {
    let text = source.line(header);
    if starts_with_any(source, header, CONDITIONS)
        || starts_with_any(source, header, OTHER_BLOCKS)
        || words(source, header).any(|word| word == b"class")
    {
        return None;
    }
    let before_bracket = text.split_inclusive(|&byte| byte == b'(').filter_map(|part| {
        let word = part
            .strip_suffix(b"(")?
            .rsplit(|byte| !(byte.is_ascii_alphanumeric() || *byte == b'_'))
            .next()?;
        Some(word).filter(|word| !word.is_empty() && !DEFINERS.contains(word) && *word != b"pub")
    });
    { before_bracket }.next().or_else(|| {
        words(source, header)
            .skip_while(|word| !DEFINERS.contains(word))
            .skip(1)
            .find(|word| *word != b"self")
    })
}

/// The name of the outermost function around a line.
fn function_of(source: &Source, line: u32) -> Option<&[u8]> {
    headers(source, line).filter_map(|header| function_named(source, header)).last()
}

impl Source {
    /// The name of the outermost function around a line, found without parsing.
    pub fn function_around(&self, line: u32) -> Option<&[u8]> {
        function_of(self, line)
    }
}

impl Comparison {
    /// Whether the diff has the line itself, or one just above it that may open a block around it. If not, and the line is
    /// untouched, it has no [`Shift`].
    pub fn may_shift(&self, line: u32) -> bool {
        const NEAR: u32 = 8;
        let above = &self.hunks[..self.hunks.partition_point(|hunk| hunk.after.start <= line)];
        let opens = |source: &Source, mut lines: Range<u32>| {
            lines.any(|own| source.indent(own) < self.new.indent(line) && !source.is_blank(own))
        };
        let mut near = above.iter().rev().take_while(|hunk| line < hunk.after.end + NEAR);
        near.any(|hunk| {
            hunk.after.contains(&line)
                || opens(&self.new, hunk.after.clone())
                || opens(&self.old, hunk.before.clone())
        })
    }

    /// Whether the diff has the line itself, or a function's header above it.
    fn may_have_passed_header(&self, line: u32) -> bool {
        let has_header = |source: &Source, mut lines: Range<u32>| {
            lines.any(|own| {
                source.indent(own) < self.new.indent(line) && function_named(source, own).is_some()
            })
        };
        self.hunks.iter().take_while(|hunk| hunk.after.start <= line).any(|hunk| {
            hunk.after.contains(&line)
                || has_header(&self.new, hunk.after.clone())
                || has_header(&self.old, hunk.before.clone())
        })
    }

    /// A diff may keep a statement in place and move a function's header past it instead.
    fn is_under_other_header(&self, line: u32, old_line: u32) -> bool {
        let has = |source: &Source, name: &[u8]| {
            let lines = memchr::memmem::find_iter(source.bytes(), name)
                .map(|at| source.lines_of(&(at as u32..at as u32 + 1)).start);
            lines
                .filter(|&own| source.indent(own) < self.new.indent(line))
                .any(|own| function_named(source, own) == Some(name))
        };
        // Finding the functions takes the tokens of both versions, so it comes last.
        self.may_shift(line)
            && !self.new.language().is_document()
            && self.may_have_passed_header(line)
            && function_of(&self.new, line)
                .zip(function_of(&self.old, old_line))
                .is_some_and(|(now, then)| now != then && has(&self.new, then) && has(&self.old, now))
    }

    /// For a span that kept its tokens.
    pub fn shift(&self, span: &Span, origin: &Origin) -> Option<Shift> {
        let has_moved = origin.fate == LineFate::Moved;
        let (old, new, old_line) = (self.source_of(origin.donor), &*self.new, origin.spans.first()?.line);
        if !has_moved
            && origin.donor.is_none()
            && self.is_under_other_header(span.line, old_line)
            && new.has_terms(span)
        {
            return Some(Shift::ToOtherFunction);
        }
        if origin.fate == LineFate::Untouched
            || new.language().is_document()
            || new.tokens_in(Layer::Code, &span.bytes).is_empty()
        {
            return None;
        }
        if has_moved
            && function_of(new, span.line)
                .zip(function_of(old, old_line))
                .is_some_and(|(now, then)| now != then)
        {
            return Some(Shift::ToOtherFunction);
        }
        // Only a whole statement is under a condition; a part of one may be within it.
        if origin.spans.len() > 1 || old.span(old_line).bytes.len() != new.span(span.line).bytes.len() {
            return None;
        }
        let conditions = |source: &Source, line: u32| -> Vec<u32> {
            headers(source, line).filter(|&header| starts_with_any(source, header, CONDITIONS)).collect()
        };
        let (then, now) = (conditions(old, old_line), conditions(new, span.line));
        // A file that was indented anew has the same conditions, though other lines may seem to open its blocks.
        let is_only_in = |source: &Source, header: &u32, other: &Source| {
            let count =
                |source: &Source, word: &[u8]| memchr::memmem::find_iter(source.bytes(), word).count();
            let word = words(source, *header).next().unwrap_or_default();
            has_moved
                || (count(source, word) != count(other, word))
                || !other.line_hashes().contains(&source.line_hashes()[*header as usize])
        };
        match now.len().cmp(&then.len()) {
            std::cmp::Ordering::Greater if now.iter().any(|header| is_only_in(new, header, old)) => {
                Some(Shift::UnderCondition)
            }
            std::cmp::Ordering::Less if then.iter().any(|header| is_only_in(old, header, new)) => {
                Some(Shift::OutOfCondition)
            }
            _ => None,
        }
    }
}
