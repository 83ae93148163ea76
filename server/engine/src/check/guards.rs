//! Guards: patterns that a note forbids within its anchors.

use std::ops::Range;

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::{Guard, GuardAction};
use postil_syntax::{Language, Pattern, Source, is_binary};
use serde::Serialize;

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::versions::Version;
use crate::{Error, Location, Note, Repo, Result, Target, text};

#[derive(Debug, Serialize)]
pub struct GuardMatch {
    pub path: RepoPath,
    pub line: u32,
    pub code: String,
}

struct Compiled<'a> {
    pattern: Pattern,
    language: Option<&'static Language>,
    /// Empty for the whole repository.
    scope: Vec<&'a Location>,
}

impl<'a> Compiled<'a> {
    fn of(guard: &Guard, scope: Vec<&'a Location>) -> std::result::Result<Self, String> {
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

    fn covers(&self, path: &RepoPath) -> bool {
        let language = Language::of(path.file_name());
        // Prose may well quote the mistake, as the note itself does.
        let is_code = !path.as_bytes().starts_with(b".postil/")
            && (!language.is_document() || self.scope.iter().any(|place| place.path == *path));
        is_code
            && self.language.is_none_or(|wanted| wanted.ecosystem == language.ecosystem)
            && (self.scope.is_empty() || self.scope.iter().any(|place| path.is_within(&place.path)))
    }

    /// In a symbol, if the anchor is one and this version has it. Otherwise, and for lines, in all of the file.
    fn matches(&self, path: &RepoPath, source: &Source, lines: Range<u32>) -> Vec<Range<u32>> {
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
    match Compiled::of(guard, Vec::new()) {
        Ok(compiled) => (!Language::parsed().any(|language| compiled.pattern.suits(language)))
            .then(|| "it is not one whole expression or statement".into()),
        Err(cause) => Some(cause),
    }
}

/// The line of a comment that names the note, on a match's own lines or alone on the one above.
fn allowance(source: &Source, bytes: &Range<u32>, id: &str) -> Option<u32> {
    let lines = source.lines_of(bytes);
    let above = lines.start.checked_sub(1).filter(|&line| !source.has_code(line));
    above.into_iter().chain([lines.start, lines.end - 1]).find(|&line| names_note(source, line, id))
}

/// An id that was typed by hand may be any word, and counts only beside ours.
fn names_note(source: &Source, line: u32, id: &str) -> bool {
    let comment =
        String::from_utf8_lossy(&source.comment_words(line).collect::<Vec<_>>().concat()).into_owned();
    comment.contains(id)
        && ((id.len() >= 8 && id.contains(|c: char| c.is_ascii_digit())) || comment.contains("postil"))
}

/// Findings end up in logs.
fn shown(code: &[u8]) -> String {
    let code = String::from_utf8_lossy(code);
    if postil_memory::credential_in(&code).is_some() {
        postil_memory::redact(&code)
    } else {
        code.into_owned()
    }
}

/// The lesson, the wrong fix and what worked.
fn message(note: &Note, code: &str) -> String {
    let part = |label: &str, section: &str| {
        note.section(section).map(|text| format!(" {label}: {}", text::quoted(text, 250))).unwrap_or_default()
    };
    let parts =
        [part("Cause", "root cause"), part("Wrong fix", "wrong fix"), part("What worked", "resolution")]
            .concat();
    let lesson =
        if parts.is_empty() { text::quoted(&note.gist(), 500) } else { text::quoted(&note.title, 150) };
    format!(
        "{} goes against {} {}: {lesson}{parts}",
        text::quoted_code(code, 60),
        note.kind,
        text::line(&note.id, 40)
    )
}

impl Repo {
    /// Refuses a guard that could match nothing where it is put, and says where it matches now.
    pub(crate) fn try_guard(&self, guard: &Guard, targets: &[Target]) -> Result<Vec<GuardMatch>> {
        let refuse = |cause: String| {
            Error::with_hint(
                format!("the guard `{}` cannot be used: {cause}", text::line(&guard.pattern, 80)),
                "write it as code, with $NAME for one part and $$$NAME for several, or give a regex",
            )
        };
        let places: Vec<Location> =
            targets.iter().map(|target| Ok(self.locate(target)?.0)).collect::<Result<_>>()?;
        let compiled = Compiled::of(guard, places.iter().collect()).map_err(refuse)?;
        let mut paths: Vec<RepoPath> = self
            .reader
            .diff(None, self.head.as_ref().map(|head| head.tree))?
            .into_iter()
            .map(|file| file.path)
            .collect();
        paths.extend_from_slice(self.uncommitted_paths()?);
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
        for path in
            paths.into_iter().filter(|path| guard.is_regex || Language::of(path.file_name()).is_code())
        {
            let Some(source) = self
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

    pub(super) fn guard_findings(&self, change: &Change) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        // Anyone but a hook is also told of guards that are broken.
        let may_matter = |note: &postil_memory::Note| {
            let may_match =
                |guard: &Guard, text: &[u8]| guard.is_regex || Pattern::may_match(&guard.pattern, text);
            self.caller != crate::Caller::Hook
                || change.files.iter().map(|file| file.after.bytes()).any(|text| {
                    text.contains_str(&note.id) || note.guards.iter().any(|guard| may_match(guard, text))
                })
        };
        for note in self.notes().guarding(may_matter)? {
            for guard in &note.guards {
                if let Some(cause) = (self.caller != crate::Caller::Hook).then(|| fault_of(guard)).flatten() {
                    self.warn(format!("{}: its guard is off, because {cause}", note.file.display()));
                    continue;
                }
                findings.extend(
                    change
                        .files
                        .iter()
                        .filter(|_| change.is_by_agent && guard.action == GuardAction::Block)
                        .filter_map(|file| {
                            let count = |source: &Source| {
                                (0..source.line_count())
                                    .filter(|&line| {
                                        source.line(line).contains_str(&note.id)
                                            && names_note(source, line, &note.id)
                                    })
                                    .count()
                            };
                            let line = file
                                .added_lines()
                                .find(|&line| names_note(&file.after, line, &note.id))
                                .filter(|_| count(&file.after) > count(&file.before))?;
                            let message = format!(
                                "A comment that names {} {} lifts its guard, so only the user may add one.",
                                note.kind,
                                text::line(&note.id, 40)
                            );
                            Some(Finding {
                                blocking: true,
                                note: Some(note.id.clone()),
                                ..Finding::new(FindingKind::Guard, &file.path, line..line + 1, message)
                            })
                        }),
                );
                match Compiled::of(guard, note.anchors.iter().map(|anchor| &anchor.location).collect()) {
                    Ok(compiled) => {
                        findings.extend(Self::introduced(&compiled, change, &note.id).into_iter().map(
                            |(file, bytes)| Finding {
                                blocking: guard.action == GuardAction::Block,
                                note: Some(note.id.clone()),
                                ..Finding::new(
                                    FindingKind::Guard,
                                    &file.path,
                                    file.after.lines_of(&bytes),
                                    message(&note, &shown(file.after.slice(&bytes))),
                                )
                            },
                        ))
                    }
                    Err(cause) => {
                        self.warn(format!("{}: its guard is off, because {cause}", note.file.display()))
                    }
                }
            }
        }
        Ok(findings)
    }

    /// The matches that the change has more of than before. One that was only moved or reformatted is not new.
    fn introduced<'c>(guard: &Compiled, change: &'c Change, id: &str) -> Vec<(&'c FileChange, Range<u32>)> {
        let mut now: Vec<(&FileChange, Range<u32>)> = change
            .files
            .iter()
            .flat_map(|file| {
                guard
                    .matches(&file.path, &file.after, file.surroundings().1)
                    .into_iter()
                    .map(move |bytes| (file, bytes))
            })
            .collect();
        now.retain(|(file, bytes)| allowance(&file.after, bytes, id).is_none());
        if now.is_empty() {
            return now;
        }
        let mut old = Vec::new();
        for file in &change.files {
            // An anchor follows a rename, so it may have either name.
            let path = if guard.covers(&file.old_path) { &file.old_path } else { &file.path };
            let is_moved_in =
                !guard.covers(&file.old_path) && guard.scope.iter().all(|place| place.path != file.path);
            let found = guard
                .matches(path, &file.before, file.surroundings().0)
                .into_iter()
                .filter(|bytes| !is_moved_in && allowance(&file.before, bytes, id).is_none());
            old.extend(found.map(|bytes| file.before.fingerprint(&bytes)));
        }
        let is_on_new_line = |(file, bytes): &(&FileChange, Range<u32>)| {
            file.added_lines().any(|line| file.after.lines_of(bytes).contains(&line))
        };
        now.sort_by_key(is_on_new_line);
        now.retain(|(file, bytes)| {
            old.iter()
                .position(|known| *known == file.after.fingerprint(bytes))
                .map(|at| old.swap_remove(at))
                .is_none()
        });
        // What is left of the old ones was edited, and accounts for a match in its place.
        let is_edit_of_old = |file: &FileChange, bytes: &Range<u32>| {
            let lines = file.after.lines_of(bytes);
            let was_there = |went: &Range<u32>| {
                guard
                    .matches(&file.path, &file.before, file.surroundings().0)
                    .iter()
                    .map(|old| file.before.lines_of(old))
                    .any(|old| old.start < went.end.max(went.start + 1) && went.start < old.end)
            };
            file.hunks.iter().any(|(went, came)| {
                came.start < lines.end && lines.start < came.end.max(came.start + 1) && was_there(went)
            })
        };
        now.retain(|(file, bytes)| !(is_edit_of_old(file, bytes) && old.pop().is_some()));
        now
    }
}
