//! The hover: the notes on a line, and why it is there.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use postil_engine::{
    ChangeKind, Comment, Commit, DecisionRecord, Note, Part, Repo, Result, Target, Why, text,
};
use serde_json::json;
use tower_lsp::lsp_types::{Hover, HoverContents, MarkupContent, Position, Range, Url};

use crate::commands::{SHOW_COMMIT, SHOW_HISTORY};
use crate::positions::{Encoding, line_bytes};
use crate::style::{Style, command_url};

/// Only spent while the file's history is not yet prepared.
pub(crate) const TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_NOTES: usize = 3;
const MAX_UPKEEP: usize = 2;
const MAX_COMMENTS: usize = 2;
const MAX_RECORDS: usize = 2;

pub(crate) struct Asked {
    pub uri: Url,
    pub position: Position,
    pub encoding: Encoding,
    pub style: Style,
    pub has_command_links: bool,
}

impl Asked {
    /// The link that opens a commit at the hovered line.
    fn link_to(&self, commit: &Commit) -> Option<String> {
        let arguments = json!([self.uri, commit.sha, self.position.line + 1]);
        self.has_command_links.then(|| command_url(SHOW_COMMIT, &arguments))
    }
}

/// `open` is the editor's text of the file, which it does not send for an old revision.
pub(crate) fn hover(
    repo: &Repo,
    file: &Path,
    open: Option<Arc<str>>,
    asked: &Asked,
) -> Result<Option<Hover>> {
    let (position, style, path) = (asked.position, asked.style, repo.path_of(file)?);
    let content = open.map_or_else(|| repo.text_of(&path).map(Arc::from), Ok)?;
    if content[line_bytes(&content, position.line)].trim().is_empty() {
        return Ok(None);
    }

    let why = repo.why(&Target { path, part: Part::Lines(position.line..position.line + 1) })?;
    // A note on the whole file would be under every hover, so it shows on the first line alone.
    let is_on_lines = |note: &&Note| {
        note.anchors.iter().any(|anchor| anchor.location.path == why.target.path && anchor.lines.is_some())
    };
    let notes = why.notes.iter().filter(|note| position.line == 0 || is_on_lines(note)).take(MAX_NOTES);
    let told = |note: &Note| {
        let kind = style.bold(&(style.text(&format!("{}{}", note.kind, note.caveats()), 80) + ":"));
        let byline = Some(style.text(&note.byline(), 60)).filter(|byline| !byline.is_empty());
        let byline = byline.map(|byline| format!(" · {byline}")).unwrap_or_default();
        format!("{kind} {}{byline}", style.text(&note.gist(), 300))
    };
    let mut paragraphs: Vec<String> = notes.map(told).collect();
    paragraphs.extend(history(&why, asked));
    paragraphs.extend(
        why.threads()
            .into_iter()
            .take(1)
            .flat_map(|thread| thread.iter().take(MAX_COMMENTS))
            .map(|own| comment(own, 200, style)),
    );
    paragraphs.extend(why.documents.iter().take(MAX_RECORDS).map(|own| record(own, style)));
    paragraphs.extend(why.reverted.iter().take(1).map(|tried| style.text(&tried.message, 320)));
    // The hover names the explaining commit and the first.
    if asked.has_command_links && !why.commits.is_empty() {
        let url = command_url(SHOW_HISTORY, &json!([asked.uri, position.line + 1]));
        paragraphs.push(style.link("Full history".into(), Some(&url)));
    } else if why.commits.len() > 2 {
        paragraphs.push(format!(
            "{} in all: see the code action “Show the history”.",
            text::count(why.commits.len(), "commit")
        ));
    }
    let contents =
        HoverContents::Markup(MarkupContent { kind: style.kind(), value: paragraphs.join("\n\n") });
    Ok((!paragraphs.is_empty())
        .then(|| Hover { contents, range: Some(word_range(&content, position, asked.encoding)) }))
}

