//! The signals of `impact`, and how they make a score: a linear mix, plus one small layer for how they bear on
//! one another. `tests/bench/fit_impact.py` writes `weights.txt`.

use std::sync::LazyLock;

const HIDDEN: usize = 16;

macro_rules! signals {
    ($($name:ident)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Signal { $($name,)+ }

        pub(super) const SIGNALS: &[Signal] = &[$(Signal::$name,)+];
    };
}

// Those that need an intent, and then those that need a diff, come last. A `Best` is the same for all candidates.
signals! {
    Together TogetherLately TogetherOwn TogetherCount EverTogether Reverse ViaPartners Nearby ActiveNow
    ActiveLately ActiveLong Names NamesRelative NamesExclusive PathWords SameFolder FolderCrowd
    SharedFolders SameSubject SameLanguage Uses UsedBy UsesShare UsedByShare Imports ImportedBy Inherits Kin
    TestPair IsTest BothTests TestUses UsedByTest SameUsers Size IsDocument IsOther AsideTogether
    AsideActive BestCount BestTogether BestNames BestTestPair GivenIsTest
    IntentGiven IntentRank IntentPath IntentName IntentFolder IntentSymbols IntentContent IntentCoverage
    IntentPast IntentRecent IntentTest IntentTogether IntentExact IntentShared IntentSharedRarely
    IntentBestTogether
    EditGiven EditUsers EditNames EditExclusive EditHomes EditTogether
}

/// For each signal its own weight, then its weight in each hidden unit. The units' biases and weights follow.
static WEIGHTS: LazyLock<Vec<[f32; HIDDEN + 1]>> = LazyLock::new(|| {
    let row = |line: &str| {
        let mut numbers = line.split(' ').skip(1).map(|number| number.parse().unwrap_or(f32::NAN));
        std::array::from_fn(|_| numbers.next().unwrap_or(f32::NAN))
    };
    include_str!("weights.txt").lines().map(row).collect()
});

/// What is known of one candidate.
#[derive(Clone, Copy)]
pub(super) struct Signals(pub [f32; SIGNALS.len()]);

impl std::ops::Index<Signal> for Signals {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl std::ops::IndexMut<Signal> for Signals {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}

/// Which signals count.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub has_intent: bool,
    pub has_edit: bool,
}

impl Signals {
    pub(super) fn score(&self, mode: Mode) -> f32 {
        let counts = |at: usize| {
            at < Signal::IntentGiven as usize
                || if at < Signal::EditGiven as usize { mode.has_intent } else { mode.has_edit }
        };
        let (mut sums, output) = (WEIGHTS[SIGNALS.len()], &WEIGHTS[SIGNALS.len() + 1]);
        for (at, value) in self.0.iter().enumerate().filter(|&(at, &value)| value != 0.0 && counts(at)) {
            sums.iter_mut().zip(&WEIGHTS[at]).for_each(|(sum, weight)| *sum += value * weight);
        }
        sums[0] + sums.iter().zip(output).skip(1).map(|(sum, weight)| sum.max(0.0) * weight).sum::<f32>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_for_these_signals() {
        let rows: Vec<&str> =
            include_str!("weights.txt").lines().filter_map(|line| line.split(' ').next()).collect();
        assert_eq!(
            rows,
            SIGNALS
                .iter()
                .map(|signal| format!("{signal:?}"))
                .chain(["Bias".into(), "Output".into()])
                .collect::<Vec<_>>()
        );
        assert!(WEIGHTS.iter().flatten().all(|weight| weight.is_finite()));
    }
}
