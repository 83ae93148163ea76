//! TARGET: `dir/`, `file`, `file:LINE`, `file:FROM-TO` or `file#Symbol`.

use std::ffi::OsStr;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use postil_git::{EntryKind, RepoPath};
use postil_syntax::{Lookup, Source, Symbol};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::engine::real_path;
use super::versions::Version;
use super::{Worktree, once};
use crate::base::{Error, Result, text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub path: RepoPath,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Folder,
    File,
    /// From 0, half-open.
    Lines(Range<u32>),
    Symbol(String),
}

/// A target as it stands in the working tree. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub path: RepoPath,
    pub symbol: Option<String>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    #[serde(rename = "folder")]
    pub is_folder: bool,
}

impl Location {
    pub(crate) fn whole(path: RepoPath, is_folder: bool) -> Self {
        Self { path, symbol: None, line: None, end_line: None, is_folder }
    }

    pub(crate) fn of_lines(path: RepoPath, lines: &Range<u32>) -> Self {
        Self { line: Some(lines.start + 1), end_line: Some(lines.end), ..Self::whole(path, false) }
    }

    pub(crate) fn of_symbol(path: RepoPath, symbol: &Symbol) -> Self {
        Self { symbol: Some(symbol.name.clone()), ..Self::of_lines(path, &(symbol.line..symbol.lines.end)) }
    }
}

/// As a TARGET.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.symbol, self.line.zip(self.end_line)) {
            (Some(symbol), _) => write!(f, "{}#{symbol}", self.path),
            (_, Some((line, end))) if line == end => write!(f, "{}:{line}", self.path),
            (_, Some((line, end))) => write!(f, "{}:{line}-{end}", self.path),
            _ => write!(f, "{}{}", self.path, if self.is_folder { "/" } else { "" }),
        }
    }
}

/// Each way to read a target, the whole as a path first.
fn readings(typed: &[u8]) -> Vec<(&[u8], Result<Part>)> {
    let mut found = vec![(typed, Ok(Part::File))];
    for at in memchr::memchr2_iter(b':', b'#', typed) {
        let (path, rest) = (&typed[..at], typed[at + 1..].to_str_lossy());
        let part = match (typed[at], rest.strip_prefix('L')) {
            (b':', _) => lines(&rest),
            // A forge's `#L10-L20`.
            (_, Some(numbers)) if lines(&numbers.replace('L', "")).is_some() => {
                lines(&numbers.replace('L', ""))
            }
            _ => (!rest.is_empty()).then(|| {
                Ok(Part::Symbol(
                    rest.strip_suffix("()")
                        .filter(|name| !name.ends_with("operator"))
                        .unwrap_or(&rest)
                        .to_owned(),
                ))
            }),
        };
        found.extend(part.map(|part| (path, part)));
    }
    found
}

/// `12`, `12-20`, `12,20`, or a compiler's `12:5`.
fn lines(typed: &str) -> Option<Result<Part>> {
    let (range, column) =
        typed.trim_end_matches(':').split_once(':').unwrap_or((typed.trim_end_matches(':'), "1"));
    let (from, to) = range.split_once(['-', ',', '–']).unwrap_or((range, range));
    let [from, to, _] = [from, to, column]
        .map(|number| number.trim().parse::<u64>().ok().map(|n| n.min(u32::MAX.into()) as u32));
    Some(match (from?, to?) {
        (0, _) => Err(Error::request("lines count from 1")),
        (from, to) if to < from => Err(Error::request(format!("the range {from}-{to} runs backwards"))),
        (from, to) => Ok(Part::Lines(from - 1..to)),
    })
}

impl Target {
    /// As a note file holds it. A byte that is not UTF-8 is written `\xE9`.
    pub(crate) fn stored(&self) -> String {
        let chunks = self.path.as_bytes().utf8_chunks();
        let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>();
        let path: String = chunks.map(|chunk| chunk.valid().to_owned() + &escaped(chunk.invalid())).collect();
        match &self.part {
            Part::Folder => format!("{}/", if path.is_empty() { "." } else { &path }),
            Part::File => path,
            Part::Lines(lines) if lines.len() == 1 => format!("{path}:{}", lines.end),
            Part::Lines(lines) => format!("{path}:{}-{}", lines.start + 1, lines.end),
            Part::Symbol(name) => format!("{path}#{name}"),
        }
    }
}

/// Undoes [`Target::stored`]'s escapes. Any other backslash was typed on Windows.
fn unescaped(stored: &str) -> Vec<u8> {
    let mut pieces = stored.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .strip_prefix('x')
            .and_then(|rest| u8::from_str_radix(rest.get(..2)?, 16).ok())
            .filter(|byte| !byte.is_ascii())
        {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[3..]].concat()),
            None => bytes.extend([b"/", piece.as_bytes()].concat()),
        }
    }
    bytes
}

