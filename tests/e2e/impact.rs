use serde_json::json;

use crate::support::{CART, Peer, Project, assert_has, each};

fn ranked(project: &Project, args: &[&str]) -> Vec<String> {
    each(&project.json(&[&["impact"], args].concat())["candidates"], "path")
}

#[test]
fn partners_tests_and_importers_are_listed_with_reasons_and_notes_and_strangers_are_not() {
    let p = Project::with_cart();
    p.commit(
        "More",
        &[("checkout.py", "from cart import total\n"), ("tests/test_cart.py", "def test_it(): pass\n")],
    );
    p.change_together(&["cart.py", "prices.toml"], 4, "Reprice");
    p.change_together(&["busy.py"], 6, "Other work");
    let id = p.note("Totals are in cents", &["--at", "checkout.py"]);
    let found = p.json(&["impact", "cart.py", "--limit=9"])["candidates"].clone();
    let of = |path: &str| found.as_array().unwrap().iter().find(|one| one["path"] == path).unwrap().clone();
    assert_eq!(found.as_array().unwrap().len(), 3, "{found}");
    assert_eq!(
        of("prices.toml")["reasons"],
        json!([{"kind": "co-change", "text": "changed with it in 4 of 5 commits"}])
    );
    assert_eq!(
        [&of("checkout.py")["reasons"][0]["text"], &of("checkout.py")["notes"][0]["id"]],
        [&json!("imports it and uses total"), &json!(id)]
    );
    assert_eq!(of("tests/test_cart.py")["reasons"][0]["kind"], "test");
    assert_has(
        &Peer::mcp(&p).call("impact", json!({"files": ["cart.py"]})),
        &["prices.toml 0.", "\"Totals are in cents\""],
    );
    assert_has(&p.error(&["impact", "nothing.py"]), &["there is no nothing.py"]);
}

#[test]
fn the_uncommitted_changes_are_the_default_and_their_symbols_sharpen_the_ranking() {
    let p = Project::new();
    p.commit(
        "Add",
        &[
            ("cart.py", CART),
            ("a.py", "import cart\ncart.total(1, 2)\n"),
            ("b.py", "import cart\ncart.shipping(1)\n"),
        ],
    );
    assert_has(&p.text(&["impact"]), &["Nothing is uncommitted"]);
    p.edit("cart.py", "parcel.grams", "parcel.kilos");
    assert_eq!(ranked(&p, &[])[0], "b.py");
    assert_has(&p.text(&["impact"]), &["names shipping, which changes"]);
    p.write("cart.py", CART.replace("item.count", "item.units"));
    assert_eq!([&ranked(&p, &[])[0], &ranked(&p, &["cart.py#shipping"])[0]], ["a.py", "b.py"]);
    std::fs::remove_file(p.path("cart.py")).unwrap();
    assert_eq!(ranked(&p, &[]).len(), 2, "a deleted file's users");
}

#[test]
fn an_intent_brings_in_files_by_their_words_and_by_past_subjects() {
    let p = Project::with_cart();
    p.commit("Add", &[("mail.py", "def send_invoice(): pass\n")]);
    p.commit("Handle daylight saving", &[("clock.py", "X = 1\n")]);
    assert!(ranked(&p, &["cart.py"]).is_empty());
    assert_eq!(
        [ranked(&p, &["cart.py", "--intent=invoices"]), ranked(&p, &["--intent=daylight"])].concat(),
        ["mail.py", "clock.py"]
    );
}

#[test]
fn evaluate_replays_history_without_seeing_the_future() {
    let p = Project::new();
    (0..8).for_each(|n| p.change_together(&[&format!("m{n}.py")], 1, "Start"));
    p.change_together(&["m1.py", "m2.py"], 14, "Tune");
    // Only a leak of these commits into the index could tie their files.
    p.change_together(&["m3.py", "m4.py"], 3, "Zeppelin");
    let scored = p.json(&["impact", "--evaluate"]);
    assert_eq!(
        [&scored["changes"], &scored["hit_at_5"], &scored["co_change_only_hit_at_5"]],
        [&json!(12), &json!(0.75), &json!(0.75)]
    );
}

#[test]
fn a_flood_of_untracked_files_is_passed_over_but_a_new_file_beside_it_is_not() {
    let p = Project::with_cart();
    (0..2001).for_each(|at| p.write(format!("out/{}/made_{at}.py", at / 50), "VALUE = 1\n"));
    p.write("shop/checkout.py", "from cart import total\n");
    p.edit("cart.py", "item.count", "item.units");
    let run = p.run(&["impact", "--json"]);
    assert_has(&run.stderr, &["untracked files in out/ were passed over"]);
    assert_eq!(p.json(&["impact"])["given"], json!(["cart.py", "shop/checkout.py"]));
}
