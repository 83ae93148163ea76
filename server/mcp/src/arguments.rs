//! A tool's arguments. A natural guess at a name is understood, and any other is refused: none is ever ignored.

use postil_engine::{Error, Result, text};
use serde_json::{Map, Value};

use crate::schema;

const PLACES: &[&str] =
    &["target", "targets", "path", "paths", "file", "files", "file_path", "filePath", "filename", "at"];
const IDS: &[&str] = &["id", "sha", "commit", "commits"];
/// Clients add these to every call, for their own use.
const CLIENTS_OWN: &[&str] = &["wait_for_previous", "waitForPreviousTools", "toolAction", "toolSummary"];

pub(crate) struct Arguments(Map<String, Value>);

/// What a tool calls the place that it is about.
fn place_name(tool: &str) -> &'static str {
    match tool {
        "search" | "show" => "path",
        "impact" => "files",
        "check" => "file",
        "remember" => "at",
        "repos" => "add",
        _ => "target",
    }
}

impl Arguments {
    pub(crate) fn of(tool: &str, given: Map<String, Value>) -> Result<Self> {
        let (known, mut own) = (schema::argument_names(tool), Map::new());
        let is_known = |name: &str| known.iter().any(|own| own == name);
        for (typed, value) in given {
            let name = match typed.as_str() {
                name if CLIENTS_OWN.contains(&name) || value.is_null() => continue,
                name if is_known(name) || name == "repo" => name,
                name if PLACES.contains(&name) => place_name(tool),
                name if IDS.contains(&name) && is_known("ids") => "ids",
                "line" | "symbol" if !matches!(place_name(tool), "path" | "add") => &typed,
                name => {
                    let message = format!("`{tool}` has no argument `{}`", text::name(name));
                    return Err(Error::with_hint(message, format!("it takes {}", known.join(", "))));
                }
            };
            if own.insert(name.to_owned(), value.clone()).is_some_and(|earlier| earlier != value) {
                return Err(Error::request(format!("`{name}` is given twice, under two names")));
            }
        }
        let mut arguments = Self(own);
        // `{"file": "a.py", "line": 3}` is `a.py:3`.
        for (key, mark) in [("symbol", '#'), ("line", ':')] {
            if let Some(part) = arguments.optional(key)? {
                let path = arguments.optional(place_name(tool))?.unwrap_or_default();
                arguments.0.insert(place_name(tool).into(), format!("{path}{mark}{part}").into());
                break;
            }
        }
        Ok(arguments)
    }

    /// The first place that they name, which decides the repository.
    pub(crate) fn place(&self, tool: &str) -> Result<Option<String>> {
        Ok(self.list(place_name(tool))?.into_iter().next())
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Models send one value for a list, and a number for text, often enough to allow both.
    pub(crate) fn list(&self, key: &str) -> Result<Vec<String>> {
        let items = self
            .0
            .get(key)
            .map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let text = |item: &Value| match item {
            Value::String(text) => Ok(text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(Error::request(format!("`{key}` takes text"))),
        };
        items.iter().filter(|item| !item.is_null() && item.as_str() != Some("")).map(text).collect()
    }

    pub(crate) fn optional(&self, key: &str) -> Result<Option<String>> {
        let mut values = self.list(key)?;
        if values.len() > 1 {
            Err(Error::request(format!("`{key}` takes one value")))
        } else {
            Ok(values.pop())
        }
    }

    pub(crate) fn required(&self, key: &str) -> Result<String> {
        self.optional(key)?.ok_or_else(|| Error::request(format!("`{key}` is required")))
    }

    pub(crate) fn flag(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| value == true || value == "true")
    }

    pub(crate) fn number(&self, key: &str) -> Result<Option<usize>> {
        self.optional(key)?
            .map(|text| text.parse().map_err(|_| Error::request(format!("`{key}` takes a whole number"))))
            .transpose()
    }
}
