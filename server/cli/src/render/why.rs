//! `why` and `blame`: the explaining commit first and in full, and upkeep in a line each.

use postil_engine::{Blame, ChangeKind, Commit, LineChange, Why, text};

use super::history::{byline, links, story};
use super::{discussions, notes, paragraphs, partial, titled, wrapped};
use crate::terminal::{Style, plain};

const MAX_IN_FULL: usize = 5;
const MAX_FOLDED: usize = 8;
const MAX_THREADS: usize = 2;
const MAX_RECORDS: usize = 3;
const INDENT: &str = "    ";

fn kind_of(commit: &Commit) -> Option<ChangeKind> {
    commit.change.as_ref().map(|change| change.kind)
}

/// `code` is the line as it is now, which need not be shown again.
fn before_and_after(change: &LineChange, code: Option<&str>) -> String {
    let line = |sign: char, style: Style, text: &String| {
        format!("{INDENT}{}\n", style.paint(format!("{sign} {}", text::line(text, 140))))
    };
    let is_same = change.before == change.after;
    let after = change
        .after
        .iter()
        .filter(|after| !is_same && (change.before.is_some() || Some(after.as_str()) != code));
    let before = change.before.iter().filter(|_| !is_same);
    before
        .map(|text| line('-', Style::Red, text))
        .chain(after.map(|text| line('+', Style::Green, text)))
        .collect()
}

fn in_full(commit: &Commit, why: &Why) -> String {
    let mark = match kind_of(commit) {
        Some(ChangeKind::Introduced) if why.introduced_by != Some(commit.sha) => " (added to it)".to_owned(),
        // Other lines of the range go further back.
        Some(ChangeKind::Appeared) if why.commits.last().is_some_and(|oldest| oldest.sha != commit.sha) => {
            " (rewrote part of it)".to_owned()
        }
        kind => kind.map(|kind| format!(" ({})", kind.as_str())).unwrap_or_default(),
    };
    let mut out = format!(
        "{}{}\n{INDENT}{}\n",
        byline(commit),
        Style::Green.paint(mark),
        Style::Bold.paint(text::line(&commit.subject, 200))
    );
    out.extend(commit.reason.as_ref().map(|reason| wrapped(reason, INDENT)));
    out.extend(
        commit
            .explaining_trailers()
            .map(|trailer| wrapped(&format!("{}: {}", trailer.key, trailer.value), INDENT)),
    );
    out += &discussions::pull_reason(commit);
    out += &story(commit, false);
    out.extend(commit.change.as_ref().map(|change| before_and_after(change, why.code.as_deref())));
    out + &links(commit)
}

fn folded(commit: &Commit) -> String {
    let Some(change) = &commit.change else { return String::new() };
    let edit = text::difference(change.before.as_deref(), change.after.as_deref(), 28)
        .map(|edit| format!("  {edit}"))
        .unwrap_or_default();
    format!(
        "{INDENT}{} {} {}  {}{}\n",
        Style::Yellow.paint(commit.sha.short()),
        Style::Dim.paint(commit.day()),
        change.kind.as_str(),
        text::line(&commit.subject, 60),
        Style::Dim.paint(edit)
    )
}

/// At most `most` rows, and how many more there are.
fn some(rows: Vec<String>, most: usize) -> String {
    let more =
        (rows.len() > most).then(|| format!("{INDENT}… and {} more (--all lists them)\n", rows.len() - most));
    rows.into_iter().take(most).chain(more).collect()
}

fn opening(why: &Why) -> String {
    let code = why.code.as_ref().map(|code| format!("  {}", text::line(code, 120))).unwrap_or_default();
    let mut out = format!("{}{code}\n", Style::Cyan.paint(&why.target));
    if !why.overloads.is_empty() {
        let lines: Vec<u32> = why.overloads.iter().filter_map(|own| own.line).collect();
        out += &wrapped(
            &format!("This covers all its {} definitions, at lines {}.", lines.len(), text::some(&lines, 12)),
            INDENT,
        );
    }
    out.extend(why.comment.as_ref().map(|comment| wrapped(&format!("Comment: {comment}"), INDENT)));
    out
}

