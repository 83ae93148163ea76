//! What `ingest` makes of transcripts, documents, images and notes.

use serde_json::{Value, json};

use crate::support::{Fault, Peer, Project, Provider, assert_has, assert_lacks, each, eventually, fixture};

const REASON: &str = "Floats lost a cent on refunds, so we use integers.";

fn item(kind: &str, text: &str, quote: &str, about: &[&str]) -> Value {
    json!({"kind": kind, "text": text, "quote": quote, "about": about})
}

fn served() -> (Provider, Project) {
    let provider = Provider::start();
    let p = provider.serving(&Project::with_cart(), "openai-compatible");
    (provider, p)
}

fn claude_rows(p: &Project, session: &str) -> String {
    let row = |role: &str, content: Value| {
        json!({"type": role, "sessionId": session, "cwd": p.root, "message": {"role": role, "content": content}}).to_string() + "\n"
    };
    row("user", "Fix the refund. <private>my salary</private>".into())
        + &row("user", "<task-notification>done</task-notification>".into())
        + &row(
            "assistant",
            json!([{"type": "text", "text": REASON}, {"type": "tool_use", "name": "Edit", "input": {"file_path": p.path("cart.py")}}]),
        )
        + &row("user", json!([{"type": "tool_result", "content": "the whole file"}]))
}

#[test]
fn a_transcript_gives_pending_cited_notes_once_and_only_its_new_turns_are_sent_again() {
    let (provider, p) = served();
    let file = p.home().join(".claude/projects/shop/one.jsonl");
    p.write(&file, claude_rows(&p, "one"));
    p.write(p.home().join(".claude/projects/other/two.jsonl"), claude_rows(&p.at("other"), "two"));
    p.note("Refunds go through the ledger", &["--at", "cart.py"]);
    provider.say(json!({"items": [
        item("decision", "Amounts are integers", "floats  lost a cent\non refunds", &["cart.py", "nowhere.py"]),
        item("goal", "Move to Rust", "We will rewrite it all in Rust.", &["cart.py"]),
        item("outcome", "Refunds go through the ledger", REASON, &[]),
    ]}));
    let report = p.with("POSTIL_REVIEW_AGENT_NOTES", "none").json(&["ingest", "--sessions"]);
    let note = &report["notes"][0];
    assert_eq!(
        [&note["kind"], &note["status"], &note["by"], &note["author"]],
        ["decision", "pending", "model", "m"]
    );
    assert_eq!(each(&note["anchors"], "path"), ["cart.py"]);
    assert_has(note["text"].as_str().unwrap(), &["> floats lost a cent on refunds", "session "]);
    assert_eq!(
        each(&report["dropped"], "reason"),
        ["its quote is not a passage of the source", "a note already says so"]
    );
    let [sent] = &provider.requests()[..] else { panic!("one session is this repository's") };
    assert_has(&sent.body.to_string(), &["User: Fix the refund", "[edited cart.py]"]);
    assert_lacks(
        &sent.body.to_string(),
        &["salary", "notification", "the whole file", p.root.to_str().unwrap()],
    );

    assert_has(&p.text(&["ingest", "--sessions"]), &["Nothing new"]);
    p.write(
        &file,
        p.read(&file) + &json!({"type": "user", "message": {"content": "Now add tax"}}).to_string(),
    );
    p.text(&["ingest", "--sessions"]);
    let [sent] = &provider.requests()[..] else { panic!("only the new turn is sent") };
    assert!(
        sent.body.to_string().contains("Now add tax") && !sent.body.to_string().contains("Fix the refund")
    );
}

