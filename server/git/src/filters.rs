//! Files that git converts on their way in and out: by a filter such as git-crypt or LFS, or from another encoding.

use std::cell::RefCell;
use std::ffi::OsStr;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::program::{git, run};
use crate::{Attributes, Error, Oid, RepoPath, Repository, Result};

const ATTRIBUTES: [&str; 2] = ["filter", "working-tree-encoding"];

/// Tells which files of a work tree are converted. It reads each folder's attributes once.
#[derive(Default)]
pub struct Filters(RefCell<FxHashMap<RepoPath, Attributes>>);

impl Filters {
    pub fn apply_to(&self, git: &Repository, path: &RepoPath) -> bool {
        let mut known = self.0.borrow_mut();
        let attributes = known.entry(path.parent()).or_insert_with_key(|folder| git.attributes_in(folder));
        attributes.flags(path, ATTRIBUTES).contains(&Some(true))
    }
}

impl Repository {
    /// From the weakest to the strongest, and only the files that mention a conversion.
    fn attributes_in(&self, folder: &RepoPath) -> Attributes {
        let name = b".gitattributes";
        let mut in_tree = vec![RepoPath::default()];
        for part in folder.parts() {
            in_tree.push(in_tree[in_tree.len() - 1].join(part));
        }
        let in_tree =
            in_tree.iter().map(|folder| (folder.join(name), folder.join(name).on_disk(self.root())));
        let at_root = |file| (RepoPath::from_bytes(*name), file);
        let of_user = self.user_attributes.clone().map(at_root);
        let mut attributes = Attributes::default();
        for (path, file) in
            of_user.into_iter().chain(in_tree).chain([at_root(self.common_dir().join("info/attributes"))])
        {
            let text = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
            if ATTRIBUTES.iter().any(|name| text.contains_str(name)) {
                attributes.add(&path, &text);
            }
        }
        attributes
    }

    /// A working file as `git add` would store it. Git gives that out only as an object, so it is put in a store of its own.
    pub fn cleaned(&self, path: &RepoPath) -> Result<Vec<u8>> {
        let store = tempfile::tempdir().map_err(Error::read)?;
        let variables = [("GIT_OBJECT_DIRECTORY", store.path().as_os_str())];
        let hash = ["-c", "core.safecrlf=false", "hash-object", "-w", "--"].map(OsStr::new);
        let id =
            run(self.root(), &[&hash[..], &[&path.as_bytes().to_os_str_lossy()]].concat(), &[], &variables)?;
        run(self.root(), &["cat-file", "blob", &id.trim().to_str_lossy()], &[], &variables)
    }

    /// A blob as a checkout would write it.
    pub fn smudged(&self, path: &RepoPath, blob: Oid) -> Result<Vec<u8>> {
        git(self.root(), &["cat-file", "--filters", &format!("--path={path}"), &blob.to_string()])
    }
}
