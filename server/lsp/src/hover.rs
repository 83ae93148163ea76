//! The hover: the notes on a line, and why it is there.

use std::time::Duration;

use postil_engine::{
    ChangeKind, Comment, Commit, DecisionRecord, Note, Part, Repo, Result, Target, Why, text,
};
use serde_json::json;
use tower_lsp::lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position, Range};

use crate::commands::SHOW_HISTORY;
use crate::documents::Document;
use crate::positions::{Encoding, line_bytes};

/// Only spent while the file's history is not yet prepared.
pub(crate) const TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_NOTES: usize = 3;
const MAX_UPKEEP: usize = 2;
const MAX_COMMENTS: usize = 2;
const MAX_RECORDS: usize = 2;

pub(crate) fn hover(
    repo: &Repo,
    document: &Document,
    position: Position,
    encoding: Encoding,
    has_command_links: bool,
) -> Result<Option<Hover>> {
    if document.text[line_bytes(&document.text, position.line)].trim().is_empty() {
        return Ok(None);
    }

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
        .map(|note| {
            format!(
                "**{}:** {}{}",
                text::markdown(&format!("{}{}", note.kind, note.caveats()), 80),
                text::markdown(&note.gist(), 300),
                Some(note.byline())
                    .filter(|byline| !byline.is_empty())
                    .map(|byline| format!(" · {}", text::markdown(&byline, 60)))
                    .unwrap_or_default()
            )
        })
        .collect();
    paragraphs.extend(history(&why));
    paragraphs.extend(
        why.threads()
            .into_iter()
            .take(1)
            .flat_map(|thread| thread.iter().take(MAX_COMMENTS))
            .map(|own| comment(own, 200)),
    );
    paragraphs.extend(why.documents.iter().take(MAX_RECORDS).map(record));
    paragraphs.extend(why.reverted.iter().take(1).map(|tried| text::markdown(&tried.message, 320)));
    // The hover names the explaining commit and the first.
    if has_command_links && !why.commits.is_empty() {
        let arguments: String = json!([document.uri, position.line + 1])
            .to_string()
            .bytes()
            .map(|byte| format!("%{byte:02X}"))
            .collect();
        paragraphs.push(format!("[Full history](command:{SHOW_HISTORY}?{arguments})"));
    } else if why.commits.len() > 2 {
        paragraphs.push(format!(
            "{} in all: see the code action “Show the history”.",
            text::count(why.commits.len(), "commit")
        ));
    }
    let contents =
        HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: paragraphs.join("\n\n") });
    Ok((!paragraphs.is_empty())
        .then(|| Hover { contents, range: Some(word_range(document, position, encoding)) }))
}

fn history(why: &Why) -> Vec<String> {
    let Some(commit) = why.rule_from.as_ref().or(why.lead()).or(why.commits.first()) else {
        return why.uncommitted.then(|| "Not committed yet.".to_owned()).into_iter().collect();
    };
    let lead = match () {
        () if why.uncommitted => "Edited, not committed yet. Before: ",
        () if why.rule_from.is_some() => "This rule is from ",
        () => "",
    };
    let mut paragraphs =
        vec![format!("{lead}**{}** · {}", text::markdown(&commit.subject, 100), source(commit))];
    paragraphs.extend(commit.reason.as_ref().map(|reason| text::markdown(reason, 240)));
    paragraphs.extend(pull_reason(commit));
    let change = commit.change.as_ref().filter(|_| why.rule_from.is_none());
    paragraphs.extend(
        change
            .and_then(|change| change.before.as_ref())
            .map(|before| format!("It was: {}", text::markdown(before, 140))),
    );
    paragraphs.extend(commit.main_prompt().map(|prompt| format!("Asked: “{}”", text::markdown(prompt, 240))));
    paragraphs.extend(
        commit
            .explaining_trailers()
            .take(2)
            .map(|trailer| format!("{}: {}", trailer.key, text::markdown(&trailer.value, 120))),
    );
    let since = why.commits.iter().take_while(|other| other.sha != commit.sha && why.rule_from.is_none());
    let folded = |other: &Commit| {
        Some(format!("- {}: {}", other.change.as_ref()?.kind.as_str(), text::markdown(&other.subject, 60)))
    };
    let since: Vec<String> = since.filter_map(folded).take(MAX_UPKEEP).collect();
    if !since.is_empty() {
        paragraphs.push(format!("Since then:\n{}", since.join("\n")));
    }
    let first = why.commits.last().filter(|first| first.sha != commit.sha);
    if let Some(first) = first.filter(|first| why.introduced_by == Some(first.sha)) {
        paragraphs.push(format!("Introduced: {} · {}", text::markdown(&first.subject, 80), source(first)));
    } else if change.is_some_and(|change| change.kind == ChangeKind::Appeared) && !why.coverage.partial {
        paragraphs.push("The trail ends here; the code may be older.".to_owned());
    }
    if why.introduced_by.is_none() {
        paragraphs.extend(why.coverage.partial_reason.map(|reason| format!("Partial: {reason}.")));
    }
    paragraphs
}

pub(crate) fn pull_reason(commit: &Commit) -> Vec<String> {
    let reason =
        commit.pull_reason().map(|reason| format!("Pull request: “{}”", text::markdown(reason, 240)));
    let issues = commit
        .issues()
        .iter()
        .take(2)
        .map(|issue| format!("Closes #{}: “{}”", issue.number, text::markdown(&issue.title, 100)));
    reason.into_iter().chain(issues).collect()
}

pub(crate) fn comment(comment: &Comment, limit: usize) -> String {
    let lead = if comment.reply { "Reply" } else { "In review" };
    format!("{lead}, {}: “{}”", text::markdown(&comment.author, 40), text::markdown(&comment.text, limit))
}

pub(crate) fn record(record: &DecisionRecord) -> String {
    format!(
        "**Decision** ({}): {} · {}",
        text::markdown(&record.standing(), 120),
        text::markdown(&record.title, 100),
        text::markdown(&record.path.to_string(), 120)
    )
}

pub(crate) fn source(commit: &Commit) -> String {
    let link = |label: String, url: &Option<String>| {
        url.as_ref().map_or(label.clone(), |url| format!("[{label}]({url})"))
    };
    let mut parts = vec![
        text::markdown(&commit.author.name, 40),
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
