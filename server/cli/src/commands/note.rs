//! `note` and its subcommands.

use std::ffi::OsString;

use postil_engine::{Draft, Filter, Note, Notes, Result, Revision, State, Status, SyncMode, files};
use serde_json::json;

use super::editor;
use crate::app::App;
use crate::args::{AddArgs, FilterArgs, Ids, NoteCommand};
use crate::render;
use crate::terminal::{or_stdin, plain};

pub(crate) fn run(app: &App, command: NoteCommand) -> Result<()> {
    match command {
        NoteCommand::Add(args) => add(app, args),
        NoteCommand::List { duplicates: true, .. } => {
            let groups = app.ask(None, |notes| notes.duplicates())?;
            app.emit(&json!({"notes": groups.concat(), "groups": groups}), |_| render::duplicates(&groups))
        }
        NoteCommand::List { filter: args, .. } => {
            let notes = app.ask(args.at.as_deref(), |notes| {
                notes.repo().iter().try_for_each(|repo| repo.warn_of_stranded_notes())?;
                notes.list(&filter(notes, &args)?)
            })?;
            app.emit(&json!({"notes": notes}), |_| render::notes(&notes))
        }
        NoteCommand::Show { id } => app.emit(&app.ask(None, |notes| notes.show(&id))?, render::whole_note),
        NoteCommand::Edit { id, text, at, kind, tag, guard } => {
            let revision =
                Revision { text, kind, at, tags: tag, guard: guard.guard(), ..Revision::default() };
            let note = if revision == Revision::default() {
                editor::edit(app, &id)?
            } else {
                app.ask(None, |notes| notes.revise(&id, &revision))?
            };
            app.emit(&note, |note| render::done("Saved", note))
        }
        NoteCommand::Merge { ids, text } => {
            let revision = Revision { text, ..Revision::default() };
            app.emit(&app.ask(None, |notes| notes.merge(&ids, &revision))?, render::whole_note)
        }
        NoteCommand::Confirm(ids) => each(app, &ids, "Confirmed", |notes, id| notes.confirm(id)),
        NoteCommand::Share(ids) => each(app, &ids, "Shared", |notes, id| notes.share(id)),
        NoteCommand::Rm(ids) => each(app, &ids, "Removed", |notes, id| notes.remove(id)),
        NoteCommand::Restore { ids, to } => {
            let done = app.ask(None, |notes| {
                ids.ids.iter().try_for_each(|id| notes.check_restorable(id))?;
                ids.ids.iter().map(|id| notes.restore(id, to)).collect::<Result<Vec<_>>>()
            })?;
            report(app, "Restored", &done)
        }
        NoteCommand::History { id } => {
            let versions = app.ask(None, |notes| notes.history(&id))?;
            app.emit(&json!({"versions": versions}), |_| render::versions(&id, &versions))
        }
        NoteCommand::Export { filter: args, output } => {
            let markdown = app.ask(args.at.as_deref(), |notes| notes.export(&filter(notes, &args)?))?;
            let Some(file) = output.map(|file| app.folder.join(file)) else {
                return app.emit(&json!({"markdown": markdown}), |_| markdown.clone());
            };
            files::replace(&file, markdown.as_bytes())?;
            app.emit(&json!({"file": file.to_string_lossy()}), |_| {
                format!("Wrote {}\n", plain(file.display()))
            })
        }
    }
}

fn add(app: &App, args: AddArgs) -> Result<()> {
    let text = or_stdin(args.text)?;
    let AddArgs { at, no_anchor, kind, tag, topic, shared, supersedes, guard, .. } = args;
    let draft = Draft {
        text,
        kind,
        at,
        unanchored: no_anchor,
        tags: tag,
        topic,
        shared,
        supersedes,
        guard: guard.guard(),
        ..Draft::default()
    };
    app.emit(
        &app.ask_with(SyncMode::Never, draft.at.first().map(OsString::as_os_str), |notes| notes.add(&draft))?,
        render::added,
    )
}

/// An unknown id stops them all before any changes.
fn each(app: &App, Ids { ids }: &Ids, verb: &str, act: impl Fn(&Notes, &str) -> Result<Note>) -> Result<()> {
    let done = app.ask(None, |notes| {
        ids.iter().try_for_each(|id| notes.check_exists(id))?;
        ids.iter().map(|id| act(notes, id)).collect::<Result<Vec<_>>>()
    })?;
    report(app, verb, &done)
}

/// One id gives its note as JSON, and several give `notes`.
fn report(app: &App, verb: &str, done: &[Note]) -> Result<()> {
    let json = if let [only] = done { json!(only) } else { json!({"notes": done}) };
    app.emit(&json, |_| done.iter().map(|note| render::done(verb, note)).collect())
}

fn filter(notes: &Notes, args: &FilterArgs) -> Result<Filter> {
    let status = args.status.as_deref().unwrap_or_default().to_lowercase();
    Ok(Filter {
        at: args.at.as_deref().map(|typed| notes.repo()?.target(typed)).transpose()?,
        statuses: match status.as_str() {
            "all" => vec![Status::Active, Status::Pending, Status::Archived, Status::Trashed],
            word => word.parse().into_iter().collect(),
        },
        state: [State::Fresh, State::Stale, State::Lost].into_iter().find(|state| state.as_str() == status),
        kind: args.kind,
        tag: args.tag.clone(),
        topic: args.topic.clone(),
    })
}
