//! Lenses and diagnostics: what an open file shows without being asked.

use std::collections::BTreeMap;
use std::path::Path;

use postil_engine::{Anchor, Finding, Note, Repo, RepoPath, Result, State, Subject, text};
use tower_lsp::lsp_types::{
    CodeLens, Command, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location,
    NumberOrString, Range, Url,
};

use crate::documents::Document;
use crate::positions::Encoding;

/// Takes one `file:` URI.
pub(crate) const OPEN_COMMAND: &str = "postil.open";
const MAX_PARTNERS: usize = 3;

/// Each note's anchors in this file, with the line, from 0, to mark.
fn marks<'a>(notes: &'a [Note], path: &'a RepoPath) -> impl Iterator<Item = (u32, &'a Note, &'a Anchor)> {
    let anchors = notes.iter().flat_map(|note| note.anchors.iter().map(move |anchor| (note, anchor)));
    anchors
        .filter(move |(_, anchor)| anchor.location.path == *path)
        .map(|(note, anchor)| (anchor.location.line.map_or(0, |line| line - 1), note, anchor))
}

pub(crate) fn lenses(repo: &Repo, document: &Document, encoding: Encoding) -> Result<Vec<CodeLens>> {
    let lens = |line: u32, title: String, file: &Path| CodeLens {
        range: encoding.line_range(&document.text, line),
        command: Some(Command::new(
            title,
            OPEN_COMMAND.into(),
            Url::from_file_path(file).ok().map(|uri| vec![uri.as_str().into()]),
        )),
        data: None,
    };
    let path = repo.path_of(&document.file)?;
    let mut lenses = Vec::new();

    let co_changes = repo.co_changes(&path)?;
    let others =
        co_changes.changes_with.iter().take(MAX_PARTNERS - usize::from(!co_changes.tests.is_empty()));
    let partners: Vec<&RepoPath> =
        others.chain(&co_changes.tests).take(MAX_PARTNERS).map(|partner| &partner.path).collect();
    if let Some(first) = partners.first() {
        let names: Vec<String> = partners.iter().map(|path| text::line(&path.to_string(), 60)).collect();
        lenses.push(lens(0, format!("Changes with {}", names.join(", ")), &first.on_disk(repo.root())));
    }

    let notes = repo.notes().in_file(&path, false)?;
    let mut by_line: BTreeMap<u32, Vec<(&Note, &Anchor)>> = BTreeMap::new();
    for (line, note, anchor) in marks(&notes, &path).filter(|(.., anchor)| anchor.state != State::Lost) {
        by_line.entry(line).or_default().push((note, anchor));
    }
    for (line, here) in by_line {
        let (note, anchor) = here[0];
        let stale = if anchor.state == State::Stale { " (stale)" } else { "" };
        let more = if here.len() > 1 { format!(" (+{} more)", here.len() - 1) } else { String::new() };
        lenses.push(lens(
            line,
            format!("{}{stale}: {}{more}", note.kind, text::line(&note.title, 80)),
            &note.file,
        ));
    }
    Ok(lenses)
}

pub(crate) fn diagnostics(repo: &Repo, document: &Document, encoding: Encoding) -> Result<Vec<Diagnostic>> {
    let path = repo.path_of(&document.file)?;
    let notes = repo.notes().in_file(&path, true)?;
    let diagnostic = |(line, note, anchor): (u32, &Note, &Anchor)| {
        let title = text::line(&note.title, 100);
        let commit = anchor
            .change
            .as_ref()
            .filter(|change| !change.uncommitted)
            .and_then(|change| change.commit.as_ref());
        let (message, severity) = match anchor.state {
            State::Fresh => return None,
            State::Stale => {
                let commit = commit.map(|commit| format!(" in {}", commit.sha.short())).unwrap_or_default();
                (
                    format!("The code changed{commit} since this {} was written: {title}", note.kind),
                    DiagnosticSeverity::INFORMATION,
                )
            }
            State::Lost => (
                format!("The code that this {} was on is gone: {title}", note.kind),
                DiagnosticSeverity::HINT,
            ),
        };
        let related = |uri| DiagnosticRelatedInformation {
            location: Location::new(uri, Range::default()),
            message: format!("note {}", note.id),
        };
        Some(Diagnostic {
            range: encoding.line_range(&document.text, line),
            severity: Some(severity),
            code: Some(NumberOrString::String(anchor.state.as_str().into())),
            source: Some("postil".into()),
            message,
            related_information: Url::from_file_path(&note.file).ok().map(|uri| vec![related(uri)]),
            ..Diagnostic::default()
        })
    };
    let finding = |finding: Finding| Diagnostic {
        range: Range::new(
            encoding.line_range(&document.text, finding.line - 1).start,
            encoding.line_range(&document.text, finding.end_line - 1).end,
        ),
        severity: Some(if finding.blocking {
            DiagnosticSeverity::ERROR
        } else {
            DiagnosticSeverity::WARNING
        }),
        code: Some(NumberOrString::String(finding.kind.as_str().into())),
        source: Some("postil".into()),
        message: finding.message,
        ..Diagnostic::default()
    };
    let findings = repo.check(&Subject::File(path.clone()))?.findings;
    Ok(marks(&notes, &path).filter_map(diagnostic).chain(findings.into_iter().map(finding)).collect())
}
