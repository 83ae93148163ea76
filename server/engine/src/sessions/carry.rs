//! Carries stories over to the commits that replace theirs, by what a rewrite keeps: lines and authorship.
//! It needs neither the old commit nor a hook, so it works for a squash made elsewhere.

use postil_git::{Commit, Oid};
use postil_memory::{BoundStory, Trail};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::bind::MAX_TRAIL_LINES;
use super::patch::{FilePatch, patch_of_commit};
use super::split::part_of;
use crate::base::{Result, line_hashes, text};
use crate::index::Repo;

/// This many lines in common are no coincidence.
pub(super) const CONVINCING_LINES: usize = 3;

pub(super) fn identity_of(commit: &Commit) -> Trail {
    let author = &commit.author;
    Trail {
        author: xxh3_64(author.name.as_bytes()) >> 12,
        authorship: xxh3_64(format!("{} {}", author.email, author.time).as_bytes()) >> 12,
        subject: text::clip(&postil_memory::redact(&commit.message.subject), 200).into_owned(),
        ..Trail::default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Match {
    No,
    /// A line or two, in a stranger's commit.
    Slight,
    Sure,
}

fn compare(
    trail: &Trail,
    commit: &Commit,
    own: &Trail,
    changed: &FxHashSet<u64>,
    in_its_files: usize,
) -> Match {
    // A squash has no trace of a line that one of its commits added and the next removed, so added lines decide.
    let percent = |lines: &[u64]| {
        let deciding: Vec<&u64> = lines
            .iter()
            .filter(|&&line| {
                line_hashes::is_added(line) || !lines.iter().any(|&line| line_hashes::is_added(line))
            })
            .collect();
        deciding.iter().filter(|line| changed.contains(line)).count() * 100 / deciding.len().max(1)
    };
    let best = std::cmp::max_by_key(&trail.lines, &trail.later_lines, |lines| percent(lines));
    let (share, found) = (percent(best), best.iter().filter(|line| changed.contains(line)).count());
    let names_it = trail.subject.len() > 8
        && (commit.message.subject.contains(&trail.subject) || commit.message.body.contains(&trail.subject));
    let has_most = share >= 70;
    match () {
        // Two commits may be made in one second, so authorship alone is not enough.
        () if trail.authorship == own.authorship && (share >= 33 || trail.subject == own.subject) => {
            Match::Sure
        }
        () if has_most
            && (found >= CONVINCING_LINES
                || names_it
                || (trail.author == own.author && found * 5 >= in_its_files)) =>
        {
            Match::Sure
        }
        () if has_most => Match::Slight,
        () => Match::No,
    }
}

/// A story's lines after a later commit that changed some of them. `None` if it changed none.
fn evolved(trail: &Trail, patch: &[FilePatch]) -> Option<Vec<u64>> {
    let mut now: FxHashSet<u64> =
        if trail.later_lines.is_empty() { &trail.lines } else { &trail.later_lines }
            .iter()
            .copied()
            .collect();
    let overwriting: Vec<&FilePatch> =
        patch.iter().filter(|file| file.edit.removed.iter().any(|line| now.contains(line))).collect();
    for line in line_hashes::best(overwriting.iter().flat_map(|file| line_hashes::signed(&file.edit))) {
        if !now.remove(&line_hashes::inverse(line)) {
            now.insert(line);
        }
    }
    let mut now: Vec<u64> = now.into_iter().collect();
    now.sort_unstable();
    now.truncate(MAX_TRAIL_LINES);
    (!overwriting.is_empty()).then_some(now)
}

/// `commits` come parents first. False if time ran out.
pub(super) fn carry_stories(repo: &Repo, commits: &[Commit], mut stories: Vec<BoundStory>) -> Result<bool> {
    let paths: FxHashSet<String> =
        stories.iter().flat_map(|bound| &bound.story.edited).map(|path| file_name(path).to_owned()).collect();
    for commit in commits.iter().filter(|_| !paths.is_empty()) {
        if repo.is_out_of_time() {
            return Ok(false);
        }
        let patch = repo
            .tolerate(patch_of_commit(repo, &commit.header, |path| paths.contains(file_name(path))))?
            .unwrap_or_default();
        if !patch.is_empty() {
            carry_to(repo, commit, &patch, &mut stories)?;
        }
    }
    Ok(true)
}

fn carry_to(repo: &Repo, commit: &Commit, patch: &[FilePatch], stories: &mut Vec<BoundStory>) -> Result<()> {
    let (sha, own) = (commit.header.id.to_string(), identity_of(commit));
    let changed: FxHashSet<u64> = patch.iter().flat_map(|file| line_hashes::signed(&file.edit)).collect();
    let is_touched = |path: &String| {
        patch
            .iter()
            .any(|file| [&file.edit.path, &file.old_path].iter().any(|own| file_name(own) == file_name(path)))
    };
    let (mut matches, mut explained, mut parts) = (Vec::new(), FxHashSet::default(), Vec::new());
    for bound in stories
        .iter_mut()
        .filter(|bound| !bound.commits.contains(&sha) && bound.story.edited.iter().any(is_touched))
    {
        let mut trail = repo.journal.trail(repo.id(), &bound.story.key)?;
        let is_its_file = |file: &&FilePatch| {
            bound.story.edited.iter().any(|path| file_name(path) == file_name(&file.edit.path))
        };
        let files: Vec<&FilePatch> = patch.iter().filter(is_its_file).collect();
        let in_its_files = line_hashes::best(files.iter().flat_map(|file| line_hashes::signed(&file.edit)));
        let (verdict, later_lines) =
            (compare(&trail, commit, &own, &changed, in_its_files.len()), evolved(&trail, patch));
        let mut own_commits = bound.commits.iter().filter_map(Oid::from_hex);
        let is_on_top = (verdict != Match::No || later_lines.is_some())
            && own_commits.any(|old| repo.git.is_ancestor(old, commit.header.id));
        let may_be_part = verdict == Match::No || is_on_top || !bound.story.edited.iter().all(is_touched);
        if let Some(part) =
            may_be_part.then(|| part_of(repo, commit, &files, (bound, &trail))).transpose()?.flatten()
        {
            parts.push((part, bound.is_own));
            continue;
        }
        // A commit on top of the story's own is new work, even if it does the same again.
        if is_on_top {
            trail.later_lines = later_lines.unwrap_or(trail.later_lines);
            repo.journal.update_trail(repo.id(), &bound.story.key, &trail)?;
        } else if verdict != Match::No {
            explained.extend(trail.lines.iter().chain(&trail.later_lines).copied());
            matches.push((bound, verdict, in_its_files));
        }
    }
    // Slight matches count when together they are all that the commit did to their files.
    for (bound, ..) in matches.into_iter().filter(|(_, verdict, lines)| {
        *verdict == Match::Sure || lines.iter().all(|line| explained.contains(line))
    }) {
        repo.journal.bind(repo.id(), &sha, &bound.story.key)?;
        bound.commits.push(sha.clone());
    }
    for ((story, trail), is_own) in parts {
        // A part that was carried here already tells the same.
        let tells_it = |known: &BoundStory| {
            known.commits.contains(&sha) && story.prompts.iter().all(|own| known.story.prompts.contains(own))
        };
        if !stories.iter().any(tells_it)
            && repo.journal.add_story(repo.id(), &sha, (&story, &trail), is_own, &[])?
        {
            stories.push(BoundStory { story, commits: vec![sha.clone()], is_own });
        }
    }
    Ok(())
}

/// By name alone, so that a rebase over a moved folder loses nothing.
fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
