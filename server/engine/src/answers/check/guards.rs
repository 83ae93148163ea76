//! Finds where a change goes against a guard.
//!
//! The cheap questions come first: whether the change has a pattern's words, whether the guard is anywhere near, and
//! whether the pattern matches. Only then are the guard's anchors followed through history.

use std::collections::hash_map::Entry;
use std::ops::Range;

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::{Guard, GuardAction, Note, Stored};
use postil_syntax::{Language, Pattern, Source, notebook};
use rustc_hash::FxHashMap;

use super::changes::{Change, FileChange};
use super::introduced::{Matches, added_allowance, introduced};
use super::{Finding, FindingKind, NotJudged};
use crate::base::{Result, text};
use crate::history::Effort;
use crate::index::Repo;
use crate::notes::{AnchorResolver, GuardScope, Nearness, fault_of, gist_of, pattern_of, section_of};
use crate::worktree::Location;

/// A quick judgement is for an agent, which is shown only a few.
const QUICK_FINDINGS: usize = 20;

#[derive(Default)]
pub(crate) struct GuardVerdict {
    pub findings: Vec<Finding>,
    /// Guards that are off, or that there was no time for.
    pub faults: Vec<String>,
    /// Files that a guard covers and cannot read.
    pub not_judged: Vec<NotJudged>,
}

/// Findings end up in logs.
fn shown(code: &[u8]) -> String {
    let code = String::from_utf8_lossy(code);
    if postil_memory::credential_in(&code).is_some() {
        postil_memory::redact(&code)
    } else {
        code.into_owned()
    }
}

/// The lesson, the wrong fix and what worked.
fn message(note: &Note, code: &str) -> String {
    let part = |label: &str, section: &str| {
        section_of(&note.text, section)
            .map(|text| {
                format!(
                    " {label}: {}",
                    text::quoted(
                        text,
                        if section == "resolution" { crate::notes::Note::REMEDY_CHARS } else { 250 }
                    )
                )
            })
            .unwrap_or_default()
    };
    let parts =
        [part("Cause", "root cause"), part("Wrong fix", "wrong fix"), part("What worked", "resolution")]
            .concat();
    let lesson = if parts.is_empty() {
        text::quoted(&gist_of(&note.text), 500)
    } else {
        text::quoted(note.title(), 150)
    };
    format!(
        "{} goes against {} {}: {lesson}{parts}",
        text::quoted_code(code, 60),
        note.kind,
        text::line(&note.id, 40)
    )
}

fn finding(note: &Note, guard: &Guard, file: &FileChange, lines: Range<u32>, message: String) -> Finding {
    Finding {
        blocking: guard.action == GuardAction::Block,
        note: Some(note.id.clone()),
        ..Finding::new(FindingKind::Guard, &file.path, lines, message)
    }
}

struct Judge<'a> {
    repo: &'a Repo,
    change: &'a Change,
    /// The change's files, a notebook as its code.
    files: Vec<&'a FileChange>,
    resolver: AnchorResolver<'a>,
    effort: Effort,

    verdict: GuardVerdict,
}

/// `active` is the repository's active notes. A thorough check also looks for guards that are broken.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn judge_guards(
    repo: &Repo,
    change: &Change,
    active: &[Stored],
    effort: Effort,
) -> Result<GuardVerdict> {
    let guarding: Vec<&Stored> = active.iter().filter(|stored| !stored.note.guards.is_empty()).collect();
    let in_cells = |file: &FileChange| {
        (!guarding.is_empty() && notebook::is_notebook(file.path.file_name())).then(|| file.in_cells())?
    };
    let cells: Vec<Option<FileChange>> = change.files.iter().map(in_cells).collect();
    let files = change.files.iter().zip(&cells).map(|(file, cells)| cells.as_ref().unwrap_or(file)).collect();
    let (resolver, verdict) = (AnchorResolver::new(repo), GuardVerdict::default());
    let mut judge = Judge { repo, change, files, resolver, effort, verdict };
    let mut candidates = judge.candidates(&guarding)?;
    candidates.sort_by_key(|(nearness, _)| *nearness);
    for alike in candidates.chunk_by(|a, b| a.0 == b.0) {
        let is_settled =
            alike[0].0 == Nearness::Elsewhere || judge.verdict.findings.iter().any(|own| own.blocking);
        if effort == Effort::Thorough || !is_settled {
            judge.judge(alike)?;
        }
    }
    Ok(judge.verdict)
}

impl<'a> Judge<'a> {
    fn report_off(&mut self, stored: &Stored, cause: &str) {
        self.verdict.faults.push(format!("{}: its guard is off, because {cause}", stored.file.display()));
    }

