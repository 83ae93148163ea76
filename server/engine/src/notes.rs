//! Notes, their anchors and their guards.
//!
//! [`Notes`] loads the files and resolves their anchors. `queries` finds notes, with the help of `catalogue`. `add`,
//! `change`, `merge` and `review` write them, and `notebook` keeps those that belong to no repository.

mod add;
mod anchors;
mod catalogue;
mod change;
mod cited;
mod editing;
mod export;
mod fading;
mod guards;
mod merge;
mod note;
mod notebook;
mod patterns;
mod queries;
mod review;
mod scope;
mod secrets;
mod share;
mod similarity;
mod user_texts;
mod versions;

use postil_git::RepoPath;
use std::collections::HashMap;

use jiff::Timestamp;
use postil_memory::{Journal, NoteDir, Place, Problem, Status, Stored, Use, redact};
use rustc_hash::FxHashSet;

pub use self::add::{Added, Binding, Draft};
pub(crate) use self::add::{add_note, named_paths};
pub use self::anchors::{Anchor, AnchorChange, State};
pub(crate) use self::anchors::{AnchorResolver, Nearness};
pub(crate) use self::catalogue::{Shelf, catalogue_notes, notes_near};
pub use self::change::Revision;
pub(crate) use self::change::{file_text, remove_note, retire_note, revise_note, save_file_text};
pub(crate) use self::cited::{Cited, RELATIONS, add_cited, claim_of, link_notes, relation_of};
pub(crate) use self::editing::{note_problems, pending_in, scratch_folder, target_at};
pub(crate) use self::export::export_notes;
pub(crate) use self::fading::archive_faded;
pub use self::guards::GuardMatch;
pub(crate) use self::guards::{GuardScope, fault_of, pattern_of};
pub(crate) use self::merge::merge_notes;
pub use self::note::Note;
pub(crate) use self::note::{gist_of, section_of};
pub use self::notebook::{Topic, TopicSummary};
pub(crate) use self::notebook::{compact_topics, list_topics, load_topic};
pub use self::patterns::Patterns;
pub(crate) use self::patterns::find_patterns;
pub use self::queries::Filter;
pub(crate) use self::queries::{
    best_fitting, check_note_exists, list_notes, note_exists, notes_in_file, notes_on, peek_notes,
    searchable_notes, show_note, untold_notes_on,
};
pub(crate) use self::review::{
    approve_note, check_pending, pending_ids, reject_note, related_notes, review_queue,
};
pub use self::scope::Scope;
pub(crate) use self::scope::open_scope;
pub(crate) use self::share::{confirm_note, share_note};
pub(crate) use self::similarity::find_duplicates;
pub use self::user_texts::UserText;
pub(crate) use self::user_texts::{session_texts, user_prompts};
pub use self::versions::NoteVersion;
pub(crate) use self::versions::{check_restorable, note_history, restore_note};
use crate::base::{Error, Result, Settings};
use crate::index::Repo;
use crate::worktree::{Caller, Engine, Warnings, Worktree, real_path};

const SHORTEST_PREFIX: usize = 3;

/// The notes of one repository, if there is one, and of the notebook.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) caller: Caller,
    pub(crate) journal: &'a Journal,
    pub(crate) settings: &'a Settings,
    pub(crate) warnings: &'a Warnings,
    pub(crate) repo: std::result::Result<&'a Repo, &'a Error>,
}

/// Where a repository's notes are: the shared ones first, if it has a work tree.
pub(crate) fn note_dirs(repo: &Repo) -> Vec<NoteDir> {
    let data = repo.engine.data();
    let shared = repo.git.has_worktree().then(|| NoteDir::shared(data, repo.id(), repo.root()));
    // A cloned repository could link `.postil` to any folder of the user's.
    let shared = shared.filter(|dir| real_path(&dir.folder).starts_with(repo.root()));
    let shared =
        shared.map(|dir| dir.with_left_out(repo.left_out_files(&RepoPath::from_bytes(".postil/notes"))));
    shared.into_iter().chain([NoteDir::private(data, repo.id())]).collect()
}

