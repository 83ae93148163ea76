//! Edits JSON in place, keeping its comments, order and layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::entry::{Edited, our_command};

const BOM: &str = "\u{feff}";
const EMPTY: &str = "{}\n";

pub(super) struct JsonFile(CstRootNode);

impl JsonFile {
    fn parse(text: Option<&str>) -> Result<Self, String> {
        let text = text.map(|text| text.trim_start_matches(BOM)).filter(|text| !text.trim().is_empty());
        // Comments and trailing commas are all that clients forgive.
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        CstRootNode::parse(text.unwrap_or(EMPTY), &options)
            .map(Self)
            .map_err(|error| format!("it is not valid JSON: {error}"))
    }

    pub(super) fn value(text: &str) -> Option<Value> {
        Self::parse(Some(text)).ok()?.0.to_serde_value()
    }

    pub(super) fn edit(text: Option<&str>, change: impl FnOnce(&Self) -> Result<(), String>) -> Edited {
        let file = Self::parse(text)?;
        let before = file.0.to_string();
        change(&file)?;
        let (after, mark) =
            (file.0.to_string(), if text.is_some_and(|text| text.starts_with(BOM)) { BOM } else { "" });
        Ok(if after == before { text.map(str::to_owned) } else { Some(format!("{mark}{after}")) })
    }

    fn object(&self, path: &[&str]) -> Option<CstObject> {
        path.iter()
            .filter(|key| !key.is_empty())
            .try_fold(self.0.object_value()?, |object, key| object.object_value(key))
    }

    fn object_or_new(&self, path: &[&str]) -> Result<CstObject, String> {
        let top = self.0.object_value_or_create().ok_or("its content is not an object")?;
        path.iter().filter(|key| !key.is_empty()).try_fold(top, |object, key| {
            object.object_value_or_create(key).ok_or(format!("its `{key}` is not an object"))
        })
    }

    fn array_or_new(&self, under: &str, key: &str) -> Result<CstArray, String> {
        self.object_or_new(&[under])?.array_value_or_create(key).ok_or(format!("its `{key}` is not a list"))
    }

    fn set(&self, path: &[&str], key: &str, value: &Value) -> Result<(), String> {
        let object = self.object_or_new(path)?;
        match object.get(key) {
            Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Ok(())
    }

    pub(super) fn set_if_absent(&self, key: &str, value: &Value) -> Result<(), String> {
        if self.object_or_new(&[])?.get(key).is_some() { Ok(()) } else { self.set(&[], key, value) }
    }

    /// Fields and variables that the user added to our entry stay.
    pub(super) fn set_server(&self, under: &str, server: &Value) -> Result<(), String> {
        for variables in ["env", "environment"].into_iter().filter(|key| server[key].is_null()) {
            self.remove(&[under, "postil", variables], "POSTIL_HOME");
        }
        server.as_object().into_iter().flatten().try_for_each(|(key, value)| match value.as_object() {
            Some(inner) => {
                inner.iter().try_for_each(|(name, value)| self.set(&[under, "postil", key], name, value))
            }
            None => self.set(&[under, "postil"], key, value),
        })
    }

    /// Also removes the objects that this leaves empty.
    pub(super) fn remove(&self, path: &[&str], key: &str) {
        let Some((object, property)) =
            self.object(path).and_then(|object| object.get(key).map(|property| (object, property)))
        else {
            return;
        };
        property.remove();
        if let Some((last, outer)) = path.split_last().filter(|_| object.properties().is_empty()) {
            self.remove(outer, last);
        }
    }

    pub(super) fn add_item(&self, under: &str, key: &str, item: &Value) -> Result<(), String> {
        let array = self.array_or_new(under, key)?;
        if !array.elements().iter().any(|element| element.to_serde_value().as_ref() == Some(item)) {
            array.append(input(item));
        }
        Ok(())
    }

    pub(super) fn remove_item(&self, under: &str, key: &str, item: &Value) {
        let array = self.object(&[under]).and_then(|object| object.array_value(key));
        if array.is_some_and(|array| empties(&array, |element| element == item)) {
            self.remove(&[under], key);
        }
    }

    /// Leaves `ours` as our only entry for the event, or none. Hooks that share a group with ours stay.
    pub(super) fn set_hook(
        &self,
        under: &str,
        event: &str,
        ours: &Value,
        is_wanted: bool,
    ) -> Result<(), String> {
        let list = self.object(&[under]).and_then(|hooks| hooks.array_value(event));
        let (mut is_settled, mut has_removed) = (!is_wanted, false);
        for element in list.iter().flat_map(CstArray::elements) {
            let (value, handlers) = (
                element.to_serde_value().unwrap_or_default(),
                element.as_object().and_then(|group| group.array_value("hooks")),
            );
            if !is_settled && value == *ours {
                is_settled = true;
            } else if value == *ours
                || our_command(&value).is_some()
                || handlers
                    .is_some_and(|handlers| empties(&handlers, |handler| our_command(handler).is_some()))
            {
                element.remove();
                has_removed = true;
            }
        }
        if !is_settled {
            self.array_or_new(under, event)?.append(input(ours));
        } else if has_removed && list.is_some_and(|list| list.elements().is_empty()) {
            self.remove(&[under], event);
        }
        Ok(())
    }
}

/// Removes the matching elements. True if there were some, and no others.
fn empties(array: &CstArray, matches: impl Fn(&Value) -> bool) -> bool {
    let ours: Vec<_> = array
        .elements()
        .into_iter()
        .filter(|element| element.to_serde_value().is_some_and(|value| matches(&value)))
        .collect();
    let had_any = !ours.is_empty();
    ours.into_iter().for_each(|element| element.remove());
    had_any && array.elements().is_empty()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => {
            CstInputValue::Object(entries.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
