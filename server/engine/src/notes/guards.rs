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

pub(crate) fn pattern_of(guard: &Guard) -> std::result::Result<Pattern, String> {
    if guard.is_regex { Pattern::regex(&guard.pattern) } else { Pattern::structural(&guard.pattern) }
}

/// Where a guard holds.
pub(crate) struct GuardScope<'a> {
    language: Option<&'static Language>,
    /// Empty for the whole repository.
    pub places: &'a [Location],
}

impl<'a> GuardScope<'a> {
    pub(crate) fn of(guard: &Guard, places: &'a [Location]) -> std::result::Result<Self, String> {
        let named = |name: &String| {
            Language::named(name).ok_or_else(|| format!("`{name}` is no language that Postil parses"))
        };
        Ok(Self { language: guard.language.as_ref().map(named).transpose()?, places })
    }

    pub(crate) fn covers(&self, path: &RepoPath, language: &Language) -> bool {
        // Prose may well quote the mistake, as the note itself does.
        let is_code = !paths::is_own(path)
            && (!language.is_document() || self.places.iter().any(|place| place.path == *path));
        is_code
            && self.language.is_none_or(|wanted| wanted.ecosystem == language.ecosystem)
            && (self.places.is_empty() || self.places.iter().any(|place| path.is_within(&place.path)))
    }

    /// Those of a file's matches that count: in a symbol, if the anchor is one and this version has it. Otherwise,
    /// and for lines, in all of the file.
    pub(crate) fn select(&self, path: &RepoPath, source: &Source, matches: &[Range<u32>]) -> Vec<Range<u32>> {
        if matches.is_empty() || !self.covers(path, source.language()) {
            return Vec::new();
        }
        let stretches = |place: &Location| {
            let symbols = place.symbol.iter().flat_map(|name| source.outline().named(name));
            let found: Vec<Range<u32>> = symbols.map(|symbol| symbol.bytes.clone()).collect();
            if found.is_empty() { vec![source.whole()] } else { found }
        };
        let inside: Vec<Range<u32>> =
            self.places.iter().filter(|place| path.is_within(&place.path)).flat_map(stretches).collect();
        let counts = |bytes: &&Range<u32>| {
            self.places.is_empty() || inside.iter().any(|own| own.contains(&bytes.start))
        };
        matches.iter().filter(counts).cloned().collect()
    }
}

/// Why a guard that was typed by hand can match nothing in any language.
pub(crate) fn fault_of(guard: &Guard) -> Option<String> {
    match GuardScope::of(guard, &[]).and(pattern_of(guard)) {
        Ok(pattern) => (!Language::parsed().any(|language| pattern.suits(language)))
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
    let (pattern, scope) =
        (pattern_of(guard).map_err(refuse)?, GuardScope::of(guard, &places).map_err(refuse)?);
    let mut paths = [repo.head_paths()?, repo.uncommitted_paths()?].concat();
    paths.retain(|path| scope.covers(path, Language::of(path.file_name())));
    paths.sort();
    paths.dedup();
    let mut languages: Vec<&Language> = Language::parsed()
        .filter(|language| paths.iter().any(|path| Language::of(path.file_name()).name == language.name))
        .collect();
    if languages.is_empty() {
        languages.extend(
            Language::parsed()
                .filter(|language| scope.language.is_none_or(|wanted| wanted.name == language.name)),
        );
    }
    if !languages.iter().any(|language| pattern.suits(language)) {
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
        let matches = pattern.matches_on(&source, &(0..source.line_count()));
        found.extend(scope.select(&path, &source, &matches).into_iter().map(place));
    }
    Ok(found)
}
