use serde_json::json;

use crate::support::{Project, assert_has, each};

#[test]
fn co_changes_follow_renames_and_leave_out_bulk_commits_and_deleted_files() {
    let p = Project::new();
    p.change_together(&["api.py", "schema.sql", "tests/test_api.py", "gone.py"], 3, "Extend the API");
    p.change_together(&["api.py", "once.py"], 1, "Touch once");
    let bulk: Vec<String> = (0..40).map(|n| format!("gen/{n}.py")).chain(["api.py".into()]).collect();
    p.change_together(&bulk.iter().map(String::as_str).collect::<Vec<_>>(), 3, "Regenerate");
    p.git(&["mv", "schema.sql", "db.sql"]);
    p.git(&["mv", "api.py", "server.py"]);
    p.git(&["rm", "-q", "gone.py"]);
    p.commit("Tidy", &[]);

    let context = p.json(&["context", "server.py"]);
    assert_eq!(context["changes_with"], json!([{"path": "db.sql", "together": 4, "of": 5}]));
    assert_eq!(each(&context["tests"], "path"), ["tests/test_api.py"]);
    assert_eq!(each(&context["reasons"], "subject")[0], "Touch once", "a pure rename is no reason");
    p.write(".postil/config.toml", "[history]\nbulk_commit_files = 100\n");
    assert!(each(&p.json(&["context", "server.py"])["changes_with"], "path").contains(&"gen/0.py".into()));
}

#[test]
fn a_squashed_or_cherry_picked_change_counts_once() {
    let p = Project::new();
    p.change_together(&["a.py", "b.py"], 1, "First");
    p.git(&["checkout", "-qb", "topic"]);
    p.change_together(&["a.py", "b.py"], 3, "Work");
    p.git(&["checkout", "-q", "main"]);
    p.git(&["merge", "-q", "--squash", "topic"]);
    p.commit("Topic (#1)", &[]);
    p.git(&["checkout", "-qb", "stable"]);
    p.change_together(&["a.py", "b.py"], 1, "Mend");
    p.git(&["checkout", "-q", "main"]);
    p.git(&["cherry-pick", "stable"]);
    p.git(&["merge", "-q", "stable", "-m", "Merge stable"]);
    assert_eq!(
        p.json(&["context", "a.py"])["changes_with"],
        json!([{"path": "b.py", "together": 3, "of": 3}])
    );
}

#[test]
fn a_file_of_many_fixes_is_marked_and_its_notes_come_with_it() {
    let p = Project::with_cart();
    p.change_together(&["cart.py"], 3, "Fix a crash\n\nThe total went negative.");
    p.change_together(&["lib/calm.py"], 3, "Fix a typo");
    p.note("Totals are in cents", &["--at", "cart.py#total"]);
    p.note("No I/O in here", &["--at", "lib/"]);
    assert_has(
        &p.text(&["context", "cart.py"]),
        &["fix-heavy: 3 of the last 4", "Totals are in cents", "The total went negative."],
    );
    let calm = p.json(&["context", "lib/calm.py"]);
    assert_eq!(
        (&calm["history"]["fix_heavy"], each(&calm["notes"], "text")),
        (&json!(false), vec!["No I/O in here".to_owned()])
    );
    assert_eq!(p.json(&["context", "lib/"])["history"]["commits"], 3);
}
