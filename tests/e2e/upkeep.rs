//! `watch`, `update` and `completions`.

use std::process::Stdio;

use crate::support::{Project, Run, assert_has, eventually};

#[test]
fn fault_32_watch_goes_by_the_lock_not_by_a_process_id_and_keeps_up() {
    let p = Project::with_cart();
    p.text(&["add"]);
    p.write(p.data().join("watch.lock"), std::process::id().to_string());
    let said = p.at("said").root;
    p.commit("Add a fee", &[("fee.py", "FEE = 1\n")]);
    let mut watcher = p
        .postil()
        .arg("watch")
        .stdout(std::fs::File::create(&said).unwrap())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let reports = || p.read(&said).matches("indexed 1 commit").count();
    eventually("the earlier commit is indexed", || reports() == 1);
    p.commit("Add tax", &[("tax.py", "RATE = 1\n")]);
    eventually("the new commit is indexed", || reports() == 2);
    assert_has(&p.error(&["watch"]), &["another `postil watch` is running"]);
    watcher.kill().unwrap();
    watcher.wait().unwrap();
}

#[test]
fn update_builds_the_newest_release_and_keeps_the_old_one_if_that_fails() {
    let p = Project::with_cart();
    assert_has(&p.error(&["update"]), &["update.source"]);
    let (source, binary) = (p.init("source", &[]), p.at("bin").path("postil"));
    let release = |tag: &str, body: &str| {
        let manifest = "[package]\nname = \"postil\"\nversion = \"1.0.0\"\nedition = \"2021\"\n";
        let lock = "version = 3\n\n[[package]]\nname = \"postil\"\nversion = \"1.0.0\"\n";
        source.commit(
            tag,
            &[
                ("Cargo.toml", manifest),
                ("Cargo.lock", lock),
                ("src/main.rs", &format!("fn main() {{ {body} }}")),
            ],
        );
        source.git(&["tag", tag]);
    };
    release("v0.0.1", "");
    p.text(&["config", "set", "update.source", source.root.to_str().unwrap()]);
    assert_has(&p.text(&["update"]), &["is up to date"]);

    p.place_binary(&binary);
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    let run = |words: &[&str]| {
        Run::of(
            p.command(binary.to_str().unwrap()).env("PATH", format!("{toolchain}:/usr/bin:/bin")).args(words),
            b"",
        )
    };
    release("v90.9.0", "broken");
    assert_has(&run(&["update", "--check"]).ok(), &["90.9.0 is out"]);
    assert_has(&run(&["update", "--dry-run"]).ok(), &["Would build v90.9.0"]);
    assert_has(&run(&["update"]).stderr, &["the installed version was kept"]);
    release("v90.10.0", "print!(\"the newest\")");
    release("v91.0.0-rc.1", "");
    assert_has(&run(&["update"]).ok(), &["to 90.10.0"]);
    assert_eq!(run(&[]).ok(), "the newest");
}

#[test]
fn completions_are_a_script_that_bash_accepts() {
    let p = Project::folder();
    let script = p.text(&["completions", "bash"])
        + "COMP_WORDS=(postil doc); COMP_CWORD=1; _postil postil doc postil; echo ${COMPREPLY[@]}";
    assert_eq!(Run::of(&mut p.command("bash"), script.as_bytes()).ok(), "doctor\n");
}
