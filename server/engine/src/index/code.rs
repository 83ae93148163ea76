//! Reads the code index. A feature that needs it says so by taking a [`CodeIndex`].

use std::cell::OnceCell;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Facts, Packages};
use rustc_hash::FxHashSet;

use super::exclusions::{Exclusions, Verdict};
use super::repo::{Coverage, Repo};
use super::sync::{Progress, SyncMode};
use super::write_code::{has_current_code, is_searched, sync_code, unpacked};
use super::{oid_at, path_at};
use crate::base::Result;
use crate::worktree::{Version, once};

/// A searchable file of this worktree's HEAD.
#[derive(Clone)]
pub(crate) struct Document {
    pub id: u32,
    pub path_id: u32,
    pub path: RepoPath,
    pub blob: Oid,
    pub words: u32,
}

/// The indexed files of one worktree's HEAD.
pub struct CodeIndex<'a> {
    pub(crate) repo: &'a Repo,
    documents: OnceCell<Vec<Document>>,
}

impl<'a> CodeIndex<'a> {
    /// Brings it up to date first, as far as `mode` allows.
    pub(crate) fn synced(repo: &'a Repo, mode: SyncMode, progress: Progress) -> Result<Self> {
        sync_code(repo, mode, progress)?;
        Ok(Self::as_it_stands(repo))
    }

    /// For a caller that cannot wait. [`Self::coverage`] says whether it is behind.
    pub(crate) fn as_it_stands(repo: &'a Repo) -> Self {
        Self { repo, documents: OnceCell::new() }
    }

    pub(crate) fn coverage(&self) -> Result<Coverage> {
        if has_current_code(self.repo)? {
            self.repo.coverage()
        } else {
            Ok(Coverage::lacking("code is still being indexed"))
        }
    }

    pub(crate) fn documents(&self) -> Result<&Vec<Document>> {
        once(&self.documents, || self.read_documents())
    }

    fn read_documents(&self) -> Result<Vec<Document>> {
        let index = self.repo.index()?;
        let members = index.row(
            "SELECT documents FROM checkouts WHERE worktree = ?",
            [self.repo.worktree_key()],
            |row| row.get::<_, Vec<u8>>(0),
        )?;
        let members: FxHashSet<u32> = unpacked(&members.unwrap_or_default()).collect();
        let sql = "SELECT d.id, d.path_id, p.path, d.blob, d.words FROM documents d JOIN paths p ON p.id = d.path_id WHERE d.words > 0";
        let mut documents = index.rows(sql, [], |row| {
            Ok(Document {
                id: row.get(0)?,
                path_id: row.get(1)?,
                path: path_at(row, 2)?,
                blob: oid_at(row, 3)?,
                words: row.get(4)?,
            })
        })?;
        documents.retain(|document| members.contains(&document.id));
        Ok(documents)
    }

    pub(crate) fn packages(&self) -> Result<Packages> {
        let stored = self.repo.index()?.row(
            "SELECT packages FROM checkouts WHERE worktree = ?",
            [self.repo.worktree_key()],
            |row| row.get::<_, String>(0),
        )?;
        Ok(stored.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// The facts of a file as it stands in the work tree. `None` if it is gone, or of a kind that is not indexed.
    pub(crate) fn working_facts(&self, path: &RepoPath) -> Result<Option<Facts>> {
        let settings = &self.repo.settings.code;
        let verdict = Exclusions::of(&self.repo.reader, &[], settings).judge(path);
        let source = self.repo.read(Version::Working, path)?.filter(|source| {
            verdict != Verdict::Out && source.bytes().len() <= settings.max_file_kb as usize * 1024
        });
        let source = source.map(|source| self.repo.engine.readable(path, source.bytes().to_vec()));
        Ok(source.filter(|source| is_searched(path, source, verdict, settings)).map(|source| source.facts()))
    }
}
