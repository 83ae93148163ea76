//! What a transcript says was done, and how each tool's call turned out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use postil_engine::{Edit, PastSession, PastStep, Result, Turn};
use serde_json::Value;

use super::{all_rows, folder_beside, folder_in, session_in, speech, tool_in, tool_parts, unusable, words};
use crate::event::{Outcome, Tool, text, unwrapped};
use crate::patch;

/// Steps in groups, each of one prompt or one call, which its result may later change or empty.
#[derive(Default)]
struct Steps {
    groups: Vec<(i64, Vec<PastStep>)>,
    by_id: HashMap<String, usize>,
    time: i64,
}

impl Steps {
    /// A client may write a call again as it goes on, and the last word counts.
    fn put(&mut self, id: Option<String>, steps: Vec<PastStep>) {
        let at = id.map_or(self.groups.len(), |id| *self.by_id.entry(id).or_insert(self.groups.len()));
        match self.groups.get_mut(at) {
            Some(group) => group.1 = steps,
            None => self.groups.push((self.time, steps)),
        }
    }

    fn settle(&mut self, id: Option<String>, outcome: Outcome) {
        let Some(&at) = id.and_then(|id| self.by_id.get(&id)) else { return };
        self.groups[at].1.retain_mut(|step| {
            match step {
                PastStep::Command { passed, output, .. } => {
                    (*passed, *output) = (outcome.passed, outcome.output.clone());
                    return true;
                }
                PastStep::Edit(.., original) => original.clone_from(&outcome.original),
                _ => {}
            }
            outcome.passed != Some(false)
        });
    }

    fn read(&mut self, row: &Value) {
        let time = text(row, &["timestamp"]).and_then(|time| time.parse::<jiff::Timestamp>().ok());
        self.time = time.map_or(self.time, |time| time.as_millisecond());
        if let Some(Turn::User(prompt)) = speech(row) {
            self.put(text(row, &["uuid", "id"]), vec![PastStep::Prompt(prompt)]);
        }
        for part in tool_parts(row) {
            if let Some(tool) = tool_in(part) {
                self.put(text(part, &["call_id", "id"]), steps_of(tool));
            }
            if let Some(outcome) = outcome_in(part, row) {
                self.settle(text(part, &["tool_use_id", "call_id", "id"]), outcome);
            }
        }
        // Codex may call its tools from a script, and then reports each by itself.
        let item = &row["payload"]["item"];
        if let Some(steps) = item_steps(item).filter(|_| row["payload"]["type"] == "item_completed") {
            self.put(text(item, &["id"]), steps);
        }
    }
}

fn steps_of(tool: Tool) -> Vec<PastStep> {
    match tool {
        Tool::Edit(edits) => edits.into_iter().map(|(file, edit)| PastStep::Edit(file, edit, None)).collect(),
        Tool::Read(file) => vec![PastStep::Read(file)],
        Tool::Shell(line) => vec![PastStep::Command { line, passed: None, output: String::new() }],
        Tool::Other => Vec::new(),
    }
}

fn outcome_in(part: &Value, row: &Value) -> Option<Outcome> {
    let failed = |output: String| Outcome { passed: Some(false), output, original: None };
    match (part["type"].as_str(), part["status"].as_str()) {
        (Some("tool_result"), _) => {
            let (output, result) = (words(&part["content"]), &row["toolUseResult"]);
            // A command that was refused, interrupted or sent to the background has no outcome.
            let is_unfinished = output.contains("tool use was rejected")
                || result["interrupted"] == true
                || result["backgroundTaskId"].is_string();
            let passed = Some(part["is_error"] != true).filter(|&passed| !(passed && is_unfinished));
            Some(Outcome { passed, output, original: text(result, &["originalFile"]) })
        }
        (Some("function_call_output" | "custom_tool_call_output"), _) => {
            let output = words(&part["output"]);
            let wrapped = unwrapped(&part["output"]);
            let labelled = ["Process exited with code ", "Exit code: "]
                .iter()
                .find_map(|label| output.split_once(label)?.1.split_whitespace().next()?.parse().ok());
            let code = wrapped["metadata"]["exit_code"].as_i64().or(labelled);
            let passed = code
                .map(|code| code == 0)
                .or(output.starts_with("apply_patch verification failed").then_some(false));
            Some(Outcome { passed, output: text(&wrapped, &["output"]).unwrap_or(output), original: None })
        }
        (None, Some("error" | "cancelled")) => Some(failed(words(&part["resultDisplay"]))),
        (None, Some("success")) => {
            let output =
                part["result"][0]["functionResponse"]["response"]["output"].as_str().unwrap_or_default();
            let passed = Outcome::labelled(output, "Exit Code: ").passed;
            Some(Outcome {
                passed,
                output: words(&part["resultDisplay"]),
                original: text(&part["resultDisplay"], &["originalContent"]),
            })
        }
        _ => None,
    }
}

fn item_steps(item: &Value) -> Option<Vec<PastStep>> {
    let change = |(file, change): (&String, &Value)| {
        let edit = match change["type"].as_str() {
            Some("update") => {
                patch::edits(&format!("*** Update File: {file}\n{}", change["unified_diff"].as_str()?))
                    .pop()?
                    .1
            }
            Some("add") => Edit::Rewrite(text(change, &["content"])?),
            _ => Edit::Rewrite(String::new()),
        };
        Some(PastStep::Edit(file.into(), edit, None))
    };
    match item["type"].as_str()? {
        "FileChange" => Some(
            item["changes"]
                .as_object()?
                .iter()
                .filter(|_| item["status"] == "completed")
                .filter_map(change)
                .collect(),
        ),
        "CommandExecution" => Some(vec![PastStep::Command {
            line: item["command"].as_array()?.last()?.as_str()?.to_owned(),
            passed: item["exit_code"].as_i64().map(|code| code == 0),
            output: text(item, &["aggregated_output"]).unwrap_or_default(),
        }]),
        _ => None,
    }
}

/// Claude Code keeps these in a folder that is named as the session is.
fn subagents_of(file: &Path) -> Vec<PathBuf> {
    let listed = std::fs::read_dir(file.with_extension("").join("subagents")).into_iter().flatten().flatten();
    listed
        .map(|entry| entry.path())
        .filter(|own| own.extension().is_some_and(|ending| ending == "jsonl"))
        .collect()
}

pub fn read_past_session(file: &Path) -> Result<PastSession> {
    let (mut steps, mut id, mut folder) = (Steps::default(), None, folder_beside(file));
    let (mut client, mut is_subagent) = (if folder.is_some() { "gemini" } else { "claude-code" }, false);
    for row in all_rows(file)? {
        (id, folder) = (id.or_else(|| session_in(&row)), folder.or_else(|| folder_in(&row)));
        if row["type"] == "session_meta" {
            client = "codex";
        }
        is_subagent |= row["payload"]["source"].get("subagent").is_some() || row["kind"] == "subagent";
        steps.read(&row);
    }
    for own in subagents_of(file) {
        all_rows(&own)?.for_each(|row| steps.read(&row));
    }
    steps.groups.sort_by_key(|&(time, _)| time);
    let timed =
        steps.groups.into_iter().flat_map(|(time, steps)| steps.into_iter().map(move |step| (time, step)));
    let (id, folder) = id.zip(folder).ok_or_else(|| unusable(file, &"it names no session or no folder"))?;
    // A subagent's prompts were written by another agent, and are not the person's reasons.
    Ok(PastSession { id, client, folder, steps: timed.filter(|_| !is_subagent).collect() })
}
