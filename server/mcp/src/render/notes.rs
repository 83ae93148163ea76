use postil_engine::{Added, Binding, Kind, Note, Patterns, State, Status, Topic, TopicSummary, text};

use super::{capped, name};

const MAX_LISTED: usize = 15;

fn places(note: &Note) -> String {
    let anchors: Vec<String> = note.anchors.iter().take(5).map(|anchor| name(&anchor.location)).collect();
    match (&note.topic, anchors.is_empty()) {
        (_, false) => format!(" on {}", anchors.join(", ")),
        (Some(topic), true) => format!(" in topic {}", name(topic)),
        (None, true) => String::new(),
    }
}

fn line(note: &Note, limit: usize) -> String {
    let byline =
        Some(note.byline()).filter(|byline| !byline.is_empty()).map(|byline| format!(" ({})", name(byline)));
    format!(
        "{}{}{}: {}\n",
        name(note.label()),
        places(note),
        byline.unwrap_or_default(),
        text::quoted(&note.gist(), limit)
    )
}

pub(super) fn brief(notes: &[Note]) -> String {
    capped(notes.iter().map(|note| line(note, 300)), 8)
}

pub(crate) fn notes_on(notes: &[Note]) -> String {
    section("Notes", brief(notes))
}

pub(crate) fn whole_note(note: &Note) -> String {
    let mut out = format!("{}{}\n{}", name(note.label()), places(note), text::block_quoted(&note.text));
    out.extend(
        note.guards
            .iter()
            .map(|guard| format!("Guard ({}): {}\n", guard.action, text::quoted(&guard.pattern, 300))),
    );
    if !note.sources.is_empty() {
        out += &format!("From notes {}\n", name(note.sources.join(", ")));
    }
    for (anchor, change) in note.anchors.iter().filter_map(|anchor| Some((anchor, anchor.change.as_ref()?))) {
        let commit = change
            .commit
            .as_ref()
            .map(|commit| format!(" in {} {}", commit.sha.short(), text::quoted(&commit.subject, 100)));
        out += &format!(
            "{} has since changed{}:\n{}",
            name(&anchor.location),
            commit.unwrap_or_default(),
            text::block_quoted(&change.diff)
        );
    }
    out
}

pub(crate) fn added(added: &Added) -> String {
    let note = &added.note;
    let binding = match added.bound_by {
        Binding::NamedPaths => " (the paths that its text names; `at` chooses others)",
        Binding::ChangedFiles => " (the source files now changed; `at` chooses others)",
        Binding::Given | Binding::Nothing => "",
    };
    let mut out = format!("Saved {} {}{}{binding}.", note.kind, note.id, places(note));
    if note.status == Status::Pending {
        out += " It is pending, and hidden from every agent until a person approves it with `postil review`.";
    }
    if added.guard_proposal.is_some() {
        out += " The note is active. Its guard is pending until a person approves it with `postil review`.";
    }
    if let Some(matches) = &added.matches {
        let places: Vec<String> =
            matches.iter().map(|found| format!("{}:{}", name(&found.path), found.line)).collect();
        out += &format!(
            " Its guard now matches {}.",
            if places.is_empty() { "nothing".into() } else { text::some(&places, 5) }
        );
    }
    if added.redacted {
        out += " A secret in it was redacted.";
    }
    if !added.similar.is_empty() {
        out +=
            &format!(" It nearly duplicates {}; consider proposing a merge.", name(added.similar.join(", ")));
    }
    out
}

pub(crate) fn changed(note: &Note) -> String {
    match &note.proposal {
        Some(proposal) => format!(
            "Proposal {} to {} {} is pending. Nothing changes until a person approves it with `postil review`.",
            note.id,
            proposal.action,
            name(proposal.notes.join(", "))
        ),
        None if note.status == Status::Archived => format!("Retired {}.", name(&note.id)),
        None => format!("Revised {}.", name(&note.id)),
    }
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { format!("{title}: none\n") } else { format!("{title}:\n{body}") }
}

pub(crate) fn pending(notes: &[(String, Kind)]) -> String {
    section(
        "Pending, hidden until a person reviews them",
        capped(notes.iter().map(|(id, kind)| format!("{kind} {}\n", name(id))), MAX_LISTED),
    )
}

pub(crate) fn stale(notes: &[Note]) -> String {
    let with_cause = |note: &Note| {
        let commit = note
            .anchors
            .iter()
            .filter(|anchor| anchor.state == State::Stale)
            .find_map(|anchor| anchor.change.as_ref()?.commit.as_ref());
        line(note, 100)
            + &commit
                .map(|commit| {
                    format!("  changed in {} {}\n", commit.sha.short(), text::quoted(&commit.subject, 80))
                })
                .unwrap_or_default()
    };
    section("Stale or lost", capped(notes.iter().map(with_cause), MAX_LISTED))
}

pub(crate) fn duplicates(groups: &[Vec<Note>]) -> String {
    let group = |notes: &Vec<Note>| {
        capped(
            notes
                .iter()
                .enumerate()
                .map(|(at, note)| format!("{} {}", if at == 0 { '-' } else { ' ' }, line(note, 100))),
            5,
        )
    };
    section("Near-duplicates", capped(groups.iter().map(group), 8))
}

pub(crate) fn patterns(patterns: &Patterns) -> String {
    let listed = |what: String, ids: &[String]| {
        format!("{what} in {}: {}\n", text::count(ids.len(), "lesson"), name(ids.join(", ")))
    };
    let causes: String =
        patterns.causes.iter().map(|(words, ids)| listed(text::quoted(words, 100), ids)).collect();
    let files: String = patterns.files.iter().map(|(path, ids)| listed(name(path), ids)).collect();
    let next = if causes.is_empty() && files.is_empty() {
        ""
    } else {
        "If one rule would prevent them, `remember` it with kind invariant and their ids.\n"
    };
    section("Recurring causes", causes) + &section("Most lesson-ridden files", files) + next
}

pub(crate) fn topics(topics: &[TopicSummary]) -> String {
    capped(
        topics
            .iter()
            .map(|topic| format!("topic {}: {}\n", name(&topic.name), text::count(topic.notes, "note"))),
        50,
    )
}

pub(crate) fn topic(topic: &Topic) -> String {
    let overview = topic
        .overview
        .as_ref()
        .map(|overview| text::block_quoted(&text::clip(overview, 4000)))
        .unwrap_or_default();
    let index = topic
        .index
        .iter()
        .map(|entry| format!("{} {}: {}\n", entry.kind, name(&entry.id), text::quoted(&entry.title, 100)));
    format!(
        "Topic {}\n{overview}{}{}",
        name(&topic.topic),
        section("Index (`show` gives a body)", capped(index, 50)),
        topics(&topic.subtopics)
    )
}
