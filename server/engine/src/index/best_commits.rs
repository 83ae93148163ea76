//! The commits whose messages match a query best, by BM25. The rankings of files and of commits share them.

use std::cell::OnceCell;
use std::sync::Arc;

use postil_git::Oid;
use rusqlite::{Connection, OptionalExtension};

use super::Index;
use super::postings::Postings;
use super::search::{CommitText, Terms};
use crate::base::Result;
use crate::worktree::once;

pub(crate) const BEST_COMMITS: usize = 400;
const MERGE_WORTH: f32 = 0.85;
/// How many commits a row of `message_lengths` is for.
const PAGE: u32 = 1024;

pub(crate) struct BestCommit {
    pub id: u32,
    pub oid: Oid,
    pub rank: i64,
    /// Zero for a merge.
    pub files: u32,
    pub score: f32,
}

/// Of one query in one repository. They are found when they are first needed.
pub(crate) struct BestCommits {
    terms: Vec<String>,
    found: OnceCell<Vec<BestCommit>>,
}

impl BestCommits {
    pub(crate) fn of(terms: &Terms) -> Self {
        Self { terms: terms.iter().map(|&term| term.to_owned()).collect(), found: OnceCell::new() }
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
        let described = |(id, score)| {
            Ok(index.commit_at(id)?.map(|(oid, rank, files)| BestCommit { id, oid, rank, files, score }))
        };
        once(&self.found, || {
            self.scored(index)?.into_iter().filter_map(|own| described(own).transpose()).collect()
        })
    }

    /// Row ids and scores, best first.
    fn scored(&self, index: &Index) -> Result<Vec<(u32, f32)>> {
        let lengths = index.message_lengths()?;
        let mut scores = vec![0.0; lengths.len()];
        for term in &self.terms {
            let postings = index.commits_with(term)?;
            for &hits in postings.hits.iter().take_while(|hits| (hits.row as usize) < lengths.len()) {
                scores[hits.row as usize] += postings.bm25(hits, lengths[hits.row as usize].into());
            }
        }
        let mut scored: Vec<(u32, f32)> = (0..).zip(scores).filter(|&(_, score)| score > 0.0).collect();
        let best_first = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if scored.len() > BEST_COMMITS {
            scored.select_nth_unstable_by(BEST_COMMITS, best_first);
            scored.truncate(BEST_COMMITS);
        }
        scored.sort_unstable_by(best_first);
        Ok(scored)
    }
}

impl Index {
    /// A search asks several times: first to weigh its words.
    pub(super) fn commits_with(&self, term: &str) -> Result<Arc<Postings>> {
        if let Some(known) = self.commit_postings.borrow().get(term) {
            return Ok(Arc::clone(known));
        }
        let (table, subject_weight) = CommitText::Message.table();
        let found = Arc::new(self.postings(table, term, subject_weight)?);
        self.commit_postings.borrow_mut().insert(term.to_owned(), Arc::clone(&found));
        Ok(found)
    }

    /// By row id.
    fn message_lengths(&self) -> Result<Vec<u16>> {
        let mut lengths = Vec::new();
        self.rows("SELECT page, lengths FROM message_lengths ORDER BY page", [], |row| {
            lengths.resize((row.get::<_, u32>(0)? * PAGE) as usize, 0);
            lengths
                .extend(row.get_ref(1)?.as_blob()?.as_chunks().0.iter().map(|&own| u16::from_le_bytes(own)));
            Ok(())
        })?;
        Ok(lengths)
    }
}

/// For row ids in order, each with the number of words in its message.
pub(super) fn write_lengths(db: &Connection, lengths: &[(u32, usize)]) -> rusqlite::Result<()> {
    for run in lengths.chunk_by(|a, b| a.0 / PAGE == b.0 / PAGE) {
        let page = run[0].0 / PAGE;
        let known =
            db.query_row("SELECT lengths FROM message_lengths WHERE page = ?", [page], |row| row.get(0));
        let mut packed: Vec<u8> = known.optional()?.unwrap_or_default();
        packed.resize(PAGE as usize * size_of::<u16>(), 0);
        for &(id, words) in run {
            packed.as_chunks_mut().0[(id % PAGE) as usize] =
                u16::try_from(words).unwrap_or(u16::MAX).to_le_bytes();
        }
        db.execute("INSERT OR REPLACE INTO message_lengths VALUES (?, ?)", (page, packed))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_are_those_that_sqlite_finds() {
        let words = [("fix", 0.2), ("test", 0.2), ("parser", 0.05), ("walrus", 0.002)];
        let (index, mut rng) = (Index::empty("").unwrap(), fastrand::Rng::with_seed(1));
        let transaction = index.db.unchecked_transaction().unwrap();
        let mut write = |id: u32| {
            let subject: Vec<&str> =
                words.iter().filter(|word| rng.f32() < word.1).map(|word| word.0).collect();
            let length = rng.usize(..60);
            transaction
                .execute("INSERT INTO commit_text VALUES (?, ?)", [subject.join(" "), "more ".repeat(length)])
                .unwrap();
            (id, subject.len() + length)
        };
        // The second batch begins within a page.
        for batch in [1..1500, 1500..3000] {
            write_lengths(&transaction, &Vec::from_iter(batch.map(&mut write))).unwrap();
        }
        transaction.commit().unwrap();
        let sql =
            "SELECT -bm25(commit_text, 4.0, 1.0) AS score FROM commit_text(?) ORDER BY score DESC LIMIT 400";
        for query in ["fix test", "fix test walrus", "parser walrus", "narwhal"] {
            let ours = BestCommits::of(&query.split(' ').collect()).scored(&index).unwrap();
            let theirs: Vec<f32> = index.rows(sql, [query.replace(' ', " OR ")], |row| row.get(0)).unwrap();
            assert_eq!(ours.len(), theirs.len(), "{query}");
            assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours.1 - theirs).abs() < 1e-3), "{query}");
        }
    }
}
