//! Tells at little cost whether an anchor may lie in some files, since following it through history is slow.

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::Anchor;

use super::{AnchorResolver, key};
use crate::base::Result;
use crate::worktree::{Location, Part, Version};

/// From the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nearness {
    /// It was put on one of the files, or on a folder around one.
    Written,
    /// There are signs that its code has moved to one of them.
    Likely,
    /// Code can move anywhere.
    Unlikely,
    /// It is on another file or folder, which is still there.
    Elsewhere,
}

impl AnchorResolver<'_> {
    /// `files` are paths with their text.
    pub(crate) fn nearness(&self, anchor: &Anchor, files: &[(&RepoPath, &[u8])]) -> Result<Nearness> {
        let Some(target) = self.repo.stored_target(&anchor.at)? else { return Ok(Nearness::Elsewhere) };
        let holds_one = |place: &RepoPath| files.iter().any(|(path, _)| path.is_within(place));
        if holds_one(&target.path) {
            return Ok(Nearness::Written);
        }
        let index = self.repo.index()?;
        let is_there = self.repo.kind_in(Version::Working, &target.path)?.is_some();
        let is_named = |name: &str| {
            let word = name.rsplit(['.', ':']).next().unwrap_or(name);
            files.iter().any(|(_, text)| text.contains_str(word))
        };
        Ok(match &target.part {
            _ if index.sighting(key(anchor))?.is_some_and(|(path, _)| holds_one(&path)) => Nearness::Likely,
            _ if !is_there && index.renamed_to(&target.path)?.is_none_or(|path| holds_one(&path)) => {
                Nearness::Likely
            }
            Part::Symbol(name) if is_named(name) => Nearness::Likely,
            Part::File | Part::Folder if is_there => Nearness::Elsewhere,
            _ => Nearness::Unlikely,
        })
    }

    /// Where an anchor was put, for when there is no time to follow it.
    pub(crate) fn as_written(&self, anchor: &Anchor) -> Result<Location> {
        Ok(match self.repo.stored_target(&anchor.at)? {
            None => Location::whole(RepoPath::from_bytes(anchor.at.as_str()), false),
            Some(target) => {
                let whole = Location::whole(target.path, target.part == Part::Folder);
                if let Part::Symbol(name) = target.part {
                    Location { symbol: Some(name), ..whole }
                } else {
                    whole
                }
            }
        })
    }
}
