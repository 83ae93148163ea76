use serde_json::json;

use crate::support::{CART, Project, assert_has, assert_lacks, each};

/// `skipped` lists each skipped commit as `subject (reason)`.
#[track_caller]
fn check(project: &Project, target: &str, commits: &[&str], skipped: &[&str]) {
    let why = project.json(&["why", target]);
    assert_eq!(each(&why["commits"], "subject"), commits);
    let reasons = each(&why["skipped"], "subject").into_iter().zip(each(&why["skipped"], "reason"));
    assert_eq!(reasons.map(|(subject, reason)| format!("{subject} ({reason})")).collect::<Vec<_>>(), skipped);
}

#[test]
fn looks_through_reformats_renames_and_moves() {
    let p = Project::with_cart();
    p.edit("cart.py", "order.country, weight", "order.country, weight, 'air'");
    p.commit("Ship by air", &[]);
    p.edit(
        "cart.py",
        "(order.country, weight, 'air')",
        "(\n        order.country,\n        weight,\n        \"air\",\n    )",
    );
    p.commit("Reformat", &[]);
    p.git(&["mv", "cart.py", "shop.py"]);
    p.commit("Rename", &[]);
    let text = p.read("shop.py");
    let (total, shipping) = text.split_once("\n\n\n").unwrap();
    p.commit("Split", &[("shop.py", total), ("post.py", shipping)]);

    let skipped = ["Split (move)", "Rename (rename)", "Reformat (formatting)"];
    check(&p, "post.py:6", &["Ship by air", "Add the cart"], &skipped);
    check(&p, "post.py:4", &["Add the cart"], &skipped);
    check(&p, "post.py#shipping", &["Ship by air", "Add the cart"], &skipped);
    check(&p, "shop.py:1-3", &["Add the cart"], &["Rename (rename)"]);
}

#[test]
fn a_deletion_inside_a_symbol_changes_it_and_a_comment_does_not() {
    let p = Project::new();
    p.commit(
        "Add",
        &[
            ("a.rs", "fn run() {\n    prepare();\n    audit();\n    finish();\n}\n"),
            ("a.py", "def f():\n    a()\n    b()\n\nx = 1\n"),
        ],
    );
    p.edit("a.rs", "    audit();\n", "");
    p.edit("a.py", "    b()\n", "");
    p.commit("Drop the audit", &[]);
    p.edit("a.rs", "    prepare", "    // First.\n    prepare");
    p.commit("Explain", &[]);
    check(&p, "a.rs#run", &["Drop the audit", "Add"], &["Explain (comments)"]);
    check(&p, "a.py#f", &["Drop the audit", "Add"], &[]);
    check(&p, "a.rs:2", &["Explain"], &[]);
    check(&p, "a.rs:3", &["Add"], &[]);
}

#[test]
fn any_text_works_and_ignored_revisions_are_honoured() {
    let p = Project::new();
    p.commit("Write", &[("NOTES", "keep the colour of the header\nalpha\n")]);
    let bulk = p.commit("Respell", &[("NOTES", "keep the color of the header\nbeta\n")]);
    check(&p, "NOTES:1", &["Respell", "Write"], &[]);
    p.commit("Ignore it", &[(".git-blame-ignore-revs", &format!("# spelling\r\n{bulk} # here\r\n"))]);
    check(&p, "NOTES:1", &["Write"], &["Respell (ignore-revs)"]);
    check(&p, "NOTES:2", &["Write"], &["Respell (ignore-revs)"]);
}

#[test]
fn a_commit_brings_its_reason_trailers_pull_request_and_links() {
    let p = Project::with_cart();
    p.git(&["remote", "add", "origin", "https://me:hunter2secret@github.com/acme/shop.git"]);
    p.git(&["checkout", "-qb", "rounding"]);
    p.edit("cart.py", "return subtotal -", "return round(subtotal, 2) -");
    let message = "Round totals\n\nFloats drift by a cent.\n\nRejected: Decimal, too slow\nX-Own: kept\nCo-Authored-By: Claude <noreply@anthropic.com>";
    let sha = p.commit(message, &[]);
    p.git(&["checkout", "-q", "main"]);
    p.commit("Map names", &[(".mailmap", "Real Name <real@example.com> <tester@example.com>\n")]);
    p.git(&[
        "merge",
        "-q",
        "--no-ff",
        "rounding",
        "-m",
        "Merge pull request #7 from acme/rounding\n\nStop the drift",
    ]);

    let why = p.json(&["why", "cart.py:3"]);
    let commit = &why["commits"][0];
    assert_eq!(
        (&commit["sha"], &commit["body"], &commit["agent"]),
        (&json!(sha), &json!("Floats drift by a cent."), &json!("Claude"))
    );
    assert_eq!(commit["author"], json!({"name": "Real Name", "email": "real@example.com"}));
    assert_eq!(commit["date"], p.git(&["show", "-s", "--format=%aI", &sha]));
    assert_eq!(each(&commit["trailers"], "key"), ["Rejected", "X-Own", "Co-Authored-By"]);
    assert_eq!(
        commit["pull_request"],
        json!({"number": 7, "title": "Stop the drift", "url": "https://github.com/acme/shop/pull/7"})
    );
    assert_eq!(commit["url"], format!("https://github.com/acme/shop/commit/{sha}"));
    assert_eq!([&commit["prompts"], &commit["checks"], &commit["dropped"], &why["notes"]], [&json!([]); 4]);
    assert_eq!(why["commits"][1]["pull_request"], json!(null), "the fork point was not merged by it");
    assert_has(
        &p.text(&["why", "cart.py:3"]),
        &["Floats drift", "Rejected: Decimal", "pull/7", "(introduced it)"],
    );
    assert_lacks(&p.stored_bytes(), &["hunter2secret"]);
}

