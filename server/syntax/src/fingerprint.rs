//! What a piece of code is, apart from its layout and comments.

use std::fmt;
use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::dialect::Dialect;
use crate::lexer::{Class, Token};
use crate::{Source, Symbol, is_binary};

/// Equal for two pieces of code with the same tokens.
///
/// Notes store it, so a change to the lexer that alters it would make every note stale. The values are pinned by a
/// test. A new version adds a hash of what the earlier ones missed, which counts only between two that both have it.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Fingerprint {
    tokens: u64,
    /// Since version 2: the commas, and the blocks of a language with the offside rule.
    structure: Option<u32>,
    /// Since version 3, for a language that is no longer lexed as it was: the hash by today's rules. The others keep
    /// to the former rules, and are for comparing with older fingerprints.
    revised: Option<u64>,
}

impl PartialEq for Fingerprint {
    fn eq(&self, other: &Self) -> bool {
        if let Some((a, b)) = self.revised.zip(other.revised) {
            return a == b;
        }
        self.tokens == other.tokens && self.structure.zip(other.structure).is_none_or(|(a, b)| a == b)
    }
}

impl Fingerprint {
    /// For telling apart code that was read just now. A stored fingerprint must be compared as a whole.
    pub fn latest_hash(&self) -> u64 {
        self.revised.unwrap_or(self.tokens ^ u64::from(self.structure.unwrap_or(0)))
    }

    pub fn is_unversioned(&self) -> bool {
        self.structure.is_none()
    }

    /// Version 1 is bare hexadecimal.
    pub fn parse(text: &str) -> Option<Self> {
        let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
        let Some((version, digits)) = text.split_once('-') else {
            return Some(Self { tokens: hex(text)?, structure: None, revised: None });
        };
        let revised = match version {
            "v2" if digits.len() == 24 => None,
            "v3" => Some(hex(digits.get(24..)?)?),
            _ => return None,
        };
        Some(Self {
            tokens: hex(digits.get(..16)?)?,
            structure: Some(hex(digits.get(16..24)?)? as u32),
            revised,
        })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.structure, self.revised) {
            (Some(structure), Some(revised)) => {
                write!(f, "v3-{:016x}{structure:08x}{revised:016x}", self.tokens)
            }
            (Some(structure), None) => write!(f, "v2-{:016x}{structure:08x}", self.tokens),
            (None, _) => write!(f, "{:016x}", self.tokens),
        }
    }
}

impl Source {
    /// Comments count only where there is nothing else.
    pub fn fingerprint(&self, bytes: &Range<u32>) -> Fingerprint {
        if is_binary(self.bytes()) {
            return Fingerprint { tokens: xxh3_64(self.bytes()), structure: Some(0), revised: None };
        }
        let (tokens, structure) = self.hashes(self.significant(bytes), self.language().dialect);
        let Some((former, dialect)) = self.former_tokens().zip(self.language().former_dialect) else {
            return Fingerprint { tokens, structure: Some(structure), revised: None };
        };
        let revised = Some(tokens ^ u64::from(structure));
        let (tokens, structure) = self.hashes(former.significant(bytes), dialect);
        Fingerprint { tokens, structure: Some(structure), revised }
    }

    fn hashes(&self, significant: &[Token], dialect: &Dialect) -> (u64, u32) {
        let (mut tokens, mut structure) = (Xxh3::new(), Xxh3::new());
        let mut indents: Vec<u32> = Vec::new();
        let mut after_colon = false;
        for (token, at) in significant.iter().zip(0u32..) {
            if token.opens_statement && dialect.indentation_matters() {
                let indent = self.indent(token.line);
                indents.retain(|&outer| outer < indent);
                if dialect.has_offside_rule {
                    structure.update(&[indents.len() as u8]);
                // A block's first statement may as well stand on the line of its colon.
                } else if !after_colon {
                    tokens.update(&[b'\n', indents.len() as u8]);
                }
                indents.push(indent);
            }
            if token.follows_comma && at > 0 {
                structure.update(&at.to_le_bytes());
            }
            after_colon = token.class == Class::Mark(b':');
            tokens.update(&token.hash.to_le_bytes());
        }
        (tokens.digest(), structure.digest() as u32)
    }

