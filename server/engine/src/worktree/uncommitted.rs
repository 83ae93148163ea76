//! Which files differ from a commit.

use std::collections::BTreeMap;

use postil_git::{Oid, RepoPath, Status};
use postil_memory::files;

use super::{Version, Worktree, once};
use crate::base::{Result, text};

/// More untracked files than this are no one's work in progress, but a build that git should ignore.
const MAX_UNTRACKED: usize = 2000;
/// How many of them count then.
const KEPT_UNTRACKED: usize = 300;

impl Worktree {
    /// Lets git look for [`Self::uncommitted_paths`] while other work goes on.
    pub(crate) fn start_status(&self) {
        if !self.is_past && self.uncommitted.get().is_none() {
            let running =
                self.running_status.take().unwrap_or_else(|| std::thread::spawn(self.git.status_job()));
            self.running_status.set(Some(running));
        }
    }

    /// Sorted.
    pub(crate) fn uncommitted_paths(&self) -> Result<&[RepoPath]> {
        let ask = || {
            let started = self.running_status.take().and_then(|thread| thread.join().ok());
            let Status { mut tracked, untracked } = started.unwrap_or_else(self.git.status_job())?;
            tracked.extend(if untracked.len() > MAX_UNTRACKED {
                self.thinned(untracked)?
            } else {
                untracked
            });
            tracked.sort();
            tracked.dedup();
            Ok(tracked)
        };
        Ok(once(&self.uncommitted, || if self.is_past { Ok(Vec::new()) } else { ask() })?)
    }

    /// Without the folders that hold the most, so that a new source file beside a build still counts.
    fn thinned(&self, untracked: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
        let (total, mut by_folder) = (untracked.len(), BTreeMap::<RepoPath, Vec<RepoPath>>::new());
        for files in untracked.chunk_by(|a, b| a.parent() == b.parent()) {
            by_folder.entry(self.outermost_new(files[0].parent())?).or_default().extend_from_slice(files);
        }
        let (mut folders, mut kept) = (Vec::from_iter(by_folder), Vec::new());
        folders.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
        while let Some((_, files)) = folders.pop_if(|(_, files)| kept.len() + files.len() <= KEPT_UNTRACKED) {
            kept.extend(files);
        }
        let names: Vec<String> = folders.iter().map(|(folder, _)| format!("{folder}/")).collect();
        self.warn(format!(
            "{} in {} were passed over; have git ignore them, or `git add` those that count",
            text::count(total - kept.len(), "untracked file"),
            text::some(&names, 3)
        ));
        Ok(kept)
    }

    /// The folder itself if HEAD has it, and otherwise the outermost around it that HEAD lacks.
    fn outermost_new(&self, folder: RepoPath) -> Result<RepoPath> {
        let mut outer = RepoPath::default();
        for part in folder.parts() {
            outer = outer.join(part);
            if self
                .head
                .as_ref()
                .map(|head| self.reader.entry(head.tree, &outer))
                .transpose()?
                .flatten()
                .is_none()
            {
                break;
            }
        }
        Ok(outer)
    }

    /// Whether an editor has another text than the disk.
    pub(crate) fn is_unsaved(&self, path: &RepoPath) -> bool {
        let file = path.on_disk(self.root());
        let differs = |text: &str| Some(text.replace("\r\n", "\n")) != files::read_text(&file).ok().flatten();
        self.engine.buffer(&file).as_deref().is_some_and(differs)
    }

    /// Every path that may differ between a tree and a version.
    pub(crate) fn changed_paths(&self, from: Oid, to: Version) -> Result<Vec<RepoPath>> {
        let tree = self.tree_of(to).or(self.head.as_ref().map(|head| head.tree));
        let mut paths: Vec<RepoPath> =
            self.reader.diff(Some(from), tree)?.into_iter().map(|change| change.path).collect();
        if to == Version::Working {
            paths.extend_from_slice(self.uncommitted_paths()?);
            paths.extend(
                self.engine.buffered_paths(self.root()).into_iter().filter(|path| self.is_unsaved(path)),
            );
            paths.sort();
            paths.dedup();
        }
        Ok(paths)
    }
}
