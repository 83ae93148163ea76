//! Digging through history with the language server.

use serde_json::{Value, json};

use crate::support::{Editor, Peer, Project, assert_has, assert_lacks, each, eventually, range, uri};

/// A limit that is introduced, raised, and then renamed along with its file.
fn limits() -> (Project, [String; 3]) {
    let p = Project::new();
    let code = |name: &str, value: u32| {
        format!("def send(batch):\n    {name} = {value}\n    check({name})\n    return batch[:{name}]\n")
    };
    let added = p.commit("Send batches", &[("old.py", &code("most", 10))]);
    let filler: String = (0..3000).map(|n| format!("A{n} = {n}\n")).collect();
    let raised = p.commit(
        "Raise the *limit*\n\nThe vendor takes 50 since March.",
        &[("a_table.py", &filler), ("old.py", &format!("import os\n\n{}", code("most", 50)))],
    );
    p.git(&["mv", "old.py", "new.py"]);
    p.commit("Move", &[]);
    let renamed = p.commit("Rename", &[("new.py", &format!("import os\n\n{}", code("limit", 50)))]);
    p.json(&["sync"]);
    (p, [added, raised, renamed])
}

#[test]
fn one_digs_from_a_line_through_its_diff_into_the_revision_before() {
    let (p, [added, raised, renamed]) = limits();
    let mut editor = Editor::on(&p, "new.py");
    let timeline = editor.command("timeline", json!([uri(&p, "new.py"), 4]));
    assert_eq!(each(&timeline["steps"], "sha"), [&*renamed, &raised, &added]);
    assert_eq!(each(&timeline["steps"], "upkeep"), ["true", "false", "false"]);

    let change = editor.command("change", json!([uri(&p, "new.py"), 4]));
    let file = &change["files"][change["file"].as_u64().unwrap() as usize];
    assert_eq!([&change["commit"]["sha"], &file["path"]], [&raised, "old.py"]);
    assert_eq!([&change["line"], &change["before_line"]], [4, 2]);
    assert_eq!(change["files"][0]["before"], Value::Null, "an added file has one side");

    let before = file["before"].as_str().unwrap();
    assert_has(editor.command("read", json!([before]))["text"].as_str().unwrap(), &["most = 10"]);
    assert_eq!(editor.command("timeline", json!([before, 2]))["explained_by"], added);
    assert_eq!(each(&editor.command("blame", json!([before]))["commits"], "subject"), ["Send batches"]);
    editor.uri = before.into();
    assert_has(&editor.hover(1), &["Send batches"]);
}

#[test]
fn blame_follows_the_unsaved_text() {
    let (p, [_, raised, _]) = limits();
    let mut editor = Editor::on(&p, "new.py");
    editor.change(range(0, 0, 0), "print(1)\n");
    let blame = editor.command("blame", json!([uri(&p, "new.py")]));
    assert_eq!([&blame["lines"][0]["sha"], &blame["lines"][4]["sha"]], [&Value::Null, &json!(raised)]);
    assert_has(&each(&blame["commits"], "annotation").concat(), &["Raise the *limit* — The vendor takes 50"]);
}

