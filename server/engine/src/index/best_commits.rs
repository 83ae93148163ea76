//! The commits that match a query best. BM25 costs a microsecond for each commit that has one of the words, so
//! files and commits share one pass, which a long history gets a thread for.

use std::cell::{Cell, OnceCell};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use postil_git::Oid;
use rustc_hash::FxHashSet;

use super::Index;
use super::repo::Repo;
use super::search::{Terms, phrase};
use crate::base::Result;
use crate::worktree::once;

pub(crate) const BEST_COMMITS: usize = 400;
/// Below this, opening a second connection costs as much as it saves.
const MANY_COMMITS: usize = 10_000;
/// A word is common when this many commits have it.
const COMMON: u32 = 2_000;
const MERGE_WORTH: f32 = 0.85;

/// Row ids and scores, best first.
type Scored = Vec<(u32, f32)>;

pub(crate) struct BestCommit {
    pub id: u32,
    pub oid: Oid,
    pub rank: i64,
    /// Zero for a merge.
    pub files: u32,
    pub score: f32,
}

/// One query's pass over one repository. It is made when it is first needed, unless it was started ahead.
pub(crate) struct BestCommits {
    terms: Vec<String>,
    running: Cell<Option<Receiver<Vec<BestCommit>>>>,
    found: OnceCell<Vec<BestCommit>>,
}

impl BestCommits {
    pub(crate) fn of(terms: &Terms) -> Self {
        Self {
            terms: terms.iter().map(|&term| term.to_owned()).collect(),
            running: Cell::default(),
            found: OnceCell::new(),
        }
    }

    pub(crate) fn started(terms: &Terms, repo: &Repo) -> Result<Self> {
        let (this, commits) = (Self::of(terms), repo.index()?.indexed_commits()?);
        if commits >= MANY_COMMITS {
            let (path, phrases) = (repo.index_file.clone(), this.phrases(repo.index()?)?);
            let (sender, receiver) = mpsc::channel();
            // The result is sent, so that nobody waits for the connection to close.
            std::thread::spawn(move || {
                let index = Index::open(&path, Duration::ZERO, "").ok()?;
                let best = index.at_once(|| described(&index, score_sparingly(&index, &phrases, commits)?));
                sender.send(best.ok()?).ok()
            });
            this.running.set(Some(receiver));
        }
        Ok(this)
    }

    /// With how many commits have each.
    fn phrases(&self, index: &Index) -> Result<Vec<(String, u32)>> {
        self.terms.iter().map(|term| Ok((phrase(term), index.count_commits_with(term)?))).collect()
    }

    /// As [`Index::scored_commits`] gives them. Merges repeat their branches' words in short messages, and would
    /// crowd out the commits themselves.
    pub(crate) fn first(&self, index: &Index, most: usize) -> Result<Vec<(u32, Oid, f32)>> {
        let worth = |own: &BestCommit| own.score * if own.files == 0 { MERGE_WORTH } else { 1.0 };
        let mut best: Vec<&BestCommit> = self.get(index)?.iter().collect();
        best.sort_by(|a, b| worth(b).total_cmp(&worth(a)).then(b.rank.cmp(&a.rank)));
        Ok(best.into_iter().take(most).map(|own| (own.id, own.oid, worth(own))).collect())
    }

    /// Best first.
    pub(crate) fn get(&self, index: &Index) -> Result<&Vec<BestCommit>> {
        once(&self.found, || {
            let found = self.running.take().and_then(|receiver| receiver.recv().ok());
            let here =
                || described(index, score_sparingly(index, &self.phrases(index)?, index.indexed_commits()?)?);
            found.map_or_else(here, Ok)
        })
    }
}

fn described(index: &Index, scored: Scored) -> Result<Vec<BestCommit>> {
    let mut found = Vec::new();
    for (id, score) in scored {
        found.extend(index.commit_at(id)?.map(|(oid, rank, files)| BestCommit {
            id,
            oid,
            rank,
            files,
            score,
        }));
    }
    Ok(found)
}

