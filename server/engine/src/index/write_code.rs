//! Indexes the code of HEAD, for search and the graph. Only a file whose blob is new is read.

use std::fmt::Display;

use dashmap::DashMap;
use postil_git::{Change, Oid, Reader, RepoPath};
use postil_syntax::{Facts, Items, Language, Packages, Source, Symbol, notebook};
use rusqlite::{Connection, params};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::exclusions::{Exclusions, Verdict};
use super::repo::Repo;
use super::search::ROWS_WORTH_MERGING;
use super::sync::{Progress, SyncMode, indexer_lock, warn_of_missing};
use super::write_commits::Writer;
use super::{Index, exclusions, facts, parallel};
use crate::base::paths::Traits;
use crate::base::{CodeSettings, Result, words};
use crate::worktree::{Engine, MAX_PACKED_BYTES};

const BATCH: usize = 64;
/// What [`SyncMode::Quick`] reads at most.
const QUICK_FILES: usize = 300;

/// One version of one file.
pub(super) struct Wanted {
    pub key: i64,
    pub path: RepoPath,
    /// `None` if it is only in the work tree.
    blob: Option<Oid>,
    verdict: Verdict,
}

impl Wanted {
    /// `content` is any hash of it.
    pub(super) fn new(
        path: &RepoPath,
        blob: Option<Oid>,
        content: impl Display,
        verdict: Verdict,
        settings: &CodeSettings,
    ) -> Self {
        let seed = xxh3_64(
            format!("{content}{verdict:?}{} {}", settings.max_file_kb, settings.max_line_length).as_bytes(),
        );
        Self { key: xxh3_64_with_seed(path.as_bytes(), seed) as i64, path: path.clone(), blob, verdict }
    }
}

/// What a file gives the index. All is empty for one that is left out.
#[derive(Default)]
pub(super) struct Read {
    symbols: Vec<Symbol>,
    facts: Option<Facts>,
    /// For `path_text`, `symbol_text` and `code_text`.
    texts: [String; 3],
    /// Of a large file.
    items: Option<Items>,
    is_missing: bool,
}

/// In the order of [`FileText`].
pub(super) const TEXT_TABLES: [&str; 3] = ["path_text", "symbol_text", "code_text"];

pub(super) fn unpacked(ids: &[u8]) -> impl Iterator<Item = u32> {
    ids.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes))
}

fn code_state(repo: &Repo) -> Result<i64> {
    Ok(xxh3_64(format!("{}{:?}", repo.head()?.tree, repo.settings.code).as_bytes()) as i64)
}

pub(crate) fn has_current_code(repo: &Repo) -> Result<bool> {
    let state = repo.index()?.row(
        "SELECT state FROM checkouts WHERE worktree = ?",
        [repo.worktree_key()],
        |row| row.get(0),
    )?;
    Ok(state == Some(code_state(repo)?))
}

/// Returns how many files were read.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn sync_code(repo: &Repo, mode: SyncMode, progress: Progress) -> Result<usize> {
    if mode == SyncMode::Never || has_current_code(repo)? {
        return Ok(0);
    }
    let Some(_lock) = indexer_lock(repo, "lock", mode, progress)? else { return Ok(0) };
    let (index, settings) = (repo.index()?, &repo.settings.code);
    index.expect_much_writing()?;
    let files = repo.reader.diff(None, Some(repo.head()?.tree))?;
    let wanted = wanted_files(repo, &files)?;
    let mut ids: FxHashMap<i64, u32> = index
        .rows("SELECT key, id FROM documents", [], |row| Ok((row.get(0)?, row.get(1)?)))?
        .into_iter()
        .collect();
    let mut new: Vec<&Wanted> = wanted.iter().filter(|file| !ids.contains_key(&file.key)).collect();
    let is_whole = mode != SyncMode::Quick || new.len() <= QUICK_FILES;
    new.truncate(if is_whole { usize::MAX } else { QUICK_FILES });

    // Only this thread can read the index.
    let few = new.iter().filter(|_| new.len() <= QUICK_FILES);
    let known: DashMap<i64, Items> =
        few.filter_map(|file| Some((file.key, index.items(&file.path)?))).collect();
    let engine = &repo.engine;
    let (mut writer, mut done, mut missing) = (Writer::default(), 0, Vec::new());
    parallel::batches(
        repo,
        mode,
        &new,
        BATCH,
        |reader, &file| {
            let known = || known.remove(&file.key).map(|(_, items)| items);
            Ok((file, read_blob(engine, reader, file, known, settings)?))
        },
        |batch| {
            let transaction = index.db.unchecked_transaction()?;
            for (file, read) in &batch {
                if read.is_missing {
                    missing.extend(file.blob);
                } else {
                    ids.insert(file.key, write(&transaction, &mut writer, file, read)?);
                }
            }
            done += batch.len();
            progress("code", done, new.len());
            transaction.commit()?;
            let large = batch.iter().filter_map(|(file, read)| Some((&file.path, read.items.as_ref()?)));
            index.keep_items(&large.collect::<Vec<_>>());
            Ok(())
        },
    )?;
    warn_of_missing(repo, &missing);
    if done >= ROWS_WORTH_MERGING {
        index.merge_text(&TEXT_TABLES)?;
    }

    let members: Vec<u8> =
        wanted.iter().filter_map(|file| ids.get(&file.key)).flat_map(|id| id.to_le_bytes()).collect();
    let transaction = index.db.unchecked_transaction()?;
    let state = if is_whole { code_state(repo)? } else { 0 };
    transaction.execute(
        "INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?, ?)",
        (
            repo.worktree_key(),
            state,
            members,
            serde_json::to_string(&packages_in(&repo.reader, &files)).unwrap_or_default(),
        ),
    )?;
    drop_unused(index, ids.into_values())?;
    transaction.commit()?;
    Ok(done)
}

