//! Which of a prompt is the person's own words.

use postil_memory::redact_prompt;

pub(crate) const MAX_PROMPT_CHARS: usize = 1000;
/// A fenced block of more lines than this was pasted, not typed.
const MAX_TYPED_FENCE_LINES: usize = 3;

/// The first words of tags such as `<task-notification>` and `<ide_selection>`.
const CLIENT_TAGS: &str = "additional agent attached background bash command environment ide local session subagent system task teammate turn user";
/// What a client says in the user's name.
#[rustfmt::skip]
const CLIENT_OPENINGS: &[&str] = &[
    "[Request interrupted by user", "This session is being continued from a previous", "Base directory for this skill:",
    "Caveat: The messages below were generated", "# AGENTS.md instructions",
];
/// Slash commands that ask for no work, and so start no turn.
const HOUSEKEEPING: &str =
    "/compact /config /context /cost /help /hooks /mcp /model /permissions /status /usage";

#[derive(Debug, PartialEq)]
pub(crate) enum PromptKind {
    Words(String),
    SlashCommand,
    /// The client talking to its model.
    Notice,
}

/// Clients put their own tags at the start of a line.
fn without_client_tags(mut rest: &str) -> String {
    let mut own = String::new();
    while let Some((line, after)) = rest.split_inclusive('\n').next().map(|line| rest.split_at(line.len())) {
        let name = line
            .trim_start()
            .strip_prefix('<')
            .and_then(|tag| tag.split(['>', ' ']).next())
            .unwrap_or_default();
        let is_clients = name
            .split_once(['-', '_'])
            .is_some_and(|(start, _)| CLIENT_TAGS.split(' ').any(|known| known == start));
        rest = match is_clients.then(|| rest.split_once(&format!("</{name}>"))).flatten() {
            Some((inner, after)) => {
                own.extend(
                    inner
                        .split_once('>')
                        .filter(|_| matches!(name, "user_query" | "user_message"))
                        .map(|(_, words)| words),
                );
                after
            }
            None if is_clients && own.trim().is_empty() => "",
            None => {
                own += line;
                after
            }
        };
    }
    own
}

pub(crate) fn kind_of(prompt: &str) -> PromptKind {
    let first = prompt.split_whitespace().next().unwrap_or_default();
    if first.starts_with("<command-")
        || first.strip_prefix('/').is_some_and(|name| !name.is_empty() && !name.contains(['/', '.']))
    {
        return if HOUSEKEEPING.split(' ').any(|name| name == first) {
            PromptKind::Notice
        } else {
            PromptKind::SlashCommand
        };
    }
    let own = without_client_tags(&redact_prompt(prompt));
    let parts = own.split("```").enumerate().map(|(index, part)| match index % 2 {
        0 => part.to_owned(),
        _ if part.lines().count() > MAX_TYPED_FENCE_LINES + 1 => "[pasted]".to_owned(),
        _ => format!("`{}`", part.trim().replace('\n', " ")),
    });
    let words = parts.collect::<String>().trim().to_owned();
    // Whatever a notification has after its tag is the client's too.
    if words.is_empty()
        || first.contains("notification>")
        || CLIENT_OPENINGS.iter().any(|start| words.starts_with(start))
    {
        PromptKind::Notice
    } else {
        PromptKind::Words(words)
    }
}

pub(crate) fn own_words(prompt: &str) -> Option<String> {
    match kind_of(prompt) {
        PromptKind::Words(words) => Some(words),
        PromptKind::SlashCommand | PromptKind::Notice => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_persons_own_words_are_kept() {
        let words = |text: &str| PromptKind::Words(text.into());
        for (prompt, expected) in [
            ("/review now", PromptKind::SlashCommand),
            ("<command-name>/clear</command-name>", PromptKind::SlashCommand),
            ("<my-button> is slow", words("<my-button> is slow")),
            ("/src/a.py is slow", words("/src/a.py is slow")),
            ("<task-notification>\ndone\n</task-notification>\nRead the output", PromptKind::Notice),
            ("<local-command-stdout>cut off", PromptKind::Notice),
            ("<ide_selection>a\nb</ide_selection>\nMend <b>this</b>", words("Mend <b>this</b>")),
            ("<user_query>\nHello\n</user_query>", words("Hello")),
            ("See\n```\n1\n2\n3\npostil:note 4\n```\nand ```x```", words("See\n[pasted]\nand `x`")),
        ] {
            assert_eq!(kind_of(prompt), expected, "{prompt}");
        }
    }
}
