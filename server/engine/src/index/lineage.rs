//! Which indexed commits a worktree's HEAD reaches, and through which merges.

use postil_git::Oid;
use rustc_hash::FxHashMap;

use super::walk::NewCommit;
use super::{Index, oid_at};
use crate::base::Result;
use crate::worktree::once;

const UNREACHED: u32 = 0;
const MAINLINE: u32 = u32::MAX;

/// The indexed commits' parents, by row id.
pub(super) struct Ancestry {
    pub ids: FxHashMap<Oid, u32>,
    parents: Vec<Vec<u32>>,
}

impl Ancestry {
    pub(super) fn load(index: &Index) -> Result<Self> {
        let rows = index.rows("SELECT id, oid, parents FROM commits", [], |row| {
            Ok((row.get::<_, u32>(0)?, oid_at(row, 1)?, row.get::<_, Vec<u8>>(2)?))
        })?;
        let ids: FxHashMap<Oid, u32> = rows.iter().map(|&(id, oid, _)| (oid, id)).collect();
        let mut parents = vec![Vec::new(); ids.values().max().map_or(0, |&id| id as usize + 1)];
        for (id, oid, packed) in &rows {
            let known =
                packed.chunks(oid.as_bytes().len()).filter_map(|parent| ids.get(&Oid::from_bytes(parent)?));
            parents[*id as usize] = known.copied().collect();
        }
        Ok(Self { ids, parents })
    }

    /// For each commit, the merge that first brought it within reach of `tips`.
    fn merged_by(&self, tips: &[Oid]) -> Vec<u32> {
        let mut merged_by = vec![UNREACHED; self.parents.len()];
        let mut branches: Vec<(u32, u32)> =
            tips.iter().filter_map(|tip| Some((*self.ids.get(tip)?, MAINLINE))).collect();
        // Older merges end up higher on the stack, and so claim a commit before later ones can.
        while let Some((tip, merge)) = branches.pop() {
            let mut next = Some(tip);
            while let Some(id) = next.filter(|&id| merged_by[id as usize] == UNREACHED) {
                merged_by[id as usize] = merge;
                let parents = &self.parents[id as usize];
                branches.extend(parents.iter().skip(1).map(|&parent| (parent, id)));
                next = parents.first().copied();
            }
        }
        merged_by
    }

    pub(super) fn unreachable(&self, tips: &[Oid]) -> Vec<u32> {
        let merged_by = self.merged_by(tips);
        self.ids.values().copied().filter(|&id| merged_by[id as usize] == UNREACHED).collect()
    }

    /// Where the first parents of `head` end.
    pub(super) fn first_commit(&self, head: Oid) -> Option<Oid> {
        let first =
            std::iter::successors(self.ids.get(&head), |&&id| self.parents[id as usize].first()).last()?;
        self.ids.iter().find(|(_, id)| *id == first).map(|(&oid, _)| oid)
    }

    /// For each history that began apart from that of `head`: the merge that joined it, and its commits.
    pub(super) fn joined_histories(&self, head: Oid) -> Vec<(Oid, Vec<u32>)> {
        let merged_by = self.merged_by(&[head]);
        let is_joined =
            |&id: &usize| self.parents[id].is_empty() && ![UNREACHED, MAINLINE].contains(&merged_by[id]);
        let roots: Vec<usize> = (0..self.parents.len()).filter(is_joined).collect();
        let mut children = vec![Vec::new(); if roots.is_empty() { 0 } else { self.parents.len() }];
        for (id, parents) in self.parents.iter().enumerate().take(children.len()) {
            parents.first().inspect(|&&parent| children[parent as usize].push(id as u32));
        }
        let history = |root: usize| {
            let (mut commits, mut next) = (vec![root as u32], 0);
            while let Some(&id) = commits.get(next) {
                commits.extend(&children[id as usize]);
                next += 1;
            }
            Some((*self.ids.iter().find(|(_, id)| **id == merged_by[root])?.0, commits))
        };
        roots.into_iter().filter_map(history).collect()
    }

    pub(super) fn store_lineage(&self, index: &Index, head: Oid) -> Result<()> {
        let (mut merged_by, mut first_parents) = (RowLinks::default(), RowLinks::default());
        for (merge, id) in
            self.merged_by(&[head]).into_iter().zip(0..).filter(|&(merge, _)| merge != UNREACHED)
        {
            merged_by.set(id, merge);
            self.parents[id as usize].first().inspect(|&&parent| first_parents.set(id, parent));
        }
        index.store_lineage(head, &merged_by, &first_parents)
    }
}

