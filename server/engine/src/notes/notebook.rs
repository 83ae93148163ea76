//! Topics: folders of notes that belong to no repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use postil_memory::{self as memory, Kind, NoteDir, Place, Status, Stored, files};
use serde::Serialize;

use super::Notes;
use super::note::Note;
use crate::base::{Error, Result, text};

#[derive(Debug, Serialize)]
pub struct TopicSummary {
    pub name: String,
    pub notes: usize,
    pub tags: BTreeSet<String>,
}

/// What loading a topic gives: its overview and an index, but no bodies.
#[derive(Debug, Serialize)]
pub struct Topic {
    pub topic: String,
    pub overview: Option<String>,
    /// Newest first.
    pub index: Vec<Entry>,
    pub subtopics: Vec<TopicSummary>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub tags: Vec<String>,
    pub created: Option<jiff::Timestamp>,
}

/// A topic is a relative folder, so it can never lead out of the notebook.
pub(super) fn topic_name(typed: &str) -> Result<String> {
    let parts: Vec<&str> = typed.split(['/', '\\']).map(str::trim).filter(|part| !part.is_empty()).collect();
    let is_valid = |part: &&str| {
        !part.starts_with(['.', '_'])
            && part.len() <= 100
            && !part.contains(|c: char| c.is_control() || "<>:\"|?*".contains(c))
    };
    if parts.is_empty() || parts.len() > 8 || !parts.iter().all(is_valid) || typed.starts_with('/') {
        let hint = "use names like `work/billing`, with no part that starts with `.` or `_`";
        return Err(Error::with_hint(format!("`{}` cannot be a topic", text::line(typed, 80)), hint));
    }
    Ok(parts.join("/").to_lowercase())
}

pub(super) fn is_within(note: &memory::Note, topic: &str) -> bool {
    note.topic.as_ref().is_some_and(|own| Path::new(&own.to_lowercase()).starts_with(topic))
}

pub(super) fn is_overview(stored: &Stored) -> bool {
    let is_named = stored
        .name
        .file_stem()
        .is_some_and(|stem| ["overview", "readme"].iter().any(|name| stem.eq_ignore_ascii_case(name)));
    stored.note.topic.is_some()
        && (is_named || stored.note.tags.iter().any(|tag| tag.eq_ignore_ascii_case("overview")))
}

/// `a/_history/2026-01-31/b.md` was `a/b.md`.
pub(super) fn out_of_history(name: &Path) -> Option<PathBuf> {
    let history = name.ancestors().find(|folder| folder.ends_with(NoteDir::HISTORY))?;
    Some(history.with_file_name(name.file_name()?))
}

fn is_current(stored: &Stored) -> bool {
    stored.note.status == Status::Active
        && stored.note.topic.is_some()
        && out_of_history(&stored.name).is_none()
}

fn summaries<'a>(notes: impl Iterator<Item = &'a Stored>) -> Vec<TopicSummary> {
    let mut topics: BTreeMap<String, TopicSummary> = BTreeMap::new();
    for note in notes.filter(|stored| is_current(stored)).map(|stored| &stored.note) {
        let name = note.topic.as_deref().unwrap_or_default().to_lowercase();
        let topic =
            topics.entry(name.clone()).or_insert(TopicSummary { name, notes: 0, tags: BTreeSet::new() });
        topic.notes += 1;
        topic.tags.extend(note.tags.iter().cloned());
    }
    topics.into_values().collect()
}

pub(crate) fn list_topics(notes: &Notes) -> Vec<TopicSummary> {
    write_map(notes);
    summaries(notes.all().iter())
}

