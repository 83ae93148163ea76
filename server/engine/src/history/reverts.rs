//! What a file's history shows was tried and taken back.

use postil_git::{Oid, RepoPath};
use postil_syntax::is_binary;
use rustc_hash::FxHashSet;

use super::commits::load_commit;
use super::lines::versions_around;
use crate::base::{Result, line_hashes, message, text};
use crate::index::{Repo, Touch, UNDONE, memo};

/// Without a message that says so, a revert follows within this many of the file's commits.
const MAX_DISTANCE: usize = 25;
/// How many of a file's commits are read at most, to find reverts that nothing marks.
pub(crate) const MOST_READ: usize = 120;
/// Of the reverts that are marked, the latest are enough, and each costs a diff the first time.
pub(crate) const MAX_MARKED: usize = 60;

const MAX_STORED_LINES: usize = 4000;
/// Significant lines that came, and by [`line_hashes::inverse`] those that went. Moved ones are neither.
pub(crate) type ChangedLines = FxHashSet<u64>;

/// How much a check may read to be sure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// For a hook, which uses what a thorough check or an editor has already read.
    Quick,
    Thorough,
}

pub(crate) struct Revert {
    pub revert: Oid,
    pub tried: Oid,
    /// Of the change that was tried.
    pub lines: ChangedLines,
    /// How many of the file's commits came after the revert.
    pub position: usize,
}

pub(crate) fn line_difference(before: &[u8], after: &[u8]) -> ChangedLines {
    let mut counts = rustc_hash::FxHashMap::<u64, i32>::default();
    for (text, step) in [(before, -1), (after, 1)] {
        text.split(|&byte| byte == b'\n')
            .filter_map(line_hashes::hash)
            .filter(|&line| line_hashes::is_significant(line))
            .for_each(|line| *counts.entry(line).or_default() += step);
    }
    counts
        .into_iter()
        .filter(|&(_, count)| count != 0)
        .map(|(line, count)| if count > 0 { line } else { line_hashes::inverse(line) })
        .collect()
}

/// How many of `wanted` are in `held`, in percent.
pub(crate) fn percent_in(wanted: &ChangedLines, held: &ChangedLines) -> usize {
    wanted.intersection(held).count() * 100 / wanted.len().max(1)
}

fn inverted(lines: &ChangedLines) -> ChangedLines {
    lines.iter().map(|&line| line_hashes::inverse(line)).collect()
}

/// One file's commits, newest first, with their lines read as they are needed.
pub(crate) struct FileHistory<'a> {
    repo: &'a Repo,
    touches: Vec<Touch>,
    lines: Vec<Option<ChangedLines>>,
    /// How many of the latest commits are all read, to find reverts that nothing marks.
    window: usize,
    /// What was read from git, for the index to keep.
    fresh: Vec<usize>,
}

impl<'a> FileHistory<'a> {
    pub(crate) fn new(repo: &'a Repo, touches: Vec<Touch>, window: usize, effort: Effort) -> Result<Self> {
        let mut this = Self {
            repo,
            lines: vec![None; touches.len()],
            window: window.min(touches.len()),
            touches,
            fresh: Vec::new(),
        };
        for at in 0..this.window {
            match effort {
                Effort::Quick => this.lines[at] = repo.index()?.line_changes(&this.touches[at])?,
                Effort::Thorough => drop(this.read(at)?),
            }
        }
        Ok(this)
    }

    fn read(&mut self, at: usize) -> Result<ChangedLines> {
        if self.lines[at].is_none() {
            self.lines[at] = self.repo.index()?.line_changes(&self.touches[at])?;
        }
        if self.lines[at].is_none() && !self.repo.is_out_of_time() {
            let versions = versions_around(self.repo, &self.touches[at])?;
            let [before, after] = versions
                .map(|file| file.map(|(_, text)| text).filter(|text| !is_binary(text)).unwrap_or_default());
            let lines = line_difference(&before, &after);
            self.lines[at] =
                Some(if lines.len() > MAX_STORED_LINES { ChangedLines::default() } else { lines });
            self.fresh.push(at);
        }
        Ok(self.lines[at].clone().unwrap_or_default())
    }

    pub(crate) fn save(&self) -> Result<()> {
        if !self.fresh.is_empty() {
            let fresh =
                self.fresh.iter().filter_map(|&at| Some((&self.touches[at], self.lines[at].as_ref()?)));
            self.repo.index()?.keep_line_changes(fresh);
        }
        Ok(())
    }

    /// Where the file last had the content that this commit gave it back.
    fn restored(&self, at: usize) -> Option<usize> {
        let (old, new) = self.touches[at].blobs;
        (at + 1..self.touches.len())
            .take(MAX_DISTANCE)
            .find(|&earlier| self.touches[earlier].blobs == (new, old) && old != new)
    }

    /// The reverts, latest first, whose undone lines `is_wanted` accepts. That test comes first, as it is the cheap one.
    pub(crate) fn reverts(
        &mut self,
        most_marked: usize,
        mut is_wanted: impl FnMut(&ChangedLines) -> bool,
    ) -> Result<Vec<Revert>> {
        let is_marked = |at: &usize| self.touches[*at].is_revert || self.restored(*at).is_some();
        let mut candidates: Vec<usize> = (0..self.touches.len())
            .filter(is_marked)
            .take(most_marked)
            .chain((0..self.window).filter(|&at| self.lines[at].is_some()))
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut found = Vec::new();
        for at in candidates {
            let undone = inverted(&self.read(at)?);
            if !undone.is_empty() && is_wanted(&undone) {
                found.extend(self.revert_at(at, undone)?);
            }
        }
        Ok(found)
    }

