use serde_json::json;

use crate::support::{Peer, Project, assert_has, assert_lacks, each};

#[test]
fn a_commit_takes_the_prompts_checks_and_dropped_edits_that_led_to_it() {
    let p = Project::with_cart();
    p.commit("Add tax", &[("tax.py", "RATE = 0.2\n")]);
    let agent = p.agent("one");
    agent.prompt("Bundles are undercharged at checkout");
    agent.send("post_tool_use-read", json!({"tool_input": {"file_path": p.path("cart.py")}}));
    agent.prompt("yes, do it");
    agent.edit("tax.py", "0.2", "0.25");
    agent.report("cd . && pytest -q", false, &format!("{}\n1 failed", "noise ".repeat(200)));
    agent.shell("git checkout tax.py");
    agent.edit("cart.py", "item.count", "item.units");
    agent.edit("cart.py", "item.units", "item.quantity");
    agent.report("pytest -q | tail -1", true, "walrus 3 passed");
    agent.report("ls", false, "walrus");
    agent.prompt("commit that");
    agent.shell("git commit -qam 'Use quantity'");

    let commit = p.json(&["why", "cart.py:2"])["commits"][0].clone();
    assert_eq!(each(&commit["prompts"], "text"), ["Bundles are undercharged at checkout", "yes, do it"]);
    assert_eq!(
        [each(&commit["checks"], "command"), each(&commit["checks"], "passed")].concat(),
        ["pytest -q", "pytest -q", "false", "true"]
    );
    assert_eq!(
        (commit["checks"][0]["output"].as_str().unwrap().len(), &commit["dropped"]),
        (300, &json!(["tax.py"]))
    );
    assert_eq!(p.json(&["search", "undercharged bundles"])["hits"][0]["sha"], commit["sha"]);
    assert_lacks(&p.stored_bytes(), &["walrus", "item.units"]);
    let (session, mut mcp) = (commit["sessions"][0].as_str().unwrap(), Peer::mcp(&p));
    for shown in [
        p.text(&["why", "cart.py:2"]),
        p.text(&["show", "HEAD"]),
        p.text(&["session", "show", session]),
        mcp.call("why", json!({"target": "cart.py:2"})),
        mcp.call("show", json!({"ids": [session]})),
    ] {
        assert_has(&shown, &["Bundles are undercharged", "Passed: ", "Dropped: tax.py"]);
    }

    agent.prompt("Now ship by mass");
    agent.edit("cart.py", "parcel.grams", "parcel.mass");
    p.commit("By a person, later", &[]);
    assert_eq!(p.prompts("HEAD"), ["Now ship by mass"]);
}

#[test]
fn fault_19_commits_come_from_gits_state_and_each_takes_only_its_own_edits() {
    let p = Project::with_cart();
    let (one, two) = (p.agent("one"), p.agent("two"));
    one.prompt("First task");
    two.prompt("Second task");
    one.write("sub/a.py", "ALPHA = 1\n");
    two.write("b.py", "BRAVO = 2\n");
    one.prompt("Third task");
    one.shell("sed -i s/count/units/ cart.py");
    p.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    one.shell("chmod +x .git/hooks/pre-commit; git add -A; git commit -m rejected; rm .git/hooks/pre-commit; git log --grep=commit");
    assert_eq!(p.json(&["session", "show", "one"])["commits"], json!([]));
    one.shell("git -C sub commit -qm A a.py && git commit -qm C cart.py");
    p.commit("B", &[]);
    assert_eq!(
        ["HEAD~2", "HEAD~1", "HEAD"].map(|commit| p.prompts(commit).join("|")),
        ["First task", "Third task", "Second task"]
    );

    // A teammate happens to make the edit that the session has yet to commit.
    let mate = p.teammate("mate");
    mate.commit("Theirs", &[("c.py", "CHARLIE = 3\n")]);
    two.prompt("Fourth task");
    two.write("c.py", "CHARLIE = 3\n");
    two.shell(&format!(
        "rm c.py && git pull -q {} main && git checkout -q HEAD~2 && git checkout -q main",
        mate.root.display()
    ));
    assert_eq!(p.prompts("HEAD"), [""; 0]);
}

#[test]
fn the_same_edit_in_two_worktrees_goes_to_the_one_that_committed_it() {
    let p = Project::with_cart();
    p.git(&["worktree", "add", "-q", "../linked"]);
    for (place, id) in [(&p, "waits"), (&p.at("linked"), "commits")] {
        place.agent(id).prompt(id);
        place.agent(id).edit("cart.py", "item.count", "item.units");
    }
    p.at("linked").commit("There", &[]);
    assert_eq!(p.prompts("linked"), ["commits"]);
}

#[test]
fn fault_31_only_the_persons_words_count_and_limits_hold() {
    let p = Project::with_cart();
    let agent = p.agent("one");
    for n in 0..12 {
        agent.prompt(&format!("Step {n} {}", "long ".repeat(300)));
        (0..2).for_each(|m| drop(agent.report(&format!("pytest t{n}_{m}"), true, "")));
    }
    agent.prompt("<task-notification>walrus is done</task-notification>");
    agent.prompt("/compact walrus");
    agent.send("user_prompt_submit", json!({"prompt": "walrus", "agent_id": "sub"}));
    p.write("a.py", "ALPHA = 1\n");
    agent.send(
        "post_tool_use-write",
        json!({"agent_id": "sub", "tool_input": {"file_path": p.path("a.py"), "content": "ALPHA = 1\n"}}),
    );
    p.commit("A", &[]);
    let prompts = p.prompts("HEAD");
    assert!(
        prompts.len() == 10
            && prompts[9].starts_with("Step 11")
            && prompts.iter().all(|text| text.chars().count() <= 1000)
    );
    assert_eq!(p.json(&["show", "HEAD"])["commits"][0]["checks"].as_array().unwrap().len(), 20);
    assert_lacks(&p.stored_bytes(), &["walrus"]);
}

