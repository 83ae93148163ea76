//! `tools/list`, written out by hand: clients reject nested or referenced schemas, and every character here
//! is paid for in each of the model's turns.

use postil_engine::{Detail, Kind, Search};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

fn tool(
    name: &'static str,
    description: &'static str,
    is_read_only: bool,
    required: &[&str],
    properties: Value,
) -> Tool {
    let mut schema =
        serde_json::Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties)]);
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    let tool = Tool::new(name, description, schema);
    if is_read_only { tool.with_annotations(ToolAnnotations::new().read_only(true)) } else { tool }
}

pub(crate) fn argument_names(name: &str) -> Vec<String> {
    let tool = tools().into_iter().find(|tool| tool.name == name);
    tool.and_then(|tool| Some(tool.input_schema["properties"].as_object()?.keys().cloned().collect()))
        .unwrap_or_default()
}

pub(crate) fn tools() -> Vec<Tool> {
    let (text, number, list) = (
        json!({"type": "string"}),
        json!({"type": "integer"}),
        json!({"type": "array", "items": {"type": "string"}}),
    );
    let about = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
    vec![
        tool(
            "why",
            "Why code is as it is: the commit that decided it, past renames and ports, with reasons and notes. target: file:LINE, file:FROM-TO, file#Symbol or Symbol.",
            true,
            &["target"],
            json!({"target": text}),
        ),
        tool(
            "search",
            "Find code, commits, notes and rules by words or a whole bug report: where is it, how was it solved before. all: other repositories too. author may be me.",
            true,
            &["query"],
            json!({
                "query": text, "kind": one_of(Search::KINDS), "repo": text, "author": text, "since": about("string", "e.g. 2 weeks ago"), "until": text,
                "path": text, "all": {"type": "boolean"}, "limit": number, "detail": one_of(Detail::WORDS),
            }),
        ),
        tool(
            "show",
            "Commits with diffs, pull requests (#12), whole notes or sessions, by id.",
            true,
            &["ids"],
            json!({"ids": list, "path": text, "lines": about("integer", "of each diff"), "repo": about("string", "of a hit from elsewhere")}),
        ),
        tool(
            "context",
            "The project brief. With target (file or dir/): its notes, reasons, ties and tests. Or a notebook topic, or recent activity.",
            true,
            &[],
            json!({"target": text, "topic": text, "recent": {"type": "boolean"}, "budget": about("integer", "tokens")}),
        ),
        tool(
            "impact",
            "Callers, twins, files to change and tests to run, for files or file#Symbol (default: changes since HEAD, or since branch base). intent: the task in words.",
            true,
            &[],
            json!({"files": list, "intent": text, "limit": number, "base": text}),
        ),
        tool(
            "check",
            "Test against what failed before: an approach in words, or code proposed for a file (replacing old). Else reviews changes since HEAD, or since branch base.",
            true,
            &[],
            json!({"approach": text, "file": text, "code": text, "old": about("string", "the text that code replaces"), "base": text}),
        ),
        tool(
            "remember",
            "Save what code cannot say, at targets or in a topic. A lesson has ## Symptoms, Root cause, Wrong fixes, Resolution. guard: ast-grep pattern of the mistake. revise, retire and merge act on ids.",
            false,
            &["text"],
            json!({
                "text": text, "kind": one_of(Kind::WORDS), "at": {"type": "array", "items": text, "description": "files or file#Symbol"}, "topic": text, "tags": list,
                "action": one_of(&["add", "supersede", "revise", "retire", "merge"]), "ids": list, "rationale": about("string", "for the reviewer"),
                "guard": text, "guard_regex": text, "source": about("string", "id of material"), "quote": about("string", "its words"),
            }),
        ),
        tool(
            "notes",
            "Notes needing care, patterns across lessons, or material from `postil ingest`.",
            true,
            &[],
            json!({"view": one_of(&["pending", "stale", "duplicates", "patterns", "material"]), "done": about("string", "id of material read"), "target": text}),
        ),
        tool(
            "repos",
            "List repositories, or add those at or under a path.",
            false,
            &[],
            json!({"add": text}),
        ),
    ]
}
