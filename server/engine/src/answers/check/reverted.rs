//! Finds where a change brings back code that was reverted, or that a session dropped.

use std::cell::OnceCell;
use std::ops::Range;

use postil_git::Oid;
use postil_memory::LineEdit;

use super::changes::{Change, FileChange, history_before};
use super::{Finding, FindingKind};
use crate::base::line_hashes::{self, MAX_WRAPPED_LINES};
use crate::base::{Result, paths, text};
use crate::history::{
    ChangedLines, Effort, FileHistory, MAX_MARKED, MOST_READ, line_difference, percent_in, revert_message,
    undone_lines,
};
use crate::index::Repo;
use crate::sessions::{EditFate, edit_fates, list_corrections};

/// How many commits are read in all, and at least for one file, to find reverts that nothing marks.
const READ_COMMITS: usize = 600;
const LEAST_READ: usize = 10;
/// This many of the same new lines are the same code, whatever else differs.
const MANY_LINES: usize = 10;
/// One line on its own must be this long to be more than chance.
const LEAST_LONE_LINE_BYTES: usize = 20;

/// With the commit that was made without it, and what had been asked.
type DroppedEdit = (LineEdit, Option<Oid>, Option<String>);

/// One file's change, for comparing with earlier ones.
struct Attempt<'a> {
    file: &'a FileChange,
    lines: ChangedLines,
    /// Those, and what they would be if a formatter had not wrapped them.
    unwrapped: OnceCell<ChangedLines>,
}

impl<'a> Attempt<'a> {
    fn of(file: &'a FileChange) -> Self {
        let [went, came] = changed_text(file);
        Self { file, lines: line_difference(&went, &came), unwrapped: OnceCell::new() }
    }

    fn unwrapped(&self) -> &ChangedLines {
        self.unwrapped.get_or_init(|| {
            let [went, came] = changed_text(self.file).map(|text| line_hashes::unwrapped(&text));
            let removed = went.difference(&came).map(|&line| line_hashes::inverse(line));
            came.difference(&went).chain(&self.lines).copied().chain(removed).collect()
        })
    }

    /// Whether it makes the change that `tried` made, or most of it.
    fn repeats(&self, tried: &ChangedLines) -> bool {
        let (came, went): (ChangedLines, ChangedLines) =
            tried.iter().partition(|&&line| line_hashes::is_added(line));
        // Lines that the file has anyway, such as `return nil`, say nothing of what comes back.
        let had = line_hashes::of_text(self.file.before.bytes());
        let new: ChangedLines = &came - &had;
        let matched = new.intersection(self.unwrapped()).count();
        if new.is_empty() {
            let all_went = self.lines.iter().filter(|&&line| !line_hashes::is_added(line)).count();
            let is_most_of_it = went.intersection(&self.lines).count() * 3 >= all_went * 2;
            return percent_in(tried, &self.lines) >= 80
                && is_most_of_it
                && (tried.len() > 1 || self.lines.len() == 1);
        }
        match matched {
            _ if percent_in(&came, &had) >= 70 && percent_in(tried, self.unwrapped()) < 90 => false,
            0 => false,
            1 => {
                new.len() == 1
                    && (self.is_notable(&new)
                        || (tried.len() > 1 && percent_in(tried, self.unwrapped()) == 100))
            }
            _ => matched * 10 >= new.len() * 6 || (matched >= MANY_LINES && matched * 4 >= new.len()),
        }
    }

    fn is_notable(&self, lone: &ChangedLines) -> bool {
        let source = &self.file.after;
        self.lines_of(lone).any(|lines| {
            lines.clone().map(|line| source.line(line).trim_ascii().len()).sum::<usize>()
                >= LEAST_LONE_LINE_BYTES
                && source.has_code(lines.start)
                && source.import_at(lines.start).is_none()
        })
    }

    /// Where the lines that were tried stand now, each on one line or wrapped over several.
    fn lines_of(&self, tried: &ChangedLines) -> impl Iterator<Item = Range<u32>> {
        let source = &self.file.after;
        let is_tried = |lines: &Range<u32>| {
            line_hashes::hash(source.slice(&source.bytes_of(lines))).is_some_and(|hash| tried.contains(&hash))
        };
        let starts = self.file.added_lines().filter(|&line| !source.is_blank(line));
        starts.filter_map(move |line| {
            (1..=MAX_WRAPPED_LINES as u32).map(|count| line..line + count).find(is_tried)
        })
    }

    fn finding(&self, tried: &ChangedLines, message: String) -> Finding {
        let is_removal = |(went, _): &&(Range<u32>, _)| {
            went.clone()
                .filter_map(|line| line_hashes::hash(self.file.before.line(line)))
                .any(|hash| tried.contains(&line_hashes::inverse(hash)))
        };
        let removal = self
            .file
            .hunks
            .iter()
            .find(is_removal)
            .map(|(_, came)| came.start.min(self.file.after.line_count().saturating_sub(1)));
        let line = self.lines_of(tried).next().map(|lines| lines.start).or(removal).unwrap_or(0);
        Finding::new(FindingKind::Reverted, &self.file.path, line..line + 1, message)
    }
}

