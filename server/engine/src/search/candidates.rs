//! What one repository offers a search, scored from 0 to 1 so that kinds and repositories can be mixed.
//!
//! A score is mostly how much of the query a thing holds, and partly its standing among its own kind.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_memory::{Place, Writer};
use postil_syntax::Source;
use rustc_hash::FxHashSet;

use super::Search;
use super::discussions::{drop_doubles, pull_candidates, record_candidates};
use super::evidence::{FileHit, matching_symbols};
use super::filters::{Person, commit_filter};
use super::order::is_enough;
use super::period::Period;
use super::query::Query;
use super::ranking::{Ranked, Selection, Spot, rank_files};
use crate::base::{Pull, Result, message, paths};
use crate::history::{Rule, rule_origin, rules};
use crate::index::{BEST_COMMITS, BestCommits, CodeIndex, CommitFilter, CommitText, Document, Repo};
use crate::models::{Near, fused};
use crate::notes::{Notes, searchable_notes, successors};
use crate::sessions::{Correction, corrections_in_force};
use crate::worktree::Version;

/// How many of BM25's best commits are looked at, since its order is not quite ours.
pub(super) const POOL: usize = 50;
/// This many files are always read, however few were asked for.
const SETTLED: usize = 12;

pub(super) enum Found {
    File(Box<Ranked>),
    /// A file that is not read from the index.
    Ready(Box<FileHit>),
    /// With the passage that matched, unless the title did.
    Pull(Box<Pull>, Option<String>),
    Commit(Oid),
    Rule(RepoPath, Arc<Source>, Rule),
    Correction(Correction),
    /// With the note that supersedes it.
    Note(Box<postil_memory::Stored>, Option<String>),
}

impl Found {
    /// Of the kinds that the index does not hold.
    pub(super) fn has(&self, word: &Query) -> bool {
        match self {
            Self::Rule(.., rule) => word.coverage_of(&rule.text) > 0.0,
            Self::Note(stored, _) => word.coverage_of(&searchable_text(&stored.note)) > 0.0,
            Self::Correction(own) => word.coverage_of(&own.searchable_text()) > 0.0,
            Self::Ready(hit) => word.coverage_of(hit.excerpt.as_deref().unwrap_or_default()) > 0.0,
            Self::File(_) | Self::Commit(_) | Self::Pull(..) => false,
        }
    }
}

fn searchable_text(note: &postil_memory::Note) -> String {
    let labels = note.tags.iter().chain(&note.topic).chain(note.anchors.iter().map(|anchor| &anchor.at));
    labels.fold(note.text.clone(), |text, label| text + " " + label)
}

#[derive(Clone)]
pub(super) struct Wanted<'a> {
    pub query: &'a Query,
    pub person: Option<Person>,
    pub period: Option<Period>,
    pub path: Option<RepoPath>,
    pub limit: usize,
    pub near: &'a Near,
}

impl Wanted<'_> {
    fn is_filtered(&self) -> bool {
        self.person.is_some() || self.period.is_some()
    }

    pub(super) fn covers(&self, path: &RepoPath) -> bool {
        self.path.as_ref().is_none_or(|wanted| path.is_within(wanted))
    }
}

/// What is looked at only because many hits were asked for stays below the rest, so that the first are always the same.
pub(super) fn sink_past_pool<T>(found: &mut [(f32, T)]) {
    let lowest = found.iter().take(POOL).map(|(score, _)| *score).fold(f32::INFINITY, f32::min);
    found.iter_mut().skip(POOL).for_each(|(score, _)| *score = score.min(lowest));
}

pub(super) fn score(coverage: f32, standing: f32) -> f32 {
    coverage * coverage.sqrt() * (0.5 + 0.5 * standing)
}

#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn candidates_in(
    code: &CodeIndex,
    search: &Search,
    wanted: &Wanted,
    best: &BestCommits,
) -> Result<Vec<(f32, Found)>> {
    let repo = code.repo;
    let (has_words, has_history) = (!wanted.query.is_empty(), repo.head.is_some());
    let mut found = Vec::new();
    if has_words && search.wants("note") {
        found.extend(note_candidates(&Notes::of(repo), search, wanted, false)?);
    }
    if has_words && search.wants("correction") {
        found.extend(correction_candidates(repo, search, wanted)?);
    }
    if has_words && has_history && search.wants("rule") {
        found.extend(rule_candidates(code, wanted)?);
    }
    if has_words && has_history && search.wants("file") {
        found.extend(file_candidates(code, search, wanted, best)?);
    }
    // With a filter, no words at all ask for the latest commits.
    let is_listing = search.query.trim().is_empty() && (wanted.is_filtered() || wanted.path.is_some());
    if (has_words || is_listing) && has_history && search.wants("commit") {
        found.extend(commit_candidates(repo, wanted, best)?);
    }
    if let Some(id) = commit_named(repo, search.query.trim()).filter(|_| search.wants("commit")) {
        found.retain(|(_, own)| !matches!(own, Found::Commit(known) if *known == id));
        found.insert(0, (1.0, Found::Commit(id)));
    }
    if has_words && has_history && search.wants("pull_request") && wanted.path.is_none() {
        found.extend(pull_candidates(repo, search, wanted)?);
    }
    if has_words && has_history && search.wants("file") && !wanted.is_filtered() && !repo.is_past {
        found.extend(record_candidates(repo, wanted)?);
    }
    if has_history && search.kinds != ["file"] && !is_enough(found.iter().map(|(score, _)| *score)) {
        add_for_main_word(code, search, wanted, &mut found)?;
    }
    drop_doubles(&mut found);
    Ok(found)
}

