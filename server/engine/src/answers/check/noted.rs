//! Finds where a change alters code that a constraint, a decision or the like is about.

use std::ops::Range;

use postil_memory::{Kind, Stored, files};
use postil_syntax::Source;

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::base::{ChangedWords, Result, paths, text};
use crate::history::records_about;
use crate::index::Repo;
use crate::notes::{Anchor, AnchorResolver, Nearness, State, gist_of};
use crate::worktree::Version;

/// A note on a folder or on the whole repository must share this many rare words with the changed lines.
const LEAST_WORDS_FROM_AFAR: usize = 3;

type Hunk = (Range<u32>, Range<u32>);

/// A changed file, with the hunks that change more than layout.
struct Altered<'a> {
    file: &'a FileChange,
    hunks: Vec<&'a Hunk>,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(super) fn note_findings(repo: &Repo, change: &Change, notes: &[Stored]) -> Result<Vec<Finding>> {
    let altered = change.files.iter().filter(|file| !paths::is_own(&file.path));
    let mut altered: Vec<Altered> =
        altered.map(|file| Altered { file, hunks: file.real_hunks().collect() }).collect();
    altered.retain(|own| !own.hunks.is_empty());
    let places: Vec<_> = altered
        .iter()
        .flat_map(|Altered { file, .. }| [(&file.path, &*file.after), (&file.old_path, &*file.before)])
        .collect();
    let binds = |stored: &&Stored| {
        matches!(stored.note.kind, Kind::Constraint | Kind::Invariant | Kind::Decision | Kind::Lesson)
    };
    let (mut resolver, mut findings) = (AnchorResolver::new(repo), Vec::new());
    for stored in notes.iter().filter(binds).filter(|_| !altered.is_empty()) {
        let (note, mut found) = (&stored.note, None);
        if note.anchors.is_empty() {
            found = altered.iter().find_map(|own| Some((own.file, own.hunk_named_in(&note.text)?)));
        }
        for written in &note.anchors {
            if found.is_some() || resolver.nearness(written, &places)? == Nearness::Elsewhere {
                continue;
            }
            let anchor = resolver.resolve(stored, written, false)?;
            let is_there = |path| postil_git::RepoPath::is_within(path, &anchor.location.path);
            for own in altered.iter().filter(|own| is_there(&own.file.path) || is_there(&own.file.old_path)) {
                let noted_lines = resolver.noted_lines(stored, written, &own.file.before)?;
                let hunk = own.hunk_under(&anchor, noted_lines, &note.text, change.is_by_agent);
                found = found.or(hunk.map(|hunk| (own.file, hunk)));
            }
        }
        findings.extend(found.map(|(file, hunk)| {
            let (kind, id) = (note.kind, text::line(&note.id, 40));
            let message =
                format!("This alters code under {kind} {id}: {}", text::quoted(&gist_of(&note.text), 400));
            Finding { note: Some(note.id.clone()), ..finding(file, hunk, message) }
        }));
    }
    drop(resolver);
    for own in altered.iter().filter(|own| !paths::is_prose(&own.file.path)) {
        add_decision_records(repo, change, own, &mut findings)?;
    }
    Ok(findings)
}

