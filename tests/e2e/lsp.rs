use serde_json::{Value, json};

use crate::support::{CART, Editor, Project, assert_has, assert_lacks, eventually, range, uri};

#[test]
fn the_hover_gives_the_why_and_the_notes_of_its_line() {
    let p = Project::with_cart();
    p.edit("cart.py", "item.count", "item.quantity");
    let sha = p.commit("Use quantity\n\nCount ignored [bundles](command:x).", &[]);
    p.note("Cents only", &["--at", "cart.py#total"]);
    p.note("No I/O", &["--at", "cart.py"]);
    let mut editor = Editor::on(&p, "cart.py");
    assert_has(
        &editor.hover(1),
        &["Cents only", "Use quantity", &sha[..8], "\\[bundles\\]", "Introduced: Add the cart"],
    );
    assert_lacks(&editor.hover(1), &["No I/O"]);
    assert_lacks(&editor.hover(6), &["Cents only", "Use quantity"]);
    assert_eq!([editor.hover(3), editor.hover(99)], ["", ""]);
    editor.change(range(0, 0, 0), "import logging\n");
    assert_has(&editor.hover(0), &["Not committed yet", "No I/O"]);
    assert_has(&editor.hover(2), &["Use quantity"]);
}

#[test]
fn hovers_come_from_the_history_that_was_prepared_on_opening() {
    let p = Project::with_cart().logging();
    let old_blob = p.git(&["rev-parse", "HEAD:cart.py"]);
    p.edit("cart.py", "item.count", "item.quantity");
    p.commit("Use quantity", &[]);
    let mut editor = Editor::on(&p, "cart.py");
    eventually("the file is prepared", || p.log().contains("prepare_open_file: close"));
    // Only a prepared history can still reach the first commit once its blob is gone.
    std::fs::remove_file(p.path(&format!(".git/objects/{}/{}", &old_blob[..2], &old_blob[2..]))).unwrap();
    assert_has(&editor.hover(1), &["Introduced: Add the cart"]);
}

#[test]
fn fault_20_marks_follow_the_unsaved_buffer() {
    let p = Project::with_cart();
    p.change_together(&["cart.py", "tax.py"], 3, "Extend");
    p.note("Grams only", &["--at", "cart.py#shipping", "--kind", "constraint"]);
    p.json(&["sync"]);
    let mut editor = Editor::on(&p, "cart.py");
    editor.diagnostics(&[]);
    assert_eq!(editor.lenses(), ["0: Changes with tax.py", "5: constraint: Grams only"]);

    // One change each, so that any reordering would garble the text.
    for n in 0..10 {
        editor.change(range(n, 0, 0), &format!("# line {n}\n"));
    }
    editor.diagnostics(&[]);
    assert_eq!(editor.lenses()[1], "15: constraint: Grams only");
    editor.change(range(16, 24, 29), "ounces");
    let stale = editor.diagnostics(&["stale", "note"]);
    assert_eq!(stale[1]["range"]["start"]["line"], 16);
    assert_eq!((&stale[0]["range"], &stale[0]["source"]), (&range(15, 0, 20), &json!("postil")));
    editor.change(range(16, 24, 30), "grams");
    editor.diagnostics(&[]);
    editor.change(range(15, 4, 12), "postage");
    assert_eq!(editor.lenses()[1], "15: constraint (stale): Grams only");
    editor.change(json!({"start": {"line": 15, "character": 0}, "end": {"line": 18, "character": 0}}), "");
    editor.diagnostics(&["lost", "note"]);
    assert_eq!(editor.lenses().len(), 1);
}