#[test]
fn a_commits_report_is_read_only_and_starts_at_the_change_however_long_the_rest() {
    let (p, _) = limits();
    let mut editor = Editor::on(&p, "new.py");
    editor.command("showCommit", json!([uri(&p, "new.py"), 4]));
    let shown = editor.peer.wait_for("window/showDocument", |_| true);
    let file = url::Url::parse(shown["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let (text, row) = (p.read(&file), shown["selection"]["start"]["line"].as_u64().unwrap());
    assert_eq!(text.lines().nth(row as usize), Some("+    most = 50"));
    assert_has(&text, &["The vendor takes 50", "more, in other files"]);
    assert!(file.metadata().unwrap().permissions().readonly());
}

#[test]
fn a_client_without_markdown_or_show_document_gets_plain_text_and_a_path() {
    let (p, _) = limits();
    let markdown = json!({"textDocument": {"hover": {"contentFormat": ["markdown", "plaintext"]}}});
    for handshake in
        [json!({"capabilities": {}}), json!({"capabilities": markdown, "clientInfo": {"name": "Neovim"}})]
    {
        let mut editor = Editor::with(&p, "lsp", handshake, "new.py");
        assert_eq!(editor.hover_at(3, 5)["contents"]["kind"], "plaintext");
        assert!(editor.hover(3).starts_with("Raise the *limit* · "));
        editor.command("showHistory", json!([uri(&p, "new.py"), 4]));
        assert_has(
            editor.peer.wait_for("window/showMessage", |_| true)["message"].as_str().unwrap(),
            &["history-"],
        );
        assert_lacks(&json!(editor.peer.unasked).to_string(), &["showDocument"]);
    }
}

#[test]
fn a_branch_counts_from_the_main_one_and_includes_what_is_unsaved() {
    let p = Project::new();
    p.commit(
        "Start",
        &[("a.py", "def total():\n    return 1\n"), ("b.py", "from a import total\n\nprint(total())\n")],
    );
    let mut editor = Editor::on(&p, "a.py");
    let branch = |editor: &mut Editor| editor.command("branch", json!([uri(&p, "")]));
    assert_eq!(branch(&mut editor)["base"], Value::Null);
    p.git(&["checkout", "-qb", "topic"]);
    p.commit("Add", &[("c.py", "C = 1\n")]);
    editor.change(range(0, 4, 9), "amount");
    let found = branch(&mut editor);
    assert_eq!([&found["base"], &found["given"]], [&json!("main"), &json!(["a.py", "c.py"])]);
    assert_eq!(each(&found["findings"], "kind"), ["broken-reference"]);
    assert_eq!(each(&found["callers"], "path"), ["b.py"]);
}

#[test]
fn a_note_is_moved_restored_and_shared_with_word_of_what_to_commit() {
    let p = Project::with_cart();
    let (id, file) = (p.note("Cents only", &["--at", "cart.py#total"]), uri(&p, "cart.py"));
    let mut editor = Editor::on(&p, "cart.py");
    assert_eq!(editor.command("attachNote", json!([file, id, 7]))["anchors"][0]["symbol"], "shipping");
    editor.command("removeNote", json!([file, id]));
    assert_eq!(editor.command("restoreNote", json!([file, id]))["status"], "active");
    editor.command("shareNote", json!([file, id]));
    assert_has(
        editor.peer.wait_for("window/showMessage", |_| true)["message"].as_str().unwrap(),
        &["commit .postil"],
    );
}

#[test]
fn a_folder_is_taken_up_once_it_becomes_a_repository() {
    let p = Project::folder();
    p.write("a.py", "A = 1\n");
    let handshake =
        json!({"capabilities": {}, "rootUri": uri(&p, ""), "initializationOptions": {"notifications": true}});
    let mut editor = Editor::with(&p, "lsp", handshake, "a.py");
    assert_eq!(editor.command("status", json!([uri(&p, "")]))["root"], Value::Null);
    p.git(&["init", "-q"]);
    p.commit("Start", &[]);
    editor.peer.wait_for("postil/changed", |_| true);
    eventually("it is indexed", || editor.command("status", json!([uri(&p, "")]))["indexed"] == true);
}

#[test]
fn a_sha_is_searched_for_as_a_commit() {
    let (p, [added, ..]) = limits();
    let found = p.json(&["search", &added[..8]]);
    assert_eq!([&found["hits"][0]["sha"], &found["unmatched"]], [&json!(added), &json!([])]);
}

#[test]
fn exit_without_shutdown_is_a_failure() {
    let p = Project::new();
    let mut peer = Peer::start(&p, "lsp");
    peer.request("initialize", json!({"capabilities": {}}));
    peer.notify("exit", Value::Null);
    assert_eq!(peer.exit_code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_branch_switch_under_many_open_files_reaches_each_with_few_threads() {
    let p = Project::new();
    let names: Vec<String> = (0..60).map(|n| format!("m{n}.py")).collect();
    p.commit("Start", &names.iter().map(|name| (&**name, "A = 1\n")).collect::<Vec<_>>());
    p.note("No eval", &["--no-anchor", "--guard", "eval($X)"]);
    let mut editor = Editor::start(&p, &[]);
    names.iter().for_each(|name| editor.open(&uri(&p, name), "A = eval(text)\n"));
    let mut reaches_each = |findings: usize| {
        let mut left: Vec<String> = names.iter().map(|name| uri(&p, name)).collect();
        while !left.is_empty() {
            let is_wanted = |own: &Value| own["diagnostics"].as_array().unwrap().len() == findings;
            let told = editor.peer.wait_for("textDocument/publishDiagnostics", is_wanted);
            left.retain(|uri| told["uri"] != *uri);
            assert!(editor.peer.threads() < 20);
        }
    };
    reaches_each(1);
    p.git(&["checkout", "-qb", "other"]);
    p.commit("Allow it", &names.iter().map(|name| (&**name, "A = eval(text)\n")).collect::<Vec<_>>());
    reaches_each(0);
}
