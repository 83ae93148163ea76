//! Scores `impact` on a repository's own history: index the past, then give one file of each later change.

use std::collections::BTreeSet;

use postil_git::{Oid, RepoPath};
use serde::Serialize;

use super::edits::edit_between;
use super::model::{Mode, SIGNALS, Signal};
use super::ranker::{Given, Ranker};
use crate::answers::replay::{Case, Replay, is_source, replay_history};
use crate::base::{Result, text};
use crate::graph::Focus;
use crate::history::RecentChanges;
use crate::index::{CodeIndex, Progress, Repo};
use crate::worktree::Version;

const MAX_SAMPLED: usize = 50;
/// Each of these files of a change makes a sample; only the first is scored.
const MAX_GIVEN: usize = 3;

/// Each figure is the share of changes for which another of their source files was among the first five.
#[derive(Debug, Serialize)]
pub struct ImpactEvaluation {
    /// The last commit that the index was shown.
    pub cut: Oid,
    pub changes: usize,
    pub hit_at_5: f32,
    pub with_intent_hit_at_5: f32,
    pub with_diff_hit_at_5: f32,
    pub with_both_hit_at_5: f32,
    pub co_change_only_hit_at_5: f32,
    /// For fitting weights.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Sample>,
}

/// One file of one change, and the best candidates for it.
#[derive(Debug, Serialize)]
pub struct Sample {
    commit: Oid,
    given: RepoPath,
    /// Each one's path, whether it changed, whether it has a reason to be listed, and its signals.
    candidates: Vec<(RepoPath, bool, bool, Vec<f32>)>,
}

pub(crate) fn evaluate_impact(
    repo: &Repo,
    with_samples: bool,
    progress: Progress,
) -> Result<ImpactEvaluation> {
    let Replay { past, cases, .. } = &replay_history(repo, progress)?;
    // Sessions belong to the present, and would give the answers away.
    let code = CodeIndex::as_it_stands(past);
    let ranker = Ranker::new(&code, RecentChanges::read(past)?, Focus::default())?;
    let modes = [(false, false), (true, false), (false, true), (true, true)]
        .map(|(has_intent, has_edit)| Mode { has_intent, has_edit });
    let (mut hits, mut samples) = ([0_u32; 5], Vec::new());
    for (done, case) in cases.iter().enumerate() {
        progress("changes", done, cases.len());
        let mut sources: Vec<&RepoPath> = case.files.iter().filter(|path| is_source(path)).collect();
        sources.sort();
        let chosen = case.commit.as_bytes().first_chunk().map_or(0, |bytes| u32::from_be_bytes(*bytes))
            as usize
            % sources.len();
        sources.rotate_left(chosen);
        let intent = ranker.intent(&text::clip(&case.subject, 1000))?;
        for (nth, path) in sources.into_iter().take(if with_samples { MAX_GIVEN } else { 1 }).enumerate() {
            let given = given_file(past, case, path)?;
            let ranking = ranker.rank(Some(&given), intent.as_ref())?;
            let has_changed = |at: usize| case.files.contains(ranker.path(at));
            let orders =
                modes.map(|mode| ranking.in_order(mode).into_iter().map(|(_, at)| at).collect::<Vec<_>>());
            let mut by_count: Vec<usize> = orders[0]
                .iter()
                .copied()
                .filter(|&at| ranking.signals[at][Signal::TogetherCount] > 0.0)
                .collect();
            by_count.sort_by(|&a, &b| {
                ranking.signals[b][Signal::TogetherCount]
                    .total_cmp(&ranking.signals[a][Signal::TogetherCount])
                    .then(a.cmp(&b))
            });
            for (hits, order) in hits.iter_mut().zip(orders.iter().chain([&by_count])) {
                let listed = order
                    .iter()
                    .copied()
                    .filter(|&at| is_source(ranker.path(at)) && !ranking.reasons(at, false).is_empty());
                *hits += u32::from(nth == 0 && listed.take(5).any(has_changed));
            }
            if with_samples {
                let best = orders.iter().flat_map(|order| order.iter().take(MAX_SAMPLED));
                let sampled: BTreeSet<usize> = best.copied().collect();
                let candidate = |at: usize| {
                    (
                        ranker.path(at).clone(),
                        has_changed(at),
                        !ranking.reasons(at, false).is_empty(),
                        ranking.signals[at].0.to_vec(),
                    )
                };
                samples.push(Sample {
                    commit: case.commit,
                    given: path.clone(),
                    candidates: sampled.into_iter().map(candidate).collect(),
                });
            }
        }
    }
    let [alone, with_intent, with_diff, with_both, co_change] =
        hits.map(|count| count as f32 / cases.len() as f32);
    Ok(ImpactEvaluation {
        cut: past.head()?.id,
        changes: cases.len(),
        hit_at_5: alone,
        with_intent_hit_at_5: with_intent,
        with_diff_hit_at_5: with_diff,
        with_both_hit_at_5: with_both,
        co_change_only_hit_at_5: co_change,
        signals: SIGNALS.iter().filter(|_| with_samples).map(|signal| format!("{signal:?}")).collect(),
        samples,
    })
}

/// One file of a later change, with that change's diff of it.
fn given_file(repo: &Repo, case: &Case, path: &RepoPath) -> Result<Given> {
    let commit = repo.reader.header(case.commit)?;
    let old = repo
        .reader
        .parent_tree(&commit)?
        .map(|tree| repo.read(Version::Tree(tree), path))
        .transpose()?
        .flatten();
    let versions = old.zip(repo.read(Version::Tree(commit.tree), path)?);
    Ok(Given {
        path: path.clone(),
        edit: versions.map(|(old, new)| edit_between(repo, path, &old, &new)).transpose()?.flatten(),
    })
}
