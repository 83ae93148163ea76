//! The lines that call what a change renames, removes or gives another signature.

use std::sync::Arc;

use postil_git::RepoPath;
use postil_syntax::{Break, KeptCalls, Source, Symbol, breaks, changed_lines, kept_calls};
use rustc_hash::FxHashMap;

use super::edits::Versions;
use crate::base::{Result, paths};
use crate::graph::{Defined, Use, Users};
use crate::index::CodeIndex;
use crate::worktree::{Part, Target, Version};

const MAX_SYMBOLS: usize = 40;
const CONSTRUCTORS: &[&str] = &["__init__", "constructor", "initialize", "__construct"];

/// Of a symbol that is asked about, or else of those that the files' changes break. Lines that the change wrote are left out.
pub(super) fn callers(code: &CodeIndex, files: &[(Target, Versions)]) -> Result<Vec<Use>> {
    let mut wanted = Vec::new();
    for (Target { path, part }, Versions { old, new }) in files {
        match part {
            Part::Symbol(name) => wanted.extend(named(path, new, name)),
            _ if old.bytes() == new.bytes() => {}
            _ => wanted.extend(breaks(old, new).into_iter().map(|(symbol, _)| called_as(path, old, symbol))),
        }
    }
    wanted.truncate(MAX_SYMBOLS);
    let texts = files.iter().map(|(target, versions)| (target.path.clone(), Arc::clone(&versions.new)));
    let mut found = calls_of(code, &wanted, texts.collect())?;
    for (target, Versions { old, new }) in files.iter().filter(|(target, _)| target.part == Part::File) {
        let hunks = if found.iter().any(|own| own.path == target.path) {
            changed_lines(old, new)
        } else {
            Vec::new()
        };
        found.retain(|own| {
            own.path != target.path || !hunks.iter().any(|(_, came)| came.contains(&(own.line - 1)))
        });
    }
    Ok(found)
}

pub(crate) fn callers_of(
    code: &CodeIndex,
    path: &RepoPath,
    source: Arc<Source>,
    name: &str,
) -> Result<Vec<Use>> {
    let texts = [(path.clone(), Arc::clone(&source))].into_iter().collect();
    calls_of(code, named(path, &source, name).as_slice(), texts)
}

/// For an edit that is about to be made: the sure calls that it may break, in code that it leaves alone.
pub(crate) fn callers_of_signatures(
    code: &CodeIndex,
    path: &RepoPath,
    old: &Source,
    new: &Arc<Source>,
) -> Result<Vec<Use>> {
    let changed = breaks(old, new).into_iter().filter(|(_, kind)| *kind == Break::Signature);
    let (wanted, kept): (Vec<Defined>, Vec<Vec<KeptCalls>>) = changed
        .map(|(symbol, _)| (called_as(path, old, symbol), kept_calls(old, symbol, new)))
        .filter(|(_, kept)| !kept.iter().any(KeptCalls::are_all))
        .take(MAX_SYMBOLS)
        .unzip();
    let (mut found, hunks) = (
        calls_of(code, &wanted, [(path.clone(), Arc::clone(new))].into_iter().collect())?,
        changed_lines(old, new),
    );
    let is_written =
        |own: &Use| own.path == *path && hunks.iter().any(|(_, came)| came.contains(&(own.line - 1)));
    let is_unharmed = |own: &Use| {
        let mut called = wanted.iter().zip(&kept).filter(|(defined, _)| defined.symbol.name == own.symbol);
        called.any(|(Defined { symbol, .. }, kept)| {
            let name = symbol.short_name();
            (symbol.is_type() && !constructs(&own.text, name))
                || kept.iter().any(|kept| kept.include(own.path.file_name(), &own.text, name))
        })
    };
    // A file of type declarations calls nothing.
    let has_calls = |path: &RepoPath| !paths::is_prose(path) && !path.file_name().ends_with(b".d.ts");
    found.retain(|own| own.is_sure && !own.is_import && has_calls(&own.path));
    found.retain(|own| !is_written(own) && !is_unharmed(own));
    Ok(found)
}

/// A subclass counts, since it calls the constructor too.
fn constructs(line: &str, name: &str) -> bool {
    [format!("{name}("), format!("= {name}<"), format!("new {name}"), format!("{name}.new"), "class ".into()]
        .iter()
        .any(|call| line.contains(call))
}

fn named<'a>(path: &'a RepoPath, source: &'a Source, name: &str) -> Option<Defined<'a>> {
    let symbol = source.outline().named(name).into_iter().next().filter(|_| source.language().is_code())?;
    Some(called_as(path, source, symbol))
}

/// A constructor is called by its type's name.
fn called_as<'a>(path: &'a RepoPath, source: &'a Source, symbol: &'a Symbol) -> Defined<'a> {
    let is_constructor = |owner: &&str| {
        CONSTRUCTORS.contains(&symbol.short_name()) || owner.rsplit('.').next() == Some(symbol.short_name())
    };
    let owner = symbol
        .owner()
        .filter(is_constructor)
        .and_then(|owner| source.outline().named(owner).into_iter().next());
    Defined { path, source, symbol: owner.unwrap_or(symbol), is_renamed: false, receivers: &[] }
}

fn calls_of(
    code: &CodeIndex,
    wanted: &[Defined],
    texts: FxHashMap<RepoPath, Arc<Source>>,
) -> Result<Vec<Use>> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for uses in Users::of(code, Version::Working, texts, wanted)?.uses_of(wanted)? {
        // An import is worth a line only where nothing else shows the file.
        let has_call = |path: &RepoPath| uses.iter().any(|own| own.path == *path && !own.is_import);
        let mut calls: Vec<Use> =
            uses.iter().filter(|own| !own.is_import || !has_call(&own.path)).cloned().collect();
        calls.sort_by_cached_key(|own| (paths::is_prose(&own.path), paths::is_aside(&own.path)));
        found.extend(calls);
    }
    Ok(found)
}
