//! `workspace/executeCommand`. The first argument is always a file or folder, which chooses the repository.

use std::path::PathBuf;
use std::sync::Arc;

use postil_engine::{
    Draft, Error, Filter, ImpactRequest, Note, Notes, Repo, Result, Revision, Search, Status, Subject,
    SyncMode, Target, files,
};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Command, MessageType, Url};

use crate::documents::file_of;
use crate::session::Session;
use crate::{drafts, refresh, reports};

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
    SHOW_HISTORY = "postil.showHistory",
    SHOW_COMMIT = "postil.showCommit",
    SHOW_IMPACT = "postil.showImpact",
    NOTES = "postil.notes",
    REVIEW = "postil.review",
    IMPACT = "postil.impact",
    CHECK = "postil.check",
    WHY = "postil.why",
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

/// After the file, arguments are told apart by their types, so that any may be left out.
#[derive(Clone)]
struct Arguments {
    file: PathBuf,
    lines: Vec<u32>,
    texts: Vec<String>,
    options: Value,
}

impl Arguments {
    fn read(session: &Session, all: &[Value]) -> Result<Self> {
        let typed = all
            .first()
            .and_then(Value::as_str)
            .ok_or_else(|| Error::request("the first argument must be a file or folder"))?;
        let in_workspace = || {
            session
                .engine
                .expand_home(&session.engine.workspace().into_iter().next().unwrap_or_default(), typed)
        };
        let file = match Url::parse(typed).ok().filter(|uri| uri.scheme().len() > 1) {
            Some(uri) => {
                file_of(&uri).ok_or_else(|| Error::request("this buffer is no file; save it first"))?
            }
            None => std::path::absolute(in_workspace())
                .map_err(|error| Error::request(format!("`{typed}` is no path: {error}")))?,
        };
        Ok(Self {
            file,
            lines: all[1..].iter().filter_map(|value| u32::try_from(value.as_u64()?).ok()).collect(),
            texts: all[1..].iter().filter_map(|value| value.as_str().map(str::to_owned)).collect(),
            options: all[1..].iter().find(|value| value.is_object()).cloned().unwrap_or_default(),
        })
    }

    fn text(&self, what: &str) -> Result<&str> {
        self.texts
            .first()
            .map(String::as_str)
            .ok_or_else(|| Error::request(format!("{what} must follow the file")))
    }

    /// The lines themselves, not the symbol around them.
    fn target(&self, repo: &Repo) -> Result<Target> {
        let mut typed = self.file.clone().into_os_string();
        typed.push(
            self.lines
                .first()
                .zip(self.lines.last())
                .map(|(from, to)| format!(":{from}-{to}"))
                .unwrap_or_default(),
        );
        repo.target(&typed)
    }

    fn impact(&self, repo: &Repo) -> Result<postil_engine::Impact> {
        let code = repo.code(SyncMode::Background, &|_, _, _| {})?;
        let targets = (!self.file.is_dir()).then(|| self.target(repo)).transpose()?.into_iter().collect();
        code.impact(&ImpactRequest { targets, ..ImpactRequest::default() })
    }
}

pub(crate) async fn run(session: &Arc<Session>, name: String, arguments: &[Value]) -> Result<Value> {
    let arguments = Arguments::read(session, arguments)?;
    let file = arguments.file.clone();
    match (name.as_str(), arguments.texts.len()) {
        (OPEN, _) => session.show(&file, None),
        (ADD_NOTE, 0) => {
            let (draft, folder) = session
                .demand(file.clone(), move |repo| Ok((draft(repo, &arguments)?, repo.scratch_folder())))
                .await?;
            drafts::begin(session, file, draft, &folder).await?;
        }
        (EDIT_NOTE, 1) => session.show(
            &session.demand(file, move |repo| repo.notes().show(&arguments.texts[0])).await?.file,
            None,
        ),
        (SHOW_HISTORY | SHOW_COMMIT | SHOW_IMPACT, _) => {
            session.show(&session.demand(file, move |repo| report(repo, &name, &arguments)).await?, None)
        }
        (NOTES | REVIEW | IMPACT | CHECK | WHY | SEARCH, _) => {
            let answer = session.demand(file, move |repo| answer(repo, &name, &arguments)).await?;
            answer["notes"].as_array().into_iter().flatten().for_each(|note| remember_seen(session, note));
            return Ok(answer);
        }
        (STATUS, _) => return status(session, file).await,
        _ => {
            let served = || session.notes_seen.get(arguments.texts.first()?).map(|text| text.clone());
            let seen = arguments.options["seen"].as_str().map(str::to_owned).or_else(served);
            let act = move |repo: &mut Repo| {
                Ok((
                    act(&repo.notes(), &name, &arguments, seen)?,
                    repo.root().to_owned(),
                    repo.take_warnings(),
                ))
            };
            let (note, root, warnings) = session.demand(file, act).await?;
            for warning in warnings.iter().filter(|warning| warning.contains(&note.id)) {
                session.tell(MessageType::WARNING, warning).await;
            }
            refresh::changed(session, &root);
            remember_seen(session, &json!(note));
            return Ok(json!(note));
        }
    }
    Ok(Value::Null)
}

