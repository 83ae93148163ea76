//! The first step back: from the working text to the lines of HEAD.

use std::ops::Range;
use std::sync::Arc;

use postil_git::RepoPath;
use postil_syntax::{Comparison, Donor, LineFate, Source, is_binary};

use super::trace::CommittedFile;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

#[derive(Default)]
pub(super) struct InHead {
    /// Each file of HEAD that the lines come from, with its lines.
    pub files: Vec<(CommittedFile, Vec<u32>)>,
    /// Working lines that were written or edited since.
    pub uncommitted: Vec<u32>,
}

pub(super) fn head_file(repo: &Repo, path: &RepoPath) -> Result<Option<CommittedFile>> {
    let tree = repo.head()?.tree;
    let Some(blob) = repo.reader.file(tree, path)? else { return Ok(None) };
    // Unlike older versions, this one cannot be skipped: every line would seem uncommitted.
    let source = repo.engine.source(path, repo.reader.blob(blob)?);
    Ok((!is_binary(source.bytes())).then(|| CommittedFile { path: path.clone(), blob, source }))
}

pub(super) fn lines_in_head(
    repo: &Repo,
    path: &RepoPath,
    working: &Arc<Source>,
    ranges: &[Range<u32>],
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
    let (mut found, mut donors) = (InHead::default(), Vec::new());
    for line in ranges.iter().cloned().flatten().filter(|&line| working.has_tokens(line)) {
        let origin = comparison.origin(&working.span(line), &mut || {
            // Without donors, moved code reads as uncommitted, which is true as far as it goes.
            let loaded =
                uncommitted_donors(repo, own.as_ref().map_or(path, |file| &file.path)).unwrap_or_default();
            let (files, loaded): (Vec<CommittedFile>, Vec<Donor>) = loaded.into_iter().unzip();
            donors = files;
            loaded
        });
        if origin.fate >= LineFate::Edited {
            found.uncommitted.push(line);
        }
        let Some(file) = origin.donor.map_or(own.as_ref(), |index| donors.get(index)) else { continue };
        let at = found.files.iter().position(|(known, _)| known.path == file.path).unwrap_or_else(|| {
            found.files.push((file.clone(), Vec::new()));
            found.files.len() - 1
        });
        found.files[at].1.extend(origin.spans.iter().map(|span| span.line));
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
            let donor = Donor::new(Arc::clone(&old.source), repo.read(Version::Working, path)?.as_deref());
            donors.push((old, donor));
        }
    }
    Ok(donors)
}
