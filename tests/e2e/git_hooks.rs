//! `install git` where something else has the hooks. The real managers are run in `tests/clients`.

use crate::support::{Project, assert_has, assert_lacks};

fn stops_a_forbidden_commit(p: &Project) -> bool {
    p.write("bad.py", "x = eval(text)\n");
    p.git(&["add", "bad.py"]);
    !p.command("git").args(["commit", "-qm", "Forbidden"]).output().unwrap().status.success()
}

#[test]
fn a_committed_hooks_folder_gets_no_path_of_this_machine_and_does_nothing_for_a_colleague() {
    let p = Project::with_cart();
    p.git(&["config", "core.hooksPath", "hooks"]);
    assert_has(&p.text(&["install", "git"]), &["can be committed"]);
    assert_lacks(&p.read("hooks/pre-commit"), &[env!("CARGO_BIN_EXE_postil")]);
    p.note("No eval", &["--no-anchor", "--guard", "eval($X)", "--shared"]);
    p.commit("Share the hooks", &[]);
    assert!(stops_a_forbidden_commit(&p));
    assert!(!stops_a_forbidden_commit(&p.cloned("colleague", &["-c", "core.hooksPath=hooks"])));
}

#[test]
fn doctor_notices_a_hook_that_was_replaced_or_passed_over() {
    let p = Project::with_cart();
    p.text(&["install", "git"]);
    assert_lacks(&p.text(&["doctor"]), &["is gone"]);
    p.write(".git/hooks/pre-commit", "#!/bin/sh\n");
    assert_has(&p.text(&["doctor"]), &["its line is gone", "pre-commit", "postil install git"]);
    p.text(&["install", "git"]);
    p.git(&["config", "core.hooksPath", "hooks"]);
    assert_has(&p.text(&["doctor"]), &["its line is gone"]);
    p.text(&["install", "git"]);
    assert_lacks(&p.text(&["doctor"]), &["is gone"]);
    p.text(&["uninstall", "git"]);
    assert_lacks(&p.text(&["doctor"]), &["is gone"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}