/// For a query that is a sha, or as much of one as git abbreviates it to.
pub(super) fn commit_named(repo: &Repo, typed: &str) -> Option<Oid> {
    let is_sha = typed.len() >= 7 && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_sha.then(|| repo.git.resolve(&typed.to_ascii_lowercase()).ok()).flatten()
}

/// BM25 lets many common words outweigh a rare one, so what has only the rare one may not have been looked at.
fn add_for_main_word(
    code: &CodeIndex,
    search: &Search,
    wanted: &Wanted,
    found: &mut Vec<(f32, Found)>,
) -> Result<()> {
    let Some((query, share)) = wanted.query.main_word() else { return Ok(()) };
    let (best, wanted) = (BestCommits::of(&query.terms()), Wanted { query: &query, ..wanted.clone() });
    let files = search.wants("file").then(|| file_candidates(code, search, &wanted, &best)).transpose()?;
    let commits = search.wants("commit").then(|| commit_candidates(code.repo, &wanted, &best)).transpose()?;
    for (score, new) in files.into_iter().chain(commits).flatten() {
        let is_same = |known: &Found| match (known, &new) {
            (Found::File(a), Found::File(b)) => a.document.id == b.document.id,
            (Found::Commit(a), Found::Commit(b)) => a == b,
            _ => false,
        };
        let score = score * share * share.sqrt();
        match found.iter_mut().find(|(_, known)| is_same(known)) {
            Some(known) if known.0 >= score => {}
            Some(known) => *known = (score, new),
            None => found.push((score, new)),
        }
    }
    Ok(())
}

/// With a filter, only files that a matching commit touched.
fn file_candidates(
    code: &CodeIndex,
    search: &Search,
    wanted: &Wanted,
    best: &BestCommits,
) -> Result<Vec<(f32, Found)>> {
    let (repo, typed, is_only_kind) = (code.repo, search.query.trim(), search.kinds == ["file"]);
    let touched = wanted
        .is_filtered()
        .then(|| repo.index()?.paths_changed_by(&commit_filter(repo, wanted)?))
        .transpose()?;
    let keeps = &|own: &Document| {
        wanted.covers(&own.path) && touched.as_ref().is_none_or(|paths| paths.contains(&own.path_id))
    };
    let (query, located) = (wanted.query, wanted.limit);
    let mut ranked = rank_files(code, query, best, Selection { keeps, located })?;
    put_definitions_first(&mut ranked, typed);
    ranked.truncate(wanted.limit.max(SETTLED));
    let best = ranked.first().map_or(0.0, |file| file.score);
    let mut scores: Vec<f32> = ranked.iter().map(|file| file_score(file, best, query)).collect();
    // The fitted order stands: among the first a file scores no less than one that it outranks, and later no more.
    // Among other kinds, though, a file that lacks the query's rarest word must not rise by one that has it.
    for at in (0..scores.len().min(SETTLED)).rev() {
        let lifts = |&later: &usize| {
            is_only_kind || query.is_report() || ranked[later].held <= ranked[at].held + 0.35
        };
        scores[at] =
            (at..scores.len().min(SETTLED)).filter(lifts).map(|later| scores[later]).fold(0.0, f32::max);
    }
    (SETTLED..scores.len())
        .for_each(|at| scores[at] = scores[at].clamp(scores[at - 1] / 2.0, scores[at - 1]));
    Ok(scores.into_iter().zip(ranked.into_iter().map(|file| Found::File(Box::new(file)))).collect())
}

