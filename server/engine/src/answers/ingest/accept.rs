//! Judges each item of a model's answer, and keeps those that stand as pending notes.

use postil_memory::{Kind, redact};
use serde::Serialize;
use serde_json::Value;

use super::material::{MAX_ITEMS, Material};
use super::task::{EXAMPLE, Task};
use crate::base::{ModelError, Result, text, words};
use crate::index::Repo;
use crate::notes::{Cited, Note, Notes, RELATIONS, add_cited};
use crate::worktree::Target;

/// A shorter quote is found in any text. A diagram's labels are short, though.
const LEAST_QUOTE_CHARS: usize = 12;
const LEAST_WORDS: usize = 3;
const MAX_QUOTE_CHARS: usize = 600;
const MAX_TEXT_CHARS: usize = 4000;

#[derive(Debug, Default)]
pub struct Item {
    pub kind: String,
    pub text: String,
    pub quote: String,
    /// Files, or the ids of notes.
    pub about: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Dropped {
    pub source: String,
    pub text: String,
    pub quote: String,
    pub reason: &'static str,
}

/// Models wrap JSON in fences and remarks, whatever they are told.
pub(super) fn items_in(reply: &str) -> std::result::Result<Vec<Item>, ModelError> {
    let reply = reply.rsplit("</think>").next().unwrap_or(reply);
    let first = reply.find(['{', '[']).and_then(|start| {
        serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>().next()?.ok()
    });
    let list = first
        .as_ref()
        .and_then(|json| json["items"].as_array().or(json.as_array()))
        .filter(|list| list.iter().all(Value::is_object));
    let list = list.ok_or_else(|| {
        ModelError::BadReply(format!(
            "the model's answer is not the JSON asked for: {}",
            text::quoted(&redact(reply), 80)
        ))
    })?;
    let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
    let item = |item: &Value| Item {
        kind: text(&item["kind"]),
        text: text(&item["text"]),
        quote: text(&item["quote"]),
        about: item["about"]
            .as_array()
            .map_or(std::slice::from_ref(&item["about"]), Vec::as_slice)
            .iter()
            .map(text)
            .collect(),
    };
    Ok(list.iter().take(2 * MAX_ITEMS).map(item).collect())
}

/// Without what copying changes: case, ligatures, line breaks, and the marks of quoting and emphasis.
fn bare(text: &str) -> String {
    words::folded(text)
        .chars()
        .filter(|c| !c.is_whitespace() && !"-`*_>\"'“”‘’".contains(*c))
        .flat_map(char::to_lowercase)
        .collect()
}

fn is_cited(material: &Material, quote: &str) -> bool {
    let quote = bare(quote.trim_end_matches(['.', '…']));
    let whole = bare(&material.text);
    match material.image {
        // Only the agent has seen it.
        Some(_) => !quote.is_empty(),
        None => {
            !quote.is_empty()
                && quote.len() >= LEAST_QUOTE_CHARS.min(whole.len() / 2)
                && whole.contains(&quote)
        }
    }
}

pub(super) fn accept_item(
    repo: &Repo,
    material: &Material,
    item: &Item,
    author: &str,
) -> Result<std::result::Result<Note, Dropped>> {
    let shown = |words: &str| text::line(&redact(words), 200);
    let drop = |reason| {
        Ok(Err(Dropped {
            source: material.source.clone(),
            text: shown(&item.text),
            quote: shown(&item.quote),
            reason,
        }))
    };
    if !is_cited(material, &item.quote) {
        return drop("its quote is not a passage of the source");
    }
    if item.text.split_whitespace().count() < LEAST_WORDS
        && item.text.chars().filter(|c| words::is_unspaced(*c)).count() < LEAST_WORDS
    {
        return drop("its text is a fragment");
    }
    if bare(EXAMPLE).contains(&bare(&item.text)) {
        return drop("its text is the instruction's example");
    }
    let targets = |typed: &[String]| -> Vec<Target> {
        typed
            .iter()
            .filter_map(|path| repo.target(repo.root().join(path).as_os_str()).ok())
            .filter(|target| !target.path.is_root())
            .collect()
    };
    let mut cited =
        Cited {
            text: text::clip(
                &redact(material.choices.iter().fold(&*item.text, |text, id| {
                    text.trim_start_matches(&format!("Note {id}:")).trim_start()
                })),
                MAX_TEXT_CHARS,
            )
            .into_owned(),
            quote: text::line(&redact(&item.quote), MAX_QUOTE_CHARS),
            source: &material.source,
            author,
            ..Cited::default()
        };
    let kind = item.kind.to_lowercase().replace(['_', ' '], "-");
    match material.task {
        Task::Session => {
            let named = if kind == "outcome" { Some(Kind::Summary) } else { kind.parse().ok() };
            let Some(kind) = named else { return drop("its kind is unknown") };
            let only_file = if material.choices.len() == 1 { &material.choices[..] } else { &[] };
            cited.kind = kind;
            cited.targets = Some(targets(&item.about))
                .filter(|named| !named.is_empty())
                .unwrap_or_else(|| targets(only_file));
        }
        Task::Document => {
            let Some(relation) = RELATIONS.iter().find(|relation| **relation == kind) else {
                return drop("its kind is unknown");
            };
            let (document, mut code) = (targets(material.document.as_slice()), targets(&item.about));
            code.retain(|target| document.iter().all(|own| own.path != target.path));
            if code.is_empty() {
                return drop("it names no file of this repository");
            }
            (cited.link, cited.targets) =
                (Some((*relation, !document.is_empty())), [document, code].concat());
        }
        Task::Merge => cited.merges = material.choices.clone(),
        Task::Invariants => {
            cited.kind = Kind::Invariant;
            cited.draws_on = material.choices.iter().filter(|id| item.about.contains(id)).cloned().collect();
            if cited.draws_on.len() < 2 {
                return drop("it draws on fewer than two lessons");
            }
        }
    }
    add_cited(&Notes::of(repo), cited)?.map_or_else(|| drop("a note already says so"), |note| Ok(Ok(note)))
}
