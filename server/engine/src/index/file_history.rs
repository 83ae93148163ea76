//! The commits that touched a file or a folder, across renames.

use postil_git::{Oid, RepoPath};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memos::memo;
use super::repo::Repo;
use super::{Index, oid_at, path_at};
use crate::base::Result;
use crate::worktree::once;

/// One commit's change to one path.
#[derive(Clone, Debug)]
pub(crate) struct Touch {
    pub commit_id: u32,
    pub oid: Oid,
    pub rank: i64,
    /// How many files the commit changed in all.
    pub files: u32,
    pub is_fix: bool,
    pub change_key: i64,
    pub path_id: u32,
    pub renamed_from: Option<u32>,
    pub is_revert: bool,
    /// Short names of the file's content before and after.
    pub blobs: (u32, u32),
}

/// Every rename that HEAD reaches.
#[derive(Default)]
pub(crate) struct Renames {
    /// For each old path, when it was renamed and to what, oldest first.
    forward: FxHashMap<u32, Vec<(i64, u32)>>,
    backward: FxHashMap<u32, Vec<u32>>,
}

impl Renames {
    /// What became of the file that had `path` at `rank`.
    pub(crate) fn follow(&self, mut path: u32, mut rank: i64) -> u32 {
        while let Some(&(when, to)) =
            self.forward.get(&path).and_then(|moves| moves.iter().find(|(when, _)| *when > rank))
        {
            (path, rank) = (to, when);
        }
        path
    }

    /// `path` and every name that led to it.
    fn names(&self, path: u32) -> Vec<u32> {
        let mut names = vec![path];
        let mut next = 0;
        while let Some(name) = names.get(next) {
            let earlier: Vec<u32> = self
                .backward
                .get(name)
                .into_iter()
                .flatten()
                .copied()
                .filter(|old| !names.contains(old))
                .collect();
            names.extend(earlier);
            next += 1;
        }
        names
    }
}

const TOUCHES: &str =
    "SELECT c.id, c.oid, c.rank, c.files, c.is_fix, c.change_key, x.path_id, x.renamed_from,
    c.is_revert, x.blobs FROM changes x JOIN commits c ON c.id = x.commit_id";

impl Index {
    pub(crate) fn renames(&self) -> Result<&Renames> {
        once(&self.renames, || {
            // The index of renames has all that this needs of `changes`.
            let sql = "SELECT renamed_at, commit_id, renamed_from, path_id FROM changes WHERE renamed_from IS NOT NULL";
            let mut rows: Vec<(i64, u32, u32, u32)> = self.rows(sql, [], |row| row.try_into())?;
            rows.sort_unstable();
            let (lineage, mut renames) = (self.lineage()?, Renames::default());
            for (rank, _, from, to) in rows.into_iter().filter(|row| lineage.reaches(row.1)) {
                renames.forward.entry(from).or_default().push((rank, to));
                renames.backward.entry(to).or_default().push(from);
            }
            Ok(renames)
        })
    }

    /// The commits after some rank that deleted a path or renamed it away.
    pub(crate) fn departures(&self, path_id: u32, after: i64) -> Result<Vec<Touch>> {
        let mut touches = self.touches("x.path_id = ? AND x.blobs & 0x7fffffff = 0", [path_id])?;
        touches.extend(self.touches("x.renamed_from = ?", [path_id])?);
        touches.retain(|touch| touch.rank > after);
        Ok(touches)
    }

