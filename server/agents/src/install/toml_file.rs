//! Edits TOML in place, keeping its comments, order and line ends.

use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

use super::entry::Edited;

const BOM: &str = "\u{feff}";

fn parse(text: &str) -> Result<DocumentMut, String> {
    let text = text.trim_start_matches(BOM);
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        format!("it is not valid TOML: {} on line {line}", error.message())
    })
}

pub(super) fn edit(
    text: Option<&str>,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), String>,
) -> Edited {
    let original = text.unwrap_or_default();
    let mut document = parse(original)?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if after == before {
        return Ok(text.map(str::to_owned));
    }
    let after =
        if original.contains("\r\n") { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after };
    Ok(Some(if original.starts_with(BOM) { format!("{BOM}{after}") } else { after }))
}

fn table<'a>(
    outer: &'a mut dyn TableLike,
    key: &str,
    is_inline: bool,
) -> Result<&'a mut dyn TableLike, String> {
    let mut implied = Table::new();
    implied.set_implicit(true);
    let new = if is_inline { toml_edit::value(InlineTable::new()) } else { Item::Table(implied) };
    outer.entry(key).or_insert(new).as_table_like_mut().ok_or(format!("its `{key}` is not a table"))
}

fn json_of(item: &Item) -> Value {
    match (item.as_table_like(), item.as_array()) {
        (Some(table), _) => {
            Value::Object(table.iter().map(|(key, item)| (key.to_owned(), json_of(item))).collect())
        }
        (_, Some(array)) => array.iter().map(|value| json!(value.as_str())).collect(),
        _ => json!(item.as_str()),
    }
}

fn set(table: &mut dyn TableLike, key: &str, value: &Value) {
    if table.get(key).map(json_of).as_ref() != Some(value) {
        let list = value.as_array().map(|items| items.iter().filter_map(Value::as_str).collect::<Array>());
        table.insert(
            key,
            list.map_or_else(|| toml_edit::value(value.as_str().unwrap_or_default()), toml_edit::value),
        );
    }
}

/// Fields and variables that the user added to our table stay.
pub(super) fn set_server(
    document: &mut DocumentMut,
    under: &str,
    server: &Value,
    variables: &str,
) -> Result<(), String> {
    let is_inline = document.get(under).is_some_and(Item::is_inline_table);
    let ours = table(table(document.as_table_mut(), under, false)?, "postil", is_inline)?;
    set(ours, "command", &server["command"]);
    set(ours, "args", &server["args"]);
    match server["env"].get("POSTIL_HOME") {
        Some(folder) => set(table(ours, variables, true)?, "POSTIL_HOME", folder),
        None => drop(
            ours.get_mut(variables).and_then(Item::as_table_like_mut).map(|set| set.remove("POSTIL_HOME")),
        ),
    }
    Ok(())
}

pub(super) fn remove_server(document: &mut DocumentMut, under: &str) {
    document.get_mut(under).and_then(Item::as_table_like_mut).map(|servers| servers.remove("postil"));
}

pub(super) fn server(text: &str, under: &str) -> Option<Value> {
    parse(text).ok()?.get(under)?.get("postil").map(json_of)
}
