use std::fmt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

/// A path inside a repository as git stores it: bytes, `/` between the parts, empty for the root.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    /// For paths that come from git or from our index, which are already in normal form.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    /// Resolves `.` and `..` without touching the disk. `None` if the path is absolute or leaves the root.
    pub fn from_relative(path: &Path) -> Option<Self> {
        let mut parts: Vec<&[u8]> = Vec::new();
        for component in path.components() {
            match component {
                Component::Normal(part) => parts.push(<[u8]>::from_os_str(part)?),
                Component::CurDir => {}
                Component::ParentDir => {
                    parts.pop()?;
                }
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(Self(parts.join(&b'/')))
    }

    pub fn on_disk(&self, root: &Path) -> PathBuf {
        self.parts().fold(root.to_owned(), |path, part| path.join(part.to_os_str_lossy()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'/').filter(|part| !part.is_empty())
    }

    pub fn file_name(&self) -> &[u8] {
        self.parts().next_back().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.rfind_byte(b'/').unwrap_or(0)].to_vec())
    }

    pub fn join(&self, rest: &[u8]) -> Self {
        if self.is_root() { Self(rest.to_vec()) } else { Self([&self.0, rest].join(&b'/')) }
    }

    /// What follows `folder`, if this is that folder or lies below it.
    pub fn below(&self, folder: &Self) -> Option<&[u8]> {
        match self.0.strip_prefix(folder.as_bytes())? {
            rest if rest.is_empty() || folder.is_root() => Some(rest),
            rest => rest.strip_prefix(b"/"),
        }
    }

    pub fn is_within(&self, folder: &Self) -> bool {
        self.below(folder).is_some()
    }
}

/// Lossy, so for display only.
impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.is_root() { ".".into() } else { self.0.to_str_lossy() })
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.0.as_bstr(), f)
    }
}

impl serde::Serialize for RepoPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_are_normalised_and_stay_inside() {
        let parse = |path| RepoPath::from_relative(Path::new(path)).map(|path| path.to_string());
        assert_eq!(parse("./a//b/../c/").as_deref(), Some("a/c"));
        assert_eq!(parse("a/..").as_deref(), Some("."));
        assert_eq!(parse("a/../../b"), None);
        assert_eq!(parse("/etc/passwd"), None);
    }

    #[test]
    fn a_folder_holds_whole_names_only() {
        let path = RepoPath::from_bytes("src/app/main.rs");
        assert_eq!(path.below(&RepoPath::from_bytes("src")), Some(&b"app/main.rs"[..]));
        assert!(path.is_within(&RepoPath::default()));
        assert!(!path.is_within(&RepoPath::from_bytes("src/ap")));
    }
}
