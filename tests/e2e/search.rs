use serde_json::{Value, json};

use crate::support::{CART, Peer, Project, assert_has, assert_lacks, each, eventually};

fn hits(project: &Project, args: &[&str]) -> Value {
    project.json(&[&["search"], args].concat())["hits"].clone()
}

fn files(project: &Project, query: &str) -> Vec<String> {
    each(&hits(project, &["--kind=file", "--", query]), "path")
}

fn subjects(project: &Project, args: &[&str]) -> Vec<String> {
    each(&hits(project, &[&["--kind=commit"], args].concat()), "subject")
}

const LIMITER: &str = "import x from 'y'\n\n/** Refuses a burst of requests. */\nexport function rateLimit(key: string) {\n  return bucket(key)\n}\n";

#[test]
fn each_kind_of_hit_brings_its_evidence() {
    let p = Project::with_cart();
    p.git(&["remote", "add", "origin", "git@github.com:acme/shop.git"]);
    let rules = "# Rules\n\n- Use tabs.\n- Rate limit every public route.\n";
    let sha = p.commit(
        "Add rate limiting\n\nScrapers took the site down.",
        &[("src/limit.ts", LIMITER), ("AGENTS.md", rules)],
    );
    let id = p.note("The rate limit is per key", &["--at", "src/limit.ts"]);

    let found = hits(&p, &["rate limit"]);
    let of = |kind: &str| {
        found
            .as_array()
            .unwrap()
            .iter()
            .find(|hit| hit["kind"] == kind)
            .unwrap_or_else(|| panic!("no {kind}: {found}"))
    };
    let fields = |hit: &Value, pointers: &[&str]| {
        json!(pointers.iter().map(|pointer| hit.pointer(pointer).cloned()).collect::<Vec<_>>())
    };
    assert_eq!(
        fields(of("file"), &["/repo", "/path", "/symbol", "/line", "/commit/sha"]),
        json!(["app", "src/limit.ts", "rateLimit", 4, sha])
    );
    assert_eq!(
        fields(of("commit"), &["/sha", "/reason", "/author/name", "/files"]),
        json!([sha, "Scrapers took the site down.", "Tester", ["AGENTS.md", "src/limit.ts"]])
    );
    assert_eq!(of("commit")["url"], format!("https://github.com/acme/shop/commit/{sha}"));
    assert_eq!(
        fields(of("rule"), &["/path", "/line", "/sha", "/commit/reason"]),
        json!(["AGENTS.md", 4, sha, "Scrapers took the site down."])
    );
    assert_eq!(of("note")["id"], id);
    assert_eq!(found.as_array().unwrap().len(), 4);
    assert_eq!(
        hits(&p, &["--kind=file", "burst"])[0]["symbol"],
        "rateLimit",
        "a doc comment belongs to its symbol"
    );

    assert_eq!(p.text(&["search", "rate limit", "--detail=index"]).lines().count(), 4);
    assert_has(&p.text(&["search", "rate limit", "--detail=full"]), &["return bucket(key)"]);
    assert_has(&p.text(&["search", "zeppelin"]), &["Nothing found.", "sync --deep"]);
    assert_eq!(p.json(&["search", "rate", "zeppelin", "per"])["unmatched"], json!(["zeppelin"]));
    assert_eq!(
        hits(&p, &["--rate-limit", "--limit=1"]).as_array().unwrap().len(),
        1,
        "a query may start with a dash"
    );
}

#[test]
fn fault_12_no_query_is_syntax_and_spelling_does_not_matter() {
    let p = Project::with_cart();
    p.commit(
        "Retry on lock for the café's pre-edit hook",
        &[("a.rs", "use std::fs;\nfn retry_on_lock() {}\n")],
    );
    p.note("retry on lock at the Café", &["--no-anchor"]);
    for query in ["foo\"bar", "it's", "AND", "OR NOT", "a* NEAR(b", "^x:y", "-", "\"", "", "\\", "{a b}:c"] {
        hits(&p, &["--", query]);
    }
    assert_eq!([files(&p, "std::fs"), files(&p, "a.rs")].map(|found| found[0].clone()), ["a.rs", "a.rs"]);
    assert_eq!(subjects(&p, &["pre-edit"]).len(), 1);
    for query in ["lock retry", "retryOnLock", "RETRY_ON_LOCK", "retried locking"] {
        let mut kinds = each(&hits(&p, &[query]), "kind");
        kinds.sort();
        assert_eq!(kinds, ["commit", "file", "note"], "{query}");
    }
    assert_eq!(hits(&p, &["lock retry"]), hits(&p, &["retry lock"]));
    assert!(
        ["commit", "note"].iter().all(|kind| each(&hits(&p, &["CAFE"]), "kind").contains(&kind.to_string()))
    );
}

