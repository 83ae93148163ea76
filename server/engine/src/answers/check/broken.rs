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
const MAX_GONE_FILES: usize = 30;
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
    let has_left = |file: &&FileChange| {
        file.before.language().is_code()
            && !change.is_by_agent
            && (file.path != file.old_path || file.after.bytes().is_empty())
            && repo.kind_in(Version::Working, &file.old_path).is_ok_and(|kind| kind.is_none())
    };
    let gone_files: Vec<&FileChange> = change.files.iter().filter(has_left).take(MAX_GONE_FILES).collect();
    if (gone.is_empty() && gone_files.is_empty()) || repo.head.is_none() || change.is_merging {
        return Ok(Vec::new());
    }
    let mut edited: FxHashMap<_, _> =
        change.files.iter().map(|file| (file.old_path.clone(), Arc::clone(&nothing))).collect();
    edited.extend(change.files.iter().map(|file| (file.path.clone(), Arc::clone(&file.after))));
    let code = CodeIndex::synced(repo, mode, &|_, _, _| {})?;
    let receivers: Vec<Vec<String>> = gone.iter().map(|own| receivers_that_followed(change, own)).collect();
    let wanted: Vec<Defined> = gone
        .iter()
        .zip(&receivers)
        .map(|(own, receivers)| Defined {
            receivers,
            path: &own.file.old_path,
            source: &own.file.before,
            symbol: own.symbol,
            is_renamed: matches!(own.kind, Break::Renamed(_)),
        })
        .collect();
    let (users, mut findings) = (Users::of(&code, rest, edited, &wanted)?, Vec::new());
    for file in gone_files {
        findings.extend(
            users
                .imports_of_gone(&file.old_path)?
                .iter()
                .take(MAX_FILES)
                .map(|own| import_finding(file, own)),
        );
    }
    let of_names =
        gone.iter().zip(users.uses_of(&wanted)?).flat_map(|(gone, uses)| findings_of(change, gone, uses));
    // Where the import itself is broken, its names add nothing.
    let is_news = |new: &Finding| {
        findings.iter().all(|own: &Finding| (&own.path, &own.because_of) != (&new.path, &new.because_of))
    };
    let news: Vec<Finding> = of_names.filter(is_news).collect();
    Ok([findings, news].concat())
}

/// Each `cart` for which the change turned every `cart.old` that it met into `cart.new`. One that it missed is the same.
fn receivers_that_followed(change: &Change, Gone { symbol, kind, .. }: &Gone) -> Vec<String> {
    let Break::Renamed(heir) = kind else { return Vec::new() };
    let receivers = |name: &str, side: fn(&FileChange) -> &Source| -> FxHashSet<String> {
        let files = change
            .files
            .iter()
            .map(side)
            .filter(|text| text.language().is_code() && text.bytes().contains_str(name));
        files.flat_map(|text| text.occurrences(name)).filter_map(|own| own.qualifier).collect()
    };
    let (old, new) = (symbol.short_name(), heir.short_name());
    let (left, followed) = (receivers(old, |file| &file.after), receivers(new, |file| &file.after));
    let has_followed = |own: &String| !own.is_empty() && followed.contains(own) && !left.contains(own);
    receivers(old, |file| &file.before).into_iter().filter(has_followed).collect()
}

fn import_finding(file: &FileChange, import: &Use) -> Finding {
    let fate =
        if file.path == file.old_path { "was removed".into() } else { format!("moved to {}", file.path) };
    let message =
        format!("{} {fate}, but {} still imports it on line {}.", file.old_path, import.path, import.line);
    Finding {
        because_of: Some(file.path.clone()),
        because_of_line: Some(1),
        ..Finding::new(
            FindingKind::BrokenReference,
            &import.path,
            import.line - 1..import.line,
            text::line(&message, 600),
        )
    }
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
