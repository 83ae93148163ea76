//! The binary, driven as its users drive it, against real git. A test named `fault_…` covers a kind of
//! fault that tools like this one have shipped. Those for Unix alone need its links, modes, pipes or shell.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]
#![expect(clippy::disallowed_methods, reason = "tests start programs")]

mod anchors;
mod brief;
mod capture;
mod card;
mod check;
mod clients;
#[cfg(unix)]
mod cohost;
mod context;
mod corrections;
mod decision_records;
mod decisions;
mod dialects;
mod doctor;
mod fuzz;
mod git_hooks;
mod git_setups;
mod graph;
mod guards;
mod guards_hold;
mod hook;
mod hostile_text;
#[cfg(unix)]
mod identity;
mod impact;
mod impact_by_symbol;
mod ingest;
#[cfg(unix)]
mod install;
mod journal;
#[cfg(unix)]
mod kept_words;
#[cfg(unix)]
mod locks;
#[cfg(unix)]
mod logging;
mod lsp;
mod lsp_actions;
mod lsp_findings;
mod lsp_history;
mod mcp;
#[cfg(unix)]
mod mishaps;
#[cfg(unix)]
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
#[cfg(unix)]
mod share;
mod shell_guards;
mod show;
mod support;
#[cfg(unix)]
mod sync;
mod terminal;
#[cfg(unix)]
mod upkeep;
mod why;
#[cfg(unix)]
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