    /// Newest first, and only what HEAD reaches.
    pub(super) fn touches(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Touch>> {
        let mut touches = self.rows(&format!("{TOUCHES} WHERE {condition}"), values, |row| {
            Ok(Touch {
                commit_id: row.get(0)?,
                oid: oid_at(row, 1)?,
                rank: row.get(2)?,
                files: row.get(3)?,
                is_fix: row.get(4)?,
                change_key: row.get(5)?,
                path_id: row.get(6)?,
                renamed_from: row.get(7)?,
                is_revert: row.get(8)?,
                blobs: row
                    .get::<_, i64>(9)
                    .map(|both| ((both >> 31) as u32, both as u32 & (u32::MAX >> 1)))?,
            })
        })?;
        let lineage = self.lineage()?;
        touches.retain(|touch| lineage.reaches(touch.commit_id));
        sort(&mut touches);
        Ok(touches)
    }

    /// Newest first. A change that was cherry-picked is there once.
    pub(crate) fn file_history(&self, path: &RepoPath) -> Result<Vec<Touch>> {
        let (mut touches, subtrees) = (self.touches_along(path, None)?, self.subtrees()?);
        let names = if subtrees.is_empty() {
            Vec::new()
        } else {
            [vec![path.clone()], self.former_names(path)?].concat()
        };
        for folder in subtrees.values().collect::<FxHashSet<_>>() {
            for inner in names.iter().filter_map(|name| name.below(folder)) {
                touches.extend(self.touches_along(&RepoPath::from_bytes(inner), Some(folder))?);
            }
        }
        sort(&mut touches);
        Ok(distinct(touches))
    }

    /// Under each name that led to `path`, among the commits of one subtree or of none.
    fn touches_along(&self, path: &RepoPath, subtree: Option<&RepoPath>) -> Result<Vec<Touch>> {
        let Some(id) = self.path_id(path)? else { return Ok(Vec::new()) };
        let (renames, subtrees, mut touches) = (self.renames()?, self.subtrees()?, Vec::new());
        for name in renames.names(id) {
            let leads_here = |touch: &Touch| {
                renames.follow(name, touch.rank) == id && subtrees.get(&touch.commit_id) == subtree
            };
            touches.extend(self.touches("x.path_id = ?", [name])?.into_iter().filter(leads_here));
        }
        Ok(touches)
    }

    /// Newest first: the commits that changed the file of this name, or renamed it away.
    pub(crate) fn touches_of_name(&self, path_id: u32) -> Result<Vec<Touch>> {
        self.touches("x.path_id = ?1 OR x.renamed_from = ?1", [path_id])
    }

    /// A commit's files, by the names that they have now.
    pub(crate) fn present_paths(&self, commit_id: u32, rank: i64) -> Result<Vec<u32>> {
        let renames = self.renames()?;
        let sql = "SELECT path_id FROM changes WHERE commit_id = ?";
        let paths = self.rows(sql, [commit_id], |row| Ok(renames.follow(row.get(0)?, rank)))?;
        let Some(folder) = self.subtrees()?.get(&commit_id) else { return Ok(paths) };
        let moved = |id: u32| self.path_id(&folder.join(self.path(id)?.as_bytes()));
        paths.into_iter().filter_map(|id| moved(id).transpose()).collect()
    }

    /// One touch for each commit, newest first.
    pub(crate) fn folder_history(&self, folder: &RepoPath) -> Result<Vec<Touch>> {
        let (from, to) = bounds(folder);
        Ok(distinct(
            self.touches("x.path_id IN (SELECT id FROM paths WHERE path >= ? AND path < ?)", (from, to))?,
        ))
    }

    /// Every path that history has seen below a folder.
    pub(crate) fn paths_below(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        self.rows("SELECT path FROM paths WHERE path >= ? AND path < ?", bounds(folder), |row| {
            path_at(row, 0)
        })
    }

    pub(crate) fn former_names(&self, path: &RepoPath) -> Result<Vec<RepoPath>> {
        let Some(id) = self.path_id(path)? else { return Ok(Vec::new()) };
        self.renames()?.names(id).into_iter().skip(1).map(|name| self.path(name)).collect()
    }

    /// The latest name of the last file that was renamed away from `path`.
    pub(crate) fn renamed_to(&self, path: &RepoPath) -> Result<Option<RepoPath>> {
        let renames = self.renames()?;
        let last = self.path_id(path)?.and_then(|id| renames.forward.get(&id)?.last());
        last.map(|&(when, to)| self.path(renames.follow(to, when))).transpose()
    }
}

pub(crate) fn last_commit(repo: &Repo, path_id: u32) -> Result<Option<Oid>> {
    let hex: Option<String> = memo(repo, &format!("last {path_id}"), || {
        Ok(distinct(repo.index()?.touches("x.path_id = ?", [path_id])?)
            .first()
            .map(|touch| touch.oid.to_string()))
    })?;
    Ok(hex.and_then(Oid::from_hex))
}

fn sort(touches: &mut [Touch]) {
    touches.sort_by_key(|touch| std::cmp::Reverse((touch.rank, touch.oid)));
}

fn distinct(mut touches: Vec<Touch>) -> Vec<Touch> {
    let keys: FxHashSet<i64> = touches.iter().map(|touch| touch.change_key).collect();
    touches.retain(|touch| touch.change_key & 1 == 0 || !keys.contains(&(touch.change_key ^ 1)));
    touches.dedup_by_key(|touch| touch.commit_id);
    touches
}

/// The range of paths below a folder, in byte order.
fn bounds(folder: &RepoPath) -> (Vec<u8>, Vec<u8>) {
    match folder.as_bytes() {
        [] => (Vec::new(), vec![0xFF; 2]),
        path => ([path, b"/"].concat(), [path, b"0"].concat()),
    }
}
