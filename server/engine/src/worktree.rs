//! One request's view of one worktree: git, HEAD, the files and unsaved buffers, the journal and the settings.
//!
//! `engine` holds what outlives a request. `versions` reads files, `target` reads what a person typed, and `identity`
//! tells which repository this is. Nothing here needs the index.

mod caller;
mod engine;
mod identity;
mod reattach;
mod storage;
mod target;
mod uncommitted;
mod unpack;
mod versions;

use rustc_hash::FxHashSet;
use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use postil_git::{CommitHeader, Filters, Mailmap, Oid, Reader, RepoPath, Repository};
use postil_memory::{Journal, Registration};

pub use self::caller::Caller;
pub use self::engine::{Engine, Options, real_path};
pub use self::identity::Known;
pub(crate) use self::storage::Storage;
pub use self::target::{Location, Part, Target};
pub(crate) use self::unpack::MAX_PACKED_BYTES;
pub(crate) use self::versions::{MAX_FILE_BYTES, Version};
use crate::base::forge::Remote;
use crate::base::{Error, Result, Settings};

/// Cheap to open, and meant to be dropped after a request: HEAD and the settings are read once.
pub struct Worktree {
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
    pub(crate) warnings: Warnings,
    /// Set for a view of the past, which has nothing but `head` and its history.
    pub(crate) is_past: bool,
    deadline: Option<Instant>,
    filters: Filters,
    mailmap: OnceCell<Mailmap>,
    uncommitted: OnceCell<Vec<RepoPath>>,
    running_status: Cell<Option<JoinHandle<postil_git::Result<postil_git::Status>>>>,
    head_paths: OnceCell<Vec<RepoPath>>,
    left_out: OnceCell<Vec<RepoPath>>,
    unpushed: OnceCell<Arc<FxHashSet<Oid>>>,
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

impl Worktree {
    /// Opens the repository around a file or folder. It is registered if `is_asked`, or if the settings allow.
    pub(crate) fn open(engine: &Engine, path: &Path, caller: Caller, is_asked: bool) -> Result<Self> {
        Self::of(engine, Repository::open(&postil_git::find_root(path)?)?, caller, is_asked)
    }

    pub(crate) fn of(engine: &Engine, git: Repository, caller: Caller, is_asked: bool) -> Result<Self> {
        let read_head = || {
            let reader = git.reader(caller.policy().fetch);
            let head = git.head()?.map(|id| reader.header(id)).transpose()?;
            postil_git::Result::Ok((reader, head))
        };
        let mut warnings = Vec::new();
        // The first read checks a pack's whole index, which takes as long as opening the journal.
        let (head, registered) = std::thread::scope(|scope| {
            let head = scope.spawn(read_head);
            let registered = registered(engine, &git, caller, is_asked, &mut warnings);
            (head.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), registered)
        });
        let ((settings, journal, registration), (reader, head)) = (registered?, head?);
        Ok(Self {
            engine: engine.clone(),
            folder: git.root().to_owned(),
            caller,
            git,
            reader,
            journal,
            registration,
            settings,
            head,
            warnings: Warnings(warnings.into()),
            is_past: false,
            deadline: engine.limits.timeout.map(|timeout| Instant::now() + timeout),
            filters: Filters::default(),
            mailmap: OnceCell::new(),
            uncommitted: OnceCell::new(),
            running_status: Cell::default(),
            head_paths: OnceCell::new(),
            left_out: OnceCell::new(),
            unpushed: OnceCell::new(),
        })
    }

    /// The worktree as it was with nothing but `commit` checked out.
    pub(crate) fn at(self, commit: CommitHeader) -> Self {
        Self { head: Some(commit), is_past: true, ..self }
    }

    /// The commits whose history belongs in the index, sorted.
    pub(crate) fn tips(&self) -> Result<Vec<Oid>> {
        let (head, mut tips) = (self.head()?.id, if self.is_past { Vec::new() } else { self.git.tips()? });
        // HEAD may have moved since we opened the repository.
        if let Err(at) = tips.binary_search(&head) {
            tips.insert(at, head);
        }
        Ok(tips)
    }

    /// How the journal and the index name this worktree.
    pub(crate) fn worktree_key(&self) -> String {
        self.root().to_string_lossy().into_owned()
    }

    pub fn id(&self) -> &str {
        &self.registration.id
    }

    pub fn root(&self) -> &Path {
        self.git.root()
    }

    /// The git directory that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        self.git.common_dir()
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
        self.mailmap.get_or_init(|| self.git.mailmap())
    }

    /// The remote's URLs with their real hosts. A hook shows no links, and does not ask `ssh`.
    pub(crate) fn remotes(&self) -> impl Iterator<Item = Remote> {
        let resolve = |host: &str| match self.caller.policy().has_time {
            true => postil_git::ssh_host(host, self.engine.user_home()),
            false => host.to_owned(),
        };
        self.git.remote_urls().iter().filter_map(move |url| Some(Remote::parse(url)?.resolved(resolve)))
    }

    /// False if a link to the commit would be dead. A hook shows no links, and does not ask.
    pub(crate) fn is_pushed(&self, commit: Oid) -> bool {
        let ask = || self.git.unpushed().unwrap_or_default().into_iter().collect();
        !self.caller.policy().has_time
            || !self
                .unpushed
                .get_or_init(|| self.engine.unpushed(self.root(), self.head_id(), ask))
                .contains(&commit)
    }

    /// Long work then gives up with a partial answer, which must not be remembered.
    pub(crate) fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.engine.limits.check().is_err()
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
}

fn registered(
    engine: &Engine,
    git: &Repository,
    caller: Caller,
    is_asked: bool,
    warnings: &mut Vec<String>,
) -> Result<(Settings, Journal, Registration)> {
    let root = git.root();
    let settings = engine.settings_for(caller, Some(root), warnings)?;
    let journal = engine.journal(caller)?;
    if engine.storage == Storage::Nothing {
        return Ok((settings, journal, identity::unregistered(git)));
    }
    if caller.policy().has_time && !engine.data().is_writable() {
        let folder = engine.data().path().display();
        warnings
            .push(format!("{folder} is read-only or full, so this is answered from a temporary copy of it"));
    }
    let is_too_wide = engine.is_too_wide(root);
    let may_add =
        if is_asked { caller == Caller::Person || !is_too_wide } else { settings.auto_add && !is_too_wide };
    let mut registration = identity::identify(engine, &journal, git, may_add.then_some(caller))?;
    if registration.is_removed {
        if !may_add || !(is_asked || caller.policy().is_attended) {
            return Err(Error::NotRegistered(root.to_owned()));
        }
        registration.is_removed = false;
        journal.register(&registration)?;
    }
    Ok((settings, journal, registration))
}

/// `OnceCell::get_or_try_init`, until that is stable.
pub(crate) fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
