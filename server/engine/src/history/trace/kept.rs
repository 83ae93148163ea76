//! A whole file's trace, kept in the index. A later walk that reaches the same version takes the rest from it, so neither a
//! restart nor a new commit costs the file's whole history again.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::{ChangeKind, LineChange, LineEffect, Result, Step, Trace};
use crate::history::lines::ignored_stamp;
use crate::index::{LASTING, Repo};

/// A shorter walk is as quick as reading what was kept. In the units of [`super::Reach`].
const WORTH_KEEPING: usize = 2 << 20;

/// Its kind, the place of its path in [`KeptTrace::paths`], and the rest as in [`LineChange`].
type Change = (ChangeKind, usize, u32, Option<String>, Option<String>);

#[derive(Default, Deserialize, Serialize)]
pub(super) struct KeptTrace {
    /// Where the walk began in earnest: the commit that made the traced version.
    start: String,
    /// Each with its order.
    commits: Vec<(String, u32)>,
    paths: Vec<Vec<u8>>,
    /// By line: the place of each step's commit, and what it did.
    lines: FxHashMap<u32, Vec<(usize, LineEffect, Option<Change>)>>,
}

/// Ignored revisions and grafts change what a walk finds. Nothing else does, since commits never change.
fn key(repo: &Repo, path: &RepoPath) -> (String, u64) {
    let grafts = format!("{:?}{}", repo.git.grafts(), repo.settings.history.bulk_commit_files);
    (
        format!("{LASTING}trace {path}"),
        xxhash_rust::xxh3::xxh3_64_with_seed(grafts.as_bytes(), ignored_stamp(repo)),
    )
}

impl KeptTrace {
    pub(super) fn load(repo: &Repo, path: &RepoPath) -> Result<Option<Self>> {
        let (name, stamp) = key(repo, path);
        repo.index()?.recall(&name, stamp)
    }

    pub(super) fn starts_at(&self, commit: Oid) -> bool {
        Oid::from_hex(&self.start) == Some(commit)
    }

    /// The steps of one line of that version, as a walk that reaches it at `order` would have counted them.
    pub(super) fn steps(&self, line: u32, order: u32) -> Option<Vec<Step>> {
        let step = |(commit, effect, change): &(usize, LineEffect, Option<Change>)| {
            let (commit, later) = self.commits.get(*commit)?;
            let change = match change.clone() {
                Some((kind, path, line, before, after)) => {
                    let path = RepoPath::from_bytes(self.paths.get(path)?.clone());
                    Some(Arc::new(LineChange { kind, path, line, before, after }))
                }
                None => None,
            };
            Some(Step { commit: Oid::from_hex(commit)?, order: order + later, effect: *effect, change })
        };
        self.lines.get(&line)?.iter().map(step).collect()
    }
}

/// `trace` is of every line, to its beginning.
pub(crate) fn keep_trace(repo: &Repo, path: &RepoPath, trace: &Trace) -> Result<()> {
    let is_whole = trace.cut_short.is_none() && repo.index()?.synced_head()? == repo.head_id();
    let is_worth_it = trace.work >= WORTH_KEEPING || trace.goes_on_from_kept;
    let Some((start, first_order)) = trace.start.filter(|_| is_whole && is_worth_it) else { return Ok(()) };
    let (mut kept, mut places) =
        (KeptTrace { start: start.to_string(), ..KeptTrace::default() }, FxHashMap::default());
    for (&line, steps) in &trace.lines {
        for step in steps {
            let order = step.order.saturating_sub(first_order);
            let commit = *places.entry((step.commit, order)).or_insert_with(|| {
                kept.commits.push((step.commit.to_string(), order));
                kept.commits.len() - 1
            });
            let change =
                step.change.as_deref().cloned().map(|LineChange { kind, path, line, before, after }| {
                    let place =
                        kept.paths.iter().position(|known| known == path.as_bytes()).unwrap_or_else(|| {
                            kept.paths.push(path.as_bytes().to_vec());
                            kept.paths.len() - 1
                        });
                    (kind, place, line, before, after)
                });
            kept.lines.entry(line).or_default().push((commit, step.effect, change));
        }
    }
    let (name, stamp) = key(repo, path);
    repo.index()?.note_down(&name, stamp, &kept);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::{Reach, trace_lines};
    use super::*;
    use crate::fixture::Fixture;
    use crate::history::uncommitted::head_file;

    #[test]
    fn a_walk_that_goes_on_from_a_kept_trace_finds_the_same_with_less_work() {
        let (mut fixture, mut rng, path) =
            (Fixture::new(), fastrand::Rng::with_seed(7), RepoPath::from_bytes("a.py"));
        let mut lines: Vec<String> = (0..12).map(|at| format!("limit_{at} = compute({at}, 100)")).collect();
        let mut change = |fixture: &mut Fixture, number: usize| {
            let at = rng.usize(..lines.len());
            match number % 4 {
                0 => lines.insert(at, format!("extra_{number} = fetch({number})")),
                1 => lines[at] = lines[at].replace(" = ", "  =  "),
                _ => lines[at] += &format!(" + {number}"),
            }
            fixture.commit(&format!("Change {number}"), &[("a.py", &(lines.join("\n") + "\n"))]);
        };
        let walk = |repo: &Repo| {
            let file = head_file(repo, &path).unwrap().unwrap();
            trace_lines(repo, file.clone(), 0..file.source.line_count(), Vec::new(), Reach::WHOLE).unwrap()
        };
        let told = |trace: &Trace| {
            let step = |step: &Step| format!("{} {:?} {:?}", step.commit, step.effect, step.change);
            let lines =
                trace.lines.iter().map(|(line, steps)| (*line, steps.iter().map(step).collect::<Vec<_>>()));
            lines.collect::<std::collections::BTreeMap<_, _>>()
        };
        (0..20).for_each(|number| change(&mut fixture, number));
        for number in 20..24 {
            let repo = fixture.repo();
            keep_trace(&repo, &path, &Trace { work: WORTH_KEEPING, ..walk(&repo) }).unwrap();
            change(&mut fixture, number);
            let repo = fixture.repo();
            let carried = walk(&repo);
            repo.index().unwrap().note_down(&key(&repo, &path).0, 0, &());
            let anew = walk(&repo);
            assert_eq!(told(&carried), told(&anew));
            assert!(
                carried.goes_on_from_kept && carried.work < anew.work / 2,
                "{} of {}",
                carried.work,
                anew.work
            );
        }
    }
}
