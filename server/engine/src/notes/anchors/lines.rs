//! Follows a range of lines, by the comparison that `why` uses, run forwards in time.

use std::cell::Cell;
use std::sync::Arc;

use postil_git::RepoPath;
use postil_syntax::{Comparison, Donor, LineFate, Origin, Source};

use super::baseline::Baseline;
use super::{Code, files};
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

const MAX_DONORS: usize = 300;
const SIGNIFICANT_LETTERS: usize = 30;
/// A gap of more lines than this, beyond the range's own length, parts the range from a stray match.
const MAX_GAP: u32 = 40;

pub(super) fn follow(repo: &Repo, baseline: &Baseline) -> Result<Option<Code>> {
    let Some(then) = baseline.code(repo)? else { return Ok(None) };
    let own = match files::follow_file(repo, baseline)? {
        Some(path) => repo.read(Version::Working, &path)?.map(|source| (path, source)),
        None => None,
    };
    if let Some((path, source)) = own.as_ref().filter(|(_, source)| source.bytes() == then.source.bytes()) {
        return Ok(Some(Code { path: path.clone(), source: Arc::clone(source), bytes: then.bytes }));
    }
    // Reading every file changed since is costly, so that waits until the lines are not found at home.
    if let Some(found) = search(&then, own.as_ref(), Vec::new()) {
        return Ok(Some(found));
    }
    let Some(tree) = baseline.tree().or(repo.head.as_ref().map(|head| head.tree)) else { return Ok(None) };
    let longest = then
        .lines()
        .map(|line| then.source.line(line).trim_ascii())
        .max_by_key(|line| line.len())
        .unwrap_or_default();
    let word =
        longest.split(|byte| !byte.is_ascii_alphanumeric()).max_by_key(|word| word.len()).unwrap_or_default();
    let mut donors = Vec::new();
    for path in repo
        .changed_paths(tree, Version::Working)?
        .into_iter()
        .filter(|path| own.as_ref().is_none_or(|(own, _)| own != path))
    {
        if donors.len() == MAX_DONORS || repo.is_out_of_time() {
            break;
        }
        if let Some(now) = repo
            .read(Version::Working, &path)?
            .filter(|now| memchr::memmem::find(now.bytes(), word).is_some())
        {
            let gained = Donor::new(Arc::clone(&now), repo.read(Version::Tree(tree), &path)?);
            donors.push(((path, now), gained));
        }
    }
    Ok(if donors.is_empty() { None } else { search(&then, own.as_ref(), donors) })
}

type File = (RepoPath, Arc<Source>);

fn search(then: &Code, own: Option<&File>, donors: Vec<(File, Donor)>) -> Option<Code> {
    let (files, donors): (Vec<File>, Vec<Donor>) = donors.into_iter().unzip();
    let donors = Cell::new(donors);
    let now = own.map_or_else(|| Arc::new(Source::new(b"", Vec::new())), |(_, source)| Arc::clone(source));
    let mut comparison = Comparison::new(now, Arc::clone(&then.source));
    // Each line counts by its letters, so that surviving braces do not keep a deleted block alive.
    let letters = |line: u32| {
        then.source.line(line).iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count()
            + 1
    };
    let lines = || then.lines().filter(|&line| then.source.has_tokens(line));
    let mut found: Vec<(Origin, usize)> = lines()
        .map(|line| (comparison.origin(&then.source.span(line), &|| donors.take()), letters(line)))
        .collect();
    found.retain(|(origin, _)| origin.fate != LineFate::Written && !origin.spans.is_empty());
    found.sort_by_key(|(origin, _)| (origin.donor, origin.spans[0].line));

    let reach = then.lines().len() as u32 + MAX_GAP;
    let weight = |cluster: &[(Origin, usize)]| cluster.iter().map(|(_, letters)| letters).sum::<usize>();
    let clusters =
        found.chunk_by(|(a, _), (b, _)| a.donor == b.donor && b.spans[0].line - a.spans[0].line <= reach);
    let best = clusters
        .max_by_key(|cluster| weight(cluster))
        .filter(|cluster| weight(cluster) * 3 >= lines().map(letters).sum())?;
    let spans = || best.iter().flat_map(|(origin, _)| &origin.spans);
    let (path, source) = best[0].0.donor.map_or(own, |index| files.get(index))?.clone();
    let now = Code {
        path,
        source,
        bytes: spans().map(|span| span.bytes.start).min()?..spans().map(|span| span.bytes.end).max()?,
    };
    (weight(best) >= SIGNIFICANT_LETTERS || is_in_same_symbol(then, &now)).then_some(now)
}

/// A short line such as `return None` is the same line only in the same function, under whatever name.
fn is_in_same_symbol(then: &Code, now: &Code) -> bool {
    let [before, after] = [then, now].map(|code| code.source.outline().at_line(code.lines().start));
    let Some((before, after)) = before.zip(after) else { return true };
    let is_renamed = || {
        then.source.outline().named(&after.name).is_empty()
            && then.source.shape(before).similarity(&now.source.shape(after)) >= 0.7
    };
    before.short_name() == after.short_name() || is_renamed()
}

/// Whether the lines went into another block. Their fingerprint cannot tell, since it knows only their own indentation.
pub(super) fn changed_block(repo: &Repo, baseline: &Baseline, now: &Code) -> Result<bool> {
    let Some(then) = baseline.code(repo)?.filter(|then| then.source.bytes() != now.source.bytes()) else {
        return Ok(false);
    };
    let comparison = Comparison::new(then.source, Arc::clone(&now.source));
    Ok(now.lines().any(|line| {
        comparison.kept(&now.source.span(line)).is_some_and(|origin| origin.fate == LineFate::Edited)
    }))
}
