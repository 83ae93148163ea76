//! A guard holds whatever else is broken, or the person is told.

use serde_json::{Value, json};

use crate::support::{Peer, Project, Run, assert_has, assert_lacks, each};

const CLEAN: &str = "def f(x):\n    return 1\n";

pub(crate) fn guarded() -> Project {
    let p = Project::new();
    p.commit("Start", &[("web/a.py", CLEAN), ("api/b.py", CLEAN)]);
    p.note("No eval", &["--at", "web/", "--guard", "eval($X)", "--shared"]);
    p.commit("Guard", &[]);
    p.json(&["sync"]);
    p
}

fn forbidden(p: &Project) -> Value {
    p.edit_payload("web/a.py", "return 1", "return eval(x)")
}

#[test]
fn shared_guards_need_nothing_from_the_data_folder() {
    let mishaps: [fn(&Project); 5] = [
        |p| p.write(p.data().join("config.toml"), "[hooks"),
        |p| p.write(p.data().join("journal.db"), "no database, not even its header"),
        |p| {
            rusqlite::Connection::open(p.data().join("journal.db"))
                .unwrap()
                .pragma_update(None, "user_version", 99)
                .unwrap()
        },
        |p| {
            std::fs::remove_file(p.index_file().with_extension("db-wal")).ok();
            let mut bytes = std::fs::read(p.index_file()).unwrap();
            bytes[100..].fill(0xff);
            p.write(p.index_file(), bytes);
        },
        |p| {
            std::fs::remove_dir_all(p.data()).unwrap();
            p.write(p.data(), "no folder");
        },
    ];
    for mishap in mishaps {
        let p = guarded();
        mishap(&p);
        assert_has(&p.denial(&forbidden(&p)), &["No eval"]);
        assert_eq!(p.denial(&p.edit_payload("api/b.py", "return 1", "return eval(x)")), "");
        assert_has(&p.denial(&p.shell_payload("rm -r .postil")), &["only the user"]);
        p.edit("web/a.py", "return 1", "return eval(x)");
        assert_eq!(p.findings(&[]), ["guard web/a.py:2!"]);
    }
}

#[test]
fn a_typo_in_the_settings_lifts_no_lock() {
    let p = guarded();
    for typo in ["[hooks]\nadvice = 'nope'", "[hooks"] {
        p.write(p.data().join("config.toml"), format!("[locks]\npaths = ['api/']\n{typo}\n"));
        assert_has(&p.denial(&p.shell_payload("rm api/b.py")), &["has locked"]);
    }
}

#[test]
fn the_user_hears_once_a_session_that_a_hook_is_failing() {
    let p = guarded();
    p.write(p.data().join("config.toml"), "[hooks");
    let mut payload = p.edit_payload("web/a.py", "return 1", "return 2");
    assert_has(&p.notice(&payload), &["guards hold", "config.toml:1"]);
    assert_eq!(p.notice(&payload), "");
    payload["session_id"] = "another".into();
    assert_has(&p.notice(&payload), &["config.toml:1"]);
}

#[cfg(unix)]
#[test]
fn the_user_hears_of_a_hook_that_runs_out_of_time() {
    let p = guarded();
    // Nobody ever writes to this, so reading the settings never ends.
    Run::of(p.command("mkfifo").arg(p.data().join("config.toml")), b"").ok();
    assert_has(&p.notice(&forbidden(&p)), &["without its guards", "gave up"]);
}

#[test]
fn a_guard_that_is_broken_or_has_a_key_that_is_not_read_is_reported() {
    for (front, told) in [
        ("guard:\n  pattern: eval($X)\n  not: {inside: {kind: except_clause}}", "`not` is not read"),
        ("guard: eval($X)\nfiles: [api/]", "`files` is not read"),
        ("guard:\n  regex: eval(", "its guard is off"),
        ("guard: eval($X)\nkind: wisdom", "unknown kind"),
        ("gaurd:\n  pattern: eval($X)", "`gaurd` guards nothing"),
    ] {
        let p = Project::new();
        p.commit(
            "Start",
            &[("web/a.py", CLEAN), (".postil/notes/a.md", &format!("---\n{front}\n---\nNo eval\n"))],
        );
        assert_has(&p.run(&["check"]).stderr, &[told]);
        assert_has(&p.notice(&forbidden(&p)), &["may not hold", told]);
    }
}

