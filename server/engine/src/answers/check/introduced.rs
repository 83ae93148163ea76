//! Which of a guard's matches a change brought in, and which a comment allows.

use std::ops::Range;

use bstr::ByteSlice;
use postil_syntax::Source;
use rustc_hash::FxHashMap;

use super::changes::FileChange;
use crate::notes::GuardScope;

/// Where one pattern matches in one file.
pub(super) struct Matches<'a> {
    pub file: &'a FileChange,
    pub before: Vec<Range<u32>>,
    pub after: Vec<Range<u32>>,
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

/// The line of a comment that names the note, if the change leaves the file with more of them.
pub(super) fn added_allowance(file: &FileChange, id: &str) -> Option<u32> {
    let count = |source: &Source| {
        (0..source.line_count())
            .filter(|&line| source.line(line).contains_str(id) && names_note(source, line, id))
            .count()
    };
    file.added_lines()
        .find(|&line| file.after.line(line).contains_str(id) && names_note(&file.after, line, id))
        .filter(|_| count(&file.after) > count(&file.before))
}

/// The matches that the change has more of than before. One that was only moved or reformatted is not new.
pub(super) fn introduced<'c>(
    scope: &GuardScope,
    files: &[Matches<'c>],
    id: &str,
) -> Vec<(&'c FileChange, Range<u32>)> {
    let mut now = Vec::new();
    for Matches { file, after, .. } in files {
        let counted = scope.select(&file.path, &file.after, after).into_iter();
        now.extend(
            counted.filter(|bytes| allowance(&file.after, bytes, id).is_none()).map(|bytes| (*file, bytes)),
        );
    }
    if now.is_empty() {
        return now;
    }
    let (mut old, mut old_lines) = (FxHashMap::<_, usize>::default(), FxHashMap::default());
    for Matches { file, before, .. } in files {
        // An anchor follows a rename, so it may have either name.
        let had_old_path = scope.covers(&file.old_path, file.before.language());
        let is_moved_in = !had_old_path && scope.places.iter().all(|place| place.path != file.path);
        let counted =
            scope.select(if had_old_path { &file.old_path } else { &file.path }, &file.before, before);
        for bytes in
            counted.iter().filter(|bytes| !is_moved_in && allowance(&file.before, bytes, id).is_none())
        {
            *old.entry(file.before.fingerprint(bytes).latest_hash()).or_default() += 1;
        }
        old_lines
            .insert(&file.path, counted.iter().map(|bytes| file.before.lines_of(bytes)).collect::<Vec<_>>());
    }
    now.sort_by_cached_key(|(file, bytes)| file.adds_any(&file.after.lines_of(bytes)));
    now.retain(|(file, bytes)| {
        let left = old.get_mut(&file.after.fingerprint(bytes).latest_hash()).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    });
    // What is left of the old ones was edited, and accounts for a match in its place.
    let mut edited: usize = old.values().sum();
    let overlap = |a: &Range<u32>, b: &Range<u32>| a.start < b.end.max(b.start + 1) && b.start < a.end;
    now.retain(|(file, bytes)| {
        let was_there = |went: &Range<u32>| old_lines[&file.path].iter().any(|old| overlap(old, went));
        let lines = file.after.lines_of(bytes);
        let is_edit =
            edited > 0 && file.hunks.iter().any(|(went, came)| overlap(&lines, came) && was_there(went));
        edited -= usize::from(is_edit);
        !is_edit
    });
    now
}
