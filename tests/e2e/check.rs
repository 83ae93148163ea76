use serde_json::json;

use crate::support::{CART, Peer, Project, assert_has, assert_lacks};

const NONE: [&str; 0] = [];

fn cached() -> String {
    CART.replace("    return RATES.lookup(order.country, weight)", "    cache_key = (order.country, weight)\n    return CACHE.setdefault(cache_key, RATES.lookup(*cache_key))")
}

#[test]
fn code_that_was_reverted_is_named_with_both_commits_until_it_lands_again() {
    for message in
        ["Revert the cache\n\nRates change at midnight.", "Look rates up\n\nRates change at midnight."]
    {
        let p = Project::with_cart();
        let tried = p.commit("Cache rates", &[("cart.py", &cached())]);
        // With a change between, the file does not go back to an earlier blob.
        p.commit("Rename", &[("cart.py", &cached().replace("discount", "rebate"))]);
        let revert = p.commit(message, &[("cart.py", &CART.replace("discount", "rebate"))]);
        p.git(&["mv", "cart.py", "basket.py"]);
        p.commit("Move", &[]);

        p.write(
            "basket.py",
            cached()
                .replace("discount", "rebate")
                .replace("(order.country, weight)", "( order.country,weight )"),
        );
        assert_eq!(p.findings(&[]), ["reverted basket.py:8"], "{message}");
        assert_has(
            &p.json(&["check"])["findings"][0].to_string(),
            &[&tried, &revert, "Cache rates", "Rates change at midnight"],
        );
        p.git(&["checkout", "-q", "."]);
        let edit = p.edit_payload("basket.py", &p.read("basket.py"), &cached());
        assert_has(&p.hook(&edit), &["reverted basket.py", &revert[..8]]);
        assert_lacks(&p.hook(&edit), &["reverted"]);

        p.commit("Cache rates, now with expiry", &[("basket.py", &cached())]);
        assert_eq!(p.findings(&["--base=HEAD~1"]), ["reverted basket.py:8"]);
        p.commit("Rewrite", &[("basket.py", "def other():\n    pass\n")]);
        p.write("basket.py", cached());
        assert_eq!(p.findings(&[]), NONE);
    }
}

#[test]
fn trivial_lines_and_plain_removals_raise_no_alarm() {
    let p = Project::with_cart();
    p.commit("Try", &[("cart.py", &format!("import functools, itertools\n{CART}    pass\n"))]);
    p.git(&["revert", "--no-edit", "HEAD"]);
    p.commit("Add a helper and more", &[("cart.py", &format!("{CART}def helper_function(value):\n    return value.stripped_of_spaces()\nOTHER_THING = compute_other()\nMORE = compute_more()\n"))]);
    p.commit(
        "Drop the unused helper",
        &[("cart.py", &format!("{CART}OTHER_THING = compute_other()\nMORE = compute_more()\n"))],
    );
    p.write("cart.py", format!("import functools, itertools\n{}def helper_function(value):\n    return value.stripped_of_spaces()\n    pass\n", p.read("cart.py")));
    assert_eq!(p.findings(&[]), NONE);
}

#[test]
fn an_edit_that_an_earlier_session_dropped_counts_too() {
    let p = Project::with_cart();
    let agent = p.agent("earlier");
    agent.prompt("Make shipping faster");
    agent.write("cart.py", &cached());
    agent.shell("git checkout cart.py");
    assert_has(
        &p.hook(&p.edit_payload("cart.py", CART, &cached())),
        &["tried this edit and dropped it", "Make shipping faster"],
    );
    agent.write("other.py", "PRELOAD_RATES = True\n");
    agent.shell("git add -A && git commit -qm Preload");
    p.write("cart.py", cached());
    assert_eq!(p.findings(&[]), ["reverted cart.py:8"]);
}

