//! What `check` tells a reviewer beyond guards and reverts.

use serde_json::json;

use crate::support::{Editor, Peer, Project, assert_has, assert_lacks, range};

const NONE: [&str; 0] = [];
const URLS: &str = "def same_origin(a, b):\n    return a.host == b.host\n";
const CLIENT: &str = "from urls import same_origin\n\n\ndef follow(a, b):\n    return same_origin(a, b)\n";
const BIND: &str = "def bind(sock, port):\n    sock.open()\n    sock.listen(port)\n    return sock\n";
const REUSE: &str = "    if sys.platform == 'linux':\n        sock.set_option(REUSE_PORT, True)\n";

fn with_files(files: &[(&str, &str)]) -> Project {
    let p = Project::new();
    p.commit("Start", files);
    p
}

#[test]
fn a_use_that_a_rename_leaves_behind_is_found_in_each_language() {
    #[rustfmt::skip]
    let cases = [
        (("urls.py", URLS), ("client.py", CLIENT), "same_origin", 1),
        (("urls.py", "def join(a, b):\n    return a + b\n"), ("c.py", "import urls\n'-'.join([])\nurls.join(1, 2)\n"), "join", 3),
        (("urls.ts", "export function join(a, b) { return a + b }\n"), ("c.ts", "import { join } from './urls'\n"), "join", 1),
        (("urls.go", "package p\nfunc join(a int) int { return a }\n"), ("c.go", "package p\nvar x = join(1)\n"), "join", 2),
        (("src/urls.rs", "pub fn join(a: u8) -> u8 { a }\n"), ("src/lib.rs", "mod urls;\nfn f() { urls::join(1); }\n"), "join", 2),
        (("Url.java", "class Url {\n  public int join(int a) { return a; }\n}\n"), ("C.java", "class C {\n  void f(Url u) { u.join(1); }\n}\n"), "join", 2),
        (("Url.java", "class Url {\n  static int join(int a) { return a; }\n}\n"), ("C.java", "class C {\n  void f() { Url.join(1); }\n  void join() {}\n}\n"), "join", 2),
        (("urls.py", "class Url:\n    def join(self):\n        return 1\n"), ("c.py", "from urls import Url\nclass C(Url):\n    def f(self):\n        self.join()\n"), "join", 4),
        (("urls.c", "int url_join(int a) { return a; }\n"), ("urls.h", "int url_join(int a);\n"), "url_join", 1),
        (("url.rb", "class Url\n  def same_origin?(other)\n    host == other.host\n  end\nend\n"), ("c.rb", "require './url'\nurl.same_origin\nurl.same_origin? b\n"), "same_origin", 3),
        (("src/lib.rs", "mod c;\nstruct Origin { port: u16 }\n"), ("src/c.rs", "use super::Origin;\n"), "Origin", 1),
        (("tests/conftest.py", "def local_origin():\n    return 80\n"), ("tests/test_c.py", "def test_it(local_origin):\n    pass\n"), "local_origin", 1),
        (("urls.py", URLS), ("settings.py", "KEY = 'same_origin'\nCHECK = 'urls.same_origin'\n"), "same_origin", 2),
        (("Url.java", "class Url {\n  public int join(int a) { return a; }\n}\n"), ("UrlTest.java", "class UrlTest {\n  void join() {\n    parse().join(1);\n  }\n}\n"), "join", 3),
        (("urls.js", "function sameOrigin(a) { return a.host }\nmodule.exports = { sameOrigin }\n"), ("c.js", "client.sameOrigin(url)\n"), "sameOrigin", 1),
        (("a/Url.java", "class Url {\n  static int join(int a) { return a; }\n}\n"), ("b/C.java", "import static a.Url.*;\nclass C {\n  int x = join(1);\n}\n"), "join", 3),
        (("src/urls.rs", "cfg_net! {\n    pub fn join(a: u8) -> u8 { a }\n}\n"), ("src/lib.rs", "mod urls;\nfn f() { urls::join(1); }\n"), "join", 2),
        (("inner/src/urls.rs", "pub struct Item { port: u16 }\n"), ("outer/src/lib.rs", "use internals::urls::Item;\n"), "Item", 1),
        (("urls.js", "function sameOrigin(a) { return a.host }\nmodule.exports = { sameOrigin }\n"), ("c.js", "const sameOrigin = require('./urls').sameOrigin\n"), "sameOrigin", 1),
        (("spec/support/helpers.rb", "module Helpers\n  def safely\n    yield 1\n  end\nend\n"), ("spec/c_spec.rb", "safely do\n  run\nend\n"), "safely", 1),
        (("src/lib.rs", "mod c;\npub struct Origin { port: u16 }\n"), ("src/c.rs", "use ::{Origin, Url};\n"), "Origin", 1),
        (("lib/dsl.rb", "class Dsl\n  def attr_group(name)\n    groups << name\n  end\nend\n"), ("spec/c_spec.rb", "define do\n  attr_group :admin\nend\n"), "attr_group", 2),
        (("ack.go", "package p\nfunc (f *PubAckFuture) Done() int { return f.n }\n"), ("test/c.go", "package t\nvar a = wg.Done()\nvar b = paf.Done()\n"), "Done", 3),
        (("src/cli/errors.rs", "pub enum CLIError { NoName, NoPrice }\n"), ("src/bin/c.rs", "fn f() { fail(shop::cli::errors::CLIError::NoName) }\n"), "CLIError", 1),
        (("urls.py", URLS), ("README.md", "# Use\n\nCall `same_origin` first.\n"), "same_origin", 3),
    ];
    for (home, user, name, line) in cases {
        let p = with_files(&[home, user]);
        p.edit(home.0, name, "renamed");
        assert_eq!(p.findings(&[]), [format!("broken-reference {}:{line}", user.0)]);
    }
}

