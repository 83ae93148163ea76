//! What one repository offers a search, scored from 0 to 1 so that kinds and repositories can be mixed.
//!
//! A score is mostly how much of the query a thing holds, and partly its standing among its own kind.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::Source;
use rustc_hash::FxHashSet;

use super::best_commits::BEST_COMMITS;
use super::filters::Person;
use super::period::Period;
use super::query::{self, Query, may_match};
use super::ranking::Ranked;
use crate::index::{Document, Index, oid_at};
use crate::meaning::{Near, fused};
use crate::rules::{self, Rule};
use crate::versions::Version;
use crate::{Repo, Result};

/// How many more commits than asked for are looked at, since BM25's order is not quite ours.
const COMMIT_SURPLUS: usize = 40;

pub(super) enum Found {
    File(Document),
    Attachment(Box<super::FileHit>),
    Commit(Oid),
    Rule(RepoPath, Arc<Source>, Rule),
    /// With the note that supersedes it.
    Note(Box<postil_memory::Stored>, Option<String>),
}

impl Found {
    /// Of the kinds that the index does not hold.
    pub(super) fn has(&self, word: &Query) -> bool {
        match self {
            Self::Rule(.., rule) => word.coverage_of(&rule.text) > 0.0,
            Self::Note(stored, _) => word.coverage_of(&searchable_text(&stored.note)) > 0.0,
            Self::Attachment(hit) => word.coverage_of(hit.excerpt.as_deref().unwrap_or_default()) > 0.0,
            Self::File(_) | Self::Commit(_) => false,
        }
    }
}

pub(super) fn searchable_text(note: &postil_memory::Note) -> String {
    let labels = note.tags.iter().chain(&note.topic).chain(note.anchors.iter().map(|anchor| &anchor.at));
    labels.fold(note.text.clone(), |text, label| text + " " + label)
}

pub(super) struct Wanted<'a> {
    pub query: &'a Query,
    pub person: Option<Person>,
    pub period: Option<Period>,
    pub limit: usize,
    pub near: &'a Near,
}

impl Wanted<'_> {
    fn is_filtered(&self) -> bool {
        self.person.is_some() || self.period.is_some()
    }
}

pub(super) fn score(coverage: f32, standing: f32) -> f32 {
    coverage * coverage.sqrt() * (0.5 + 0.5 * standing)
}

impl Repo {
    /// How many commits and files have a term, or how many there are. It only tunes ranks, so a failure counts as none.
    pub(super) fn holders(&self, term: Option<&str>) -> f32 {
        let count = |index: &Index| match term {
            Some(term) => {
                let sql = "SELECT (SELECT count(*) FROM commit_text WHERE commit_text MATCH ?1)
                    + (SELECT count(*) FROM code_text WHERE code_text MATCH ?1)
                    + EXISTS (SELECT 1 FROM change_text WHERE change_text MATCH ?1)";
                index.row(sql, [query::expression(term)], |row| row.get(0))
            }
            None => index.row(
                "SELECT (SELECT ifnull(max(id), 0) FROM commits) + (SELECT count(*) FROM documents)",
                [],
                |row| row.get(0),
            ),
        };
        self.index().and_then(count).ok().flatten().unwrap_or(0.0)
    }

    fn condition(&self, wanted: &Wanted) -> Result<String> {
        self.commit_condition(wanted.person.as_ref(), wanted.period.unwrap_or(Period::ALWAYS))
    }

    /// With a filter, only files that a matching commit touched.
    pub(super) fn file_candidates(&self, wanted: &Wanted, typed: &str) -> Result<Vec<(f32, Found)>> {
        let mut ranked = self.rank_files(wanted.query)?;
        if wanted.is_filtered() {
            let touches = self.touches(
                &format!("c.id IN (SELECT commit_id FROM messages m WHERE {})", self.condition(wanted)?),
                [],
            )?;
            let renames = self.renames()?;
            let touched: FxHashSet<u32> =
                touches.iter().map(|touch| renames.follow(touch.path_id, touch.rank)).collect();
            ranked.retain(|file| touched.contains(&file.document.path_id));
        }
        self.put_definitions_first(&mut ranked, typed)?;
        ranked.truncate(wanted.limit);
        let best = ranked.first().map_or(0.0, |file| file.signals.score());
        // The fitted order stands, so a file scores no less than any that it outranks.
        let mut floor = 0.0_f32;
        let mut scored = Vec::new();
        for file in ranked.into_iter().rev() {
            // A long file holds nearly any words; that they meet in one name is what shows it to be about them.
            let coverage = 0.55 * file.signals.coverage + 0.45 * self.focus(&file.document, wanted.query)?;
            floor = floor.max(score(
                coverage.max(0.3 * file.signals.past_sum),
                ((file.signals.score() - best).min(0.0) / 2.0).exp(),
            ));
            scored.push((floor, Found::File(file.document)));
        }
        scored.reverse();
        Ok(scored)
    }

