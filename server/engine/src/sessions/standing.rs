//! The lines of agents' edits that stand in a worktree, and which of them have been taken back since.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use postil_git::{Oid, RepoPath};
use postil_memory::{Action, CorrectedLines, Record, StandingFile, StandingLine, files};
use postil_syntax::Source;
use rustc_hash::FxHashSet;

use super::fate::{Text, is_stashed};
use crate::base::{Result, line_hashes, paths};
use crate::index::Repo;
use crate::worktree::Version;

const MAX_FILES: usize = 20;
/// Of one file.
const MAX_LINES: usize = 400;
/// A shorter line may come back by chance.
const LEAST_LONE_LINE_BYTES: usize = 20;

/// Lines that are written in order to be replaced.
const PLACEHOLDERS: &[&str] =
    &["NotImplemented", "todo!(", "unimplemented!(", "TODO", "not implemented", "Not implemented"];
/// Lines that are written in order to be removed, by how they start.
#[rustfmt::skip]
const PROBES: &[&str] = &[
    "print(", "pprint(", "println!", "eprintln!", "dbg!", "console.log", "fmt.Print", "System.out.print", "puts ", "printf(",
    "var_dump(", "breakpoint(", "debugger", "import pdb",
];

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

fn significant_hash(source: &Source, line: u32) -> Option<u64> {
    line_hashes::hash(source.line(line)).filter(|&hash| line_hashes::is_significant(hash))
}

fn symbol_at(source: &Source, line: u32) -> Option<String> {
    source.outline().at_line(line).map(|symbol| postil_memory::redact(&symbol.name))
}

fn source_in(repo: &Repo, version: Version, path: &RepoPath) -> Result<Source> {
    Ok(Source::new(
        path.file_name(),
        files::decode(&repo.read_bytes(version, path)?.unwrap_or_default()).into_bytes(),
    ))
}

fn committed_lines(repo: &Repo, head: Option<Oid>, path: &RepoPath) -> Result<FxHashSet<u64>> {
    let Some(head) = head else { return Ok(FxHashSet::default()) };
    Ok(line_hashes::of_text(source_in(repo, Version::Tree(repo.reader.tree_of(head)?), path)?.bytes()))
}