#[test]
fn among_namesakes_a_method_is_told_by_the_name_of_what_it_is_called_on() {
    let class = |name: &str| format!("class {name}:\n    def close(self):\n        self.is_open = False\n");
    let user = "def stop(app):\n    app.pool.close()\n    app.socket.close()\n    app.log.close()\n";
    let p = with_files(&[("socket.py", &class("Socket")), ("pool.py", &class("Pool")), ("app.py", user)]);
    p.edit("socket.py", "close", "shut");
    assert_eq!(p.findings(&[]), ["broken-reference app.py:3"]);
}

#[test]
fn among_namesakes_a_method_is_told_by_the_calls_that_did_follow() {
    let class = |name: &str| format!("class {name}:\n    def close(self):\n        self.is_open = False\n");
    let user = "from tcp import Stream\n\ndef stop(conn, log):\n    log.close()\n    conn.close()\n";
    let files = [("tcp.py", &*class("Stream")), ("files.py", &class("File")), ("a.py", user), ("b.py", user)];
    let p = with_files(&files);
    p.edit("tcp.py", "close", "shut");
    assert_eq!(p.findings(&[]), NONE);
    p.edit("a.py", "conn.close", "conn.shut");
    assert_eq!(p.findings(&[]), ["broken-reference b.py:5"]);
}

#[test]
fn among_namesakes_a_method_is_told_by_the_only_one_of_their_types_that_a_file_names() {
    let class = |name: &str| format!("class {name}:\n    def as_handle(self):\n        return id(self)\n");
    let user = |names: &str| {
        format!("from jobs import {names}\n\ndef run(body):\n    return boxed(body).as_handle()\n")
    };
    let [heap, stack] = ["Heap", "Stack"].map(class);
    let p = with_files(&[
        ("jobs.py", &format!("{heap}\n{stack}")),
        ("heap_only.py", &user("Heap")),
        ("stack_only.py", &user("Stack")),
        ("both.py", &user("Heap, Stack")),
    ]);
    p.edit("jobs.py", "class Heap:\n    def as_handle", "class Heap:\n    def into_handle");
    assert_eq!(p.findings(&[]), ["broken-reference heap_only.py:4"]);
}

#[test]
fn among_namesakes_a_function_is_told_by_an_import_from_its_file() {
    let p = with_files(&[
        ("hooks.py", "def validator(check):\n    return tagged(check)\n"),
        ("schema.py", "class Schema:\n    def validator(self):\n        return self.checks\n"),
        ("api.py", "from schema import Schema\nfrom hooks import validator\n"),
    ]);
    p.edit("hooks.py", "validator", "validates");
    assert_eq!(p.findings(&[]), ["broken-reference api.py:2"]);
}

