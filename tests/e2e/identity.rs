use std::os::unix::fs::PermissionsExt;

use crate::support::{CART, Project, Run, assert_has, each, eventually};

fn notes(project: &Project) -> Vec<String> {
    each(&project.json(&["note", "list"])["notes"], "text")
}

#[test]
fn fault_05_identity_is_neither_name_nor_path_nor_remote() {
    let world = Project::folder();
    let [work, home] = ["work/app", "private/app"].map(|name| world.init(name, &[]));
    for project in [&work, &home] {
        project.git(&["remote", "add", "origin", "git@github.com:acme/app.git"]);
        project.commit("Add the cart", &[("cart.py", CART)]);
    }
    work.note("At work", &["--at", "cart.py"]);
    assert!(notes(&home).is_empty());

    work.git(&["remote", "set-url", "origin", "git@github.com:other/name.git"]);
    let moved = world.at("moved");
    std::fs::rename(&work.root, &moved.root).unwrap();
    assert_eq!(notes(&moved), ["At work"]);
    assert_eq!(each(&moved.json(&["repos"])["repos"], "name"), ["moved", "app"]);

    Run::of(world.command("cp").arg("-r").args([&moved.root, &world.at("copy").root]), b"").ok();
    assert!(notes(&world.at("copy")).is_empty(), "a copy is a repository of its own");
    assert_eq!(notes(&moved), ["At work"]);
}

#[test]
fn a_fresh_clone_is_offered_the_notes_of_a_deleted_one() {
    let origin = Project::with_cart();
    let old = origin.cloned("old", &[]);
    old.note("From before", &["--at", "cart.py"]);
    let id = old.json(&["sync"])["id"].as_str().unwrap().to_owned();
    let new = origin.cloned("new", &[]);
    new.note("From after", &["--at", "cart.py"]);
    assert_has(&new.error(&["add", "--reattach", &id]), &["is still at"]);

    std::fs::remove_dir_all(&old.root).unwrap();
    assert_has(&new.run(&["sync"]).stderr, &[&format!("postil add --reattach {id}")]);
    assert_eq!(notes(&new), ["From after"]);
    new.json(&["add", "--reattach", &id]);
    assert_eq!(notes(&new).len(), 2);
}

#[test]
fn a_fresh_clone_in_the_same_place_has_the_notes_and_another_project_there_has_not() {
    let origin = Project::with_cart();
    let work = origin.cloned("work", &[]);
    work.note("From before", &["--at", "cart.py"]);
    std::fs::remove_dir_all(&work.root).unwrap();
    let work = origin.cloned("work", &[]);
    work.hook(&work.payload("session_start-compact"));
    assert_eq!(notes(&work), ["From before"]);

    // The hook's background job may still be at work there.
    eventually("the folder goes", || std::fs::remove_dir_all(&work.root).is_ok());
    let other = origin.init("work", &[]);
    other.commit("Something else", &[("a.py", "A = 1\n")]);
    assert!(notes(&other).is_empty());
    assert_eq!(other.run(&["note", "list"]).stderr, "");
}

#[test]
fn where_a_backup_was_used_first_the_way_back_is_told_until_it_is_taken() {
    let p = Project::with_cart();
    p.note("Precious", &["--at", "cart.py"]);
    let id = p.json(&["sync"])["id"].as_str().unwrap().to_owned();
    let (moved, backup) = (p.at("moved"), p.at("backup"));
    std::fs::rename(&p.root, &moved.root).unwrap();
    Run::of(moved.command("cp").arg("-r").args([&moved.root, &backup.root]), b"").ok();
    assert_eq!(notes(&backup), ["Precious"]);
    let step = format!("postil add --reattach {id}");
    for _ in 0..2 {
        assert_has(&moved.run(&["note", "list"]).stderr, &[&step]);
    }
    assert_has(&moved.run(&["doctor"]).stdout.split_whitespace().collect::<Vec<_>>().join(" "), &[&step]);
    moved.json(&["add", "--reattach", &id]);
    assert_eq!(
        (notes(&moved), moved.run(&["note", "list"]).stderr),
        (vec!["Precious".into()], String::new())
    );
}

#[test]
fn fault_09_worktrees_share_memory_and_a_submodule_does_not() {
    let main = Project::with_cart();
    main.note("Shared by worktrees", &["--at", "cart.py#total"]);
    main.git(&["worktree", "add", "-q", "--detach", ".claude/worktrees/x"]);
    let linked = main.at("app/.claude/worktrees/x");
    linked.edit("cart.py", "item.count", "item.quantity");
    linked.commit("Only in the worktree: fix the count\n\nIt has its own HEAD and files.", &[]);
    // The session's folder is the main checkout; the edited file decides.
    let card = main.hook(&main.edit_payload(".claude/worktrees/x/cart.py", "quantity", "units"));
    assert_has(&card, &["Shared by worktrees", "stale", "Only in the worktree"]);
    assert_eq!(each(&main.json(&["why", "cart.py:2"])["commits"], "subject"), ["Add the cart"]);
    assert_eq!(main.json(&["sync"])["commits"], 2);

    let library = main.init("library", &[]);
    library.commit("In the library: fix the count\n\nIt is a separate project.", &[("cart.py", CART)]);
    main.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib"]);
    assert!(notes(&main.at("app/lib")).is_empty());
    assert_has(&main.hook(&main.edit_payload("lib/cart.py", "count", "units")), &["In the library"]);
    assert_has(&main.text(&["why", "lib/cart.py:2"]), &["In the library"]);

    let bare = library.cloned("bare.git", &["--bare"]);
    for name in ["../one", "../two"] {
        bare.git(&["worktree", "add", "-q", "--detach", name]);
    }
    bare.at("one").note("In a bare repository's worktree", &["--at", "cart.py"]);
    assert_eq!(notes(&bare.at("two")).len(), 1);
}

#[test]
fn registering_can_be_left_to_the_user() {
    let p = Project::with_cart().with("POSTIL_AUTO_ADD", "0");
    assert_has(&p.error(&["why", "cart.py:1"]), &["is not registered", "postil add"]);
    assert!(!p.path(".git/postil").exists());
    p.json(&["add"]);
    p.json(&["why", "cart.py:1"]);
    assert_eq!(p.data().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_journal_from_a_newer_version_is_refused_untouched() {
    let p = Project::with_cart();
    p.json(&["sync"]);
    let journal = p.data().join("journal.db");
    rusqlite::Connection::open(&journal).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&journal).unwrap();
    assert_has(&p.error(&["note", "list"]), &["newer Postil"]);
    assert_eq!(std::fs::read(&journal).unwrap(), before);
}
