use serde_json::json;

use crate::support::{Project, assert_has, assert_lacks};

/// Each edge of a kind as `from > to`, sorted.
fn edges(project: &Project, kind: &str) -> Vec<String> {
    let graph = project.json(&["graph"]);
    let of_kind = graph["edges"].as_array().unwrap().iter().filter(|edge| edge["kind"] == kind);
    let mut edges: Vec<String> = of_kind
        .map(|edge| format!("{} > {}", edge["from"].as_str().unwrap(), edge["to"].as_str().unwrap()))
        .collect();
    edges.sort();
    edges
}

#[test]
fn imports_are_resolved_in_every_language() {
    let p = Project::new();
    #[rustfmt::skip]
    p.commit("Add", &[
        ("py/src/shop/__init__.py", ""), ("py/src/shop/json.py", "X = 1\n"), ("py/src/shop/tax.py", "RATE = 1\n"),
        ("py/src/shop/cart.py", "import json\nfrom .tax import RATE\n"), ("py/run.py", "import shop.cart\n"),
        ("web/tsconfig.json", "// aliases\n{\"extends\": \"./base\"}"), ("web/base.json", r#"{"compilerOptions": {"paths": {"@/*": ["src/*"],}}}"#),
        ("web/src/app.tsx", "import a from '@/lib/a'\nimport b from './b.js'\nimport ui from '@acme/ui'\nimport React from 'react'\n"),
        ("web/src/lib/a/index.ts", "export default 1\n"), ("web/src/b.ts", "export default 2\n"),
        ("ui/package.json", r#"{"name": "@acme/ui", "main": "dist/index.js"}"#), ("ui/src/index.js", "module.exports = 3\n"),
        ("go/go.mod", "module example.com/m\n"), ("go/db/open.go", "package db\nfunc Open() {}\n"), ("go/db/other.go", "package db\nfunc Other() {}\n"),
        ("go/main.go", "package main\nimport \"example.com/m/db\"\nfunc main() { db.Open() }\n"),
        ("rs/core/Cargo.toml", "[package]\nname = 'my-core'\n"), ("rs/core/src/lib.rs", "pub mod net;\n"), ("rs/core/src/net.rs", "mod tcp;\npub struct Net;\n"),
        ("rs/core/src/net/tcp.rs", "use super::Net;\n"), ("rs/app/src/main.rs", "use my_core::net::Net;\nuse std::fs;\n"),
        ("c/src/a.c", "#include <lib/a.h>\n#include <stdio.h>\n"), ("c/include/lib/a.h", "int a;\n"),
        ("j/org/a/A.java", "package org.a;\nimport org.b.B;\nclass A {}\n"), ("j/org/b/B.java", "package org.b;\nclass B {}\n"),
        ("k/org/k/Main.kt", "import org.util.format\nval x = format()\n"), ("k/org/util/Text.kt", "fun format() = 1\n"),
        ("cs/Acme.Web/Page.cs", "using Acme.Core;\nclass Page { Order o; }\n"), ("cs/Acme.Core/Order.cs", "class Order {}\n"),
        ("rb/lib/a.rb", "require 'shop/b'\nrequire_relative 'c'\n"), ("rb/lib/shop/b.rb", "B = 1\n"), ("rb/lib/c.rb", "C = 1\n"),
        ("php/index.php", "<?php\nuse App\\Models\\User;\n"), ("php/src/Models/User.php", "<?php\nclass User {}\n"),
        ("sw/Sources/App/main.swift", "import Kit\nlet w = Widget()\n"), ("sw/Sources/Kit/Widget.swift", "struct Widget {}\n"),
        ("d/pubspec.yaml", "name: app\n"), ("d/bin/main.dart", "import 'package:app/a.dart';\n"), ("d/lib/a.dart", "class A {}\n"),
        ("sh/run.sh", "source \"$DIR/lib.sh\"\n"), ("sh/lib.sh", "f() { :; }\n"),
        ("sql/1.sql", "CREATE TABLE orders (id INT);\n"), ("sql/2.sql", "SELECT id FROM orders;\n"),
    ]);
    #[rustfmt::skip]
    assert_eq!(edges(&p, "imports"), [
        "c/src/a.c > c/include/lib/a.h", "cs/Acme.Web/Page.cs > cs/Acme.Core/Order.cs", "d/bin/main.dart > d/lib/a.dart", "go/main.go > go/db/open.go",
        "j/org/a/A.java > j/org/b/B.java", "k/org/k/Main.kt > k/org/util/Text.kt", "php/index.php > php/src/Models/User.php",
        "py/run.py > py/src/shop/cart.py", "py/src/shop/cart.py > py/src/shop/tax.py", "rb/lib/a.rb > rb/lib/c.rb", "rb/lib/a.rb > rb/lib/shop/b.rb",
        "rs/app/src/main.rs > rs/core/src/net.rs", "rs/core/src/lib.rs > rs/core/src/net.rs", "rs/core/src/net.rs > rs/core/src/net/tcp.rs",
        "rs/core/src/net/tcp.rs > rs/core/src/net.rs", "sh/run.sh > sh/lib.sh", "sw/Sources/App/main.swift > sw/Sources/Kit/Widget.swift",
        "web/src/app.tsx > ui/src/index.js", "web/src/app.tsx > web/src/b.ts", "web/src/app.tsx > web/src/lib/a/index.ts",
    ]);
    assert!(edges(&p, "references").contains(&"sql/2.sql > sql/1.sql".into()));
    assert_eq!(p.json(&["graph"])["cycles"], json!([]), "declaring a module is no cycle");
}

fn shop() -> Project {
    let p = Project::new();
    #[rustfmt::skip]
    p.commit("Add", &[
        ("store.py", "import sqlite3\nfrom cart import Cart\nSEEN = {}\nclass Base: pass\ndef save_order(o):\n    SEEN[o] = 1\n"),
        ("cart.py", "from store import Base, SEEN\nclass Cart(Base):\n    size = len(SEEN)\n"),
        ("tests/test_cart.py", "def test_it(): pass\n"), ("tests/checks.py", "import store\n"), ("tests/flow.py", "A = 1\n"),
        ("docs/guide.md", "Call `save_order`.\n"), ("docs/design/cart.md", "See cart.py.\n"), ("CHANGELOG.md", "Fixed cart.py.\n"),
    ]);
    p
}

#[test]
fn tests_documents_inheritance_state_effects_and_cycles_are_edges_with_evidence() {
    let p = shop();
    p.change_together(&["tests/flow.py", "cart.py"], 3, "Work");
    assert_eq!(
        edges(&p, "tests"),
        ["tests/checks.py > store.py", "tests/flow.py > cart.py", "tests/test_cart.py > cart.py"]
    );
    assert_eq!(
        ["inherits", "documents", "specifies", "drives", "co-change"].map(|kind| edges(&p, kind).join(", ")),
        [
            "cart.py > store.py",
            "docs/guide.md > store.py",
            "docs/design/cart.md > cart.py",
            "store.py > cart.py",
            "cart.py > tests/flow.py"
        ]
    );
    let context = p.json(&["context", "store.py"]);
    assert_eq!(
        [&context["files"][0]["effects"], &context["files"][0]["state"], &context["cycles"]],
        [&json!(["database"]), &json!(["SEEN"]), &json!([["cart.py", "store.py"]])]
    );
    assert_has(
        &p.text(&["context", "store.py"]),
        &["Inherited by\n    cart.py  Base", "its state SEEN is read", "docs/guide.md  save_order"],
    );
    assert_has(&p.text(&["context", "tests/"]), &["Files\n", "cart.py  by"]);
}

#[test]
fn an_edge_goes_with_its_import_or_file_and_only_that_file_is_read() {
    let p = shop();
    assert_eq!(edges(&p, "imports").len(), 3);
    p.write("cart.py", "class Cart: pass\n");
    assert_eq!(
        edges(&p, "imports"),
        ["store.py > cart.py", "tests/checks.py > store.py"],
        "even before a commit"
    );
    p.git(&["rm", "-q", "tests/checks.py"]);
    p.commit("Untangle", &[]);
    assert_eq!(p.json(&["sync"])["files_read"], 1);
    assert_eq!(edges(&p, "imports"), ["store.py > cart.py"]);
}

#[test]
fn a_symbol_has_its_own_partners_across_a_rename() {
    let p = Project::new();
    let text = |a: u32, b: u32| format!("def first():\n    return {a}\n\n\ndef second():\n    return {b}\n");
    for n in 1..=4 {
        p.commit("First", &[("a.py", &text(n, n - 1)), ("one.py", &text(0, n))]);
        p.commit("Second", &[("a.py", &text(n, n)), ("two.py", &text(n, 0))]);
    }
    p.git(&["mv", "one.py", "uno.py"]);
    p.commit("Rename", &[]);
    p.json(&["sync", "--deep"]);
    assert_eq!(
        p.json(&["context", "a.py#first"])["changes_with"],
        json!([{"path": "uno.py", "symbol": "second", "together": 4, "of": 4}])
    );
}

#[test]
fn diagrams_keep_odd_names_as_text_and_stay_within_their_limit() {
    let p = shop();
    p.commit("Odd", &[("a\"]<b>.py", "import store\n")]);
    let mermaid = p.text(&["graph", "store.py"]);
    assert_has(
        &mermaid,
        &[
            "flowchart LR\n    n0[\"store.py\"]",
            "-->|inherits| n0",
            "a#34;#93;#60;b#62;.py",
            "%% import cycle: cart.py, store.py",
        ],
    );
    assert_lacks(&mermaid, &["test_cart"]);
    assert_has(
        &p.text(&["graph", "--format=dot"]),
        &["\"a\\\"]<b>.py\" -> \"store.py\" [label=\"imports\"];"],
    );
    assert_eq!(p.text(&["graph", "--limit=2"]).matches("[\"").count(), 2);
    p.text(&["graph", "-o", "../page.html"]);
    assert_has(&p.read("../page.html"), &["<!doctype html>", "\\u003cb>.py"]);
}