fn finding(file: &FileChange, (went, came): &Hunk, message: String) -> Finding {
    let start = if came.is_empty() { file.line_after(went.start) } else { came.start };
    Finding::new(FindingKind::Note, &file.path, start..came.end.min(file.after.line_count()), message)
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

impl<'a> Altered<'a> {
    /// `noted_lines` are an anchor's lines in the old text. An edit that `is_planned` has not made its anchor stale yet.
    fn hunk_under(
        &self,
        anchor: &Anchor,
        noted_lines: Option<Range<u32>>,
        text: &str,
        is_planned: bool,
    ) -> Option<&'a Hunk> {
        let (file, location) = (self.file, &anchor.location);
        if location.is_folder {
            return self.hunk_named_in(text);
        }
        // The note was written or confirmed on the code as it is now, or that code only moved.
        let is_current = anchor.state == State::Fresh && !is_planned;
        let Some(name) = &location.symbol else {
            let whole = |source: &Source| 0..source.line_count();
            return match (&anchor.lines, noted_lines) {
                (None, None) if !is_current => {
                    self.hunk_bearing_on(text, [whole(&file.before), whole(&file.after)])
                }
                _ if is_current => None,
                (now, then) => {
                    let (now, then) = if is_planned { (None, now.clone()) } else { (now.clone(), then) };
                    self.hunks_in([then.unwrap_or_default(), now.unwrap_or_default()]).next()
                }
            };
        };
        let symbols = [&file.before, &file.after].map(|source| source.outline().named(name));
        let extents = symbols
            .each_ref()
            .map(|all| all.first().zip(all.last()).map_or(0..0, |(a, b)| a.lines.start..b.lines.end));
        let is_surviving_type = symbols.iter().all(|all| all.iter().any(|symbol| symbol.is_type()));
        match () {
            () if is_current => None,
            () if is_surviving_type => self.hunk_bearing_on(text, extents),
            () => self.hunks_in(extents).next(),
        }
    }

    /// Those that touch some lines of the old text or of the new.
    fn hunks_in(&self, [then, now]: [Range<u32>; 2]) -> impl Iterator<Item = &'a Hunk> {
        self.hunks.iter().copied().filter(move |(went, came)| overlap(went, &then) || overlap(came, &now))
    }

    fn words_of(&self, (went, came): &Hunk) -> ChangedWords {
        ChangedWords::between((&self.file.before, went.clone()), (&self.file.after, came.clone()))
    }

    /// All of the code says which words are rare, and then each hunk whether it has one.
    fn hunk_bearing_on(&self, text: &str, extents: [Range<u32>; 2]) -> Option<&'a Hunk> {
        let all = ChangedWords::between(
            (&self.file.before, extents[0].clone()),
            (&self.file.after, extents[1].clone()),
        );
        let is_gone = self.file.after.bytes().is_empty();
        let worth = |hunk: &&Hunk| {
            let own = self.words_of(hunk);
            std::cmp::Reverse((own.are_named_in(text), own.shared_with(text)))
        };
        (is_gone || all.bear_on(text)).then(|| self.hunks_in(extents).min_by_key(worth))?
    }

    fn hunk_named_in(&self, text: &str) -> Option<&'a Hunk> {
        let is_named = |hunk: &&Hunk| {
            let own = self.words_of(hunk);
            own.are_named_in(text) || own.shared_with(text) >= LEAST_WORDS_FROM_AFAR
        };
        let is_new_or_prose = self.file.before.bytes().is_empty() || paths::is_prose(&self.file.path);
        self.hunks.iter().copied().filter(|_| !is_new_or_prose).find(is_named)
    }
}

fn add_decision_records(
    repo: &Repo,
    change: &Change,
    own: &Altered,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let Altered { file, hunks } = own;
    let around = |(went, _): &&Hunk| {
        if went.is_empty() { went.start.saturating_sub(1)..went.start } else { went.clone() }
    };
    let ranges: Vec<Range<u32>> = hunks.iter().map(around).collect();
    for record in records_about(repo, &file.old_path, Some(&file.before), &ranges)? {
        let is_told = findings.iter().any(|known| known.because_of.as_ref() == Some(&record.path));
        // Who edits the record has it in mind.
        if !record.is_accepted() || is_told || change.files.iter().any(|other| other.path == record.path) {
            continue;
        }
        let whole = files::decode(&repo.read_bytes(Version::Working, &record.path)?.unwrap_or_default());
        let gist = format!("{}. {}", record.title, record.decision.as_deref().unwrap_or_default());
        let names_symbol = |at: &usize| {
            file.before
                .outline()
                .at_line(ranges[*at].start)
                .is_some_and(|symbol| !symbol.is_type() && whole.contains(symbol.short_name()))
        };
        let hunk = (0..hunks.len()).find(names_symbol).map(|at| hunks[at]);
        let extents = [0..file.before.line_count(), 0..file.after.line_count()];
        if let Some(hunk) = hunk.or_else(|| own.hunk_bearing_on(&gist, extents)) {
            let message = format!(
                "This alters code under the decision record {}: {}",
                record.path,
                text::quoted(&gist, 400)
            );
            findings.push(Finding {
                because_of: Some(record.path),
                ..finding(file, hunk, text::line(&message, 700))
            });
        }
    }
    Ok(())
}
