//! The hover: the notes on a line, and why it is there.

use std::time::Duration;

use postil_engine::{Commit, Note, Part, Repo, Result, Target, Why};
use tower_lsp::lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position, Range};

use crate::documents::Document;
use crate::markdown::literal;
use crate::positions::{Encoding, line_bytes};

/// Only spent while the file's history is not yet prepared.
const BUDGET: Duration = Duration::from_millis(1500);
const MAX_NOTES: usize = 3;

pub(crate) fn hover(
    repo: &Repo,
    document: &Document,
    position: Position,
    encoding: Encoding,
) -> Result<Option<Hover>> {
    if document.text[line_bytes(&document.text, position.line)].trim().is_empty() {
        return Ok(None);
    }
    repo.limit_time(BUDGET);
    let why = repo.why(&Target {
        path: repo.path_of(&document.file)?,
        part: Part::Lines(position.line..position.line + 1),
    })?;
    // A note on the whole file would be under every hover, so it shows on the first line alone.
    let is_on_lines = |note: &&Note| {
        note.anchors.iter().any(|anchor| anchor.location.path == why.target.path && anchor.lines.is_some())
    };
    let notes = why.notes.iter().filter(|note| position.line == 0 || is_on_lines(note)).take(MAX_NOTES);
    let mut paragraphs: Vec<String> = notes
        .map(|note| format!("**{}:** {}", literal(&note.label(), 80), literal(&note.gist(), 300)))
        .collect();
    paragraphs.extend(history(&why));
    let contents =
        HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: paragraphs.join("\n\n") });
    Ok((!paragraphs.is_empty())
        .then(|| Hover { contents, range: Some(word_range(document, position, encoding)) }))
}

fn history(why: &Why) -> Vec<String> {
    let Some(latest) = why.commits.first() else {
        return why.uncommitted.then(|| "Not committed yet.".to_owned()).into_iter().collect();
    };
    let lead = if why.uncommitted { "Edited, not committed yet. Before: " } else { "" };
    let mut paragraphs = vec![format!("{lead}**{}** · {}", literal(&latest.subject, 100), source(latest))];
    paragraphs.extend(latest.reason.as_ref().map(|reason| literal(reason, 240)));
    paragraphs.extend(latest.main_prompt().map(|prompt| format!("Asked: “{}”", literal(prompt, 240))));
    paragraphs.extend(
        latest
            .telling_trailers()
            .take(2)
            .map(|trailer| format!("{}: {}", trailer.key, literal(&trailer.value, 120))),
    );
    if let Some(first) = why.commits[1..].last().filter(|_| why.introduced_by.is_some()) {
        paragraphs.push(format!("Introduced: {} · {}", literal(&first.subject, 80), source(first)));
    }
    if why.introduced_by.is_none() {
        paragraphs.extend(why.coverage.partial_reason.map(|reason| format!("Partial: {reason}.")));
    }
    paragraphs
}

fn source(commit: &Commit) -> String {
    let link = |label: String, url: &Option<String>| {
        url.as_ref().map_or(label.clone(), |url| format!("[{label}]({url})"))
    };
    let mut parts = vec![
        literal(&commit.author.name, 40),
        commit.day().to_owned(),
        link(commit.sha.short(), &commit.url),
    ];
    parts.extend(commit.pull_request.as_ref().map(|pr| link(format!("#{}", pr.number), &pr.url)));
    parts.join(", ")
}

/// The word under the cursor, else the line.
fn word_range(document: &Document, position: Position, encoding: Encoding) -> Range {
    let (text, at) = (&*document.text, encoding.offset(&document.text, position));
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || ('\u{300}'..='\u{36f}').contains(&c);
    let word =
        text[..at].trim_end_matches(is_word).len()..text.len() - text[at..].trim_start_matches(is_word).len();
    if word.is_empty() {
        encoding.line_range(text, position.line)
    } else {
        encoding.range(text, position.line, word)
    }
}
