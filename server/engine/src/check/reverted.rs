//! Finds where a change brings back code that was reverted, or that a session dropped.

use postil_git::{Oid, RepoPath};
use postil_memory::LineEdit;

use super::changes::{Change, FileChange};
use super::reverts::{FileHistory, Lines, UNDONE, difference, share};
use super::{Finding, FindingKind};
use crate::capture::fate::Fate;
use crate::capture::lines;
use crate::index::Touch;
use crate::{Repo, Result, paths, text};

/// How many commits are read in all, and at most and at least for one file, to find reverts that nothing marks.
const READ_COMMITS: usize = 600;
const WINDOW: std::ops::RangeInclusive<usize> = 10..=120;
/// Of the reverts that are marked, the latest are enough, and each costs a diff the first time.
const MAX_MARKED: usize = 60;
/// This many of the same new lines are the same code, whatever else differs.
const MANY_LINES: usize = 10;
/// One line on its own must be this long to be more than chance.
const LEAST_LONE_LINE_BYTES: usize = 20;

/// With the commit that was made without it, and what had been asked.
type DroppedEdit = (LineEdit, Option<Oid>, Option<String>);

/// One file's change, for comparing with earlier ones.
struct Attempt<'a> {
    file: &'a FileChange,
    lines: Lines,
}

impl Attempt<'_> {
    /// Whether it makes the change that `tried` made, or most of it.
    fn repeats(&self, tried: &Lines) -> bool {
        let (came, went): (Lines, Lines) = tried.iter().partition(|&&line| lines::is_added(line));
        // Lines that the file has anyway, such as `return nil`, say nothing of what comes back.
        let had = lines::of_text(self.file.before.bytes());
        let new: Lines = &came - &had;
        let matched = new.intersection(&self.lines).count();
        if new.is_empty() {
            let all_went = self.lines.iter().filter(|&&line| !lines::is_added(line)).count();
            let is_most_of_it = went.intersection(&self.lines).count() * 3 >= all_went * 2;
            return share(tried, &self.lines) >= 80
                && is_most_of_it
                && (tried.len() > 1 || self.lines.len() == 1);
        }
        match matched {
            _ if share(&came, &had) >= 70 && share(tried, &self.lines) < 90 => false,
            0 => false,
            1 => {
                new.len() == 1
                    && (self.is_notable(&new) || (tried.len() > 1 && share(tried, &self.lines) == 100))
            }
            _ => matched * 10 >= new.len() * 6 || (matched >= MANY_LINES && matched * 4 >= new.len()),
        }
    }

    fn is_notable(&self, lone: &Lines) -> bool {
        let source = &self.file.after;
        self.lines_of(lone).any(|line| {
            source.line(line).trim_ascii().len() >= LEAST_LONE_LINE_BYTES
                && source.has_code(line)
                && source.import_at(line).is_none()
        })
    }

    fn lines_of(&self, tried: &Lines) -> impl Iterator<Item = u32> {
        self.file.added_lines().filter(move |&line| {
            lines::hash(self.file.after.line(line)).is_some_and(|hash| tried.contains(&hash))
        })
    }

    fn finding(&self, tried: &Lines, message: String) -> Finding {
        let is_removal = |(went, _): &&(std::ops::Range<u32>, _)| {
            went.clone()
                .filter_map(|line| lines::hash(self.file.before.line(line)))
                .any(|hash| tried.contains(&lines::inverse(hash)))
        };
        let removal = self
            .file
            .hunks
            .iter()
            .find(is_removal)
            .map(|(_, came)| came.start.min(self.file.after.line_count().saturating_sub(1)));
        let line = self.lines_of(tried).next().or(removal).unwrap_or(0);
        Finding::new(FindingKind::Reverted, &self.file.path, line..line + 1, message)
    }
}

impl Repo {
    pub(super) fn reverted_findings(&self, change: &Change, session: Option<&str>) -> Result<Vec<Finding>> {
        let window = (READ_COMMITS / change.files.len().max(1)).clamp(*WINDOW.start(), *WINDOW.end());
        let (dropped, mut findings) = (self.dropped_edits(session)?, Vec::<Finding>::new());
        for file in change
            .files
            .iter()
            .filter(|file| !paths::is_changelog(&file.path) && !paths::is_lock_file(&file.path))
        {
            let went: Vec<&[u8]> =
                file.hunks.iter().map(|(went, _)| file.before.slice(&file.before.bytes_of(went))).collect();
            let came: Vec<&[u8]> =
                file.hunks.iter().map(|(_, came)| file.after.slice(&file.after.bytes_of(came))).collect();
            let attempt = Attempt { file, lines: difference(&went.concat(), &came.concat()) };
            if attempt.lines.is_empty() {
                continue;
            }
            if self.caller != crate::Caller::Hook
                || !change.is_by_agent
                || self.undone_lines(&file.path)?.iter().any(|line| attempt.lines.contains(line))
            {
                self.add_repeated_reverts(
                    &attempt,
                    self.history_before(change, file)?,
                    window,
                    &mut findings,
                )?;
            }
            let own = dropped.iter().filter(|(edit, ..)| edit.path == file.old_path.to_string());
            findings.extend(own.rev().find_map(|(edit, sha, prompt)| {
                let tried: Lines = lines::signed(edit).filter(|&line| lines::is_telling(line)).collect();
                let beside = sha.map(|sha| format!(", before {}", sha.short())).unwrap_or_default();
                let asked = prompt
                    .as_ref()
                    .map(|prompt| format!(" It had been asked: {}", text::quoted(prompt, 160)))
                    .unwrap_or_default();
                let message =
                    format!("An earlier agent session tried this edit and dropped it{beside}.{asked}");
                (!tried.is_empty() && attempt.repeats(&tried))
                    .then(|| Finding { sha: *sha, ..attempt.finding(&tried, message) })
            }));
        }
        Ok(findings)
    }

