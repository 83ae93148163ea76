//! Git as people configure it.

use serde_json::json;

use crate::support::{Project, assert_has, assert_lacks, each};

fn subjects(p: &Project, args: &[&str]) -> Vec<String> {
    each(&p.json(args)["commits"], "subject")
}

#[test]
fn a_file_that_is_stored_sealed_is_read_as_the_work_tree_has_it() {
    let p = Project::new();
    p.git(&["config", "filter.seal.clean", "gzip -n"]);
    p.git(&["config", "filter.seal.smudge", "gzip -d"]);
    p.write(".git/info/attributes", "private/** filter=seal\n");
    p.commit("Start", &[("private/conf.py", "TIMEOUT = 5\n\ndef load(raw):\n    return eval(raw)\n")]);
    p.note("No eval", &["--no-anchor", "--guard", "eval($X)"]);
    let id = p.note("Trusted input", &["--at", "private/conf.py#load"]);
    let agent = p.agent("a");
    agent.prompt("Wait longer");
    agent.edit("private/conf.py", "= 5", "= 30");
    p.git(&["add", "-A"]);
    assert_eq!([p.findings(&[]), p.findings(&["--staged"])], [[""; 0]; 2]);
    p.commit("Raise the timeout", &[]);
    assert_eq!(subjects(&p, &["why", "private/conf.py:1"]), ["Raise the timeout", "Start"]);
    assert_eq!(p.prompts("HEAD"), ["Wait longer"]);
    assert_eq!(p.shown(&id)["anchors"][0]["state"], "fresh");
    p.edit("private/conf.py", "30", "eval(text)");
    assert_eq!(p.run(&["check"]).code, 1);
}