#[test]
fn fault_13_unspaced_text_is_found_and_korean_reaches_english() {
    let p = Project::new();
    p.commit("충돌을 해결했다", &[("merge.py", "def resolve_conflict(): pass\n")]);
    p.commit("修复用户身份验证", &[("src/limit.ts", LIMITER), ("ja.md", "# 設定ファイルを読み込む\n")]);
    p.note("修复用户身份验证", &["--no-anchor"]);
    assert_eq!(
        [subjects(&p, &["충돌"]), subjects(&p, &["用户"]), subjects(&p, &["户"])].concat(),
        ["충돌을 해결했다", "修复用户身份验证", "修复用户身份验证"]
    );
    assert_eq!(each(&hits(&p, &["--kind=note", "用户"]), "kind"), ["note"]);
    let first = |query| files(&p, query).first().cloned().unwrap_or_default();
    assert_eq!(
        ["ファイル", "충돌이", "횟수 제한", "횟수제한은", "양동이"].map(first),
        ["ja.md", "merge.py", "src/limit.ts", "src/limit.ts", ""]
    );
    p.write(p.data().join("dictionary.txt"), "양동이 = bucket\nno sign\n");
    assert_eq!(first("양동이"), "src/limit.ts");
    assert_has(&p.run(&["search", "x"]).stderr, &["dictionary.txt:2"]);
}

#[test]
fn vendored_generated_minified_binary_and_oversized_files_are_left_out() {
    let p = Project::new();
    let code = "function zebra() {}\n";
    let attributes =
        "gen/** linguist-generated\nlib.js linguist-vendored=true\nvendor/ours/** -linguist-vendored\n";
    let plain = [
        "kept.js",
        "vendor/a.js",
        "vendor/ours/b.js",
        "node_modules/c.js",
        "gen/d.js",
        "sub/lib.js",
        "e.min.js",
        "doc.rst",
    ]
    .map(|name| (name, code));
    p.commit("Add", &plain);
    let (minified, large) = (code.trim().repeat(100), code.repeat(30_000));
    let marked = format!("// Code generated by a tool. DO NOT EDIT.\n{code}");
    p.commit(
        "More",
        &[
            (".gitattributes", attributes),
            ("f.js", &minified),
            ("g.js", &large),
            ("h.js", "zebra\0"),
            ("i.js", &marked),
        ],
    );
    let found = |project: &Project| {
        files(project, "zebra")
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
    };
    assert_eq!(found(&p), ["doc.rst", "kept.js", "vendor/ours/b.js"]);
    p.write(".postil/config.toml", "[code]\nmax_line_length = 5000\nexclude = ['*.rst', 'ours']\n");
    assert_eq!(found(&p), ["f.js", "kept.js"]);
}

#[test]
fn only_changed_files_are_read_and_each_worktree_searches_its_own_head() {
    let p = Project::new();
    p.commit("Add", &[("cart.py", CART), ("old.py", "def walrus(): pass\n")]);
    assert_eq!(p.json(&["sync"])["files_read"], 2);
    p.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    p.git(&["rm", "-q", "old.py"]);
    p.commit("Swap", &[("new.py", "def narwhal(): pass\n")]);
    assert_eq!(
        [p.at("linked").json(&["sync"])["files_read"].clone(), p.json(&["sync"])["files_read"].clone()],
        [0, 1]
    );
    assert_eq!(
        [files(&p, "walrus narwhal"), files(&p.at("linked"), "walrus narwhal")].concat(),
        ["new.py", "old.py"]
    );
}

#[test]
fn a_definition_comes_before_its_uses_and_a_question_is_not_blamed_for_its_stop_words() {
    let p = Project::with_cart();
    let uses = "def max_redirects():\n    return MAX_REDIRECTS + MAX_REDIRECTS\n";
    p.commit("Add limits", &[("config.py", "MAX_REDIRECTS = 20\n")]);
    p.commit("Cap max redirects", &[("max_redirects.py", uses)]);
    assert_eq!(files(&p, "max redirects"), ["max_redirects.py", "config.py"]);
    assert_eq!(files(&p, "MAX_REDIRECTS"), ["config.py", "max_redirects.py"]);
    assert_eq!(p.json(&["search", "why was redirects walrus"])["unmatched"], json!(["walrus"]));
}

