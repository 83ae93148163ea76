//! What a project's manifests say: what it is built with, and where imports lead.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::project::{folder_of, joined};
use crate::{Ecosystem, ecosystems};

/// A kind of manifest, such as `Cargo.toml`.
pub struct Manifest {
    /// It may start with `*`.
    file_name: &'static str,
    pub tool: &'static str,
    /// Texts that each start with the name of a dependency.
    requirements: fn(&str) -> Vec<String>,
}

impl Manifest {
    pub(crate) const fn read(
        file_name: &'static str,
        tool: &'static str,
        requirements: fn(&str) -> Vec<String>,
    ) -> Self {
        Self { file_name, tool, requirements }
    }

    /// For one whose dependencies we do not read.
    pub(crate) const fn named(file_name: &'static str, tool: &'static str) -> Self {
        Self::read(file_name, tool, |_| Vec::new())
    }

    pub fn of(file_name: &str) -> Option<&'static Self> {
        ecosystems::ALL.iter().flat_map(|rules| rules.manifests).find(|manifest| {
            manifest
                .file_name
                .strip_prefix('*')
                .map_or(manifest.file_name == file_name, |ending| file_name.ends_with(ending))
        })
    }

    /// Empty if the text cannot be parsed.
    pub fn dependencies(&self, text: &str) -> Vec<String> {
        let name = |requirement: String| {
            let name = requirement.split(|c: char| !(c.is_alphanumeric() || "-_./@".contains(c))).next()?;
            (!name.is_empty()).then(|| name.to_owned())
        };
        (self.requirements)(text).into_iter().filter_map(name).collect()
    }
}

/// The keys or items at some JSON pointers.
pub(crate) fn listed_in(manifest: Option<Value>, pointers: &[&str]) -> Vec<String> {
    let manifest = manifest.unwrap_or_default();
    let names = pointers.iter().filter_map(|pointer| manifest.pointer(pointer)).flat_map(|list| {
        let keys = list.as_object().into_iter().flat_map(|table| table.keys().map(String::as_str));
        keys.chain(list.as_array().into_iter().flatten().filter_map(Value::as_str))
    });
    names.map(str::to_owned).collect()
}

pub(crate) fn each_after(text: &str, start: &str) -> Vec<String> {
    text.split(start).skip(1).map(|rest| rest.trim_start_matches(['"', '\'', ' ']).to_owned()).collect()
}

/// The word after `key`, on the first line that starts with it.
pub(crate) fn value_after(text: &str, key: &str) -> Option<String> {
    let word = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next())?;
    Some(word.trim_matches(['"', '\'']).to_owned())
}

/// Gives the text of a file of the project, by its path.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Within the folder `scope`, an import that matches `pattern` means `target`. Both may hold one `*`.
#[derive(Debug, Deserialize, Serialize)]
struct Alias {
    scope: String,
    pattern: String,
    target: String,
}

/// The project's own packages, and the other names that it gives to its files.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Packages {
    /// Each one's name and folder.
    named: Vec<(Ecosystem, String, String)>,
    aliases: Vec<Alias>,
}

impl Packages {
    /// `paths` lists the whole project. A manifest that cannot be read only costs its own entries.
    pub fn of(paths: impl Iterator<Item = String>, read: ReadFile) -> Self {
        let mut packages = Self::default();
        for path in
            paths.filter(|path| !path.split('/').any(|part| part == "node_modules" || part == "vendor"))
        {
            ecosystems::ALL.iter().for_each(|rules| (rules.read_packages)(&path, read, &mut packages));
        }
        // The nearest configuration comes first, and in it the most particular pattern.
        packages.aliases.sort_by_key(|alias| std::cmp::Reverse((alias.scope.len(), alias.pattern.len())));
        packages
    }

    pub(crate) fn add(&mut self, ecosystem: Ecosystem, name: String, manifest: &str) {
        self.named.push((ecosystem, name, folder_of(manifest).to_owned()));
    }

    /// The name and folder of each package.
    pub(crate) fn named(&self, ecosystem: Ecosystem) -> impl Iterator<Item = (&str, &str)> {
        self.named
            .iter()
            .filter(move |(own, ..)| *own == ecosystem)
            .map(|(_, name, folder)| (&**name, &**folder))
    }

    pub(crate) fn folder_of(&self, ecosystem: Ecosystem, name: &str) -> Option<&str> {
        self.named(ecosystem).find(|(own, _)| *own == name).map(|(_, folder)| folder)
    }

    /// The targets start at `folder`.
    pub(crate) fn alias<'t>(
        &mut self,
        scope: &str,
        pattern: &str,
        folder: &str,
        targets: impl IntoIterator<Item = &'t str>,
    ) {
        for target in targets.into_iter().filter_map(|target| joined(folder, target)) {
            self.aliases.push(Alias { scope: scope.to_owned(), pattern: pattern.to_owned(), target });
        }
    }

    /// The paths that an import in the file `from` may stand for, the likeliest first.
    pub(crate) fn aliased(&self, from: &str, written: &str) -> impl Iterator<Item = String> {
        let applies = move |alias: &&Alias| {
            alias.scope.is_empty()
                || from.strip_prefix(&alias.scope).is_some_and(|rest| rest.starts_with('/'))
        };
        self.aliases.iter().filter(applies).filter_map(move |alias| {
            let wild = match alias.pattern.split_once('*') {
                Some((start, end)) => written.strip_prefix(start)?.strip_suffix(end)?,
                None => (alias.pattern == written).then_some("")?,
            };
            Some(alias.target.replace('*', wild))
        })
    }
}
