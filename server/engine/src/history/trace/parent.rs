//! A file's change against one parent of its commit, worked out only as far as it is needed.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use postil_git::{Change, CommitHeader, Entry, EntryKind, Oid, RepoPath};
use postil_syntax::{Comparison, Donor, Language, Origin, ReadDonors, Region, RegionOrigin, Source, Span};

use super::judge::{Aim, is_import};
use super::restored::Restored;
use super::{CommittedFile, Traced, Walk};
use crate::base::{Result, paths};
use crate::index::{Repo, is_built};
use crate::worktree::{MAX_FILE_BYTES, once};

/// In a larger commit, deleted files and those nearest in the tree are searched for moved code.
const MAX_DONORS: usize = 150;
/// A new file is compared with this many of those beside it, to see if it is a copy.
const MAX_SIBLINGS: usize = 30;
const MAX_DONOR_BYTES: usize = 1 << 20;

/// What is known of the file in one parent. Any tracer may go on with it.
pub(super) struct ParentFile {
    header: CommitHeader,
    /// What the parent has at the same path.
    blob: Option<Oid>,
    file: Option<CommittedFile>,
    comparison: Option<Comparison>,
    donors: OnceCell<Vec<CommittedFile>>,
    pub aim: Option<Aim>,
    changes: OnceCell<Vec<Change>>,
    restored: OnceCell<Option<Restored>>,
}

impl ParentFile {
    pub(super) fn new(header: CommitHeader, blob: Option<Oid>) -> Self {
        let (file, comparison, donors, aim, changes, restored) = Default::default();
        Self { header, blob, file, comparison, donors, aim, changes, restored }
    }

    pub(super) fn has_path(&self) -> bool {
        self.blob.is_some()
    }
}

pub(super) struct Parent<'a> {
    pub repo: &'a Repo,
    pub walk: &'a Walk,
    pub child: &'a CommitHeader,
    pub new: &'a CommittedFile,
    pub old: &'a mut ParentFile,
}

