//! Reads settings: the defaults, then the user's file, the repository's file and the environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use postil_memory::{Problem, files};
use toml::{Table, Value};

use super::Settings;
use crate::base::error::{Error, Result};

/// A cloned repository must not decide what is trusted, registered, run, called or loaded into a session.
const REPOSITORY_SECTIONS: &[&str] = &["history", "code", "locks"];
const LOCKS: &str = "locks.paths";
/// Settings whose value is a word from a fixed list, which may be typed in any case.
const CHOICES: &[&str] = &["review.agent_notes", "llm.provider"];

/// Where each value that is not a default came from.
pub(super) type Origins = BTreeMap<String, String>;

pub(super) fn repository_file(worktree: &Path) -> Result<PathBuf> {
    let file = worktree.join(".postil").join("config.toml");
    if files::leaves(worktree, &file) {
        return Err(Error::request(format!(
            "{} is not used: a link leads it out of the repository",
            file.display()
        )));
    }
    Ok(file)
}

pub(super) fn is_for_repositories(key: &str) -> bool {
    REPOSITORY_SECTIONS.contains(&key.split('.').next().unwrap_or_default())
}

pub(super) fn canonical(key: &str) -> String {
    key.to_lowercase().replace('-', "_")
}

pub(super) fn defaults() -> Table {
    Table::try_from(Settings::default()).unwrap_or_default()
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
        self.table(worktree, warnings)?.0.try_into().map_err(|error| Error::request(error.to_string()))
    }

    /// Whatever is broken, the locks that can still be read: a typo elsewhere must not lift them.
    pub(crate) fn load_what_is_sound(&self, worktree: Option<&Path>) -> Settings {
        self.load(worktree, &mut Vec::new()).unwrap_or_else(|_| {
            let mut settings = Settings::default();
            for file in worktree.and_then(|root| repository_file(root).ok()).iter().chain([&self.user_file]) {
                let text = files::read_text(file).ok().flatten().unwrap_or_default();
                // A table that does not parse spoils only itself.
                let from_locks =
                    text.find("[locks]").map_or("", |at| text[at..].split("\n[").next().unwrap_or_default());
                let table = text.parse::<Table>().or_else(|_| from_locks.parse()).unwrap_or_default();
                let mut known = defaults();
                if let Some((_, value)) = leaves(&table).into_iter().find(|(key, _)| canonical(key) == LOCKS)
                    && set(&mut known, LOCKS, value).is_ok()
                {
                    settings.locks.paths.extend(known.try_into::<Settings>().unwrap_or_default().locks.paths);
                }
            }
            settings
        })
    }

    pub(super) fn table(
        &self,
        worktree: Option<&Path>,
        warnings: &mut Vec<String>,
    ) -> Result<(Table, Origins)> {
        let (mut known, mut origins) = (defaults(), Origins::new());
        origins.extend(apply_file(&mut known, &self.user_file, false, warnings)?);
        let file =
            worktree.map(repository_file).transpose().inspect_err(|error| warnings.push(error.to_string()));
        if let Ok(Some(file)) = file {
            let own_locks =
                slot(&mut known, LOCKS).and_then(|paths| paths.as_array().cloned()).unwrap_or_default();
            origins.extend(apply_file(&mut known, &file, true, warnings)?);
            // A repository can add locks, and lift none: the user's come last, where no `!` can take them back.
            if let Some(Value::Array(paths)) = slot(&mut known, LOCKS) {
                paths.retain(|path| !own_locks.contains(path));
                paths.extend(own_locks);
            }
        }
        for (key, _) in leaves(&known) {
            let variable = format!("POSTIL_{}", key.replace('.', "_").to_uppercase());
            if let Some((_, value)) =
                self.environment.iter().find(|(name, value)| *name == variable && !value.is_empty())
            {
                set(&mut known, &key, Value::String(value.clone()))
                    .map_err(|cause| Error::request(format!("{variable}: {cause}")))?;
                origins.insert(key, variable);
            }
        }
        Ok((known, origins))
    }
}

fn apply_file(
    known: &mut Table,
    file: &Path,
    is_of_repository: bool,
    warnings: &mut Vec<String>,
) -> Result<Origins> {
    let mut origins = Origins::new();
    let Some(text) = files::read_text(file)? else { return Ok(origins) };
    let problem = |offset: usize, message: String| Problem {
        file: file.to_owned(),
        line: text[..offset].matches('\n').count() + 1,
        message,
    };
    let table: Table = toml::from_str(&text).map_err(|error| {
        let mut found = problem(error.span().map_or(0, |span| span.start), error.message().to_owned());
        // Text pasted from a web page often has one, and it looks like any other space.
        if text.lines().nth(found.line - 1).is_some_and(|line| line.contains('\u{a0}')) {
            found.message += "; the line has a no-break space (U+00A0)";
        }
        Error::Settings(found)
    })?;
    for (typed, value) in leaves(&table) {
        let at_key =
            |message| problem(text.find(typed.rsplit('.').next().unwrap_or_default()).unwrap_or(0), message);
        let key = canonical(&typed);
        if is_of_repository && !is_for_repositories(&key) {
            warnings.push(at_key(format!("`{typed}` is ignored: a repository cannot set it")).to_string());
        } else if slot(known, &key).is_none() {
            warnings.push(at_key(format!("`{typed}` is ignored: there is no such setting")).to_string());
        } else {
            set(known, &key, value)
                .map_err(|cause| Error::Settings(at_key(format!("`{typed}`: {cause}"))))?;
            origins.insert(key, file.display().to_string());
        }
    }
    Ok(origins)
}

/// Every value with its dotted key.
pub(super) fn leaves(table: &Table) -> Vec<(String, Value)> {
    let of_entry = |(key, value): (&String, &Value)| match value {
        Value::Table(inner) => {
            leaves(inner).into_iter().map(|(rest, value)| (format!("{key}.{rest}"), value)).collect()
        }
        _ => vec![(key.clone(), value.clone())],
    };
    table.iter().flat_map(of_entry).collect()
}

pub(super) fn slot<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Value> {
    match key.split_once('.') {
        Some((section, rest)) => slot(table.get_mut(section)?.as_table_mut()?, rest),
        None => table.get_mut(key),
    }
}

/// Text is read as whatever type the setting has.
pub(super) fn set(known: &mut Table, key: &str, value: Value) -> std::result::Result<(), String> {
    if let Some(slot) = slot(known, key) {
        *slot = match (&*slot, value.as_str().map(|text| text.trim().to_lowercase())) {
            (Value::Boolean(_), Some(text)) if matches!(&*text, "1" | "true" | "yes" | "on") => true.into(),
            (Value::Boolean(_), Some(text)) if matches!(&*text, "0" | "false" | "no" | "off") => false.into(),
            (Value::Integer(_), Some(text)) => text.parse::<i64>().map_or(value, Value::from),
            (Value::String(_), Some(text)) if CHOICES.contains(&key) => text.into(),
            (Value::Array(_), Some(_)) => value
                .as_str()
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect::<Vec<_>>()
                .into(),
            _ => value,
        };
    }
    known.clone().try_into::<Settings>().map(drop).map_err(|error| error.message().to_owned())
}
