//! What a session needs to hear again once its context has been compacted.

use postil_memory::{Action, CheckRun};

use crate::base::{Result, words};
use crate::history::Check;
use crate::index::Repo;
use crate::sessions::{Correction, EditFate, Session, corrections_in_force, edit_fates};
use crate::worktree::Caller;

const MAX_EACH: usize = 3;

#[derive(Debug, Default)]
pub struct Recap {
    /// The first prompt since the last commit, and the latest after it.
    pub prompts: Vec<String>,
    pub corrections: Vec<Correction>,
    /// The checks whose last run failed.
    pub failing: Vec<Check>,
    /// The files whose edits were tried and dropped.
    pub dropped: Vec<String>,
}

pub(crate) fn recap(session: &Session, repo: Option<&Repo>) -> Result<Recap> {
    let (records, mut recap) =
        (session.engine.journal(Caller::Hook)?.records_of_session(session.id())?, Recap::default());
    if let Some(repo) = repo {
        recap.corrections = corrections_in_force(repo)?;
        recap.corrections.retain(|own| own.session == session.id());
        recap.corrections.truncate(MAX_EACH);
        for (_, edit, fate) in edit_fates(repo, &records, &[]) {
            let mut corrected = recap.corrections.iter().flat_map(|own| &own.places);
            let is_told =
                recap.dropped.contains(&edit.path) || corrected.any(|own| own.lines.path == edit.path);
            if fate == EditFate::Undone && !is_told {
                recap.dropped.push(edit.path.clone());
            }
        }
    }
    let (mut prompts, mut checks) = (Vec::new(), Vec::<CheckRun>::new());
    for record in records {
        match record.action {
            Action::Prompt(text) if words::significant(&text).len() >= 2 => {
                prompts.push((text, record.is_taken))
            }
            Action::Check(run) => {
                checks.retain(|earlier| earlier.command != run.command);
                checks.push(run);
            }
            _ => {}
        }
    }
    prompts.retain(|(text, _)| recap.corrections.iter().all(|own| !own.text.contains(text.as_str())));
    // A commit may take the prompt of a turn that is still at work.
    let task = prompts.iter().position(|(_, is_taken)| !is_taken).unwrap_or(prompts.len().saturating_sub(1));
    recap.prompts = prompts.into_iter().skip(task).map(|(text, _)| text).collect();
    if recap.prompts.len() > MAX_EACH {
        recap.prompts.drain(1..=recap.prompts.len() - MAX_EACH);
    }
    recap.failing =
        checks.into_iter().rev().filter(|run| !run.passed).take(MAX_EACH).map(Check::of).collect();
    Ok(recap)
}
