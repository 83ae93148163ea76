//! Which symbols each commit added, changed or removed. This parses every version of every file, so it
//! runs behind everything else and under a lock of its own.

use std::collections::BTreeMap;

use postil_git::{Entry, Oid, Reader, RepoPath};
use postil_syntax::{Fingerprint, Language, Source, SymbolKind};
use rusqlite::params;
use serde::Serialize;

use super::exclusions::{Exclusions, Verdict};
use super::repo::Repo;
use super::sync::{Progress, SyncMode, indexer_lock};
use super::write_commits::Writer;
use super::{Index, exclusions, oid_at, parallel};
use crate::base::{CodeSettings, Result, words};

const BATCH: usize = 25;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SymbolEdit {
    Added,
    Changed,
    Removed,
}

impl SymbolEdit {
    const ALL: [Self; 3] = [Self::Added, Self::Changed, Self::Removed];

    pub fn as_str(self) -> &'static str {
        ["added", "changed", "removed"][self as usize]
    }
}

impl Index {
    /// What a commit did to each symbol, after the id of the file's path at that time and the symbol's name.
    pub(crate) fn symbol_edits(&self, commit_id: u32) -> Result<Vec<(u32, String, SymbolEdit)>> {
        self.rows(
            "SELECT path_id, name, change FROM symbol_changes WHERE commit_id = ?",
            [commit_id],
            |row| {
                Ok((
                    row.get(0)?,
                    row.get(1)?,
                    SymbolEdit::ALL[usize::from(row.get::<_, u8>(2)?) % SymbolEdit::ALL.len()],
                ))
            },
        )
    }
}

pub(crate) fn is_deepened(repo: &Repo) -> bool {
    unread_commits(repo, 1).is_ok_and(|commits| commits.is_empty())
}

/// Newest first.
fn unread_commits(repo: &Repo, limit: usize) -> Result<Vec<Oid>> {
    let sql = "SELECT oid FROM commits WHERE files > 0 AND id NOT IN (SELECT commit_id FROM deepened) ORDER BY rank DESC LIMIT ?";
    repo.index()?.rows(sql, [i64::try_from(limit).unwrap_or(-1)], |row| oid_at(row, 0))
}

pub(crate) fn deepen(repo: &Repo, progress: Progress) -> Result<usize> {
    deepen_some(repo, SyncMode::Full, usize::MAX, progress)
}

/// Reads the symbols of up to `limit` commits that have not had that done, and returns how many.
#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn deepen_some(repo: &Repo, mode: SyncMode, limit: usize, progress: Progress) -> Result<usize> {
    let Some(_lock) = indexer_lock(repo, "deep", mode, progress)? else { return Ok(0) };
    let (index, commits, settings) = (repo.index()?, unread_commits(repo, limit)?, &repo.settings.code);
    if commits.is_empty() {
        return Ok(0);
    }
    let exclusions =
        Exclusions::of(&repo.reader, &repo.reader.diff(None, Some(repo.head()?.tree))?, settings);
    let (mut writer, mut done) = (Writer::default(), 0);
    let read = |reader: &Reader, &commit: &Oid| match changes(reader, commit, &exclusions, settings) {
        // The history pass has warned of it.
        Err(postil_git::Error::Missing(_) | postil_git::Error::Damaged(_)) => Ok((commit, Vec::new())),
        found => Ok((commit, found?)),
    };
    parallel::batches(repo, mode, &commits, BATCH, read, |batch| {
        let transaction = index.db.unchecked_transaction()?;
        for (commit, changes) in &batch {
            // A sync may have dropped it since we listed it.
            let Some(id) = index.commit_id(*commit)? else { continue };
            transaction.prepare_cached("INSERT OR IGNORE INTO deepened VALUES (?)")?.execute([id])?;
            for (path, name, change) in changes {
                let values = params![id, writer.path_id(&transaction, path)?, name, *change as u8];
                transaction
                    .prepare_cached("INSERT OR IGNORE INTO symbol_changes VALUES (?, ?, ?, ?)")?
                    .execute(values)?;
            }
            let names = |edits: bool| {
                changes
                    .iter()
                    .filter(|(.., change)| (*change == SymbolEdit::Changed) == edits)
                    .map(|(_, name, _)| words::indexed(name, false))
                    .collect::<String>()
            };
            if !changes.is_empty() {
                transaction
                    .prepare_cached(
                        "INSERT INTO change_text (rowid, came_or_went, changed) VALUES (?, ?, ?)",
                    )?
                    .execute(params![id, names(false), names(true)])?;
            }
        }
        done += batch.len();
        progress("symbols", done, commits.len());
        Ok(transaction.commit()?)
    })?;
    Ok(done)
}

fn changes(
    reader: &Reader,
    commit: Oid,
    exclusions: &Exclusions,
    settings: &CodeSettings,
) -> postil_git::Result<Vec<(RepoPath, String, SymbolEdit)>> {
    let header = reader.header(commit)?;
    let mut files = reader.changes_in(&header)?;
    files.retain(|file| {
        Language::of(file.path.file_name()).is_code() && exclusions.judge(&file.path) != Verdict::Out
    });
    reader.find_renames(&mut files)?;
    let mut found = Vec::new();
    for file in files.iter().filter(|file| file.old != file.new) {
        let symbols = |entry: Option<Entry>| {
            let Some(blob) = entry.and_then(Entry::file) else { return Ok(Some(BTreeMap::new())) };
            let source = reader
                .blob_within(blob, settings.max_file_kb as usize * 1024)?
                .map(|bytes| Source::new(file.path.file_name(), bytes));
            let source = source.filter(|source| {
                exclusions::admits(&file.path, source, exclusions.judge(&file.path), settings)
            });
            postil_git::Result::Ok(source.as_ref().map(fingerprints))
        };
        let Some((before, after)) = symbols(file.old)?.zip(symbols(file.new)?) else { continue };
        let is_edited =
            |name: &String| before.get(name).zip(after.get(name)).is_some_and(|(then, now)| then != now);
        for name in after.keys().chain(before.keys().filter(|name| !after.contains_key(*name))) {
            // A class is not said to change because one of its methods did.
            let inner = format!("{name}.");
            let holds_others =
                || after.range(inner.clone()..).next().is_some_and(|(other, _)| other.starts_with(&inner));
            let change = match (before.contains_key(name), after.contains_key(name)) {
                (false, _) => SymbolEdit::Added,
                (_, false) => SymbolEdit::Removed,
                _ if is_edited(name) && !holds_others() => SymbolEdit::Changed,
                _ => continue,
            };
            found.push((file.path.clone(), name.clone(), change));
        }
    }
    Ok(found)
}

fn fingerprints(source: &Source) -> BTreeMap<String, Vec<Fingerprint>> {
    let mut by_name: BTreeMap<String, Vec<Fingerprint>> = BTreeMap::new();
    for symbol in source.outline().symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Prototype) {
        by_name.entry(symbol.name.clone()).or_default().push(source.fingerprint(&symbol.bytes));
    }
    by_name
}
