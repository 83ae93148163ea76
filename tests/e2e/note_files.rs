//! Note files as people write and save them.

use serde_json::Value;

use crate::support::{Project, assert_has, assert_lacks, each};

const NOTE: &str =
    "---\nkind: lesson\ncreated: 2024-03-15\nanchors:\n  - at: cart.py#total\n---\nCafé totals\n";

fn listed(project: &Project) -> Value {
    project.json(&["note", "list"])["notes"].clone()
}

#[test]
fn however_a_note_is_saved_it_reads_the_same() {
    let p = Project::with_cart();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{NOTE}").encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>()
    };
    for saved in [
        format!("\u{feff}{}", NOTE.replace('\n', "\r\n")).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        NOTE.chars().map(|c| c as u8).collect(),
        b"---\nKIND: Lesson\nDate: March 15, 2024\nAnchors: .\\cart.py#total\n---\n\nCaf\xC3\xA9 totals"
            .to_vec(),
    ] {
        p.write(".postil/notes/Mine.MD", &saved);
        let note = &listed(&p)[0];
        let read = [
            &note["kind"],
            &note["text"],
            &note["created"],
            &note["anchors"][0]["symbol"],
            &note["anchors"][0]["state"],
        ];
        assert_eq!(read, ["lesson", "Café totals", "2024-03-15T00:00:00Z", "total", "fresh"]);
        assert_eq!(std::fs::read(p.path(".postil/notes/Mine.MD")).unwrap(), saved);
    }
}

#[test]
fn files_added_copied_edited_and_deleted_by_hand_are_picked_up() {
    let p = Project::with_cart();
    let file = p.shown(&p.note("First", &["--at", "cart.py"]))["file"].as_str().unwrap().to_owned();
    p.write(file.replace("first", "copy").replace(".md", " copy.md"), p.read(&file).replace("First", "Copy"));
    p.write(".postil/notes/plain.md", "Just words");
    p.edit(&file, "First", "Edited");
    let texts = |ids: Vec<String>| {
        ids.iter()
            .map(|id| p.shown(id)["text"].as_str().unwrap().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(texts(each(&listed(&p), "id")), ["Copy", "Edited", "Just words"].map(String::from).into());
    std::fs::remove_file(file).unwrap();
    assert_eq!(each(&listed(&p), "id").len(), 2);
}

#[test]
fn a_broken_file_is_named_with_its_line_and_the_rest_work() {
    let p = Project::with_cart();
    p.write(".postil/notes/good.md", NOTE);
    p.write(".postil/notes/bad.md", "---\nid: a\nkind: wisdom\n---\nText\n");
    std::os::unix::fs::symlink(p.path("cart.py"), p.path(".postil/notes/link.md")).unwrap();
    let run = p.run(&["why", "cart.py:2"]);
    assert_has(&run.stderr, &["bad.md:3: unknown kind `wisdom`"]);
    assert_has(&run.ok(), &["Café totals"]);
    assert_eq!(each(&listed(&p), "text"), ["Café totals"]);
}

#[test]
fn an_anchor_typed_by_hand_goes_stale_for_everyone_and_confirming_keeps_what_was_typed() {
    let p = Project::with_cart();
    p.commit(
        "Note it",
        &[(".postil/notes/mine.md", &NOTE.replace("kind:", "# reviewed\nowner: billing\nkind:"))],
    );
    p.edit("cart.py", "count", "units");
    p.commit("Change it", &[]);
    let teammate = p.teammate("teammate");
    let note = &listed(&teammate)[0];
    assert_eq!([&note["id"], &note["anchors"][0]["state"]], [&listed(&p)[0]["id"], &Value::from("stale")]);
    assert_eq!(p.json(&["note", "confirm", note["id"].as_str().unwrap()])["anchors"][0]["state"], "fresh");
    assert_lacks(&p.read(".postil/notes/mine.md"), &["fingerprint:"]);
    p.json(&["note", "edit", note["id"].as_str().unwrap(), "--tag", "money"]);
    assert_has(
        &p.read(".postil/notes/mine.md"),
        &["# reviewed\nowner: billing\nkind: lesson\ncreated: 2024-03-15\n", "fingerprint:"],
    );

    p.write(".postil/notes/mine.md", NOTE.replace("total", "shipping"));
    assert_eq!(listed(&p)[0]["anchors"][0]["state"], "fresh");
    p.edit("cart.py", "grams", "ounces");
    assert_eq!(
        listed(&p)[0]["anchors"][0]["state"],
        "stale",
        "an uncommitted note counts from when it was first seen"
    );
}

#[test]
fn a_notes_folder_that_links_out_of_the_repository_is_neither_read_nor_written() {
    let p = Project::with_cart();
    p.write(p.home().join("notes/diary.md"), "Private");
    std::os::unix::fs::symlink(p.home(), p.path(".postil")).unwrap();
    assert!(each(&listed(&p), "text").is_empty());
    assert_has(&p.error(&["note", "add", "x", "--shared"]), &["no link out of it"]);
}