#[test]
fn among_namesakes_a_function_is_told_by_its_module() {
    let home = "pub fn body(a: u8) -> u8 { a + 1 }\n";
    let user = "mod left;\nmod right;\nfn f() {\n    left::body(1);\n    right::body(1);\n}\n";
    let p = with_files(&[("src/left.rs", home), ("src/right.rs", home), ("src/lib.rs", user)]);
    p.edit("src/right.rs", "body", "whole");
    assert_eq!(p.findings(&[]), ["broken-reference src/lib.rs:5"]);
}

#[test]
fn a_namespace_a_parameter_and_a_library_outlive_their_namesakes() {
    let p = with_files(&[
        ("lib/shop.rb", "module Shop\n  LIMIT = 3\nend\n"),
        ("bin/report", "#!/usr/bin/env ruby\nmodule Shop\n  WIDTH = 80\nend\n"),
        ("bin/serve", "#!/usr/bin/env ruby\nputs Shop::LIMIT\n"),
        ("tree.go", "package p\n\ntype skip struct{ path string }\n"),
        ("stack.go", "package p\n\nfunc stack(skip int) int { return skip + 1 }\n"),
        ("test/logger.rb", "class LoggerTest\nend\n"),
        ("test/cart_test.rb", "require \"logger\"\n"),
    ]);
    p.edit("bin/report", "module Shop\n  WIDTH = 80\nend\n", "puts 80\n");
    p.edit("tree.go", "type skip struct{ path string }\n", "");
    p.git(&["mv", "test/logger.rb", "test/logger_test.rb"]);
    assert_eq!(p.findings(&[]), NONE);
}

#[test]
fn a_use_is_found_in_a_module_called_dist_but_not_in_a_bundle() {
    let p = with_files(&[
        ("src/urls.rs", "pub fn same_origin(a: u8) -> u8 { a }\n"),
        ("src/dist/mod.rs", "use crate::urls::same_origin;\n"),
        ("urls.js", "export function sameOrigin(a) { return a.host }\n"),
        ("dist/all.js", "import { sameOrigin } from '../urls';\n"),
    ]);
    p.edit("src/urls.rs", "same_origin", "renamed");
    p.edit("urls.js", "sameOrigin", "renamed");
    assert_eq!(p.findings(&[]), ["broken-reference src/dist/mod.rs:1"]);
}

#[test]
fn a_renamed_prototype_leaves_its_body_behind_but_a_removed_one_does_not() {
    let header = "int flush_hosts(struct base *base);\n";
    let body = "#include \"dns.h\"\n\nint\nflush_hosts(struct base *base)\n{\n    return 0;\n}\n";
    let own = "static int flush_hosts(void) { return 1; }\n";
    let p = with_files(&[("dns.h", header), ("dns.c", body), ("cache.c", own)]);
    p.edit("dns.h", "flush_hosts", "clear_hosts");
    assert_eq!(p.findings(&[]), ["broken-reference dns.c:4"]);
    p.write("dns.h", "int ready;\n");
    assert_eq!(p.findings(&[]), NONE);
}

#[test]
fn a_built_in_takes_the_place_of_a_stand_in_unless_that_is_imported() {
    let (most, shim) = ("func max(a, b int) int { return a }\n", "const Buffer = safe.Buffer;\n");
    let p = with_files(&[
        ("math.go", &format!("package p\n\n{most}")),
        ("pool.go", "package p\n\nfunc size(n int) int { return max(n, 1) }\n"),
        ("frame.js", &format!("const safe = require('safe');\n{shim}Buffer.alloc(4);\n")),
        ("compat.py", "class TimeoutError(Exception):\n    pass\n"),
        ("wait.py", "from compat import TimeoutError\n"),
    ]);
    p.edit("math.go", most, "");
    p.edit("frame.js", shim, "");
    p.write("compat.py", "PORT = 80\n");
    assert_eq!(p.findings(&[]), ["broken-reference wait.py:1"]);
}

#[test]
fn a_mocks_method_is_missed_only_by_tests_that_name_the_mock() {
    let once = "  once() {}\n";
    let p = with_files(&[
        ("test/mocks.js", &format!("export class MockSocket {{\n{once}  write() {{}}\n}}\n")),
        ("test/real.test.js", "connect().socket.once('data');\n"),
        (
            "test/sender.test.js",
            "import { MockSocket } from './mocks';\nconst socket = new MockSocket();\nsocket.once('data');\n",
        ),
    ]);
    p.edit("test/mocks.js", once, "");
    assert_eq!(p.findings(&[]), ["broken-reference test/sender.test.js:3"]);
}

