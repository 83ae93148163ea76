use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, Run, assert_has, assert_lacks, eventually};

fn work(project: &Project, file: &str, prompt: &str) {
    let agent = project.agent(prompt);
    agent.prompt(prompt);
    agent.write(file, &format!("NAME = '{file}'\n"));
    agent.report("pytest", false, "a private traceback");
    project.commit("Work", &[]);
    project.git(&["pull", "-q", "--rebase"]);
    project.git(&["push", "-q"]);
}

#[test]
fn two_people_share_through_a_remote_without_a_conflict_and_only_when_asked() {
    let server = Project::with_cart().cloned("server", &["--bare"]);
    let (a, b) = (server.teammate("a"), server.teammate("b"));
    work(&a, "a.py", "Feed the walrus");
    work(&b, "b.py", "Feed the narwhal");
    assert_has(
        &a.text(&["share", "push", "--dry-run"]),
        &["To be sent to origin", "Feed the walrus", "Failed: pytest", "Nothing was sent"],
    );
    assert_eq!(server.git(&["for-each-ref", "refs/notes"]), "");

    a.text(&["share", "push"]);
    assert_lacks(&b.text(&["share", "push"]), &["walrus"]);
    assert_eq!(a.text(&["share", "push"]), "Nothing to share.\n");
    let notes = || server.git(&["log", "--notes=postil", "main"]);
    assert_has(&notes(), &["walrus", "narwhal"]);
    assert_lacks(&notes(), &["traceback"]);
    let c = server.teammate("c");
    assert_eq!(
        [c.json(&["share", "pull"])["commits"].clone(), c.json(&["share", "pull"])["commits"].clone()],
        [2, 0]
    );
    assert_eq!([c.prompts("HEAD~1"), c.prompts("HEAD")].concat(), ["Feed the walrus", "Feed the narwhal"]);

    a.text(&["session", "forget", "Feed the walrus"]);
    a.text(&["share", "pull"]);
    assert_eq!(a.prompts("HEAD"), [""; 0], "a pull does not bring it back");
    a.text(&["share", "push"]);
    assert!(!notes().contains("walrus") && notes().contains("narwhal"));
    assert_lacks(&server.git(&["log", "-p", "refs/notes/postil"]), &["walrus"]);
    assert_has(&Project::with_cart().error(&["share", "push"]), &["no remote"]);
}

#[test]
fn an_oversized_shared_note_is_kept_and_named() {
    let server = Project::with_cart().cloned("server", &["--bare"]);
    let a = server.teammate("a");
    work(&a, "a.py", "Feed the walrus");
    a.write("../huge", "x".repeat(5 << 20));
    a.git(&["notes", "--ref=postil", "add", "-F", "../huge"]);
    a.git(&["push", "-q", "origin", "refs/notes/postil"]);
    let before = server.git(&["rev-parse", "refs/notes/postil"]);
    let pushed = a.run(&["share", "push"]);
    assert_has(&pushed.stderr, &["too large to read"]);
    assert_eq!(pushed.ok(), "Nothing to share.\n");
    assert_eq!(server.git(&["rev-parse", "refs/notes/postil"]), before);
}

#[test]
fn a_clone_that_only_ever_saw_the_squash_finds_the_shared_records() {
    let server = Project::with_cart().cloned("server", &["--bare"]);
    let (a, forge) = (server.teammate("a"), server.teammate("forge"));
    a.git(&["checkout", "-qb", "work"]);
    a.git(&["push", "-qu", "origin", "work"]);
    work(&a, "a.py", "Feed the walrus");
    a.text(&["share", "push"]);
    forge.commit("Squashed (#1)", &[("a.py", &a.read("a.py"))]);
    forge.git(&["push", "-q", "origin", "main", ":work"]);
    let c = server.teammate("c");
    c.text(&["share", "pull"]);
    assert_eq!(c.prompts("HEAD"), ["Feed the walrus"]);
}

#[test]
fn git_hooks_stand_beside_existing_ones_and_leave_no_trace() {
    let p = Project::with_cart();
    let own = "#!/bin/sh\ntouch ../ran\nexit 0\n";
    p.write(".git/hooks/post-commit", own);
    std::fs::set_permissions(p.path(".git/hooks/post-commit"), PermissionsExt::from_mode(0o700)).unwrap();
    p.json(&["sync"]);
    p.text(&["install", "git"]);
    assert_has(&p.text(&["install", "git"]), &["Already installed"]);
    Run::of(p.command("git").args(["commit", "-q", "--allow-empty", "-m", "Next"]), b"").ok();
    assert!(p.at("ran").root.exists());
    let indexed = || {
        rusqlite::Connection::open(p.index_file())
            .unwrap()
            .query_row("SELECT count(*) FROM commits", [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    eventually("the hook's sync takes the commit in", || indexed() == 2);
    p.text(&["uninstall", "git"]);
    assert_eq!(
        (p.read(".git/hooks/post-commit"), p.path(".git/hooks/post-merge").exists()),
        (own.into(), false)
    );

    p.write(".git/hooks/post-merge", "#!/usr/bin/env python3\n");
    assert_has(&p.error(&["install", "git"]), &["post-merge was left alone", "not a shell script"]);
}
