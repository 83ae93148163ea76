//! Notes that say nearly the same.

use std::collections::BTreeSet;

use postil_memory::{self as memory, Status};
use postil_syntax::markdown::{self, LineKind};
use rustc_hash::FxHashMap;

use super::Notes;
use super::cited::claim_of;
use super::note::Note;
use crate::base::{Overlap, Result, words};

const DUPLICATE: f32 = 0.66;

pub(super) type Words = BTreeSet<String>;

/// Headings below the title are a form's labels, and would make all lessons alike.
pub(super) fn words_of(text: &str) -> Words {
    let lines = markdown::lines(claim_of(text))
        .into_iter()
        .filter(|line| !matches!(line.kind, LineKind::Heading(2..)));
    lines.flat_map(|line| words::stems(line.text)).collect()
}

pub(super) fn are_duplicates(a: &Words, b: &Words) -> bool {
    let shared = Overlap::of(a, b).shared;
    shared > 0 && 2.0 * shared as f32 >= DUPLICATE * (a.len() + b.len()) as f32
}

pub(super) fn similar_to(notes: &Notes, note: &memory::Note) -> Vec<String> {
    let own = words_of(&note.text);
    let others = notes.all().into_iter().map(|stored| stored.note);
    let current = others.filter(|other| {
        other.id != note.id
            && other.proposal.is_none()
            && matches!(other.status, Status::Active | Status::Pending)
    });
    current
        .filter(|other| !note.supersedes.contains(&other.id) && are_duplicates(&own, &words_of(&other.text)))
        .map(|other| other.id)
        .collect()
}

/// Groups of two or more, each linked by near-duplicates.
pub(crate) fn find_duplicates(notes: &Notes) -> Result<Vec<Vec<Note>>> {
    let mut found = notes.all();
    found.retain(|stored| {
        notes.may_see(stored) && stored.note.proposal.is_none() && stored.note.status != Status::Archived
    });
    let words: Vec<Words> = found.iter().map(|stored| words_of(&stored.note.text)).collect();
    let mut holders: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, own) in words.iter().enumerate() {
        own.iter().for_each(|word| holders.entry(word).or_default().push(index));
    }
    let mut is_grouped = vec![false; found.len()];
    let mut groups = Vec::new();
    for first in 0..found.len() {
        let mut group = if std::mem::replace(&mut is_grouped[first], true) { continue } else { vec![first] };
        let mut next = 0;
        while let Some(&member) = group.get(next) {
            // A duplicate shares about half of the words or more, so it has one of the rarer half.
            let mut postings: Vec<&Vec<usize>> =
                words[member].iter().map(|word| &holders[word.as_str()]).collect();
            postings.sort_by_key(|holders| holders.len());
            for &other in postings.iter().take(postings.len() * 11 / 20 + 1).copied().flatten() {
                if !is_grouped[other] && are_duplicates(&words[member], &words[other]) {
                    is_grouped[other] = true;
                    group.push(other);
                }
            }
            next += 1;
        }
        if group.len() > 1 {
            groups.push(
                notes
                    .views(&group.into_iter().map(|index| found[index].clone()).collect::<Vec<_>>(), false)?,
            );
        }
    }
    Ok(groups)
}
