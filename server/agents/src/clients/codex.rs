//! Codex.

use std::io::{Read, Seek, SeekFrom};

use serde_json::Value;

use super::{Dialect, claude_code};
use crate::event::{Outcome, text};

/// A command's own entry, with its output, is near the end of the transcript.
const TRANSCRIPT_TAIL_BYTES: u64 = 4 << 20;

pub(super) const DIALECT: Dialect =
    Dialect { parse: |payload, _| claude_code::parse(payload, outcome), ..claude_code::DIALECT };

fn outcome(payload: &Value) -> Outcome {
    let output = text(payload, &["tool_response"]).unwrap_or_default();
    let stated = output.strip_prefix("Exit code: ").map(|rest| rest.starts_with('0'));
    Outcome { passed: stated.or_else(|| Some(exit_code(payload)? == 0)), output, original: None }
}

/// The payload has no exit code for a shell command; the transcript has.
fn exit_code(payload: &Value) -> Option<i64> {
    let (id, path) =
        (payload["tool_use_id"].as_str()?, std::path::Path::new(payload["transcript_path"].as_str()?));
    let (mut file, mut tail) = (path.is_file().then(|| std::fs::File::open(path))?.ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let code = |line: &str| {
        let item = serde_json::from_str::<Value>(line).ok()?.pointer_mut("/payload/item")?.take();
        item["exit_code"].as_i64().filter(|_| item["id"] == id)
    };
    String::from_utf8_lossy(&tail).lines().rev().filter(|line| line.contains(id)).find_map(code)
}
