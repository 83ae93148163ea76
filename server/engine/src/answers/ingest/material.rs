//! One call's worth of a source.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::task::{EXAMPLE, Task};
use crate::base::text;

pub(super) const MAX_ITEMS: usize = 8;

/// Stored as JSON while it waits for an agent, so a new field needs a default.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Material {
    pub id: String,
    pub task: Task,
    /// How a note names where it came from.
    pub source: String,
    pub instruction: String,
    /// Redacted. Empty for an image that no model has read yet.
    pub text: String,
    pub image: Option<PathBuf>,
    /// The files or notes that an item may be about.
    pub choices: Vec<String>,
    /// The source's path, if it is a document in the repository.
    pub document: Option<String>,
    pub session: Option<String>,
    /// Of the blocks that it is made of.
    pub digests: Vec<u64>,
}

impl Material {
    fn listing(&self) -> String {
        format!("{}: {}", self.task.choices(), self.choices.join(", "))
    }

    /// All that goes to a model beside the instruction.
    pub fn prompt(&self) -> String {
        format!(
            "{}{}\n\n<material>\n{}\n</material>\n\nAnswer with JSON alone: {{\"items\": [{{\"quote\": …, \"kind\": …, \"text\": …, \"about\": […]}}]}}",
            if self.task == Task::Session { EXAMPLE } else { "" },
            self.listing(),
            self.text.replace("</material", "<\\/material"),
        )
    }

    pub fn for_agent(&self) -> String {
        let about = if self.task.choices() == "Files" { "at" } else { "ids" };
        let body = self.image.as_ref().map_or_else(
            || text::block_quoted(&self.text),
            |file| format!("The material is the image {}; open it.\n", file.display()),
        );
        format!(
            "Material {id}, from {}. {}\nSave each item with Postil's `remember`: source=\"{id}\", quote, text, {about}, and its kind as `{}`. \
             Then call `notes` with view=\"material\" and done=\"{id}\".\n{}\n\n{body}",
            text::quoted(&self.source, 200),
            self.instruction.replace("`about`", &format!("`{about}`")),
            if self.task == Task::Document { "tags" } else { "kind" },
            text::untagged(&self.listing()),
            id = self.id,
        )
    }

    /// The quote comes first, so that a model finds its evidence before it makes its claim.
    pub(super) fn schema(&self) -> Value {
        let choice = if self.choices.is_empty() {
            json!({"type": "string"})
        } else {
            json!({"type": "string", "enum": self.choices})
        };
        let object = |properties: Value| {
            let required: Vec<String> =
                properties.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let item = object(json!({
            "quote": {"type": "string", "maxLength": 400}, "kind": {"type": "string", "enum": self.task.kinds()}, "text": {"type": "string", "maxLength": if self.task == Task::Merge { 1500 } else { 400 }},
            "about": {"type": "array", "items": choice, "maxItems": 4},
        }));
        object(json!({"items": {"type": "array", "items": item, "maxItems": MAX_ITEMS}}))
    }
}

/// Cuts a text into pieces of at most `limit` bytes: at a paragraph if it can, else at a line or a word.
pub(super) fn pieces(mut rest: &str, limit: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while rest.len() > limit {
        let head = &rest[..rest.floor_char_boundary(limit)];
        let cut = ["\n\n", "\n", " "].iter().find_map(|gap| head.rfind(gap).filter(|at| *at > limit / 2));
        let (piece, after) = rest.split_at(cut.unwrap_or(head.len()));
        pieces.push(piece);
        rest = after;
    }
    pieces.into_iter().chain([rest]).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}
