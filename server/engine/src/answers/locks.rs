//! What an agent may not touch or run, because it speaks for the person. This stops accidents, not attacks.

use std::path::{Path, PathBuf};

use postil_git::{EntryKind, Fetch, PathPatterns, RepoPath, Repository};
use postil_syntax::shell;

use crate::base::Result;
use crate::sessions::Session;
use crate::worktree::{Caller, real_path};

#[rustfmt::skip]
const PERSONS_COMMANDS: &[&[&str]] = &[
    &["review"], &["note", "add"], &["note", "edit"], &["note", "confirm"], &["note", "merge"],
    &["note", "share"], &["note", "rm"], &["note", "restore"], &["note", "history"], &["config", "set"], &["config", "unset"],
    &["correction", "forget"], &["correction", "promote"],
    &["session", "forget"], &["session", "import"], &["share", "push"], &["forge", "fetch"], &["forge", "forget"],
    &["uninstall"], &["update"], &["remove"], &["gc"],
];

#[derive(Debug, PartialEq, Eq)]
pub enum Lock {
    /// Postil's notes, settings or prompts.
    OwnFile(String),
    /// By the setting `locks.paths`.
    UsersFile(String),
    Command(String),
}

pub(crate) fn lock_on_file(session: &Session, file: &Path) -> Result<Option<Lock>> {
    lock_on(session, file, false)
}

/// `with_contents` is for what is moved or removed, which takes along any locked file inside it.
fn lock_on(session: &Session, file: &Path, with_contents: bool) -> Result<Option<Lock>> {
    let (real, shown) = (real_path(&session.folder.join(file)), file.display().to_string());
    let root = postil_git::find_root(&real).ok();
    let inside = root.as_ref().and_then(|root| RepoPath::from_relative(real.strip_prefix(root).ok()?));
    // An agent may throw away a clone that it made.
    let is_other_clone = root.as_ref() == Some(&real) && !real_path(&session.folder).starts_with(&real);
    let with_contents = with_contents && real.is_dir() && !is_other_clone;
    let touches = |place: &Path| {
        real.starts_with(place) || (with_contents && place.starts_with(&real) && place.exists())
    };
    let is_own = |path: &RepoPath| path.parts().any(|part| part.eq_ignore_ascii_case(b".postil"));
    if touches(&real_path(session.engine.data().path()))
        || root.iter().any(|root| touches(&root.join(".postil")))
        || inside.as_ref().is_some_and(is_own)
    {
        return Ok(Some(Lock::OwnFile(shown)));
    }
    let locks = session.engine.settings_for(Caller::Hook, root.as_deref(), &mut Vec::new())?.locks.paths;
    // `/lib` is a place on the disk, and as in `.gitignore`, the repository's own `lib`.
    let places = locks.iter().map(|pattern| session.engine.expand_home(Path::new(""), pattern));
    let is_place = |place: PathBuf| {
        let place = Some(place).filter(|place| place.is_absolute()).map(|place| real_path(&place));
        // `/tmp` as a pattern must not lock all of a repository that lies there.
        place.is_some_and(|place| {
            touches(&place)
                && !root
                    .as_ref()
                    .is_some_and(|root| root.starts_with(&place) && place.components().count() == 2)
        })
    };
    let patterns = PathPatterns::new(&locks);
    let is_matched = root.as_ref().zip(inside).is_some_and(|(root, path)| {
        patterns.matches(&path, real.is_dir())
            || (with_contents
                && !locks.is_empty()
                && files_below(root, &path).iter().any(|file| patterns.matches(file, false)))
    });
    Ok((is_matched || places.into_iter().any(is_place)).then_some(Lock::UsersFile(shown)))
}

/// The committed files in a folder, and those at its top that are not committed yet.
fn files_below(root: &Path, folder: &RepoPath) -> Vec<RepoPath> {
    let committed = || {
        let git = Repository::open(root).ok()?;
        let reader = git.reader(Fetch::Never);
        let entry = reader.entry(reader.tree_of(git.head().ok()??).ok()?, folder).ok()??;
        reader.paths(Some(entry.id).filter(|_| entry.kind == EntryKind::Folder)?).ok()
    };
    let at_top = std::fs::read_dir(folder.on_disk(root)).into_iter().flatten().flatten();
    let at_top = at_top.filter_map(|entry| RepoPath::from_relative(Path::new(&entry.file_name())));
    committed().into_iter().flatten().chain(at_top).map(|path| folder.join(path.as_bytes())).collect()
}

