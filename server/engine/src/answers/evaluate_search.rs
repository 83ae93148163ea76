//! Scores file search on a repository's own history: index the past, then ask for each later change by its subject.

use postil_git::{Oid, RepoPath};
use serde::Serialize;

use super::replay::{Replay, is_source, replay_history};
use crate::base::{Result, text};
use crate::index::{BestCommits, CodeIndex, Progress, Repo};
use crate::search::{FileSignals, Query, Selection, load_dictionary, rank_files};

const MAX_SAMPLED: usize = 150;

#[derive(Debug, Serialize)]
pub struct Evaluation {
    /// The last commit that the index was shown.
    pub cut: Oid,
    pub changes: usize,
    /// The share of changes for which a file that they touched was among the first five.
    pub hit_at_5: f32,
    /// The same, ranking by content alone.
    pub content_only_hit_at_5: f32,
    /// For fitting weights: each change's best candidates, and whether it touched them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Vec<(bool, FileSignals)>>,
}

pub(crate) fn evaluate_search(repo: &Repo, with_samples: bool, progress: Progress) -> Result<Evaluation> {
    let Replay { past, cases, .. } = &replay_history(repo, progress)?;
    let code = CodeIndex::as_it_stands(past);
    let dictionary = load_dictionary(&repo.engine, |warning| repo.warn(warning))?;
    let (mut hits, mut content_hits, mut samples) = (0, 0, Vec::new());
    for (done, case) in cases.iter().enumerate() {
        progress("changes", done, cases.len());
        let query = Query::parse(&text::clip(&case.subject, 1000), &dictionary)?;
        let ranked = if query.is_empty() {
            Vec::new()
        } else {
            let selection = Selection { keeps: &|own| is_source(&own.path), located: 0 };
            rank_files(&code, &query, &BestCommits::of(&query.terms()), selection)?
        };
        let mut marked: Vec<(bool, FileSignals)> =
            ranked.into_iter().map(|file| (case.files.contains(&file.document.path), file.signals)).collect();
        let is_hit = |marked: &[(bool, FileSignals)]| {
            u32::from(marked.iter().take(5).any(|(was_changed, _)| *was_changed))
        };
        hits += is_hit(&marked);
        if with_samples {
            samples.push(marked.iter().take(MAX_SAMPLED).cloned().collect());
        }
        marked.sort_by(|a, b| b.1.content.total_cmp(&a.1.content));
        content_hits += is_hit(&marked);
    }
    let share = |count: u32| count as f32 / cases.len() as f32;
    Ok(Evaluation {
        cut: past.head()?.id,
        changes: cases.len(),
        hit_at_5: share(hits),
        content_only_hit_at_5: share(content_hits),
        samples,
    })
}

/// For fitting weights: a report's best candidates.
pub(crate) fn sample_report(code: &CodeIndex, report: &str) -> Result<Vec<(RepoPath, FileSignals)>> {
    let query = Query::parse(report, &Vec::new())?;
    let ranked = rank_files(code, &query, &BestCommits::of(&query.terms()), Selection::ALL)?;
    Ok(ranked.into_iter().take(4 * MAX_SAMPLED).map(|file| (file.document.path, file.signals)).collect())
}
