//! Answers too long for a hover, as Markdown documents.

use postil_engine::{Comment, Commit, Impact, PullView, ShownCommit, Why, text};

use crate::hover::{comment, pull_reason, record, source};
use crate::markdown::fenced;

pub(crate) const MAX_DIFF_LINES: usize = 2000;

fn told(commit: &Commit) -> String {
    let trailers = commit.explaining_trailers().map(|trailer| format!("{}: {}", trailer.key, trailer.value));
    let prompts = commit.prompts.iter().map(|prompt| format!("Asked: {}", prompt.text));
    let checks = commit
        .checks
        .iter()
        .map(|check| format!("{}: {}", if check.passed { "Passed" } else { "Failed" }, check.command));
    let dropped = commit.dropped.iter().map(|path| format!("Dropped: {path}"));
    let facts: String = trailers
        .chain(prompts)
        .chain(checks)
        .chain(dropped)
        .map(|fact| format!("- {}\n", text::markdown(&fact, 1100)))
        .collect();
    let parts = [
        format!("## {}\n", text::markdown(&commit.subject, 200)),
        source(commit) + "\n",
        commit
            .change
            .as_ref()
            .map(|change| {
                let sides = [('-', &change.before), ('+', &change.after)];
                let lines: Vec<String> = sides
                    .iter()
                    .filter_map(|(sign, line)| Some(format!("{sign} {}", line.as_ref()?)))
                    .collect();
                format!("{}:\n\n{}", change.kind.as_str(), fenced(&lines.join("\n"), "diff"))
            })
            .unwrap_or_default(),
        fenced(&commit.body, "text"),
        pull_reason(commit).iter().map(|words| format!("- {words}\n")).collect::<String>() + &facts,
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.map(|item| format!("- {}\n", text::markdown(&item, 600))).collect::<String>())
        .filter(|items| !items.is_empty())
        .map(|items| format!("## {title}\n\n{items}"))
}

pub(crate) fn history(why: &Why) -> String {
    let mut parts = vec![format!("# History of {}\n", text::markdown(&why.target.to_string(), 200))];
    parts.extend(why.code.iter().map(|code| fenced(code, "")));
    if why.uncommitted {
        parts.push("It has changes that are not committed yet.\n".into());
    }
    parts.extend(list("Notes", why.notes.iter().map(|note| format!("{}: {}", note.label(), note.gist()))));
    parts.extend(why.documents.iter().map(|own| record(own) + "\n"));
    parts.extend(why.commits.iter().map(told));
    parts.extend(review(&why.discussion));
    parts.extend(list("Tried and reverted", why.reverted.iter().map(|tried| tried.message.clone())));
    parts.extend(list(
        "Skipped",
        why.skipped.iter().map(|skip| format!("{} ({}) {}", skip.sha.short(), skip.reason, skip.subject)),
    ));
    parts.extend(why.coverage.partial_reason.map(|reason| format!("Partial: {reason}.\n")));
    parts.join("\n")
}

fn review(comments: &[Comment]) -> Option<String> {
    let item = |own: &Comment| format!("{}- {}\n", if own.reply { "  " } else { "" }, comment(own, 2000));
    (!comments.is_empty()).then(|| format!("## Review\n\n{}", comments.iter().map(item).collect::<String>()))
}

pub(crate) fn pull(pull: &PullView) -> String {
    let facts = format!("{}, {}, {}", text::markdown(&pull.author, 40), pull.day(), pull.state());
    let link = pull.url.iter().map(|url| format!(", [#{}]({url})", pull.number)).collect::<String>();
    let parts = [
        format!("# {}\n", text::markdown(&pull.title, 200)),
        format!("{facts}{link}\n"),
        fenced(&pull.body, "text"),
    ];
    let issues = list("Closes", pull.issues.iter().map(|issue| format!("#{} {}", issue.number, issue.title)));
    parts.into_iter().chain(issues).chain(review(&pull.discussion)).collect::<Vec<_>>().join("\n")
}

pub(crate) fn commit(shown: &ShownCommit) -> String {
    let rest = if shown.omitted_lines > 0 {
        format!("\n… and {} more.\n", text::count(shown.omitted_lines, "line"))
    } else {
        String::new()
    };
    format!("{}\n{}{rest}", told(&shown.commit), fenced(&shown.diff, "diff"))
}

pub(crate) fn impact(impact: &Impact) -> String {
    let candidates = impact.candidates.iter().map(|candidate| {
        let reasons = candidate
            .reasons
            .iter()
            .map(|reason| reason.text.clone())
            .chain(candidate.notes.iter().map(|note| format!("{}: {}", note.kind, note.title)));
        format!("{} ({:.2}): {}", candidate.path, candidate.score, reasons.collect::<Vec<_>>().join("; "))
    });
    let title = format!("Likely to change with {}", text::markdown(&text::some(&impact.given, 3), 300));
    list(&title, candidates).unwrap_or("Nothing points to another file.\n".into())
}
