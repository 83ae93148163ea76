//! Tells at little cost whether an anchor may lie in some files, since following it through history is slow.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::{Anchor, Stored};
use postil_syntax::Source;

use super::{AnchorResolver, key};
use crate::base::Result;
use crate::worktree::{Location, Part, Version};

const HASTE: Duration = Duration::from_millis(15);

/// From the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nearness {
    /// It was put on one of the files, or on a folder around one.
    Written,
    /// There are signs that its code has moved to one of them.
    Likely,
    /// Code can move anywhere.
    Unlikely,
    /// It is known to be in another place.
    Elsewhere,
}

impl AnchorResolver<'_> {
    /// `files` are paths with their text.
    pub(crate) fn nearness(&mut self, anchor: &Anchor, files: &[(&RepoPath, &Source)]) -> Result<Nearness> {
        let (repo, holds_one) =
            (self.repo, |place: &RepoPath| files.iter().any(|(path, _)| path.is_within(place)));
        let Some(target) = repo.stored_target(&anchor.at)? else { return Ok(Nearness::Elsewhere) };
        if holds_one(&target.path) {
            return Ok(Nearness::Written);
        }
        if repo.index()?.sighting(key(anchor))?.is_some_and(|(path, _)| holds_one(&path)) {
            return Ok(Nearness::Likely);
        }
        let is_there = repo.kind_in(Version::Working, &target.path)?.is_some();
        if (is_there && matches!(target.part, Part::File | Part::Folder)) || self.sighting(anchor)?.is_some()
        {
            return Ok(Nearness::Elsewhere);
        }
        let is_defined = |name: &str| {
            let word = name.rsplit(['.', ':']).next().unwrap_or(name);
            let defines =
                |source: &Source| source.outline().symbols.iter().any(|own| own.short_name() == word);
            files.iter().any(|(_, source)| source.bytes().contains_str(word) && defines(source))
        };
        let is_renamed = || {
            let mut is_new = false;
            for (path, _) in files {
                is_new |= repo.index()?.path_id(path)?.is_none();
            }
            Result::Ok(repo.index()?.renamed_to(&target.path)?.map_or(is_new, |path| holds_one(&path)))
        };
        Ok(match &target.part {
            Part::Folder => Nearness::Likely,
            Part::Symbol(name) if is_defined(name) => Nearness::Likely,
            _ if !is_there && is_renamed()? => Nearness::Likely,
            _ => Nearness::Unlikely,
        })
    }

    /// Where an anchor is now. A hook asks this of any number of anchors, so once a little time is spent,
    /// all but those that are `Likely` are taken to be where they were put.
    pub(crate) fn place_in_haste(
        &mut self,
        note: &Stored,
        anchor: &Anchor,
        nearness: Nearness,
    ) -> Result<Location> {
        let may_follow =
            nearness == Nearness::Likely || (nearness != Nearness::Elsewhere && self.time_spent < HASTE);
        if !may_follow || self.repo.is_out_of_time() {
            return self.as_written(anchor);
        }
        let started = Instant::now();
        let found = self.resolve(note, anchor, false)?;
        self.time_spent += started.elapsed();
        Ok(found.location)
    }

    /// Every path that an anchor is known to have been at. If it is to be followed, the present one is among them.
    pub(crate) fn paths_of(
        &mut self,
        note: &Stored,
        anchor: &Anchor,
        follows: bool,
    ) -> Result<BTreeSet<RepoPath>> {
        let mut paths = BTreeSet::new();
        for own in std::iter::once(anchor).chain(&anchor.alternatives) {
            paths.insert(self.as_written(own)?.path);
            if follows && self.sighting(own)?.is_none() {
                paths.insert(self.resolve(note, own, false)?.location.path);
            }
            if let Ok(index) = self.repo.index() {
                paths.extend(index.sighting(key(own))?.map(|(path, _)| path));
                paths.extend(index.followed(key(own))?.map(|followed| followed.path));
            }
        }
        // Those that were followed just now are not in the index yet.
        paths.extend(
            self.followed.last().filter(|(own, _)| *own == key(anchor)).map(|(_, at)| at.path.clone()),
        );
        Ok(paths)
    }

    fn as_written(&self, anchor: &Anchor) -> Result<Location> {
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
