use postil_engine::{Checked, Finding, FindingKind, text};
use serde_json::{Value, json};

use super::{paragraphs, partial, wrapped};
use crate::terminal::Style;

pub(crate) fn checked(checked: &Checked) -> String {
    let finding = |finding: &Finding| {
        let kind = if finding.blocking {
            Style::Red.paint(format!("{} (blocking)", finding.kind.as_str()))
        } else {
            Style::Yellow.paint(finding.kind.as_str())
        };
        let allow = finding.note.iter().filter(|_| finding.kind == FindingKind::Guard).map(|id| {
            wrapped(
                &format!("To allow this one place, put `postil:allow {id}` in a comment on it or above it."),
                "    ",
            )
        });
        format!(
            "{}  {kind}\n{}{}",
            Style::Cyan.paint(format!("{}:{}", finding.path, finding.line)),
            wrapped(&finding.message, "    "),
            allow.collect::<String>()
        )
    };
    let none = checked
        .findings
        .is_empty()
        .then(|| format!("No findings in {}.\n", text::count(checked.files.len(), "changed file")));
    let unread: Vec<_> = checked.not_judged.iter().map(|file| &file.path).collect();
    let unread =
        (!unread.is_empty()).then(|| wrapped(&format!("Not checked: {}.", text::some(&unread, 20)), ""));
    paragraphs(
        checked.findings.iter().map(finding).chain(none).chain(unread).chain([partial(&checked.coverage)]),
    )
}

/// SARIF 2.1.0.
pub(crate) fn sarif(checked: &Checked) -> Value {
    let rule = |kind: FindingKind| {
        let description = match kind {
            FindingKind::Guard => "Code that a note forbids",
            FindingKind::Secret => "A credential or a personal path",
            FindingKind::Reverted => "Code that was tried and reverted",
            FindingKind::MissingChange => "A file that almost always changes with these",
            FindingKind::GuardRemoved => "A guard that was deleted or weakened",
            FindingKind::BrokenReference => "A use of a definition that is gone",
            FindingKind::RemovedFix => "Lines of a bug fix that were taken out",
            FindingKind::Note => "Code that a constraint, decision or lesson is about",
        };
        json!({"id": kind.as_str(), "shortDescription": {"text": description}})
    };
    let result = |finding: &Finding| {
        let escape = |&byte: &u8| {
            if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        let location = json!({"artifactLocation": {"uri": finding.path.as_bytes().iter().map(escape).collect::<String>(), "uriBaseId": "%SRCROOT%"}, "region": {"startLine": finding.line, "endLine": finding.end_line}});
        json!({
            "ruleId": finding.kind.as_str(),
            "ruleIndex": finding.kind as usize,
            "level": if finding.blocking { "error" } else { "warning" },
            // Brackets would make a link.
            "message": {"text": finding.message.replace('[', "\\[").replace(']', "\\]")},
            "locations": [{"physicalLocation": location}],
            "properties": {"note": finding.note, "sha": finding.sha, "tried": finding.tried},
        })
    };
    let driver =
        json!({"name": "postil", "version": env!("CARGO_PKG_VERSION"), "rules": FindingKind::ALL.map(rule)});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": checked.findings.iter().map(result).collect::<Vec<_>>()}],
    })
}
