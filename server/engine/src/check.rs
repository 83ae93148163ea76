//! `check`: one judgement of a change, for the hook, the editor, the terminal and agents alike.

mod approach;
mod changes;
mod guards;
mod locks;
mod missing;
mod reverted;
mod reverts;
mod tried;

use std::path::{Path, PathBuf};

use postil_git::{Oid, RepoPath};
use serde::Serialize;

pub use self::approach::Precedents;
use self::changes::FileChange;
pub use self::guards::GuardMatch;
pub(crate) use self::guards::fault_of;
pub use self::locks::Lock;
pub(crate) use self::tried::Scar;
pub use self::tried::Tried;
use crate::{Coverage, Edit, Repo, Result};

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
}

impl FindingKind {
    pub const ALL: [Self; 4] = [Self::Guard, Self::Secret, Self::Reverted, Self::MissingChange];

    pub fn as_str(self) -> &'static str {
        ["guard", "secret", "reverted", "missing-change"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub blocking: bool,
    /// For `missing-change`, the file that was left out.
    pub path: RepoPath,
    pub line: u32,
    pub end_line: u32,
    /// On one line, with stored text quoted.
    pub message: String,
    pub note: Option<String>,
    /// The revert, or the commit beside which the code was dropped; for `missing-change`, the last that changed both.
    pub sha: Option<Oid>,
    /// The commit that was reverted.
    pub tried: Option<Oid>,
    /// For `missing-change`, the changed file that calls for it.
    pub because_of: Option<RepoPath>,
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
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Checked {
    /// The blocking ones first.
    pub findings: Vec<Finding>,
    /// The files that were judged.
    pub files: Vec<RepoPath>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Checked {
    pub fn is_blocked(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
    }
}

impl Repo {
    pub fn check(&self, subject: &Subject) -> Result<Checked> {
        self.check_for(subject, &FindingKind::ALL, None)
    }

    /// Only some kinds. An agent's own `session` is not reminded of what it dropped itself.
    pub fn check_for(
        &self,
        subject: &Subject,
        kinds: &[FindingKind],
        session: Option<&str>,
    ) -> Result<Checked> {
        let change = self.change_of(subject)?;
        let mut findings = Vec::new();
        for kind in kinds {
            findings.extend(match kind {
                FindingKind::Guard => self.guard_findings(&change)?,
                // Where secrets belong. If it is not ignored, the check before a commit says so.
                FindingKind::Secret => change
                    .files
                    .iter()
                    .filter(|file| !(change.is_by_agent && file.path.file_name().starts_with(b".env")))
                    .flat_map(|file| self.secrets(file))
                    .collect(),
                _ if self.head.is_none() => Vec::new(),
                FindingKind::Reverted => self.reverted_findings(&change, session)?,
                FindingKind::MissingChange if !change.is_by_agent => self.missing_changes(&change)?,
                FindingKind::MissingChange => Vec::new(),
            });
        }
        findings.sort_by_key(|finding| (!finding.blocking, finding.kind));
        let coverage = if self.head.is_some() { self.coverage()? } else { Coverage::default() };
        Ok(Checked { findings, files: change.files.into_iter().map(|file| file.path).collect(), coverage })
    }

    /// Code proposed for a file, in place of `old` or else at its end.
    pub fn check_proposal(&self, file: &Path, old: Option<String>, new: String) -> Result<Checked> {
        let path = self.path_of(file)?;
        let edit = Edit::Replace(vec![crate::Replacement {
            new: if old.is_some() { new } else { format!("\n{new}\n") },
            old: old.unwrap_or_default(),
            everywhere: false,
        }]);
        let checked = self.check(&Subject::Edit(path.clone(), edit))?;
        if checked.files.is_empty() {
            Err(crate::Error::request(format!("{path} does not have the text in `old`")))
        } else {
            Ok(checked)
        }
    }

    /// The finding never repeats the secret.
    fn secrets(&self, file: &FileChange) -> Vec<Finding> {
        const MOST: usize = 10;
        let secret = |line: u32| {
            let text = String::from_utf8_lossy(file.after.line(line));
            let what = postil_memory::credential_in(&text)
                .or_else(|| self.engine.has_home_path(&text).then_some("the path of your home folder"))?;
            Some(Finding::new(
                FindingKind::Secret,
                &file.path,
                line..line + 1,
                format!("This line adds what looks like {what}."),
            ))
        };
        file.added_lines().filter_map(secret).take(MOST).collect()
    }
}
