//! Unified diffs for people to read.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use crate::Source;

const CONTEXT: u32 = 3;

#[derive(Debug, Default)]
pub struct Patch {
    /// `@@` headers and lines that start with a space, `+` or `-`.
    pub lines: Vec<String>,
    pub added: u32,
    pub removed: u32,
}

/// The change from some lines of `old` to some lines of `new`, numbered as in their files.
pub fn patch(old: &Source, old_lines: Range<u32>, new: &Source, new_lines: Range<u32>) -> Patch {
    let mut input = InternedInput::default();
    input.update_before(old_lines.clone().map(|line| old.line(line)));
    input.update_after(new_lines.clone().map(|line| new.line(line)));
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);

    let shift = |range: Range<u32>, by: u32| range.start + by..range.end + by;
    let in_file = |hunk: Hunk| Hunk {
        before: shift(hunk.before, old_lines.start),
        after: shift(hunk.after, new_lines.start),
    };
    let hunks: Vec<Hunk> = diff.hunks().map(in_file).collect();
    let mut lines = Vec::new();
    for group in hunks.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let lead = CONTEXT.min(first.before.start - old_lines.start);
        let tail = CONTEXT.min(old_lines.end - last.before.end);
        let extent = |start: u32, end: u32| {
            let count = end + tail - (start - lead);
            format!("{},{count}", start - lead + u32::from(count > 0))
        };
        lines.push(format!(
            "@@ -{} +{} @@",
            extent(first.before.start, last.before.end),
            extent(first.after.start, last.after.end)
        ));
        let mut shown = first.before.start - lead;
        for hunk in group {
            lines.extend(marked(' ', old, shown..hunk.before.start));
            lines.extend(marked('-', old, hunk.before.clone()));
            lines.extend(marked('+', new, hunk.after.clone()));
            shown = hunk.before.end;
        }
        lines.extend(marked(' ', old, shown..shown + tail));
    }
    Patch { lines, added: diff.count_additions(), removed: diff.count_removals() }
}

fn marked(mark: char, source: &Source, lines: Range<u32>) -> impl Iterator<Item = String> {
    lines.map(move |line| {
        format!("{mark}{}", String::from_utf8_lossy(source.line(line)).trim_end_matches(['\r', '\n']))
    })
}
