//! A project's decision records, read where they lie, and which of them are about some code.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use postil_git::RepoPath;
use postil_memory::files;
use postil_syntax::{Source, Symbol, SymbolKind};

use crate::base::adr::{link_successors, may_be_record};
use crate::base::{DecisionRecord, Result, paths, words};
use crate::index::{Repo, SyncMode, memo, sync_code};
use crate::worktree::Version;

const MAX_RECORDS: usize = 2000;
/// Looked at even before git has anything in them.
const USUAL_FOLDERS: &[&str] = &["adr", "decisions", "doc/adr", "docs/adr", "docs/adrs", "docs/decisions"];

/// The files that may be records, with their texts.
fn candidates(repo: &Repo, version: Version) -> Result<Vec<(RepoPath, String)>> {
    let text_of =
        |path: &RepoPath| Result::Ok(repo.read_bytes(version, path)?.map(|bytes| files::decode(&bytes)));
    let chosen = text_of(&RepoPath::from_bytes(".adr-dir"))?;
    let chosen =
        chosen.and_then(|folder| RepoPath::from_relative(folder.trim().trim_start_matches("./").as_ref()));
    let chosen = chosen.filter(|folder| !folder.is_root());
    let is_record = |path: &RepoPath| may_be_record(path, chosen.as_ref());
    let folder = chosen.as_ref().map(RepoPath::to_string);
    let known: Vec<String> = memo(repo, &format!("decision records {folder:?}"), || {
        let parts = ["adr", "decision"].into_iter().chain(folder.as_deref());
        let found = parts.map(|part| repo.index()?.paths_with(part)).collect::<Result<Vec<_>>>()?.concat();
        Ok(found.into_iter().filter(is_record).map(|path| path.to_string()).collect())
    })?;
    let mut found: BTreeSet<RepoPath> = known.into_iter().map(RepoPath::from_bytes).collect();
    let usual = USUAL_FOLDERS.iter().map(|&folder| RepoPath::from_bytes(folder)).chain(chosen.clone());
    for folder in found.iter().map(RepoPath::parent).chain(usual).collect::<BTreeSet<_>>() {
        let listed = std::fs::read_dir(folder.on_disk(repo.root())).into_iter().flatten().flatten();
        found.extend(listed.map(|entry| folder.join(entry.file_name().as_encoded_bytes())).filter(is_record));
    }
    // One that is too large or cannot be read is no reason to fail an answer about other code.
    let read = |path: RepoPath| text_of(&path).ok()?.map(|text| (path, text));
    Ok(found.into_iter().filter_map(read).take(MAX_RECORDS).collect())
}

fn parsed(candidates: Vec<(RepoPath, String)>) -> Vec<(DecisionRecord, String)> {
    let parse = |(path, text): (RepoPath, String)| Some((DecisionRecord::parse(path, &text)?, text));
    let (mut records, texts): (Vec<_>, Vec<_>) = candidates.into_iter().filter_map(parse).unzip();
    link_successors(&mut records);
    records.into_iter().zip(texts).collect()
}

/// Each with its text, in the order of their paths.
pub(crate) fn decision_records(repo: &Repo, version: Version) -> Result<Vec<(DecisionRecord, String)>> {
    Ok(parsed(candidates(repo, version)?))
}

/// The paths and the names of code in a text. A plain word counts only in backticks or as a call.
#[derive(Default)]
struct Mentions<'a> {
    paths: Vec<&'a str>,
    /// With dots between their parts, as symbols have.
    names: BTreeSet<String>,
}

impl<'a> Mentions<'a> {
    fn of(text: &'a str) -> Self {
        let mut found = Self::default();
        let is_inside = |c: char| c.is_alphanumeric() || "_-./:#@+$".contains(c);
        let spans =
            text.lines().flat_map(|line| line.split('`').enumerate()).map(|(at, span)| (at % 2 == 1, span));
        for (is_code, span) in spans {
            for typed in span.split_inclusive(|c| !is_inside(c)) {
                let word = typed.trim_end_matches(|c| !is_inside(c) || ".:".contains(c));
                let word = if is_code { word } else { word.trim_matches('_') };
                let (place, symbol) = match word.contains("://") {
                    true => (word.split('#').next().unwrap_or(word), ""),
                    false => word.split_once([':', '#']).unwrap_or((word, "")),
                };
                found.paths.extend(Some(place).filter(|place| place.contains(['/', '.']) || is_code));
                let is_compound = word.contains(['_', '.', ':'])
                    || word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
                if place.contains('/') {
                    found.names.insert(symbol.trim_start_matches(':').replace("::", "."));
                } else if is_code || is_compound || typed.ends_with('(') {
                    found.names.insert(word.replace("::", ".").replace('#', "."));
                }
            }
        }
        found
    }

