//! A tool call by its name and arguments. Clients spell the same few things differently, so one reader serves all.

use postil_engine::{Edit, Replacement};
use serde_json::Value;

use crate::event::{Tool, text, unwrapped};
use crate::patch;

const EDITORS: &str = "create create_file edit multi_replace_file_content multiedit notebookedit replace replace_file_content \
    replace_in_file replace_string_in_file strreplace write write_code write_file write_to_file";
const READERS: &str = "read read_code read_file view view_file";
const SHELLS: &str = "bash exec_command shell_command execute_command powershell run_command run_in_terminal run_shell_command shell";
const PATHS: &[&str] = &["file_path", "filePath", "path", "notebook_path", "TargetFile", "AbsolutePath"];

pub(crate) fn of(name: &str, input: &Value) -> Tool {
    let (name, input) = (name.to_lowercase(), &unwrapped(input));
    let is = |names: &str| names.split(' ').any(|known| known == name);
    let command = || {
        text(input, &["command", "cmd", "command_line", "CommandLine", "patchText", "patch", "input"])
            .or(input.as_str().map(str::to_owned))
            // As `["bash", "-lc", LINE]`.
            .or_else(|| Some(input["command"].as_array()?.last()?.as_str()?.to_owned()))
    };
    match text(input, PATHS) {
        Some(path) if is(EDITORS) => Tool::Edit(vec![(path.into(), edit(input))]),
        Some(path) if is(READERS) => Tool::Read(path.into()),
        _ if is(SHELLS) => command().map_or(Tool::Other, |line| shell(line, input)),
        _ if is(EDITORS) || name == "apply_patch" => {
            command().map_or(Tool::Other, |text| Tool::Edit(patch::edits(&text)))
        }
        _ => Tool::Other,
    }
}

fn shell(line: String, input: &Value) -> Tool {
    // Codex runs such a line itself, as its patch tool.
    if line.trim_start().starts_with("apply_patch") && line.contains("*** Begin Patch") {
        return Tool::Edit(patch::edits(line.split("*** End Patch").next().unwrap_or_default()));
    }
    Tool::Shell(match text(input, &["dir_path", "workdir", "Cwd"]).filter(|folder| !folder.is_empty()) {
        Some(folder) => format!("cd '{}' && {line}", folder.replace('\'', "'\\''")),
        None => line,
    })
}

fn edit(input: &Value) -> Edit {
    if let Some(source) = text(input, &["new_source"]) {
        let mode = input["edit_mode"].as_str();
        return Edit::Cell {
            id: text(input, &["cell_id"]).filter(|_| mode != Some("insert")),
            source: if mode == Some("delete") { String::new() } else { source },
            is_code: input["cell_type"].as_str().map(|kind| kind == "code"),
        };
    }
    let replacement = |edit: &Value| {
        Some(Replacement {
            old: text(edit, &["old_string", "old_str", "oldString", "TargetContent"])?,
            new: text(edit, &["new_string", "new_str", "newString", "ReplacementContent"])?,
            everywhere: ["replace_all", "replaceAll", "allow_multiple", "AllowMultiple"]
                .iter()
                .any(|key| edit[key] == true),
        })
    };
    let edits = ["edits", "ReplacementChunks"]
        .iter()
        .find_map(|key| input[key].as_array())
        .map_or(std::slice::from_ref(input), Vec::as_slice);
    let replacements = edits
        .iter()
        .map(replacement)
        .collect::<Option<_>>()
        .or_else(|| text(input, &["diff"]).map(|diff| patch::search_blocks(&diff)));
    text(input, &["content", "contents", "file_text", "CodeContent"])
        .map(Edit::Rewrite)
        .or(replacements.map(Edit::Replace))
        .unwrap_or(Edit::Unknown)
}
