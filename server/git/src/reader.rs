use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use gix::objs::{Find, Kind};
use gix::zlib::Inflate;
use rustc_hash::FxHashSet;

use crate::packs::Packs;
use crate::program::git;
use crate::{Commit, CommitHeader, Error, Oid, Result};

/// For loose objects, such as the trees of the latest commits.
const OBJECT_CACHE_BYTES: usize = 4 << 20;

/// Whether a read may ask a partial clone's remote for an object that it left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fetch {
    Never,
    IfPromised,
}

/// Reads objects on one thread.
pub struct Reader {
    local: gix::Repository,
    packs: Arc<Packs>,
    inflate: RefCell<Inflate>,
    shallow_boundary: FxHashSet<Oid>,
    fetch_in: Option<PathBuf>,
}

impl Reader {
    pub(crate) fn new(
        mut local: gix::Repository,
        packs: Arc<Packs>,
        shallow_boundary: FxHashSet<Oid>,
        fetch_in: Option<PathBuf>,
    ) -> Self {
        local.object_cache_size(OBJECT_CACHE_BYTES);
        Self { local, packs, inflate: RefCell::default(), shallow_boundary, fetch_in }
    }

    pub(crate) fn hash_len(&self) -> usize {
        self.local.object_hash().len_in_bytes()
    }

    fn packed(&self, id: Oid, kind: Kind, limit: usize) -> Option<Vec<u8>> {
        let object = self.packs.read(id, limit, &mut self.inflate.borrow_mut())?;
        (object.kind == kind).then(|| object.bytes())
    }

    pub(crate) fn object(&self, id: Oid, kind: Kind) -> Result<Vec<u8>> {
        if let Some(data) = self.packed(id, kind, usize::MAX) {
            return Ok(data);
        }
        let mut data = Vec::new();
        let found = self.local.objects.try_find(&id.0, &mut data).map_err(|_| Error::Damaged(id))?;
        match (found.map(|object| (object.kind, object.data.len())), &self.fetch_in) {
            (Some((found, len)), _) if found == kind => {
                data.truncate(len);
                Ok(data)
            }
            (Some(_), _) => Err(Error::Damaged(id)),
            (None, _) if id.0.is_empty_tree() => Ok(Vec::new()),
            (None, Some(root)) => {
                git(root, &["cat-file", &kind.to_string(), &id.to_string()]).map_err(|_| Error::Missing(id))
            }
            (None, None) => Err(Error::Missing(id)),
        }
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.object(id, Kind::Blob)
    }

    /// `None` for a blob over `limit` bytes, which is then not inflated.
    pub fn blob_within(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        if let Some(data) = self.packed(id, Kind::Blob, limit) {
            return Ok(Some(data));
        }
        if self.size(id).is_some_and(|size| size > limit as u64) {
            return Ok(None);
        }
        Ok(Some(self.blob(id)?).filter(|data| data.len() <= limit))
    }

    /// `None` if the object is not here.
    pub fn size(&self, id: Oid) -> Option<u64> {
        let packed = self.packs.size(id, &mut self.inflate.borrow_mut());
        packed.or_else(|| Some(self.local.try_find_header(id.0).ok()??.size()))
    }

    /// The name that `data` would have as a blob.
    pub fn blob_id(&self, data: &[u8]) -> Option<Oid> {
        gix::objs::compute_hash(self.local.object_hash(), Kind::Blob, data).ok().map(Oid)
    }

    pub fn header(&self, id: Oid) -> Result<CommitHeader> {
        self.parse_header(id, &self.object(id, Kind::Commit)?)
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.header(commit)?.tree)
    }

    /// Of the first parent, if there is one.
    pub fn parent_tree(&self, commit: &CommitHeader) -> Result<Option<Oid>> {
        commit.parents.first().map(|&parent| self.tree_of(parent)).transpose()
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let data = self.object(id, Kind::Commit)?;
        Ok(Commit::parse(self.parse_header(id, &data)?, &data))
    }

    fn parse_header(&self, id: Oid, data: &[u8]) -> Result<CommitHeader> {
        CommitHeader::parse(id, data, self.shallow_boundary.contains(&id)).ok_or(Error::Damaged(id))
    }
}
