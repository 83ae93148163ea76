//! `session`, `correction` and `share`.

use std::path::PathBuf;

use postil_engine::{Imported, Repo, Result, text};
use serde_json::json;

use crate::app::App;
use crate::args::{CorrectionCommand, SessionCommand, ShareCommand};
use crate::{environment, render, terminal};

/// The transcripts of the sessions that worked in this repository.
pub(crate) fn transcripts(app: &App, repo: &Repo) -> Result<Vec<PathBuf>> {
    Ok(postil_agents::past_transcripts(&environment::site(&app.engine)?, repo.root()))
}

pub(crate) fn import(app: &App, is_dry_run: bool) -> Result<Imported> {
    app.ask_repo(None, |repo| {
        let (files, mut faults) = (transcripts(app, repo)?, Vec::new());
        let imported = terminal::with_progress(|progress| {
            let read = |(done, file): (usize, &PathBuf)| {
                progress("Reading transcripts", done, files.len());
                postil_agents::read_past_session(file).map_err(|error| faults.push(error.explain())).ok()
            };
            repo.import_sessions(&mut files.iter().enumerate().filter_map(read), is_dry_run)
        });
        terminal::warn(faults);
        imported
    })
}

pub(crate) fn run(app: &App, command: &SessionCommand) -> Result<()> {
    match command {
        SessionCommand::List { limit } => {
            let sessions = app.ask(None, |notes| notes.sessions(*limit))?;
            app.emit(&json!({"sessions": sessions}), |_| render::sessions(&sessions))
        }
        SessionCommand::Show { id } => app.emit(&app.ask(None, |notes| notes.session(id))?, render::session),
        SessionCommand::Import { dry_run } => app.emit(&import(app, *dry_run)?, render::imported),
        SessionCommand::Forget { id } => {
            app.emit(&app.ask(None, |notes| notes.forget_session(id))?, |gone| {
                let shared = if gone.commits > 0 {
                    " If you shared it, `postil share push` takes it off the remote."
                } else {
                    ""
                };
                format!("Forgot session {}.{shared}\n", terminal::plain(&gone.id))
            })
        }
    }
}

pub(crate) fn correction(app: &App, command: &CorrectionCommand) -> Result<()> {
    match command {
        CorrectionCommand::List => {
            let corrections = app.ask_repo(None, |repo| repo.corrections())?;
            app.emit(&json!({"corrections": corrections}), |_| render::corrections(&corrections))
        }
        CorrectionCommand::Promote { id, kind, text } => app.emit(
            &app.ask_repo(None, |repo| repo.promote_correction(id, *kind, text.as_deref()))?,
            render::added,
        ),
        CorrectionCommand::Forget { id } => {
            app.emit(&app.ask_repo(None, |repo| repo.forget_correction(id))?, |gone| {
                format!(
                    "Forgot correction {}. Its prompt stays in session {}.\n",
                    gone.id,
                    terminal::plain(&gone.session)
                )
            })
        }
    }
}

pub(crate) fn share(app: &App, command: &ShareCommand) -> Result<()> {
    match command {
        ShareCommand::Pull { remote } => {
            app.emit(&app.ask_repo(None, |repo| repo.pull(remote.as_deref()))?, |pulled| {
                match pulled.commits {
                    0 => "Nothing new.\n".into(),
                    count => format!("Got the reasons behind {}.\n", text::count(count, "commit")),
                }
            })
        }
        ShareCommand::Push { remote, dry_run, yes } => {
            let outgoing = app.ask_repo(None, |repo| repo.outgoing(remote.as_deref()))?;
            if app.json {
                terminal::remark(&render::outgoing(&outgoing))
            } else {
                terminal::print(&render::outgoing(&outgoing))?
            }
            let is_sent = !outgoing.is_empty()
                && !dry_run
                && (*yes || app.json || !terminal::is_interactive() || terminal::confirm("Send it?")?);
            if is_sent {
                app.ask_repo(None, |repo| repo.push(&outgoing))?;
            }
            let mut answer = json!(outgoing);
            answer["sent"] = is_sent.into();
            app.emit(&answer, |_| match (outgoing.is_empty(), is_sent) {
                (true, _) => "Nothing to share.\n".into(),
                (_, true) => "Sent.\n".into(),
                (_, false) => "Nothing was sent.\n".into(),
            })
        }
    }
}
