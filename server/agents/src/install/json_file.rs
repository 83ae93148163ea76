//! Edits JSON in place, keeping its comments, order and layout.

use std::path::PathBuf;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::{FileChange, InstallError};

const BOM: &str = "\u{feff}";
const EMPTY: &str = "{}\n";

pub(crate) struct JsonFile {
    file: PathBuf,
    before: Option<String>,
    root: CstRootNode,
}

impl JsonFile {
    pub(crate) fn open(file: PathBuf) -> Result<Self, InstallError> {
        let unusable = |cause: String| InstallError::Unusable { file: file.clone(), cause };
        let before = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| unusable(format!("it cannot be read: {error}")))?),
        };
        let root = CstRootNode::parse(starting_text(before.as_deref()), &ParseOptions::default());
        let root = root.map_err(|error| unusable(format!("it is not valid JSON: {error}")))?;
        Ok(Self { file, before, root })
    }

    /// `None` if the edits changed nothing.
    pub(crate) fn change(self) -> Option<FileChange> {
        let text = self.root.to_string();
        let mark = if self.before.as_ref().is_some_and(|before| before.starts_with(BOM)) { BOM } else { "" };
        (text != starting_text(self.before.as_deref())).then(|| FileChange {
            after: Some(format!("{mark}{text}")),
            is_executable: false,
            file: self.file,
            before: self.before,
        })
    }

    fn wrong_type(&self, key: &str, wanted: &str) -> InstallError {
        InstallError::Unusable { file: self.file.clone(), cause: format!("its {key} is not {wanted}") }
    }

    fn object(&self, path: &[&str]) -> Option<CstObject> {
        path.iter().try_fold(self.root.object_value()?, |object, key| object.object_value(key))
    }

    fn object_or_new(&self, path: &[&str]) -> Result<CstObject, InstallError> {
        let top =
            self.root.object_value_or_create().ok_or_else(|| self.wrong_type("content", "an object"))?;
        path.iter().try_fold(top, |object, key| {
            object
                .object_value_or_create(key)
                .ok_or_else(|| self.wrong_type(&format!("`{key}`"), "an object"))
        })
    }

    fn array_or_new(&self, path: &[&str], key: &str) -> Result<CstArray, InstallError> {
        self.object_or_new(path)?
            .array_value_or_create(key)
            .ok_or_else(|| self.wrong_type(&format!("`{key}`"), "a list"))
    }

    pub(crate) fn set(&self, path: &[&str], key: &str, value: &Value) -> Result<(), InstallError> {
        let object = self.object_or_new(path)?;
        match object.get(key) {
            Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Ok(())
    }

    /// Also removes the objects that this leaves empty.
    pub(crate) fn remove(&self, path: &[&str], key: &str) {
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

    pub(crate) fn add_item(&self, path: &[&str], key: &str, item: &Value) -> Result<(), InstallError> {
        let array = self.array_or_new(path, key)?;
        if !array.elements().iter().any(|element| element.to_serde_value().as_ref() == Some(item)) {
            array.append(input(item));
        }
        Ok(())
    }

    pub(crate) fn remove_item(&self, path: &[&str], key: &str, item: &Value) {
        let array = self.object(path).and_then(|object| object.array_value(key));
        if array.is_some_and(|array| empties(&array, |element| element == item)) {
            self.remove(path, key);
        }
    }

    /// Makes `group` our only entry under `hooks.EVENT`. Hooks that share a group with ours stay.
    pub(crate) fn set_hook(
        &self,
        event: &str,
        group: Option<&Value>,
        is_ours: fn(&Value) -> bool,
    ) -> Result<(), InstallError> {
        let groups = self.object(&["hooks"]).and_then(|hooks| hooks.array_value(event));
        let (mut is_present, mut has_removed) = (false, false);
        for element in groups.iter().flat_map(CstArray::elements) {
            if !is_present && element.to_serde_value().as_ref() == group {
                is_present = true;
            } else if element
                .as_object()
                .and_then(|group| group.array_value("hooks"))
                .is_some_and(|hooks| empties(&hooks, is_ours))
            {
                element.remove();
                has_removed = true;
            }
        }
        match group {
            Some(group) if !is_present => drop(self.array_or_new(&["hooks"], event)?.append(input(group))),
            None if has_removed && groups.is_some_and(|groups| groups.elements().is_empty()) => {
                self.remove(&["hooks"], event)
            }
            _ => {}
        }
        Ok(())
    }
}

fn starting_text(before: Option<&str>) -> &str {
    before.map(|text| text.trim_start_matches(BOM)).filter(|text| !text.trim().is_empty()).unwrap_or(EMPTY)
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
