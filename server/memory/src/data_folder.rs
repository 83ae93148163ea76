use std::fs::DirBuilder;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Error, Result, files, redact};

const CALLING_FOLDER: &str = "calling-folder";

const MAX_LOG_BYTES: u64 = 256 << 10;

/// Where each kind of data lives.
#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    /// Makes the folder, readable by its owner alone, if it is not there.
    pub fn create(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&self.0)
            .map_err(|cause| Error::DataFolder { path: self.0.clone(), cause })
    }

    /// False if it is read-only or its disk is full.
    pub fn is_writable(&self) -> bool {
        self.create().is_ok()
            && tempfile::tempfile_in(&self.0).is_ok_and(|mut file| file.write_all(b".").is_ok())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.db")
    }

    pub fn index(&self, repository: &str) -> PathBuf {
        self.0.join("index").join(format!("{repository}.db"))
    }

    /// What was fetched from a repository's forge.
    pub fn forge(&self, repository: &str) -> PathBuf {
        self.0.join("forge").join(format!("{repository}.db"))
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("errors.log")
    }

    /// Held while a note is read, changed and written back, or while a repository is given its id.
    pub fn lock(&self) -> Result<std::fs::File> {
        self.create()?;
        files::lock(&self.0.join("write.lock"))
    }

    /// True the first time that it is given some key. This must work when the folder does not, so the mark may go
    /// among the system's temporary files instead.
    pub fn is_first_time(&self, key: &str) -> bool {
        const KEEP: std::time::Duration = std::time::Duration::from_secs(14 * 86_400);
        let name =
            format!("postil-told-{:x}", xxhash_rust::xxh3::xxh3_64(format!("{:?}{key}", self.0).as_bytes()));
        let own = self.0.join("told");
        let _ = self.create().map(|()| std::fs::create_dir(&own));
        let mark = |folder: &PathBuf| match std::fs::File::create_new(folder.join(&name)) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => None,
            made => Some(made.is_ok()),
        };
        let is_first = [own.clone(), std::env::temp_dir()].iter().find_map(mark).unwrap_or(true);
        for old in std::fs::read_dir(own).into_iter().flatten().flatten().filter(|_| is_first) {
            if old
                .metadata()
                .and_then(|meta| meta.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEEP))
            {
                let _ = std::fs::remove_file(old.path());
            }
        }
        is_first
    }

    /// The last week's, oldest first.
    pub fn recent_faults(&self) -> Vec<String> {
        let since = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24);
        let is_recent = |line: &&str| {
            line.split(' ')
                .next()
                .and_then(|time| time.parse::<jiff::Timestamp>().ok())
                .is_some_and(|time| time > since)
        };
        files::read_text(&self.log())
            .ok()
            .flatten()
            .unwrap_or_default()
            .lines()
            .filter(is_recent)
            .map(str::to_owned)
            .collect()
    }

    /// Records a fault that nobody is there to see. A full log makes way for a new one.
    /// Cline starts one MCP server for all its projects, and tells only its hooks which one a call comes from.
    pub fn announce_call(&self, folder: &Path) -> Result<()> {
        files::replace(&self.path().join(CALLING_FOLDER), folder.to_string_lossy().as_bytes())
    }

    /// The folder of a call that a hook has just announced.
    pub fn announced_call(&self) -> Option<PathBuf> {
        // The person may be asked for approval in between.
        const FRESH: std::time::Duration = std::time::Duration::from_secs(300);
        let file = self.path().join(CALLING_FOLDER);
        let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        Some(std::fs::read_to_string(file).ok().filter(|_| age < FRESH)?.into())
    }

    pub fn log_fault(&self, source: &str, fault: &str) {
        let path = self.log();
        if self.create().is_err() {
            return;
        }
        if path.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            let _ = std::fs::rename(&path, path.with_extension("log.old"));
        }
        let line = format!(
            "{:.0} {source}: {}\n",
            jiff::Timestamp::now(),
            redact(fault).replace(char::is_control, " ")
        );
        // There is nowhere left to report a failure to log.
        let _ = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut log| log.write_all(line.as_bytes()));
    }
}
