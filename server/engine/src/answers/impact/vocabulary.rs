//! How much files' vocabularies overlap, with rare words counting most.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// A word by its hash, and how often a file has it.
pub(super) type Term = (u32, u8);

pub(super) struct Vocabulary {
    /// Each word's place in `starts`.
    words: FxHashMap<u32, u32>,
    /// Where each word's holders start, and then the end of the last.
    starts: Vec<u32>,
    /// Word by word, the files that have it and its damped count there. A list for each word is much slower to make.
    holders: Vec<(u32, f32)>,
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
    static TABLE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| 1.0 + (count.max(1) as f32).ln()));
    TABLE[usize::from(count)]
}

fn rarity(files: usize, holders: usize) -> f32 {
    ((files + 1) as f32 / holders as f32).ln()
}

impl Vocabulary {
    pub(super) fn new<T: Iterator<Item = Term>>(files: impl ExactSizeIterator<Item = T>) -> Self {
        let (mut words, mut starts, mut met) = (FxHashMap::default(), Vec::new(), Vec::new());
        let mut squares = vec![0.0; files.len()];
        for (terms, file) in files.zip(0_u32..) {
            for (word, count) in terms {
                let place = *words.entry(word).or_insert_with(|| {
                    starts.push(0);
                    starts.len() as u32 - 1
                });
                starts[place as usize] += 1;
                met.push((place, file, count));
            }
        }
        let rarities: Vec<f32> = starts.iter().map(|&count| rarity(squares.len(), count as usize)).collect();
        // Each count becomes the end of its word's holders, and goes back to their start as they are filled in.
        starts.push(0);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut holders = vec![(0, 0.0); met.len()];
        for (place, file, count) in met {
            starts[place as usize] -= 1;
            holders[starts[place as usize] as usize] = (file, damped(count));
            squares[file as usize] += (damped(count) * rarities[place as usize]).powi(2);
        }
        Self { words, starts, holders, lengths: squares.into_iter().map(f32::sqrt).collect() }
    }

    fn holders_of(&self, word: u32) -> Option<&[(u32, f32)]> {
        let place = *self.words.get(&word)? as usize;
        Some(&self.holders[self.starts[place] as usize..self.starts[place + 1] as usize])
    }

    /// By file. `own` is the one that the terms are from.
    pub(super) fn overlaps(&self, terms: impl Iterator<Item = Term>, own: Option<usize>) -> Vec<SharedTerms> {
        let (mut found, mut square) = (vec![SharedTerms::default(); self.lengths.len()], 0.0);
        for (holders, count) in
            terms.filter_map(|(word, count)| Some((self.holders_of(word)?, damped(count))))
        {
            let rarity = rarity(self.lengths.len(), holders.len());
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
