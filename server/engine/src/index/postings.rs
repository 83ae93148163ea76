//! Which rows of a text table have a word and how often, and BM25 from that.
//!
//! FTS5's own `bm25` looks each row's length up in a table, and counts the rows of each word again for every query.
//! For common words that is slow. We keep the lengths where they are read anyway, so one pass is enough.

mod function;

pub(super) use self::function::register;
use super::Index;
use super::search::phrase;
use super::write_code::unpacked;
use crate::base::Result;

/// As in FTS5.
const K1: f32 = 1.2;
const B: f32 = 0.75;

#[derive(Default)]
pub(crate) struct Postings {
    /// In the order of their rows.
    pub hits: Vec<Hits>,
    rarity: f32,
    usual_length: f32,
}

/// How often one row has the word.
#[derive(Clone, Copy)]
pub(crate) struct Hits {
    pub row: u32,
    pub count: f32,
}

impl Postings {
    /// For a row of `length` words.
    pub(crate) fn bm25(&self, Hits { count, .. }: Hits, length: u32) -> f32 {
        self.rarity * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length as f32 / self.usual_length))
    }
}

impl Index {
    /// A word in the table's first column counts `first_weight` times.
    pub(super) fn postings(&self, table: &str, term: &str, first_weight: u32) -> Result<Postings> {
        let read = |row: &rusqlite::Row| {
            let mut numbers = unpacked(row.get_ref(0)?.as_blob()?);
            let (rows, usual_length) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
            let hit = || Some(Hits { row: numbers.next()?, count: numbers.next()? as f32 });
            let hits: Vec<Hits> = std::iter::from_fn(hit).collect();
            let rarity = ((rows as f32 - hits.len() as f32 + 0.5) / (hits.len() as f32 + 0.5)).ln().max(1e-6);
            Ok(Postings { hits, rarity, usual_length: f32::from_bits(usual_length) })
        };
        let sql = format!("SELECT postings({table}, ?) FROM {table}(?) LIMIT 1");
        Ok(self.row(&sql, (first_weight, phrase(term)), read)?.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_those_of_sqlite() {
        let (index, mut rng) = (Index::empty("").unwrap(), fastrand::Rng::with_seed(1));
        let mut text = |most: usize| {
            let word = |_| ["fix ", "the ", "the ", "the ", "parser ", "解析 ", "解 "][rng.usize(..7)];
            (0..most).map(word).collect::<String>()
        };
        let mut lengths = vec![0];
        for row in 0..300 {
            let (subject, body) = (text(row % 3), text(row % 5));
            lengths.push((row % 3 + row % 5) as u32);
            index.db.execute("INSERT INTO commit_text VALUES (?, ?)", [subject, body]).unwrap();
        }
        index.db.execute("DELETE FROM commit_text WHERE rowid % 7 = 0", []).unwrap();
        for term in ["fix", "the", "解", "walrus"] {
            let sql = "SELECT rowid, -bm25(commit_text, 4.0, 1.0) FROM commit_text(?)";
            let theirs: Vec<(u32, f32)> = index.rows(sql, [phrase(term)], |row| row.try_into()).unwrap();
            let ours = index.postings("commit_text", term, 4).unwrap();
            assert_eq!((ours.hits.len(), theirs.is_empty()), (theirs.len(), term == "walrus"));
            for (&hits, (row, score)) in ours.hits.iter().zip(theirs) {
                assert_eq!(hits.row, row);
                assert!(
                    (ours.bm25(hits, lengths[row as usize]) / score - 1.0).abs() < 1e-3,
                    "{term} in {row}"
                );
            }
        }
    }
}
