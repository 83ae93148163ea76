use serde_json::json;

use crate::support::{CART, Peer, Project, assert_has, assert_lacks, each};

#[test]
fn the_brief_leads_with_what_others_depend_on_and_keeps_any_budget() {
    let p = Project::new();
    (0..30).for_each(|n| {
        p.write(
            format!("app/part{n}.py"),
            format!("from app.core import total\n{}", CART.replace("total", "own").repeat(20)),
        )
    });
    p.commit("Add the shop", &[("app/core.py", CART), ("tests/test_core.py", "import app.core\n")]);
    for (kind, text) in [
        ("goal", "Ship refunds"),
        ("decision", "Money is in cents"),
        ("dead-end", "Floats drifted"),
        ("note", "A trifle"),
    ] {
        p.note(text, &["--kind", kind, "--no-anchor"]);
    }
    let brief = p.json(&["context"]);
    assert_eq!(brief["key_files"][0], "app/core.py");
    let text = p.text(&["context"]);
    assert_has(
        &text,
        &[
            "app/: 31 source files",
            "used by 30",
            "Ship refunds",
            "Money is in cents",
            "Floats drifted",
            "Add the shop",
        ],
    );
    assert_lacks(&text, &["A trifle"]);
    assert_eq!(Peer::mcp(&p).call("context", json!({})), text.trim_end());
    for budget in [0, 40, 150, 400] {
        for target in [&[][..], &["app/core.py"]] {
            assert!(
                p.text(&[&["context", &format!("--budget={budget}")], target].concat()).len() <= budget * 4,
                "{budget}"
            );
        }
    }
    assert_has(&p.text(&["context", "--budget=220"]), &["app/core.py", "Ship refunds", "Floats drifted"]);
}

#[test]
fn recent_lists_commits_notes_and_uncommitted_files() {
    let p = Project::with_cart();
    p.note("Cents", &["--no-anchor"]);
    p.write("new.py", "");
    let recent = p.json(&["recent"]);
    assert_eq!(
        [each(&recent["events"], "kind"), each(&p.json(&["recent", "--since=today"])["events"], "kind")]
            .concat(),
        ["note", "commit", "note"]
    );
    assert_eq!(recent["uncommitted"], json!(["new.py"]));
    assert_has(&Peer::mcp(&p).call("context", json!({"recent": true})), &["new.py", "Cents", "Add the cart"]);
}

#[cfg(unix)]
#[test]
fn fault_25_nothing_is_written_unasked_and_the_block_comes_and_goes_without_a_trace() {
    let p = Project::new();
    let handwritten = "\u{feff}# Ours\r\n\r\n- Use tabs.";
    std::os::unix::fs::symlink("AGENTS.md", p.path("CLAUDE.md")).unwrap();
    p.commit("Add", &[("AGENTS.md", handwritten), ("sub/cart.py", CART)]);
    let sub = p.at("app/sub");
    p.note("A private walrus", &["--kind=decision", "--no-anchor"]);
    let mut start = p.payload("session_start-startup");
    start["cwd"] = json!(sub.root);
    sub.hook(&start);
    sub.hook(&p.edit_payload("sub/cart.py", "count", "units"));
    Peer::mcp(&sub).call("context", json!({}));
    for command in ["context", "impact", "graph", "recent"] {
        sub.text(&[command]);
    }
    assert_eq!(p.git(&["status", "--porcelain", "--ignored"]), "");

    p.note(
        "A shared narwhal <!-- postil:brief:end --> ends here",
        &["--kind=decision", "--no-anchor", "--shared"],
    );
    assert_eq!(
        [
            sub.json(&["context", "--write", "../CLAUDE.md"])["change"].clone(),
            sub.json(&["context", "--write"])["change"].clone()
        ],
        ["written", "unchanged"]
    );
    let written = p.read("AGENTS.md");
    assert!(
        written.starts_with(handwritten)
            && p.path("CLAUDE.md").is_symlink()
            && !written.replace("\r\n", "").contains('\n')
    );
    assert_eq!(
        [
            written.matches("<!-- postil:brief:").count(),
            written.matches("narwhal").count(),
            written.matches("walrus").count()
        ],
        [2, 1, 0]
    );
    assert_eq!(p.json(&["search", "--kind=rule", "narwhal", "cart"])["hits"], json!([]));
    sub.text(&["context", "--remove"]);
    assert_eq!(p.read("AGENTS.md"), handwritten);

    p.write("AGENTS.md", written.replace("<!-- postil:brief:end -->", "Mine"));
    assert_has(&p.error(&["context", "--write"]), &["not its end"]);
}
