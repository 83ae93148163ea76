//! What the lessons have in common, from which an invariant may be drawn.

use std::collections::BTreeMap;

use postil_git::RepoPath;
use postil_memory::{Kind, Status};
use postil_syntax::markdown;
use serde::Serialize;

use super::Notes;
use super::note::Note;
use super::queries::{Filter, list_notes};
use crate::base::{Result, words};

const MAX_LISTED: usize = 5;

#[derive(Debug, Serialize)]
pub struct Patterns {
    pub lessons: usize,
    /// Words that the same two or more lessons give as their cause, with those lessons' ids.
    pub causes: Vec<(String, Vec<String>)>,
    /// The files with the most lessons and dead ends on them.
    pub files: Vec<(RepoPath, Vec<String>)>,
}

pub(crate) fn find_patterns(notes: &Notes) -> Result<Patterns> {
    let mut lessons = list_notes(notes, &Filter { statuses: vec![Status::Active], ..Filter::default() })?;
    lessons.retain(|note| matches!(note.kind, Kind::Lesson | Kind::DeadEnd));
    lessons.sort_by(|a, b| a.id.cmp(&b.id));
    let (mut by_stem, mut by_file) =
        (BTreeMap::<String, (String, Vec<String>)>::new(), BTreeMap::<RepoPath, Vec<String>>::new());
    for lesson in &lessons {
        let add =
            |ids: &mut Vec<String>| ids.extend((ids.last() != Some(&lesson.id)).then(|| lesson.id.clone()));
        for word in
            cause(lesson).split(|c: char| !c.is_alphanumeric()).chain(lesson.tags.iter().map(String::as_str))
        {
            let stem = words::stems(word).join(" ");
            if stem.chars().count() > 2 || !stem.is_ascii() {
                add(&mut by_stem.entry(stem).or_insert_with(|| (word.to_lowercase(), Vec::new())).1);
            }
        }
        lesson
            .anchors
            .iter()
            .for_each(|anchor| add(by_file.entry(anchor.location.path.clone()).or_default()));
    }
    let mut by_lessons = BTreeMap::<Vec<String>, Vec<String>>::new();
    for (word, ids) in by_stem.into_values() {
        by_lessons.entry(ids).or_default().push(word);
    }
    // One shared word between two lessons is chance.
    let causes = by_lessons.into_iter().filter(|(ids, words)| ids.len() > 2 || words.len() > 1);
    let causes = causes.map(|(ids, words)| (words[..words.len().min(6)].join(", "), ids));
    Ok(Patterns {
        lessons: lessons.len(),
        causes: most_common(causes.collect()),
        files: most_common(by_file.into_iter().collect()),
    })
}

fn most_common<T>(mut groups: Vec<(T, Vec<String>)>) -> Vec<(T, Vec<String>)> {
    groups.retain(|(_, ids)| ids.len() > 1);
    groups.sort_by_key(|(_, ids)| std::cmp::Reverse(ids.len()));
    groups.truncate(MAX_LISTED);
    groups
}

/// The `Root cause` section, or all of a lesson that has none.
fn cause(lesson: &Note) -> &str {
    markdown::section(&lesson.text, |title| title != lesson.title && title.to_lowercase().contains("cause"))
        .unwrap_or(&lesson.text)
}
