//! Finds where a change goes against a guard.

use std::ops::Range;

use bstr::ByteSlice;
use postil_memory::{Guard, GuardAction, Stored};
use postil_syntax::{Pattern, Source};

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::base::{Result, text};
use crate::history::Effort;
use crate::index::Repo;
use crate::notes::{CompiledGuard, Note, Notes, fault_of};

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

/// `active` is the repository's active notes. A thorough check also warns of guards that are broken.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn guard_findings(
    repo: &Repo,
    change: &Change,
    active: &[Stored],
    effort: Effort,
) -> Result<Vec<Finding>> {
    // Following the anchors of a guard that cannot match would be wasted.
    let may_matter = |Stored { note, .. }: &&Stored| {
        let may_match =
            |guard: &Guard, text: &[u8]| guard.is_regex || Pattern::may_match(&guard.pattern, text);
        let bears_on = |text: &[u8]| {
            text.contains_str(&note.id) || note.guards.iter().any(|guard| may_match(guard, text))
        };
        !note.guards.is_empty()
            && (effort == Effort::Thorough || change.files.iter().any(|file| bears_on(file.after.bytes())))
    };
    let guarding: Vec<Stored> = active.iter().filter(may_matter).cloned().collect();
    let mut findings = Vec::new();
    for note in Notes::of(repo).views(&guarding, false)? {
        let warn =
            |cause: String| repo.warn(format!("{}: its guard is off, because {cause}", note.file.display()));
        for guard in &note.guards {
            if effort == Effort::Thorough
                && let Some(cause) = fault_of(guard)
            {
                warn(cause);
                continue;
            }
            let blocking = guard.action == GuardAction::Block;
            let finding = |file: &FileChange, lines: Range<u32>, message: String| Finding {
                blocking,
                note: Some(note.id.clone()),
                ..Finding::new(FindingKind::Guard, &file.path, lines, message)
            };
            for file in change.files.iter().filter(|_| change.is_by_agent && blocking) {
                if let Some(line) = added_allowance(file, &note.id) {
                    let id = text::line(&note.id, 40);
                    let message = format!(
                        "A comment that names {} {id} lifts its guard, so only the user may add one.",
                        note.kind
                    );
                    findings.push(finding(file, line..line + 1, message));
                }
            }
            let scope = note.anchors.iter().map(|anchor| &anchor.location).collect();
            let Ok(compiled) = CompiledGuard::of(guard, scope).map_err(warn) else { continue };
            for (file, bytes) in introduced(&compiled, change, &note.id) {
                findings.push(finding(
                    file,
                    file.after.lines_of(&bytes),
                    message(&note, &shown(file.after.slice(&bytes))),
                ));
            }
        }
    }
    Ok(findings)
}

/// The line of a comment that names the note, if the change leaves the file with more of them.
fn added_allowance(file: &FileChange, id: &str) -> Option<u32> {
    let count = |source: &Source| {
        (0..source.line_count())
            .filter(|&line| source.line(line).contains_str(id) && names_note(source, line, id))
            .count()
    };
    file.added_lines()
        .find(|&line| names_note(&file.after, line, id))
        .filter(|_| count(&file.after) > count(&file.before))
}

/// The matches that the change has more of than before. One that was only moved or reformatted is not new.
fn introduced<'c>(guard: &CompiledGuard, change: &'c Change, id: &str) -> Vec<(&'c FileChange, Range<u32>)> {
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
