use serde_json::json;

use crate::support::{Peer, Project, Run, assert_has, assert_lacks, each};

#[test]
fn a_session_starts_with_one_line_the_goal_and_what_was_left_uncommitted() {
    let p = Project::with_cart();
    p.json(&["sync"]);
    let start = |p: &Project, id: &str| p.agent(id).send("session_start-startup", json!({}));
    assert_eq!(start(&p, "one").lines().count(), 1);
    let agent = p.agent("one");
    agent.prompt("postil:goal Ship refunds by March");
    agent.edit("cart.py", "item.count", "item.units");
    agent.write("gone.py", "GONE = True\n");
    std::fs::remove_file(p.path("gone.py")).unwrap();
    let welcome = start(&p, "two");
    assert_has(&welcome, &["Ship refunds by March", "not committed: cart.py"]);
    assert_lacks(&welcome, &["gone.py", "Add the cart", "Structure"]);
    assert_has(&start(&p.with("POSTIL_SESSION_RECENT_COMMITS", "3"), "three"), &["Add the cart"]);
    assert_has(&start(&p.with("POSTIL_SESSION_BRIEF", "on"), "four"), &["## Structure"]);
}

#[test]
fn a_prompt_line_records_a_note_as_the_persons_own() {
    let p = Project::with_cart();
    let told = p.agent("one").prompt("Go on.\npostil:decision Money in cart.py is in cents\n  postil:dead-end Floats drifted\nsay postil:note not this");
    assert_eq!(told.lines().count(), 2);
    let mut notes = p.json(&["note", "list"])["notes"].as_array().unwrap().clone();
    notes.sort_by_key(|note| note["kind"].to_string());
    assert_eq!(
        ["kind", "by", "status"].map(|field| each(&json!(notes), field).join(" ")),
        ["dead-end decision", "person person", "active active"]
    );
    assert_eq!(notes[1]["anchors"][0]["path"], "cart.py");
}

#[test]
fn a_prompt_brings_the_notes_that_clearly_match_it_once_and_within_the_budget() {
    let p = Project::with_cart();
    p.note("Refunds go through the ledger, never the gateway", &["--no-anchor"]);
    p.note("The test file needs a fix for its errors", &["--no-anchor"]);
    let agent = p.agent("one");
    for unrelated in ["Fix the errors in the test file", "Why is the gateway slow on Mondays?", "thanks"] {
        assert_eq!(agent.prompt(unrelated), "", "{unrelated}");
    }
    let asked = "Let support issue a refund from the gateway page";
    assert_eq!(p.with("POSTIL_SESSION_PROMPT_TOKENS", "10").agent("two").prompt(asked), "");
    assert_has(&agent.prompt(asked), &["\"Refunds go through the ledger"]);
    assert_eq!(agent.prompt("Refund by gateway"), "");
}

#[test]
fn a_failing_check_is_told_only_what_matches_it() {
    let p = Project::with_cart();
    let earlier = p.agent("earlier");
    earlier.prompt("Bundles are undercharged");
    earlier.report("pytest -k cart", false, "KeyError: bundle size unknown");
    earlier.edit("cart.py", "item.count", "item.units");
    earlier.report("pytest -k cart", true, "");
    p.commit("Use units\n\nRejected: a lookup table", &[]);
    p.note("# Restart the stub\n\n## Symptoms\nECONNREFUSED from the payment stub\n\n## Resolution\nRun make stub", &["--kind=lesson", "--no-anchor"]);
    p.note("# Other\n\n## Symptoms\nDeadlock in the scheduler", &["--kind=lesson", "--no-anchor"]);
    let agent = p.agent("now");
    agent.prompt("Go");
    agent.edit("cart.py", "parcel.grams", "parcel.mass");
    assert_eq!([agent.report("pytest", true, ""), agent.report("cat x", false, "payment stub")], ["", ""]);
    assert_eq!(agent.report("pytest", false, "cart.py:7: NameError: name 'parcle' is not defined"), "");
    let told = agent.report("pytest", false, "Error: payment stub: connect ECONNREFUSED");
    assert_has(&told, &["Run make stub"]);
    assert_lacks(&told, &["Deadlock", "Bundles"]);
    let told = agent.report("pytest -x", false, "cart.py:2: KeyError: bundle size unknown");
    assert_has(&told, &["Bundles are undercharged", "a lookup table", "passed \"pytest -k cart\""]);
    assert_eq!(
        agent.report("pytest -q", false, "KeyError: bundle size unknown; payment stub ECONNREFUSED"),
        ""
    );
}

