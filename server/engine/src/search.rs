//! `search`: one ranked list of files, commits, pull requests, notes, corrections and rules.
//!
//! `query` and `clues` read the question, `ranking` orders files, `candidates` scores each kind so that they can be
//! mixed, and `order` mixes repositories. Others than the current one are opened only if it has little.

mod attachments;
mod candidates;
mod clues;
mod discussions;
mod evidence;
mod filters;
mod order;
mod period;
mod query;
mod ranking;
mod repositories;
mod signals;

use std::cell::RefCell;
use std::collections::HashMap;

use serde::Serialize;

use self::attachments::attachment_candidates;
use self::candidates::{Found, Wanted, candidates_in, commit_named, note_candidates};
pub use self::evidence::{CommitHit, FileHit, PullHit, RuleHit};
use self::evidence::{commit_hit, file_hit};
use self::filters::person_named;
use self::order::{Candidate, is_enough, order};
pub(crate) use self::period::Period;
use self::query::Dictionary;
pub(crate) use self::query::{Query, load_dictionary};
pub(crate) use self::ranking::{Ranked, Selection, rank_files, voters_for};
use self::repositories::{opened, searched_repositories};
pub use self::signals::FileSignals;
use crate::base::{Error, Result};
use crate::history::{rule_origin, view_of};
use crate::index::{BestCommits, CodeIndex, Coverage, Progress, Repo, SyncMode, is_deepened, sync_code};
use crate::models::{Near, near_texts};
use crate::notes::{Note, Notes};
use crate::sessions::Correction;

pub const DEFAULT_HITS: usize = 10;
const MAX_HITS: usize = 1000;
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
    /// A file or folder, as it was typed.
    pub path: Option<String>,
    /// Other repositories are searched even if the current one has enough.
    pub everywhere: bool,
    pub limit: usize,
    pub detail: Detail,
    pub without_weak_hits: bool,
    /// No other repository is searched, and no hit is too weak, for an asker who will sift them.
    pub is_thorough_at_home: bool,
    /// Whether each file comes with its last commit, which takes time.
    pub with_last_commits: bool,
}

impl Search {
    pub const KINDS: &[&str] = &["file", "commit", "note", "rule", "pull_request", "correction"];

    fn most_hits(&self) -> usize {
        self.limit.min(MAX_HITS)
    }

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
    Correction(Correction),
    Note {
        id: String,
        note: Note,
    },
}

/// How many commits, files and pull requests of some repositories have a term, or how many there are.
#[derive(Default)]
struct Holders(RefCell<HashMap<(String, Option<String>), f32>>);

impl Holders {
    /// It only tunes ranks, so a repository that fails counts as empty.
    fn of(&self, repos: &[&Repo], term: Option<&str>) -> f32 {
        let count = |repo: &&Repo| {
            *self.0.borrow_mut().entry((repo.id().to_owned(), term.map(str::to_owned))).or_insert_with(|| {
                let in_pulls = term.and_then(|term| repo.pulls()?.holders(term).ok());
                repo.index().and_then(|index| index.holders(term)).unwrap_or(0.0) + in_pulls.unwrap_or(0.0)
            })
        };
        repos.iter().map(count).sum()
    }
}

/// What is the same for every repository of one search.
struct Searcher<'a> {
    notes: &'a Notes<'a>,
    search: &'a Search,
    query: Query,
    period: Option<Period>,
    near: Near,
}

