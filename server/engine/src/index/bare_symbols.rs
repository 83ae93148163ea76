//! A target that names a symbol and no file, such as `Client.send`.

use std::collections::BTreeSet;

use postil_git::RepoPath;

use super::{Repo, SyncMode, sync_code};
use crate::base::{Error, Result, paths, text};
use crate::worktree::{Part, Target, Version};

const MAX_LISTED: usize = 6;

/// `no_file` is why it is no path, which stands unless a symbol has that name or nearly so.
pub(super) fn symbol_target(repo: &Repo, typed: &str, no_file: Error) -> Result<Target> {
    let name = typed.trim_start_matches('#').trim_end_matches("()").replace("::", ".");
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.$?!".contains(c));
    if !is_name || repo.head.is_none() || repo.is_past || !repo.caller.policy().has_time {
        return Err(no_file);
    }
    sync_code(repo, SyncMode::Full, &|_, _, _| {})?;
    let mut found = defined_as(repo, &name)?;
    if let Some((module, inner)) = name.split_once('.').filter(|_| found.is_empty()) {
        // As in `urls.join`, where the first part names the file.
        found = defined_as(repo, inner)?;
        found.retain(|own| {
            own.path
                .file_name()
                .split(|&byte| byte == b'.')
                .next()
                .is_some_and(|stem| stem.eq_ignore_ascii_case(module.as_bytes()))
        });
    }
    // The product's own is meant, not a test's stand-in for it.
    if found.iter().any(|own| !paths::is_aside(&own.path) && !paths::is_test(&own.path)) {
        found.retain(|own| !paths::is_aside(&own.path) && !paths::is_test(&own.path));
    }
    let listed = |all: &[Target]| text::some(&all.iter().map(Target::stored).collect::<Vec<_>>(), MAX_LISTED);
    if found.len() > 1 {
        return Err(Error::with_hint(
            format!("`{name}` names several symbols"),
            format!("use one of {}", listed(&found)),
        ));
    }
    if let Some(only) = found.pop() {
        return Ok(only);
    }
    let names = if no_file.hint().is_some() { Vec::new() } else { repo.index()?.symbol_names()? };
    let parts = name.split('.').count();
    let endings: BTreeSet<&str> = names.iter().map(|own| last_parts(own, parts)).collect();
    for near in text::near_misses(&name, endings) {
        found.extend(defined_as(repo, near)?);
    }
    if found.is_empty() {
        return Err(no_file);
    }
    Err(Error::with_hint(
        format!("there is no file or symbol `{name}`"),
        format!("did you mean {}?", listed(&found)),
    ))
}

fn last_parts(name: &str, count: usize) -> &str {
    name.rmatch_indices('.').nth(count - 1).map_or(name, |(at, _)| &name[at + 1..])
}

fn defined_as(repo: &Repo, name: &str) -> Result<Vec<Target>> {
    const MAX_FILES: usize = 100;
    let mut files: BTreeSet<RepoPath> = repo.index()?.definers(name)?.into_iter().take(MAX_FILES).collect();
    files.extend(repo.uncommitted_paths()?.iter().take(MAX_FILES).cloned());
    let mut found = Vec::new();
    for path in files {
        let Some(source) = repo.read(Version::Working, &path)?.filter(|own| own.language().is_code()) else {
            continue;
        };
        let all = source.outline().symbols.iter().map(|own| &own.name);
        let names: BTreeSet<&String> =
            all.filter(|own| last_parts(own, name.split('.').count()) == name).collect();
        found.extend(
            names.into_iter().map(|own| Target { path: path.clone(), part: Part::Symbol(own.clone()) }),
        );
    }
    // `send` means a function of that name before any `Client.send`.
    let is_whole = |own: &Target| own.part == Part::Symbol(name.to_owned());
    if found.iter().any(is_whole) {
        found.retain(is_whole);
    }
    Ok(found)
}
