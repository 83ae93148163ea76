//! Where a request finds its journal and index when the data folder cannot serve.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use postil_memory::{DataFolder, Error as MemoryError};
use tempfile::TempDir;

use crate::base::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Storage {
    #[default]
    DataFolder,
    /// No journal, no index and only sound settings: enough for guards and locks, whatever is broken.
    Nothing,
}

/// A temporary folder that stands in for a data folder that cannot be written. It goes when the process ends.
#[derive(Default)]
pub(super) struct StandIn(Mutex<Option<TempDir>>);

impl StandIn {
    /// The folder, which is given a copy of the database at `file` in the data folder if it has none yet.
    pub(super) fn holding(&self, data: &DataFolder, file: &Path) -> Result<DataFolder> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = match &*held {
            Some(folder) => folder.path().to_owned(),
            None => held.insert(private_folder()?).path().to_owned(),
        };
        let copy = folder.join(file.strip_prefix(data.path()).unwrap_or(file));
        if !copy.exists() {
            for ending in ["db-wal", "db"] {
                copy_if_there(&file.with_extension(ending), &copy.with_extension(ending))?;
            }
        }
        Ok(DataFolder::at(folder))
    }
}

fn private_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    Ok(builder.prefix("postil-").tempdir().map_err(MemoryError::io("write in", &std::env::temp_dir()))?)
}

/// Unlike `fs::copy`, this does not carry a read-only mode over.
fn copy_if_there(from: &Path, to: &Path) -> Result<()> {
    let Ok(mut source) = std::fs::File::open(from) else { return Ok(()) };
    let mut copy = postil_memory::files::open_lock(to)?;
    std::io::copy(&mut source, &mut copy).map_err(MemoryError::io("write", to))?;
    Ok(())
}
