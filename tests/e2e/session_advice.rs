use serde_json::json;

use crate::support::{Project, assert_has, assert_lacks, each};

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
fn the_first_failing_check_brings_what_past_commits_recorded_and_matching_lessons() {
    let p = Project::with_cart();
    let earlier = p.agent("earlier");
    earlier.prompt("Bundles are undercharged");
    earlier.edit("cart.py", "item.count", "item.units");
    earlier.report("pytest -k cart", true, "");
    p.commit("Use units\n\nRejected: a bundle table", &[]);
    p.note("# Restart the stub\n\n## Symptoms\nECONNREFUSED from the payment stub\n\n## Resolution\nRun make stub", &["--kind=lesson", "--no-anchor"]);
    p.note("# Other\n\n## Symptoms\nDeadlock in the scheduler", &["--kind=lesson", "--no-anchor"]);
    let agent = p.agent("now");
    agent.prompt("Go");
    agent.edit("cart.py", "parcel.grams", "parcel.mass");
    assert_eq!([agent.report("pytest", true, ""), agent.report("cat x", false, "payment stub")], ["", ""]);
    let told = agent.report("pytest", false, "Error: payment stub: connect ECONNREFUSED");
    assert_has(
        &told,
        &["Run make stub", "Bundles are undercharged", "a bundle table", "passed \"pytest -k cart\""],
    );
    assert_lacks(&told, &["Deadlock"]);
    assert_eq!(agent.report("pytest -x", false, "Deadlock in the scheduler"), "");
}