fn remember_seen(session: &Session, note: &Value) {
    if let Some((id, text)) = note["id"].as_str().zip(note["text"].as_str()) {
        session.notes_seen.insert(id.to_owned(), text.to_owned());
    }
}

fn draft(repo: &Repo, arguments: &Arguments) -> Result<Draft> {
    let at = repo.target_at(&arguments.file, &arguments.lines)?;
    repo.target(at.as_ref())?;
    Ok(Draft {
        text: arguments.texts.join(" "),
        at: vec![at.into()],
        kind: arguments.options["kind"]
            .as_str()
            .map(str::parse)
            .transpose()
            .map_err(Error::request)?
            .unwrap_or_default(),
        shared: arguments.options["shared"] == true,
        ..Draft::default()
    })
}

fn act(notes: &Notes, name: &str, arguments: &Arguments, seen: Option<String>) -> Result<Note> {
    let id = || arguments.text("a note's id");
    match name {
        ADD_NOTE => Ok(notes.add(&draft(notes.repo()?, arguments)?)?.note),
        EDIT_NOTE => notes
            .revise(id()?, &Revision { text: arguments.texts.get(1).cloned(), seen, ..Revision::default() }),
        CONFIRM_NOTE => notes.confirm(id()?),
        SHARE_NOTE => notes.share(id()?),
        APPROVE_NOTE => notes.approve(id()?),
        REJECT_NOTE => notes.reject(id()?),
        REMOVE_NOTE => notes.remove(id()?),
        _ => Err(Error::request(format!("there is no command `{name}`"))),
    }
}

fn answer(repo: &Repo, name: &str, arguments: &Arguments) -> Result<Value> {
    let mut value = match name {
        NOTES if arguments.file.is_dir() => {
            json!({"notes": repo.notes().list(&Filter { at: Some(arguments.target(repo)?), statuses: vec![Status::Active], ..Filter::default() })?})
        }
        NOTES => json!({"notes": repo.notes().in_file(&repo.path_of(&arguments.file)?, false)?}),
        REVIEW => json!({"notes": repo.notes().queue()?}),
        IMPACT => json!(arguments.impact(repo)?),
        CHECK => json!(repo.check(&Subject::Uncommitted)?),
        WHY => json!(repo.why(&arguments.target(repo)?)?),
        _ => json!(repo.notes().search(
            &Search {
                query: arguments.text("a query")?.into(),
                limit: 30,
                with_last_commits: true,
                ..Search::default()
            },
            SyncMode::Background,
            &|_, _, _| {}
        )?),
    };
    value["root"] = repo.root().to_string_lossy().into();
    Ok(value)
}

/// Writes a document, and returns its file.
fn report(repo: &Repo, name: &str, arguments: &Arguments) -> Result<PathBuf> {
    let (title, markdown) = match name {
        SHOW_HISTORY => ("history".to_owned(), reports::history(&repo.why(&arguments.target(repo)?)?)),
        SHOW_IMPACT => ("impact".to_owned(), reports::impact(&arguments.impact(repo)?)),
        _ => {
            let behind = || {
                repo.why(&arguments.target(repo)?)?
                    .explained_by
                    .map(|sha| sha.to_string())
                    .ok_or_else(|| Error::request("this line is not committed yet"))
            };
            let revision = arguments.texts.first().cloned().map_or_else(behind, Ok)?;
            let shown = repo.show(&[revision], &[], reports::MAX_DIFF_LINES)?;
            let parts = shown
                .pull_requests
                .iter()
                .map(reports::pull)
                .chain(shown.commits.iter().map(reports::commit));
            let title = shown
                .commits
                .first()
                .map_or("pull-request".into(), |own| format!("commit-{}", own.commit.sha.short()));
            (title, parts.collect::<Vec<_>>().join("\n"))
        }
    };
    // An editor that has an earlier report open would not read the file again.
    let mut hasher = std::hash::DefaultHasher::new();
    std::hash::Hash::hash(&markdown, &mut hasher);
    let file =
        repo.scratch_folder().join(format!("{title}-{:04x}.md", std::hash::Hasher::finish(&hasher) as u16));
    drafts::sweep(&repo.scratch_folder());
    files::replace(&file, markdown.as_bytes())?;
    Ok(file)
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
