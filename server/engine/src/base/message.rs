//! What a commit's message says: its reason, whether it is a fix, whether an agent made it.

use postil_git::{Commit, Message, Trailer};

use super::text;

const MAX_REASON_CHARS: usize = 400;
const REASON_KEYS: &[&str] = &["why", "reason", "rationale"];
/// Trailers that explain a change, as opposed to crediting or routing it.
#[rustfmt::skip]
const EXPLAINING_KEYS: &[&str] = &[
    "why", "reason", "rationale", "constraint", "rejected", "directive", "tested", "not-tested", "decision",
];

/// Addresses and names that agents commit under.
const AGENTS: &[(&str, &str)] = &[
    ("noreply@anthropic.com", "Claude"),
    ("claude[bot]", "Claude"),
    ("cursoragent@cursor.com", "Cursor"),
    ("+copilot@users.noreply.github.com", "Copilot"),
    ("copilot@github.com", "Copilot"),
    ("copilot-swe-agent", "Copilot"),
    ("chatgpt-codex-connector", "Codex"),
    ("gemini-code-assist", "Gemini"),
    ("gemini-cli", "Gemini"),
    ("google-labs-jules", "Jules"),
    ("devin-ai-integration", "Devin"),
    ("noreply@opencode.ai", "OpenCode"),
    ("@aider.chat", "Aider"),
    ("(aider)", "Aider"),
    ("amp@ampcode.com", "Amp"),
    ("openhands@all-hands.dev", "OpenHands"),
];

fn has_key(trailer: &Trailer, keys: &[&str]) -> bool {
    keys.iter().any(|key| trailer.key.eq_ignore_ascii_case(key))
}

pub(crate) fn explains(trailer: &Trailer) -> bool {
    has_key(trailer, EXPLAINING_KEYS)
}

/// The body, and the trailers that do not merely credit someone.
pub(crate) fn searchable_body(message: &Message) -> String {
    const MAX_CHARS: usize = 20_000;
    let is_credit = |trailer: &&Trailer| {
        trailer.key.to_lowercase().ends_with("-by") || has_key(trailer, &["cc", "change-id"])
    };
    let values = message.trailers.iter().filter(|trailer| !is_credit(trailer));
    values
        .fold(text::clip(&message.body, MAX_CHARS).into_owned(), |text, trailer| text + "\n" + &trailer.value)
}

/// A `Why` trailer, else the body's first paragraph of prose.
pub(crate) fn reason(message: &Message) -> Option<String> {
    let stated = message
        .trailers
        .iter()
        .find(|trailer| has_key(trailer, REASON_KEYS))
        .map(|trailer| trailer.value.clone());
    let from_body = || {
        let mut paragraphs =
            message.body.split("\n\n").take_while(|paragraph| !paragraph.starts_with("Conflicts:"));
        paragraphs.find_map(|paragraph| {
            let prose: Vec<&str> =
                paragraph.lines().filter(|line| is_prose(line, &message.subject)).collect();
            // A squash lists its commits' subjects one to a paragraph, and none of them is a reason.
            let is_listed_subject = prose.len() == 1 && prose[0].starts_with("* ");
            let listed = prose.join("\n").replace("\n- ", "; ").replace("\n* ", "; ").replace(".; ", ". ");
            Some(listed.trim_start_matches("- ").trim_start_matches("* ").to_owned()).filter(|prose| {
                !is_listed_subject && (prose.split_whitespace().count() >= 3 || !prose.is_ascii())
            })
        })
    };
    stated
        .or_else(from_body)
        .map(|reason| text::line(&reason, MAX_REASON_CHARS))
        .filter(|reason| !reason.is_empty())
}

