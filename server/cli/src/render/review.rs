//! One short page of Markdown for a pull request.

use postil_engine::{Candidate, Checked, Finding, Impact, RemovedCode, RepoPath, TestToRun, Twin, Use, text};

use super::paragraphs;

const MAX_FINDINGS: usize = 20;
/// A reviewer has no time for a long shot.
const LEAST_SCORE: f32 = 0.2;
const MAX_ROWS: usize = 6;

/// As [`text::markdown`], and a forge makes no link or mention of it either.
fn prose(stored: &str) -> String {
    let escaped = text::markdown(stored, 900);
    let unlinked = escaped.replace("://", "\\://").replace("www.", "www\\.");
    unlinked.replace('@', "@\u{200b}")
}

/// A span that the text cannot close.
fn code(stored: impl ToString) -> String {
    let line = text::line(&stored.to_string(), 300);
    match line.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{line}`"),
        longest => format!("{0} {line} {0}", "`".repeat(longest + 1)),
    }
}

fn section(title: &str, rows: impl IntoIterator<Item = String>, most: usize) -> String {
    let rows: Vec<String> = rows.into_iter().collect();
    let rest = (rows.len() > most).then(|| format!("and {} more", rows.len() - most));
    let list: String = rows.into_iter().take(most).chain(rest).map(|row| format!("- {row}\n")).collect();
    if list.is_empty() { list } else { format!("### {title}\n\n{list}") }
}

pub(crate) fn review(checked: &Checked, removed: &[RemovedCode], impact: Option<&Impact>) -> String {
    let finding = |Finding { kind, blocking, path, line, message, .. }: &Finding| {
        let blocking = if *blocking { " (blocking)" } else { "" };
        format!("**{}{blocking}** {}: {}", kind.as_str(), code(format!("{path}:{line}")), prose(message))
    };
    let origin = |RemovedCode { path, line, lines, commit }: &RemovedCode| {
        let reason = commit.reason.as_deref().or(commit.pull_reason()).or(commit.main_prompt());
        let reason =
            reason.map(|reason| format!(": {}", prose(&text::quoted(reason, 240)))).unwrap_or_default();
        let (place, subject) = (code(format!("{path}:{line}")), prose(&text::quoted(&commit.subject, 100)));
        format!(
            "{place}, {} from {} {subject} of {}{reason}",
            text::count(*lines, "line"),
            commit.sha.short(),
            commit.day()
        )
    };
    let count = if checked.findings.is_empty() {
        "no findings".into()
    } else {
        text::count(checked.findings.len(), "finding")
    };
    let parts = [
        format!("## Postil: {count} in {}\n", text::count(checked.files.len(), "changed file")),
        section("Findings", checked.findings.iter().map(finding), MAX_FINDINGS),
        section("Why the removed code existed", removed.iter().map(origin), MAX_ROWS),
        impact.map(|impact| expected(impact, checked)).unwrap_or_default(),
        section(
            "Not checked",
            checked.not_judged.iter().map(|file| format!("{} {}", code(&file.path), file.reason)),
            MAX_ROWS,
        ),
        checked
            .coverage
            .partial_reason
            .map(|reason| format!("History is partial: {reason}.\n"))
            .unwrap_or_default(),
    ];
    paragraphs(parts)
}

fn expected(impact: &Impact, checked: &Checked) -> String {
    let is_told = |path: &RepoPath| {
        checked.findings.iter().any(|finding| finding.path == *path && finding.because_of.is_some())
    };
    let calls = |calls: &[Use]| {
        let places: Vec<String> =
            calls.iter().map(|own| code(format!("{}:{}", own.path, own.line))).collect();
        format!("{}: {}", code(&calls[0].symbol), text::some(&places, MAX_ROWS))
    };
    let callers: Vec<Use> = impact.callers.iter().filter(|own| !is_told(&own.path)).cloned().collect();
    let twin = |twin: &Twin| format!("{}: {}", code(twin.place()), prose(&twin.habit()));
    let guess = |Candidate { path, reasons, .. }: &Candidate| {
        let reasons: Vec<&str> = reasons.iter().take(2).map(|reason| reason.text.as_str()).collect();
        format!("{}: {}", code(path), prose(&reasons.join("; ")))
    };
    let guesses = impact
        .guesses()
        .filter(|own| own.score >= LEAST_SCORE)
        .filter(|own| !is_told(&own.path) && impact.tests.iter().all(|test| test.path != own.path));
    let test = |TestToRun { path, command, reason }: &TestToRun| {
        format!("{}: {}", code(command.clone().unwrap_or_else(|| path.to_string())), prose(reason))
    };
    paragraphs([
        section(
            "Callers that the change leaves alone",
            callers.chunk_by(|a, b| a.symbol == b.symbol).map(calls),
            MAX_ROWS,
        ),
        section(
            "What else usually changes",
            impact.twins.iter().map(twin).chain(guesses.take(3).map(guess)),
            MAX_ROWS,
        ),
        section("Tests to run", impact.tests.iter().map(test), MAX_ROWS),
    ])
}
