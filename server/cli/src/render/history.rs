use postil_engine::{Commit, Context, Partner, Shown, ShownCommit, text};

use super::{diff, discussions, indented, notes, paragraphs, partial, titled, wrapped};
use crate::terminal::{Style, plain};

const INDENT: &str = "    ";

pub(super) fn byline(commit: &Commit) -> String {
    let agent = commit.agent.as_ref().map(|agent| format!(" with {agent}")).unwrap_or_default();
    format!(
        "{} {}",
        Style::Yellow.paint(commit.sha.short()),
        Style::Dim.paint(format!("{} {}{agent}", commit.day(), commit.author.name))
    )
}

pub(super) fn links(commit: &Commit) -> String {
    let line = match (&commit.pull_request, &commit.url) {
        (Some(pr), _) => {
            let title =
                pr.title.as_ref().map(|title| format!(" {}", text::quoted(title, 70))).unwrap_or_default();
            format!("Pull request #{}{title} {}", pr.number, pr.url.as_deref().unwrap_or_default())
        }
        (None, Some(url)) => url.clone(),
        (None, None) => return String::new(),
    };
    format!("{INDENT}{}\n", Style::Dim.paint(line.trim_end()))
}

/// What was asked for, checked and dropped: in short, or all of it.
pub(super) fn story(commit: &Commit, is_whole: bool) -> String {
    let prompts: Vec<&str> = if is_whole {
        commit.prompts.iter().map(|prompt| &*prompt.text).collect()
    } else {
        commit.main_prompt().into_iter().collect()
    };
    let mut lines: Vec<String> = prompts
        .iter()
        .map(|prompt| format!("Asked: {}", text::clip(prompt, if is_whole { usize::MAX } else { 300 })))
        .collect();
    if is_whole {
        lines.extend(commit.checks.iter().map(super::sessions::check));
    } else {
        lines.extend(
            Some(commit.verified_by())
                .filter(|checks| !checks.is_empty())
                .map(|checks| format!("Passed: {}", text::some(&checks, 3))),
        );
    }
    if !commit.dropped.is_empty() {
        lines.push(format!("Dropped: {}", text::some(&commit.dropped, 10)));
    }
    if is_whole && !commit.sessions.is_empty() {
        lines.push(format!("Session: {}", commit.sessions.join(", ")));
    }
    lines.iter().map(|line| wrapped(line, INDENT)).collect()
}

pub(crate) fn context(context: &Context) -> String {
    let files = |partners: &[Partner]| {
        let row = |partner: &Partner| {
            format!(
                "{INDENT}{} {}\n",
                plain(partner.name()),
                Style::Dim.paint(format!("({} of {} commits)", partner.together, partner.of))
            )
        };
        partners.iter().map(row).collect()
    };
    let reason = |commit: &Commit| {
        let reason = commit
            .reason
            .as_deref()
            .or(commit.main_prompt())
            .map(|reason| wrapped(&text::clip(reason, 240), "        "))
            .unwrap_or_default();
        format!("{INDENT}{}  {}\n{reason}", byline(commit), text::line(&commit.subject, 100))
    };
    let history = &context.history;
    let fixes = format!(", fix-heavy: {} of the last {} were fixes", history.fixes, history.recent);
    let fixes = if history.fix_heavy { Style::Red.paint(fixes) } else { String::new() };
    paragraphs([
        format!(
            "{}  {}{fixes}\n",
            Style::Cyan.paint(&context.target),
            text::count(history.commits, "commit")
        ),
        notes::brief(&context.notes),
        context
            .corrections
            .iter()
            .take(5)
            .map(super::sessions::correction)
            .map(|(head, rest)| format!("{head}\n{rest}"))
            .collect(),
        discussions::records(&context.documents, 8),
        titled("Recent reasons", context.reasons.iter().map(reason).collect()),
        titled("Usually changes with", files(&context.co_changes.changes_with)),
        titled("Tests", files(&context.co_changes.tests)),
        super::project::callers(&context.callers, 20),
        super::project::links(&context.links, context.target.is_folder),
        partial(&context.coverage),
    ])
}

pub(crate) fn shown(shown: &Shown) -> String {
    let commits = shown.commits.iter().map(|own| {
        let is_told = shown.pull_requests.iter().any(|pull| pull.sha == Some(own.commit.sha));
        shown_commit(own, if is_told { String::new() } else { discussions::pull_reason(&own.commit) })
    });
    paragraphs(
        shown.pull_requests.iter().map(discussions::pull).chain(commits).chain([partial(&shown.coverage)]),
    )
}

fn shown_commit(shown: &ShownCommit, pull_reason: String) -> String {
    let commit = &shown.commit;
    let files = shown.files.iter().map(|file| {
        let from = file.renamed_from.as_ref().map(|from| format!("{from} → ")).unwrap_or_default();
        format!(
            "{INDENT}{:<8} {} +{} -{}\n",
            file.status,
            plain(format!("{from}{}", file.path)),
            file.added,
            file.removed
        )
    });
    let omitted =
        format!("… {} more (--lines or --path shows them)", text::count(shown.omitted_lines, "line"));
    paragraphs([
        format!("{}\n{INDENT}{}\n", byline(commit), Style::Bold.paint(&commit.subject)),
        indented(&commit.body, INDENT),
        commit
            .trailers
            .iter()
            .map(|trailer| indented(&format!("{}: {}", trailer.key, trailer.value), INDENT))
            .chain([pull_reason, story(commit, true), links(commit)])
            .collect(),
        if shown.files.is_empty() { format!("{INDENT}No changes to show.\n") } else { files.collect() },
        diff(&shown.diff, "")
            + &if shown.omitted_lines > 0 { Style::Dim.paint(omitted) + "\n" } else { String::new() },
    ])
}
