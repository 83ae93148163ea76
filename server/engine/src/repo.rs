//! One request's view of one worktree.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use postil_git::{CommitHeader, Fetch, Mailmap, Oid, Reader, RepoPath, Repository};
use postil_memory::{Journal, Registration};
use serde::Serialize;

use crate::index::{Index, Lineage, Renames};
use crate::{Caller, Engine, Error, Result, Settings, identity};

/// Cheap to open, and meant to be dropped after a request: HEAD and the settings are read once.
pub struct Repo {
    pub(crate) engine: Engine,
    pub(crate) caller: Caller,
    pub(crate) git: Repository,
    pub(crate) reader: Reader,
    pub(crate) journal: Journal,
    pub(crate) registration: Registration,
    pub(crate) settings: Settings,
    /// Where relative paths start.
    pub(crate) folder: PathBuf,
    pub(crate) head: Option<CommitHeader>,
    /// An index apart, of `head`'s history alone, for replaying the past.
    pub(crate) replay_index: Option<PathBuf>,
    pub(crate) lazy: Lazy,
    deadline: Cell<Option<Instant>>,
    pub(crate) warnings: Warnings,
}

/// What went wrong without stopping the answer.
#[derive(Default)]
pub(crate) struct Warnings(pub RefCell<Vec<String>>);

impl Warnings {
    pub(crate) fn add(&self, warning: String) {
        let mut warnings = self.0.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

#[derive(Default)]
pub(crate) struct Lazy {
    pub index: OnceCell<Index>,
    pub lineage: OnceCell<Lineage>,
    pub renames: OnceCell<Renames>,
    pub mailmap: OnceCell<Mailmap>,
    pub uncommitted: OnceCell<Vec<RepoPath>>,
    pub head_paths: OnceCell<Vec<RepoPath>>,
    pub active_notes: OnceCell<Vec<postil_memory::Stored>>,
    pub documents: RefCell<Option<Vec<crate::index::Document>>>,
    pub best_commits: Cell<Option<crate::search::best_commits::BestCommits>>,
    /// How much more a walk through history may do, if that is limited.
    pub work: Cell<Option<usize>>,
    pub unprepared: Cell<bool>,
}

/// Whether an answer had all of history to draw on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_reason: Option<&'static str>,
}

impl Coverage {
    pub(crate) fn lacking(reason: &'static str) -> Self {
        Self { partial: true, partial_reason: Some(reason) }
    }
}

impl Engine {
    /// Opens the repository around a file or folder, registering it if the settings allow.
    pub fn open(&self, path: &Path, caller: Caller) -> Result<Repo> {
        self.note_request();
        self.open_quietly(path, caller)
    }

    /// For the engine's own background work, which is no request.
    pub(crate) fn open_quietly(&self, path: &Path, caller: Caller) -> Result<Repo> {
        self.open_with(path, caller, false)
    }

    /// Registers the repository around a folder, whatever the settings say.
    pub fn add(&self, folder: &Path, caller: Caller) -> Result<Repo> {
        if !folder.exists() {
            return Err(Error::request(format!("{} does not exist", folder.display())));
        }
        self.open_with(folder, caller, true)
    }

    fn open_with(&self, path: &Path, caller: Caller, is_asked: bool) -> Result<Repo> {
        let root = postil_git::find_root(path)?;
        let git = Repository::open(&root)?;
        let read_head = || {
            let reader = git.reader(if caller == Caller::Hook { Fetch::Never } else { Fetch::IfPromised });
            let head = git.head()?.map(|id| reader.header(id)).transpose()?;
            postil_git::Result::Ok((reader, head))
        };
        let mut warnings = Vec::new();
        // The first read checks a pack's whole index, which takes as long as opening the journal.
        let (head, registered) = std::thread::scope(|scope| {
            let head = scope.spawn(read_head);
            let registered = self.registered(&git, caller, is_asked, &mut warnings);
            (head.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), registered)
        });
        let ((settings, journal, registration), (reader, head)) = (registered?, head?);
        Ok(Repo {
            engine: self.clone(),
            folder: root,
            caller,
            git,
            reader,
            journal,
            registration,
            settings,
            head,
            replay_index: None,
            lazy: Lazy::default(),
            deadline: Cell::new(None),
            warnings: Warnings(warnings.into()),
        })
    }

    fn registered(
        &self,
        git: &Repository,
        caller: Caller,
        is_asked: bool,
        warnings: &mut Vec<String>,
    ) -> Result<(Settings, Journal, Registration)> {
        let root = git.root();
        let settings = if caller == Caller::Hook {
            self.hook_settings(Some(root))
        } else {
            self.settings(Some(root), warnings)
        }?;
        let journal = self.journal(caller)?;
        let is_too_wide = self.is_too_wide(root);
        let may_add = if is_asked {
            caller == Caller::Person || !is_too_wide
        } else {
            settings.auto_add && !is_too_wide
        };
        let mut registration = identity::identify(self, &journal, git, may_add)?;
        if registration.is_removed {
            if !may_add || (caller == Caller::Hook && !is_asked) {
                return Err(Error::NotRegistered(root.to_owned()));
            }
            registration.is_removed = false;
            journal.register(&registration)?;
        }
        Ok((settings, journal, registration))
    }
}

impl Repo {
    pub fn id(&self) -> &str {
        &self.registration.id
    }

    pub fn root(&self) -> &Path {
        self.git.root()
    }

    pub fn hooks_folder(&self) -> Result<PathBuf> {
        Ok(self.git.hooks_folder()?)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn head_id(&self) -> Option<Oid> {
        self.head.as_ref().map(|head| head.id)
    }

    pub(crate) fn head(&self) -> Result<&CommitHeader> {
        self.head.as_ref().ok_or_else(|| Error::NoCommits(self.root().to_owned()))
    }

    pub(crate) fn mailmap(&self) -> &Mailmap {
        self.lazy.mailmap.get_or_init(|| self.git.mailmap())
    }

    /// Long work gives up, with a partial answer, once this much time has passed.
    pub fn limit_time(&self, budget: Duration) {
        self.deadline.set(Some(Instant::now() + budget));
    }

    pub(crate) fn is_out_of_time(&self) -> bool {
        self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn warn(&self, warning: String) {
        self.warnings.add(warning);
    }

    /// What went wrong without stopping the answer.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.0.take()
    }

    /// Turns an object that git lacks into a warning and `None`.
    pub(crate) fn tolerate<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(Error::Git(error @ (postil_git::Error::Missing(_) | postil_git::Error::Damaged(_)))) => {
                self.warn(format!("{error}, and was skipped"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// For an answer that draws on the code index too.
    pub(crate) fn code_coverage(&self) -> Result<Coverage> {
        if self.has_current_code()? {
            self.coverage()
        } else {
            Ok(Coverage::lacking("code is still being indexed"))
        }
    }

    pub fn coverage(&self) -> Result<Coverage> {
        Ok(if !self.git.shallow_boundary().is_empty() {
            Coverage::lacking("this is a shallow clone; `git fetch --unshallow` brings the rest")
        } else if self.synced_head()? != self.head_id() {
            Coverage::lacking("history is still being indexed")
        } else {
            Coverage::default()
        })
    }
}

/// `OnceCell::get_or_try_init`, until that is stable.
pub(crate) fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
