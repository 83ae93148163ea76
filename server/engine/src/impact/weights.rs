//! The signals of `impact`, and their weights as `tests/bench/fit_impact.py` prints them.

macro_rules! signals {
    ($($name:ident: $weights:expr,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Signal { $($name,)+ }

        pub(super) const WEIGHTS: &[(Signal, [f32; 4])] = &[$((Signal::$name, $weights),)+];
    };
}

// Given a file alone, with an intent, with a diff, and with both.
signals! {
    Together: [0.78, 0.01, 0.35, 0.00],
    TogetherLately: [0.60, 0.47, 0.62, 0.34],
    TogetherOwn: [0.55, 0.19, 0.48, 0.14],
    TogetherCount: [0.09, 0.00, 0.09, 0.00],
    EverTogether: [0.00, 0.15, 0.00, 0.11],
    Reverse: [0.00, 0.28, 0.00, 0.31],
    ViaPartners: [0.63, 0.44, 0.59, 0.42],
    Nearby: [0.00, 0.03, 0.00, 0.00],
    ActiveNow: [0.00, 0.00, 0.00, 0.00],
    ActiveLately: [0.28, 0.09, 0.27, 0.12],
    ActiveLong: [0.00, 0.00, 0.00, 0.00],
    Names: [1.74, 1.43, 0.29, 0.86],
    NamesRelative: [0.06, 0.37, 0.00, 0.00],
    NamesExclusive: [0.46, 0.21, 0.39, 0.20],
    PathWords: [0.91, 0.48, 0.96, 0.59],
    SameFolder: [0.20, 0.11, 0.13, 0.00],
    FolderCrowd: [0.05, 0.07, 0.08, 0.09],
    SharedFolders: [0.00, 0.17, 0.00, 0.21],
    SameSubject: [0.00, 0.00, 0.00, 0.00],
    SameLanguage: [0.00, 0.00, 0.00, 0.00],
    Uses: [0.00, 0.00, 0.00, 0.00],
    UsedBy: [0.00, 0.00, 0.00, 0.00],
    UsesShare: [0.69, 0.37, 0.03, 0.00],
    UsedByShare: [0.77, 0.41, 0.54, 0.40],
    Imports: [0.02, 0.23, 0.07, 0.21],
    ImportedBy: [0.09, 0.09, 0.16, 0.10],
    Inherits: [0.00, 0.00, 0.00, 0.00],
    Kin: [0.20, 0.35, 0.17, 0.35],
    TestPair: [0.66, 0.69, 0.66, 0.66],
    IsTest: [0.16, 0.40, 0.19, 0.43],
    BothTests: [-0.66, -0.94, -0.89, -1.08],
    TestUses: [0.46, 0.55, 0.32, 0.32],
    UsedByTest: [0.06, 0.35, 0.04, 0.25],
    SameUsers: [0.09, 0.17, 0.12, 0.20],
    Size: [0.08, -0.02, 0.11, 0.00],
    IsDocument: [-0.58, -1.45, -0.37, -1.21],
    IsOther: [-0.98, -0.14, -0.90, -0.11],
    AsideTogether: [1.52, 2.25, 1.55, 2.23],
    AsideActive: [0.51, 0.65, 0.52, 0.65],
    IntentRank: [0.00, 0.54, 0.00, 0.49],
    IntentPath: [0.00, 0.62, 0.00, 0.66],
    IntentName: [0.00, 0.32, 0.00, 0.24],
    IntentFolder: [0.00, 0.37, 0.00, 0.38],
    IntentSymbols: [0.00, 0.46, 0.00, 0.40],
    IntentContent: [0.00, 1.51, 0.00, 1.29],
    IntentCoverage: [0.00, 0.72, 0.00, 0.75],
    IntentPast: [0.00, 0.59, 0.00, 0.56],
    IntentRecent: [0.00, 0.68, 0.00, 0.64],
    IntentTest: [0.00, 0.56, 0.00, 0.72],
    IntentTogether: [0.00, 1.25, 0.00, 1.15],
    EditUsers: [0.00, 0.00, 0.48, 0.28],
    EditNames: [0.00, 0.00, 1.68, 1.17],
    EditExclusive: [0.00, 0.00, 0.48, 0.25],
    EditHomes: [0.00, 0.00, 0.69, 0.58],
    EditTogether: [0.00, 0.00, 1.07, 0.66],
}

/// What is known of one candidate.
#[derive(Clone, Copy)]
pub(super) struct Signals(pub [f32; WEIGHTS.len()]);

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

/// Which column of weights applies.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub has_intent: bool,
    pub has_edit: bool,
}

impl Signals {
    pub(super) fn part(&self, signal: Signal, mode: Mode) -> f32 {
        self[signal]
            * WEIGHTS[signal as usize].1[usize::from(mode.has_intent) + 2 * usize::from(mode.has_edit)]
    }

    pub(super) fn score(&self, mode: Mode) -> f32 {
        WEIGHTS.iter().map(|&(signal, _)| self.part(signal, mode)).sum()
    }
}
