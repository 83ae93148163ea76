//! How much files' vocabularies overlap, with rare words counting most.

use rustc_hash::FxHashMap;

/// A word by its hash, and how often a file has it.
pub(super) type Term = (u32, u8);

pub(super) struct Vocabulary {
    /// For each word, the files that have it and its damped count there.
    holders: FxHashMap<u32, Vec<(u32, f32)>>,
    lengths: Vec<f32>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct SharedTerms {
    /// From 0 to 1.
    pub cosine: f32,
    /// Each shared word adds the share of its other holders that this file is.
    pub exclusive: f32,
}

fn damped(count: u8) -> f32 {
    1.0 + f32::from(count.max(1)).ln()
}

impl Vocabulary {
    pub(super) fn new<T: Iterator<Item = Term>>(files: impl ExactSizeIterator<Item = T>) -> Self {
        let mut this = Self { lengths: vec![0.0; files.len()], holders: FxHashMap::default() };
        for (file, terms) in files.enumerate() {
            terms.for_each(|(word, count)| {
                this.holders.entry(word).or_default().push((file as u32, damped(count)))
            });
        }
        let mut squares = this.lengths.clone();
        for holders in this.holders.values() {
            let rarity = this.rarity(holders.len());
            holders.iter().for_each(|&(file, count)| squares[file as usize] += (count * rarity).powi(2));
        }
        this.lengths = squares.into_iter().map(f32::sqrt).collect();
        this
    }

    fn rarity(&self, holders: usize) -> f32 {
        ((self.lengths.len() + 1) as f32 / holders as f32).ln()
    }

    /// By file. `own` is the one that the terms are from.
    pub(super) fn overlaps(&self, terms: impl Iterator<Item = Term>, own: Option<usize>) -> Vec<SharedTerms> {
        let (mut found, mut square) = (vec![SharedTerms::default(); self.lengths.len()], 0.0);
        for (holders, count) in
            terms.filter_map(|(word, count)| Some((self.holders.get(&word)?, damped(count))))
        {
            let rarity = self.rarity(holders.len());
            let others = holders.iter().filter(|&&(file, _)| Some(file as usize) != own);
            let share = 1.0 / others.clone().count().max(1) as f32;
            square += (count * rarity).powi(2);
            for &(file, theirs) in others {
                let overlap = &mut found[file as usize];
                overlap.cosine += count * theirs * rarity * rarity;
                overlap.exclusive += share * share.sqrt();
            }
        }
        found
            .iter_mut()
            .zip(&self.lengths)
            .for_each(|(overlap, length)| overlap.cosine /= (length * square.sqrt()).max(f32::MIN_POSITIVE));
        found
    }
}