    pub fn whole(&self) -> Range<u32> {
        0..self.bytes().len() as u32
    }

    fn significant(&self, bytes: &Range<u32>) -> &[Token] {
        self.all_tokens().significant(bytes)
    }

    /// A symbol's code with its own name left out, for recognising it under another.
    pub fn shape(&self, symbol: &Symbol) -> Shape {
        self.shape_of(&symbol.bytes, symbol.short_name())
    }

    pub fn whole_shape(&self) -> Shape {
        self.shape_of(&self.whole(), "")
    }

    fn shape_of(&self, bytes: &Range<u32>, own_name: &str) -> Shape {
        let (own_name, tokens) = (xxh3_64(own_name.as_bytes()), self.significant(bytes));
        let key = |token: &Token| if token.hash == own_name { 0 } else { token.hash };
        let pairs =
            tokens.windows(2).map(|pair| (key(&pair[0]).rotate_left(21) ^ key(&pair[1]), pair[1].weight()));
        let words = tokens.iter().filter(|token| token.class == Class::Word && token.hash != own_name);
        let vocabulary = words.clone().map(|word| word.hash).collect();
        let mut parts: Vec<_> = pairs.chain(words.map(|word| (word.hash, word.weight()))).collect();
        parts.sort_unstable();
        Shape {
            weight: parts.iter().map(|&(_, weight)| weight).sum(),
            parts,
            vocabulary,
            tokens: tokens.len(),
        }
    }
}

/// A bag of words and token pairs.
pub struct Shape {
    parts: Vec<(u64, u32)>,
    vocabulary: rustc_hash::FxHashSet<u64>,
    weight: u32,
    tokens: usize,
}

impl Shape {
    pub fn token_count(&self) -> usize {
        self.tokens
    }

    /// Whether each has a word that the other lacks, as opposed to one having only gained or lost words.
    pub fn swaps_words(&self, other: &Self) -> bool {
        !self.vocabulary.is_subset(&other.vocabulary) && !other.vocabulary.is_subset(&self.vocabulary)
    }

    /// From 0 for nothing in common to 1 for the same code.
    pub fn similarity(&self, other: &Self) -> f32 {
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.parts.get(i), other.parts.get(j)) {
            shared += if a.0 == b.0 { a.1 + b.1 } else { 0 };
            i += usize::from(a.0 <= b.0);
            j += usize::from(b.0 <= a.0);
        }
        shared as f32 / (self.weight + other.weight).max(1) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(name: &str, text: &str) -> Fingerprint {
        let source = Source::new(name.as_bytes(), text.into());
        source.fingerprint(&source.whole())
    }

    #[test]
    fn layout_and_comments_do_not_count() {
        for (name, a, b) in [
            ("a.py", "x = f('a', b)  # why\n", "x = f(\r\n    \"a\",\r\n    b,\r\n)\r\n"),
            ("a.py", "return a or b\n", "return (\n    a\n    or b\n)\n"),
            ("a.py", "from a import b, \\\n  c\n", "from a import (\n    b,\n    c,\n)\n"),
            ("a.py", "if a: b\nc\n", "if a:\n  b\nc\n"),
            ("a.py", "s = u'it\\'s a b'\n", "s = (\"it's \"\n  \"a b\")\n"),
            ("a.py", "def f():\n  '''a\n  b'''\n", "def f():\n    \"\"\"a b\n    \"\"\"\n"),
            ("a.ts", "const f = x => x / 2; /* a */", "const f = (x) => x / 2"),
            ("a.ts", "type A = 'a' | 'b'", "type A =\n  | \"a\"\n  | \"b\";"),
            ("a.js", "s.split(/'/) // it's", "s.split(/'/)"),
            (
                "a.rs",
                "fn f<'a>(a: &'a u8) { g(r#\"//\"#) } // b",
                "fn f<'a>(\n    a: &'a u8,\n) {\n    g(r#\"//\"#)\n}",
            ),
            (
                "a.rs",
                "match a { 1 => { f(x) } _ => { g(); return h(1); } }",
                "match a { 1 => f(x), _ => { g(); return h(1) } }",
            ),
            ("a.ts", "x = a ? b ?? 1 : 2", "x = a ? (b ?? 1) : 2"),
            ("a.sh", "if a;then b >c; fi", "if a; then\n  b > c\nfi"),
            ("a.yml", "a: 'b'  # c\n", "a: b\n"),
            ("a.md", "one two\nthree\n", "one\ntwo three\n"),
        ] {
            assert_eq!(of(name, a), of(name, b), "{a:?} and {b:?}");
        }
    }