#[test]
fn a_name_that_lives_on_or_means_something_else_is_not_broken() {
    let renamed = URLS.replace("same_origin", "is_same_origin");
    let others = [
        ("CHANGELOG.md", "Added `same_origin`.\n"),
        ("own.py", "def same_origin():\n    pass\n\nsame_origin()\n"),
        ("foreign.py", "import urls\nfrom yarl import same_origin\n\nsame_origin()\n# same_origin\n"),
    ];
    let p = with_files(&[&[("urls.py", URLS)], &others[..]].concat());
    p.write("urls.py", &renamed);
    assert_eq!(p.findings(&[]), NONE);

    let marked = "@pytest.mark.only_asyncio\ndef test_it():\n    pass\n";
    let p = with_files(&[("conftest.py", "def only_asyncio():\n    pass\n"), ("test_a.py", marked)]);
    p.write("conftest.py", "PORT = 80\n");
    assert_eq!(p.findings(&[]), NONE);

    let p = with_files(&[
        ("a.js", "module.exports = function () { return 1 }\n"),
        ("b.js", "require('./a')\nmodule.exports.b = 2\n"),
    ]);
    p.write("a.js", "export default function () { return 1 }\n");
    assert_eq!(p.findings(&[]), NONE);

    let p = with_files(&[("urls.py", URLS), ("client.py", CLIENT)]);
    p.write("urls.py", format!("{renamed}\nsame_origin = is_same_origin\n"));
    assert_eq!(p.findings(&[]), NONE);
    p.write("origins.py", URLS);
    p.write("urls.py", "from origins import same_origin\n");
    assert_eq!(p.findings(&[]), NONE);
    p.write("urls.py", "PORT = 80\n");
    assert_eq!(p.findings(&[]), ["broken-reference client.py:1"]);
}

#[test]
fn a_broken_reference_reaches_every_front_end_and_blocks_only_on_request() {
    let p = with_files(&[("urls.py", URLS), ("client.py", CLIENT)]);
    p.text(&["sync"]);
    assert_has(
        &p.hook(&p.edit_payload("urls.py", "same_origin", "alike")),
        &["broken-reference client.py:1", "renamed to alike"],
    );
    let mut editor = Editor::on(&p, "urls.py");
    editor.diagnostics(&[]);
    editor.change(range(0, 4, 4), "is_");
    let shown = &editor.diagnostics(&["broken-reference"])[0];
    assert_has(&shown["relatedInformation"].to_string(), &["client.py"]);

    p.edit("urls.py", "same_origin", "alike");
    p.git(&["add", "urls.py"]);
    p.write("client.py", CLIENT.replace("same_origin", "alike"));
    assert_eq!(p.findings(&[]), NONE);
    assert_eq!(
        p.findings(&["--staged", "--fail-on=note,broken-reference"]),
        ["broken-reference client.py:1!"]
    );
    p.git(&["commit", "-qm", "Rename"]);
    p.git(&["checkout", "-q", "."]);
    assert_has(
        &Peer::mcp(&p).call("check", json!({"base": "HEAD~1"})),
        &["client.py still uses it on lines 1, 5"],
    );
}

fn with_a_fix(message: &str) -> Project {
    let p = with_files(&[("net.py", BIND), ("tests/test_net.py", "def test_bind():\n    pass\n")]);
    let tests = "def test_bind():\n    pass\n\ndef test_restart():\n    pass\n";
    p.commit(
        message,
        &[
            ("net.py", &BIND.replace("    sock.listen", &format!("{REUSE}    sock.listen"))),
            ("tests/test_net.py", tests),
        ],
    );
    p
}

#[test]
fn a_removed_fix_is_named_with_its_reason_and_its_test() {
    for subject in ["Fix a hang on restart", "Work around a lingering port", "Let a restart bind again"] {
        let p = with_a_fix(&format!("{subject}\n\nThe old listener keeps the port for a minute. Fixes #41."));
        p.commit("Reformat", &[("net.py", &p.read("net.py").replace('\'', "\""))]);
        let removal = p.edit_payload("net.py", &REUSE.replace('\'', "\""), "");
        assert_has(&p.hook(&removal), &["removed-fix net.py:3", subject]);
        p.commit("Simplify", &[("net.py", BIND)]);
        assert_eq!(p.findings(&["--base=HEAD~1"]), ["removed-fix net.py:3"]);
        let told = p.json(&["check", "--base=HEAD~1"])["findings"][0].to_string();
        assert_has(&told, &[subject, "keeps the port for a minute", "tests/test_net.py#test_restart"]);
    }
}

