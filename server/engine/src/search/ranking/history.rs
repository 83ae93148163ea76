//! Signals from history: what similar commits changed and what is active.

use rustc_hash::FxHashMap;

use super::{Files, Ranked, scale};
use crate::base::Result;
use crate::index::{BEST_COMMITS, BestCommit, BestCommits, CommitRow, Repo, memo};

/// How many of the best-matching past commits vote for their files.
const VOTERS: usize = BEST_COMMITS / 2;
/// Recency is counted in commits back from HEAD, so a project that has paused ranks as it did when active.
const RECENT_COMMITS: usize = 1500;

/// Commits that have the query's words, best first, each with a vote from 0 to 1.
pub(crate) fn voters_for<'a>(repo: &Repo, best: &'a BestCommits) -> Result<Vec<(&'a BestCommit, f32)>> {
    let (index, lineage, bulk) =
        (repo.index()?, repo.index()?.lineage()?, repo.settings.history.bulk_commit_files);
    let may_vote = |own: &&BestCommit| lineage.reaches(own.id) && (1..=bulk).contains(&own.files);
    let voters: Vec<&BestCommit> = best.get(index)?.iter().filter(may_vote).take(VOTERS).collect();
    Ok(voters.iter().map(|&own| (own, (own.score / voters[0].score).powi(3))).collect())
}

/// Commits with the query's words vote for the files they touched, and the latest commits for theirs.
#[tracing::instrument(name = "history", level = "debug", skip_all)]
pub(super) fn add(
    repo: &Repo,
    best: &BestCommits,
    Files { all: files, by_path, .. }: &mut Files,
) -> Result<()> {
    let files_of = |commit: u32, rank: i64| -> Result<Vec<usize>> {
        Ok(repo
            .index()?
            .present_paths(commit, rank)?
            .iter()
            .filter_map(|path| by_path.get(path).copied())
            .collect())
    };
    let (recent, activity) = memo(repo, "activity", || {
        let mut recent =
            repo.index()?.ordinary_commits(repo.settings.history.bulk_commit_files, 2 * RECENT_COMMITS)?;
        recent.truncate(RECENT_COMMITS);
        let mut activity: FxHashMap<u32, [f32; 3]> = FxHashMap::default();
        for (age, &CommitRow { id, rank, files, is_fix, .. }) in recent.iter().enumerate() {
            let size = files as f32;
            for path in repo.index()?.present_paths(id, rank)? {
                let [short, long, fixes] = activity.entry(path).or_default();
                *short += 0.5_f32.powf(age as f32 / 30.0) / size.sqrt();
                *long += 0.5_f32.powf(age as f32 / 400.0) / size.sqrt();
                *fixes += f32::from(is_fix) / size;
            }
        }
        Ok((recent.into_iter().map(|commit| commit.rank).collect::<Vec<i64>>(), activity))
    })?;
    for (&at, [short, long, fixes]) in
        activity.into_iter().filter_map(|(path, both)| Some((by_path.get(&path)?, both)))
    {
        (files[at].signals.activity_short, files[at].signals.activity_long) = (short, long);
        files[at].signals.fixes = fixes.ln_1p();
    }

    // Read first, since the commits may still be on their way.
    repo.index()?.renames()?;
    for (&BestCommit { id, rank, files: size, .. }, fit) in voters_for(repo, best)? {
        let vote = fit / (size as f32).sqrt();
        let age = recent.partition_point(|&other| other > rank);
        for at in files_of(id, rank)? {
            let signals = &mut files[at].signals;
            signals.past_sum += vote;
            signals.past_recent += vote * 0.5_f32.powf(age as f32 / 200.0);
        }
    }
    for Ranked { signals, .. } in files.iter_mut() {
        signals.past_share = (signals.past_recent / (1.0 + signals.activity_long)).sqrt();
        (signals.past_sum, signals.past_recent) = (signals.past_sum.sqrt(), signals.past_recent.sqrt());
        (signals.activity_short, signals.activity_long) =
            (signals.activity_short.ln_1p(), (4.0 * signals.activity_long).ln_1p());
    }
    scale(files, |s| &mut s.past_sum);
    scale(files, |s| &mut s.past_recent);
    Ok(())
}
