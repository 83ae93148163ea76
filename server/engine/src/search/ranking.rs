//! Ranks files for a query, by their content and by their history.

use rustc_hash::FxHashMap;

use super::query::{self, Query};
use crate::index::Document;
use crate::{Repo, Result, paths, rules, words};

/// How many of the best-matching past commits vote for their files.
pub(super) const VOTERS: usize = 200;
/// Recency is counted in commits back from HEAD, so a project that has paused ranks as it did when active.
const RECENT_COMMITS: usize = 1500;

/// Chosen, not fitted, as replay scores source files alone: a changelog has every word and every commit.
const DOCUMENT_HANDICAP: f32 = 1.5;

macro_rules! signals {
    ($($name:ident = $weight:expr,)+) => {
        /// What is known of one file for one query.
        #[derive(Clone, Debug, Default, serde::Serialize)]
        pub struct Signals {
            $(pub $name: f32,)+
            #[serde(skip)]
            is_document: bool,
        }

        impl Signals {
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

type Field = fn(&mut Signals) -> &mut f32;

pub(crate) struct Ranked {
    pub document: Document,
    pub signals: Signals,
}

impl Repo {
    /// The files that match in some way, best first.
    pub(crate) fn rank_files(&self, query: &Query) -> Result<Vec<Ranked>> {
        let index = self.index()?;
        let mut files: Vec<Ranked> = self
            .documents()?
            .into_iter()
            .filter(|document| !rules::is_rule_file(&document.path))
            .map(|document| Ranked { document, signals: Signals::default() })
            .collect();
        let by_id: FxHashMap<u32, usize> =
            files.iter().enumerate().map(|(at, file)| (file.document.id, at)).collect();
        let by_path: FxHashMap<u32, usize> =
            files.iter().enumerate().map(|(at, file)| (file.document.path_id, at)).collect();

        let fields: [(&str, Field); 3] = [
            ("path_text", |s| &mut s.path),
            ("symbol_text", |s| &mut s.symbols),
            ("code_text", |s| &mut s.content),
        ];
        for (table, field) in fields {
            let sql = format!("SELECT rowid, -bm25({table}) FROM {table} WHERE {table} MATCH ?");
            for (id, score) in
                index.rows(&sql, [query.expression()], |row| Ok((row.get(0)?, row.get::<_, f32>(1)?)))?
            {
                by_id.get(&id).into_iter().for_each(|&at| *field(&mut files[at].signals) = score);
            }
            scale(&mut files, field);
        }
        self.add_terms(query, &by_id, &mut files)?;
        self.add_past_commits(query, &by_path, &mut files)?;

        files.retain(|file| file.signals.content > 0.0 || file.signals.past_sum > 0.0);
        let terms = query.terms();
        for Ranked { document, signals } in &mut files {
            let name = String::from_utf8_lossy(document.path.file_name());
            let covered = |text: &str| {
                let stems = words::stems(text);
                stems.iter().filter(|stem| terms.contains(stem.as_str())).count() as f32
                    / stems.len().max(1) as f32
            };
            if signals.path > 0.0 {
                signals.name_covered = covered(name.split('.').next().unwrap_or_default());
                signals.folder_covered =
                    covered(&String::from_utf8_lossy(document.path.parent().file_name()));
            }
            signals.size = (document.words as f32).ln();
            signals.is_test = paths::is_test(&document.path).into();
            signals.test_asked = signals.is_test * f32::from(terms.contains("test"));
            signals.is_document = postil_syntax::Language::of(name.as_bytes()).is_document();
        }
        let mut scored: Vec<(f32, Ranked)> =
            files.into_iter().map(|file| (file.signals.score(), file)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.document.path.cmp(&b.1.document.path)));
        let files = scored.into_iter().map(|(_, file)| file).collect();
        Ok(files)
    }

    /// BM25 in FTS5 gives nothing for a word that half the files have, and lets one repeated word stand in for many.
    fn add_terms(&self, query: &Query, by_id: &FxHashMap<u32, usize>, files: &mut [Ranked]) -> Result<()> {
        let mut held: Vec<Vec<&str>> = vec![Vec::new(); files.len()];
        for term in query.terms() {
            let ids = self.index()?.rows(
                "SELECT rowid FROM code_text WHERE code_text MATCH ?",
                [query::expression(term)],
                |row| row.get::<_, u32>(0),
            )?;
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
    pub(crate) fn voters(&self, query: &Query) -> Result<Vec<(u32, i64, f32, f32)>> {
        let (index, lineage, bulk) =
            (self.index()?, self.lineage()?, self.settings.history.bulk_commit_files);
        let mut voters = Vec::new();
        for (id, score) in self.best_commits(query)? {
            let read = |row: &rusqlite::Row| Ok((id, row.get::<_, i64>(0)?, row.get::<_, f32>(1)?, score));
            voters.extend(index.row(
                "SELECT rank, files FROM commits WHERE id = ? AND files BETWEEN 1 AND ?",
                (id, bulk),
                read,
            )?);
        }
        voters.retain(|&(id, ..)| lineage.reaches(id));

        let best = voters.first().map_or(1.0, |&(.., score)| score);
        Ok(voters
            .into_iter()
            .take(VOTERS)
            .map(|(id, rank, size, score)| (id, rank, size, (score / best).powi(3)))
            .collect())
    }

    /// Commits with the query's words vote for the files they touched, and the latest commits for theirs.
    fn add_past_commits(
        &self,
        query: &Query,
        by_path: &FxHashMap<u32, usize>,
        files: &mut [Ranked],
    ) -> Result<()> {
        let (index, lineage, bulk) =
            (self.index()?, self.lineage()?, self.settings.history.bulk_commit_files);
        let files_of = |commit: u32, rank: i64| -> Result<Vec<usize>> {
            Ok(self
                .present_paths(commit, rank)?
                .iter()
                .filter_map(|path| by_path.get(path).copied())
                .collect())
        };
        let (recent, activity) = self.memo("activity", || {
            let sql =
                "SELECT id, rank, files FROM commits WHERE files BETWEEN 1 AND ? ORDER BY rank DESC LIMIT ?";
            let mut recent = index.rows(sql, (bulk, 2 * RECENT_COMMITS as u32), |row| {
                Ok((row.get::<_, u32>(0)?, row.get::<_, i64>(1)?, row.get::<_, f32>(2)?))
            })?;
            recent.retain(|&(id, ..)| lineage.reaches(id));
            recent.truncate(RECENT_COMMITS);
            let mut activity: FxHashMap<u32, (f32, f32)> = FxHashMap::default();
            for (age, &(id, rank, size)) in recent.iter().enumerate() {
                for path in self.present_paths(id, rank)? {
                    let (short, long) = activity.entry(path).or_default();
                    *short += 0.5_f32.powf(age as f32 / 30.0) / size.sqrt();
                    *long += 0.5_f32.powf(age as f32 / 400.0) / size.sqrt();
                }
            }
            Ok((recent.into_iter().map(|(_, rank, _)| rank).collect::<Vec<i64>>(), activity))
        })?;
        for (&at, (short, long)) in
            activity.into_iter().filter_map(|(path, both)| Some((by_path.get(&path)?, both)))
        {
            (files[at].signals.activity_short, files[at].signals.activity_long) = (short, long);
        }

        // Read now, while another thread may still be finding the voters.
        self.renames()?;
        for (id, rank, size, fit) in self.voters(query)? {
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
}

/// Makes the best file's value 1, so that weights carry over between queries and repositories.
fn scale(files: &mut [Ranked], field: Field) {
    let best = files.iter_mut().map(|file| *field(&mut file.signals)).fold(f32::MIN_POSITIVE, f32::max);
    files.iter_mut().for_each(|file| *field(&mut file.signals) /= best);
}
