//! Reads commits on every core and writes them to the index.

use postil_git::{Change, Commit, Oid, Reader, RepoPath};
use rusqlite::{Connection, OptionalExtension, ToSql, params};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::best_commits::write_lengths;
use super::parallel;
use super::repo::Repo;
use super::search::ROWS_WORTH_MERGING;
use super::sync::{Progress, SyncMode};
use super::walk::NewCommit;
use crate::base::{Result, message, words};

/// Consecutive commits share their trees, so one thread takes many; and a batch is one short transaction.
const BATCH: std::ops::RangeInclusive<usize> = 500..=1500;

struct Record {
    commit: Commit,
    rank: i64,
    changes: Vec<Change>,
    is_fix: bool,
    agent: Option<String>,
    /// The subject and the body, as searchable words.
    words: [String; 2],
    /// Objects that were needed and are not there.
    missing: Vec<Oid>,
}

/// Returns the objects that could not be read.
pub(super) fn write_commits(
    repo: &Repo,
    commits: &[NewCommit],
    mode: SyncMode,
    progress: Progress,
) -> Result<Vec<Oid>> {
    let index = repo.index()?;
    let mut writer = Writer::default();
    let (mut done, mut missing) = (0, Vec::new());
    index.expect_much_writing()?;
    let batch = (commits.len() / 50).clamp(*BATCH.start(), *BATCH.end());
    parallel::batches(repo, mode, commits, batch, read, |records| {
        let transaction = index.db.unchecked_transaction()?;
        let mut lengths = Vec::new();
        for record in &records {
            let length = record.words.iter().map(|text| words::count(text)).sum();
            lengths.push((writer.write(&transaction, record)?, length));
            missing.extend(&record.missing);
        }
        write_lengths(&transaction, &lengths)?;
        transaction.commit()?;
        done += records.len();
        progress("history", done, commits.len());
        Ok(())
    })?;
    if done >= ROWS_WORTH_MERGING {
        index.merge_text(&["commit_text"])?;
    }
    Ok(missing)
}

fn read(reader: &Reader, found: &NewCommit) -> Result<Record> {
    let header = &found.header;
    let diff = || {
        let mut changes = reader.changes_in(header)?;
        let missing = reader.find_renames(&mut changes)?;
        Ok((changes, missing))
    };
    let (changes, missing) =
        match if header.is_boundary || header.parents.len() > 1 { Ok(Default::default()) } else { diff() } {
            Err(postil_git::Error::Missing(id) | postil_git::Error::Damaged(id)) => (Vec::new(), vec![id]),
            outcome => outcome?,
        };
    let commit = reader.commit(header.id)?;
    Ok(Record {
        is_fix: message::is_fix(&commit.message.subject),
        agent: message::agent(&commit),
        words: [
            words::indexed(&commit.message.subject, true),
            words::indexed(&message::searchable_body(&commit.message), false),
        ],
        commit,
        rank: found.rank,
        changes,
        missing,
    })
}

#[derive(Default)]
pub(crate) struct Writer {
    paths: FxHashMap<RepoPath, i64>,
    authors: FxHashMap<(String, String), i64>,
}

impl Writer {
    /// Gives its row id.
    fn write(&mut self, db: &Connection, record: &Record) -> rusqlite::Result<u32> {
        let Commit { header, author, message } = &record.commit;
        let parents: Vec<u8> = header.parents.iter().flat_map(|parent| parent.as_bytes()).copied().collect();
        let id =
            db.prepare_cached("INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?.insert(params![
                header.id.as_bytes(),
                parents,
                record.rank,
                record.changes.len() as i64,
                record.is_fix,
                message::is_revert(message),
                change_key(record),
            ])?;
        let author_id = self.author_id(db, &author.name, &author.email)?;
        db.prepare_cached("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
            id,
            author_id,
            author.time,
            message.subject,
            message.body,
            record.agent
        ])?;
        db.prepare_cached("INSERT INTO commit_text (rowid, subject, body) VALUES (?, ?, ?)")?
            .execute(params![id, record.words[0], record.words[1]])?;
        for (position, trailer) in message.trailers.iter().enumerate() {
            db.prepare_cached("INSERT INTO trailers VALUES (?, ?, ?, ?)")?.execute(params![
                id,
                position as i64,
                trailer.key,
                trailer.value
            ])?;
        }
        for change in &record.changes {
            let from = change.renamed_from.as_ref().map(|path| self.path_id(db, path)).transpose()?;
            let path = self.path_id(db, &change.path)?;
            db.prepare_cached("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?)")?.execute(params![
                id,
                path,
                from,
                from.map(|_| record.rank),
                short_name(change.old) << 31 | short_name(change.new)
            ])?;
        }
        Ok(id as u32)
    }

    pub(crate) fn path_id(&mut self, db: &Connection, path: &RepoPath) -> rusqlite::Result<i64> {
        if let Some(&id) = self.paths.get(path) {
            return Ok(id);
        }
        let sql = ["SELECT id FROM paths WHERE path = ?", "INSERT INTO paths VALUES (NULL, ?)"];
        let id = find_or_insert(db, sql, params![path.as_bytes()])?;
        Ok(*self.paths.entry(path.clone()).or_insert(id))
    }

    fn author_id(&mut self, db: &Connection, name: &str, email: &str) -> rusqlite::Result<i64> {
        let key = (name.to_owned(), email.to_owned());
        if let Some(&id) = self.authors.get(&key) {
            return Ok(id);
        }
        let sql = [
            "SELECT id FROM authors WHERE name = ? AND email = ?",
            "INSERT INTO authors VALUES (NULL, ?, ?)",
        ];
        let id = find_or_insert(db, sql, params![name, email])?;
        Ok(*self.authors.entry(key).or_insert(id))
    }
}

/// Not one upsert: that opens a savepoint, at which FTS5 writes out all it has gathered as yet another tiny segment.
fn find_or_insert(
    db: &Connection,
    [find, insert]: [&str; 2],
    values: &[&dyn ToSql],
) -> rusqlite::Result<i64> {
    match db.prepare_cached(find)?.query_row(values, |row| row.get(0)).optional()? {
        Some(id) => Ok(id),
        None => db.prepare_cached(insert)?.insert(values),
    }
}

/// A cherry-pick keeps its original's author, date and subject, but is committed later: the lowest bit says so.
fn change_key(record: &Record) -> i64 {
    let Commit { header, author, message } = &record.commit;
    let change = xxh3_64(format!("{}\0{}\0{}", author.email, author.time, message.subject).as_bytes());
    (change << 1 | u64::from(header.time != author.time)) as i64
}

/// Zero for no file.
fn short_name(entry: Option<postil_git::Entry>) -> i64 {
    entry.map_or(0, |entry| (xxh3_64(entry.id.as_bytes()) >> 33) as i64)
}
