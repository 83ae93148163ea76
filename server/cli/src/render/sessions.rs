use postil_engine::{
    Check, Correction, Imported, ImportedCommit, Outgoing, Prompt, SessionView, SharedCommit, text,
};

use super::{paragraphs, titled, wrapped};
use crate::terminal::Style;

const INDENT: &str = "    ";

pub(super) fn check(check: &Check) -> String {
    let ending =
        check.output.lines().last().map(|line| format!(" ({})", text::line(line, 80))).unwrap_or_default();
    format!("{}: {}{ending}", if check.passed { "Passed" } else { "Failed" }, check.command)
}

fn heading(session: &SessionView) -> String {
    let facts = format!(
        "{} {}{}",
        session.started.strftime("%Y-%m-%d"),
        session.client,
        if session.shared { ", shared" } else { "" }
    );
    format!("{} {}", Style::Green.paint(format!("session {}", session.id)), Style::Dim.paint(facts))
}

pub(super) fn row(session: &SessionView) -> String {
    let first = session.prompts.first().map(|prompt| text::line(&prompt.text, 70)).unwrap_or_default();
    let counts = format!(
        "{} edited, {}",
        text::count(session.edited.len(), "file"),
        text::count(session.commits.len(), "commit")
    );
    format!("{}  {first}\n{INDENT}{counts}\n", heading(session))
}

pub(crate) fn sessions(sessions: &[SessionView]) -> String {
    if sessions.is_empty() {
        "No sessions. They are captured once an agent's hooks are installed.\n".into()
    } else {
        sessions.iter().map(row).collect()
    }
}

/// Its first line, and the rest.
pub(super) fn correction(correction: &Correction) -> (String, String) {
    let head = format!(
        "{} {}  {}",
        Style::Green.paint(format!("correction {}", correction.id)),
        Style::Dim.paint(correction.date.strftime("%Y-%m-%d").to_string()),
        Style::Cyan.paint(text::some(&correction.places, 3))
    );
    let asked = correction.asked.iter().map(|asked| format!("Asked: {asked}"));
    (
        head,
        asked.chain([format!("Corrected: {}", correction.text)]).map(|line| wrapped(&line, INDENT)).collect(),
    )
}

pub(crate) fn corrections(corrections: &[Correction]) -> String {
    if corrections.is_empty() {
        return "No corrections. One is kept when a prompt has an agent take back or replace its edit.\n"
            .into();
    }
    paragraphs(corrections.iter().map(correction).map(|(head, rest)| format!("{head}\n{rest}")))
}

fn told(prompts: &[Prompt], checks: &[Check], lists: &[(&str, &[String])]) -> String {
    let lists = lists
        .iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(title, paths)| format!("{title}: {}", paths.join(", ")));
    let lines = prompts
        .iter()
        .map(|prompt| format!("Asked: {}", prompt.text))
        .chain(checks.iter().map(check))
        .chain(lists);
    lines.map(|line| wrapped(&line, INDENT)).collect()
}

pub(crate) fn session(session: &SessionView) -> String {
    let commits: Vec<String> = session.commits.iter().map(|sha| sha.short()).collect();
    let lists = [
        ("Read", &session.read[..]),
        ("Edited", &session.edited),
        ("Dropped", &session.dropped),
        ("Commits", &commits),
    ];
    format!("{}\n{}", heading(session), told(&session.prompts, &session.checks, &lists))
}

pub(crate) fn outgoing(outgoing: &Outgoing) -> String {
    let commit = |commit: &SharedCommit| {
        let told = told(
            &commit.prompts,
            &commit.checks,
            &[("Edited", &commit.edited), ("Dropped", &commit.dropped)],
        );
        format!("{} {}\n{told}", Style::Yellow.paint(commit.sha.short()), text::line(&commit.subject, 100))
    };
    let withdrawn = (outgoing.withdrawn > 0).then(|| {
        format!(
            "To be taken off {}: {} of forgotten sessions.\n",
            text::line(&outgoing.remote, 200),
            text::count(outgoing.withdrawn, "record")
        )
    });
    paragraphs(
        [titled(
            &format!("To be sent to {}", outgoing.remote),
            outgoing.commits.iter().map(commit).collect(),
        )]
        .into_iter()
        .chain(withdrawn),
    )
}

pub(crate) fn imported(imported: &Imported) -> String {
    let commit = |commit: &ImportedCommit| {
        let prompts = commit.prompts.iter().map(|prompt| format!("    Asked: {}\n", text::line(prompt, 200)));
        let head =
            format!("{} {}\n", Style::Yellow.paint(commit.sha.short()), text::line(&commit.subject, 90));
        std::iter::once(head).chain(prompts.filter(|_| imported.dry_run)).collect::<String>()
    };
    let read = text::count(imported.transcripts, "transcript");
    let count =
        imported.commits.iter().map(|commit| commit.sha).collect::<std::collections::BTreeSet<_>>().len();
    let outcome = match (imported.transcripts, count) {
        (0, _) => "Found no session of Claude Code, Codex or Gemini CLI in this repository.".to_owned(),
        (_, 0) => format!("Nothing new in {read}."),
        _ => format!(
            "{} prompts for {} from {read}.",
            if imported.dry_run { "Would keep" } else { "Kept" },
            text::count(count, "commit")
        ),
    };
    let forgotten = Some(imported.forgotten)
        .filter(|&count| count > 0)
        .map(|count| format!(" Left out {}.", text::count(count, "forgotten session")));
    format!(
        "{}{outcome}{}\n",
        imported.commits.iter().map(commit).collect::<String>(),
        forgotten.unwrap_or_default()
    )
}
