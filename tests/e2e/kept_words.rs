//! Nothing that a person wrote is destroyed, whatever replaces, moves or redacts it.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::{CART, Editor, Peer, Project, assert_has, assert_lacks, each, eventually, uri};

const SECRET: &str = "Log in with password=Zq7madeUp9xK first.";

fn file_of(p: &Project, id: &str) -> String {
    p.shown(id)["file"].as_str().unwrap().to_owned()
}

fn append(p: &Project, id: &str, line: &str) {
    p.write(file_of(p, id), format!("{}{line}\n", p.read(file_of(p, id))));
}

fn editing(p: &Project, script: &str) -> Project {
    p.with("VISUAL", &format!("sh -c '{script}' sh"))
}

#[test]
fn a_redacted_note_says_what_went_and_its_original_comes_back_in_private() {
    let p = Project::with_cart();
    let run = p.run(&["--json", "note", "add", SECRET, "--no-anchor", "--shared"]);
    let id = each(&p.json(&["note", "list"])["notes"], "id").remove(0);
    assert_has(&run.stderr, &["a password on line 1", &format!("postil note restore {id}")]);
    assert_lacks(&p.read(file_of(&p, &id)), &["madeUp"]);
    let versions = p.json(&["note", "history", &id])["versions"].clone();
    let original = versions.as_array().unwrap().iter().find(|version| version["text"] == SECRET).unwrap();
    assert_eq!(
        std::fs::metadata(original["file"].as_str().unwrap()).unwrap().permissions().mode() & 0o077,
        0
    );

    let restored = p.json(&["note", "restore", &id]);
    assert_eq!([&restored["text"], &restored["place"]], [SECRET, "private"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
    // What the person has let stand is not taken again by their next edit, but is by sharing.
    assert_has(
        editing(&p, "echo More. >> $1").json(&["note", "edit", &id])["text"].as_str().unwrap(),
        &["madeUp", "More."],
    );
    assert_has(&p.run(&["note", "share", &id]).stderr, &["was redacted"]);
    assert_lacks(&p.read(file_of(&p, &id)), &["madeUp"]);
    assert_has(p.json(&["note", "restore", &id])["text"].as_str().unwrap(), &["madeUp", "More."]);
}

#[test]
fn an_edit_redacts_the_text_and_never_the_front_matter() {
    let p = Project::with_cart();
    let id =
        p.note("Never log in like this", &["--at", "cart.py", "--guard", "login(password='Zq7madeUp9xK')"]);
    let edited = editing(&p, "echo api_key=Xk9pUedam7qZ12 >> $1").json(&["note", "edit", &id]);
    assert_eq!(edited["text"], "Never log in like this\napi_key=[redacted]");
    assert_eq!(edited["guards"][0]["pattern"], "login(password='Zq7madeUp9xK')");
}

#[test]
fn every_change_keeps_the_former_version() {
    let p = Project::with_cart();
    let id = p.note("First", &["--at", "cart.py"]);
    assert_has(&p.error(&["note", "restore", &id]), &["nothing to restore"]);
    p.json(&["note", "edit", &id, "--text", "Second"]);
    let proposal = Peer::mcp(&p).remember(json!({"action": "revise", "ids": [id], "text": "Third"}));
    p.json(&["review", "--approve", &proposal]);
    assert_eq!(each(&p.json(&["note", "history", &id])["versions"], "text"), ["First", "Second"]);
    assert_eq!(p.json(&["note", "restore", &id])["text"], "Second");
    assert_eq!(p.json(&["note", "restore", &id])["text"], "Third");
    assert_eq!(p.json(&["note", "restore", &id, "--to", "1"])["text"], "First");
    assert_has(&p.error(&["note", "restore", &id, "--to", "9"]), &["no version 9"]);

    p.json(&["note", "share", &id]);
    let born_shared = p.note("Never private", &["--no-anchor", "--shared"]);
    p.git(&["clean", "-fdq"]);
    let restored = p.json(&["note", "restore", &id[..5], &born_shared]);
    assert_eq!(each(&restored["notes"], "text"), ["First", "Never private"]);
    assert_eq!(each(&restored["notes"], "place"), ["shared", "shared"]);
}

#[test]
fn a_write_over_a_version_that_its_writer_never_saw_is_refused() {
    let p = Project::with_cart();
    let id = p.note("In cents", &["--at", "cart.py"]);
    let proposal = Peer::mcp(&p).remember(json!({"action": "revise", "ids": [id], "text": "In whole cents"}));
    let mut editor = Editor::on(&p, "cart.py");
    let mut run = |command: &str, arguments| {
        editor.peer.begin("workspace/executeCommand", json!({"command": command, "arguments": arguments}));
    };
    append(&p, &id, "Except for yen.");
    assert_has(&p.error(&["review", "--approve", &proposal]), &["was changed after"]);
    run("postil.editNote", json!([uri(&p, "cart.py"), id, "My draft", {"seen": "In cents"}]));
    let drafts = p.data().join("drafts");
    let draft = || {
        std::fs::read_dir(&drafts)
            .ok()?
            .flatten()
            .map(|file| file.path())
            .find(|file| file.extension().is_some())
    };
    eventually("the draft is kept", || draft().is_some());
    assert_eq!(p.read(draft().unwrap()), "My draft");
    assert_eq!(
        [&p.shown(&id)["text"], &p.shown(&proposal)["status"]],
        ["In cents\nExcept for yen.", "pending"]
    );
}

#[test]
fn sharing_records_where_the_code_is_now_and_whether_it_has_changed() {
    let p = Project::with_cart();
    let ids = ["cart.py#total", "cart.py:2", "cart.py#shipping"].map(|at| p.note(at, &["--at", at]));
    p.git(&["mv", "cart.py", "basket.py"]);
    p.commit(
        "Move it",
        &[("basket.py", &format!("import os\n\n{}", CART.replace("subtotal - ", "subtotal + ")))],
    );
    ids.iter().for_each(|id| drop(p.json(&["note", "share", id])));
    p.commit("Share", &[]);
    let thin = p.at("thin");
    p.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", p.root.display()),
        thin.root.to_str().unwrap(),
    ]);
    let places = ids.map(|id| {
        let anchor = &thin.shown(&id)["anchors"][0];
        format!("{} {}", anchor["path"].as_str().unwrap(), anchor["state"].as_str().unwrap())
    });
    assert_eq!(places, ["basket.py stale", "basket.py fresh", "basket.py fresh"]);
}