/// `best` is the first file's score in the ranking.
fn file_score(file: &Ranked, best: f32, query: &Query) -> f32 {
    let (standing, path) = (((file.score - best).min(0.0) / 2.0).exp(), &file.document.path);
    // A long file holds nearly any words; that they meet in one name or line is what shows it to be about them.
    let focus = file.spot.as_deref().map_or(0.0, |Spot { source, line, symbol }| {
        let place = format!("{path} {}", symbol.as_ref().map_or("", |(name, ..)| name));
        let line = String::from_utf8_lossy(source.line(*line));
        query.coverage_of(&place).max(0.8 * query.coverage_of(&format!("{place} {line}")))
    });
    let coverage = 0.55 * file.held + 0.45 * focus;
    match () {
        () if file.is_quoted => 0.9 + 0.1 * standing,
        // Much of a report's title is in no file, so its words say less than the rank does.
        () if query.is_report() => score(coverage, standing).max(0.8 * standing),
        () => score(coverage.max(0.3 * file.signals.past_sum), standing),
    }
}

/// Who types one identifier wants its definition before its uses. A plain word may be a name by chance.
fn put_definitions_first(ranked: &mut [Ranked], typed: &str) {
    if !typed.contains(char::is_whitespace) && typed.contains(|c: char| c == '_' || c.is_uppercase()) {
        let count = ranked.len().min(SETTLED);
        ranked[..count].sort_by_key(|file| file.signals.title_defined == 0.0);
    }
}