fn history(why: &Why, asked: &Asked) -> Vec<String> {
    let (style, source) = (asked.style, |commit| source(commit, asked.style, asked.link_to(commit)));
    let Some(commit) = why.rule_from.as_ref().or(why.lead()).or(why.commits.first()) else {
        return why.uncommitted.then(|| "Not committed yet.".to_owned()).into_iter().collect();
    };
    let lead = match () {
        () if why.uncommitted => "Edited, not committed yet. Before: ",
        () if why.rule_from.is_some() => "This rule is from ",
        () => "",
    };
    let mut paragraphs =
        vec![format!("{lead}{} · {}", style.bold(&style.text(&commit.subject, 100)), source(commit))];
    paragraphs.extend(commit.reason.as_ref().map(|reason| style.text(reason, 240)));
    paragraphs.extend(pull_reason(commit, style));
    let change = commit.change.as_ref().filter(|_| why.rule_from.is_none());
    paragraphs.extend(
        change
            .and_then(|change| change.before.as_ref())
            .map(|before| format!("It was: {}", style.text(before, 140))),
    );
    paragraphs.extend(commit.main_prompt().map(|prompt| format!("Asked: “{}”", style.text(prompt, 240))));
    paragraphs.extend(
        commit
            .explaining_trailers()
            .take(2)
            .map(|trailer| format!("{}: {}", trailer.key, style.text(&trailer.value, 120))),
    );
    let since = why.commits.iter().take_while(|other| other.sha != commit.sha && why.rule_from.is_none());
    let folded = |other: &Commit| {
        let did = style.link(other.change.as_ref()?.kind.as_str().into(), asked.link_to(other).as_deref());
        Some(format!("- {did}: {}", style.text(&other.subject, 60)))
    };
    let since: Vec<String> = since.filter_map(folded).take(MAX_UPKEEP).collect();
    if !since.is_empty() {
        paragraphs.push(format!("Since then:\n{}", since.join("\n")));
    }
    let first = why.commits.last().filter(|first| first.sha != commit.sha);
    if let Some(first) = first.filter(|first| why.introduced_by == Some(first.sha)) {
        paragraphs.push(format!("Introduced: {} · {}", style.text(&first.subject, 80), source(first)));
    } else if change.is_some_and(|change| change.kind == ChangeKind::Appeared) && !why.coverage.partial {
        paragraphs.push("The trail ends here; the code may be older.".to_owned());
    }
    if why.introduced_by.is_none() {
        paragraphs.extend(why.coverage.partial_reason.map(|reason| format!("Partial: {reason}.")));
    }
    paragraphs
}

pub(crate) fn pull_reason(commit: &Commit, style: Style) -> Vec<String> {
    let reason = commit.pull_reason().map(|reason| format!("Pull request: “{}”", style.text(reason, 240)));
    let issues = commit
        .issues()
        .iter()
        .take(2)
        .map(|issue| format!("Closes #{}: “{}”", issue.number, style.text(&issue.title, 100)));
    reason.into_iter().chain(issues).collect()
}

pub(crate) fn comment(comment: &Comment, limit: usize, style: Style) -> String {
    let lead = if comment.reply { "Reply" } else { "In review" };
    format!("{lead}, {}: “{}”", style.text(&comment.author, 40), style.text(&comment.text, limit))
}

pub(crate) fn record(record: &DecisionRecord, style: Style) -> String {
    format!(
        "{} ({}): {} · {}",
        style.bold("Decision"),
        style.text(&record.standing(), 120),
        style.text(&record.title, 100),
        style.text(&record.path.to_string(), 120)
    )
}

/// The sha leads to `diff` if there is that, and else to the forge.
pub(crate) fn source(commit: &Commit, style: Style, diff: Option<String>) -> String {
    let sha = style.link(commit.sha.short(), diff.as_ref().or(commit.url.as_ref()).map(String::as_str));
    let mut parts = vec![style.text(&commit.author.name, 40), commit.day().to_owned(), sha];
    // Without a link, the number adds nothing to a subject that has it.
    let pull = commit.pull_request.as_ref().map(|pr| (format!("#{}", pr.number), pr.url.as_deref()));
    let pull = pull.filter(|(number, url)| url.is_some() || !commit.subject.contains(&format!("({number})")));
    parts.extend(pull.map(|(number, url)| style.link(number, url)));
    parts.join(", ")
}

/// The word under the cursor, else the line.
fn word_range(text: &str, position: Position, encoding: Encoding) -> Range {
    let at = encoding.offset(text, position);
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || ('\u{300}'..='\u{36f}').contains(&c);
    let word =
        text[..at].trim_end_matches(is_word).len()..text.len() - text[at..].trim_start_matches(is_word).len();
    if word.is_empty() {
        encoding.line_range(text, position.line)
    } else {
        encoding.range(text, position.line, word)
    }
}