#[test]
fn a_forgotten_partner_is_named_at_most_three_and_once_to_an_agent_about_to_commit() {
    let p = Project::new();
    p.change_together(&["api.py", "a.py", "b.py", "c.py", "d.py"], 5, "Work");
    p.change_together(&["api.py", "a.py", "b.py", "c.py", "d.py", "seldom.py"], 2, "Work");
    p.write("api.py", p.read("api.py") + "# only a comment\n");
    assert_eq!(p.findings(&[]), NONE);
    p.write("api.py", "NEW = 1\n");
    assert_eq!(p.findings(&[]), ["missing-change a.py:1", "missing-change b.py:1", "missing-change c.py:1"]);
    let before = |command: &str| {
        p.agent("one").send("pre_tool_use-bash-ok", json!({"tool_input": {"command": command}}))
    };
    assert_eq!(before("git log --grep=commit"), "");
    assert_has(
        &before("git add -A && git -C . commit -m x"),
        &["a.py is untouched, but changed in 7 of the last 7 commits to api.py"],
    );
    assert_eq!(before("git commit -am x"), "");
    ["a.py", "b.py", "c.py"].iter().for_each(|name| p.write(name, "NEW = 1\n"));
    assert_has(&before("git commit -am x"), &["d.py is untouched"]);
}

#[test]
fn secrets_in_added_lines_and_in_shared_notes_are_reported_and_never_repeated() {
    let p = Project::new();
    let key = concat!("AKIA", "ZQ3DR7WN5XK2PL4M");
    p.commit("Add", &[("a.py", &format!("OLD = '{key}'\n"))]);
    let home = p.home().display().to_string();
    p.write("a.py", format!("OLD = '{key}'\nNEW = '{key}'\ntoken = get_token_from_the_environment()\nLOG = '{home}/log'\n-----BEGIN RSA PRIVATE KEY-----\nX = '{home}less'\n"));
    assert_eq!(p.findings(&[]), ["secret a.py:2", "secret a.py:4", "secret a.py:5"]);
    assert_lacks(&p.text(&["check"]), &[key]);
    let id = p.note(&format!("Logs are in {home}/log"), &["--no-anchor"]);
    assert_has(&p.run(&["note", "share", &id]).stderr, &["your home folder"]);
    assert!(p.findings(&[])[0].starts_with("secret .postil/notes/"));
}

#[test]
fn an_approach_in_words_brings_lessons_dead_ends_and_rejected_trailers() {
    let p = Project::with_cart();
    p.commit("Poll for rates\n\nRejected: websockets | the proxy drops them\nRejected: a cron job", &[]);
    p.note("Caching rates in Redis served stale prices", &["--kind=dead-end", "--no-anchor"]);
    p.note("Redis runs on port 6380", &["--kind=lesson", "--no-anchor"]);
    let mut agent = Peer::mcp(&p);
    let told =
        agent.call("check", json!({"approach": "Push rates over a websocket and cache them in Redis"}));
    assert_has(&told, &["stale prices", "the proxy drops them"]);
    assert_lacks(&told, &["6380", "cron"]);
    assert_has(&agent.call("check", json!({"approach": "Rename the button"})), &["Nothing on record"]);
}

#[test]
fn reverted_code_is_known_again_when_a_formatter_has_wrapped_it() {
    for block in [
        "    cached = cache.lookup(id(items), default=None)\n    return convert(cached, currency)\n",
        "    items = sorted(items, key=price_of)\n",
    ] {
        let (p, start) = (Project::with_cart(), "    subtotal = sum");
        p.edit("cart.py", start, &format!("{block}{start}"));
        p.commit("Speed up totals", &[]);
        p.git(&["revert", "--no-edit", "HEAD"]);
        let wrapped =
            block.replace('(', "(\n        ").replace(", ", ",\n        ").replace(")\n", ",\n    )\n");
        p.edit("cart.py", start, &format!("{wrapped}{start}"));
        let found = &p.json(&["check"])["findings"][0];
        assert_eq!((found["kind"].as_str(), found["line"].as_u64()), (Some("reverted"), Some(2)), "{block}");
    }
}
