//! Keeps what an anchor was resolved to, since saying what changed under an old one walks history.

use std::ops::Range;

use postil_git::{Oid, RepoPath};
use postil_memory::Stored;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Anchor, AnchorChange, AnchorResolver, State, key};
use crate::base::Result;
use crate::history::load_commit;
use crate::worktree::{Location, Version};

/// With more uncommitted files, it costs too much to tell that none of them has changed.
const MAX_EDITS: usize = 300;

#[derive(Deserialize, Serialize)]
pub(super) struct Resolved {
    /// What it holds for: see [`AnchorResolver::grounds`].
    grounds: u64,
    path: Vec<u8>,
    symbol: Option<String>,
    line_and_end: (Option<u32>, Option<u32>),
    lines: Option<Range<u32>>,
    state: State,
    /// The commit and the diff.
    change: Option<(Option<String>, String)>,
}

/// What was asked: an anchor of a note, and whether to explain it.
#[derive(Clone, Copy)]
pub(super) struct Question<'q>(pub &'q Stored, pub &'q postil_memory::Anchor, pub bool);

impl AnchorResolver<'_> {
    /// The memo's name and stamp. `None` while history is not all there to be asked.
    fn memo_key(&mut self, Question(stored, anchor, explain): Question) -> Result<Option<(String, u64)>> {
        let repo = self.repo;
        if self.is_keeping.is_none() {
            let is_indexed = repo.head.is_some() && repo.index()?.synced_head()? == repo.head_id();
            self.is_keeping = Some(is_indexed && !repo.is_past && repo.git.incoming().is_empty());
        }
        // One that was typed by hand gets its baseline from the commit that adds it. Another's may be fetched later.
        let has_commit =
            anchor.commit.as_ref().and_then(Oid::from_hex).is_some_and(|id| repo.reader.size(id).is_some());
        let head = repo.head_id().filter(|_| !has_commit);
        let stamp = xxh3_64(format!("{head:?}{}{}", anchor.is_stale, stored.note.text).as_bytes());
        let name = format!("anchor {} {:x} {explain}", stored.note.id, key(anchor));
        Ok((self.is_keeping == Some(true)).then_some((name, stamp)))
    }

    /// A hash of what decides an answer, or `None` if that is too much. An anchor that is found depends on the file that it
    /// was put in and the one that has it now, if that is as committed. A lost one may turn up in any file.
    fn grounds(
        &mut self,
        Question(_, anchor, explain): Question,
        path: &RepoPath,
        state: State,
    ) -> Result<Option<u64>> {
        let (repo, head) = (self.repo, self.repo.head()?);
        if state == State::Lost {
            return Ok(if explain { self.edits()? } else { None });
        }
        let Some(content) = self.content(path)? else { return Ok(None) };
        if !self.committed.contains_key(path) {
            let bytes = repo.read_bytes(Version::Tree(head.tree), path)?;
            self.committed.insert(path.clone(), bytes.map(|bytes| xxh3_64(&bytes) as i64));
        }
        let written = repo.stored_target(&anchor.at)?.map(|target| self.content(&target.path)).transpose()?;
        Ok((self.committed[path] == Some(content))
            .then(|| xxh3_64(format!("{content} {written:?}").as_bytes())))
    }

    /// A hash of HEAD and all that differs from it.
    fn edits(&mut self) -> Result<Option<u64>> {
        if self.edits.is_none() {
            let head = self.repo.head()?;
            let (paths, mut all) =
                (self.repo.changed_paths(head.tree, Version::Working)?, head.id.to_string());
            for path in paths.iter().take(MAX_EDITS) {
                all += &format!("{path} {:?}", self.content(path)?);
            }
            self.edits = Some((paths.len() <= MAX_EDITS).then(|| xxh3_64(all.as_bytes())));
        }
        Ok(self.edits.flatten())
    }

    pub(super) fn recall(&mut self, question: Question) -> Result<Option<Anchor>> {
        let (repo, Some((name, stamp))) = (self.repo, self.memo_key(question)?) else { return Ok(None) };
        let Some(kept) = repo.index()?.recall::<Resolved>(&name, stamp)? else { return Ok(None) };
        let Resolved { grounds, path, symbol, line_and_end: (line, end_line), lines, state, change } = kept;
        let (path, id) =
            (RepoPath::from_bytes(path), change.as_ref().and_then(|(id, _)| Oid::from_hex(id.as_ref()?)));
        // The same text may have another history on this branch.
        let is_reached = id.map_or(Ok(true), |id| repo.index()?.descends_from(id))?;
        if !is_reached || self.grounds(question, &path, state)? != Some(grounds) {
            return Ok(None);
        }
        let commit = id.map(|id| load_commit(repo, id)).transpose()?;
        Ok(Some(Anchor {
            location: Location { path, symbol, line, end_line, is_folder: false },
            change: change.map(|(_, diff)| AnchorChange { commit, uncommitted: false, diff }),
            state,
            lines,
        }))
    }

    pub(super) fn keep(&mut self, question: Question, found: &Anchor) -> Result<()> {
        let Anchor { location: Location { path, symbol, line, end_line, is_folder }, state, change, lines } =
            found.clone();
        let is_plain = !is_folder && change.as_ref().is_none_or(|change| !change.uncommitted);
        if is_plain
            && !self.repo.is_out_of_time()
            && let Some((name, stamp)) = self.memo_key(question)?
            && let Some(grounds) = self.grounds(question, &path, state)?
        {
            let change = change.map(|own| (own.commit.map(|commit| commit.sha.to_string()), own.diff));
            let (path, line_and_end) = (path.as_bytes().to_vec(), (line, end_line));
            self.resolved.push((
                name,
                stamp,
                Resolved { grounds, path, symbol, line_and_end, lines, state, change },
            ));
        }
        Ok(())
    }
}
