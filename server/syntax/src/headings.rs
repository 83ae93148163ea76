//! The sections of a Markdown or reStructuredText document, as symbols.

use crate::{Source, Symbol, SymbolKind};

pub(crate) fn of(source: &Source) -> Vec<Symbol> {
    let headings = scan(source);
    let section = |(index, (level, line, title)): (usize, &(usize, u32, &[u8]))| {
        let next = headings[index + 1..].iter().find(|(other, ..)| other <= level);
        let end = next.map_or(source.line_count(), |&(_, line, _)| line);
        Symbol {
            name: String::from_utf8_lossy(title).into_owned(),
            kind: SymbolKind::Heading,
            line: *line,
            lines: *line..end,
            bytes: source.bytes_of(&(*line..end)),
        }
    };
    headings.iter().enumerate().map(section).collect()
}

/// Each heading's level, line and title.
fn scan(source: &Source) -> Vec<(usize, u32, &[u8])> {
    let is_markdown = source.language().name != "reStructuredText";
    // reStructuredText ranks underlines in the order that it meets them.
    let mut underlines = if is_markdown { vec![b'=', b'-'] } else { Vec::new() };
    let (mut found, mut in_fence) = (Vec::new(), false);
    let has_front_matter = is_markdown && source.line(0).trim_ascii_end() == b"---";
    let closing =
        (1..source.line_count()).find(|&line| has_front_matter && source.line(line).starts_with(b"---"));
    for line in closing.map_or(0, |line| line + 1)..source.line_count() {
        let text = source.line(line).trim_ascii_end();
        if is_markdown && [b"```", b"~~~"].iter().any(|fence| text.trim_ascii_start().starts_with(*fence)) {
            in_fence = !in_fence;
        } else if in_fence || text.first().is_none_or(u8::is_ascii_whitespace) {
            continue;
        } else if let Some(level) = hash_level(text).filter(|_| is_markdown) {
            found.push((level, line, text[level..].trim_ascii()));
        } else if let Some(mark) = underline(source.line(line + 1)).filter(|_| underline(text).is_none()) {
            if !is_markdown && !underlines.contains(&mark) {
                underlines.push(mark);
            }
            found.extend(
                underlines.iter().position(|&known| known == mark).map(|rank| (rank + 1, line, text)),
            );
        }
    }
    found
}

fn hash_level(text: &[u8]) -> Option<usize> {
    let level = text.iter().take_while(|&&byte| byte == b'#').count();
    ((1..=6).contains(&level) && text.get(level) == Some(&b' ')).then_some(level)
}

fn underline(text: &[u8]) -> Option<u8> {
    let text = text.trim_ascii_end();
    let mark = *text.first().filter(|mark| b"=-~^*+`\"".contains(mark))?;
    (text.len() >= 3 && text.iter().all(|&byte| byte == mark)).then_some(mark)
}
