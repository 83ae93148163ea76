//! An agent's edit that is about to be made. A hook asks three things about it, and reads the file and the notes once.

use std::path::Path;

use postil_git::RepoPath;
use postil_memory::Stored;

use super::card::{Card, card, claim_card};
use super::check::{Change, Finding, Subject, change_of, guard_findings, reverted_findings, secret_findings};
use crate::base::{Edit, Result};
use crate::history::Effort;
use crate::index::Repo;
use crate::notes::Notes;

pub struct PlannedEdit {
    repo: Repo,
    path: RepoPath,
    edit: Edit,
    change: Change,
    active_notes: Vec<Stored>,
}

impl PlannedEdit {
    pub fn new(repo: Repo, file: &Path, edit: &Edit) -> Result<Self> {
        let path = repo.path_of(file)?;
        let change = change_of(&repo, &Subject::Edit(path.clone(), edit.clone()))?;
        Ok(Self { active_notes: Notes::of(&repo).active()?, repo, path, edit: edit.clone(), change })
    }

    pub fn guard_findings(&self) -> Result<Vec<Finding>> {
        guard_findings(&self.repo, &self.change, &self.active_notes, Effort::Quick)
    }

    /// Secrets, and code that was reverted or that a session other than `session` dropped.
    pub fn warnings(&self, session: &str) -> Result<Vec<Finding>> {
        let reverted = reverted_findings(&self.repo, &self.change, Some(session), Effort::Quick)?;
        Ok([secret_findings(&self.repo, &self.change), reverted].concat())
    }

    pub fn card(&self, context: &str) -> Result<Card> {
        card(&self.repo, self.path.clone(), &self.edit, &self.active_notes, context)
    }

    pub fn claim_card(&self, context: &str, card: &Card, notes: &[&str]) -> Result<bool> {
        claim_card(&self.repo, context, card, notes)
    }
}
