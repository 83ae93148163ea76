//! What one process shares between its requests: open buffers, parsed files and prepared history.

use super::storage::{StandIn, Storage};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use dashmap::DashMap;
use postil_git::{Oid, RepoPath};
use postil_memory::{DataFolder, Journal};
use postil_syntax::Source;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::caller::Caller;
use crate::base::{
    Error, ForgeReader, ForgeSite, Limits, Llm, Model, Result, RevertSite, Setting, Settings,
    SettingsSources, Trace,
};

/// Tokens and symbols take about ten times the text that they come from.
const MAX_CACHED_SOURCE_BYTES: usize = 3 << 20;

pub struct Options {
    pub data_folder: PathBuf,
    pub settings: SettingsSources,
    /// Never registered unasked, even if it is a repository.
    pub user_home: Option<PathBuf>,
    /// A command that prints [`unpack_text`] of its input, or the cause with exit status 1.
    pub unpacker: Vec<std::ffi::OsString>,
    /// Called only once the user's settings name a provider.
    pub connect: fn(&Llm) -> Result<Box<dyn Model>>,
    /// Called only by `forge fetch`, or once that has been run. The flag says that nobody is waiting.
    pub connect_forge: fn(&ForgeSite, bool) -> Result<Box<dyn ForgeReader>>,
}

/// Clones are handles to the same engine, and each may have limits of its own.
#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    pub(crate) limits: Limits,
    pub(crate) storage: Storage,
}

/// The history of every line of an open file, after the HEAD and the shallow boundary's size that it holds for.
type Prepared = (Oid, usize, Arc<Trace>);

/// What was tried and reverted in an open file, after the HEAD that it holds for.
type RevertSites = (Oid, Arc<Vec<RevertSite>>);

/// The commits that no remote has, after the HEAD and the time at which git was asked.
type Unpushed = (Option<Oid>, Instant, Arc<FxHashSet<Oid>>);

struct Shared {
    data: DataFolder,
    options: Options,
    stand_in: StandIn,
    buffers: DashMap<PathBuf, Arc<str>>,
    traces: DashMap<PathBuf, Prepared>,
    revert_sites: DashMap<PathBuf, RevertSites>,
    unpushed: DashMap<PathBuf, Unpushed>,
    /// An editor's folders, for the agents that it co-hosts.
    workspace: Mutex<Vec<PathBuf>>,
    sources: Mutex<FxHashMap<u64, Arc<Source>>>,
    last_request: Mutex<Option<Instant>>,
    /// A root has a thread at work on it for as long as its token lives.
    idle_work: Mutex<FxHashMap<PathBuf, Weak<()>>>,
}

