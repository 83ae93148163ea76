//! Each client's recorded payloads, through the one flow.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, each, fixture};

const BEFORE: &str = "def total(items):\n    return sum(items)\n";

/// The hook's name, the fixtures' folder, and the payloads of a prompt, an edit before and after, and a failing command.
#[rustfmt::skip]
pub(crate) const RECORDED: [(&str, &str, [&str; 4]); 6] = [
    ("claude-code", "claude-code", ["user_prompt_submit", "pre_tool_use-edit", "post_tool_use-edit", "post_tool_use_failure-bash-failing"]),
    ("codex", "codex", ["user_prompt_submit", "pre_tool_use-apply_patch-update", "post_tool_use-apply_patch-update", "post_tool_use-bash-failing"]),
    ("gemini", "gemini", ["before_agent", "before_tool-replace", "after_tool-replace", "after_tool-run_shell_command-failing"]),
    ("copilot", "copilot", ["user_prompt_submitted", "pre_tool_use-edit", "post_tool_use-edit", "post_tool_use-bash-failing"]),
    ("claude-code", "copilot-via-claude-settings", ["../copilot/user_prompt_submitted", "pre_tool_use-edit", "post_tool_use-edit", "post_tool_use-bash-failing"]),
    ("opencode", "opencode", ["chat_message", "tool_execute_before-edit", "tool_execute_after-edit", "tool_execute_after-bash-failing"]),
];

pub(crate) fn shop() -> Project {
    let p = Project::new();
    p.commit("Add the cart", &[("src/cart.py", BEFORE)]);
    p
}

#[test]
fn each_clients_recorded_session_gets_a_card_and_binds_its_prompt_and_check() {
    for (client, folder, [prompt, before, after, failing]) in RECORDED {
        let p = shop();
        p.note("Cents only", &["--at", "src/cart.py#total"]);
        let payload = |name: &str| p.payload(&format!("{folder}/{name}"));
        p.hook_of(if prompt.contains("copilot") { "copilot" } else { client }, &payload(prompt)).ok();
        let mut told = p.hook_of(client, &payload(before)).ok();
        p.edit("src/cart.py", "sum(items)", "round(sum(items), 2)");
        told += &p.hook_of(client, &payload(after)).ok();
        assert!(told.contains("Cents only"), "{folder}");

        let mut check: Value = serde_json::from_str(
            &payload(failing).to_string().replace(r#"echo \"1 failed\"; echo boom >&2; exit 3"#, "pytest"),
        )
        .unwrap();
        if client == "codex" {
            check["transcript_path"] = json!(fixture("codex/transcript-line-failing-command.jsonl"));
        }
        p.hook_of(client, &check).ok();
        p.commit("Round", &[]);
        let commit = &p.json(&["show", "HEAD"])["commits"][0];
        assert_eq!(
            [each(&commit["prompts"], "text"), each(&commit["checks"], "passed")].concat(),
            ["Round the cart total and commit.", "false"],
            "{folder}"
        );
        assert_has(commit["checks"][0]["output"].as_str().unwrap(), &["boom"]);
        assert!(!p.data().join("errors.log").exists());
    }
}

#[test]
fn fault_30_an_event_that_comes_through_two_hooks_is_one_record_and_one_injection() {
    let p = shop();
    p.json(&["sync"]);
    p.note("Cents only", &["--at", "src/cart.py#total"]);
    let twice = |name: &str, fields: Value| {
        let mut payload = json!({"conversation_id": "c", "cursor_version": "3", "cwd": "", "workspace_roots": [p.root], "hook_event_name": name});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        ["cursor", "claude-code"].map(|client| p.hook_of(client, &payload).ok()).concat()
    };
    let after = BEFORE.replace("sum", "max");
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": "src/cart.py", "content": after}});
    let mut told = twice("sessionStart", json!({}))
        + &twice("beforeSubmitPrompt", json!({"prompt": "Go\npostil:goal Ship it"}))
        + &twice("preToolUse", write.clone());
    p.write("src/cart.py", after);
    told += &twice("postToolUse", write);
    twice(
        "postToolUse",
        json!({"tool_name": "Shell", "tool_input": {"command": "pytest"}, "tool_output": "{\"exitCode\":0}"}),
    );
    assert_eq!(
        ["Postil remembers", "Postil saved", "Cents only"].map(|part| told.matches(part).count()),
        [1, 1, 1],
        "{told}"
    );
    let session = p.json(&["session", "show", "c"]);
    assert_eq!(
        ["prompts", "checks", "edited"].map(|list| session[list].as_array().unwrap().len()),
        [1, 1, 1]
    );
    assert_eq!(p.json(&["note", "list", "--kind=goal"])["notes"].as_array().unwrap().len(), 1);
}
