//! The sections of a Markdown or reStructuredText document, as symbols.

use crate::markdown::{self, LineKind};
use crate::{Source, Symbol, SymbolKind};

struct Heading {
    level: usize,
    line: u32,
    title: String,
}

pub(crate) fn of_markdown(source: &Source) -> Vec<Symbol> {
    let text = String::from_utf8_lossy(source.bytes());
    let headings = markdown::lines(&text).into_iter().zip(0..).filter_map(|(own, line)| match own.kind {
        LineKind::Heading(level) => Some(Heading { level, line, title: own.words.to_owned() }),
        _ => None,
    });
    sections(source, &headings.collect::<Vec<_>>())
}

pub(crate) fn of_restructured_text(source: &Source) -> Vec<Symbol> {
    // Underlines rank in the order in which they first appear.
    let (mut marks, mut headings) = (Vec::new(), Vec::new());
    for line in 0..source.line_count() {
        let text = source.line(line).trim_ascii_end();
        let may_be_title =
            text.first().is_some_and(|byte| !byte.is_ascii_whitespace()) && underline(text).is_none();
        if may_be_title && let Some(mark) = underline(source.line(line + 1)) {
            let level = marks.iter().position(|&known| known == mark).unwrap_or_else(|| {
                marks.push(mark);
                marks.len() - 1
            });
            headings.push(Heading { level, line, title: String::from_utf8_lossy(text).into_owned() });
        }
    }
    sections(source, &headings)
}

fn sections(source: &Source, headings: &[Heading]) -> Vec<Symbol> {
    let section = |(index, heading): (usize, &Heading)| {
        let next = headings[index + 1..].iter().find(|other| other.level <= heading.level);
        let lines = heading.line..next.map_or(source.line_count(), |next| next.line);
        Symbol {
            name: heading.title.clone(),
            kind: SymbolKind::Heading,
            line: heading.line,
            bytes: source.bytes_of(&lines),
            lines,
        }
    };
    headings.iter().enumerate().map(section).collect()
}

fn underline(text: &[u8]) -> Option<u8> {
    let text = text.trim_ascii_end();
    let mark = *text.first().filter(|mark| b"=-~^*+`\"".contains(mark))?;
    (text.len() >= 3 && text.iter().all(|&byte| byte == mark)).then_some(mark)
}
