//! The binary, driven as its users drive it, against real git. A test named `fault_…` covers a kind of
//! fault that tools like this one have shipped.
#![expect(clippy::disallowed_methods, reason = "tests start programs")]

mod anchors;
mod brief;
mod capture;
mod card;
mod check;
mod cohost;
mod context;
mod corrections;
mod decision_records;
mod decisions;
mod dialects;
mod doctor;
mod fuzz;
mod graph;
mod guards;
mod guards_hold;
mod hook;
mod hostile_text;
mod identity;
mod impact;
mod impact_by_symbol;
mod ingest;
mod install;
mod journal;
mod kept_words;
mod locks;
mod logging;
mod lsp;
mod lsp_actions;
mod lsp_findings;
mod mcp;
mod mishaps;
mod note_files;
mod notebook;
mod notes;
mod past_sessions;
mod providers;
mod repos;
mod review;
mod reviewer;
mod rewrites;
mod search;
mod search_scope;
mod session_advice;
mod settings;
mod share;
mod shell_guards;
mod show;
mod support;
mod sync;
mod terminal;
mod upkeep;
mod why;
mod wrapup;

#[test]
fn every_test_file_is_linked() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e");
    for entry in std::fs::read_dir(folder).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        assert!(
            name == "main" || include_str!("main.rs").contains(&format!("mod {name};")),
            "{name} is left out"
        );
    }
}
