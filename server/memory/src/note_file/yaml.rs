//! Front matter as a tree of text. Nothing is read as a number, so an id such as `12e45678` stays whole.

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use super::Fault;

const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Yaml {
    Null,
    Text(String),
    List(Vec<Yaml>),
    Map(Vec<(String, Yaml)>),
}

/// A top-level key, with its line in the front matter, from 1.
pub(super) struct Field {
    pub key: String,
    pub value: Yaml,
    pub line: usize,
    pub starts_its_line: bool,
}

pub(super) fn fields(front: &str) -> Result<Vec<Field>, Fault> {
    let front = mended(front);
    let events: Result<Vec<_>, _> = Parser::new_from_str(&front).collect();
    let events = events.map_err(|error| {
        (error.marker().line(), format!("the front matter is not valid YAML: {}", error.info()))
    })?;
    let mut events = events
        .into_iter()
        .skip_while(|(event, _)| matches!(event, Event::StreamStart | Event::DocumentStart(_)));
    match events.next() {
        Some((Event::MappingStart(..), _)) => entries(&mut events, 0),
        None | Some((Event::StreamEnd, _)) => Ok(Vec::new()),
        Some((_, span)) => Err((
            span.start.line(),
            "expected lines like `kind: lesson`, with a space after the colon".into(),
        )),
    }
}

/// People indent with tabs and write tags as `#tag`. YAML takes neither, but the meaning is plain.
fn mended(front: &str) -> String {
    let is_tag =
        |text: &str| text.strip_prefix('#').is_some_and(|tag| tag.starts_with(char::is_alphanumeric));
    let (mut out, mut is_in_tags) = (String::new(), false);
    for line in front.lines() {
        let rest = line.trim_start_matches('\t');
        if line.starts_with(char::is_alphabetic) {
            is_in_tags = line.split_once(':').is_some_and(|(key, _)| super::canonical(key) == "tags");
        }
        let words = || rest.split_inclusive([' ', ',', '[', ']']);
        // After a plain tag, `#` opens a comment as usual.
        let first = words()
            .map(|word| word.trim_matches([' ', '[', '-']))
            .find(|word| !word.is_empty() && !word.ends_with(':'));
        let has_marks = is_in_tags
            && !line.starts_with('#')
            && !line.contains(['"', '\''])
            && (first.is_some_and(is_tag) || rest.contains(", #"));
        out += &"  ".repeat(line.len() - rest.len());
        out += &match has_marks {
            true if rest.contains([',', '[']) => {
                words().map(|word| if is_tag(word) { &word[1..] } else { word }).collect()
            }
            true => rest.replacen('#', "", 1).replace(" #", ", "),
            false => rest.to_owned(),
        };
        out.push('\n');
    }
    out
}

fn entries<'a>(
    events: &mut dyn Iterator<Item = (Event<'a>, Span)>,
    depth: usize,
) -> Result<Vec<Field>, Fault> {
    let mut fields = Vec::new();
    while let Some((event, span)) = events.next().filter(|(event, _)| *event != Event::MappingEnd) {
        let line = span.start.line();
        let (Event::Scalar(key, ..), Some(first)) = (event, events.next()) else {
            return Err((line, "a key must be plain text".into()));
        };
        let value = value(first, events, depth)?;
        fields.push(Field { key: key.into_owned(), value, line, starts_its_line: span.start.col() == 0 });
    }
    Ok(fields)
}

fn value<'a>(
    (event, span): (Event<'a>, Span),
    events: &mut dyn Iterator<Item = (Event<'a>, Span)>,
    depth: usize,
) -> Result<Yaml, Fault> {
    match event {
        _ if depth > MAX_DEPTH => Err((span.start.line(), "the front matter is nested too deeply".into())),
        Event::Scalar(text, ScalarStyle::Plain, ..) if matches!(&*text, "" | "~" | "null") => Ok(Yaml::Null),
        Event::Scalar(text, ..) => Ok(Yaml::Text(text.into_owned())),
        Event::MappingStart(..) => {
            Ok(Yaml::Map(entries(events, depth + 1)?.into_iter().map(|f| (f.key, f.value)).collect()))
        }
        Event::SequenceStart(..) => {
            let mut items = Vec::new();
            while let Some(first) = events.next().filter(|(event, _)| *event != Event::SequenceEnd) {
                items.push(value(first, events, depth + 1)?);
            }
            Ok(Yaml::List(items))
        }
        _ => Err((
            span.start.line(),
            "aliases are not supported; put a value that starts with `*` in quotes".into(),
        )),
    }
}

impl Yaml {
    /// One value where a list is expected is a list of one.
    pub(super) fn items(&self) -> &[Yaml] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    pub(super) fn on_one_line(&self) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Null => "null".into(),
            Self::Text(text) => scalar(text),
            Self::List(items) => format!("[{}]", joined(items.iter().map(Self::on_one_line).collect())),
            Self::Map(entries) => {
                format!(
                    "{{{}}}",
                    joined(
                        entries
                            .iter()
                            .map(|(key, value)| format!("{}: {}", scalar(key), value.on_one_line()))
                            .collect()
                    )
                )
            }
        }
    }
}

/// Bare where that is safe in any position, else in double quotes.
pub(super) fn scalar(text: &str) -> String {
    let is_bare = text.starts_with(|c: char| c.is_alphanumeric() || "._/".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || " ._/#:+@'()-".contains(c))
        && !(text.contains(": ")
            || text.contains(" #")
            || text.ends_with([':', ' '])
            || text == "null"
            || text.starts_with("..."));
    if is_bare {
        return text.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}') => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
