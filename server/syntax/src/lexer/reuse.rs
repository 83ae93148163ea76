//! Lexes a text that is much like one already lexed, by copying the tokens of what they share.
//!
//! A *joint* is a word that opens a statement outside all brackets. No token after one depends on the text before it,
//! and none before it on more than the word itself, so a stretch from joint to joint has the same tokens in any text.

use xxhash_rust::xxh3::xxh3_64;

use super::{Class, Lexer, Token, Tokens, lex};
use crate::dialect::Dialect;

/// The same as [`lex`] gives.
pub(crate) fn lex_like(text: &[u8], dialect: &Dialect, other: &[u8], tokens: &Tokens) -> Tokens {
    if tokens.has_open_quote {
        return lex(text, dialect);
    }
    let (mut known, mut lexer) = (Known::new(other, tokens), Lexer::new(text, dialect));
    let mut out = Tokens { code: Vec::with_capacity(tokens.code.len() * 21 / 20), ..Tokens::default() };
    while lexer.at < text.len() {
        let count = lexer.out.code.len();
        lexer.next();
        let joint = lexer.out.code.get(count).copied().filter(is_joint);
        let Some((joint, (first, last))) = joint.and_then(|own| Some((own, known.shared_from(text, &own)?)))
        else {
            continue;
        };
        append(&mut out, lexer.finish());
        let (from, to) = (tokens.code[first], tokens.code[last]);
        let shifted = |token: &Token| Token {
            start: token.start - from.start + joint.start,
            end: token.end - from.start + joint.start,
            line: token.line - from.line + joint.line,
            ..*token
        };
        let comment_at = |offset| tokens.comments.partition_point(|token| token.start < offset);
        out.code.extend(tokens.code[first + 1..=last].iter().map(shifted));
        out.comments
            .extend(tokens.comments[comment_at(from.start)..comment_at(to.start)].iter().map(shifted));

        let to = shifted(&to);
        lexer =
            Lexer { at: to.end as usize, line: to.line, at_statement: false, ..Lexer::new(text, dialect) };
        lexer.out.code.push(to);
    }
    append(&mut out, lexer.finish());
    out
}

/// Each stretch but the first starts with the joint that the one before it ends with.
fn append(all: &mut Tokens, stretch: Tokens) {
    all.code.extend(stretch.code.into_iter().skip(usize::from(!all.code.is_empty())));
    all.comments.extend(stretch.comments);
    all.has_open_quote |= stretch.has_open_quote;
}

fn is_joint(token: &Token) -> bool {
    token.opens_statement && token.class == Class::Word
}

fn rest_of_line<'a>(text: &'a [u8], token: &Token) -> &'a [u8] {
    let rest = &text[token.start as usize..];
    &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
}

struct Known<'a> {
    text: &'a [u8],
    code: &'a [Token],
    /// Places in `code`.
    joints: Vec<usize>,
    /// A hash of each joint's line, with its place in `joints`. Sorted.
    by_line: Vec<(u64, usize)>,
    /// Where in `joints` the last copy ended. Of lines that are alike, the next one is the likeliest.
    reached: usize,
}

impl<'a> Known<'a> {
    fn new(text: &'a [u8], Tokens { code, .. }: &'a Tokens) -> Self {
        let joints: Vec<usize> = (0..code.len()).filter(|&at| is_joint(&code[at])).collect();
        let mut by_line: Vec<_> =
            joints.iter().map(|&at| xxh3_64(rest_of_line(text, &code[at]))).zip(0..).collect();
        by_line.sort_unstable();
        Self { text, code, joints, by_line, reached: 0 }
    }

    /// The places in `code` of the first and last joint of a stretch that `text` has too, from one of its own joints on.
    fn shared_from(&mut self, text: &[u8], joint: &Token) -> Option<(usize, usize)> {
        let hash = xxh3_64(rest_of_line(text, joint));
        let next = self.by_line.partition_point(|&own| own < (hash, self.reached));
        let (_, first) = [next, next.wrapping_sub(1)]
            .into_iter()
            .filter_map(|at| self.by_line.get(at).copied())
            .find(|own| own.0 == hash)?;
        let start = self.code[self.joints[first]].start as usize;
        let shared = common_start(&self.text[start..], &text[joint.start as usize..]);
        // What a token is can depend on the rest of its line.
        let end = start + memchr::memrchr(b'\n', shared)?;
        let last = self.joints.partition_point(|&at| (self.code[at].start as usize) < end) - 1;
        (last > first).then(|| {
            self.reached = last;
            (self.joints[first], self.joints[last])
        })
    }
}

fn common_start<'a>(a: &'a [u8], b: &[u8]) -> &'a [u8] {
    const BLOCK: usize = 64;
    let blocks = a.chunks_exact(BLOCK).zip(b.chunks_exact(BLOCK)).take_while(|(a, b)| a == b).count() * BLOCK;
    &a[..blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()]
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
        for name in ["a.c", "a.py", "a.rs", "a.ts", "a.go", "a.sh", "a.rb", "a.yml", "a.md"] {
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
}
