//! What an anchor's code was like when its note was written or confirmed.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{CommitHeader, Oid, RepoPath};
use postil_memory::{Anchor, Place, Stored};
use postil_syntax::{Fingerprint, Source, is_binary};

use super::Code;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::{Part, Target, Version};

/// How many of a file's versions are searched for a baseline whose commit is gone.
const MAX_VERSIONS: usize = 40;

pub(super) struct Baseline {
    pub target: Target,
    /// `None` if this clone lacks it, as after a rebase or a squash merge.
    pub commit: Option<CommitHeader>,
    pub fingerprint: Option<Fingerprint>,
}

fn snapshot_key(target: &Target, fingerprint: Fingerprint) -> String {
    format!("{fingerprint} {}", target.stored())
}

/// The target's code in one version of its file. Among overloads, `wanted` picks one.
fn code_in(source: Arc<Source>, target: &Target, wanted: Option<Fingerprint>) -> Option<Code> {
    let bytes = match &target.part {
        Part::Folder => return None,
        Part::File => source.whole(),
        Part::Lines(lines) => Some(source.bytes_of(lines)).filter(|bytes| !bytes.is_empty())?,
        Part::Symbol(name) => {
            let named = source.outline().named(name);
            named
                .iter()
                .max_by_key(|symbol| (Some(source.fingerprint(&symbol.bytes)) == wanted, symbol.bytes.len()))?
                .bytes
                .clone()
        }
    };
    Some(Code { path: target.path.clone(), source, bytes })
}

/// An anchor on the target as it is now. `lines` picks one among overloads.
pub(crate) fn anchor_at(repo: &Repo, target: &Target, lines: Option<&Range<u32>>) -> Result<Anchor> {
    let mut anchor =
        Anchor { commit: repo.head_id().map(|head| head.to_string()), ..Anchor::at(&target.stored()) };
    let Some(source) = repo.read(Version::Working, &target.path)? else { return Ok(anchor) };
    let chosen = source
        .outline()
        .symbols
        .iter()
        .find(|symbol| Some(&symbol.lines) == lines)
        .map(|symbol| source.fingerprint(&symbol.bytes));
    let Some(code) = code_in(source, target, chosen) else { return Ok(anchor) };
    let fingerprint = code.fingerprint();
    anchor.fingerprint = Some(fingerprint.to_string());
    let committed = repo
        .head
        .as_ref()
        .map(|head| repo.read(Version::Tree(head.tree), &target.path))
        .transpose()?
        .flatten();
    let is_committed = committed.is_some_and(|source| source.bytes() == code.source.bytes());
    if !is_committed && !is_binary(code.source.bytes()) {
        // Without it the anchor still holds, and only cannot show what changed.
        let _ = repo.journal.keep_snapshot(&snapshot_key(target, fingerprint), code.source.bytes());
    }
    Ok(anchor)
}

/// The commit that first put this anchor into a shared note, which every clone agrees on.
fn commit_that_wrote(repo: &Repo, note: &Stored, at: &str) -> Result<Option<Oid>> {
    let path = note.file.strip_prefix(repo.root()).ok().and_then(RepoPath::from_relative);
    let Some(path) = path.filter(|_| note.place == Place::Shared) else { return Ok(None) };
    for touch in repo.index()?.file_history(&path)?.into_iter().rev() {
        let text = repo.read_bytes(
            Version::Tree(repo.reader.tree_of(touch.oid)?),
            &repo.index()?.path(touch.path_id)?,
        )?;
        if text.is_some_and(|text| postil_memory::files::decode(&text).contains(at)) {
            return Ok(Some(touch.oid));
        }
    }
    Ok(None)
}

