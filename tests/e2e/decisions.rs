//! `why` and `blame` lead with the commit that decided a line, whatever upkeep came after it.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, assert_lacks, each};

/// Each commit as `subject (kind)`, with a star on the explaining one.
fn told(why: &Value) -> Vec<String> {
    let line = |commit: &Value| {
        let star = if commit["sha"] == why["explained_by"] { "*" } else { "" };
        let kind = commit["change"]["kind"].as_str().unwrap();
        format!("{star}{} ({kind})", commit["subject"].as_str().unwrap())
    };
    why["commits"].as_array().unwrap().iter().map(line).collect()
}

/// The story of a line in a file that had two versions. The messages say nothing, so the change must tell.
fn after_edit(file: &str, old: &str, new: &str, line: u32) -> Vec<String> {
    let p = Project::new();
    p.commit("First", &[(file, old)]);
    p.commit("Second", &[(file, new)]);
    told(&p.json(&["why", &format!("{file}:{line}")]))
}

#[test]
fn upkeep_is_listed_but_does_not_lead() {
    let pool = "def take(pool, wanted):\n    if len(pool) + wanted > 4096:\n        raise Full(pool)\n    return pool[:wanted]\n";
    let limit = "fn limit() -> usize {\n    let most: u32 = 1048576;\n    most as usize\n}\n";
    let checks = "int f(int n, int open) {\n  if (n > 1 || n == 1 && open) return OLD_BUSY;\n  if (n & OLD_CLOSING) stop();\n  return OLD_OK;\n}\n";
    let optional = "def take(pool: Optional[Pool], wanted=10):\n    return pool\n";
    let named = format!("MAX_ITEMS = 4096\n\n\n{}", pool.replace("4096", "MAX_ITEMS"));
    for (file, old, new, line, kind) in [
        ("a.py", pool, pool.replace("pool", "items"), 2, "renamed"),
        ("a.rs", limit, limit.replace("u32", "u64"), 2, "retyped"),
        ("a.rs", limit, limit.replace("1048576", "1 << 20"), 2, "respelled"),
        (
            "a.c",
            checks,
            checks.replace("n > 1 || n == 1 && open", "(n > 1) || ((n == 1) && open)"),
            2,
            "respelled",
        ),
        ("a.c", checks, checks.replace("OLD_", "NEW_"), 3, "renamed"),
        ("a.py", optional, optional.replace("Optional[Pool]", "Pool | None"), 1, "retyped"),
        ("a.py", pool, named.clone(), 1, "extracted"),
        ("a.py", pool, named.clone(), 5, "extracted"),
        ("a.py", &named, pool.to_owned(), 2, "inlined"),
    ] {
        let expected = [format!("Second ({kind})"), "*First (introduced)".into()];
        assert_eq!(after_edit(file, old, &new, line), expected, "{new}");
    }
}

#[test]
fn an_early_return_a_threaded_argument_and_a_named_flag_are_upkeep() {
    let nested =
        "function send(user) {\n  if (user.active || user.trial) {\n    deliver(user.address)\n  }\n}\n";
    let early = "function send(user) {\n  if (!user.active && !user.trial) {\n    return\n  }\n  deliver(user.address)\n}\n";
    let plain =
        "def load():\n    return merge(defaults())\n\n\ndef defaults():\n    return read_settings()\n";
    let flag = "class A {\n  void reset() {\n    this.writesNulls = false;\n  }\n}\n";
    let named = flag
        .replace("false", "WRITES_NULLS")
        .replace("A {\n", "A {\n  static final boolean WRITES_NULLS = false;\n");
    for (file, old, new, line) in [
        ("a.js", nested, early.to_owned(), 2),
        ("a.py", plain, plain.replace("()", "(env)"), 2),
        ("A.java", flag, named, 2),
        (
            "a.go",
            "package a\n\nfunc wait() {\n\tdelay := 250\n\tsleep(delay)\n}\n",
            "package a\n\nconst usualDelay = 250\n\nfunc wait() {\n\tsleep(orElse(env, usualDelay))\n}\n"
                .into(),
            3,
        ),
    ] {
        assert_eq!(after_edit(file, old, &new, line)[1], "*First (introduced)", "{new}");
    }
    let turned = nested.replace("user.active || user.trial", "!user.active && !user.trial");
    assert_eq!(after_edit("a.js", nested, &turned, 2)[0], "*Second (changed)");
}