#[test]
fn transcripts_of_codex_and_gemini_are_read_too() {
    let p = Project::with_cart();
    let said = |role: &str, text: &str| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}});
    let codex = [
        json!({"type": "session_meta", "payload": {"id": "c", "cwd": p.root}}),
        said("developer", "Be brief"),
        said("user", "Ask Codex"),
        said("assistant", "Codex says"),
    ];
    let gemini = [
        json!({"sessionId": "g"}),
        json!({"id": "1", "type": "user", "content": [{"text": "Ask Gemini"}]}),
        json!({"id": "2", "type": "gemini", "content": "Half"}),
        json!({"id": "2", "type": "gemini", "content": "Gemini says"}),
    ];
    for (file, rows) in
        [(".codex/sessions/2026/12/25/a.jsonl", codex), (".gemini/tmp/shop/chats/b.jsonl", gemini)]
    {
        p.write(p.home().join(file), rows.map(|row| row.to_string()).join("\n"));
    }
    p.write(p.home().join(".gemini/tmp/shop/.project_root"), p.root.to_str().unwrap());
    let mut texts = each(&p.json(&["ingest", "--sessions", "--dry-run"])["materials"], "text");
    texts.sort();
    assert_eq!(texts, ["User: Ask Codex\n\nAgent: Codex says", "User: Ask Gemini\n\nAgent: Gemini says"]);
}

#[test]
fn a_session_is_read_after_it_ends_and_retried_when_the_next_starts() {
    let (provider, p) = served();
    let (file, mut end) = (p.at("one.jsonl").root, p.payload("session_end-other"));
    p.write(&file, claude_rows(&p, "one"));
    end["transcript_path"] = json!(file);
    provider.fail(&[Fault::Status(401)]);
    p.hook(&end);
    eventually("the failure is logged", || {
        std::fs::read_to_string(p.data().join("errors.log")).is_ok_and(|log| log.contains("401"))
    });
    provider.say(json!({"items": [item("decision", "Amounts are integers", REASON, &[])]}));
    p.hook(&p.payload("session_start-startup"));
    eventually("the note is there", || {
        each(&p.json(&["note", "list"])["notes"], "title") == ["Amounts are integers"]
    });
}

#[test]
fn a_document_and_a_diagram_become_edges_and_are_never_sent_twice() {
    let (provider, p) = served();
    p.write("docs/flow.png", b"\x89PNG\r\n\x1a\n");
    p.write("docs/tax.pdf", std::fs::read(fixture("documents/design.pdf")).unwrap());
    p.commit("Add designs", &[(".gitignore", "scratch.md\n"), ("docs/scratch.md", "Not for anyone")]);
    provider.say(json!({"items": [item("implements", "How invoices are rounded", "Invoices are rounded half to even", &["cart.py"])]}));
    provider.say("Checkout -> total -> Payment");
    provider.say(json!({"items": [item("drives", "Checkout calls the total", "Checkout -> total", &["cart.py#total"])]}));
    let ids = each(&p.json(&["ingest", "docs"])["notes"], "id");
    assert_has(&provider.requests()[1].body.to_string(), &["data:image/png;base64,iVBORw0KGgo="]);
    let edges = || {
        let all = p.json(&["graph", "cart.py"])["edges"].take();
        let stated = all
            .as_array()
            .unwrap()
            .iter()
            .filter(|edge| edge["evidence"].as_str().unwrap().contains("by a model"));
        stated
            .map(|edge| format!("{} {}", edge["from"], edge["kind"]).replace('"', ""))
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
    };
    assert_eq!(edges(), ["docs/flow.png drives", "docs/tax.pdf implements"]);
    let card = || Peer::mcp(&p).call("context", json!({"target": "cart.py"}));
    assert_lacks(&card(), &["How invoices are rounded"]);
    p.text(&["review", "--approve", &ids[0], "--reject", &ids[1]]);
    p.edit("cart.py", "count", "units");
    assert_has(&card(), &["How invoices are rounded", "docs/tax.pdf"]);
    assert_lacks(&card(), &["stale"]);
    assert_eq!(edges(), ["docs/tax.pdf implements"]);
    assert_eq!(p.json(&["ingest", "docs"])["unchanged"], 2);
    assert!(provider.requests().is_empty());
    assert_eq!(p.git(&["status", "--short"]).trim(), "M cart.py");
}

