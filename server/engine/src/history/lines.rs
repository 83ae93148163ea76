//! The commits that shaped some lines, told apart from those that only moved or reformatted them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_memory::files;
use postil_syntax::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::{CommittedFile, Reach, trace_lines, trace_many_lines};
use super::uncommitted::{HeadPart, lines_in_head};
use crate::base::{ChangeKind, LineChange, LineEffect, Result, Step, Trace};
use crate::index::{Repo, Touch};
use crate::worktree::Version;

/// What history says of some lines, before it is dressed for an answer.
#[derive(Default)]
pub(crate) struct LineHistory {
    /// Newest first.
    pub commits: Vec<Oid>,
    /// What each of them did.
    pub changes: FxHashMap<Oid, Arc<LineChange>>,
    /// The one of them that decided what the code does now.
    pub explained_by: Option<Oid>,
    /// Where the beginning is known.
    pub introduced_by: Option<Oid>,
    pub extracted_by: Option<Oid>,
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
    let in_head = lines_in_head(repo, path, source, ranges, reach.has_regions)?;
    let has_code = ranges.iter().cloned().flatten().any(|line| source.has_code(line));
    let mut history = LineHistory { uncommitted: in_head.uncommitted, ..LineHistory::default() };
    let (mut strongest, mut births) = (FxHashMap::<Oid, Step>::default(), Vec::new());
    let is_one_file = in_head.files.len() == 1;
    for HeadPart { file, lines, regions } in in_head.files {
        let lines: BTreeSet<u32> = lines.iter().map(|&(_, in_head)| in_head).collect();
        let trace = match prepared_trace(repo, &file)?.filter(|_| regions.is_empty()) {
            Some(trace) => trace,
            None => {
                trace_lines(repo, file.clone(), lines.iter().copied(), regions, reach.after(history.work))?
                    .into()
            }
        };
        history.work += trace.work;
        history.cut_short = history.cut_short.or(trace.cut_short);
        let own: FxHashSet<Oid> = trace.regions.iter().map(|step| step.commit).collect();
        let beginning = trace
            .regions
            .iter()
            .find(|step| Some(step.commit) == trace.extracted_by)
            .or(trace.regions.last());
        let is_of_region = |step: &Step| {
            own.contains(&step.commit) || beginning.is_none_or(|first| step.order > first.order)
        };
        for &line in &lines {
            // Comments among code explain it, but do not give it its meaning.
            let most = if has_code && !file.source.has_code(line) {
                LineEffect::Commented
            } else {
                LineEffect::Wrote
            };
            let mut is_elsewhere = false;
            for step in trace.lines.get(&line).into_iter().flatten() {
                // Code that a region only took after has a history of its own, which is not the region's.
                if is_elsewhere && !is_of_region(step) {
                    continue;
                }
                is_elsewhere |= step.change.as_ref().is_some_and(|change| change.kind != ChangeKind::Moved);
                let step = Step { effect: step.effect.min(most), ..step.clone() };
                let known = strongest.entry(step.commit).or_insert_with(|| step.clone());
                let order = known.order.max(step.order);
                *known = Step { order, ..if step.effect > known.effect { step } else { known.clone() } };
            }
        }
        for step in &trace.regions {
            // A line that is left says best what the commit did, unless the commit made the region.
            let known = strongest.entry(step.commit).or_insert_with(|| step.clone());
            if known.effect < LineEffect::Upkeep
                || trace.births.contains(&step.commit)
                || trace.extracted_by == Some(step.commit)
            {
                *known = Step { effect: step.effect.max(known.effect), ..step.clone() };
            }
        }
        births.extend_from_slice(&trace.births);
        history.extracted_by = history.extracted_by.or(trace.extracted_by);
    }

