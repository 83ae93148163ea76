//! Finds where a change is at a place at which the person corrected an agent.

use std::ops::Range;

use postil_syntax::Source;

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::base::{Result, line_hashes};
use crate::index::Repo;
use crate::sessions::{CorrectedPlace, Correction, corrections_in_force};
use crate::worktree::Caller;

/// How far from a line that marks a place a change may be.
const NEAR: u32 = 3;

type Hunk = (Range<u32>, Range<u32>);

pub(crate) struct Corrected {
    /// With only the place that the change is at.
    pub correction: Correction,
    /// From 0, in the new text.
    line: u32,
    /// The change brings back what was taken back.
    is_repeat: bool,
}

fn hashes<'a>(source: &'a Source, lines: &Range<u32>) -> impl Iterator<Item = u64> + use<'a> {
    let all = lines.clone().filter_map(|line| line_hashes::hash(source.line(line)));
    all.filter(|&hash| line_hashes::is_significant(hash))
}

fn is_repeated(file: &FileChange, place: &CorrectedPlace) -> bool {
    let came: Vec<u64> = file.hunks.iter().flat_map(|(_, came)| hashes(&file.after, came)).collect();
    let had = line_hashes::of_text(file.before.bytes());
    // Lines that the file has anyway, such as `return nil`, say nothing of what comes back.
    let telling: Vec<&u64> = place.lines.added.iter().filter(|line| !had.contains(line)).collect();
    telling.iter().filter(|line| came.contains(line)).count() * 2 > telling.len()
}

fn is_at(file: &FileChange, (went, came): &Hunk, place: &CorrectedPlace) -> bool {
    let lines = &place.lines;
    // This is the change that the person asked for.
    if !came.is_empty()
        && hashes(&file.after, came)
            .all(|line| lines.instead.contains(&line) || lines.removed.contains(&line))
        && !lines.instead.is_empty()
    {
        return false;
    }
    let is_in_symbol = |source: &Source, own: &Range<u32>| {
        own.clone()
            .filter_map(|line| source.outline().at_line(line))
            .any(|own| Some(&own.name) == place.symbol.as_ref())
    };
    let around = went.start.saturating_sub(NEAR)..(went.end + NEAR).min(file.before.line_count());
    file.before.bytes().is_empty()
        || is_in_symbol(&file.before, went)
        || is_in_symbol(&file.after, came)
        || hashes(&file.before, &around).any(|line| lines.beside.contains(&line))
        || hashes(&file.before, went)
            .any(|line| lines.instead.contains(&line) || lines.removed.contains(&line))
}

/// In the order of the corrections.
pub(crate) fn corrected_in(change: &Change, corrections: Vec<Correction>) -> Vec<Corrected> {
    let at_place = |place: &CorrectedPlace| {
        let file = change.files.iter().find(|file| file.path == place.path || file.old_path == place.path)?;
        let is_repeat = is_repeated(file, place);
        let is_meant = |hunk: &&Hunk| match is_repeat {
            true => hashes(&file.after, &hunk.1).any(|line| place.lines.added.contains(&line)),
            false => is_at(file, hunk, place),
        };
        let (went, came) = file.hunks.iter().find(is_meant)?;
        Some((
            is_repeat,
            if came.is_empty() { file.line_after(went.start) } else { came.start },
            file.path.clone(),
        ))
    };
    let best = |correction: Correction| {
        let found = correction.places.iter().filter_map(|place| Some((at_place(place)?, place)));
        let ((is_repeat, line, path), place) = found.min_by_key(|((is_repeat, ..), _)| !is_repeat)?;
        let places = vec![CorrectedPlace { path, ..place.clone() }];
        Some(Corrected { correction: Correction { places, ..correction }, line, is_repeat })
    };
    corrections.into_iter().filter_map(best).collect()
}

pub(super) fn correction_findings(repo: &Repo, change: &Change) -> Result<Vec<Finding>> {
    // A person who is typing needs no reminder of their own words, unless the same code is back.
    let is_typing = change.is_one_file && repo.caller == Caller::Person;
    let finding = |Corrected { correction, line, is_repeat }: Corrected| {
        let (kind, opening) = match is_repeat {
            true => (FindingKind::Reverted, "This brings back the code of"),
            false => (FindingKind::Note, "This alters code under"),
        };
        Finding::new(
            kind,
            &correction.places[0].path,
            line..line + 1,
            format!("{opening} {}", correction.told()),
        )
    };
    let found = corrected_in(change, corrections_in_force(repo)?).into_iter();
    Ok(found.filter(|own| own.is_repeat || !is_typing).map(finding).collect())
}
