//! The journal's format versions, each from a file that a binary of that version wrote.

use rusqlite::Connection;

use crate::support::{Project, assert_has, each, fixture};

const NEWEST: u32 = 4;

fn with_journal(version: u32) -> Project {
    let p = Project::folder();
    p.write(p.data().join("journal.db"), std::fs::read(fixture(&format!("journal/{version}.db"))).unwrap());
    p
}

fn version(project: &Project) -> u32 {
    Connection::open(project.data().join("journal.db"))
        .unwrap()
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .unwrap()
}

#[test]
fn fault_11_each_format_opens_whole_from_several_processes_at_once() {
    for stored in 1..=NEWEST {
        let p = with_journal(stored);
        assert_eq!(version(&p), stored);
        std::thread::scope(|scope| {
            (0..4).for_each(|_| {
                drop(scope.spawn(|| assert_eq!(each(&p.json(&["repos"])["repos"], "name"), ["shop"])))
            })
        });
        assert_eq!(version(&p), NEWEST, "a new format needs its own stored file");
        let count = |table: &str| {
            Connection::open(p.data().join("journal.db"))
                .unwrap()
                .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, i64>(0))
                .unwrap()
        };
        assert_eq!([count("note_use"), count("shown").min(1)], [1, 1]);
    }
}

#[test]
fn a_stored_story_is_found_again_by_its_lines() {
    let p = with_journal(2);
    let id = p.json(&["repos"])["repos"][0]["id"].as_str().unwrap().to_owned();
    let shop = p.init("shop", &[]);
    shop.write(".git/postil/id", id);
    shop.commit("Add the cart", &[("cart.py", "def total(items):\n    return sum(items)\n")]);
    shop.commit("Round", &[("cart.py", "def total(items):\n    return round(sum(items), 2)\n")]);
    let commit = &shop.json(&["show", "HEAD"])["commits"][0];
    assert_eq!(
        [each(&commit["prompts"], "text"), each(&commit["checks"], "command")].concat(),
        ["Round the cart total and commit.", "pytest"]
    );
}

#[test]
fn a_stored_correction_is_found_again_by_its_lines() {
    let p = with_journal(4);
    let id = p.json(&["repos"])["repos"][0]["id"].as_str().unwrap().to_owned();
    let shop = p.init("shop", &[]);
    shop.write(".git/postil/id", id);
    shop.commit("Add the cart", &[("cart.py", "def total(items):\n    return sum(items)\n")]);
    shop.edit("cart.py", "sum(items)", "round(sum(items), 2)");
    assert_has(&shop.text(&["check"]), &["brings back", "cart.py#total", "already in cents"]);
}

#[test]
fn fault_11_an_interrupted_migration_and_a_newer_format_change_nothing() {
    let p = with_journal(1);
    let journal = || Connection::open(p.data().join("journal.db")).unwrap();
    // The migration's last statement now fails, after all the others have run.
    journal().execute_batch("CREATE TABLE held (x)").unwrap();
    assert_has(&p.error(&["repos"]), &["journal.db"]);
    assert_eq!((version(&p), journal().prepare("SELECT * FROM sessions").is_ok()), (1, false));
    journal().execute_batch("DROP TABLE held").unwrap();
    p.json(&["repos"]);

    journal().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(p.data().join("journal.db")).unwrap();
    assert_has(&p.error(&["search", "anything"]), &["update Postil"]);
    assert_eq!(std::fs::read(p.data().join("journal.db")).unwrap(), before);
}
