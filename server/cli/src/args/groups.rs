//! The commands in `--help`, by what they are for. clap has headings only for flags.

use clap::Command;

pub(super) const GROUPS: &[(&str, &[&str])] = &[
    ("Ask why", &["why", "blame", "show", "search", "context", "recent", "overview", "graph"]),
    ("Review a change", &["impact", "check", "wrapup"]),
    ("Keep notes", &["note", "review", "topic", "ingest", "gc"]),
    ("Learn from agents and forges", &["session", "correction", "share", "forge"]),
    ("Index repositories", &["sync", "add", "scan", "repos", "remove", "watch"]),
    ("Set up", &["install", "uninstall", "doctor", "config", "update", "completions"]),
    ("Serve editors and agents", &["lsp", "mcp", "hook"]),
];

pub(super) fn add_to(command: Command) -> Command {
    let heading = command.get_styles().get_header();
    let group = |(title, names): &(&str, &[&str])| {
        let line = |name: &&str| {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            format!("  {name:<12} {}\n", about.map(ToString::to_string).unwrap_or_default())
        };
        format!("{heading}{title}:{heading:#}\n{}\n", names.iter().map(line).collect::<String>())
    };
    let groups: String = GROUPS.iter().map(group).collect();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}
