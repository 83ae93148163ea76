//! Which files are worth searching: any text, but for what is vendored, generated, minified, dumped or secret.

use postil_git::{Attributes, Change, PathPatterns, Reader, RepoPath};
use postil_syntax::{Ecosystem, Language, Source, is_binary};

use crate::base::{CodeSettings, paths};

#[rustfmt::skip]
const VENDORED_FOLDERS: &[&str] = &[
    "vendor", "vendored", "_vendor", "node_modules", "bower_components", "third_party", "third-party",
    "thirdparty", "Pods", "site-packages", ".yarn",
];
#[rustfmt::skip]
const GENERATED_ENDINGS: &[&str] = &[
    ".min.js", "-min.js", ".bundle.js", ".pb.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2_grpc.py", ".g.dart",
    ".freezed.dart", ".designer.cs", ".g.cs", ".generated.cs", ".generated.ts", ".min.css", ".min.mjs", ".map",
];
/// Records, translations and pictures that happen to be text.
#[rustfmt::skip]
const DATA_ENDINGS: &[&str] = &[
    ".csv", ".tsv", ".jsonl", ".ndjson", ".geojson", ".har", ".log", ".dat", ".dump", ".snap", ".golden", ".po", ".pot",
    ".xlf", ".xliff", ".svg", ".eps", ".ps", ".afm", ".png", ".jpg", ".gif", ".mo",
];
const KEY_ENDINGS: &[&str] =
    &[".env", ".pem", ".key", ".tfstate", ".netrc", "id_rsa", "id_ecdsa", "id_ed25519"];
/// Nobody writes a larger file of settings or markup by hand.
const MAX_SETTINGS_BYTES: usize = 128 << 10;
const MARKS: [&str; 3] = ["linguist-vendored", "linguist-generated", "binary"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Out,
    /// Unless its content shows it to be generated.
    In,
    /// `.gitattributes` says that it is not generated, whatever it looks like.
    Vouched,
}

pub(super) struct Exclusions {
    attributes: Attributes,
    patterns: PathPatterns,
}

impl Exclusions {
    /// `files` lists a whole tree.
    pub(super) fn of(reader: &Reader, files: &[Change], settings: &CodeSettings) -> Self {
        Self { attributes: Attributes::of(reader, files), patterns: PathPatterns::new(&settings.exclude) }
    }

    pub(super) fn judge(&self, path: &RepoPath) -> Verdict {
        let (language, name) =
            (Language::of(path.file_name()), String::from_utf8_lossy(path.file_name()).to_lowercase());
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let holds_secrets = ends_in(KEY_ENDINGS)
            || (name.starts_with(".env.") && !ends_in(&["example", "sample", "template"]));
        if holds_secrets || paths::is_own(path) || self.patterns.matches(path, false) {
            return Verdict::Out;
        }
        let [vendored, generated, binary] = self.attributes.flags(path, MARKS);
        let is_in = |folder: &&str| path.parent().parts().any(|part| part == folder.as_bytes());
        // Bundlers write to `dist`. In other languages it is a module like any other.
        let may_be_bundled = language.ecosystem == Ecosystem::Node || !language.is_code();
        let looks_vendored = || VENDORED_FOLDERS.iter().any(is_in) || (may_be_bundled && is_in(&"dist"));
        let looks_generated =
            || ends_in(GENERATED_ENDINGS) || ends_in(DATA_ENDINGS) || paths::is_lock_file(path);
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

/// Whether a file's content lets it in.
pub(super) fn admits(path: &RepoPath, source: &Source, verdict: Verdict, settings: &CodeSettings) -> bool {
    let (text, language) = (source.bytes(), source.language());
    let is_written =
        is_prose(path, source) || language.is_code() || Language::unparsed_name(path.file_name()).is_some();
    let is_dump = text.len() > MAX_SETTINGS_BYTES && (!is_written || path.file_name().ends_with(b".txt"));
    let has_text = !is_binary(text) && (!text.is_empty() || !language.is_packed());
    has_text && (verdict == Verdict::Vouched || !(is_dump || is_built(path, source, settings)))
}

fn is_prose(path: &RepoPath, source: &Source) -> bool {
    source.language().is_document() || paths::is_prose(path)
}

/// Whether a file's content shows that a program wrote it. Prose may have long lines; anything else that has is minified.
pub(crate) fn is_built(path: &RepoPath, source: &Source, settings: &CodeSettings) -> bool {
    const HEADER_LINES: u32 = 10;
    let lengths = (0..source.line_count()).map(|line| source.line(line).trim_ascii_end().len());
    let is_minified = lengths.filter(|&length| length > settings.max_line_length as usize).sum::<usize>() * 2
        > source.bytes().len();
    let says_generated = |line: u32| {
        let line = String::from_utf8_lossy(source.line(line)).trim().to_lowercase();
        line.starts_with(['/', '#', '*', '-', '<', '"'])
            && (line.contains("@generated")
                || line.contains("<auto-generated")
                || (line.contains("generated")
                    && ["do not edit", "do not modify", "don't edit"].iter().any(|plea| line.contains(plea))))
    };
    (is_minified && !is_prose(path, source)) || (0..HEADER_LINES).any(says_generated)
}
