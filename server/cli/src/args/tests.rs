use std::fmt::Write;

use super::Cli;
use super::examples::EXAMPLES;
use super::groups::GROUPS;

#[test]
fn every_example_is_a_valid_command() {
    for example in EXAMPLES {
        let words = shlex::split(&format!("postil {example}")).unwrap();
        assert!(Cli::described().try_get_matches_from(words).is_ok(), "{example}");
    }
}

#[test]
fn help_has_each_command_in_one_group() {
    let command = Cli::described();
    let mut shown: Vec<&str> =
        command.get_subcommands().filter(|inner| !inner.is_hide_set()).map(clap::Command::get_name).collect();
    let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
    shown.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(grouped, shown);
}

fn describe(command: &clap::Command, name: &str, page: &mut String) {
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        let name = format!("{name} {}", inner.get_name());
        if inner.has_subcommands() {
            describe(inner, &name, page);
        } else {
            let help = inner
                .clone()
                .bin_name(&name)
                .disable_help_flag(true)
                .term_width(100)
                .render_help()
                .to_string();
            writeln!(
                page,
                "\n## {name}\n\n```text\n{}\n```",
                help.lines().map(str::trim_end).collect::<Vec<_>>().join("\n").trim()
            )
            .unwrap();
        }
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut page = "# Commands\n\nGenerated from the program's help by `UPDATE_DOCS=1 cargo test command_reference`.\n\n\
        Every command takes `-C DIR` (work as if started there), `--json` (print one JSON object) and\n\
        `--no-wait` (answer from what is indexed so far). It exits with 0 for success, 1 for a blocking\n\
        finding, a failed test or a failed `doctor`, and 2 for an error.\n"
        .to_owned();
    describe(&Cli::described(), "postil", &mut page);
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(file, &page).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == page, "run UPDATE_DOCS=1 cargo test command_reference");
}
