//! Listing and changing settings.

use std::path::{Path, PathBuf};

use postil_memory::files;
use serde::Serialize;
use toml::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use super::load::{
    SettingsSources, canonical, defaults, is_for_repositories, leaves, repository_file, set, slot,
};
use crate::base::error::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    /// `default`, a file or a variable.
    pub origin: String,
}

fn known_key(typed: &str) -> Result<String> {
    let (key, all) = (canonical(typed), leaves(&defaults()));
    if all.iter().any(|(known, _)| *known == key) {
        return Ok(key);
    }
    let shares_a_word = |known: &&str| known.split('.').any(|word| key.split('.').any(|typed| typed == word));
    let near: Vec<&str> = all.iter().map(|(known, _)| known.as_str()).filter(shares_a_word).collect();
    let hint = if near.is_empty() {
        "`postil config list` lists them".to_owned()
    } else {
        format!("perhaps {}", near.join(", "))
    };
    Err(Error::with_hint(format!("there is no setting `{typed}`"), hint))
}

/// The key as the file spells it, so that it does not end up there twice.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    table.iter().map(|(spelt, _)| spelt).find(|spelt| canonical(spelt) == key).unwrap_or(key).to_owned()
}

impl SettingsSources {
    /// As they hold in a worktree: all of them, or just one.
    pub(crate) fn list(
        &self,
        worktree: Option<&Path>,
        only: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Setting>> {
        let only = only.map(known_key).transpose()?;
        let (table, origins) = self.table(worktree, warnings)?;
        let setting = |(key, value): (String, Value)| Setting {
            origin: origins.get(&key).cloned().unwrap_or("default".into()),
            key,
            value,
        };
        Ok(leaves(&table)
            .into_iter()
            .filter(|(key, _)| only.as_ref().is_none_or(|only| only == key))
            .map(setting)
            .collect())
    }

    /// Sets or unsets it for the user, or for the repository at `project`. Returns the file.
    pub(crate) fn change(&self, project: Option<&Path>, typed: &str, text: Option<&str>) -> Result<PathBuf> {
        let key = known_key(typed)?;
        let file = match project {
            Some(_) if !is_for_repositories(&key) => {
                return Err(Error::with_hint(
                    format!("a repository cannot set `{key}`"),
                    "leave out --project to set it for yourself",
                ));
            }
            Some(worktree) => repository_file(worktree)?,
            None => self.user_file.clone(),
        };
        let value = text.map(|text| checked(&key, text)).transpose()?;

        let unusable = |cause: &str| {
            Error::with_hint(format!("{} was left alone: {cause}", file.display()), "mend it in an editor")
        };
        let parsed = files::read_text(&file)?.unwrap_or_default().parse::<DocumentMut>();
        let mut document = parsed.map_err(|error| unusable(error.message()))?;
        let (mut table, mut name): (&mut dyn TableLike, &str) = (document.as_table_mut(), &key);
        if let Some((section, rest)) = key.split_once('.') {
            let mut new = toml_edit::Table::new();
            new.set_implicit(true);
            let section = table.entry(&spelling(table, section)).or_insert(Item::Table(new));
            (table, name) =
                (section.as_table_like_mut().ok_or_else(|| unusable("a section is not a table"))?, rest);
        }
        let name = spelling(table, name);
        match (value, table.get_mut(&name).and_then(Item::as_value_mut)) {
            (Some(mut value), Some(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            (Some(value), None) => drop(table.insert(&name, Item::Value(value))),
            (None, _) => drop(table.remove(&name)),
        }
        let has_crlf = std::fs::read(&file).is_ok_and(|bytes| bytes.contains(&b'\r'));
        files::replace(
            &file,
            document.to_string().replace('\n', if has_crlf { "\r\n" } else { "\n" }).as_bytes(),
        )?;
        Ok(file)
    }
}

fn checked(key: &str, text: &str) -> Result<toml_edit::Value> {
    let mut known = defaults();
    let list = text
        .parse::<Value>()
        .ok()
        .filter(|value| value.is_array() && slot(&mut known, key).is_some_and(|slot| slot.is_array()));
    let invalid = |cause: &str| Error::request(format!("`{key}`: {cause}"));
    set(&mut known, key, list.unwrap_or(text.into())).map_err(|cause| invalid(&cause))?;
    slot(&mut known, key)
        .and_then(|value| value.to_string().parse().ok())
        .ok_or_else(|| invalid("cannot be written as TOML"))
}
