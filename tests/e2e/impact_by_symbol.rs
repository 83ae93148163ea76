//! Callers, twins and tests.

use serde_json::json;

use crate::support::{Peer, Project, assert_has, assert_lacks, each};

#[test]
fn a_changed_signature_lists_every_caller_first_on_a_branch_too() {
    let p = Project::new();
    #[rustfmt::skip]
    p.commit("Start", &[
        ("net/client.py", "class Client:\n    def send(self, request):\n        pass\n\n    def get(self):\n        self.send(1)\n"),
        ("net/api.py", "from net.client import Client\n\nc = Client()\nc.send(1)\nc.send(2)\n"),
        ("net/auth.py", "def retry(client):\n    client.send(3)\n"),
        ("net/raw.py", "def write(sock):\n    sock.send(b'')\n"),
    ]);
    p.git(&["switch", "-qc", "topic"]);
    p.commit(
        "Add a flag",
        &[("net/client.py", &p.read("net/client.py").replace("request)", "request, stream)"))],
    );
    assert_has(&p.text(&["impact"]), &["Nothing is uncommitted", "--base"]);
    let found = p.json(&["impact", "--base=main"]);
    let places = |callers: &serde_json::Value| {
        callers
            .as_array()
            .unwrap()
            .iter()
            .map(|own| format!("{}:{}", own["path"].as_str().unwrap(), own["line"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        places(&found["callers"]),
        ["net/api.py:4", "net/api.py:5", "net/auth.py:2", "net/client.py:6"]
    );
    assert_has(&each(&found["candidates"], "path")[..2].join(" "), &["net/api.py", "net/auth.py"]);
    assert_eq!(p.json(&["context", "net/client.py#Client.send"])["callers"], found["callers"]);
    assert_has(
        &Peer::mcp(&p).call("impact", json!({"base": "main"})),
        &["Callers of Client.send: net/api.py:4,5"],
    );

    p.edit("net/client.py", "pass", "return 1");
    assert_eq!(p.json(&["impact"])["callers"], json!([]));
}

#[test]
fn twins_are_named_until_they_change_too() {
    let p = Project::new();
    let client = |n: u32| {
        format!(
            "class Client:\n    def read(self):\n        return take({n})\n\n    def close(self):\n        stop({n})\n\nclass AsyncClient:\n    async def aread(self):\n        return await take({n})\n\n    async def close(self):\n        await stop()\n"
        )
    };
    for n in 1..5 {
        let pool = format!("SIZE = {n}\n");
        p.commit(
            &format!("Read {n}"),
            &[("client.py", &client(n)), ("_sync/pool.py", &pool), ("_async/pool.py", &pool)],
        );
    }
    p.edit("client.py", "return take(4)", "return take(9)");
    p.edit("client.py", "stop(4)", "stop(9)");
    p.write("_sync/pool.py", "SIZE = 9\n");
    let twins = || p.json(&["impact"])["twins"].to_string();
    assert_has(&twins(), &["AsyncClient.aread", "_async/pool.py"]);
    assert_lacks(&twins(), &["close"]);
    p.edit("client.py", "await take(4)", "await take(9)");
    assert_lacks(&twins(), &["aread"]);
}

#[test]
fn the_test_named_after_a_file_comes_first_with_its_command() {
    #[rustfmt::skip]
    let cases = [
        ("pkg/_exceptions.py", "tests/test_exceptions.py", "tests/test_all.py", "", "pytest -q tests/test_exceptions.py"),
        ("ui/src/renderSlot.ts", "ui/__tests__/renderSlot.spec.ts", "ui/all.spec.ts", "package.json", "npx vitest run ui/__tests__/renderSlot.spec.ts"),
        ("svc/net/dial.go", "svc/net/dial_test.go", "svc/all_test.go", "svc/go.mod", "(cd svc && go test ./net)"),
        ("src/Cart.java", "test/CartTest.java", "test/AllTest.java", "pom.xml", "mvn test '-Dtest=CartTest'"),
        ("a b/$(x).py", "a b/test_$(x).py", "test_all.py", "", "pytest -q 'a b/test_$(x).py'"),
    ];
    for (file, named, other, manifest, command) in cases {
        let p = Project::new();
        let manifest = if manifest.is_empty() { "README" } else { manifest };
        p.commit(
            "Start",
            &[
                (file, "x = 1\n"),
                (named, "y = 1\n"),
                (manifest, "{\"vitest\": 1}\n"),
                ("tests/conftest.py", "z = 1\n"),
            ],
        );
        p.change_together(&[file, other, "tests/conftest.py"], 6, "Work");
        let tests = &p.json(&["impact", file])["tests"];
        assert_eq!(each(tests, "path"), [named, other]);
        assert_eq!(tests[0]["command"], command);
    }
}

#[test]
fn a_wide_change_keeps_its_usual_test_among_the_first_and_lists_no_helper() {
    let (p, parts) = (Project::new(), ["src/a.rs", "src/b.rs", "src/c.rs"]);
    let unit = |round: usize| format!("const N: usize = {round};\n\n#[test]\nfn works() {{}}\n");
    for round in 0..6 {
        p.commit("Work", &[(parts[round % 3], &unit(round)), ("tests/server.rs", &unit(round))]);
    }
    let tests = &p.json(&[&["impact"], &parts[..]].concat())["tests"];
    assert_eq!(each(tests, "path"), ["src/a.rs", "tests/server.rs", "src/b.rs", "src/c.rs"]);

    let p = Project::new();
    for round in 0..6 {
        let class = |name: &str, mark: &str| {
            format!("class {name} {{\n  {mark} int size() {{ return {round}; }}\n}}\n")
        };
        let files = [
            ("src/Pool.java", class("Pool", "")),
            ("test/TestElf.java", class("TestElf", "static")),
            ("test/AllTest.java", class("AllTest", "@Test")),
        ];
        p.commit("Work", &files.each_ref().map(|(path, text)| (*path, &**text)));
    }
    assert_eq!(each(&p.json(&["impact", "src/Pool.java"])["tests"], "path"), ["test/AllTest.java"]);
    p.write("test/AllTest.java", "class AllTest {\r\n  @ParameterizedTest\r\n  void size(int n) {}\r\n}\r\n");
    assert_eq!(each(&p.json(&["impact", "src/Pool.java"])["tests"], "path"), ["test/AllTest.java"]);
}

#[test]
fn a_lock_file_that_came_along_is_not_listed() {
    let p = Project::new();
    p.change_together(&["app.py", "poetry.lock", "setup.cfg"], 1, "Start");
    p.change_together(&["app.py", "views.py"], 3, "Work");
    assert_eq!(each(&p.json(&["impact", "app.py", "-n", "9"])["candidates"], "path"), ["views.py"]);
}

#[test]
fn generated_code_that_is_mostly_made_anew_comes_before_mere_users() {
    let p = Project::new();
    p.write("schema.py", "class OrderSchema:\n    pass\n");
    p.write("client.py", "# Generated from schema.py. DO NOT EDIT.\n");
    for name in ["billing.py", "mail.py", "report.py"] {
        p.write(name, "from schema import OrderSchema\n\nOrderSchema()\n");
    }
    p.change_together(&["schema.py", "client.py"], 6, "Add a field");
    p.change_together(&["schema.py", "billing.py"], 3, "Bill");
    assert_eq!(each(&p.json(&["impact", "schema.py"])["candidates"], "path")[0], "client.py");
}

#[test]
fn a_helper_of_tests_calls_for_the_tests_that_use_it_but_a_test_for_no_others() {
    let p = Project::new();
    let test = "from tests.helpers import make_order\n\n\ndef test_it():\n    make_order()\n";
    p.commit("Helper", &[("tests/helpers.py", "def make_order():\n    return 1\n")]);
    p.commit("Tests", &[("tests/test_cart.py", test), ("tests/test_mail.py", "def test_it():\n    pass\n")]);
    for given in ["tests/helpers.py", "tests/test_cart.py"] {
        assert_eq!(each(&p.json(&["impact", given])["tests"], "path"), ["tests/test_cart.py"], "{given}");
    }
}
