//! Lexes a text that is much like one already lexed, by copying the tokens of what they share.
//!
//! A *joint* is a word that opens a statement outside all brackets, or a paragraph within braces alone, such as a method.
//! No token after one depends on the text before it, and none before it on more than the word itself, so a stretch from
//! joint to joint has the same tokens in any text.

use xxhash_rust::xxh3::xxh3_64;

use super::{Lexer, Token, Tokens, lex};
use crate::dialect::{Dialect, Family};
use crate::lines::common_start;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Joint {
    pub start: u32,
    /// Of the braces around it.
    pub depth: u32,
}

impl Lexer<'_> {
    /// For a word that is about to be taken.
    pub(super) fn is_at_joint(&self) -> bool {
        // In the other families, `layout` asks which braces are around a token.
        let opens_paragraph = || {
            self.out.code.last().is_some_and(|last| last.line + 1 < self.line)
                && self.expression_depth.is_none()
                && matches!(self.dialect.family, Family::JavaScript | Family::Plain)
        };
        self.at_statement || opens_paragraph()
    }
}

/// The same as [`lex`] gives.
pub(crate) fn lex_like(text: &[u8], dialect: &Dialect, other: &[u8], tokens: &Tokens) -> Tokens {
    if tokens.has_open_quote {
        return lex(text, dialect);
    }
    let (mut known, mut lexer) = (Known::new(other, &tokens.joints), Lexer::new(text, dialect));
    let mut out = Tokens { code: Vec::with_capacity(tokens.code.len() * 21 / 20), ..Tokens::default() };
    while lexer.at < text.len() {
        let count = lexer.out.joints.len();
        lexer.next();
        let joint = lexer.out.joints.get(count).copied();
        let Some((joint, [first, between @ .., last])) =
            joint.and_then(|own| Some((own, known.shared_from(text, own)?)))
        else {
            continue;
        };
        let line = lexer.line;
        append(&mut out, lexer.finish());
        let place_in = |all: &[Token], joint: &Joint| all.partition_point(|token| token.start < joint.start);
        let [from, to] = [first, last].map(|joint| place_in(&tokens.code, joint));
        let moved = |offset: u32| offset - first.start + joint.start;
        let shifted = |token: &Token| Token {
            start: moved(token.start),
            end: moved(token.end),
            line: token.line - tokens.code[from].line + line,
            ..*token
        };
        let comments = place_in(&tokens.comments, first)..place_in(&tokens.comments, last);
        out.code.extend(tokens.code[from + 1..=to].iter().map(shifted));
        out.comments.extend(tokens.comments[comments].iter().map(shifted));
        out.joints.extend(between.iter().chain([last]).map(|own| Joint { start: moved(own.start), ..*own }));

        let word = shifted(&tokens.code[to]);
        let (at, line, depth) = (word.end as usize, word.line, last.depth);
        lexer = Lexer { at, line, depth, at_statement: false, ..Lexer::new(text, dialect) };
        lexer.out.code.push(word);
    }
    append(&mut out, lexer.finish());
    out
}

/// Each stretch but the first starts with the word that the one before it ends with.
fn append(all: &mut Tokens, stretch: Tokens) {
    all.code.extend_from_slice(&stretch.code[usize::from(!all.code.is_empty())..]);
    all.comments.extend(stretch.comments);
    all.joints.extend(stretch.joints);
    all.has_open_quote |= stretch.has_open_quote;
}

/// Of the rest of its line and its depth.
fn hash_of(text: &[u8], joint: Joint) -> (u64, u32) {
    let rest = &text[joint.start as usize..];
    (xxh3_64(&rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]), joint.depth)
}

struct Known<'a> {
    text: &'a [u8],
    joints: &'a [Joint],
    /// Each joint's hash, with its place in `joints`. Sorted.
    by_hash: Vec<((u64, u32), usize)>,
    /// Where in `joints` the last copy ended. Of lines that are alike, the next one is the likeliest.
    reached: usize,
}

