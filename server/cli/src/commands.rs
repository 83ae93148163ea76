mod check;
mod config;
pub(crate) mod doctor;
mod editor;
mod forge;
mod history;
mod ingest;
pub(crate) mod install;
mod note;
mod project;
mod repos;
mod review;
mod search;
mod sessions;
mod update;
mod watch;
mod wrapup;

use std::path::PathBuf;

use postil_agents::Action;
use postil_engine::{Caller, Error, Repo, Result, SyncMode};
use serde_json::json;

use crate::app::App;
use crate::args::{Cli, Command, TopicCommand};
use crate::{environment, hook, render, terminal};

/// False for a blocking finding, a failed test or a failed `doctor`.
pub(crate) fn run(cli: Cli) -> Result<bool> {
    let sync_mode = if cli.no_wait { SyncMode::Quick } else { SyncMode::Full };
    let app = App {
        engine: environment::engine()?,
        folder: starting_folder(cli.folder)?,
        json: cli.json,
        sync_mode,
    };
    let server_failed = |error: std::io::Error| Error::request(format!("the server stopped: {error}"));
    if matches!(cli.command, Command::Mcp | Command::Lsp { .. }) && !doctor::probe::answer(&app.engine) {
        install::refresh(&app.engine);
    }
    let done = match cli.command {
        Command::Unpack => return ingest::unpack(),
        Command::Doctor => return doctor::run(&app),
        Command::Check(args) => return check::run(&app, &args),
        Command::Wrapup { no_tests, stop_servers, timeout } => {
            return wrapup::run(&app, !no_tests, stop_servers, timeout);
        }
        Command::Why { target, all, rev } => history::why(&app, &target, rev.as_deref(), all),
        Command::Blame { file, lines, rev } => history::blame(&app, file, lines.as_deref(), rev.as_deref()),
        Command::Show { revisions, path, lines } => {
            let paths = |repo: &Repo| path.iter().map(|path| repo.path_of(path)).collect::<Result<Vec<_>>>();
            app.emit(&app.ask_repo(None, |repo| repo.show(&revisions, &paths(repo)?, lines))?, render::shown)
        }
        Command::Context(args) => project::context(&app, &args),
        Command::Impact(args) => project::impact(&app, &args),
        Command::Graph(args) => project::graph(&app, &args),
        Command::Recent { limit, since } => {
            app.emit(&app.ask_repo(None, |repo| repo.recent(limit, since.as_deref()))?, render::recent)
        }
        Command::Forge(command) => forge::run(&app, command),
        Command::Session(command) => sessions::run(&app, &command),
        Command::Correction(command) => sessions::correction(&app, &command),
        Command::Share(command) => sessions::share(&app, &command),
        Command::Note(command) => note::run(&app, command),
        Command::Review { approve, reject } => review::run(&app, &approve, &reject),
        Command::Topic(TopicCommand::List) => {
            let topics = app.ask_with(SyncMode::Never, None, |notes| Ok(notes.topics()))?;
            app.emit(&json!({"topics": topics}), |_| render::topics(&topics))
        }
        Command::Topic(TopicCommand::Compact { topic, dry_run }) => {
            let notes =
                app.ask_with(SyncMode::Never, None, |notes| notes.compact(topic.as_deref(), dry_run))?;
            app.emit(&json!({"notes": notes, "dry_run": dry_run}), |_| {
                render::swept(&notes, if dry_run { "Would move" } else { "Moved" }, " to history")
            })
        }
        Command::Gc { dry_run } => {
            let notes = app.ask(None, |notes| notes.archive_faded(dry_run))?;
            app.emit(&json!({"archived": notes, "dry_run": dry_run}), |_| {
                render::swept(&notes, if dry_run { "Would archive" } else { "Archived" }, "")
            })
        }
        Command::Search(args) => search::run(&app, args),
        Command::Overview => app.emit(&app.ask_code(None, |_, code| code.overview())?, render::overview),
        Command::Sync { deep, background } => repos::sync(&app, deep, background),
        Command::Scan { path } => repos::scan(&app, &path),
        Command::Remove { repo } => repos::remove(&app, &repo),
        Command::Add { path, reattach } => repos::add(&app, &path, reattach.as_deref()),
        Command::Repos => repos::list(&app),
        Command::Install(args) => install::run(&app, &args, Action::Install),
        Command::Uninstall(args) => install::run(&app, &args, Action::Uninstall),
        Command::Refresh => {
            install::refresh(&app.engine);
            Ok(())
        }
        Command::Config(command) => config::run(&app, &command),
        Command::Ingest(args) => ingest::run(&app, &args),
        Command::Prepare { file } => {
            let prepared =
                app.engine.open(&file, Caller::Person).and_then(|repo| repo.prepare_for_hooks(&file));
            prepared.inspect_err(|error| app.engine.data().log_fault("prepare", &error.explain()))
        }
        Command::Watch => watch::run(&app),
        Command::Update { check, dry_run } => update::run(&app, check, dry_run),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::described(), "postil", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))
        }
        Command::Lsp { mcp, port, .. } => {
            // A second window finds the port taken, and still needs its language server.
            let cohost = || postil_mcp::cohost(app.engine.clone(), app.folder, port.unwrap_or(0));
            let endpoint = mcp
                .then(cohost)
                .and_then(|started| started.map_err(|error| terminal::warn(vec![error.explain()])).ok());
            return postil_lsp::serve(app.engine, json!(endpoint)).map_err(server_failed);
        }
        Command::Mcp => postil_mcp::serve(app.engine, app.folder).map_err(server_failed),
        Command::Hook { client } => {
            hook::run(&[client]);
            Ok(())
        }
    };
    done.map(|()| true)
}

fn starting_folder(chosen: Option<PathBuf>) -> Result<PathBuf> {
    let folder = chosen.unwrap_or_else(|| ".".into());
    let absolute = std::path::absolute(&folder).ok().filter(|folder| folder.is_dir());
    absolute.ok_or_else(|| Error::request(format!("there is no folder {}", folder.display())))
}
