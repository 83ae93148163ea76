//! Topics, the user's own texts, and fading.

use serde_json::json;

use crate::support::{Peer, Project, assert_has, assert_lacks, each};

#[test]
fn a_topic_loads_its_overview_and_index_but_no_bodies() {
    let p = Project::folder();
    let mut agent = Peer::mcp(&p);
    let summary = agent.remember(json!({"text": "# Call with finance\n\nThe long body.", "kind": "summary", "topic": "Work/Billing", "tags": ["vat"]}));
    p.note("Deeper", &["--topic", "work/billing/eu"]);
    p.write(p.data().join("notebook/work/billing/overview.md"), "How we bill.");
    for loaded in [
        agent.call("context", json!({"topic": "work/billing"})),
        p.text(&["context", "--topic", "work/billing"]),
    ] {
        assert_has(&loaded, &["How we bill.", "Call with finance", &summary, "work/billing/eu"]);
        assert_lacks(&loaded, &["The long body", "Deeper"]);
    }
    assert_has(&agent.call("show", json!({"ids": [summary]})), &["The long body."]);
    assert_eq!(each(&p.json(&["topic", "list"])["topics"], "name"), ["work/billing", "work/billing/eu"]);
    assert_has(
        &p.read(p.data().join("notebook/MAP.md")),
        &["[work/billing](<work/billing/>): 2 notes", "- vat: work/billing"],
    );

    assert_has(&p.error(&["context", "--topic", "play"]), &["no topic `play`", "work/billing"]);
    assert_has(&p.error(&["note", "add", "x", "--topic", "../out"]), &["cannot be a topic"]);
    assert_has(&p.error(&["note", "add", "x"]), &["not inside a git repository", "topic"]);
}

#[test]
fn compacting_moves_what_was_superseded_to_a_dated_history() {
    let p = Project::folder();
    let old = p.note("Bill monthly", &["--topic", "billing"]);
    let new = p.note("Bill weekly", &["--topic", "billing", "--supersedes", &old]);
    Peer::mcp(&p)
        .remember(json!({"text": "Bill daily", "topic": "billing", "action": "supersede", "ids": [new]}));
    assert_eq!(
        each(&p.json(&["topic", "compact", "billing"])["notes"], "id"),
        [old.as_str()],
        "an agent's claim waits for review"
    );
    assert_eq!(each(&p.json(&["context", "--topic", "billing"])["index"], "id"), [new]);
    let kept = p.shown(&old);
    assert_has(kept["file"].as_str().unwrap(), &["notebook/billing/_history/20"]);
    assert_eq!([&kept["text"], &kept["topic"], &kept["status"]], ["Bill monthly", "billing", "archived"]);
    assert_eq!(p.json(&["topic", "compact"])["notes"], json!([]));
    assert_lacks(p.json(&["note", "restore", &old])["file"].as_str().unwrap(), &["_history"]);
}

#[test]
fn the_users_prompts_are_served_and_their_texts_load_only_by_setting() {
    let p = Project::folder();
    p.write(
        p.data().join("prompts/stand up.md"),
        "---\r\ndescription: Daily summary\r\n---\r\nSum up yesterday.\r\n",
    );
    let mut agent = Peer::mcp(&p);
    assert_eq!(
        agent.request("prompts/list", json!({}))["prompts"],
        json!([{"name": "stand-up", "description": "Daily summary"}])
    );
    assert_eq!(
        agent.request("prompts/get", json!({"name": "stand-up"}))["messages"][0]["content"]["text"],
        "Sum up yesterday."
    );

    for name in ["persona", "profile", "tasks"] {
        p.write(p.data().join(format!("{name}.md")), format!("My {name} text"));
    }
    let start = p.payload("session_start-startup");
    assert_eq!(p.hook(&start), "");
    p.write(p.data().join("config.toml"), "[session]\npersona = true\ntasks = true\n");
    assert_has(&p.hook(&start), &["My persona text", "My tasks text"]);
    assert_lacks(&p.hook(&start), &["My profile text"]);
}

#[test]
fn unmet_notes_fade_and_are_archived_but_never_deleted() {
    let p = Project::with_cart();
    let aged = |text: &str, flags: &[&str]| {
        let note = p.json(&[&["note", "add", text], flags].concat());
        p.edit(note["file"].as_str().unwrap(), note["created"].as_str().unwrap(), "2020-01-01");
        note["id"].as_str().unwrap().to_owned()
    };
    let unmet = aged("Unmet", &["--at", "cart.py#total"]);
    aged("Met", &["--at", "cart.py#shipping"]);
    aged("Decided", &["--kind", "decision"]);
    aged("Shared", &["--shared"]);
    p.json(&["why", "cart.py#shipping"]);
    assert_eq!(each(&p.json(&["note", "list"])["notes"], "text")[..2], ["Met", "Decided"]);

    assert_eq!(each(&p.json(&["gc", "--dry-run"])["archived"], "status"), ["active"]);
    assert_eq!(each(&p.json(&["gc"])["archived"], "id"), [unmet.as_str()]);
    assert_eq!(p.json(&["why", "cart.py#total"])["notes"], json!([]));
    assert_eq!(each(&p.json(&["note", "list", "--status", "archived"])["notes"], "text"), ["Unmet"]);
    p.json(&["note", "restore", &unmet]);
    assert_eq!(p.json(&["gc"])["archived"], json!([]));
}
