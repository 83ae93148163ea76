//! The one reader of Markdown, for documents, rule files and notes. It says what each line is.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// With its level, from 1. One inside a list or a quotation opens no section, and is prose.
    Heading(usize),
    /// The dashes or equals signs below a heading.
    Underline,
    /// The first line of a paragraph, a list item or a table's row.
    Opening,
    /// A later line of one.
    Continued,
    Fence,
    Code,
    Comment,
    /// Blank lines, front matter, horizontal rules and link definitions.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub kind: LineKind,
    /// As it is written, without its ending.
    pub text: &'a str,
    /// Without the white space around it, and without the marks that open a heading, an item or a row.
    pub words: &'a str,
    /// In bytes.
    start: usize,
}

/// Every line of the text, in order.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut start = 0;
    let plain = text.split_inclusive('\n').map(|whole| {
        let text = whole.trim_end_matches(['\r', '\n']);
        start += whole.len();
        Line { kind: LineKind::Other, text, words: text.trim(), start: start - whole.len() }
    });
    let mut reader = Reader { lines: plain.collect(), depth: 0, is_in_prose: false };
    let (body, mut done) = (front_matter_end(text), 0);
    for (event, bytes) in
        Parser::new_ext(&without_tags(&text[body..]), Options::ENABLE_TABLES).into_offset_iter()
    {
        // The events inside a block that was taken whole add nothing.
        if bytes.end > done && reader.read(&event, bytes.start + body..bytes.end + body) {
            done = bytes.end;
        }
    }
    reader.lines
}

/// What stands under the first heading that `is_wanted` accepts, up to the next heading.
pub fn section(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    let is_heading = |line: &Line| matches!(line.kind, LineKind::Heading(_));
    let mut below =
        lines(text).into_iter().skip_while(|line| !(is_heading(line) && is_wanted(line.words))).skip(1);
    let first = below.find(|line| line.kind != LineKind::Underline).filter(|line| !is_heading(line))?;
    let end = below.find(is_heading).map_or(text.len(), |line| line.start);
    Some(text[first.start..end].trim()).filter(|body| !body.is_empty())
}

/// The fence that must follow the text, if it ends inside a block of code.
pub fn missing_fence(text: &str) -> Option<String> {
    let continued = format!("{text}\n\nmore");
    let lines = lines(&continued);
    lines.last().filter(|line| line.kind == LineKind::Code)?;
    let opening = lines.iter().rfind(|line| line.kind == LineKind::Fence)?;
    Some(opening.words.chars().take_while(|&mark| mark == '`' || mark == '~').collect())
}

/// The parser would take any text between two horizontal rules for front matter, so it is asked only about the start.
pub fn front_matter_end(text: &str) -> usize {
    let first =
        || Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter().next();
    match text.starts_with("---").then(first).flatten() {
        Some((Event::Start(Tag::MetadataBlock(_)), bytes)) => bytes.end,
        _ => 0,
    }
}

/// People wrap rules and headings in tags such as `<important>`, and mean them to be read all the same.
fn without_tags(text: &str) -> String {
    let plain = |(at, c): (usize, char)| if c == '<' && !text[at..].starts_with("<!--") { '(' } else { c };
    text.char_indices().map(plain).collect()
}

struct Reader<'a> {
    lines: Vec<Line<'a>>,
    /// How many lists and quotations are open.
    depth: usize,
    is_in_prose: bool,
}

impl<'a> Reader<'a> {
    fn lines_at(&mut self, bytes: &Range<usize>) -> &mut [Line<'a>] {
        let first = self.lines.partition_point(|line| line.start <= bytes.start).saturating_sub(1);
        let end = self.lines.partition_point(|line| line.start < bytes.end);
        &mut self.lines[first..end.max(first)]
    }

    /// True if the event opens a block whose lines are now all known.
    fn read(&mut self, event: &Event, bytes: Range<usize>) -> bool {
        let was_in_prose = std::mem::take(&mut self.is_in_prose);
        match event {
            Event::Start(Tag::Heading { level, .. }) if self.depth == 0 => {
                mark_heading(self.lines_at(&bytes), *level as usize)
            }
            Event::Start(Tag::CodeBlock(kind)) => mark_code(self.lines_at(&bytes), kind),
            Event::Start(Tag::HtmlBlock) => {
                self.lines_at(&bytes).iter_mut().for_each(|line| line.kind = LineKind::Comment)
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                for line in self.lines_at(&bytes) {
                    (line.kind, line.words) =
                        (LineKind::Opening, line.words.trim_start_matches('|').trim_start());
                }
            }
            _ => {
                self.read_part(event, bytes, was_in_prose);
                return false;
            }
        }
        true
    }