fn wanted_files(repo: &Repo, files: &[Change]) -> Result<Vec<Wanted>> {
    let settings = &repo.settings.code;
    let exclusions = Exclusions::of(&repo.reader, files, settings);
    let wanted = files.iter().filter_map(|file| {
        let (blob, verdict) = (file.new?.file()?, exclusions.judge(&file.path));
        (verdict != Verdict::Out).then(|| Wanted::new(&file.path, Some(blob), blob, verdict, settings))
    });
    Ok(wanted.collect())
}

fn packages_in(reader: &Reader, files: &[Change]) -> Packages {
    const MAX_MANIFEST_BYTES: usize = 1 << 20;
    let read = |path: &str| {
        let blob = files.iter().find(|file| file.path.as_bytes() == path.as_bytes())?.new?.file()?;
        Some(postil_memory::files::decode(&reader.blob_within(blob, MAX_MANIFEST_BYTES).ok()??))
    };
    Packages::of(files.iter().map(|file| file.path.to_string()), &read)
}

/// Most of a notebook or a PDF file is pictures.
pub(super) fn max_bytes(path: &RepoPath, settings: &CodeSettings) -> usize {
    let is_packed = Language::of(path.file_name()).is_packed() || notebook::is_notebook(path.file_name());
    if is_packed { MAX_PACKED_BYTES } else { settings.max_file_kb as usize * 1024 }
}

/// Only code and documents are in the graph.
pub(super) fn facts_of(source: &Source) -> Option<Facts> {
    (source.language().is_code() || source.language().is_document()).then(|| source.facts())
}

fn read_blob(
    engine: &Engine,
    reader: &Reader,
    file: &Wanted,
    known: impl FnOnce() -> Option<Items>,
    settings: &CodeSettings,
) -> Result<Read> {
    match file.blob.map_or(Ok(None), |blob| reader.blob_within(blob, max_bytes(&file.path, settings))) {
        Err(postil_git::Error::Missing(_) | postil_git::Error::Damaged(_)) => {
            Ok(Read { is_missing: true, ..Read::default() })
        }
        bytes => Ok(bytes?.map(|bytes| read(engine, file, bytes, known, settings)).unwrap_or_default()),
    }
}

pub(super) fn read(
    engine: &Engine,
    file: &Wanted,
    bytes: Vec<u8>,
    known: impl FnOnce() -> Option<Items>,
    settings: &CodeSettings,
) -> Read {
    let source = engine.readable(&file.path, bytes);
    if !exclusions::admits(&file.path, &source, file.verdict, settings) {
        return Read::default();
    }
    source.learn_from(known);
    let symbols = source.outline().symbols.clone();
    let names: Vec<&str> = symbols.iter().map(Symbol::short_name).collect();
    let path = words::indexed(&file.path.to_string(), true);
    let code = format!("{path}{}", words::indexed(&String::from_utf8_lossy(source.bytes()), false));
    Read {
        texts: [path, words::indexed(&names.join(" "), false), code],
        symbols,
        facts: facts_of(&source),
        items: source.is_large_code().then(|| source.items()),
        is_missing: false,
    }
}

pub(super) fn write(
    db: &Connection,
    writer: &mut Writer,
    file: &Wanted,
    read: &Read,
) -> rusqlite::Result<u32> {
    let path = writer.path_id(db, &file.path)?;
    let [path_words, symbol_words, words] = read.texts.each_ref().map(|text| words::count(text) as i64);
    let id =
        db.prepare_cached("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?.insert(params![
            file.key,
            path,
            file.path.as_bytes(),
            file.blob.as_ref().map_or(&[][..], Oid::as_bytes),
            path_words,
            symbol_words,
            words,
            Traits::of(&file.path).0
        ])?;
    for (table, text) in TEXT_TABLES.iter().zip(&read.texts).filter(|(_, text)| !text.is_empty()) {
        db.prepare_cached(&format!("INSERT INTO {table} (rowid, words) VALUES (?, ?)"))?
            .execute(params![id, text])?;
    }
    for (position, symbol) in read.symbols.iter().enumerate() {
        let values =
            params![id, position as i64, symbol.name, symbol.line, symbol.lines.start, symbol.lines.end];
        db.prepare_cached("INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?)")?.execute(values)?;
    }
    read.facts.iter().try_for_each(|facts| facts::write(db, id, facts))?;
    Ok(id as u32)
}

/// Deletes the documents that no worktree which still exists has.
pub(super) fn drop_unused(index: &Index, all: impl Iterator<Item = u32>) -> Result<()> {
    let mut used = FxHashSet::default();
    for (worktree, members) in index.rows(
        "SELECT worktree, documents FROM checkouts UNION ALL SELECT worktree, documents FROM edits",
        [],
        |row| Ok((row.get::<_, String>(0)?, row.get::<_, Vec<u8>>(1)?)),
    )? {
        if !super::space::is_gone(&worktree) {
            used.extend(unpacked(&members));
        } else {
            index.db.execute("DELETE FROM checkouts WHERE worktree = ?", [&worktree])?;
            index.db.execute("DELETE FROM edits WHERE worktree = ?", [&worktree])?;
        }
    }
    let columns = TEXT_TABLES.map(|table| (table, "rowid")).into_iter().chain([
        ("symbols", "document_id"),
        ("facts", "document_id"),
        ("documents", "id"),
    ]);
    index.delete(columns, &all.filter(|id| !used.contains(id)).collect::<Vec<_>>())
}
