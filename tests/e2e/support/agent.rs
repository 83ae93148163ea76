//! A session of Claude Code as its hooks see it: recorded payloads around real edits and commands.

use serde_json::{Value, json};

use super::{Project, Run};

pub(crate) struct Agent {
    project: Project,
    id: String,
}

impl Project {
    pub(crate) fn agent(&self, id: &str) -> Agent {
        Agent { project: self.clone(), id: id.into() }
    }

    /// What a commit was asked for.
    #[track_caller]
    pub(crate) fn prompts(&self, revision: &str) -> Vec<String> {
        super::each(&self.json(&["show", revision])["commits"][0]["prompts"], "text")
    }
}

impl Agent {
    /// Sends a recorded payload with some fields changed, and returns what the model is told.
    #[track_caller]
    pub(crate) fn send(&self, name: &str, fields: Value) -> String {
        let mut payload = self.project.payload(name);
        payload["session_id"] = json!(self.id);
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let told = self.project.hook(&payload);
        assert_eq!(std::fs::read_to_string(self.project.data().join("errors.log")).ok(), None);
        told
    }

    #[track_caller]
    pub(crate) fn prompt(&self, text: &str) -> String {
        self.send("user_prompt_submit", json!({"prompt": text}))
    }

    #[track_caller]
    pub(crate) fn stop(&self) {
        self.send("session_end-other", json!({"hook_event_name": "Stop"}));
    }

    #[track_caller]
    pub(crate) fn read(&self, file: &str) -> String {
        self.send("post_tool_use-read", json!({"tool_input": {"file_path": self.project.path(file)}}))
    }

    /// What it is told before an edit, which is not made.
    #[track_caller]
    pub(crate) fn propose(&self, file: &str, old: &str, new: &str) -> String {
        self.send("pre_tool_use-edit", json!({"tool_input": {"file_path": self.project.path(file), "old_string": old, "new_string": new}}))
    }

    #[track_caller]
    pub(crate) fn write(&self, file: &str, content: &str) {
        let path = self.project.path(file);
        let original = std::fs::read_to_string(&path).unwrap_or_default();
        self.project.write(file, content);
        self.send("post_tool_use-write", json!({"tool_input": {"file_path": path, "content": content}, "tool_response": {"originalFile": original}}));
    }

    /// Without the original text, as most clients report it.
    #[track_caller]
    pub(crate) fn edit(&self, file: &str, old: &str, new: &str) {
        self.project.edit(file, old, new);
        self.send("post_tool_use-edit", json!({"tool_input": {"file_path": self.project.path(file), "old_string": old, "new_string": new}, "tool_response": {}}));
    }

    #[track_caller]
    pub(crate) fn shell(&self, command: &str) -> String {
        let run = Run::of(self.project.command("sh").args(["-c", command]), b"");
        self.report(command, run.code == 0, &(run.stdout + &run.stderr))
    }

    /// As if a command had run.
    #[track_caller]
    pub(crate) fn report(&self, command: &str, passed: bool, output: &str) -> String {
        match passed {
            true => self.send(
                "post_tool_use-bash-ok",
                json!({"tool_input": {"command": command}, "tool_response": {"stdout": output}}),
            ),
            false => self.send(
                "post_tool_use_failure-bash-failing",
                json!({"tool_input": {"command": command}, "error": format!("Exit code 1\n{output}")}),
            ),
        }
    }
}
