use postil_engine::NoteVersion;
use postil_engine::{
    Added, Anchor, Binding, Guard, GuardAction, Note, Place, ProposedChange, State, Status, Topic,
    TopicSummary, text,
};

use super::{diff, indented, paragraphs, titled, wrapped};
use crate::terminal::{Style, plain};

const INDENT: &str = "    ";

fn anchor(anchor: &Anchor) -> String {
    let location = &anchor.location;
    let line = location
        .line
        .filter(|_| location.symbol.is_some())
        .map(|line| Style::Dim.paint(format!(" line {line}")))
        .unwrap_or_default();
    let state = match (anchor.state, &anchor.change) {
        (State::Fresh, _) => String::new(),
        (State::Lost, _) => Style::Red.paint("  lost: the code is gone"),
        (State::Stale, Some(change)) if change.uncommitted => {
            Style::Yellow.paint("  stale: uncommitted changes")
        }
        (State::Stale, change) => {
            let commit = change.as_ref().and_then(|change| change.commit.as_ref());
            let cause = commit
                .map(|commit| format!(": {} {}", commit.sha.short(), text::line(&commit.subject, 60)))
                .unwrap_or_default();
            Style::Yellow.paint(format!("  stale{cause}"))
        }
    };
    format!("{INDENT}{}{line}{state}\n", Style::Cyan.paint(location))
}

fn heading(note: &Note) -> String {
    let mut facts = vec![note.label()];
    if note.place == Place::Shared {
        facts.push("shared".to_owned());
    }
    facts.extend(note.topic.as_ref().map(|topic| format!("in {topic}")));
    Style::Green.paint(facts.join(", "))
}

pub(super) fn entry(note: &Note, limit: usize) -> String {
    format!(
        "{}  {}\n{}{}",
        heading(note),
        Style::Dim.paint(note.byline()),
        wrapped(&text::line(&note.gist(), limit), INDENT),
        note.anchors.iter().map(anchor).collect::<String>()
    )
}

pub(super) fn brief(notes: &[Note]) -> String {
    const MOST: usize = 10;
    let more = (notes.len() > MOST)
        .then(|| format!("… and {} more (`postil note list --at` lists them)\n", notes.len() - MOST));
    paragraphs(notes.iter().take(MOST).map(|note| entry(note, 300)).chain(more))
}

/// A line each.
pub(super) fn in_short(title: &str, notes: &[Note]) -> String {
    let row = |note: &Note| {
        format!(
            "{INDENT}{} {}  {}\n",
            Style::Green.paint(note.label()),
            Style::Dim.paint(note.byline()),
            text::line(&note.gist(), 100)
        )
    };
    titled(title, notes.iter().take(10).map(row).collect())
}

pub(crate) fn notes(notes: &[Note]) -> String {
    if notes.is_empty() {
        "No notes.\n".into()
    } else {
        paragraphs(notes.iter().map(|note| entry(note, 180)))
    }
}

pub(crate) fn duplicates(groups: &[Vec<Note>]) -> String {
    let group = |notes: &Vec<Note>| {
        let ids: Vec<&str> = notes.iter().map(|note| note.id.as_str()).collect();
        notes.iter().map(|note| entry(note, 180)).collect::<String>()
            + &Style::Dim.paint(format!("postil note merge {}", ids.join(" ")))
            + "\n"
    };
    if groups.is_empty() { "No near-duplicates.\n".into() } else { paragraphs(groups.iter().map(group)) }
}

fn guards(note: &Note) -> String {
    let guard = |guard: &Guard| {
        let verb = if guard.action == GuardAction::Block { "Blocks" } else { "Warns of" };
        let language = guard.language.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        indented(
            &format!("{verb}{}{language}: {}", if guard.is_regex { " the regex" } else { "" }, guard.pattern),
            INDENT,
        )
    };
    let pending =
        note.pending_guards.iter().map(|own| indented("Its guard waits for review:", INDENT) + &guard(own));
    note.guards.iter().map(guard).chain(pending).collect()
}

pub(crate) fn whole_note(note: &Note) -> String {
    let mut facts: Vec<String> = note.author.iter().cloned().collect();
    facts.extend(note.created.map(|time| time.strftime("%Y-%m-%d").to_string()));
    facts.extend(note.tags.iter().map(|tag| format!("#{tag}")));
    if !note.sources.is_empty() {
        facts.push(format!("from {}", note.sources.join(", ")));
    }
    if !note.supersedes.is_empty() {
        facts.push(format!("supersedes {}", note.supersedes.join(", ")));
    }
    let proposal = note.proposal.as_ref().map(|proposal| {
        wrapped(
            &format!("Proposal to {} {}. {}", proposal.action, proposal.notes.join(", "), proposal.rationale),
            INDENT,
        )
    });
    let with_change = |one: &Anchor| {
        anchor(one) + &one.change.as_ref().map(|change| diff(&change.diff, "      ")).unwrap_or_default()
    };
    paragraphs([
        format!(
            "{}  {}\n{}\n",
            heading(note),
            Style::Dim.paint(facts.join(" · ")),
            Style::Dim.paint(note.file.display())
        ),
        proposal.unwrap_or_default(),
        indented(&note.text, INDENT),
        guards(note),
        note.anchors.iter().map(with_change).collect(),
    ])
}

