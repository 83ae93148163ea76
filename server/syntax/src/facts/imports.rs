//! What a file imports, as it is written. Tokens keep comments and strings out, and survive a parse error.

use super::Word;
use crate::lexer::{Class, Layer, Token};
use crate::{Ecosystem, Source};

const MAX_STATEMENT_TOKENS: usize = 2000;

pub(super) fn of(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = Vec::new();
    for word in words {
        let starts = |keywords: &[&str]| word.is(keywords) && word.lead().is_empty();
        let is_call = |keywords: &[&str]| word.is(keywords) && word.qualifier().is_none();
        let until = |is_past: &dyn Fn(&Token) -> bool| statement(source, word, is_past);
        let to_semicolon = || until(&|token| token.class == Class::Mark(b';'));
        let to_line_end = || until(&|token| token.line != word.line || token.class == Class::Mark(b';'));
        match source.language().ecosystem {
            Ecosystem::Rust if word.is(&["use"]) => {
                expand("", &to_semicolon().replace("::", "."), &mut found)
            }
            Ecosystem::Rust
                if is_call(&["crate"]) && word.after.starts_with(b"::") && !word.lead().ends_with(b"use") =>
            {
                found.push(format!(
                    "crate{}",
                    until(&|token| !matches!(token.class, Class::Word | Class::Mark(b':')))
                        .replace("::", ".")
                ));
            }
            Ecosystem::Rust if word.is(&["mod"]) => {
                let name = word.after.split(|byte| b";{".contains(byte)).next().unwrap_or_default();
                found.extend(
                    (word.after.get(name.len()) == Some(&b';'))
                        .then(|| format!("self.{}", text(name.trim_ascii()))),
                );
            }
            Ecosystem::Python if starts(&["import"]) => {
                expand("", &until(&|token| token.opens_statement), &mut found)
            }
            Ecosystem::Python if starts(&["from"]) => {
                if let Some((module, names)) = until(&|token| token.opens_statement).split_once(" import ") {
                    expand(
                        &format!("{module}{}", if module.ends_with('.') { "" } else { "." }),
                        names,
                        &mut found,
                    );
                }
            }
            Ecosystem::Node if is_call(&["from", "import", "require"]) => found.extend(literal(word.after)),
            Ecosystem::Go if starts(&["import"]) => {
                let closer = if word.after.trim_ascii_start().starts_with(b"(") { b')' } else { b'\n' };
                let group = text(word.after.split(|&byte| byte == closer).next().unwrap_or_default());
                found.extend(
                    group
                        .lines()
                        .filter_map(|line| Some(line.split("//").next()?.split('"').nth(1)?.to_owned())),
                );
            }
            Ecosystem::Jvm | Ecosystem::Swift | Ecosystem::DotNet
                if word.is(&["import", "using"])
                    && [&b""[..], b"global", b"@testable"].contains(&word.lead()) =>
            {
                let named = to_line_end();
                let named = named
                    .split(" as ")
                    .next()
                    .unwrap_or_default()
                    .rsplit([' ', '='])
                    .next()
                    .unwrap_or_default();
                found.extend((!named.contains(['(', ')'])).then(|| named.to_owned()));
            }
            Ecosystem::C if word.is(&["include", "import"]) && word.lead() == b"#" => {
                found.extend(literal(word.after))
            }
            Ecosystem::Ruby if is_call(&["require", "load"]) => found.extend(literal(word.after)),
            Ecosystem::Ruby if is_call(&["require_relative"]) => {
                found.extend(literal(word.after).map(|path| format!("./{path}")))
            }
            Ecosystem::Php if starts(&["use"]) => {
                expand("", to_semicolon().replace('\\', ".").trim_start_matches("function "), &mut found)
            }
            Ecosystem::Php if is_call(&["require", "require_once", "include", "include_once"]) => {
                found.extend(path_on_line(word.after, ".php"))
            }
            Ecosystem::Dart if starts(&["import", "export", "part"]) => found.extend(literal(word.after)),
            _ => {}
        }
    }
    for line in (0..source.line_count())
        .filter(|&line| source.language().ecosystem == Ecosystem::Shell && source.has_code(line))
    {
        let line = source.line(line).trim_ascii_start();
        found.extend(
            line.strip_prefix(b"source ")
                .or(line.strip_prefix(b". "))
                .and_then(|rest| path_on_line(rest, "")),
        );
    }
    found.retain(|import| !import.is_empty() && !import.contains('\n'));
    found.sort();
    found.dedup();
    found
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What follows a keyword, without comments or parentheses, and with a space only beside a keyword or between words.
fn statement(source: &Source, keyword: &Word, is_past: &dyn Fn(&Token) -> bool) -> String {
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
fn expand(prefix: &str, list: &str, found: &mut Vec<String>) {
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
                found.extend((!item.trim().is_empty()).then(whole));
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
fn path_on_line(rest: &[u8], ending: &str) -> Option<String> {
    let line = text(rest.split(|byte| b"\n;&|#".contains(byte)).next()?);
    let last = line
        .split(|c: char| c.is_whitespace() || "\"'(){}".contains(c))
        .rfind(|part| !part.is_empty() && part.ends_with(ending))?;
    Some(
        if last.starts_with('$') { last.split_once('/')?.1 } else { last.trim_start_matches('/') }.to_owned(),
    )
}