#[test]
fn a_fix_that_moves_or_goes_with_its_function_is_not_removed_but_one_that_is_undone_is() {
    let p = with_a_fix("Fix a hang on restart");
    p.write("net.py", BIND.replace("    sock.listen", "    prepare(sock)\n    sock.listen"));
    p.write("options.py", format!("def prepare(sock):\n{REUSE}"));
    assert_eq!(p.findings(&[]), NONE);
    p.git(&["clean", "-qf"]);
    p.write("net.py", "PORT = 80\n");
    assert_eq!(p.findings(&[]), NONE);

    let p = with_a_fix("Add an option to reuse the port");
    p.write("net.py", BIND);
    assert_eq!(p.findings(&[]), NONE);
    let p = with_files(&[("a.py", "def fits(size):\n    return size < LIMIT\n")]);
    p.commit("Fix an off-by-one", &[("a.py", "def fits(size):\n    return size <= LIMIT\n")]);
    p.commit("Other", &[("a.py", &format!("{}\nLIMIT = 9\n", p.read("a.py")))]);
    p.edit("a.py", "<=", "<");
    assert_eq!(p.findings(&[]), ["removed-fix a.py:2"]);
}

const SERVER: &str = "class Server:\n    def status(self, error):\n        return 499\n\n    def wait(self):\n        timeout = 20\n        self.sleep(timeout)\n\n    def greet(self):\n        print('hello')\n";

#[test]
fn a_note_is_given_at_the_changed_lines_that_it_is_about() {
    let p = with_files(&[("a.py", SERVER)]);
    p.note("Dashboards filter on this code", &["--kind=constraint", "--at=a.py#status"]);
    p.note("The sleep is what lets it drain", &["--kind=lesson", "--at=a.py:7"]);
    p.note("A plain remark", &["--at=a.py#greet"]);
    let broad = ["a.py", "a.py#Server"].map(|at| {
        p.note(&format!("Timeouts stay under the proxy's ({})", at.len()), &["--kind=invariant", "--at", at])
    });
    let after = |old: &str, new: &str| {
        p.write("a.py", SERVER.replace(old, new));
        p.findings(&[])
    };
    assert_eq!(after("499", "502"), ["note a.py:3"]);
    assert_eq!(after("499", "499  # closed by the client"), NONE);
    assert_eq!(after("    def status(self, error):\n        return 499\n\n", ""), ["note a.py:2"]);
    assert_eq!(after("hello", "welcome"), NONE);
    assert!(broad.iter().all(|id| p.shown(id)["anchors"][0]["state"] == "fresh"));
    assert_eq!(after("20", "90"), ["note a.py:6"; 2]);
    assert!(broad.iter().all(|id| p.shown(id)["anchors"][0]["state"] == "stale"));
    broad.iter().for_each(|id| drop(p.text(&["note", "confirm", id])));
    assert_eq!(p.findings(&[]), NONE);
    broad.iter().for_each(|id| drop(p.text(&["note", "rm", id])));
    assert_eq!(after("        self.sleep(timeout)\n", ""), ["note a.py:7"]);
}

#[test]
fn an_accepted_decision_record_counts_as_a_note() {
    let record = |status: &str| {
        format!(
            "# 1. Report aborts apart\n\n## Status\n\n{status}\n\n## Decision\n\n`Server.status` in a.py tells aborts from errors.\n"
        )
    };
    for (status, expected) in [("Accepted", &["note a.py:3"][..]), ("Rejected", &[])] {
        let p = with_files(&[("a.py", SERVER), ("docs/adr/0001-aborts.md", &record(status))]);
        p.edit("a.py", "hello", "welcome");
        assert_eq!(p.findings(&[]), NONE);
        p.edit("a.py", "499", "502");
        assert_eq!(p.findings(&[]), expected);
    }
}