#[test]
fn a_test_that_is_turned_round_or_made_a_label_is_upkeep() {
    let nested = "void f(int n) {\n  if (count <= capacity) {\n    store(n, table);\n  }\n}\n";
    let early = "void f(int n) {\n  if (count > capacity) {\n    return;\n  }\n  store(n, table);\n}\n";
    assert_eq!(after_edit("a.c", nested, early, 2)[1], "*First (introduced)");
    assert_eq!(after_edit("a.c", nested, &nested.replace("<=", ">"), 2)[0], "*Second (changed)");

    let chain = "void f(char *kind) {\n  if (kind == \"attachment\") {\n    save_to_disk(body);\n  }\n}\n";
    let table = chain.replace("if (kind == \"attachment\") {", "switch (kind) {\n  case \"attachment\":");
    assert_eq!(after_edit("a.c", chain, &table, 3)[1], "*First (introduced)");
}

#[test]
fn spaces_in_a_string_decide_unless_the_message_owns_up_to_layout() {
    let page = "def page():\n    return '  <meta name=\"viewport\">'\n";
    for (subject, lead) in [("Re-indent the page", "*First (introduced)"), ("Align", "*Align (changed)")] {
        let p = Project::new();
        p.commit("First", &[("a.py", page)]);
        p.commit(subject, &[("a.py", &page.replace("  <", "    <"))]);
        assert_has(&told(&p.json(&["why", "a.py:2"])).join(", "), &[lead]);
    }
    let p = Project::new();
    p.commit("First", &[("a.c", "static int wraps_lines;\n")]);
    p.commit("Indent and wrap by default", &[("a.c", "static int wraps_lines = 1;\n")]);
    assert_eq!(told(&p.json(&["why", "a.c:1"]))[0], "*Indent and wrap by default (changed)");
}

#[test]
fn a_conditional_expression_leads_even_in_a_broad_change() {
    let body = |name: &str| (0..50).map(|at| format!("{name}({at})\n")).collect::<String>();
    let old = format!("received += chunk.length\n\nfunction onEnd() {{}}\n{}", body("first"));
    let new = "received += isText ? byteLength(chunk) : chunk.length\n\nfunction onEnd() {}\n";
    assert_eq!(after_edit("a.js", &old, new, 1)[0], "*Second (changed)");
}

#[test]
fn one_parameter_of_a_long_list_has_its_own_story() {
    let p = Project::new();
    let signature = |parameters: &str| format!("def connect({parameters}):\n    pass\n");
    for (subject, parameters) in [
        ("Connect", "host, retries=3"),
        ("Allow a proxy", "host, retries=3, proxy=None"),
        ("Second", "host: str, retries: int = 3, proxy=None"),
        ("Third", "\n    host: str,\n    retries: int = 3,\n    proxy=None,\n"),
    ] {
        p.commit(subject, &[("a.py", &signature(parameters))]);
    }
    assert_eq!(told(&p.json(&["why", "a.py:3"])).last().unwrap(), "*Connect (introduced)");
}

#[test]
fn another_value_comparison_or_condition_leads() {
    let old = "fn full(used: usize, open: bool) -> bool {\n    used > 4096\n}\n";
    for new in ["used > 8192", "used >= 4096", "used > 4096 && open"] {
        let story = after_edit("a.rs", old, &old.replace("used > 4096", new), 2);
        assert_eq!(story, ["*Second (changed)", "First (introduced)"], "{new}");
    }
}

#[test]
fn brackets_that_regroup_and_a_statement_made_into_a_test_lead() {
    let sum = "def f(a, b, c):\n    return a or b and c\n";
    let call = "def f(stream):\n    stream.verify_checksum(strict)\n    return stream\n";
    for (old, new) in [
        (sum, sum.replace("a or b", "(a or b)")),
        (call, call.replace("stream.verify_checksum(strict)\n", "if stream.verify_checksum(strict):\n    ")),
    ] {
        assert_has(&after_edit("a.py", old, &new, 2)[0], &["*Second"]);
    }
}

