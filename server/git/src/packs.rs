//! Reads packed objects, and keeps what was inflated on the way for all of a repository's readers.
//!
//! gix keeps only the end of a delta chain, so it would inflate one large base again for most versions of a file.
//! Whatever is out of the ordinary here, such as a large or damaged object or a pack that came later, is left to gix.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gix::ObjectId;
use gix::odb::pack::Bundle;
use gix::odb::pack::data::decode::header::ResolvedBase;
use gix::odb::pack::data::entry::Header;
use gix::odb::pack::data::{Entry, Offset};
use gix::zlib::Inflate;
use rustc_hash::FxHashMap;

use crate::Oid;
use crate::deltas::{MAX_DEPTH, Stored};

const MAX_OBJECT_BYTES: usize = 4 << 20;
/// Then all is forgotten. What is still in use is soon read again.
const KEPT_BYTES: usize = 48 << 20;

pub(crate) struct Packs {
    hash: gix::hash::Kind,
    /// Each one's index file, the largest first. A pack is opened when a search gets to it.
    files: Vec<(PathBuf, OnceLock<Option<Bundle>>)>,
    /// What `git replace` puts in an object's place.
    replacements: FxHashMap<ObjectId, ObjectId>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// By the number of the pack and the place in it.
    objects: FxHashMap<(usize, Offset), Arc<Stored>>,
    bytes: usize,
}

impl Packs {
    pub(crate) fn of(store: &gix::odb::Store) -> Self {
        let folders = store.alternate_db_paths().into_iter().flatten().chain([store.path().to_owned()]);
        let listed = folders.flat_map(|folder| std::fs::read_dir(folder.join("pack"))).flatten().flatten();
        let mut files: Vec<PathBuf> = listed.map(|file| file.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "idx"));
        files.sort_by_cached_key(|file| Reverse(file.metadata().ok().map(|own| own.len())));
        let files = files.into_iter().map(|file| (file, OnceLock::new())).collect();
        Self {
            hash: store.object_hash(),
            files,
            replacements: store.replacements().collect(),
            kept: Mutex::default(),
        }
    }

    /// `None` also if the object, or one that it is made from, has more than `limit` bytes.
    pub(crate) fn read(&self, id: Oid, limit: usize, inflate: &mut Inflate) -> Option<Arc<Stored>> {
        let ((number, bundle, mut offset), limit) = (self.find(id)?, limit.min(MAX_OBJECT_BYTES));
        let mut data_of = |entry: &Entry| {
            let mut data =
                vec![0; usize::try_from(entry.decompressed_size).ok().filter(|&len| len <= limit)?];
            bundle.pack.decompress_entry(entry, inflate, &mut data).ok().map(|_| data)
        };
        let mut deltas = Vec::new();
        let mut object = loop {
            if let Some(kept) = self.kept().objects.get(&(number, offset)) {
                break Arc::clone(kept);
            }
            let entry = bundle.pack.entry(offset).ok().filter(|_| deltas.len() < MAX_DEPTH)?;
            let base = match entry.header {
                Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance)?,
                Header::RefDelta { base_id } => offset_in(bundle, &base_id)?,
                whole => {
                    break self.keep((number, offset), Stored::whole(whole.as_kind()?, data_of(&entry)?));
                }
            };
            deltas.push((std::mem::replace(&mut offset, base), entry));
        };
        while let Some((offset, entry)) = deltas.pop() {
            object = self.keep((number, offset), Stored::changed(object, data_of(&entry)?, limit)?);
        }
        Some(object).filter(|object| object.len() <= limit)
    }

    /// This inflates next to nothing.
    pub(crate) fn size(&self, id: Oid, inflate: &mut Inflate) -> Option<u64> {
        let (_, bundle, offset) = self.find(id)?;
        let base = |id: &gix::oid| {
            offset_in(bundle, id)
                .map(|offset| bundle.pack.entry(offset).map(ResolvedBase::InPack))
                .transpose()
        };
        Some(bundle.pack.decode_header(bundle.pack.entry(offset).ok()?, inflate, &base).ok()?.object_size)
    }

    fn find(&self, id: Oid) -> Option<(usize, &Bundle, Offset)> {
        let id = self.replacements.get(&id.0).unwrap_or(&id.0);
        self.files.iter().enumerate().find_map(|(number, (file, bundle))| {
            let bundle = bundle.get_or_init(|| Bundle::at(file, self.hash).ok()).as_ref()?;
            Some((number, bundle, offset_in(bundle, id)?))
        })
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&self, place: (usize, Offset), object: Stored) -> Arc<Stored> {
        let (object, mut kept) = (Arc::new(object), self.kept());
        if kept.bytes > KEPT_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += object.footprint();
        kept.objects.insert(place, Arc::clone(&object));
        object
    }
}

