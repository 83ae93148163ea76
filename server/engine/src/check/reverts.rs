//! What a file's history shows was tried and taken back.

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashSet;

use crate::capture::lines;
use crate::index::Touch;
use crate::versions::Version;
use crate::{Caller, Repo, Result};

/// Without a message that says so, a revert follows within this many of the file's commits.
const MAX_DISTANCE: usize = 25;
const MAX_STORED_LINES: usize = 4000;
/// Starts the names of the memos that are drawn from the stored lines.
pub(super) const UNDONE: &str = "undone";

/// Telling lines that came, and by [`lines::inverse`] those that went. Moved ones are neither.
pub(super) type Lines = FxHashSet<u64>;

pub(super) struct Revert {
    pub revert: Oid,
    pub tried: Oid,
    /// Of the change that was tried.
    pub lines: Lines,
    /// How many of the file's commits came after the revert.
    pub position: usize,
}

pub(super) fn difference(before: &[u8], after: &[u8]) -> Lines {
    let mut counts = rustc_hash::FxHashMap::<u64, i32>::default();
    for (text, step) in [(before, -1), (after, 1)] {
        text.split(|&byte| byte == b'\n')
            .filter_map(lines::hash)
            .filter(|&line| lines::is_telling(line))
            .for_each(|line| *counts.entry(line).or_default() += step);
    }
    counts
        .into_iter()
        .filter(|&(_, count)| count != 0)
        .map(|(line, count)| if count > 0 { line } else { lines::inverse(line) })
        .collect()
}

/// How many of `wanted` are in `held`, in percent.
pub(super) fn share(wanted: &Lines, held: &Lines) -> usize {
    wanted.intersection(held).count() * 100 / wanted.len().max(1)
}

fn inverted(lines: &Lines) -> Lines {
    lines.iter().map(|&line| lines::inverse(line)).collect()
}

/// One file's commits, newest first, with their lines read as they are needed.
pub(super) struct FileHistory<'a> {
    repo: &'a Repo,
    touches: Vec<Touch>,
    lines: Vec<Option<Lines>>,
    /// How many of the latest commits are all read, to find reverts that nothing marks.
    window: usize,
    /// What was read from git, for the index to keep.
    fresh: Vec<usize>,
}

impl<'a> FileHistory<'a> {
    pub(super) fn new(repo: &'a Repo, touches: Vec<Touch>, window: usize) -> Result<Self> {
        let mut this = Self {
            repo,
            lines: vec![None; touches.len()],
            window: window.min(touches.len()),
            touches,
            fresh: Vec::new(),
        };
        for at in 0..this.window {
            // A hook has no time to read them all, but can use what a check or an editor has read.
            if repo.caller == Caller::Hook {
                this.lines[at] = this.stored(at)?
            } else {
                this.read(at).map(drop)?
            }
        }
        Ok(this)
    }

