//! Findings, notes that need care, and problems in note files.

use std::path::Path;

use postil_engine::{Anchor, Finding, FindingKind, Note, Problem, State, text};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, Location, NumberOrString, Position, Range, Url,
};

use crate::documents::Document;
use crate::marks::Marks;
use crate::positions::Encoding;
use crate::settings::{Diagnostics, Level};

pub(crate) struct Publisher<'a> {
    pub document: &'a Document,
    pub levels: Diagnostics,
    pub encoding: Encoding,
    pub has_lenses: bool,
}

impl Publisher<'_> {
    /// Lines count from 0, and both are included.
    fn diagnostic(
        &self,
        code: &str,
        level: Level,
        [first, last]: [u32; 2],
        message: String,
        related: Option<(&Path, u32, String)>,
    ) -> Option<Diagnostic> {
        let range = |line| self.encoding.line_range(&self.document.text, line);
        let related = related.and_then(|(file, line, message)| {
            Some(DiagnosticRelatedInformation {
                location: Location::new(
                    Url::from_file_path(file).ok()?,
                    Range::new(Position::new(line, 0), Position::new(line, 0)),
                ),
                message,
            })
        });
        Some(Diagnostic {
            range: Range::new(range(first).start, range(last).end),
            severity: Some(level.severity()?),
            code: Some(NumberOrString::String(code.into())),
            source: Some("postil".into()),
            related_information: related.map(|related| vec![related]),
            message,
            ..Diagnostic::default()
        })
    }

    pub(crate) fn of_problems(&self, problems: Vec<Problem>) -> Vec<Diagnostic> {
        let one = |problem: Problem| {
            self.diagnostic(
                "note-file",
                self.levels.note_file,
                [problem.line.saturating_sub(1) as u32; 2],
                text::line(&problem.message, 300),
                None,
            )
        };
        problems.into_iter().filter_map(one).collect()
    }

    pub(crate) fn of_marks(&self, marks: &Marks) -> Vec<Diagnostic> {
        let notes =
            marks.placed(&marks.notes).filter_map(|(line, note, anchor)| self.of_note(line, note, anchor));
        let pending = marks
            .placed(&marks.pending)
            .filter_map(|(line, note, _)| self.plain_note(line, note, "pending "));
        notes
            .chain(pending)
            .chain(marks.findings.iter().filter_map(|finding| self.of_finding(marks, finding)))
            .collect()
    }

    fn plain_note(&self, line: u32, note: &Note, label: &str) -> Option<Diagnostic> {
        let level = self.levels.notes.unwrap_or(if self.has_lenses { Level::Off } else { Level::Hint });
        self.diagnostic(
            "note",
            level,
            [line; 2],
            format!("{label}{}: {}", note.kind, text::line(&note.title, 200)),
            Some((&note.file, 0, format!("note {}", note.id))),
        )
    }

    fn of_note(&self, line: u32, note: &Note, anchor: &Anchor) -> Option<Diagnostic> {
        let title = text::line(&note.title, 100);
        let commit = anchor
            .change
            .as_ref()
            .filter(|change| !change.uncommitted)
            .and_then(|change| change.commit.as_ref());
        let (level, message) = match anchor.state {
            State::Fresh => return self.plain_note(line, note, ""),
            State::Stale => {
                let commit = commit.map(|commit| format!(" in {}", commit.sha.short())).unwrap_or_default();
                (
                    self.levels.stale,
                    format!("The code changed{commit} since this {} was written: {title}", note.kind),
                )
            }
            State::Lost => {
                (self.levels.lost, format!("The code that this {} was on is gone: {title}", note.kind))
            }
        };
        self.diagnostic(
            anchor.state.as_str(),
            level,
            [line; 2],
            message,
            Some((&note.file, 0, format!("note {}", note.id))),
        )
    }

    fn of_finding(&self, marks: &Marks, finding: &Finding) -> Option<Diagnostic> {
        let other = finding.path.on_disk(&marks.root);
        let elsewhere =
            |what: &str| (finding.path != marks.path).then(|| (&*other, finding.line - 1, what.to_owned()));
        let (level, related) = match finding.kind {
            FindingKind::Guard if finding.blocking => (self.levels.guard, None),
            FindingKind::Guard => (self.levels.guard.min(Level::Warning), None),
            FindingKind::Secret => (self.levels.secret, None),
            FindingKind::Reverted => (self.levels.reverted, None),
            FindingKind::MissingChange => (self.levels.missing_change, elsewhere("the untouched file")),
            FindingKind::GuardRemoved => (self.levels.guard_removed, None),
            FindingKind::BrokenReference => (self.levels.broken_reference, elsewhere("the use that is left")),
            FindingKind::RemovedFix => (self.levels.removed_fix, None),
            FindingKind::Note => (self.levels.changed_note, None),
        };
        let lines = match finding.because_of_line.filter(|_| finding.path != marks.path) {
            Some(line) => [line - 1; 2],
            None => [finding.line - 1, finding.end_line - 1],
        };
        self.diagnostic(finding.kind.as_str(), level, lines, finding.message.clone(), related)
    }
}
