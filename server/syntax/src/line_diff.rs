//! Which lines two versions share, ignoring the white space around each.

use std::ops::Range;

use imara_diff::{
    Algorithm, Diff, Hunk, IndentHeuristic, IndentLevel, InternedInput, SliderHeuristic, Token,
};

use crate::Source;

/// Shared lines kept on either side of the changes, so that a hunk has room to slide into place.
const MARGIN: usize = 60;

/// `before` and `after` of each hunk are line ranges.
pub(crate) fn hunks(old: &Source, new: &Source) -> Vec<Hunk> {
    let (before, after) = (old.line_hashes(), new.line_hashes());
    let prefix = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let suffix =
        before[prefix..].iter().rev().zip(after[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (skip, cut) = (prefix.saturating_sub(MARGIN), suffix.saturating_sub(MARGIN));

    let mut input = InternedInput::default();
    input.interner.reserve(before.len().max(after.len()) - skip - cut);
    input.update_before(before[skip..before.len() - cut].iter().copied());
    input.update_after(after[skip..after.len() - cut].iter().copied());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);

    // Git's indent heuristic looks lines up by token, but our tokens have lost their indentation.
    let positions: Vec<Token> = (0..input.before.len().max(input.after.len()) as u32).map(Token).collect();
    let skip = skip as u32;
    diff.postprocess_with(
        &input.before,
        &input.after,
        |side: &[Token], hunk: Range<u32>, earliest_end: u32| {
            let source = if std::ptr::eq(side, input.before.as_slice()) { old } else { new };
            let level =
                |Token(line)| IndentLevel::for_ascii_line(source.line(line + skip).iter().copied(), 8);
            IndentHeuristic::new(level).best_slider_end(&positions[..side.len()], hunk, earliest_end)
        },
    );
    let shift = |range: Range<u32>| range.start + skip..range.end + skip;
    diff.hunks().map(|hunk| Hunk { before: shift(hunk.before), after: shift(hunk.after) }).collect()
}

/// For each hunk, the lines that went and those that came.
pub fn changed_lines(old: &Source, new: &Source) -> Vec<(Range<u32>, Range<u32>)> {
    hunks(old, new).into_iter().map(|hunk| (hunk.before, hunk.after)).collect()
}

/// The lines of `old` that an edit is about. An insertion is about the line that opens its block, if any.
pub fn edited_lines(old: &Source, new: &Source) -> Vec<Range<u32>> {
    let lines = |hunk: Hunk| {
        if hunk.before.clone().any(|line| !old.is_blank(line)) {
            return Some(hunk.before);
        }
        let indent = new.indent(hunk.after.clone().find(|&line| !new.is_blank(line))?);
        let header =
            (0..hunk.before.start).rfind(|&line| !old.is_blank(line) && old.indent(line) < indent)?;
        Some(header..header + 1)
    };
    hunks(old, new).into_iter().filter_map(lines).collect()
}

/// Where a line that no hunk touches stood before.
pub(crate) fn old_line(hunks: &[Hunk], line: u32) -> Option<u32> {
    match hunks[..hunks.partition_point(|hunk| hunk.after.start <= line)].last() {
        Some(hunk) => line.checked_sub(hunk.after.end).map(|distance| hunk.before.end + distance),
        None => Some(line),
    }
}

/// Joins hunks that only blank lines, braces and the like keep apart: such matches are mostly chance.
pub(crate) fn regions(hunks: &[Hunk], new: &Source) -> Vec<Hunk> {
    const CHANCE_MATCH_LETTERS: usize = 20;
    let mut joined: Vec<Hunk> = Vec::new();
    for hunk in hunks {
        let is_near = |last: &&mut Hunk| {
            let between = new.slice(&new.bytes_of(&(last.after.end..hunk.after.start)));
            between
                .iter()
                .filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
                .nth(CHANCE_MATCH_LETTERS)
                .is_none()
        };
        match joined.last_mut().filter(is_near) {
            Some(last) => (last.before.end, last.after.end) = (hunk.before.end, hunk.after.end),
            None => joined.push(hunk.clone()),
        }
    }
    joined
}
