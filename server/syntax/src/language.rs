//! Which language a file is in. The languages themselves are listed in `ecosystems`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Ecosystem;
use crate::definitions::Definition;
use crate::dialect::Dialect;
use crate::ecosystems::{self, UNKNOWN, UNPARSED};
use crate::embedded::Embedding;

pub struct Language {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    /// Extensions, or whole names of files that have none.
    endings: &'static [&'static str],
    pub(crate) dialect: &'static Dialect,
    pub(crate) structure: Structure,
    /// What must stand before and after a statement for it to parse as one.
    pub(crate) around_statements: (&'static str, &'static str),
    /// Where the code is, in a file that holds other things too.
    pub(crate) embedding: Option<Embedding>,
    /// How it was lexed before Postil parsed it. Fingerprints that were stored then still count.
    pub(crate) former_dialect: Option<&'static Dialect>,
}

/// Where a file's symbols come from.
#[derive(Clone, Copy)]
pub(crate) enum Structure {
    Grammar(fn() -> tree_sitter::Language, &'static [Definition]),
    Markdown,
    ReStructuredText,
    /// It unpacks to Markdown.
    Packed,
    Flat,
}

fn all() -> impl Iterator<Item = &'static Language> {
    ecosystems::ALL.iter().flat_map(|rules| rules.languages)
}

impl Language {
    pub(crate) const fn text(
        name: &'static str,
        endings: &'static [&'static str],
        dialect: &'static Dialect,
        structure: Structure,
    ) -> Self {
        Self {
            name,
            ecosystem: Ecosystem::None,
            endings,
            dialect,
            structure,
            around_statements: ("", "\n"),
            embedding: None,
            former_dialect: None,
        }
    }

    pub(crate) const fn code(
        name: &'static str,
        ecosystem: Ecosystem,
        endings: &'static [&'static str],
        dialect: &'static Dialect,
        grammar: fn() -> tree_sitter::Language,
        definitions: &'static [Definition],
    ) -> Self {
        Self { ecosystem, ..Self::text(name, endings, dialect, Structure::Grammar(grammar, definitions)) }
    }

    pub(crate) const fn with_statements_in(self, before: &'static str, after: &'static str) -> Self {
        Self { around_statements: (before, after), ..self }
    }

    pub(crate) const fn embedded(self, embedding: Embedding) -> Self {
        Self { embedding: Some(embedding), ..self }
    }

    pub(crate) const fn formerly(self, dialect: &'static Dialect) -> Self {
        Self { former_dialect: Some(dialect), ..self }
    }

    /// The language of a file by its name. Anything unknown is plain text.
    pub fn of(file_name: &[u8]) -> &'static Self {
        let ending = file_name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        // Every path of a project is asked about, several times for each answer.
        static BY_ENDING: LazyLock<FxHashMap<&[u8], &Language>> = LazyLock::new(|| {
            all()
                .flat_map(|language| language.endings.iter().map(move |ending| (ending.as_bytes(), language)))
                .collect()
        });
        BY_ENDING.get(&*ending.to_ascii_lowercase()).copied().unwrap_or(&UNKNOWN)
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

    /// The name of the programming language that a file is in, if we know of it but do not parse it.
    pub fn unparsed_name(file_name: &[u8]) -> Option<&'static str> {
        let ending = std::str::from_utf8(file_name).ok()?.rsplit_once('.')?.1.to_ascii_lowercase();
        UNPARSED.iter().find(|(_, endings)| endings.contains(&ending.as_str())).map(|(name, _)| *name)
    }

    /// By its name or one of its extensions.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::parsed()
            .find(|language| language.name.eq_ignore_ascii_case(name) || language.endings.contains(&name))
    }

    pub fn parsed() -> impl Iterator<Item = &'static Self> {
        all().filter(|language| language.is_code())
    }

    /// A programming language that we parse.
    pub fn is_code(&self) -> bool {
        matches!(self.structure, Structure::Grammar(..))
    }

    /// A document whose bytes give text only through [`crate::unpack_text`].
    pub fn is_packed(&self) -> bool {
        matches!(self.structure, Structure::Packed)
    }

    /// Settings and data, as opposed to a program or prose.
    pub fn is_data(&self) -> bool {
        matches!(self.name, "JSON" | "TOML" | "YAML")
    }

    pub fn is_document(&self) -> bool {
        matches!(self.structure, Structure::Markdown | Structure::ReStructuredText | Structure::Packed)
    }
}
