//! In the middle of a merge or a rebase, code has been changed by commits that HEAD does not have yet.

use postil_git::Oid;
use postil_syntax::{Source, changed_lines};
use rustc_hash::FxHashSet;

use super::Code;
use super::baseline::Baseline;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

const MAX_COMMITS: usize = 2000;

fn texts(source: &Source, lines: impl Iterator<Item = u32>) -> FxHashSet<&[u8]> {
    lines.filter(|&line| source.has_tokens(line)).map(|line| source.line(line).trim_ascii()).collect()
}

/// The latest incoming commit that changed the code, and whether the code also has lines that neither side has.
pub(super) fn cause(repo: &Repo, baseline: &Baseline, now: &Code) -> Result<Option<(Oid, bool)>> {
    let (tips, Some(head)) = (repo.git.incoming(), &repo.head) else { return Ok(None) };
    if tips.is_empty() {
        return Ok(None);
    }
    let read = |tree: Oid| {
        Result::Ok(
            repo.read(Version::Tree(tree), &now.path)?
                .unwrap_or_else(|| repo.engine.source(&now.path, Vec::new())),
        )
    };
    let (ours, then) = (read(head.tree)?, baseline.code(repo)?);
    let (present, in_ours) = (texts(&now.source, now.lines()), texts(&ours, 0..ours.line_count()));
    let noted = then.as_ref().map(|then| texts(&then.source, then.lines())).unwrap_or_default();
    let gained: FxHashSet<&[u8]> =
        present.iter().copied().filter(|line| !in_ours.contains(line) && !noted.contains(line)).collect();
    let lost: FxHashSet<&[u8]> =
        noted.iter().copied().filter(|line| in_ours.contains(line) && !present.contains(line)).collect();
    for id in repo.git.commits_since(&tips, &[head.id], MAX_COMMITS)?.into_iter().rev() {
        let commit = repo.reader.header(id)?;
        let Some(parent) = repo.reader.parent_tree(&commit)?.filter(|_| commit.parents.len() == 1) else {
            continue;
        };
        if repo.reader.file(parent, &now.path)? == repo.reader.file(commit.tree, &now.path)? {
            continue;
        }
        let (before, after) = (read(parent)?, read(commit.tree)?);
        let is_cause = changed_lines(&before, &after).into_iter().any(|(went, came)| {
            !texts(&before, went).is_disjoint(&lost) || !texts(&after, came).is_disjoint(&gained)
        });
        if is_cause {
            let theirs = read(repo.reader.tree_of(tips[0])?)?;
            return Ok(Some((id, !gained.is_subset(&texts(&theirs, 0..theirs.line_count())))));
        }
    }
    Ok(None)
}