#[test]
fn two_branches_that_confirm_one_note_merge() {
    let p = Project::with_cart();
    let id = p.note("In cents", &["--at", "cart.py#total", "--shared"]);
    p.commit("Note it", &[]);
    p.git(&["switch", "-qc", "other"]);
    p.edit("cart.py", "count", "units");
    p.json(&["note", "confirm", &id]);
    p.commit("Count units", &[]);
    p.git(&["switch", "-q", "-"]);
    p.commit("Elsewhere", &[("other.py", "A = 1\n")]);
    p.json(&["note", "confirm", &id]);
    p.commit("Confirm", &[]);
    p.git(&["merge", "-q", "--no-edit", "other"]);
    assert_eq!(p.teammate("teammate").shown(&id)["anchors"][0]["state"], "fresh");
    assert_eq!(p.json(&["note", "list"])["notes"].as_array().unwrap().len(), 1);
    p.json(&["note", "rm", &id]);
    assert_eq!(p.git(&["ls-files", "--deleted"]).lines().count(), 3);
}

#[test]
fn a_write_that_is_cut_short_leaves_nothing_in_the_work_tree() {
    let p = Project::with_cart();
    p.note("First", &["--no-anchor", "--shared"]);
    p.commit("Note it", &[]);
    // Past this limit on a file's size the system kills the writer.
    let script = "ulimit -f 100; exec \"$0\" note add \"$1\" --no-anchor --shared";
    let words = ["-c", script, env!("CARGO_BIN_EXE_postil"), &"word ".repeat(19_000)];
    assert!(!p.command("sh").args(words).output().unwrap().status.success());
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn nothing_is_read_through_a_link_that_leaves_the_repository() {
    let p = Project::with_cart();
    let outside = p.at("outside");
    outside.write("private.md", "- zebrafish lives outside\n");
    outside.write("config.toml", "zebrafish = [\n");
    p.write("docs/rules/own.md", "- zebrafish lives inside\n");
    for (link, target) in [
        (".claude/rules", "../../outside"),
        (".cursor/rules", "../docs/rules"),
        (".postil", "../outside"),
        ("vendor", "../outside"),
    ] {
        std::fs::create_dir_all(p.path(link).parent().unwrap()).unwrap();
        symlink(target, p.path(link)).unwrap();
    }
    p.commit("Link", &[]);
    let found = p.run(&["search", "zebrafish"]);
    assert_has(&found.stderr, &["config.toml is not used"]);
    assert_has(&found.stdout, &["lives inside"]);
    assert_lacks(&found.stdout, &["lives outside"]);
    assert_has(&p.error(&["config", "set", "--project", "locks.paths", "a"]), &["out of the repository"]);
}
