use postil_engine::{Candidate, Event, Happening, Impact, Links, Partner, Recent, TestToRun, Use, text};

use super::history::{heading, partial};
use super::{capped, name};

const MAX_LINKS: usize = 6;

pub(crate) fn impact(impact: &Impact, has_intent: bool) -> String {
    let candidate = |Candidate { path, score, reasons, notes }: &Candidate| {
        let reasons: Vec<&str> = reasons.iter().map(|reason| reason.text.as_str()).collect();
        let notes = notes
            .iter()
            .take(2)
            .map(|note| format!("  {}: {}\n", name(note.label()), text::quoted(&note.gist(), 160)));
        format!(
            "{} {:.2}: {}\n{}",
            name(path),
            score.max(0.01),
            name(reasons.join("; ")),
            notes.collect::<String>()
        )
    };
    if impact.given.is_empty() && !has_intent {
        return "Nothing has changed; give `files`, `intent` or another `base`.\n".into();
    }
    let twins = impact.twins.iter().map(|twin| format!("{}: {}\n", name(twin.place()), name(twin.habit())));
    let is_test_to_run =
        |own: &Candidate| impact.tests.iter().take(MAX_LINKS).any(|test| test.path == own.path);
    let guesses = impact.guesses().filter(|own| !is_test_to_run(own) || !own.notes.is_empty());
    let listed: String =
        [callers(&impact.callers)].into_iter().chain(twins).chain(guesses.map(candidate)).collect();
    let test = |TestToRun { path, command, reason }: &TestToRun| {
        // Some runners take a package or a class, and the agent may have to change the file too.
        let file =
            Some(path.to_string()).filter(|path| command.as_ref().is_some_and(|own| !own.contains(path)));
        let about: Vec<String> = file.into_iter().chain([reason.clone()]).collect();
        format!(
            "Test: {} ({})\n",
            name(command.clone().unwrap_or_else(|| path.to_string())),
            name(about.join(", "))
        )
    };
    let listed = if listed.is_empty() && impact.tests.is_empty() {
        "Nothing points to another file.\n".into()
    } else {
        listed
    };
    listed + &capped(impact.tests.iter().map(test), MAX_LINKS) + &partial(&impact.coverage)
}

/// A line for each symbol, and in it each file once.
pub(super) fn callers(callers: &[Use]) -> String {
    const MAX_FILES: usize = 60;
    let in_file = |calls: &[Use]| {
        format!(
            "{}:{}",
            name(&calls[0].path),
            calls.iter().map(|own| own.line.to_string()).collect::<Vec<_>>().join(",")
        )
    };
    let of_one = |calls: &[Use]| {
        let files: Vec<String> = calls.chunk_by(|a, b| a.path == b.path).map(in_file).collect();
        format!("Callers of {}: {}\n", name(&calls[0].symbol), text::some(&files, MAX_FILES))
    };
    callers.chunk_by(|a, b| a.symbol == b.symbol).map(of_one).collect()
}

/// Without the tests that are `listed` already.
pub(super) fn links(links: &Links, is_folder: bool, listed: &[Partner]) -> String {
    let mut out = match &links.files[..] {
        files if is_folder => capped(
            files.iter().map(|file| {
                format!("{} {}", name(&file.path), name(file.traits())).trim_end().to_owned() + "\n"
            }),
            12,
        ),
        [file] if !file.traits().is_empty() => format!("This file: {}\n", name(file.traits())),
        _ => String::new(),
    };
    for (title, links) in links.groups() {
        let names: Vec<String> = links
            .iter()
            .filter(|link| listed.iter().all(|test| test.path != link.path))
            .map(|link| format!("{} ({})", name(&link.path), text::clip(&name(&link.evidence), 40)))
            .collect();
        if !names.is_empty() {
            out += &format!("{title}: {}\n", text::some(&names, MAX_LINKS));
        }
    }
    out.extend(
        links.cycles.iter().take(2).map(|cycle| format!("Import cycle: {}\n", name(text::some(cycle, 4)))),
    );
    out
}

pub(crate) fn recent(recent: &Recent) -> String {
    let event = |event: &Event| match &event.what {
        Happening::Commit { commit, .. } => heading(commit),
        Happening::Session { session } => format!(
            "session {} {}: {}\n",
            name(&session.id),
            event.time.strftime("%Y-%m-%d"),
            text::quoted(session.prompts.first().map_or("", |prompt| &prompt.text), 120)
        ),
        Happening::Note { note } => format!(
            "{} {}: {}\n",
            name(note.label()),
            event.time.strftime("%Y-%m-%d"),
            text::quoted(&note.gist(), 160)
        ),
    };
    let names: Vec<String> = recent.uncommitted.iter().map(name).collect();
    let uncommitted = (!names.is_empty()).then(|| format!("Uncommitted: {}\n", text::some(&names, 8)));
    uncommitted
        .into_iter()
        .chain(recent.events.iter().map(event))
        .chain([partial(&recent.coverage)])
        .collect()
}
