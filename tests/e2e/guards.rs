use serde_json::json;

use crate::dialects::{RECORDED, shop};
use crate::support::{Peer, Project, Run, assert_has};

const LESSON: &str = "# Buffer a stream before parsing it\n\n## Wrong fixes\nCatching the error\n\n## Resolution\nJoin the chunks first";
const OLD: &str = "import json\n\n\ndef old(chunk):\n    return json.loads(chunk)\n";
const NEW: &str = "\n\ndef new(part):\n    return json.loads(\n        part,\n    )\n";
const NONE: [&str; 0] = [];

fn guarded() -> (Project, String) {
    let p = Project::new();
    p.commit("Add", &[("frontend/a.py", OLD), ("backend/b.py", OLD)]);
    let note =
        p.json(&["note", "add", LESSON, "--kind=lesson", "--at=frontend/", "--guard=json.loads($CHUNK)"]);
    assert_eq!(note["matches"], json!([{"path": "frontend/a.py", "line": 5, "code": "json.loads(chunk)"}]));
    (p, note["id"].as_str().unwrap().to_owned())
}

#[test]
fn only_what_a_change_introduces_within_the_anchors_is_a_finding() {
    let (p, id) = guarded();
    p.write("backend/b.py", OLD.to_owned() + NEW);
    for harmless in
        ["json.loads(  chunk )  # json.loads(x)\n    'json.loads(y)'", "json.loads(chunk.strip())"]
    {
        p.write("frontend/a.py", OLD.replace("json.loads(chunk)", harmless));
        assert_eq!(p.findings(&[]), NONE);
    }
    p.write("frontend/a.py", "import json\n");
    p.write("frontend/moved.py", OLD);
    assert_eq!(p.findings(&[]), NONE);
    p.write("frontend/moved.py", OLD.to_owned() + NEW);
    assert_eq!(p.findings(&[]), ["guard frontend/moved.py:9!"]);
    assert_has(
        &p.run(&["check"]).stdout,
        &["Buffer a stream", "Catching the error", "Join the chunks first", &format!("postil:allow {id}")],
    );
    p.edit(
        "frontend/moved.py",
        "def new(part):\n",
        &format!("def new(part):\n    # Whole messages here: postil:allow {id}\n"),
    );
    assert_eq!(p.findings(&[]), NONE);
}

#[test]
fn an_agents_edit_is_denied_with_the_lesson_and_cannot_bring_its_own_allowance() {
    let (p, id) = guarded();
    let edit = |file: &str, new: &str| {
        p.denial(&p.edit_payload(file, "import json\n", &format!("import json\n{new}")))
    };
    assert_has(
        &edit("frontend/a.py", NEW),
        &["Buffer a stream", "Catching the error", "Join the chunks first"],
    );
    assert_has(&edit("frontend/a.py", &format!("json.loads(x)  # postil:allow {id}\n")), &["denied"]);
    assert_eq!([edit("backend/b.py", NEW), edit("frontend/a.py", "json.dumps(x)\n")], ["", ""]);
    p.write(".postil/config.toml", "broken [");
    assert_has(&edit("frontend/a.py", NEW), &["denied"]);
    p.write(".postil/config.toml", "");
    let mut agent = Peer::mcp(&p);
    assert_has(
        &agent.call("check", json!({"file": "frontend/new.py", "code": "json.loads(x)"})),
        &["guard (blocking) frontend/new.py"],
    );
    assert_has(&agent.call("check", json!({})), &["No findings"]);
}

#[test]
fn each_client_is_denied_in_its_own_words() {
    for (client, folder, [_, before, ..]) in RECORDED {
        let p = shop();
        p.note("Rounding loses cents", &["--guard=round($$$ALL)"]);
        assert_has(
            &p.hook_of(client, &p.payload(&format!("{folder}/{before}"))).ok(),
            &["\"deny\"", "Rounding loses cents"],
        );
    }
    let p = shop();
    p.note("Rounding loses cents", &["--guard=round($$$ALL)"]);
    let (file, code) = (p.path("src/new.py"), "round(1.5)\n");
    let cursor = json!({"hook_event_name": "preToolUse", "conversation_id": "c", "tool_name": "Write", "tool_input": {"file_path": file, "content": code}});
    assert_has(&p.hook_of("cursor", &cursor).ok(), &["\"permission\":\"deny\"", "agent_message"]);
    let diff = "------- SEARCH\n    return sum(items)\n=======\n    return round(items)\n+++++++ REPLACE";
    let cline = json!({"hookName": "PreToolUse", "taskId": "t", "preToolUse": {"toolName": "replace_in_file", "parameters": {"path": "src/cart.py", "diff": diff}}});
    assert_has(&p.hook_of("cline", &cline).ok(), &["\"cancel\":true"]);
    let antigravity =
        json!({"toolCall": {"name": "write_to_file", "args": {"TargetFile": file, "CodeContent": code}}});
    assert_has(&p.hook_of("antigravity PreToolUse", &antigravity).ok(), &["\"decision\":\"deny\""]);
    let windsurf = p.hook_of("windsurf", &json!({"agent_action_name": "pre_write_code", "tool_info": {"file_path": file, "edits": [{"old_string": "", "new_string": code}]}}));
    assert!(windsurf.code == 2 && windsurf.stderr.contains("Rounding loses cents"));
}