    /// By its whole path, or by an end of it that no other file has.
    fn has_path(&self, repo: &Repo, path: &RepoPath) -> Result<bool> {
        let own = path.to_string();
        for typed in &self.paths {
            let end = typed.trim_start_matches("../").trim_start_matches("./").trim_matches('/');
            let is_only = || {
                let ending = format!("/{end}");
                Result::Ok(
                    repo.head_paths()?.iter().filter(|other| format!("/{other}").ends_with(&ending)).count()
                        == 1,
                )
            };
            if end == own
                || (end.contains("://") && end.ends_with(&format!("/{own}")))
                || (end.contains(['.', '-']) && own.ends_with(&format!("/{end}")) && is_only()?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The name by which it calls a symbol. A module's name may stand before that.
    fn name_for<'s>(&self, symbol: &'s Symbol, module: &str) -> Option<&'s str> {
        let ends = symbol.name.match_indices('.').map(|(at, _)| &symbol.name[at + 1..]);
        let is_qualified = |name: &String| {
            name.strip_suffix(&*symbol.name).is_some_and(|rest| rest.ends_with(&format!("{module}.")))
        };
        std::iter::once(&*symbol.name)
            .chain(ends)
            .find(|name| self.names.contains(*name))
            .or(self.names.iter().any(is_qualified).then_some(&*symbol.name))
            .filter(|_| symbol.kind != SymbolKind::Heading)
    }
}

/// Whether a name can only mean this file's symbol.
fn is_unmistakable(repo: &Repo, name: &str, path: &RepoPath) -> Result<bool> {
    const LEAST_LETTERS: usize = 5;
    if name.len() < LEAST_LETTERS {
        return Ok(false);
    }
    sync_code(repo, SyncMode::Quick, &|_, _, _| {})?;
    let mut definers = repo.index()?.definers(name)?;
    definers.retain(|other| other == path || !paths::is_aside(other));
    Ok(definers.iter().all(|other| other == path) && (!definers.is_empty() || words::stems(name).len() > 1))
}

/// Those that name a folder, a file, or a symbol at some of its lines. The ones in force come first, the latest first.
pub(crate) fn records_about(
    repo: &Repo,
    path: &RepoPath,
    source: Option<&Source>,
    ranges: &[Range<u32>],
) -> Result<Vec<DecisionRecord>> {
    let all = if repo.is_past || path.is_root() { Vec::new() } else { candidates(repo, Version::Working)? };
    let symbols = LazyCell::new(|| source.map_or(&[][..], |source| &source.outline().symbols[..]));
    let is_asked = |symbol: &Symbol| {
        ranges.iter().any(|asked| asked.start < symbol.lines.end && symbol.lines.start < asked.end)
    };
    let mut own_paths = if all.is_empty() { Vec::new() } else { repo.index()?.former_names(path)? };
    own_paths.retain(|former| !former.on_disk(repo.root()).exists());
    own_paths.push(path.clone());
    let file_name = |path: &RepoPath| String::from_utf8_lossy(path.file_name()).into_owned();
    let may_name = |text: &str| {
        own_paths.iter().any(|own| text.contains(&file_name(own)))
            || symbols.iter().any(|symbol| is_asked(symbol) && text.contains(symbol.short_name()))
    };
    let (module, mut about) = (file_name(path), BTreeSet::new());
    let module = module.split('.').next().unwrap_or_default();
    for (record, text) in all.iter().filter(|(record, text)| record != path && may_name(text)) {
        let mentions = Mentions::of(text);
        let named: Vec<(&Symbol, &str)> =
            symbols.iter().filter_map(|symbol| Some((symbol, mentions.name_for(symbol, module)?))).collect();
        let here: Vec<&str> =
            named.iter().filter(|(symbol, _)| is_asked(symbol)).map(|&(_, name)| name).collect();
        let mut is_about = false;
        // One that names a file and some of its symbols is about those.
        for own in own_paths.iter().filter(|_| named.is_empty() || !here.is_empty()) {
            is_about = is_about || mentions.has_path(repo, own)?;
        }
        for name in here {
            is_about = is_about || is_unmistakable(repo, name, path)?;
        }
        let inside = format!("{path}/");
        let is_inside =
            |typed: &str| typed.starts_with(&inside) && !may_be_record(&RepoPath::from_bytes(typed), None);
        is_about |= source.is_none()
            && mentions.paths.iter().any(|typed| is_inside(typed.trim_start_matches(['.', '/'])));
        about.extend(is_about.then(|| record.clone()));
    }
    let all = if about.is_empty() { Vec::new() } else { parsed(all) };
    let mut found: Vec<DecisionRecord> = all
        .into_iter()
        .rev()
        .map(|(record, _)| record)
        .filter(|record| about.contains(&record.path))
        .collect();
    found.sort_by_key(|record| !record.is_accepted());
    Ok(found)
}
