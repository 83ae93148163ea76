//! What an agent may not touch or run, because it speaks for the person. This stops accidents, not attacks.

use std::path::Path;

use crate::engine::real_path;
use crate::index::is_excluded_by;
use crate::{Result, Session, shell};

const PERSONS_COMMANDS: &[&[&str]] = &[
    &["review"],
    &["note", "add"],
    &["note", "edit"],
    &["note", "confirm"],
    &["note", "merge"],
    &["note", "share"],
    &["note", "rm"],
    &["note", "restore"],
    &["config", "set"],
    &["config", "unset"],
    &["session", "forget"],
    &["share", "push"],
    &["uninstall"],
    &["update"],
    &["remove"],
    &["gc"],
];

#[derive(Debug, PartialEq, Eq)]
pub enum Lock {
    /// Postil's notes, settings or prompts.
    OwnFile(String),
    /// By the setting `locks.paths`.
    UsersFile(String),
    Command(String),
}

impl Session {
    pub fn lock_on_file(&self, file: &Path) -> Result<Option<Lock>> {
        let typed = self.folder.join(file);
        let real = real_path(&typed);
        let is_own =
            |path: &Path| path.components().any(|part| part.as_os_str().eq_ignore_ascii_case(".postil"));
        let root = postil_git::find_root(&real).ok();
        let inside = root.as_ref().and_then(|root| real.strip_prefix(root).ok());
        if real.starts_with(real_path(self.engine.data().path())) || inside.is_some_and(is_own) {
            return Ok(Some(Lock::OwnFile(file.display().to_string())));
        }
        let patterns = self.engine.hook_settings(root.as_deref())?.locks.paths;
        let is_locked = |pattern: &String| match self.engine.expand_home(Path::new(""), pattern) {
            absolute if absolute.is_absolute() && (pattern.starts_with('~') || absolute.exists()) => {
                real.starts_with(real_path(&absolute))
            }
            _ => {
                inside.is_some_and(|path| is_excluded_by(pattern, &path.to_string_lossy().replace('\\', "/")))
            }
        };
        Ok(patterns.iter().any(is_locked).then(|| Lock::UsersFile(file.display().to_string())))
    }

    pub fn lock_on_command(&self, line: &str) -> Result<Option<Lock>> {
        let mut folder = self.folder.clone();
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
                    self.lock_on_command(inner)?
                }
                ("cd", [next]) => {
                    folder = self.engine.expand_home(&folder, next);
                    None
                }
                _ => None,
            };
            let files = command
                .written_files()
                .into_iter()
                .map(|file| self.lock_on_file(&self.expanded(&folder, file)).transpose());
            if let Some(lock) = lock.map(Ok).or_else(|| files.flatten().next()) {
                return lock.map(Some);
            }
        }
        Ok(None)
    }

    fn expanded(&self, folder: &Path, typed: &str) -> std::path::PathBuf {
        let after = |variable: &str| {
            typed.strip_prefix(&format!("${variable}/")).or(typed.strip_prefix(&format!("${{{variable}}}/")))
        };
        match (after("POSTIL_HOME"), after("HOME")) {
            (Some(rest), _) => self.engine.data().path().join(rest),
            (_, Some(rest)) => self.engine.expand_home(folder, &format!("~/{rest}")),
            _ => self.engine.expand_home(folder, typed),
        }
    }

    /// Whether a command line is about to commit, and in which folder.
    pub fn commit_folder(&self, line: &str) -> Option<std::path::PathBuf> {
        let mut folder = self.folder.clone();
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
}
