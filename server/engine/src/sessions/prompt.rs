//! Records a prompt, and the notes that it asks for.

use postil_memory::{Action, Kind};

use super::Session;
use super::bind::start_following;
use super::capture::bind_worktrees;
use super::turns::begin_turn;
use crate::base::prompt::{MAX_PROMPT_CHARS, PromptKind, kind_of};
use crate::base::{Result, text};
use crate::notes::{Draft, Note, Notes, add_note};
use crate::worktree::Caller;

fn asked_note(line: &str) -> Option<(Kind, &str)> {
    let (mark, text) = line.trim().split_once(char::is_whitespace)?;
    Some((mark.to_lowercase().strip_prefix("postil:")?.parse().ok()?, text.trim()))
}

/// `None` if it starts no turn, and empty for a slash command.
pub(super) fn turn_words(prompt: &str) -> Option<String> {
    match kind_of(prompt) {
        PromptKind::Notice => None,
        PromptKind::SlashCommand => Some(String::new()),
        PromptKind::Words(words) => Some(words),
    }
}

pub(super) fn prompt_action(notes: &Notes, words: &str) -> Action {
    // The words are redacted already, so they can be cut. This machine's paths will make them shorter still.
    let start = text::clip(words, 10 * MAX_PROMPT_CHARS);
    Action::Prompt(text::clip(&notes.impersonal(&start), MAX_PROMPT_CHARS).into_owned())
}

/// Returns the notes that the prompt asked for, and the rest of the person's words.
pub(crate) fn record_prompt(session: &Session, notes: &Notes, prompt: &str) -> Result<(Vec<Note>, String)> {
    let Some(words) = turn_words(prompt) else { return Ok(Default::default()) };
    if notes.settings.session.capture {
        // A commit made since the last turn cannot be for this prompt.
        notes.repo.iter().try_for_each(|repo| start_following(repo))?;
        bind_worktrees(session, notes.journal, false)?;
    }
    if session.keep(notes, prompt_action(notes, &words))? {
        begin_turn(session, notes.journal)?;
    }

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
