//! `search`: one ranked list of files, commits, pull requests, notes and rules, from every registered repository.

mod attachments;
mod candidates;
mod discussions;
mod evidence;
mod filters;
mod period;
mod query;
mod ranking;
mod repositories;

use serde::Serialize;

use self::attachments::attachment_candidates;
use self::candidates::{Found, Wanted, candidates_in, note_candidates};
pub use self::evidence::{CommitHit, FileHit, PullHit, RuleHit};
use self::evidence::{commit_hit, file_hit};
use self::filters::person_named;
pub(crate) use self::period::Period;
pub(crate) use self::query::{Query, load_dictionary, may_match};
pub(crate) use self::ranking::{FileSignals, Ranked, rank_files, voters_for};
use self::repositories::searched_repositories;
use crate::base::{Error, Result};
use crate::history::{rule_origin, view_of};
use crate::index::{BestCommits, CodeIndex, Coverage, Progress, Repo, SyncMode, is_deepened, sync_code};
use crate::models::near_texts;
use crate::notes::{Note, Notes};

pub const DEFAULT_HITS: usize = 10;
const MAX_HITS: usize = 1000;
/// Another repository's hit takes a place from one of ours only if it is this much better.
const HOME_ADVANTAGE: f32 = 1.5;
/// In a mixed list, a hit this far below the best is noise.
const NOISE: f32 = 0.2;
/// Below this share of the best score, being at home no longer puts a hit first.
const WEAK: f32 = 0.4;
const MAX_WORDS_CHECKED: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Enough to ask for more.
    Index,
    #[default]
    Summary,
    Full,
}

impl Detail {
    pub const WORDS: &[&str] = &["index", "summary", "full"];

    pub fn parse(word: &str) -> Result<Self> {
        let known = Self::WORDS
            .iter()
            .zip([Self::Index, Self::Summary, Self::Full])
            .find(|(known, _)| **known == word);
        known.map(|(_, detail)| detail).ok_or_else(|| {
            Error::request(format!("unknown detail `{word}`; use one of {}", Self::WORDS.join(", ")))
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub query: String,
    /// Of [`Search::KINDS`]. Empty means all.
    pub kinds: Vec<String>,
    /// A name, id or path.
    pub repo: Option<String>,
    pub author: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    pub limit: usize,
    pub detail: Detail,
}

impl Search {
    pub const KINDS: &[&str] = &["file", "commit", "note", "rule", "pull_request"];

    pub(crate) fn wants(&self, kind: &str) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|wanted| wanted == kind)
    }
}

#[derive(Debug, Serialize)]
pub struct Hits {
    pub hits: Vec<Hit>,
    /// The query's words that nothing has.
    pub unmatched: Vec<String>,
    /// One of them might name code that was deleted, which `sync --deep` has yet to read.
    #[serde(skip)]
    pub lacks_deleted_code: bool,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    /// `None` for the notebook.
    pub repo: Option<String>,
    pub repo_path: Option<String>,
    /// It is in the repository that the search was made in.
    pub current: bool,
    pub score: f32,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum What {
    File(FileHit),
    Commit(CommitHit),
    Rule(RuleHit),
    #[serde(rename = "pull_request")]
    Pull(PullHit),
    Note {
        id: String,
        note: Note,
    },
}

struct Candidate<'a> {
    score: f32,
    repo: Option<&'a Repo>,
    is_current: bool,
    found: Found,
}

/// Leaves the best, with the current repository's first unless they are far weaker.
fn order(candidates: &mut Vec<Candidate>, search: &Search) {
    let boosted =
        |candidate: &Candidate| candidate.score * if candidate.is_current { HOME_ADVANTAGE } else { 1.0 };
    let best = candidates.iter().map(|candidate| candidate.score).fold(0.0, f32::max);
    candidates
        .retain(|candidate| candidate.score > if search.kinds == ["file"] { 0.0 } else { best * NOISE });
    candidates.sort_by(|a, b| boosted(b).total_cmp(&boosted(a)));
    candidates.truncate(search.limit.min(MAX_HITS));
    candidates.sort_by_key(|candidate| !candidate.is_current || candidate.score < best * WEAK);
}

/// The current repository's code is brought up to date first; the others only as far as is quick.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn find_hits(notes: &Notes, search: &Search, mode: SyncMode, progress: Progress) -> Result<Hits> {
    if let Some(kind) = search.kinds.iter().find(|kind| !Search::KINDS.contains(&kind.as_str())) {
        return Err(Error::request(format!(
            "unknown kind `{kind}`; use one of {}",
            Search::KINDS.join(", ")
        )));
    }
    let dictionary = load_dictionary(notes.engine, |warning| notes.warnings.add(warning))?;
    let mut query = Query::parse(&search.query, &dictionary)?;
    let period = (search.since.is_some() || search.until.is_some())
        .then(|| Period::parse(search.since.as_deref(), search.until.as_deref()))
        .transpose()?;
    let (current, others) = searched_repositories(notes, search, mode, progress)?;
    let needs_code = search.wants("file") || search.wants("rule");
    let mut started = None;
    if let Some(repo) = current.filter(|repo| needs_code && repo.head.is_some()) {
        sync_code(repo, mode, progress)?;
        if search.wants("file") && !query.is_empty() {
            started = Some(BestCommits::started(&query.terms(), repo)?);
        }
    }
    let searched = || current.into_iter().chain(&others);
    // It only tunes ranks, so a repository that fails counts as empty.
    let counts = std::cell::RefCell::new(std::collections::HashMap::new());
    let holders = |term: Option<&str>| {
        *counts.borrow_mut().entry(term.map(str::to_owned)).or_insert_with(|| {
            let in_pulls = |repo: &Repo| repo.pulls()?.holders(term?).ok();
            searched()
                .flat_map(|repo| [repo.index().and_then(|index| index.holders(term)).ok(), in_pulls(repo)])
                .flatten()
                .sum::<f32>()
        })
    };
    query.weigh(holders(None), |term| holders(Some(term)));
    let near = &match search.wants("note") || search.wants("commit") {
        true => near_texts(notes, &search.query),
        false => Default::default(),
    };
    let (mut candidates, mut coverage) = (Vec::new(), Coverage::default());
    for (repo, is_current) in
        current.into_iter().map(|repo| (repo, true)).chain(others.iter().map(|repo| (repo, false)))
    {
        // A repository that has no identity of its own borrows one.
        let person = |typed| {
            person_named(repo, typed)
                .or_else(|error| searched().find_map(|other| person_named(other, typed).ok()).ok_or(error))
        };
        let wanted = Wanted {
            query: &query,
            person: search.author.as_deref().map(person).transpose()?,
            period,
            limit: search.limit.min(MAX_HITS),
            near,
        };

        let code = CodeIndex::as_it_stands(repo);
        let best = started.take().unwrap_or_else(|| BestCommits::of(&query.terms()));
        if is_current && repo.head.is_some() {
            coverage = if needs_code { code.coverage()? } else { repo.coverage()? };
        }
        match repo.index().and_then(|index| index.at_once(|| candidates_in(&code, search, &wanted, &best))) {
            Err(error) if !is_current => {
                notes.warnings.add(format!("{} was left out: {}", repo.root().display(), error.explain()))
            }
            found => candidates.extend(found?.into_iter().map(|(score, found)| Candidate {
                score,
                repo: Some(repo),
                is_current,
                found,
            })),
        }
    }
    if search.repo.is_none() {
        let wanted = Wanted { query: &query, person: None, period, limit: search.limit, near };
        let mut found =
            if search.wants("note") { note_candidates(notes, search, &wanted, true)? } else { Vec::new() };
        if search.wants("file") && search.author.is_none() && period.is_none() {
            found.extend(attachment_candidates(notes, &query));
        }
        candidates.extend(found.into_iter().map(|(score, found)| Candidate {
            score,
            repo: None,
            is_current: false,
            found,
        }));
    }

