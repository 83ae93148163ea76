//! What guards say to a hook, which must answer quickly and must not hide where they could not hold.

use postil_git::RepoPath;
use postil_memory::{Problem, Stored, files};

use super::Finding;
use super::changes::Change;
use super::guards::{GuardVerdict, judge_guards};
use crate::base::Result;
use crate::history::Effort;
use crate::index::Repo;
use crate::notes::{Shelf, notes_near};

#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// Where a guard or a lock may have failed to hold, which the user must hear.
    pub gaps: Vec<String>,
}

impl Verdict {
    pub fn add(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.gaps.extend(other.gaps);
    }
}

/// A repository's guards and the notes near an edit, as a hook reads them once for all that it asks.
pub(crate) struct Guards {
    pub active: Vec<Stored>,
    gaps: Vec<String>,
}

impl Guards {
    pub(crate) fn of(repo: &Repo) -> Result<Self> {
        Self::with_notes_near(repo, &[])
    }

    pub(crate) fn with_notes_near(repo: &Repo, paths: &[RepoPath]) -> Result<Self> {
        let (active, problems) = notes_near(repo, paths, &[Shelf::Guards])?;
        let may_guard = |problem: &Problem| {
            files::read_text(&problem.file).ok().flatten().is_none_or(|text| {
                ["\nguard", "pattern:", "regex:"].iter().any(|key| text.to_lowercase().contains(key))
            })
        };
        let mut settings = Vec::new();
        let fault =
            repo.engine.settings(Some(repo.root()), &mut settings).err().map(|error| error.to_string());
        let settings = settings.into_iter().filter(|warning| warning.contains("`locks.")).chain(fault);
        let gaps = problems
            .into_iter()
            .filter(may_guard)
            .map(|problem| problem.to_string())
            .chain(settings)
            .collect();
        Ok(Self { active, gaps })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.active.iter().all(|stored| stored.note.guards.is_empty())
    }

    pub(crate) fn judge(&self, repo: &Repo, change: &Change) -> Result<Verdict> {
        let GuardVerdict { findings, faults, not_judged } =
            judge_guards(repo, change, &self.active, Effort::Quick)?;
        let gaps = self.gaps.iter().cloned().chain(faults).chain(not_judged.iter().map(ToString::to_string));
        Ok(Verdict { findings, gaps: gaps.collect() })
    }
}