pub(crate) fn lock_on_command(session: &Session, line: &str) -> Result<Option<Lock>> {
    for command in shell::commands(line) {
        let only_looks = command
            .words
            .iter()
            .any(|word| matches!(word.as_str(), "--help" | "-h" | "--dry-run" | "--check"));
        let operands = command.operands(&["-C"]);
        let persons = PERSONS_COMMANDS.iter().find(|words| operands.starts_with(words));
        if let Some(words) = persons.filter(|_| command.program() == "postil" && !only_looks) {
            return Ok(Some(Lock::Command(format!("postil {}", words.join(" ")))));
        }
        if sweeps_notes(session, &command) {
            return Ok(Some(Lock::OwnFile(
                ".postil/notes, where this would sweep away a note that is not committed yet,".into(),
            )));
        }
        let (taken_away, (sources, target)) = (command.taken_away(), command.copied());
        let written = command
            .written_files()
            .into_iter()
            .map(|file| (session.path_in(&command, file), taken_away.contains(&file)));
        let folder = target.map(|target| session.path_in(&command, target)).filter(|target| target.is_dir());
        let copies = sources
            .iter()
            .filter_map(|source| Some((folder.as_ref()?.join(Path::new(source).file_name()?), false)));
        let files = written
            .chain(copies)
            .flat_map(|(file, whole)| expanded(&file).into_iter().map(move |file| (file, whole)));
        for (file, with_contents) in files {
            if let Some(lock) = lock_on(session, &file, with_contents)? {
                return Ok(Some(lock));
            }
        }
    }
    Ok(None)
}

/// What a shell makes of `{a,b}` and of `*` in a path's last part.
fn expanded(path: &Path) -> Vec<PathBuf> {
    const MAX_FILES: usize = 200;
    let text = path.to_string_lossy();
    if let Some((before, (choices, after))) =
        text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        return choices
            .split(',')
            .flat_map(|choice| expanded(Path::new(&format!("{before}{choice}{after}"))))
            .take(MAX_FILES)
            .collect();
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let Some(folder) = path.parent().filter(|_| name.contains(['*', '?'])) else {
        return vec![path.to_owned()];
    };
    let (is_for_hidden, pattern) = (name.starts_with('.'), PathPatterns::new(&[name]));
    let is_meant = |own: &std::ffi::OsString| {
        let own = own.as_encoded_bytes();
        own.starts_with(b".") == is_for_hidden && pattern.matches(&RepoPath::from_bytes(own), false)
    };
    let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter(is_meant).map(|own| folder.join(own)).take(MAX_FILES).chain([path.to_owned()]).collect()
}

/// `git clean` and `git stash -u` take untracked files away, and with them any shared note that is not committed.
fn sweeps_notes(session: &Session, command: &shell::Simple) -> bool {
    let has_flag = |words: &[String], short: &[char], long: &[&str]| {
        words.iter().any(|word| {
            long.contains(&word.as_str())
                || (word.starts_with('-') && !word.starts_with("--") && word.contains(short))
        })
    };
    let sweeps = match command.git_words() {
        Some(("clean", words)) => {
            !has_flag(words, &['n', 'X', 'e'], &["--dry-run"])
                && words.iter().all(|word| word.starts_with('-') || word == ".")
        }
        Some(("stash", words)) => {
            has_flag(words, &['u', 'a'], &["--include-untracked", "--all"])
                && !words.iter().any(|word| word == "--")
        }
        _ => false,
    };
    let folder = real_path(&session.path_in(command, ""));
    let has_new_note = || {
        let git =
            Repository::open(&postil_git::find_root(&folder).ok().filter(|root| *root == folder)?).ok()?;
        let (reader, notes) = (git.reader(Fetch::Never), RepoPath::from_bytes(".postil/notes"));
        let tree = reader.tree_of(git.head().ok()??).ok()?;
        let is_new = |path: &RepoPath| {
            path.is_within(&notes) && reader.file(tree, path).is_ok_and(|blob| blob.is_none())
        };
        let status = git.status_job()().ok()?;
        Some(status.tracked.iter().chain(&status.untracked).any(is_new))
    };
    sweeps && folder.join(".postil").exists() && has_new_note() == Some(true)
}
