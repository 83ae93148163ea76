//! The lines of agents' edits that stand in a worktree, and which of them have been taken back since.

use std::collections::BTreeMap;

use postil_git::{Oid, RepoPath};
use postil_memory::{Action, CorrectedLines, Record, StandingFile, StandingLine};
use postil_syntax::Source;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::fate::{Text, is_stashed};
use crate::base::{Result, line_hashes};
use crate::index::Repo;
use crate::worktree::Version;

const MAX_FILES: usize = 20;
/// Of one file.
const MAX_LINES: usize = 400;
/// A shorter line may come back by chance.
const LEAST_LONE_LINE_BYTES: usize = 20;

/// What was taken back in one symbol.
pub(super) struct TakenBack {
    pub lines: CorrectedLines,
    /// At least half of what the agent had done there.
    pub is_most: bool,
    /// The id of the record of the file's latest edit.
    pub edit: i64,
}

impl TakenBack {
    pub(super) fn size(&self) -> usize {
        self.lines.added.len().max(self.lines.removed.len())
    }
}

/// A line's words and operators. A line that keeps them all was extended, moved or wrapped, and not replaced.
pub(super) fn tokens_of(line: &[u8]) -> Vec<u16> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let parts = line.split(|byte| byte.is_ascii_whitespace() || b"()[]{},;:.'\"`".contains(byte));
    let tokens = parts.flat_map(|part| part.chunk_by(move |a, b| is_word(a) == is_word(b)));
    tokens.map(|token| xxh3_64(token) as u16).collect()
}

fn significant_hash(source: &Source, line: u32) -> Option<u64> {
    line_hashes::hash(source.line(line)).filter(|&hash| line_hashes::is_significant(hash))
}

fn symbol_at(source: &Source, line: u32) -> Option<String> {
    source.outline().at_line(line).map(|symbol| postil_memory::redact(&symbol.name))
}

fn source_in(repo: &Repo, version: Version, path: &RepoPath) -> Result<Source> {
    let bytes = repo.read_bytes(version, path)?.unwrap_or_default();
    // As edits are hashed.
    Ok(Source::new(path.file_name(), String::from_utf8_lossy(&bytes).into_owned().into_bytes()))
}

fn committed_lines(repo: &Repo, head: Option<Oid>, path: &RepoPath) -> Result<FxHashSet<u64>> {
    let Some(head) = head else { return Ok(FxHashSet::default()) };
    Ok(line_hashes::of_text(source_in(repo, Version::Tree(repo.reader.tree_of(head)?), path)?.bytes()))
}

/// What the files now have of some edits, which come oldest first.
pub(super) fn standing_files(repo: &Repo, edits: &[&Record]) -> Result<Vec<StandingFile>> {
    let mut by_file: Vec<(StandingFile, FxHashSet<u64>)> = Vec::new();
    for record in edits.iter().rev() {
        let Action::Edit(edit) = &record.action else { continue };
        if by_file.len() < MAX_FILES && by_file.iter().all(|(file, _)| file.path != edit.path) {
            let file = StandingFile { path: edit.path.clone(), edit: record.id, ..StandingFile::default() };
            by_file.push((file, FxHashSet::default()));
        }
        if let Some((file, added)) = by_file.iter_mut().find(|(file, _)| file.path == edit.path) {
            added.extend(&edit.added);
            file.removed.extend(edit.removed.iter().filter(|&&line| line_hashes::is_significant(line)));
        }
    }
    let mut files = Vec::new();
    for (mut file, added) in by_file {
        let source = source_in(repo, Version::Working, &RepoPath::from_bytes(&*file.path))?;
        let (mut present, mut beside) = (FxHashSet::default(), None);
        for (line, hash) in
            (0..source.line_count()).filter_map(|line| Some((line, significant_hash(&source, line)?)))
        {
            present.insert(hash);
            if !added.contains(&hash) {
                beside = Some(hash);
            } else if file.added.len() < MAX_LINES {
                let symbol = symbol_at(&source, line);
                // One import says nothing of the next.
                let beside = beside.filter(|_| symbol.is_none() && source.import_at(line).is_none());
                file.added.push(StandingLine { hash, symbol, tokens: tokens_of(source.line(line)), beside });
            }
        }
        file.removed.retain(|line| !present.contains(line));
        file.removed.truncate(MAX_LINES);
        if !(file.added.is_empty() && file.removed.is_empty()) {
            files.push(file);
        }
    }
    Ok(files)
}

