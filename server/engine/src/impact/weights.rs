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
    Together: [0.73, 0.00, 0.40, 0.00],
    TogetherLately: [0.32, 0.38, 0.33, 0.26],
    TogetherOwn: [0.80, 0.25, 0.72, 0.21],
    TogetherCount: [0.10, 0.00, 0.09, 0.00],
    EverTogether: [0.28, 0.47, 0.21, 0.41],
    Reverse: [0.00, 0.20, 0.00, 0.17],
    ViaPartners: [1.02, 0.65, 1.01, 0.63],
    Nearby: [0.14, 0.14, 0.05, 0.08],
    ActiveNow: [0.03, 0.00, 0.00, 0.00],
    ActiveLately: [0.29, 0.09, 0.30, 0.12],
    ActiveLong: [0.00, 0.00, 0.00, 0.00],
    Names: [2.18, 1.72, 0.55, 1.13],
    NamesRelative: [0.05, 0.40, 0.00, 0.00],
    NamesExclusive: [0.47, 0.22, 0.42, 0.22],
    PathWords: [1.14, 0.59, 1.13, 0.70],
    SameFolder: [0.32, 0.15, 0.11, 0.00],
    FolderCrowd: [0.07, 0.08, 0.11, 0.11],
    SharedFolders: [0.00, 0.26, 0.15, 0.31],
    SameSubject: [0.00, 0.00, 0.00, 0.00],
    SameLanguage: [0.00, 0.00, 0.00, 0.00],
    Uses: [0.00, 0.00, 0.00, 0.00],
    UsedBy: [0.00, 0.01, 0.00, 0.03],
    UsesShare: [0.68, 0.34, 0.00, 0.00],
    UsedByShare: [0.63, 0.28, 0.47, 0.21],
    Imports: [0.03, 0.20, 0.06, 0.17],
    ImportedBy: [0.13, 0.11, 0.19, 0.10],
    Inherits: [0.00, 0.00, 0.00, 0.00],
    Kin: [0.09, 0.31, 0.04, 0.29],
    TestPair: [0.34, 0.49, 0.34, 0.45],
    IsTest: [0.50, 0.66, 0.56, 0.70],
    BothTests: [-1.11, -1.28, -1.39, -1.43],
    TestUses: [0.90, 1.00, 0.75, 0.73],
    UsedByTest: [0.23, 0.52, 0.19, 0.41],
    SameUsers: [0.13, 0.23, 0.15, 0.24],
    Size: [-0.06, -0.15, -0.05, -0.14],
    IsDocument: [0.54, -0.53, 0.66, -0.34],
    IsOther: [2.02, 2.58, 2.08, 2.60],
    AsideTogether: [-1.41, -0.13, -1.43, -0.21],
    AsideActive: [0.00, 0.16, 0.00, 0.16],
    IntentRank: [0.00, 0.77, 0.00, 0.73],
    IntentPath: [0.00, 0.59, 0.00, 0.63],
    IntentName: [0.00, 0.41, 0.00, 0.33],
    IntentFolder: [0.00, 0.50, 0.00, 0.51],
    IntentSymbols: [0.00, 0.51, 0.00, 0.43],
    IntentContent: [0.00, 1.44, 0.00, 1.20],
    IntentCoverage: [0.00, 0.93, 0.00, 0.94],
    IntentPast: [0.00, 0.50, 0.00, 0.47],
    IntentRecent: [0.00, 0.75, 0.00, 0.70],
    IntentTest: [0.00, 0.57, 0.00, 0.72],
    IntentTogether: [0.00, 1.09, 0.00, 0.99],
    EditUsers: [0.00, 0.00, 0.41, 0.24],
    EditNames: [0.00, 0.00, 2.00, 1.34],
    EditExclusive: [0.00, 0.00, 0.32, 0.15],
    EditHomes: [0.00, 0.00, 0.72, 0.59],
    EditTogether: [0.00, 0.00, 1.07, 0.72],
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
