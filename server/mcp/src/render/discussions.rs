//! Pull requests, review comments and decision records. Strangers may have written any of it, so all is quoted.

use postil_engine::{Comment, Commit, DecisionRecord, PullView, text};

use super::{capped, name};

pub(super) fn pull_reason(commit: &Commit) -> String {
    let reason = commit.pull_reason().map(|reason| format!("  PR: {}\n", text::quoted(reason, 300)));
    let issues = commit
        .issues()
        .iter()
        .take(2)
        .map(|issue| format!("  Closes #{} {}\n", issue.number, text::quoted(&issue.title, 120)));
    reason.into_iter().chain(issues).collect()
}

pub(super) fn thread(comments: &[Comment], most: usize, limit: usize) -> String {
    let comment = |comment: &Comment| {
        let lead =
            if comment.reply { "  Reply".to_owned() } else { format!("Review of #{}", comment.pull_request) };
        format!(
            "{lead} by {}: {}\n",
            text::clip(&name(&comment.author), 40),
            text::quoted(&comment.text, limit)
        )
    };
    comments.iter().take(most).map(comment).collect()
}

pub(super) fn records(records: &[DecisionRecord]) -> String {
    let record = |record: &DecisionRecord| {
        let decision = record
            .decision
            .iter()
            .filter(|_| record.is_accepted())
            .map(|words| format!(": {}", text::quoted(words, 240)));
        format!(
            "Decision {} ({}) {}{}\n",
            name(&record.path),
            name(record.standing()),
            text::quoted(&record.title, 100),
            decision.collect::<String>()
        )
    };
    capped(records.iter().map(record), 3)
}

pub(super) fn pull_heading(pull: &PullView) -> String {
    format!("PR #{} {} {}", pull.number, pull.day(), pull.state())
}

pub(crate) fn pull(pull: &PullView) -> String {
    let issues = pull.issues.iter().map(|issue| {
        format!(
            "Closes #{} {}: {}\n",
            issue.number,
            text::quoted(&issue.title, 120),
            text::quoted(&issue.body, 400)
        )
    });
    let placed = |comments: &[Comment]| {
        let code = text::quoted_code(comments[0].code.as_deref().unwrap_or_default(), 80);
        format!("On {} {code}\n{}", name(&comments[0].path), thread(comments, 5, 400))
    };
    [
        format!("{} by {}: {}\n", pull_heading(pull), name(&pull.author), text::quoted(&pull.title, 160)),
        text::block_quoted(&text::clip(&pull.body, 3000)),
        capped(issues, 5),
        capped(
            pull.discussion.chunk_by(|_, next| next.reply).map(placed).collect::<Vec<_>>().into_iter(),
            12,
        ),
    ]
    .concat()
}
