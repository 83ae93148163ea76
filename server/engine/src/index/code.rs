//! The code of HEAD, for search and the graph. Only a file whose blob is new is read.

use postil_git::{Change, Oid, Reader, RepoPath};
use postil_syntax::{Facts, Language, Source, Symbol};
use rusqlite::{Connection, params};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::exclusions::{self, Exclusions, Verdict};
use super::history::Writer;
use super::{Index, Progress, SyncMode, oid_at, path_at};
use crate::graph::Packages;
use crate::settings::Code;
use crate::unpack::MAX_PACKED_BYTES;
use crate::versions::Version;
use crate::{Engine, Repo, Result, parallel, rules, words};

const BATCH: usize = 64;
/// What [`SyncMode::Quick`] reads at most.
const QUICK_FILES: usize = 300;

/// A searchable file of this worktree's HEAD.
#[derive(Clone)]
pub(crate) struct Document {
    pub id: u32,
    pub path_id: u32,
    pub path: RepoPath,
    pub blob: Oid,
    pub words: u32,
}

struct Wanted {
    key: i64,
    path: RepoPath,
    blob: Oid,
    verdict: Verdict,
}

/// What a file gives the index. All is empty for one that is left out.
#[derive(Default)]
struct Read {
    symbols: Vec<Symbol>,
    facts: Option<Facts>,
    /// For `path_text`, `symbol_text` and `code_text`.
    texts: [String; 3],
    is_missing: bool,
}

const TEXT_TABLES: [&str; 3] = ["path_text", "symbol_text", "code_text"];

fn unpacked(ids: &[u8]) -> impl Iterator<Item = u32> {
    ids.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes))
}

impl Repo {
    fn code_state(&self) -> Result<i64> {
        Ok(xxh3_64(format!("{}{:?}", self.head()?.tree, self.settings.code).as_bytes()) as i64)
    }

    pub(crate) fn has_current_code(&self) -> Result<bool> {
        let state = self.index()?.row(
            "SELECT state FROM checkouts WHERE worktree = ?",
            [self.worktree_key()],
            |row| row.get(0),
        )?;
        Ok(state == Some(self.code_state()?))
    }

    /// Returns how many files were read.
    pub fn sync_code(&self, mode: SyncMode, progress: Progress) -> Result<usize> {
        self.lazy.documents.take();
        if mode == SyncMode::Never || self.has_current_code()? {
            return Ok(0);
        }
        let Some(_lock) = self.indexer_lock("lock", mode, progress)? else { return Ok(0) };
        let (index, settings) = (self.index()?, &self.settings.code);
        index.expect_much_writing()?;
        let files = self.reader.diff(None, Some(self.head()?.tree))?;
        let wanted = self.wanted_files(&files)?;
        let mut ids: FxHashMap<i64, u32> = index
            .rows("SELECT key, id FROM documents", [], |row| Ok((row.get(0)?, row.get(1)?)))?
            .into_iter()
            .collect();
        let mut new: Vec<&Wanted> = wanted.iter().filter(|file| !ids.contains_key(&file.key)).collect();
        let is_whole = mode != SyncMode::Quick || new.len() <= QUICK_FILES;
        new.truncate(if is_whole { usize::MAX } else { QUICK_FILES });

        let engine = &self.engine;
        let (mut writer, mut done, mut missing) = (Writer::default(), 0, Vec::new());
        parallel::batches(
            &self.git,
            mode,
            &new,
            BATCH,
            |reader, &file| Ok((file, read(engine, reader, file, settings)?)),
            |batch| {
                let transaction = index.db.unchecked_transaction()?;
                for (file, read) in &batch {
                    if read.is_missing {
                        missing.push(file.blob);
                    } else {
                        ids.insert(file.key, write(&transaction, &mut writer, file, read)?);
                    }
                }
                done += batch.len();
                progress("code", done, new.len());
                Ok(transaction.commit()?)
            },
        )?;
        self.warn_of_missing(&missing);

        let members: Vec<u8> =
            wanted.iter().filter_map(|file| ids.get(&file.key)).flat_map(|id| id.to_le_bytes()).collect();
        let transaction = index.db.unchecked_transaction()?;
        let state = if is_whole { self.code_state()? } else { 0 };
        transaction.execute(
            "INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?, ?)",
            (
                self.worktree_key(),
                state,
                members,
                serde_json::to_string(&Packages::of(&self.reader, &files)).unwrap_or_default(),
            ),
        )?;
        drop_unused(index, ids.into_values())?;
        transaction.commit()?;
        Ok(done)
    }