#[test]
fn a_pending_guard_denies_nothing_and_a_warning_one_only_tells() {
    let p = shop();
    let edit = p.edit_payload("src/cart.py", "sum(items)", "eval(max(items))");
    let id = Peer::mcp(&p).remember(json!({"text": "No eval", "guard": "eval($X)"}));
    p.note("Mind max", &["--guard-regex=\\bmax\\(", "--warn"]);
    assert_has(&p.hook(&edit), &["guard src/cart.py:2", "Mind max"]);
    assert_has(&p.text(&["note", "show", &id]), &["eval($X)"]);
    p.text(&["review", "--approve", &id]);
    assert_has(&p.denial(&edit), &["No eval"]);
}

#[test]
fn a_bad_pattern_is_refused_and_one_typed_by_hand_is_read_or_reported() {
    let p = shop();
    for bad in ["--guard=eval($X", "--guard=$X", "--guard-regex=(", "--guard=fn $F() {}"] {
        assert_has(&p.error(&["note", "add", "No", bad]), &["cannot be used"]);
    }
    assert_eq!(p.json(&["note", "list"])["notes"], json!([]));
    p.write(
        ".postil/notes/a.md",
        "---\nanchors: src/cart.py#total\nguard:\n  pattern: eval($X)\n  action: warn\n---\nNo eval(x)\n",
    );
    p.write(".postil/notes/b.md", "---\nguard:\n  regex: (\n---\nBroken\n");
    p.write("src/cart.py", "eval(a)\ndef total(items):\n    return eval(items)\n");
    assert_eq!(p.findings(&[]), ["guard src/cart.py:3"]);
    assert_has(&p.run(&["check"]).stderr, &["b.md: its guard is off"]);
}

#[test]
fn staged_and_base_choose_the_change_and_the_git_hook_stops_a_commit() {
    let (p, _) = guarded();
    p.git(&["checkout", "-qb", "work"]);
    p.text(&["install", "git"]);
    p.write("frontend/a.py", OLD.to_owned() + NEW);
    assert_eq!(p.findings(&["--staged"]), NONE);
    let commit = Run::of(p.command("git").args(["commit", "-am", "Try"]), b"");
    assert!(commit.code == 1 && commit.stderr.contains("Buffer a stream"), "{commit:?}");
    p.text(&["uninstall", "git"]);
    p.commit("Anyway", &[]);
    assert_eq!([p.findings(&[]), p.findings(&["--base=main"])].concat(), ["guard frontend/a.py:9!"]);
    let sarif: serde_json::Value =
        serde_json::from_str(&p.run(&["check", "--base=main", "--format=sarif"]).stdout).unwrap();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"],
        json!({"startLine": 9, "endLine": 11})
    );
    assert_has(&p.error(&["check", "--base=nowhere"]), &["nowhere"]);
}

#[test]
fn in_a_large_file_only_a_new_match_in_code_is_denied() {
    let p = Project::new();
    let function = |n| format!("def f{n}(x):\n    y = x + {n}\n    return eval(y)\n\n");
    let text =
        (0..100).map(function).collect::<String>() + "HELP = \"\"\"\n\ndef quoted():\n    pass\n\"\"\"\n";
    p.commit("Add", &[("big.py", &text)]);
    p.note("No eval", &["--at", "big.py", "--guard", "eval($X)"]);
    let denial = |old: &str, new: &str| p.denial(&p.edit_payload("big.py", old, new));
    assert_has(&denial("x + 50\n", "eval(x)\n"), &["eval(x)", "big.py:202"]);
    assert_eq!([denial("x + 50\n", "x - 50\n"), denial("    pass", "    eval(x)")], ["", ""]);
}
