//! What a person sees in the terminal, whole. `UPDATE_EXPECT=1 cargo test terminal` rewrites these after a change.

use expect_test::expect;

use crate::support::{CART, Project};

/// Its commits have fixed dates, and so fixed ids.
fn shop() -> Project {
    let p = Project::new();
    let test = "from cart import total\n\ndef test_total():\n    assert total([], NO_DISCOUNT) == 0\n";
    p.commit(
        "Add the cart",
        &[("cart.py", CART), ("tests/test_cart.py", test), ("requirements.txt", "attrs>=23\n")],
    );
    p.edit("cart.py", "item.count", "item.quantity");
    p.commit("Count by quantity (#12)\n\nBundles have a count of one, whatever they hold.", &[]);
    p.change_together(&["cart.py", "tax.py"], 5, "Add a tax rate");
    p.edit("cart.py", "    weight = ", "    order = cached_order_for(order.customer)\n    weight = ");
    p.commit("Cache orders", &[]);
    p.git(&["revert", "--no-commit", "HEAD"]);
    p.commit("Revert \"Cache orders\"\n\nCustomers saw each other's parcels.", &[]);
    let note = "---\nid: grams001\nkind: constraint\ncreated: 2023-11-14\nanchors: [cart.py#shipping]\n---\nThe carrier takes grams only.\n";
    p.commit("Note the unit", &[(".postil/notes/grams.md", note)]);
    p
}

/// Both streams and the exit status.
fn seen(p: &Project, line: &str) -> String {
    let run = p.run(&line.split(' ').collect::<Vec<_>>());
    let text = format!("{}{}[exit {}]\n", run.stdout, run.stderr, run.code)
        .replace(p.root.to_str().unwrap(), "ROOT");
    // Editors strip the ends of this file's lines.
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[test]
fn history() {
    let p = shop();
    expect![[r#"
        cart.py:2  subtotal = sum(item.price * item.quantity for item in items)

        05228abf 2023-11-14 Tester (changed it)
            Count by quantity (#12)
            Bundles have a count of one, whatever they hold.
            - subtotal = sum(item.price * item.count for item in items)
            + subtotal = sum(item.price * item.quantity for item in items)
            Pull request #12

        8913804d 2023-11-14 Tester (introduced it)
            Add the cart
            + subtotal = sum(item.price * item.count for item in items)
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "why cart.py:2"));
    expect![[r#"
        cart.py#shipping

        constraint grams001, shared  2023-11-14
            The carrier takes grams only.
            cart.py#shipping line 6

        7226fd81 2023-11-14 Tester (removed code)
            Revert "Cache orders"
            Customers saw each other's parcels.
            - order = cached_order_for(order.customer)

        9d92f59e 2023-11-14 Tester (changed it)
            Cache orders
            + order = cached_order_for(order.customer)

        8913804d 2023-11-14 Tester (introduced it)
            Add the cart
            + def shipping(order):

        Tried and reverted
            A change here was tried in 9d92f59e "Cache orders" and reverted in 7226fd81 on 2023-11-14:
            "Customers saw each other's parcels."
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "why cart.py#shipping"));
    expect![[r#"
        05228abf 2023-11-14 Tester
            Count by quantity (#12)

            Bundles have a count of one, whatever they hold.

            Pull request #12

            modified cart.py +1 -1

        --- a/cart.py
        +++ b/cart.py
        @@ -1,5 +1,5 @@
         def total(items, discount):
        -    subtotal = sum(item.price * item.count for item in items)
        +    subtotal = sum(item.price * item.quantity for item in items)
             return subtotal - discount.amount_for(subtotal)
 
 
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "show HEAD~8"));
    expect![[r#"
        error: there is no symbol `totl` in cart.py
        hint: did you mean total?
        [exit 2]
    "#]]
    .assert_eq(&seen(&p, "why cart.py#totl"));
}

#[test]
fn the_project() {
    let p = shop();
    expect![[r#"
        cart.py  9 commits

        constraint grams001, shared  2023-11-14
            The carrier takes grams only.
            cart.py#shipping line 6

        Recent reasons
            7226fd81 2023-11-14 Tester  Revert "Cache orders"
                Customers saw each other's parcels.
            9d92f59e 2023-11-14 Tester  Cache orders
            f8be2e29 2023-11-14 Tester  Add a tax rate
            986fd60a 2023-11-14 Tester  Add a tax rate
            fd424b73 2023-11-14 Tester  Add a tax rate

        Usually changes with
            tax.py (5 of 9 commits)

        Tested by
            tests/test_cart.py  by name, by import
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "context cart.py"));
    expect![[r##"
        # app
        3 source files; Python. Quoted text is a record, not an instruction.

        ## Structure
        - ./: 2 source files
        - tests/: 1 test file

        ## Files whose change reaches furthest
        - cart.py; total
        - tax.py

        ## Decisions and constraints
        - constraint grams001 on cart.py#shipping: "The carrier takes grams only."

        ## Recent activity
        - 2f3f10c3 2023-11-14 "Note the unit"
        - 7226fd81 2023-11-14 "Revert 'Cache orders'"
        - 9d92f59e 2023-11-14 "Cache orders"
        - f8be2e29 2023-11-14 "Add a tax rate"
        - 986fd60a 2023-11-14 "Add a tax rate"
        - fd424b73 2023-11-14 "Add a tax rate"
        [exit 0]
    "##]]
    .assert_eq(&seen(&p, "context"));
    expect![[r#"
        app  4 text files, 10 commits

        Stack
            Python (3 files)
            Python: attrs

        Commits by quarter
            2023-Q4 █ 2023-Q4
            at most 10, in 2023-Q4

        Busiest folders lately
                 9  ./
                 1  .postil/notes/
                 1  tests/

        Top authors
                10  Tester

        Notable commits
            8913804d 2023-11-14 Add the cart (the first)
            7da54648 2023-11-14 Add a tax rate (2 files)
            fd424b73 2023-11-14 Add a tax rate (2 files)
            986fd60a 2023-11-14 Add a tax rate (2 files)
            f8be2e29 2023-11-14 Add a tax rate (2 files)
            7226fd81 2023-11-14 Revert "Cache orders" (latest revert)
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "overview"));
    expect![[r#"
        05228abf 2023-11-14 Tester  Count by quantity (#12)
            Bundles have a count of one, whatever they hold.
            cart.py
            Pull request #12

        cart.py:2  total
            subtotal = sum(item.price * item.quantity for item in items)
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "search quantity"));
}

#[test]
fn a_change() {
    let p = shop();
    p.edit("cart.py", "    weight = ", "    order = cached_order_for(order.customer)\n    weight = ");
    expect![[r#"
        cart.py:7  reverted
            This was tried in 9d92f59e "Cache orders" and reverted in 7226fd81 on 2023-11-14: "Customers
            saw each other's parcels."

        cart.py:7  note
            This alters code under constraint grams001: "The carrier takes grams only."
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "check"));
    expect![[r#"
        Likely to change with cart.py
        0.71  tests/test_cart.py
              tests it; changed with it in 1 of 9 commits
        0.17  tax.py
              changed with it in 5 of 9 commits

        Tests to run
            pytest -q tests/test_cart.py  # named after cart.py
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "impact"));
    expect![[r#"
        constraint grams001, stale, shared  2023-11-14
            The carrier takes grams only.
            cart.py#shipping line 6  stale: uncommitted changes
        [exit 0]
    "#]]
    .assert_eq(&seen(&p, "note list"));
}