impl Searcher<'_> {
    fn wanted(&self) -> Wanted<'_> {
        let limit = self.search.most_hits();
        Wanted { query: &self.query, person: None, period: self.period, path: None, limit, near: &self.near }
    }

    fn candidates<'r>(&self, repo: &'r Repo, sees_edits: bool, all: &[&Repo]) -> Result<Vec<Candidate<'r>>> {
        let search = self.search;
        // A repository that has no identity of its own borrows one.
        let person = |typed| {
            person_named(repo, typed)
                .or_else(|error| all.iter().find_map(|other| person_named(other, typed).ok()).ok_or(error))
        };
        let wanted = Wanted {
            person: search.author.as_deref().map(person).transpose()?,
            path: search
                .path
                .as_ref()
                .map(|typed| repo.target(typed.as_ref()))
                .transpose()?
                .map(|target| target.path),
            ..self.wanted()
        };
        let best = &BestCommits::of(&self.query.terms());
        let find = |code: &CodeIndex| repo.index()?.at_once(|| candidates_in(code, search, &wanted, best));
        let found = if sees_edits {
            CodeIndex::with_edits(repo, find)?
        } else {
            find(&CodeIndex::as_it_stands(repo))?
        };
        let is_current = self.notes.repo.is_ok_and(|own| own.id() == repo.id());
        Ok(found
            .into_iter()
            .map(|(score, found)| Candidate { score, repo: Some(repo), is_current, found })
            .collect())
    }

    fn in_notebook(&self) -> Result<Vec<Candidate<'static>>> {
        let (search, mut found) = (self.search, Vec::new());
        if search.wants("note") {
            found.extend(note_candidates(self.notes, search, &self.wanted(), true)?);
        }
        if search.wants("file") && search.author.is_none() && self.period.is_none() {
            found.extend(attachment_candidates(self.notes, &self.query));
        }
        Ok(found
            .into_iter()
            .map(|(score, found)| Candidate { score, repo: None, is_current: false, found })
            .collect())
    }

    /// The words of a short query that nothing has.
    fn unmatched(
        &self,
        dictionary: &Dictionary,
        searched: &[&Repo],
        holders: &Holders,
        candidates: &[Candidate],
    ) -> Vec<String> {
        let parsed = |word: &str| Query::parse(word, dictionary).ok();
        let is_unmatched = |word: &&str| {
            // Alone, a stop word is a query. Among other words it was never looked for.
            parsed(word).is_some_and(|word| {
                !word.terms().is_disjoint(&self.query.terms())
                    && word.terms().into_iter().all(|term| holders.of(searched, Some(term)) == 0.0)
                    && !candidates.iter().any(|candidate| candidate.found.has(&word))
            })
        };
        let typed = self.search.query.split_whitespace().take(if self.query.is_report() {
            0
        } else {
            MAX_WORDS_CHECKED
        });
        let mut unmatched: Vec<String> = typed.filter(is_unmatched).map(str::to_owned).collect();
        let stories = searched
            .iter()
            .filter(|_| !unmatched.is_empty())
            .flat_map(|repo| self.notes.journal.stories(repo.id()).unwrap_or_default());
        let names_commit = |word: &str| searched.iter().any(|repo| commit_named(repo, word).is_some());
        let asked = stories.flat_map(|bound| bound.story.prompts).collect::<Vec<_>>().join("\n");
        unmatched.retain(|word| {
            parsed(word).is_some_and(|word| word.coverage_of(&asked) == 0.0) && !names_commit(word)
        });
        unmatched
    }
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
    let query = Query::parse(&search.query, &dictionary)?;
    let period = (search.since.is_some() || search.until.is_some())
        .then(|| Period::parse(search.since.as_deref(), search.until.as_deref()))
        .transpose()?;
    let (current, known) = searched_repositories(notes, search)?;
    let needs_code = search.wants("file") || search.wants("rule");
    let has_files = |repo: &Repo| search.wants("file") && !query.is_empty() && repo.head.is_some();
    if let Some(repo) = current.filter(|repo| needs_code && repo.head.is_some()) {
        if has_files(repo) {
            repo.start_status();
        }
        sync_code(repo, mode, progress)?;
    }
    let sees_edits = current.is_some_and(has_files);
    let near = if search.wants("note") || search.wants("commit") {
        near_texts(notes, &search.query)
    } else {
        Near::default()
    };
    let (mut searcher, holders) = (Searcher { notes, search, query, period, near }, Holders::default());

    let others;
    let (mut searched, mut candidates, mut coverage) =
        (Vec::from_iter(current), Vec::new(), Coverage::default());
    if let Some(repo) = current {
        searcher.query.weigh(holders.of(&searched, None), |term| holders.of(&searched, Some(term)));
        if repo.head.is_some() {
            coverage = if needs_code { CodeIndex::as_it_stands(repo).coverage()? } else { repo.coverage()? };
        }
        candidates = searcher.candidates(repo, sees_edits, &searched)?;
    }
    // A report is about the project that it is given in.
    let is_answered = (searcher.query.is_report() && !candidates.is_empty())
        || is_enough(candidates.iter().map(|own| own.score));
    if search.everywhere || !(is_answered || search.is_thorough_at_home) {
        others = opened(notes, &known, search, mode, progress)?;
        searched.extend(&others);
        if current.is_none() {
            searcher.query.weigh(holders.of(&searched, None), |term| holders.of(&searched, Some(term)));
        }
        for repo in &others {
            match searcher.candidates(repo, search.repo.is_some() && repo.head.is_some(), &searched) {
                Err(error @ Error::Request { .. }) => return Err(error),
                Err(error) => {
                    notes.warnings.add(format!("{} was left out: {}", repo.root().display(), error.explain()))
                }
                Ok(found) => candidates.extend(found),
            }
        }
    }
    if search.repo.is_none() && search.path.is_none() {
        candidates.extend(searcher.in_notebook()?);
    }

    let unmatched = searcher.unmatched(&dictionary, &searched, &holders, &candidates);
    let lacks_deleted_code =
        !unmatched.is_empty() && search.wants("commit") && current.is_some_and(|repo| !is_deepened(repo));
    order(&mut candidates, search);
    let hits = candidates
        .into_iter()
        .map(|candidate| hit_of(notes, candidate, &searcher.query, search))
        .collect::<Result<_>>()?;
    let others = searched.iter().skip(usize::from(current.is_some()));
    others.flat_map(|repo| repo.take_warnings()).for_each(|warning| notes.warnings.add(warning));
    Ok(Hits { hits, unmatched, lacks_deleted_code, coverage })
}

fn hit_of(
    notes: &Notes,
    Candidate { score, repo, is_current, found }: Candidate,
    query: &Query,
    search: &Search,
) -> Result<Hit> {
    let owner = || repo.map_or_else(|| notes.repo(), Ok);
    let what = match found {
        Found::File(file) => What::File(file_hit(owner()?, *file, query, search)?),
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
        Found::Correction(correction) => What::Correction(correction),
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
