//! `session list`, `show` and `forget`.

use jiff::Timestamp;
use postil_git::Oid;
use postil_memory::{Action, BoundStory, SessionRow};
use serde::Serialize;

use crate::base::{Error, Result};
use crate::history::{Check, Prompt};
use crate::notes::Notes;

pub(super) const LOG_KEEPS_A_COPY: &str =
    "another process is reading the journal; its log keeps a copy until that ends";

#[derive(Debug, Default, Serialize)]
pub struct SessionView {
    pub id: String,
    pub client: String,
    pub started: Timestamp,
    /// It came from a teammate, through `share pull`.
    pub shared: bool,
    pub prompts: Vec<Prompt>,
    pub checks: Vec<Check>,
    pub read: Vec<String>,
    pub edited: Vec<String>,
    pub dropped: Vec<String>,
    /// In this repository, and still on a branch.
    pub commits: Vec<Oid>,
}

#[derive(Debug, Serialize)]
pub struct Forgotten {
    pub id: String,
    /// Its commits, whose notes may have been shared.
    pub commits: usize,
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn stories_here(notes: &Notes) -> Result<Vec<BoundStory>> {
    Ok(notes.repo.ok().map(|repo| notes.journal.stories(repo.id())).transpose()?.unwrap_or_default())
}

/// The latest first: those that worked in this repository, or outside one all of them.
pub(crate) fn list_sessions(notes: &Notes, limit: usize) -> Result<Vec<SessionView>> {
    let stories = stories_here(notes)?;
    let records = notes.repo.ok().map(|repo| notes.journal.records_of_repository(repo.id())).transpose()?;
    let here: rustc_hash::FxHashSet<&String> = records
        .iter()
        .flatten()
        .map(|record| &record.session)
        .chain(stories.iter().map(|bound| &bound.story.session))
        .collect();
    let rows =
        notes.journal.sessions()?.into_iter().filter(|row| records.is_none() || here.contains(&row.id));
    rows.take(limit).map(|row| session_view(notes, row, &stories)).collect()
}

/// By our id, the start of it, or the client's own id.
fn session_row(notes: &Notes, typed: &str) -> Result<SessionRow> {
    let ours = postil_memory::id_from(xxhash_rust::xxh3::xxh3_64(typed.as_bytes()));
    let mut rows = notes.journal.sessions()?;
    rows.retain(|row| row.id == ours || (typed.len() >= 3 && row.id.starts_with(typed)));
    match rows.len() {
        1 => Ok(rows.remove(0)),
        0 => Err(Error::with_hint(
            format!("no session has the id `{typed}`"),
            "`postil session list` shows them",
        )),
        _ => Err(Error::request(format!("`{typed}` starts several sessions' ids"))),
    }
}

pub(crate) fn show_session(notes: &Notes, typed: &str) -> Result<SessionView> {
    session_view(notes, session_row(notes, typed)?, &stories_here(notes)?)
}

pub(crate) fn forget_session(notes: &Notes, typed: &str) -> Result<Forgotten> {
    notes.engine.check_writable()?;
    let SessionView { id, commits, .. } = show_session(notes, typed)?;
    if !notes.journal.forget_session(&id)? {
        notes.warnings.add(LOG_KEEPS_A_COPY.into());
    }
    Ok(Forgotten { id, commits: commits.len() })
}

fn session_view(
    notes: &Notes,
    SessionRow { id, client, started }: SessionRow,
    stories: &[BoundStory],
) -> Result<SessionView> {
    let started = Timestamp::from_second(started / 1000).unwrap_or_default();
    let mut view = SessionView { id: id.clone(), client, started, ..SessionView::default() };
    let mut records = notes.journal.records_of_session(&id)?;
    let oldest = records.first().map_or(i64::MAX, |record| record.time);
    for BoundStory { story, commits, is_own } in
        stories.iter().filter(|bound| bound.story.session == id).cloned()
    {
        // Its records tell the rest, in order, until they expire.
        if story.time < oldest {
            add_new(&mut view.prompts, story.prompts.into_iter().map(Prompt::new));
            view.checks.extend(story.checks.into_iter().map(Check::of));
        }
        add_new(&mut view.read, story.read);
        add_new(&mut view.edited, story.edited);
        add_new(&mut view.dropped, story.dropped);
        view.shared = !is_own;
        for commit in commits.iter().filter_map(Oid::from_hex) {
            add_new(&mut view.commits, notes.repo()?.index()?.commit_id(commit)?.map(|_| commit));
        }
    }
    for record in records.drain(..) {
        match record.action {
            Action::Prompt(text) if text.is_empty() => {}
            Action::Prompt(text) => view.prompts.push(Prompt::new(text)),
            Action::Check(run) => view.checks.push(Check::of(run)),
            Action::Read(path) => add_new(&mut view.read, [path]),
            Action::Edit(edit) => add_new(&mut view.edited, [edit.path]),
        }
    }
    Ok(view)
}
