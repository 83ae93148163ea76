use serde_json::json;

use crate::support::{CART, Editor, Project, assert_has, assert_lacks, each, range, uri};

#[test]
fn findings_come_and_go_with_the_buffer_and_each_kind_can_be_turned_down_live() {
    let p = Project::with_cart();
    p.note("No eval", &["--guard=eval($X)"]);
    let mut editor = Editor::on(&p, "cart.py");
    editor.diagnostics(&[]);
    editor.change(range(0, 0, 0), "eval(x)\n");
    assert_eq!(editor.diagnostics(&["guard"])[0]["severity"], 1);
    let configure = |editor: &mut Editor, level: &str| {
        editor.peer.notify(
            "workspace/didChangeConfiguration",
            json!({"settings": {"postil": {"hover": false, "diagnostics": {"guard": level}}}}),
        )
    };
    configure(&mut editor, "hint");
    editor
        .peer
        .wait_for("textDocument/publishDiagnostics", |params| params["diagnostics"][0]["severity"] == 4);
    assert_eq!(editor.hover(2), "");
    configure(&mut editor, "loud");
    assert_has(&editor.peer.wait_for("window/showMessage", |_| true).to_string(), &["`loud`"]);
    editor.change(range(0, 0, 4), "safe");
    editor.diagnostics(&[]);
}

#[test]
fn a_forgotten_partner_is_marked_until_it_changes_in_a_buffer_or_on_disk() {
    let p = Project::with_cart();
    p.change_together(&["cart.py", "tax.py", "ship.py"], 12, "Extend");
    p.json(&["sync"]);
    let mut editor = Editor::on(&p, "cart.py");
    editor.change(range(0, 0, 0), "NEW = 1\n");
    editor.diagnostics(&["missing-change", "missing-change"]);
    p.write("ship.py", "NEW = 1\n");
    editor.diagnostics(&["missing-change"]);
    editor.open(&uri(&p, "tax.py"), &p.read("tax.py"));
    editor.change(range(0, 0, 0), "NEW = 1\n");
    editor.peer.wait_for("textDocument/publishDiagnostics", |params| {
        params["uri"] == uri(&p, "cart.py") && params["diagnostics"] == json!([])
    });
}

#[test]
fn a_hover_tells_what_was_reverted_in_its_function_and_where_a_rule_came_from() {
    let p = Project::with_cart();
    p.commit("Cache rates", &[("cart.py", &CART.replace("RATES.lookup", "CACHED_RATES.lookup"))]);
    p.commit("Revert the cache\n\nRates change at midnight.", &[("cart.py", CART)]);
    p.commit("Add a rule\n\nA cache hid an outage.", &[("AGENTS.md", "- Never cache rates.\n")]);
    p.commit("Tweak", &[("AGENTS.md", "- Never cache any rates.\n")]);
    p.json(&["sync"]);
    let mut editor = Editor::with(
        &p,
        "lsp",
        json!({"capabilities": {}, "initializationOptions": {"commandLinks": true}}),
        "cart.py",
    );
    assert_has(
        &editor.hover(6),
        &["Cache rates", "Rates change at midnight", "(command:postil.showHistory?"],
    );
    assert_lacks(&editor.hover(1), &["Cache rates"]);
    assert_has(&p.text(&["why", "cart.py:7"]), &["Tried and reverted"]);
    editor.open(&uri(&p, "AGENTS.md"), &p.read("AGENTS.md"));
    assert_has(&editor.hover(0), &["This rule is from **Add a rule**", "A cache hid an outage"]);
}

#[test]
fn a_note_file_shows_its_own_problems_as_it_is_typed() {
    let p = Project::with_cart();
    p.write(".postil/notes/a.md", "---\nkind: lessen\n---\nText\n");
    let mut editor = Editor::on(&p, ".postil/notes/a.md");
    assert_eq!(editor.diagnostics(&["note-file"])[0]["range"]["start"]["line"], 1);
    editor.change(range(1, 0, 12), "guard: eval($X");
    assert_has(&editor.diagnostics(&["note-file"]).to_string(), &["the guard is off"]);
    editor.change(range(1, 14, 14), ")");
    editor.diagnostics(&[]);
}

#[test]
fn an_editor_without_lenses_gets_notes_as_diagnostics_and_hints_and_symbols_span_folders() {
    let p = Project::with_cart();
    let other = p.init("other", &[]);
    other.commit("Add", &[("cart.py", CART)]);
    p.note("Grams only", &["--at", "cart.py#shipping"]);
    other.note("Cents only", &["--at", "cart.py#total"]);
    let mut editor = Editor::with(
        &p,
        "lsp",
        json!({"capabilities": {}, "initializationOptions": {"inlayHints": true}}),
        "cart.py",
    );
    assert_eq!(editor.diagnostics(&["note"])[0]["message"], "note: Grams only");
    let hints = editor.peer.request("textDocument/inlayHint", json!({"textDocument": {"uri": editor.uri}, "range": {"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}}}));
    assert_eq!(
        [&hints[0]["position"]["line"], &hints[0]["label"][0]["value"]],
        [&json!(5), &json!("note: Grams only")]
    );
    editor.peer.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": [{"uri": uri(&other, ""), "name": "other"}], "removed": []}}),
    );
    assert_eq!(
        each(&editor.peer.request("workspace/symbol", json!({"query": "ONLY"})), "name"),
        ["note: Grams only", "note: Cents only"]
    );
}

#[test]
fn a_long_sync_reports_its_progress() {
    let p = Project::with_cart();
    p.import((0..1500).map(|n| format!("Change {n}").into_bytes()));
    let mut editor =
        Editor::with(&p, "lsp", json!({"capabilities": {"window": {"workDoneProgress": true}}}), "cart.py");
    assert_has(
        &editor.peer.wait_for("$/progress", |params| params["value"]["kind"] == "begin").to_string(),
        &["of 1501 commits"],
    );
    editor.peer.wait_for("$/progress", |params| params["value"]["kind"] == "end");
}
