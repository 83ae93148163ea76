//! Ranks files for a query, by their content and by their history.

use rustc_hash::FxHashMap;

use super::query::Query;
use crate::base::{Overlap, Result, paths, words};
use crate::index::{BEST_COMMITS, BestCommits, CodeIndex, CommitRow, Document, FileText, Repo, memo};

/// How many of the best-matching past commits vote for their files.
const VOTERS: usize = BEST_COMMITS / 2;
/// Recency is counted in commits back from HEAD, so a project that has paused ranks as it did when active.
const RECENT_COMMITS: usize = 1500;

/// Chosen, not fitted, as replay scores source files alone: a changelog has every word and every commit.
const DOCUMENT_HANDICAP: f32 = 1.5;

macro_rules! signals {
    ($($name:ident = $weight:expr,)+) => {
        /// What is known of one file for one query.
        #[derive(Clone, Debug, Default, serde::Serialize)]
        pub struct FileSignals {
            $(pub $name: f32,)+
            #[serde(skip)]
            is_document: bool,
        }

        impl FileSignals {
            pub(crate) fn score(&self) -> f32 {
                -DOCUMENT_HANDICAP * f32::from(self.is_document) $(+ self.$name * $weight)+
            }
        }
    };
}

// The weights come from `tests/bench/fit_search.py`.
signals! {
    path = 1.49,
    name_covered = 0.39,
    folder_covered = 1.10,
    symbols = 0.93,
    content = 2.53,
    coverage = 1.26,
    rare_terms = 0.35,
    past_sum = 2.08,
    past_best = 0.05,
    past_recent = 0.84,
    past_share = -0.24,
    activity_short = 0.20,
    activity_long = 0.30,
    size = 0.17,
    is_test = -0.35,
    test_asked = 1.01,
}

type Field = fn(&mut FileSignals) -> &mut f32;

pub(crate) struct Ranked {
    pub document: Document,
    pub signals: FileSignals,
}

/// The files that match in some way, best first.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn rank_files(code: &CodeIndex, query: &Query, best: &BestCommits) -> Result<Vec<Ranked>> {
    let repo = code.repo;
    let (index, terms) = (repo.index()?, query.terms());
    let mut files: Vec<Ranked> = code
        .documents()?
        .iter()
        .filter(|document| !paths::is_rule_file(&document.path))
        .map(|document| Ranked { document: document.clone(), signals: FileSignals::default() })
        .collect();
    let by_id: FxHashMap<u32, usize> =
        files.iter().enumerate().map(|(at, file)| (file.document.id, at)).collect();
    let by_path: FxHashMap<u32, usize> =
        files.iter().enumerate().map(|(at, file)| (file.document.path_id, at)).collect();

    let fields: [(FileText, Field); 3] = [
        (FileText::Path, |s| &mut s.path),
        (FileText::Symbols, |s| &mut s.symbols),
        (FileText::Content, |s| &mut s.content),
    ];
    for (text, field) in fields {
        for (id, score) in index.scored_documents(text, &terms)? {
            by_id.get(&id).into_iter().for_each(|&at| *field(&mut files[at].signals) = score);
        }
        scale(&mut files, field);
    }
    add_terms(repo, query, &by_id, &mut files)?;
    add_past_commits(repo, best, &by_path, &mut files)?;

    files.retain(|file| file.signals.content > 0.0 || file.signals.past_sum > 0.0);
    for Ranked { document, signals } in &mut files {
        let name = String::from_utf8_lossy(document.path.file_name());
        let covered = |text: &str| Overlap::of(words::stems(text), &terms).share();
        if signals.path > 0.0 {
            signals.name_covered = covered(name.split('.').next().unwrap_or_default());
            signals.folder_covered = covered(&String::from_utf8_lossy(document.path.parent().file_name()));
        }
        signals.size = (document.words as f32).ln();
        signals.is_test = paths::is_test(&document.path).into();
        signals.test_asked = signals.is_test * f32::from(terms.contains("test"));
        signals.is_document = postil_syntax::Language::of(name.as_bytes()).is_document();
    }
    let mut scored: Vec<(f32, Ranked)> = files.into_iter().map(|file| (file.signals.score(), file)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.document.path.cmp(&b.1.document.path)));
    let files = scored.into_iter().map(|(_, file)| file).collect();
    Ok(files)
}

