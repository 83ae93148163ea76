//! From an import as it is written to the files that it means. Each ecosystem says how, with the lookups here.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Ecosystem, Packages};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Source,
    Test,
    Document,
}

pub struct ProjectFile<'a> {
    /// From the project's root.
    pub path: &'a str,
    pub role: Role,
    pub ecosystem: Ecosystem,
    /// As in [`crate::Facts`].
    pub imports: &'a [String],
}

impl ProjectFile<'_> {
    pub(crate) fn folder(&self) -> &str {
        folder_of(self.path)
    }

    pub(crate) fn is_test(&self) -> bool {
        self.role == Role::Test
    }
}

/// What one import leads to.
pub struct Imported {
    /// As the language spells it.
    pub written: String,
    /// Places among the project's files.
    pub files: Vec<usize>,
    /// It names a package, of whose files only those whose names are used are depended on.
    pub is_package: bool,
    /// It must be in use, even if we see none of its names.
    pub is_surely_used: bool,
    /// It declares a child module, which is no use of that module.
    pub declares_module: bool,
}

pub struct Project<'a> {
    pub(crate) files: Vec<ProjectFile<'a>>,
    pub(crate) packages: &'a Packages,
    by_path: FxHashMap<&'a str, usize>,
    by_file_name: FxHashMap<&'a str, Vec<usize>>,
    by_folder: FxHashMap<&'a str, Vec<usize>>,
    /// Folders by their last part, with dots as slashes, as in `Acme.Core/Models`.
    by_folder_name: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Project<'a> {
    pub fn new(files: Vec<ProjectFile<'a>>, packages: &'a Packages) -> Self {
        let (by_path, by_file_name, by_folder, by_folder_name) = Default::default();
        let mut this = Self { files, packages, by_path, by_file_name, by_folder, by_folder_name };
        for (at, file) in this.files.iter().enumerate().filter(|(_, file)| file.role != Role::Document) {
            let folder = folder_of(file.path);
            this.by_path.insert(file.path, at);
            this.by_file_name.entry(file_name(file.path)).or_default().push(at);
            let siblings = this.by_folder.entry(folder).or_default();
            if siblings.is_empty() {
                let name = folder.rsplit(['/', '.']).next().unwrap_or_default();
                this.by_folder_name.entry(name).or_default().push(folder);
            }
            siblings.push(at);
        }
        this
    }

    /// Those imports of one file that lead to other files of the project.
    pub fn imports_of(&self, at: usize) -> Vec<Imported> {
        let (from, rules) = (&self.files[at], self.files[at].ecosystem.rules());
        let resolve = |written: &String| {
            let file = (rules.imported_file)(self, from, written);
            let files = file.map_or_else(|| (rules.imported_package)(self, from, written), |file| vec![file]);
            (!files.is_empty() && files != [at]).then(|| Imported {
                written: written.replace('.', rules.path_separator),
                files,
                is_package: file.is_none(),
                is_surely_used: rules.forbids_unused_imports,
                declares_module: rules.module_declaration.is_some_and(|start| written.starts_with(start)),
            })
        };
        from.imports.iter().filter_map(resolve).collect()
    }

    /// The file at a path from the root, with the first of the endings that fits.
    pub(crate) fn at(&self, path: &str, endings: &[&str]) -> Option<usize> {
        endings
            .iter()
            .find_map(|ending| self.by_path.get(format!("{path}{ending}").trim_start_matches('/')).copied())
    }

    pub(crate) fn beside(&self, from: &ProjectFile, path: &str, endings: &[&str]) -> Option<usize> {
        self.at(&joined(from.folder(), path)?, endings)
    }

    /// Each file whose path ends in `tail`, with the folders before that.
    pub(crate) fn ending_in(&self, tail: &str) -> impl Iterator<Item = (usize, &'a str)> {
        let named = self.by_file_name.get(file_name(tail)).into_iter().flatten();
        named.filter_map(move |&at| Some((at, before(self.files[at].path, tail)?)))
    }

    /// The nearest file whose path ends so, below a root that `is_root` accepts. Code does not import tests.
    pub(crate) fn anywhere(
        &self,
        from: &ProjectFile,
        path: &str,
        endings: &[&str],
        is_root: impl Fn(&str) -> bool,
    ) -> Option<usize> {
        let tails: Vec<String> = endings.iter().map(|ending| format!("{path}{ending}")).collect();
        let nearness = |&at: &usize| {
            let path = self.files[at].path;
            (shared_folders(from.path, path), std::cmp::Reverse(path.len()))
        };
        tails
            .iter()
            .flat_map(|tail| self.ending_in(tail))
            .filter(|&(at, root)| is_root(root) && (from.role != Role::Source || !self.files[at].is_test()))
            .map(|(at, _)| at)
            .max_by_key(nearness)
    }

    /// For a path that may start beside the file or at any folder on a search path.
    pub(crate) fn by_path(&self, from: &ProjectFile, path: &str) -> Option<usize> {
        self.beside(from, path, &[""])
            .or_else(|| self.anywhere(from, path.trim_start_matches("./"), &[""], |_| true))
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &'a str> {
        self.by_folder.keys().copied()
    }

    /// The files in some folders that `from` could import.
    pub(crate) fn members<'f>(
        &self,
        from: &ProjectFile,
        folders: impl IntoIterator<Item = &'f str>,
    ) -> Vec<usize> {
        let members = folders.into_iter().filter_map(|folder| self.by_folder.get(folder)).flatten();
        members.copied().filter(|&at| self.files[at].ecosystem == from.ecosystem).collect()
    }

    /// The files in the folders that are named after a dotted namespace.
    pub(crate) fn in_namespace(&self, from: &ProjectFile, namespace: &str) -> Vec<usize> {
        let named =
            self.by_folder_name.get(namespace.rsplit('.').next().unwrap_or(namespace)).into_iter().flatten();
        let tail = namespace.replace('.', "/");
        self.members(from, named.copied().filter(|folder| before(&folder.replace('.', "/"), &tail).is_some()))
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// How many leading folders two paths share.
pub fn shared_folders(a: &str, b: &str) -> usize {
    folder_of(a).split('/').zip(folder_of(b).split('/')).take_while(|(a, b)| a == b && !a.is_empty()).count()
}

/// What is left of `path` before `tail`, if that ends at a folder.
fn before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    path.strip_suffix(tail).filter(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// `a/b/c`, `a/b` and `a`: an import may go on past its file, to a name in it.
pub(crate) fn leading_paths(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

/// With `.` and `..` worked out. `None` if it leaves the repository.
pub(crate) fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