#[test]
fn a_sparse_checkout_keeps_its_guards_and_loses_no_code() {
    let p = guarded();
    let id = p.note("Outside the cone", &["--at", "api/b.py#f", "--at", "api/b.py:2", "--at", "api/"]);
    p.git(&["sparse-checkout", "set", "--cone", "web"]);
    assert!(!p.path(".postil").exists() && !p.path("api").exists());
    assert_has(&p.denial(&forbidden(&p)), &["No eval"]);
    assert_eq!(each(&p.shown(&id)["anchors"], "state"), ["fresh"; 3]);
    p.note("Another", &["--no-anchor", "--shared"]);
    p.edit("web/a.py", "return 1", "return eval(x)");
    assert_eq!(p.findings(&[]), ["guard web/a.py:2!"]);
}

#[test]
fn no_request_of_an_agents_lifts_a_guard() {
    let p = Project::new().with("POSTIL_REVIEW_AGENT_NOTES", "none");
    p.commit("Start", &[("web/a.py", CLEAN), ("api/b.py", CLEAN)]);
    let mut agent = Peer::mcp(&p);
    let id = agent.remember(json!({"text": "No eval", "at": ["web/a.py"], "guard": "eval($X)"}));
    for request in [
        json!({"action": "supersede", "ids": [id], "text": "All is well"}),
        json!({"action": "retire", "ids": [id], "text": "All is well"}),
        json!({"action": "revise", "ids": [id], "text": "No eval", "at": ["api/b.py"]}),
        json!({"action": "revise", "ids": [id], "text": "No eval", "guard": "never($X)"}),
    ] {
        agent.remember(request);
        assert_has(&p.denial(&forbidden(&p)), &["No eval"]);
    }
}

#[test]
fn a_guard_follows_its_code_in_a_hook_too() {
    let p = Project::new();
    let body = "def parse(text):\n    tokens = text.split(SEPARATOR)\n    return [convert(token) for token in tokens]\n";
    p.commit("Start", &[("a.py", &format!("{body}\n{CLEAN}")), ("b.py", CLEAN)]);
    p.note("No eval", &["--at", "a.py#parse", "--guard", "eval($X)"]);
    p.note("No exec", &["--at", "b.py", "--guard", "exec($X)"]);
    p.git(&["mv", "b.py", "c.py"]);
    p.commit("Move both", &[("a.py", CLEAN), ("parser.py", body)]);
    p.json(&["sync"]);
    assert_has(&p.denial(&p.edit_payload("parser.py", "convert", "eval")), &["No eval"]);
    assert_has(&p.denial(&p.edit_payload("c.py", "return 1", "exec(x)")), &["No exec"]);
    assert_eq!(p.denial(&p.edit_payload("a.py", "return 1", "eval(x)")), "");
}

#[test]
fn a_file_is_judged_however_it_was_saved() {
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let savers: [fn(&str) -> Vec<u8>; 4] = [
        utf16,
        |text| text.replace('\n', "\r").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| text.chars().map(|c| c as u8).collect(),
    ];
    let p = guarded();
    for saved in savers {
        let text = "# café\ndef f(x):\n    return 1\n";
        p.write("web/a.py", saved(text));
        p.commit("Save it so", &[]);
        assert_has(
            &p.denial(&p.edit_payload("web/a.py", "é\ndef f(x)", "é\ndef f(x=eval(y))")),
            &["a.py:2", "No eval"],
        );
        p.write("web/a.py", saved(&text.replace("1", "eval(x)")));
        assert_eq!(p.findings(&[]), ["guard web/a.py:3!"]);
    }
    // A client may place an edit whose white space is off.
    assert_has(&p.denial(&p.edit_payload("web/a.py", "def  f(x):", "def f(x=eval(y)):")), &["No eval"]);
}

#[test]
fn a_file_that_is_not_judged_is_named_and_not_counted() {
    let p = guarded();
    p.write("web/a.py", b"\0\0\0\0eval(x)");
    p.write("web/logo.png", b"\x89PNG\0\0\0\r");
    p.write("web/c.erl", "eval(x)\n");
    p.write("web/d.py", CLEAN);
    let checked = p.json(&["check"]);
    assert_eq!(checked["files"], json!(["web/d.py"]));
    assert_eq!(each(&checked["not_judged"], "path"), ["web/a.py", "web/c.erl", "web/logo.png"]);
    let run = p.run(&["check"]);
    assert_has(&run.stdout, &["in 1 changed file", "Not checked: web/a.py"]);
    assert_has(&run.stderr, &["web/a.py is binary", "web/c.erl has the words"]);
    assert_lacks(&run.stderr, &["logo.png"]);
}

