//! Pull requests, review comments and decision records.

use postil_engine::{Comment, Commit, DecisionRecord, PullView, text};

use super::{indented, paragraphs, titled, wrapped};
use crate::terminal::{Style, plain};

const INDENT: &str = "    ";

fn dim_line(words: &str) -> String {
    if words.is_empty() { String::new() } else { format!("{INDENT}{}\n", Style::Dim.paint(words)) }
}

/// What a commit's pull request adds to its message.
pub(super) fn pull_reason(commit: &Commit) -> String {
    let reason = commit.pull_reason().map(|reason| wrapped(&format!("Pull request: “{reason}”"), INDENT));
    let issues = commit
        .issues()
        .iter()
        .take(3)
        .map(|issue| wrapped(&format!("Closes #{}: “{}”", issue.number, issue.title), INDENT));
    reason.into_iter().chain(issues).collect()
}

/// At most `most` of its comments, each cut to `limit` characters.
pub(super) fn thread(comments: &[Comment], most: usize, limit: usize) -> String {
    let comment = |comment: &Comment| {
        let indent = if comment.reply { "      " } else { INDENT };
        wrapped(&format!("{}: “{}”", comment.author, text::line(&comment.text, limit)), indent)
    };
    let more = comments.len().checked_sub(most).filter(|&more| more > 0).map(|more| format!("{more} more: "));
    let link = comments[0].url.clone().unwrap_or(format!("#{}", comments[0].pull_request));
    comments.iter().take(most).map(comment).collect::<String>()
        + &dim_line(&(more.unwrap_or_default() + &link))
}

pub(super) fn records(records: &[DecisionRecord], most: usize) -> String {
    let record = |record: &DecisionRecord| {
        let decision = record.decision.as_ref().filter(|_| record.is_accepted());
        format!(
            "{INDENT}{} {}\n{}{}",
            Style::Bold.paint(&record.title),
            plain(format!("({})", record.standing())),
            decision.map(|decision| wrapped(decision, INDENT)).unwrap_or_default(),
            dim_line(&record.path.to_string()),
        )
    };
    let more = records
        .len()
        .checked_sub(most)
        .filter(|&more| more > 0)
        .map(|more| dim_line(&format!("… and {more} more")));
    titled("Decision records", records.iter().take(most).map(record).chain(more).collect())
}

pub(super) fn pull_heading(pull: &PullView) -> String {
    let facts = format!("{} {} ({})", pull.day(), pull.author, pull.state());
    format!("{} {}", Style::Yellow.paint(format!("#{}", pull.number)), Style::Dim.paint(facts))
}

pub(super) fn pull(pull: &PullView) -> String {
    let issue = |issue: &postil_engine::Issue| {
        format!("{INDENT}{}\n", plain(format!("#{} {}", issue.number, issue.title)))
            + &wrapped(&text::line(&issue.body, 400), "      ")
            + &dim_line(issue.url.as_deref().unwrap_or_default())
    };
    let placed = |comments: &[Comment]| {
        let code = text::line(comments[0].code.as_deref().unwrap_or_default(), 70);
        format!(
            "{INDENT}{}  {code}\n{}",
            Style::Cyan.paint(&comments[0].path),
            thread(comments, usize::MAX, usize::MAX)
        )
    };
    paragraphs([
        format!(
            "{}\n{INDENT}{}\n{}",
            pull_heading(pull),
            Style::Bold.paint(&pull.title),
            dim_line(pull.url.as_deref().unwrap_or_default())
        ),
        indented(&pull.body, "    > "),
        titled("Closes", pull.issues.iter().map(issue).collect()),
        titled("Review", paragraphs(pull.discussion.chunk_by(|_, next| next.reply).map(placed))),
    ])
}
