//! What is given back to a session: at its start, at a prompt, and at its first failing check.

use std::collections::BTreeSet;

use postil_git::{Oid, RepoPath};
use postil_memory::{Deed, Kind, Status, Stored};

use super::Session;
use super::fate::Fate;
use crate::{Commit, DEFAULT_BUDGET, Note, Notes, Repo, Result, text, words};

const MAX_NOTES: usize = 3;
const MAX_COMMITS: usize = 3;
/// What a note costs beside its text: its label and its anchor.
const NOTE_OVERHEAD_TOKENS: usize = 25;
/// Words that any task, note or error may have.
const GENERIC: &str = "about add after all also always any before call change check code commit could error fail file fix \
    function get go instead just let like line make me more must my need never new not now one only out please run see set \
    should some test thing through try up update use want work yes ok okay ahead sure thanks";

#[derive(Debug, Default)]
pub struct Welcome {
    pub goal: Option<Note>,
    /// Edited in earlier sessions, and still not committed.
    pub left_over: Vec<RepoPath>,
    /// These two only by setting.
    pub commits: Vec<Commit>,
    pub brief: Option<String>,
}

#[derive(Debug)]
pub struct Hindsight {
    pub lessons: Vec<Note>,
    /// Past commits on the files being edited that recorded something.
    pub commits: Vec<(RepoPath, Commit)>,
}

pub(crate) fn telling_words(text: &str) -> BTreeSet<String> {
    let generic = words::stems(GENERIC);
    words::stems(text)
        .into_iter()
        .filter(|stem| {
            stem.chars().count() > 1
                && !generic.contains(stem)
                && !stem.bytes().all(|byte| byte.is_ascii_digit())
        })
        .collect()
}

/// From 0, for a text that does not clearly bear on what was asked, up to 1.
fn bearing(asked: &BTreeSet<String>, title: &str, whole: &str) -> f32 {
    let share = |own: BTreeSet<String>| (own.intersection(asked).count(), own.len());
    let ((in_title, title_words), (shared, _)) = (share(telling_words(title)), share(telling_words(whole)));
    // Either the text answers most of what was asked, or what was asked is most of its subject.
    let of_asked = shared as f32 / asked.len().max(1) as f32;
    let of_title = if in_title >= 2 { in_title as f32 / title_words.min(8) as f32 } else { 0.0 };
    Some(of_asked.max(of_title).min(1.0)).filter(|&fit| shared >= 2 && fit >= 0.4).unwrap_or(0.0)
}

impl Notes<'_> {
    /// The active notes, of the repository and the notebook, that `fit` scores above zero, best first.
    pub(crate) fn best_fitting(&self, fit: impl Fn(&postil_memory::Note) -> f32) -> Result<Vec<Stored>> {
        let all = [self.searchable(false)?, self.searchable(true)?].concat();
        let successors = crate::notes::successors(all.iter().map(|(stored, _)| stored));
        let current = all.into_iter().filter(|(stored, _)| {
            stored.note.status == Status::Active && !successors.contains_key(&stored.note.id)
        });
        let mut scored: Vec<(f32, Stored)> = current
            .map(|(stored, strength)| (fit(&stored.note) * (1.0 + strength), stored))
            .filter(|(fit, _)| *fit > 0.0)
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().map(|(_, stored)| stored).collect())
    }
}

impl Session {
    /// `None` outside a repository.
    pub fn started(&self, repo: Option<&Repo>, has_forgotten: bool) -> Result<Option<Welcome>> {
        let journal = self.engine.journal(crate::Caller::Hook)?;
        if has_forgotten {
            journal.forget_shown(&self.context)?;
        }
        journal.expire_records()?;
        let Some(repo) = repo else { return Ok(None) };
        repo.settle(None)?;
        let (notes, settings) = (repo.notes(), &repo.settings.session);
        let goals = notes
            .best_fitting(|note| (note.kind == Kind::Goal).into())?
            .into_iter()
            .filter(|stored| stored.place != crate::Place::Notebook);
        let records = journal.records_of_repository(repo.id())?;
        let waiting = repo
            .fates(&records, &[])
            .into_iter()
            .filter(|(record, _, fate)| *fate == Fate::Pending && record.worktree == repo.worktree_key());
        let mut left_over: BTreeSet<RepoPath> =
            waiting.map(|(_, edit, _)| RepoPath::from_bytes(&*edit.path)).collect();
        if !left_over.is_empty() {
            // Ignored files are never committed, and are no news.
            let uncommitted = repo.uncommitted_paths()?;
            left_over.retain(|path| uncommitted.contains(path));
        }
        let has_history = repo.head.is_some();
        let commits = if has_history && settings.recent_commits > 0 {
            repo.git.commits_since(&[repo.head()?.id], &[], settings.recent_commits.min(20) as usize)?
        } else {
            Vec::new()
        };
        Ok(Some(Welcome {
            goal: goals
                .max_by_key(|stored| stored.note.created.or(stored.modified))
                .map(|stored| notes.found(stored))
                .transpose()?,
            left_over: left_over.into_iter().collect(),
            commits: commits.into_iter().rev().map(|id| repo.commit(id)).collect::<Result<_>>()?,
            brief: (has_history && settings.brief && !repo.documents()?.is_empty())
                .then(|| repo.brief(DEFAULT_BUDGET))
                .transpose()?
                .map(|brief| brief.text),
        }))
    }

