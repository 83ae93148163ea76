//! Notes: reading them with their anchors resolved. The modules below write, review and organise them.

mod add;
mod change;
mod cited;
mod editing;
mod export;
mod fading;
mod likeness;
mod merge;
mod note;
mod notebook;
mod patterns;
mod review;
mod user_texts;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::{Journal, Kind, Place, Shelf, Status, Stored, Use};
use rustc_hash::FxHashSet;

pub(crate) use self::add::named_paths;
pub use self::add::{Added, Binding, Draft};
pub use self::change::Revision;
pub(crate) use self::cited::{Cited, RELATIONS, claim_of, relation_of};
pub use self::note::Note;
pub use self::notebook::{Topic, TopicSummary};
pub use self::patterns::Patterns;
pub use self::user_texts::UserText;
use crate::anchors::Resolver;
use crate::repo::{Warnings, once};
use crate::{Anchor, Caller, Engine, Error, Location, Repo, Result, Settings, State, Target};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub at: Option<Target>,
    /// Empty means active and pending.
    pub statuses: Vec<Status>,
    pub state: Option<State>,
    pub kind: Option<Kind>,
    pub tag: Option<String>,
    pub topic: Option<String>,
}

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

impl Repo {
    pub fn notes(&self) -> Notes<'_> {
        Notes {
            engine: &self.engine,
            caller: self.caller,
            journal: &self.journal,
            settings: &self.settings,
            warnings: &self.warnings,
            repo: Ok(self),
        }
    }

    pub(crate) fn shelves(&self) -> Vec<Shelf> {
        let data = self.engine.data();
        let shared = self.git.has_worktree().then(|| Shelf::shared(data, self.id(), self.root()));
        // A cloned repository could link `.postil` to any folder of the user's.
        let shared = shared.filter(|shelf| crate::engine::real_path(&shelf.folder).starts_with(self.root()));
        shared.into_iter().chain([Shelf::private(data, self.id())]).collect()
    }
}