#[test]
fn what_a_filter_strips_or_an_encoding_changes_is_no_change() {
    let p = Project::new();
    p.git(&["config", "filter.strip.clean", "sed 's/ # ran.*//'"]);
    p.write("sub/.gitattributes", "*.py filter=strip\n*.ps1 working-tree-encoding=UTF-16LE\n");
    p.write("sub/a.ps1", "$name = 'café'\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    p.commit("Start", &[("sub/a.py", "A = 1 # ran at noon\n")]);
    for line in ["sub/a.ps1:1", "sub/a.py:1"] {
        let why = p.json(&["why", line]);
        assert_eq!(
            (each(&why["commits"], "subject"), &why["uncommitted"]),
            (vec!["Start".into()], &json!(false))
        );
    }
}

#[test]
fn the_variables_that_name_a_repository_are_followed() {
    let home = Project::folder();
    home.git(&["init", "-q", "--bare", "../dots.git"]);
    let p = home.with("GIT_DIR", "../dots.git").with("GIT_WORK_TREE", ".");
    p.commit("Use vi", &[("rc.sh", "export EDITOR=vi\n")]);
    assert_eq!(subjects(&p, &["why", "rc.sh:1"]), ["Use vi"]);
    p.write("rc.sh", "export EDITOR=ed\n");
    p.write("untracked.txt", "Not ours\n");
    assert_eq!(p.json(&["check"])["files"], json!(["rc.sh"]));
    assert_has(&p.with("GIT_DIR", "nowhere").error(&["why", "rc.sh:1"]), &["nowhere"]);
}

#[test]
fn history_that_is_grafted_on_or_taken_off_after_a_sync_is_noticed() {
    let p = Project::new();
    let old = p.commit("Seven is the ceiling", &[("a.py", "LIMIT = 7\n")]);
    p.git(&["checkout", "-q", "--orphan", "fresh"]);
    let new = p.commit("Import", &[]);
    p.git(&["branch", "-qD", "main"]);
    let found = || each(&p.json(&["search", "ceiling", "--kind", "commit"])["hits"], "sha");
    assert_eq!(found(), [""; 0]);
    p.git(&["replace", "--graft", &new, &old]);
    assert_eq!(found(), [old]);
    p.git(&["replace", "-d", &new]);
    assert_eq!(found(), [""; 0]);
}

#[test]
fn a_subtrees_files_have_their_own_commits_and_not_their_namesakes() {
    let p = Project::new();
    let library = p.init("library", &[]);
    library.commit("Add backoff", &[("wait.py", "WAIT = 2\n")]);
    p.commit("Start", &[("wait.py", "OURS = 1\n")]);
    p.git(&["fetch", "-q", library.root.to_str().unwrap(), "main"]);
    p.git(&["merge", "-q", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "FETCH_HEAD"]);
    p.git(&["read-tree", "--prefix=libs/net/", "-u", "FETCH_HEAD"]);
    p.commit("Bring in the library", &[]);
    p.json(&["sync"]);
    library.commit("Cap the backoff", &[("wait.py", "WAIT = 3\n")]);
    p.git(&[
        "pull",
        "-q",
        "--no-rebase",
        "--no-edit",
        "-Xsubtree=libs/net",
        library.root.to_str().unwrap(),
        "main",
    ]);
    assert_has(&p.text(&["context", "libs/net/wait.py"]), &["Cap the backoff", "Add backoff"]);
    assert_lacks(&p.text(&["context", "wait.py"]), &["backoff"]);
}

#[test]
fn a_commit_that_jj_exports_takes_the_sessions_prompt() {
    let p = Project::with_cart();
    p.git(&["checkout", "-q", "--detach"]);
    let agent = p.agent("a");
    agent.prompt("Count in units");
    agent.edit("cart.py", "item.count", "item.units");
    p.git(&["add", "-A"]);
    let commit = p.git(&["commit-tree", "-p", "HEAD", "-m", "Use units", p.git(&["write-tree"]).trim()]);
    p.git(&["update-ref", "--no-deref", "-m", "export from jj", "HEAD", commit.trim()]);
    agent.stop();
    assert_eq!(p.prompts("HEAD"), ["Count in units"]);
}

#[test]
fn a_name_is_found_whichever_way_its_accent_is_written() {
    let p = Project::new();
    p.commit("Start", &[("cafe\u{301}.py", "A = 1\n"), ("cr\u{e8}me.py", "B = 1\n")]);
    for typed in ["caf\u{e9}.py:1", "cre\u{300}me.py:1"] {
        assert_eq!(subjects(&p, &["why", typed]), ["Start"]);
    }
}

#[test]
fn a_link_follows_a_rewritten_url_and_never_leads_to_an_alias() {
    let p = Project::new();
    p.commit("Start (#12)", &[("a.py", "A = 1\n")]);
    p.git(&["config", "url.https://github.com/.insteadOf", "gh:"]);
    p.git(&["config", "url./srv/mirror/.insteadOf", "https://codeberg.org/"]);
    let link = |remote: &str| {
        p.git(&["config", "remote.origin.url", remote]);
        p.json(&["why", "a.py:1"])["commits"][0]["pull_request"]["url"].clone()
    };
    assert_eq!(link("gh:acme/shop"), "https://github.com/acme/shop/pull/12");
    assert_eq!(link("https://codeberg.org/acme/shop"), "https://codeberg.org/acme/shop/pulls/12");
    assert_eq!(link("git@github-work:acme/shop"), json!(null));
    if p.command("ssh").arg("-V").output().is_ok() {
        p.write(p.home().join(".ssh/config"), "Host github-work\n  HostName github.com\n");
        assert_eq!(link("git@github-work:acme/shop"), "https://github.com/acme/shop/pull/12");
    }
}

/// Only root can give a folder away.
#[cfg(unix)]
#[test]
fn another_users_repository_is_read_only_if_git_trusts_it() {
    let p = Project::with_cart();
    if p.command("chown").args(["-R", "12345", "."]).output().unwrap().status.success() {
        assert_has(&p.error(&["why", "cart.py:1"]), &["another user", "safe.directory"]);
        let settings = p.home().join("trusting");
        p.write(&settings, format!("[safe]\ndirectory = {}\n", p.root.display()));
        assert_eq!(
            subjects(&p.with("GIT_CONFIG_GLOBAL", settings.to_str().unwrap()), &["why", "cart.py:1"]).len(),
            1
        );
    }
}