pub(crate) fn for_review(note: &Note, related: &[Note]) -> String {
    let beside = match (note.proposal.as_ref().map(|proposal| proposal.action), related) {
        (Some(ProposedChange::Revise), [old]) => titled(
            "The change",
            diff(&text::diff(&format!("{}\n", old.text), &format!("{}\n", note.text)).join("\n"), INDENT),
        ),
        (action, _) => titled(
            if action.is_some() { "The notes it names" } else { "Related" },
            related.iter().map(|note| entry(note, 600)).collect(),
        ),
    };
    paragraphs([whole_note(note), beside])
}

/// After a command has acted on a note.
pub(crate) fn done(verb: &str, note: &Note) -> String {
    let next = match note.status {
        Status::Trashed => format!("{INDENT}`postil note restore {}` brings it back.\n", plain(&note.id)),
        _ if note.place == Place::Shared => {
            // A confirmation is a file of its own.
            let folder =
                note.file.ancestors().find(|folder| verb == "Confirmed" && folder.ends_with(".postil/notes"));
            format!(
                "{INDENT}Commit {} for others to see it.\n",
                plain(folder.unwrap_or(&note.file).display())
            )
        }
        _ => String::new(),
    };
    let anchors: String =
        note.anchors.iter().filter(|_| note.status != Status::Trashed).map(anchor).collect();
    format!(
        "{verb} {} {}: {}\n{anchors}{next}",
        note.kind,
        Style::Green.paint(&note.id),
        text::line(&note.title, 70)
    )
}

pub(crate) fn versions(id: &str, versions: &[NoteVersion]) -> String {
    let entry = |own: &NoteVersion| {
        let place = if own.place == Place::Shared { "shared" } else { "private" };
        let about = format!("{} · {place} · {}", own.kept.strftime("%Y-%m-%d %H:%M UTC"), own.status);
        format!(
            "{}  {}\n{}",
            Style::Green.paint(own.version),
            Style::Dim.paint(about),
            indented(&own.text, INDENT)
        )
    };
    let last = match versions {
        [] => "It has no former version.\n".to_owned(),
        _ => format!("`postil note restore {} --to NUMBER` brings one back.\n", plain(id)),
    };
    paragraphs(versions.iter().map(entry).chain([last]))
}

pub(crate) fn added(added: &Added) -> String {
    let binding = match (added.bound_by, &added.note.topic) {
        (Binding::NamedPaths, _) => {
            Some("Bound to the paths that its text names; --at or --no-anchor chooses otherwise.".to_owned())
        }
        (Binding::ChangedFiles, _) => {
            Some("Bound to the changed source files; --at or --no-anchor chooses otherwise.".to_owned())
        }
        (Binding::Nothing, None) => Some("Bound to no code: it is about the whole project.".to_owned()),
        (Binding::Nothing, Some(topic)) => Some(format!("Kept in the topic {topic}.")),
        (Binding::Given, _) => None,
    };
    let redacted = added.redacted.then(|| "A secret in it was redacted.".to_owned());
    let similar = added.similar.first().map(|other| {
        format!("It nearly duplicates {other}; `postil note merge {other} {}` joins them.", added.note.id)
    });
    let matches = added.matches.as_ref().map(|matches| {
        const MOST: usize = 10;
        let rows = matches
            .iter()
            .take(MOST)
            .map(|found| format!("\n  {}:{}  {}", found.path, found.line, found.code));
        let rest = (matches.len() > MOST).then(|| "\n  …".to_owned());
        if matches.is_empty() {
            "It matches nothing now.".into()
        } else {
            format!(
                "It matches {} now, which it leaves alone:{}",
                text::count(matches.len(), "place"),
                rows.chain(rest).collect::<String>()
            )
        }
    });
    done("Added", &added.note)
        + &guards(&added.note)
        + &[binding, redacted, similar, matches]
            .into_iter()
            .flatten()
            .map(|remark| indented(&remark, INDENT))
            .collect::<String>()
}

/// After `gc` or `topic compact`.
pub(crate) fn swept(notes: &[Note], verb: &str, place: &str) -> String {
    let rows: String = notes
        .iter()
        .map(|note| format!("{INDENT}{} {}\n", Style::Green.paint(&note.id), text::line(&note.title, 80)))
        .collect();
    format!("{verb} {}{place}.\n{rows}", text::count(notes.len(), "note"))
}

fn topic_rows(topics: &[TopicSummary], indent: &str) -> String {
    let row = |topic: &TopicSummary| {
        let tags: String = topic.tags.iter().map(|tag| format!(" #{tag}")).collect();
        format!(
            "{indent}{}  {}{}\n",
            Style::Cyan.paint(&topic.name),
            text::count(topic.notes, "note"),
            Style::Dim.paint(tags)
        )
    };
    topics.iter().map(row).collect()
}

pub(crate) fn topics(topics: &[TopicSummary]) -> String {
    if topics.is_empty() {
        "No topics. `postil note add TEXT --topic NAME` starts one.\n".into()
    } else {
        topic_rows(topics, "")
    }
}

pub(crate) fn topic(topic: &Topic) -> String {
    let index = topic.index.iter().map(|entry| {
        format!("{INDENT}{} {:<10} {}\n", Style::Green.paint(&entry.id), entry.kind, entry.title)
    });
    paragraphs([
        Style::Cyan.paint(&topic.topic) + "\n",
        indented(topic.overview.as_deref().unwrap_or_default(), INDENT),
        titled("Index", index.collect()),
        titled("Subtopics", topic_rows(&topic.subtopics, INDENT)),
    ])
}
