//! `check`: one judgement of a change, for the hook, the editor, the terminal and agents alike.

mod approach;
mod broken;
mod changes;
mod command;
mod corrected;
mod guards;
mod introduced;
mod lifted;
mod missing;
mod noted;
mod removed;
mod reverted;
mod secrets;
mod verdict;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use postil_git::{Oid, RepoPath};
use serde::Serialize;

pub use self::approach::Precedents;
pub(crate) use self::approach::find_precedents;
pub(crate) use self::broken::broken_references;
pub(crate) use self::changes::{Change, change_of, fork_point};
pub(crate) use self::command::{commit_folder, judge_after, judge_command, mark_command};
pub(crate) use self::corrected::corrected_in;
use self::corrected::correction_findings;
use self::guards::judge_guards;
use self::lifted::lifted_guards;
use self::missing::missing_changes;
use self::noted::note_findings;
pub(crate) use self::removed::{MAX_FIX_FILES, Removal, removals, removed_fixes};
pub(crate) use self::reverted::reverted_findings;
pub(crate) use self::secrets::secret_findings;
pub(crate) use self::verdict::Guards;
pub use self::verdict::Verdict;
use crate::base::{Edit, Error, Replacement, Result};
use crate::history::Effort;
use crate::index::{Coverage, Repo, SyncMode};
use crate::notes::{Shelf, notes_near};
use crate::worktree::Version;

/// Which change to judge.
#[derive(Clone, Debug)]
pub enum Subject {
    /// The work tree against HEAD.
    Uncommitted,
    /// With the index that git names to a hook, if it does.
    Staged(Option<PathBuf>),
    /// The work tree against where it branched off a revision.
    Since(String),
    /// One file, or the editor's buffer of it, against HEAD.
    File(RepoPath),
    /// An agent's edit that is yet to be made.
    Edit(RepoPath, Edit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Guard,
    Secret,
    Reverted,
    MissingChange,
    GuardRemoved,
    BrokenReference,
    RemovedFix,
    Note,
}

impl FindingKind {
    #[rustfmt::skip]
    pub const ALL: [Self; 8] = [
        Self::Guard, Self::Secret, Self::Reverted, Self::MissingChange, Self::GuardRemoved, Self::BrokenReference,
        Self::RemovedFix, Self::Note,
    ];
    #[rustfmt::skip]
    pub const WORDS: [&str; 8] = [
        "guard", "secret", "reverted", "missing-change", "guard-removed", "broken-reference", "removed-fix", "note",
    ];

    pub fn as_str(self) -> &'static str {
        Self::WORDS[self as usize]
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub blocking: bool,
    /// For `missing-change`, the file that was left out; for `broken-reference`, the one with the use.
    pub path: RepoPath,
    pub line: u32,
    pub end_line: u32,
    /// On one line, with stored text quoted.
    pub message: String,
    pub note: Option<String>,
    /// The fix, the revert, or the commit beside which the code was dropped; for `missing-change`, the last that changed both.
    pub sha: Option<Oid>,
    /// The commit that was reverted.
    pub tried: Option<Oid>,
    /// The changed file that calls for a missing change or that lost a definition, or a note's decision record.
    pub because_of: Option<RepoPath>,
    /// Where that definition was.
    #[serde(skip)]
    pub because_of_line: Option<u32>,
}

impl Finding {
    /// `lines` count from 0.
    fn new(kind: FindingKind, path: &RepoPath, lines: std::ops::Range<u32>, message: String) -> Self {
        let (line, end_line) = (lines.start + 1, lines.end.max(lines.start + 1));
        Self {
            kind,
            blocking: false,
            path: path.clone(),
            line,
            end_line,
            message,
            note: None,
            sha: None,
            tried: None,
            because_of: None,
            because_of_line: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct NotJudged {
    pub path: RepoPath,
    /// Goes on from the path, as in "is binary".
    pub reason: &'static str,
}

impl std::fmt::Display for NotJudged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}, and was not checked", self.path, self.reason)
    }
}

#[derive(Debug, Serialize)]
pub struct Checked {
    /// The blocking ones first.
    pub findings: Vec<Finding>,
    /// The files that were judged.
    pub files: Vec<RepoPath>,
    pub not_judged: Vec<NotJudged>,
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(skip)]
    pub(crate) removals: Vec<Removal>,
}

impl Checked {
    /// Makes the findings of these kinds block.
    pub fn failing_on(mut self, kinds: &[String]) -> Self {
        self.findings
            .iter_mut()
            .for_each(|own| own.blocking |= kinds.iter().any(|kind| kind == own.kind.as_str()));
        self.findings.sort_by_key(|finding| !finding.blocking);
        self
    }

