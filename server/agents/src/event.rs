//! What all clients' hooks come down to, in both directions.

use std::path::PathBuf;

use postil_engine::Edit;
use serde_json::Value;

/// Any client's hook payload, reduced to what we act on.
#[derive(Debug, PartialEq)]
pub(crate) struct Event {
    /// As the client calls it, for the reply.
    pub name: String,
    pub session: String,
    pub subagent: Option<String>,
    pub folder: PathBuf,
    pub kind: EventKind,
}

#[derive(Debug, PartialEq)]
pub(crate) enum EventKind {
    SessionStart(Start),
    Prompt(String),
    BeforeTool(Tool),
    AfterTool(Tool, Outcome),
    /// The model is about to be called.
    BeforeModel,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    /// A new session, or one that is resumed with all that it was told.
    Plain,
    Cleared,
    /// The task goes on, from a summary.
    Compacted,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Tool {
    Edit(Vec<(PathBuf, Edit)>),
    Read(PathBuf),
    Shell(String),
    Other,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    /// `None` if the client does not say, or the tool has not run to its end.
    pub passed: Option<bool>,
    pub output: String,
    /// An edited file's text before the edit.
    pub original: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Say {
    Nothing,
    /// For the model's context. It decides nothing.
    Advice(String),
    Deny(String),
}

/// What the hook's process ends with.
#[derive(Debug, Default)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
}

impl From<Value> for Output {
    fn from(json: Value) -> Self {
        Self { stdout: json.to_string(), ..Self::default() }
    }
}

/// The first of some fields that holds text.
pub(crate) fn text(value: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| value[key].as_str()).map(str::to_owned)
}

/// The first of some folders that is given. Without one, the hook's own.
pub(crate) fn folder(candidates: &[&Value]) -> PathBuf {
    let given = candidates.iter().find_map(|value| value.as_str().filter(|text| !text.is_empty()));
    std::path::absolute(postil_engine::files::without_slash_before_drive(given.unwrap_or(".")))
        .unwrap_or_default()
}

/// Some clients send JSON inside a string.
pub(crate) fn unwrapped(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

#[rustfmt::skip]
const UNFINISHED: &[&str] = &[
    "Command is still running", "Command is running in background", "Command moved to background",
    "Command was cancelled", "Command was automatically cancelled", "\nSignal: SIG", "\nSignal: 9", "\nSignal: 15", "is still running after",
];

impl Outcome {
    /// From output that ends with the exit code after `label`. With no such label the command passed, unless the client
    /// says that it never saw the end.
    pub(crate) fn labelled(output: &str, label: &str) -> Self {
        let code = output.rsplit_once(label).and_then(|(above, rest)| {
            let digits = rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?;
            Some((above.rsplit_once('\n').map_or("", |(above, _)| above), digits.parse::<i64>().ok()?))
        });
        let is_unfinished = code.is_none() && UNFINISHED.iter().any(|words| output.contains(words));
        let (output, code) = code.unwrap_or((output, 0));
        Self { passed: (!is_unfinished).then_some(code == 0), output: output.to_owned(), original: None }
    }
}
