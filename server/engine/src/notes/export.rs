//! Notes as one Markdown document.

use std::collections::BTreeMap;
use std::fmt::Write;

use postil_memory::{Status, Writer, redact};
use postil_syntax::markdown::{self, LineKind};

use super::Notes;
use super::anchors::State;
use super::note::Note;
use super::queries::{Filter, list_notes};
use crate::base::{Result, text};

/// Grouped by file or topic. Only active notes, unless the filter says otherwise.
pub(crate) fn export_notes(notes: &Notes, filter: &Filter) -> Result<String> {
    let statuses = if filter.statuses.is_empty() { vec![Status::Active] } else { filter.statuses.clone() };
    let mut groups: BTreeMap<(u8, String), Vec<Note>> = BTreeMap::new();
    for note in list_notes(notes, &Filter { statuses, ..filter.clone() })? {
        let group = match (note.anchors.first(), &note.topic) {
            (Some(anchor), _) => (1, format!("`{}`", anchor.location.path)),
            (None, Some(topic)) => (2, format!("Topic: {topic}")),
            (None, None) => (0, "General".to_owned()),
        };
        groups.entry(group).or_default().push(note);
    }
    let name = notes
        .repo
        .ok()
        .and_then(|repo| repo.registration.root.file_name())
        .map(|name| format!(" on {}", name.display()));
    let mut out = format!("# Notes{}\n", name.unwrap_or_default());
    for ((_, heading), mut found) in groups {
        let _ = writeln!(out, "\n## {heading}");
        found.sort_by_key(|note| (note.anchors.first().map(|anchor| anchor.location.line), note.created));
        for mut note in found {
            // A file that was edited by hand has not been through redaction.
            let text = redact(&note.text);
            if text != note.text {
                notes.warnings.add(format!(
                    "note {} holds what looks like a secret, which the export leaves out",
                    note.id
                ));
                note.title =
                    postil_memory::Note { text: text.clone(), ..Default::default() }.title().to_owned();
            }
            out += &section(&Note { text, tags: note.tags.iter().map(|tag| redact(tag)).collect(), ..note });
        }
    }
    Ok(text::inert(&out).into_owned())
}

fn section(note: &Note) -> String {
    const MAX_TITLE_CHARS: usize = 80;
    let mut facts = vec![note.kind.to_string()];
    if note.status != Status::Active {
        facts.push(note.status.to_string());
    }
    facts.extend(note.anchors.iter().map(|anchor| match anchor.state {
        State::Fresh => format!("`{}`", anchor.location),
        state => format!("`{}` ({})", anchor.location, state.as_str()),
    }));
    facts.extend(
        note.author
            .clone()
            .or((note.by != Writer::Person).then(|| note.by.to_string()))
            .map(|author| format!("by {author}")),
    );
    facts.extend(note.created.map(|time| time.strftime("%Y-%m-%d").to_string()));
    facts.extend(note.tags.iter().map(|tag| format!("#{tag}")));
    facts.push(format!("id {}", note.id));

    let title = text::clip(&note.title, MAX_TITLE_CHARS);
    let mut body = String::new();
    for line in markdown::lines(&note.text).into_iter().skip(usize::from(title == note.title)) {
        match line.kind {
            LineKind::Heading(_) => body += &format!("#### {}\n", line.words),
            LineKind::Underline => {}
            _ => body += &format!("{}\n", line.text),
        }
    }
    body.extend(markdown::missing_fence(&body));
    format!("\n### {title}\n\n{}\n\n{}", facts.join(" · "), body.trim()).trim_end().to_owned() + "\n"
}
