//! Reads the transcripts of Claude Code, Codex and Gemini CLI, and finds a repository's past ones.

mod steps;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use postil_engine::{Conversation, Error, Result, Turn};
use serde_json::Value;

pub use self::steps::read_past_session;
use crate::event::{Tool, text};
use crate::{InstallEnv, Setup, tool};

const MAX_BYTES: u64 = 256 << 20;
/// The folder is named within these.
const OPENING_ROWS: usize = 30;

fn rows(file: &Path) -> std::io::Result<impl Iterator<Item = Value> + use<>> {
    // A client may be in the middle of writing the last.
    Ok(BufReader::new(std::fs::File::open(file)?)
        .split(b'\n')
        .map_while(std::io::Result::ok)
        .filter_map(|row| serde_json::from_slice(&row).ok()))
}

fn folder_in(row: &Value) -> Option<PathBuf> {
    text(row, &["cwd"]).or_else(|| text(&row["payload"], &["cwd"])).map(PathBuf::from)
}

/// Gemini CLI names it in a file beside its chats.
fn folder_beside(file: &Path) -> Option<PathBuf> {
    std::fs::read_to_string(file.parent()?.with_file_name(".project_root"))
        .ok()
        .map(|root| root.trim().into())
}

fn unusable(file: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::request(format!("cannot read the transcript {}: {cause}", file.display()))
}

/// An older Gemini CLI wrote one JSON object, with the rows as its `messages`.
fn all_rows(file: &Path) -> Result<Box<dyn Iterator<Item = Value>>> {
    if file.metadata().map_err(|error| unusable(file, &error))?.len() > MAX_BYTES {
        return Err(unusable(file, &format!("it is over {} MB", MAX_BYTES >> 20)));
    }
    let whole = file
        .extension()
        .filter(|ending| *ending == "json")
        .and_then(|_| serde_json::from_slice::<Value>(&std::fs::read(file).ok()?).ok());
    Ok(match whole {
        Some(mut whole) => {
            let messages =
                whole.get_mut("messages").map(Value::take).and_then(|list| list.as_array().cloned());
            Box::new(messages.into_iter().flatten().chain([whole]))
        }
        None => Box::new(rows(file).map_err(|error| unusable(file, &error))?),
    })
}

fn session_in(row: &Value) -> Option<String> {
    text(row, &["sessionId"])
        .or_else(|| text(&row["payload"], &["id"]).filter(|_| row["type"] == "session_meta"))
}

/// What a row says, and whether the user or the agent says it.
fn speech(row: &Value) -> Option<Turn> {
    let message = message_of(row);
    let said = words(&message["content"]);
    let said = said.rsplit("</hook_context>").next().unwrap_or_default().trim().to_owned();
    match message["role"].as_str().or(row["type"].as_str()) {
        // Codex gives its model the project's rules in the user's name.
        _ if is_aside(row) || said.is_empty() || said.starts_with("# AGENTS.md") => None,
        Some("user") => Some(Turn::User(said)),
        Some("assistant" | "gemini") => Some(Turn::Agent(said)),
        _ => None,
    }
}

fn is_aside(row: &Value) -> bool {
    ["isSidechain", "isMeta", "isCompactSummary"].iter().any(|mark| row[mark] == true)
}

fn message_of(row: &Value) -> &Value {
    if row["type"] == "response_item" { &row["payload"] } else { row.get("message").unwrap_or(row) }
}

/// The parts of a row that may be a tool's call or its result.
fn tool_parts(row: &Value) -> impl Iterator<Item = &Value> {
    let message = message_of(row);
    parts(&message["content"])
        .iter()
        .chain(parts(&row["toolCalls"]))
        .chain((row["type"] == "response_item").then_some(message))
}

fn tool_in(part: &Value) -> Option<Tool> {
    let input = ["input", "args", "arguments"].iter().find_map(|key| part.get(key));
    part["name"].as_str().zip(input).map(|(name, input)| tool::of(name, input))
}

/// What was said, for a model to read.
pub fn read_transcript(file: &Path) -> Result<Conversation> {
    let mut talk =
        Conversation { file: file.to_owned(), folder: folder_beside(file), ..Conversation::default() };
    let mut last: Option<(String, usize)> = None;
    for row in all_rows(file)? {
        talk.session =
            Some(talk.session).filter(|known| !known.is_empty()).or(session_in(&row)).unwrap_or_default();
        talk.folder = talk.folder.or_else(|| folder_in(&row));
        // Gemini CLI writes a message again each time that it grows.
        match (text(&row, &["id"]), &last) {
            (Some(id), Some((known, start))) if id == *known => talk.turns.truncate(*start),
            (Some(id), _) => last = Some((id, talk.turns.len())),
            _ => {}
        }
        talk.turns.extend(turns_of(&row));
    }
    match (talk.session.is_empty(), talk.turns.is_empty()) {
        (true, true) => Err(unusable(file, &"it is not one of Claude Code, Codex or Gemini CLI")),
        (true, false) => Ok(Conversation {
            session: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            ..talk
        }),
        _ => Ok(talk),
    }
}

fn parts(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

fn words(content: &Value) -> String {
    let spoken = parts(content).iter().filter(|part| part["thought"] != true);
    spoken.filter_map(|part| part.as_str().or(part["text"].as_str())).collect::<Vec<_>>().join("\n")
}

fn turns_of(row: &Value) -> Vec<Turn> {
    let mut turns = Vec::from_iter(speech(row));
    for part in tool_parts(row).filter(|_| !is_aside(row)) {
        match tool_in(part) {
            Some(Tool::Edit(edits)) => turns.extend(edits.into_iter().map(|(file, _)| Turn::Edit(file))),
            Some(Tool::Shell(line)) => turns.push(Turn::Command(line)),
            _ => turns.extend((part["is_error"] == true).then(|| Turn::Failure(words(&part["content"])))),
        }
    }
    turns
}

/// Of the sessions that worked at or below `root`, oldest first.
pub fn past_transcripts(site: &InstallEnv, root: &Path) -> Vec<PathBuf> {
    let places = [("claude-code", "projects", 2), ("codex", "sessions", 4), ("gemini", "tmp", 3)];
    let mut waiting: Vec<(PathBuf, u8)> = places
        .iter()
        .filter_map(|(client, name, depth)| Some(((Setup::named(client)?.folder)(site).join(name), *depth)))
        .collect();
    let mut found = Vec::new();
    while let Some((path, depth)) = waiting.pop() {
        if depth > 0 {
            waiting.extend(
                std::fs::read_dir(&path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| (entry.path(), depth - 1)),
            );
        } else if path.extension().is_some_and(|ending| ending == "jsonl" || ending == "json") {
            let folder = folder_beside(&path)
                .or_else(|| rows(&path).ok()?.take(OPENING_ROWS).find_map(|row| folder_in(&row)));
            if folder.is_some_and(|folder| postil_engine::real_path(&folder).starts_with(root)) {
                found.push(path);
            }
        }
    }
    found.sort_by_cached_key(|file| file.metadata().and_then(|meta| meta.modified()).ok());
    found
}