#[test]
fn a_line_that_a_revert_put_back_keeps_its_reason() {
    let p = Project::with_cart();
    p.commit("Cap the body", &[("a.py", "def f(body):\n    assert len(body) < 4096\n    return body\n")]);
    p.commit("Simplify", &[("a.py", "def f(body):\n    return body\n")]);
    p.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(
        told(&p.json(&["why", "a.py:2"])),
        ["Revert \"Simplify\" (restored)", "*Cap the body (introduced)"]
    );
    let partly = format!("Partly revert {}", p.git(&["rev-parse", "--short=7", "HEAD~"]).trim());
    p.git(&["commit", "-q", "--amend", "-m", &partly]);
    assert_eq!(told(&p.json(&["why", "a.py:2"]))[1], "*Cap the body (introduced)");
}

#[test]
fn a_value_that_got_a_name_in_another_file_keeps_its_reason() {
    let rules = |more: &str| format!("export const rules = {{\n  space: / +/,\n{more}}};\n");
    let table = |test: &str| {
        format!("function table(row) {{\n  if (!{test}.test(row)) return;\n  return cells(row);\n}}\n")
    };
    for (pattern, story) in [
        ("/[:|]/", ["Second (extracted)", "*First (introduced)"]),
        ("/[-|]/", ["*Second (changed)", "First (introduced)"]),
    ] {
        let p = Project::new();
        p.commit("First", &[("rules.js", &rules("")), ("table.js", &table("/[:|]/"))]);
        let named = rules(&format!("  delimiter: {pattern},\n"));
        p.commit("Second", &[("rules.js", &named), ("table.js", &table("this.rules.delimiter"))]);
        assert_eq!(told(&p.json(&["why", "table.js:2"])), story);
    }
}

#[test]
fn a_line_does_not_come_from_a_built_bundle() {
    let check = "if (request.retries > settings.maximumRetries) throw new TooManyAttempts(request);\n";
    let bundle = |code: &str| format!("// Generated from src/. DO NOT EDIT.\nstart();\n{code}");
    let p = Project::new();
    p.commit("First", &[("src/send.js", "send();\n"), ("lib/all.js", &bundle(check))]);
    p.commit("Second", &[("src/send.js", &format!("send();\n{check}")), ("lib/all.js", &bundle(""))]);
    assert_eq!(told(&p.json(&["why", "src/send.js:2"])), ["*Second (introduced)"]);
}

#[test]
fn the_trail_ends_in_a_late_import_and_in_a_new_file_of_a_wide_reshuffle() {
    for (subject, count, kind) in [
        ("Check in the sources", 60, "appeared"),
        ("Split into modules", 10, "appeared"),
        ("Add limits", 10, "introduced"),
    ] {
        let p = Project::new();
        p.commit("Start", &[("README.md", "# Shop\n")]);
        let files: Vec<_> =
            (0..count).map(|at| (format!("part{at}.py"), format!("LIMIT = {at}\n"))).collect();
        p.commit(subject, &Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))));
        assert_eq!(told(&p.json(&["why", "part3.py:1"])), [format!("*{subject} ({kind})")]);
    }
}

#[test]
fn a_real_change_is_never_called_cosmetic() {
    let call = "def f(a):\n    return move(a, -1)\n";
    let yaml = "server:\n  tls:\n    port: 443\n    verify: true\n";
    let flush = "fn close(file: File) {\n    log(\"closing\");\n    file.flush_all(true);\n}\n";
    let guarded =
        flush.replace("file.flush_all(true);", "if file.dirty {\n        file.flush_all(true);\n    }");
    let two = "def start():\n    open_socket()\n    drop_privileges(user, 1000)\n\n\ndef serve():\n    accept_loop()\n";
    let moved = "def start():\n    open_socket()\n\n\ndef serve():\n    accept_loop()\n    drop_privileges(user, 1000)\n";
    for (file, old, new, line) in [
        ("a.py", call, call.replace(", -1", " -1"), 2),
        ("a.yaml", yaml, yaml.replace("    verify", "  verify"), 4),
        ("a.rs", flush, guarded, 4),
        ("a.py", two, moved.to_owned(), 7),
    ] {
        assert!(after_edit(file, old, &new, line)[0].contains("Second"), "{new}");
    }
}

