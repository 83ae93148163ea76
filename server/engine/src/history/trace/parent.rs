//! A file's change against one parent of its commit, worked out only as far as it is needed.

use std::sync::Arc;

use postil_git::{Change, CommitHeader, Entry, Oid, RepoPath};
use postil_syntax::{Comparison, Donor, Origin, Source, Span, is_binary};

use super::CommittedFile;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::MAX_FILE_BYTES;

/// In a larger commit, deleted files and those nearest in the tree are searched for moved code.
const MAX_DONORS: usize = 150;
const MAX_DONOR_BYTES: usize = 1 << 20;

pub(super) struct Parent<'a> {
    repo: &'a Repo,
    child: &'a CommitHeader,
    new: &'a CommittedFile,
    pub header: CommitHeader,
    /// What the parent has at the same path.
    blob: Option<Oid>,
    old: Option<CommittedFile>,
    comparison: Option<Comparison>,
    donors: Vec<CommittedFile>,
}

impl<'a> Parent<'a> {
    pub(super) fn new(
        repo: &'a Repo,
        child: &'a CommitHeader,
        new: &'a CommittedFile,
        header: CommitHeader,
        blob: Option<Oid>,
    ) -> Self {
        Self { repo, child, new, header, blob, old: None, comparison: None, donors: Vec::new() }
    }

    pub(super) fn has_path(&self) -> bool {
        self.blob.is_some()
    }

    /// The file that an [`Origin`] lies in.
    pub(super) fn file(&self, donor: Option<usize>) -> Option<&CommittedFile> {
        donor.map_or(self.old.as_ref(), |index| self.donors.get(index))
    }

    pub(super) fn comparison(&mut self) -> Result<&mut Comparison> {
        let comparison = match self.comparison.take() {
            Some(comparison) => comparison,
            None => {
                let earlier = match self.blob {
                    Some(blob) => Some((self.new.path.clone(), blob)),
                    None => self.renamed_from()?,
                };
                self.old = earlier
                    .map(|(path, blob)| load(self.repo, path, blob, MAX_FILE_BYTES))
                    .transpose()?
                    .flatten();
                let old = self
                    .old
                    .as_ref()
                    .map_or_else(|| Arc::new(Source::new(b"", Vec::new())), |old| Arc::clone(&old.source));
                Comparison::new(old, Arc::clone(&self.new.source))
            }
        };
        Ok(self.comparison.insert(comparison))
    }

    pub(super) fn origin(&mut self, span: &Span) -> Result<Origin> {
        self.comparison()?;
        let mut comparison = self.comparison.take().expect("made just above");
        let mut failure = None;
        let origin = comparison.origin(span, &mut || {
            self.load_donors().unwrap_or_else(|error| {
                failure = Some(error);
                Vec::new()
            })
        });
        self.comparison = Some(comparison);
        failure.map_or(Ok(origin), Err)
    }

    fn changes(&self) -> Result<Vec<Change>> {
        Ok(self.repo.reader.diff(Some(self.header.tree), Some(self.child.tree))?)
    }

    /// Other additions are left out, so that each part of a file that was split can continue it.
    fn renamed_from(&self) -> Result<Option<(RepoPath, Oid)>> {
        let mut changes = self.changes()?;
        changes.retain(|change| change.new.is_none() || change.path == self.new.path);
        let missing = self.repo.reader.find_renames(&mut changes)?;
        match (
            changes.into_iter().find_map(|change| Some((change.renamed_from?, change.old?.id))),
            missing.first(),
        ) {
            (None, Some(&blob)) => Err(postil_git::Error::Missing(blob).into()),
            (found, _) => Ok(found),
        }
    }

    fn load_donors(&mut self) -> Result<Vec<Donor>> {
        let own = self.old.as_ref().map_or(&self.new.path, |old| &old.path);
        let mut changes = self.changes()?;
        changes.retain(|change| change.path != *own && change.old.and_then(Entry::file).is_some());
        let nearness = |path: &RepoPath| path.parts().zip(own.parts()).take_while(|(a, b)| a == b).count();
        changes.sort_by_key(|change| std::cmp::Reverse((change.new.is_none(), nearness(&change.path))));

        let mut donors = Vec::new();
        for change in changes.into_iter().take(MAX_DONORS) {
            let side = |entry: Option<Entry>| match entry.and_then(Entry::file) {
                Some(blob) => Ok(self
                    .repo
                    .tolerate(load(self.repo, change.path.clone(), blob, MAX_DONOR_BYTES))?
                    .flatten()),
                None => Result::Ok(None),
            };
            let Some(old) = side(change.old)? else { continue };
            let new = side(change.new)?;
            if new.is_some() || change.new.is_none() {
                donors.push(Donor::new(Arc::clone(&old.source), new.as_ref().map(|new| &*new.source)));
                self.donors.push(old);
            }
        }
        Ok(donors)
    }
}

/// `None` for what is not text. Old versions are read once, so they bypass the engine's cache.
fn load(repo: &Repo, path: RepoPath, blob: Oid, limit: usize) -> Result<Option<CommittedFile>> {
    let bytes = repo.reader.blob_within(blob, limit)?.filter(|bytes| !is_binary(bytes));
    Ok(bytes.map(|bytes| CommittedFile {
        source: Arc::new(Source::new(path.file_name(), bytes)),
        path,
        blob,
    }))
}
