//! The outline of a large file, one top-level item at a time, so that its next version parses only the items that changed.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Symbol, drop_needless_prototypes};
use crate::Source;
use crate::lexer::Layer;

/// A smaller file is parsed in a few milliseconds.
const LARGE_BYTES: usize = 30 << 10;

/// By a hash of each item's text: its symbols, with lines and bytes counted from its start.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Items(FxHashMap<u64, Vec<Symbol>>);

impl Symbol {
    fn shifted(&self, lines: i64, bytes: i64) -> Self {
        let shift = |range: &Range<u32>, by: i64| {
            (i64::from(range.start) + by) as u32..(i64::from(range.end) + by) as u32
        };
        let line = (i64::from(self.line) + lines) as u32;
        Self { line, lines: shift(&self.lines, lines), bytes: shift(&self.bytes, bytes), ..self.clone() }
    }
}

impl Source {
    /// Whether [`Self::items`] are worth keeping, and asking for.
    pub fn is_large_code(&self) -> bool {
        self.bytes().len() >= LARGE_BYTES
            && self.language().embedding.is_none()
            && self.language().ecosystem.rules().has_separable_items
    }

    /// Each item's lines and hash.
    fn cut(&self) -> Vec<(Range<u32>, u64)> {
        let starts = (0..self.line_count()).filter(|&line| line == 0 || self.starts_item(line));
        let bounds: Vec<u32> = starts.chain([self.line_count()]).collect();
        let item = |lines: Range<u32>| (lines.clone(), xxh3_64(self.slice(&self.bytes_of(&lines))));
        bounds.windows(2).map(|pair| item(pair[0]..pair[1])).collect()
    }

    /// Without those that are part of something larger, as of a namespace whose body is not indented.
    pub fn items(&self) -> Items {
        let (mut rest, mut items, mut reached) = (&self.outline().symbols[..], Items::default(), 0);
        for (lines, hash) in self.cut() {
            let bytes = self.bytes_of(&lines);
            let (own, later) =
                rest.split_at(rest.iter().take_while(|own| own.bytes.start < bytes.end).count());
            let is_inside = reached > bytes.start;
            (rest, reached) = (later, own.iter().map(|own| own.bytes.end).fold(reached, u32::max));
            if !is_inside && reached <= bytes.end && own.iter().all(|own| own.bytes.start >= bytes.start) {
                let relative = |own: &Symbol| own.shifted(-i64::from(lines.start), -i64::from(bytes.start));
                items.0.insert(hash, own.iter().map(relative).collect());
            }
        }
        items
    }

    /// `None` if the new items cannot be parsed apart from the others.
    pub(super) fn symbols_from(&self, known: &Items) -> Option<Vec<Symbol>> {
        let (items, mut symbols) = (self.cut(), Vec::new());
        for run in items.chunk_by(|a, b| !known.0.contains_key(&a.1) && !known.0.contains_key(&b.1)) {
            let lines = run[0].0.start..run[run.len() - 1].0.end;
            let bytes = self.bytes_of(&lines);
            let place = |own: &Symbol| own.shifted(lines.start.into(), bytes.start.into());
            match known.0.get(&run[0].1) {
                Some(kept) => symbols.extend(kept.iter().map(place)),
                None if !self.is_balanced(&bytes) => return None,
                None => symbols.extend(self.part(&bytes).outline().symbols.iter().map(place)),
            }
        }
        drop_needless_prototypes(&mut symbols);
        Some(symbols)
    }

    fn is_balanced(&self, bytes: &Range<u32>) -> bool {
        let tokens = &self.tokens(Layer::Code)[self.tokens_in(Layer::Code, bytes)];
        let count =
            |mark: &[u8]| tokens.iter().filter(|own| self.slice(&(own.start..own.end)) == mark).count();
        count(b"{") == count(b"}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_from_known_items_is_the_one_that_a_parse_gives() {
        let forms: [(&str, &[&str]); 4] = [
            (
                "a.c",
                &["static int f_N(int x)\n{\n\treturn x + N;\n}\n", "/* N */\nstruct s_N {\n\tint a;\n};\n"],
            ),
            (
                "a.py",
                &["@cache\ndef f_N(x):\n    return x + N\n", "class C_N:\n    def go(self):\n        pass\n"],
            ),
            ("a.ts", &["export const f_N = (x) => {\n  return x + N;\n};\n", "class C_N {\n  go() {}\n}\n"]),
            (
                "a.cc",
                &[
                    "int f_N() {\n  return N;\n}\n",
                    "namespace n_N {\n\nint g_N() {\n  return 1;\n}\n\nint h_N();\n}\n",
                ],
            ),
        ];
        let mut rng = fastrand::Rng::with_seed(3);
        for (name, forms) in forms {
            let item = |rng: &mut fastrand::Rng| forms[rng.usize(..2)].replace('N', &rng.u32(..).to_string());
            let mut items: Vec<String> = (0..12).map(|_| item(&mut rng)).collect();
            let source = |items: &[String]| Source::new(name.as_bytes(), items.join("\n").into_bytes());
            for _ in 0..20 {
                let (known, at) = (source(&items).items(), rng.usize(..items.len()));
                items.splice(at..at + rng.usize(..2), [item(&mut rng)]);
                let now = source(&items);
                assert!(!known.0.is_empty());
                assert_eq!(now.symbols_from(&known).as_ref(), Some(&now.outline().symbols), "{name}");
            }
        }
    }

    #[test]
    fn an_edit_that_wraps_known_items_has_the_whole_file_parsed() {
        let inner = "int first() {\n}\n\nint second() {\n}\n\nint third() {\n}\n";
        let known = Source::new(b"a.cc", inner.into()).items();
        let wrapped = Source::new(b"a.cc", format!("namespace shop {{\n\n{inner}}}\n").into_bytes());
        assert_eq!(wrapped.symbols_from(&known), None);
    }
}