impl<'a> Notes<'a> {
    pub(crate) fn of(repo: &'a Repo) -> Self {
        let Worktree { engine, caller, journal, settings, warnings, .. } = &repo.worktree;
        Self { engine, caller: *caller, journal, settings, warnings, repo: Ok(repo) }
    }

    pub fn repo(&self) -> Result<&'a Repo> {
        self.repo.map_err(|cause| Error::Request {
            message: cause.to_string(),
            hint: cause.hint().map(str::to_owned),
        })
    }

    fn dirs(&self) -> Vec<NoteDir> {
        self.repo
            .iter()
            .flat_map(|repo| note_dirs(repo))
            .chain([NoteDir::notebook(self.engine.data())])
            .collect()
    }

    fn dir(&self, place: Place) -> Result<NoteDir> {
        if place != Place::Notebook {
            self.repo()?;
        }
        let dir = self.dirs().into_iter().find(|dir| dir.place == place);
        dir.ok_or_else(|| {
            Error::request("shared notes need a work tree, with a `.postil/notes` that is no link out of it")
        })
    }

    /// Every note in these folders, whoever may see it. Broken files become warnings.
    fn load(&self, dirs: &[NoteDir], with_trash: bool) -> Vec<Stored> {
        self.load_with_problems(dirs, with_trash).0
    }

    #[tracing::instrument(name = "load_notes", level = "debug", skip_all)]
    fn load_with_problems(&self, dirs: &[NoteDir], with_trash: bool) -> (Vec<Stored>, Vec<Problem>) {
        let mut problems = Vec::new();
        let mut notes: Vec<Stored> = dirs.iter().flat_map(|dir| dir.load(&mut problems)).collect();
        // A copied file keeps its original's id, and both must stay within reach. The one that we named keeps it.
        notes.sort_by_key(|stored| {
            (
                stored.place != Place::Shared,
                !stored.name.to_string_lossy().ends_with(&format!("{}.md", stored.note.id)),
            )
        });
        let mut ids = FxHashSet::default();
        for stored in &mut notes {
            if !ids.insert(stored.note.id.clone()) {
                (stored.note.id, stored.is_copy) = (NoteDir::id_of(&stored.name), true);
            }
        }
        if with_trash {
            notes.extend(dirs.iter().flat_map(|dir| dir.load_trash(&mut problems)));
        }
        problems.iter().for_each(|problem| self.warnings.add(problem.to_string()));
        (notes, problems)
    }

    pub(crate) fn all(&self) -> Vec<Stored> {
        self.load(&self.dirs(), false)
    }

    fn may_see(&self, stored: &Stored) -> bool {
        self.caller == Caller::Person || matches!(stored.note.status, Status::Active | Status::Archived)
    }

    /// By its id, or the start of it. A note in the trash is found only if no other is.
    fn stored(&self, id: &str) -> Result<Stored> {
        let mut notes = self.load(&self.dirs(), true);
        if let Some(at) = notes.iter().position(|stored| stored.note.id.eq_ignore_ascii_case(id)) {
            return Ok(notes.swap_remove(at));
        }
        notes.retain(|stored| id.len() >= SHORTEST_PREFIX && stored.note.id.starts_with(id));
        match notes.len() {
            0 => Err(Error::with_hint(format!("no note has the id `{id}`"), "`postil note list` shows them")),
            1 => Ok(notes.remove(0)),
            _ => {
                let ids: Vec<&str> = notes.iter().map(|stored| stored.note.id.as_str()).collect();
                Err(Error::with_hint(
                    format!("`{id}` starts several ids"),
                    format!("use one of {}", ids.join(", ")),
                ))
            }
        }
    }

    fn visible(&self, id: &str) -> Result<Stored> {
        let stored = self.stored(id)?;
        match self.may_see(&stored) {
            true => Ok(stored),
            false => Err(Error::request(format!(
                "note {} is {}, so only a person can see it",
                stored.note.id, stored.note.status
            ))),
        }
    }

    /// A note outside the trash.
    fn live(&self, id: &str) -> Result<Stored> {
        let stored = self.visible(id)?;
        if stored.note.status == Status::Trashed && !stored.file.starts_with(self.dir(stored.place)?.folder) {
            let id = &stored.note.id;
            return Err(Error::with_hint(
                format!("note {id} is in the trash"),
                format!("`postil note restore {id}` brings it back"),
            ));
        }
        Ok(stored)
    }

    /// `explain` also works out what changed under each stale anchor, which walks history.
    #[tracing::instrument(name = "resolve_notes", level = "debug", skip_all, fields(count = notes.len()))]
    pub(crate) fn views(&self, notes: &[Stored], explain: bool) -> Result<Vec<Note>> {
        let mut resolver = self.repo.ok().map(AnchorResolver::new);
        let uses: HashMap<String, Use> =
            if notes.is_empty() { HashMap::new() } else { self.journal.note_use()? };
        let view = |stored: &Stored| {
            let note = stored.note.clone();
            let mut anchors: Vec<Anchor> = match resolver.as_mut().filter(|_| stored.place != Place::Notebook)
            {
                Some(resolver) => note
                    .anchors
                    .iter()
                    .map(|anchor| resolver.resolve(stored, anchor, explain))
                    .collect::<Result<_>>()?,
                None => Vec::new(),
            };
            // A document goes on being about a file when that file changes.
            for anchor in anchors
                .iter_mut()
                .filter(|anchor| anchor.state == State::Stale && relation_of(&note.tags).is_some())
            {
                (anchor.state, anchor.change) = (State::Fresh, None);
            }
            if let Some(resolver) = resolver.as_mut().filter(|_| self.caller != Caller::Person)
                && matches!(note.kind, postil_memory::Kind::Lesson | postil_memory::Kind::DeadEnd)
            {
                // An agent that is making the mistake again must not hear that the lesson is out of date.
                for (anchor, written) in anchors.iter_mut().zip(&note.anchors) {
                    if anchor.state == State::Stale && resolver.is_only_edited(stored, written)? {
                        (anchor.state, anchor.change) = (State::Fresh, None);
                    }
                }
            }
            Ok(Note {
                title: note.title().to_owned(),
                strength: fading::strength(stored, uses.get(&note.id), self.settings, Timestamp::now()),
                id: note.id,
                kind: note.kind,
                status: note.status,
                text: note.text,
                file: stored.file.clone(),
                place: stored.place,
                by: note.by,
                author: note.author,
                created: note.created,
                updated: note.updated,
                topic: note.topic,
                tags: note.tags,
                anchors,
                guards: note.guards,
                pending_guards: Vec::new(),
                proposal: note.proposal,
                sources: note.sources,
                supersedes: note.supersedes,
                superseded_by: None,
            })
        };
        notes.iter().map(view).collect()
    }

    fn view(&self, stored: Stored) -> Result<Note> {
        Ok(self.views(&[stored], true)?.remove(0))
    }

    /// A note that a search has brought up, which counts as meeting it.
    pub(crate) fn found(&self, stored: Stored) -> Result<Note> {
        let mut notes = self.views(&[stored], false)?;
        self.met(&notes);
        Ok(notes.remove(0))
    }

    /// Text as it may leave: redacted, and without this machine's paths.
    pub(crate) fn impersonal(&self, text: &str) -> String {
        let root = self.repo.iter().map(|repo| (repo.root(), ""));
        let places = root.chain(self.engine.user_home().map(|home| (home, "~/")));
        places.fold(redact(text), |text, (folder, short)| {
            text.replace(&format!("{}/", folder.display()), short)
        })
    }

    /// Failing to count a meeting must not cost the answer.
    fn met(&self, notes: &[Note]) {
        let _ = notes.iter().try_for_each(|note| self.journal.record_met(&note.id));
    }
}

/// For each note that an active one supersedes, that one's id.
pub(crate) fn successors<'a>(notes: impl Iterator<Item = &'a Stored>) -> HashMap<String, String> {
    let active = notes.map(|stored| &stored.note).filter(|note| note.status == Status::Active);
    active.flat_map(|note| note.supersedes.iter().map(|old| (old.clone(), note.id.clone()))).collect()
}
