use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Peer, Project, assert_has, assert_lacks, each};

#[test]
fn an_agents_lesson_reaches_no_agent_until_a_person_approves_it() {
    let p = Project::with_cart();
    let mut agent = Peer::mcp(&p);
    let [kept, dropped] = ["Round last", "Never round"]
        .map(|text| agent.remember(json!({"text": text, "kind": "lesson", "at": ["cart.py"]})));
    assert_eq!(p.hook(&p.edit_payload("cart.py", "count", "units")), "");
    assert_has(&agent.call("notes", json!({"view": "pending"})), &[&kept, &dropped]);
    assert_has(&p.text(&["review"]), &["Round last", "--approve ID"]);
    assert_has(&p.error(&["note", "share", &kept]), &["still pending"]);
    assert_has(&p.error(&["review", "--approve", &kept, "zzzzzzzz"]), &["zzzzzzzz"]);
    assert_eq!(p.shown(&kept)["status"], "pending");

    p.json(&["review", "--approve", &kept, "--reject", &dropped]);
    let card = p.hook(&p.edit_payload("cart.py", "count", "units"));
    assert_has(&card, &["Round last", "by an agent"]);
    assert_lacks(&card, &["Never round"]);
    assert_eq!(p.json(&["note", "restore", &dropped])["status"], "pending");
}

#[test]
fn a_setting_reviews_all_of_an_agents_notes_or_none() {
    let p = Project::with_cart();
    for (setting, expected) in
        [("rules", ["active", "pending"]), ("all", ["pending", "pending"]), ("none", ["active", "active"])]
    {
        let mut agent = Peer::mcp(&p.with("POSTIL_REVIEW_AGENT_NOTES", setting));
        let status = |kind| p.shown(&agent.remember(json!({"text": "Text", "kind": kind})))["status"].clone();
        assert_eq!(["decision", "invariant"].map(status), expected, "{setting}");
    }
    assert_eq!(
        p.with("POSTIL_REVIEW_AGENT_NOTES", "all").json(&["note", "add", "Mine", "--kind=lesson"])["status"],
        "active"
    );
}

#[test]
fn an_agents_change_to_a_persons_note_is_always_a_proposal() {
    let p = Project::with_cart().with("POSTIL_REVIEW_AGENT_NOTES", "none");
    let mine = p.note("Wait 5 seconds", &["--at", "cart.py"]);
    let mut agent = Peer::mcp(&p);
    let own = agent.remember(json!({"text": "Draft"}));
    agent.remember(json!({"action": "revise", "ids": [own], "text": "Final"}));
    assert_eq!(p.shown(&own)["text"], "Final");

    let revise = agent.remember(
        json!({"action": "revise", "ids": [mine], "text": "Wait 9 seconds", "rationale": "It timed out"}),
    );
    let retire = agent.remember(json!({"action": "retire", "ids": [mine], "text": "No longer true"}));
    let state = || [p.shown(&mine)["text"].clone(), p.shown(&mine)["status"].clone()];
    assert_eq!(state(), ["Wait 5 seconds", "active"]);
    assert_has(&p.text(&["review"]), &["It timed out", "No longer true"]);
    p.json(&["review", "--approve", &revise]);
    assert_eq!(state(), ["Wait 9 seconds", "active"]);
    p.json(&["review", "--approve", &retire]);
    assert_eq!(state(), ["Wait 9 seconds", "archived"]);
}

#[test]
fn a_proposed_merge_waits_and_then_keeps_every_fact() {
    let p = Project::with_cart();
    let first = p.note(
        "Retry the payment call when the gateway times out. Wait 5 seconds.",
        &["--at", "cart.py#total", "--kind", "decision"],
    );
    let second = p.json(&[
        "note",
        "add",
        "When the gateway times out, retry payment calls. Log each one.",
        "--at",
        "cart.py#shipping",
        "--tag",
        "net",
    ]);
    assert_eq!(second["similar"], json!([first]));
    let second = second["id"].as_str().unwrap();
    p.note("The payment gateway is in Frankfurt", &[]);
    let mut agent = Peer::mcp(&p);
    let duplicates = agent.call("notes", json!({"view": "duplicates"}));
    assert_has(&duplicates, &[&first, second]);
    assert_lacks(&duplicates, &["Frankfurt"]);

    let mut merge = json!({"action": "merge", "ids": [first, second], "text": "Retry the payment call when the gateway times out."});
    assert_has(&agent.refusal("remember", merge.clone()), &["rationale"]);
    merge["rationale"] = "They say the same".into();
    let proposal = agent.remember(merge);
    assert_eq!([&p.shown(&first)["status"], &p.shown(second)["status"]], ["active", "active"]);

    let merged = &p.json(&["review", "--approve", &proposal])["approved"][0];
    assert_has(
        merged["text"].as_str().unwrap(),
        &["Retry the payment call", "Wait 5 seconds.", "Log each one."],
    );
    assert_eq!(
        [&merged["sources"], &merged["tags"], &merged["kind"]],
        [&json!([first, second]), &json!(["net"]), &json!("decision")]
    );
    assert_eq!(each(&merged["anchors"], "symbol"), ["total", "shipping"]);
    assert_eq!([&p.shown(&first)["status"], &p.shown(second)["status"]], ["archived", "archived"]);
}