impl<'a> Known<'a> {
    fn new(text: &'a [u8], joints: &'a [Joint]) -> Self {
        let mut by_hash: Vec<_> = joints.iter().map(|&joint| hash_of(text, joint)).zip(0..).collect();
        by_hash.sort_unstable();
        Self { text, joints, by_hash, reached: 0 }
    }

    /// The joints of a stretch that `text` has too, from one of its own joints on.
    fn shared_from(&mut self, text: &[u8], joint: Joint) -> Option<&'a [Joint]> {
        let hash = hash_of(text, joint);
        let next = self.by_hash.partition_point(|&own| own < (hash, self.reached));
        let (_, first) = [next, next.wrapping_sub(1)]
            .into_iter()
            .filter_map(|at| self.by_hash.get(at).copied())
            .find(|own| own.0 == hash)?;
        let start = self.joints[first].start as usize;
        let shared = common_start(&self.text[start..], &text[joint.start as usize..]);
        // What a token is can depend on the rest of its line.
        let end = start + memchr::memrchr(b'\n', shared)?;
        let last = self.joints.partition_point(|own| (own.start as usize) < end) - 1;
        (last > first).then(|| {
            self.reached = last;
            &self.joints[first..=last]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Language;

    const LINES: &[&str] = &[
        "total = (price * 2)",
        "limit = (1,)",
        "return (a, b);",
        "if (ready) { go(a, -1); }",
        "match x { A => { y }, B => z }",
        "    name = u'it\\'s' \"more\"",
        "in items:",
        "first, // why",
        "echo a$b # note",
        "x = /a'b/ + r#\"raw\"#",
        "",
        "",
        "class Cart {\n",
        "}",
    ];
    /// Each of these changes how later lines are read.
    const BREAKS: &[&str] =
        &["\"\"\"", "`", "/*", "*/", "r#\"", "\"#", "(", ")", "{", "}", "\\", "\"", "=> x"];

    #[test]
    fn copied_tokens_are_those_that_lexing_gives() {
        let mut rng = fastrand::Rng::with_seed(5);
        let line = |rng: &mut fastrand::Rng| {
            let end = if rng.usize(..14) == 0 { BREAKS[rng.usize(..BREAKS.len())] } else { "" };
            format!("{}{end}\n", LINES[rng.usize(..LINES.len())])
        };
        for name in ["a.c", "a.py", "a.rs", "a.ts", "a.go", "A.java", "a.sh", "a.rb", "a.yml", "a.md"] {
            let dialect = Language::of(name.as_bytes()).dialect;
            for _ in 0..150 {
                let mut lines: Vec<String> = (0..25).map(|_| line(&mut rng)).collect();
                let old = lines.concat();
                for _ in 0..rng.usize(..4) {
                    let at = rng.usize(..lines.len());
                    lines.splice(at..at + rng.usize(..2), rng.bool().then(|| line(&mut rng)));
                }
                let new = lines.concat();
                let copied = lex_like(new.as_bytes(), dialect, old.as_bytes(), &lex(old.as_bytes(), dialect));
                assert!(copied == lex(new.as_bytes(), dialect), "{name}:\n{old}\nbecame\n{new}");
            }
        }
    }

    #[test]
    fn what_is_shared_is_not_lexed_again() {
        let (old, dialect) = (b"a = 1\nb = 2\nc = 3\nd = 4\n", Language::of(b"a.py").dialect);
        let mut tokens = lex(old, dialect);
        tokens.code[5].hash = 7;
        let copied = lex_like(b"a = 0\nb = 2\nc = 3\nd = 4\n", dialect, old, &tokens);
        assert_eq!(copied.code[5].hash, 7);
    }

    #[test]
    fn nor_are_the_other_members_of_a_class() {
        let (old, dialect) =
            ("class A {\n\nint a;\n\nint b;\n\nint c;\n}\n", Language::of(b"A.java").dialect);
        let mut tokens = lex(old.as_bytes(), dialect);
        tokens.code[7].hash = 7;
        let copied = lex_like(old.replace("int a", "long a").as_bytes(), dialect, old.as_bytes(), &tokens);
        assert_eq!(copied.code[7].hash, 7);
    }
}
