//! Gives each new commit the records whose edits it contains.

use std::collections::BTreeSet;
use std::path::Path;

use postil_git::{Commit, Oid};
use postil_memory::{Trail, files, id_from};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::fate::{Fate, open_edit};
use super::lines;
use super::story::tell;
use crate::{Caller, Repo, Result};

/// Of a longer pull, only the latest commits are looked at.
const MAX_NEW_COMMITS: usize = 2000;
pub(super) const MAX_TRAIL_LINES: usize = 500;

impl Repo {
    /// As [`Self::settle`], but a repository that was not followed is from now on.
    pub(crate) fn start_following(&self) -> Result<()> {
        if self.journal.frontier(self.id())?.is_none() {
            let (stamp, known, _) = self.frontier_now()?;
            self.journal.set_frontier(self.id(), stamp, &joined(&known))?;
        }
        self.settle(None)
    }

    fn stamp(&self) -> Result<(i64, Vec<Oid>)> {
        let tips = self.git.tips()?;
        Ok((xxh3_64(joined(&tips).as_bytes()) as i64, tips))
    }

    /// The reflogs bring in a commit that was made and rewritten away between two looks.
    fn frontier_now(&self) -> Result<(i64, Vec<Oid>, Option<Vec<Oid>>)> {
        let (stamp, mut tips) = self.stamp()?;
        let made_here = if tips.is_empty() { None } else { self.git.commits_made_here()? };
        tips.extend(made_here.iter().flatten());
        Ok((stamp, tips, made_here))
    }

    /// Binds records to the commits made since the last look, and carries stories over to rewritten ones.
    /// `busy_session` is one in whose present turn they may have been made.
    pub(crate) fn settle(&self, busy_session: Option<&str>) -> Result<()> {
        let is_behind = || {
            Ok::<_, crate::Error>(match self.journal.frontier(self.id())? {
                Some((stamp, known)) if stamp != self.stamp()?.0 => Some(known),
                _ => None,
            })
        };
        self.journal.expire_records()?;
        if self.replay_index.is_some() || is_behind()?.is_none() {
            return Ok(());
        }
        let path = self.engine.data().index(self.id()).with_extension("settle");
        let lock = files::open_lock(&path)?;
        if self.caller != Caller::Hook {
            lock.lock().map_err(postil_memory::Error::io("lock", &path))?;
        } else if lock.try_lock().is_err() {
            return Ok(());
        }
        let Some(known) = is_behind()? else { return Ok(()) };
        let (stamp, tips, made_here) = self.frontier_now()?;
        let new = self.git.commits_since(
            &tips,
            &known.split(' ').filter_map(Oid::from_hex).collect::<Vec<_>>(),
            MAX_NEW_COMMITS,
        )?;
        let mut commits = Vec::new();
        for id in new {
            commits.extend(
                self.tolerate(self.reader.commit(id).map_err(Into::into))?
                    .filter(|commit| commit.header.parents.len() <= 1),
            );
        }
        let user = self.git.config("user.email");
        for commit in commits.iter().filter(|commit| {
            made_here
                .as_ref()
                .map_or(Some(&commit.author.email) == user.as_ref(), |made| made.contains(&commit.header.id))
        }) {
            self.tolerate(self.take_records(commit, busy_session))?;
        }
        // Both passes can be run again, so one that is cut short leaves the rest to the next look.
        if self.carry_stories(&commits, self.journal.stories(self.id())?)? {
            self.journal.set_frontier(self.id(), stamp, &joined(&tips))?;
        }
        Ok(())
    }

    fn take_records(&self, commit: &Commit, busy_session: Option<&str>) -> Result<()> {
        let mut records = self.journal.records_of_repository(self.id())?;
        // A worktree whose HEAD has not moved since an edit has not committed it, whatever another did.
        let idle: Vec<(String, Option<String>)> = records
            .iter()
            .map(|record| &record.worktree)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter_map(|worktree| {
                Some((
                    worktree.clone(),
                    postil_git::Repository::open(Path::new(worktree))
                        .ok()?
                        .head()
                        .ok()?
                        .map(|head| head.to_string()),
                ))
            })
            .collect();
        let is_shared =
            idle.len() > 1 || idle.first().is_some_and(|(worktree, _)| *worktree != self.worktree_key());
        records.retain(|record| {
            !(is_shared
                && idle.contains(&(record.worktree.clone(), record.head.clone()))
                && record.head != Some(commit.header.id.to_string())
                && self
                    .fates(std::slice::from_ref(record), &[])
                    .iter()
                    .any(|(.., fate)| *fate == Fate::Pending))
        });
        let paths: FxHashSet<&str> =
            records.iter().filter_map(open_edit).map(|edit| edit.path.as_str()).collect();
        let patch = if paths.is_empty() {
            Vec::new()
        } else {
            self.patch(&commit.header, |path| paths.contains(path))?
        };
        let fates = if patch.is_empty() { Vec::new() } else { self.fates(&records, &patch) };
        let sessions: BTreeSet<&str> = fates
            .iter()
            .filter(|(.., fate)| *fate == Fate::Committed)
            .map(|(record, ..)| record.session.as_str())
            .collect();
        for session in sessions {
            let own: Vec<_> =
                fates.iter().filter(|(record, ..)| record.session == session).copied().collect();
            let (mut story, taken) =
                tell(&self.journal.records_of_session(session)?, &own, &patch, busy_session == Some(session));
            story.key = id_from(xxh3_64(format!("{session}{}", commit.header.id).as_bytes()));
            story.client = self
                .journal
                .sessions()?
                .into_iter()
                .find(|row| row.id == session)
                .map(|row| row.client)
                .unwrap_or_default();
            let files = patch.iter().filter(|file| story.edited.contains(&file.edit.path));
            let mut changed = lines::best(files.flat_map(|file| lines::signed(&file.edit)));
            changed.sort_unstable();
            changed.dedup();
            changed.truncate(MAX_TRAIL_LINES);
            let undone =
                own.iter().filter(|(record, _, fate)| *fate == Fate::Undone && taken.contains(&record.id));
            let trail = Trail {
                lines: changed,
                undone: undone.map(|(_, edit, _)| (*edit).clone()).collect(),
                ..super::carry::identity(commit)
            };
            self.journal.add_story(
                self.id(),
                &commit.header.id.to_string(),
                (&story, &trail),
                true,
                &taken,
            )?;
        }
        Ok(())
    }
}

fn joined(commits: &[Oid]) -> String {
    commits.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
