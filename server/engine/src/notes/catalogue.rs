//! Which note files bear on which paths, so that a question about one file reads only its notes.
//!
//! The files stay the truth. The catalogue is a memo that holds for as long as none of them changes, and is then made anew.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::path::PathBuf;

use postil_git::RepoPath;
use postil_memory::{NoteDir, Place, Problem, Status, Stored};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::anchors::AnchorResolver;
use super::{Notes, note_dirs, relation_of, successors};
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

/// The state of a place that cannot vouch for its notes: they may have gone anywhere.
const DOUBTFUL: u64 = 0;
/// Of the notes that may have come from elsewhere, a hook reads this many.
const MAX_DOUBTFUL: usize = 200;
/// Looking at this many files costs less than reading one from git.
const FEW_PLACES: usize = 200;

/// Notes that are wanted wherever they are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) enum Shelf {
    Guards,
    Unanchored,
    /// Edges of the graph, those that wait for review included.
    Links,
}

#[derive(Default, Deserialize, Serialize)]
struct Catalogue {
    /// The HEAD at which the anchors were followed, if there was time for that.
    followed_at: Option<String>,
    /// In the order of loading. A note's place in this list is its number.
    names: Vec<PathBuf>,
    /// The shared ones come first.
    shared: u32,
    /// Those that bear another's id, and so go by that of their name.
    copies: Vec<u32>,
    /// A path, its state, and the active notes that are there or have been.
    places: Vec<(String, u64, Vec<u32>)>,
    shelves: BTreeMap<Shelf, Vec<u32>>,
    problems: Vec<Problem>,
}

/// The active notes that may be on some files or folders, with those on the `shelves`, and what is wrong in any note.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn notes_near(
    repo: &Repo,
    paths: &[RepoPath],
    shelves: &[Shelf],
) -> Result<(Vec<Stored>, Vec<Problem>)> {
    let dirs = note_dirs(repo);
    let catalogue = Catalogue::of(repo, &dirs, !paths.is_empty())?;
    let mut wanted: BTreeSet<u32> = catalogue.near(repo, paths)?;
    wanted.extend(shelves.iter().filter_map(|shelf| catalogue.shelves.get(shelf)).flatten());
    let mut found = Vec::new();
    for dir in &dirs {
        let own = wanted.iter().filter(|&&at| (at < catalogue.shared) == (dir.place == Place::Shared));
        let name = |at: &u32| catalogue.names[*at as usize].as_path();
        let copies: Vec<_> = own.clone().filter(|at| catalogue.copies.contains(at)).map(name).collect();
        for mut stored in dir.load_named(own.map(name)) {
            if copies.contains(&stored.name.as_path()) {
                stored.note.id = NoteDir::id_of(&stored.name);
            }
            found.push(stored);
        }
    }
    catalogue.problems.iter().for_each(|problem| repo.warn(problem.to_string()));
    Ok((found, catalogue.problems))
}

/// Follows every anchor now, so that no hook has to guess. In a partial clone that would fetch what nobody asked for.
pub(crate) fn catalogue_notes(repo: &Repo) {
    if !repo.git.is_partial()
        && let Err(error) = Catalogue::of(repo, &note_dirs(repo), true)
    {
        repo.warn(format!("the notes could not be followed to their code: {}", error.explain()));
    }
}

fn head_name(repo: &Repo) -> String {
    format!("{:?}", repo.head_id())
}

/// As the catalogue spells it. Two paths that are no UTF-8 may look alike there, which only brings more notes.
fn spelled(path: &RepoPath) -> String {
    String::from_utf8_lossy(path.as_bytes()).into_owned()
}

/// Changes when a file does, or when a folder comes or goes.
fn state_of(repo: &Repo, path: &RepoPath) -> u64 {
    let meta = path.on_disk(repo.root()).symlink_metadata().ok();
    FxBuildHasher.hash_one(meta.map(|meta| meta.is_file().then(|| (meta.len(), meta.modified().ok())))) | 1
}

impl Catalogue {
    fn of(repo: &Repo, dirs: &[NoteDir], wants_places: bool) -> Result<Self> {
        let stamp = FxBuildHasher.hash_one(dirs.iter().map(NoteDir::stamp).collect::<Vec<_>>());
        let name = format!("notes {}", repo.worktree_key());
        // A note file can be read without the index, and must be: it may hold a guard.
        let index = repo.index().ok().filter(|_| !repo.is_past);
        let can_follow = wants_places
            && repo.caller.policy().has_time
            && index.is_some_and(|index| index.synced_head().is_ok_and(|head| head == repo.head_id()));
        let kept = index.and_then(|index| index.recall::<Self>(&name, stamp).ok()?);
        let is_current = |kept: &Self| kept.places.is_empty() || kept.followed_at == Some(head_name(repo));
        if let Some(kept) = kept.filter(|kept| !can_follow || is_current(kept)) {
            return Ok(kept);
        }
        let made = Self::make(repo, dirs, can_follow)?;
        if let Some(index) = index.filter(|_| !made.names.is_empty()) {
            index.note_down(&name, stamp, &made);
        }
        Ok(made)
    }

