//! Code actions, from the marks at hand alone: an editor may wait for them before it saves.

use postil_engine::{Note, Place, State, text};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionTriggerKind, Command,
};

use crate::commands::{self, command};
use crate::lenses;
use crate::marks::Marks;

pub(crate) const OWN_KIND: CodeActionKind = CodeActionKind::new("source.postil");
const MAX_NOTES: usize = 3;

pub(crate) fn actions(marks: &Marks, params: &CodeActionParams) -> Vec<CodeActionOrCommand> {
    let (range, uri) = (params.range, &params.text_document.uri);
    // A selection of whole lines ends at the start of the next.
    let (first, last) = (
        range.start.line,
        (range.end.line - u32::from(range.end.character == 0 && range.end.line > 0)).max(range.start.line),
    );
    let ours = |title: String, name: &str, arguments: &[Value]| {
        Some(command(format!("Postil: {title}"), name, uri, arguments.iter().cloned()))
    };
    let on_note = |verb: &str, name: &str, note: &Note| {
        ours(format!("{verb} “{}”", text::line(&note.title, 40)), name, &[json!(note.id)])
    };
    let here = |notes| {
        let covering = marks.placed(notes).filter(|&(line, _, anchor)| {
            line <= last
                && first
                    < anchor
                        .lines
                        .as_ref()
                        .filter(|_| anchor.state != State::Lost)
                        .map_or(line + 1, |lines| lines.end)
        });
        covering.take(MAX_NOTES).collect::<Vec<_>>()
    };
    let (mut fixes, mut others): (Vec<Option<Command>>, Vec<Option<Command>>) = Default::default();

    for finding in
        marks.findings.iter().filter(|finding| finding.line <= last + 1 && first < finding.end_line)
    {
        match (&finding.note, finding.sha, &finding.because_of) {
            (.., Some(_)) => fixes.push(lenses::open(
                format!("Postil: Open {}", text::line(&finding.path.to_string(), 60)),
                &finding.path.on_disk(&marks.root),
            )),
            (Some(id), ..) => {
                fixes.push(ours("Open the guard's note".into(), commands::EDIT_NOTE, &[json!(id)]))
            }
            (_, Some(sha), _) => {
                fixes.push(ours(format!("Show commit {}", sha.short()), commands::SHOW_COMMIT, &[json!(sha)]))
            }
            _ => {}
        }
    }
    let lines = [json!(first + 1), json!(last + 1)];
    others.push(ours(
        format!("Add a note {}", if first == last { "here" } else { "on these lines" }),
        commands::ADD_NOTE,
        &lines,
    ));
    for (line, note, anchor) in here(&marks.notes) {
        let beside = if (first..=last).contains(&line) { &mut fixes } else { &mut others };
        match anchor.state {
            State::Stale => beside.push(on_note("Confirm", commands::CONFIRM_NOTE, note)),
            State::Lost => beside.push(on_note("Remove", commands::REMOVE_NOTE, note)),
            State::Fresh => {}
        }
        others.push(on_note("Edit", commands::EDIT_NOTE, note));
        others.push(on_note("Share", commands::SHARE_NOTE, note).filter(|_| note.place != Place::Shared));
    }
    for (_, note, _) in here(&marks.pending) {
        others.extend(
            [
                ("Read", commands::EDIT_NOTE),
                ("Approve", commands::APPROVE_NOTE),
                ("Reject", commands::REJECT_NOTE),
            ]
            .map(|(verb, name)| on_note(verb, name, note)),
        );
    }
    others.push(ours("Show the history".into(), commands::SHOW_HISTORY, &lines));
    others.push(ours("Show the commit behind this line".into(), commands::SHOW_COMMIT, &lines[..1]));
    others.push(ours("Show what else may need to change".into(), commands::SHOW_IMPACT, &[]));
    // Elsewhere they would crowd every menu.
    let partners = lenses::partners(marks).into_iter().filter(|_| first == 0);
    others.extend(partners.map(|path| {
        lenses::open(
            format!("Postil: Open {}", text::line(&path.to_string(), 60)),
            &path.on_disk(&marks.root),
        )
    }));

    // Offered unasked, these would light the bulb on every line.
    others.retain(|_| params.context.trigger_kind != Some(CodeActionTriggerKind::AUTOMATIC));
    let is_wanted = |kind: &CodeActionKind| {
        params.context.only.as_ref().is_none_or(|only| {
            only.iter().any(|asked| {
                asked.as_str().is_empty()
                    || format!("{}.", kind.as_str()).starts_with(&format!("{}.", asked.as_str()))
            })
        })
    };
    let mut titles = std::collections::HashSet::new();
    let kinds = [(CodeActionKind::QUICKFIX, fixes), (OWN_KIND, others)]
        .into_iter()
        .filter(|(kind, _)| is_wanted(kind));
    let all = kinds.flat_map(|(kind, commands)| {
        commands.into_iter().flatten().map(move |command| CodeAction {
            title: command.title.clone(),
            kind: Some(kind.clone()),
            command: Some(command),
            ..CodeAction::default()
        })
    });
    all.filter(|action| titles.insert(json!(action.command).to_string())).map(Into::into).collect()
}