#[test]
fn constraints_on_the_whole_repository_come_at_the_start_within_a_budget() {
    let p = Project::with_cart();
    p.note("Support Python 3.9", &["--kind=constraint", "--no-anchor"]);
    p.note("No network in tests", &["--kind=invariant", "--at", "."]);
    p.note("Cents only", &["--kind=constraint", "--at", "cart.py"]);
    p.note("We liked the name", &["--no-anchor"]);
    p.json(&["sync"]);
    let start = |p: &Project, id: &str| p.agent(id).send("session_start-startup", json!({}));
    let told = start(&p, "one");
    assert_has(&told, &["Python 3.9", "No network"]);
    assert_lacks(&told, &["Cents only", "liked", "more constraint"]);
    assert_lacks(&p.agent("one").read("cart.py"), &["No network"]);
    assert_has(&start(&p.with("POSTIL_SESSION_CONSTRAINT_TOKENS", "45"), "two"), &["1 more constraint"]);
    assert_has(&Peer::mcp(&p).call("context", json!({"target": "./"})), &["Python 3.9", "No network"]);
}

#[test]
fn a_standing_rule_and_a_check_that_turned_green_each_bring_one_nudge() {
    let p = Project::with_cart();
    let agent = p.agent("one");
    assert_has(&agent.prompt("From now on, money is an integer of cents"), &["`remember`", "constraint"]);
    agent.report("pytest", false, "1 failed");
    assert_eq!(agent.report("pytest", true, ""), "", "a flaky test teaches nothing");
    for (round, (old, new)) in
        [("item.count", "item.units"), ("parcel.grams", "parcel.mass")].into_iter().enumerate()
    {
        agent.report("pytest", false, "1 failed");
        agent.edit("cart.py", old, new);
        assert_eq!(agent.report("pytest", true, "").contains("`remember` tool as a lesson"), round == 0);
    }
}

#[test]
fn the_person_is_told_once_what_waits_for_review_and_only_a_guard_waits_of_a_constraint() {
    let p = Project::with_cart();
    let mut event = p.payload("session_end-other");
    event["hook_event_name"] = "Stop".into();
    let stop = || Run::of(p.postil().args(["hook", "claude-code"]), event.to_string().as_bytes()).stdout;
    assert_eq!(stop(), "");
    let guarded =
        json!({"text": "Totals stay integers", "kind": "constraint", "at": "cart.py", "guard": "float($X)"});
    assert_has(&Peer::mcp(&p).call("remember", guarded), &["note is active", "guard is pending"]);
    assert_eq!(
        stop().trim(),
        r#"{"systemMessage":"Postil: 1 note waits for your review; run `postil review`."}"#
    );
    assert_eq!(stop(), "");
    assert_has(&p.agent("two").read("cart.py"), &["Totals stay integers"]);
    p.edit("cart.py", "item.count", "float(item.count)");
    assert!(!each(&p.json(&["check"])["findings"], "kind").contains(&"guard".into()));

    let id = each(&p.json(&["note", "list", "--status", "active"])["notes"], "id").remove(0);
    p.json(&["review", "--approve", &id]);
    assert_eq!(each(&p.json(&["note", "list"])["notes"], "id"), [id]);
    assert_has(&Run::of(p.postil().arg("check"), b"").stdout, &["guard", "Totals stay integers"]);
}

#[test]
fn a_check_whose_end_was_not_seen_is_not_kept() {
    let p = Project::with_cart();
    let agent = p.agent("one");
    agent.report("pytest -q | tail -3", true, "..........\n");
    agent.report("cargo test | head -5", true, "test result: ok. 3 passed; 0 failed\n");
    agent.report("npm test > log 2>&1 &", true, "");
    agent.report("go test ./... || true", true, "signal: killed\n");
    agent.report("pytest -x | tail -3", true, "..........\n10 passed in 0.2s\n");
    assert_eq!(
        p.json(&["session", "show", "one"])["checks"],
        json!([{"command": "pytest -x", "passed": true}])
    );
}
