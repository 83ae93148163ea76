//! Notices a correction by the order of events: an agent's lines stood when a prompt came, and its turn took them back.
//!
//! Each end of a turn notes what stands. Each step compares with that, so an edit that comes back leaves no correction.

use std::path::Path;

use postil_git::{Oid, RepoPath};
use postil_memory::{Action, Correction, Journal, Record, Standing, StandingFile, id_from};
use xxhash_rust::xxh3::xxh3_64;

use super::Session;
use super::capture::repos_of;
use super::fate::open_edit;
use super::standing::{TakenBack, is_like_head, standing_files, taken_back};
use crate::base::prompt::MAX_PROMPT_CHARS;
use crate::base::{Result, line_hashes, text, words};
use crate::index::Repo;

const MAX_PLACES: usize = 8;
const MAX_ASKED_CHARS: usize = 300;
/// A prompt with fewer significant words, such as "yes, undo it", leans on the ones before it.
const SELF_CONTAINED_WORDS: usize = 4;

fn words_of(record: &Record) -> Option<&str> {
    match &record.action {
        Action::Prompt(text) => Some(text),
        _ => None,
    }
}

fn is_edit(record: &Record) -> bool {
    matches!(record.action, Action::Edit(_))
}

/// After its prompt has been recorded.
pub(super) fn begin_turn(session: &Session, journal: &Journal) -> Result<()> {
    mark_turn(session, journal, false)?;
    follow_turn(session, journal).map(drop)
}

pub(super) fn end_turn(session: &Session, journal: &Journal) -> Result<()> {
    mark_turn(session, journal, true)
}

fn mark_turn(session: &Session, journal: &Journal, is_turn_over: bool) -> Result<()> {
    // A turn that was interrupted is seen to end only by the next prompt.
    follow_turn(session, journal)?;
    let (records, mut earlier) = (journal.records_of_session(&session.id)?, journal.standing(&session.id)?);
    let Some(prompt) = records.iter().rfind(|record| words_of(record).is_some()) else { return Ok(()) };
    for repo in repos_of(session, journal)? {
        let key = repo.worktree_key();
        let before = earlier.iter().position(|(own, _)| *own == key).map(|at| earlier.swap_remove(at).1);
        let all = journal.records_of_repository(repo.id())?;
        // Once committed, an edit can be corrected only by the next turn that does any work.
        let latest_work = records.iter().rfind(|record| is_edit(record)).map_or(i64::MAX, |edit| {
            records.iter().rfind(|own| own.id < edit.id && words_of(own).is_some()).map_or(0, |own| own.id)
        });
        let is_correctable = |record: &&Record| {
            let is_latest = record.session == session.id && record.id > latest_work;
            record.worktree == key && (open_edit(record).is_some() || is_latest)
        };
        let mut files = standing_files(&repo, &all.iter().filter(is_correctable).collect::<Vec<_>>())?;
        let had_row = before.is_some();
        for file in
            before.into_iter().filter(|own| own.is_turn_over && !is_turn_over).flat_map(|own| own.files)
        {
            let is_lost = file.edit > latest_work && files.iter().all(|own| own.path != file.path);
            if is_lost
                && is_like_head(&repo, &RepoPath::from_bytes(&*file.path))?
                && is_about(prompt, &file, &records)
            {
                files.push(file);
            }
        }
        if had_row || !files.is_empty() {
            let head = repo.head_id().map(|head| head.to_string());
            journal.set_standing(
                &session.id,
                &key,
                &Standing { prompt: prompt.id, is_turn_over, head, files },
            )?;
        }
    }
    Ok(())
}

/// When the person has undone an edit themselves, their next prompt may as well be about something else.
fn is_about(prompt: &Record, file: &StandingFile, records: &[Record]) -> bool {
    let said = words_of(prompt).unwrap_or_default();
    let name = Path::new(&file.path).file_stem().unwrap_or_default().to_string_lossy();
    let names = file.added.iter().filter_map(|line| line.symbol.as_deref());
    let subject: Vec<&str> = names.chain([&*name]).chain(asked_for(file.edit, records)).collect();
    let is_on_a_line = |word: &str| {
        let token = line_hashes::tokens(word.as_bytes());
        !words::significant(word).is_empty() && file.added.iter().any(|line| line.tokens.contains(&token[0]))
    };
    !words::significant(said).is_disjoint(&words::significant(&subject.join(" ")))
        || said.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_on_a_line)
}

/// The prompt that brought one of the session's own edits.
fn asked_for(edit: i64, records: &[Record]) -> Option<&str> {
    let before = &records[..records.iter().position(|record| record.id == edit)?];
    before.iter().rev().filter_map(words_of).find(|said| words::significant(said).len() >= 2)
}

