//! What search takes in and where it looks: whole reports, every text file, the work tree, and this repository first.

use serde_json::{Value, json};

use crate::support::{Peer, Project, Run, assert_has, assert_lacks, each};

fn hits(p: &Project, args: &[&str]) -> Value {
    p.json(&[&["search"], args].concat())["hits"].clone()
}

fn files(p: &Project, args: &[&str]) -> Vec<String> {
    each(&hits(p, &[&["--kind=file"], args].concat()), "path")
}

fn fields(hit: &Value) -> Value {
    json!([hit["path"], hit["line"], hit["symbol"], hit["excerpt"]])
}

const TAX: &str = "RATES = {}\n\n\ndef known():\n    return list(RATES)\n\n\ndef rate_for(region):\n    if region not in RATES:\n        raise KeyError(f\"no rate is   known for {region} yet\")\n    return RATES[region]\n";

fn shop() -> Project {
    let p = Project::new();
    let cart = "from shop import tax\n\n\ndef checkout(order):\n    return order.total * tax.rate_for(order.region)\n";
    let test =
        "def test_checkout_fails_abroad():\n    \"\"\"Checkout fails for an order from abroad.\"\"\"\n";
    p.commit(
        "Start",
        &[
            ("shop/tax.py", TAX),
            ("shop/cart.py", cart),
            ("shop/mail.py", "def send(order):\n    pass\n"),
            ("tests/test_cart.py", test),
        ],
    );
    p
}

#[test]
fn a_whole_report_on_stdin_leads_to_the_function_that_failed() {
    let p = shop();
    let report = format!(
        "It breaks for customers abroad\r\n\r\n{}\r\nTraceback (most recent call last):\r\n  File \"C:\\app\\shop\\cart.py\", line 5, in checkout\r\n  \
         File \"C:\\app\\shop\\tax.py\", line 10, in rate_for\r\nKeyError: no rate is known for FR yet\r\n",
        "We tried it again and again on another day. ".repeat(1000)
    );
    let ask = |args: &[&str]| -> Value {
        serde_json::from_str(&Run::of(p.postil().arg("--json").args(args), report.as_bytes()).ok()).unwrap()
    };
    let first = &ask(&["search", "-"])["hits"][0];
    assert_eq!(
        json!([first["path"], first["symbol"], first["symbol_line"]]),
        json!(["shop/tax.py", "rate_for", 8])
    );
    assert_eq!(ask(&["impact", "--intent", "-"])["candidates"][0]["path"], "shop/tax.py");
}

#[test]
fn a_pasted_message_finds_its_line_and_the_excerpt_is_the_source_s_own() {
    let p = shop();
    p.commit(
        "Explain",
        &[(
            "docs/guide.md",
            "# Guide\n\nIntro.\n\nOrders from abroad are taxed at the\nrate of the buyer's region.\n",
        )],
    );
    let line = "raise KeyError(f\"no rate is   known for {region} yet\")";
    assert_eq!(
        fields(&hits(&p, &["no rate is known for FR yet"])[0]),
        json!(["shop/tax.py", 10, "rate_for", line])
    );
    assert_eq!(
        hits(&p, &["orders from abroad are taxed at the rate of the buyer's region"])[0]["path"],
        "docs/guide.md"
    );
    let said = Peer::mcp(&p).call("search", json!({"query": "no rate is known for FR yet", "kind": "file"}));
    assert_eq!(said.lines().next().unwrap(), format!("file shop/tax.py:10 rate_for `{line}`"));
}

