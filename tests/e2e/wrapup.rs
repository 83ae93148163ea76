use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Project, assert_has, each, eventually};

fn wrapup(project: &Project, flags: &[&str]) -> (i32, Value) {
    let run = project.run(&[&["wrapup", "--json"], flags].concat());
    (run.code, serde_json::from_str(&run.stdout).unwrap())
}

#[test]
fn tests_are_detected_or_set_by_the_user_alone_and_end_within_their_limit() {
    let p = Project::with_cart();
    p.write(".postil/config.toml", "[wrapup]\ntest_command = 'touch ran'\n");
    assert_has(&p.text(&["wrapup"]), &["No findings", "No tests found"]);
    assert!(!p.path("ran").exists(), "a repository cannot name a command");

    let failing = p.with("POSTIL_WRAPUP_TEST_COMMAND", "seq 100; echo MY_TOKEN=dummy123; exit 3");
    let (code, done) = wrapup(&failing, &[]);
    assert!(
        code == 1
            && done["tests"][0]["output"]
                .as_str()
                .is_some_and(|tail| tail.starts_with("72\n") && tail.ends_with("MY_TOKEN=[redacted]"))
    );
    assert_eq!(wrapup(&failing, &["--no-tests"]).0, 0);
    let (code, done) =
        wrapup(&p.with("POSTIL_WRAPUP_TEST_COMMAND", "sleep 600 & echo $!; wait"), &["--timeout=1"]);
    assert_eq!((code, &done["tests"][0]["timed_out"]), (1, &json!(true)));
    let status = format!("/proc/{}/cmdline", done["tests"][0]["output"].as_str().unwrap());
    eventually("what the tests started has ended", || std::fs::read(&status).unwrap_or_default().is_empty());

    p.commit(
        "Add",
        &[
            ("Cargo.toml", ""),
            ("package.json", r#"{"scripts": {"test": "exit 0"}}"#),
            ("tests/test_a.py", ""),
            ("go.mod", ""),
        ],
    );
    assert_eq!(
        each(&wrapup(&p, &["--timeout=0"]).1["tests"], "command"),
        ["cargo test", "npm test", "pytest -q", "go test ./..."]
    );
}

#[test]
fn a_server_is_stopped_only_when_asked_and_only_a_known_one_inside_the_project() {
    let p = Project::with_cart();
    let start = |place: &Project, args: &[&str]| {
        place.command("python3").args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let serve = ["-m", "http.server", "--bind", "127.0.0.1", "0"];
    let mut others =
        [start(&p.at("plain"), &serve), start(&p, &["-c", "import time; time.sleep(600)", "uvicorn"])];
    let mut server = start(&p, &serve);
    eventually("the server is listed", || {
        each(&wrapup(&p, &[]).1["servers"], "pid") == [server.id().to_string()]
    });
    let was_left = server.try_wait().unwrap().is_none();
    let stopped = each(&wrapup(&p, &["--stop-servers"]).1["servers"], "stopped");
    let alive = others.each_mut().map(|child| child.try_wait().unwrap().is_none());
    for child in others.iter_mut().chain([&mut server]) {
        let _ = (child.kill(), child.wait());
    }
    assert_eq!((was_left, stopped, alive), (true, vec!["true".to_owned()], [true, true]));
}
