//! Whether a change to a file or a class has to do with a note on all of it.

use std::collections::BTreeSet;
use std::ops::Range;

use postil_syntax::{Source, is_distinctive};
use rustc_hash::FxHashMap;

use super::words;

/// Words of prose that are in most code too.
const KEYWORDS: &[&str] = &[
    "return", "self", "import", "class", "def", "fn", "const", "valu", "none", "null", "true", "fals",
    "string", "els", "type", "data", "public",
];

/// Some lines of one version of a file.
pub(crate) type Lines<'a> = (&'a Source, Range<u32>);

/// What the changed lines of some code are about.
pub(crate) struct ChangedWords {
    /// The words on them as they are written, and the names of the functions that hold them.
    names: BTreeSet<String>,
    /// The stems of those that are not all over the code.
    rare_stems: BTreeSet<String>,
    /// How much of the code changed, from 0 to 1.
    pub share: f32,
}

impl ChangedWords {
    /// Comments do not count, nor do lines that only moved.
    pub(crate) fn between(before: Lines, after: Lines) -> Self {
        let code_lines = |(source, lines): &Lines| -> Vec<(u32, Vec<String>)> {
            lines
                .clone()
                .filter(|&line| source.has_code(line))
                .map(|line| (line, source.words_on(line).collect()))
                .collect()
        };
        let key = |source: &Source, line: u32| {
            source.fingerprint(&source.bytes_of(&(line..line + 1))).latest_hash()
        };
        let sides = [(before.0, code_lines(&before), 1), (after.0, code_lines(&after), -1)];
        let mut balance: FxHashMap<u64, i32> = FxHashMap::default();
        for (source, lines, sign) in &sides {
            lines.iter().for_each(|(line, _)| *balance.entry(key(source, *line)).or_default() += sign);
        }
        let (mut names, mut changed) = (BTreeSet::new(), [0, 0]);
        let mut unchanged_with: FxHashMap<String, usize> = FxHashMap::default();
        for ((source, lines, sign), changed) in sides.iter().zip(&mut changed) {
            for (line, own) in lines {
                if balance[&key(source, *line)] * sign > 0 && !own.is_empty() {
                    *changed += 1;
                    let function = source.outline().at_line(*line).filter(|symbol| !symbol.is_type());
                    names.extend(
                        own.iter().cloned().chain(function.map(|symbol| symbol.short_name().to_owned())),
                    );
                } else if *sign > 0 {
                    words::significant(&own.join(" "))
                        .into_iter()
                        .for_each(|stem| *unchanged_with.entry(stem).or_default() += 1);
                }
            }
        }
        let size = sides[0].1.len().max(1);
        let is_rare = |stem: &String| {
            !KEYWORDS.contains(&stem.as_str())
                && unchanged_with.get(stem).is_none_or(|&lines| lines <= 3.max(size / 12))
        };
        let rare_stems = names.iter().flat_map(|name| words::significant(name)).filter(is_rare).collect();
        Self { names, rare_stems, share: changed[0].max(changed[1]) as f32 / size as f32 }
    }

    /// Whether the text has a name or a number from the changed lines, in a way that is no chance.
    pub(crate) fn are_named_in(&self, text: &str) -> bool {
        let is_number = |word: &str| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
        text.split('`').enumerate().any(|(at, span)| {
            let mut own = span
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| self.names.contains(*word));
            own.any(|word| {
                is_distinctive(word)
                    || is_number(word)
                    || (at % 2 == 1 && !self.rare_stems.is_disjoint(&words::significant(word)))
            })
        })
    }

    pub(crate) fn shared_with(&self, text: &str) -> usize {
        words::significant(text).intersection(&self.rare_stems).count()
    }

    pub(crate) fn bear_on(&self, text: &str) -> bool {
        self.are_named_in(text) || self.shared_with(text) > 0
    }
}
