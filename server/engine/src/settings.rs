//! Settings: the defaults, then the user's file, the repository's file and the environment.

use std::path::{Path, PathBuf};

use postil_memory::{Problem, files};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::{Error, Result};

/// A cloned repository must not decide what is trusted, registered or loaded into a session.
const REPOSITORY_SECTIONS: &[&str] = &["history", "code", "locks"];

const LOCKS: &str = "locks.paths";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Settings {
    pub auto_add: bool,
    pub history: History,
    pub code: Code,
    pub identity: Identity,
    pub review: Review,
    pub notes: Notes,
    pub session: Session,
    pub locks: Locks,
    pub wrapup: Wrapup,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Locks {
    /// Patterns as in `.gitignore`, or absolute paths, that agents may not edit.
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Wrapup {
    /// For a shell. Empty to go by the project's manifests.
    pub test_command: String,
    pub timeout_seconds: u32,
}

impl Default for Wrapup {
    fn default() -> Self {
        Self { test_command: String::new(), timeout_seconds: 300 }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct History {
    /// A commit that changes more files than this says nothing of which belong together.
    pub bulk_commit_files: u32,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Review {
    pub agent_notes: Reviewed,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Code {
    pub max_file_kb: u32,
    /// Code that is mostly in longer lines is taken as minified.
    pub max_line_length: u32,
    /// Patterns as in `.gitignore`.
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Identity {
    /// The user's addresses besides git's, for `--author me`.
    pub emails: Vec<String>,
}

/// Which of an agent's notes wait for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reviewed {
    /// Lessons, invariants and guards.
    #[default]
    Rules,
    All,
    None,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Notes {
    pub half_life_days: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Session {
    pub capture: bool,
    /// For the notes given at a prompt.
    pub prompt_tokens: u32,
    /// This and the rest are given at a session's start.
    pub recent_commits: u32,
    pub brief: bool,
    pub persona: bool,
    pub profile: bool,
    pub tasks: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            auto_add: true,
            history: History::default(),
            code: Code::default(),
            identity: Identity::default(),
            review: Review::default(),
            notes: Notes::default(),
            session: Session::default(),
            locks: Locks::default(),
            wrapup: Wrapup::default(),
        }
    }
}

impl Default for Session {
    fn default() -> Self {
        Self {
            capture: true,
            prompt_tokens: 300,
            recent_commits: 0,
            brief: false,
            persona: false,
            profile: false,
            tasks: false,
        }
    }
}

impl Default for History {
    fn default() -> Self {
        Self { bulk_commit_files: 30 }
    }
}

impl Default for Code {
    fn default() -> Self {
        Self { max_file_kb: 512, max_line_length: 500, exclude: Vec::new() }
    }
}

impl Default for Notes {
    fn default() -> Self {
        Self { half_life_days: 90 }
    }
}

/// Where settings come from. The engine never looks at the environment itself.
#[derive(Clone, Debug)]
pub struct SettingsSources {
    pub user_file: PathBuf,
    /// The `POSTIL_*` variables.
    pub environment: Vec<(String, String)>,
}

impl SettingsSources {
    pub(crate) fn load(&self, worktree: Option<&Path>, warnings: &mut Vec<String>) -> Result<Settings> {
        let mut known = Table::try_from(Settings::default()).unwrap_or_default();
        apply_file(&mut known, &self.user_file, None, warnings)?;
        if let Some(file) = worktree.map(|root| root.join(".postil").join("config.toml")) {
            let own_locks =
                slot(&mut known, LOCKS).and_then(|paths| paths.as_array().cloned()).unwrap_or_default();
            apply_file(&mut known, &file, Some(REPOSITORY_SECTIONS), warnings)?;
            // A repository can add locks, and lift none.
            if let Some(Value::Array(paths)) = slot(&mut known, LOCKS) {
                let lifted: Vec<Value> = own_locks.into_iter().filter(|path| !paths.contains(path)).collect();
                paths.extend(lifted);
            }
        }
        for (key, _) in leaves(&known) {
            let variable = format!("POSTIL_{}", key.replace('.', "_").to_uppercase());
            if let Some((_, value)) =
                self.environment.iter().find(|(name, value)| *name == variable && !value.is_empty())
            {
                set(&mut known, &key, Value::String(value.clone()))
                    .map_err(|cause| Error::request(format!("{variable}: {cause}")))?;
            }
        }
        known.try_into().map_err(|error| Error::request(error.to_string()))
    }
}

fn apply_file(
    known: &mut Table,
    file: &Path,
    sections: Option<&[&str]>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let Some(text) = files::read_text(file)? else { return Ok(()) };
    let problem = |offset: usize, message: String| Problem {
        file: file.to_owned(),
        line: text[..offset].matches('\n').count() + 1,
        message,
    };
    let table: Table = toml::from_str(&text).map_err(|error| {
        Error::Settings(problem(error.span().map_or(0, |span| span.start), error.message().to_owned()))
    })?;
    for (typed, value) in leaves(&table) {
        let at_key =
            |message| problem(text.find(typed.rsplit('.').next().unwrap_or_default()).unwrap_or(0), message);
        let key = typed.to_lowercase().replace('-', "_");
        if sections.is_some_and(|allowed| !allowed.contains(&key.split('.').next().unwrap_or_default())) {
            warnings.push(at_key(format!("`{typed}` is ignored: a repository cannot set it")).to_string());
        } else if slot(known, &key).is_none() {
            warnings.push(at_key(format!("`{typed}` is ignored: there is no such setting")).to_string());
        } else {
            set(known, &key, value)
                .map_err(|cause| Error::Settings(at_key(format!("`{typed}`: {cause}"))))?;
        }
    }
    Ok(())
}

/// Every value with its dotted key.
fn leaves(table: &Table) -> Vec<(String, Value)> {
    let of_entry = |(key, value): (&String, &Value)| match value {
        Value::Table(inner) => {
            leaves(inner).into_iter().map(|(rest, value)| (format!("{key}.{rest}"), value)).collect()
        }
        _ => vec![(key.clone(), value.clone())],
    };
    table.iter().flat_map(of_entry).collect()
}

fn slot<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Value> {
    match key.split_once('.') {
        Some((section, rest)) => slot(table.get_mut(section)?.as_table_mut()?, rest),
        None => table.get_mut(key),
    }
}

/// Text is read as whatever type the setting has.
fn set(known: &mut Table, key: &str, value: Value) -> std::result::Result<(), String> {
    if let Some(slot) = slot(known, key) {
        *slot = match (&*slot, value.as_str().map(|text| text.trim().to_lowercase())) {
            (Value::Boolean(_), Some(text)) if matches!(&*text, "1" | "true" | "yes" | "on") => true.into(),
            (Value::Boolean(_), Some(text)) if matches!(&*text, "0" | "false" | "no" | "off") => false.into(),
            (Value::Integer(_), Some(text)) => text.parse::<i64>().map_or(value, Value::from),
            // Only the words of a fixed list may be typed in any case.
            (Value::String(_), Some(text)) if key == "review.agent_notes" => text.into(),
            (Value::Array(_), Some(_)) => {
                value.as_str().unwrap_or_default().split(',').map(str::trim).collect::<Vec<_>>().into()
            }
            _ => value,
        };
    }
    known.clone().try_into::<Settings>().map(drop).map_err(|error| error.message().to_owned())
}