fn is_prose(line: &str, subject: &str) -> bool {
    #[rustfmt::skip]
    const BOILERPLATE: &[&str] = &[
        "(cherry picked from", "this reverts commit", "see merge request", "git-svn-id:", "co-authored-by:",
        "signed-off-by:", "reviewed-by:", "change-id:", "🤖", "generated with [", "<!--", "# ", "## ", "### ",
        "---", "- [ ]", "- [x]", "```", "for more information, see",
    ];
    const POINTERS: &[&str] = &[
        "fix", "fixes", "fixed", "close", "closes", "resolves", "ref", "refs", "see", "also", "issue", "and",
        "pr-url",
    ];
    let line = line.trim().to_lowercase();
    let is_pointer = |word: &str| {
        POINTERS.contains(&word.trim_matches([':', ',', '.'])) || word.contains("://") || word.contains('#')
    };
    !(BOILERPLATE.iter().any(|start| line.starts_with(start))
        || line.split_whitespace().all(is_pointer)
        || line == subject.to_lowercase())
}

pub(crate) fn is_revert(message: &Message) -> bool {
    let subject = message.subject.to_lowercase();
    let is_said = subject
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| matches!(word, "revert" | "reverts" | "reverted" | "reverting" | "backout"));
    is_said
        || ["back out ", "backed out ", "roll back ", "undo "].iter().any(|start| subject.starts_with(start))
        || message.body.contains("This reverts ")
}

/// A fix to behaviour, going by the subject.
pub(crate) fn is_fix(subject: &str) -> bool {
    #[rustfmt::skip]
    const FIXES: &[&str] = &[
        "fix", "fixes", "fixed", "bug", "bugfix", "hotfix", "regression", "crash", "segfault", "deadlock",
        "leak",
    ];
    #[rustfmt::skip]
    const TRIFLES: &[&str] = &[
        "typo", "typos", "spelling", "grammar", "doc", "docs", "docstring", "documentation", "comment",
        "comments", "lint", "linter", "clippy", "format", "formatting", "whitespace", "indentation", "style",
        "warning", "warnings",
    ];
    let subject = subject.to_lowercase();
    let has_any =
        |words: &[&str]| subject.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word));
    has_any(FIXES) && !has_any(TRIFLES)
}

/// The coding agent that wrote or co-wrote a commit.
pub(crate) fn agent(commit: &Commit) -> Option<String> {
    let trailers = &commit.message.trailers;
    let co_authors = trailers
        .iter()
        .filter(|trailer| has_key(trailer, &["co-authored-by"]))
        .map(|trailer| trailer.value.to_lowercase());
    let mut credited =
        co_authors.chain([format!("{} <{}>", commit.author.name, commit.author.email).to_lowercase()]);
    let known = credited.find_map(|identity| {
        let is_codex = identity.starts_with("codex") && identity.contains("@openai.com");
        AGENTS
            .iter()
            .find(|(sign, _)| identity.contains(sign))
            .map(|(_, name)| *name)
            .or(is_codex.then_some("Codex"))
    });
    let declared = || {
        trailers
            .iter()
            .find(|t| has_key(t, &["generated-by", "assisted-by", "made-with", "agent"]))
            .map(|t| text::line(&t.value, 40))
    };
    known
        .or(commit.message.body.contains("Generated with [Claude Code]").then_some("Claude"))
        .map(str::to_owned)
        .or_else(declared)
}

/// As GitHub names an app's account.
pub(crate) fn is_bot(author: &str) -> bool {
    author.ends_with("[bot]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_prose_or_a_why_trailer() {
        for (message, expected) in [
            ("Retry\n\nThe server drops\nidle sockets.\n\nMore.", Some("The server drops idle sockets.")),
            ("Retry\n\nSome long body here.\n\nWhy: sockets drop", Some("sockets drop")),
            (
                "Retry\n\nFixes #12 and #13\n\n## Summary\nSockets drop when idle.",
                Some("Sockets drop when idle."),
            ),
            ("Retry (#4)\n\n* add the retry loop\n\n* fix the linter", None),
            ("Retry\n\nSigned-off-by: A B <a@example.com>", None),
        ] {
            assert_eq!(reason(&Message::parse(message)).as_deref(), expected, "{message}");
        }
    }

    #[test]
    fn only_fixes_to_behaviour_count() {
        assert!(is_fix("fix(router): match empty paths") && is_fix("Plug a leak"));
        assert!(!is_fix("Fix typo") && !is_fix("Add a prefix option") && !is_fix("fixup! Add cache"));
    }
}
