//! Changes as hashes of lines, which can be matched without keeping any code.
//!
//! The journal holds these hashes, so they can never change.

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::LineEdit;
use postil_syntax::{Source, changed_lines, is_binary};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

const MAX_LINES: usize = 1000;
pub(crate) const MAX_WRAPPED_LINES: usize = 12;
/// Fewer letters than this, as in `} else {`, could stand anywhere.
const LEAST_SIGNIFICANT_LETTERS: usize = 5;

/// Spacing, quote style and the marks that formatters add do not count. The lowest bit says whether the line is significant,
/// and the next is kept for [`signed`]. It fits a JSON number.
pub(crate) fn hash(line: &[u8]) -> Option<u64> {
    let counts = |byte: &&u8| !byte.is_ascii_whitespace() && !matches!(byte, b',' | b';' | b'(' | b')');
    let mut plain = Vec::with_capacity(line.len());
    plain.extend(line.iter().filter(counts).map(|&byte| if byte == b'\'' { b'"' } else { byte }));
    let letters = plain.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count();
    (!plain.is_empty()).then(|| xxh3_64(&plain) >> 14 << 2 | u64::from(letters >= LEAST_SIGNIFICANT_LETTERS))
}

pub(crate) fn is_significant(line: u64) -> bool {
    line & 1 == 1
}

/// A line's words and operators. A line that keeps them all was extended, moved or wrapped, and not replaced.
pub(crate) fn tokens(line: &[u8]) -> Vec<u16> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let parts = line.split(|byte| byte.is_ascii_whitespace() || b"()[]{},;:.'\"`".contains(byte));
    let tokens = parts.flat_map(|part| part.chunk_by(move |a, b| is_word(a) == is_word(b)));
    tokens.map(|token| xxh3_64(token) as u16).collect()
}

/// The significant ones, unless there are none.
pub(crate) fn best(lines: impl Iterator<Item = u64>) -> Vec<u64> {
    let (significant, others): (Vec<u64>, Vec<u64>) = lines.partition(|&line| is_significant(line));
    if significant.is_empty() { others } else { significant }
}

/// The lines that came and those that went, told apart.
pub(crate) fn signed(edit: &LineEdit) -> impl Iterator<Item = u64> {
    edit.added.iter().copied().chain(edit.removed.iter().map(|line| inverse(*line)))
}

pub(crate) fn is_added(signed: u64) -> bool {
    signed & 2 == 0
}

pub(crate) fn inverse(signed: u64) -> u64 {
    signed ^ 2
}

pub(crate) fn of_text(text: &[u8]) -> FxHashSet<u64> {
    text.split(|&byte| byte == b'\n').filter_map(hash).collect()
}

/// What some lines may have been before a formatter wrapped them or someone added a comment.
pub(crate) fn unwrapped(text: &[u8]) -> FxHashSet<u64> {
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').take(2 * MAX_LINES).collect();
    let joined = (0..lines.len()).flat_map(|first| {
        (first + 1..=lines.len().min(first + MAX_WRAPPED_LINES)).map(move |end| first..end)
    });
    let uncommented = lines
        .iter()
        .flat_map(|line| [" #", " //"].into_iter().filter_map(|mark| hash(&line[..line.find(mark)?])));
    joined.filter_map(|run| hash(&lines[run].concat())).chain(uncommented).collect()
}

/// A binary file is one line.
pub(crate) fn edit(path: &RepoPath, before: &[u8], after: &[u8]) -> LineEdit {
    let source = |text: &[u8]| {
        let text = postil_memory::files::decode(text).into_bytes();
        Source::new(b"", if is_binary(&text) { format!("{:x}", xxh3_64(&text)).into_bytes() } else { text })
    };
    let (old, new, mut edit) =
        (source(before), source(after), LineEdit { path: path.to_string(), ..LineEdit::default() });
    for (went, came) in changed_lines(&old, &new) {
        edit.removed.extend(went.filter_map(|line| hash(old.line(line))));
        edit.added.extend(came.filter_map(|line| hash(new.line(line))));
    }
    for lines in [&mut edit.added, &mut edit.removed] {
        lines.sort_unstable();
        lines.dedup();
    }
    edit
}

/// A sample small enough to store.
pub(crate) fn sampled(mut edit: LineEdit) -> LineEdit {
    edit.added.truncate(MAX_LINES);
    edit.removed.truncate(MAX_LINES);
    edit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_hashes_never_change() {
        assert_eq!(
            [hash(b"  total = f('a');\r\n"), hash(b"total=f(\"a\")"), hash(b"}"), hash(b" ")],
            [Some(734011550910245), Some(734011550910245), Some(3250338169672816), None]
        );
    }
}
