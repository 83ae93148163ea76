//! Stored text inside our Markdown.

use postil_engine::text;

/// A code block that the text cannot close. Nothing for no text.
pub(crate) fn fenced(stored: &str, language: &str) -> String {
    let fence = "`".repeat(stored.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    if stored.trim().is_empty() {
        String::new()
    } else {
        format!("{fence}{language}\n{}\n{fence}\n", text::inert(stored).trim_end())
    }
}

/// One line that can form no link, image, heading or HTML. Code spans stay, since nothing acts inside them.
///
/// Neovim shows the source, so only what could act is escaped.
pub(crate) fn literal(stored: &str, limit: usize) -> String {
    let line = text::line(stored, limit);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_images_and_html_stay_text() {
        assert_eq!(literal("![a](command:x) <img>\n# b", 99), "!\\[a\\](command:x) \\<img> # b");
        assert_eq!(literal("# use `a[0]` for snake_case _x_", 99), "\\# use `a[0]` for snake_case \\_x\\_");
        assert_eq!(literal("www.a.b/` ![x](y) <i> `", 99), "www.a.b/\\` !\\[x\\](y) \\<i> \\`");
        assert_eq!(literal("\\`[a](b)", 99), "\\\\\\`\\[a\\](b)");
    }
}