    fn add_repeated_reverts(
        &self,
        attempt: &Attempt,
        touches: Vec<Touch>,
        window: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let mut history = FileHistory::new(self, touches, window)?;
        for revert in history.reverts(MAX_MARKED, |undone| {
            !undone.is_disjoint(&attempt.lines) && share(undone, &attempt.lines) >= 20
        })? {
            // One finding for one commit, however many of its files come back.
            if attempt.repeats(&revert.lines)
                && findings.iter().all(|known| known.tried != Some(revert.tried))
                && !history.has_landed_again(&revert)?
            {
                let message = self.revert_message("This", revert.tried, revert.revert)?;
                findings.push(Finding {
                    sha: Some(revert.revert),
                    tried: Some(revert.tried),
                    ..attempt.finding(&revert.lines, message)
                });
            }
        }
        history.save()
    }

    /// Every line that a possible revert undid. An edit that has none of them needs no look at history.
    fn undone_lines(&self, path: &RepoPath) -> Result<Vec<u64>> {
        self.memo(&format!("{UNDONE} {path}"), || {
            let (mut history, mut all) =
                (FileHistory::new(self, self.file_history(path)?, *WINDOW.end())?, Lines::default());
            history.reverts(MAX_MARKED, |undone| {
                all.extend(undone);
                false
            })?;
            history.save().map(|()| all.into_iter().collect())
        })
    }

    /// Reads the commits that a hook has no time for.
    pub(crate) fn study_reverts(&self, path: &RepoPath) -> Result<()> {
        FileHistory::new(self, self.file_history(path)?, *WINDOW.end())?.save()?;
        self.undone_lines(path).map(drop)
    }

    pub(super) fn revert_message(&self, what: &str, tried: Oid, revert: Oid) -> Result<String> {
        let (tried, revert) = (self.commit(tried)?, self.commit(revert)?);
        let own_subject = Some(&*revert.subject).filter(|subject| !subject.contains(&tried.subject));
        let reason = revert
            .reason
            .as_deref()
            .or(revert.main_prompt())
            .or(own_subject)
            .map_or(", with no reason given.".into(), |reason| format!(": {}", text::quoted(reason, 300)));
        Ok(format!(
            "{what} was tried in {} {} and reverted in {} on {}{reason}",
            tried.sha.short(),
            text::quoted(&tried.subject, 80),
            revert.sha.short(),
            revert.day()
        ))
    }

    /// Oldest first.
    fn dropped_edits(&self, session: Option<&str>) -> Result<Vec<DroppedEdit>> {
        let is_other = |own: &str| session != Some(own);
        let (undone, mut found) = (self.journal.undone_edits(self.id())?, Vec::new());
        for bound in if undone.is_empty() { Vec::new() } else { self.journal.stories(self.id())? } {
            let mut sha = None;
            for commit in bound.commits.iter().filter_map(Oid::from_hex) {
                sha = if sha.is_none() || self.descends_from(commit)? { Some(commit) } else { sha };
            }
            let edits = undone
                .iter()
                .filter(|(key, _)| *key == bound.story.key && is_other(&bound.story.session))
                .flat_map(|(_, edits)| edits);
            found.extend(edits.map(|edit| (edit.clone(), sha, bound.story.prompts.first().cloned())));
        }
        // An edit that was merely set aside looks dropped too, so these are told only to an agent.
        let records =
            if session.is_some() { self.journal.records_of_repository(self.id())? } else { Vec::new() };
        for (record, edit, _) in self
            .fates(&records, &[])
            .into_iter()
            .filter(|(record, _, fate)| *fate == Fate::Undone && is_other(&record.session))
        {
            let prompt = records
                .iter()
                .filter(|earlier| earlier.session == record.session && earlier.id < record.id)
                .rev()
                .find_map(|earlier| match &earlier.deed {
                    postil_memory::Deed::Prompt(text) if !text.is_empty() => Some(text.clone()),
                    _ => None,
                });
            found.push((edit.clone(), None, prompt));
        }
        Ok(found)
    }
}
