//! What happens at each event, whichever client sent it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use postil_engine::{Caller, Edit, Engine, Error, Repo, Result, text};

use crate::event::{Event, EventKind};
use crate::{Client, card};

/// Past this, a card goes out with what has been found so far.
const CARD_BUDGET: Duration = Duration::from_millis(400);
/// Claude Code shows only a preview of more than 10,000 characters.
const MAX_USER_TEXT_CHARS: usize = 3000;

#[derive(Debug, Default)]
pub struct Reply {
    pub stdout: String,
    /// A repository whose index is behind. A hook never indexes; the caller may start a process that does.
    pub sync: Option<PathBuf>,
    /// For the log.
    pub faults: Vec<String>,
}

pub fn handle(engine: &Engine, client: Client, payload: &[u8]) -> Reply {
    let mut reply = Reply::default();
    match client.parse(payload) {
        Err(error) => reply.faults.push(format!("cannot read the payload: {error}")),
        Ok(None) => {}
        Ok(Some(event)) => match respond(engine, &event, &mut reply) {
            Ok(text) => reply.stdout = text.map(|text| client.advise(&event, &text)).unwrap_or_default(),
            Err(error) => reply.faults.push(error.explain()),
        },
    }
    reply
}

fn respond(engine: &Engine, event: &Event, reply: &mut Reply) -> Result<Option<String>> {
    match &event.kind {
        EventKind::BeforeEdit { file, edit } => {
            before_edit(engine, &event.session, &event.folder.join(file), edit)
        }
        EventKind::SessionStart { has_forgotten } => {
            if *has_forgotten {
                engine.forget_cards(&event.session)?;
            }
            if let Some(repo) = open(engine, &event.folder)?.filter(|repo| repo.head_id().is_some()) {
                reply.sync = (!repo.is_up_to_date().unwrap_or(false)).then(|| repo.root().to_owned());
            }
            user_texts(engine)
        }
    }
}

fn open(engine: &Engine, path: &Path) -> Result<Option<Repo>> {
    engine
        .open(path, Caller::Hook)
        .map(Some)
        .or_else(|error: Error| if error.is_no_repository() { Ok(None) } else { Err(error) })
}

/// The file decides the repository, since an agent may edit in another worktree or a submodule.
fn before_edit(engine: &Engine, session: &str, file: &Path, edit: &Edit) -> Result<Option<String>> {
    let Some(repo) = open(engine, file)? else { return Ok(None) };
    repo.limit_time(CARD_BUDGET);
    let Some(card) = repo.card(file, edit, session)? else { return Ok(None) };
    let (text, notes) = card::render(&card);
    Ok(repo.claim_card(session, &card, &notes)?.then_some(text))
}

/// The user's own words to their agent, so these are not quoted as data.
fn user_texts(engine: &Engine) -> Result<Option<String>> {
    let section = |found: postil_engine::UserText| {
        format!(
            "The user's {} (read-only, kept by them in Postil):\n{}",
            found.name,
            text::clip(&text::inert(&found.text), MAX_USER_TEXT_CHARS)
        )
    };
    let sections: Vec<String> = engine.session_texts()?.into_iter().map(section).collect();
    Ok((!sections.is_empty()).then(|| sections.join("\n\n")))
}
