//! Jupyter notebooks, whose code stands in JSON strings.

use serde_json::{Value, json};

use crate::Source;

pub fn is_notebook(file_name: &[u8]) -> bool {
    file_name.to_ascii_lowercase().ends_with(b".ipynb")
}

/// The code cells as a file in the kernel's language, each line where the notebook's file has it.
/// `None` if the text is no notebook.
pub fn code_of(text: &[u8]) -> Option<Source> {
    cells_of(text, false)
}

/// As [`code_of`], with the prose cells as comments. Outputs are left out.
pub fn text_of(text: &[u8]) -> Option<Source> {
    cells_of(text, true)
}

fn cells_of(text: &[u8], with_prose: bool) -> Option<Source> {
    let notebook: Value =
        if text.is_empty() { json!({"cells": []}) } else { serde_json::from_slice(text).ok()? };
    let (mut code, mut lines, mut at, mut line) = (String::new(), 0, 0, 0);
    for cell in notebook["cells"].as_array()?.iter().filter(|cell| with_prose || cell["cell_type"] == "code")
    {
        let margin = if cell["cell_type"] == "code" { "" } else { "# " };
        let parts = cell["source"].as_array().map_or(std::slice::from_ref(&cell["source"]), Vec::as_slice);
        for part in parts.iter().filter(|part| part.is_string()) {
            if let Some(skipped) = memchr::memmem::find(&text[at..], part.to_string().as_bytes()) {
                line += memchr::memchr_iter(b'\n', &text[at..at + skipped]).count();
                at += skipped + 1;
            }
            let own = part
                .as_str()
                .unwrap_or_default()
                .trim_end_matches('\n')
                .replace('\n', &format!("\n{margin}"));
            code += &format!("{}{margin}{own}\n", "\n".repeat(line.saturating_sub(lines)));
            lines = lines.max(line) + own.matches('\n').count() + 1;
        }
    }
    let ending = notebook["metadata"]["language_info"]["file_extension"]
        .as_str()
        .filter(|ending| !is_notebook(ending.as_bytes()))
        .unwrap_or(".py");
    Some(Source::new(format!("cells{ending}").as_bytes(), code.into_bytes()))
}

/// The notebook with new text in the cell that has `id`, or else in a new cell at its end.
pub fn with_cell(text: &str, id: Option<&str>, source: &str, is_code: Option<bool>) -> String {
    let mut notebook: Value = serde_json::from_str(text)
        .ok()
        .filter(|json: &Value| json["cells"].is_array())
        .unwrap_or(json!({"cells": []}));
    if let Some(cells) = notebook["cells"].as_array_mut() {
        // A cell that has no id goes by its number.
        let number = id.and_then(|id| id.strip_prefix("cell-")?.parse().ok()).filter(|&at| at < cells.len());
        let at = cells
            .iter()
            .position(|cell| id.is_some() && cell["id"].as_str() == id)
            .or(number)
            .filter(|&at| cells[at].is_object());
        let at = at.unwrap_or_else(|| {
            cells.push(json!({"cell_type": "code"}));
            cells.len() - 1
        });
        cells[at]["source"] = source.split_inclusive('\n').collect();
        if let Some(is_code) = is_code {
            cells[at]["cell_type"] = if is_code { "code" } else { "markdown" }.into();
        }
    }
    // Jupyter indents by one space.
    let halved = |line: &str| format!("{}\n", &line[(line.len() - line.trim_start().len()) / 2..]);
    format!("{notebook:#}").lines().map(halved).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_keeps_the_lines_of_the_file_and_prose_is_left_out() {
        let text =
            with_cell(&with_cell("", None, "Never eval(x)", Some(false)), None, "a = \"b\"\neval(a)", None);
        let code = code_of(text.as_bytes()).unwrap();
        let line = text.lines().position(|line| line.contains("eval(a)")).unwrap();
        assert_eq!(code.line(line as u32), b"eval(a)\n");
        assert_eq!(code.bytes().trim_ascii(), b"a = \"b\"\neval(a)");
        assert!(!with_cell(&text, Some("cell-1"), "pass", None).contains("eval(a)"));
    }
}