/// By their messages, and by the symbols they touched. With no words, the latest.
fn commit_candidates(repo: &Repo, wanted: &Wanted, best: &BestCommits) -> Result<Vec<(f32, Found)>> {
    let (index, filter, query) = (repo.index()?, commit_filter(repo, wanted)?, wanted.query);
    let most = wanted.limit.max(POOL);
    if query.is_empty() {
        let latest = index.latest_passing(&filter, most)?.into_iter();
        return Ok(latest.map(|(oid, time)| (time / 1e10, Found::Commit(oid))).collect());
    }
    let by_message = if !filter.is_set() && most <= BEST_COMMITS {
        best.first(index, most)?
    } else {
        index.scored_commits(CommitText::Message, &query.terms(), &filter, most)?
    };
    let by_symbols = index.scored_commits(CommitText::Symbols, &query.terms(), &filter, most)?;
    let (mut found, mut more): (Vec<(f32, Oid)>, Vec<_>) = Default::default();
    for &(_, oid, bm25) in &by_message {
        found.push((message_score(repo, oid, query, bm25 / by_message[0].2)?, oid));
    }
    for &(id, oid, bm25) in &by_symbols {
        more.push((symbol_score(repo, id, query, bm25 / by_symbols[0].2)?, oid));
    }
    sink_past_pool(&mut found);
    sink_past_pool(&mut more);
    found.append(&mut more);
    found.extend(prompt_candidates(repo, query, &filter)?);
    for &(oid, nearness) in &wanted.near.commits {
        let by_words =
            found.iter().filter(|(_, other)| *other == oid).map(|(score, _)| *score).fold(0.0, f32::max);
        found.extend(index.passing(oid, &filter)?.map(|_| (fused(by_words, nearness), oid)));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = FxHashSet::default();
    found.retain(|&(_, oid)| seen.insert(oid));
    let weight = if query.asks_for_present { 0.7 } else { 1.0 };
    Ok(found.into_iter().map(|(score, oid)| (weight * score, Found::Commit(oid))).collect())
}

/// Straight from the journal, so that the index holds no word of a session that may be forgotten.
fn prompt_candidates(repo: &Repo, query: &Query, filter: &CommitFilter) -> Result<Vec<(f32, Oid)>> {
    let mut found = Vec::new();
    for bound in repo.journal.stories(repo.id())? {
        let asked = bound.story.prompts.join("\n");
        if query.coverage_of(&asked) == 0.0 {
            continue;
        }
        for oid in bound.commits.iter().filter_map(Oid::from_hex) {
            if let Some((subject, rank)) = repo.index()?.passing(oid, filter)? {
                let own = score(query.coverage_of(&format!("{subject} {asked}")), 0.9);
                found.push(((repo.index()?.descends_from(oid)?, rank), (own, oid)));
            }
        }
    }
    // A commit and its copies on other branches tie. This branch's comes first, and then the latest.
    found.sort_by_key(|&(place, _)| std::cmp::Reverse(place));
    Ok(found.into_iter().map(|(_, scored)| scored).collect())
}

fn message_score(repo: &Repo, oid: Oid, query: &Query, standing: f32) -> Result<f32> {
    // Another repository's index may be behind a rewrite.
    let Ok(commit) = repo.reader.commit(oid) else { return Ok(0.0) };
    let in_subject = query.coverage_of(&commit.message.subject);
    let said = format!("{} {}", commit.message.subject, message::searchable_body(&commit.message));
    let mut in_all = query.coverage_of(&said);
    // A message seldom names the part of the project that its files already do.
    if (0.4..1.0).contains(&in_all) {
        let files = repo.index()?.files_of_commit(oid)?;
        let with_files =
            files.iter().filter(|_| files.len() <= 10).fold(said, |all, path| format!("{all} {path}"));
        in_all += 0.8 * (query.coverage_of(&with_files) - in_all);
    }
    // Merges and dependency bumps come by the dozen, and give no reason.
    let is_routine = commit.header.parents.len() > 1
        || (message::is_bot(&commit.author.name) && message::agent(&commit).is_none());
    Ok(score(in_all, (standing + in_subject) / 2.0) * if is_routine { 0.7 } else { 0.95 })
}

fn symbol_score(repo: &Repo, commit: u32, query: &Query, standing: f32) -> Result<f32> {
    let best = matching_symbols(repo, commit, query)?.into_iter().next();
    Ok(best.map_or(0.0, |(fit, _)| score(fit, standing / 2.0 + 0.4)))
}

/// They are all the user's own words, and stand as a strong note does.
fn correction_candidates(repo: &Repo, search: &Search, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
    let candidate = |correction: Correction| {
        let passes = search.author.as_deref().is_none_or(|typed| typed.eq_ignore_ascii_case("me"))
            && wanted.period.is_none_or(|period| period.holds(correction.date.as_second()));
        let correction = correction.narrowed(|place| passes && wanted.covers(&place.path))?;
        let coverage = wanted.query.coverage_of(&correction.searchable_text());
        (coverage > 0.0).then(|| (1.1 * score(coverage, 0.8), Found::Correction(correction)))
    };
    Ok(corrections_in_force(repo)?.into_iter().filter_map(candidate).collect())
}

/// With a filter, only rules whose commit passes it.
fn rule_candidates(code: &CodeIndex, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
    let repo = code.repo;
    let mut found = Vec::new();
    let committed = code
        .documents()?
        .iter()
        .filter(|document| document.traits.has(paths::Traits::RULES))
        .map(|document| document.path.clone());
    for path in committed.chain(rules::files_at_top(repo.root())).collect::<std::collections::BTreeSet<_>>() {
        let Some(source) = repo.read(Version::Working, &path)?.filter(|_| wanted.covers(&path)) else {
            continue;
        };
        for rule in rules::of(&source) {
            let coverage = wanted.query.coverage_of(&rule.text);
            if coverage > 0.0 && (!wanted.is_filtered() || rule_passes(repo, &path, &source, &rule, wanted)?)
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
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    rule: &Rule,
    wanted: &Wanted,
) -> Result<bool> {
    let Some(origin) = rule_origin(repo, path, source, rule)? else { return Ok(false) };
    Ok(repo.index()?.passing(origin.sha, &commit_filter(repo, wanted)?)?.is_some())
}

/// Of the notebook, or else of the repository. Archived and faded notes are found, lower down.
pub(super) fn note_candidates(
    notes: &Notes,
    search: &Search,
    wanted: &Wanted,
    in_notebook: bool,
) -> Result<Vec<(f32, Found)>> {
    let is_me = search.author.as_deref().is_some_and(|typed| typed.eq_ignore_ascii_case("me"));
    let mut found = Vec::new();
    let listed = searchable_notes(notes, in_notebook)?;
    let is_there = |note: &postil_memory::Note| {
        let mut targets =
            note.anchors.iter().filter_map(|anchor| notes.repo.ok()?.stored_target(&anchor.at).ok()?);
        wanted.path.is_none() || targets.any(|target| wanted.covers(&target.path))
    };
    let successors = successors(listed.iter().map(|(stored, _)| stored));
    for (stored, strength) in listed {
        let successor = successors.get(&stored.note.id).cloned();
        let strength = if successor.is_some() { 0.0 } else { strength };
        let note = &stored.note;
        let by_author = search.author.as_deref().is_none_or(|typed| {
            let is_named = note.author.as_deref().is_some_and(|author| {
                wanted
                    .person
                    .as_ref()
                    .map_or(author.to_lowercase().contains(&typed.to_lowercase()), |person| person.is(author))
            });
            is_named || (is_me && note.by == Writer::Person && stored.place != Place::Shared)
        });
        let in_period = wanted.period.is_none_or(|period| {
            note.created.or(stored.modified).is_some_and(|time| period.holds(time.as_second()))
        });
        let coverage = wanted.query.coverage_of(&searchable_text(note));
        let nearness = wanted.near.of_note(note) * (0.5 + 0.5 * strength);
        if (coverage > 0.0 || nearness > 0.0) && by_author && in_period && is_there(note) {
            // A person chose to write a note, so a strong one stands a little above the code it is about.
            found.push((
                1.1 * fused(
                    score(coverage, 0.7 * strength + 0.3 * wanted.query.coverage_of(note.title())),
                    nearness,
                ),
                Found::Note(Box::new(stored), successor),
            ));
        }
    }
    Ok(found)
}
