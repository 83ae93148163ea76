//! Follows a file or a folder through renames.

use postil_git::{EntryKind, RepoPath};
use rustc_hash::FxHashMap;

use super::STRANGER;
use super::baseline::Baseline;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

const FOLDER_SAMPLE: usize = 30;
const MAX_HOPS: usize = 10;

pub(super) fn follow_file(repo: &Repo, baseline: &Baseline) -> Result<Option<RepoPath>> {
    let path = &baseline.target.path;
    if let Some(found) = follow_path(repo, path, baseline)? {
        return if found == *path && is_namesake(repo, baseline)? {
            repo.index()?.renamed_to(path)
        } else {
            Ok(Some(found))
        };
    }
    // The file was never committed under this name, or was too much changed before the rename for history to tell.
    let (Some(then), Some(tree)) = (baseline.code(repo)?, baseline.tree()) else { return Ok(None) };
    if repo.reader.file(tree, path)?.is_some() {
        return Ok(None);
    }
    repo.renamed_file(
        (path, then.source.bytes()),
        &repo.changed_paths(tree, Version::Working)?,
        Version::Working,
        Version::Tree(tree),
    )
}

/// Whether the file was deleted or renamed away since the baseline, and something unlike it has its name now.
fn is_namesake(repo: &Repo, baseline: &Baseline) -> Result<bool> {
    let path = &baseline.target.path;
    let Some((commit, id)) = baseline.commit.as_ref().zip(repo.index()?.path_id(path)?) else {
        return Ok(false);
    };
    for touch in repo.index()?.departures(id, commit.time)? {
        if repo.reader.entry(repo.reader.tree_of(touch.oid)?, path)?.is_none() {
            let texts = repo.read(Version::Tree(commit.tree), path)?.zip(repo.read(Version::Working, path)?);
            return Ok(
                texts.is_some_and(|(then, now)| then.whole_shape().similarity(&now.whole_shape()) < STRANGER)
            );
        }
    }
    Ok(false)
}

fn follow_path(repo: &Repo, path: &RepoPath, baseline: &Baseline) -> Result<Option<RepoPath>> {
    let is_there = |path: &RepoPath| {
        Result::Ok(repo.kind_in(Version::Working, path)?.is_some_and(|kind| kind != EntryKind::Folder))
    };
    if is_there(path)? {
        return Ok(Some(path.clone()));
    }
    let mut indexed = path.clone();
    for _ in 0..MAX_HOPS {
        indexed = repo.index()?.renamed_to(&indexed)?.unwrap_or(indexed);
        if is_there(&indexed)? {
            return Ok(Some(indexed));
        }
        let Some(next) = rewritten_as(repo, &indexed)? else { break };
        indexed = next;
    }
    // What the index cannot know: renames since the last sync, and the name on a branch that we have left.
    let index = repo.index()?;
    let indexed_tree = repo.indexed_head()?.map(|head| head.tree);
    let other_branch = baseline
        .commit
        .as_ref()
        .filter(|commit| !index.descends_from(commit.id).unwrap_or(false))
        .map(|commit| commit.tree);
    for (tree, name) in [(indexed_tree, &indexed), (other_branch, path)] {
        if let Some(tree) = tree
            && let Some(text) = repo.read_bytes(Version::Tree(tree), name)?
        {
            return repo.renamed_file(
                (name, &text),
                &repo.changed_paths(tree, Version::Working)?,
                Version::Working,
                Version::Tree(tree),
            );
        }
    }
    Ok(None)
}

/// What the commit that deleted a file added in its place, with too many lines changed to count as a rename.
fn rewritten_as(repo: &Repo, path: &RepoPath) -> Result<Option<RepoPath>> {
    let Some(last) =
        repo.index()?.file_history(path)?.first().map(|touch| repo.reader.header(touch.oid)).transpose()?
    else {
        return Ok(None);
    };
    let Some(before) = repo.reader.parent_tree(&last)? else { return Ok(None) };
    let (after, is_deleted) = (Version::Tree(last.tree), repo.reader.entry(last.tree, path)?.is_none());
    let Some(text) = repo.read_bytes(Version::Tree(before), path)?.filter(|_| is_deleted) else {
        return Ok(None);
    };
    repo.renamed_file((path, &text), &repo.changed_paths(before, after)?, after, Version::Tree(before))
}

/// A folder went where most of its surviving files went, under the names they had in it.
pub(super) fn follow_folder(repo: &Repo, baseline: &Baseline) -> Result<Option<RepoPath>> {
    let folder = &baseline.target.path;
    let mut files = match baseline.tree().map(|tree| repo.reader.entry(tree, folder)).transpose()?.flatten() {
        Some(entry) if entry.kind == EntryKind::Folder => {
            repo.reader.paths(entry.id)?.iter().map(|path| folder.join(path.as_bytes())).collect()
        }
        _ => repo.index()?.paths_below(folder)?,
    };
    let is_there = repo.kind_in(Version::Working, folder)? == Some(EntryKind::Folder);
    // Ignored files such as `__pycache__` keep a folder on disk after git has moved it.
    let is_tracked = || {
        repo.head
            .as_ref()
            .is_some_and(|head| repo.reader.entry(head.tree, folder).is_ok_and(|entry| entry.is_some()))
    };
    if is_there && (files.is_empty() || is_tracked()) {
        return Ok(Some(folder.clone()));
    }
    files.truncate(FOLDER_SAMPLE);
    let (mut votes, mut survivors) = (FxHashMap::<RepoPath, usize>::default(), 0);
    for file in &files {
        if let Some(now) = follow_path(repo, file, baseline)? {
            let depth = file.parts().count() - folder.parts().count();
            *votes.entry((0..depth).fold(now, |path, _| path.parent())).or_default() += 1;
            survivors += 1;
        }
    }
    let winner = votes
        .into_iter()
        .find(|(path, votes)| votes * 2 > survivors && !path.is_root())
        .map(|(path, _)| path);
    Ok(winner.or(is_there.then(|| folder.clone())))
}
