//! `search`: one ranked list of files, commits, notes and rules, from every registered repository.

mod attachments;
pub(crate) mod best_commits;
mod candidates;
mod evaluate;
mod evidence;
mod filters;
mod period;
mod query;
mod ranking;

use postil_memory::{Place, Writer};
use serde::Serialize;

use self::candidates::{Found, Wanted, score, searchable_text};
pub use self::evaluate::Evaluation;
pub use self::evidence::{CommitHit, FileHit, RuleHit};
pub(crate) use self::period::Period;
pub(crate) use self::query::{Query, may_match};
pub(crate) use self::ranking::Ranked;
use crate::meaning::fused;
use crate::{Coverage, Error, Note, Notes, Progress, Repo, Result, SyncMode};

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
    pub const KINDS: &[&str] = &["file", "commit", "note", "rule"];

    fn wants(&self, kind: &str) -> bool {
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
    Note { id: String, note: Note },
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

impl Notes<'_> {
    /// The current repository's code is brought up to date first; the others only as far as is quick.
    pub fn search(&self, search: &Search, mode: SyncMode, progress: Progress) -> Result<Hits> {
        if let Some(kind) = search.kinds.iter().find(|kind| !Search::KINDS.contains(&kind.as_str())) {
            return Err(Error::request(format!(
                "unknown kind `{kind}`; use one of {}",
                Search::KINDS.join(", ")
            )));
        }
        let dictionary = self.engine.dictionary(|warning| self.warnings.add(warning))?;
        let mut query = Query::parse(&search.query, &dictionary)?;
        let period = (search.since.is_some() || search.until.is_some())
            .then(|| Period::parse(search.since.as_deref(), search.until.as_deref()))
            .transpose()?;
        let (current, others) = self.repositories(search, mode, progress)?;
        let needs_code = search.wants("file") || search.wants("rule");
        if let Some(repo) = current.filter(|repo| needs_code && repo.head.is_some()) {
            repo.sync_code(mode, progress)?;
        }
        if let Some(repo) =
            current.filter(|repo| search.wants("file") && !query.is_empty() && repo.head.is_some())
        {
            repo.start_best_commits(&query)?;
        }
        let searched = || current.into_iter().chain(&others);
        let counts = std::cell::RefCell::new(std::collections::HashMap::new());
        let holders = |term: Option<&str>| {
            *counts
                .borrow_mut()
                .entry(term.map(str::to_owned))
                .or_insert_with(|| searched().map(|repo| repo.holders(term)).sum::<f32>())
        };
        query.weigh(holders(None), |term| holders(Some(term)));
        let near = &match search.wants("note") || search.wants("commit") {
            true => self.near(&search.query),
            false => Default::default(),
        };
        let (mut candidates, mut coverage) = (Vec::new(), Coverage::default());
        for (repo, is_current) in
            current.into_iter().map(|repo| (repo, true)).chain(others.iter().map(|repo| (repo, false)))
        {
            // A repository that has no identity of its own borrows one.
            let person = |typed| {
                repo.person(typed)
                    .or_else(|error| searched().find_map(|other| other.person(typed).ok()).ok_or(error))
            };
            let wanted = Wanted {
                query: &query,
                person: search.author.as_deref().map(person).transpose()?,
                period,
                limit: search.limit.min(MAX_HITS),
                near,
            };

            if is_current && repo.head.is_some() {
                coverage = if needs_code { repo.code_coverage()? } else { repo.coverage()? };
            }
            match repo.index().and_then(|index| index.at_once(|| repo.candidates(search, &wanted))) {
                Err(error) if !is_current => {
                    self.warnings.add(format!("{} was left out: {}", repo.root().display(), error.explain()))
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
                if search.wants("note") { self.note_candidates(search, &wanted, true)? } else { Vec::new() };
            if search.wants("file") && search.author.is_none() && period.is_none() {
                found.extend(self.attachment_candidates(&query));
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
            .flat_map(|repo| self.journal.stories(repo.id()).unwrap_or_default())
            .flat_map(|bound| bound.story.prompts)
            .collect();
        let asked = asked.join("\n");
        unmatched
            .retain(|word| Query::parse(word, &dictionary).is_ok_and(|word| word.coverage_of(&asked) == 0.0));
        let lacks_deleted_code = !unmatched.is_empty()
            && search.wants("commit")
            && current.is_some_and(|repo| !repo.is_deepened());
        order(&mut candidates, search);
        let hits = candidates
            .into_iter()
            .map(|candidate| self.hit(candidate, &query, search.detail))
            .collect::<Result<_>>()?;
        others.iter().flat_map(Repo::take_warnings).for_each(|warning| self.warnings.add(warning));
        Ok(Hits { hits, unmatched, lacks_deleted_code, coverage })
    }

    /// The current repository if it is to be searched, and the others. One that is asked for, or that has never been indexed, is waited for.
    fn repositories(
        &self,
        search: &Search,
        mode: SyncMode,
        progress: Progress,
    ) -> Result<(Option<&Repo>, Vec<Repo>)> {
        let known = match &search.repo {
            Some(name) => vec![self.engine.repository(
                name,
                self.repo.ok().map(|repo| repo.folder.as_path()),
                self.caller,
            )?],
            None => self.engine.repositories(self.caller)?,
        };
        let current = self.repo.ok().filter(|repo| known.iter().any(|known| known.id == repo.id()));
        let mut others = Vec::new();
        for known in known.iter().filter(|known| current.is_none_or(|repo| repo.id() != known.id)) {
            let open = || {
                if known.missing {
                    return Err(Error::with_hint(
                        "its folder is gone",
                        format!("`postil remove {}` forgets it", known.id),
                    ));
                }
                let mut repo = self.engine.open(known.path.as_ref(), self.caller)?;
                if repo.head.is_some() {
                    let must_wait = search.repo.is_some() || repo.synced_head()?.is_none();
                    if repo
                        .sync_all(if must_wait { mode } else { SyncMode::Quick }, progress)?
                        .coverage
                        .partial
                        && repo.git.shallow_boundary().is_empty()
                    {
                        self.warnings.add(format!(
                            "the index of {} is behind; `postil sync` there completes it",
                            known.path
                        ));
                    }
                }
                Ok(repo)
            };
            match open() {
                Err(error) if search.repo.is_none() => {
                    self.warnings.add(format!("{} was left out: {}", known.path, error.explain()))
                }
                opened => others.push(opened?),
            }
        }
        Ok((current, others))
    }

    /// Of the notebook, or else of the repository. Archived and faded notes are found, lower down.
    fn note_candidates(
        &self,
        search: &Search,
        wanted: &Wanted,
        in_notebook: bool,
    ) -> Result<Vec<(f32, Found)>> {
        let is_me = search.author.as_deref().is_some_and(|typed| typed.eq_ignore_ascii_case("me"));
        let mut found = Vec::new();
        let notes = self.searchable(in_notebook)?;
        let successors = crate::notes::successors(notes.iter().map(|(stored, _)| stored));
        for (stored, strength) in notes {
            let successor = successors.get(&stored.note.id).cloned();
            let strength = if successor.is_some() { 0.0 } else { strength };
            let note = &stored.note;
            let by_author = search.author.as_deref().is_none_or(|typed| {
                let is_named = note.author.as_deref().is_some_and(|author| {
                    wanted
                        .person
                        .as_ref()
                        .map_or(author.to_lowercase().contains(&typed.to_lowercase()), |person| {
                            person.is(author)
                        })
                });
                is_named || (is_me && note.by == Writer::Person && stored.place != Place::Shared)
            });
            let in_period = wanted.period.is_none_or(|period| {
                note.created.or(stored.modified).is_some_and(|time| period.holds(time.as_second()))
            });
            let coverage = wanted.query.coverage_of(&searchable_text(note));
            let nearness = wanted.near.of_note(note) * (0.5 + 0.5 * strength);
            if (coverage > 0.0 || nearness > 0.0) && by_author && in_period {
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

    fn hit(
        &self,
        Candidate { score, repo, is_current, found }: Candidate,
        query: &Query,
        detail: Detail,
    ) -> Result<Hit> {
        let owner = || repo.map_or_else(|| self.repo(), Ok);
        let what = match found {
            Found::File(document) => What::File(owner()?.file_hit(document, query, detail)?),
            Found::Attachment(hit) => What::File(*hit),
            Found::Commit(oid) => What::Commit(owner()?.commit_hit(oid, query)?),
            Found::Rule(path, source, rule) => {
                let commit = owner()?.rule_origin(&path, &source, &rule)?;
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
                    Note { superseded_by, ..repo.map(Repo::notes).as_ref().unwrap_or(self).found(*stored)? };
                What::Note { id: note.id.clone(), note }
            }
        };
        let (known, notebook) =
            (repo.map(Repo::known), postil_memory::Shelf::notebook(self.engine.data()).folder);
        Ok(Hit {
            repo: known.as_ref().map(|known| known.name.clone()),
            repo_path: repo
                .map(Repo::root)
                .or(matches!(what, What::File(_)).then_some(&notebook))
                .map(|root| root.to_string_lossy().into_owned()),
            current: is_current,
            score,
            what,
        })
    }
}

impl Repo {
    fn candidates(&self, search: &Search, wanted: &Wanted) -> Result<Vec<(f32, Found)>> {
        let (has_words, has_history) = (!wanted.query.is_empty(), self.head.is_some());
        let mut found = Vec::new();
        if has_words && search.wants("note") {
            found.extend(self.notes().note_candidates(search, wanted, false)?);
        }
        if has_words && has_history && search.wants("rule") {
            found.extend(self.rule_candidates(wanted)?);
        }
        if has_words && has_history && search.wants("file") {
            found.extend(self.file_candidates(wanted, search.query.trim())?);
        }
        // With a filter, no words at all ask for the latest commits.
        let is_listing =
            search.query.trim().is_empty() && (wanted.person.is_some() || wanted.period.is_some());
        if (has_words || is_listing) && has_history && search.wants("commit") {
            found.extend(self.commit_candidates(wanted)?);
        }
        Ok(found)
    }
}
