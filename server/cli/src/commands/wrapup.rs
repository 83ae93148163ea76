//! `wrapup`: the only command that runs a project's tests or stops a process.

mod servers;
mod test_runs;

use std::time::Duration;

use postil_engine::{Checked, Result, Subject, text};
use serde::Serialize;

use self::servers::Server;
use self::test_runs::TestRun;
use crate::app::App;
use crate::render;
use crate::terminal::{Style, plain};

#[derive(Serialize)]
struct Wrapup {
    #[serde(flatten)]
    checked: Checked,
    tests: Vec<TestRun>,
    servers: Vec<Server>,
}

/// False if a finding blocks or a test run failed.
pub(crate) fn run(app: &App, runs_tests: bool, stops_servers: bool, timeout: Option<u32>) -> Result<bool> {
    let (checked, root, settings, usual) = app.ask_repo(None, |repo| {
        let settings = repo.settings().wrapup.clone();
        Ok((repo.check(&Subject::Uncommitted)?, repo.root().to_owned(), settings, repo.test_commands()))
    })?;
    let commands = match settings.test_command.trim() {
        _ if !runs_tests => Vec::new(),
        "" => usual,
        own => vec![own.to_owned()],
    };
    let limit = Duration::from_secs(timeout.unwrap_or(settings.timeout_seconds).into());
    let tests =
        commands.into_iter().map(|command| test_runs::run(command, &root, limit)).collect::<Result<_>>()?;
    let wrapup = Wrapup { checked, tests, servers: servers::find(&root, stops_servers) };
    app.emit(&wrapup, |wrapup| describe(wrapup, runs_tests))?;
    Ok(!wrapup.checked.is_blocked() && wrapup.tests.iter().all(|run| run.passed))
}

fn describe(wrapup: &Wrapup, runs_tests: bool) -> String {
    let test = |run: &TestRun| {
        let (verdict, lines) = match (run.passed, run.timed_out) {
            (true, _) => (Style::Green.paint("Passed"), 3),
            (_, true) => (Style::Red.paint("Timed out"), usize::MAX),
            _ => (Style::Red.paint("Failed"), usize::MAX),
        };
        let tail: Vec<&str> = run.output.lines().collect();
        format!(
            "{verdict}: {} ({:.1} s)\n{}",
            plain(&run.command),
            run.seconds,
            render::indented(&tail[tail.len().saturating_sub(lines)..].join("\n"), "    ")
        )
    };
    let none = (runs_tests && wrapup.tests.is_empty())
        .then(|| "No tests found. The setting wrapup.test_command can name them.\n".to_owned());
    let server = |server: &Server| {
        format!(
            "{} {}: {}\n",
            if server.stopped { "Stopped process" } else { "Still running, process" },
            server.pid,
            text::line(&server.command, 100)
        )
    };
    let hint = wrapup
        .servers
        .iter()
        .any(|server| !server.stopped)
        .then(|| Style::Dim.paint("`postil wrapup --no-tests --stop-servers` stops them.") + "\n");
    let servers = wrapup.servers.iter().map(server).chain(hint).collect();
    render::paragraphs(
        [render::checked(&wrapup.checked)]
            .into_iter()
            .chain(wrapup.tests.iter().map(test))
            .chain(none)
            .chain([servers]),
    )
}