    /// The notes with a guard that the change has the words of.
    fn candidates<'n>(&mut self, guarding: &[&'n Stored]) -> Result<Vec<(Nearness, &'n Stored)>> {
        let files = self.files.clone();
        let places: Vec<(&RepoPath, &Source)> = files
            .iter()
            .flat_map(|file| [(&file.path, &*file.before), (&file.old_path, &*file.before)])
            .collect();
        let (mut has_words, mut found) = (FxHashMap::default(), Vec::new());
        for &stored in guarding {
            let Stored { note, .. } = stored;
            for cause in note
                .guards
                .iter()
                .filter(|_| self.effort == Effort::Thorough)
                .filter_map(fault_of)
                .collect::<Vec<_>>()
            {
                self.report_off(stored, &cause);
            }
            self.forbid_allowance(note);
            let mut may_match = |guard: &'n Guard| {
                let in_file = |file: &&FileChange| {
                    file.unreadable.is_some() || Pattern::may_match(&guard.pattern, file.after.bytes())
                };
                guard.is_regex
                    || *has_words.entry(&guard.pattern).or_insert_with(|| files.iter().any(in_file))
            };
            if note.guards.iter().any(&mut may_match) {
                let each = note.anchors.iter().map(|anchor| self.resolver.nearness(anchor, &places));
                found.push((
                    each.collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or(Nearness::Written),
                    stored,
                ));
            }
        }
        Ok(found)
    }

    fn forbid_allowance(&mut self, note: &Note) {
        let blocking = note.guards.iter().find(|guard| guard.action == GuardAction::Block);
        let Some(guard) = blocking.filter(|_| self.change.is_by_agent) else { return };
        for file in self.files.iter().filter(|file| file.after.bytes().contains_str(&note.id)) {
            if let Some(line) = added_allowance(file, &note.id) {
                let (kind, id) = (note.kind, text::line(&note.id, 40));
                let message = format!(
                    "A comment that names {kind} {id} lifts its guard, so only the user may add one."
                );
                self.verdict.findings.push(finding(note, guard, file, line..line + 1, message));
            }
        }
    }

    fn judge(&mut self, notes: &[(Nearness, &Stored)]) -> Result<()> {
        let (mut numbers, mut patterns) = (FxHashMap::default(), Vec::new());
        for (stored, guard) in
            notes.iter().flat_map(|(_, stored)| stored.note.guards.iter().map(move |guard| (stored, guard)))
        {
            if let Entry::Vacant(number) = numbers.entry((&guard.pattern, guard.is_regex)) {
                let Ok(pattern) = pattern_of(guard).map_err(|cause| self.report_off(stored, &cause)) else {
                    continue;
                };
                number.insert(patterns.len());
                patterns.push(pattern);
            }
        }
        let matches = self.matches(&patterns);
        for &(nearness, stored) in notes {
            for guard in &stored.note.guards {
                let Some(&number) = numbers.get(&(&guard.pattern, guard.is_regex)) else { continue };
                let unread: Vec<NotJudged> =
                    self.files.iter().filter_map(|file| cannot_judge(guard, file)).collect();
                let has_enough = self.effort == Effort::Quick
                    && self.verdict.findings.iter().filter(|own| own.blocking).count() >= QUICK_FINDINGS;
                if has_enough || (matches[number].is_empty() && unread.is_empty()) {
                    continue;
                }
                let places = self.places_of(stored, nearness)?;
                let Ok(scope) =
                    GuardScope::of(guard, &places).map_err(|cause| self.report_off(stored, &cause))
                else {
                    continue;
                };
                let is_covered =
                    |file: &NotJudged| scope.covers(&file.path, Language::of(file.path.file_name()));
                self.verdict.not_judged.extend(unread.into_iter().filter(is_covered));
                let new = introduced(&scope, &matches[number], &stored.note.id).into_iter();
                let own =
                    new.filter(|(file, bytes)| self.change.is_own(&file.path, &file.after.lines_of(bytes)));
                for (file, bytes) in
                    own.take(if self.effort == Effort::Quick { QUICK_FINDINGS } else { usize::MAX })
                {
                    let message = message(&stored.note, &shown(file.after.slice(&bytes)));
                    self.verdict.findings.push(finding(
                        &stored.note,
                        guard,
                        file,
                        file.after.lines_of(&bytes),
                        message,
                    ));
                }
            }
        }
        Ok(())
    }

    /// For each pattern, its matches in each file. A pattern that the new text does not match gets none.
    fn matches(&self, patterns: &[Pattern]) -> Vec<Vec<Matches<'a>>> {
        let all: Vec<&Pattern> = patterns.iter().collect();
        let in_after =
            |file: &&FileChange| Pattern::matches_of_each(&all, &file.after, &file.surroundings().1);
        let after: Vec<_> = self.files.iter().map(in_after).collect();
        let matching: Vec<usize> =
            (0..all.len()).filter(|&at| after.iter().any(|file| !file[at].is_empty())).collect();
        let wanted: Vec<&Pattern> = matching.iter().map(|&at| all[at]).collect();
        let mut found: Vec<Vec<Matches>> = all.iter().map(|_| Vec::new()).collect();
        for (&file, mut after) in self.files.iter().zip(after) {
            let before = Pattern::matches_of_each(&wanted, &file.before, &file.surroundings().0);
            for (&at, before) in matching.iter().zip(before) {
                found[at].push(Matches { file, before, after: std::mem::take(&mut after[at]) });
            }
        }
        found
    }

    /// Where a note's anchors are now, or where they were put if a quick judgement cannot afford to find out.
    fn places_of(&mut self, stored: &Stored, nearness: Nearness) -> Result<Vec<Location>> {
        let mut places = Vec::new();
        for anchor in &stored.note.anchors {
            places.push(match self.effort {
                Effort::Thorough => self.resolver.resolve(stored, anchor, false)?.location,
                Effort::Quick => self.resolver.place_in_haste(stored, anchor, nearness)?,
            });
        }
        if nearness == Nearness::Likely && self.repo.is_out_of_time() {
            self.verdict.faults.push(
                "there was no time to follow the guards whose code has moved; `postil check` does".into(),
            );
        }
        Ok(places)
    }
}

/// A file in which a guard might match, if only it could be read.
fn cannot_judge(guard: &Guard, file: &FileChange) -> Option<NotJudged> {
    let language = file.after.language();
    let has_words =
        || file.hunks.iter().any(|(_, came)| Pattern::may_match_unparsed(&guard.pattern, &file.after, came));
    let reason = match file.unreadable {
        Some(reason) => Some(reason).filter(|_| language.is_code()),
        None if guard.is_regex || !has_words() => None,
        None => Some("has the words of a guard's pattern, in a language that Postil does not parse"),
    };
    reason.map(|reason| NotJudged { path: file.path.clone(), reason })
}