    fn stored(&self, at: usize) -> Result<Option<Lines>> {
        let Touch { commit_id, path_id, .. } = self.touches[at];
        let unpack = |row: &rusqlite::Row| {
            Ok(row
                .get_ref(0)?
                .as_blob()?
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| u64::from_le_bytes(bytes))
                .collect())
        };
        self.repo.index()?.row(
            "SELECT lines FROM line_changes WHERE commit_id = ? AND path_id = ?",
            [commit_id, path_id],
            unpack,
        )
    }

    fn read(&mut self, at: usize) -> Result<Lines> {
        if self.lines[at].is_none() {
            self.lines[at] = self.stored(at)?;
        }
        if self.lines[at].is_none() && !self.repo.is_out_of_time() {
            let (repo, touch) = (self.repo, &self.touches[at]);
            let commit = repo.reader.header(touch.oid)?;
            let text = |tree: Oid, path: u32| {
                Ok::<_, crate::Error>(
                    repo.read_bytes(Version::Tree(tree), &repo.index()?.path(path)?)?
                        .filter(|text| !postil_syntax::is_binary(text))
                        .unwrap_or_default(),
                )
            };
            let before = commit
                .parents
                .first()
                .map(|&parent| {
                    text(repo.reader.header(parent)?.tree, touch.renamed_from.unwrap_or(touch.path_id))
                })
                .transpose()?;
            let lines = difference(&before.unwrap_or_default(), &text(commit.tree, touch.path_id)?);
            self.lines[at] = Some(if lines.len() > MAX_STORED_LINES { Lines::default() } else { lines });
            self.fresh.push(at);
        }
        Ok(self.lines[at].clone().unwrap_or_default())
    }

    pub(super) fn save(&self) -> Result<()> {
        let write = |db: &rusqlite::Connection| {
            db.execute("DELETE FROM memos WHERE name > ?1 AND name < ?1 || '!'", [UNDONE])?;
            self.fresh.iter().try_for_each(|&at| {
                let packed: Vec<u8> =
                    self.lines[at].iter().flatten().flat_map(|line| line.to_le_bytes()).collect();
                db.prepare_cached("INSERT OR IGNORE INTO line_changes VALUES (?, ?, ?)")?
                    .execute((self.touches[at].commit_id, self.touches[at].path_id, packed))
                    .map(drop)
            })
        };
        if !self.fresh.is_empty() {
            self.repo.index()?.remember(write);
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
    pub(super) fn reverts(
        &mut self,
        most_marked: usize,
        mut is_wanted: impl FnMut(&Lines) -> bool,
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

    fn revert_at(&mut self, at: usize, undone: Lines) -> Result<Option<Revert>> {
        let touch = self.touches[at].clone();
        let revert =
            |tried: Oid, lines: Lines| Some(Revert { revert: touch.oid, tried, lines, position: at });
        if let Some(named) = self.named_by(&touch)? {
            // Taking back a revert lands the change again, and tries nothing.
            let is_relanding = crate::message::is_revert(&self.repo.reader.commit(named)?.message);
            match self.touches.iter().position(|earlier| earlier.oid == named) {
                _ if is_relanding => return Ok(None),
                Some(earlier) if share(&undone, &self.read(earlier)?) >= 50 => {
                    return Ok(revert(named, &undone & &self.read(earlier)?));
                }
                // It was built on before it was taken back.
                Some(earlier) if share(&self.read(earlier)?, &undone) >= 50 => {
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
            let is_said = touch.is_revert && share(&undone, &lines) >= 50;
            let is_mirror =
                || undone.len() >= 2 && share(&undone, &lines) >= 80 && share(&lines, &undone) >= 80;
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
            [self.repo.files_of_commit(revert.oid)?, self.repo.files_of_commit(tried.oid)?];
        let shared = ours.iter().filter(|path| theirs.contains(path)).count();
        Ok(!self.repo.is_bulk(revert) && shared == ours.len() && shared * 2 >= theirs.len())
    }

    /// It came in again later, or the two states take turns, as a release flag's do.
    pub(super) fn has_landed_again(&mut self, revert: &Revert) -> Result<bool> {
        let added: Lines = revert.lines.iter().copied().filter(|&line| lines::is_added(line)).collect();
        let wanted = if added.is_empty() { &revert.lines } else { &added };
        for later in (0..revert.position).rev().take(2 * MAX_DISTANCE) {
            // Unless that was reverted in its turn, which then is a revert of its own.
            if share(wanted, &self.read(later)?) >= 60 {
                return Ok(true);
            }
        }
        let earlier = (revert.position + 1..self.window).filter(|&at| !self.touches[at].is_revert);
        let flips = earlier
            .filter(|&at| {
                self.lines[at].as_ref().is_some_and(|lines| share(&inverted(&revert.lines), lines) == 100)
            })
            .count();
        Ok(!self.touches[revert.position].is_revert && flips >= 2)
    }
}
