//! Pairs deleted files with added ones, by git's rule: at least half of the content is the same.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Change, Error, Oid, Reader, Result};

const MIN_LIKENESS: f32 = 0.5;
/// Comparing is quadratic, so larger commits get only exact and same-name renames.
const MAX_PAIRS: usize = 1_000_000;
const MAX_BLOB_BYTES: usize = 4 << 20;

/// The share of the larger text that the other also holds, line by line and ignoring indentation.
pub fn likeness(a: &[u8], b: &[u8]) -> f32 {
    Lines::of(a).likeness(&Lines::of(b))
}

/// A text as sorted (hash, length) pairs.
struct Lines {
    sorted: Vec<(u64, usize)>,
    bytes: usize,
}

impl Lines {
    fn of(text: &[u8]) -> Self {
        let pieces = text.lines().flat_map(|line| line.trim_ascii().chunks(64));
        let mut sorted: Vec<_> = pieces.map(|piece| (FxBuildHasher.hash_one(piece), piece.len())).collect();
        sorted.sort_unstable();
        Self { bytes: sorted.iter().map(|&(_, len)| len).sum(), sorted }
    }

    fn likeness(&self, other: &Self) -> f32 {
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.sorted.get(i), other.sorted.get(j)) {
            shared += if a == b { a.1 } else { 0 };
            i += usize::from(a <= b);
            j += usize::from(b <= a);
        }
        shared as f32 / self.bytes.max(other.bytes).max(1) as f32
    }

    fn is_close_in_size(&self, other: &Self) -> bool {
        self.bytes.min(other.bytes) as f32 >= self.bytes.max(other.bytes) as f32 * MIN_LIKENESS
    }
}

/// Indexes into the changes, of one side's files that have no partner yet.
type Unpaired = Vec<(usize, Oid)>;

impl Reader {
    /// Joins each deletion with the addition that continues it. Returns the blobs that could not be compared.
    pub fn find_renames(&self, changes: &mut Vec<Change>) -> Result<Vec<Oid>> {
        let mut missing = Vec::new();
        let (deleted, added) = unpaired(changes);
        if deleted.is_empty() || added.is_empty() {
            return Ok(missing);
        }
        pair(exact_candidates(changes, &deleted, &added), changes);
        let (deleted, added) = unpaired(changes);
        if !deleted.is_empty() && !added.is_empty() {
            let (old, new) = (self.load(&deleted, &mut missing)?, self.load(&added, &mut missing)?);
            pair(similar_candidates(changes, &old, &new), changes);
        }
        changes.retain(|change| change.old.is_some() || change.new.is_some());
        Ok(missing)
    }

    fn load(&self, files: &Unpaired, missing: &mut Vec<Oid>) -> Result<Vec<(usize, Lines)>> {
        let mut loaded = Vec::new();
        for &(index, id) in files {
            match self.blob_within(id, MAX_BLOB_BYTES) {
                Ok(text) => loaded.extend(text.map(|text| (index, Lines::of(&text)))),
                Err(Error::Missing(id) | Error::Damaged(id)) => missing.push(id),
                Err(error) => return Err(error),
            }
        }
        Ok(loaded)
    }
}

fn unpaired(changes: &[Change]) -> (Unpaired, Unpaired) {
    let (mut deleted, mut added) = (Vec::new(), Vec::new());
    for (index, change) in changes.iter().enumerate() {
        match (change.old, change.new) {
            (Some(old), None) => deleted.extend(old.file().map(|id| (index, id))),
            (None, Some(new)) => added.extend(new.file().map(|id| (index, id))),
            _ => {}
        }
    }
    (deleted, added)
}

struct Candidate {
    likeness: f32,
    /// How many closing parts the two paths have in common, which settles ties.
    shared_parts: usize,
    from: usize,
    to: usize,
}

impl Candidate {
    fn new(changes: &[Change], from: usize, to: usize, likeness: f32) -> Self {
        let parts = changes[from].path.parts().rev().zip(changes[to].path.parts().rev());
        Self { likeness, shared_parts: parts.take_while(|(a, b)| a == b).count(), from, to }
    }
}

fn exact_candidates(changes: &[Change], deleted: &Unpaired, added: &Unpaired) -> Vec<Candidate> {
    let mut by_blob: FxHashMap<Oid, Vec<usize>> = FxHashMap::default();
    for &(from, id) in deleted {
        by_blob.entry(id).or_default().push(from);
    }
    let mut found = Vec::new();
    for &(to, id) in added {
        let sources = by_blob.get(&id).into_iter().flatten().take(MAX_PAIRS / added.len() + 1);
        let candidates = sources.map(|&from| Candidate::new(changes, from, to, 1.0));
        // All empty files are alike, so only their names can relate them.
        found.extend(candidates.filter(|candidate| candidate.shared_parts > 0 || !id.0.is_empty_blob()));
    }
    found
}

fn similar_candidates(changes: &[Change], old: &[(usize, Lines)], new: &[(usize, Lines)]) -> Vec<Candidate> {
    let compare_all = old.len() * new.len() <= MAX_PAIRS;
    let mut found = Vec::new();
    for (from, before) in old {
        for (to, after) in new.iter().filter(|(_, after)| before.is_close_in_size(after)) {
            if compare_all || changes[*from].path.file_name() == changes[*to].path.file_name() {
                let likeness = before.likeness(after);
                found.extend(
                    (likeness >= MIN_LIKENESS).then(|| Candidate::new(changes, *from, *to, likeness)),
                );
            }
        }
    }
    found
}

/// Takes the best candidates first. A used deletion is left with neither side.
fn pair(mut candidates: Vec<Candidate>, changes: &mut [Change]) {
    candidates.sort_by(|a, b| b.likeness.total_cmp(&a.likeness).then(b.shared_parts.cmp(&a.shared_parts)));
    for Candidate { from, to, .. } in candidates {
        if changes[from].old.is_some() && changes[to].old.is_none() {
            changes[to].old = changes[from].old.take();
            changes[to].renamed_from = Some(changes[from].path.clone());
        }
    }
}
