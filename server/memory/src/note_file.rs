//! A note as Markdown with optional YAML front matter.

mod read;

/// For any Markdown file, such as a prompt or a skill: the `description` in its front matter, and its body.
pub fn described(text: &str) -> (Option<&str>, &str) {
    let Ok(Parts { front, body, .. }) = split(text) else { return (None, text.trim()) };
    let mut entries = front.lines().filter_map(|line| line.split_once(':'));
    let stated = entries.find(|(key, _)| key.eq_ignore_ascii_case("description"));
    (stated.map(|(_, value)| value.trim().trim_matches(['"', '\''])), body.trim())
}

#[cfg(test)]
mod tests;
mod write;
mod yaml;

pub(crate) use self::read::parse;
pub(crate) use self::write::render;
pub use self::yaml::Yaml;

/// A line of the file, from 1, and what is wrong there.
pub(crate) type Fault = (usize, String);

/// A file cut at its fences.
struct Parts<'a> {
    front: &'a str,
    /// How many lines of the file come before `front`.
    offset: usize,
    body: &'a str,
}

fn split(text: &str) -> Result<Parts<'_>, Fault> {
    let plain = Parts { front: "", offset: 0, body: text };
    let is_fence = |line: &str| matches!(line.trim(), "---" | "...");
    let Some((opening, rest)) = text.trim_start().split_once('\n') else { return Ok(plain) };
    // A note may also open with a horizontal rule.
    let first =
        rest.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#')).unwrap_or_default();
    let has_key = first.split_once(':').is_some_and(|(key, _)| key.split_whitespace().count() <= 2);
    if opening.trim() != "---" || !(has_key || is_fence(first)) {
        return Ok(plain);
    }
    let offset = text[..text.len() - rest.len()].matches('\n').count();
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if is_fence(line) && !line.starts_with([' ', '\t']) {
            return Ok(Parts { front: &rest[..length], offset, body: &rest[length + line.len()..] });
        }
        length += line.len();
    }
    Err((offset, "the front matter is never closed; add a line `---` after it".into()))
}

/// The known key that a spelling stands for.
fn canonical(key: &str) -> String {
    match crate::note::fold(key).as_str() {
        "anchor" | "at" => "anchors".into(),
        "tag" => "tags".into(),
        "guards" => "guard".into(),
        "date" => "created".into(),
        other => other.into(),
    }
}