/// BM25 in FTS5 gives nothing for a word that half the files have, and lets one repeated word stand in for many.
fn add_terms(repo: &Repo, query: &Query, by_id: &FxHashMap<u32, usize>, files: &mut [Ranked]) -> Result<()> {
    let mut held: Vec<Vec<&str>> = vec![Vec::new(); files.len()];
    for term in query.terms() {
        let ids = repo.index()?.documents_with(term)?;
        let rarity = (1.0 + files.len() as f32 / ids.len().max(1) as f32).ln();
        for &at in ids.iter().filter_map(|id| by_id.get(id)) {
            held[at].push(term);
            files[at].signals.rare_terms += rarity * rarity;
        }
    }
    for (file, held) in files.iter_mut().zip(held).filter(|(_, held)| !held.is_empty()) {
        file.signals.coverage = query.plain_coverage(|term| held.contains(&term));
    }
    scale(files, |s| &mut s.rare_terms);
    Ok(())
}

/// Commits that have the query's words, best first, with their ranks, sizes and a vote from 0 to 1.
pub(crate) fn voters_for(repo: &Repo, best: &BestCommits) -> Result<Vec<(u32, i64, f32, f32)>> {
    let (index, lineage, bulk) =
        (repo.index()?, repo.index()?.lineage()?, repo.settings.history.bulk_commit_files);
    let mut voters = Vec::new();
    for &(id, score) in best.get(index)?.iter().filter(|(id, _)| lineage.reaches(*id)) {
        if let Some((_, rank, files)) = index.commit_at(id)?
            && (1..=bulk).contains(&files)
        {
            voters.push((id, rank, files as f32, score));
        }
    }

    let best = voters.first().map_or(1.0, |&(.., score)| score);
    Ok(voters
        .into_iter()
        .take(VOTERS)
        .map(|(id, rank, size, score)| (id, rank, size, (score / best).powi(3)))
        .collect())
}

/// Commits with the query's words vote for the files they touched, and the latest commits for theirs.
fn add_past_commits(
    repo: &Repo,
    best: &BestCommits,
    by_path: &FxHashMap<u32, usize>,
    files: &mut [Ranked],
) -> Result<()> {
    let files_of = |commit: u32, rank: i64| -> Result<Vec<usize>> {
        Ok(repo
            .index()?
            .present_paths(commit, rank)?
            .iter()
            .filter_map(|path| by_path.get(path).copied())
            .collect())
    };
    let (recent, activity) = memo(repo, "activity", || {
        let mut recent =
            repo.index()?.ordinary_commits(repo.settings.history.bulk_commit_files, 2 * RECENT_COMMITS)?;
        recent.truncate(RECENT_COMMITS);
        let mut activity: FxHashMap<u32, (f32, f32)> = FxHashMap::default();
        for (age, &CommitRow { id, rank, files, .. }) in recent.iter().enumerate() {
            let size = files as f32;
            for path in repo.index()?.present_paths(id, rank)? {
                let (short, long) = activity.entry(path).or_default();
                *short += 0.5_f32.powf(age as f32 / 30.0) / size.sqrt();
                *long += 0.5_f32.powf(age as f32 / 400.0) / size.sqrt();
            }
        }
        Ok((recent.into_iter().map(|commit| commit.rank).collect::<Vec<i64>>(), activity))
    })?;
    for (&at, (short, long)) in
        activity.into_iter().filter_map(|(path, both)| Some((by_path.get(&path)?, both)))
    {
        (files[at].signals.activity_short, files[at].signals.activity_long) = (short, long);
    }

    // Read now, while another thread may still be finding the voters.
    repo.index()?.renames()?;
    for (id, rank, size, fit) in voters_for(repo, best)? {
        let vote = fit / size.sqrt();
        let age = recent.partition_point(|&other| other > rank);
        for at in files_of(id, rank)? {
            let signals = &mut files[at].signals;
            signals.past_sum += vote;
            signals.past_best = signals.past_best.max(vote);
            signals.past_recent += vote * 0.5_f32.powf(age as f32 / 200.0);
        }
    }
    for Ranked { signals, .. } in files.iter_mut() {
        signals.past_share = (signals.past_recent / (1.0 + signals.activity_long)).sqrt();
        (signals.past_sum, signals.past_recent) = (signals.past_sum.sqrt(), signals.past_recent.sqrt());
        (signals.activity_short, signals.activity_long) =
            (signals.activity_short.ln_1p(), (4.0 * signals.activity_long).ln_1p());
    }
    scale(files, |s| &mut s.past_sum);
    scale(files, |s| &mut s.past_recent);
    Ok(())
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
        let files = rank_files(&code, &query, &BestCommits::of(&query.terms())).unwrap();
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
