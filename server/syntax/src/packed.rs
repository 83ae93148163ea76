//! The text of PDF and Word files.

use std::io::{Cursor, Read};

use quick_xml::events::Event;

/// A small archive can unpack to anything.
const MAX_XML_BYTES: u64 = 64 << 20;

/// A PDF's parser may panic, overflow its stack or never end, so call this in a process of its own.
pub fn unpack_text(bytes: &[u8]) -> Result<String, String> {
    if bytes.starts_with(b"PK") {
        return word_text(bytes).map_err(|error| format!("it is not a readable Word file: {error}"));
    }
    let pages = pdf_extract::extract_text_from_mem_by_pages(bytes)
        .map_err(|error| format!("it is not a readable PDF: {error}"))?;
    let page = |(index, text): (usize, &String)| {
        (!text.trim().is_empty()).then(|| format!("# Page {}\n\n{}\n\n", index + 1, text.trim()))
    };
    Ok(pages.iter().enumerate().filter_map(page).collect())
}

/// As Markdown: a paragraph a line, with its headings marked.
fn word_text(bytes: &[u8]) -> Result<String, Box<dyn std::error::Error>> {
    let mut xml = String::new();
    zip::ZipArchive::new(Cursor::new(bytes))?
        .by_name("word/document.xml")?
        .take(MAX_XML_BYTES)
        .read_to_string(&mut xml)?;
    let (mut reader, mut text, mut in_run) = (quick_xml::Reader::from_str(&xml), String::new(), false);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => in_run = tag.local_name().as_ref() == "t",
            Event::Text(words) if in_run => text += &words.xml10_content(),
            Event::GeneralRef(name) if in_run => {
                text += &quick_xml::escape::unescape(&format!("&{};", name.xml10_content()))?
            }
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "tab" | "br" if !text.ends_with('\n') => text.push(' '),
                "pStyle" if tag.contains("\"Heading") || tag.contains("\"Title") => text += "# ",
                _ => {}
            },
            Event::End(tag) if tag.local_name().as_ref() == "p" => text += "\n\n",
            Event::End(_) => in_run = false,
            Event::Eof => return Ok(text),
            _ => {}
        }
    }
}
