//! Follows a line that a revert put back to where it stood before it was taken out.

use std::sync::Arc;

use postil_git::CommitHeader;
use postil_syntax::{Comparison, Span};

use super::CommittedFile;
use super::reading::load;
use crate::base::Result;
use crate::base::message::is_revert;
use crate::index::Repo;
use crate::worktree::MAX_FILE_BYTES;

/// How many of the file's earlier commits a revert's subject is compared with.
const MAX_EARLIER: usize = 20;

/// The file as it was before the commit that a revert takes back.
pub(super) struct Restored {
    pub commit: CommitHeader,
    pub file: CommittedFile,
    comparison: Comparison,
}

impl Restored {
    /// `None` unless the commit's message names one of the file's earlier commits as reverted.
    pub(super) fn by(repo: &Repo, commit: &CommitHeader, file: &CommittedFile) -> Result<Option<Self>> {
        let message = repo.reader.commit(commit.id)?.message;
        if !is_revert(&message) {
            return Ok(None);
        }
        let plain = |subject: &str| subject.replace('`', "");
        let words =
            [&message.subject, &message.body].map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let shas: Vec<&str> = words.into_iter().flatten().filter(|word| word.len() >= 7).collect();
        let touches = repo.index()?.file_history(&file.path)?;
        for touch in touches.iter().skip_while(|touch| touch.oid != commit.id).skip(1).take(MAX_EARLIER) {
            let earlier = repo.reader.commit(touch.oid)?;
            let is_named = shas.iter().any(|sha| touch.oid.to_string().starts_with(sha))
                || plain(&message.subject).contains(&format!("\"{}", plain(&earlier.message.subject)));
            let Some(&parent) = earlier.header.parents.first().filter(|_| is_named) else { continue };
            let before = repo.reader.header(parent)?;
            let blob = repo.reader.file(before.tree, &file.path)?;
            let old = blob
                .map(|blob| load(repo, file.path.clone(), blob, MAX_FILE_BYTES, Some(&file.source)))
                .transpose()?;
            return Ok(old.flatten().map(|old| Self {
                commit: before,
                comparison: Comparison::new(Arc::clone(&old.source), Arc::clone(&file.source)),
                file: old,
            }));
        }
        Ok(None)
    }

    pub(super) fn earlier_span(&self, span: &Span) -> Option<Span> {
        self.comparison.kept(span)?.spans.pop()
    }
}
