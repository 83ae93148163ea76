//! Reading and comparing trees.

use std::cmp::Ordering;

use bstr::ByteSlice;
use gix::objs::Kind;

use crate::{CommitHeader, Error, Oid, Reader, RepoPath, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Symlink,
    Folder,
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: Oid,
    pub kind: EntryKind,
}

/// One path's change between two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The path afterwards, or the deleted path.
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Change {
    pub fn old_path(&self) -> &RepoPath {
        self.renamed_from.as_ref().unwrap_or(&self.path)
    }
}

impl Entry {
    /// The blob of a regular file.
    pub fn file(self) -> Option<Oid> {
        (self.kind == EntryKind::File).then_some(self.id)
    }
}

/// An entry as it stands in a tree object: `MODE NAME\0ID`.
#[derive(Clone, Copy)]
struct RawEntry<'a> {
    whole: &'a [u8],
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

impl<'a> RawEntry<'a> {
    fn first(data: &'a [u8], hash_len: usize) -> Option<Self> {
        let nul = data.find_byte(0)?;
        let space = data[..nul].iter().position(|&byte| byte == b' ')?;
        let whole = data.get(..nul + 1 + hash_len)?;
        Some(Self { whole, mode: &data[..space], name: &data[space + 1..nul], id: &whole[nul + 1..] })
    }

    fn kind(&self) -> EntryKind {
        match self.mode {
            b"40000" | b"040000" => EntryKind::Folder,
            b"120000" => EntryKind::Symlink,
            b"160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        }
    }

    fn entry(&self) -> Option<Entry> {
        Some(Entry { id: Oid::from_bytes(self.id)?, kind: self.kind() })
    }

    /// Git sorts a folder as if its name ended in a slash.
    fn sort_key(&self) -> impl Iterator<Item = u8> {
        self.name.iter().copied().chain((self.kind() == EntryKind::Folder).then_some(b'/'))
    }
}

impl Reader {
    /// What `path` names in `tree`.
    pub fn entry(&self, tree: Oid, path: &RepoPath) -> Result<Option<Entry>> {
        let hash_len = self.hash_len();
        let mut found = Entry { id: tree, kind: EntryKind::Folder };
        for name in path.parts() {
            if found.kind != EntryKind::Folder {
                return Ok(None);
            }
            let data = self.object(found.id, Kind::Tree)?;
            let mut rest = data.as_slice();
            found = loop {
                let Some(raw) = RawEntry::first(rest, hash_len) else { return Ok(None) };
                if raw.name == name {
                    break raw.entry().ok_or(Error::Damaged(found.id))?;
                }
                rest = &rest[raw.whole.len()..];
            };
        }
        Ok(Some(found))
    }

    /// The blob of the regular file at `path`.
    pub fn file(&self, tree: Oid, path: &RepoPath) -> Result<Option<Oid>> {
        Ok(self.entry(tree, path)?.and_then(Entry::file))
    }

    /// Additions, deletions and edits from `old` to `new`, in path order. `None` is the empty tree.
    pub fn diff(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.diff_folder(&RepoPath::default(), old, new, &mut changes)?;
        Ok(changes)
    }

    /// Against its first parent, with renames not yet found.
    pub fn changes_in(&self, commit: &CommitHeader) -> Result<Vec<Change>> {
        self.diff(self.parent_tree(commit)?, Some(commit.tree))
    }

    /// Every file below a tree, in path order.
    pub fn paths(&self, tree: Oid) -> Result<Vec<RepoPath>> {
        Ok(self.diff(None, Some(tree))?.into_iter().map(|file| file.path).collect())
    }

    /// The names and blobs of the regular files in a folder itself.
    pub fn files_in(&self, folder: Oid) -> Result<Vec<(Vec<u8>, Oid)>> {
        let data = self.object(folder, Kind::Tree)?;
        let (mut rest, mut files) = (data.as_slice(), Vec::new());
        while let Some(raw) = RawEntry::first(rest, self.hash_len()) {
            files.extend(raw.entry().and_then(Entry::file).map(|blob| (raw.name.to_vec(), blob)));
            rest = &rest[raw.whole.len()..];
        }
        Ok(files)
    }

    fn diff_folder(
        &self,
        folder: &RepoPath,
        old: Option<Oid>,
        new: Option<Oid>,
        out: &mut Vec<Change>,
    ) -> Result<()> {
        let read = |id: Option<Oid>| id.map_or(Ok(Vec::new()), |id| self.object(id, Kind::Tree));
        let (old_data, new_data, hash_len) = (read(old)?, read(new)?, self.hash_len());
        let (mut old_rest, mut new_rest) = (old_data.as_slice(), new_data.as_slice());
        loop {
            let before = RawEntry::first(old_rest, hash_len);
            // Nearly every entry is unchanged, and comparing its bytes is much cheaper than parsing both.
            if let Some(same) = before.filter(|raw| new_rest.starts_with(raw.whole)) {
                (old_rest, new_rest) = (&old_rest[same.whole.len()..], &new_rest[same.whole.len()..]);
                continue;
            }
            let after = RawEntry::first(new_rest, hash_len);
            let (before, after) = match before.zip(after).map(|(a, b)| a.sort_key().cmp(b.sort_key())) {
                Some(Ordering::Less) => (before, None),
                Some(Ordering::Greater) => (None, after),
                _ => (before, after),
            };
            let Some(either) = before.or(after) else { return Ok(()) };
            old_rest = &old_rest[before.map_or(0, |raw| raw.whole.len())..];
            new_rest = &new_rest[after.map_or(0, |raw| raw.whole.len())..];

            let path = folder.join(either.name);
            let (old, new) = (before.and_then(|raw| raw.entry()), after.and_then(|raw| raw.entry()));
            if either.kind() == EntryKind::Folder {
                self.diff_folder(&path, old.map(|entry| entry.id), new.map(|entry| entry.id), out)?;
            } else {
                out.push(Change { path, renamed_from: None, old, new });
            }
            if old_rest == new_rest {
                return Ok(());
            }
        }
    }
}