#[test]
fn history_ranks_files_too() {
    let p = Project::new();
    p.commit("Add", &[("a.py", "def run(): return 1\n"), ("b.py", "def run(): return 1\n")]);
    p.commit("Handle daylight saving", &[("b.py", "def run(): return 2\n")]);
    assert_eq!(files(&p, "daylight"), ["b.py"]);
    assert_eq!(files(&p, "run"), ["b.py", "a.py"]);
}

#[test]
fn a_deleted_function_is_found_after_a_deep_sync_or_a_servers_idle_time() {
    let p = Project::with_cart();
    p.commit("Tidy", &[("cart.py", CART.split("\n\n\n").next().unwrap())]);
    let idle = p.teammate("idle");
    assert!(subjects(&p, &["shipping"]).is_empty());
    assert_eq!(
        [p.json(&["sync", "--deep"])["deepened"].clone(), p.json(&["sync", "--deep"])["deepened"].clone()],
        [2, 0]
    );
    let found = hits(&p, &["shipping"]);
    let removal = found.as_array().unwrap().iter().find(|hit| hit["subject"] == "Tidy").unwrap();
    assert_eq!(removal["symbols"], json!([{"name": "shipping", "path": "cart.py", "change": "removed"}]));

    let mut agent = Peer::mcp(&idle);
    agent.call("context", json!({}));
    eventually("the idle server has read the symbols", || subjects(&idle, &["shipping"]).len() == 2);
}

#[test]
fn author_and_dates_filter_every_kind() {
    let p = Project::new();
    let by = |email: &str, date: &str| {
        p.with("GIT_AUTHOR_EMAIL", email).with("GIT_AUTHOR_NAME", &email[..4]).with("GIT_AUTHOR_DATE", date)
    };
    by("work@example.com", "2020-05-01T12:00:00Z").commit("Cache at work", &[("a.py", "cache = 1\n")]);
    by("home@example.com", "2021-05-01T12:00:00Z").commit("Cache at home", &[("b.py", "cache = 2\n")]);
    by("else@example.com", "2022-05-01T12:00:00Z")
        .commit("Cache elsewhere", &[("c.py", "cache = 3\n"), ("CLAUDE.md", "Cache little.\n")]);
    p.git(&["config", "user.email", "work@example.com"]);
    p.note("Cache more", &["--no-anchor"]);
    assert_eq!(subjects(&p, &["cache", "--author=me"]), ["Cache at work"]);
    assert_eq!(
        subjects(&p.with("POSTIL_IDENTITY_EMAILS", "HOME@example.com"), &["--author=me"]),
        ["Cache at home", "Cache at work"]
    );
    assert_eq!(subjects(&p, &["cache", "--since=2021-01-01", "--until=2021-05-01"]), ["Cache at home"]);
    assert_eq!(each(&hits(&p, &["cache", "--author=ELSE", "--kind=file,rule"]), "path").len(), 2);
    assert_eq!(each(&hits(&p, &["cache", "--since=2 weeks ago"]), "kind"), ["note"]);
    assert_has(&p.error(&["search", "cache", "--since=whenever"]), &["cannot read the date `whenever`"]);
}

#[test]
fn archived_notes_and_topic_history_are_found_but_pending_ones_only_by_a_person() {
    let p = Project::with_cart();
    let old = p.note("Invoices go out monthly", &["--topic", "billing"]);
    let new = p.note("Invoices go out weekly", &["--topic", "billing", "--supersedes", &old]);
    p.json(&["topic", "compact"]);
    assert_has(&p.text(&["search", "monthly"]), &[&format!("superseded by {new}")]);
    assert_eq!(each(&hits(&p.at("plain"), &["invoices"]), "id"), [new, old]);
    let mut agent = Peer::mcp(&p);
    let pending = agent.remember(json!({"text": "Invoices need a retry", "kind": "lesson"}));
    assert_lacks(&agent.call("search", json!({"query": "invoices retry"})), &[&pending, "need a retry"]);
    assert_eq!(hits(&p, &["invoices retry"])[0]["id"], pending);
}