pub(crate) fn why(why: &Why, all: bool) -> String {
    let (own_notes, other_notes) = why.notes_by_bearing();
    let mut parts = vec![opening(why), notes::brief(own_notes)];
    if why.uncommitted {
        let what = match why.code {
            Some(_) => "This line is".to_owned(),
            None => format!("{} of it:", text::count(why.uncommitted_lines.len(), "line")),
        };
        let before = if why.commits.is_empty() || why.code.is_none() { "" } else { " Before the edit:" };
        parts.push(Style::Yellow.paint(format!("{what} uncommitted.{before}")) + "\n");
    }
    let is_major = |commit: &&Commit| {
        all || kind_of(commit).is_none_or(ChangeKind::is_decision) || why.extracted_by == Some(commit.sha)
    };
    let others = why.commits.iter().filter(|commit| Some(commit.sha) != why.explained_by);
    let (major, upkeep): (Vec<&Commit>, Vec<&Commit>) = others.partition(is_major);
    parts.extend(why.lead().map(|lead| in_full(lead, why)));
    let (threads, comments, limit) =
        if all { (usize::MAX, usize::MAX, usize::MAX) } else { (MAX_THREADS, 3, 300) };
    let said = why.threads().into_iter().map(|thread| discussions::thread(thread, comments, limit));
    parts.push(titled("In review", some(said.collect(), threads)));
    parts.push(discussions::records(&why.documents, if all { usize::MAX } else { MAX_RECORDS }));
    let is_first = |commit: &Commit| {
        [why.introduced_by, why.extracted_by, major.last().map(|last| last.sha)].contains(&Some(commit.sha))
    };
    let mut hidden = 0;
    for (at, commit) in major.iter().enumerate() {
        if !(all || at + 2 < MAX_IN_FULL || is_first(commit)) {
            hidden += 1;
            continue;
        }
        if hidden > 0 {
            let between = text::count(std::mem::take(&mut hidden), "commit");
            parts.push(Style::Dim.paint(format!("… {between} between (--all lists them)")) + "\n");
        }
        parts.push(in_full(commit, why));
    }
    let most = if all { usize::MAX } else { MAX_FOLDED };
    let skipped = why.skipped.iter().map(|skip| {
        format!("{INDENT}{} {:<11} {}\n", skip.sha.short(), skip.reason, text::line(&skip.subject, 70))
    });
    parts.extend([
        titled("Also touched it", some(upkeep.into_iter().map(folded).collect(), most)),
        titled(
            "Tried and reverted",
            why.reverted.iter().map(|tried| wrapped(&tried.message, INDENT)).collect(),
        ),
        titled("Skipped", some(skipped.collect(), most)),
        notes::in_short("Also holds here", other_notes),
        partial(&why.coverage),
    ]);
    paragraphs(parts)
}

/// Each run of lines under its commit. A commit's reason is given the first time.
pub(crate) fn blame(blame: &Blame) -> String {
    let width = blame.lines.last().map_or(1, |last| last.line.to_string().len());
    let mut commits: std::collections::HashMap<_, (&Commit, bool)> =
        blame.commits.iter().map(|commit| (commit.sha, (commit, true))).collect();
    let mut out = String::new();
    for run in blame.lines.chunk_by(|a, b| a.sha == b.sha) {
        match run[0].sha.and_then(|sha| commits.get_mut(&sha)) {
            None => {
                out += &format!(
                    "{}\n",
                    Style::Yellow.paint(if blame.coverage.partial {
                        "Not committed, or not reached"
                    } else {
                        "Not committed"
                    })
                )
            }
            Some((commit, is_first)) => {
                out +=
                    &format!("{}  {}\n", byline(commit), Style::Bold.paint(text::line(&commit.subject, 90)));
                let reason =
                    commit.reason.as_deref().or(commit.pull_reason()).filter(|_| std::mem::take(is_first));
                out.extend(reason.map(|reason| {
                    format!("{}\n", Style::Dim.paint(format!("{:width$} ┊ {}", "", text::line(reason, 160))))
                }));
            }
        }
        for line in run {
            out += format!("{} {}", Style::Dim.paint(format!("{:>width$} │", line.line)), plain(&line.text))
                .trim_end();
            out.push('\n');
        }
    }
    out + &partial(&blame.coverage)
}