#[test]
fn a_commit_or_a_note_from_outside_shows_up_and_a_lens_opens_its_note() {
    let p = Project::with_cart();
    p.edit("cart.py", "item.count", "item.quantity");
    let mut editor = Editor::on(&p, "cart.py");
    assert_has(&editor.hover(1), &["not committed yet"]);
    editor.peer.wait_for("workspace/codeLens/refresh", |_| true);
    p.commit("From a terminal", &[]);
    editor.peer.wait_for("workspace/codeLens/refresh", |_| true);
    assert!(editor.hover(1).starts_with("**From a terminal**"));

    let id = p.note("Added meanwhile", &["--at", "cart.py#total"]);
    editor.peer.wait_for("workspace/codeLens/refresh", |_| true);
    let command = editor.raw_lenses().pop().unwrap()["command"].clone();
    editor.peer.request("workspace/executeCommand", command);
    assert_has(editor.peer.wait_for("window/showDocument", |_| true)["uri"].as_str().unwrap(), &[&id]);
}

#[test]
fn fault_21_columns_are_in_the_negotiated_encoding_both_ways() {
    let p = Project::new();
    let lead = "x = \"😀é e\u{301}\"; ";
    p.commit("Add", &[("a.py", &format!("pass\r\n{lead}name = 1\r\n"))]);
    for (offer, column) in [
        (&[][..], lead.encode_utf16().count()),
        (&["utf-8", "utf-16"], lead.len()),
        (&["utf-32"], lead.chars().count()),
    ] {
        let (mut editor, column) = (Editor::start(&p, offer), column as u32);
        editor.open(&uri(&p, "a.py"), &p.read("a.py"));
        assert_eq!(editor.hover_at(1, column + 1)["range"], range(1, column, column + 4), "{offer:?}");
        editor.change(range(1, column, column + 4), "other");
        assert_eq!(editor.hover_at(1, column)["range"], range(1, column, column + 5), "{offer:?}");
        editor.change(range(1, column, column + 5), "name");
        assert_lacks(&editor.hover(1), &["committed"]);
    }
}

#[test]
fn fault_22_uris_are_decoded_once_and_other_schemes_are_let_be() {
    let world = Project::folder();
    let mut editor = Editor::start(&world, &[]);
    for folder in ["a b", "a%20b", "한글"] {
        let p = world.init(folder, &[]);
        p.commit(&format!("In {folder}"), &[("[id].py", CART)]);
        for uri in [uri(&p, "[id].py"), uri(&p, "[id].py").replace("[id].py", "%5bid%5D%2Epy")] {
            editor.open(&uri, CART);
            assert_has(&editor.hover(1), &[&format!("In {folder}")]);
        }
    }
    for uri in [
        "file:///c%3A/x",
        "untitled:1",
        "file://",
        &uri(&world.at("a b"), "[id].py").replace("file:", "git:"),
    ] {
        editor.open(uri, CART);
        editor.change(range(0, 0, 0), "# x\n");
        assert_eq!((editor.hover(1), editor.lenses()), (String::new(), vec![]), "{uri}");
    }
    assert!(editor.peer.unasked.iter().all(|message| message["method"] != "window/showMessage"));
}

#[test]
fn fault_10_ten_servers_share_one_indexer_and_each_ends_with_its_editor() {
    let p = Project::with_cart();
    p.json(&["sync"]);
    p.import((0..3000).map(|n| format!("Change {n}").into_bytes()));
    let lock = p.hold_index_lock();
    let mut editors: Vec<Editor> = (0..10).map(|_| Editor::on(&p, "cart.py")).collect();
    assert_has(&editors[0].hover(1), &["Add the cart"]);
    editors[0].peer.request("shutdown", Value::Null);
    editors[0].peer.notify("exit", Value::Null);
    editors[0].peer.assert_exits();

    drop(lock);
    editors[1].peer.close_stdin();
    editors[1].peer.assert_exits();
    let db = rusqlite::Connection::open(p.index_file()).unwrap();
    eventually("one of them indexes", || {
        db.query_row("SELECT count(*) FROM commits", [], |row| row.get::<_, i64>(0)).unwrap() == 3001
    });
    for editor in &mut editors[2..] {
        editor.peer.request("shutdown", Value::Null);
        editor.peer.notify("exit", Value::Null);
        editor.peer.assert_exits();
    }
    assert!(p.index_file().with_extension("db-wal").metadata().unwrap().len() < 8 << 20);
    assert!(!p.data().join("errors.log").exists());
}
