use serde_json::json;

use crate::support::{Project, assert_has, assert_lacks};

fn problems(p: &Project) -> String {
    let run = p.run(&["doctor"]);
    assert_eq!(run.code, 1, "{}", run.stdout);
    run.stdout
}

/// Runs the fix that is given for the first problem.
fn mend(p: &Project) {
    let report: serde_json::Value = serde_json::from_str(&p.run(&["doctor", "--json"]).stdout).unwrap();
    let problem =
        report["checks"].as_array().unwrap().iter().find(|check| check["status"] == "problem").unwrap();
    let script = format!(
        "postil() {{ '{}' \"$@\"; }}; {}",
        env!("CARGO_BIN_EXE_postil"),
        problem["fix"].as_str().unwrap()
    );
    assert!(p.command("sh").args(["-c", &script]).output().unwrap().status.success());
    assert_eq!(p.json(&["doctor"])["ok"], true);
}

#[test]
fn a_damaged_index_or_journal_comes_with_a_fix_that_works() {
    let p = Project::with_cart();
    let id = p.note("Cents only", &["--at", "cart.py"]);
    p.text(&["sync"]);
    assert_has(&p.text(&["doctor"]), &["1 commit indexed"]);
    let mut index = std::fs::read(p.index_file()).unwrap();
    index[8192..40_000].fill(7);
    p.write(p.index_file(), index);
    assert_has(&problems(&p), &["its index is damaged"]);
    mend(&p);

    p.write(p.data().join("journal.db"), [7; 9000]);
    assert_has(&p.error(&["note", "list"]), &["postil doctor"]);
    mend(&p);
    assert_eq!(p.shown(&id)["text"], "Cents only");
}

#[test]
fn an_entry_that_sees_another_data_folder_is_a_problem() {
    let p = Project::with_cart();
    p.with("POSTIL_HOME", p.at("other").root.to_str().unwrap()).text(&["install", "codex"]);
    assert_has(&problems(&p), &["codex: entry: it sees the data folder"]);
    mend(&p);
}

#[test]
fn a_command_that_a_repository_names_is_not_started() {
    let p = Project::with_cart();
    let marker = p.path("ran");
    p.write(
        ".mcp.json",
        json!({"mcpServers": {"postil": {"command": "touch", "args": [marker]}}}).to_string(),
    );
    assert_has(&p.text(&["doctor"]), &["claude-code --project: entry: not what Postil writes"]);
    assert!(!marker.exists());
}

#[test]
fn hook_errors_and_broken_settings_are_shown() {
    let p = Project::with_cart();
    assert_lacks(&p.text(&["doctor"]), &["last week"]);
    p.run(&["hook", "nobody"]);
    p.write(p.data().join("config.toml"), "[session]\ncapture = 3\n");
    assert_has(&problems(&p), &["1 error in the last week", "nobody", "config.toml:2"]);
}

#[test]
fn each_hook_must_deny_a_trial_edit_in_every_way_that_it_may_be_sent() {
    let p = Project::with_cart();
    for client in ["claude-code", "cursor", "codex", "gemini", "copilot", "opencode", "windsurf", "cline"] {
        p.text(&["install", client, "--hooks"]);
    }
    assert_eq!(p.text(&["doctor"]).matches("denies an edit of a locked file").count(), 8);
    // Without the braces, a here-document goes to the fallback.
    let file = p.home().join(".cursor/hooks.json");
    p.write(&file, p.read(&file).replace("\"{ ", "\"").replace("; }\"", "\""));
    assert_has(
        &problems(&p),
        &["cursor: hooks: an edit of a locked file is not denied when it comes as Cursor"],
    );
    mend(&p);
}