    #[tracing::instrument(name = "make_catalogue", level = "debug", skip_all)]
    fn make(repo: &Repo, dirs: &[NoteDir], can_follow: bool) -> Result<Self> {
        let (notes, problems) = Notes::of(repo).load_with_problems(dirs, false);
        let (successors, mut resolver) = (successors(notes.iter()), AnchorResolver::new(repo));
        let (mut this, mut places) = (Self { problems, ..Self::default() }, BTreeMap::<_, Vec<u32>>::new());
        for (at, stored @ Stored { note, name, .. }) in (0..).zip(&notes) {
            this.names.push(name.clone());
            this.shared += u32::from(stored.place == Place::Shared);
            this.copies.extend(stored.is_copy.then_some(at));
            let is_active = note.status == Status::Active && !successors.contains_key(&note.id);
            let shelves = [
                (Shelf::Guards, is_active && !note.guards.is_empty()),
                (Shelf::Unanchored, is_active && note.anchors.is_empty()),
                (Shelf::Links, relation_of(&note.tags).is_some() && note.status != Status::Archived),
            ];
            for (shelf, _) in shelves.into_iter().filter(|(_, belongs)| *belongs) {
                this.shelves.entry(shelf).or_default().push(at);
            }
            for anchor in note.anchors.iter().filter(|_| is_active) {
                for path in resolver.paths_of(stored, anchor, can_follow && !repo.is_out_of_time())? {
                    places.entry(path).or_default().push(at);
                }
            }
        }
        let is_followed = can_follow && !places.is_empty() && !repo.is_out_of_time();
        let edited: FxHashSet<RepoPath> = match &repo.head {
            Some(head) if is_followed => {
                repo.changed_paths(head.tree, Version::Working)?.into_iter().collect()
            }
            _ => places.keys().cloned().collect(),
        };
        let place = |(path, notes)| {
            (spelled(&path), if edited.contains(&path) { DOUBTFUL } else { state_of(repo, &path) }, notes)
        };
        this.places = places.into_iter().map(place).collect();
        this.followed_at = is_followed.then(|| head_name(repo));
        Ok(this)
    }

    /// The notes at, in or around some paths, and those of every place that has changed: code that leaves a file changes it.
    fn near(&self, repo: &Repo, paths: &[RepoPath]) -> Result<BTreeSet<u32>> {
        let (mut here, mut doubtful) = (BTreeSet::new(), BTreeSet::new());
        if paths.is_empty() {
            return Ok(here);
        }
        let asked: Vec<RepoPath> = paths.iter().map(|path| RepoPath::from_bytes(spelled(path))).collect();
        let may_have_come = self.places.len() <= FEW_PLACES || self.may_have_gained(repo, paths)?;
        let buffered = repo.engine.buffered_paths(repo.root());
        for (path, state, notes) in &self.places {
            let path = RepoPath::from_bytes(path.as_str());
            let has_changed =
                || *state != state_of(repo, &path) || (buffered.contains(&path) && repo.is_unsaved(&path));
            if asked.iter().any(|own| own.is_within(&path) || path.is_within(own)) {
                here.extend(notes);
            } else if *state == DOUBTFUL || repo.is_past || (may_have_come && has_changed()) {
                doubtful.extend(notes);
            }
        }
        let most = if repo.caller.policy().has_time { usize::MAX } else { MAX_DOUBTFUL };
        here.extend(doubtful.into_iter().take(most).collect::<Vec<u32>>());
        Ok(here)
    }

    /// Code that comes to a file changes that too.
    fn may_have_gained(&self, repo: &Repo, paths: &[RepoPath]) -> Result<bool> {
        let ([path], Some(head)) = (paths, &repo.head) else { return Ok(true) };
        if self.followed_at != Some(head_name(repo)) {
            return Ok(true);
        }
        let now = repo.read_bytes(Version::Working, path)?;
        Ok(now.is_none() || now != repo.read_bytes(Version::Tree(head.tree), path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::Fixture;

    fn titles_near(fixture: &Fixture, path: &str, shelves: &[Shelf]) -> Vec<String> {
        let (found, _) = notes_near(&fixture.repo(), &[RepoPath::from_bytes(path)], shelves).unwrap();
        found.iter().map(|stored| stored.note.title().to_owned()).collect()
    }

    /// With enough noted files that their states are looked at only when needed.
    fn noted() -> Fixture {
        let files = (0..=FEW_PLACES).flat_map(|at| {
            let note = format!("---\nanchors: src/f{at}.py#total_{at}\n---\nNote {at}\n");
            let code =
                format!("def total_{at}(items):\n    return sum(item.price * {at} for item in items)\n");
            [(format!(".postil/notes/{at:03}.md"), note), (format!("src/f{at}.py"), code)]
        });
        let (mut fixture, files) = (Fixture::new(), files.collect::<Vec<_>>());
        fixture.commit("Add", &files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
        fixture
    }

    #[test]
    fn only_a_files_own_notes_are_read_wherever_they_come_from() {
        let mut fixture = noted();
        assert_eq!(titles_near(&fixture, "src/f7.py", &[]), ["Note 7"]);

        let root = fixture.root();
        let read = |name: &str| std::fs::read_to_string(root.join(name)).unwrap();
        std::fs::write(root.join("src/f7.py"), read("src/f7.py") + &read("src/f9.py")).unwrap();
        std::fs::write(root.join("src/f9.py"), "OTHER = 1\n").unwrap();
        assert_eq!(titles_near(&fixture, "src/f7.py", &[]), ["Note 7", "Note 9"], "moved, and not committed");
        fixture.commit("Move", &[]);
        assert_eq!(titles_near(&fixture, "src/f7.py", &[]), ["Note 7", "Note 9"]);
        assert_eq!(titles_near(&fixture, "src/f8.py", &[]), ["Note 8"]);

        // In place, and at once: the folder's time and the file's size stay the same.
        std::fs::write(
            root.join(".postil/notes/005.md"),
            read(".postil/notes/008.md").replace("Note 8", "Note 5"),
        )
        .unwrap();
        assert_eq!(titles_near(&fixture, "src/f8.py", &[]), ["Note 5", "Note 8"]);
        std::fs::write(root.join(".postil/notes/all.md"), "Everywhere\n").unwrap();
        assert_eq!(titles_near(&fixture, "src/f1.py", &[Shelf::Unanchored]), ["Note 1", "Everywhere"]);
    }
}