/// The lines that went, and those that came.
fn changed_text(file: &FileChange) -> [Vec<u8>; 2] {
    let went = file.hunks.iter().flat_map(|(went, _)| file.before.slice(&file.before.bytes_of(went)));
    let came = file.hunks.iter().flat_map(|(_, came)| file.after.slice(&file.after.bytes_of(came)));
    [went.copied().collect(), came.copied().collect()]
}

/// An agent's own `session` is not reminded of what it dropped itself.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn reverted_findings(
    repo: &Repo,
    change: &Change,
    session: Option<&str>,
    effort: Effort,
) -> Result<Vec<Finding>> {
    if repo.head.is_none() {
        return Ok(Vec::new());
    }
    let window = (READ_COMMITS / change.files.len().max(1)).clamp(LEAST_READ, MOST_READ);
    let (dropped, mut findings) = (dropped_edits(repo, session)?, Vec::<Finding>::new());
    for file in change
        .files
        .iter()
        .filter(|file| !paths::is_changelog(&file.path) && !paths::is_lock_file(&file.path))
    {
        let attempt = Attempt::of(file);
        if attempt.lines.is_empty() {
            continue;
        }
        if effort == Effort::Thorough
            || undone_lines(repo, &file.path, effort)?.iter().any(|line| attempt.unwrapped().contains(line))
        {
            let history = FileHistory::new(repo, history_before(repo, change, file)?, window, effort)?;
            add_repeated_reverts(repo, &attempt, history, &mut findings)?;
        }
        let own = dropped.iter().filter(|(edit, ..)| edit.path == file.old_path.to_string());
        findings.extend(own.rev().find_map(|(edit, sha, prompt)| {
            let tried: ChangedLines =
                line_hashes::signed(edit).filter(|&line| line_hashes::is_significant(line)).collect();
            let beside = sha.map(|sha| format!(", before {}", sha.short())).unwrap_or_default();
            let asked = prompt
                .as_ref()
                .map(|prompt| format!(" It had been asked: {}", text::quoted(prompt, 160)))
                .unwrap_or_default();
            let message = format!("An earlier agent session tried this edit and dropped it{beside}.{asked}");
            (!tried.is_empty() && attempt.repeats(&tried))
                .then(|| Finding { sha: *sha, ..attempt.finding(&tried, message) })
        }));
    }
    Ok(findings)
}

fn add_repeated_reverts(
    repo: &Repo,
    attempt: &Attempt,
    mut history: FileHistory,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    for revert in history.reverts(MAX_MARKED, |undone| percent_in(undone, attempt.unwrapped()) >= 20)? {
        // One finding for one commit, however many of its files come back.
        if attempt.repeats(&revert.lines)
            && findings.iter().all(|known| known.tried != Some(revert.tried))
            && !history.has_landed_again(&revert)?
        {
            let message = revert_message(repo, "This", revert.tried, revert.revert)?;
            findings.push(Finding {
                sha: Some(revert.revert),
                tried: Some(revert.tried),
                ..attempt.finding(&revert.lines, message)
            });
        }
    }
    history.save()
}

/// Oldest first.
fn dropped_edits(repo: &Repo, session: Option<&str>) -> Result<Vec<DroppedEdit>> {
    let is_other = |own: &str| session != Some(own);
    let (undone, mut found) = (repo.journal.undone_edits(repo.id())?, Vec::new());
    for bound in if undone.is_empty() { Vec::new() } else { repo.journal.stories(repo.id())? } {
        let mut sha = None;
        for commit in bound.commits.iter().filter_map(Oid::from_hex) {
            sha = if sha.is_none() || repo.index()?.descends_from(commit)? { Some(commit) } else { sha };
        }
        let edits = undone
            .iter()
            .filter(|(key, _)| *key == bound.story.key && is_other(&bound.story.session))
            .flat_map(|(_, edits)| edits);
        found.extend(edits.map(|edit| (edit.clone(), sha, prompt_of(&bound.story))));
    }
    // An edit that was merely set aside looks dropped too, so these are told only to an agent.
    let records = if session.is_some() { repo.journal.records_of_repository(repo.id())? } else { Vec::new() };
    for (record, edit, _) in edit_fates(repo, &records, &[])
        .into_iter()
        .filter(|(record, _, fate)| *fate == EditFate::Undone && is_other(&record.session))
    {
        let prompt = records
            .iter()
            .filter(|earlier| earlier.session == record.session && earlier.id < record.id)
            .rev()
            .find_map(|earlier| match &earlier.action {
                postil_memory::Action::Prompt(text) if !text.is_empty() => Some(text.clone()),
                _ => None,
            });
        found.push((edit.clone(), None, prompt));
    }
    if !found.is_empty() {
        // A correction says more of the same edit.
        for place in list_corrections(repo)?.into_iter().flat_map(|own| own.places) {
            let is_same = |edit: &LineEdit| {
                edit.added.iter().any(|line| place.lines.added.contains(line))
                    || edit.removed.iter().any(|line| place.lines.removed.contains(line))
            };
            found.retain(|(edit, ..)| edit.path != place.lines.path || !is_same(edit));
        }
    }
    Ok(found)
}

/// A dropped edit most likely came from a turn that left nothing in the commit.
fn prompt_of(story: &postil_memory::Story) -> Option<String> {
    let mut without_work = story.prompts.iter().zip(&story.prompted).filter(|(_, files)| files.is_empty());
    without_work.next().map(|(prompt, _)| prompt).or(story.prompts.first()).cloned()
}
