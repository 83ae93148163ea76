//! Which symbols each commit added, changed or removed. This parses every version of every file, so it
//! runs behind everything else and under a lock of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use postil_git::{Entry, Oid, Reader, RepoPath};
use postil_syntax::{Fingerprint, Language, Source, SymbolKind};
use rusqlite::params;

use super::exclusions::{self, Exclusions, Verdict};
use super::history::Writer;
use super::{Progress, SyncMode, oid_at};
use crate::settings::Code;
use crate::{Caller, Engine, Repo, Result, parallel, words};

const BATCH: usize = 25;
const IDLE_AFTER: Duration = Duration::from_secs(2);

type SymbolChange = (RepoPath, String, &'static str);

impl Repo {
    /// Reads the symbols of every commit that has not had that done, and returns how many.
    pub fn deepen(&self, progress: Progress) -> Result<usize> {
        self.deepen_some(SyncMode::Full, usize::MAX, progress)
    }

    pub(crate) fn is_deepened(&self) -> bool {
        self.unread_commits(1).is_ok_and(|commits| commits.is_empty())
    }

    /// Newest first.
    fn unread_commits(&self, limit: usize) -> Result<Vec<Oid>> {
        let sql = "SELECT oid FROM commits WHERE files > 0 AND id NOT IN (SELECT commit_id FROM deepened) ORDER BY rank DESC LIMIT ?";
        self.index()?.rows(sql, [i64::try_from(limit).unwrap_or(-1)], |row| oid_at(row, 0))
    }

    fn deepen_some(&self, mode: SyncMode, limit: usize, progress: Progress) -> Result<usize> {
        let Some(_lock) = self.indexer_lock("deep", mode, progress)? else { return Ok(0) };
        let (index, commits, settings) = (self.index()?, self.unread_commits(limit)?, &self.settings.code);
        if commits.is_empty() {
            return Ok(0);
        }
        let exclusions =
            Exclusions::of(&self.reader, &self.reader.diff(None, Some(self.head()?.tree))?, settings)?;
        let (mut writer, mut done) = (Writer::default(), 0);
        let read = |reader: &Reader, &commit: &Oid| match changes(reader, commit, &exclusions, settings) {
            // The history pass has warned of it.
            Err(postil_git::Error::Missing(_) | postil_git::Error::Damaged(_)) => Ok((commit, Vec::new())),
            found => Ok((commit, found?)),
        };
        parallel::batches(&self.git, mode, &commits, BATCH, read, |batch| {
            let transaction = index.db.unchecked_transaction()?;
            for (commit, changes) in &batch {
                // A sync may have dropped it since we listed it.
                let Some(id) = index.commit_id(*commit)? else { continue };
                transaction.prepare_cached("INSERT OR IGNORE INTO deepened VALUES (?)")?.execute([id])?;
                for (path, name, change) in changes {
                    let values = params![id, writer.path_id(&transaction, path)?, name, change];
                    transaction
                        .prepare_cached("INSERT OR IGNORE INTO symbol_changes VALUES (?, ?, ?, ?)")?
                        .execute(values)?;
                }
                let names = |edits: bool| {
                    changes
                        .iter()
                        .filter(|(.., change)| (*change == "changed") == edits)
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
}

impl Engine {
    /// For a server: finishes a repository's index on one thread, pausing for every request and half of the time besides.
    pub fn index_when_idle(&self, root: PathBuf) {
        let Some(claim) = self.claim_idle_work(&root) else { return };
        let engine = self.clone();
        std::thread::spawn(move || {
            let _claim = claim;
            let step = || {
                let repo = engine.open_quietly(&root, Caller::Agent)?;
                Ok(repo.sync_code(SyncMode::Background, &|_, _, _| {})?
                    + repo.deepen_some(SyncMode::Background, BATCH, &|_, _, _| {})?)
            };
            loop {
                while engine.idle_for() < IDLE_AFTER {
                    std::thread::sleep(IDLE_AFTER / 2);
                }
                let started = Instant::now();
                match step() {
                    Ok(1..) => std::thread::sleep(started.elapsed()),
                    Ok(0) => return,
                    Err::<usize, crate::Error>(error) if error.is_no_repository() => return,
                    Err(error) => return engine.data().log_fault("indexing", &error.explain()),
                }
            }
        });
    }
}

fn changes(
    reader: &Reader,
    commit: Oid,
    exclusions: &Exclusions,
    settings: &Code,
) -> postil_git::Result<Vec<SymbolChange>> {
    let header = reader.header(commit)?;
    let parent = header.parents.first().map(|&parent| reader.header(parent)).transpose()?;
    let mut files = reader.diff(parent.map(|parent| parent.tree), Some(header.tree))?;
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
                exclusions::admits(source.bytes(), source.language(), exclusions.judge(&file.path), settings)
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
                (false, _) => "added",
                (_, false) => "removed",
                _ if is_edited(name) && !holds_others() => "changed",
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
