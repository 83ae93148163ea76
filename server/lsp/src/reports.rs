//! Answers too long for a hover, as read-only text files. They look like `git show`, and any editor can open them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use postil_engine::{ChangedFile, Comment, Commit, Comparison, Impact, PullView, Result, Why, files, text};

use crate::drafts;
use crate::hover::{comment, pull_reason, record, source};
use crate::style::Style;

/// The file that was asked about is never cut.
const MAX_DIFF_LINES: usize = 2000;
const INDENT: &str = "    ";

pub(crate) struct Report {
    /// The start and the end of its file's name.
    name: (String, &'static str),
    text: String,
    /// Where to start reading, from 0.
    pub line: u32,
}

impl Report {
    fn new(title: &str, suffix: &'static str, parts: impl IntoIterator<Item = String>) -> Self {
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        Self { name: (title.to_owned(), suffix), text: parts.join("\n"), line: 0 }
    }

    /// Under a name of its own, since an editor that has an earlier report open would not read it again.
    pub(crate) fn write(&self, folder: &Path) -> Result<PathBuf> {
        let (mut hasher, (title, suffix)) = (DefaultHasher::new(), &self.name);
        self.text.hash(&mut hasher);
        let file = folder.join(format!("{title}-{:08x}.{suffix}", hasher.finish() as u32));
        drafts::sweep(folder);
        if files::create(&file, self.text.as_bytes())? {
            files::make_read_only(&file)?;
        }
        Ok(file)
    }
}

/// Indented, so that no line of it reads as part of a diff.
fn quoted(stored: &str) -> String {
    let line = |line: &str| match line.chars().count() > text::WIDTH {
        true => text::wrapped(line, INDENT),
        false => format!("{INDENT}{line}").trim_end().to_owned() + "\n",
    };
    text::inert(stored).lines().map(line).collect()
}

fn items(items: impl Iterator<Item = String>) -> String {
    items.map(|item| text::wrapped(&text::line(&item, 2000), INDENT)).collect()
}

fn list(title: &str, all: impl Iterator<Item = String>) -> String {
    Some(items(all))
        .filter(|items| !items.is_empty())
        .map(|items| format!("{title}\n{items}"))
        .unwrap_or_default()
}

/// All that is known of a commit.
pub(crate) fn told(commit: &Commit) -> String {
    let trailers = commit.explaining_trailers().map(|trailer| format!("{}: {}", trailer.key, trailer.value));
    let prompts = commit.prompts.iter().map(|prompt| format!("Asked: {}", prompt.text));
    let checks = commit
        .checks
        .iter()
        .map(|check| format!("{}: {}", if check.passed { "Passed" } else { "Failed" }, check.command));
    let dropped = commit.dropped.iter().map(|path| format!("Dropped: {path}"));
    let facts = pull_reason(commit, Style::Plain).into_iter().chain(trailers).chain(prompts).chain(checks);
    let did = commit.change.as_ref().map(|change| format!(" ({})", change.kind.as_str())).unwrap_or_default();
    let lines = commit.change.iter().filter(|change| change.before != change.after).flat_map(|change| {
        let sides = [('-', &change.before), ('+', &change.after)].into_iter();
        sides.filter_map(|(sign, line)| Some(format!("{sign} {}\n", text::line(line.as_ref()?, 400))))
    });
    let parts = [
        format!("{}{did}\n{}", source(commit, Style::Plain, None), quoted(&commit.subject)),
        lines.collect(),
        quoted(&commit.body),
        items(facts.chain(dropped)),
    ];
    Report::new("", "", parts).text
}

/// The explaining commit comes first.
pub(crate) fn history(why: &Why) -> Report {
    let others = || why.commits.iter().filter(|commit| Some(commit.sha) != why.explained_by);
    let is_upkeep = |commit: &&Commit| commit.change.as_ref().is_some_and(|own| !own.kind.is_decision());
    let brief =
        |sha: postil_engine::Oid, did: &str, subject: &str| format!("{} ({did}) {subject}", sha.short());
    let upkeep = others()
        .filter(is_upkeep)
        .filter_map(|commit| Some(brief(commit.sha, commit.change.as_ref()?.kind.as_str(), &commit.subject)));
    let opening = [
        list(&format!("History of {}", text::line(&why.target.to_string(), 200)), why.code.iter().cloned()),
        if why.uncommitted { "It has changes that are not committed yet.\n".into() } else { String::new() },
        list("Notes", why.notes.iter().map(|note| format!("{}: {}", note.label(), note.gist()))),
        why.lead().map(told).unwrap_or_default(),
        review(&why.discussion),
        items(why.documents.iter().map(|own| record(own, Style::Plain))),
    ];
    let closing = [
        list("Also touched it", upkeep),
        list("Tried and reverted", why.reverted.iter().map(|tried| tried.message.clone())),
        list("Skipped", why.skipped.iter().map(|skip| brief(skip.sha, skip.reason, &skip.subject))),
        why.coverage.partial_reason.map(|reason| format!("Partial: {reason}.\n")).unwrap_or_default(),
    ];
    let decisions = others().filter(|commit| !is_upkeep(commit)).map(told);
    Report::new("history", "diff", opening.into_iter().chain(decisions).chain(closing))
}

fn review(comments: &[Comment]) -> String {
    list("Review", comments.iter().map(|own| comment(own, 2000, Style::Plain)))
}

pub(crate) fn pull(pull: &PullView) -> Report {
    let facts =
        format!("#{}, {}, {}, {}", pull.number, text::line(&pull.author, 40), pull.day(), pull.state());
    let parts = [
        format!("{facts}\n{}", quoted(&pull.title)),
        quoted(&pull.body),
        list("Closes", pull.issues.iter().map(|issue| format!("#{} {}", issue.number, issue.title))),
        review(&pull.discussion),
        items(pull.url.iter().cloned()),
    ];
    Report::new(&format!("pull-request-{}", pull.number), "txt", parts)
}

/// The file that was asked about comes first, and reading starts at its line.
pub(crate) fn commit(comparison: &Comparison) -> Report {
    let Comparison { commit, files, file, line, .. } = comparison;
    let mut report = Report::new(&format!("commit-{}", commit.sha.short()), "diff", [told(commit) + "\n"]);
    let others = files.iter().enumerate().filter(|(at, _)| Some(*at) != *file).flat_map(|(_, own)| &own.diff);
    let asked = file.map(|at| &files[at]);
    report.line = asked.map_or(0, |asked| (report.text.lines().count() + row_of(asked, *line)) as u32);
    for row in asked.into_iter().flat_map(|asked| &asked.diff).chain(others.clone().take(MAX_DIFF_LINES)) {
        report.text += &(text::inert(row) + "\n");
    }
    if let Some(rest) = others.count().checked_sub(MAX_DIFF_LINES).filter(|&rest| rest > 0) {
        report.text += &format!("\n… and {} more, in other files.\n", text::count(rest, "line"));
    }
    report
}

/// The first row of a file's diff that stands at or after a line of its new text.
fn row_of(file: &ChangedFile, line: u32) -> usize {
    let mut next = 0;
    let has_reached = |row: &String| {
        let start = row.strip_prefix("@@").and_then(|header| header.split(['+', ',']).nth(2)?.parse().ok());
        let at = next;
        next = start.unwrap_or(next + u32::from(at > 0 && !row.starts_with('-')));
        start.is_none() && at >= line && !row.starts_with('-')
    };
    file.diff.iter().position(has_reached).unwrap_or(0)
}

pub(crate) fn impact(impact: &Impact) -> Report {
    let callers = impact.callers.iter().map(|own| format!("{}:{}  {}", own.path, own.line, own.text));
    let candidates = impact.guesses().map(|candidate| {
        let reasons = candidate.reasons.iter().map(|reason| reason.text.clone());
        let notes = candidate.notes.iter().map(|note| format!("{}: {}", note.kind, note.title));
        format!("{}: {}", candidate.path, reasons.chain(notes).collect::<Vec<_>>().join("; "))
    });
    let title = format!("Likely to change with {}", text::line(&text::some(&impact.given, 3), 300));
    let parts = [
        list("Callers", callers),
        list("Twins", impact.twins.iter().map(|twin| twin.place())),
        list(&title, candidates),
        list("Tests", impact.tests.iter().map(|test| test.command.clone().unwrap_or(test.path.to_string()))),
    ];
    let nothing = parts.iter().all(String::is_empty).then(|| "Nothing points to another file.\n".to_owned());
    Report::new("impact", "txt", parts.into_iter().chain(nothing))
}