impl Baseline {
    pub(super) fn of(repo: &Repo, note: &Stored, anchor: &Anchor, target: Target) -> Result<Self> {
        let mut anchor = anchor.clone();
        // One typed by hand has no baseline, so it gets the commit that added it, or else the moment we met it.
        if anchor.commit.is_none() && anchor.fingerprint.is_none() {
            let key = format!("{} {}", repo.id(), note.note.id);
            if let Some(commit) = commit_that_wrote(repo, note, &anchor.at)? {
                anchor.commit = Some(commit.to_string());
            } else if let Some(kept) = repo.journal.baseline(&key, &anchor.at)? {
                anchor = kept;
            } else {
                anchor = Anchor { at: anchor.at, ..anchor_at(repo, &target, None)? };
                if anchor.fingerprint.is_some() {
                    // If the journal takes no writes, the next request takes a baseline again.
                    let _ = repo.journal.keep_baseline(&key, &anchor);
                }
            }
        }
        let id = anchor.commit.and_then(|name| Oid::from_hex(&name).or_else(|| repo.git.resolve(&name).ok()));
        let commit =
            id.filter(|&id| repo.reader.size(id).is_some()).and_then(|id| repo.reader.header(id).ok());
        let mut baseline =
            Self { target, commit, fingerprint: anchor.fingerprint.as_deref().and_then(Fingerprint::parse) };
        if baseline.fingerprint.is_none() {
            baseline.fingerprint = baseline.in_commit(repo)?.map(|code| code.fingerprint());
        }
        Ok(baseline)
    }

    pub(super) fn tree(&self) -> Option<Oid> {
        self.commit.as_ref().map(|commit| commit.tree)
    }

    /// Whether a commit came no later than the baseline, and so cannot be what made the note stale.
    pub(super) fn includes(&self, repo: &Repo, commit: Oid) -> Result<bool> {
        let Some(own) = &self.commit else { return Ok(false) };
        // As in the middle of a rebase, or on another branch.
        if !repo.index()?.descends_from(own.id)? {
            return Ok(repo.git.is_ancestor(commit, own.id));
        }
        let rank = |id: Oid| repo.index()?.rank(id);
        if commit != own.id && rank(commit)? > rank(own.id)? {
            return Ok(false);
        }
        // An older commit may still have been merged since.
        let landed = repo.index()?.merges_of(commit)?.pop().unwrap_or(commit);
        Ok(commit == own.id || (rank(landed)? <= rank(own.id)? && rank(landed)?.is_some()))
    }

    fn in_commit(&self, repo: &Repo) -> Result<Option<Code>> {
        let Some(tree) = self.tree() else { return Ok(None) };
        Ok(repo
            .read(Version::Tree(tree), &self.target.path)?
            .and_then(|source| code_in(source, &self.target, self.fingerprint)))
    }

    /// The code as it was: from the baseline's commit, our snapshot, or any version that has it.
    pub(super) fn code(&self, repo: &Repo) -> Result<Option<Code>> {
        let Some(fingerprint) = self.fingerprint else { return Ok(None) };
        let path = &self.target.path;
        if let Some(text) = repo.journal.snapshot(&snapshot_key(&self.target, fingerprint))? {
            return Ok(code_in(repo.engine.source(path, text), &self.target, self.fingerprint));
        }
        if let Some(code) = self.in_commit(repo)?.filter(|code| code.fingerprint() == fingerprint) {
            return Ok(Some(code));
        }
        let latest_name = repo.index()?.renamed_to(path)?;
        let mut versions = vec![(Version::Working, path.clone())];
        for touch in
            repo.index()?.file_history(latest_name.as_ref().unwrap_or(path))?.into_iter().take(MAX_VERSIONS)
        {
            versions
                .push((Version::Tree(repo.reader.tree_of(touch.oid)?), repo.index()?.path(touch.path_id)?));
        }
        let mut shifted = None;
        for (version, name) in versions.into_iter().take_while(|_| !repo.is_out_of_time()) {
            let Some(source) = repo.read(version, &name)? else { continue };
            shifted = shifted.or_else(|| self.only_window(&source));
            if let Some(code) = code_in(source, &self.target, self.fingerprint)
                .filter(|code| code.fingerprint() == fingerprint)
            {
                return Ok(Some(code));
            }
        }
        Ok(shifted)
    }

    /// The one run of lines with the baseline's length and fingerprint.
    pub(super) fn only_window(&self, source: &Arc<Source>) -> Option<Code> {
        let Part::Lines(lines) = &self.target.part else { return None };
        let length = lines.len() as u32;
        let windows = (0..=source.line_count().checked_sub(length)?)
            .map(|start| source.bytes_of(&(start..start + length)));
        let mut matching = windows.filter(|bytes| Some(source.fingerprint(bytes)) == self.fingerprint);
        let bytes = matching.next()?;
        // Blank lines at the edges let the same code match at neighbouring positions.
        matching.all(|other| other.start < bytes.end).then(|| Code {
            path: self.target.path.clone(),
            source: Arc::clone(source),
            bytes,
        })
    }
}
