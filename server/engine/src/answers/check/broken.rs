//! Finds the uses that a change leaves behind when it renames or removes a definition.

use std::sync::Arc;

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_syntax::{Break, Source, Symbol, breaks, is_distinctive};
use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::base::{Result, text};
use crate::graph::{Defined, Use, Users};
use crate::index::{CodeIndex, Repo, SyncMode};
use crate::worktree::Version;

const MAX_DEFINITIONS: usize = 300;
/// For one definition. The last finding counts the rest.
const MAX_FILES: usize = 10;

struct Gone<'a> {
    file: &'a FileChange,
    symbol: &'a Symbol,
    kind: Break,
}

/// The files that the change leaves alone are read from `rest`.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn broken_references(
    repo: &Repo,
    change: &Change,
    rest: Version,
    mode: SyncMode,
) -> Result<Vec<Finding>> {
    let nothing = repo.engine.source(&RepoPath::default(), Vec::new());
    let gone: Vec<Gone> =
        change.files.iter().flat_map(|file| gone_from(file, &nothing)).take(MAX_DEFINITIONS).collect();
    if gone.is_empty() || repo.head.is_none() || change.is_merging {
        return Ok(Vec::new());
    }
    let mut edited: FxHashMap<_, _> =
        change.files.iter().map(|file| (file.old_path.clone(), Arc::clone(&nothing))).collect();
    edited.extend(change.files.iter().map(|file| (file.path.clone(), Arc::clone(&file.after))));
    let code = CodeIndex::synced(repo, mode, &|_, _, _| {})?;
    let wanted: Vec<Defined> = gone
        .iter()
        .map(|own| Defined {
            path: &own.file.old_path,
            source: &own.file.before,
            symbol: own.symbol,
            is_renamed: matches!(own.kind, Break::Renamed(_)),
        })
        .collect();
    let all = Users::of(&code, rest, edited)?.uses_of(&wanted)?;
    Ok(gone.iter().zip(all).flat_map(|(gone, uses)| findings_of(change, gone, uses)).collect())
}

/// A file that moved has left all of its definitions behind, for whoever imports it by its old path.
fn gone_from<'a>(file: &'a FileChange, nothing: &Source) -> Vec<Gone<'a>> {
    let has_moved = file.path != file.old_path;
    if !has_moved && !may_lose_definition(file) {
        return Vec::new();
    }
    let in_place = breaks(&file.before, &file.after);
    let mut all = if has_moved { breaks(&file.before, nothing) } else { Vec::new() };
    all.retain(|(symbol, _)| in_place.iter().all(|(own, kind)| own != symbol || *kind == Break::Signature));
    all.extend(
        in_place
            .into_iter()
            .filter(|(symbol, kind)| *kind != Break::Signature && !may_live_on(file, symbol, kind)),
    );
    all.into_iter().map(|(symbol, kind)| Gone { file, symbol, kind }).collect()
}

fn may_lose_definition(file: &FileChange) -> bool {
    file.hunks.iter().any(|(went, _)| !went.is_empty()) && file.may_break(|kind| *kind != Break::Signature)
}

/// As an alias, an import or a field that the change wrote, or as a method that a type inherits from a library.
fn may_live_on(file: &FileChange, symbol: &Symbol, kind: &Break) -> bool {
    let name = symbol.short_name();
    let is_written_anew =
        file.after.occurrences(name).iter().any(|own| file.adds_any(&(own.line..own.line + 1)));
    let may_be_inherited = || {
        let header = file.before.slice(&file.before.bytes_of(&(symbol.lines.start..symbol.line + 1)));
        header.contains_str("verride")
            || (!is_distinctive(name) && !file.before.facts().supertypes.is_empty())
    };
    is_written_anew
        || (*kind == Break::Removed && symbol.owner().is_some() && !symbol.is_type() && may_be_inherited())
}

fn findings_of(change: &Change, Gone { file, symbol, kind }: &Gone, mut uses: Vec<Use>) -> Vec<Finding> {
    let is_written = |own: &Use| {
        change.files.iter().any(|file| file.path == own.path && file.adds_any(&(own.line - 1..own.line)))
    };
    // Who writes the name anew has got it from somewhere.
    let writers: FxHashSet<RepoPath> =
        uses.iter().filter(|own| is_written(own)).map(|own| own.path.clone()).collect();
    uses.retain(|own| own.is_sure && !writers.contains(&own.path));
    let by_file: Vec<&[Use]> = uses.chunk_by(|a, b| a.path == b.path).collect();
    let fate = match kind {
        Break::Renamed(heir) => {
            format!("was renamed to {} in {}", text::line(heir.short_name(), 80), file.path)
        }
        _ if file.path != file.old_path && !file.after.outline().named(&symbol.name).is_empty() => {
            format!("moved from {} to {}", file.old_path, file.path)
        }
        _ => format!("was removed from {}", file.old_path),
    };
    let finding = |(at, uses): (usize, &&[Use])| {
        let (first, lines) = (&uses[0], uses.iter().map(|own| own.line).collect::<Vec<_>>());
        let (noun, others) = (if lines.len() == 1 { "line" } else { "lines" }, by_file.len() - at - 1);
        let more = if at + 1 == MAX_FILES && others > 0 {
            format!(", as do {}", text::count(others, "more file"))
        } else {
            String::new()
        };
        let message = format!(
            "{} {fate}, but {} still uses it on {noun} {}{more}.",
            symbol.name,
            first.path,
            text::some(&lines, 5)
        );
        let defined_at =
            if let Break::Renamed(heir) = kind { heir.line } else { file.line_after(symbol.line) };
        Finding {
            because_of: Some(file.path.clone()),
            because_of_line: Some(defined_at + 1),
            ..Finding::new(
                FindingKind::BrokenReference,
                &first.path,
                first.line - 1..first.line,
                text::line(&message, 600),
            )
        }
    };
    by_file.iter().enumerate().take(MAX_FILES).map(finding).collect()
}