impl Parent<'_> {
    /// The file that an [`Origin`] lies in.
    pub(super) fn file(&self, donor: Option<usize>) -> Option<&CommittedFile> {
        donor.map_or(self.old.file.as_ref(), |index| self.old.donors.get()?.get(index))
    }

    /// Lets the walk go on in that file.
    pub(super) fn hand_on(&self, donor: Option<usize>, traced: Traced) {
        if let Some(file) = self.file(donor) {
            self.walk.frontier.hand_to(&self.old.header, file, traced);
        }
    }

    pub(super) fn comparison(&mut self) -> Result<&mut Comparison> {
        if self.old.comparison.is_none() {
            let earlier = match self.old.blob {
                Some(blob) => Some((self.new.path.clone(), blob)),
                None => self.renamed_from()?,
            };
            let load = |(path, blob)| self.walk.own.load(self.repo, path, blob, MAX_FILE_BYTES);
            self.old.file = earlier.map(load).transpose()?.flatten();
        }
        let ParentFile { file, comparison, .. } = &mut *self.old;
        Ok(comparison.get_or_insert_with(|| {
            let nothing = || Arc::new(Source::new(b"", Vec::new()));
            let old = file.as_ref().map_or_else(nothing, |old| Arc::clone(&old.source));
            Comparison::new(old, Arc::clone(&self.new.source)).sparing_donors()
        }))
    }

    pub(super) fn origin(&mut self, span: &Span) -> Result<Origin> {
        self.with_donors(|comparison, donors| comparison.origin(span, donors))
    }

    pub(super) fn region_origin(&mut self, region: &Region) -> Result<Option<RegionOrigin>> {
        self.with_donors(|comparison, donors| comparison.region_origin(region, donors))
    }

    pub(super) fn with_donors<T>(&mut self, ask: impl FnOnce(&mut Comparison, ReadDonors) -> T) -> Result<T> {
        self.comparison()?;
        let (mut comparison, failure) =
            (self.old.comparison.take().expect("made just above"), Cell::new(None));
        let answer = ask(&mut comparison, &|| {
            self.load_donors().map_err(|error| failure.set(Some(error))).unwrap_or_default()
        });
        self.old.comparison = Some(comparison);
        failure.take().map_or(Ok(answer), Err)
    }

    pub(super) fn changes(&self) -> Result<&[Change]> {
        Ok(once(&self.old.changes, || {
            Ok(self.repo.reader.diff(Some(self.old.header.tree), Some(self.child.tree))?)
        })?)
    }

    pub(super) fn is_import(&self) -> Result<bool> {
        let added = self.changes()?.iter().filter(|change| change.old.is_none()).count();
        is_import(self.repo, added, Some(self.old.header.tree))
    }

    pub(super) fn restored(&self) -> Result<Option<&Restored>> {
        Ok(once(&self.old.restored, || Restored::by(self.repo, self.child, self.new))?.as_ref())
    }

    /// Other additions are left out, so that each part of a file that was split can continue it.
    fn renamed_from(&self) -> Result<Option<(RepoPath, Oid)>> {
        let mut changes = self.changes()?.to_vec();
        changes.retain(|change| change.new.is_none() || change.path == self.new.path);
        let missing = self.repo.reader.find_renames(&mut changes)?;
        match (
            changes.into_iter().find_map(|change| Some((change.renamed_from?, change.old?.id))),
            missing.first(),
        ) {
            (None, Some(&blob)) => Err(postil_git::Error::Missing(blob).into()),
            (found, _) => Ok(found.or(self.rewritten_from()?)),
        }
    }

    /// The one deleted file of the same name, in another language or another folder.
    fn rewritten_from(&self) -> Result<Option<(RepoPath, Oid)>> {
        let stem = |path: &RepoPath| {
            path.file_name().split(|&byte| byte == b'.').next().unwrap_or_default().to_ascii_lowercase()
        };
        let is_namesake = |change: &&Change| {
            change.new.is_none() && stem(&change.path) == stem(&self.new.path) && self.may_give(&change.path)
        };
        let mut found: Vec<&Change> = self.changes()?.iter().filter(is_namesake).collect();
        if found.len() > 1 {
            found.retain(|change| change.path.parent() == self.new.path.parent());
        }
        Ok(match found[..] {
            [only] => only.old.and_then(Entry::file).map(|blob| (only.path.clone(), blob)),
            _ => None,
        })
    }

    /// Code does not come from data, prose or tests in another language, and reading those is most of the cost of some commits.
    fn may_give(&self, path: &RepoPath) -> bool {
        let (own, other) = (self.new.source.language(), Language::of(path.file_name()));
        let is_foreign_test =
            own.ecosystem != other.ecosystem && paths::is_test(path) && !paths::is_test(&self.new.path);
        own.name == other.name
            || !(other.is_document() || other.is_data() || is_foreign_test)
            || (own.is_document() && other.is_document())
    }

    /// The files of the same kind in a new file's folder, those with the most alike names first.
    fn siblings(&self) -> Result<Vec<CommittedFile>> {
        let (reader, folder, name) = (&self.repo.reader, self.new.path.parent(), self.new.path.file_name());
        let Some(tree) =
            reader.entry(self.old.header.tree, &folder)?.filter(|entry| entry.kind == EntryKind::Folder)
        else {
            return Ok(Vec::new());
        };
        let mut files = reader.files_in(tree.id)?;
        files.retain(|(own, _)| Language::of(own).name == self.new.source.language().name);
        let alike = |own: &[u8]| {
            own.iter().zip(name).take_while(|(a, b)| a == b).count()
                + own.iter().rev().zip(name.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        files.sort_by_key(|(own, _)| std::cmp::Reverse(alike(own)));
        files.truncate(MAX_SIBLINGS);
        files
            .iter()
            .filter_map(|(own, blob)| self.donor_version(folder.join(own), *blob).transpose())
            .collect()
    }

    fn donor_version(&self, path: RepoPath, blob: Oid) -> Result<Option<CommittedFile>> {
        Ok(self.repo.tolerate(self.walk.donors.load(self.repo, path, blob, MAX_DONOR_BYTES))?.flatten())
    }

    /// With the old version. `None` unless both are text.
    fn donor_of(&self, change: &Change) -> Result<Option<(Donor, CommittedFile)>> {
        let side = |entry: Option<Entry>| {
            entry.and_then(Entry::file).map_or(Ok(None), |blob| self.donor_version(change.path.clone(), blob))
        };
        // A test's call of a function looks much like the function's own first line.
        let is_distant = paths::is_test(&change.path) && !paths::is_test(&self.new.path);
        let size = |entry: Option<Entry>| self.repo.reader.size(entry?.id);
        // Code seldom moves out of a test, and then the test shrinks. Reading the others is a fifth of a walk.
        if is_distant && size(change.new) >= size(change.old) {
            return Ok(None);
        }
        // Git stores an older version as a change to a newer one, so this order reads less.
        let (new, Some(old)) = (side(change.new)?, side(change.old)?) else { return Ok(None) };
        // A bundle has the same code as its sources, and gets it from them.
        let is_built = |file: &CommittedFile| is_built(&file.path, &file.source, &self.repo.settings.code);
        if (new.is_none() && change.new.is_some()) || (is_built(&old) && !is_built(self.new)) {
            return Ok(None);
        }
        let mut donor = Donor::new(Arc::clone(&old.source), new.map(|new| new.source));
        donor.is_distant = is_distant;
        Ok(Some((donor, old)))
    }

    fn load_donors(&self) -> Result<Vec<Donor>> {
        let own = self.old.file.as_ref().map_or(&self.new.path, |old| &old.path);
        let mut changes = self.changes()?.to_vec();
        changes.retain(|change| {
            change.path != *own && self.may_give(&change.path) && change.old.and_then(Entry::file).is_some()
        });
        let nearness = |path: &RepoPath| path.parts().zip(own.parts()).take_while(|(a, b)| a == b).count();
        changes.sort_by_key(|change| std::cmp::Reverse((change.new.is_none(), nearness(&change.path))));
        changes.truncate(MAX_DONORS);
        let found = changes.iter().filter_map(|change| self.donor_of(change).transpose());
        let (mut donors, mut files) = found.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        for file in if self.old.file.is_none() { self.siblings()? } else { Vec::new() } {
            if files.iter().all(|known| known.path != file.path) {
                donors.push(Donor::unchanged(Arc::clone(&file.source)));
                files.push(file);
            }
        }
        self.old.donors.get_or_init(|| files);
        Ok(donors)
    }
}
