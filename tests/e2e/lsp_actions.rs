use serde_json::{Value, json};

use crate::support::{Editor, Peer, Project, assert_has, each, eventually, range};

fn notes(project: &Project, field: &str) -> Vec<String> {
    each(&project.json(&["note", "list"])["notes"], field)
}

#[test]
fn a_scratch_file_adds_one_note_however_often_it_is_saved_and_even_on_quitting() {
    let p = Project::with_cart();
    let mut editor = Editor::on(&p, "cart.py");
    editor.act(6, "Add a note");
    let scratch = editor.shown_file();
    let guide = p.read(&scratch);
    p.write(&scratch, format!("Gra{guide}"));
    eventually("the first save is a note", || notes(&p, "text") == ["Gra"]);
    p.write(&scratch, format!("Grams only{guide}"));
    editor.peer.request("shutdown", Value::Null);
    let note = &p.json(&["note", "list"])["notes"];
    assert_eq!(
        (notes(&p, "text"), &note[0]["anchors"][0]["symbol"], &note[0]["by"]),
        (vec!["Grams only".to_owned()], &json!("shipping"), &json!("person"))
    );
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn notes_are_confirmed_shared_approved_and_rejected_by_code_actions() {
    let p = Project::with_cart();
    let mut editor = Editor::with(
        &p,
        "lsp",
        json!({"capabilities": {"workspace": {"codeLens": {}}}, "rootUri": crate::support::uri(&p, "")}),
        "cart.py",
    );
    let added = editor.peer.request(
        "workspace/executeCommand",
        json!({"command": "postil.addNote", "arguments": ["cart.py", 2, "Cents only", {"kind": "decision"}]}),
    );
    assert_eq!([&added["kind"], &added["anchors"][0]["symbol"]], ["decision", "total"]);
    editor.change(range(1, 4, 12), "sum_of_all");
    editor.diagnostics(&["stale", "note"]);
    editor.act(0, "Confirm");
    editor.diagnostics(&[]);
    assert_eq!(editor.act(1, "Share")["place"], "shared");

    let mut agent = Peer::mcp(&p);
    for (text, verb, status) in [("Kept", "Approve", "active"), ("Dropped", "Reject", "trashed")] {
        agent.remember(json!({"text": text, "kind": "lesson", "at": "cart.py#shipping"}));
        eventually("a lens shows it", || editor.lenses().contains(&format!("5: pending lesson: {text}")));
        assert_eq!(editor.act(6, &format!("{verb} “{text}"))["status"], status);
    }
}

#[test]
fn history_a_commit_and_impact_open_as_plain_text() {
    let p = Project::with_cart();
    p.edit("cart.py", "item.count", "item.units");
    p.commit("Use ![units](http://x/a.png)\n\n```\n[run](command:x)", &[("test_cart.py", "import cart\n")]);
    p.json(&["sync"]);
    let mut editor = Editor::on(&p, "cart.py");
    for (action, expected) in [
        ("the history", "    Use ![units](http://x/a.png)\n"),
        ("the commit", "    ```\n    [run](command:x)\n"),
        ("what else", "test_cart.py"),
    ] {
        editor.act(1, action);
        assert_has(&p.read(editor.shown_file()), &[expected]);
    }
}

#[test]
fn fault_34_code_actions_come_from_what_is_at_hand_and_honour_the_kinds_asked_for() {
    let p = Project::new();
    p.commit(
        "Add",
        &[("big.py", &(0..5000).map(|n| format!("def f{n}():\n    return {n}\n")).collect::<String>())],
    );
    p.note("Mind this", &["--at", "big.py#f0"]);
    p.json(&["sync"]);
    let mut editor = Editor::on(&p, "big.py");
    editor.change(range(1, 11, 12), "None");
    editor.diagnostics(&["stale"]);
    // With a sync waiting and the data folder gone, only an answer that asks the engine nothing can be right.
    let _lock = p.hold_index_lock();
    std::fs::rename(p.data(), p.at("aside").root).unwrap();
    // The server may make the folder anew before the file takes its place.
    let is_blocked = |_| {
        std::fs::write(p.data(), "no folder").inspect_err(|_| drop(std::fs::remove_dir_all(p.data()))).is_ok()
    };
    assert!((0..100).any(is_blocked));
    let mut kinds = |context: Value| {
        let mut kinds = each(&editor.actions(0, context), "kind");
        kinds.dedup();
        kinds.join(" ")
    };
    let asked = [
        json!({}),
        json!({"triggerKind": 2}),
        json!({"only": ["source"]}),
        json!({"only": ["source.fixAll", "source.organizeImports"]}),
    ];
    assert_eq!(asked.map(&mut kinds), ["quickfix source.postil", "quickfix", "source.postil", ""]);
    assert_eq!(editor.actions(5000, json!({"triggerKind": 2})), json!([]), "no bulb on an ordinary line");
}
