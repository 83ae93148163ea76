use serde_json::json;

use crate::support::{CART, Project, assert_has};

/// `expected` is `path#symbol:line-end state`, less the parts that the anchor lacks.
#[track_caller]
fn check(project: &Project, id: &str, expected: &str) {
    let anchor = project.shown(id)["anchors"][0].clone();
    let symbol = anchor["symbol"].as_str().map(|symbol| format!("#{symbol}")).unwrap_or_default();
    let lines =
        anchor["line"].as_u64().map(|line| format!(":{line}-{}", anchor["end_line"])).unwrap_or_default();
    assert_eq!(
        format!("{}{symbol}{lines} {}", anchor["path"].as_str().unwrap(), anchor["state"].as_str().unwrap()),
        expected
    );
}

/// The answer must be the same before the change is committed, after, and with the index gone.
#[track_caller]
fn check_and_commit(project: &Project, id: &str, expected: &str) {
    check(project, id, expected);
    project.commit("Change", &[]);
    check(project, id, expected);
    std::fs::remove_file(project.index_file()).unwrap();
    check(project, id, expected);
}

fn noted(target: &str) -> (Project, String) {
    let project = Project::with_cart();
    let id = project.note("Noted", &["--at", target]);
    (project, id)
}

fn halves() -> (String, &'static str) {
    let (total, shipping) = CART.split_once("\n\n\n").unwrap();
    (format!("{total}\n"), shipping)
}

#[test]
fn only_tokens_make_a_note_stale_and_confirming_renews_it() {
    let (p, id) = noted("cart.py#shipping");
    p.edit("cart.py", "def total", "import rates\n\ndef total");
    p.edit(
        "cart.py",
        "(order.country, weight)",
        "(\n        order.country,  # ISO code\n        weight,\n    )",
    );
    check_and_commit(&p, &id, "cart.py#shipping:8-13 fresh");

    p.edit("cart.py", "parcel.grams", "parcel.ounces");
    assert_eq!(p.shown(&id)["anchors"][0]["change"]["uncommitted"], true);
    let sha = p.commit("Weigh in ounces", &[]);
    p.change_together(&["cart.py"], 1, "Elsewhere in the file");
    assert_eq!(p.shown(&id)["anchors"][0]["change"]["commit"]["sha"], sha);
    assert_has(
        &p.text(&["note", "show", &id]),
        &["stale", "Weigh in ounces", "-    weight = sum(parcel.grams", "+    weight = sum(parcel.ounces"],
    );
    assert_eq!(p.json(&["note", "list", "--status", "stale"])["notes"][0]["id"], id);
    p.json(&["note", "confirm", &id]);
    check(&p, &id, "cart.py#shipping:8-13 fresh");
}

#[test]
fn fault_20_a_symbol_is_followed_through_every_kind_of_move_until_it_is_gone() {
    let (p, id) = noted("cart.py#shipping");
    p.git(&["mv", "cart.py", "shop.py"]);
    check_and_commit(&p, &id, "shop.py#shipping:6-8 fresh");
    p.write("shop.py", halves().0);
    p.write("post/rates.py", halves().1);
    check_and_commit(&p, &id, "post/rates.py#shipping:1-3 fresh");
    assert_eq!(p.json(&["why", "post/rates.py:2"])["notes"][0]["id"], id);
    p.edit("post/rates.py", "def shipping", "def postage");
    check_and_commit(&p, &id, "post/rates.py#postage:1-3 stale");
    p.git(&["mv", "post/rates.py", "post/cost.py"]);
    p.edit("post/cost.py", "def postage(order)", "def cost(order, express)");
    check_and_commit(&p, &id, "post/cost.py#cost:1-3 stale");
    p.write("post/cost.py", "def label(order):\n    return order.address.render()\n");
    check_and_commit(&p, &id, "cart.py#shipping lost");
    assert_has(&p.error(&["note", "confirm", &id]), &["is gone", "--at"]);
    p.json(&["note", "edit", &id, "--at", "post/cost.py#label"]);
    check(&p, &id, "post/cost.py#label:1-2 fresh");
}

#[test]
fn a_lookalike_never_inherits_a_note() {
    let p = Project::new();
    let twin = halves().1.replace("shipping", "returns");
    p.commit("Add", &[("cart.py", &format!("{CART}\n\n{twin}")), ("legacy.py", halves().1)]);
    let [symbol, lines] =
        ["cart.py#shipping", "cart.py:6-6"].map(|target| p.note("Noted", &["--at", target]));
    p.write("cart.py", format!("{}\n\n{twin}", halves().0));
    p.edit("legacy.py", "def", "import rates\n\ndef");
    check(&p, &lines, "cart.py lost");
    check_and_commit(&p, &symbol, "cart.py#shipping lost");
}