#[test]
fn a_merge_is_named_only_for_what_it_wrote() {
    let p = Project::new();
    p.commit("Base", &[("a.py", "retries = 1\n\n\n\ntimeout = 1\n")]);
    p.git(&["checkout", "-qb", "side"]);
    p.commit("Side", &[("a.py", "retries = 2\n\n\n\ntimeout = 2\n")]);
    p.git(&["checkout", "-q", "main"]);
    p.commit("Main", &[("a.py", "retries = 3\n\n\n\ntimeout = 1\n")]);
    p.git(&["merge", "-q", "--no-commit", "-s", "ours", "side"]);
    p.commit("Merge", &[("a.py", "retries = 5\n\n\n\ntimeout = 2\n")]);
    check(&p, "a.py:1", &["Merge", "Main", "Base"], &[]);
    check(&p, "a.py:5", &["Side", "Base"], &[]);
}

#[test]
fn uncommitted_lines_say_so() {
    let p = Project::with_cart();
    p.git(&["mv", "cart.py", "shop.py"]);
    p.write(
        "shop.py",
        format!("import logging\n{}", CART.replace("weight)", "weight + 50)")).replace('\n', "\r\n"),
    );
    let state = |target| {
        let why = p.json(&["why", target]);
        (why["uncommitted"] == true, each(&why["commits"], "subject").len())
    };
    assert_eq!(
        [state("shop.py:1"), state("shop.py:3"), state("shop.py:9")],
        [(true, 0), (false, 1), (true, 1)]
    );
    assert_has(&p.text(&["why", "shop.py:1"]), &["uncommitted"]);
}

#[test]
fn targets_are_read_as_people_type_them() {
    let p = Project::new();
    p.commit("Add", &[("src/cart.py", CART), ("odd:1", "a\nb\n"), ("c#/a.cs", "class A {}\n")]);
    let target = |project: &Project, typed: &str| project.json(&["why", typed])["target"].clone();
    let line_two = target(&p, "src/cart.py:2");
    assert_eq!((&line_two["path"], &line_two["line"]), (&json!("src/cart.py"), &json!(2)));
    assert_eq!(target(&p.at("app/src"), "cart.py:2:9"), line_two);
    assert_eq!(target(&p.at("app/src"), "../src/./cart.py#L2"), line_two);
    assert_eq!(target(&p.at("plain"), &format!("{}:2", p.path("src/cart.py").display())), line_two);
    assert_eq!(target(&p, "odd:1")["line"], json!(null), "an existing path wins");
    assert_eq!(target(&p, "c#/a.cs#A")["symbol"], "A");
    assert_eq!(target(&p, "src/cart.py:4")["line"], 6, "a blank line stands for the code below it");
    assert_eq!(each(&p.json(&["why", "src/"])["commits"], "subject"), ["Add"]);
}

#[test]
fn a_bad_target_names_its_cause() {
    let p = Project::with_cart();
    p.commit("Add more", &[("logo.png", "\0PNG"), ("old.py", "x = 1\n")]);
    p.git(&["mv", "old.py", "new.py"]);
    p.commit("Rename", &[]);
    for (target, message) in [
        ("cart.py:99", "cart.py has only 8 lines"),
        ("cart.py:0", "lines count from 1"),
        ("cart.py:5-2", "runs backwards"),
        ("cart.py#ship", "did you mean shipping?"),
        ("nope.py:1", "there is no nope.py"),
        ("src/cart.py:1", "perhaps cart.py"),
        ("old.py:1", "it was renamed to new.py"),
        ("../plain", "outside the repository"),
        ("logo.png:1", "binary"),
        ("", "the target is empty"),
    ] {
        assert_has(&p.error(&["why", target]), &[message]);
    }
}

#[test]
fn terminal_escapes_in_a_message_stay_text() {
    let p = Project::new();
    p.commit("Clear\u{1b}[2J\n\nA bell \u{7} and \u{1b}]0;title here.", &[("a.txt", "one \u{1b}[31m\n")]);
    for args in [["why", "a.txt:1"], ["show", "HEAD"], ["context", "a.txt"]] {
        assert_lacks(&p.text(&args), &["\u{1b}", "\u{7}"]);
    }
}

#[test]
fn swapping_two_statements_changes_a_range_that_holds_both() {
    let p = Project::new();
    p.commit("Add", &[("a.py", "def f(user):\n    delete_all(user)\n    authorize(user)\n")]);
    p.commit("Authorize first", &[("a.py", "def f(user):\n    authorize(user)\n    delete_all(user)\n")]);
    check(&p, "a.py:2-3", &["Authorize first", "Add"], &[]);
}

#[test]
fn a_change_made_in_a_merge_is_not_jumped_over() {
    let p = Project::with_cart();
    p.git(&["checkout", "-qb", "side"]);
    p.commit("Elsewhere", &[("a.txt", "a")]);
    p.git(&["checkout", "-q", "main"]);
    p.git(&["merge", "-q", "--no-ff", "--no-commit", "side"]);
    p.commit("Merge and count units", &[("cart.py", &CART.replace("count", "units"))]);
    p.change_together(&["b.py"], 3, "Later");
    assert_eq!(
        each(&p.json(&["why", "cart.py:2"])["commits"], "subject"),
        ["Merge and count units", "Add the cart"]
    );
}
