//! Ranks files for a query. The modules below each add one family of signals.

mod history;
mod places;
mod reading;
mod terms;

use rustc_hash::FxHashMap;

pub(crate) use self::history::voters_for;
pub(super) use self::reading::Spot;
use super::query::Query;
use super::signals::{Field, FileSignals, Stage};
use crate::base::Result;
use crate::base::paths::Traits;
use crate::index::{BestCommits, CodeIndex, Document, FileText};

/// How many files are read for a short query, and for a report.
const READ: [usize; 2] = [12, 30];

pub(crate) struct Ranked {
    pub document: Document,
    pub signals: FileSignals,
    pub score: f32,
    /// How much of the query it holds, with rare words counting for more.
    pub(super) held: f32,
    /// Where it matches best, if it was read.
    pub(super) spot: Option<Box<Spot>>,
    /// It holds the query, or a message in it, word for word.
    pub(super) is_quoted: bool,
}

/// Which files are wanted, and how much work is spent on them.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub keeps: &'a dyn Fn(&Document) -> bool,
    /// How many of the first must have a [`Spot`]. It does not change their order.
    pub located: usize,
}

impl Selection<'_> {
    pub(crate) const ALL: Self = Self { keeps: &|_| true, located: 0 };
}

/// All files, while their signals are gathered.
struct Files {
    all: Vec<Ranked>,
    by_id: FxHashMap<u32, usize>,
    by_path: FxHashMap<u32, usize>,
}

impl Files {
    fn of(code: &CodeIndex) -> Result<Self> {
        let unranked = |document: &Document| Ranked {
            document: document.clone(),
            signals: FileSignals::default(),
            score: 0.0,
            held: 0.0,
            spot: None,
            is_quoted: false,
        };
        let all: Vec<Ranked> =
            code.documents()?.iter().filter(|own| !own.traits.has(Traits::RULES)).map(unranked).collect();
        let places = |key: fn(&Document) -> u32| {
            all.iter().enumerate().map(|(at, file)| (key(&file.document), at)).collect()
        };
        Ok(Self { by_id: places(|own| own.id), by_path: places(|own| own.path_id), all })
    }
}

/// The files that match in some way, best first.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn rank_files(
    code: &CodeIndex,
    query: &Query,
    best: &BestCommits,
    selection: Selection,
) -> Result<Vec<Ranked>> {
    let mut files = Files::of(code)?;
    let sought = terms::add(code.repo, query, &mut files)?;
    places::add(&query.clues, &mut files.all);
    history::add(code.repo, best, &mut files)?;

    let mut files = files.all;
    files.retain(|Ranked { document, signals: own, .. }| {
        own.content + own.text_content + own.past_sum + own.last_frame + own.named_path > 0.0
            && (selection.keeps)(document)
    });
    let (first, second) =
        if query.is_report() { (Stage::Report, Stage::ReportRead) } else { (Stage::Short, Stage::ShortRead) };
    files.iter_mut().for_each(|file| describe(file, query));
    sort(&mut files, first);

    let count = READ[usize::from(query.is_report())].min(files.len());
    let (read, rest) = files.split_at_mut(count);
    let reader = reading::Reader::new(query, &sought);
    reader.add(code, read)?;
    sort(read, second);
    // The two stages' scores differ, so the rest go on from the last that was read.
    let shift = read
        .iter()
        .map(|file| file.score)
        .reduce(f32::min)
        .zip(rest.first())
        .map_or(0.0, |(last, next)| last - next.score);
    rest.iter_mut().for_each(|file| file.score += shift);
    let more = selection.located.saturating_sub(count).min(rest.len());
    reader.add(code, &mut rest[..more])?;
    Ok(files)
}

/// Whoever pastes a sentence wants the place that holds it, whatever kind of file that is.
fn sort(files: &mut [Ranked], stage: Stage) {
    files.iter_mut().for_each(|file| file.score = file.signals.score(stage));
    files.sort_unstable_by(|a, b| {
        b.is_quoted
            .cmp(&a.is_quoted)
            .then(b.score.total_cmp(&a.score))
            .then_with(|| a.document.path.cmp(&b.document.path))
    });
}

fn describe(Ranked { document, signals, .. }: &mut Ranked, query: &Query) {
    let [is_test, is_aside, is_prose, is_program] =
        [Traits::TEST, Traits::ASIDE, Traits::PROSE, Traits::PROGRAM].map(|bit| document.traits.has(bit));
    signals.size = (1.0 + document.words_in(FileText::Content) as f32).ln();
    signals.is_test = is_test.into();
    signals.test_asked = (is_test && query.has_term("test")).into();
    signals.is_aside = (!is_test && is_program && is_aside).into();
    signals.is_document = is_prose.into();
    signals.is_other = (!is_prose && !is_program).into();
    signals.settings_asked = signals.is_other * f32::from(query.asks_for_settings && !is_aside);
}

/// Makes the best file's value 1, so that weights carry over between queries and repositories.
fn scale(files: &mut [Ranked], field: Field) {
    let best = files.iter_mut().map(|file| *field(&mut file.signals)).fold(f32::MIN_POSITIVE, f32::max);
    files.iter_mut().for_each(|file| *field(&mut file.signals) /= best);
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::fixture::Fixture;
    use crate::index::SyncMode;

    fn ranked(fixture: &Fixture, query: &str) -> String {
        let (repo, query) = (fixture.repo(), Query::parse(query, &Vec::new()).unwrap());
        let code = CodeIndex::synced(&repo, SyncMode::Full, &|_, _, _| {}).unwrap();
        let files = rank_files(&code, &query, &BestCommits::of(&query.terms()), Selection::ALL).unwrap();
        files.iter().map(|file| file.document.path.to_string()).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_definition_outranks_a_use_and_a_document() {
        let files = [
            (
                "app.py",
                "from throttle import rate_limit\n\ndef serve(request):\n    return handle(request)\n",
            ),
            ("throttle.py", "def rate_limit(client):\n    return client.calls < 10\n"),
            ("NOTES.md", "The rate limit is ten calls.\n"),
            ("cart.py", "def total(items):\n    return sum(items)\n"),
        ];
        expect!["throttle.py, app.py, NOTES.md"]
            .assert_eq(&ranked(Fixture::new().commit("Add", &files), "rate limits"));
    }

    #[test]
    fn a_past_commit_finds_a_file_that_has_none_of_the_words() {
        let mut fixture = Fixture::new();
        fixture.commit("Add", &[("pool.py", "SIZE = 1\n"), ("cart.py", "ITEMS = []\n")]);
        fixture.commit("Fix a deadlock at shutdown", &[("pool.py", "SIZE = 2\n")]);
        expect!["pool.py"].assert_eq(&ranked(&fixture, "deadlock on shutdown"));
    }
}
