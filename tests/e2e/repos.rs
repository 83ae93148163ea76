use serde_json::json;

use crate::support::{CART, Peer, Project, assert_has, each};

fn two_projects() -> [Project; 2] {
    let world = Project::folder();
    ["code/api", "code/team/web"].map(|name| {
        let project = world.init(name, &[]);
        project.commit(&format!("Add the cart to {name}"), &[("cart.py", CART)]);
        project
    })
}

#[test]
fn scanned_repositories_are_searched_together_with_the_current_one_first() {
    let [api, web] = two_projects();
    api.init("code/empty", &[]);
    api.init("code/api/node_modules/dependency", &[]);
    api.at("code/broken").write(".git", "gitdir: nowhere");
    let scanned = api.at("plain").json(&["scan", "../code"]);
    assert_eq!(
        (each(&scanned["repos"], "name"), each(&scanned["failed"], "path").len()),
        (vec!["api".to_owned(), "empty".into(), "web".into()], 1)
    );

    let repos = |project: &Project, flags: &[&str]| {
        each(&project.json(&[&["search", "shipping", "--kind=file"], flags].concat())["hits"], "repo")
    };
    assert_eq!([repos(&api, &[]), repos(&web, &[])].concat(), ["api", "web", "web", "api"]);
    assert_eq!([repos(&api, &["--repo=web"]), repos(&api.at("plain"), &[])].map(|found| found.len()), [1, 2]);
    assert_has(&api.error(&["search", "x", "--repo=nope"]), &["no registered repository is called `nope`"]);

    let mut agent = Peer::mcp(&api);
    let sha = web.git(&["rev-parse", "HEAD"]);
    assert_has(
        &agent.call("search", json!({"query": "team web"})),
        &[&format!("[web] commit {}", &sha[..8])],
    );
    assert_has(&agent.call("show", json!({"ids": [sha], "repo": "web"})), &["+def total"]);

    std::fs::remove_dir_all(&web.root).unwrap();
    assert_has(&api.run(&["search", "shipping"]).stderr, &["was left out: its folder is gone"]);
}

#[test]
fn removing_drops_the_index_and_keeps_the_notes() {
    let [api, web] = two_projects();
    web.note("Kept", &["--at", "cart.py"]);
    web.json(&["sync"]);
    let index = web.index_file();
    api.json(&["remove", "web"]);
    assert!(!index.exists());
    assert_eq!(web.hook(&web.edit_payload("cart.py", "count", "units")), "", "a hook does not undo it");
    assert_eq!(api.json(&["search", "kept"])["hits"], json!([]));
    api.json(&["add", "../team/web"]);
    assert_eq!(api.json(&["search", "kept"])["hits"][0]["repo"], "web");
}

#[test]
fn an_agent_may_add_a_few_repositories_but_not_scan_widely() {
    let [api, _] = two_projects();
    (0..51).for_each(|n| drop(api.init(&format!("many/{n}"), &[])));
    let mut agent = Peer::mcp(&api.at("plain"));
    for folder in ["/", "~", api.home().to_str().unwrap(), "../many"] {
        assert_has(&agent.refusal("repos", json!({"add": folder})), &["postil scan"]);
    }
    assert_eq!(api.json(&["repos"])["repos"], json!([]));
    assert_has(&agent.call("repos", json!({"add": "../code"})), &["Found 2 repositories", "api", "web"]);
    assert_has(
        &agent.call("search", json!({"query": "shipping"})),
        &["[api] file cart.py:6 shipping", "[web] file"],
    );
}

#[test]
fn the_overview_gives_the_stack_activity_folders_authors_and_notable_commits() {
    let p = Project::new();
    let manifests = [
        ("Cargo.toml", "[dependencies]\nserde = '1'\n"),
        ("web/package.json", "{\"dependencies\": {\"react\": \"19\"}}"),
    ];
    p.with("GIT_AUTHOR_DATE", "2023-02-01T12:00:00Z")
        .with("GIT_AUTHOR_NAME", "Founder")
        .commit("Start", &manifests);
    p.change_together(&["src/core/a.rs"], 3, "Work");
    p.git(&["revert", "--no-edit", "HEAD"]);
    let overview = p.json(&["overview"]);
    assert_eq!(each(&overview["stack"], "dependencies"), ["[\"serde\"]", "[\"react\"]"]);
    assert_eq!(each(&overview["activity"], "count"), ["1", "0", "0", "4"]);
    assert_eq!(
        [&overview["folders"][0], &overview["authors"][0]],
        [&json!({"name": "src/core/", "count": 4}), &json!({"name": "Tester", "count": 4})]
    );
    assert_eq!(each(&overview["notable"], "why_notable"), ["the first", "latest revert"]);
    assert_has(&p.text(&["overview"]), &["2023-Q1 ▂  █ 2023-Q4", "Rust (1 file)"]);
}
