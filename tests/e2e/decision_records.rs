//! Decision records are read where they lie, and other tools' front matter never costs a note.

use serde_json::json;

use crate::support::{Editor, Project, assert_has, assert_lacks, each};

const MAIL: &str =
    "def deliver(mail):\n    return queue.put(mail)\n\n\ndef render(mail):\n    return mail.body\n";

fn record(title: &str, status: &str, decision: &str) -> String {
    format!("# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n")
}

fn with_records() -> Project {
    let p = Project::new();
    let inline = record(
        "1. Send mail inline",
        "Superseded by [2](0002-queue.md)",
        "`deliver` in `src/mail.py` talks SMTP.",
    );
    let queue = record(
        "2. Queue the mail",
        "Accepted",
        "`deliver` in `src/mail.py` only enqueues, since SMTP stalls checkout.",
    );
    p.commit(
        "Start",
        &[("src/mail.py", MAIL), ("docs/adr/0001-inline.md", &inline), ("docs/adr/0002-queue.md", &queue)],
    );
    p
}

fn titles(p: &Project, target: &str) -> Vec<String> {
    each(&p.json(&["why", target])["documents"], "title")
}

#[test]
fn a_record_shows_on_the_code_that_it_names_with_its_status() {
    let p = with_records();
    let documents = &p.json(&["why", "src/mail.py:2"])["documents"];
    assert_eq!(each(documents, "status"), ["accepted", "superseded"]);
    assert_eq!(
        documents[1]["superseded_by"],
        json!({"path": "docs/adr/0002-queue.md", "title": "Queue the mail"})
    );
    assert_eq!(titles(&p, "src/mail.py:6"), [""; 0], "it names another function of the file");

    for text in [
        p.text(&["why", "src/mail.py#deliver"]),
        p.text(&["context", "src/mail.py"]),
        p.text(&["context", "src/"]),
    ] {
        assert_has(
            &text,
            &["Queue the mail (accepted)", "SMTP stalls", "superseded by docs/adr/0002-queue.md"],
        );
        assert_lacks(&text, &["talks SMTP"]);
    }
    assert_has(&Editor::on(&p, "src/mail.py").hover(1), &["(accepted): Queue the mail"]);
}

#[test]
fn only_a_name_that_can_mean_nothing_else_counts() {
    let p = Project::new();
    p.commit(
        "Start",
        &[
            ("src/mail.py", MAIL),
            ("web/page.py", "def render(page):\n    return page.html\n"),
            ("web/util.py", "a = 1\n"),
            ("src/util.py", "b = 1\n"),
        ],
    );
    for (decision, mail, util) in [
        ("`deliver` only enqueues.", 1, 0),
        ("We call mail.deliver() once.", 1, 0),
        ("See [the sender](../../src/mail.py).", 2, 0),
        ("All of it is in mail.py.", 2, 0),
        ("We deliver and render mail late.", 0, 0),
        ("`render` escapes, as does `util.py`.", 0, 0),
        ("It is in `src/util.py`.", 0, 1),
    ] {
        p.write("docs/adr/0001-a.md", record("A", "Accepted", decision));
        let found = |target| titles(&p, target).len();
        assert_eq!(
            (found("src/mail.py:2") + found("src/mail.py:6"), found("src/util.py:1")),
            (mail, util),
            "{decision}"
        );
    }
}

#[test]
fn records_are_found_in_any_usual_place_and_follow_a_renamed_file() {
    let p = Project::new();
    let about = |title: &str| record(title, "Accepted", "It is in `src/mail.py`.");
    let madr = "\u{feff}---\r\nstatus: proposed\r\n---\r\n# MADR\r\n\r\n## Decision Outcome\r\n\r\nIn `src/mail.py`.\r\n";
    p.commit(
        "Start",
        &[
            ("src/mail.py", MAIL),
            (".adr-dir", "design/log\n"),
            ("design/log/0001-a.md", &about("Chosen")),
            ("services/mail/docs/decisions/0001-b.md", madr),
            ("docs/ADR-003-c.md", &about("Named")),
            ("docs/adr/template.md", &about("Template")),
            ("vendor/lib/docs/adr/0001-d.md", &about("Vendored")),
            ("docs/guide.md", &about("Guide")),
        ],
    );
    p.git(&["mv", "src/mail.py", "src/post.py"]);
    p.commit("Rename", &[]);
    assert_eq!(titles(&p, "src/post.py:1"), ["Named", "Chosen", "MADR"]);
}

#[test]
fn an_accepted_record_is_a_decision_in_the_brief_and_in_search() {
    let p = with_records();
    let brief = p.text(&["context"]);
    assert_has(
        &brief,
        &["## Decisions and constraints\n- decision in docs/adr/0002-queue.md: \"Queue the mail\""],
    );
    assert_lacks(&brief, &["Send mail inline"]);
    let hits = &p.json(&["search", "mail smtp"])["hits"];
    assert_eq!(hits[0]["path"], "docs/adr/0002-queue.md");
    assert_eq!(each(hits, "path").iter().filter(|path| path.contains("0002")).count(), 1);
    let former = hits.as_array().unwrap().iter().find(|hit| hit["path"] == "docs/adr/0001-inline.md");
    assert_eq!(former.unwrap()["decision"]["status"], "superseded");
}

#[test]
fn front_matter_of_other_tools_never_drops_a_note() {
    let p = Project::with_cart();
    for (front, field, value) in [
        ("status: accepted", "status", json!("active")),
        ("status: Superseded by ADR-0007", "status", json!("archived")),
        ("status: proposed", "status", json!("pending")),
        ("status: in progress", "status", json!("active")),
        ("status: [seedling, public]", "status", json!("active")),
        ("author: [Ann, Bob]", "author", json!("Ann, Bob")),
        ("author: [[Ann]]", "author", json!("Ann")),
        ("author:\n  name: Ann", "author", json!(null)),
        ("tags: [#mail, #ops/queue]", "tags", json!(["mail", "ops/queue"])),
        ("tags: #mail #ops", "tags", json!(["mail", "ops"])),
        ("tags:\n  - #mail\n  - #ops", "tags", json!(["mail", "ops"])),
    ] {
        p.write(".postil/notes/a.md", format!("---\nid: a1\n{front}\n---\nQueue the mail.\n"));
        assert_eq!(p.shown("a1")[field], value, "{front}");
    }
}

#[test]
fn cursor_s_and_copilot_s_rule_files_hold_rules() {
    let p = Project::new();
    let scoped = "---\napplyTo: \"**/*.go\"\n---\n- A ledger needs an owner.\n";
    p.commit(
        "Add rules",
        &[
            (".cursorrules", "- Never call the ledger.\n"),
            (".github/instructions/go.instructions.md", scoped),
        ],
    );
    assert_eq!(each(&p.json(&["search", "ledger", "--kind", "rule"])["hits"], "text").len(), 2);
}