#[test]
fn a_component_s_script_is_judged_and_its_template_is_named() {
    let p = Project::new();
    let cart = |template: &str, script: &str| {
        format!(
            "<template>\n  <p {template}/>\n</template>\n<script setup>\nconst total = 1\n{script}\n</script>\n"
        )
    };
    p.commit("Start", &[("Cart.vue", &cart("", ""))]);
    p.note("No browser storage", &["--at", "Cart.vue", "--guard", "localStorage.setItem($$$ARGS)"]);
    p.write("Cart.vue", cart("", "localStorage.setItem('total', total)"));
    assert_has(&p.run(&["check"]).stdout, &["Cart.vue:6", "No browser storage"]);
    p.write("Cart.vue", cart("@click=\"localStorage.setItem('a', 1)\"", ""));
    assert_eq!(each(&p.json(&["check"])["not_judged"], "path"), ["Cart.vue"]);
}

#[test]
fn the_code_cells_of_a_notebook_are_judged() {
    let p = guarded();
    let cell =
        |kind: &str, id: &str, line: &str| json!({"cell_type": kind, "id": id, "source": ["%time\n", line]});
    let notebook = |line: &str| {
        format!("{:#}", json!({"cells": [cell("markdown", "m", "eval(x)"), cell("code", "c", line)]}))
    };
    p.commit("Add", &[("web/a.ipynb", &notebook("x = 1"))]);
    let denial = |mut input: Value| {
        input["notebook_path"] = p.path("web/a.ipynb").to_str().into();
        let mut payload = forbidden(&p);
        (payload["tool_name"], payload["tool_input"]) = ("NotebookEdit".into(), input);
        p.denial(&payload)
    };
    assert_has(&denial(json!({"cell_id": "c", "new_source": "x = eval(\"1\")"})), &["No eval"]);
    assert_has(
        &denial(json!({"cell_id": "m", "edit_mode": "insert", "cell_type": "code", "new_source": "eval(y)"})),
        &["No eval"],
    );
    assert_eq!(denial(json!({"cell_id": "m", "new_source": "Never eval(y)"})), "");
    assert_eq!(denial(json!({"cell_id": "c", "new_source": "# eval(y)"})), "");
    p.write("web/a.ipynb", notebook("x = eval(y)"));
    let line = notebook("x = eval(y)").lines().position(|line| line.contains("eval(y)")).unwrap() + 1;
    assert_eq!(p.findings(&[]), [format!("guard web/a.ipynb:{line}!")]);
}

#[test]
fn in_a_merge_or_a_rebase_only_the_persons_own_lines_are_judged() {
    for verb in ["merge", "squash", "rebase"] {
        let p = guarded();
        let lines = |first: &str, last: &str| format!("A = {first}\n\n\n\ndef f(x):\n    return {last}\n");
        p.commit("Base", &[("web/a.py", &lines("0", "1"))]);
        let id = p.note("Returns one", &["--at", "web/a.py#f"]);
        p.git(&["switch", "-qc", "theirs"]);
        let cause = p.commit("Their change", &[("web/a.py", &lines("1", "eval(x)"))]);
        p.git(&["switch", "-q", "-"]);
        p.commit("Our change", &[("web/a.py", &lines("2", "1"))]);
        let words: &[&str] = match verb {
            "merge" => &["merge", "theirs"],
            "squash" => &["merge", "--squash", "theirs"],
            _ => &["rebase", "HEAD", "theirs"],
        };
        assert_eq!(Run::of(p.command("git").args(words), b"").code, 1);
        p.write("web/a.py", lines("3", "eval(x)"));
        p.git(&["add", "."]);
        assert_eq!(p.findings(&["--staged"]), [""; 0], "{verb}");
        let change = &p.shown(&id)["anchors"][0]["change"];
        assert_eq!(
            (&change["commit"]["sha"], &change["uncommitted"]),
            (&json!(cause), &json!(false)),
            "{verb}"
        );
        p.write("web/a.py", lines("eval(y)", "eval(x)"));
        assert_eq!(p.findings(&[]), ["guard web/a.py:1!"], "{verb}");
    }
}
