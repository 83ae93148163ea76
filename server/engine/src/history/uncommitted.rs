//! The first step back: from the working text to the lines of HEAD.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use postil_git::RepoPath;
use postil_syntax::{Comparison, Donor, LineFate, Region, Source, is_binary};

use super::trace::CommittedFile;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

#[derive(Default)]
pub(super) struct InHead {
    pub files: Vec<HeadPart>,
    /// Working lines that were written or edited since.
    pub uncommitted: Vec<u32>,
}

/// A file of HEAD that some working lines come from.
pub(super) struct HeadPart {
    pub file: CommittedFile,
    /// A working line, and a line of this file.
    pub lines: Vec<(u32, u32)>,
    pub regions: Vec<Region>,
}

impl InHead {
    fn part(&mut self, file: &CommittedFile) -> &mut HeadPart {
        let at = self.files.iter().position(|known| known.file.path == file.path).unwrap_or_else(|| {
            self.files.push(HeadPart { file: file.clone(), lines: Vec::new(), regions: Vec::new() });
            self.files.len() - 1
        });
        &mut self.files[at]
    }
}

pub(super) fn head_file(repo: &Repo, path: &RepoPath) -> Result<Option<CommittedFile>> {
    let tree = repo.head()?.tree;
    let Some(blob) = repo.reader.file(tree, path)? else { return Ok(None) };
    // Unlike older versions, this one cannot be skipped: every line would seem uncommitted.
    let source = repo.engine.source(path, repo.read_blob(path, blob, usize::MAX)?.unwrap_or_default());
    Ok((!is_binary(source.bytes())).then(|| CommittedFile { path: path.clone(), blob, source }))
}

pub(super) fn lines_in_head(
    repo: &Repo,
    path: &RepoPath,
    working: &Arc<Source>,
    ranges: &[Range<u32>],
    with_regions: bool,
) -> Result<InHead> {
    let head = Version::Tree(repo.head()?.tree);
    let own = match head_file(repo, path)? {
        Some(file) => Some(file),
        None => {
            match repo.renamed_file(
                (path, working.bytes()),
                repo.uncommitted_paths()?,
                head,
                Version::Working,
            )? {
                Some(renamed_from) => head_file(repo, &renamed_from)?,
                None => None,
            }
        }
    };
    let old =
        own.as_ref().map_or_else(|| Arc::new(Source::new(b"", Vec::new())), |file| Arc::clone(&file.source));
    let mut comparison = Comparison::new(old, Arc::clone(working));
    let (mut found, donors) = (InHead::default(), RefCell::new(Vec::new()));
    let load_donors = || {
        // Without donors, moved code reads as uncommitted, which is true as far as it goes.
        let loaded =
            uncommitted_donors(repo, own.as_ref().map_or(path, |file| &file.path)).unwrap_or_default();
        let (files, loaded): (Vec<CommittedFile>, Vec<Donor>) = loaded.into_iter().unzip();
        donors.replace(files);
        loaded
    };
    let file_of =
        |donor: Option<usize>| donor.map_or(own.clone(), |index| donors.borrow().get(index).cloned());
    for line in ranges.iter().cloned().flatten().filter(|&line| working.has_tokens(line)) {
        let origin = comparison.origin(&working.span(line), &load_donors);
        if origin.fate >= LineFate::Edited {
            found.uncommitted.push(line);
        }
        if let Some(file) = file_of(origin.donor) {
            found.part(&file).lines.extend(origin.spans.iter().map(|span| (line, span.line)));
        }
    }
    for lines in ranges.iter().filter(|lines| with_regions && lines.len() > 1) {
        if let Some(origin) = comparison.region_origin(&Region::of(working, lines.clone()), &load_donors)
            && let Some(file) = file_of(origin.donor)
        {
            found.part(&file).regions.push(origin.region);
        }
    }
    Ok(found)
}

fn uncommitted_donors(repo: &Repo, own: &RepoPath) -> Result<Vec<(CommittedFile, Donor)>> {
    const MAX_DONORS: usize = 50;
    let mut donors = Vec::new();
    for path in repo.changed_paths(repo.head()?.tree, Version::Working)?.iter().filter(|path| *path != own) {
        if donors.len() < MAX_DONORS
            && let Some(old) = head_file(repo, path)?
        {
            let donor = Donor::new(Arc::clone(&old.source), repo.read(Version::Working, path)?);
            donors.push((old, donor));
        }
    }
    Ok(donors)
}
