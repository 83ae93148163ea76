//! What goes on an edit's card, and what stays off it.

use serde_json::json;

use crate::support::{CART, Peer, Project, assert_has, assert_lacks};

#[test]
fn the_card_has_the_edited_functions_notes_its_fix_and_what_all_but_always_changes_with_it() {
    let p = Project::with_cart();
    p.change_together(&["cart.py", "rare.py"], 2, "Start");
    p.change_together(&["cart.py", "tax.py", "tests/test_cart.py"], 14, "Extend");
    p.edit("cart.py", "item.count", "item.quantity");
    let sha = p.commit("Fix the total\n\nCount ignored bundles.", &[]);
    p.note("Cents only", &["--at", "cart.py#total"]);
    p.note("Grams only", &["--at", "cart.py#shipping"]);
    p.note("No I/O", &["--at", "cart.py"]);
    p.json(&["sync"]);

    // The text that the agent quotes reaches into the neighbour, but its change does not.
    let (agent, now) = (p.agent("one"), p.read("cart.py"));
    let quoted = &now[now.find("for item in").unwrap()..now.find("weight =").unwrap()];
    assert_eq!(agent.propose("cart.py", "def total", "import math\n\n\ndef total"), "");
    let card = agent.propose("cart.py", quoted, &quoted.replace("in items", "in items if item"));
    assert_has(
        &card,
        &[
            "Cents only",
            "No I/O",
            &sha[..8],
            "Count ignored bundles",
            "changes with: tax.py",
            "tests: tests/test_cart.py",
        ],
    );
    assert_lacks(&card, &["Grams only", "rare.py"]);

    let next = agent.propose("cart.py", "parcel.grams", "parcel.mass");
    assert_has(&next, &["Grams only"]);
    assert_lacks(&next, &["No I/O", "tax.py"]);
    p.write("tax.py", "RATE = 2\n");
    assert_lacks(&p.agent("two").propose("cart.py", "parcel.grams", "parcel.mass"), &["tax.py"]);
}

#[test]
fn a_test_that_only_sometimes_changes_along_is_named_for_new_behaviour_alone() {
    let p = Project::with_cart();
    p.change_together(&["cart.py", "tests/test_cart.py"], 4, "Extend");
    p.change_together(&["cart.py"], 3, "Tidy");
    p.json(&["sync"]);
    assert_eq!(p.agent("one").propose("cart.py", "parcel.grams", "parcel.mass"), "");
    let longer = "def shipping(order):\n    if order.is_gift:\n        order.wrap()\n        return 0";
    assert_has(
        &p.agent("two").propose("cart.py", "def shipping(order):", longer),
        &["tests: tests/test_cart.py"],
    );
}

#[test]
fn of_the_commits_behind_the_lines_only_a_fix_a_revert_or_a_constraint_makes_a_card() {
    let told_after = |messages: &[&str]| {
        let p = Project::with_cart();
        for (message, (old, new)) in
            messages.iter().zip([("item.count", "item.units"), ("item.units", "item.count")])
        {
            p.edit("cart.py", old, new);
            p.commit(message, &[]);
        }
        p.json(&["sync"]);
        p.agent("one").propose("cart.py", "in items)", "in items if item)")
    };
    for message in ["massive refactor", "Fix it", "Count units\n\nIt reads better that way."] {
        assert_eq!(told_after(&[message]), "", "{message}");
    }
    assert_has(&told_after(&["Fix undercharged bundles of several units"]), &["undercharged bundles"]);
    assert_has(&told_after(&["Count units\n\nOtherwise a box is billed as one."]), &["billed as one"]);
    assert_has(&told_after(&["Count units\n\nConstraint: boxes hold several"]), &["boxes hold several"]);
    assert_has(
        &told_after(&["Count units", "Revert \"Count units\"\n\nOld orders have no units."]),
        &["Old orders have no units"],
    );
}

#[test]
fn a_changed_signature_brings_its_callers_and_a_method_its_twin() {
    let client = |step: u32| {
        let body = |wait: &str| {
            format!(
                "        reply = {wait}self.transport.handle(request)\n        return reply.follow({step})\n"
            )
        };
        format!(
            "class Client:\n    def send(self, request):\n{}\n\nclass AsyncClient:\n    async def send(self, request):\n{}",
            body(""),
            body("await ")
        )
    };
    let p = Project::with_cart();
    p.commit(
        "Add the shop",
        &[("shop.py", "from cart import shipping\n\n\ndef quote(order):\n    return shipping(order)\n")],
    );
    (1..4).for_each(|step| drop(p.commit("Follow further", &[("client.py", &client(step))])));
    p.json(&["sync"]);
    let agent = p.agent("one");
    assert_eq!(agent.propose("cart.py", "parcel.grams", "parcel.mass"), "");
    assert_eq!(agent.propose("cart.py", "def shipping(order)", "def shipping(order, carrier=None)"), "");
    assert_has(
        &agent.propose("cart.py", "def shipping(order)", "def shipping(order, carrier)"),
        &["callers of shipping: shop.py:5"],
    );
    assert_has(
        &agent.propose("client.py", "= self.transport", "= self.pool"),
        &["twin of Client.send: client.py#AsyncClient.send"],
    );
}

#[test]
fn a_remedy_is_never_cut_and_a_note_that_does_not_fit_comes_next() {
    let p = Project::with_cart();
    let remedy = "Sum whole cents with math.fsum, round once at the very end, and never round a line item on its own, not even for display.";
    let long = "Invoices drift by a cent or two on large orders. ".repeat(12);
    p.note(
        &format!("# Totals drift\n\n## Symptoms\n{long}\n\n## Resolution\n{remedy}"),
        &["--kind=lesson", "--at", "cart.py#total"],
    );
    let other = p.note(
        &format!("{} So keep this module free of I/O.", "It is imported at start-up. ".repeat(8)),
        &["--at", "cart.py"],
    );
    let edit = || p.agent("one").propose("cart.py", "item.count", "item.units");
    let card = edit();
    assert_has(&card, &["Totals drift", remedy, &format!("more notes: {other}")]);
    assert!(card.chars().count() <= 400, "{card}");
    assert_has(&edit(), &["So keep this module free of I/O."]);
}

#[test]
fn constraints_and_lessons_come_with_the_read_and_a_repeated_mistake_leaves_its_lesson_fresh() {
    let p = Project::with_cart();
    p.note("Cents only", &["--kind=constraint", "--at", "cart.py#total"]);
    let lesson = p.note("Parcels are weighed in grams", &["--kind=lesson", "--at", "cart.py#shipping"]);
    p.note("Written in a hurry", &["--at", "cart.py#total"]);
    let agent = p.agent("one");
    let read = agent.read("cart.py");
    assert_has(&read, &["Cents only", "weighed in grams"]);
    assert_lacks(&read, &["hurry"]);
    assert_eq!(agent.read("cart.py"), "");
    let card = agent.propose("cart.py", "item.count", "item.units");
    assert_has(&card, &["hurry"]);
    assert_lacks(&card, &["Cents only"]);

    p.write("cart.py", CART.replace("grams", "ounces"));
    assert_lacks(&p.agent("two").read("cart.py"), &["stale"]);
    assert_lacks(&Peer::mcp(&p).call("show", json!({"ids": [lesson]})), &["stale"]);
    p.commit("Weigh in ounces", &[]);
    p.json(&["sync"]);
    assert_has(&p.agent("three").read("cart.py"), &["stale"]);
}
