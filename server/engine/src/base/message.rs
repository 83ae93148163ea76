//! What a commit's message says: whether it is a fix or upkeep, and whether an agent made it.

use postil_git::{Commit, Message, Trailer};

use super::text;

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

pub(super) fn has_key(trailer: &Trailer, keys: &[&str]) -> bool {
    keys.iter().any(|key| trailer.key.eq_ignore_ascii_case(key))
}

pub(crate) fn explains(trailer: &Trailer) -> bool {
    has_key(trailer, EXPLAINING_KEYS)
}

/// Whether it is addressed to whoever changes the code next.
pub(crate) fn binds(trailer: &Trailer) -> bool {
    has_key(trailer, &["constraint", "rejected", "directive"])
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

/// As [`is_fix`], but also for a message that tells of a fault without the word, and not for one about the build.
pub(crate) fn repairs(message: &Message) -> bool {
    const SIGNS: &str = "workaround|work around|prevent|avoid|don't crash|hang|race|overflow|panic|cve|vulnerability|guard against";
    const ELSEWHERE: &str = "test|tests|ci|build|compile|compilation|example|examples|benchmark|benchmarks|merge|rebase|types|typing|mypy|typo|typos|doc|docs|warning|warnings";
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '\'', " ");
    let has_any = |text: &str, phrases: &str| {
        phrases.split('|').any(|phrase| format!(" {text} ").contains(&format!(" {phrase} ")))
    };
    let (subject, body) = (plain(&message.subject), message.body.to_lowercase());
    let opening = subject.split_whitespace().take(3).collect::<Vec<_>>().join(" ");
    let is_feature =
        ["add", "feat", "implement", "support", "introduce"].iter().any(|start| subject.starts_with(start));
    let names_bug = ["fixes #", "fixed #", "fix #", "fixes http"].iter().any(|sign| body.contains(sign))
        || message.trailers.iter().any(|trailer| has_key(trailer, &["fixes"]));
    let is_repair = is_fix(&message.subject)
        || ["🐛", "🚑", "🩹", "🔒", ":bug:", ":ambulance:"]
            .iter()
            .any(|mark| message.subject.starts_with(mark))
        || has_any(&subject, SIGNS)
        || (!is_feature && (names_bug || has_any(&plain(&body), "workaround|work around|works around")));
    is_repair && !has_any(&opening, ELSEWHERE) && !is_upkeep(&opening)
}

/// Whether a reason says what goes wrong without the change, as a fix's does whatever its subject.
pub(crate) fn tells_of_harm(reason: &str) -> bool {
    const SIGNS: &str = "break breaks broke broken corrupt corrupts corrupted crash crashes crashed deadlock deadlocks failed \
        fails hang hangs incorrect incorrectly leak leaks loses lost otherwise outage rejected rejects wrong wrongly";
    reason
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| SIGNS.split(' ').any(|sign| sign == word))
}

/// Whether the subject owns up to a change that means to leave behaviour alone.
pub(crate) fn is_upkeep(subject: &str) -> bool {
    const STARTS: &str = "annotat black clean clippy consolidat conver cosmetic decoupl dedup deduplic encapsulat eslint extract flake8 \
        format gofmt idiom inlin lint migrat moderni mypy nullab pep8 phpstan prettier psalm pyupgrade readab refactor reformat renam reorg restructur rewrit \
        rework rubocop ruff rustfmt simplif split style tidy typo unif";
    const WHOLE: &str = "chore dry factor move moved moves moving nit nits port ported types typing";
    // A function may well be called `format` or `style`.
    let prose = subject.split_whitespace().filter(|word| !word.contains("()") && !word.starts_with('`'));
    let lower = prose.collect::<Vec<_>>().join(" ").to_lowercase();
    let says = |word: &str| {
        STARTS.split(' ').any(|start| word.starts_with(start)) || WHOLE.split(' ').any(|own| own == word)
    };
    let is_silencing = lower.contains("warning")
        && ["compil", "fix", "silenc", "squelch", "suppress"].iter().any(|word| lower.contains(word));
    (is_silencing || lower.split(|c: char| !c.is_alphanumeric()).any(says))
        && !(is_fix(subject) && lower.starts_with("fix"))
}

/// Too weak a sign by itself, since a program may well deal in white space.
pub(crate) fn speaks_of_layout(subject: &str) -> bool {
    ["indent", "whitespace", "white space"].iter().any(|word| subject.to_lowercase().contains(word))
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
    fn only_fixes_to_behaviour_count() {
        assert!(is_fix("fix(router): match empty paths") && is_fix("Plug a leak"));
        assert!(!is_fix("Fix typo") && !is_fix("Add a prefix option") && !is_fix("fixup! Add cache"));
    }
}