#[test]
fn a_method_follows_its_renamed_class_and_an_overload_stays_itself() {
    let p = Project::new();
    let source = "class Cart {\n  int add(int n) { return count += n; }\n  int add(String sku) { return add(stock.find(sku).units); }\n}\nclass Bag {\n  int add(int n) { return count += n; }\n}\n";
    p.commit("Add", &[("A.java", source)]);
    let id = p.note("Noted", &["--at", "A.java#Cart.add"]);
    p.edit("A.java", "class Cart {\n", "class Basket {\n  int add() { return add(1); }\n");
    check_and_commit(&p, &id, "A.java#Basket.add:4-4 fresh");
    p.edit("A.java", ".units", ".packs");
    check_and_commit(&p, &id, "A.java#Basket.add:4-4 stale");
}

#[test]
fn lines_follow_edits_above_and_inside_and_a_move() {
    let (p, id) = noted("cart.py:7-8");
    p.edit("cart.py", "def total", &format!("{}def total", "# note\n".repeat(10)));
    p.edit("cart.py", "(order.country, weight)", "(\n        order.country, weight\n    )");
    check_and_commit(&p, &id, "cart.py:17-20 fresh");
    let text = p.read("cart.py");
    let (kept, moved) = text.split_at(text.find("def shipping").unwrap());
    p.write("cart.py", kept);
    p.write("post.py", moved);
    check_and_commit(&p, &id, "post.py:2-5 fresh");
    p.edit("post.py", "    return", "    weight += BOX\n    return");
    check_and_commit(&p, &id, "post.py:2-6 stale");
    p.write("post.py", "def shipping(order):\n    raise NotImplementedError()\n");
    check_and_commit(&p, &id, "cart.py lost");
}

#[test]
fn files_and_folders_follow_renames() {
    let p = Project::new();
    p.commit(
        "Add",
        &[("src/shop/cart.py", CART), ("src/shop/tax.py", "RATE = 0.2\n"), (".gitignore", "*.pyc\n")],
    );
    let [file, folder] = ["src/shop/cart.py", "src/shop/"].map(|target| p.note("Noted", &["--at", target]));
    p.git(&["mv", "src/shop", "store"]);
    check(&p, &folder, "store fresh");
    p.write("src/shop/cart.pyc", "left behind");
    check_and_commit(&p, &file, "store/cart.py fresh");
    check(&p, &folder, "store fresh");
    p.git(&["mv", "store/cart.py", "store/basket.py"]);
    p.edit("store/basket.py", "item.count", "item.units");
    p.edit("store/basket.py", "parcel.grams", "parcel.ounces");
    p.edit("store/basket.py", "(", "( ");
    check_and_commit(&p, &file, "store/basket.py stale");
    assert_eq!(p.shown(&file)["anchors"][0]["change"]["commit"]["sha"], p.git(&["rev-parse", "HEAD"]));
    p.git(&["rm", "-rq", "store"]);
    p.git(&["clean", "-qfdx"]);
    check_and_commit(&p, &file, "src/shop/cart.py lost");
    check(&p, &folder, "src/shop lost");
}

#[test]
fn notes_survive_branch_switches_and_a_rebase_whose_old_commits_are_pruned() {
    let p = Project::with_cart();
    p.git(&["checkout", "-qb", "topic"]);
    p.git(&["mv", "cart.py", "shop.py"]);
    p.edit("shop.py", "def shipping", "def postage");
    p.commit("Rename", &[]);
    let [symbol, lines, file] =
        ["shop.py#postage", "shop.py:2-3", "shop.py"].map(|target| p.note("Noted", &["--at", target]));
    p.git(&["checkout", "-q", "main"]);
    check(&p, &symbol, "cart.py#shipping:6-8 stale");
    check(&p, &lines, "cart.py:2-3 fresh");
    check(&p, &file, "cart.py fresh");

    p.commit("Import", &[("cart.py", &format!("import rates\n\n{CART}"))]);
    p.git(&["rebase", "-q", "main", "topic"]);
    std::fs::remove_file(p.path(".git/ORIG_HEAD")).unwrap();
    p.git(&["reflog", "expire", "--expire=now", "--all"]);
    p.git(&["gc", "-q", "--prune=now"]);
    check(&p, &lines, "shop.py:4-5 fresh");
    p.edit("shop.py", "def postage", "def freight");
    check_and_commit(&p, &symbol, "shop.py#freight:8-10 stale");
}

