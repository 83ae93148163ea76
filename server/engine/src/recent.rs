//! `recent`: the latest changes and events, in one list.

use jiff::Timestamp;
use postil_git::{Oid, RepoPath};
use serde::Serialize;

use crate::index::{oid_at, path_at};
use crate::search::Period;
use crate::{Commit, Coverage, Filter, Note, Repo, Result, SessionView, message};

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

impl Repo {
    /// Those that HEAD reaches, without merges, newest first.
    pub(crate) fn latest_commits(&self, limit: usize, people_only: bool) -> Result<Vec<Oid>> {
        let sql = "SELECT c.id, c.oid, a.name FROM commits c JOIN messages m ON m.commit_id = c.id JOIN authors a ON a.id = m.author_id
            WHERE length(c.parents) <= length(c.oid) ORDER BY c.rank DESC";
        let (lineage, mut found) = (self.lineage()?, Vec::new());
        let mut query = self.index()?.db.prepare(sql)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()?.filter(|_| found.len() < limit) {
            if lineage.reaches(row.get(0)?) && !(people_only && message::is_bot(&row.get::<_, String>(2)?)) {
                found.push(oid_at(row, 1)?);
            }
        }
        Ok(found)
    }

    pub(crate) fn files_of_commit(&self, commit: Oid) -> Result<Vec<RepoPath>> {
        let sql = "SELECT p.path FROM commits c JOIN changes x ON x.commit_id = c.id JOIN paths p ON p.id = x.path_id WHERE c.oid = ? ORDER BY p.path";
        self.index()?.rows(sql, [commit.as_bytes()], |row| path_at(row, 0))
    }

    pub fn recent(&self, limit: usize, since: Option<&str>) -> Result<Recent> {
        let period = Period::parse(since, None)?;
        let mut events = Vec::new();
        for id in self.latest_commits(limit, false)? {
            let time = Timestamp::from_second(self.reader.header(id)?.time).unwrap_or(Timestamp::UNIX_EPOCH);
            events.push(Event {
                time,
                what: Happening::Commit { commit: self.commit(id)?, files: self.files_of_commit(id)? },
            });
        }
        for note in self
            .notes()
            .list(&Filter::default())?
            .into_iter()
            .filter(|note| note.place != crate::Place::Notebook)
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
            self.notes()
                .sessions(limit)?
                .into_iter()
                .map(|session| Event { time: session.started, what: Happening::Session { session } }),
        );
        events.retain(|event| period.holds(event.time.as_second()));
        events.sort_by_key(|event| std::cmp::Reverse(event.time));
        events.truncate(limit);
        Ok(Recent { uncommitted: self.uncommitted_paths()?.to_vec(), events, coverage: self.coverage()? })
    }
}
