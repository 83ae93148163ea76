//! The first step back: from the working text to the lines of HEAD.

use std::ops::Range;
use std::sync::Arc;

use postil_git::RepoPath;
use postil_syntax::{Comparison, Donor, Fate, Source, is_binary};

use super::trace::File;
use crate::versions::Version;
use crate::{Repo, Result};

#[derive(Default)]
pub(super) struct InHead {
    /// Each file of HEAD that the lines come from, with its lines.
    pub files: Vec<(File, Vec<u32>)>,
    /// Working lines that were written or edited since.
    pub uncommitted: Vec<u32>,
}

impl Repo {
    pub(super) fn head_file(&self, path: &RepoPath) -> Result<Option<File>> {
        let tree = self.head()?.tree;
        let Some(blob) = self.reader.file(tree, path)? else { return Ok(None) };
        // Unlike older versions, this one cannot be skipped: every line would seem uncommitted.
        let source = self.engine.source(path, self.reader.blob(blob)?);
        Ok((!is_binary(source.bytes())).then(|| File { path: path.clone(), blob, source }))
    }

    pub(super) fn lines_in_head(
        &self,
        path: &RepoPath,
        working: &Arc<Source>,
        ranges: &[Range<u32>],
    ) -> Result<InHead> {
        let head = Version::Tree(self.head()?.tree);
        let own = match self.head_file(path)? {
            Some(file) => Some(file),
            None => {
                match self.likest_file(working.bytes(), self.uncommitted_paths()?, head, Version::Working)? {
                    Some(renamed_from) => self.head_file(&renamed_from)?,
                    None => None,
                }
            }
        };
        let old = own
            .as_ref()
            .map_or_else(|| Arc::new(Source::new(b"", Vec::new())), |file| Arc::clone(&file.source));
        let mut comparison = Comparison::new(old, Arc::clone(working));
        let (mut found, mut donors) = (InHead::default(), Vec::new());
        for line in ranges.iter().cloned().flatten().filter(|&line| working.has_tokens(line)) {
            let origin = comparison.origin(&working.span(line), &mut || {
                // Without donors, moved code reads as uncommitted, which is true as far as it goes.
                let loaded =
                    self.uncommitted_donors(own.as_ref().map_or(path, |file| &file.path)).unwrap_or_default();
                let (files, loaded): (Vec<File>, Vec<Donor>) = loaded.into_iter().unzip();
                donors = files;
                loaded
            });
            found.uncommitted.extend((origin.fate >= Fate::Edited).then_some(line));
            let Some(file) = origin.donor.map_or(own.as_ref(), |index| donors.get(index)) else { continue };
            let at = found.files.iter().position(|(known, _)| known.path == file.path).unwrap_or_else(|| {
                found.files.push((file.clone(), Vec::new()));
                found.files.len() - 1
            });
            found.files[at].1.extend(origin.spans.iter().map(|span| span.line));
        }
        Ok(found)
    }

    fn uncommitted_donors(&self, own: &RepoPath) -> Result<Vec<(File, Donor)>> {
        const MAX_DONORS: usize = 50;
        let mut donors = Vec::new();
        for path in
            self.changed_paths(self.head()?.tree, Version::Working)?.iter().filter(|path| *path != own)
        {
            if donors.len() < MAX_DONORS
                && let Some(old) = self.head_file(path)?
            {
                let donor =
                    Donor::new(Arc::clone(&old.source), self.read(Version::Working, path)?.as_deref());
                donors.push((old, donor));
            }
        }
        Ok(donors)
    }
}