/// Keeps what the present turn has taken back so far. True if that makes a correction.
pub(crate) fn follow_turn(session: &Session, journal: &Journal) -> Result<bool> {
    let mut found = false;
    for (worktree, standing) in journal.standing(&session.id)? {
        let is_open = !standing.is_turn_over && !standing.files.is_empty() && Path::new(&worktree).exists();
        let Some(repo) = is_open.then(|| session.repo_of(Path::new(&worktree))).transpose()?.flatten() else {
            continue;
        };
        let id = id_from(xxh3_64(format!("{} {worktree} {}", session.id, standing.prompt).as_bytes()));
        match correction_in(&repo, &standing, &journal.records_of_session(&session.id)?)? {
            Some(correction) => {
                journal.save_correction(repo.id(), &Correction { id, ..correction })?;
                found = true;
            }
            None => journal.delete_correction(&id)?,
        }
    }
    Ok(found)
}

fn correction_in(repo: &Repo, standing: &Standing, records: &[Record]) -> Result<Option<Correction>> {
    let Some(at) = records.iter().position(|record| record.id == standing.prompt) else { return Ok(None) };
    let head = standing.head.as_ref().and_then(Oid::from_hex);
    if let Some((then, now)) = head.zip(repo.head_id()).filter(|(then, now)| then != now)
        && !repo.git.is_ancestor(then, now)
        && repo.git.is_on_a_branch(then)?
    {
        // Another branch is checked out.
        return Ok(None);
    }
    let Some(text) = correcting_words(&records[..=at]) else { return Ok(None) };
    let mut places = Vec::new();
    for file in &standing.files {
        places.extend(repo.tolerate(taken_back(repo, file, head, &text))?.unwrap_or_default());
    }
    // Code that gives way after a failing check, or in another session, is ordinary work unless it simply goes.
    let mut before_any_edit = records[at..].iter().take_while(|record| !is_edit(record));
    let is_mending =
        before_any_edit.any(|record| matches!(&record.action, Action::Check(run) if !run.passed));
    let is_own = |edit: i64| records.iter().any(|record| record.id == edit);
    places.retain(|place: &TakenBack| place.lines.instead.is_empty() || (!is_mending && is_own(place.edit)));
    if !places.is_empty() {
        // What another session did in the same worktree meanwhile is not this prompt's doing.
        let (all, own) = (repo.journal.records_of_repository(repo.id())?, &records[at]);
        let theirs = all.iter().filter(|other| {
            other.id > own.id && other.session != own.session && other.worktree == repo.worktree_key()
        });
        let paths: Vec<&String> = theirs.filter_map(|other| Some(&open_edit(other)?.path)).collect();
        places.retain(|place| !paths.contains(&&place.lines.path));
    }
    let written = records[at..].iter().map(|record| match &record.action {
        Action::Edit(edit) => edit.added.len(),
        _ => 0,
    });
    // New work changes a line of the old here and there, and corrects nothing by that.
    if written.sum::<usize>() > 6 + 4 * places.iter().map(TakenBack::size).sum::<usize>() {
        places.retain(|place| place.is_most);
    }
    places.sort_by_key(|place| std::cmp::Reverse(place.size()));
    places.truncate(MAX_PLACES);
    let Some(first) = places.first() else { return Ok(None) };
    Ok(Some(Correction {
        id: String::new(),
        session: records[at].session.clone(),
        time: records[at].time,
        text,
        asked: asked_for(first.edit, records).map(|said| text::line(said, MAX_ASKED_CHARS)),
        places: places.into_iter().map(|place| place.lines).collect(),
    }))
}

/// The last prompt, and where it says little, the talk since the last edit. `None` for a bare "undo that" or "go on".
fn correcting_words(records: &[Record]) -> Option<String> {
    let mut said = String::new();
    let talk = records.iter().rev().take_while(|record| !is_edit(record)).filter_map(words_of);
    for earlier in talk.take_while(|words| !words.is_empty()).take(3) {
        if words::significant(&said).len() < SELF_CONTAINED_WORDS {
            said = if said.is_empty() { earlier.to_owned() } else { format!("{earlier}\n{said}") };
        }
    }
    let stems = words::every_stem(&said);
    let has_content = !words::significant(&said).is_empty()
        || stems.iter().any(|stem| words::is_negation(stem) || stem.contains(|c: char| c.is_ascii_digit()));
    (stems.len() >= 3 && has_content).then(|| text::clip(&said, MAX_PROMPT_CHARS).into_owned())
}