    fn revert_at(&mut self, at: usize, undone: ChangedLines) -> Result<Option<Revert>> {
        let touch = self.touches[at].clone();
        let revert =
            |tried: Oid, lines: ChangedLines| Some(Revert { revert: touch.oid, tried, lines, position: at });
        if let Some(named) = self.named_by(&touch)? {
            // Taking back a revert lands the change again, and tries nothing.
            let is_relanding = message::is_revert(&self.repo.reader.commit(named)?.message);
            match self.touches.iter().position(|earlier| earlier.oid == named) {
                _ if is_relanding => return Ok(None),
                Some(earlier) if percent_in(&undone, &self.read(earlier)?) >= 50 => {
                    return Ok(revert(named, &undone & &self.read(earlier)?));
                }
                // It was built on before it was taken back.
                Some(earlier) if percent_in(&self.read(earlier)?, &undone) >= 50 => {
                    return Ok(revert(named, undone));
                }
                // A merge, which has no lines of its own.
                None if self.repo.reader.header(named)?.parents.len() > 1 => {
                    return Ok(revert(named, undone));
                }
                _ => {}
            }
        }
        let nearby = (at + 1..self.touches.len()).take(MAX_DISTANCE);
        for earlier in self.restored(at).into_iter().chain(nearby) {
            let (lines, tried) = (self.read(earlier)?, self.touches[earlier].clone());
            let is_said = touch.is_revert && percent_in(&undone, &lines) >= 50;
            let is_mirror = || {
                undone.len() >= 2 && percent_in(&undone, &lines) >= 80 && percent_in(&lines, &undone) >= 80
            };
            if is_said || (is_mirror() && self.undoes_commit(&touch, &tried)?) {
                return Ok(revert(tried.oid, &undone & &lines).filter(|_| !tried.is_revert));
            }
        }
        Ok(None)
    }

    /// The commit whose sha the message of a revert gives.
    fn named_by(&self, touch: &Touch) -> Result<Option<Oid>> {
        if !touch.is_revert {
            return Ok(None);
        }
        let message = self.repo.reader.commit(touch.oid)?.message;
        let text = format!(
            "{} {}",
            message.body.split_once("This reverts").map_or("", |(_, rest)| rest),
            message.subject
        );
        let shas = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let mut named: Vec<Oid> = shas.take(10).filter_map(|sha| self.repo.git.resolve(sha).ok()).collect();
        named.sort_by_key(|id| self.touches.iter().all(|own| own.oid != *id));
        Ok(named.first().copied())
    }

    /// A wider commit that happens to drop a line again, as a clean-up or a move does, is no revert.
    fn undoes_commit(&self, revert: &Touch, tried: &Touch) -> Result<bool> {
        let [ours, theirs]: [Vec<RepoPath>; 2] =
            [self.repo.index()?.files_of_commit(revert.oid)?, self.repo.index()?.files_of_commit(tried.oid)?];
        let shared = ours.iter().filter(|path| theirs.contains(path)).count();
        Ok(!self.repo.is_bulk(revert) && shared == ours.len() && shared * 2 >= theirs.len())
    }

    /// It came in again later, or the two states take turns, as a release flag's do.
    pub(crate) fn has_landed_again(&mut self, revert: &Revert) -> Result<bool> {
        let added: ChangedLines =
            revert.lines.iter().copied().filter(|&line| line_hashes::is_added(line)).collect();
        let wanted = if added.is_empty() { &revert.lines } else { &added };
        for later in (0..revert.position).rev().take(2 * MAX_DISTANCE) {
            // Unless that was reverted in its turn, which then is a revert of its own.
            if percent_in(wanted, &self.read(later)?) >= 60 {
                return Ok(true);
            }
        }
        let earlier = (revert.position + 1..self.window).filter(|&at| !self.touches[at].is_revert);
        let flips = earlier
            .filter(|&at| {
                self.lines[at]
                    .as_ref()
                    .is_some_and(|lines| percent_in(&inverted(&revert.lines), lines) == 100)
            })
            .count();
        Ok(!self.touches[revert.position].is_revert && flips >= 2)
    }
}

/// Every line that a possible revert undid. An edit that has none of them needs no look at history.
pub(crate) fn undone_lines(repo: &Repo, path: &RepoPath, effort: Effort) -> Result<Vec<u64>> {
    memo(repo, &format!("{} {path}", UNDONE), || {
        let (mut history, mut all) = (
            FileHistory::new(repo, repo.index()?.file_history(path)?, MOST_READ, effort)?,
            ChangedLines::default(),
        );
        history.reverts(MAX_MARKED, |undone| {
            all.extend(undone);
            false
        })?;
        history.save().map(|()| all.into_iter().collect())
    })
}

/// Reads the commits that a hook has no time for.
pub(super) fn study_reverts(repo: &Repo, path: &RepoPath) -> Result<()> {
    FileHistory::new(repo, repo.index()?.file_history(path)?, MOST_READ, Effort::Thorough)?.save()?;
    undone_lines(repo, path, Effort::Thorough).map(drop)
}

pub(crate) fn revert_message(repo: &Repo, what: &str, tried: Oid, revert: Oid) -> Result<String> {
    let (tried, revert) = (load_commit(repo, tried)?, load_commit(repo, revert)?);
    let own_subject = Some(&*revert.subject).filter(|subject| !subject.contains(&tried.subject));
    let reason = revert
        .reason
        .as_deref()
        .or(revert.main_prompt())
        .or(own_subject)
        .map_or(", with no reason given.".into(), |reason| format!(": {}", text::quoted(reason, 300)));
    Ok(format!(
        "{what} was tried in {} {} and reverted in {} on {}{reason}",
        tried.sha.short(),
        text::quoted(&tried.subject, 80),
        revert.sha.short(),
        revert.day()
    ))
}
