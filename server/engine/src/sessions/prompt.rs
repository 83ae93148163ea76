//! A prompt: which of it is the person's own words, and what they ask to have noted.

use postil_memory::{Action, Kind, redact_prompt};

use super::Session;
use super::bind::start_following;
use super::capture::bind_worktrees;
use crate::base::{Result, text};
use crate::notes::{Draft, Note, Notes, add_note};
use crate::worktree::Caller;

pub(super) const MAX_PROMPT_CHARS: usize = 1000;
/// A fenced block of more lines than this was pasted, not typed.
const MAX_TYPED_FENCE_LINES: usize = 3;

/// The first words of tags such as `<task-notification>` and `<ide_selection>`.
const CLIENT_TAGS: &str = "additional agent attached background bash command environment ide local session subagent system task teammate turn user";
/// Slash commands that ask for no work, and so start no turn.
const HOUSEKEEPING: &str =
    "/compact /config /context /cost /help /hooks /mcp /model /permissions /status /usage";

#[derive(Debug, PartialEq)]
enum PromptKind {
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
        rest = match rest.split_once(&format!("</{name}>")).filter(|_| is_clients) {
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

fn kind_of(prompt: &str) -> PromptKind {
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
    if words.is_empty() || first.contains("notification>") {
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

fn asked_note(line: &str) -> Option<(Kind, &str)> {
    let (mark, text) = line.trim().split_once(char::is_whitespace)?;
    Some((mark.to_lowercase().strip_prefix("postil:")?.parse().ok()?, text.trim()))
}

/// Returns the notes that the prompt asked for, and the rest of the person's words.
pub(crate) fn record_prompt(session: &Session, notes: &Notes, prompt: &str) -> Result<(Vec<Note>, String)> {
    let words = match kind_of(prompt) {
        PromptKind::Notice => return Ok(Default::default()),
        PromptKind::SlashCommand => String::new(),
        PromptKind::Words(words) => words,
    };
    if notes.settings.session.capture {
        // A commit made since the last turn cannot be for this prompt.
        notes.repo.iter().try_for_each(|repo| start_following(repo))?;
        bind_worktrees(session, notes.journal, false)?;
    }
    session
        .keep(notes, Action::Prompt(text::clip(&notes.impersonal(&words), MAX_PROMPT_CHARS).into_owned()))?;

    let mut noted = Vec::new();
    for (kind, text) in words.lines().filter_map(asked_note) {
        // The note is given the person's own line, so that it keeps the original of what it redacts.
        let mut typed = prompt.lines().filter_map(asked_note).map(|(_, typed)| typed);
        let text = typed.find(|typed| postil_memory::redact(typed) == text).unwrap_or(text);
        let said = format!("said {:x}", xxhash_rust::xxh3::xxh3_64(format!("{kind}{text}").as_bytes()));
        if notes.journal.claim_shown(&session.id, &[said], "")? {
            // Outside a repository there is only the notebook.
            let draft = Draft {
                text: text.to_owned(),
                kind,
                topic: notes.repo.is_err().then(|| "inbox".to_owned()),
                ..Draft::default()
            };
            noted.push(add_note(&Notes { caller: Caller::Person, ..*notes }, &draft)?.note);
        }
    }
    let others: Vec<&str> = words.lines().filter(|line| asked_note(line).is_none()).collect();
    Ok((noted, others.join("\n")))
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
