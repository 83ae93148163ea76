//! `workspace/executeCommand`. The first argument is always a file or folder, which chooses the repository.

mod arguments;
mod history;
mod notes;

use std::path::PathBuf;
use std::sync::Arc;

use postil_engine::{Filter, Impact, ImpactRequest, Repo, Result, Search, Status, Subject, SyncMode};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Command, Url};

use self::arguments::Arguments;
use crate::reports::Report;
use crate::session::Session;
use crate::{drafts, reports};

macro_rules! names {
    ($($constant:ident = $name:literal,)+) => {
        $(pub(crate) const $constant: &str = $name;)+
        pub(crate) const ALL: &[&str] = &[$($name),+];
    };
}

names! {
    OPEN = "postil.open",
    ADD_NOTE = "postil.addNote",
    EDIT_NOTE = "postil.editNote",
    CONFIRM_NOTE = "postil.confirmNote",
    SHARE_NOTE = "postil.shareNote",
    APPROVE_NOTE = "postil.approveNote",
    REJECT_NOTE = "postil.rejectNote",
    REMOVE_NOTE = "postil.removeNote",
    RESTORE_NOTE = "postil.restoreNote",
    ATTACH_NOTE = "postil.attachNote",
    SHOW_HISTORY = "postil.showHistory",
    SHOW_COMMIT = "postil.showCommit",
    SHOW_IMPACT = "postil.showImpact",
    NOTES = "postil.notes",
    REVIEW = "postil.review",
    IMPACT = "postil.impact",
    CHECK = "postil.check",
    WHY = "postil.why",
    TIMELINE = "postil.timeline",
    BLAME = "postil.blame",
    CHANGE = "postil.change",
    READ = "postil.read",
    BRANCH = "postil.branch",
    SEARCH = "postil.search",
    STATUS = "postil.status",
}

pub(crate) fn command(
    title: String,
    name: &str,
    uri: &Url,
    rest: impl IntoIterator<Item = Value>,
) -> Command {
    Command::new(title, name.into(), Some([json!(uri)].into_iter().chain(rest).collect()))
}

pub(crate) async fn run(session: &Arc<Session>, name: String, arguments: &[Value]) -> Result<Value> {
    let arguments = Arguments::read(session, arguments)?;
    let file = arguments.place.file.clone();
    crate::queue::note_use(session, &file);
    match (name.as_str(), arguments.texts.len()) {
        (OPEN, _) => session.show(&file, None),
        (ADD_NOTE, 0) => {
            let begin = move |repo: &mut Repo| Ok((notes::draft(repo, &arguments)?, repo.scratch_folder()));
            let (draft, folder) = session.demand(file.clone(), begin).await?;
            drafts::begin(session, file, draft, &folder).await?;
        }
        (EDIT_NOTE, 1) => {
            let note = session.demand(file, move |repo| repo.notes().show(&arguments.texts[0])).await?;
            session.show(&note.file, None);
        }
        (SHOW_HISTORY | SHOW_COMMIT | SHOW_IMPACT, _) => {
            let write = move |repo: &mut Repo| {
                let report = report(repo, &name, &arguments)?;
                Ok((report.write(&repo.scratch_folder())?, report.line))
            };
            let (file, line) = session.demand(file, write).await?;
            session.show(&file, Some(line));
        }
        (NOTES | REVIEW | IMPACT | CHECK | WHY | TIMELINE | BLAME | CHANGE | READ | BRANCH | SEARCH, _) => {
            let answer = session.demand(file, move |repo| answer(repo, &name, &arguments)).await?;
            for note in answer["notes"].as_array().into_iter().flatten() {
                notes::remember_seen(session, note);
            }
            return Ok(answer);
        }
        (STATUS, _) => return status(session, file).await,
        _ => return notes::change(session, name, arguments).await,
    }
    Ok(Value::Null)
}

fn answer(repo: &Repo, name: &str, arguments: &Arguments) -> Result<Value> {
    let file = &arguments.place.file;
    let mut value = match name {
        NOTES if file.is_dir() => {
            let at = Some(arguments.target(repo)?);
            let active = Filter { at, statuses: vec![Status::Active], ..Filter::default() };
            json!({"notes": repo.notes().list(&active)?})
        }
        NOTES => json!({"notes": repo.notes().in_file(&repo.path_of(file)?, false)?}),
        REVIEW => json!({"notes": repo.notes().queue()?}),
        IMPACT => json!(impact(repo, arguments)?),
        CHECK => json!(repo.check(&Subject::Uncommitted)?),
        WHY => json!(arguments.ask(repo, Repo::why)?),
        TIMELINE => history::timeline(repo, arguments)?,
        BLAME => history::blame(repo, arguments)?,
        CHANGE => history::change(repo, arguments)?,
        READ => history::read(repo, arguments)?,
        BRANCH => history::branch(repo, arguments)?,
        _ => {
            let query = arguments.text("a query")?.into();
            let search = Search { query, limit: 30, with_last_commits: true, ..Search::default() };
            json!(repo.notes().search(&search, SyncMode::Background, &|_, _, _| {})?)
        }
    };
    value["root"] = repo.root().to_string_lossy().into();
    Ok(value)
}

fn impact(repo: &Repo, arguments: &Arguments) -> Result<Impact> {
    let code = repo.code(SyncMode::Background, &|_, _, _| {})?;
    let target = (!arguments.place.file.is_dir()).then(|| arguments.target(repo)).transpose()?;
    code.impact(&ImpactRequest { targets: target.into_iter().collect(), ..ImpactRequest::default() })
}

fn report(repo: &Repo, name: &str, arguments: &Arguments) -> Result<Report> {
    match name {
        SHOW_HISTORY => Ok(reports::history(&arguments.ask(repo, Repo::why)?)),
        SHOW_IMPACT => Ok(reports::impact(&impact(repo, arguments)?)),
        _ => {
            let numbers: Vec<String> =
                arguments.texts.iter().filter(|own| own.starts_with(['#', '!'])).cloned().collect();
            match repo.show(&numbers, &[], 0)?.pull_requests.first() {
                Some(pull) => Ok(reports::pull(pull)),
                None => Ok(reports::commit(&history::comparison(repo, arguments)?)),
            }
        }
    }
}

async fn status(session: &Session, file: PathBuf) -> Result<Value> {
    let facts = |repo: &mut Repo| {
        Ok((
            Some(repo.root().to_string_lossy().into_owned()),
            repo.head_id().is_none() || repo.is_up_to_date()?,
            repo.notes().pending_ids().len(),
        ))
    };
    let (root, indexed, pending) = session
        .demand(file, facts)
        .await
        .or_else(|error| if error.is_no_repository() { Ok((None, false, 0)) } else { Err(error) })?;
    Ok(
        json!({"root": root, "version": env!("CARGO_PKG_VERSION"), "indexed": indexed, "pending": pending, "mcp": session.mcp}),
    )
}
