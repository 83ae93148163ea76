//! Ruby.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Module, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, HASHES};
use crate::facts::Word;
use crate::facts::imports::literals_after;
use crate::facts::supertypes::{self, count};
use crate::manifests::{Manifest, each_after};
use crate::project::{Project, ProjectFile};
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Ruby",
        Ecosystem::Ruby,
        &["rb", "rake", "gemspec", "rakefile"],
        &DIALECT,
        || tree_sitter_ruby::LANGUAGE.into(),
        DEFINITIONS,
    )],
    manifests: &[Manifest::read("Gemfile", "Ruby (Bundler)", |text| each_after(text, "\ngem "))],
    imports,
    imported_file,
    supertypes: |source, words| supertypes::listed(source, words, is_superclass),
    has_marked_names: true,
    is_bare_call,
    is_binding,
    has_mixins: true,
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect { interpolation: &["#{", "\\n"], semicolons_are_style: true, ..HASHES };

const DEFINITIONS: &[Definition] = &[
    ("method", Defines(Function)),
    ("singleton_method", Defines(Function)),
    ("class", Defines(Type)),
    ("module", Defines(Module)),
    ("assignment", Defines(Constant)),
];

fn imports(_: &Source, words: &[Word]) -> Vec<String> {
    let mut found = literals_after(words, |word| word.is_bare(&["require", "load"]));
    let relative = literals_after(words, |word| word.is_bare(&["require_relative"]));
    found.extend(relative.iter().map(|path| format!("./{path}")));
    found
}

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    if written.starts_with('.') {
        return project.beside(from, written, &[".rb", ""]);
    }
    let is_load_path = |root: &str| {
        root.is_empty() || ["lib/", "app/", "spec/", "test/"].iter().any(|name| root.ends_with(name))
    };
    project.anywhere(from, written, &[".rb", ""], is_load_path)
}

/// On something, with a block, or with a symbol or a string.
fn is_bare_call(word: &Word) -> bool {
    word.before.ends_with(b".")
        || word.after.starts_with(b" do")
        || matches!(word.after, [b' ', b'"' | b'\'', ..] | [b' ', b':', b'a'..=b'z', ..])
}

/// Each of these makes a method of a symbol.
fn is_binding(word: &Word) -> bool {
    let declares = |start: &&str| word.lead().starts_with(start.as_bytes());
    word.before.ends_with(b":") && ["attr_", "let(", "let!(", "subject("].iter().any(declares)
}

fn is_superclass(between: &[u8]) -> bool {
    count(between, b'<') == 1 && count(between, b'\n') == 0
}
