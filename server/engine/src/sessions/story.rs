//! Which of a session's records tell the story of one commit.

use std::collections::BTreeSet;

use postil_memory::{Action, CheckRun, LineEdit, Record, Story};

use super::fate::{EditFate, open_edit};
use super::patch::FilePatch;
use crate::history::{MAX_CHECKS, MAX_PROMPTS};

const MAX_READ: usize = 30;

/// One session's story of a commit, and the records that it uses up.
///
/// It has the turns whose edits were committed or given up, and the talk that led to them. A turn whose edits
/// are all still waiting belongs to a later commit.
pub(super) fn tell(
    records: &[Record],
    fates: &[(&Record, &LineEdit, EditFate)],
    patch: &[FilePatch],
    is_mid_turn: bool,
) -> (Story, Vec<i64>) {
    let in_commit = |path: &str| {
        patch
            .iter()
            .find(|file| file.edit.path == path || file.old_path == path)
            .map(|file| file.edit.path.clone())
    };
    let fate_of =
        |record: &Record| fates.iter().find(|(own, ..)| own.id == record.id).map(|&(.., fate)| fate);
    let is_waiting =
        |path: &str| fates.iter().any(|(_, edit, fate)| edit.path == path && *fate == EditFate::Pending);
    // An open edit with no fate is another repository's.
    let is_settled = |record: &Record| {
        open_edit(record).zip(fate_of(record)).is_some_and(|(edit, fate)| match fate {
            EditFate::Committed | EditFate::Undone => true,
            EditFate::Reworked => in_commit(&edit.path).is_some() || !is_waiting(&edit.path),
            EditFate::Pending => false,
        })
    };
    let turns: Vec<&[Record]> =
        records.chunk_by(|_, next| !matches!(next.action, Action::Prompt(_))).collect();
    let first_edit = records
        .iter()
        .find(|record| fate_of(record) == Some(EditFate::Committed))
        .map_or(0, |record| record.id);

    let (mut story, mut taken, mut prompts) = (Story::default(), Vec::new(), Vec::new());
    for (at, turn) in turns.iter().enumerate() {
        let has_work = turn.iter().any(is_settled);
        let is_talk = !turn.iter().any(|record| matches!(record.action, Action::Edit(_)));
        // Talk leads to the next work, unless a slash command asked for that.
        let leads_to_work = || {
            turns[at..]
                .iter()
                .find(|next| next.iter().any(is_settled))
                .is_some_and(|next| next[0].action != Action::Prompt(String::new()))
        };
        let is_ours = has_work || (is_talk && !turn[0].is_taken && leads_to_work());
        // "Commit that" is the reason for neither this commit nor the next.
        if is_talk && is_mid_turn && at + 1 == turns.len() {
            taken.push(turn[0].id);
        }
        for record in turn
            .iter()
            .filter(|record| is_ours || (record.id > first_edit && matches!(record.action, Action::Check(_))))
        {
            match &record.action {
                Action::Prompt(text) => {
                    let committed = turn
                        .iter()
                        .filter(|own| fate_of(own) == Some(EditFate::Committed))
                        .filter_map(|own| in_commit(&open_edit(own)?.path));
                    if !text.is_empty() {
                        prompts.push((has_work, record.id, text, committed.collect::<BTreeSet<_>>()));
                    }
                }
                Action::Check(run) if !record.is_taken || record.id > first_edit => {
                    story.checks.retain(|known: &CheckRun| {
                        (&known.command, known.passed) != (&run.command, run.passed)
                    });
                    story.checks.push(run.clone());
                }
                Action::Read(path) if !story.read.contains(path) && story.read.len() < MAX_READ => {
                    story.read.push(path.clone())
                }
                Action::Edit(edit) if is_settled(record) => match (fate_of(record), in_commit(&edit.path)) {
                    (Some(EditFate::Committed), path) => story.edited.extend(path),
                    (Some(EditFate::Undone), None) if !is_waiting(&edit.path) => {
                        story.dropped.push(edit.path.clone())
                    }
                    _ => {}
                },
                _ => continue,
            }
            taken.push(record.id);
            (story.session, story.time) = (record.session.clone(), record.time);
        }
    }
    // Over the limit, the talk goes before the prompts that brought edits, and the earlier before the later.
    prompts.sort();
    prompts.drain(..prompts.len().saturating_sub(MAX_PROMPTS));
    prompts.sort_by_key(|&(_, id, ..)| id);
    (story.prompts, story.prompted) =
        prompts.into_iter().map(|(.., text, files)| (text.clone(), files.into_iter().collect())).unzip();
    story.checks.drain(..story.checks.len().saturating_sub(MAX_CHECKS));
    for paths in [&mut story.edited, &mut story.dropped] {
        paths.sort();
        paths.dedup();
    }
    (story, taken)
}
