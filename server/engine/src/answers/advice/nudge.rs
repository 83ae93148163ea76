//! When to ask an agent to `remember` something, and a person to review what it wrote. Each is asked once.

use std::path::Path;

use postil_memory::{Action, Journal};

use crate::base::Result;
use crate::notes::{Notes, pending_ids};
use crate::sessions::{Session, follow_turn};
use crate::worktree::Caller;

/// How a sentence opens that is meant for longer than the task.
const RULE_OPENINGS: &str = "always |never |from now on|going forward|in future|in the future|as a rule|don't ever |\
    do not ever |remember that |remember: |we always |we never |you should always |you should never |\
    you must always |you must never |in this project|in this repo|in this codebase";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nudge {
    Corrected,
    StandingRule,
    /// A check that had failed passes after an edit.
    TurnedGreen,
}

/// After an edit or a command has been recorded.
pub(crate) fn hear_step(session: &Session) -> Result<Option<Nudge>> {
    let journal = session.engine.journal(Caller::Hook)?;
    let nudge = match follow_turn(session, &journal)? {
        _ if session.is_subagent() => return Ok(None),
        true => Nudge::Corrected,
        false if has_turned_green(session, &journal)? => Nudge::TurnedGreen,
        false => return Ok(None),
    };
    once(session, &journal, nudge)
}

/// Once for a prompt. Tests go from red to green all day, so that nudge comes once in a session.
fn once(session: &Session, journal: &Journal, nudge: Nudge) -> Result<Option<Nudge>> {
    let records = journal.records_of_session(session.id())?;
    let prompt = records.iter().rfind(|record| matches!(record.action, Action::Prompt(_)));
    let occasion = prompt.filter(|_| nudge != Nudge::TurnedGreen).map_or(0, |record| record.id);
    Ok(journal.claim_shown(&lasting(session), &[format!("nudge {occasion}")], "")?.then_some(nudge))
}

/// What is claimed under this name outlasts a compaction.
fn lasting(session: &Session) -> String {
    format!("{}/once", session.id())
}

fn has_turned_green(session: &Session, journal: &Journal) -> Result<bool> {
    let Some(Action::Check(last)) = journal.last_record(session.id())?.map(|record| record.action) else {
        return Ok(false);
    };
    let mut has_edit = false;
    for record in journal.records_of_session(session.id())?.iter().rev().skip(1) {
        match &record.action {
            Action::Check(run) if run.command == last.command => {
                return Ok(last.passed && !run.passed && has_edit);
            }
            Action::Edit(_) => has_edit = true,
            _ => {}
        }
    }
    Ok(false)
}

fn states_a_rule(prompt: &str) -> bool {
    let opens_rule = |sentence: &str| {
        let start = sentence.trim_start_matches(|c: char| !c.is_alphanumeric());
        let start = ["no, ", "also, ", "also ", "and ", "please "]
            .iter()
            .fold(start, |own, word| own.strip_prefix(word).unwrap_or(own));
        !start.starts_with("never mind") && RULE_OPENINGS.split('|').any(|opening| start.starts_with(opening))
    };
    let lower = prompt.to_lowercase().replace('’', "'");
    lower.contains("from now on")
        || lower.split_inclusive(['.', '!', '?', ';', '\n']).any(|own| !own.ends_with('?') && opens_rule(own))
}

pub(super) fn nudge_for_rule(session: &Session, journal: &Journal, prompt: &str) -> Result<Option<Nudge>> {
    if states_a_rule(prompt) { once(session, journal, Nudge::StandingRule) } else { Ok(None) }
}

/// How many notes wait for review, if any of them is news to this session's person.
pub(crate) fn waiting_for_review(session: &Session) -> Result<Option<usize>> {
    let Some(repo) = session.repo_of(Path::new(""))? else { return Ok(None) };
    let items: Vec<String> =
        pending_ids(&Notes::of(&repo)).into_iter().map(|(id, _)| format!("pending {id}")).collect();
    Ok((!items.is_empty() && repo.journal.claim_shown(&lasting(session), &items, "")?).then_some(items.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_told_from_a_task_that_has_its_words() {
        for rule in [
            "Never log a token.",
            "Good. Also, always use cents",
            "Use tabs from now on",
            "- We never mock the database",
        ] {
            assert!(states_a_rule(rule), "{rule}");
        }
        for task in [
            "Stream the rows, and never load the table",
            "It always crashes",
            "Never mind",
            "In this repo, what runs first?",
        ] {
            assert!(!states_a_rule(task), "{task}");
        }
    }
}
