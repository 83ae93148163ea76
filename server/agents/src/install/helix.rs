//! Helix's `languages.toml`. A list of servers there replaces Helix's own, so ours repeat its defaults.

mod health;

use std::path::PathBuf;

use serde_json::{Value, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table};

use self::health::Helix;
use super::entry::Shape;
use super::{Entry, InstallEnv, Os, Part, Setup, toml_file};

const DEFAULTS: &str = include_str!("../../../../extensions/helix/languages.toml");
pub(super) const SERVERS: &str = "language-server";
const LIST: &str = "language-servers";
/// On a list that is there only for us.
const MARK: &str = " # postil";

pub(super) const SETUP: Setup = Setup {
    name: "helix",
    programs: &["hx", "helix"],
    folder,
    entries,
    steps: &[(Part::Base, "Restart Helix. Space k shows why a line is there, and Space a adds a note.")],
};

pub(super) struct Languages {
    server: Value,
    /// Each language's servers before ours.
    lists: Vec<(String, Array)>,
    /// Asked for all its languages. Not for a project's file: one name that a colleague's Helix lacks would void it.
    installed: Option<Helix>,
}

fn folder(site: &InstallEnv) -> PathBuf {
    if site.os == Os::Windows { site.app_settings() } else { site.xdg_config() }.join("helix")
}

fn lists_in(text: &str) -> Vec<(String, Array)> {
    let document = text.parse::<DocumentMut>().unwrap_or_default();
    let of = |language: &Table| {
        Some((language.get("name")?.as_str()?.to_owned(), language.get(LIST)?.as_array()?.clone()))
    };
    document.get("language").and_then(Item::as_array_of_tables).into_iter().flatten().filter_map(of).collect()
}

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let of_user = folder(site).join("languages.toml");
    // A project's lists would hide the user's own.
    let own = site.project.as_ref().and_then(|_| std::fs::read_to_string(&of_user).ok()).unwrap_or_default();
    let mut server = site.mcp_entry();
    server["args"] = json!(["lsp"]);
    let program =
        SETUP.programs.iter().find_map(|name| site.find_program(name)).filter(|_| site.project.is_none());
    let installed = program.map(|program| Helix { program, folder: site.home.clone() });
    let languages = Languages { server, lists: [lists_in(&own), lists_in(DEFAULTS)].concat(), installed };
    vec![Entry {
        part: Part::Base,
        file: site.either(".helix/languages.toml", of_user),
        shape: Shape::Helix(languages),
    }]
}

fn name_of(server: &toml_edit::Value) -> Option<&str> {
    server.as_str().or_else(|| server.as_inline_table()?.get("name")?.as_str())
}

fn is_us(server: &toml_edit::Value) -> bool {
    name_of(server) == Some("postil")
}

impl Languages {
    /// The lists to add to a file that has those of `listed` already.
    fn missing_lists(&self, listed: &[(String, Array)]) -> Vec<(String, Array)> {
        let mut names = self.installed.as_ref().map(Helix::languages).unwrap_or_default();
        let Some(helix) = self.installed.as_ref().filter(|_| !names.is_empty()) else {
            return self.lists.clone();
        };
        names.retain(|name| listed.iter().all(|(own, _)| own != name));
        let list = |(name, servers): (&String, Option<Vec<String>>)| {
            let known = self.lists.iter().find(|(own, _)| own == name).map(|(_, list)| list);
            // `--health` leaves out the features that a server is limited to, which our own lists have.
            let server = |name: &String| {
                let same = known.and_then(|list| list.iter().find(|own| name_of(own) == Some(name)));
                same.cloned().unwrap_or_else(|| name.into())
            };
            let mut list = servers.map(|servers| servers.iter().map(server).collect()).or(known.cloned())?;
            list.fmt();
            Some((name.clone(), list))
        };
        names.iter().zip(helix.servers(&names)).filter_map(list).collect()
    }

    pub(super) fn put_in(&self, document: &mut DocumentMut) -> Result<(), String> {
        let lists = self.missing_lists(&lists_in(&document.to_string()));
        toml_file::set_server(document, SERVERS, &self.server, "environment")?;
        let languages = document.entry("language").or_insert(ArrayOfTables::new().into());
        let languages = languages
            .as_array_of_tables_mut()
            .ok_or("its `language` is not a list of [[language]] tables")?;
        for (name, list) in &lists {
            let is_it = |language: &Table| language.get("name").and_then(Item::as_str) == Some(name);
            if !languages.iter().any(is_it) {
                languages.push(Table::from_iter([("name", name)]));
            }
            for language in languages.iter_mut().filter(|language| is_it(language)) {
                language
                    .entry(LIST)
                    .or_insert(toml_edit::Value::from(list.clone()).decorated(" ", MARK).into());
            }
        }
        for list in languages.iter_mut().filter_map(|language| language.get_mut(LIST)?.as_array_mut()) {
            if !list.iter().any(is_us) {
                list.push("postil");
            }
        }
        Ok(())
    }
}

pub(super) fn take_out(document: &mut DocumentMut) -> Result<(), String> {
    toml_file::remove_server(document, SERVERS);
    let Some(languages) = document.get_mut("language").and_then(Item::as_array_of_tables_mut) else {
        return Ok(());
    };
    let is_marked = |language: &Table| {
        language
            .get(LIST)
            .and_then(|list| list.as_value()?.decor().suffix()?.as_str())
            .is_some_and(|suffix| suffix.trim_end() == MARK)
    };
    languages.retain(|language| !(is_marked(language) && language.len() == 2));
    for language in languages.iter_mut() {
        if is_marked(language) {
            language.remove(LIST);
        } else if let Some(list) = language.get_mut(LIST).and_then(Item::as_array_mut) {
            list.retain(|server| !is_us(server));
        }
    }
    Ok(())
}
