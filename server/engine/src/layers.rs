//! Holds the engine to its layers. `docs/architecture.md` says what belongs in each.

use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: [&str; 11] = [
    "base", "worktree", "index", "history", "notes", "models", "sessions", "graph", "search", "answers",
    "api",
];
/// The types that features are handed, each with the one file besides `api.rs` that may give it methods.
const HANDLES: [(&str, &str); 4] = [
    ("Repo", "index/repo.rs"),
    ("CodeIndex", "index/code.rs"),
    ("Notes", "notes.rs"),
    ("Session", "sessions.rs"),
];

/// What is out of place in one file, given by its path below `src`.
fn faults(path: &str, text: &str) -> Vec<String> {
    let layer = path.split(['/', '.']).next().unwrap();
    let Some(own) = LAYERS.iter().position(|known| *known == layer) else {
        return vec![format!("{path} is in no layer")];
    };
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut faults = Vec::new();
    for line in before_tests.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        let mut fault = |what: &str| faults.push(format!("{path} {what}: {line}"));
        // As many `super`s as the path has parts lead to the crate's root too.
        let roots = ["crate::".to_owned(), "super::".repeat(path.split('/').count())];
        for rest in roots.iter().flat_map(|root| line.split(root).skip(1)) {
            match LAYERS
                .iter()
                .position(|used| rest.strip_prefix(used).is_some_and(|rest| rest.starts_with([':', ';'])))
            {
                Some(used) if used > own => fault("uses a layer above its own"),
                Some(_) => {}
                None => fault("must name the layer that it uses"),
            }
        }
        if layer != "index" && path != "base/error.rs" && line.contains("rusqlite") {
            fault("has SQL outside `index`");
        }
        let extended = line
            .strip_prefix("impl")
            .and_then(|rest| rest.split_whitespace().find(|word| !word.starts_with('<')));
        let home =
            HANDLES.iter().find(|(name, _)| extended.and_then(|word| word.split('<').next()) == Some(name));
        if home.is_some_and(|(_, home)| path != *home && layer != "api") {
            fault("adds methods where it should have functions");
        }
    }
    faults
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for file in sources(&root) {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        if path.ends_with(".rs") && !["lib.rs", "fixture.rs", "layers.rs"].contains(&&*path) {
            found.extend(faults(&path, &std::fs::read_to_string(&file).unwrap()));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn each_way_out_of_a_layer_is_noticed() {
    for (path, line) in [
        ("history/lines.rs", "use crate::notes::Note;"),
        ("history/lines.rs", "let hits = crate::search::find_hits();"),
        ("history/lines.rs", "use super::super::graph::Graph;"),
        ("history.rs", "use super::answers::Why;"),
        ("history.rs", "use crate::Note;"),
        ("history.rs", "use rusqlite::Connection;"),
        ("history.rs", "impl Repo {"),
        ("search.rs", "impl<'a> Notes<'a> {"),
        ("helpers.rs", ""),
    ] {
        assert_eq!(faults(path, line).len(), 1, "{path}: {line}");
    }
    assert!(faults("history/lines.rs", "use crate::index::Repo;\nuse super::trace::Reach;").is_empty());
}
