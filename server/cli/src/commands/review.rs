//! `review`: the queue of pending notes, by key on a terminal and by flag in a script.

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use postil_engine::{Error, Note, Result, Revision, Status, text};
use serde_json::json;

use super::editor;
use crate::app::App;
use crate::render;
use crate::terminal::{self, Style};

pub(crate) fn run(app: &App, approve: &[String], reject: &[String]) -> Result<()> {
    if !approve.is_empty() || !reject.is_empty() {
        return decide(app, approve, reject);
    }
    let queue = app.ask(None, |notes| notes.queue())?;
    if app.json || queue.is_empty() || !terminal::is_interactive() {
        let listing = || {
            format!(
                "{}\nDecide with `postil review --approve ID` or `--reject ID`.\n",
                queue.iter().map(render::whole_note).collect::<Vec<_>>().join("\n")
            )
        };
        return app.emit(&json!({"notes": queue}), |_| {
            if queue.is_empty() { "Nothing to review.\n".into() } else { listing() }
        });
    }
    for (index, note) in queue.iter().enumerate() {
        if !review(app, &note.id, &format!("{} of {}", index + 1, queue.len()))? {
            break;
        }
    }
    let left = app.ask(None, |notes| Ok(notes.pending_ids().len()))?;
    terminal::print(&format!("\n{} left to review.\n", text::count(left, "note")))
}

fn decide(app: &App, approve: &[String], reject: &[String]) -> Result<()> {
    let (approved, rejected) = app.ask(None, |notes| {
        if let Some(id) = approve.iter().find(|id| reject.contains(id)) {
            return Err(Error::request(format!("note {id} cannot be both approved and rejected")));
        }
        approve.iter().chain(reject).try_for_each(|id| notes.check_pending(id))?;
        let approved = approve.iter().map(|id| notes.approve(id)).collect::<Result<Vec<_>>>()?;
        Ok((approved, reject.iter().map(|id| notes.reject(id)).collect::<Result<Vec<_>>>()?))
    })?;
    let lines =
        |verb: &str, notes: &[Note]| notes.iter().map(|note| render::done(verb, note)).collect::<String>();
    app.emit(&json!({"approved": approved, "rejected": rejected}), |_| {
        lines("Approved", &approved) + &lines("Rejected", &rejected)
    })
}

/// Shows one note until it is settled or skipped. False to quit.
fn review(app: &App, id: &str, position: &str) -> Result<bool> {
    loop {
        // An earlier merge, or another terminal, may have settled it.
        let Ok((note, related)) = app.ask(None, |notes| Ok((notes.show(id)?, notes.related(id)?))) else {
            return Ok(true);
        };
        if note.status != Status::Pending {
            return Ok(true);
        }
        let can_merge = note.proposal.is_none() && !related.is_empty();
        let keys = format!(
            "[a]pprove  [r]eject  [e]dit  {}[s]kip  [q]uit",
            if can_merge { "[m]erge  " } else { "" }
        );
        terminal::print(&format!(
            "\n{}\n{}\n{}\n",
            Style::Dim.paint(format!("── {position} ──")),
            render::for_review(&note, &related),
            Style::Bold.paint(keys)
        ))?;
        let outcome = match read_key(if can_merge { "aremsq" } else { "aresq" })? {
            'a' => app.ask(None, |notes| notes.approve(id)).map(|note| render::done("Approved", &note)),
            'r' => app.ask(None, |notes| notes.reject(id)).map(|note| render::done("Rejected", &note)),
            'e' => editor::edit(app, id).map(|_| String::new()),
            'm' => {
                let ids: Vec<String> = related.iter().chain([&note]).map(|note| note.id.clone()).collect();
                app.ask(None, |notes| notes.merge(&ids, &Revision::default()))
                    .map(|note| render::done("Merged into", &note))
            }
            key => return Ok(key == 's'),
        };
        match outcome {
            Ok(done) => terminal::print(&done)?,
            Err(error) => terminal::report_error(&error),
        }
    }
}

/// Waits for one of `keys`. Escape and Ctrl-C count as `q`, and space as `s`.
fn read_key(keys: &str) -> Result<char> {
    let wait = || loop {
        let Event::Key(key) = event::read()? else { continue };
        match key.code {
            _ if key.kind != KeyEventKind::Press => {}
            KeyCode::Char('c' | 'd') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                return std::io::Result::Ok('q');
            }
            KeyCode::Esc => return Ok('q'),
            KeyCode::Char(' ') => return Ok('s'),
            KeyCode::Char(key) if keys.contains(key) => return Ok(key),
            _ => {}
        }
    };
    let key = crossterm::terminal::enable_raw_mode().and_then(|()| wait());
    let _ = crossterm::terminal::disable_raw_mode();
    key.map_err(|error| Error::request(format!("cannot read the keyboard: {error}")))
}
