//! The table of languages. Supporting another is one row here and its list in `definitions`.

use crate::definitions::{self as defs, Definition};
use crate::dialect::{self, Dialect};

pub struct Language {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    /// Extensions, or whole names of files that have none.
    endings: &'static [&'static str],
    pub(crate) dialect: &'static Dialect,
    pub(crate) structure: Structure,
}

/// Languages whose files import one another and share their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ecosystem {
    Rust,
    Python,
    Node,
    Go,
    Jvm,
    C,
    DotNet,
    Ruby,
    Php,
    Swift,
    Dart,
    Shell,
    Sql,
    None,
}

#[derive(Clone, Copy)]
pub(crate) enum Structure {
    Grammar(fn() -> tree_sitter::Language, &'static [Definition]),
    Headings,
    Flat,
}

macro_rules! code {
    ($name:literal, $ecosystem:ident, $endings:expr, $dialect:ident, $grammar:expr, $definitions:ident) => {
        Language {
            name: $name,
            ecosystem: Ecosystem::$ecosystem,
            endings: &$endings,
            dialect: &dialect::$dialect,
            structure: Structure::Grammar(|| $grammar.into(), defs::$definitions),
        }
    };
}

macro_rules! text {
    ($name:literal, $endings:expr, $dialect:ident, $structure:ident) => {
        Language {
            name: $name,
            ecosystem: Ecosystem::None,
            endings: &$endings,
            dialect: &dialect::$dialect,
            structure: Structure::$structure,
        }
    };
}

#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    code!("Rust", Rust, ["rs"], RUST, tree_sitter_rust::LANGUAGE, RUST),
    code!("Python", Python, ["py", "pyi", "pyw"], PYTHON, tree_sitter_python::LANGUAGE, PYTHON),
    code!("TypeScript", Node, ["ts", "mts", "cts"], JAVASCRIPT, tree_sitter_typescript::LANGUAGE_TYPESCRIPT, JAVASCRIPT),
    code!("TSX", Node, ["tsx"], JAVASCRIPT, tree_sitter_typescript::LANGUAGE_TSX, JAVASCRIPT),
    code!("JavaScript", Node, ["js", "jsx", "mjs", "cjs"], JAVASCRIPT, tree_sitter_javascript::LANGUAGE, JAVASCRIPT),
    code!("Go", Go, ["go"], GO, tree_sitter_go::LANGUAGE, GO),
    code!("Java", Jvm, ["java"], JAVA, tree_sitter_java::LANGUAGE, JAVA),
    code!("C", C, ["c"], C, tree_sitter_c::LANGUAGE, C),
    // A `.h` file may be either language, and the C++ grammar reads both.
    code!("C/C++ header", C, ["h"], C, tree_sitter_cpp::LANGUAGE, C),
    code!("C++", C, ["cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp"], C, tree_sitter_cpp::LANGUAGE, C),
    code!("C#", DotNet, ["cs"], JAVA, tree_sitter_c_sharp::LANGUAGE, JAVA),
    code!("Ruby", Ruby, ["rb", "rake", "gemspec", "rakefile"], RUBY, tree_sitter_ruby::LANGUAGE, RUBY),
    code!("PHP", Php, ["php"], PHP, tree_sitter_php::LANGUAGE_PHP, PHP),
    code!("Kotlin", Jvm, ["kt", "kts"], KOTLIN, tree_sitter_kotlin_ng::LANGUAGE, KOTLIN),
    code!("Swift", Swift, ["swift"], KOTLIN, tree_sitter_swift::LANGUAGE, SWIFT),
    code!("Dart", Dart, ["dart"], DART, tree_sitter_dart::LANGUAGE, DART),
    code!("Bash", Shell, ["sh", "bash", "zsh"], SHELL, tree_sitter_bash::LANGUAGE, BASH),
    code!("SQL", Sql, ["sql"], SQL, tree_sitter_sequel::LANGUAGE, SQL),
    text!("Markdown", ["md", "markdown", "mdx", "mdc"], PROSE, Headings),
    text!("reStructuredText", ["rst"], PROSE, Headings),
    text!("Packed document", ["pdf", "docx"], PROSE, Headings),
    text!("YAML", ["yml", "yaml"], YAML, Flat),
    text!("TOML", ["toml"], TOML, Flat),
    text!("JSON", ["json", "jsonc", "json5"], JAVA, Flat),
    text!("CSS", ["css", "scss", "less"], CSS, Flat),
    text!("Markup", ["html", "htm", "xml", "svg", "vue", "svelte", "csproj"], MARKUP, Flat),
    text!("Script", ["makefile", "mk", "dockerfile", "cmake", "cfg", "conf", "ini", "pl", "r", "ex", "exs", "tf", "nix", "ps1"], HASHES, Flat),
    text!("Braced", ["scala", "groovy", "gradle", "proto", "zig", "m", "mm"], KOTLIN, Flat),
];

static TEXT: Language = text!("Text", [], PROSE, Flat);

impl Language {
    /// The language of a file by its name. Anything unknown is plain text.
    pub fn of(file_name: &[u8]) -> &'static Self {
        let ending = file_name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        let has_ending =
            |language: &&Self| language.endings.iter().any(|e| e.as_bytes().eq_ignore_ascii_case(ending));
        LANGUAGES.iter().find(has_ending).unwrap_or(&TEXT)
    }

    /// As [`Self::of`], but a script with no extension is known by its `#!` line.
    pub fn detect(file_name: &[u8], text: &[u8]) -> &'static Self {
        let Some(line) = text.strip_prefix(b"#!").filter(|_| !file_name.contains(&b'.')) else {
            return Self::of(file_name);
        };
        let line = line.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let interpreters = [("python", "py"), ("node", "js"), ("ruby", "rb"), ("sh", "sh")];
        let named =
            interpreters.iter().find(|(name, _)| memchr::memmem::find(line, name.as_bytes()).is_some());
        Self::of(named.map_or(file_name, |(_, ending)| ending.as_bytes()))
    }

    /// By its name or one of its extensions.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::parsed()
            .find(|language| language.name.eq_ignore_ascii_case(name) || language.endings.contains(&name))
    }

    pub fn parsed() -> impl Iterator<Item = &'static Self> {
        LANGUAGES.iter().filter(|language| language.is_code())
    }

    /// A programming language that we parse.
    pub fn is_code(&self) -> bool {
        matches!(self.structure, Structure::Grammar(..))
    }

    /// A document whose bytes give text only through [`crate::unpack_text`].
    pub fn is_packed(&self) -> bool {
        self.name == "Packed document"
    }

    pub fn is_document(&self) -> bool {
        matches!(self.structure, Structure::Headings)
    }
}
