//! Codex.

use std::io::{Read, Seek, SeekFrom};

use serde_json::Value;

use super::{Dialect, claude_code};
use crate::event::{Outcome, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Part, Setup, skills};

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

pub(crate) const SETUP: Setup = Setup {
    name: "codex",
    programs: &["codex"],
    folder: |site| site.folder("CODEX_HOME", ".codex"),
    entries,
    steps: &[
        (Part::Base, "Start a new session of Codex."),
        (
            Part::Hooks,
            "Run /hooks in Codex and trust Postil's hooks. Until then it skips them without a word.",
        ),
    ],
};

/// Codex runs tools that are marked read-only without asking.
fn entries(site: &InstallEnv) -> Vec<Entry> {
    const TOOLS: &str = "Edit|Write|Bash";
    const EVENTS: &[(&str, &str)] = &[
        ("SessionStart", ""),
        ("UserPromptSubmit", ""),
        ("PreToolUse", TOOLS),
        ("PostToolUse", TOOLS),
        ("Stop", ""),
        ("SessionEnd", ""),
    ];
    let folder = site.either(".codex", (SETUP.folder)(site));
    let mut entries = vec![Entry::toml_server(folder.join("config.toml"), site.mcp_entry())];
    entries.extend(Entry::hook_groups(
        &folder.join("hooks.json"),
        EVENTS,
        &site.hook("codex", ""),
        HOOK_TIMEOUT_SECONDS,
    ));
    entries.extend(skills::in_folder(&site.either(".agents/skills", site.home.join(".agents/skills"))));
    entries
}

/// It records its trust in the user's settings, under the name of the hooks' file.
pub(crate) fn awaits_trust(site: &InstallEnv) -> bool {
    let (folder, hooks) =
        ((SETUP.folder)(site), site.either(".codex", (SETUP.folder)(site)).join("hooks.json"));
    let settings = std::fs::read_to_string(folder.join("config.toml"))
        .unwrap_or_default()
        .parse::<toml_edit::DocumentMut>()
        .unwrap_or_default();
    let names = [postil_engine::real_path(&hooks), hooks].map(|path| path.display().to_string());
    let state = settings.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
    !state.is_some_and(|state| state.iter().any(|(key, _)| names.iter().any(|name| key.contains(name))))
}
