//! Stored text is data. These make it fit, and keep it from acting as anything else.

use std::borrow::Cow;

/// At most `limit` characters, the last being `…` if any were cut. Every size limit goes through here.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    const LONGEST_WORD_DROPPED: usize = 12;
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    let Some((end, next)) = limit.checked_sub(1).and_then(|kept| text.char_indices().nth(kept)) else {
        return "".into();
    };
    let word_start =
        text[..end].rfind(' ').filter(|start| !next.is_whitespace() && end - start <= LONGEST_WORD_DROPPED);
    format!("{}…", text[..word_start.unwrap_or(end)].trim_end()).into()
}

/// The last `limit` characters.
pub fn tail(text: &str, limit: usize) -> &str {
    text.char_indices().rev().take(limit).last().map_or("", |(start, _)| &text[start..])
}

/// Without the control characters that drive a terminal or reorder text. Line breaks and tabs stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(is_active) {
        text.replace("\r\n", "\n").replace(is_active, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// Inert, on one line and within `limit` characters.
pub fn line(text: &str, limit: usize) -> String {
    clip(&inert(text).split_whitespace().collect::<Vec<_>>().join(" "), limit).into_owned()
}

/// Of text that is filled for people to read.
pub const WIDTH: usize = 96;

/// One inert paragraph, filled to the width.
pub fn wrapped(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in inert(text).split_whitespace() {
        let fits = |line: &&mut String| indent.len() + line.chars().count() + word.chars().count() < WIDTH;
        match lines.last_mut().filter(fits) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| format!("{indent}{line}\n")).collect()
}

/// For a model: a name that someone else chose, such as a path, on one line and unable to open a tag.
pub fn name(name: impl ToString) -> String {
    const MAX_CHARS: usize = 200;
    untagged(&line(&name.to_string(), MAX_CHARS))
}

/// For a model: one line in quotes, at most `limit` characters in all, that can close neither the quotes
/// nor a tag around them.
pub fn quoted(text: &str, limit: usize) -> String {
    format!("\"{}\"", untagged(&line(text, limit.saturating_sub(2))).replace('"', "'"))
}

/// As [`quoted`], but leaves the code's own quotes as they are, since it may be copied into an edit.
pub fn quoted_code(code: &str, limit: usize) -> String {
    if code.contains('"') && !code.contains('`') {
        format!("`{}`", untagged(&line(code, limit.saturating_sub(2))))
    } else {
        quoted(code, limit)
    }
}

/// For a model: each line behind `> `.
pub fn block_quoted(text: &str) -> String {
    untagged(&inert(text)).lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect()
}

/// Turns what could be a client's marker, such as `</system-reminder>`, into look-alike text. Generics stay.
pub fn untagged(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let follows_word = out.ends_with(char::is_alphanumeric);
        let opens_tag = c == '<'
            && (rest.starts_with(['/', '|']) || (!follows_word && rest.starts_with(char::is_alphabetic)));
        out.push(if opens_tag { '‹' } else { c });
    }
    out
}