#[test]
fn code_that_was_noted_before_it_was_committed_is_followed_too() {
    let p = Project::new();
    p.commit("Start", &[("README", "A shop.\n")]);
    p.write("draft.py", CART);
    let [symbol, lines, file] =
        ["draft.py#shipping", "draft.py:7-8", "draft.py"].map(|target| p.note("Noted", &["--at", target]));
    std::fs::remove_file(p.path("draft.py")).unwrap();
    p.write("cart.py", format!("import rates\n{}", CART.replace("shipping", "postage")));
    check_and_commit(&p, &symbol, "cart.py#postage:7-9 stale");
    check(&p, &lines, "cart.py:8-9 fresh");
    check(&p, &file, "cart.py stale");
}

#[test]
fn a_hook_follows_a_move_that_the_index_has_not_seen() {
    let (p, _) = noted("cart.py#shipping");
    p.json(&["note", "list"]);
    p.commit("Split", &[("cart.py", &halves().0), ("post.py", halves().1)]);
    assert_has(&p.hook(&p.edit_payload("post.py", "grams", "mass")), &["Noted"]);
}

#[test]
fn two_clones_exchange_notes_on_diverging_branches_and_following_rewrites_none() {
    let ours = Project::with_cart();
    let theirs = ours.teammate("theirs");
    let first = ours.note("Same title", &["--at", "cart.py#total", "--shared"]);
    ours.git(&["mv", "cart.py", "shop.py"]);
    ours.commit("Note and rename", &[]);
    let second = theirs.note("Same title", &["--at", "cart.py:7-8"]);
    theirs.json(&["note", "share", &second]);
    theirs.commit("Note", &[]);

    theirs.git(&["pull", "-q", "--rebase"]);
    ours.git(&["pull", "-q", "--no-rebase", theirs.root.to_str().unwrap()]);
    for clone in [&ours, &theirs, &ours.teammate("newcomer")] {
        check(clone, &first, "shop.py#total:1-3 fresh");
        check(clone, &second, "shop.py:7-8 fresh");
        assert_eq!(
            (clone.git(&["status", "--porcelain"]), &clone.shown(&first)["place"]),
            (String::new(), &json!("shared"))
        );
    }
}

#[test]
fn small_code_is_not_taken_for_its_like() {
    let class = |name: &str, other: &str| {
        format!(
            "class {name}:\n    def __init__(self, path):\n        self.path = path\n    def {other}(self):\n        pass\n"
        )
    };
    let role = |name: &str| format!("def is_{name}(user):\n    return user.role == '{name}'\n");
    let two = |a: &str, b: &str| {
        format!(
            "def {a}(x):\n    x.{a}_it()\n    return None\ndef {b}(x):\n    x.{b}_it()\n    return None\n"
        )
    };
    for (before, target, after, expected) in [
        (
            class("Reader", "read"),
            "a.py#Reader.__init__",
            ("b.py", class("Route", "matches")),
            "a.py#Reader.__init__ lost",
        ),
        (
            class("Reader", "read"),
            "a.py#Reader.__init__",
            ("b.py", class("Source", "read")),
            "b.py#Source.__init__:2-3 fresh",
        ),
        (role("admin"), "a.py#is_admin", ("a.py", role("guest")), "a.py#is_admin lost"),
        (two("check", "keep"), "a.py:3", ("a.py", two("keep", "launch")), "a.py lost"),
        (
            "if x:\n    a()\ncommit()\n".into(),
            "a.py:3",
            ("a.py", "if x:\n    a()\n    commit()\n".into()),
            "a.py:3-3 stale",
        ),
    ] {
        let p = Project::new();
        p.commit("Add", &[("a.py", &before)]);
        let id = p.note("Noted", &["--at", target]);
        p.git(&["rm", "-q", "a.py"]);
        p.write(after.0, after.1);
        check_and_commit(&p, &id, expected);
    }
}

#[test]
fn a_lost_note_returns_with_its_code_but_not_with_a_namesake() {
    let (p, symbol) = noted("cart.py#shipping");
    let file = p.note("Noted", &["--at", "cart.py"]);
    p.git(&["rm", "-q", "cart.py"]);
    p.commit("Remove", &[]);
    p.commit("Another", &[("cart.py", "def shipping(code):\n    raise Unknown(PORTS[code])\n")]);
    check(&p, &symbol, "cart.py#shipping lost");
    check(&p, &file, "cart.py lost");
    p.write("cart.py", CART);
    check(&p, &symbol, "cart.py#shipping:6-8 fresh");
    check(&p, &file, "cart.py fresh");
}