    let mut steps: Vec<Step> = strongest.into_values().collect();
    steps.sort_by_key(|step| (step.order, step.commit));
    if !is_one_file {
        // Orders from different walks cannot be compared.
        steps.sort_by_cached_key(|step| {
            std::cmp::Reverse(repo.reader.header(step.commit).map_or(0, |header| header.time))
        });
    }
    history.explained_by =
        steps.iter().find(|step| step.effect >= LineEffect::Edited).map(|step| step.commit);
    for Step { commit, effect, change, .. } in steps {
        match effect {
            LineEffect::Upkeep | LineEffect::Edited | LineEffect::Wrote => {
                history.commits.push(commit);
                history.changes.extend(change.map(|change| (commit, change)));
            }
            LineEffect::Renamed => history.skipped.push((commit, "rename")),
            LineEffect::Formatted => history.skipped.push((commit, "formatting")),
            LineEffect::Commented => history.skipped.push((commit, "comments")),
            LineEffect::Moved => history.skipped.push((commit, "move")),
            LineEffect::Ignored => history.skipped.push((commit, "ignore-revs")),
        }
    }
    let is_known =
        |id: &Oid| history.changes.get(id).is_some_and(|change| change.kind == ChangeKind::Introduced);
    // Code may be older than a repository's first commit, but within the repository that is where it began.
    let is_root = |id: &Oid| repo.reader.header(*id).is_ok_and(|header| header.parents.is_empty());
    let first = births.last().or(history.commits.last()).copied().filter(|id| is_known(id) || is_root(id));
    history.introduced_by =
        first.filter(|id| history.cut_short.is_none() && !repo.git.shallow_boundary().contains(id));
    Ok(history)
}

/// That of a file which is open in an editor.
fn prepared_trace(repo: &Repo, file: &CommittedFile) -> Result<Option<Arc<Trace>>> {
    Ok(repo.engine.trace(&file.path.on_disk(repo.root()), repo.head()?.id, repo.git.grafts().len()))
}

/// Each committed line of some ranges with the step that decided it, and why some have none.
pub(crate) fn decisions(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    ranges: &[Range<u32>],
    reach: Reach,
) -> Result<(BTreeMap<u32, Step>, Option<&'static str>)> {
    let in_head = lines_in_head(repo, path, source, ranges, false)?;
    let uncommitted: FxHashSet<u32> = in_head.uncommitted.into_iter().collect();
    let (mut found, mut cut_short) = (BTreeMap::<u32, Step>::new(), None);
    for HeadPart { file, lines, .. } in in_head.files {
        let traced: BTreeSet<u32> = lines.iter().map(|&(_, in_head)| in_head).collect();
        let trace = match prepared_trace(repo, &file)? {
            Some(trace) => trace,
            None => trace_many_lines(repo, &file, &traced, reach)?.into(),
        };
        cut_short = cut_short.or(trace.cut_short);
        for (line, in_head) in lines.into_iter().filter(|(line, _)| !uncommitted.contains(line)) {
            let step = trace
                .lines
                .get(&in_head)
                .into_iter()
                .flatten()
                .find(|step| step.effect >= LineEffect::Edited);
            if let Some(step) =
                step.filter(|step| found.get(&line).is_none_or(|known| step.order < known.order))
            {
                found.insert(line, step.clone());
            }
        }
    }
    Ok((found, cut_short))
}

/// For a memo that holds only while the same revisions are ignored.
pub(super) fn ignored_stamp(repo: &Repo) -> u64 {
    let mut ignored: Vec<Oid> = ignored_revisions(repo).into_iter().collect();
    ignored.sort();
    xxhash_rust::xxh3::xxh3_64(format!("{ignored:?}").as_bytes())
}

/// From `.git-blame-ignore-revs`, and from the files that git's `blame.ignoreRevsFile` names.
pub(super) fn ignored_revisions(repo: &Repo) -> FxHashSet<Oid> {
    const USUAL: &str = ".git-blame-ignore-revs";
    let named = repo.git.config_paths("blame.ignoreRevsFile").into_iter().chain([repo.root().join(USUAL)]);
    let named = named.filter(|file| !(file.starts_with(repo.root()) && files::leaves(repo.root(), file)));
    let committed =
        repo.current_text(&RepoPath::from_bytes(USUAL)).ok().map(|source| files::decode(source.bytes()));
    let lists: Vec<String> =
        named.filter_map(|file| files::read_text(&file).ok().flatten()).chain(committed).collect();
    let names = lists
        .iter()
        .flat_map(|list| list.lines())
        .filter_map(|line| line.split('#').next()?.split_whitespace().next());
    names.filter_map(|name| Oid::from_hex(name).or_else(|| repo.git.resolve(name).ok())).collect()
}

type NamedText = (RepoPath, Vec<u8>);

