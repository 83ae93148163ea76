//! From an import as it is written to the files that it means.

use postil_syntax::Ecosystem;
use rustc_hash::FxHashMap;

use super::packages::{Packages, joined};
use super::{Node, Role, folder_of, shared_folders};

const NODE_ENDINGS: &[&str] = &[
    "",
    ".ts",
    ".tsx",
    ".js",
    ".jsx",
    ".mts",
    ".mjs",
    ".cts",
    ".cjs",
    ".d.ts",
    "/index.ts",
    "/index.tsx",
    "/index.js",
    "/index.jsx",
    "/index.mjs",
];
const PYTHON_ENDINGS: &[&str] = &[".py", "/__init__.py", ".pyi"];

/// What one import leads to.
pub(super) struct Imported<'a> {
    pub written: &'a str,
    pub files: Vec<usize>,
    /// It names a package, of whose files only those whose names are used are depended on.
    pub is_package: bool,
}

pub(super) struct Resolver<'a> {
    nodes: &'a [Node],
    packages: &'a Packages,
    by_path: FxHashMap<&'a str, usize>,
    by_file_name: FxHashMap<&'a str, Vec<usize>>,
    by_folder: FxHashMap<&'a str, Vec<usize>>,
    /// Folders by their last part, with dots as slashes, as in `Acme.Core/Models`.
    by_folder_name: FxHashMap<&'a str, Vec<&'a str>>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What is left of `path` before `tail`, if that ends at a folder.
