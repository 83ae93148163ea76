//! Scores file search on a repository's own history: index the past, then ask for each later change by its subject.

use std::collections::BTreeSet;

use postil_git::{CommitHeader, Oid, RepoPath};
use postil_syntax::Language;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::query::Query;
use super::ranking::Signals;
use crate::{Error, Progress, Repo, Result, SyncMode};

const CHANGES: usize = 150;
const MIN_CHANGES: usize = 5;
const MAX_FILES: usize = 10;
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
    pub samples: Vec<Vec<(bool, Signals)>>,
}

struct Case {
    subject: String,
    files: BTreeSet<RepoPath>,
}

fn is_source(path: &RepoPath) -> bool {
    Language::of(path.file_name()).is_code()
}

impl Repo {
    pub fn evaluate_search(&self, with_samples: bool, progress: Progress) -> Result<Evaluation> {
        let (cut, cases) = self.later_changes()?;
        let folder = tempfile::tempdir_in(self.engine.data().path())
            .map_err(postil_memory::Error::io("write in", self.engine.data().path()))?;
        let mut past = self.engine.open(self.root(), self.caller)?;
        (past.head, past.replay_index) = (Some(cut.clone()), Some(folder.path().join("replay.db")));
        past.sync(SyncMode::Full, progress)?;
        past.sync_code(SyncMode::Full, progress)?;

        let dictionary = self.engine.dictionary(|warning| self.warn(warning))?;
        let (mut hits, mut content_hits, mut samples) = (0, 0, Vec::new());
        for (done, case) in cases.iter().enumerate() {
            progress("changes", done, cases.len());
            let query = Query::parse(&crate::text::clip(&case.subject, 1000), &dictionary)?;
            let ranked = if query.is_empty() { Vec::new() } else { past.rank_files(&query)? };
            let sources = ranked.into_iter().filter(|file| is_source(&file.document.path));
            let mut marked: Vec<(bool, Signals)> =
                sources.map(|file| (case.files.contains(&file.document.path), file.signals)).collect();
            let is_hit = |marked: &[(bool, Signals)]| {
                u32::from(marked.iter().take(5).any(|(was_changed, _)| *was_changed))
            };
            hits += is_hit(&marked);
            samples.extend(with_samples.then(|| marked.iter().take(MAX_SAMPLED).cloned().collect()));
            marked.sort_by(|a, b| b.1.content.total_cmp(&a.1.content));
            content_hits += is_hit(&marked);
        }
        let share = |count: u32| count as f32 / cases.len() as f32;
        Ok(Evaluation {
            cut: cut.id,
            changes: cases.len(),
            hit_at_5: share(hits),
            content_only_hit_at_5: share(content_hits),
            samples,
        })
    }

    /// A commit on HEAD's first-parent line, and the changes after it to two or more source files that it has.
    fn later_changes(&self) -> Result<(CommitHeader, Vec<Case>)> {
        let mut mainline = vec![self.head()?.clone()];
        while let Some(&parent) = mainline[mainline.len() - 1].parents.first() {
            mainline.push(self.reader.header(parent)?);
        }
        let positions: rustc_hash::FxHashMap<Oid, usize> =
            mainline.iter().enumerate().map(|(at, commit)| (commit.id, at)).collect();
        // At least half of history is kept to learn from.
        let mut changes: Vec<(usize, Oid, BTreeSet<RepoPath>)> = Vec::new();
        let sql = "SELECT id, oid FROM commits WHERE files >= 2 ORDER BY rank DESC";
        for (id, oid) in
            self.index()?.rows(sql, [], |row| Ok((row.get::<_, u32>(0)?, crate::index::oid_at(row, 1)?)))?
        {
            let landed = self.merges_of(oid)?.pop().unwrap_or(oid);
            let Some(&position) = positions.get(&landed).filter(|&&at| at < mainline.len() / 2) else {
                continue;
            };
            let paths = self.index()?.rows(
                "SELECT p.path FROM changes x JOIN paths p ON p.id = x.path_id WHERE x.commit_id = ?",
                [id],
                |row| crate::index::path_at(row, 0),
            )?;
            let files: BTreeSet<RepoPath> = paths.into_iter().filter(is_source).collect();
            changes.extend((2..=MAX_FILES).contains(&files.len()).then_some((position, oid, files)));
            if changes.len() == CHANGES {
                break;
            }
        }
        let cut = mainline[changes.iter().map(|(position, ..)| position + 1).max().unwrap_or(0)].clone();
        let known: FxHashSet<RepoPath> =
            self.reader.diff(None, Some(cut.tree))?.into_iter().map(|file| file.path).collect();
        let mut cases = Vec::new();
        for (_, oid, mut files) in changes {
            files.retain(|path| known.contains(path));
            if files.len() >= 2 {
                cases.push(Case { subject: self.reader.commit(oid)?.message.subject, files });
            }
        }
        if cases.len() < MIN_CHANGES {
            return Err(Error::request(format!(
                "history is too short to score: it takes {MIN_CHANGES} recent commits that each changed several source files"
            )));
        }
        Ok((cut, cases))
    }
}