    #[test]
    fn small_real_changes_count() {
        for (name, a, b) in [
            ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
            ("a.py", "x = a == (b or c)\n", "x = a == b or c\n"),
            ("a.py", "x = (a,)\n", "x = (a)\n"),
            ("a.py", "f((a, b))\n", "f(a, b)\n"),
            ("a.py", "x = ['a', 'b']\n", "x = ['a' 'b']\n"),
            ("a.py", "x = ', '\n", "x = ','\n"),
            ("a.py", "x = '#a'\n", "x = '#b'\n"),
            ("a.py", "for a in b:\n    c()\n    d()\n", "for a in b:\n    c()\nd()\n"),
            ("a.c", "f('a');", "f(\"a\");"),
            ("a.rs", "fn f() { a }", "fn f() { a; }"),
            ("a.sh", "rm -rf $D/tmp", "rm -rf $D /tmp"),
            ("a.rb", "puts \"a #{x}\"", "puts 'a #{x}'"),
            ("a.php", "echo \"hi $x\";", "echo 'hi $x';"),
            ("a.py", "t[1,]", "t[1]"),
            ("a.py", "move(a, -1)", "move(a - 1)"),
            ("a.sql", "SELECT a, b", "SELECT a b"),
            ("a.nim", "if a:\n  b\n  c\n", "if a:\n  b\nc\n"),
            ("a.sh", "echo ${#a}", "echo ${#b}"),
            ("a.py", "# one\n", "# two\n"),
        ] {
            assert_ne!(of(name, a), of(name, b), "{a:?} and {b:?}");
        }
    }

    #[test]
    fn a_fingerprint_from_before_a_language_was_parsed_still_fits() {
        let text = "a = 'b' -- c\n<script>f(\"\"\"# d\"\"\");</script> // e\n";
        // Each is paired with a kind of file that is still lexed as it was then.
        for (name, as_before) in [
            ("a.vue", "a.html"),
            ("a.svelte", "a.html"),
            ("a.astro", "a.txt"),
            ("a.lua", "a.txt"),
            ("a.ex", "a.conf"),
            ("a.tf", "a.conf"),
            ("a.hcl", "a.txt"),
            ("a.ipynb", "a.txt"),
            ("a.zig", "a.gradle"),
            ("a.sbt", "a.txt"),
        ] {
            let stored = of(as_before, text);
            assert_eq!(of(name, text), stored, "{name}");
            assert_ne!(of(name, &text.replace('a', "z")), stored, "{name}");
            let today = of(name, text).to_string();
            assert_eq!(Fingerprint::parse(&today).map(|read| read.to_string()), Some(today));
        }
    }

    #[test]
    fn stored_fingerprints_keep_their_values() {
        let python = "def f(a, b=0XF):\n    '''Doc.'''\n    if (a):  # c\n        return f'{a} é 가', (b,)\n";
        let found = [
            of("a.py", python),
            of("a.ts", "export const f = (x) => `a ${x}`.split(/b/);"),
            of("a.rs", "fn f<'a>(a: &'a str) -> char { g(r\"\\\", \"a b\"); 'c' }"),
        ];
        let first_version = ["a3fa3e832b50f673", "899cfcf59c67f873", "2c0e72fc311aef3f"];
        assert_eq!(found.map(Some), first_version.map(Fingerprint::parse));
        assert_eq!(
            found.map(|fingerprint| fingerprint.to_string()),
            ["v2-a3fa3e832b50f6734d865afc", "v2-899cfcf59c67f87338d394c2", "v2-2c0e72fc311aef3fab2063cc"]
        );
        // What the first version took for the same stays the same to it.
        let before = of("a.py", "move(a, -1)");
        assert_eq!(Fingerprint::parse(&before.to_string()[3..19]), Some(of("a.py", "move(a - 1)")));
        assert_eq!(Fingerprint::parse(&before.to_string()), Some(before));
    }
}
