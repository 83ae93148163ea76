use postil_engine::{Checked, Finding, Precedents, text};

use super::history::{heading, partial};
use super::{capped, discussions, name};

pub(crate) fn checked(checked: &Checked) -> String {
    let finding = |finding: &Finding| {
        let blocking = if finding.blocking { " (blocking)" } else { "" };
        format!(
            "{}{blocking} {}:{}: {}\n",
            finding.kind.as_str(),
            name(&finding.path),
            finding.line,
            text::untagged(&finding.message)
        )
    };
    let listed = capped(checked.findings.iter().map(finding), 15);
    (if listed.is_empty() {
        format!("No findings in {}.\n", text::count(checked.files.len(), "file"))
    } else {
        listed
    }) + &capped(checked.not_judged.iter().map(|file| format!("{}\n", name(file))), 5)
        + &partial(&checked.coverage)
}

pub(crate) fn precedents(found: &Precedents) -> String {
    let notes = found
        .notes
        .iter()
        .map(|note| format!("{}: {}\n", name(note.label()), text::quoted(&note.advice(600), usize::MAX)));
    let corrections = found.corrections.iter().map(|own| own.told() + "\n");
    let rejected = found
        .rejected
        .iter()
        .map(|(value, commit)| format!("Rejected {} in {}", text::quoted(value, 250), heading(commit)));
    let reverts = found.reverts.iter().map(|commit| {
        heading(commit)
            + &commit
                .reason
                .iter()
                .map(|reason| format!("  {}\n", text::quoted(reason, 250)))
                .collect::<String>()
    });
    let given_up = found.pull_requests.iter().map(|pull| {
        let gist = pull.gist().map(|gist| format!("  {}\n", text::quoted(&gist, 250))).unwrap_or_default();
        format!("Tried in {}: {}\n{gist}", discussions::pull_heading(pull), text::quoted(&pull.title, 120))
    });
    let listed: String = corrections.chain(notes).chain(rejected).chain(reverts).chain(given_up).collect();
    if listed.is_empty() {
        "Nothing on record bears on that approach.\n".into()
    } else {
        format!("On record, for you to weigh:\n{listed}")
    }
}