/// For some commits another, both by their row ids. It is used as it is stored: four bytes each, and 0 for none.
#[derive(Clone, Default)]
pub(crate) struct RowLinks(Vec<u8>);

impl RowLinks {
    pub(crate) fn get(&self, id: u32) -> Option<u32> {
        self.0
            .as_chunks()
            .0
            .get(id as usize)
            .map(|&bytes| u32::from_le_bytes(bytes))
            .filter(|&link| link != 0)
    }

    fn set(&mut self, id: u32, link: u32) {
        self.0.resize(self.0.len().max((id as usize + 1) * size_of::<u32>()), 0);
        self.0.as_chunks_mut().0[id as usize] = link.to_le_bytes();
    }
}

/// As of this worktree's last sync.
#[derive(Default)]
pub(crate) struct Lineage {
    /// `None` before the first sync has finished.
    pub head: Option<Oid>,
    merged_by: RowLinks,
}

impl Lineage {
    /// A commit, then the merges that carried it to HEAD, innermost first.
    pub(crate) fn with_merges(&self, id: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(id), |&id| self.merged_by.get(id).filter(|&merge| merge != MAINLINE))
    }

    /// Leaving out other branches is what counts a squashed change once. With no lineage yet, all count.
    pub(crate) fn reaches(&self, id: u32) -> bool {
        self.head.is_none() || self.merged_by.get(id).is_some()
    }
}

impl Index {
    pub(crate) fn lineage(&self) -> Result<&Lineage> {
        once(&self.lineage, || {
            let read = |row: &rusqlite::Row| {
                Ok(Lineage { head: Some(oid_at(row, 0)?), merged_by: RowLinks(row.get(1)?) })
            };
            Ok(self
                .row("SELECT head, merged_by FROM lineages WHERE worktree = ?", [&self.worktree], read)?
                .unwrap_or_default())
        })
    }

    /// Of the commits that HEAD reaches.
    pub(crate) fn first_parents(&self) -> Result<RowLinks> {
        let sql = "SELECT first_parents FROM lineages WHERE worktree = ?";
        Ok(self.row(sql, [&self.worktree], |row| row.get(0).map(RowLinks))?.unwrap_or_default())
    }

    /// [`Lineage::head`], without reading the four bytes for each commit that a hook seldom needs.
    pub(crate) fn synced_head(&self) -> Result<Option<Oid>> {
        let sql = "SELECT head FROM lineages WHERE worktree = ?";
        match self.lineage.get() {
            Some(lineage) => Ok(lineage.head),
            None => self.row(sql, [&self.worktree], |row| oid_at(row, 0)),
        }
    }

    /// For a HEAD that only has plain commits on top of the last one, which needs no look at the rest. False for any other.
    pub(super) fn extend_lineage(&self, head: Oid, new: &[NewCommit]) -> Result<bool> {
        let lineage = self.lineage()?;
        let (mut merged_by, mut first_parents, mut next) =
            (lineage.merged_by.clone(), self.first_parents()?, head);
        while Some(next) != lineage.head {
            let header = new
                .iter()
                .map(|found| &found.header)
                .find(|header| header.id == next && header.parents.len() == 1);
            let Some((header, id)) = header.zip(self.commit_id(next)?) else { return Ok(false) };
            next = header.parents[0];
            merged_by.set(id, MAINLINE);
            self.commit_id(next)?.inspect(|&parent| first_parents.set(id, parent));
        }
        self.store_lineage(head, &merged_by, &first_parents)?;
        Ok(true)
    }

    fn store_lineage(&self, head: Oid, merged_by: &RowLinks, first_parents: &RowLinks) -> Result<()> {
        self.db.execute(
            "INSERT OR REPLACE INTO lineages VALUES (?, ?, ?, ?)",
            (&self.worktree, head.as_bytes(), &merged_by.0, &first_parents.0),
        )?;
        Ok(())
    }

    /// Whether the indexed HEAD descends from a commit.
    pub(crate) fn descends_from(&self, commit: Oid) -> Result<bool> {
        let lineage = self.lineage()?;
        Ok(lineage.head.is_some() && self.commit_id(commit)?.is_some_and(|id| lineage.reaches(id)))
    }

    /// The merges that carried a commit to HEAD, innermost first.
    pub(crate) fn merges_of(&self, commit: Oid) -> Result<Vec<Oid>> {
        let lineage = self.lineage()?;
        let merges = self.commit_id(commit)?.into_iter().flat_map(|id| lineage.with_merges(id).skip(1));
        merges
            .filter_map(|id| {
                self.row("SELECT oid FROM commits WHERE id = ?", [id], |row| oid_at(row, 0)).transpose()
            })
            .collect()
    }
}
