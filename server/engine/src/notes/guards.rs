//! Guards: patterns that a note forbids within its anchors.

use std::ops::Range;

use postil_git::RepoPath;
use postil_memory::Guard;
use postil_syntax::{Language, Pattern, Source, is_binary};
use serde::Serialize;

use crate::base::{Error, Result, paths, text};
use crate::index::Repo;
use crate::worktree::{Location, Target, Version};

#[derive(Debug, Serialize)]
pub struct GuardMatch {
    pub path: RepoPath,
    pub line: u32,
    pub code: String,
}

pub(crate) struct CompiledGuard<'a> {
    pattern: Pattern,
    language: Option<&'static Language>,
    /// Empty for the whole repository.
    pub scope: Vec<&'a Location>,
}

impl<'a> CompiledGuard<'a> {
    pub(crate) fn of(guard: &Guard, scope: Vec<&'a Location>) -> std::result::Result<Self, String> {
        let pattern = if guard.is_regex {
            Pattern::regex(&guard.pattern)
        } else {
            Pattern::structural(&guard.pattern)
        }?;
        let named = |name: &String| {
            Language::named(name).ok_or_else(|| format!("`{name}` is no language that Postil parses"))
        };
        Ok(Self { pattern, language: guard.language.as_ref().map(named).transpose()?, scope })
    }

    pub(crate) fn covers(&self, path: &RepoPath) -> bool {
        let language = Language::of(path.file_name());
        // Prose may well quote the mistake, as the note itself does.
        let is_code = !paths::is_own(path)
            && (!language.is_document() || self.scope.iter().any(|place| place.path == *path));
        is_code
            && self.language.is_none_or(|wanted| wanted.ecosystem == language.ecosystem)
            && (self.scope.is_empty() || self.scope.iter().any(|place| path.is_within(&place.path)))
    }

    /// In a symbol, if the anchor is one and this version has it. Otherwise, and for lines, in all of the file.
    pub(crate) fn matches(&self, path: &RepoPath, source: &Source, lines: Range<u32>) -> Vec<Range<u32>> {
        let mut found = if self.covers(path) { self.pattern.matches_on(source, &lines) } else { Vec::new() };
        let is_inside = |place: &&Location, bytes: &Range<u32>| {
            let symbols = || place.symbol.iter().flat_map(|name| source.outline().named(name));
            path.is_within(&place.path)
                && (symbols().next().is_none() || symbols().any(|symbol| symbol.bytes.contains(&bytes.start)))
        };
        found.retain(|bytes| self.scope.is_empty() || self.scope.iter().any(|place| is_inside(place, bytes)));
        found
    }
}

/// Why a guard that was typed by hand can match nothing in any language.
pub(crate) fn fault_of(guard: &Guard) -> Option<String> {
    match CompiledGuard::of(guard, Vec::new()) {
        Ok(compiled) => (!Language::parsed().any(|language| compiled.pattern.suits(language)))
            .then(|| "it is not one whole expression or statement".into()),
        Err(cause) => Some(cause),
    }
}

/// Refuses a guard that could match nothing where it is put, and says where it matches now.
pub(super) fn try_guard(repo: &Repo, guard: &Guard, targets: &[Target]) -> Result<Vec<GuardMatch>> {
    let refuse = |cause: String| {
        Error::with_hint(
            format!("the guard `{}` cannot be used: {cause}", text::line(&guard.pattern, 80)),
            "write it as code, with $NAME for one part and $$$NAME for several, or give a regex",
        )
    };
    let places: Vec<Location> =
        targets.iter().map(|target| Ok(repo.locate(target)?.0)).collect::<Result<_>>()?;
    let compiled = CompiledGuard::of(guard, places.iter().collect()).map_err(refuse)?;
    let mut paths = [repo.head_paths()?, repo.uncommitted_paths()?].concat();
    paths.retain(|path| compiled.covers(path));
    paths.sort();
    paths.dedup();
    let mut languages: Vec<&Language> = Language::parsed()
        .filter(|language| paths.iter().any(|path| Language::of(path.file_name()).name == language.name))
        .collect();
    if languages.is_empty() {
        languages.extend(
            Language::parsed()
                .filter(|language| compiled.language.is_none_or(|wanted| wanted.name == language.name)),
        );
    }
    if !languages.iter().any(|language| compiled.pattern.suits(language)) {
        let names: Vec<&str> = languages.iter().map(|language| language.name).collect();
        return Err(refuse(format!(
            "it is not one whole expression or statement in {}",
            text::some(&names, 4)
        )));
    }
    let mut found = Vec::new();
    for path in paths.into_iter().filter(|path| guard.is_regex || Language::of(path.file_name()).is_code()) {
        let Some(source) = repo
            .read_bytes(Version::Working, &path)?
            .filter(|bytes| !is_binary(bytes))
            .map(|bytes| Source::new(path.file_name(), bytes))
        else {
            continue;
        };
        let place = |bytes: Range<u32>| GuardMatch {
            path: path.clone(),
            line: source.lines_of(&bytes).start + 1,
            code: text::line(&String::from_utf8_lossy(source.slice(&bytes)), 100),
        };
        found.extend(compiled.matches(&path, &source, 0..source.line_count()).into_iter().map(place));
    }
    Ok(found)
}