    /// Who types one identifier wants its definition before its uses. A plain word may be a name by chance.
    fn put_definitions_first(&self, ranked: &mut [Ranked], typed: &str) -> Result<()> {
        const LOOKED_AT: usize = 100;
        if typed.contains(char::is_whitespace) || !typed.contains(|c: char| c == '_' || c.is_uppercase()) {
            return Ok(());
        }
        let sql = "SELECT 1 FROM symbols WHERE document_id = ?1 AND (name = ?2 OR substr(name, -length(?2) - 1) = '.' || ?2)";
        let mut definers = 0;
        for at in 0..ranked.len().min(LOOKED_AT) {
            if self.index()?.row(sql, (ranked[at].document.id, typed), |_| Ok(()))?.is_some() {
                ranked[definers..=at].rotate_right(1);
                definers += 1;
            }
        }
        Ok(())
    }

    /// The most of the query that the file's path and one of its symbols hold between them.
    fn focus(&self, document: &Document, query: &Query) -> Result<f32> {
        let names =
            self.index()?.rows("SELECT name FROM symbols WHERE document_id = ?", [document.id], |row| {
                row.get::<_, String>(0)
            })?;
        let (path, openings) = (document.path.to_string(), query.openings());
        let likely = names.iter().filter(|name| may_match(name, &openings));
        Ok(likely
            .map(|name| query.coverage_of(&format!("{path} {name}")))
            .fold(query.coverage_of(&path), f32::max))
    }

    /// By their messages, and by the symbols they touched. With no words, the latest.
    pub(super) fn commit_candidates(&self, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
        let (index, condition, query) = (self.index()?, self.condition(wanted)?, wanted.query);
        let most = wanted.limit.saturating_add(COMMIT_SURPLUS) as i64;
        if query.is_empty() {
            let sql = format!(
                "SELECT c.oid, m.author_time FROM commits c JOIN messages m ON m.commit_id = c.id WHERE {condition} ORDER BY c.rank DESC LIMIT ?"
            );
            return index.rows(&sql, [most], |row| {
                Ok((row.get::<_, f32>(1)? / 1e10, Found::Commit(oid_at(row, 0)?)))
            });
        }
        let mut found: Vec<(f32, Oid)> = Vec::new();
        for (table, weights) in [("commit_text", "4.0, 1.0"), ("change_text", "8.0, 1.0")] {
            let filter = if wanted.is_filtered() {
                format!("AND +rowid IN (SELECT commit_id FROM messages m WHERE {condition})")
            } else {
                String::new()
            };
            let sql = format!(
                "SELECT c.id, c.oid, t.score FROM (SELECT rowid, -bm25({table}, {weights}) AS score FROM {table} WHERE {table} MATCH ? {filter}
                 ORDER BY score DESC LIMIT ?) t JOIN commits c ON c.id = t.rowid ORDER BY t.score DESC, c.rank DESC"
            );
            let rows = if table == "commit_text" && !wanted.is_filtered() && most <= BEST_COMMITS as i64 {
                self.latest_first(&self.best_commits(query)?, most as usize)?
            } else {
                index.rows(&sql, (query.expression(), most), |row| {
                    Ok((row.get(0)?, oid_at(row, 1)?, row.get(2)?))
                })?
            };
            let best = rows.first().map_or(1.0, |&(.., bm25)| bm25);
            for (id, oid, bm25) in rows {
                let own = if table == "commit_text" {
                    self.message_score(oid, query, bm25 / best)?
                } else {
                    self.symbol_score(id, query, bm25 / best)?
                };
                found.push((own, oid));
            }
        }
        found.extend(self.prompt_candidates(query, &condition)?);
        let sql = format!(
            "SELECT 1 FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.oid = ? AND {condition}"
        );
        for &(oid, nearness) in &wanted.near.commits {
            let by_words =
                found.iter().filter(|(_, other)| *other == oid).map(|(score, _)| *score).fold(0.0, f32::max);
            found.extend(index.row(&sql, [oid.as_bytes()], |_| Ok((fused(by_words, nearness), oid)))?);
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = FxHashSet::default();
        found.retain(|&(_, oid)| seen.insert(oid));
        Ok(found.into_iter().map(|(score, oid)| (score, Found::Commit(oid))).collect())
    }

