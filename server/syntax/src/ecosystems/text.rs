//! Documents, settings, and the languages that we compare by tokens but do not parse.

use super::Rules;
use crate::dialect::{
    Dialect, Family, HASHES, MARKUP, PROSE, SLASHES, SLASHES_AND_TEXT_BLOCKS, SLASHES_WITHOUT_SEMICOLONS,
};
use crate::language::Structure::{Flat, Markdown, Packed, ReStructuredText};
use crate::manifests::Manifest;
use crate::project::{Project, ProjectFile};
use crate::{Language, Role};

pub(super) static RULES: Rules = Rules {
    languages: LANGUAGES,
    manifests: &[Manifest::named("Makefile", "Make"), Manifest::named("Dockerfile", "Docker")],
    imported_file: named_in_prose,
    ..Rules::USUAL
};

#[rustfmt::skip]
const LANGUAGES: &[Language] = &[
    Language::text("Markdown", &["md", "markdown", "mdx", "mdc"], &PROSE, Markdown),
    Language::text("reStructuredText", &["rst"], &PROSE, ReStructuredText),
    Language::text("Packed document", &["pdf", "docx"], &PROSE, Packed),
    Language::text("YAML", &["yml", "yaml"], &YAML, Flat),
    Language::text("TOML", &["toml"], &TOML, Flat),
    Language::text("JSON", &["json", "jsonc", "json5"], &SLASHES_AND_TEXT_BLOCKS, Flat),
    Language::text("CSS", &["css", "scss", "less"], &CSS, Flat),
    Language::text("Markup", &["html", "htm", "xml", "svg", "csproj"], &MARKUP, Flat),
    Language::text("Script", &["makefile", "mk", "dockerfile", "cmake", "cfg", "conf", "ini", "pl", "r", "nix", "ps1"], &HASHES, Flat),
    Language::text("Indented", &["coffee", "elm", "fs", "fsi", "fsx", "gd", "haml", "hs", "mojo", "nim", "nims", "pug", "purs", "sass", "slim", "styl"], &INDENTED, Flat),
    Language::text("Braced", &[ "groovy", "gradle", "proto", "m", "mm"], &SLASHES_WITHOUT_SEMICOLONS, Flat),
];

/// Programming languages whose files are searched as text, so that answers can say what they do not see.
#[rustfmt::skip]
pub(crate) const UNPARSED: &[(&str, &[&str])] = &[
    ("Ada", &["adb", "ads"]), ("Assembly", &["asm", "s"]), ("Clojure", &["clj", "cljc", "cljs"]),
    ("COBOL", &["cbl", "cob"]), ("CoffeeScript", &["coffee"]), ("Crystal", &["cr"]), ("CUDA", &["cu", "cuh"]),
    ("Cython", &["pxd", "pyx"]), ("D", &["d"]), ("Elm", &["elm"]), ("Erlang", &["erl", "hrl"]),
    ("F#", &["fs", "fsi", "fsx"]), ("Fortran", &["f", "f03", "f90", "f95"]), ("GDScript", &["gd"]),
    ("Gleam", &["gleam"]), ("Groovy", &["groovy"]), ("Haskell", &["hs", "lhs"]), ("Haxe", &["hx"]),
    ("Julia", &["jl"]), ("Lisp", &["el", "lisp", "rkt", "scm"]), ("Mojo", &["mojo"]), ("Nim", &["nim", "nims"]),
    ("Nix", &["nix"]), ("Objective-C or MATLAB", &["m", "mm"]), ("OCaml", &["ml", "mli"]), ("Odin", &["odin"]),
    ("Pascal", &["pas"]), ("Perl", &["perl", "pl", "pm"]), ("PowerShell", &["ps1", "psm1"]),
    ("PureScript", &["purs"]), ("R", &["r"]), ("Solidity", &["sol"]), ("Tcl", &["tcl"]),
    ("Verilog", &["sv", "v"]), ("VHDL", &["vhd", "vhdl"]), ("Vim script", &["vim"]), ("Visual Basic", &["vb"]),
];

/// For a file that no language claims.
pub(crate) static UNKNOWN: Language = Language::text("Text", &[], &PROSE, Flat);

const INDENTED: Dialect = Dialect { has_offside_rule: true, ..PROSE };
const CSS: Dialect = Dialect { line_comments: &[], quotes_are_style: true, ..SLASHES };
const TOML: Dialect = Dialect { long_quotes: &["\"\"\"", "'''"], ..HASHES };
const YAML: Dialect = Dialect { family: Family::Yaml, ..HASHES };

/// A bare file name counts only if one file has it.
fn named_in_prose(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    let only_one = || match project.ending_in(written).collect::<Vec<_>>()[..] {
        [(at, _)] if written.contains('/') || project.files[at].role == Role::Source => Some(at),
        _ => None,
    };
    project.at(written, &[""]).or_else(|| project.beside(from, written, &[""])).or_else(only_one)
}