impl Worktree {
    /// A disk path as a path of this repository.
    pub fn path_of(&self, path: &Path) -> Result<RepoPath> {
        let inside = real_path(&self.folder.join(path));
        let relative = inside.strip_prefix(self.root()).ok().and_then(RepoPath::from_relative);
        relative.map(|path| self.as_git_spells(path)).ok_or_else(|| {
            Error::request(format!(
                "{} is outside the repository at {}",
                path.display(),
                self.root().display()
            ))
        })
    }

    /// An accent may be part of its letter or follow it. Keyboards give the first, and macOS often the second.
    fn as_git_spells(&self, path: RepoPath) -> RepoPath {
        let Some(typed) = path.as_bytes().to_str().ok().filter(|typed| !typed.is_ascii()) else {
            return path;
        };
        let forms =
            [typed.to_owned(), typed.nfc().collect(), typed.nfd().collect()].map(RepoPath::from_bytes);
        let file = |own: &RepoPath| own.on_disk(self.root());
        // Where the file system tells the two apart, a file of the very name that was typed is another.
        let is_meant = |own: &&RepoPath| {
            !file(&path).exists() || same_file::is_same_file(file(&path), file(own)).unwrap_or(false)
        };
        let is_committed = |own: &&RepoPath| {
            self.head
                .as_ref()
                .is_some_and(|head| self.reader.entry(head.tree, own).is_ok_and(|entry| entry.is_some()))
        };
        let meant = || forms.iter().filter(is_meant);
        meant().find(is_committed).or_else(|| meant().find(|own| file(own).exists())).unwrap_or(&path).clone()
    }

    /// Reads a target that a person or an agent gave. Its path starts at the current folder, else at the root.
    /// `renamed_to` helps to explain a path that is gone.
    pub(crate) fn read_target(
        &self,
        typed: &OsStr,
        renamed_to: impl FnOnce(&RepoPath) -> Result<Option<RepoPath>>,
    ) -> Result<Target> {
        let typed = <[u8]>::from_os_str(typed).unwrap_or_default();
        if typed.is_empty() {
            return Err(Error::with_hint(
                "the target is empty",
                "give a file, `file:LINE`, `file:FROM-TO` or `file#Symbol`",
            ));
        }
        let found = readings(typed);
        let likeliest = found.get(1).unwrap_or(&found[0]).0.to_path_lossy().into_owned();
        for (path, part) in found {
            let path = path.to_path_lossy();
            for path in [self.path_of(&path), self.path_of(&self.root().join(&path))].into_iter().flatten() {
                match self.kind_now(&path)? {
                    None => continue,
                    Some(kind) => return self.checked(path, kind, part?),
                }
            }
        }
        let path = self.path_of(&likeliest)?;
        let message = format!("there is no {path} in {}", self.root().display());
        let hint = match renamed_to(&path)? {
            Some(now) => Some(format!("it was renamed to {now}")),
            None => self.namesakes(&path).map(|others| format!("perhaps {others}")),
        };
        Err(match hint {
            Some(hint) => Error::with_hint(message, hint),
            None => Error::request(message),
        })
    }

    /// A few of HEAD's files that have the same name, in other folders, or else nearly the same path.
    fn namesakes(&self, path: &RepoPath) -> Option<String> {
        let is_namesake = |other: &&RepoPath| *other != path && other.file_name() == path.file_name();
        let all = self.head_paths().ok()?;
        let mut others: Vec<&str> =
            all.iter().filter(is_namesake).filter_map(|own| own.as_bytes().to_str().ok()).take(3).collect();
        if others.is_empty() {
            others = text::near_misses(
                &path.to_string(),
                all.iter().filter_map(|own| own.as_bytes().to_str().ok()),
            );
        }
        (!others.is_empty()).then(|| others.join(" or "))
    }

    /// Listed once, since each word of a note that is no path is looked for among them.
    pub(crate) fn head_paths(&self) -> Result<&[RepoPath]> {
        Ok(once(&self.head_paths, || {
            Ok(self.head.as_ref().map_or(Ok(Vec::new()), |head| self.reader.paths(head.tree))?)
        })?)
    }

    fn kind_now(&self, path: &RepoPath) -> Result<Option<EntryKind>> {
        match (self.kind_in(Version::Working, path)?, &self.head) {
            (None, Some(head)) => self.kind_in(Version::Tree(head.tree), path),
            (kind, _) => Ok(kind),
        }
    }