#[test]
fn a_line_is_followed_through_a_port_and_shown_before_and_after() {
    let p = Project::new();
    let java =
        "class Pool {\n  static final int MAX_IDLE = 20;\n  static final long KEEP_ALIVE_MS = 300000L;\n}\n";
    p.commit("Add a pool", &[("Pool.java", java)]);
    p.commit("Keep fewer idle connections", &[("Pool.java", &java.replace("20", "5"))]);
    p.git(&["rm", "-q", "Pool.java"]);
    let kotlin = "object Pool {\n  const val MAX_IDLE = 5\n  const val KEEP_ALIVE_MS = 300_000L\n}\n";
    p.commit("Convert to Kotlin", &[("Pool.kt", kotlin)]);

    let why = p.json(&["why", "Pool.kt:2"]);
    assert_eq!(
        told(&why),
        ["Convert to Kotlin (ported)", "*Keep fewer idle connections (changed)", "Add a pool (introduced)"]
    );
    assert_eq!(
        why["commits"][1]["change"],
        json!({"kind": "changed", "path": "Pool.java", "line": 2,
               "before": "static final int MAX_IDLE = 20;", "after": "static final int MAX_IDLE = 5;"})
    );
    let text = p.text(&["why", "Pool.kt:2"]);
    assert!(text.find("Keep fewer").unwrap() < text.find("Convert to Kotlin").unwrap(), "{text}");
}

#[test]
fn the_words_are_those_about_this_line() {
    let p = Project::new();
    p.commit(
        "Add",
        &[("net.py", "RETRIES = 1\n\n# The proxy drops a socket after a minute.\nTIMEOUT = 90\n")],
    );
    p.edit("net.py", "= 1", "= 3");
    p.edit("net.py", "90", "55");
    p.commit(
        "Tune the client (#4)\n\n* Allow more retries, since the first often meets a cold cache\n\n\
         * Lower the timeout so that we give up before the proxy does",
        &[],
    );
    let why = p.json(&["why", "net.py:4"]);
    assert_eq!(why["commits"][0]["reason"], "Lower the timeout so that we give up before the proxy does");
    assert_eq!(why["comment"], "The proxy drops a socket after a minute.");
    assert_has(p.json(&["why", "net.py:1"])["commits"][0]["reason"].as_str().unwrap(), &["cold cache"]);
}

#[test]
fn a_function_keeps_changes_that_are_gone_and_names_where_it_was_extracted() {
    let p = Project::new();
    let body = "    header = read_header(stream, 16)\n    verify_checksum(header, strict=True)\n    length = header.length * 4\n";
    p.commit("Add", &[("a.py", &format!("def load(stream):\n{body}    return stream.read(length)\n"))]);
    let split = format!(
        "def load(stream):\n    return stream.read(size_of(stream))\n\n\ndef size_of(stream):\n{body}    return length\n"
    );
    let extracted = p.commit("Split", &[("a.py", &split)]);
    p.edit("a.py", "    return length", "    trace(length)\n    return length");
    p.commit("Trace", &[]);
    p.commit("Stop tracing", &[("a.py", &split)]);
    let why = p.json(&["why", "a.py#size_of"]);
    assert_eq!(each(&why["commits"], "subject"), ["Stop tracing", "Trace", "Split", "Add"]);
    assert_eq!(why["extracted_by"], json!(extracted));
}

#[test]
fn every_overload_is_covered() {
    let p = Project::new();
    let one = "class A {\n  int size(int n) {\n    return n * 2;\n  }\n}\n";
    p.commit("By number", &[("A.java", one)]);
    let two = one.replace("  }\n}", "  }\n\n  int size(String text) {\n    return text.length();\n  }\n}");
    p.commit("By text", &[("A.java", &two)]);
    let why = p.json(&["why", "A.java#A.size"]);
    assert_eq!(each(&why["commits"], "subject"), ["By text", "By number"]);
    assert_has(&p.text(&["why", "A.java#A.size"]), &["2 definitions, at lines 2, 6"]);
}

