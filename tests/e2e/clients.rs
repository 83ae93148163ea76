//! Clients that cannot be run here, as their own documents describe them.

use serde_json::{Value, json};

use crate::support::{Peer, Project, assert_has, assert_lacks};

fn guarded() -> Project {
    let p = Project::with_cart();
    p.note("No eval", &["--no-anchor", "--guard", "eval($X)"]);
    p
}

#[test]
fn antigravity_is_asked_nothing_before_a_tool_and_hears_of_a_guard_afterwards() {
    let p = guarded();
    let hooks = p.home().join(".gemini/config/hooks.json");
    let old = json!({"type": "command", "command": "postil hook antigravity PreToolUse || echo '{}'"});
    p.write(&hooks, json!({"postil": {"PreToolUse": [{"hooks": [old]}]}}).to_string());
    p.text(&["install", "antigravity", "--hooks"]);
    assert_lacks(&p.read(&hooks), &["PreToolUse"]);

    let send = |event: &str, call: Value| {
        let payload = json!({"hookEventName": event, "conversationId": "c", "workspacePaths": [p.root], "toolCall": call});
        p.hook_of("antigravity", &payload).ok()
    };
    let write = |text: &str| json!({"name": "write_to_file", "args": {"TargetFile": p.path("a.py"), "CodeContent": text}});
    assert_eq!(send("PreToolUse", write("A = 1\n")).trim(), r#"{"decision":"ask"}"#);
    p.write("a.py", "A = eval(text)\n");
    assert_eq!(send("PostToolUse", write("A = eval(text)\n")).trim(), "{}");
    assert_has(&send("PreInvocation", Value::Null), &["injectSteps", "No eval"]);
}

#[test]
fn devin_has_its_events_at_the_top_of_a_projects_file_and_is_denied_by_the_exit_code() {
    let p = guarded();
    p.text(&["install", "windsurf", "--hooks", "--project"]);
    let hooks: Value = serde_json::from_str(&p.read(".devin/hooks.v1.json")).unwrap();
    assert_has(hooks["PreToolUse"][0]["matcher"].as_str().unwrap(), &["exec"]);
    let input = json!({"command": "echo 'A = eval(text)' > a.py"});
    let payload =
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "exec", "tool_input": input});
    assert_eq!(p.hook_of("windsurf", &payload).code, 2);
    p.text(&["uninstall", "windsurf", "--project"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn claude_codes_other_shells_meet_the_locks() {
    let p = guarded();
    p.text(&["install", "claude-code", "--hooks"]);
    for tool in ["PowerShell", "Monitor"] {
        assert_has(&p.read(p.home().join(".claude/settings.json")), &[tool]);
        let mut payload = p.shell_payload("postil review --approve abc");
        payload["tool_name"] = tool.into();
        assert_has(&p.denial(&payload), &["review"]);
    }
    for line in
        [r"Remove-Item -Recurse .postil\notes", r"Set-Content .postil\config.toml x", "postil.cmd note rm a"]
    {
        let mut payload = p.shell_payload(line);
        payload["tool_name"] = "PowerShell".into();
        assert_has(&p.denial(&payload), &["postil"]);
    }
}

#[test]
fn a_server_that_was_started_elsewhere_takes_a_bare_path_for_a_root_or_says_what_to_give() {
    let p = Project::with_cart();
    p.json(&["sync"]);
    let (elsewhere, question) = (p.at("elsewhere"), json!({"target": "cart.py:1"}));
    elsewhere.write("file", "");
    let mut cursor = Peer::mcp_with(&elsewhere, json!({"roots": {}}));
    cursor.reply = json!({"roots": [{"uri": p.root}]});
    let answer = cursor.call("why", question.clone());
    let mut other = Peer::mcp(&elsewhere);
    assert_has(&other.refusal("why", question), &["no project", "`repo`"]);
    assert_eq!(other.call("why", json!({"target": "cart.py:1", "repo": p.root})), answer);
}