    /// The first of some scored commits, with the later one first in a tie.
    fn latest_first(&self, scored: &[(u32, f32)], most: usize) -> Result<Vec<(u32, Oid, f32)>> {
        let mut rows = Vec::new();
        for &(id, score) in scored.iter().take(most) {
            let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, (id, oid_at(row, 1)?, score)));
            rows.extend(self.index()?.row("SELECT rank, oid FROM commits WHERE id = ?", [id], read)?);
        }
        rows.sort_by(|a, b| b.1.2.total_cmp(&a.1.2).then(b.0.cmp(&a.0)));
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    /// Straight from the journal, so that the index holds no word of a session that may be forgotten.
    fn prompt_candidates(&self, query: &Query, condition: &str) -> Result<Vec<(f32, Oid)>> {
        let (openings, mut found) = (query.openings(), Vec::new());
        let sql = format!(
            "SELECT m.subject, c.rank FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.oid = ? AND {condition}"
        );
        for bound in self.journal.stories(self.id())? {
            let asked = bound.story.prompts.join("\n");
            if !may_match(&asked, &openings) || query.coverage_of(&asked) == 0.0 {
                continue;
            }
            for oid in bound.commits.iter().filter_map(Oid::from_hex) {
                let read = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?));
                if let Some((subject, rank)) = self.index()?.row(&sql, [oid.as_bytes()], read)? {
                    let own = score(query.coverage_of(&format!("{subject} {asked}")), 0.9);
                    found.push(((self.descends_from(oid)?, rank), (own, oid)));
                }
            }
        }
        // A commit and its copies on other branches tie. This branch's comes first, and then the latest.
        found.sort_by_key(|&(place, _)| std::cmp::Reverse(place));
        Ok(found.into_iter().map(|(_, scored)| scored).collect())
    }

    fn message_score(&self, oid: Oid, query: &Query, standing: f32) -> Result<f32> {
        // Another repository's index may be behind a rewrite.
        let Ok(commit) = self.reader.commit(oid) else { return Ok(0.0) };
        let in_subject = query.coverage_of(&commit.message.subject);
        let in_all = query.coverage_of(&format!(
            "{} {}",
            commit.message.subject,
            crate::message::searchable_body(&commit.message)
        ));
        // Merges and dependency bumps come by the dozen, and give no reason.
        let is_routine = commit.header.parents.len() > 1
            || (crate::message::is_bot(&commit.author.name) && crate::message::agent(&commit).is_none());
        Ok(score(in_all, (standing + in_subject) / 2.0) * if is_routine { 0.7 } else { 0.95 })
    }

    fn symbol_score(&self, commit: u32, query: &Query, standing: f32) -> Result<f32> {
        let best = self.matching_symbols(commit, query)?.into_iter().next();
        Ok(best.map_or(0.0, |(fit, _)| score(fit, standing / 2.0 + 0.4)))
    }

    /// With a filter, only rules whose commit passes it.
    pub(super) fn rule_candidates(&self, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
        let mut found = Vec::new();
        let committed =
            self.documents()?.into_iter().map(|document| document.path).filter(rules::is_rule_file);
        for path in
            committed.chain(rules::files_at_top(self.root())).collect::<std::collections::BTreeSet<_>>()
        {
            let Some(source) = self.read(Version::Working, &path)? else { continue };
            for rule in rules::of(&source) {
                let coverage = wanted.query.coverage_of(&rule.text);
                if coverage > 0.0
                    && (!wanted.is_filtered() || self.rule_passes(&path, &source, &rule, wanted)?)
                {
                    let brevity = 100.0 / rule.text.len().max(100) as f32;
                    found.push((
                        score(coverage, 0.8 + 0.2 * brevity),
                        Found::Rule(path.clone(), Arc::clone(&source), rule),
                    ));
                }
            }
        }
        Ok(found)
    }

    fn rule_passes(
        &self,
        path: &RepoPath,
        source: &Arc<Source>,
        rule: &Rule,
        wanted: &Wanted,
    ) -> Result<bool> {
        let Some(origin) = self.rule_origin(path, source, rule)? else { return Ok(false) };
        let sql = format!(
            "SELECT 1 FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.oid = ? AND {}",
            self.condition(wanted)?
        );
        Ok(self.index()?.row(&sql, [origin.sha.as_bytes()], |_| Ok(()))?.is_some())
    }
}