fn before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    path.strip_suffix(tail).filter(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// A project's own copy of one of these is a stand-in for some odd platform.
fn is_system_header(written: &str) -> bool {
    const NAMES: &str = "assert ctype dirent errno fcntl inttypes limits locale math poll pthread regex signal string strings time unistd";
    written.starts_with("sys/")
        || written
            .strip_suffix(".h")
            .is_some_and(|name| name.starts_with("std") || NAMES.split(' ').any(|known| known == name))
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// `a/b/c`, `a/b` and `a`: an import may go on past its file, to a name in it.
fn leading_paths(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

impl<'a> Resolver<'a> {
    pub(super) fn new(nodes: &'a [Node], packages: &'a Packages) -> Self {
        let (by_path, by_file_name, by_folder, by_folder_name) = Default::default();
        let mut this = Self { nodes, packages, by_path, by_file_name, by_folder, by_folder_name };
        for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.role != Role::Document) {
            this.by_path.insert(&node.name, at);
            this.by_file_name.entry(file_name(&node.name)).or_default().push(at);
            let siblings = this.by_folder.entry(node.folder()).or_default();
            if siblings.is_empty() {
                this.by_folder_name
                    .entry(node.folder().rsplit(['/', '.']).next().unwrap_or_default())
                    .or_default()
                    .push(node.folder());
            }
            siblings.push(at);
        }
        this
    }

    pub(super) fn resolve(&self, from: usize) -> Vec<Imported<'a>> {
        let node = &self.nodes[from];
        let one = |written: &'a String| {
            let file = self.file(node, written).map(|file| Imported {
                written,
                files: vec![file],
                is_package: false,
            });
            file.or_else(|| Some(Imported { written, files: self.package(node, written), is_package: true }))
        };
        node.facts
            .imports
            .iter()
            .filter_map(one)
            .filter(|import| !import.files.is_empty() && import.files != [from])
            .collect()
    }

    fn at(&self, path: &str, endings: &[&str]) -> Option<usize> {
        endings
            .iter()
            .find_map(|ending| self.by_path.get(format!("{path}{ending}").trim_start_matches('/')).copied())
    }

    fn beside(&self, node: &Node, path: &str, endings: &[&str]) -> Option<usize> {
        self.at(&joined(node.folder(), path)?, endings)
    }

    /// The nearest file whose path ends so, below a root that `is_root` accepts. Code does not import tests.
    fn anywhere(
        &self,
        node: &Node,
        path: &str,
        endings: &[&str],
        is_root: impl Fn(&str) -> bool,
    ) -> Option<usize> {
        let matching = endings.iter().flat_map(|ending| {
            let (tail, is_root) = (format!("{path}{ending}"), &is_root);
            let named = self.by_file_name.get(file_name(&tail)).into_iter().flatten();
            named.filter(move |&&at| before(&self.nodes[at].name, &tail).is_some_and(is_root))
        });
        let reachable =
            matching.filter(|&&at| node.role != Role::Source || self.nodes[at].role != Role::Test);
        reachable
            .max_by_key(|&&at| {
                (
                    shared_folders(&node.name, &self.nodes[at].name),
                    std::cmp::Reverse(self.nodes[at].name.len()),
                )
            })
            .copied()
    }

    fn file(&self, node: &Node, written: &str) -> Option<usize> {
        let slashed = || written.replace('.', "/");
        let by_path = |endings| {
            self.beside(node, written, endings)
                .or_else(|| self.anywhere(node, written.trim_start_matches("./"), endings, |_| true))
        };
        match node.ecosystem {
            Ecosystem::None => self.named_in_prose(node, written),
            Ecosystem::Python => self.python(node, written),
            Ecosystem::Node => self.node(node, written),
            Ecosystem::Rust => self.rust(node, written),
            Ecosystem::Jvm => leading_paths(&slashed())
                .take(3)
                .filter(|path| path.contains('/'))
                .find_map(|path| self.anywhere(node, path, &[".java", ".kt"], |_| true)),
            Ecosystem::C if is_system_header(written) => self.beside(node, written, &[""]),
            Ecosystem::C | Ecosystem::Shell => by_path(&[""]),
            Ecosystem::Ruby if written.starts_with('.') => self.beside(node, written, &[".rb", ""]),
            Ecosystem::Ruby => self.anywhere(node, written, &[".rb", ""], |root| {
                root.is_empty() || ["lib/", "app/", "spec/", "test/"].iter().any(|name| root.ends_with(name))
            }),
            Ecosystem::Php if written.ends_with(".php") => by_path(&[""]),
            // Composer maps the first parts of a namespace to any folder.
            Ecosystem::Php => {
                let path = slashed();
                let tails = std::iter::successors(Some(&*path), |path| Some(path.split_once('/')?.1)).take(3);
                tails.into_iter().find_map(|tail| {
                    self.anywhere(node, tail, &[".php"], |root| {
                        tail.contains('/') || root.matches('/').count() <= 1
                    })
                })
            }
            Ecosystem::Dart => match written.strip_prefix("package:").and_then(|rest| rest.split_once('/')) {
                Some((name, path)) => self.at(
                    &format!("{}/lib/{path}", self.packages.dart.iter().find(|(own, _)| own == name)?.1),
                    &[""],
                ),
                None => self.beside(node, written, &[""]),
            },
            Ecosystem::Go | Ecosystem::DotNet | Ecosystem::Swift | Ecosystem::Sql => None,
        }
    }

    /// A bare file name counts only if one file has it.
    fn named_in_prose(&self, node: &Node, written: &str) -> Option<usize> {
        let ending_so = || {
            let mut named = self
                .by_file_name
                .get(file_name(written))?
                .iter()
                .filter(|&&at| before(&self.nodes[at].name, written).is_some());
            named.next().copied().filter(|&at| {
                named.next().is_none() && (written.contains('/') || self.nodes[at].role == Role::Source)
            })
        };
        self.at(written, &[""]).or_else(|| self.beside(node, written, &[""])).or_else(ending_so)
    }

    fn python(&self, node: &Node, written: &str) -> Option<usize> {
        let named = written.trim_start_matches('.');
        let path = named.replace('.', "/");
        if let Some(ups) = (written.len() - named.len()).checked_sub(1) {
            let package = joined(node.folder(), &"../".repeat(ups))?;
            let module =
                leading_paths(&path).find_map(|path| self.at(&format!("{package}/{path}"), PYTHON_ENDINGS));
            return module.or_else(|| self.at(&package, &["/__init__.py"]));
        }
        // `import json` must not find a package's own `json.py`, nor that of some script far away.
        let is_root = |root: &str, path: &str| {
            let is_near = node.name.starts_with(root) || root.ends_with("src/") || root.ends_with("lib/");
            self.at(root, &["__init__.py"]).is_none()
                && (is_near
                    || self
                        .at(&format!("{root}{}", path.split('/').next().unwrap_or(path)), &["/__init__.py"])
                        .is_some())
        };
        leading_paths(&path)
            .find_map(|path| self.anywhere(node, path, PYTHON_ENDINGS, |root| is_root(root, path)))
    }

    fn node(&self, node: &Node, written: &str) -> Option<usize> {
        // TypeScript imports a file by the name that it will have when compiled.
        let module = |path: &str| {
            self.at(path, NODE_ENDINGS).or_else(|| {
                self.at(path.rsplit_once('.').filter(|(_, ending)| ending.contains("js"))?.0, NODE_ENDINGS)
            })
        };
        if written.starts_with('.') {
            return module(&joined(node.folder(), written)?);
        }
        self.packages.aliases.iter().filter(|alias| is_within(&node.name, &alias.scope)).find_map(|alias| {
            let wild = match alias.pattern.split_once('*') {
                Some((start, end)) => written.strip_prefix(start)?.strip_suffix(end)?,
                None => (alias.pattern == written).then_some("")?,
            };
            module(&alias.target.replace('*', wild))
        })
    }

    fn rust(&self, node: &Node, written: &str) -> Option<usize> {
        let root_file = |folder: &str| self.at(folder, &["/lib.rs", "/main.rs"]);
        let is_crate_root = |folder: &&str| root_file(folder).is_some();
        let root = leading_paths(node.folder()).chain([""]).find(is_crate_root).unwrap_or(node.folder());
        let stem = node.name.trim_end_matches(".rs");
        let owns_folder = matches!(file_name(stem), "mod" | "lib" | "main")
            || matches!(file_name(node.folder()), "tests" | "examples" | "benches");
        let (mut parts, mut module) =
            (written.split('.').peekable(), if owns_folder { node.folder() } else { stem }.to_owned());
        let is_child = |name: &str| self.at(&format!("{module}/{name}"), &[".rs", "/mod.rs"]).is_some();
        match *parts.peek()? {
            "self" | "super" => {}
            "crate" => module = parts.next().map(|_| root.to_owned())?,
            name if is_child(name) => {}
            name => {
                module = parts
                    .next()
                    .and(self.packages.rust.iter().find(|(own, _)| own == name))
                    .and_then(|(_, folder)| joined(folder, "src"))?
            }
        }
        while let Some(part) = parts.next_if(|part| matches!(*part, "self" | "super")) {
            module = if part == "super" { folder_of(&module).to_owned() } else { module };
        }
        let path = parts.collect::<Vec<_>>().join("/");
        let inner =
            leading_paths(&path).find_map(|path| self.at(&format!("{module}/{path}"), &[".rs", "/mod.rs"]));
        // `use super::*` in a file's own test module names that file.
        let is_own_module = written == "super.*";
        inner.or_else(|| {
            self.at(&module, &[".rs", "/mod.rs"])
                .or(root_file(&module))
                .filter(|_| !is_own_module || node.role == Role::Test)
        })
    }

    fn package(&self, node: &Node, written: &str) -> Vec<usize> {
        let folders: Vec<String> = match node.ecosystem {
            Ecosystem::Go => {
                let inside = |(name, folder): &(String, String)| {
                    joined(
                        folder,
                        written
                            .strip_prefix(name.as_str())
                            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?,
                    )
                };
                self.packages.go.iter().find_map(inside).into_iter().collect()
            }
            Ecosystem::Swift => {
                let inside = format!("Sources/{written}/");
                self.by_folder
                    .keys()
                    .filter(|folder| format!("{folder}/").contains(&inside))
                    .map(|folder| (*folder).to_owned())
                    .collect()
            }
            // A Kotlin file need not be named for what it holds.
            Ecosystem::Jvm | Ecosystem::DotNet => {
                let package = if node.ecosystem == Ecosystem::Jvm {
                    written.rsplit_once('.').map_or(written, |(package, _)| package)
                } else {
                    written
                };
                let named = self
                    .by_folder_name
                    .get(package.rsplit('.').next().unwrap_or(package))
                    .into_iter()
                    .flatten();
                named
                    .filter(|folder| before(&folder.replace('.', "/"), &package.replace('.', "/")).is_some())
                    .map(|folder| (*folder).to_owned())
                    .collect()
            }
            _ => Vec::new(),
        };
        let members =
            folders.iter().filter_map(|folder| self.by_folder.get(folder.as_str())).flatten().copied();
        members
            .filter(|&at| {
                self.nodes[at].ecosystem == node.ecosystem && !self.nodes[at].name.ends_with("_test.go")
            })
            .collect()
    }
}
