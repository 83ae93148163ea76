use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{CART, Peer, Project, Run, assert_has, assert_lacks, each};

fn texts(project: &Project, flags: &[&str]) -> Vec<String> {
    let mut texts = each(&project.json(&[&["note", "list"], flags].concat())["notes"], "text");
    texts.sort();
    texts
}

#[test]
fn a_note_is_a_private_markdown_file_with_the_promised_fields() {
    let p = Project::with_cart();
    let note = p.json(&[
        "note",
        "add",
        "Cents only",
        "--at",
        "cart.py#total",
        "--at",
        "cart.py",
        "--kind",
        "Dead End",
        "--tag",
        "money",
    ]);
    assert_eq!(
        [&note["kind"], &note["status"], &note["text"], &note["by"]],
        ["dead-end", "active", "Cents only", "person"]
    );
    assert_eq!(
        note["anchors"][0],
        json!({"path": "cart.py", "symbol": "total", "line": 1, "end_line": 3, "folder": false, "state": "fresh"})
    );
    let file = note["file"].as_str().unwrap();
    assert!(file.starts_with(p.data().to_str().unwrap()));
    assert_has(&p.read(file), &["kind: dead-end\n", "  - at: cart.py#total\n", "---\nCents only\n"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");

    p.note("Grams only", &["--at", "cart.py#shipping"]);
    assert_eq!(texts(&p, &["--at", "cart.py#total"]), ["Cents only"]);
    assert_eq!(texts(&p, &["--at", "cart.py:7"]), ["Cents only", "Grams only"]);
    assert_eq!(texts(&p, &["--tag", "Money"]), ["Cents only"]);
    assert_has(&p.error(&["note", "add", " "]), &["no text"]);
    assert_has(&p.error(&["note", "add", "x", "--at", "cart.py#nope"]), &["no symbol `nope`"]);
    assert_has(&p.error(&["note", "show", "zzzzzzzz"]), &["no note has the id"]);
}

#[test]
fn without_a_target_named_paths_bind_else_changed_source_files() {
    let p = Project::new();
    p.commit("Add", &[("src/cart.py", CART), ("docs/guide.md", "# Guide\n")]);
    let bound = |text: &str, flags: &[&str]| {
        let note = p.json(&[&["note", "add", text], flags].concat());
        (note["bound_by"].as_str().unwrap().to_owned(), each(&note["anchors"], "path"))
    };
    assert_eq!(bound("About e.g. everything and/or nothing.", &[]), ("nothing".into(), vec![]));
    (0..7).for_each(|n| p.write(format!("new/{n}.rs"), "fn f() {}\n"));
    p.write("notes.txt", "not source\n");
    assert_eq!(
        bound("Keep `cart.py` and docs/guide.md.", &[]),
        ("named-paths".into(), vec!["src/cart.py".into(), "docs/guide.md".into()])
    );
    let (how, paths) = bound("Work in progress", &[]);
    assert!(how == "changed-files" && paths.len() == 5 && paths.iter().all(|path| path.starts_with("new/")));
    assert_eq!(bound("Mentions cart.py", &["--no-anchor"]), ("nothing".into(), vec![]));
    assert_has(&p.text(&["note", "add", "Says how"]), &["Bound to the changed source files", "--no-anchor"]);
}

#[test]
fn secrets_reach_no_file_of_ours_but_the_persons_own_original() {
    let p = Project::with_cart();
    let secrets = "MY_API_KEY=dummy123 and postgres://u:dummypass@localhost/db";
    p.edit("cart.py", "def total", &format!("# {secrets}\ndef total"));
    assert_has(
        &p.text(&["note", "add", secrets, "--at", "cart.py:2-3", "--shared"]),
        &["MY_API_KEY=[redacted]", "was redacted"],
    );
    let id = Peer::mcp(&p).remember(json!({"text": secrets, "tags": [secrets]}));
    assert_lacks(&p.text(&["note", "history", &id]), &["dummy"]);
    p.json(&["note", "edit", &id, "--text", secrets]);
    Run::of(p.postil().args(["hook", secrets]), b"").ok();
    std::fs::remove_dir_all(p.data().join("versions")).unwrap();
    assert_lacks(&(p.stored_bytes() + &p.text(&["note", "export"])), &["dummy123", "dummypass"]);
}

#[test]
fn a_removed_note_comes_back_byte_for_byte() {
    let p = Project::with_cart();
    let typed = "\u{feff}Typed by hand\r\n";
    p.write(".postil/notes/team/mine.md", typed);
    let id = each(&p.json(&["note", "list"])["notes"], "id").remove(0);
    assert_has(&p.error(&["note", "rm", &id, "zzzzzzzz"]), &["zzzzzzzz"]);
    assert_eq!(p.json(&["note", "rm", &id])["status"], "trashed");
    assert!(texts(&p, &[]).is_empty() && !p.path(".postil/notes/team/mine.md").exists());
    assert_eq!(texts(&p, &["--status", "trashed"]), ["Typed by hand"]);
    assert_has(&p.error(&["note", "confirm", &id]), &["in the trash"]);
    assert_eq!(p.json(&["note", "restore", &id])["status"], "active");
    assert_eq!(p.read(".postil/notes/team/mine.md"), typed);
}

#[test]
fn fault_33_notes_with_one_title_both_survive_an_edit() {
    let p = Project::with_cart();
    let [first, second] =
        ["one", "two"].map(|word| p.note(&format!("# Same title\n\n{word}"), &["--at", "cart.py#total"]));
    p.with("EDITOR", "sed -i.bak -e s/one/edited/ -e s/#total/#shipping/").json(&["note", "edit", &first]);
    assert_eq!(texts(&p, &[]), ["# Same title\n\nedited", "# Same title\n\ntwo"]);
    let anchor = &p.shown(&first)["anchors"][0];
    assert_eq!([&anchor["symbol"], &anchor["state"]], ["shipping", "fresh"]);
    assert_eq!(each(&p.json(&["why", "cart.py:2"])["notes"], "id"), [second]);
}

#[test]
fn an_edit_that_breaks_a_note_loses_neither_version() {
    let p = Project::with_cart();
    let id = p.note("Original", &["--at", "cart.py"]);
    let error = p
        .with("EDITOR", "sed -i.bak -e 's/kind: note/kind: [/' -e s/Original/Rewritten/")
        .error(&["note", "edit", &id]);
    assert_has(&p.read(error.trim().rsplit(' ').next().unwrap()), &["Rewritten"]);
    assert_has(&p.with("EDITOR", "false").error(&["note", "edit", &id]), &["`false` failed"]);
    assert_eq!(p.shown(&id)["text"], "Original");
}

#[test]
fn export_is_one_readable_document() {
    let p = Project::with_cart();
    let id = p.note("# Round last\n\n## Why\nCents drift.", &["--at", "cart.py#total", "--kind", "decision"]);
    p.note("Invoices go out monthly", &["--topic", "work/billing"]);
    let document = p.text(&["note", "export"]);
    assert!(
        document
            .starts_with("# Notes on app\n\n## `cart.py`\n\n### Round last\n\ndecision · `cart.py#total` · "),
        "{document}"
    );
    assert_has(
        &document,
        &[&format!(
            "id {id}\n\n#### Why\nCents drift.\n\n## Topic: work/billing\n\n### Invoices go out monthly"
        )],
    );
    p.text(&["note", "export", "-o", "NOTES.md"]);
    assert_eq!(p.read("NOTES.md"), document);
}

#[test]
fn fault_07_sixteen_writers_some_killed_lose_no_acknowledged_note() {
    let p = Project::with_cart();
    p.import((0..3000).map(|n| format!("Change {n}").into_bytes()));
    // An uncommitted edit makes each write go to the journal as well as to its file.
    p.edit("cart.py", "count", "units");
    let write = |writer: u64| {
        let (mut rng, mut acknowledged) = (fastrand::Rng::with_seed(writer), Vec::new());
        for round in 0..6 {
            let text = format!("Writer {writer} round {round}\n{}", "filler ".repeat(2000).trim());
            let shared = ["--shared"].into_iter().take(round % 2);
            let mut child = p
                .postil()
                .args(["--json", "note", "add", &text, "--at", "cart.py#total"])
                .args(shared)
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let is_killed = writer.is_multiple_of(3) && round > 0;
            if is_killed {
                std::thread::sleep(std::time::Duration::from_millis(rng.u64(0..400)));
                child.kill().unwrap();
            }
            let mut stdout = String::new();
            child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
            assert!(child.wait().unwrap().success() || is_killed, "writer {writer} failed");
            acknowledged.extend(serde_json::from_str::<Value>(&stdout).ok().map(|_| text));
        }
        acknowledged
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        scope.spawn(|| p.json(&["sync"]));
        let writers: Vec<_> = (0..16).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let stored = texts(&p, &[]);
    assert!(acknowledged.len() >= 66 && acknowledged.iter().all(|text| stored.contains(text)));
    assert!(stored.iter().all(|text| text.matches("filler").count() == 2000), "no note is half written");
    assert_eq!(
        (p.run(&["note", "list"]).stderr, each(&p.json(&["repos"])["repos"], "id").len()),
        (String::new(), 1)
    );
}

#[test]
fn fault_07_a_write_waits_for_another_and_concurrent_changes_both_land() {
    let p = Project::with_cart();
    let id = p.note("Original", &["--at", "cart.py#total"]);
    p.edit("cart.py", "count", "units");
    let other = rusqlite::Connection::open(p.data().join("journal.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE; INSERT INTO note_use VALUES ('x', 0, 0)").unwrap();
    std::thread::scope(|scope| {
        // Each reads the journal, meets our commit, and must then still be able to write.
        scope.spawn(|| p.json(&["note", "confirm", &id]));
        scope.spawn(|| p.json(&["note", "edit", &id, "--text", "Revised"]));
        scope.spawn(|| p.json(&["note", "edit", &id, "--kind", "goal"]));
        std::thread::sleep(std::time::Duration::from_millis(500));
        other.execute_batch("COMMIT").unwrap();
    });
    let note = p.shown(&id);
    assert_eq!([&note["text"], &note["kind"], &note["anchors"][0]["state"]], ["Revised", "goal", "fresh"]);
}
