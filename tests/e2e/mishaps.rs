//! Kills, full disks and closed folders: nothing that was acknowledged is lost.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;

use crate::support::{Peer, Project, Run, assert_has, each, fixture};

/// Kills it at a seeded share of the time that a whole run took, so that the points spread on any machine.
fn kill_within(command: &mut Command, whole: std::time::Duration, rng: &mut fastrand::Rng) {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(whole.mul_f64(rng.f64()));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_sync_that_is_killed_again_and_again_ends_as_one_that_was_not() {
    let p = Project::with_cart();
    p.import((0..2500).map(|n| format!("Change {n}").into_bytes()));
    let (calm, started) = (p.with("POSTIL_HOME", p.at("calm").root.to_str().unwrap()), Instant::now());
    calm.text(&["sync", "--deep"]);
    let (whole, mut rng) = (started.elapsed(), fastrand::Rng::with_seed(1));
    (0..10).for_each(|_| kill_within(p.postil().args(["sync", "--deep"]), whole / 3, &mut rng));
    assert_eq!(p.json(&["sync", "--deep"])["commits"], 2501);
    for question in
        [&["search", "change 1234"][..], &["search", "subtotal"], &["impact", "bulk/7.txt"], &["overview"]]
    {
        assert_eq!(p.json(question), calm.json(question), "{question:?}");
    }
    assert_eq!(p.json(&["doctor"])["ok"], true);
}

#[test]
fn a_migration_that_is_killed_leaves_a_journal_that_opens_whole() {
    let (p, mut rng) = (Project::folder(), fastrand::Rng::with_seed(2));
    let restore = || {
        let _ = std::fs::remove_dir_all(p.data());
        p.write(p.data().join("journal.db"), std::fs::read(fixture("journal/1.db")).unwrap());
    };
    restore();
    let started = Instant::now();
    p.text(&["repos"]);
    let whole = started.elapsed();
    for _ in 0..25 {
        restore();
        kill_within(p.postil().arg("repos"), whole, &mut rng);
        assert_eq!(each(&p.json(&["repos"])["repos"], "name"), ["shop"]);
    }
}

#[test]
fn a_full_disk_is_an_error_that_costs_nothing_stored() {
    let p = Project::with_cart();
    let id = p.note("Cents only", &["--at", "cart.py"]);
    p.import((0..1500).map(|n| format!("Change {n} {}", "words ".repeat(40)).into_bytes()));
    // A limit on the size of files fails writes as a full disk does, and needs no mount.
    let cramped = |blocks: u32, words: &[&str], stdin: &[u8]| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
        Run::of(p.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_postil")]).args(words), stdin)
    };
    let long = "filler ".repeat(14_000);
    for (blocks, words) in [
        (0, &["note", "add", "More"][..]),
        (100, &["note", "add", &long]),
        (100, &["note", "edit", &id, "--text", &long]),
        (400, &["sync"]),
    ] {
        let run = cramped(blocks, words, b"");
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{}", words[1]);
        assert_has(&run.stderr, &["error: cannot"]);
    }
    assert_eq!(
        cramped(0, &["hook", "claude-code"], p.payload("user_prompt_submit").to_string().as_bytes()).code,
        0
    );
    assert_eq!(each(&p.json(&["note", "list"])["notes"], "text"), ["Cents only"]);
    assert_eq!(p.json(&["sync"])["commits"], 1501);
}

#[test]
fn a_data_folder_that_is_read_only_or_a_file_is_named_and_blocks_no_agent() {
    let p = Project::with_cart();
    p.note("Cents only", &["--at", "cart.py"]);
    let (binary, world) = (p.at("postil").root, p.at("").root);
    p.place_binary(&binary);
    p.write(p.home().join(".gitconfig"), "[safe]\ndirectory = *\n");
    let chmod = |mode: &str| Run::of(p.command("chmod").args(["-R", mode]).arg(p.data()), b"").ok();
    chmod("a+rX,a-w");
    std::fs::set_permissions(&world, PermissionsExt::from_mode(0o755)).unwrap();
    // Modes do not bind root.
    let user = Some(world.metadata().unwrap().uid()).filter(|uid| *uid != 0).unwrap_or(65534);
    let run = |words: &[&str], stdin: &[u8]| {
        Run::of(p.command(binary.to_str().unwrap()).uid(user).args(words), stdin)
    };
    let refused = run(&["note", "add", "More"], b"");
    assert_eq!(refused.code, 2);
    assert_has(&refused.stderr, &[p.data().to_str().unwrap(), "POSTIL_HOME"]);
    assert_has(&run(&["note", "list"], b"").ok(), &["Cents only"]);
    let answered = run(&["why", "cart.py:2"], b"");
    assert_has(&answered.stderr, &["read-only"]);
    assert_has(&answered.ok(), &["Cents only", "Add the cart"]);
    assert_has(&run(&["doctor"], b"").stdout, &["problem  data folder", "chmod"]);
    assert_eq!(
        run(&["hook", "claude-code"], p.edit_payload("cart.py", "count", "units").to_string().as_bytes())
            .code,
        0
    );
    chmod("u+w");
    assert_eq!(each(&p.json(&["note", "list"])["notes"], "text"), ["Cents only"]);

    let misplaced = p.with("POSTIL_HOME", binary.to_str().unwrap());
    assert_has(&misplaced.error(&["why", "cart.py:1"]), &["data folder", "POSTIL_HOME"]);
}

#[test]
fn ten_servers_and_ten_hooks_at_once_lose_no_note_and_no_prompt() {
    let p = Project::with_cart();
    p.import((0..500).map(|n| format!("Change {n}").into_bytes()));
    p.text(&["add", "--no-wait"]);
    std::thread::scope(|scope| {
        for n in 0..10 {
            let p = &p;
            scope.spawn(move || {
                let mut agent = Peer::mcp(p);
                agent.remember(json!({"text": format!("Fact {n}"), "at": ["cart.py"]}));
                assert_has(&agent.call("search", json!({"query": "change 77"})), &["Change 77"]);
                agent.close_stdin();
                agent.assert_exits();
            });
            scope.spawn(move || p.agent(&format!("session {n}")).prompt(&format!("Prompt {n}")));
        }
    });
    assert_eq!(each(&p.json(&["note", "list"])["notes"], "id").len(), 10);
    // A hook on an overloaded machine may give up, but never in silence.
    let given_up = std::fs::read_to_string(p.data().join("errors.log")).unwrap_or_default().lines().count();
    assert!(each(&p.json(&["session", "list", "-n", "20"])["sessions"], "id").len() + given_up >= 10);
    assert_eq!(p.json(&["doctor"])["ok"], true);
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let p = Project::with_cart();
    assert_has(&p.error(&["note", "add", &"x".repeat(100_001)]), &["100000 is the most"]);
    assert_has(&p.error(&["search", &"x".repeat(100_001)]), &["100000"]);
    p.commit("Add data", &[("data.py", &"X = 1\n".repeat(3 << 20))]);
    assert_has(&p.error(&["why", "data.py:1"]), &["data.py", "MiB"]);
    p.write("cart.py", "X = 1\n".repeat(3 << 20));
    p.git(&["add", "cart.py"]);
    for flags in [&["check"][..], &["check", "--staged"]] {
        assert_has(&p.run(flags).stderr, &["cart.py is over 8 MiB"]);
    }
    p.git(&["reset", "-q", "--hard"]);
    p.write(".postil/notes/huge.md", "word ".repeat(300_000));
    assert_has(&p.run(&["note", "list"]).stderr, &["huge.md", "1024 KiB"]);
    let payload = p.edit_payload("cart.py", "count", &"x".repeat(33 << 20));
    assert_has(&p.notice(&payload), &["without its guards", "over 32 MiB"]);
    assert_has(&p.read(p.data().join("errors.log")), &["over 32 MiB"]);
}
