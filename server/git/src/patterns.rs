//! Paths matched as git matches them: by `.gitignore` patterns, and by `.gitattributes` files.

use std::path::Path;

use bstr::ByteSlice;
use gix_attributes::StateRef;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_ignore::glob::pattern::Case;

use crate::{Change, Reader, RepoPath};

/// As the system's usual file system has it, where `.ENV` is `.env`.
const CASE: Case = if cfg!(any(windows, target_os = "macos")) { Case::Fold } else { Case::Sensitive };

/// A list of patterns as in `.gitignore`, in which a later `!pattern` takes a path back.
/// As in a shell, `*.{js,ts}` stands for two patterns.
pub struct PathPatterns(gix_ignore::Search);

impl PathPatterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Self {
        let patterns = patterns.into_iter().flat_map(|pattern| spelled_out(pattern));
        Self(gix_ignore::Search::from_overrides(patterns, Default::default()))
    }

    /// As in git, nothing below a folder that matches can be taken back.
    pub fn matches(&self, path: &RepoPath, is_folder: bool) -> bool {
        let takes = |path: &[u8], is_folder: bool| {
            let found = self.0.pattern_matching_relative_path(path.as_bstr(), Some(is_folder), CASE);
            found.is_some_and(|found| !found.pattern.is_negative())
        };
        let path = path.as_bytes();
        path.find_iter("/").any(|end| takes(&path[..end], true))
            || (!path.is_empty() && takes(path, is_folder))
    }
}

/// Each list multiplies the patterns, so past some hundreds the remaining braces stand for themselves.
fn spelled_out(pattern: &str) -> Vec<String> {
    const MAX_PATTERNS: usize = 256;
    let choices = |pattern: &str| {
        let (before, rest) = pattern.rsplit_once('{').filter(|(before, _)| !before.ends_with('\\'))?;
        let (list, after) = rest.split_once('}')?;
        Some(list.split(',').map(|choice| format!("{before}{choice}{after}")).collect::<Vec<_>>())
    };
    let (mut done, mut waiting) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(next) = waiting.pop() {
        match choices(&next).filter(|_| done.len() + waiting.len() < MAX_PATTERNS) {
            Some(choices) => waiting.extend(choices),
            None => done.push(next),
        }
    }
    done
}

/// The `.gitattributes` files of one tree.
#[derive(Default)]
pub struct Attributes {
    search: gix_attributes::Search,
    names: MetadataCollection,
}

impl Attributes {
    /// `files` lists a whole tree. A file that cannot be read sets nothing.
    pub fn of(reader: &Reader, files: &[Change]) -> Self {
        let mut found: Vec<&Change> =
            files.iter().filter(|file| file.path.file_name() == b".gitattributes").collect();
        // A deeper file is added later, and so wins.
        found.sort_by_key(|file| file.path.parts().count());
        let mut attributes = Self::default();
        for file in found {
            if let Some(text) = file.new.and_then(|entry| reader.blob(entry.file()?).ok()) {
                attributes.add(&file.path, &text);
            }
        }
        attributes
    }

    pub(crate) fn add(&mut self, file: &RepoPath, text: &[u8]) {
        let (root, may_define_macros) = (Path::new(""), file.parent().is_root());
        let _ = self.search.add_patterns_buffer(
            text,
            file.on_disk(root),
            Some(root),
            &mut self.names,
            may_define_macros,
        );
    }

    /// For each name, whether it is on or off for a file. `None` where no file says.
    pub fn flags<const N: usize>(&self, path: &RepoPath, names: [&str; N]) -> [Option<bool>; N] {
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&self.names, names);
        self.search.pattern_matching_relative_path(
            path.as_bytes().as_bstr(),
            Case::Sensitive,
            Some(false),
            &mut outcome,
        );
        let mut selected = outcome.iter_selected();
        names.map(|_| match selected.next()?.assignment.state {
            StateRef::Set => Some(true),
            StateRef::Unset => Some(false),
            StateRef::Value(value) => Some(value.as_bstr() != "false"),
            StateRef::Unspecified => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_pattern_takes_a_file_back_unless_its_folder_is_out() {
        let list = ["*.gen.{js,ts}", "!keep.gen.ts", "/lib", "build/", "!build/a.ts"].map(String::from);
        let matches = |path: &str| PathPatterns::new(&list).matches(&RepoPath::from_bytes(path), false);
        assert!(["src/a.gen.ts", "lib/a.ts", "src/build/b.ts", "build/a.ts"].into_iter().all(matches));
        assert!(!["src/keep.gen.ts", "src/lib/a.ts", "src/build"].into_iter().any(matches));
    }

    #[test]
    fn the_nearest_attributes_file_wins() {
        let mut attributes = Attributes::default();
        attributes
            .add(&RepoPath::from_bytes(".gitattributes"), b"\xEF\xBB\xBF*.js made\r\n\"a b.js\" -made\n");
        attributes.add(&RepoPath::from_bytes("src/.gitattributes"), b"own.js made=false\nplain.js !made\n");
        let made = |path: &str| attributes.flags(&RepoPath::from_bytes(path), ["other", "made"])[1];
        assert_eq!(
            ["src/a.js", "own.js", "src/own.js", "a b.js", "src/plain.js", "a.py"].map(made),
            [Some(true), Some(true), Some(false), Some(false), None, None]
        );
    }
}