/// A file's name and text before a commit and after it.
pub(super) fn versions_around(repo: &Repo, touch: &Touch) -> Result<[Option<NamedText>; 2]> {
    let commit = repo.reader.header(touch.oid)?;
    let read = |tree: Option<Oid>, path: u32| {
        let (Some(tree), path) = (tree, repo.index()?.path(path)?) else { return Ok(None) };
        Result::Ok(repo.read_bytes(Version::Tree(tree), &path)?.map(|bytes| (path, bytes)))
    };
    let before = read(repo.reader.parent_tree(&commit)?, touch.renamed_from.unwrap_or(touch.path_id))?;
    Ok([before, read(Some(commit.tree), touch.path_id)?])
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
        let fingerprint = |source: Arc<Source>| source.fingerprint(&source.whole());
        let [before, after] = versions_around(repo, touch)?
            .map(|file| file.map(|(path, bytes)| fingerprint(repo.engine.source(&path, bytes))));
        if before.is_none() || before != after {
            found.push(touch.oid);
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::base::{Error, Limits};
    use crate::fixture::Fixture;
    use crate::worktree::Caller;

    const FIRST: &str = "def total(items):\n    subtotal = sum(item.price for item in items)\n    return round(subtotal * 1.19, 2)\n";

    fn history(repo: &Repo, path: &str, line: u32, reach: Reach) -> Result<LineHistory> {
        let (path, line) = (RepoPath::from_bytes(path), line - 1..line);
        line_history(repo, &path, &repo.current_text(&path)?, &[line], reach)
    }

    /// The subjects of the commits that count, and then of those that were skipped.
    fn told(repo: &Repo, path: &str, line: u32, reach: Reach) -> String {
        let (history, subject) =
            (history(repo, path, line, reach).unwrap(), |id| repo.reader.commit(id).unwrap().message.subject);
        let skipped = history.skipped.iter().map(|&(id, why)| format!("{} ({why})", subject(id)));
        history
            .commits
            .iter()
            .map(|&id| subject(id))
            .chain(skipped)
            .chain(history.cut_short.map(str::to_owned))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn cart() -> Fixture {
        let (mut fixture, raised) = (Fixture::new(), FIRST.replace("1.19", "1.21"));
        let wrapped = raised
            .replace("round(subtotal * 1.21, 2)", "round(\n        subtotal * 1.21,\n        2,\n    )");
        fixture.commit("Add", &[("cart.py", FIRST)]).commit("Raise the tax", &[("cart.py", &raised)]);
        fixture
            .commit("Wrap", &[("cart.py", &wrapped)])
            .commit("Rename", &[("cart.py", ""), ("shop/cart.py", &wrapped)]);
        fixture
    }

    #[test]
    fn a_line_is_followed_through_a_rename_and_a_reformatting() {
        let fixture = cart();
        let repo = fixture.repo();
        expect!["Raise the tax, Add, Rename (rename), Wrap (formatting)"].assert_eq(&told(
            &repo,
            "shop/cart.py",
            4,
            Reach::WHOLE,
        ));
        expect!["Add, Rename (rename)"].assert_eq(&told(&repo, "shop/cart.py", 2, Reach::WHOLE));
        expect!["Raise the tax, Rename (rename), Wrap (formatting)"].assert_eq(&told(
            &repo,
            "shop/cart.py",
            4,
            Reach::LATEST,
        ));
    }

    #[test]
    fn a_walk_stops_at_its_budget_and_says_what_it_spent() {
        let fixture = cart();
        let repo = fixture.repo();
        let whole = history(&repo, "shop/cart.py", 4, Reach::WHOLE).unwrap().work;
        expect!["Rename (rename), older history was not reached in time"].assert_eq(&told(
            &repo,
            "shop/cart.py",
            4,
            Reach::WHOLE.within(whole / 4),
        ));
        assert!(history(&repo, "shop/cart.py", 4, Reach::WHOLE.within(whole)).unwrap().cut_short.is_none());
    }

    #[test]
    fn a_cancelled_walk_is_an_error_and_no_partial_answer() {
        let (fixture, checks) = (cart(), std::sync::atomic::AtomicU32::new(0));
        // The first few checks pass, so that the walk has begun.
        let limits =
            Limits::default().until(move || checks.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 3);
        let repo =
            Repo::open(&fixture.engine().with_limits(limits), &fixture.root(), Caller::Person).unwrap();
        assert!(matches!(history(&repo, "shop/cart.py", 4, Reach::WHOLE), Err(Error::Cancelled)));
    }
}
