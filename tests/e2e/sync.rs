use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::{Value, json};

use crate::support::{CART, Peer, Project, Run, assert_has, each};

fn work(project: &Project) -> [Value; 3] {
    let report = project.json(&["sync"]);
    ["commits", "added", "removed"].map(|field| report[field].clone())
}

/// The history in the index, without its row ids.
fn dump(project: &Project) -> Vec<String> {
    let db = rusqlite::Connection::open(project.index_file()).unwrap();
    let sql = "SELECT hex(c.oid) || m.subject || m.body || m.author_time || ifnull(p.path, '') || ifnull(o.path, '')
        FROM commits c JOIN messages m ON m.commit_id = c.id LEFT JOIN changes x ON x.commit_id = c.id
        LEFT JOIN paths p ON p.id = x.path_id LEFT JOIN paths o ON o.id = x.renamed_from ORDER BY 1";
    db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// Ends with `shop.py`, renamed from `cart.py` with an edit.
fn add_history(project: &Project) {
    project.commit("Add the cart", &[("cart.py", CART)]);
    project.git(&["mv", "cart.py", "shop.py"]);
    project.edit("shop.py", "item.count", "item.quantity");
    project.commit("Rename and edit", &[]);
}

#[track_caller]
fn assert_answers(project: &Project) {
    assert_eq!(
        each(&project.json(&["why", "shop.py:2"])["commits"], "subject"),
        ["Rename and edit", "Add the cart"]
    );
    assert_eq!(each(&project.json(&["show", "HEAD~1"])["commits"], "subject"), ["Add the cart"]);
}

#[test]
fn only_new_commits_are_read_and_a_branch_switch_reads_none() {
    let p = Project::with_cart();
    assert_eq!(work(&p), [1, 1, 0]);
    p.git(&["checkout", "-qb", "side"]);
    p.change_together(&["cart.py"], 2, "More");
    assert_eq!(work(&p), [3, 2, 0]);
    p.git(&["checkout", "-q", "main"]);
    assert_eq!(work(&p), [3, 0, 0]);
    assert_eq!(p.json(&["context", "cart.py"])["history"]["commits"], 1);
    p.git(&["branch", "-qD", "side"]);
    assert_eq!(work(&p), [1, 0, 2]);
}

#[test]
fn an_early_answer_is_partial_and_a_later_sync_completes_it() {
    let p = Project::with_cart();
    p.import((0..2500).map(|n| format!("Change {n}").into_bytes()));
    let early = p.json(&["context", "bulk/", "--no-wait"]);
    assert_eq!((&early["partial"], &early["reasons"][0]["subject"]), (&json!(true), &json!("Change 2499")));
    assert_eq!(work(&p), [2501, 501, 0]);
    assert_eq!(p.json(&["context", "bulk/", "--no-wait"])["partial"], false);
}

#[test]
fn every_kind_of_repository_answers() {
    let source = Project::new();
    add_history(&source);
    source.git(&["config", "uploadpack.allowFilter", "true"]);
    assert_answers(&source.cloned("blobless", &["--filter=blob:none"]));
    assert_answers(&source.cloned("treeless", &["--filter=tree:0"]));
    assert_answers(&source.cloned("bare.git", &["--bare"]));
    assert_answers(&source.cloned("borrowing", &["--reference", source.root.to_str().unwrap()]));
    let sparse = source.cloned("sparse", &[]);
    sparse.commit("Add a library", &[("lib/tax.py", "def levy():\n    return 1\n")]);
    sparse.git(&["sparse-checkout", "set", "--sparse-index", "elsewhere"]);
    assert_eq!(
        each(&sparse.json(&["why", "shop.py:2"])["commits"], "subject"),
        ["Rename and edit", "Add the cart"]
    );
    assert_eq!(sparse.json(&["search", "levy"])["hits"][0]["path"], "lib/tax.py");
    assert_eq!(sparse.json(&["check"])["files"], serde_json::json!([]));
    let sha256 = source.init("sha256", &["--object-format=sha256"]);
    add_history(&sha256);
    assert_answers(&sha256);
}

#[test]
fn a_reftable_repository_answers() {
    let plain = Project::folder();
    if Run::of(plain.command("git").args(["init", "-q", "--ref-format=reftable", "probe"]), b"").code != 0 {
        assert!(std::env::var_os("CI").is_none(), "CI needs git 2.45 or later");
        return println!("skipped: this git cannot make a reftable repository");
    }
    let p = plain.init("app", &["--ref-format=reftable"]);
    assert_has(&p.error(&["sync"]), &["has no commits yet"]);
    add_history(&p);
    p.git(&["branch", "side", &p.git(&["commit-tree", "HEAD^{tree}", "-m", "Apart"])]);
    assert_eq!(work(&p), [3, 3, 0]);
    assert_answers(&p);
}

#[test]
fn a_missing_blob_is_skipped_with_a_warning() {
    let p = Project::new();
    add_history(&p);
    let blob = p.git(&["rev-parse", "HEAD~1:cart.py"]);
    std::fs::remove_file(p.path(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();
    let sync = p.run(&["sync"]);
    assert_has(&sync.stderr, &["warning", &blob]);
    assert_has(&sync.ok(), &["2 commits"]);
    let why = p.run(&["why", "shop.py:2", "--json"]);
    assert_has(&why.stderr, &[&blob]);
    assert_has(&why.ok(), &["\"partial\": true"]);
}

#[test]
fn an_empty_repository_or_a_plain_folder_is_told_so() {
    let p = Project::new();
    p.write("a.py", "x = 1\n");
    for args in [&["sync"][..], &["why", "a.py:1"], &["show", "HEAD"], &["context", "a.py"]] {
        assert_has(&p.error(args), &["has no commits yet", "hint:"]);
        assert_has(&p.at("plain").error(args), &["is not inside a git repository", "hint:"]);
    }
}

#[test]
fn a_damaged_or_outdated_index_is_rebuilt_unasked() {
    let p = Project::new();
    add_history(&p);
    assert_answers(&p);
    let mut bytes = std::fs::read(p.index_file()).unwrap();
    bytes[4096..].fill(0xAB);
    for damaged in [bytes, b"not a database, not even its header".to_vec()] {
        p.write(p.index_file(), damaged);
        assert_answers(&p);
    }
    rusqlite::Connection::open(p.index_file())
        .unwrap()
        .execute_batch("DROP TABLE changes; PRAGMA user_version = 2")
        .unwrap();
    assert_eq!(work(&p), [2, 2, 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn fault_15_odd_bytes_stop_nothing() {
    let p = Project::with_cart();
    let latin_name = OsStr::from_bytes(b"caf\xE9.py");
    p.write(latin_name, "x = 1\n");
    p.write("gbk.c", b"char *s = \"\xD6\xD0\";\n");
    p.commit("Add odd files", &[("한글.rs", "fn 이름() {}\n")]);
    p.write("gbk.c", b"char *s = \"\xCE\xC4\";\n");
    Run::of(
        p.command("git").args(["-c", "i18n.commitEncoding=ISO-8859-1", "commit", "-qaF-"]),
        b"Caf\xE9 fix",
    )
    .ok();

    assert_eq!(each(&p.json(&["why", "gbk.c:1"])["commits"], "subject"), ["Café fix", "Add odd files"]);
    assert_eq!(p.json(&["why", "한글.rs#이름"])["target"]["path"], "한글.rs");
    assert_has(&p.run(&[OsStr::new("why"), latin_name]).ok(), &["caf\u{fffd}.py", "Add odd files"]);
    p.run(&[OsStr::new("note"), "add".as_ref(), "On it".as_ref(), "--at".as_ref(), latin_name]).ok();
    assert_eq!(p.json(&["note", "list"])["notes"][0]["anchors"][0]["state"], "fresh");
}

#[test]
fn fault_16_git_settings_and_signatures_change_nothing() {
    let p = Project::new();
    add_history(&p);
    let (tree, parent) = (p.git(&["rev-parse", "HEAD^{tree}"]), p.git(&["rev-parse", "HEAD"]));
    let who = "T <t@example.com> 1710000000 +0000";
    let signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n parent abc\n -----END PGP SIGNATURE-----";
    let object = format!(
        "tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n{signature}\n\nDate: 2024-01-02 release\n"
    );
    let signed =
        Run::of(p.command("git").args(["hash-object", "-tcommit", "-w", "--stdin"]), object.as_bytes()).ok();
    p.git(&["reset", "-q", signed.trim()]);

    let odd = p.cloned(
        "odd",
        &[
            "-clog.showSignature=true",
            "-ccolor.diff=always",
            "-ccolor.status=always",
            "-cdiff.noprefix=true",
            "-cdiff.renames=false",
        ],
    );
    assert_eq!(work(&odd), work(&p));
    assert_eq!(dump(&odd), dump(&p));
    assert_eq!(odd.json(&["show", "HEAD", "HEAD~1"]), p.json(&["show", "HEAD", "HEAD~1"]));
    assert_eq!(odd.json(&["show", "HEAD"])["commits"][0]["subject"], "Date: 2024-01-02 release");
}

#[test]
fn fault_17_a_shallow_clone_invents_no_history_and_fills_in_when_deepened() {
    let p = Project::new();
    p.commit("Start", &[("a.py", "a = 1\nkept = True\n"), ("b.py", "b = 1\n"), ("c.py", "c = 1\n")]);
    p.commit("fix: a", &[("a.py", "a = 2\nkept = True\n")]);
    let shallow = p.cloned("shallow", &["--depth=1"]);
    let context = shallow.json(&["context", "b.py"]);
    assert_eq!(
        [&context["history"]["fixes"], &context["changes_with"], &context["partial"]],
        [&json!(0), &json!([]), &json!(true)]
    );
    assert_eq!(shallow.json(&["why", "a.py:2"])["introduced_by"], json!(null));
    assert_has(&shallow.text(&["why", "a.py:2"]), &["shallow clone"]);

    shallow.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(shallow.json(&["sync"])["partial"], false);
    p.json(&["sync"]);
    assert_eq!(dump(&shallow), dump(&p));
    assert_eq!(each(&shallow.json(&["why", "a.py:2"])["commits"], "subject"), ["Start"]);
}

#[test]
fn fault_18_a_pruned_rewrite_is_reconciled_once() {
    let p = Project::with_cart();
    p.commit("Draft", &[("b.py", "b = 1\n")]);
    let id = p.note("Survives", &["--at", "cart.py#total"]);
    assert_eq!(work(&p), [2, 2, 0]);
    p.git(&["commit", "-q", "--amend", "-m", "Final"]);
    p.git(&["reflog", "expire", "--expire=now", "--all"]);
    p.git(&["gc", "-q", "--prune=now"]);
    assert_eq!([work(&p), work(&p)], [[2, 1, 1], [2, 0, 0]]);
    assert_eq!(p.shown(&id)["anchors"][0]["state"], "fresh");
}

#[test]
fn fault_23_git_inherits_none_of_our_streams() {
    let p = Project::with_cart();
    p.edit("cart.py", "count", "quantity");
    let real = Run::of(p.command("sh").args(["-c", "command -v git"]), b"").ok();
    let (fake, log) = (p.at("bin").path("git"), p.at("bin").path("stdin"));
    p.write(
        &fake,
        format!("#!/bin/sh\ncat >> {}\necho noise >&2\nexec {} \"$@\"\n", log.display(), real.trim()),
    );
    std::fs::set_permissions(&fake, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", p.at("bin").root.display(), std::env::var("PATH").unwrap());

    // The data folder is new, so this is also the first migration. With our stdin, the fake would never end.
    let mut agent = Peer::mcp(&p.with("PATH", &path).with("RUST_LOG", "trace").with("GIT_TRACE", "1"));
    assert_has(&agent.call("remember", json!({"text": "Bound by asking git what changed"})), &["cart.py"]);
    assert_eq!(p.read(log), "");
}

#[test]
fn fault_29_reading_leaves_gits_index_alone() {
    let p = Project::with_cart();
    p.write("cart.py", CART);
    std::fs::File::options()
        .write(true)
        .open(p.path("cart.py"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    p.write("new.py", "x = 1\n");
    let index = || {
        std::fs::metadata(p.path(".git/index")).map(|meta| (meta.ino(), meta.modified().unwrap())).unwrap()
    };
    let before = index();
    p.note("Binds to what has changed", &[]);
    p.json(&["why", "new.py:1"]);
    p.json(&["context", "cart.py"]);
    assert_eq!(index(), before);
    assert_eq!(p.git(&["status", "--porcelain"]), "?? new.py");
    assert_ne!(index(), before, "git itself does rewrite it");
}

#[test]
fn another_versions_index_stays_while_it_is_used_and_ours_shrinks_when_a_worktree_goes() {
    let p = Project::with_cart();
    p.json(&["sync"]);
    let other = p.data().join(format!("index/{}.db", p.read(".git/postil/id").trim()));
    p.write(&other, "of another layout");
    let branch = p.at("branch");
    p.git(&["worktree", "add", "-q", "--detach", branch.root.to_str().unwrap()]);
    for file in 0..40 {
        branch.write(
            format!("m{file}.py"),
            (0..200).map(|n| format!("def f{file}x{n}(): pass\n")).collect::<String>(),
        );
    }
    branch.commit("Add much", &[]);
    branch.json(&["sync"]);
    let size = || p.index_file().metadata().unwrap().len();
    let before = size();
    p.git(&["worktree", "remove", branch.root.to_str().unwrap()]);
    p.json(&["sync"]);
    assert!(size() < before / 2 && other.exists(), "{} of {before}", size());
    std::fs::File::open(&other).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    p.json(&["sync"]);
    assert!(!other.exists());
}
