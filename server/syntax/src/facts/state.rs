//! The variables of a file that outlive a call and that its functions change.

use rustc_hash::FxHashSet;

use super::{Word, last_word};
use crate::{Source, SymbolKind};

const MUTATORS: &str = "add append clear delete discard extend fetch_add fetch_sub insert lock pop push put remove set setdefault \
    shift splice store swap update with_borrow_mut write Add Clear Remove Store";

pub(super) fn of(source: &Source, words: &[Word]) -> Vec<String> {
    let (symbols, rules) = (&source.outline().symbols, source.rules());
    let is_static = |line: u32| memchr::memmem::find(source.line(line), b"static ").is_some();
    let lasting = symbols.iter().filter(|symbol| {
        symbol.kind == SymbolKind::Constant
            && !(rules.is_stray)(source, symbol)
            && (!symbol.name.contains('.') || is_static(symbol.line))
    });
    let names: FxHashSet<&[u8]> = lasting.map(|symbol| symbol.short_name().as_bytes()).collect();
    let in_function = |word: &&Word| {
        symbols.iter().any(|symbol| symbol.kind == SymbolKind::Function && symbol.bytes.contains(&word.start))
    };
    let candidates = words
        .iter()
        .filter(|word| names.contains(word.text) && word.text != b"_" && word.qualifier().is_none());
    let mut changed: Vec<String> = candidates
        .filter(|word| is_changed(word, rules.global_keyword))
        .filter(in_function)
        .map(Word::name)
        .collect();
    changed.sort();
    changed.dedup();
    changed
}

fn is_changed(word: &Word, global_keyword: Option<&str>) -> bool {
    let line = String::from_utf8_lossy(word.after.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let assigns = |rest: &str| {
        let rest = rest.trim_start();
        ["++", "--", "+=", "-=", "|=", "&="].iter().any(|operator| rest.starts_with(operator))
            || (rest.starts_with('=') && !rest[1..].starts_with(['=', '>']))
    };
    if let Some(rest) = line.strip_prefix('[') {
        return rest.split_once(']').is_some_and(|(_, rest)| assigns(rest));
    }
    if let Some(rest) = line.strip_prefix('.') {
        let (member, rest) =
            rest.split_at(rest.find(|c: char| !(c.is_alphanumeric() || c == '_')).unwrap_or(rest.len()));
        return assigns(rest)
            || (rest.starts_with('(') && MUTATORS.split(' ').any(|mutator| mutator == member));
    }
    match global_keyword {
        Some(keyword) => word.lead().starts_with(keyword.as_bytes()),
        // A word before the name declares a local variable.
        None => assigns(&line) && last_word(word.lead()).is_empty() && !word.lead().ends_with(b"*"),
    }
}