#[test]
fn a_branch_that_lifts_a_guard_is_told_so_and_is_judged_by_it() {
    const FILE: &str = ".postil/notes/eval.md";
    let note = "---\nid: noeval01\nanchors: [src/]\nguard:\n  pattern: eval($X)\n---\nNo eval\n";
    let p = with_files(&[("src/a.py", "x = 1\n"), ("src/b.py", "y = 1\n"), (FILE, note)]);
    p.git(&["switch", "-qc", "topic"]);
    let cases = [
        (note.replace("$X)\n", "$X)\n  action: warn\n"), "a mere warning"),
        (note.replace("src/", "src/b.py"), "narrows"),
        (note.replace("eval($X)", "eval(1)"), "in place of"),
        (note.replace("id:", "status: archived\nid:"), "removes"),
        (String::new(), "removes"),
    ];
    for (text, words) in cases {
        p.write(FILE, &text);
        p.write("src/a.py", "x = 1\n");
        assert_has(&p.text(&["check", "--base=main"]), &["guard-removed", words, "No eval"]);
        p.write("src/a.py", "x = eval(y)\n");
        let found = p.findings(&["--base=main"]);
        assert_eq!((found.len(), &*found[0]), (2, "guard src/a.py:1!"), "{words}");
    }
    p.write("src/a.py", "x = 1\n");
    p.write(FILE, note.replace("No eval", "Never eval").replace("[src/]", "[src/, lib/]"));
    assert_eq!(p.findings(&["--base=main"]), NONE);
}

#[test]
fn the_page_for_a_pull_request_has_each_part_and_stored_text_stays_text() {
    let p = with_a_fix(
        "Fix ![x](https://e.test/a.png) <img src=x> for @team\n\nSee www.e.test, since the port lingers.",
    );
    p.commit(
        "Log binds\n\nOperators could not tell which port was taken.",
        &[("net.py", &p.read("net.py").replace("    return", "    log.info('bound', port)\n    return"))],
    );
    p.git(&["switch", "-qc", "topic"]);
    p.commit("Simplify", &[("net.py", BIND)]);
    let page = p.text(&["check", "--base=main", "--format=markdown"]);
    assert_has(
        &page,
        &[
            "## Postil: 1 finding in 1 changed file",
            "**removed-fix** `net.py:3`",
            "### Why the removed code existed",
            "which port was taken",
            "`pytest -q tests/test_net.py`",
        ],
    );
    assert_has(&page, &["!\\[x\\](https\\://", "www\\.e"]);
    assert_lacks(&page, &["@team", "<img"]);
}

#[test]
fn an_approach_finds_a_revert_by_the_words_of_its_body() {
    let p = with_files(&[("net.py", BIND)]);
    p.commit("Revert \"Speed up\"\n\nPooling sockets leaked descriptors under load.", &[("net.py", URLS)]);
    let told = Peer::mcp(&p)
        .call("check", json!({"approach": "Keep a pool of sockets so that requests start sooner"}));
    assert_has(&told, &["leaked descriptors"]);
}

#[test]
fn an_import_of_a_file_that_moved_is_one_finding() {
    let only = "module.exports = (object, keys) => keys.map(key => object[key])\n";
    let python = "import shop.urls\nfrom shop.urls import same_origin\n\nsame_origin(1, 2)\n";
    for (home, user, moved) in [
        (
            ("only.js", only),
            ("app.js", "const only = require('./only.js')\nmodule.exports = only\n"),
            "pick.js",
        ),
        (("shop/urls.py", URLS), ("client.py", python), "shop/links.py"),
    ] {
        let p = with_files(&[home, user, ("shop/__init__.py", "VERSION = 1\n")]);
        p.git(&["mv", home.0, moved]);
        assert_eq!(p.findings(&[]), [format!("broken-reference {}:1", user.0)]);
        assert_has(&p.text(&["check"]), &[&format!("moved to {moved}")]);
    }
}

#[test]
fn a_fixs_condition_that_is_cut_down_is_a_removed_fix() {
    let p = with_files(&[("net.py", BIND)]);
    p.edit(
        "net.py",
        "    sock.listen(port)",
        "    if port and not sock.is_bound():\n        sock.listen(port)",
    );
    p.commit("🐛 Bind only once", &[]);
    p.edit("net.py", "sock.is_bound()", "sock.is_bound(port)");
    assert_eq!(p.findings(&[]), NONE);
    p.edit("net.py", " and not sock.is_bound(port)", "");
    assert_eq!(p.findings(&[]), ["removed-fix net.py:3"]);
}
