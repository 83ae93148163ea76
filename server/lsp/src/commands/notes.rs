//! The commands that change a note.

use std::sync::Arc;

use postil_engine::{Draft, Error, Note, Notes, Place, Repo, Result, Revision};
use serde_json::{Value, json};
use tower_lsp::lsp_types::MessageType;

use super::arguments::Arguments;
use super::{
    ADD_NOTE, APPROVE_NOTE, ATTACH_NOTE, CONFIRM_NOTE, EDIT_NOTE, REJECT_NOTE, REMOVE_NOTE, RESTORE_NOTE,
    SHARE_NOTE,
};
use crate::refresh;
use crate::session::Session;

pub(super) async fn change(session: &Arc<Session>, name: String, arguments: Arguments) -> Result<Value> {
    let served = || session.notes_seen.get(arguments.texts.first()?).map(|text| text.clone());
    let seen = arguments.options["seen"].as_str().map(str::to_owned).or_else(served);
    let (file, shares) = (arguments.place.file.clone(), [ADD_NOTE, SHARE_NOTE].contains(&name.as_str()));
    let act = move |repo: &mut Repo| {
        Ok((act(&repo.notes(), &name, &arguments, seen)?, repo.root().to_owned(), repo.take_warnings()))
    };
    let (note, root, warnings) = session.demand(file, act).await?;
    for warning in warnings.iter().filter(|warning| warning.contains(&note.id)) {
        session.tell(MessageType::WARNING, warning).await;
    }
    if shares && note.place == Place::Shared {
        let file = note.file.strip_prefix(&root).unwrap_or(&note.file).display();
        session.tell(MessageType::INFO, &format!("commit {file} to share the note")).await;
    }
    refresh::changed(session, &root);
    remember_seen(session, &json!(note));
    Ok(json!(note))
}

pub(super) fn remember_seen(session: &Session, note: &Value) {
    if let Some((id, text)) = note["id"].as_str().zip(note["text"].as_str()) {
        session.notes_seen.insert(id.to_owned(), text.to_owned());
    }
}

/// The symbol around one line, a range of lines, or else the file.
fn anchor(repo: &Repo, arguments: &Arguments) -> Result<std::ffi::OsString> {
    if arguments.place.revision.is_some() {
        return Err(Error::request("a note goes on today's code, and this is an old revision"));
    }
    let at = repo.target_at(&arguments.place.file, &arguments.lines)?;
    repo.target(at.as_ref())?;
    Ok(at.into())
}

pub(super) fn draft(repo: &Repo, arguments: &Arguments) -> Result<Draft> {
    let kind = arguments.options["kind"].as_str().map(str::parse).transpose().map_err(Error::request)?;
    Ok(Draft {
        text: arguments.texts.join(" "),
        at: vec![anchor(repo, arguments)?],
        kind: kind.unwrap_or_default(),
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
        ATTACH_NOTE => notes
            .revise(id()?, &Revision { at: vec![anchor(notes.repo()?, arguments)?], ..Revision::default() }),
        CONFIRM_NOTE => notes.confirm(id()?),
        SHARE_NOTE => notes.share(id()?),
        APPROVE_NOTE => notes.approve(id()?),
        REJECT_NOTE => notes.reject(id()?),
        REMOVE_NOTE => notes.remove(id()?),
        RESTORE_NOTE => notes.restore(id()?, None),
        _ => Err(Error::request(format!("there is no command `{name}`"))),
    }
}
