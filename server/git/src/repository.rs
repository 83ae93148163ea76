use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::packs::Packs;
use crate::program::git;
use crate::{Error, Fetch, Mailmap, Oid, Reader, Result};

/// One worktree of a repository, or a bare repository. Cheap to clone and safe to share between threads.
#[derive(Clone)]
pub struct Repository {
    pub(crate) inner: gix::ThreadSafeRepository,
    packs: Arc<OnceLock<Arc<Packs>>>,
    root: PathBuf,
    common_dir: PathBuf,
    has_worktree: bool,
    /// gix opens these repositories but lists their refs wrongly.
    pub(crate) uses_reftable: bool,
    is_partial: bool,
    pub(crate) is_sparse: bool,
    pub(crate) remote_urls: Vec<String>,
    pub(crate) user_attributes: Option<PathBuf>,
}

impl Repository {
    /// Opens the repository at a root given by [`crate::find_root`].
    pub fn open(root: &Path) -> Result<Self> {
        let options = gix::open::Options::default().config_overrides(["core.deltaBaseCacheLimit=32m"]);
        let chosen = crate::discover::chosen_git_dir(root);
        let inner =
            gix::ThreadSafeRepository::open_opts(chosen.unwrap_or(root), options).map_err(Error::read)?;
        let local = inner.to_thread_local();
        // Whether `safe.directory` covers it is for git to say.
        if local.git_dir_trust() != gix::sec::Trust::Full && git(root, &["rev-parse", "--git-dir"]).is_err() {
            return Err(Error::Untrusted(root.to_owned()));
        }
        let common_dir = dunce::canonicalize(local.common_dir()).map_err(Error::read)?;
        let config = local.config_snapshot();
        let is_promisor = |remote| config.boolean(format!("remote.{remote}.promisor").as_str()) == Some(true);
        let names = local.remote_names();
        let usual_attributes =
            || gix::path::env::xdg_config("attributes", &mut |name| gix::path::env::var(name));
        Ok(Self {
            remote_urls: crate::remote::remote_urls(&local),
            user_attributes: config
                .trusted_path("core.attributesFile")
                .ok()
                .flatten()
                .or_else(usual_attributes),
            has_worktree: local.workdir().is_some() || chosen.is_some(),
            uses_reftable: config.string("extensions.refStorage").is_some_and(|value| value == "reftable"),
            is_partial: config.string("extensions.partialClone").is_some() || names.iter().any(is_promisor),
            is_sparse: config.boolean("core.sparseCheckout") == Some(true),
            root: root.to_owned(),
            common_dir,
            packs: Arc::default(),
            inner,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn has_worktree(&self) -> bool {
        self.has_worktree
    }

    /// The git directory that all worktrees of this repository share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Whether objects may be absent because the clone was made with `--filter`.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// A handle for reading objects on one thread.
    pub fn reader(&self, fetch: Fetch) -> Reader {
        let fetch_in = (self.is_partial && fetch == Fetch::IfPromised).then(|| self.root.clone());
        let packs = self.packs.get_or_init(|| Arc::new(Packs::of(&self.inner.objects)));
        Reader::new(self.inner.to_thread_local(), Arc::clone(packs), self.shallow_boundary(), fetch_in)
    }

    /// The commits whose parents a shallow clone lacks.
    pub fn shallow_boundary(&self) -> FxHashSet<Oid> {
        let listed = std::fs::read(self.common_dir.join("shallow")).unwrap_or_default();
        listed.lines().filter_map(Oid::from_hex).collect()
    }

    /// What gives commits other parents than they name: a shallow clone's boundary, and each `git replace`.
    pub fn grafts(&self) -> Vec<Oid> {
        let replaced = self.inner.objects.replacements().flat_map(|(old, new)| [Oid(old), Oid(new)]);
        let mut all: Vec<Oid> = self.shallow_boundary().into_iter().chain(replaced).collect();
        all.sort();
        all
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.inner.to_thread_local().config_snapshot().string(key).map(|value| value.to_string())
    }

    /// The files of a setting that git reads as a list of paths: every value, with `~` expanded. An empty one clears it.
    pub fn config_paths(&self, key: &str) -> Vec<PathBuf> {
        let listed = self
            .config(key)
            .and_then(|_| git(&self.root, &["config", "--path", "--null", "--get-all", key]).ok());
        let listed = listed.unwrap_or_default();
        let values: Vec<&[u8]> =
            listed.strip_suffix(b"\0").unwrap_or_default().split(|&byte| byte == 0).collect();
        let since_cleared = values.rsplit(|value| value.is_empty()).next().unwrap_or_default();
        since_cleared.iter().map(|value| self.root.join(value.to_path_lossy())).collect()
    }

    pub fn mailmap(&self) -> Mailmap {
        Mailmap(self.inner.to_thread_local().open_mailmap())
    }
}
