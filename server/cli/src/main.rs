//! The `postil` binary: arguments, settings and terminal output around the engine.

mod allocator;
mod app;
mod args;
mod commands;
mod environment;
mod hook;
mod logging;
mod package;
mod programs;
mod render;
mod terminal;

use std::process::ExitCode;

use args::Command;

fn main() -> ExitCode {
    // Before clap, whose exit status for a usage error is the one that blocks an agent's edit.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|word| word == "hook") && !words.iter().any(|word| word == "--help") {
        allocator::favour_speed();
        return hook::run(&words[1..]).into();
    }
    let cli = args::Cli::read();
    if let Err(error) = logging::start() {
        terminal::warn(vec![error.explain()]);
    }
    match cli.command {
        Command::Lsp { .. } | Command::Mcp | Command::Watch => allocator::return_freed_memory(),
        _ => allocator::favour_speed(),
    }
    match commands::run(cli) {
        Ok(is_fine) => u8::from(!is_fine).into(),
        Err(error) => {
            terminal::report_error(&error);
            ExitCode::from(2)
        }
    }
}