/// What a file has lost of the lines that stood when HEAD was at `head`.
pub(super) fn taken_back(repo: &Repo, file: &StandingFile, head: Option<Oid>) -> Result<Vec<TakenBack>> {
    let path = RepoPath::from_bytes(&*file.path);
    let source = source_in(repo, Version::Working, &path)?;
    let text = Text::of(source.bytes().to_vec());
    let mut gone: Vec<&StandingLine> = file.added.iter().filter(|line| !text.has(line.hash)).collect();
    if gone.is_empty() && !file.removed.iter().any(|&line| text.lines.contains(&line)) {
        return Ok(Vec::new());
    }
    let all_added: Vec<u64> = file.added.iter().map(|line| line.hash).collect();
    if is_set_aside(repo, &path, &all_added, head)? {
        return Ok(Vec::new());
    }
    let committed = committed_lines(repo, head, &path)?;
    let (back, mut new): (Vec<(u32, u64)>, Vec<_>) = (0..source.line_count())
        .filter_map(|line| Some((line, line_hashes::hash(source.line(line))?)))
        .partition(|(_, hash)| file.removed.contains(hash));
    new.retain(|(_, hash)| !committed.contains(hash) && !all_added.contains(hash));
    let new_tokens: FxHashSet<u16> = new.iter().flat_map(|&(line, _)| tokens_of(source.line(line))).collect();
    gone.retain(|line| !line.tokens.iter().all(|token| new_tokens.contains(token)));

    let mut by_symbol: BTreeMap<Option<String>, CorrectedLines> = BTreeMap::new();
    for line in gone {
        let lines = by_symbol.entry(line.symbol.clone()).or_default();
        lines.added.push(line.hash);
        lines.beside.extend(line.beside.filter(|hash| !lines.beside.contains(hash)));
    }
    let is_most_back = back.len() * 2 >= file.removed.len();
    for &(line, hash) in &back {
        if is_most_back || source.line(line).trim_ascii().len() >= LEAST_LONE_LINE_BYTES {
            by_symbol.entry(symbol_at(&source, line)).or_default().removed.push(hash);
        }
    }
    let place = |(symbol, lines): (Option<String>, CorrectedLines)| {
        let stood = file.added.iter().filter(|line| line.symbol == symbol).count();
        let is_most = if lines.added.is_empty() { is_most_back } else { lines.added.len() * 2 >= stood };
        let instead = new.iter().filter(|&&(line, _)| symbol_at(&source, line) == symbol);
        let instead = instead.map(|&(_, hash)| hash).take(MAX_LINES).collect();
        TakenBack {
            lines: CorrectedLines { path: file.path.clone(), symbol, instead, ..lines },
            is_most,
            edit: file.edit,
        }
    };
    Ok(by_symbol.into_iter().map(place).collect())
}

/// The lines are in the stash, or the file lives on under another name.
fn is_set_aside(repo: &Repo, path: &RepoPath, added: &[u64], head: Option<Oid>) -> Result<bool> {
    if is_like_head(repo, path)? && is_stashed(repo, path, added) {
        return Ok(true);
    }
    let (None, Some(head)) = (repo.kind_in(Version::Working, path)?, head) else { return Ok(false) };
    for other in repo.changed_paths(repo.reader.tree_of(head)?, Version::Working)?.iter().take(MAX_FILES) {
        if Text::of(repo.read_bytes(Version::Working, other)?.unwrap_or_default()).holds(added) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn is_like_head(repo: &Repo, path: &RepoPath) -> Result<bool> {
    let now = line_hashes::of_text(source_in(repo, Version::Working, path)?.bytes());
    Ok(now == committed_lines(repo, repo.head_id(), path)?)
}
