//! What a file imports, as it is written. Tokens keep comments and strings out, and survive a parse error.

use super::Word;
use crate::Source;
use crate::lexer::{Class, Layer, Token};

const MAX_STATEMENT_TOKENS: usize = 2000;

pub(super) fn of(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = (source.rules().imports)(source, words);
    found.retain(|import| !import.is_empty() && !import.contains('\n'));
    found.sort();
    found.dedup();
    found
}

/// For languages that write `import a.b.C` or `using A.B`, one to a line.
pub(crate) fn dotted_names(source: &Source, words: &[Word]) -> Vec<String> {
    let is_keyword = |word: &&Word| {
        word.is(&["import", "using"]) && [&b""[..], b"global", b"@testable"].contains(&word.lead())
    };
    let named = |word: &Word| {
        let rest =
            statement(source, word, |token| token.line != word.line || token.class == Class::Mark(b';'));
        let name = rest.split(" as ").next()?.rsplit([' ', '=']).next()?;
        (!name.contains(['(', ')'])).then(|| name.to_owned())
    };
    words.iter().filter(is_keyword).filter_map(named).collect()
}

/// The quoted text after each keyword.
pub(crate) fn literals_after(words: &[Word], is_keyword: impl Fn(&Word) -> bool) -> Vec<String> {
    words.iter().filter(|word| is_keyword(word)).filter_map(|word| literal(word.after)).collect()
}

pub(crate) fn to_semicolon(source: &Source, keyword: &Word) -> String {
    statement(source, keyword, |token| token.class == Class::Mark(b';'))
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What follows a keyword, without comments or parentheses, and with a space only beside a keyword or between words.
pub(crate) fn statement(source: &Source, keyword: &Word, is_past: impl Fn(&Token) -> bool) -> String {
    let tokens =
        &source.tokens(Layer::Code)[source.tokens_in(Layer::Code, &(keyword.start + 1..source.whole().end))];
    let (mut out, mut after_word, mut end) = (String::new(), false, keyword.start);
    for token in tokens.iter().take(MAX_STATEMENT_TOKENS).take_while(|token| !is_past(token)) {
        // Commas and semicolons are layout to the lexer, and lie between its tokens.
        match source
            .slice(&(std::mem::replace(&mut end, token.end)..token.start))
            .iter()
            .find(|byte| b",;#/".contains(byte))
        {
            Some(b';') => break,
            Some(b',') => (out, after_word) = (out + ",", false),
            _ => {}
        }
        let piece = text(source.slice(&(token.start..token.end)));
        let is_word = token.class == Class::Word;
        out += if (is_word && after_word) || piece == "import" { " " } else { "" };
        out += &piece;
        out += if piece == "import" { " " } else { "" };
        after_word = is_word && piece != "import";
    }
    out
}

/// `a.{b, c.{d as e}}` to `a.b` and `a.c.d`.
pub(crate) fn expand(prefix: &str, list: &str, found: &mut Vec<String>) {
    let (mut prefixes, mut item) = (vec![prefix.to_owned()], String::new());
    for c in list.chars().filter(|c| !"()".contains(*c)).chain([',']) {
        let whole = || {
            format!(
                "{}{}",
                prefixes.last().map_or("", String::as_str),
                item.trim().split(' ').next().unwrap_or_default()
            )
        };
        match c {
            '{' => prefixes.push(whole()),
            ',' | '}' => {
                if !item.trim().is_empty() {
                    found.push(whole());
                }
                prefixes.pop_if(|_| c == '}');
            }
            _ => {
                item.push(c);
                continue;
            }
        }
        item.clear();
    }
}

/// The quoted text that comes next.
fn literal(after: &[u8]) -> Option<String> {
    let after = after.trim_ascii_start();
    let (&open, rest) = after.strip_prefix(b"(").unwrap_or(after).trim_ascii_start().split_first()?;
    let close = match open {
        b'"' | b'\'' => open,
        b'<' => b'>',
        _ => return None,
    };
    Some(text(&rest[..rest.iter().take(300).position(|&byte| byte == close)?]))
}

/// The fixed end of a path that may start with a variable, as `"$dir/lib.sh"` does.
pub(crate) fn path_on_line(rest: &[u8], ending: &str) -> Option<String> {
    let line = text(rest.split(|byte| b"\n;&|#".contains(byte)).next()?);
    let last = line
        .split(|c: char| c.is_whitespace() || "\"'(){}".contains(c))
        .rfind(|part| !part.is_empty() && part.ends_with(ending))?;
    Some(
        if last.starts_with('$') { last.split_once('/')?.1 } else { last.trim_start_matches('/') }.to_owned(),
    )
}
