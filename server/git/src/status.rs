use crate::program::{git, run};
use crate::{Oid, RepoPath, Repository, Result};
use bstr::ByteSlice;

impl Repository {
    /// `index` is the one that a commit in progress stages into, which git names to its hooks.
    ///
    /// Each staged file with its blob, which is `None` for one that is deleted or no regular file.
    pub fn staged(&self, index: Option<&std::path::Path>) -> Result<Vec<(RepoPath, Option<Oid>)>> {
        let args = [
            "diff",
            "--cached",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=all",
        ];
        let index = index.map(|file| ("GIT_INDEX_FILE", file.as_os_str()));
        let listing = run(self.root(), &args, &[], index.as_slice())?;
        let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
        let entry = |[about, path]: &[&[u8]; 2]| {
            let about: Vec<&[u8]> = about.split(|&byte| byte == b' ').collect();
            (
                RepoPath::from_bytes(*path),
                about.get(3).filter(|_| about[1].starts_with(b"100")).and_then(Oid::from_hex),
            )
        };
        Ok(fields.as_chunks().0.iter().map(entry).collect())
    }

    /// The files at or below a path that a sparse checkout keeps off the disk, sorted.
    pub fn left_out(&self, below: &RepoPath) -> Result<Vec<RepoPath>> {
        if !self.is_sparse {
            return Ok(Vec::new());
        }
        let listing = git(
            self.root(),
            &["ls-files", "-t", "-z", "--", &format!(":(top,literal){}", below.as_bytes().as_bstr())],
        )?;
        let paths = listing.split(|&byte| byte == 0).filter_map(|entry| entry.strip_prefix(b"S "));
        Ok(paths.map(RepoPath::from_bytes).collect())
    }

    /// Asks `git`, since gix's status fails on sparse indexes and reftables. It never writes git's index.
    /// The job is for this thread or another to run.
    pub fn status_job(&self) -> impl FnOnce() -> Result<Status> + Send + 'static {
        let root = self.has_worktree().then(|| self.root().to_owned());
        move || root.map_or(Ok(Status::default()), |root| status(&root))
    }
}

/// The paths whose working copy may differ from HEAD.
#[derive(Default)]
pub struct Status {
    /// Edited, staged or deleted.
    pub tracked: Vec<RepoPath>,
    pub untracked: Vec<RepoPath>,
}

fn status(root: &std::path::Path) -> Result<Status> {
    // Such a work tree is mostly a home folder, of which nearly everything is untracked.
    let untracked = if crate::discover::chosen_git_dir(root).is_some() { "-uno" } else { "-uall" };
    let args = ["status", "--porcelain=v1", "-z", "--no-renames", untracked, "--ignore-submodules=all"];
    let mut status = Status::default();
    // A nested repository is listed as a folder.
    for entry in git(root, &args)?.split(|&byte| byte == 0).filter(|entry| !entry.ends_with(b"/")) {
        let paths = if entry.starts_with(b"??") { &mut status.untracked } else { &mut status.tracked };
        paths.extend(entry.get(3..).map(RepoPath::from_bytes));
    }
    Ok(status)
}
