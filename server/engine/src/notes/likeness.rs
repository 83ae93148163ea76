//! Notes that say nearly the same.

use std::collections::BTreeSet;

use postil_memory::{self as memory, Status};
use rustc_hash::FxHashMap;

use super::{Note, Notes};
use crate::{Result, words};

const DUPLICATE: f32 = 0.66;

pub(super) type Words = BTreeSet<String>;

/// Headings below the title are a form's labels, and would make all lessons alike.
pub(super) fn words_of(text: &str) -> Words {
    super::claim_of(text).lines().filter(|line| !line.starts_with("##")).flat_map(words::stems).collect()
}

pub(super) fn are_duplicates(a: &Words, b: &Words) -> bool {
    let shared = a.intersection(b).count();
    shared > 0 && 2.0 * shared as f32 >= DUPLICATE * (a.len() + b.len()) as f32
}

impl Notes<'_> {
    pub(super) fn similar_to(&self, note: &memory::Note) -> Vec<String> {
        let own = words_of(&note.text);
        let others = self.all().into_iter().map(|stored| stored.note);
        let current = others.filter(|other| {
            other.id != note.id
                && other.proposal.is_none()
                && matches!(other.status, Status::Active | Status::Pending)
        });
        current
            .filter(|other| {
                !note.supersedes.contains(&other.id) && are_duplicates(&own, &words_of(&other.text))
            })
            .map(|other| other.id)
            .collect()
    }

    /// Groups of two or more, each linked by near-duplicates.
    pub fn duplicates(&self) -> Result<Vec<Vec<Note>>> {
        let mut notes = self.all();
        notes.retain(|stored| {
            self.may_see(stored) && stored.note.proposal.is_none() && stored.note.status != Status::Archived
        });
        let words: Vec<Words> = notes.iter().map(|stored| words_of(&stored.note.text)).collect();
        let mut holders: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, own) in words.iter().enumerate() {
            own.iter().for_each(|word| holders.entry(word).or_default().push(index));
        }
        let mut is_grouped = vec![false; notes.len()];
        let mut groups = Vec::new();
        for first in 0..notes.len() {
            let mut group =
                if std::mem::replace(&mut is_grouped[first], true) { continue } else { vec![first] };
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
                groups.push(self.views(
                    &group.into_iter().map(|index| notes[index].clone()).collect::<Vec<_>>(),
                    false,
                )?);
            }
        }
        Ok(groups)
    }
}