#[test]
fn fault_02_no_planted_secret_is_in_any_of_our_files() {
    let p = Project::with_cart();
    let secrets = "MY_API_KEY=dummy123 postgres://u:dummy456@localhost/db <private>dummy789</private> <pasted_content>dummy000</pasted_content>";
    let agent = p.agent("one");
    // The cuts fall inside a secret, whose rest would then look harmless.
    agent.prompt(&format!("{} postgres://u:dummy456dummy456@localhost/db", "x".repeat(978)));
    agent.report("pytest", false, &format!("MY_API_KEY=dummy123dummy123 {}", "x".repeat(288)));
    agent.prompt(&format!("Use {secrets}\npostil:note {secrets}"));
    agent.report("DB_PASSWORD=dummy123 pytest", false, secrets);
    agent.edit("cart.py", "item.count", "item.units");
    p.commit("A", &[]);
    let exported = p.text(&["note", "export"]) + &p.text(&["session", "show", "one"]);
    assert_eq!(p.prompts("HEAD").len(), 2);
    // Only the original of the person's own note is kept, where nothing reads it but at their request.
    let id = each(&p.json(&["note", "list"])["notes"], "id").remove(0);
    assert_has(&p.text(&["note", "history", &id]), &["dummy123"]);
    std::fs::remove_dir_all(p.data().join("versions")).unwrap();
    assert_lacks(&(p.stored_bytes() + &exported), &["dummy"]);
}

#[test]
fn capture_can_be_turned_off_and_a_session_forgotten_or_left_to_expire() {
    let p = Project::with_cart();
    p.with("POSTIL_SESSION_CAPTURE", "off").agent("off").prompt("A narwhal");
    let (kept, old) = (p.agent("one"), p.agent("old"));
    kept.prompt("A walrus");
    kept.edit("cart.py", "item.count", "item.units");
    p.commit("A", &[]);
    old.prompt("An okapi");
    assert_eq!(p.json(&["session", "list"])["sessions"].as_array().unwrap().len(), 2);
    let journal = rusqlite::Connection::open(p.data().join("journal.db")).unwrap();
    journal.execute("UPDATE records SET time = time - 15 * 86400000", []).unwrap();
    drop(journal);
    assert_eq!(each(&p.json(&["session", "list"])["sessions"], "prompts"), [r#"[{"text":"A walrus"}]"#]);

    p.text(&["session", "forget", "one"]);
    kept.prompt("A walrus again");
    assert_eq!(p.prompts("HEAD"), [""; 0]);
    assert_lacks(&p.stored_bytes(), &["walrus", "narwhal", "okapi"]);
    assert_has(&p.error(&["session", "show", "one"]), &["no session has the id"]);
}

#[test]
fn files_edited_in_one_turn_are_tied_in_the_graph_and_in_impact() {
    let p = Project::with_cart();
    p.commit("Add", &[("mail.py", "A = 1\n")]);
    let agent = p.agent("one");
    agent.prompt("Work");
    agent.edit("cart.py", "item.count", "item.units");
    agent.edit("mail.py", "1", "2");
    assert_eq!(each(&p.json(&["graph"])["edges"], "kind"), ["session"]);
    assert_eq!(p.json(&["impact", "cart.py"])["candidates"][0]["reasons"][0]["kind"], "session");
    assert_eq!(p.json(&["recent"])["events"][0]["kind"], "session");
}

#[test]
fn a_formatter_a_stash_a_script_and_idle_talk_do_not_mislead() {
    let p = Project::with_cart();
    let agent = p.agent("one");
    agent.prompt("Help me word a long letter about something else entirely");
    agent.prompt("Raise the tax rate");
    agent.write("tax.py", "RATE = compute_rate(country, region)\n");
    agent.shell("git stash -qu");
    agent.prompt("Count bundles");
    agent.shell("python3 - <<'E'\nimport pathlib\nf = pathlib.Path('cart.py')\nf.write_text(f.read_text().replace('count', 'units'))\nE\ngit commit -qam First");
    assert_eq!(p.json(&["show", "HEAD"])["commits"][0]["dropped"], json!([]));
    assert_has(&p.text(&["why", "cart.py:2"]), &["Asked: Count bundles"]);
    p.git(&["stash", "pop"]);
    p.commit("Second", &[("tax.py", "RATE = compute_rate(\n    country,\n    region,\n)\n")]);
    assert_eq!(p.prompts("HEAD"), ["Raise the tax rate"]);
    p.git(&["reset", "-q", "--soft", "HEAD~2"]);
    p.commit("Both", &[]);
    assert_has(
        &(p.text(&["why", "tax.py:1"]) + &p.text(&["search", "--kind=commit", "bundles"])),
        &["Asked: Raise the tax rate", "Asked: Count bundles"],
    );
}
