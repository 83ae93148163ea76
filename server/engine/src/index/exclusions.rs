//! Which files are worth searching: not vendored, generated, minified or binary ones.

use globset::{GlobBuilder, GlobMatcher};
use postil_git::{Change, Oid, Reader, RepoPath};
use postil_syntax::{Language, is_binary};

use crate::settings::Code;
use crate::{Error, Result, rules};

const VENDORED_FOLDERS: &[&str] = &[
    "vendor",
    "vendored",
    "_vendor",
    "node_modules",
    "bower_components",
    "third_party",
    "third-party",
    "thirdparty",
    "Pods",
    "dist",
    "site-packages",
    ".yarn",
];
const GENERATED_ENDINGS: &[&str] = &[
    ".min.js",
    "-min.js",
    ".bundle.js",
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2_grpc.py",
    ".g.dart",
    ".freezed.dart",
    ".designer.cs",
    ".g.cs",
    ".generated.cs",
    ".generated.ts",
];
const MARKS: [&str; 3] = ["linguist-vendored", "linguist-generated", "binary"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Out,
    /// Unless its content shows it to be generated.
    In,
    /// `.gitattributes` says that it is not generated, whatever it looks like.
    Vouched,
}

/// A line of a `.gitattributes` that sets or unsets one of [`MARKS`].
struct Mark {
    folder: RepoPath,
    pattern: GlobMatcher,
    which: usize,
    is_set: bool,
}

pub(super) struct Exclusions {
    /// Later ones win.
    marks: Vec<Mark>,
    patterns: Vec<GlobMatcher>,
}

/// As in `.gitignore`: a pattern without a slash matches at any depth.
fn matcher(pattern: &str) -> std::result::Result<GlobMatcher, globset::Error> {
    let anchored = if pattern.trim_end_matches('/').contains('/') {
        pattern.trim_start_matches('/').to_owned()
    } else {
        format!("**/{pattern}")
    };
    let whole = if anchored.ends_with('/') { anchored + "**" } else { anchored };
    Ok(GlobBuilder::new(&whole).literal_separator(true).build()?.compile_matcher())
}

fn is_at_or_below(pattern: &GlobMatcher, path: &str) -> bool {
    pattern.is_match(path) || path.match_indices('/').any(|(end, _)| pattern.is_match(&path[..end]))
}

/// Whether a pattern as in `.gitignore` takes in a path.
pub(crate) fn is_excluded_by(pattern: &str, path: &str) -> bool {
    matcher(pattern).is_ok_and(|pattern| is_at_or_below(&pattern, path))
}

impl Exclusions {
    /// `files` lists a whole tree.
    pub(super) fn of(reader: &Reader, files: &[Change], settings: &Code) -> Result<Self> {
        let mut attribute_files: Vec<(&RepoPath, Oid)> = files
            .iter()
            .filter(|file| file.path.file_name() == b".gitattributes")
            .filter_map(|file| Some((&file.path, file.new?.file()?)))
            .collect();
        attribute_files.sort_by_key(|(path, _)| path.parts().count());
        let mut marks = Vec::new();
        for (path, blob) in attribute_files {
            for line in postil_memory::files::decode(&reader.blob(blob).unwrap_or_default())
                .lines()
                .filter(|line| !line.starts_with('#'))
            {
                let mut words = line.split_whitespace();
                let pattern = words.next().unwrap_or_default().trim_matches('"');
                for word in words {
                    let (name, value) = word.split_once('=').unwrap_or((word, "true"));
                    let which = MARKS.iter().position(|mark| *mark == name.trim_start_matches('-'));
                    if let Some(which) = which
                        && let Ok(pattern) = matcher(pattern)
                    {
                        marks.push(Mark {
                            folder: path.parent(),
                            pattern,
                            which,
                            is_set: !name.starts_with('-') && value != "false",
                        });
                    }
                }
            }
        }
        let compile = |pattern: &String| {
            matcher(pattern).map_err(|error| Error::request(format!("the setting code.exclude: {error}")))
        };
        Ok(Self { marks, patterns: settings.exclude.iter().map(compile).collect::<Result<_>>()? })
    }

    pub(super) fn judge(&self, path: &RepoPath) -> Verdict {
        let (language, name) = (Language::of(path.file_name()), path.to_string());
        // A script with no extension shows its language only when it is read.
        let may_be_read = language.is_code()
            || language.is_document()
            || !path.file_name().contains(&b'.')
            || rules::is_rule_file(path);
        if !may_be_read
            || name.starts_with(".postil/")
            || self.patterns.iter().any(|pattern| is_at_or_below(pattern, &name))
        {
            return Verdict::Out;
        }
        let applies = |mark: &&Mark| {
            path.below(&mark.folder)
                .is_some_and(|rest| mark.pattern.is_match(&*String::from_utf8_lossy(rest)))
        };
        let [vendored, generated, binary] = [0, 1, 2].map(|which| {
            self.marks.iter().filter(|mark| mark.which == which).rfind(applies).map(|mark| mark.is_set)
        });
        let looks_vendored = || {
            path.parent().parts().any(|part| VENDORED_FOLDERS.iter().any(|folder| folder.as_bytes() == part))
        };
        let looks_generated = || GENERATED_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
        match generated {
            _ if (binary == Some(true) && !language.is_packed())
                || vendored.unwrap_or_else(looks_vendored)
                || generated.unwrap_or_else(looks_generated) =>
            {
                Verdict::Out
            }
            Some(_) => Verdict::Vouched,
            None => Verdict::In,
        }
    }
}

/// Whether a file's content lets it in. Prose may have long lines; code that has is minified.
pub(super) fn admits(text: &[u8], language: &Language, verdict: Verdict, settings: &Code) -> bool {
    const HEADER_LINES: usize = 10;
    let lines = || text.split(|&byte| byte == b'\n');
    let is_minified = || {
        lines().map(<[u8]>::len).filter(|&length| length > settings.max_line_length as usize).sum::<usize>()
            * 2
            > text.len()
    };
    let says_generated = |line: &[u8]| {
        let line = String::from_utf8_lossy(line).trim().to_lowercase();
        line.starts_with(['/', '#', '*', '-', '<', '"'])
            && (line.contains("@generated")
                || line.contains("<auto-generated")
                || (line.contains("generated")
                    && ["do not edit", "do not modify", "don't edit"].iter().any(|plea| line.contains(plea))))
    };
    !is_binary(text)
        && (verdict == Verdict::Vouched
            || !((language.is_code() && is_minified()) || lines().take(HEADER_LINES).any(says_generated)))
}
