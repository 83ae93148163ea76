//! `recent`: the latest changes and events, in one list.

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::Place;
use serde::Serialize;

use crate::base::Result;
use crate::history::{Commit, load_commit};
use crate::index::{Coverage, Repo};
use crate::notes::{Filter, Note, Notes, list_notes};
use crate::search::Period;
use crate::sessions::{SessionView, list_sessions};

pub const DEFAULT_EVENTS: usize = 15;

#[derive(Debug, Serialize)]
pub struct Recent {
    pub uncommitted: Vec<RepoPath>,
    /// Newest first.
    pub events: Vec<Event>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct Event {
    pub time: Timestamp,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Happening {
    Commit { commit: Commit, files: Vec<RepoPath> },
    Note { note: Note },
    Session { session: SessionView },
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn recent_events(repo: &Repo, limit: usize, since: Option<&str>) -> Result<Recent> {
    let period = Period::parse(since, None)?;
    let mut events = Vec::new();
    for id in repo.index()?.latest_commits(limit, |_| true)? {
        let time = Timestamp::from_second(repo.reader.header(id)?.time).unwrap_or(Timestamp::UNIX_EPOCH);
        events.push(Event {
            time,
            what: Happening::Commit {
                commit: load_commit(repo, id)?,
                files: repo.index()?.files_of_commit(id)?,
            },
        });
    }
    for note in list_notes(&Notes::of(repo), &Filter::default())?
        .into_iter()
        .filter(|note| note.place != Place::Notebook)
    {
        let saved = || Timestamp::try_from(note.file.metadata().ok()?.modified().ok()?).ok();
        events.extend(
            note.updated
                .or(note.created)
                .or_else(saved)
                .map(|time| Event { time, what: Happening::Note { note } }),
        );
    }
    events.extend(
        list_sessions(&Notes::of(repo), limit)?
            .into_iter()
            .map(|session| Event { time: session.started, what: Happening::Session { session } }),
    );
    events.retain(|event| period.holds(event.time.as_second()));
    events.sort_by_key(|event| std::cmp::Reverse(event.time));
    events.truncate(limit);
    Ok(Recent { uncommitted: repo.uncommitted_paths()?.to_vec(), events, coverage: repo.coverage()? })
}
