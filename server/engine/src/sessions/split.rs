//! Gives each part of a commit that was split its own part of the story.

use postil_git::{Commit, Oid};
use postil_memory::{BoundStory, Story, Trail, id_from};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::carry::{CONVINCING_LINES, identity_of};
use super::patch::{FilePatch, patch_of_commit};
use crate::base::{Result, line_hashes};
use crate::index::Repo;

/// `files` are the commit's changes to the story's files. `None` unless they are mostly the story's own lines.
pub(super) fn part_of(
    repo: &Repo,
    commit: &Commit,
    files: &[&FilePatch],
    (bound, trail): (&BoundStory, &Trail),
) -> Result<Option<(Story, Trail)>> {
    let (own, changed) = (
        identity_of(commit),
        line_hashes::best(files.iter().flat_map(|file| line_hashes::signed(&file.edit))),
    );
    let mut lines: Vec<u64> = changed.iter().copied().filter(|line| trail.lines.contains(line)).collect();
    let is_most = |lines: &[u64]| !lines.is_empty() && lines.len() * 10 >= changed.len() * 7;
    if own.author != trail.author || !is_most(&lines) {
        return Ok(None);
    }
    let mut was_rewritten = false;
    for old in bound.commits.iter().filter_map(Oid::from_hex) {
        if repo.git.is_ancestor(old, commit.header.id) {
            // What an earlier commit has done already is new work when it is done again.
            let earlier = patch_of_commit(repo, &repo.reader.header(old)?, |_| true)?;
            let same_files =
                earlier.iter().filter(|then| files.iter().any(|now| now.edit.path == then.edit.path));
            let done: FxHashSet<u64> = same_files.flat_map(|file| line_hashes::signed(&file.edit)).collect();
            lines.retain(|line| !done.contains(line));
        } else {
            was_rewritten = was_rewritten || !repo.git.is_on_a_branch(old)?;
        }
    }
    if !is_most(&lines) || (lines.len() < CONVINCING_LINES && !was_rewritten) {
        return Ok(None);
    }
    lines.sort_unstable();
    let paths: Vec<&String> = files.iter().map(|file| &file.edit.path).collect();
    let key = id_from(xxh3_64(format!("{}{}", bound.story.key, commit.header.id).as_bytes()));
    Ok(Some((
        Story { key, ..narrowed(&bound.story, &paths) },
        Trail { lines, undone: trail.undone.clone(), ..own },
    )))
}

/// The prompts whose turns changed these files, with the talk that led to them.
fn narrowed(story: &Story, paths: &[&String]) -> Story {
    let is_ours = |at: usize| {
        let next_work = story.prompted.iter().skip(at).find(|files| !files.is_empty());
        next_work.is_none_or(|files| files.iter().any(|path| paths.contains(&path)))
    };
    let only_ours =
        |files: &[String]| files.iter().filter(|path| paths.contains(path)).cloned().collect::<Vec<_>>();
    let kept = (0..story.prompts.len()).filter(|&at| is_ours(at));
    let turn = |at: usize| {
        (story.prompts[at].clone(), story.prompted.get(at).map(|own| only_ours(own)).unwrap_or_default())
    };
    let (prompts, prompted) = kept.map(turn).unzip();
    Story { prompts, prompted, edited: paths.iter().map(ToString::to_string).collect(), ..story.clone() }
}
