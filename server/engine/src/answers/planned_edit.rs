//! An agent's edit that is about to be made. A hook asks three things about it, and reads the file and the notes once.

use std::path::Path;
use std::sync::Arc;

use postil_git::RepoPath;

use super::card::{Card, CardItem, Planned, card, claim_items};
use super::check::{
    Change, Finding, Guards, Subject, Verdict, broken_references, change_of, removals, removed_fixes,
    reverted_findings, secret_findings,
};
use crate::base::{Edit, Result};
use crate::history::Effort;
use crate::index::{Repo, SyncMode};
use crate::sessions::Session;
use crate::worktree::Version;

pub struct PlannedEdit {
    repo: Repo,
    path: RepoPath,
    edit: Edit,
    change: Change,
    guards: Guards,
}

impl PlannedEdit {
    pub fn new(repo: Repo, file: &Path, edit: &Edit) -> Result<Self> {
        let path = repo.path_of(file)?;
        let change = change_of(&repo, &Subject::Edit(path.clone(), edit.clone()))?;
        // It will be lexed, which is a fifth of a hook's time on a large file.
        if let Some(before) =
            change.files.first().map(|file| Arc::clone(&file.before)).filter(|own| own.is_large_code())
        {
            std::thread::spawn(move || before.has_code(0));
        }
        let guards = Guards::with_notes_near(&repo, std::slice::from_ref(&path))?;
        Ok(Self { guards, repo, path, edit: edit.clone(), change })
    }

    pub fn verdict(&self) -> Result<Verdict> {
        self.guards.judge(&self.repo, &self.change)
    }

    /// All that `check` finds in one edit, but for guards and notes. `session` is not told what it dropped itself.
    pub fn warnings(&self, session: &str) -> Result<Vec<Finding>> {
        let Self { repo, change, .. } = self;
        let findings = [
            secret_findings(repo, change),
            reverted_findings(repo, change, Some(session), Effort::Quick)?,
            removed_fixes(repo, change, &removals(repo, change, Effort::Quick)?)?,
            broken_references(repo, change, Version::Working, SyncMode::Never)?,
        ];
        Ok(findings.concat())
    }

    /// It leaves out what the `findings` say already.
    pub fn card(&self, session: &Session, findings: &[Finding]) -> Result<Card> {
        let Self { repo, path, edit, change, guards } = self;
        card(&Planned { repo, path, edit, change, notes: &guards.active, findings }, session)
    }

    pub fn claim(&self, context: &str, items: &[&CardItem]) -> Result<bool> {
        claim_items(&self.repo, context, items)
    }
}