    let is_unmatched = |word: &&str| {
        // Alone, a stop word is a query. Among other words it was never looked for.
        Query::parse(word, &dictionary).is_ok_and(|word| {
            !word.terms().is_disjoint(&query.terms())
                && word.terms().into_iter().all(|term| holders(Some(term)) == 0.0)
                && !candidates.iter().any(|candidate| candidate.found.has(&word))
        })
    };
    let mut unmatched: Vec<String> = search
        .query
        .split_whitespace()
        .take(MAX_WORDS_CHECKED)
        .filter(is_unmatched)
        .map(str::to_owned)
        .collect();
    let asked: Vec<String> = searched()
        .filter(|_| !unmatched.is_empty())
        .flat_map(|repo| notes.journal.stories(repo.id()).unwrap_or_default())
        .flat_map(|bound| bound.story.prompts)
        .collect();
    let asked = asked.join("\n");
    unmatched
        .retain(|word| Query::parse(word, &dictionary).is_ok_and(|word| word.coverage_of(&asked) == 0.0));
    let lacks_deleted_code =
        !unmatched.is_empty() && search.wants("commit") && current.is_some_and(|repo| !is_deepened(repo));
    order(&mut candidates, search);
    let hits = candidates
        .into_iter()
        .map(|candidate| hit_of(notes, candidate, &query, search.detail))
        .collect::<Result<_>>()?;
    others.iter().flat_map(|repo| repo.take_warnings()).for_each(|warning| notes.warnings.add(warning));
    Ok(Hits { hits, unmatched, lacks_deleted_code, coverage })
}

fn hit_of(
    notes: &Notes,
    Candidate { score, repo, is_current, found }: Candidate,
    query: &Query,
    detail: Detail,
) -> Result<Hit> {
    let owner = || repo.map_or_else(|| notes.repo(), Ok);
    let what = match found {
        Found::File(document) => What::File(file_hit(owner()?, document, query, detail)?),
        Found::Ready(hit) => What::File(*hit),
        Found::Commit(oid) => What::Commit(commit_hit(owner()?, oid, query)?),
        Found::Pull(pull, excerpt) => {
            let pull = view_of(owner()?, *pull)?;
            What::Pull(PullHit { excerpt: excerpt.or_else(|| pull.gist()), pull })
        }
        Found::Rule(path, source, rule) => {
            let commit = rule_origin(owner()?, &path, &source, &rule)?;
            What::Rule(RuleHit {
                path,
                line: rule.lines.start + 1,
                text: rule.text,
                sha: commit.as_ref().map(|commit| commit.sha),
                commit,
            })
        }
        Found::Note(stored, superseded_by) => {
            let note =
                Note { superseded_by, ..repo.map(Notes::of).as_ref().unwrap_or(notes).found(*stored)? };
            What::Note { id: note.id.clone(), note }
        }
    };
    let (known, notebook) =
        (repo.map(|repo| repo.known()), postil_memory::NoteDir::notebook(notes.engine.data()).folder);
    Ok(Hit {
        repo: known.as_ref().map(|known| known.name.clone()),
        repo_path: repo
            .map(|repo| repo.root())
            .or(matches!(what, What::File(_)).then_some(&notebook))
            .map(|root| root.to_string_lossy().into_owned()),
        current: is_current,
        score,
        what,
    })
}