#[test]
fn settings_templates_and_any_language_are_searched_but_not_dumps_or_keys() {
    let p = Project::new();
    let dump = format!("[\n{}]", "{\"walrus\": 1},\n".repeat(10_000));
    let notebook = json!({"cells": [
        {"cell_type": "code", "source": ["def walrus():\n", "    pass"], "outputs": [{"text": ["narwhal"]}]},
    ]});
    let mut searched = [".github/workflows/ci.yml", "Dockerfile", "a.css", "a.erl", "a.html", "server.conf"]
        .map(String::from)
        .to_vec();
    let left_out = [
        "Cargo.lock",
        "package-lock.json",
        "rows.csv",
        "de.po",
        ".env",
        ".env.local",
        "tls.pem",
        "app.js.map",
    ];
    let names = searched.iter().map(String::as_str).chain(left_out);
    p.commit(
        "Start",
        &names
            .map(|name| (name, "walrus = 1\n"))
            .chain([("dump.json", &*dump), ("n.ipynb", &format!("{notebook:#}"))])
            .collect::<Vec<_>>(),
    );
    p.write(
        "wide.ini",
        "\u{feff}walrus = 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    searched.extend(["n.ipynb".into(), "wide.ini".into()]);
    searched.sort();
    let mut found = files(&p, &["walrus", "-n", "50"]);
    found.sort();
    assert_eq!(found, searched);
    assert!(files(&p, &["narwhal"]).is_empty());
}

#[test]
fn a_question_about_settings_leads_to_them_and_an_inline_test_does_not_hide_the_code() {
    let p = Project::new();
    let limits = "fn read(n: usize) !void {\n    if (n > 9) return error.BodyTooBig;\n}\ntest \"body too big\" {\n    try expectError(error.BodyTooBig, read(10));\n}\n";
    p.commit("Start", &[("read.zig", limits), ("node.js", "export function nodeVersion() {}\n")]);
    for version in 18..22 {
        p.commit(
            &format!("Bump the node version in CI to {version}"),
            &[(".github/workflows/ci.yml", &format!("with:\n  node-version: {version}\n"))],
        );
    }
    assert_eq!(
        fields(&hits(&p, &["which node version does CI use?"])[0]),
        json!([".github/workflows/ci.yml", 2, null, "node-version: 21"])
    );
    assert_eq!(hits(&p, &["error.BodyTooBig"])[0]["line"], 2);
}

#[test]
fn answers_say_when_much_is_in_a_language_that_is_not_parsed() {
    let p = Project::with_cart();
    assert_lacks(&p.text(&["overview"]), &["does not parse"]);
    p.commit("Add", &[("a.hs", "main = pure ()\n"), ("b.hs", "b = 1\n")]);
    for command in ["overview", "context", "graph", "doctor"] {
        let run = p.run(&[command]);
        assert_has(&(run.stdout + &run.stderr), &["does not parse Haskell (2 files)"]);
    }
    assert_has(&p.text(&["context"]), &["3 source files"]);
}

#[test]
fn the_work_tree_is_searched_with_today_s_lines() {
    let p = shop();
    p.write("shop/outbox.py", "def drain_outbox():\n    pass\n");
    p.write("shop/tax.py", format!("import os\n\n{TAX}"));
    p.write(".git/info/exclude", "private.py\n");
    p.write("private.py", "def drain_outbox():\n    pass\n");
    std::fs::remove_file(p.path("shop/mail.py")).unwrap();
    assert_eq!(files(&p, &["drain outbox"]), ["shop/outbox.py"]);
    assert_eq!(
        fields(&hits(&p, &["rate_for"])[0]),
        json!(["shop/tax.py", 10, "rate_for", "def rate_for(region):"])
    );
    assert!(files(&p, &["send"]).is_empty());

    p.git(&["stash", "--include-untracked"]);
    assert!(files(&p, &["drain outbox"]).is_empty());
    assert_eq!(hits(&p, &["rate_for"])[0]["line"], 8);
    assert_eq!(files(&p, &["send"]), ["shop/mail.py"]);
}

#[test]
fn path_keeps_a_folder_s_files_commits_and_notes() {
    let p = shop();
    p.commit("Test the order total", &[("tests/test_total.py", "def test_order():\n    pass\n")]);
    p.commit("Mail each order", &[("shop/mail.py", "def send(order):\n    print(order)\n")]);
    p.note("An order is mailed once", &["--at", "shop/mail.py"]);
    p.note("An order in tests is fake", &["--at", "tests/test_total.py"]);
    let said = p.text(&["search", "order", "--path", "tests", "--detail", "index"]);
    assert_has(&said, &["tests/test_total.py:1", "Test the order total", "is fake"]);
    assert_lacks(&said, &["shop/", "Mail each", "mailed"]);
    assert_has(&p.error(&["search", "order", "--path", "tset"]), &["tset"]);
}

#[test]
fn other_repositories_only_fill_in_and_the_limit_does_not_change_the_order() {
    let p = shop();
    let other = p.init("other", &[]);
    let names: Vec<String> = (0..8).map(|n| format!("order/mail_order{n}.py")).collect();
    other.commit(
        "Mail an order",
        &names
            .iter()
            .map(|name| (name.as_str(), "def mail_order(order):\n    walrus(order)\n"))
            .collect::<Vec<_>>(),
    );
    other.json(&["sync"]);
    let repos = |args: &[&str]| each(&hits(&p, args), "repo");
    assert!(repos(&["order"]).iter().all(|repo| repo == "app"));
    assert!(repos(&["order", "--all"]).contains(&"other".into()));
    assert_eq!(repos(&["walrus"])[0], "other");
    let mixed = repos(&["mail order"]);
    assert_eq!((&*mixed[0], &**mixed.last().unwrap()), ("app", "other"));
    let all = hits(&p, &["mail order", "-n", "60"]);
    for limit in [1, 2, 5] {
        assert_eq!(
            hits(&p, &["mail order", "-n", &limit.to_string()]).as_array().unwrap()[..],
            all.as_array().unwrap()[..limit]
        );
    }
}

#[test]
fn a_question_finds_what_its_subject_does() {
    let p = Project::new();
    p.commit(
        &format!("Avoid a stall on close\n\n{}It was a deadlock.", "We waited for long. ".repeat(30)),
        &[("http2/stream.py", "A = 1\n")],
    );
    p.import((0..400).map(|n| if n % 6 == 0 { "Fix HTTP/2 in Http2Reader" } else { "Tune" }.into()));
    p.commit("แก้ไขการเข้าสู่ระบบ", &[("login.py", "A = 1\n")]);
    assert_eq!(hits(&p, &["How did we fix the HTTP/2 deadlock?"])[0]["subject"], "Avoid a stall on close");
    assert_eq!(hits(&p, &["เข้าสู่ระบบ"])[0]["subject"], "แก้ไขการเข้าสู่ระบบ");
}

#[test]
fn the_graph_follows_imports_in_components_and_the_other_languages() {
    let p = Project::new();
    p.commit(
        "Start",
        &[
            ("App.vue", "<script setup>\nimport Row from './Row.vue'\n</script>\n"),
            ("Row.vue", "<template><p/></template>\n"),
            ("lib/my_app/router.ex", "defmodule MyApp.Router do\n  def a, do: MyApp.HTTPClient.get()\nend\n"),
            ("lib/my_app/http_client.ex", "defmodule MyApp.HTTPClient do\n  def get, do: 1\nend\n"),
            ("init.lua", "require('tool.util')\n"),
            ("lua/tool/util.lua", "return {}\n"),
            ("main.zig", "const lexer = @import(\"lexer.zig\");\n"),
            ("lexer.zig", "pub fn next() void {}\n"),
            ("src/app/Main.scala", "import core.{Store => S}\n"),
            ("src/core/Store.scala", "class Store\n"),
            ("main.tf", "module \"net\" {\n  source = \"./net\"\n}\n"),
            ("net/main.tf", "variable \"cidr\" {}\n"),
        ],
    );
    let graph = p.json(&["graph"]);
    let imports = graph["edges"].as_array().unwrap().iter().filter(|edge| edge["kind"] == "imports");
    let mut imported: Vec<&str> = imports.map(|edge| edge["to"].as_str().unwrap()).collect();
    imported.sort_unstable();
    assert_eq!(
        imported,
        [
            "Row.vue",
            "lexer.zig",
            "lib/my_app/http_client.ex",
            "lua/tool/util.lua",
            "net/main.tf",
            "src/core/Store.scala"
        ]
    );
}

#[test]
fn another_repository_that_is_behind_is_named_only_if_it_was_asked_for() {
    let p = shop();
    let other = p.init("other", &[]);
    other.commit("Start", &[("a.py", "A = 1\n")]);
    other.json(&["sync"]);
    // More files than two searches catch up on.
    let names: Vec<String> = (0..700).map(|n| format!("part{n}.py")).collect();
    other.commit("Grow", &Vec::from_iter(names.iter().map(|name| (name.as_str(), "B = 1\n"))));
    assert_eq!(p.run(&["search", "walrus"]).stderr, "");
    assert!(p.run(&["search", "walrus", "--all"]).stderr.contains("other is behind"));
}
