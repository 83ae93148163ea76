//! Columns in the encoding agreed with the editor, to and from byte offsets.

use std::ops::Range;

use tower_lsp::lsp_types::{self as lsp, ClientCapabilities, Position, PositionEncodingKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The first that the editor offers.
    pub(crate) fn negotiate(client: &ClientCapabilities) -> Self {
        let offered = client.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
        offered
            .filter_map(|kind| {
                [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|ours| ours.kind() == *kind)
            })
            .next()
            .unwrap_or_default()
    }

    pub(crate) fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, c: char) -> u32 {
        match self {
            Self::Utf8 => c.len_utf8() as u32,
            Self::Utf16 => c.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }

    /// A position past the end of its line, or of the text, is at that end.
    pub(crate) fn offset(self, text: &str, position: Position) -> usize {
        let line = line_bytes(text, position.line);
        let mut column = 0;
        let passes = |&(_, c): &(usize, char)| {
            column += self.width(c);
            column > position.character
        };
        text[line.clone()].char_indices().find(passes).map_or(line.end, |(at, _)| line.start + at)
    }

    /// `bytes` lie within the line.
    pub(crate) fn range(self, text: &str, line: u32, bytes: Range<usize>) -> lsp::Range {
        let start = line_bytes(text, line).start;
        let position =
            |offset: usize| Position::new(line, text[start..offset].chars().map(|c| self.width(c)).sum());
        lsp::Range::new(position(bytes.start), position(bytes.end))
    }

    /// A line without its indentation.
    pub(crate) fn line_range(self, text: &str, line: u32) -> lsp::Range {
        let bytes = line_bytes(text, line);
        self.range(text, line, bytes.end - text[bytes.clone()].trim_start().len()..bytes.end)
    }
}

/// Without the line's ending.
pub(crate) fn line_bytes(text: &str, line: u32) -> Range<usize> {
    let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    let start = [0].into_iter().chain(after_newlines).nth(line as usize).unwrap_or(text.len());
    start..start + text[start..].lines().next().map_or(0, str::len)
}
