//! What a project's manifests say of where imports lead.

use postil_git::{Change, Reader, RepoPath};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder_of;

const MAX_MANIFEST_BYTES: usize = 1 << 20;
const MAX_EXTENDS: usize = 4;

/// Within the folder `scope`, an import that matches `pattern` means `target`. Both may hold one `*`.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Alias {
    pub scope: String,
    pub pattern: String,
    pub target: String,
}

/// Each kind of package as its name and folder.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Packages {
    pub(super) aliases: Vec<Alias>,
    pub(super) go: Vec<(String, String)>,
    pub(super) rust: Vec<(String, String)>,
    pub(super) dart: Vec<(String, String)>,
}

/// With `.` and `..` worked out. `None` if it leaves the repository.
pub(super) fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

impl Packages {
    /// `files` lists a whole tree. A manifest that cannot be read only costs its aliases.
    pub(crate) fn of(reader: &Reader, files: &[Change]) -> Self {
        let read = |file: &Change| {
            Some(postil_memory::files::decode(
                &reader.blob_within(file.new?.file()?, MAX_MANIFEST_BYTES).ok()??,
            ))
        };
        let json = |path: &str| {
            let path = RepoPath::from_bytes(path);
            jsonc_parser::parse_to_serde_value::<Value>(
                &read(files.iter().find(|file| file.path == path)?)?,
                &Default::default(),
            )
            .ok()
        };
        let mut packages = Self::default();
        for file in files
            .iter()
            .filter(|file| !file.path.parts().any(|part| part == b"node_modules" || part == b"vendor"))
        {
            let named = |key: &str| {
                let name = read(file)?.lines().find_map(|line| {
                    Some(
                        line.strip_prefix(key)?
                            .split_whitespace()
                            .next()?
                            .trim_matches(['"', '\''])
                            .to_owned(),
                    )
                })?;
                Some((name, folder_of(&file.path.to_string()).to_owned()))
            };
            match file.path.file_name() {
                b"go.mod" => packages.go.extend(named("module ")),
                b"pubspec.yaml" => packages.dart.extend(named("name:")),
                b"Cargo.toml" => packages.rust.extend(
                    read(file)
                        .and_then(|text| crate_name(&text))
                        .map(|name| (name, folder_of(&file.path.to_string()).to_owned())),
                ),
                b"package.json" => packages
                    .add_package(&file.path.to_string(), &json(&file.path.to_string()).unwrap_or_default()),
                name if name.ends_with(b".json")
                    && (name.starts_with(b"tsconfig") || name.starts_with(b"jsconfig")) =>
                {
                    packages.add_config(&file.path.to_string(), &json)
                }
                _ => {}
            }
        }
        // The nearest configuration first, and in it the most particular pattern.
        packages.aliases.sort_by_key(|alias| std::cmp::Reverse((alias.scope.len(), alias.pattern.len())));
        packages.go.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        packages
    }

    fn alias(&mut self, scope: &str, pattern: &str, folder: &str, target: &str) {
        self.aliases.extend(joined(folder, target).map(|target| Alias {
            scope: scope.to_owned(),
            pattern: pattern.to_owned(),
            target,
        }));
    }

    fn add_package(&mut self, path: &str, manifest: &Value) {
        let folder = folder_of(path);
        for (pattern, target) in manifest["imports"].as_object().into_iter().flatten() {
            strings(target).into_iter().for_each(|target| self.alias(folder, pattern, folder, target));
        }
        let Some(name) = manifest["name"].as_str() else { return };
        for (subpath, target) in manifest["exports"].as_object().into_iter().flatten() {
            let pattern = format!("{name}{}", subpath.strip_prefix('.').unwrap_or_default());
            strings(target).into_iter().for_each(|target| self.alias("", &pattern, folder, target));
        }
        // Entry points usually name build output, which is not committed.
        let entries =
            ["source", "exports", "module", "main"].into_iter().filter_map(|key| manifest[key].as_str());
        entries.chain(["src", "lib", "."]).for_each(|entry| self.alias("", name, folder, entry));
        ["*", "src/*", "lib/*"]
            .into_iter()
            .for_each(|target| self.alias("", &format!("{name}/*"), folder, target));
    }

    fn add_config(&mut self, path: &str, json: &dyn Fn(&str) -> Option<Value>) {
        let mut next = Some(path.to_owned());
        for _ in 0..MAX_EXTENDS {
            let Some((own, config)) = next.and_then(|own| {
                json(&own).or_else(|| json(&format!("{own}.json"))).map(|config| (own, config))
            }) else {
                return;
            };
            let (options, folder) = (&config["compilerOptions"], folder_of(&own));
            let base = options["baseUrl"].as_str().and_then(|base| joined(folder, base));
            for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
                strings(targets).into_iter().for_each(|target| {
                    self.alias(folder_of(path), pattern, base.as_deref().unwrap_or(folder), target)
                });
            }
            base.iter().for_each(|base| self.alias(folder_of(path), "*", base, "*"));
            next = strings(&config["extends"])
                .into_iter()
                .find(|name| name.starts_with('.'))
                .and_then(|name| joined(folder, name));
        }
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

fn crate_name(manifest: &str) -> Option<String> {
    let table: toml::Table = toml::from_str(manifest).ok()?;
    ["lib", "package"]
        .iter()
        .find_map(|section| table.get(*section)?.get("name")?.as_str())
        .map(|name| name.replace('-', "_"))
}
