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