#[test]
fn patterns_name_recurring_causes_and_the_files_with_most_lessons() {
    let p = Project::with_cart();
    let lesson = |title: &str, cause: &str| {
        p.note(
            &format!("# {title}\n## Symptoms\nWrong sums\n## Root cause\n{cause}"),
            &["--kind=lesson", "--at=cart.py"],
        )
    };
    let ids =
        [lesson("Drift", "Float rounding of prices"), lesson("Off by a cent", "Floats were rounded early")];
    let other = lesson("Slow", "A missing database index");
    let mut agent = Peer::mcp(&p);
    let patterns = agent.call("notes", json!({"view": "patterns"}));
    let cause = patterns.lines().nth(1).unwrap();
    assert_has(cause, &["float", "round", &ids[0], &ids[1]]);
    assert_lacks(cause, &[&other, "sums"]);
    assert_has(&patterns, &["cart.py in 3 lessons"]);
    let invariant =
        p.shown(&agent.remember(json!({"text": "Money is whole cents", "kind": "invariant", "ids": ids})));
    assert_eq!([&invariant["status"], &invariant["sources"]], [&json!("pending"), &json!(ids)]);
}

#[test]
fn the_queue_is_driven_by_keys_on_a_terminal() {
    let p = Project::with_cart();
    let twin = p.note("Flush the cache after each deploy", &[]);
    let texts = ["First typo", "Second", "Third", "Flush the cache after every deploy"];
    for (day, text) in texts.iter().enumerate() {
        p.write(
            format!(".postil/notes/{day}.md"),
            format!("---\nid: note{day}\nstatus: pending\ncreated: 2024-01-1{day}\n---\n{text}"),
        );
    }
    // Python lends the terminal, and its alarm turns a hang into a failure.
    let spawn = [
        "-c",
        "import pty, signal, sys; signal.alarm(60); pty.spawn(sys.argv[1:])",
        env!("CARGO_BIN_EXE_postil"),
        "review",
    ];
    let mut child = p
        .with("EDITOR", "sed -i.bak s/typo/mended/")
        .command("python3")
        .args(spawn)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut screen) =
        (child.stdin.take().unwrap(), std::io::BufReader::new(child.stdout.take().unwrap()).bytes());
    let mut read_until = |wanted: &str| {
        let mut seen = Vec::new();
        while !seen.ends_with(wanted.as_bytes()) {
            seen.push(
                screen
                    .next()
                    .unwrap_or_else(|| panic!("no {wanted} in {}", String::from_utf8_lossy(&seen)))
                    .unwrap(),
            );
        }
    };
    for key in "earsm".bytes() {
        read_until("[q]uit");
        keys.write_all(&[key]).unwrap();
    }
    read_until("1 note left to review");
    drop(keys);
    child.wait().unwrap();
    assert_eq!(
        ["note0", "note1", "note2", &twin].map(|id| p.shown(id)["status"].clone()),
        ["active", "trashed", "pending", "archived"]
    );
    assert_eq!(p.shown("note0")["text"], "First mended");
    assert_eq!(each(&p.json(&["review"])["notes"], "id"), ["note2"]);
}

#[test]
fn an_agents_note_that_a_person_has_edited_is_the_persons() {
    let p = Project::with_cart();
    let mut agent = Peer::mcp(&p);
    let id = agent.remember(json!({"text": "Draft"}));
    p.edit(p.shown(&id)["file"].as_str().unwrap(), "Draft", "My own words");
    assert_has(&agent.refusal("remember", json!({"ids": [id], "text": "Other"})), &["needs an `action`"]);
    assert_has(
        &agent.call("remember", json!({"action": "revise", "ids": [id], "text": "Other"})),
        &["pending"],
    );
    assert_eq!(p.shown(&id)["text"], "My own words");
}
