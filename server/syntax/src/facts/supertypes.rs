//! The types that a file's own types extend or implement.

use super::Word;
use crate::{Source, SymbolKind};

/// How many words after a type's name may still be in its list of supertypes.
const MAX_LISTED_WORDS: usize = 40;

/// Keywords come along, and do no harm: only a name that some file defines as a type makes an edge.
pub(super) fn of(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = (source.rules().supertypes)(source, words);
    found.retain(|name| name.starts_with(|c: char| c.is_uppercase() || c == '_'));
    found.sort();
    found.dedup();
    found
}

/// Each type's name, and the rest of its words.
pub(crate) fn types<'w>(
    source: &Source,
    words: &'w [Word<'w>],
) -> impl Iterator<Item = (&'w Word<'w>, &'w [Word<'w>])> {
    source.outline().symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Type).filter_map(|symbol| {
        let first = words.partition_point(|word| word.line < symbol.line);
        let own = words.get(first..words.partition_point(|word| word.start < symbol.bytes.end))?;
        own[own.iter().position(|word| word.text == symbol.short_name().as_bytes())?..].split_first()
    })
}

/// The words after each type's name for which `is_listed` accepts the text in between.
pub(crate) fn listed(source: &Source, words: &[Word], is_listed: fn(&[u8]) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    for (name, rest) in types(source, words) {
        let between = |word: &Word| &name.after[..(word.start - name.start) as usize - name.text.len()];
        found.extend(
            rest.iter().take(MAX_LISTED_WORDS).filter(|word| is_listed(between(word))).map(Word::name),
        );
    }
    found
}

/// For languages with braces: the body has not begun, and no list of arguments is open.
pub(crate) fn is_before_body(between: &[u8]) -> bool {
    !between.iter().any(|byte| b"{=;".contains(byte))
        && count(between, b'<') == count(between, b'>')
        && count(between, b'[') == count(between, b']')
        && count(between, b'(') == count(between, b')')
}

pub(crate) fn count(text: &[u8], mark: u8) -> usize {
    text.iter().filter(|&&byte| byte == mark).count()
}