impl<'a> Notes<'a> {
    pub fn repo(&self) -> Result<&'a Repo> {
        self.repo.map_err(|cause| Error::Request {
            message: cause.to_string(),
            hint: cause.hint().map(str::to_owned),
        })
    }

    fn shelves(&self) -> Vec<Shelf> {
        self.repo
            .iter()
            .flat_map(|repo| repo.shelves())
            .chain([Shelf::notebook(self.engine.data())])
            .collect()
    }

    fn shelf(&self, place: Place) -> Result<Shelf> {
        if place != Place::Notebook {
            self.repo()?;
        }
        let shelf = self.shelves().into_iter().find(|shelf| shelf.place == place);
        shelf.ok_or_else(|| {
            Error::request("shared notes need a work tree, with a `.postil/notes` that is no link out of it")
        })
    }

    /// Every note on these shelves, whoever may see it. Broken files become warnings.
    fn load(&self, shelves: &[Shelf], with_trash: bool) -> Vec<Stored> {
        let mut problems = Vec::new();
        let mut notes: Vec<Stored> = shelves.iter().flat_map(|shelf| shelf.load(&mut problems)).collect();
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
                stored.note.id = Shelf::id_of(&stored.name);
            }
        }
        if with_trash {
            notes.extend(shelves.iter().flat_map(|shelf| shelf.load_trash(&mut problems)));
        }
        problems.into_iter().for_each(|problem| self.warnings.add(problem.to_string()));
        notes
    }

    pub(crate) fn all(&self) -> Vec<Stored> {
        self.load(&self.shelves(), false)
    }

    fn may_see(&self, stored: &Stored) -> bool {
        self.caller == Caller::Person || matches!(stored.note.status, Status::Active | Status::Archived)
    }

    /// By its id, or the start of it. A note in the trash is found only if no other is.
    fn stored(&self, id: &str) -> Result<Stored> {
        const SHORTEST_PREFIX: usize = 3;
        let mut notes = self.load(&self.shelves(), true);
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

    /// `explain` also works out what changed under each stale anchor, which walks history.
    fn views(&self, notes: &[Stored], explain: bool) -> Result<Vec<Note>> {
        let mut resolver = self.repo.ok().map(Resolver::new);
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

    pub fn show(&self, id: &str) -> Result<Note> {
        let note = self.view(self.visible(id)?)?;
        self.met(std::slice::from_ref(&note));
        Ok(note)
    }

    /// The notebook's notes or the repository's, each with its strength. An archived note has none.
    pub(crate) fn searchable(&self, in_notebook: bool) -> Result<Vec<(Stored, f32)>> {
        let shelves: Vec<Shelf> = self
            .shelves()
            .into_iter()
            .filter(|shelf| (shelf.place == Place::Notebook) == in_notebook)
            .collect();
        let (uses, now) = (self.journal.note_use()?, Timestamp::now());
        let notes = self
            .load(&shelves, false)
            .into_iter()
            .filter(|stored| self.may_see(stored) && stored.note.proposal.is_none());
        let weigh = |stored: Stored| {
            let strength = fading::strength(&stored, uses.get(&stored.note.id), self.settings, now)
                * f32::from(stored.note.status != Status::Archived);
            (stored, strength)
        };
        Ok(notes.map(weigh).collect())
    }

    /// A note that a search has brought up, which counts as meeting it.
    pub(crate) fn found(&self, stored: Stored) -> Result<Note> {
        let mut notes = self.views(&[stored], false)?;
        self.met(&notes);
        Ok(notes.remove(0))
    }

    pub fn check_exists(&self, id: &str) -> Result<()> {
        self.stored(id).map(drop)
    }

    /// By its whole id.
    pub fn exists(&self, id: &str) -> bool {
        self.load(&self.shelves(), true).iter().any(|stored| stored.note.id == id)
    }

    /// Strongest first, then newest.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Note>> {
        let statuses = if filter.statuses.is_empty() {
            &[Status::Active, Status::Pending][..]
        } else {
            &filter.statuses
        };
        let topic = filter.topic.as_deref().map(notebook::topic_name).transpose()?;
        let mut stored = self.load(&self.shelves(), statuses.contains(&Status::Trashed));
        let successors = successors(stored.iter());
        stored.retain(|stored| {
            let note = &stored.note;
            self.may_see(stored)
                && statuses.contains(&note.status)
                && filter.kind.is_none_or(|kind| kind == note.kind)
                && filter
                    .tag
                    .as_ref()
                    .is_none_or(|tag| note.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
                && topic.as_ref().is_none_or(|topic| notebook::is_within(note, topic))
        });
        let mut notes = match &filter.at {
            Some(target) => {
                let (location, lines) = self.repo()?.locate(target)?;
                self.anchored(stored, &location, lines.as_ref().map(std::slice::from_ref), true)?
            }
            None => self.views(&stored, true)?,
        };
        notes.iter_mut().for_each(|note| note.superseded_by = successors.get(&note.id).cloned());
        notes.retain(|note| {
            filter.state.is_none_or(|state| note.anchors.iter().any(|anchor| anchor.state == state))
        });
        notes.sort_by(|a, b| {
            b.strength.total_cmp(&a.strength).then_with(|| (b.created, &a.id).cmp(&(a.created, &b.id)))
        });
        Ok(notes)
    }

    /// The active notes on a place, or on some lines of it, the most particular first. They count as met.
    pub(crate) fn on(&self, location: &Location, lines: Option<&[Range<u32>]>) -> Result<Vec<Note>> {
        let notes = self.anchored(self.active()?, location, lines, false)?;
        self.met(&notes);
        Ok(notes)
    }

    /// As [`Self::on`], for those that are new to the asker. Finding the `lines` takes a parse, so it is left until needed.
    pub(crate) fn new_on(
        &self,
        location: &Location,
        is_known: impl Fn(&str) -> Result<bool>,
        lines: impl FnOnce() -> Vec<Range<u32>>,
    ) -> Result<Vec<Note>> {
        let (mut resolver, mut likely) = (Resolver::new(self.repo()?), Vec::new());
        for stored in self.active_before_edit()?.iter() {
            let mut is_near = false;
            for anchor in &stored.note.anchors {
                is_near = is_near || resolver.may_be_in(anchor, &location.path)?;
            }
            likely.extend((is_near && !is_known(&stored.note.id)?).then(|| stored.clone()));
        }
        drop(resolver);
        let is_on_lines = likely
            .iter()
            .flat_map(|stored| &stored.note.anchors)
            .any(|anchor| anchor.at.contains(['#', ':']));
        let notes =
            self.anchored(likely, location, Some(&if is_on_lines { lines() } else { Vec::new() }), false)?;
        self.met(&notes);
        Ok(notes)
    }

    /// The active notes that have a guard and may matter. Following the others' anchors would be wasted.
    pub(crate) fn guarding(&self, may_matter: impl Fn(&postil_memory::Note) -> bool) -> Result<Vec<Note>> {
        let is_guarding = |stored: &&Stored| !stored.note.guards.is_empty() && may_matter(&stored.note);
        self.views(&self.active_before_edit()?.iter().filter(is_guarding).cloned().collect::<Vec<_>>(), false)
    }

    /// As [`Self::on`], for a listing in which nobody is taken to have met them.
    pub(crate) fn peek(&self, location: &Location) -> Result<Vec<Note>> {
        self.anchored(self.active()?, location, None, false)
    }

    /// The active notes that an editor marks in a file, and if asked, what changed under the stale ones.
    pub fn in_file(&self, path: &RepoPath, explain: bool) -> Result<Vec<Note>> {
        self.anchored(self.active()?, &Location::whole(path.clone(), false), None, explain)
    }

    /// A hook asks twice within moments, for guards and for the card, and lists the notes once.
    fn active_before_edit(&self) -> Result<Cow<'_, [Stored]>> {
        Ok(match self.caller {
            Caller::Hook => once(&self.repo()?.lazy.active_notes, || self.active())?.into(),
            _ => self.active()?.into(),
        })
    }

    fn active(&self) -> Result<Vec<Stored>> {
        let mut notes = self.load(&self.repo()?.shelves(), false);
        notes.retain(|stored| stored.note.status == Status::Active);
        let successors = successors(notes.iter());
        notes.retain(|stored| !successors.contains_key(&stored.note.id));
        Ok(notes)
    }

    fn anchored(
        &self,
        stored: Vec<Stored>,
        location: &Location,
        lines: Option<&[Range<u32>]>,
        explain: bool,
    ) -> Result<Vec<Note>> {
        let (mut resolver, mut candidates) = (Resolver::new(self.repo()?), Vec::new());
        let is_root = location.path.is_root();
        for stored in stored.into_iter().filter(|stored| stored.place != Place::Notebook) {
            let mut is_candidate = is_root;
            for anchor in &stored.note.anchors {
                is_candidate = is_candidate
                    || (resolver.may_be_in(anchor, &location.path)?
                        && reach(&resolver.resolve(&stored, anchor, false)?, location, lines).is_some());
            }
            candidates.extend(is_candidate.then_some(stored));
        }
        drop(resolver);
        let mut notes = self.views(&candidates, explain)?;
        let narrowest = |note: &Note| {
            note.anchors
                .iter()
                .filter_map(|anchor| reach(anchor, location, lines))
                .min()
                .unwrap_or(usize::MAX)
        };
        notes.sort_by(|a, b| {
            narrowest(a)
                .cmp(&narrowest(b))
                .then(b.strength.total_cmp(&a.strength))
                .then_with(|| b.created.cmp(&a.created))
        });
        Ok(notes)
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

/// How much code an anchor covers, roughly, if it bears on the place at all.
fn reach(anchor: &Anchor, location: &Location, lines: Option<&[Range<u32>]>) -> Option<usize> {
    const WHOLE_FILE: usize = 1 << 30;
    let own = &anchor.location;
    let is_inside = own.path.is_within(&location.path);
    match (&anchor.lines, lines) {
        _ if anchor.state == State::Lost => (is_inside && lines.is_none()).then_some(2 * WHOLE_FILE),
        _ if own.is_folder => (is_inside || location.path.is_within(&own.path))
            .then(|| 2 * WHOLE_FILE - own.path.parts().count()),
        _ if !is_inside => None,
        (Some(own), Some(asked)) => {
            asked.iter().any(|asked| own.start < asked.end && asked.start < own.end).then(|| own.len())
        }
        (Some(own), None) => Some(WHOLE_FILE + 1 + own.start as usize),
        (None, _) => Some(WHOLE_FILE),
    }
}
