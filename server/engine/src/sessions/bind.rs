//! Gives each new commit the records whose edits it contains.

use std::collections::BTreeSet;
use std::path::Path;

use postil_git::{Commit, Oid};
use postil_memory::{LineEdit, Record, Story, Trail, files, id_from};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::carry::{carry_stories, identity_of};
use super::fate::{EditFate, edit_fates, open_edit};
use super::patch::{FilePatch, patch_of_commit};
use super::story::tell;
use crate::base::{Error, Result, line_hashes};
use crate::index::Repo;

/// Of a longer pull, only the latest commits are looked at.
const MAX_NEW_COMMITS: usize = 2000;
pub(super) const MAX_TRAIL_LINES: usize = 500;

/// As [`bind_new_commits`], but a repository that was not followed is from now on.
pub(super) fn start_following(repo: &Repo) -> Result<()> {
    if repo.journal.frontier(repo.id())?.is_none() {
        let (stamp, known, _) = frontier_now(repo)?;
        repo.journal.set_frontier(repo.id(), stamp, &joined(&known))?;
    }
    bind_new_commits(repo, None)
}

fn tips_stamp(repo: &Repo) -> Result<(i64, Vec<Oid>)> {
    let tips = repo.git.tips()?;
    Ok((xxh3_64(joined(&tips).as_bytes()) as i64, tips))
}

/// The reflogs bring in a commit that was made and rewritten away between two looks.
fn frontier_now(repo: &Repo) -> Result<(i64, Vec<Oid>, Option<Vec<Oid>>)> {
    let (stamp, mut tips) = tips_stamp(repo)?;
    let made_here = if tips.is_empty() { None } else { repo.git.commits_made_here()? };
    tips.extend(made_here.iter().flatten());
    Ok((stamp, tips, made_here))
}

/// Binds records to the commits made since the last look, and carries stories over to rewritten ones.
/// `busy_session` is one in whose present turn they may have been made.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn bind_new_commits(repo: &Repo, busy_session: Option<&str>) -> Result<()> {
    let is_behind = || {
        Ok::<_, Error>(match repo.journal.frontier(repo.id())? {
            Some((stamp, known)) if stamp != tips_stamp(repo)?.0 => Some(known),
            _ => None,
        })
    };
    repo.journal.expire_records()?;
    if is_behind()?.is_none() {
        return Ok(());
    }
    let path = repo.index_file.with_file_name(format!("{}.settle", repo.id()));
    let lock = files::open_lock(&path)?;
    if repo.caller.policy().has_time {
        lock.lock().map_err(postil_memory::Error::io("lock", &path))?;
    } else if lock.try_lock().is_err() {
        return Ok(());
    }
    let Some(known) = is_behind()? else { return Ok(()) };
    let (stamp, tips, made_here) = frontier_now(repo)?;
    let new = repo.git.commits_since(
        &tips,
        &known.split(' ').filter_map(Oid::from_hex).collect::<Vec<_>>(),
        MAX_NEW_COMMITS,
    )?;
    let mut commits = Vec::new();
    for id in new {
        commits.extend(
            repo.tolerate(repo.reader.commit(id).map_err(Into::into))?
                .filter(|commit| commit.header.parents.len() <= 1),
        );
    }
    let user = repo.git.config("user.email");
    for commit in commits.iter().filter(|commit| {
        made_here
            .as_ref()
            .map_or(Some(&commit.author.email) == user.as_ref(), |made| made.contains(&commit.header.id))
    }) {
        repo.tolerate(take_records(repo, commit, busy_session))?;
    }
    // Both passes can be run again, so one that is cut short leaves the rest to the next look.
    if carry_stories(repo, &commits, repo.journal.stories(repo.id())?)? {
        repo.journal.set_frontier(repo.id(), stamp, &joined(&tips))?;
    }
    Ok(())
}

fn take_records(repo: &Repo, commit: &Commit, busy_session: Option<&str>) -> Result<()> {
    let mut records = repo.journal.records_of_repository(repo.id())?;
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
        idle.len() > 1 || idle.first().is_some_and(|(worktree, _)| *worktree != repo.worktree_key());
    records.retain(|record| {
        !(is_shared
            && idle.contains(&(record.worktree.clone(), record.head.clone()))
            && record.head != Some(commit.header.id.to_string())
            && edit_fates(repo, std::slice::from_ref(record), &[])
                .iter()
                .any(|(.., fate)| *fate == EditFate::Pending))
    });
    let paths: FxHashSet<&str> =
        records.iter().filter_map(open_edit).map(|edit| edit.path.as_str()).collect();
    let patch = if paths.is_empty() {
        Vec::new()
    } else {
        patch_of_commit(repo, &commit.header, |path| paths.contains(path))?
    };
    let fates = if patch.is_empty() { Vec::new() } else { edit_fates(repo, &records, &patch) };
    let sessions: BTreeSet<&str> = fates
        .iter()
        .filter(|(.., fate)| *fate == EditFate::Committed)
        .map(|(record, ..)| record.session.as_str())
        .collect();
    for session in sessions {
        let own: Vec<_> = fates.iter().filter(|(record, ..)| record.session == session).copied().collect();
        let records = repo.journal.records_of_session(session)?;
        let (mut story, trail, taken) =
            story_of(commit, &records, &own, &patch, busy_session == Some(session));
        let row = repo.journal.sessions()?.into_iter().find(|row| row.id == session);
        story.client = row.map(|row| row.client).unwrap_or_default();
        repo.journal.add_story(repo.id(), &commit.header.id.to_string(), (&story, &trail), true, &taken)?;
    }
    Ok(())
}

/// What a commit takes from one session, how to know it again, and the records that it uses up.
pub(super) fn story_of(
    commit: &Commit,
    records: &[Record],
    fates: &[(&Record, &LineEdit, EditFate)],
    patch: &[FilePatch],
    is_mid_turn: bool,
) -> (Story, Trail, Vec<i64>) {
    let (mut story, taken) = tell(records, fates, patch, is_mid_turn);
    story.key = id_from(xxh3_64(format!("{}{}", story.session, commit.header.id).as_bytes()));
    let files = patch.iter().filter(|file| story.edited.contains(&file.edit.path));
    let mut changed = line_hashes::best(files.flat_map(|file| line_hashes::signed(&file.edit)));
    changed.sort_unstable();
    changed.dedup();
    changed.truncate(MAX_TRAIL_LINES);
    let undone =
        fates.iter().filter(|(record, _, fate)| *fate == EditFate::Undone && taken.contains(&record.id));
    let undone = undone.map(|(_, edit, _)| (*edit).clone()).collect();
    (story, Trail { lines: changed, undone, ..identity_of(commit) }, taken)
}

fn joined(commits: &[Oid]) -> String {
    commits.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}