    pub(crate) fn packages(&self) -> Result<Packages> {
        let stored = self.index()?.row(
            "SELECT packages FROM checkouts WHERE worktree = ?",
            [self.worktree_key()],
            |row| row.get::<_, String>(0),
        )?;
        Ok(stored.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// The facts of a file as it stands in the work tree. `None` if it is gone, or of a kind that is not indexed.
    pub(crate) fn working_facts(&self, path: &RepoPath) -> Result<Option<Facts>> {
        let settings = &self.settings.code;
        let verdict = Exclusions::of(&self.reader, &[], settings)?.judge(path);
        let source = self.read(Version::Working, path)?.filter(|source| {
            verdict != Verdict::Out && source.bytes().len() <= settings.max_file_kb as usize * 1024
        });
        let source = source.map(|source| self.engine.readable(path, source.bytes().to_vec()));
        Ok(source.filter(|source| is_searched(path, source, verdict, settings)).map(|source| source.facts()))
    }

    fn wanted_files(&self, files: &[Change]) -> Result<Vec<Wanted>> {
        let settings = &self.settings.code;
        let exclusions = Exclusions::of(&self.reader, files, settings)?;
        let wanted = files.iter().filter_map(|file| {
            let (blob, verdict) = (file.new?.file()?, exclusions.judge(&file.path));
            let seed = xxh3_64(
                format!("{blob}{verdict:?}{} {}", settings.max_file_kb, settings.max_line_length).as_bytes(),
            );
            (verdict != Verdict::Out).then(|| Wanted {
                key: xxh3_64_with_seed(file.path.as_bytes(), seed) as i64,
                path: file.path.clone(),
                blob,
                verdict,
            })
        });
        Ok(wanted.collect())
    }

    pub(crate) fn documents(&self) -> Result<Vec<Document>> {
        let known = self.lazy.documents.take().map_or_else(|| self.read_documents(), Ok)?;
        Ok(self.lazy.documents.borrow_mut().insert(known).clone())
    }

    fn read_documents(&self) -> Result<Vec<Document>> {
        let index = self.index()?;
        let members = index.row(
            "SELECT documents FROM checkouts WHERE worktree = ?",
            [self.worktree_key()],
            |row| row.get::<_, Vec<u8>>(0),
        )?;
        let members: FxHashSet<u32> = unpacked(&members.unwrap_or_default()).collect();
        let sql = "SELECT d.id, d.path_id, p.path, d.blob, d.words FROM documents d JOIN paths p ON p.id = d.path_id WHERE d.words > 0";
        let mut documents = index.rows(sql, [], |row| {
            Ok(Document {
                id: row.get(0)?,
                path_id: row.get(1)?,
                path: path_at(row, 2)?,
                blob: oid_at(row, 3)?,
                words: row.get(4)?,
            })
        })?;
        documents.retain(|document| members.contains(&document.id));
        Ok(documents)
    }
}

fn is_searched(path: &RepoPath, source: &Source, verdict: Verdict, settings: &Code) -> bool {
    let language = source.language();
    (language.is_code() || language.is_document() || rules::is_rule_file(path))
        && !(language.is_packed() && source.bytes().is_empty())
        && exclusions::admits(source.bytes(), language, verdict, settings)
}

fn read(engine: &Engine, reader: &Reader, file: &Wanted, settings: &Code) -> Result<Read> {
    let is_packed = Language::of(file.path.file_name()).is_packed();
    let bytes = match reader.blob_within(
        file.blob,
        if is_packed { MAX_PACKED_BYTES } else { settings.max_file_kb as usize * 1024 },
    ) {
        Err(postil_git::Error::Missing(_) | postil_git::Error::Damaged(_)) => {
            return Ok(Read { is_missing: true, ..Read::default() });
        }
        read => read?,
    };
    let Some(source) = bytes.map(|bytes| engine.readable(&file.path, bytes)) else {
        return Ok(Read::default());
    };
    if !is_searched(&file.path, &source, file.verdict, settings) {
        return Ok(Read::default());
    }
    let symbols = source.outline().symbols.clone();
    let names: Vec<&str> = symbols.iter().map(Symbol::short_name).collect();
    let path = words::indexed(&file.path.to_string(), true);
    let code = format!("{path}{}", words::indexed(&String::from_utf8_lossy(source.bytes()), false));
    Ok(Read {
        texts: [path, words::indexed(&names.join(" "), false), code],
        symbols,
        facts: Some(source.facts()),
        is_missing: false,
    })
}

fn write(db: &Connection, writer: &mut Writer, file: &Wanted, read: &Read) -> rusqlite::Result<u32> {
    let (path, words) = (writer.path_id(db, &file.path)?, read.texts[2].matches(' ').count() as i64);
    let id = db.prepare_cached("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)")?.insert(params![
        file.key,
        path,
        file.blob.as_bytes(),
        words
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
    read.facts.iter().try_for_each(|facts| super::facts::write(db, id, facts))?;
    Ok(id as u32)
}

/// Deletes the documents that no worktree which still exists has.
fn drop_unused(index: &Index, all: impl Iterator<Item = u32>) -> Result<()> {
    let mut used = FxHashSet::default();
    for (worktree, members) in index.rows("SELECT worktree, documents FROM checkouts", [], |row| {
        Ok((row.get::<_, String>(0)?, row.get::<_, Vec<u8>>(1)?))
    })? {
        // A path that is not UTF-8 is stored lossily, and cannot be looked for.
        if std::path::Path::new(&worktree).exists() || worktree.contains('\u{fffd}') {
            used.extend(unpacked(&members));
        } else {
            index.db.execute("DELETE FROM checkouts WHERE worktree = ?", [worktree])?;
        }
    }
    let columns = TEXT_TABLES.map(|table| (table, "rowid")).into_iter().chain([
        ("symbols", "document_id"),
        ("facts", "document_id"),
        ("documents", "id"),
    ]);
    index.delete(columns, &all.filter(|id| !used.contains(id)).collect::<Vec<_>>())
}