#[test]
fn blame_agrees_with_why_on_every_line_at_any_revision() {
    let p = Project::new();
    let text = "def take(pool):\n    if len(pool) > 10:\n        raise Full(pool)\n\n    return pool[0]\n";
    let first = p.commit("Add", &[("a.py", text)]);
    let raised = p.commit("Raise", &[("a.py", &text.replace("10", "99"))]);
    p.edit("a.py", "pool", "items");
    p.commit("Rename", &[]);
    p.write("a.py", p.read("a.py") + "take([])\n");

    let shas = |flags: &[&str]| -> Vec<Value> {
        let blame = p.json(&[&["blame", "a.py"], flags].concat());
        blame["lines"].as_array().unwrap().iter().map(|line| line["sha"].clone()).collect()
    };
    let by_why: Vec<Value> =
        (1..=6).map(|line| p.json(&["why", &format!("a.py:{line}")])["explained_by"].clone()).collect();
    assert_eq!(shas(&[]), by_why);
    assert_eq!(json!(by_why), json!([first, raised, first, first, first, null]));
    assert_eq!(json!(shas(&["-L", "2,3"])), json!([raised, first]));
    assert_eq!(json!(shas(&["--rev", "HEAD~2", "-L", "2,2"])), json!([first]));
    assert_eq!(p.json(&["why", "a.py:2", "--rev", &first])["code"], "if len(pool) > 10:");
    assert_eq!(each(&p.json(&["blame", "a.py"])["commits"], "subject"), ["Add", "Raise"]);
    assert_has(&p.error(&["blame", "a.py", "--rev", "nope"]), &["nope"]);
    assert_has(&p.error(&["blame", "a.py", "-L", "9,12"]), &["only 6 lines"]);
}

#[test]
fn git_s_own_setting_names_revisions_to_ignore() {
    let p = Project::new();
    let first = p.commit("Add", &[("a.txt", "colour\n")]);
    let bulk = p.commit("Respell", &[("a.txt", "color\n")]);
    p.write(p.home().join("ignored"), format!("{bulk}\n"));
    p.git(&["config", "blame.ignoreRevsFile", "~/ignored"]);
    assert_eq!(p.json(&["why", "a.txt:1"])["explained_by"], json!(first));
    assert_eq!(p.json(&["blame", "a.txt"])["lines"][0]["sha"], json!(first));
}

#[test]
fn only_a_pushed_commit_has_a_link() {
    let p = Project::with_cart();
    p.git(&["remote", "add", "origin", "https://github.com/acme/shop.git"]);
    p.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    p.commit("Add more", &[("more.py", "x = 1\n")]);
    assert_has(&p.text(&["why", "cart.py:1"]), &["https://github.com/acme/shop/commit/"]);
    assert_lacks(&p.text(&["why", "more.py:1"]), &["https://"]);
}

#[test]
fn a_note_on_the_folder_stands_below_the_answer() {
    let p = Project::new();
    p.commit("Add the limit", &[("src/a.py", "LIMIT = 5\n")]);
    p.note("All of this is synchronous", &["--at", "src/"]);
    p.note("Five is what the vendor allows", &["--at", "src/a.py:1"]);
    let text = p.text(&["why", "src/a.py:1"]);
    let places = ["Five is what", "Add the limit", "All of this"].map(|words| text.find(words).unwrap());
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn code_comes_from_a_test_only_by_moving_out_of_it() {
    let backoff = "def backoff(attempt):\n    delay = min(base_delay * 2 ** attempt, 30)\n    return delay + random_jitter(delay)\n";
    let rest = "def test_it():\n    assert backoff(1)\n";
    let alike = "def wait(retry):\n    delay = min(base_delay * 2 ** retry, 30)\n    sleep(delay)\n";
    for (code, expected) in [(backoff, "*First (introduced)"), (alike, "*Second (introduced)")] {
        let p = Project::new();
        p.commit(
            "First",
            &[("tests/test_wait.py", &format!("{backoff}\n{rest}")), ("wait.py", "import time\n")],
        );
        p.commit("Second", &[("tests/test_wait.py", rest), ("wait.py", &format!("import time\n{code}"))]);
        assert_eq!(told(&p.json(&["why", "wait.py:3"])), [expected]);
    }
}

#[test]
fn the_parts_of_a_long_file_are_each_followed_into_their_own_donors() {
    let function = |at: usize| {
        format!("def charge_{at}(basket):\n    return basket.total_{at} * {at} + shipping_{at}(basket)\n")
    };
    let (p, mut all) = (Project::new(), String::new());
    for part in 0..6 {
        let text: String = (part * 12..part * 12 + 12).map(function).collect();
        p.commit(&format!("Part {part}"), &[(&format!("part{part}.py"), &text), ("all.py", "")]);
        all += &text;
    }
    (0..6).for_each(|part| p.write(format!("part{part}.py"), "import all\n"));
    p.commit("Join them", &[("all.py", &all)]);
    let blame = p.json(&["blame", "all.py"]);
    let subjects = blame["commits"].as_array().unwrap().iter().map(|own| own["subject"].as_str().unwrap());
    assert_eq!(Vec::from_iter(subjects), Vec::from_iter((0..6).map(|part| format!("Part {part}"))));
}
