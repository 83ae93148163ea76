//! The order of hits from several repositories. It never depends on how many are asked for.

use std::collections::HashMap;
use std::mem::discriminant;

use super::Search;
use super::candidates::Found;
use crate::index::Repo;

/// With `--all`, another repository's hit comes before one of ours only if it is this much better.
const HOME_ADVANTAGE: f32 = 1.5;
/// In a mixed list, a hit this far below the best is noise.
const NOISE: f32 = 0.2;
/// Below this share of the best score, a hit is weak.
const WEAK: f32 = 0.4;
/// Each hit counts for this much less than the one before it of its kind, so that ten commits do not hide the file.
const REPEAT: f32 = 0.88;
/// Unasked, another repository offers only hits of this score.
const WORTH_OFFERING: f32 = 0.3;
/// A repository with this many hits of this score needs no others. As many of its own come first in any case.
const ENOUGH: (usize, f32) = (3, 0.4);

pub(super) struct Candidate<'a> {
    pub score: f32,
    /// `None` for the notebook.
    pub repo: Option<&'a Repo>,
    pub is_current: bool,
    pub found: Found,
}

pub(super) fn is_enough(scores: impl Iterator<Item = f32>) -> bool {
    scores.filter(|&score| score >= ENOUGH.1).count() >= ENOUGH.0
}

/// Leaves the best, with the current repository's first.
pub(super) fn order(candidates: &mut Vec<Candidate>, search: &Search) {
    if !search.everywhere && candidates.iter().any(|candidate| candidate.is_current) {
        candidates.retain(|own| own.is_current || own.repo.is_none() || own.score >= WORTH_OFFERING);
    }
    let best = candidates.iter().map(|candidate| candidate.score).fold(0.0, f32::max);
    let least = match () {
        () if search.without_weak_hits => best * WEAK,
        () if search.kinds == ["file"] || search.is_thorough_at_home => 0.0,
        () => best * NOISE,
    };
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let (mut ranked, mut own) = (Vec::new(), 0);
    let mut repeats = HashMap::new();
    for candidate in candidates.drain(..) {
        own += usize::from(candidate.is_current);
        let is_among_first = candidate.is_current && own <= ENOUGH.0 && candidate.score > best * NOISE;
        let advantage = match () {
            () if !candidate.is_current && candidate.repo.is_some() => 1.0,
            () if search.everywhere || !candidate.is_current => HOME_ADVANTAGE,
            () if is_among_first || candidate.score >= best * WEAK => 100.0,
            () => 1.0,
        };
        if candidate.score > least || (is_among_first && own == 1) {
            let before = repeats
                .entry((discriminant(&candidate.found), candidate.is_current))
                .and_modify(|count| *count += 1)
                .or_insert(0);
            ranked.push((candidate.score * advantage * REPEAT.powi((*before).min(8)), candidate));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    candidates.extend(ranked.into_iter().map(|(_, candidate)| candidate).take(search.most_hits()));
}
