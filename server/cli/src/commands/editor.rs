//! Editing a note in the person's own editor.

use std::path::Path;

use postil_engine::{Error, Note, Result, files};

use crate::app::App;

/// The editor works on a copy, so that a half-typed or broken note is never the live one.
pub(crate) fn edit(app: &App, id: &str) -> Result<Note> {
    let (note, before) = app.ask(None, |notes| notes.file_text(id))?;
    let name = note.file.file_name().unwrap_or_default().to_string_lossy();
    let mut scratches =
        (1..).map(|number| app.engine.data().path().join("drafts").join(format!("{number}-{name}")));
    let scratch = loop {
        let free = scratches.next().unwrap_or_default();
        if files::create(&free, before.as_bytes())? {
            break free;
        }
    };
    let opened = open(&scratch);
    let is_changed = files::read_text(&scratch)?.is_some_and(|after| after != before);
    let saved = opened.and_then(|()| {
        if is_changed {
            app.ask(None, |notes| notes.save_file_text(&note.id, &before, &scratch))
        } else {
            Ok(note)
        }
    });
    match saved {
        Err(error) if is_changed => Err(Error::with_hint(
            error.explain(),
            format!("the note is unchanged, and your text is in {}", scratch.display()),
        )),
        outcome => {
            let _ = std::fs::remove_file(&scratch);
            outcome
        }
    }
}

fn open(file: &Path) -> Result<()> {
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()));
    let editor = match chosen {
        Some(editor) => editor,
        None if crate::terminal::is_interactive() => {
            (if cfg!(windows) { "notepad" } else { "vi" }).to_owned()
        }
        None => {
            return Err(Error::with_hint(
                "there is no editor to open",
                "set $EDITOR, or use `postil note edit ID --text TEXT`",
            ));
        }
    };
    // Through the shell, as git does it, since the setting may hold arguments.
    match crate::programs::shell(&editor, Some(file)).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Error::request(format!("the editor `{editor}` failed ({status})"))),
        Err(error) => Err(Error::request(format!("cannot start the editor `{editor}`: {error}"))),
    }
}
