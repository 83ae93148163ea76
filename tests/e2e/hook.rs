use std::process::Stdio;

use serde_json::json;

use crate::support::{CART, Project, Run, assert_has, eventually};

#[test]
fn a_card_comes_once_until_head_moves_or_the_context_is_lost() {
    let p = Project::with_cart();
    p.note("Cents only", &["--at", "cart.py#total"]);
    let edit = p.edit_payload("cart.py", "item.count", "item.units");
    let cards = |payload| (0..20).filter(|_| !p.hook(payload).is_empty()).count();
    assert_eq!(cards(&edit), 1);
    p.commit("Move on", &[]);
    assert_eq!(cards(&edit), 1);
    p.json(&["sync"]);
    p.hook(&p.payload("session_start-compact"));
    assert_eq!(cards(&edit), 1);
    for (field, value) in [("session_id", "another"), ("agent_id", "a-subagent")] {
        let mut other = edit.clone();
        other[field] = value.into();
        assert_has(&p.hook(&other), &["Cents only"]);
    }
}

#[test]
fn fault_04_advice_decides_nothing_and_silence_is_the_default() {
    let p = Project::with_cart();
    p.write(p.at("plain").path("a.py"), "x = 1\n");
    for payload in [
        p.edit_payload("cart.py", "item.count", "item.units"),
        p.edit_payload("../plain/a.py", "1", "2"),
        p.payload("pre_tool_use-write"),
        p.payload("pre_tool_use-bash-ok"),
    ] {
        assert_eq!(p.hook(&payload), "");
    }
    p.note("Cents only", &["--at", "cart.py#total"]);
    let mut rewrite = p.payload("pre_tool_use-write");
    rewrite["tool_input"] =
        json!({"file_path": p.path("cart.py"), "content": CART.replace("count", "units")});
    // `hook` fails on any field beside the context.
    assert_has(&p.hook(&rewrite), &["Cents only"]);
    assert!(!p.data().join("errors.log").exists());
}

#[test]
fn fault_03_a_failing_hook_exits_0_tells_the_model_nothing_and_logs() {
    let p = Project::with_cart();
    p.note("Cents only", &["--at", "cart.py"]);
    p.json(&["sync"]);
    let payloads = [p.edit_payload("cart.py", "count", "units"), p.payload("session_start-compact")]
        .map(|payload| payload.to_string());
    let faults = || std::fs::read_to_string(p.data().join("errors.log")).unwrap_or_default().lines().count();
    let check = |args: &[&str], stdin: &str| {
        let before = faults();
        let run = Run::of(p.postil().arg("hook").args(args), stdin.as_bytes());
        assert_eq!((run.code, &*run.stderr, faults()), (0, "", before + 1), "{args:?} {stdin}");
        assert!(run.stdout.is_empty() || run.stdout.starts_with(r#"{"systemMessage""#), "{}", run.stdout);
    };
    for payload in &payloads {
        check(&["claude-code"], &payload[..payload.len() / 2]);
        check(&["claude-code", "--unknown"], payload);
        check(&["nobody"], payload);
        check(&[], payload);
    }
    let journal = rusqlite::Connection::open(p.data().join("journal.db")).unwrap();
    journal.execute_batch("BEGIN IMMEDIATE").unwrap();
    payloads.iter().for_each(|payload| check(&["claude-code"], payload));
    drop(journal);
    p.write(p.data().join("journal.db"), "not a database, not even its header");
    payloads.iter().for_each(|payload| check(&["claude-code"], payload));

    let mut starved = p.postil().args(["hook", "claude-code"]).stdin(Stdio::piped()).spawn().unwrap();
    eventually("a hook whose stdin stays open gives up", || starved.try_wait().unwrap().is_some());
    assert!(starved.wait().unwrap().success());
}

#[test]
fn fault_14_no_limit_cuts_inside_a_character() {
    for (wide, letters) in
        ["가", "😀"].into_iter().flat_map(|wide| (0..4).map(move |letters| (wide, letters)))
    {
        let p = Project::new();
        let (long, name) = ("a".repeat(letters) + &wide.repeat(5000), "a".repeat(letters) + &wide.repeat(55));
        p.commit(&format!("{long}\n\n{long}\n\nRejected: {long}"), &[(&name, &format!("x {long}\n"))]);
        let [id, ..] = [(); 4].map(|()| p.note(&long, &["--at", &name]));
        let card = p.hook(&p.edit_payload(&name, "x", "y"));
        assert!((300..=400).contains(&card.chars().count()), "{card}");
        let mut agent = crate::support::Peer::mcp(&p);
        let mut outputs = vec![
            card,
            agent.call("why", json!({"target": name})),
            agent.call("show", json!({"ids": ["HEAD", id]})),
        ];
        outputs.extend(
            [["why", &name], ["show", "HEAD"], ["context", &name], ["note", "export"]]
                .map(|args| p.text(&args)),
        );
        outputs.iter().for_each(|output| assert!(output.contains(wide) && !output.contains('\u{fffd}')));
    }
}

#[test]
fn fault_23_session_start_ends_at_once_and_its_sync_goes_on_alone() {
    let p = Project::with_cart();
    p.hook(&p.edit_payload("cart.py", "count", "units"));
    let indexed = || {
        rusqlite::Connection::open(p.index_file())
            .unwrap()
            .query_row("SELECT count(*) FROM commits", [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    assert_eq!(indexed(), 0, "a hook registers but never indexes");
    // While we hold the database the sync cannot end, so a child with our stdout would keep `hook` reading.
    let db = rusqlite::Connection::open(p.index_file()).unwrap();
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(p.hook(&p.payload("session_start-startup")).lines().count(), 1);
    drop(db);
    eventually("the background sync finishes", || indexed() == 1);
    p.json(&["sync"]);
}

#[test]
fn a_long_history_is_traced_once_in_the_background_and_then_gives_the_same_why() {
    let p = Project::with_cart();
    let filler: String =
        (0..8000).map(|n| format!("SETTING_{n} = 'a line that makes the file large'\n")).collect();
    p.commit(
        "Fix the count of units\n\nBecause boxes hold several.",
        &[("cart.py", &CART.replace("item.count", "item.units"))],
    );
    p.commit("Add settings", &[("cart.py", &(p.read("cart.py") + &filler))]);
    p.change_together(&["cart.py"], 12, "Extend");
    p.text(&["sync"]);
    let edit = p.edit_payload("cart.py", "item.units", "item.pieces");
    assert_eq!(p.hook(&edit), "");
    p.write("cart.py", format!("import os\n\n{}", p.read("cart.py")));
    let mut card = String::new();
    eventually("a later edit is told", || {
        card = p.hook(&edit);
        !card.is_empty()
    });
    assert_has(&card, &["Because boxes hold several"]);
    assert_eq!(p.hook(&edit), "");
}