    /// Takes the notes that the session has not been told, while `room` tokens last.
    fn untold(&self, notes: &Notes, found: Vec<Stored>, mut room: usize) -> Result<Vec<Note>> {
        let mut taken = Vec::new();
        for stored in found {
            let cost =
                NOTE_OVERHEAD_TOKENS + text::tokens(&text::clip(&stored.note.text, Note::ADVICE_CHARS));
            if taken.len() < MAX_NOTES
                && cost <= room
                && notes.journal.claim_shown(&self.context, &[format!("advice {}", stored.note.id)], "")?
            {
                room -= cost;
                taken.push(notes.found(stored)?);
            }
        }
        Ok(taken)
    }

    pub(super) fn related(&self, notes: &Notes, prompt: &str, just_noted: &[Note]) -> Result<Vec<Note>> {
        let asked = telling_words(&text::clip(prompt, 2000));
        let fit = |note: &postil_memory::Note| {
            let labels: String = note
                .tags
                .iter()
                .chain(note.anchors.iter().map(|anchor| &anchor.at))
                .map(|label| format!(" {}", label.rsplit('/').next().unwrap_or(label)))
                .collect();
            bearing(&asked, note.title(), &(note.text.clone() + &labels))
                * f32::from(just_noted.iter().all(|new| new.id != note.id))
        };
        let found = if asked.len() < 2 { Vec::new() } else { notes.best_fitting(fit)? };
        self.untold(notes, found, notes.settings.session.prompt_tokens as usize)
    }

    pub(super) fn hindsight(&self, notes: &Notes, output: &str) -> Result<Option<Hindsight>> {
        let error = telling_words(text::tail(output, 4000));
        let fit = |note: &postil_memory::Note| {
            let symptoms = postil_memory::section(&note.text, "symptoms").unwrap_or(note.title());
            // Any one symptom will do.
            let of_line = |line: &str| {
                Some(telling_words(line))
                    .map(|own| (own.intersection(&error).count(), own.len()))
                    .filter(|&(shared, of)| shared >= 2 && shared * 2 >= of)
                    .map_or(0.0, |(shared, _)| shared as f32)
            };
            symptoms.lines().chain([symptoms]).map(of_line).fold(0.0, f32::max)
                * f32::from(matches!(note.kind, Kind::Lesson | Kind::DeadEnd))
        };
        if !notes.journal.claim_shown(&self.id, &["failure".into()], "")? {
            return Ok(None);
        }
        let mut hindsight = Hindsight {
            lessons: self.untold(notes, notes.best_fitting(fit)?, usize::MAX)?,
            commits: Vec::new(),
        };
        if let Some(repo) = notes.repo.ok().filter(|repo| repo.head.is_some()) {
            let records = notes.journal.records_of_session(&self.id)?;
            let edited = records
                .iter()
                .rev()
                .filter(|record| record.repository.as_deref() == Some(repo.id()))
                .filter_map(|record| match &record.deed {
                    Deed::Edit(edit) => Some(RepoPath::from_bytes(&*edit.path)),
                    _ => None,
                });
            let mut seen = BTreeSet::new();
            let edited: Vec<RepoPath> = edited.filter(|path| seen.insert(path.clone())).collect();
            hindsight.commits =
                repo.recorded_on(if edited.is_empty() { repo.uncommitted_paths()? } else { &edited })?;
        }
        Ok(Some(hindsight).filter(|found| !found.lessons.is_empty() || !found.commits.is_empty()))
    }
}

impl Repo {
    /// The latest commits on some files that say more than a subject.
    fn recorded_on(&self, paths: &[RepoPath]) -> Result<Vec<(RepoPath, Commit)>> {
        const MAX_FILES: usize = 5;
        const WINDOW: usize = 10;
        let (stories, head, mut found) =
            (self.journal.stories(self.id())?, self.head()?.id, Vec::<(RepoPath, Commit)>::new());
        for path in paths.iter().take(MAX_FILES) {
            // The index may not have the latest commits yet, but the journal does.
            let told = stories
                .iter()
                .rev()
                .filter(|bound| bound.story.edited.contains(&path.to_string()))
                .take(MAX_COMMITS);
            let told = told.filter_map(|bound| {
                bound.commits.iter().filter_map(Oid::from_hex).find(|&id| self.git.is_ancestor(id, head))
            });
            for id in told.chain(
                self.file_history(path)?
                    .iter()
                    .take(WINDOW)
                    .filter(|touch| !self.is_bulk(touch))
                    .map(|touch| touch.oid),
            ) {
                if found.iter().all(|(_, known)| known.sha != id) {
                    found.extend(
                        self.tolerate(self.commit(id))?
                            .filter(Commit::says_why)
                            .map(|commit| (path.clone(), commit.about_file(path))),
                    );
                }
            }
        }
        found.sort_by_key(|(_, commit)| {
            commit.prompts.is_empty() && commit.telling_trailers().next().is_none()
        });
        found.truncate(MAX_COMMITS);
        Ok(found)
    }
}