    fn read_part(&mut self, event: &Event, bytes: Range<usize>, was_in_prose: bool) {
        match event {
            Event::Start(Tag::List(_) | Tag::BlockQuote(_)) => self.depth += 1,
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_)) => self.depth -= 1,
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {
                self.is_in_prose = true
            }
            Event::Start(Tag::Paragraph | Tag::Item | Tag::Table(_) | Tag::Heading { .. })
            | Event::End(_)
            | Event::Rule => {}
            _ => {
                self.is_in_prose = true;
                for (index, line) in self.lines_at(&bytes).iter_mut().enumerate() {
                    if index == 0 && !was_in_prose {
                        line.kind = LineKind::Opening;
                        line.words = line.text.get(bytes.start - line.start..).unwrap_or_default().trim();
                    } else if line.kind == LineKind::Other {
                        line.kind = LineKind::Continued;
                    }
                }
            }
        }
    }
}

fn mark_heading(lines: &mut [Line], level: usize) {
    match lines {
        [] => {}
        [only] => {
            (only.kind, only.words) = (LineKind::Heading(level), only.words.trim_start_matches('#').trim())
        }
        // Only the line that is underlined is meant as the title.
        [above @ .., title, underline] => {
            for (index, line) in above.iter_mut().enumerate() {
                line.kind = if index == 0 { LineKind::Opening } else { LineKind::Continued };
            }
            (title.kind, underline.kind) = (LineKind::Heading(level), LineKind::Underline);
        }
    }
}

fn mark_code(lines: &mut [Line], kind: &CodeBlockKind) {
    let last = lines.len().saturating_sub(1);
    for (index, line) in lines.iter_mut().enumerate() {
        let closes = index == last && (line.words.ends_with("```") || line.words.ends_with("~~~"));
        line.kind = if kind.is_fenced() && (index == 0 || closes) { LineKind::Fence } else { LineKind::Code };
    }
}

#[cfg(test)]
mod tests {
    use super::LineKind::*;
    use super::*;

    #[test]
    fn each_line_gets_its_kind_and_words() {
        let expected = [
            ("---", Other, "---"),
            ("# key: value", Other, "# key: value"),
            ("---", Other, "---"),
            ("# Title", Heading(1), "Title"),
            ("<important>", Opening, "<important>"),
            ("- *One*", Opening, "*One*"),
            ("  wrapped", Continued, "wrapped"),
            ("  1. Nested", Opening, "Nested"),
            ("", Other, ""),
            ("~~~sh", Fence, "~~~sh"),
            ("# no heading", Code, "# no heading"),
            ("```", Code, "```"),
            ("~~~", Fence, "~~~"),
            ("<!--", Comment, "<!--"),
            ("# hidden -->", Comment, "# hidden -->"),
            ("Süd", Heading(2), "Süd"),
            ("---", Underline, "---"),
            ("| a | b |", Opening, "a | b |"),
            ("|---|---|", Other, "|---|---|"),
            ("| c | d |", Opening, "c | d |"),
        ];
        for ending in ["\n", "\r\n"] {
            let text = expected.map(|(line, ..)| line).join(ending);
            let found: Vec<_> = lines(&text).iter().map(|line| (line.text, line.kind, line.words)).collect();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_section_ends_at_a_heading_and_not_at_a_comment_in_code() {
        let text = "# Lesson\n## Empty\n## Cause\n```\n# slow\n```\n## Fix\nCache it.";
        let under = |title: &str| section(text, |own| own == title);
        assert_eq!(
            [under("Cause"), under("Fix"), under("Empty"), under("slow")],
            [Some("```\n# slow\n```"), Some("Cache it."), None, None]
        );
    }

    #[test]
    fn an_open_fence_is_closed_by_its_own_marks() {
        assert_eq!(missing_fence("a\n````md\n```").as_deref(), Some("````"));
        assert_eq!(missing_fence("```\na\n```"), None);
    }
}
