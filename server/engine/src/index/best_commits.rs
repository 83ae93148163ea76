//! The commits that match a query best. BM25 costs a microsecond for each commit that has one of the words, so
//! files and commits share one pass, which a long history gets a thread for.

use std::cell::{Cell, OnceCell};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use postil_git::Oid;

use super::Index;
use super::repo::Repo;
use super::search::{Terms, phrase};
use crate::base::Result;
use crate::worktree::once;

pub(crate) const BEST_COMMITS: usize = 400;
/// Below this, opening a second connection costs as much as it saves.
const MANY_COMMITS: usize = 10_000;
/// A word is common when this many commits have it.
const COMMON: usize = 2_000;
const MERGE_WORTH: f32 = 0.85;

/// Row ids and scores, best first.
type Scored = Vec<(u32, f32)>;

pub(crate) struct BestCommit {
    pub id: u32,
    pub oid: Oid,
    pub rank: i64,
    /// None for a merge.
    pub files: u32,
    pub score: f32,
}

/// One query's pass over one repository. It is made when it is first needed, unless it was started ahead.
pub(crate) struct BestCommits {
    phrases: Vec<String>,
    running: Cell<Option<Receiver<Vec<BestCommit>>>>,
    found: OnceCell<Vec<BestCommit>>,
}

impl BestCommits {
    pub(crate) fn of(terms: &Terms) -> Self {
        Self {
            phrases: terms.iter().map(|term| phrase(term)).collect(),
            running: Cell::default(),
            found: OnceCell::new(),
        }
    }

    pub(crate) fn started(terms: &Terms, repo: &Repo) -> Result<Self> {
        let (this, commits) = (Self::of(terms), repo.index()?.indexed_commits()?);
        if commits >= MANY_COMMITS {
            let (path, phrases) = (repo.index_file.clone(), this.phrases.clone());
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
            found.map_or_else(|| described(index, score(index, &self.phrases, None)?), Ok)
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

/// The best of the commits that have any of the phrases, and match `among` too.
fn score(index: &Index, phrases: &[String], among: Option<&str>) -> Result<Scored> {
    let (filter, values) = match among {
        Some(among) => {
            ("AND +rowid IN (SELECT rowid FROM commit_text(?))", vec![phrases.join(" OR "), among.into()])
        }
        None => ("", vec![phrases.join(" OR ")]),
    };
    let sql = format!(
        "SELECT rowid, -bm25(commit_text, 4.0, 1.0) AS score FROM commit_text WHERE commit_text MATCH ? {filter}
         ORDER BY score DESC, rowid LIMIT {BEST_COMMITS}"
    );
    index.rows(&sql, rusqlite::params_from_iter(values), |row| Ok((row.get(0)?, row.get(1)?)))
}

/// The same as [`score`], but passes over the commits that have just one common word, if those cannot be among
/// the best. One word gives at most its rarity times `k1 + 1`, however often it is said.
fn score_sparingly(index: &Index, phrases: &[String], commits: usize) -> Result<Scored> {
    const MOST_PER_RARITY: f32 = 2.2;
    const MAX_COMMON: usize = 6;
    let mut holders = Vec::new();
    for phrase in phrases {
        let count = index.row("SELECT count(*) FROM commit_text(?)", [phrase], |row| row.get::<_, u32>(0))?;
        holders.push((phrase, count.unwrap_or(0) as usize));
    }
    let (rare, common): (Vec<_>, Vec<_>) = holders.into_iter().partition(|&(_, count)| count < COMMON);
    let may_fill = common.len() > 1 || rare.iter().map(|&(_, count)| count).sum::<usize>() >= BEST_COMMITS;
    let Some(fewest) = common
        .iter()
        .map(|&(_, count)| count as f32)
        .reduce(f32::min)
        .filter(|_| may_fill && common.len() <= MAX_COMMON)
    else {
        return score(index, phrases, None);
    };
    let pairs = common.iter().enumerate().flat_map(|(at, (first, _))| {
        common[at + 1..].iter().map(move |(second, _)| format!("({first} AND {second})"))
    });
    let among: Vec<String> = rare.iter().map(|&(phrase, _)| phrase.clone()).chain(pairs).collect();
    let best = score(index, phrases, Some(&among.join(" OR ")))?;
    let most_alone = MOST_PER_RARITY * ((commits as f32 - fewest + 0.5) / (fewest + 0.5)).ln().max(0.001);
    match best.get(BEST_COMMITS - 1) {
        Some(&(_, last)) if last > most_alone => Ok(best),
        _ => score(index, phrases, None),
    }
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
        for query in ["fix test", "fix the", "fix test walrus", "the parser", "the walrus", "parser walrus"] {
            let phrases: Vec<String> = query.split(' ').map(String::from).collect();
            let sparing = score_sparingly(&index, &phrases, COMMITS).unwrap();
            assert_eq!(sparing, score(&index, &phrases, None).unwrap(), "{query}");
        }
    }
}
