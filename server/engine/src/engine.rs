use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use postil_git::{Oid, RepoPath};
use postil_memory::{DataFolder, Journal};
use postil_syntax::Source;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::check::Scar;
use crate::why::Trace;
use crate::{Result, Settings, SettingsSources};

/// Tokens and symbols take about ten times the text that they come from.
const MAX_CACHED_SOURCE_BYTES: usize = 3 << 20;

pub struct Options {
    pub data_folder: PathBuf,
    pub settings: SettingsSources,
    /// Never registered unasked, even if it is a repository.
    pub user_home: Option<PathBuf>,
    /// A command that prints [`crate::unpack_text`] of its input, or the cause with exit status 1.
    pub unpacker: Vec<std::ffi::OsString>,
    /// Called only once the user's settings name a provider.
    pub connect: fn(&crate::Llm) -> Result<Box<dyn crate::Model>>,
}

/// Who is asking, which decides what they see, how long they wait and whose name a note bears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Person,
    Agent,
    /// An agent's hook: it sees what the agent sees, but cannot wait.
    Hook,
}

/// What one process shares between its requests. Clones are handles to the same engine.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

/// The history of every line of an open file, after the HEAD and the shallow boundary's size that it holds for.
type Prepared = (Oid, usize, Arc<Trace>);

/// What was tried and reverted in an open file, after the HEAD that it holds for.
type Scars = (Oid, Arc<Vec<Scar>>);

struct Shared {
    data: DataFolder,
    options: Options,
    buffers: Mutex<FxHashMap<PathBuf, Arc<str>>>,
    traces: Mutex<FxHashMap<PathBuf, Prepared>>,
    scars: Mutex<FxHashMap<PathBuf, Scars>>,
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
        Self(Arc::new(Shared {
            data,
            options,
            buffers: Mutex::default(),
            traces: Mutex::default(),
            scars: Mutex::default(),
            workspace: Mutex::default(),
            sources: Mutex::default(),
            last_request: Mutex::default(),
            idle_work: Mutex::default(),
        }))
    }

    pub fn data(&self) -> &DataFolder {
        &self.0.data
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn settings(&self, worktree: Option<&Path>, warnings: &mut Vec<String>) -> Result<Settings> {
        self.0.options.settings.load(worktree, warnings)
    }

    /// A repository's broken settings must not switch off the guards and locks of a hook that nobody watches.
    pub(crate) fn hook_settings(&self, worktree: Option<&Path>) -> Result<Settings> {
        self.settings(worktree, &mut Vec::new()).or_else(|error| {
            let own = self.settings(None, &mut Vec::new())?;
            self.data().log_fault("hook", &error.explain());
            Ok(own)
        })
    }

    pub(crate) fn journal(&self, caller: Caller) -> Result<Journal> {
        let patience = Duration::from_millis(if caller == Caller::Hook { 300 } else { 15_000 });
        let journal = Journal::open(self.data(), patience)?;
        if caller == Caller::Hook {
            journal.leave_log(self.data());
        }
        Ok(journal)
    }

    pub(crate) fn user_home(&self) -> Option<&Path> {
        self.0.options.user_home.as_deref().filter(|home| home.parent().is_some())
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
        let home = self.0.options.user_home.as_deref().map(real_path);
        folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
    }

    /// A path that no shell has seen, so its `~` is still there.
    pub fn expand_home(&self, folder: &Path, typed: &str) -> PathBuf {
        let in_home = Path::new(typed).strip_prefix("~").ok().zip(self.0.options.user_home.as_ref());
        in_home.map_or_else(|| folder.join(typed), |(rest, home)| home.join(rest))
    }

    /// Whether a folder lies in a repository that we would take in unasked.
    pub fn is_project(&self, folder: &Path) -> bool {
        postil_git::find_root(folder).is_ok_and(|root| !self.is_too_wide(&root))
    }

    pub(crate) fn note_request(&self) {
        *lock(&self.0.last_request) = Some(Instant::now());
    }

    pub(crate) fn idle_for(&self) -> Duration {
        lock(&self.0.last_request).map_or(Duration::MAX, |last| last.elapsed())
    }

    /// `None` if a thread is already at work on this root.
    pub(crate) fn claim_idle_work(&self, root: &Path) -> Option<Arc<()>> {
        let (mut claims, token) = (lock(&self.0.idle_work), Arc::new(()));
        let claim = claims.entry(root.to_owned()).or_default();
        (claim.strong_count() == 0).then(|| *claim = Arc::downgrade(&token)).map(|()| token)
    }

    /// Answers follow an editor's text, saved or not, until the file is closed.
    pub fn set_buffer(&self, file: &Path, text: Arc<str>) {
        lock(&self.0.buffers).insert(real_path(file), text);
    }

    pub fn close_buffer(&self, file: &Path) {
        let file = real_path(file);
        lock(&self.0.buffers).remove(&file);
        lock(&self.0.traces).remove(&file);
        lock(&self.0.scars).remove(&file);
    }

    pub(crate) fn buffer(&self, file: &Path) -> Option<Arc<str>> {
        lock(&self.0.buffers).get(file).cloned()
    }

    pub(crate) fn buffered_paths(&self, root: &Path) -> Vec<RepoPath> {
        lock(&self.0.buffers)
            .keys()
            .filter_map(|file| RepoPath::from_relative(file.strip_prefix(root).ok()?))
            .collect()
    }

    pub(crate) fn trace(&self, file: &Path, head: Oid, boundary: usize) -> Option<Arc<Trace>> {
        let traces = lock(&self.0.traces);
        traces.get(file).filter(|held| (held.0, held.1) == (head, boundary)).map(|held| Arc::clone(&held.2))
    }

    pub(crate) fn keep_trace(&self, file: PathBuf, head: Oid, boundary: usize, trace: Trace) {
        lock(&self.0.traces).insert(file, (head, boundary, Arc::new(trace)));
    }

    pub(crate) fn scars(&self, file: &Path, head: Oid) -> Option<Arc<Vec<Scar>>> {
        lock(&self.0.scars).get(file).filter(|held| held.0 == head).map(|held| Arc::clone(&held.1))
    }

    pub(crate) fn keep_scars(&self, file: PathBuf, head: Oid, scars: Vec<Scar>) {
        lock(&self.0.scars).insert(file, (head, Arc::new(scars)));
    }

    pub fn workspace(&self) -> Vec<PathBuf> {
        lock(&self.0.workspace).clone()
    }

    pub fn set_workspace(&self, folders: Vec<PathBuf>) {
        *lock(&self.0.workspace) = folders;
    }

    /// The same text gives the same value, so that it is parsed once.
    pub(crate) fn source(&self, path: &RepoPath, bytes: Vec<u8>) -> Arc<Source> {
        let key = xxh3_64_with_seed(&bytes, xxh3_64(path.file_name()));
        let mut sources = lock(&self.0.sources);
        if !sources.contains_key(&key)
            && sources.values().map(|source| source.bytes().len()).sum::<usize>() > MAX_CACHED_SOURCE_BYTES
        {
            sources.clear();
        }
        Arc::clone(sources.entry(key).or_insert_with(|| Arc::new(Source::new(path.file_name(), bytes))))
    }
}

/// With links resolved, as far as the path exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let resolved = |existing: &Path| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}
