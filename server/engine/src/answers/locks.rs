//! What an agent may not touch or run, because it speaks for the person. This stops accidents, not attacks.

use std::path::Path;

use postil_git::{PathPatterns, RepoPath};
use postil_syntax::shell;

use crate::base::Result;
use crate::sessions::Session;
use crate::worktree::{Caller, real_path};

#[rustfmt::skip]
const PERSONS_COMMANDS: &[&[&str]] = &[
    &["review"], &["note", "add"], &["note", "edit"], &["note", "confirm"], &["note", "merge"],
    &["note", "share"], &["note", "rm"], &["note", "restore"], &["config", "set"], &["config", "unset"],
    &["session", "forget"], &["share", "push"], &["uninstall"], &["update"], &["remove"], &["gc"],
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
    let typed = session.folder.join(file);
    let real = real_path(&typed);
    let is_own = |path: &Path| path.components().any(|part| part.as_os_str().eq_ignore_ascii_case(".postil"));
    let root = postil_git::find_root(&real).ok();
    let inside = root.as_ref().and_then(|root| real.strip_prefix(root).ok());
    if real.starts_with(real_path(session.engine.data().path())) || inside.is_some_and(is_own) {
        return Ok(Some(Lock::OwnFile(file.display().to_string())));
    }
    let settings = session.engine.settings_for(Caller::Hook, root.as_deref(), &mut Vec::new())?;
    let on_disk = |pattern: &String| session.engine.expand_home(Path::new(""), pattern);
    let (places, patterns): (Vec<&String>, Vec<&String>) = settings.locks.paths.iter().partition(|pattern| {
        on_disk(pattern).is_absolute() && (pattern.starts_with('~') || on_disk(pattern).exists())
    });
    let is_locked = places.into_iter().any(|place| real.starts_with(real_path(&on_disk(place))))
        || inside
            .and_then(RepoPath::from_relative)
            .is_some_and(|path| PathPatterns::new(patterns).matches(&path, real.is_dir()));
    Ok(is_locked.then(|| Lock::UsersFile(file.display().to_string())))
}

pub(crate) fn lock_on_command(session: &Session, line: &str) -> Result<Option<Lock>> {
    let mut folder = session.folder.clone();
    for command in shell::commands(line) {
        let operands = command.operands(&["-C"]);
        let lock = match (command.program(), &operands[..]) {
            ("postil", _)
                if command
                    .words
                    .iter()
                    .any(|word| matches!(word.as_str(), "--help" | "-h" | "--dry-run" | "--check")) =>
            {
                None
            }
            ("postil", _) => PERSONS_COMMANDS
                .iter()
                .find(|words| operands.starts_with(words))
                .map(|words| Lock::Command(format!("postil {}", words.join(" ")))),
            ("sh" | "bash" | "zsh" | "eval", [inner, ..]) if inner.contains(' ') => {
                lock_on_command(session, inner)?
            }
            ("cd", [next]) => {
                folder = session.engine.expand_home(&folder, next);
                None
            }
            _ => None,
        };
        let files = command
            .written_files()
            .into_iter()
            .map(|file| lock_on_file(session, &expanded_path(session, &folder, file)).transpose());
        if let Some(lock) = lock.map(Ok).or_else(|| files.flatten().next()) {
            return lock.map(Some);
        }
    }
    Ok(None)
}

fn expanded_path(session: &Session, folder: &Path, typed: &str) -> std::path::PathBuf {
    let after = |variable: &str| {
        typed.strip_prefix(&format!("${variable}/")).or(typed.strip_prefix(&format!("${{{variable}}}/")))
    };
    match (after("POSTIL_HOME"), after("HOME")) {
        (Some(rest), _) => session.engine.data().path().join(rest),
        (_, Some(rest)) => session.engine.expand_home(folder, &format!("~/{rest}")),
        _ => session.engine.expand_home(folder, typed),
    }
}

/// Whether a command line is about to commit, and in which folder.
pub(crate) fn commit_folder(session: &Session, line: &str) -> Option<std::path::PathBuf> {
    let mut folder = session.folder.clone();
    for command in shell::commands(line) {
        let moves = command.words.windows(2).filter(|pair| {
            pair[0] == "cd" || (pair[0] == "-C" && command.is_commit() && folder.join(&pair[1]).is_dir())
        });
        folder = moves.fold(folder.clone(), |folder, pair| folder.join(&pair[1]));
        if command.is_commit() {
            return Some(folder);
        }
    }
    None
}