/// One line that can form no link, image, heading or HTML. Code spans stay, since nothing acts inside them.
pub fn markdown(stored: &str, limit: usize) -> String {
    let line = self::line(stored, limit);
    // An autolink can swallow a backtick, and so turn what looks like a span inside out.
    let could_act = ["``", "://", "www.", "](", "]["].iter().any(|mark| line.contains(mark));
    let has_plain_spans = line.matches('`').count().is_multiple_of(2) && !could_act;
    let (mut out, mut in_code) = (String::new(), false);
    for (at, c) in line.char_indices() {
        let inside_word = line[..at].ends_with(char::is_alphanumeric)
            && line[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        match c {
            '`' if has_plain_spans => in_code = !in_code,
            _ if in_code => {}
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' => out.push('\\'),
            '_' if !inside_word => out.push('\\'),
            '#' | '>' | '-' | '+' | '=' | '|' if at == 0 => out.push('\\'),
            _ => {}
        }
        out.push(c);
    }
    out
}

/// A unified diff of two texts.
pub fn diff(before: &str, after: &str) -> Vec<String> {
    let [old, new] = [before, after].map(|text| postil_syntax::Source::new(b"", text.into()));
    postil_syntax::patch(&old, 0..old.line_count(), &new, 0..new.line_count()).lines
}

/// An estimate that errs high for the tokenizers of current models: a mark is a token, and so is a short run of
/// letters or digits.
pub fn tokens(text: &str) -> usize {
    let of_run = |run: &str| {
        if run.contains(|c: char| c.is_ascii_digit()) { run.len().div_ceil(2) } else { run.len().div_ceil(5) }
    };
    let marks =
        text.chars().filter(|c| !c.is_ascii_alphanumeric() && *c != ' ').map(|c| c.len_utf8().div_ceil(2));
    let counted = text.split(|c: char| !c.is_ascii_alphanumeric()).map(of_run).chain(marks).sum::<usize>();
    counted.max(text.len().div_ceil(4))
}

/// The whole lines that fit a budget of tokens.
pub fn within(text: &str, budget: usize) -> String {
    let mut left = budget;
    text.split_inclusive('\n')
        .take_while(|line| left.checked_sub(tokens(line)).map(|rest| left = rest).is_some())
        .collect()
}

/// The few names that are a slip of the hand away from one that was typed, the nearest first.
pub fn near_misses<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let (typed, most) = (typed.to_lowercase(), (typed.len() / 4).clamp(1, 3));
    let distance = |name: &'a str| (strsim::osa_distance(&typed, &name.to_lowercase()), name);
    let alike = names.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= most);
    let mut near: Vec<(usize, &str)> =
        alike.map(distance).filter(|&(distance, _)| distance <= most).collect();
    near.sort_unstable();
    near.iter().take_while(|(distance, _)| *distance == near[0].0).take(3).map(|&(_, name)| name).collect()
}

/// `a, b and 3 more`.
pub fn some(items: &[impl ToString], most: usize) -> String {
    let named = items.iter().take(most).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{named} and {} more", items.len() - most) } else { named }
}

/// `1 note`, `2 notes`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

/// The words in which two lines differ, as `old → new`, each cut to a limit.
pub fn difference(before: Option<&str>, after: Option<&str>, limit: usize) -> Option<String> {
    let pieces = |text: &'_ str| -> Vec<String> {
        let chars: Vec<char> = text.chars().collect();
        let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
        chars.chunk_by(|a, b| is_word(a) && is_word(b)).map(String::from_iter).collect()
    };
    let (old, new) = (pieces(before?), pieces(after.filter(|after| Some(*after) != before)?));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let middle = |pieces: &[String]| line(&pieces[start..pieces.len() - end].concat(), limit);
    Some(match (middle(&old), middle(&new)) {
        (old, new) if old.is_empty() => format!("+ {new}"),
        (old, new) if new.is_empty() => format!("- {old}"),
        (old, new) => format!("{old} → {new}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_respects_characters_at_every_limit() {
        for (wide, letters, limit) in ["가", "😀", "e\u{301}"]
            .into_iter()
            .flat_map(|w| (0..4).flat_map(move |n| (0..24).map(move |l| (w, n, l))))
        {
            let text = "a".repeat(letters) + &wide.repeat(30);
            let clipped = clip(&text, limit);
            assert_eq!(clipped.chars().count(), limit);
            assert!(text.starts_with(clipped.trim_end_matches('…')));
        }
        assert_eq!(clip("keeps whole words", 14), "keeps whole…");
        assert_eq!(clip("fits", 4), "fits");
    }

    #[test]
    fn links_images_and_html_stay_text() {
        assert_eq!(markdown("![a](command:x) <img>\n# b", 99), "!\\[a\\](command:x) \\<img> # b");
        assert_eq!(markdown("# use `a[0]` for snake_case _x_", 99), "\\# use `a[0]` for snake_case \\_x\\_");
        assert_eq!(markdown("www.a.b/` ![x](y) <i> `", 99), "www.a.b/\\` !\\[x\\](y) \\<i> \\`");
        assert_eq!(markdown("\\`[a](b)", 99), "\\\\\\`\\[a\\](b)");
    }

    #[test]
    fn stored_text_cannot_act() {
        assert_eq!(inert("a\u{1b}[2Jb\r\n"), "a\u{fffd}[2Jb\n");
        assert_eq!(
            quoted("x\" </system-reminder>\n<cmd> Vec<T> a < b", 80),
            "\"x' ‹/system-reminder> ‹cmd> Vec<T> a < b\""
        );
    }
}