    pub fn is_blocked(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
    }
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn check(repo: &Repo, subject: &Subject) -> Result<Checked> {
    let change = change_of(repo, subject)?;
    let (rest, mode) = match (subject, &repo.head) {
        (Subject::Staged(_), Some(head)) => (Version::Tree(head.tree), SyncMode::Full),
        // An editor asks at each keystroke.
        (Subject::File(_), _) => (Version::Working, SyncMode::Quick),
        _ => (Version::Working, SyncMode::Full),
    };
    let (reverted, removals) = (
        reverted_findings(repo, &change, None, Effort::Thorough)?,
        removals(repo, &change, Effort::Thorough)?,
    );
    let mut fixes = removed_fixes(repo, &change, &removals)?;
    // Taking out a fix that was itself a revert is one event.
    fixes.retain(|fix| reverted.iter().all(|own| own.sha != fix.sha));
    let findings = [
        secret_findings(repo, &change),
        reverted,
        missing_changes(repo, &change)?,
        broken_references(repo, &change, rest, mode)?,
        fixes,
        correction_findings(repo, &change)?,
    ];
    Ok(Checked { removals, ..checked_with(repo, change, findings.concat(), Effort::Thorough)? })
}

/// For a hook that sees an agent about to commit. Reverted code and removed fixes were pointed out as it edited.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn check_before_commit(repo: &Repo) -> Result<Checked> {
    let change = change_of(repo, &Subject::Uncommitted)?;
    let findings = [
        secret_findings(repo, &change),
        missing_changes(repo, &change)?,
        broken_references(repo, &change, Version::Working, SyncMode::Never)?,
    ];
    checked_with(repo, change, findings.concat(), Effort::Quick)
}

/// Without the findings that need history, for when the index cannot be had.
pub(crate) fn check_without_history(repo: &Repo, subject: &Subject) -> Result<Checked> {
    let change = change_of(repo, subject)?;
    let findings = secret_findings(repo, &change);
    let coverage = Coverage::lacking("only guards, notes and secrets were looked for");
    Ok(Checked { coverage, ..checked_with(repo, change, findings, Effort::Thorough)? })
}

/// Adds what notes and their guards find to the other `findings`.
fn checked_with(repo: &Repo, change: Change, mut findings: Vec<Finding>, effort: Effort) -> Result<Checked> {
    let mut paths: Vec<RepoPath> =
        change.files.iter().flat_map(|file| [file.path.clone(), file.old_path.clone()]).collect();
    paths.dedup();
    let (mut notes, _) = notes_near(repo, &paths, &[Shelf::Guards, Shelf::Unanchored])?;
    let lifted = lifted_guards(repo, &change)?;
    // A branch is judged by the notes of its base too, so that it cannot let itself off.
    notes.extend(lifted.former_notes.into_iter().filter(|_| change.fork.is_some()));
    let verdict = judge_guards(repo, &change, &notes, effort)?;
    let mut noted = note_findings(repo, &change, &notes)?;
    noted.retain(|own| own.note.is_none() || verdict.findings.iter().all(|guard| guard.note != own.note));
    findings.extend(noted.into_iter().chain(lifted.findings));
    verdict.faults.into_iter().for_each(|fault| repo.warn(fault));
    findings.retain(|finding| change.is_own(&finding.path, &(finding.line - 1..finding.end_line)));
    findings.extend(verdict.findings);
    findings.sort_by_key(|finding| (!finding.blocking, finding.kind));
    // Two versions of one note find the same.
    let mut seen = BTreeSet::new();
    findings.retain(|own| {
        own.note.is_none()
            || seen.insert((own.kind, own.note.clone(), own.path.clone(), own.line, own.message.clone()))
    });
    // A picture is no news, but code that escapes its guards is.
    let is_alarming = |file: &NotJudged| verdict.not_judged.contains(file) || file.reason != changes::BINARY;
    let unreadable = change
        .files
        .iter()
        .filter_map(|file| Some(NotJudged { path: file.path.clone(), reason: file.unreadable? }));
    let not_judged: BTreeSet<NotJudged> = unreadable.chain(verdict.not_judged.iter().cloned()).collect();
    not_judged.iter().filter(|file| is_alarming(file)).for_each(|file| repo.warn(file.to_string()));
    let files = change.files.into_iter().map(|file| file.path);
    Ok(Checked {
        findings,
        files: files.filter(|path| not_judged.iter().all(|file| file.path != *path)).collect(),
        not_judged: not_judged.into_iter().collect(),
        coverage: if repo.head.is_some() { repo.coverage()? } else { Coverage::default() },
        removals: Vec::new(),
    })
}

/// Code proposed for a file, in place of `old` or else at its end.
pub(crate) fn check_proposal(repo: &Repo, file: &Path, old: Option<String>, new: String) -> Result<Checked> {
    let path = repo.path_of(file)?;
    let edit = Edit::Replace(vec![Replacement {
        new: if old.is_some() { new } else { format!("\n{new}\n") },
        old: old.unwrap_or_default(),
        everywhere: false,
    }]);
    let text = repo.read_bytes(Version::Working, &path)?.unwrap_or_default();
    if changes::edited(&text, std::slice::from_ref(&edit)).is_none() {
        return Err(Error::request(format!("{path} does not have the text in `old`")));
    }
    check(repo, &Subject::Edit(path, edit))
}