/// What the files now have of some edits, which come oldest first.
pub(super) fn standing_files(repo: &Repo, edits: &[&Record]) -> Result<Vec<StandingFile>> {
    let mut by_file: Vec<(StandingFile, FxHashSet<u64>, Option<Oid>)> = Vec::new();
    for record in edits.iter().rev() {
        let Action::Edit(edit) = &record.action else { continue };
        if by_file.len() < MAX_FILES && by_file.iter().all(|(file, ..)| file.path != edit.path) {
            let file = StandingFile { path: edit.path.clone(), edit: record.id, ..StandingFile::default() };
            by_file.push((file, FxHashSet::default(), None));
        }
        if let Some((file, added, base)) = by_file.iter_mut().find(|(file, ..)| file.path == edit.path) {
            added.extend(&edit.added);
            *base = record.head.as_ref().and_then(Oid::from_hex);
            file.removed.extend(edit.removed.iter().filter(|&&line| line_hashes::is_significant(line)));
        }
    }
    let mut files = Vec::new();
    for (mut file, mut added, base) in by_file {
        let path = RepoPath::from_bytes(&*file.path);
        let (source, before) =
            (source_in(repo, Version::Working, &path)?, committed_lines(repo, base, &path)?);
        // An agent's own plans and notes come and go.
        if paths::is_prose(&path) && before.is_empty() {
            continue;
        }
        // Only the net change counts, so that an edit which took another back is not one to be corrected.
        added.retain(|line| !before.contains(line));
        file.removed.retain(|line| before.contains(line));
        let (mut present, mut beside) = (FxHashSet::default(), None);
        for (line, hash) in
            (0..source.line_count()).filter_map(|line| Some((line, significant_hash(&source, line)?)))
        {
            present.insert(hash);
            if !added.contains(&hash) {
                beside = Some(hash);
            } else if file.added.len() < MAX_LINES
                && !PLACEHOLDERS.iter().any(|mark| source.line(line).contains_str(mark))
            {
                let symbol = symbol_at(&source, line);
                // One import says nothing of the next.
                let beside = beside.filter(|_| symbol.is_none() && source.import_at(line).is_none());
                let is_probe =
                    PROBES.iter().any(|start| source.line(line).trim_ascii_start().starts_with_str(start));
                file.added.push(StandingLine {
                    hash,
                    symbol,
                    is_probe,
                    tokens: line_hashes::tokens(source.line(line)),
                    beside,
                });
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

/// What a file has lost of the lines that stood when HEAD was at `head`, and the person `said` something.
pub(super) fn taken_back(
    repo: &Repo,
    file: &StandingFile,
    head: Option<Oid>,
    said: &str,
) -> Result<Vec<TakenBack>> {
    let path = RepoPath::from_bytes(&*file.path);
    let source = source_in(repo, Version::Working, &path)?;
    let text = Text::of(source.bytes().to_vec());
    let mut gone: Vec<&StandingLine> = file.added.iter().filter(|line| !text.has(line.hash)).collect();
    if gone.is_empty() && !file.removed.iter().any(|&line| text.lines.contains(&line)) {
        return Ok(Vec::new());
    }
    let all_added: Vec<u64> = file.added.iter().map(|line| line.hash).collect();
    if is_set_aside(repo, &path, &gone.iter().map(|line| line.hash).collect::<Vec<_>>(), head)? {
        return Ok(Vec::new());
    }
    let committed = committed_lines(repo, head, &path)?;
    let (back, mut new): (Vec<(u32, u64)>, Vec<_>) = (0..source.line_count())
        .filter_map(|line| Some((line, line_hashes::hash(source.line(line))?)))
        .partition(|(_, hash)| file.removed.contains(hash));
    new.retain(|(_, hash)| !committed.contains(hash) && !all_added.contains(hash));
    let mut kept: FxHashSet<u16> =
        new.iter().flat_map(|&(line, _)| line_hashes::tokens(source.line(line))).collect();
    kept.extend(renamed_token(&source, file, &kept, said));
    let is_replaced =
        |own: &StandingLine| new.iter().any(|&(line, _)| symbol_at(&source, line) == own.symbol);
    gone.retain(|line| {
        !line.tokens.iter().all(|token| kept.contains(token)) && (!line.is_probe || is_replaced(line))
    });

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

/// A name that the prompt has beside a new one, which the file now defines in its place.
fn renamed_token(source: &Source, file: &StandingFile, new: &FxHashSet<u16>, said: &str) -> Option<u16> {
    let named = said.split(|c: char| !c.is_alphanumeric() && c != '_');
    let named: Vec<(&str, u16)> =
        named.filter_map(|word| Some((word, *line_hashes::tokens(word.as_bytes()).first()?))).collect();
    let stood = |token: &u16| file.added.iter().any(|line| line.tokens.contains(token));
    let is_defined = |word: &str| {
        source.occurrences(word).iter().any(|own| own.is_binding) || !source.outline().named(word).is_empty()
    };
    named.iter().find(|(word, token)| new.contains(token) && !stood(token) && is_defined(word))?;
    named.iter().map(|&(_, token)| token).find(|token| stood(token) && !new.contains(token))
}

/// The lines are in the stash or on another branch, or their file lives on under another name.
fn is_set_aside(repo: &Repo, path: &RepoPath, added: &[u64], head: Option<Oid>) -> Result<bool> {
    const MAX_BRANCHES: usize = 200;
    if is_stashed(repo, path, added) {
        return Ok(true);
    }
    for tip in repo.git.tips()?.into_iter().take(MAX_BRANCHES) {
        let text = repo.read_bytes(Version::Tree(repo.reader.tree_of(tip)?), path)?.unwrap_or_default();
        let is_behind = |now: Oid| tip == now || repo.git.is_ancestor(tip, now);
        if mostly_in(&text, added) && !repo.head_id().is_some_and(is_behind) {
            return Ok(true);
        }
    }
    let (None, Some(head)) = (repo.kind_in(Version::Working, path)?, head) else { return Ok(false) };
    for other in repo.changed_paths(repo.reader.tree_of(head)?, Version::Working)?.iter().take(MAX_FILES) {
        if Text::of(repo.read_bytes(Version::Working, other)?.unwrap_or_default()).holds(added) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn mostly_in(text: &[u8], lines: &[u64]) -> bool {
    let all = line_hashes::of_text(text);
    lines.iter().filter(|line| all.contains(line)).count() * 2 > lines.len()
}

pub(crate) fn is_like_head(repo: &Repo, path: &RepoPath) -> Result<bool> {
    let now = line_hashes::of_text(source_in(repo, Version::Working, path)?.bytes());
    Ok(now == committed_lines(repo, repo.head_id(), path)?)
}