/// A cache is still sound after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Engine {
    /// Touches no file.
    pub fn new(options: Options) -> Self {
        let data = DataFolder::at(options.data_folder.clone());
        let shared = Arc::new(Shared {
            data,
            options,
            stand_in: StandIn::default(),
            buffers: DashMap::default(),
            traces: DashMap::default(),
            revert_sites: DashMap::default(),
            unpushed: DashMap::default(),
            workspace: Mutex::default(),
            sources: Mutex::default(),
            last_request: Mutex::default(),
            idle_work: Mutex::default(),
        });
        Self { shared, limits: Limits::default(), storage: Storage::default() }
    }

    /// A handle whose requests keep to some limits.
    pub fn with_limits(&self, limits: Limits) -> Self {
        Self { limits, ..self.clone() }
    }

    /// A handle that can still judge guards and locks when the settings or the data folder are broken.
    pub fn without_storage(&self) -> Self {
        Self { storage: Storage::Nothing, ..self.clone() }
    }

    pub fn data(&self) -> &DataFolder {
        &self.shared.data
    }

    pub(crate) fn options(&self) -> &Options {
        &self.shared.options
    }

    pub(crate) fn settings(&self, worktree: Option<&Path>, warnings: &mut Vec<String>) -> Result<Settings> {
        match self.storage {
            Storage::DataFolder => self.options().settings.load(worktree, warnings),
            Storage::Nothing => Ok(self.options().settings.load_what_is_sound(worktree)),
        }
    }

    pub fn user_settings(&self) -> Result<Settings> {
        self.settings(None, &mut Vec::new())
    }

    pub(crate) fn settings_for(
        &self,
        caller: Caller,
        worktree: Option<&Path>,
        warnings: &mut Vec<String>,
    ) -> Result<Settings> {
        match self.settings(worktree, warnings) {
            Err(error) if !caller.policy().is_attended => {
                let mut own = self.user_settings()?;
                own.locks = self.options().settings.load_what_is_sound(worktree).locks;
                self.data().log_fault("hook", &error.explain());
                warnings.push(error.explain());
                Ok(own)
            }
            outcome => outcome,
        }
    }

    pub fn list_settings(
        &self,
        folder: &Path,
        only: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Setting>> {
        self.options().settings.list(postil_git::find_root(folder).ok().as_deref(), only, warnings)
    }

    /// For the user, or for the repository around `project`. Returns the file.
    pub fn change_setting(&self, project: Option<&Path>, key: &str, text: Option<&str>) -> Result<PathBuf> {
        let (root, _lock) = (project.map(postil_git::find_root).transpose()?, self.data().lock()?);
        self.options().settings.change(root.as_deref(), key, text)
    }

    /// The data folder, or where it cannot be written, one with a temporary copy of the database at `file`.
    /// A hook has no time for copying.
    pub(crate) fn home_of(&self, file: &Path, caller: Caller) -> Result<DataFolder> {
        if !caller.policy().has_time || self.data().is_writable() {
            return Ok(self.data().clone());
        }
        self.data().create()?;
        self.shared.stand_in.holding(self.data(), file)
    }

    pub(crate) fn journal(&self, caller: Caller) -> Result<Journal> {
        if self.storage == Storage::Nothing {
            return Ok(Journal::in_memory()?);
        }
        let home = self.home_of(&self.data().journal(), caller)?;
        let journal = Journal::open(&home, caller.policy().journal_timeout)?;
        if !caller.policy().has_time {
            journal.leave_log(&home);
        }
        Ok(journal)
    }

    /// Fails unless what is written to the journal now will last.
    pub(crate) fn check_writable(&self) -> Result<()> {
        let refusal = || {
            Error::with_hint(
                format!("cannot write in the data folder {}", self.data().path().display()),
                "check that it is writable and its disk not full, or set POSTIL_HOME to another",
            )
        };
        if self.data().is_writable() { Ok(()) } else { Err(refusal()) }
    }

    pub(crate) fn user_home(&self) -> Option<&Path> {
        self.shared.options.user_home.as_deref().filter(|home| home.parent().is_some())
    }

    pub(crate) fn has_home_path(&self, line: &str) -> bool {
        let is_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        self.user_home().map(Path::to_string_lossy).is_some_and(|home| {
            // A home such as `/root` is also a word in many other paths.
            let ends_well = |rest: &str| {
                if home.matches(['/', '\\']).count() > 1 {
                    !rest.starts_with(is_name)
                } else {
                    rest.starts_with('/')
                }
            };
            line.match_indices(&*home).any(|(at, _)| {
                !line[..at].ends_with(|c| is_name(c) || c == '.') && ends_well(&line[at + home.len()..])
            })
        })
    }

    /// The file system's root or the user's home: too much to take in unasked.
    pub(crate) fn is_too_wide(&self, folder: &Path) -> bool {
        let home = self.shared.options.user_home.as_deref().map(real_path);
        folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
    }

    /// A path that no shell has seen, so its `~` is still there.
    pub fn expand_home(&self, folder: &Path, typed: &str) -> PathBuf {
        let in_home = Path::new(typed).strip_prefix("~").ok().zip(self.shared.options.user_home.as_ref());
        in_home.map_or_else(|| folder.join(typed), |(rest, home)| home.join(rest))
    }

    /// Whether a folder lies in a repository that we would take in unasked.
    pub fn is_project(&self, folder: &Path) -> bool {
        postil_git::find_root(folder).is_ok_and(|root| !self.is_too_wide(&root))
    }

    pub(crate) fn note_request(&self) {
        *lock(&self.shared.last_request) = Some(Instant::now());
    }

    pub(crate) fn idle_for(&self) -> Duration {
        lock(&self.shared.last_request).map_or(Duration::MAX, |last| last.elapsed())
    }

    /// `None` if a thread is already at work on this root.
    pub(crate) fn claim_idle_work(&self, root: &Path) -> Option<Arc<()>> {
        let (mut claims, token) = (lock(&self.shared.idle_work), Arc::new(()));
        let claim = claims.entry(root.to_owned()).or_default();
        (claim.strong_count() == 0).then(|| *claim = Arc::downgrade(&token)).map(|()| token)
    }

    /// Answers follow an editor's text, saved or not, until the file is closed.
    pub fn set_buffer(&self, file: &Path, text: Arc<str>) {
        self.shared.buffers.insert(real_path(file), text);
    }

    pub fn close_buffer(&self, file: &Path) {
        let file = real_path(file);
        self.shared.buffers.remove(&file);
        self.shared.traces.remove(&file);
        self.shared.revert_sites.remove(&file);
    }

    pub(crate) fn buffer(&self, file: &Path) -> Option<Arc<str>> {
        self.shared.buffers.get(file).map(|text| Arc::clone(&text))
    }

    pub(crate) fn buffered_paths(&self, root: &Path) -> Vec<RepoPath> {
        self.shared
            .buffers
            .iter()
            .filter_map(|entry| RepoPath::from_relative(entry.key().strip_prefix(root).ok()?))
            .collect()
    }

    pub(crate) fn trace(&self, file: &Path, head: Oid, boundary: usize) -> Option<Arc<Trace>> {
        self.shared
            .traces
            .get(file)
            .filter(|held| (held.0, held.1) == (head, boundary))
            .map(|held| Arc::clone(&held.2))
    }

    pub(crate) fn keep_trace(&self, file: PathBuf, head: Oid, boundary: usize, trace: Trace) {
        self.shared.traces.insert(file, (head, boundary, Arc::new(trace)));
    }

    pub(crate) fn revert_sites(&self, file: &Path, head: Oid) -> Option<Arc<Vec<RevertSite>>> {
        self.shared.revert_sites.get(file).filter(|held| held.0 == head).map(|held| Arc::clone(&held.1))
    }

    pub(crate) fn keep_revert_sites(&self, file: PathBuf, head: Oid, revert_sites: Vec<RevertSite>) {
        self.shared.revert_sites.insert(file, (head, Arc::new(revert_sites)));
    }

    /// Asking git takes as long as a hover, so its answer stands for a while.
    pub(super) fn unpushed(
        &self,
        root: &Path,
        head: Option<Oid>,
        ask: impl FnOnce() -> FxHashSet<Oid>,
    ) -> Arc<FxHashSet<Oid>> {
        const KEEP: Duration = Duration::from_secs(10);
        let kept = self
            .shared
            .unpushed
            .get(root)
            .filter(|held| held.0 == head && held.1.elapsed() < KEEP)
            .map(|held| Arc::clone(&held.2));
        kept.unwrap_or_else(|| {
            let commits = Arc::new(ask());
            self.shared.unpushed.insert(root.to_owned(), (head, Instant::now(), Arc::clone(&commits)));
            commits
        })
    }

    pub fn workspace(&self) -> Vec<PathBuf> {
        lock(&self.shared.workspace).clone()
    }

    pub fn set_workspace(&self, folders: Vec<PathBuf>) {
        *lock(&self.shared.workspace) = folders;
    }

    /// The same text gives the same value, so that it is parsed once.
    pub(crate) fn source(&self, path: &RepoPath, bytes: Vec<u8>) -> Arc<Source> {
        let key = xxh3_64_with_seed(&bytes, xxh3_64(path.file_name()));
        let mut sources = lock(&self.shared.sources);
        if !sources.contains_key(&key)
            && sources.values().map(|source| source.bytes().len()).sum::<usize>() > MAX_CACHED_SOURCE_BYTES
        {
            sources.clear();
        }
        Arc::clone(sources.entry(key).or_insert_with(|| Arc::new(Source::new(path.file_name(), bytes))))
    }
}

/// With links resolved, as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolved = |existing: &Path| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}
