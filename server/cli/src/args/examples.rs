//! The examples at the end of each command's help.

use clap::Command;

/// Each starts with the words that name its command.
pub(super) const EXAMPLES: &[&str] = &[
    "why src/app.py:42",
    "why 'src/app.py#Server.start'",
    "why src/app.py:17 --rev v1.0",
    "blame src/app.py -L 10,40",
    "search retry on lock",
    "search 'rate limit' --kind commit --author me --since '3 months ago'",
    "show HEAD~3 --path src/app.py",
    "show '#123'",
    "context --budget 800",
    "context src/billing/",
    "impact",
    "impact src/app.py --intent 'add a timeout'",
    "check --staged",
    "check --base origin/main --format sarif",
    "wrapup --no-tests",
    "graph src/billing/",
    "recent --since yesterday",
    "note add 'Amounts are in cents' --at 'src/cart.py#total' --kind constraint --shared",
    "note add 'Buffer before parsing' --at src/ --kind lesson --guard 'json.loads($CHUNK)'",
    "note list --at src/cart.py",
    "review --approve 7k2m9x4q",
    "forge fetch",
    "forge fetch --kind gitea --url https://git.example.com",
    "session list",
    "session import --dry-run",
    "correction list",
    "correction promote 7k2m9x4q --text 'Only the client sets a timeout'",
    "ingest docs/design/ --dry-run",
    "ingest --sessions --notes",
    "scan ~/code",
    "install",
    "install claude-code --hooks --skills",
    "install cursor --project --dry-run",
    "uninstall codex --hooks",
    "config get session.capture",
    "config set code.exclude 'generated/,*.pb.go' --project",
    "update --check",
    "completions zsh",
];

pub(super) fn add_to(command: Command) -> Command {
    command.mut_subcommands(|inner| below(inner, ""))
}

fn below(command: Command, outer: &str) -> Command {
    let name = format!("{outer}{} ", command.get_name());
    let own = EXAMPLES.iter().filter(|example| format!("{example} ").starts_with(&name));
    let examples: String = own.map(|example| format!("\n  postil {example}")).collect();
    let command = command.mut_subcommands(|inner| below(inner, &name));
    if examples.is_empty() {
        return command;
    }
    let earlier = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
    command.after_help(format!("{earlier}Examples:{examples}"))
}