#[test]
fn the_hook_tells_where_a_rule_came_from_if_its_commit_says_why() {
    let p = Project::new();
    let mut rules = "- Use tabs.\n".to_owned();
    p.commit("Add rules", &[(".cursor/rules/a.mdc", &rules)]);
    for n in 1..=4 {
        rules += &format!("- Never call service{n} directly.\n");
        p.commit(&format!("Add a rule\n\nIt caused outage number {n}."), &[(".cursor/rules/a.mdc", &rules)]);
    }
    let edit = |old: &str, new: &str| p.hook(&p.edit_payload(".cursor/rules/a.mdc", old, new));
    assert_eq!([edit("tabs", "spaces"), edit("- Use tabs.\n", "- Use tabs.\n- A new rule.\n")], ["", ""]);
    let card = edit(&rules, "");
    assert_has(&card, &["service1", "outage number 1", "outage number 3"]);
    assert_lacks(&card, &["number 4"]);
    assert!(card.chars().count() <= 400);
    assert_has(&edit(&rules, ""), &["outage number 4"]);
    assert_eq!(edit(&rules, ""), "");
}

#[test]
fn fault_24_results_keep_their_budgets_among_a_thousand_notes() {
    let p = Project::new();
    let (long, path) = ("cache eviction ".repeat(200), format!("{}cache.py", "deeply/nested/".repeat(12)));
    p.commit(
        &format!("{long}\n\n{long}"),
        &[
            (&path, &format!("def {}(): pass # {}\n", "cache_".repeat(40), &long[..200])),
            ("AGENTS.md", &long),
        ],
    );
    (0..1000).for_each(|n| p.write(format!(".postil/notes/{n}.md"), format!("Note {n}: {long}")));
    let mut agent = Peer::mcp(&p);
    for kind in ["file", "commit", "rule", "note"] {
        let result = agent.call("search", json!({"query": "cache eviction", "kind": kind}));
        assert_eq!(result.lines().count(), if kind == "note" { 6 } else { 1 });
        assert!(result.lines().all(|hit| hit.starts_with(kind) && hit.chars().count() <= 260), "{result}");
    }
    assert_eq!(agent.call("search", json!({"query": "cache", "limit": 5000})).lines().count(), 50);
    assert!(agent.call("context", json!({})).len() < 4000);
}

#[test]
fn evaluate_replays_history_without_seeing_the_future() {
    let p = Project::new();
    let names: Vec<String> = (0..20).map(|n| format!("m{n}.py")).collect();
    p.change_together(&names.iter().map(String::as_str).collect::<Vec<_>>(), 1, "Start");
    assert_has(&p.error(&["search", "--evaluate"]), &["too short"]);
    p.change_together(&["m1.py", "m2.py"], 12, "Tune invoices");
    // Only a leak of these commits into the index could tie their word to their files.
    p.change_together(&["m3.py", "m4.py"], 3, "Zeppelin");
    let scored = p.json(&["search", "--evaluate"]);
    assert_eq!([&scored["changes"], &scored["hit_at_5"]], [&json!(8), &json!(0.625)]);
    assert_eq!(p.json(&["sync"])["commits"], 16);
}

#[test]
fn a_rule_keeps_its_origin_through_a_change_of_bullet_and_is_found_before_it_is_committed() {
    let p = Project::new();
    let sha = p.commit(
        "Add a rule\n\nTabs broke the parser.",
        &[("AGENTS.md", "Spaces\n======\n\n- Indent with spaces.\n")],
    );
    p.commit(
        "Restyle\n\nStars look much better.",
        &[("AGENTS.md", "Spaces\n======\n\n* Indent with spaces.\n")],
    );
    assert_eq!(each(&hits(&p, &["--kind=rule", "spaces"]), "sha"), [sha]);
    p.write(".claude/rules/new.md", "Never use walruses.\n");
    assert_eq!(each(&hits(&p, &["walrus"]), "path"), [".claude/rules/new.md"]);
}

#[test]
fn another_repository_catches_up_and_borrows_the_identity() {
    let (p, other) = {
        let p = Project::with_cart();
        (p.clone(), p.init("other", &[]))
    };
    p.git(&["config", "user.email", "tester@example.com"]);
    other.commit("Start", &[("a.py", "A = 1\n")]);
    other.json(&["sync"]);
    other.commit("Feed the walrus", &[("a.py", "A = 2\n")]);
    for author in ["me", "Tester <tester@example.com>"] {
        assert_eq!(subjects(&p, &["walrus", "--author", author]), ["Feed the walrus"]);
    }
}