/// The best of the commits that match an expression.
fn score(index: &Index, expression: &str) -> Result<Scored> {
    let sql = format!(
        "SELECT rowid, -bm25(commit_text, 4.0, 1.0) AS score FROM commit_text WHERE commit_text MATCH ?
         ORDER BY score DESC, rowid LIMIT {BEST_COMMITS}"
    );
    index.rows(&sql, [expression], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// The best of the commits that have any of some phrases, which come with how many do. It passes over those that have
/// just one common word, if they cannot be among the best: one word gives at most its rarity times `k1 + 1`.
fn score_sparingly(index: &Index, phrases: &[(String, u32)], commits: usize) -> Result<Scored> {
    const MOST_PER_RARITY: f32 = 2.2;
    const MAX_COMMON: usize = 4;
    let any_of =
        |phrases: &[&(String, u32)]| phrases.iter().map(|(own, _)| &**own).collect::<Vec<_>>().join(" OR ");
    let mut held: Vec<&(String, u32)> = phrases.iter().filter(|(_, count)| *count > 0).collect();
    held.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let (common, rare) = held.split_at(held.partition_point(|(_, count)| *count >= COMMON));
    let may_fill =
        common.len() > 1 || rare.iter().map(|(_, count)| *count as usize).sum::<usize>() >= BEST_COMMITS;
    if may_fill
        && common.len() <= MAX_COMMON
        && let Some(&&(_, fewest)) = common.last()
    {
        // Each word with any rarer one. A commit has its whole score under its commonest word, and a part under the others.
        let pairs = (0..common.len().min(held.len() - 1))
            .map(|at| format!("{} AND ({})", held[at].0, any_of(&held[at + 1..])));
        let mut best = Scored::new();
        for expression in pairs.chain((!rare.is_empty()).then(|| any_of(rare))) {
            best.extend(score(index, &expression)?);
        }
        best.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut seen = FxHashSet::default();
        best.retain(|&(id, _)| seen.len() < BEST_COMMITS && seen.insert(id));
        let most_alone = MOST_PER_RARITY
            * ((commits as f32 - fewest as f32 + 0.5) / (fewest as f32 + 0.5)).ln().max(0.001);
        if best.get(BEST_COMMITS - 1).is_some_and(|&(_, last)| last > most_alone) {
            return Ok(best);
        }
    }
    if held.is_empty() { Ok(Scored::new()) } else { score(index, &any_of(&held)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passing_over_commits_changes_no_result() {
        const COMMITS: usize = 12_000;
        let words = [("fix", 0.2), ("test", 0.2), ("the", 0.6), ("parser", 0.05), ("walrus", 0.002)];
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let index = Index::open(&folder.path().join("index.db"), Duration::ZERO, "").unwrap();
        let transaction = index.db.unchecked_transaction().unwrap();
        for _ in 0..COMMITS {
            let subject: Vec<&str> =
                words.iter().filter(|word| rng.f32() < word.1).map(|word| word.0).collect();
            let values = [subject.join(" "), "filler ".repeat(rng.usize(..60))];
            transaction
                .prepare_cached("INSERT INTO commit_text VALUES (?, ?)")
                .unwrap()
                .execute(values)
                .unwrap();
        }
        transaction.commit().unwrap();
        for query in [
            "fix test",
            "fix the",
            "fix test walrus",
            "fix test the parser",
            "the parser",
            "the walrus",
            "parser walrus",
            "narwhal",
        ] {
            let counted = |word: &str| (word.to_owned(), index.count_commits_with(word).unwrap());
            let sparing =
                score_sparingly(&index, &Vec::from_iter(query.split(' ').map(counted)), COMMITS).unwrap();
            assert_eq!(sparing, score(&index, &query.replace(' ', " OR ")).unwrap(), "{query}");
        }
    }
}
