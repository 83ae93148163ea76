//! Lenses, and the same as inlay hints.

use std::collections::BTreeMap;
use std::path::Path;

use postil_engine::{Anchor, Note, RepoPath, State, text};
use tower_lsp::lsp_types::{CodeLens, Command, InlayHint, InlayHintLabel, InlayHintLabelPart, Range, Url};

use crate::commands::{self, command};
use crate::documents::Document;
use crate::marks::Marks;
use crate::positions::Encoding;
use crate::settings::Lenses;

const MAX_PARTNERS: usize = 3;

pub(crate) fn open(title: String, file: &Path) -> Option<Command> {
    Some(command(title, commands::OPEN, &Url::from_file_path(file).ok()?, []))
}

/// The tests come last, and one always has a place.
pub(crate) fn partners(marks: &Marks) -> Vec<&RepoPath> {
    let (others, tests) = (&marks.co_changes.changes_with, &marks.co_changes.tests);
    others
        .iter()
        .take(MAX_PARTNERS - usize::from(!tests.is_empty()))
        .chain(tests)
        .take(MAX_PARTNERS)
        .map(|partner| &partner.path)
        .collect()
}

pub(crate) fn lenses(
    marks: &Marks,
    document: &Document,
    wanted: &Lenses,
    encoding: Encoding,
) -> Vec<CodeLens> {
    let mut found: Vec<(u32, Option<Command>)> = Vec::new();
    // One each, so that each opens its own file.
    for (index, path) in partners(marks).into_iter().enumerate().filter(|_| wanted.co_changes) {
        found.push((
            0,
            open(
                format!(
                    "{}{}",
                    if index == 0 { "Changes with " } else { "" },
                    text::line(&path.to_string(), 60)
                ),
                &path.on_disk(&marks.root),
            ),
        ));
    }
    for (notes, label) in [(wanted.notes, &marks.notes, ""), (wanted.pending, &marks.pending, "pending ")]
        .into_iter()
        .filter_map(|(is_on, notes, label)| is_on.then_some((notes, label)))
    {
        let mut by_line: BTreeMap<u32, Vec<(&Note, &Anchor)>> = BTreeMap::new();
        for (line, note, anchor) in marks.placed(notes).filter(|(.., anchor)| anchor.state != State::Lost) {
            by_line.entry(line).or_default().push((note, anchor));
        }
        for (line, here) in by_line {
            let (note, anchor) = here[0];
            let stale = if anchor.state == State::Stale { " (stale)" } else { "" };
            let more = if here.len() > 1 { format!(" (+{} more)", here.len() - 1) } else { String::new() };
            found.push((
                line,
                open(
                    format!("{label}{}{stale}: {}{more}", note.kind, text::line(&note.title, 80)),
                    &note.file,
                ),
            ));
        }
    }
    found
        .into_iter()
        .map(|(line, command)| CodeLens {
            range: encoding.line_range(&document.text, line),
            command,
            data: None,
        })
        .collect()
}

pub(crate) fn hints(lenses: Vec<CodeLens>, shown: Range) -> Vec<InlayHint> {
    let hint = |lens: CodeLens| {
        let part = InlayHintLabelPart {
            value: lens.command.as_ref()?.title.clone(),
            command: lens.command,
            ..Default::default()
        };
        Some(InlayHint {
            position: lens.range.end,
            label: InlayHintLabel::LabelParts(vec![part]),
            kind: None,
            text_edits: None,
            tooltip: None,
            padding_left: Some(true),
            padding_right: None,
            data: None,
        })
    };
    lenses
        .into_iter()
        .filter(|lens| (shown.start.line..=shown.end.line).contains(&lens.range.start.line))
        .filter_map(hint)
        .collect()
}
