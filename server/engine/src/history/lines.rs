//! The commits that shaped some lines, told apart from those that only moved or reformatted them.

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_memory::files;
use postil_syntax::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::{Reach, trace_lines};
use super::uncommitted::lines_in_head;
use crate::base::{LineEffect, Result, Step};
use crate::index::{Repo, Touch};
use crate::worktree::Version;

/// What history says of some lines, before it is dressed for an answer.
#[derive(Default)]
pub(crate) struct LineHistory {
    pub commits: Vec<Oid>,
    pub skipped: Vec<(Oid, &'static str)>,
    pub uncommitted: Vec<u32>,
    pub cut_short: Option<&'static str>,
    /// What the walks cost, as [`Reach`] counts it.
    pub work: usize,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn line_history(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    ranges: &[Range<u32>],
    reach: Reach,
) -> Result<LineHistory> {
    let in_head = lines_in_head(repo, path, source, ranges)?;
    let has_code = ranges.iter().cloned().flatten().any(|line| source.has_code(line));
    let mut history = LineHistory { uncommitted: in_head.uncommitted, ..LineHistory::default() };
    let mut steps: Vec<Step> = Vec::new();
    let is_one_file = in_head.files.len() == 1;
    for (file, lines) in in_head.files {
        let lines: FxHashSet<u32> = lines.into_iter().collect();
        let trace = match repo.engine.trace(
            &file.path.on_disk(repo.root()),
            repo.head()?.id,
            repo.git.shallow_boundary().len(),
        ) {
            Some(prepared) => prepared,
            None => {
                let trace =
                    trace_lines(repo, file.clone(), lines.iter().copied(), reach.after(history.work))?;
                history.work += trace.work;
                Arc::new(trace)
            }
        };
        history.cut_short = history.cut_short.or(trace.cut_short);
        for &line in &lines {
            // Comments among code explain it, but do not give it its meaning.
            let most = if has_code && !file.source.has_code(line) {
                LineEffect::Commented
            } else {
                LineEffect::Wrote
            };
            steps.extend(
                trace
                    .lines
                    .get(&line)
                    .into_iter()
                    .flatten()
                    .map(|&step| Step { effect: step.effect.min(most), ..step }),
            );
        }
        let seams =
            trace.seams.iter().filter(|(above, below, _)| lines.contains(above) && lines.contains(below));
        steps.extend(seams.map(|&(.., step)| step));
    }

    let mut strongest: FxHashMap<Oid, Step> = FxHashMap::default();
    for step in steps {
        let known = strongest.entry(step.commit).or_insert(step);
        (known.effect, known.order) = (known.effect.max(step.effect), known.order.max(step.order));
    }
    let mut steps: Vec<Step> = strongest.into_values().collect();
    steps.sort_by_key(|step| (step.order, step.commit));
    if !is_one_file {
        // Orders from different walks cannot be compared.
        steps.sort_by_cached_key(|step| {
            std::cmp::Reverse(repo.reader.header(step.commit).map_or(0, |header| header.time))
        });
    }
    for Step { commit, effect, .. } in steps {
        match effect {
            LineEffect::Edited | LineEffect::Wrote => history.commits.push(commit),
            LineEffect::Renamed => history.skipped.push((commit, "rename")),
            LineEffect::Formatted => history.skipped.push((commit, "formatting")),
            LineEffect::Commented => history.skipped.push((commit, "comments")),
            LineEffect::Moved => history.skipped.push((commit, "move")),
            LineEffect::Ignored => history.skipped.push((commit, "ignore-revs")),
        }
    }
    Ok(history)
}

/// For a memo that holds only while the same revisions are ignored.
pub(super) fn ignored_stamp(repo: &Repo) -> u64 {
    let mut ignored: Vec<Oid> = ignored_revisions(repo).into_iter().collect();
    ignored.sort();
    xxhash_rust::xxh3::xxh3_64(format!("{ignored:?}").as_bytes())
}

/// From `.git-blame-ignore-revs`, and from the file that git's `blame.ignoreRevsFile` names.
pub(super) fn ignored_revisions(repo: &Repo) -> FxHashSet<Oid> {
    let usual = repo
        .current_text(&RepoPath::from_bytes(".git-blame-ignore-revs"))
        .ok()
        .map(|source| files::decode(source.bytes()));
    let named = repo
        .git
        .config("blame.ignoreRevsFile")
        .and_then(|name| files::read_text(&repo.root().join(name)).ok().flatten());
    let lists = [usual, named].map(Option::unwrap_or_default);
    let names = lists
        .iter()
        .flat_map(|list| list.lines())
        .filter_map(|line| line.split('#').next()?.split_whitespace().next());
    names.filter_map(|name| Oid::from_hex(name).or_else(|| repo.git.resolve(name).ok())).collect()
}

/// The first `limit` of a file's commits that changed its tokens.
pub(crate) fn real_changes<'a>(
    repo: &Repo,
    touches: impl Iterator<Item = &'a Touch>,
    limit: usize,
) -> Result<Vec<Oid>> {
    let mut found = Vec::new();
    for touch in touches {
        if found.len() == limit || repo.is_out_of_time() {
            break;
        }
        let fingerprint = |commit: Option<&Oid>, path: u32| -> Result<_> {
            let Some(&commit) = commit else { return Ok(None) };
            let source =
                repo.read(Version::Tree(repo.reader.header(commit)?.tree), &repo.index()?.path(path)?)?;
            Ok(source.map(|source| source.fingerprint(&source.whole())))
        };
        let before = fingerprint(
            repo.reader.header(touch.oid)?.parents.first(),
            touch.renamed_from.unwrap_or(touch.path_id),
        )?;
        if before.is_none() || before != fingerprint(Some(&touch.oid), touch.path_id)? {
            found.push(touch.oid);
        }
    }
    Ok(found)
}
