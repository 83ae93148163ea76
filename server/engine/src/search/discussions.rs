//! Hits among pull requests and decision records.

use postil_git::Oid;

use super::Search;
use super::candidates::{Found, POOL, Wanted, score, sink_past_pool};
use super::evidence::FileHit;
use crate::base::{Result, text};
use crate::history::decision_records;
use crate::index::Repo;
use crate::worktree::Version;

pub(super) fn pull_candidates(repo: &Repo, search: &Search, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
    let (Some(pulls), query) = (repo.pulls(), wanted.query) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    let most = if search.author.is_some() || wanted.period.is_some() { 1000 } else { wanted.limit.max(POOL) };
    for pull in pulls.matching(&query.terms(), most)? {
        if wanted.person.as_ref().is_some_and(|person| !person.is(&pull.author))
            || wanted.period.is_some_and(|period| !period.holds(pull.closed))
        {
            continue;
        }
        let [titles, bodies, comments] = pulls.texts_of(&pull)?;
        // A long discussion holds nearly any words, so they must meet in one paragraph.
        let paragraphs = bodies.split("\n\n").chain(comments.lines()).filter(|own| query.may_match(own));
        let best = paragraphs
            .map(|own| (query.coverage_of(&format!("{titles} {own}")), own))
            .reduce(|a, b| if b.0 > a.0 { b } else { a });
        let in_title = query.coverage_of(&titles);
        let (coverage, excerpt) = best
            .filter(|(coverage, _)| *coverage > in_title)
            .map_or((in_title, None), |(coverage, own)| (coverage, Some(own)));
        let score = score(coverage, 0.4 + 0.5 * in_title) * if pull.is_by_bot { 0.7 } else { 0.95 };
        found.push((score, Found::Pull(Box::new(pull), excerpt.map(|own| text::line(own, 300)))));
    }
    if most < 1000 {
        sink_past_pool(&mut found);
    }
    Ok(found)
}

/// One in force ranks as a decision in a note does, and the others as archived notes.
pub(super) fn record_candidates(repo: &Repo, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
    let (query, mut found) = (wanted.query, Vec::new());
    for (record, whole) in decision_records(repo, Version::Working)?
        .into_iter()
        .filter(|(record, _)| wanted.covers(&record.path))
    {
        let summary = format!("{} {}", record.title, record.decision.as_deref().unwrap_or_default());
        let likely = whole.lines().zip(1..).filter(|(line, _)| query.may_match(line));
        let best = likely
            .map(|(words, line)| (query.coverage_of(&format!("{summary} {words}")), words, line))
            .reduce(|a, b| if b.0 > a.0 { b } else { a });
        let Some((focus, words, line)) = best.filter(|(focus, ..)| *focus > 0.0) else { continue };
        let strength = if record.is_accepted() { 0.7 } else { 0.0 };
        let score = 1.1
            * score(
                (focus + query.coverage_of(&whole)) / 2.0,
                strength + 0.3 * query.coverage_of(&record.title),
            );
        let is_summary = focus <= query.coverage_of(&summary) && record.decision.is_some();
        let hit = FileHit {
            path: record.path.clone(),
            line: if is_summary { 1 } else { line },
            symbol: Some(record.title.clone()),
            excerpt: record.decision.clone().filter(|_| is_summary).or(Some(text::line(words, 200))),
            excerpt_line: None,
            symbol_line: None,
            commit: None,
            decision: Some(record),
        };
        found.push((score, Found::Ready(Box::new(hit))));
    }
    Ok(found)
}

/// A record is not listed as a plain file too, and of a pull request and its commit only the better stays.
pub(super) fn drop_doubles(found: &mut Vec<(f32, Found)>) {
    let (mut records, mut landings) = (Vec::new(), Vec::new());
    for (score, one) in found.iter() {
        match one {
            Found::Ready(hit) => records.push(hit.path.clone()),
            Found::Pull(pull, _) => landings
                .extend(pull.commits.iter().filter_map(Oid::from_hex).map(|id| (id, pull.number, *score))),
            _ => {}
        }
    }
    let mut beaten = Vec::new();
    found.retain(|(score, one)| match one {
        Found::File(file) => !records.contains(&file.document.path),
        Found::Commit(id) => {
            landings.iter().find(|(own, ..)| own == id).is_none_or(|&(_, number, theirs)| {
                beaten.extend((*score >= theirs).then_some(number));
                *score >= theirs
            })
        }
        _ => true,
    });
    found.retain(|(_, one)| !matches!(one, Found::Pull(pull, _) if beaten.contains(&pull.number)));
}