fn offset_in(bundle: &Bundle, id: &gix::oid) -> Option<Offset> {
    Some(bundle.index.pack_offset_at_index(bundle.index.lookup(id)?))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bstr::ByteSlice;
    use gix::objs::Kind;

    use super::*;
    use crate::program::git;
    use crate::{Error, Fetch, Repository};

    /// With the names and texts of the versions of one file, which is edited at random.
    fn edited_file() -> (tempfile::TempDir, Vec<(Oid, String)>) {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(2));
        let run = |words: &[&str]| git(folder.path(), words).unwrap();
        run(&["init", "-q"]);
        // Longer than the most that one command of a delta copies.
        let mut lines: Vec<String> = (0..6000).map(|_| format!("limit = {}\n", rng.u64(..))).collect();
        let version = |number| {
            let at = rng.usize(..lines.len() - 50);
            let moved: Vec<String> = lines.drain(at..at + rng.usize(..50)).collect();
            let to = rng.usize(..lines.len());
            lines.splice(to..to, moved.into_iter().chain([format!("added = {number}\n")]));
            std::fs::write(folder.path().join("a.py"), lines.concat()).unwrap();
            let name = run(&["hash-object", "-w", "--no-filters", "a.py"]).trim().to_str_lossy().into_owned();
            run(&["update-ref", &format!("refs/versions/{number}"), &name]);
            (Oid::from_hex(name).unwrap(), lines.concat())
        };
        let versions = (0..20).map(version).collect();
        (folder, versions)
    }

    fn packs(root: &Path) -> Packs {
        Packs::of(&Repository::open(root).unwrap().inner.objects)
    }

    fn text(packs: &Packs, id: Oid, limit: usize) -> Option<Vec<u8>> {
        packs
            .read(id, limit, &mut Inflate::default())
            .inspect(|own| assert_eq!(own.kind, Kind::Blob))
            .map(|own| own.bytes())
    }

    #[test]
    fn each_version_is_read_as_it_was_written_with_either_kind_of_delta() {
        let (folder, versions) = edited_file();
        for by_offset in [true, false] {
            git(folder.path(), &["-c", &format!("repack.useDeltaBaseOffset={by_offset}"), "repack", "-adfq"])
                .unwrap();
            let packs = packs(folder.path());
            for (id, written) in &versions {
                assert_eq!(packs.size(*id, &mut Inflate::default()), Some(written.len() as u64));
                assert!(text(&packs, *id, usize::MAX).unwrap() == written.as_bytes());
                assert!(text(&packs, *id, written.len() - 1).is_none());
            }
            let whole: usize = versions.iter().map(|(_, written)| written.len()).sum();
            assert!(packs.kept().bytes < whole / 4, "versions share their bytes");
        }
    }

    #[test]
    fn a_replaced_object_is_read_as_its_replacement() {
        let (folder, versions) = edited_file();
        git(folder.path(), &["repack", "-adq"]).unwrap();
        git(folder.path(), &["replace", &versions[0].0.to_string(), &versions[1].0.to_string()]).unwrap();
        assert!(text(&packs(folder.path()), versions[0].0, usize::MAX).unwrap() == versions[1].1.as_bytes());
    }

    #[test]
    fn a_reader_finds_what_is_packed_after_it_was_made() {
        let (folder, versions) = edited_file();
        let reader = Repository::open(folder.path()).unwrap().reader(Fetch::Never);
        git(folder.path(), &["repack", "-adq"]).unwrap();
        assert!(reader.blob(versions[3].0).unwrap() == versions[3].1.as_bytes());
    }

    #[test]
    fn damage_in_a_pack_is_an_error_and_no_wrong_text() {
        let (folder, versions) = edited_file();
        git(folder.path(), &["repack", "-adq"]).unwrap();
        let file = packs(folder.path()).files[0].0.with_extension("pack");
        let mut bytes = std::fs::read(&file).unwrap();
        bytes[1000] ^= 1;
        std::fs::remove_file(&file).unwrap();
        std::fs::write(&file, bytes).unwrap();
        let reader = Repository::open(folder.path()).unwrap().reader(Fetch::Never);
        let mut damaged = 0;
        for (id, written) in &versions {
            match reader.blob(*id) {
                Err(Error::Damaged(_)) => damaged += 1,
                read => assert!(read.unwrap() == written.as_bytes()),
            }
        }
        assert!(damaged > 0);
    }
}
