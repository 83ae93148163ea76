//! The paths and symbols that a document names.

use super::{Mention, is_distinctive, tally};
use crate::Source;

/// A symbol counts where it is marked as code, or could be no ordinary word.
pub(super) fn names(source: &Source) -> (Vec<String>, Vec<Mention>) {
    let text = String::from_utf8_lossy(source.bytes());
    let is_path = |word: &&str| {
        let (stem, ending) = word.rsplit_once('.').unwrap_or_default();
        !stem.is_empty() && !word.starts_with("//") && crate::Language::of(ending.as_bytes()).is_code()
    };
    let words = text
        .split(|c: char| !(c.is_alphanumeric() || "_-./@+".contains(c)))
        .map(|word| word.trim_end_matches('.'));
    let mut paths: Vec<String> = words.filter(is_path).map(str::to_owned).collect();
    paths.sort();
    paths.dedup();

    let mut symbols = Vec::new();
    for line in text.lines() {
        // reStructuredText doubles its backticks, and names what it documents in a directive.
        let (line, is_directive) = (line.replace("``", "`"), line.trim_start().starts_with(".. auto"));
        for (index, stretch) in line.split('`').enumerate() {
            let names = stretch.split(|c: char| !(c.is_alphanumeric() || c == '_'));
            symbols.extend(
                names
                    .filter(|name| index % 2 == 1 || is_directive || is_distinctive(name))
                    .map(str::to_owned),
            );
        }
    }
    (paths, tally(symbols.iter().map(|name| (name.as_bytes(), true, true))))
}
