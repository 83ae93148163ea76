//! Pairs deleted files with added ones, by git's rule: at least half of the content is the same.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{Change, Error, Oid, Reader, RepoPath, Result};

const MIN_SIMILARITY: f32 = 0.5;
/// Comparing is quadratic, so larger commits get only exact and same-name renames.
const MAX_PAIRS: usize = 1_000_000;
const MAX_BLOB_BYTES: usize = 4 << 20;

/// A file's text as it is compared: the sorted hashes and lengths of its lines, without their indentation.
pub struct Content {
    sorted: Vec<(u64, usize)>,
    bytes: usize,
}

impl Content {
    pub fn of(text: &[u8]) -> Self {
        let pieces = text.lines().flat_map(|line| line.trim_ascii().chunks(64));
        let mut sorted: Vec<_> = pieces.map(|piece| (FxBuildHasher.hash_one(piece), piece.len())).collect();
        sorted.sort_unstable();
        Self { bytes: sorted.iter().map(|&(_, len)| len).sum(), sorted }
    }

    /// The share of the larger text that the other also holds.
    fn similarity(&self, other: &Self) -> f32 {
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.sorted.get(i), other.sorted.get(j)) {
            shared += if a == b { a.1 } else { 0 };
            i += usize::from(a <= b);
            j += usize::from(b <= a);
        }
        shared as f32 / self.bytes.max(other.bytes).max(1) as f32
    }

    fn is_close_in_size(&self, other: &Self) -> bool {
        self.bytes.min(other.bytes) as f32 >= self.bytes.max(other.bytes) as f32 * MIN_SIMILARITY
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
        for (from, to) in best_pairs(exact_candidates(changes, &deleted, &added)) {
            join(changes, from, to);
        }
        let (deleted, added) = unpaired(changes);
        if !deleted.is_empty() && !added.is_empty() {
            let ((old_places, old), (new_places, new)) =
                (self.load(changes, &deleted, &mut missing)?, self.load(changes, &added, &mut missing)?);
            for (from, to) in pair_renames(&old, &new) {
                join(changes, old_places[from], new_places[to]);
            }
        }
        changes.retain(|change| change.old.is_some() || change.new.is_some());
        Ok(missing)
    }

    /// The files that can be compared, after their places among the changes.
    fn load<'a>(
        &self,
        changes: &'a [Change],
        files: &Unpaired,
        missing: &mut Vec<Oid>,
    ) -> Result<(Vec<usize>, Vec<NamedContent<'a>>)> {
        let mut loaded = Vec::new();
        for &(index, id) in files {
            match self.blob_within(id, MAX_BLOB_BYTES) {
                Ok(text) => {
                    loaded.extend(text.map(|text| (index, (&changes[index].path, Content::of(&text)))))
                }
                Err(Error::Missing(id) | Error::Damaged(id)) => missing.push(id),
                Err(error) => return Err(error),
            }
        }
        Ok(loaded.into_iter().unzip())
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
    similarity: f32,
    /// How many closing parts the two paths have in common, which settles ties.
    shared_parts: usize,
    from: usize,
    to: usize,
}

impl Candidate {
    fn new((from, old): (usize, &RepoPath), (to, new): (usize, &RepoPath), similarity: f32) -> Self {
        let parts = old.parts().rev().zip(new.parts().rev());
        Self { similarity, shared_parts: parts.take_while(|(a, b)| a == b).count(), from, to }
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
        let candidates =
            sources.map(|&from| Candidate::new((from, &changes[from].path), (to, &changes[to].path), 1.0));
        // All empty files are alike, so only their names can relate them.
        found.extend(candidates.filter(|candidate| candidate.shared_parts > 0 || !id.0.is_empty_blob()));
    }
    found
}

pub type NamedContent<'a> = (&'a RepoPath, Content);

/// Which of the files that went became which of those that came, by their places in the two lists.
pub fn pair_renames(went: &[NamedContent], came: &[NamedContent]) -> Vec<(usize, usize)> {
    let compare_all = went.len() * came.len() <= MAX_PAIRS;
    let mut found = Vec::new();
    for (from, (old, before)) in went.iter().enumerate() {
        for (to, (new, after)) in came.iter().enumerate() {
            if before.is_close_in_size(after) && (compare_all || old.file_name() == new.file_name()) {
                let similarity = before.similarity(after);
                if similarity >= MIN_SIMILARITY {
                    found.push(Candidate::new((from, old), (to, new), similarity));
                }
            }
        }
    }
    best_pairs(found)
}

/// Takes the best candidates first, and each file once.
fn best_pairs(mut candidates: Vec<Candidate>) -> Vec<(usize, usize)> {
    candidates
        .sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then(b.shared_parts.cmp(&a.shared_parts)));
    let (mut used_from, mut used_to, mut pairs) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for Candidate { from, to, .. } in candidates {
        if !used_from.contains(&from) && used_to.insert(to) {
            used_from.insert(from);
            pairs.push((from, to));
        }
    }
    pairs
}

/// The deletion is left with neither side.
fn join(changes: &mut [Change], from: usize, to: usize) {
    changes[to].old = changes[from].old.take();
    changes[to].renamed_from = Some(changes[from].path.clone());
}
