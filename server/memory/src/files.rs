//! Reading text as people save it, and writing it so that a crash leaves the old or the new.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use tempfile::NamedTempFile;

use crate::{Error, Result};

pub(crate) const TEMPORARY_PREFIX: &str = ".postil-tmp-";

/// UTF-8 or UTF-16, with or without a byte order mark, else Windows-1252. Any line ending becomes `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let unmarked = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((unmarked, 0));
    let text = encoding.decode_without_bom_handling(&bytes[mark..]).0;
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

/// Whether a path below `root` is reached through a link that leads out of it, or into git's own folder.
/// A cloned repository could point one at any file of the user's. `root` must have no links in it.
pub fn leaves(root: &Path, path: &Path) -> bool {
    let mut below = path.ancestors().take_while(|part| *part != root);
    below.any(Path::is_symlink)
        && !fs::canonicalize(root).is_ok_and(|root| {
            let real = path.ancestors().find(|part| part.symlink_metadata().is_ok()).map(fs::canonicalize);
            real.is_some_and(|real| {
                real.is_ok_and(|real| real.starts_with(&root) && !real.starts_with(root.join(".git")))
            })
        })
}

/// On Windows some clients write `/c:/src`, as in a URI.
pub fn without_slash_before_drive(path: &str) -> &str {
    if cfg!(windows) && matches!(path.as_bytes(), [b'/', _, b':', ..]) { &path[1..] } else { path }
}

/// `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(decode(&bytes))),
        Err(error)
            if matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

/// Replaces a file, or the file that a link points to, keeping its mode.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let linked = || Some(path.parent()?.join(fs::read_link(path).ok()?));
    let target = fs::canonicalize(path).ok().or_else(linked).unwrap_or_else(|| path.to_owned());
    let write = |staged: NamedTempFile| {
        if let Ok(old) = target.metadata() {
            staged.as_file().set_permissions(old.permissions())?;
        }
        // Unlike `persist`, this replaces a file that another process has open on Windows too.
        let staged = staged.into_temp_path().keep()?;
        fs::rename(&staged, &target).inspect_err(|_| _ = fs::remove_file(&staged))?;
        sync_folder(&target)
    };
    with_staged(&target, bytes, write).map_err(Error::io("write", path))
}

/// Writes a file that does not exist yet. False if it does.
pub fn create(path: &Path, bytes: &[u8]) -> Result<bool> {
    with_staged(path, bytes, |staged| place_new(staged, path)).map_err(Error::io("write", path))
}

/// As [`create`], for a file that only its owner may ever read.
pub fn create_private(path: &Path, bytes: &[u8]) -> Result<bool> {
    let write = || {
        fs::create_dir_all(folder_of(path))?;
        let mut staged = NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, folder_of(path))?;
        staged.write_all(bytes)?;
        staged.as_file().sync_all()?;
        place_new(staged, path)
    };
    write().map_err(Error::io("write", path))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(Error::io("remove", path))
}

pub fn make_read_only(path: &Path) -> Result<()> {
    let mut permissions = path.metadata().map_err(Error::io("read", path))?.permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(path, permissions).map_err(Error::io("write", path))
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has the mode"))]
pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::io("make executable", path))?;
    Ok(())
}

/// A file to take an operating-system lock on, which ends with its process however that ends.
pub fn open_lock(path: &Path) -> Result<File> {
    let open = || {
        fs::create_dir_all(folder_of(path))?;
        // Windows locks no file that is open only for appending.
        File::options().create(true).truncate(false).read(true).write(true).open(path)
    };
    open().map_err(Error::io("open", path))
}

/// Waits for the lock, and holds it until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = open_lock(path)?;
    file.lock().map_err(Error::io("lock", path))?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn place_new(staged: NamedTempFile, path: &Path) -> std::io::Result<bool> {
    match staged.persist_noclobber(path) {
        Ok(_) => sync_folder(path).map(|()| true),
        Err(failed) if failed.error.kind() == std::io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(failed.error),
    }
}

/// Has `place` move a temporary file with these bytes to `path`.
///
/// People commit all of `.postil/`, so its files are staged in git's folder, where one that a kill leaves does no
/// harm. That fails if git's folder is read-only or on another disk.
fn with_staged<T>(
    path: &Path,
    bytes: &[u8],
    place: impl Fn(NamedTempFile) -> std::io::Result<T>,
) -> std::io::Result<T> {
    fs::create_dir_all(folder_of(path))?;
    let root = path.ancestors().find(|folder| folder.ends_with(".postil")).and_then(Path::parent);
    let git_folder = root.map(|root| match fs::read_to_string(root.join(".git")) {
        Ok(link) => root.join(link.trim_start_matches("gitdir:").trim()),
        Err(_) => root.join(".git"),
    });
    let elsewhere = git_folder.and_then(|folder| stage(&folder, bytes).and_then(&place).ok());
    elsewhere.map_or_else(|| place(stage(folder_of(path), bytes)?), Ok)
}

fn stage(folder: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // As any new file: the umask decides.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut staged = builder.prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// A rename is durable only once its folder is.
fn sync_folder(path: &Path) -> std::io::Result<()> {
    if cfg!(unix) { File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}
