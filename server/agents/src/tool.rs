//! A tool call by its name and arguments. Clients spell the same few things differently, so one reader serves all.

use postil_engine::{Edit, Replacement};
use serde_json::Value;

use crate::event::{Tool, text, unwrapped};
use crate::patch;

const EDITORS: &str = "create create_file edit editor str_replace_editor multi_replace_file_content multiedit notebookedit replace replace_file_content \
    replace_in_file replace_string_in_file strreplace write write_code write_file write_to_file";
const READERS: &str = "read read_code read_file view view_file";
const SHELLS: &str = "bash exec monitor exec_command shell_command execute_command powershell run_command run_in_terminal run_shell_command shell";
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
        Some(path) if name == "str_replace_editor" && input["command"] == "view" => Tool::Read(path.into()),
        Some(path) if name == "delete" => Tool::Edit(vec![(path.into(), Edit::Rewrite(String::new()))]),
        _ if name == "run_commands" => several_commands(input).map_or(Tool::Other, Tool::Shell),
        _ if name == "read_files" => {
            let files = listed(input, &["files", "paths", "file_paths", "path"]);
            let first = files.first().and_then(|file| file.as_str().or(file["path"].as_str()));
            first.map_or(Tool::Other, |path| Tool::Read(path.into()))
        }
        Some(path) if is(EDITORS) => Tool::Edit(vec![(path.into(), edit(input))]),
        Some(path) if is(READERS) => Tool::Read(path.into()),
        // There a backslash escapes nothing, and parts a path.
        _ if name == "powershell" || (cfg!(windows) && is(SHELLS) && name != "bash") => {
            command().map_or(Tool::Other, |line| shell(line.replace('\\', "/"), input))
        }
        _ if is(SHELLS) => command().map_or(Tool::Other, |line| shell(line, input)),
        _ if is(EDITORS) || name == "apply_patch" => {
            command().map_or(Tool::Other, |text| Tool::Edit(patch::edits(&text)))
        }
        _ => Tool::Other,
    }
}

/// The first of some fields, which may be a list, one item, or either as JSON inside a string.
fn listed(input: &Value, keys: &[&str]) -> Vec<Value> {
    match keys.iter().find_map(|key| input.get(key)).map(unwrapped) {
        Some(Value::Array(items)) => items,
        other => other.into_iter().collect(),
    }
}

/// As one script. Each runs in a shell of its own.
fn several_commands(input: &Value) -> Option<String> {
    let line = |item: &Value| {
        let arguments = listed(item, &["args"]);
        let arguments = shlex::try_join(arguments.iter().filter_map(Value::as_str)).ok()?;
        Some(format!("{} {arguments}", item.as_str().or(item["command"].as_str())?).trim_end().to_owned())
    };
    match &listed(input, &["commands", "command", "cmd"]).iter().filter_map(line).collect::<Vec<_>>()[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(several.iter().map(|line| format!("(\n{line}\n)\n")).collect()),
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
        let new = text(edit, &["new_string", "new_str", "new_text", "newString", "ReplacementContent"]);
        // Guards ask what is new, not where, so an insertion is taken as an addition at the end.
        if !edit["insert_line"].is_null() {
            return Some(Replacement { old: String::new(), new: format!("{}\n", new?), everywhere: false });
        }
        Some(Replacement {
            old: text(edit, &["old_string", "old_str", "old_text", "oldString", "TargetContent"])?,
            new: new.or(edit.get("old_str").map(|_| String::new()))?,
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
        .or(text(input, &["new_text"]).map(Edit::Rewrite))
        .unwrap_or(Edit::Unknown)
}