pub(crate) fn load_topic(notes: &Notes, name: &str) -> Result<Topic> {
    let (topic, mut found) = in_topic(notes, name)?;
    found.retain(is_current);
    found.sort_by_key(|stored| std::cmp::Reverse((stored.note.created.or(stored.modified), stored.modified)));
    let (mut own, below): (Vec<Stored>, Vec<Stored>) = found
        .into_iter()
        .partition(|stored| stored.note.topic.as_ref().is_some_and(|own| own.to_lowercase() == topic));
    let overview = own.iter().position(is_overview).map(|at| own.remove(at).note.text);
    let entry = |Stored { note, .. }: Stored| Entry {
        title: text::line(note.title(), 100),
        id: note.id,
        kind: note.kind,
        tags: note.tags,
        created: note.created,
    };
    write_map(notes);
    Ok(Topic {
        topic,
        overview,
        index: own.into_iter().map(entry).collect(),
        subtopics: summaries(below.iter()),
    })
}

fn in_topic(notes: &Notes, name: &str) -> Result<(String, Vec<Stored>)> {
    let topic = topic_name(name)?;
    let (found, others): (Vec<Stored>, Vec<Stored>) =
        notes.all().into_iter().partition(|stored| is_within(&stored.note, &topic));
    if found.is_empty() {
        let known: Vec<String> = summaries(others.iter()).into_iter().map(|topic| topic.name).collect();
        let hint = if known.is_empty() {
            "a note with that topic starts it".to_owned()
        } else {
            format!("there are {}", text::line(&known.join(", "), 300))
        };
        return Err(Error::with_hint(format!("there is no topic `{topic}`"), hint));
    }
    Ok((topic, found))
}

/// Moves what was superseded or archived into the topic's dated history, which is never loaded.
pub(crate) fn compact_topics(notes: &Notes, name: Option<&str>, is_dry_run: bool) -> Result<Vec<Note>> {
    let lock = notes.engine.data().lock()?;
    let mut found =
        name.map_or_else(|| Ok(notes.all()), |name| in_topic(notes, name).map(|(_, found)| found))?;
    let standing = notes.all().into_iter().filter(|stored| stored.note.status != Status::Pending);
    let superseded: BTreeSet<String> = standing.flat_map(|stored| stored.note.supersedes).collect();
    found.retain(|stored| {
        let is_over = stored.note.status == Status::Archived || superseded.contains(&stored.note.id);
        is_over && stored.place == Place::Notebook && out_of_history(&stored.name).is_none()
    });
    let (dir, today) = (notes.dir(Place::Notebook)?, jiff::ZonedDateTime::now().date().to_string());
    for stored in found.iter_mut().filter(|_| !is_dry_run) {
        stored.note.status = Status::Archived;
        dir.save(stored)?;
        let name = stored
            .name
            .with_file_name(NoteDir::HISTORY)
            .join(&today)
            .join(stored.name.file_name().unwrap_or_default());
        *stored = dir.take(stored, &name)?;
    }
    write_map(notes);
    drop(lock);
    notes.views(&found, false)
}

pub(super) fn refresh_map(notes: &Notes, changed: &Stored) {
    if changed.place == Place::Notebook {
        write_map(notes);
    }
}

/// The map is made from the notes, so failing to write it loses nothing and is only a warning.
fn write_map(notes: &Notes) {
    let dir = NoteDir::notebook(notes.engine.data());
    let topics = summaries(dir.load(&mut Vec::new()).iter());
    let mut map =
        "# Notebook\n\nPostil rewrites this map whenever the notes change.\n\n## Topics\n\n".to_owned();
    let mut tags: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for topic in &topics {
        let _ = writeln!(map, "- [{0}](<{0}/>): {1}", topic.name, text::count(topic.notes, "note"));
        topic.tags.iter().for_each(|tag| tags.entry(tag).or_default().push(&topic.name));
    }
    map += if tags.is_empty() { "" } else { "\n## Tags\n\n" };
    for (tag, topics) in tags {
        let _ = writeln!(map, "- {tag}: {}", topics.join(", "));
    }
    let file = dir.folder.join(NoteDir::MAP);
    let is_current = files::read_text(&file).is_ok_and(|old| old.map_or(topics.is_empty(), |old| old == map));
    if !is_current && let Err(error) = files::replace(&file, map.as_bytes()) {
        notes.warnings.add(error.to_string());
    }
}