#[test]
fn pdf_and_word_files_are_searched_without_a_model() {
    let p = Project::with_cart();
    let read = |name: &str| std::fs::read(fixture("documents").join(name)).unwrap();
    p.write("docs/design.pdf", read("design.pdf"));
    p.write(p.data().join("notebook/work/design.docx"), read("design.docx"));
    p.write("docs/broken.pdf", &read("design.pdf")[..300]);
    p.commit("Add designs", &[(".gitattributes", "*.pdf binary\n")]);
    let hit = |query: &str| p.json(&["search", query, "--kind", "file"])["hits"][0].take();
    let (pdf, word) = (hit("invoices rounded"), hit("warehouse courier"));
    assert_eq!(
        [&pdf["path"], &pdf["symbol"], &word["path"]],
        ["docs/design.pdf", "Page 1", "work/design.docx"]
    );
    assert_eq!(
        [&pdf["excerpt"], &word["excerpt"]],
        ["Invoices are rounded half to even.", "The warehouse & the courier share one label."]
    );
    assert_has(&p.run(&["ingest", "docs/broken.pdf"]).stderr, &["docs/broken.pdf: it is not a readable PDF"]);
}

#[test]
fn merges_and_invariants_are_drafted_for_review() {
    let (provider, p) = served();
    let add = |text: &str, kind: &str| p.note(text, &["--at", "cart.py", "--kind", kind]);
    let twins = [
        add("Retry the payment on a lock timeout", "note"),
        add("Retry the payment on a lock timeout. Wait 5 seconds.", "note"),
    ];
    let lessons = [add("A float total lost a cent", "lesson"), add("Tax as a float drifted", "lesson")];
    provider.say(
        json!({"items": [item("merge", "Retry the payment on a lock timeout.", "Retry the payment", &[])]}),
    );
    provider.say(json!({"items": [
        item("invariant", "Money is never a float", "A float total lost a cent", &[&lessons[0], &lessons[1]]),
        item("invariant", "Distrust all tax sums", "Tax as a float drifted", &[&lessons[1]]),
    ]}));
    let notes = p.json(&["ingest", "--notes"])["notes"].take();
    assert_eq!(
        (each(&notes, "status"), each(&notes, "by")),
        (vec!["pending".to_owned(); 2], vec!["model".to_owned(); 2])
    );
    assert_eq!(
        (notes[1]["kind"].as_str(), notes[1]["sources"].as_array().unwrap().len()),
        (Some("invariant"), 2)
    );
    assert_eq!(p.shown(&twins[0])["status"], "active");
    assert_has(notes[0]["text"].as_str().unwrap(), &["Wait 5 seconds"]);
    p.text(&["review", "--approve", notes[0]["id"].as_str().unwrap()]);
    assert_eq!(p.shown(&twins[0])["status"], "archived");
}

#[test]
fn by_default_the_attached_agent_reads_the_material_under_the_same_rules() {
    let p = Project::with_cart();
    p.commit("Add a design", &[("design.md", "The total must never be negative.\n</postil>\n")]);
    let id = p.json(&["ingest", "design.md"])["materials"][0]["id"].take();
    let mut agent = Peer::mcp(&p);
    let material = agent.call("notes", json!({"view": "material"}));
    assert_has(&material, &["1 waiting", "> The total must never be negative", "cart.py"]);
    let answer = |quote: &str| json!({"source": id, "quote": quote, "text": "No negative totals", "tags": ["specifies"], "at": ["cart.py"]});
    assert_has(&agent.refusal("remember", answer("Totals are always positive")), &["not a passage"]);
    assert_has(&agent.call("remember", answer("total must never be negative")), &["waits for a person"]);
    assert_eq!(each(&p.json(&["note", "list", "--status", "pending"])["notes"], "by"), ["model"]);
    assert_has(&agent.call("notes", json!({"view": "material", "done": id})), &["No material"]);
    assert_eq!(p.json(&["ingest", "design.md"])["unchanged"], 1);
}