    fn checked(&self, path: RepoPath, kind: EntryKind, part: Part) -> Result<Target> {
        let inner_root = postil_git::find_root(&path.on_disk(self.root()))?;
        if inner_root != self.root() {
            let message = format!("{path} belongs to another repository");
            return Err(Error::with_hint(message, format!("run the command in {}", inner_root.display())));
        }
        let part = match (kind, part) {
            (EntryKind::Folder, Part::File) => Part::Folder,
            (EntryKind::Folder, _) => {
                return Err(Error::request(format!("{path} is a folder, so it has no lines or symbols")));
            }
            (_, Part::Lines(lines)) => {
                let count = self.current_text(&path)?.line_count();
                if lines.start >= count {
                    return Err(Error::request(format!(
                        "{path} has only {}",
                        text::count(count as usize, "line")
                    )));
                }
                Part::Lines(lines.start..lines.end.min(count))
            }
            (_, Part::Symbol(name)) => {
                Part::Symbol(find_symbol(&*self.current_text(&path)?, &path, &name)?.name.clone())
            }
            (_, part) => part,
        };
        Ok(Target { path, part })
    }

    /// Reads a note's anchor, whose path starts at the root and may be long gone.
    pub(crate) fn stored_target(&self, stored: &str) -> Result<Option<Target>> {
        let bytes = unescaped(stored);
        let in_repository = |path: &[u8]| {
            let path = path.to_path_lossy();
            let relative = path.strip_prefix(self.root()).or(path.strip_prefix("/")).unwrap_or(&path);
            RepoPath::from_relative(relative)
        };
        let mut found: Vec<Target> = readings(&bytes)
            .into_iter()
            .filter_map(|(path, part)| Some(Target { path: in_repository(path)?, part: part.ok()? }))
            .collect();
        for target in &found {
            match self.kind_in(Version::Working, &target.path)? {
                Some(EntryKind::Folder) if target.part == Part::File => {
                    return Ok(Some(Target { part: Part::Folder, ..target.clone() }));
                }
                Some(EntryKind::Folder) | None => {}
                Some(_) => return Ok(Some(target.clone())),
            }
        }
        if bytes.ends_with(b"/") {
            return Ok(found.into_iter().next().map(|target| Target { part: Part::Folder, ..target }));
        }
        // A `#` in a folder's name, as in `c#/a.cs`, starts no symbol.
        found.retain(|target| !matches!(&target.part, Part::Symbol(name) if name.contains('/') && !target.path.file_name().contains(&b'.')));
        found.truncate(2);
        Ok(found.pop())
    }

    /// Where a target is, and all of its lines. A symbol's lines take in its decorators.
    pub(crate) fn locate(&self, target: &Target) -> Result<(Location, Option<Range<u32>>)> {
        let path = target.path.clone();
        Ok(match &target.part {
            Part::Folder | Part::File => (Location::whole(path, target.part == Part::Folder), None),
            Part::Lines(lines) => (Location::of_lines(path, lines), Some(lines.clone())),
            Part::Symbol(name) => {
                let source = self.current_text(&path)?;
                let symbol = find_symbol(&source, &path, name)?;
                (Location::of_symbol(path, symbol), Some(symbol.lines.clone()))
            }
        })
    }
}

fn find_symbol<'a>(source: &'a Source, path: &RepoPath, name: &str) -> Result<&'a Symbol> {
    const MAX_LISTED: usize = 12;
    let listed = |symbols: &[&Symbol]| {
        symbols.iter().take(MAX_LISTED).map(|symbol| symbol.name.as_str()).collect::<Vec<_>>().join(", ")
    };
    match source.outline().find(name) {
        Lookup::Found(symbol) => Ok(symbol),
        Lookup::Ambiguous(all) => Err(Error::with_hint(
            format!("`{name}` names several symbols in {path}"),
            format!("use one of {}", listed(&all)),
        )),
        Lookup::Missing => {
            let all: Vec<&Symbol> = source.outline().symbols.iter().collect();
            let wanted = name.rsplit('.').next().unwrap_or(name).to_lowercase();
            let near = text::near_misses(&wanted, all.iter().map(|symbol| symbol.short_name()));
            let is_close =
                |own: &&Symbol| own.name.to_lowercase().contains(&wanted) || near.contains(&own.short_name());
            let close: Vec<&Symbol> = all.iter().copied().filter(is_close).collect();
            let hint = match (close.is_empty(), all.is_empty()) {
                (false, _) => format!("did you mean {}?", listed(&close)),
                (_, false) => format!(
                    "it has {}{}",
                    listed(&all),
                    if all.len() > MAX_LISTED { " and more" } else { "" }
                ),
                _ => format!("none are known in it, so give lines, as in {path}:1-5"),
            };
            Err(Error::with_hint(format!("there is no symbol `{name}` in {path}"), hint))
        }
    }
}
