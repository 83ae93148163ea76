//! `POSTIL_LOG`, and the cancelling that only it makes visible.

use crate::support::{Editor, Project, assert_has, assert_lacks, eventually, range};

#[test]
fn the_log_times_each_step_and_holds_no_text_of_the_users() {
    let p = Project::with_cart();
    p.note("Ask the walrus first", &["--at", "cart.py"]);
    let (quiet, logged) =
        (p.run(&["why", "cart.py:2"]), p.with("POSTIL_LOG", "debug").run(&["why", "cart.py:2"]));
    assert_eq!((&quiet.stdout, &*quiet.stderr), (&logged.stdout, ""));
    assert_has(&logged.stderr, &["sync_history: close", "why:line_history:trace_lines: close time.busy="]);
    assert_lacks(&logged.stderr, &["walrus", "cart"]);
}

#[test]
fn a_hook_logs_to_the_file_and_leaves_its_own_streams_alone() {
    let p = Project::with_cart().logging();
    let run = p.hook_of("claude-code", &p.edit_payload("cart.py", "item.count", "item.quantity"));
    assert_eq!((run.code, &*run.stderr), (0, ""));
    assert_has(&p.log(), &["hook:judge_guards: close", "hook:card: close"]);
}

#[test]
fn a_log_that_cannot_be_kept_costs_a_warning_and_not_the_answer() {
    let p = Project::with_cart();
    for (p, cause) in [
        (p.with("POSTIL_LOG", "loud"), "POSTIL_LOG is `loud`"),
        (
            p.with("POSTIL_LOG", "debug").with("POSTIL_LOG_FILE", "no/such/log"),
            "cannot write POSTIL_LOG_FILE",
        ),
    ] {
        let run = p.run(&["why", "cart.py:2"]);
        assert_has(&run.stderr, &[cause]);
        assert_has(&run.ok(), &["Add the cart"]);
    }
}

#[test]
fn a_newer_keystroke_cancels_the_check_of_the_older_text() {
    let p = Project::with_cart().logging();
    p.note("Grams only", &["--at", "cart.py#shipping"]);
    p.json(&["sync"]);
    // A check that finds the settings in a pipe stands still until they are written.
    let settings = p.path(".postil/config.toml");
    let mut editor = Editor::on(&p, "cart.py");
    editor.peer.wait_for("workspace/codeLens/refresh", |_| true);
    eventually("both first checks are over", || p.log().matches("prepare_open_file: close").count() == 2);
    p.write(".postil/other", "");
    assert!(p.command("mkfifo").arg(&settings).status().unwrap().success());
    editor.change(range(6, 24, 29), "ounces");
    let pipe = std::fs::File::options().write(true).open(&settings).unwrap();
    std::fs::remove_file(&settings).unwrap();
    editor.change(range(6, 24, 30), "pounds");
    editor.diagnostics(&["stale"]);
    drop(pipe);
    let is_cancelled = |line: &str| line.contains("checked_marks{version=1}") && line.ends_with("cancelled");
    eventually("the older check is cancelled", || p.log().lines().any(is_cancelled));
    assert_lacks(&p.log(), &["checked_marks{version=1}:check: close"]);
}
