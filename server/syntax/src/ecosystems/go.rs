//! Go.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, SLASHES};
use crate::facts::imports::text;
use crate::facts::{Word, supertypes};
use crate::manifests::{Manifest, Packages, ReadFile, value_after};
use crate::project::{Project, ProjectFile, file_name, joined};
use crate::visibility::{NameUse, is_unusual_member_nearby};
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Go",
        Ecosystem::Go,
        &["go"],
        &DIALECT,
        || tree_sitter_go::LANGUAGE.into(),
        DEFINITIONS,
    )
    .with_statements_in("package p\nfunc f() {\n", "\n}")],
    manifests: &[Manifest::read("go.mod", "Go modules", required_modules)],
    read_packages,
    imports,
    imported_package,
    forbids_unused_imports: true,
    has_facades: false,
    supertypes: embedded_types,
    sees,
    is_unmistakable: is_unusual_member_nearby,
    is_binding: is_parameter,
    built_ins: &["any", "clear", "comparable", "max", "min"],
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect { long_quotes: &["`"], semicolons_are_style: true, ..SLASHES };

const DEFINITIONS: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("method_declaration", Defines(Function)),
    ("type_spec", Defines(Type)),
    ("type_alias", Defines(Type)),
    ("const_spec", Defines(Constant)),
    ("var_spec", Defines(Constant)),
];

fn required_modules(text: &str) -> Vec<String> {
    let direct = text
        .lines()
        .filter(|line| line.trim().contains(" v") && !line.contains("//") && !line.contains("=>"));
    direct.map(|line| line.trim().trim_start_matches("require ").to_owned()).collect()
}

fn read_packages(path: &str, read: ReadFile, packages: &mut Packages) {
    if file_name(path) == "go.mod"
        && let Some(name) = read(path).and_then(|text| value_after(&text, "module "))
    {
        packages.add(Ecosystem::Go, name, path);
    }
}

fn imports(_: &Source, words: &[Word]) -> Vec<String> {
    let mut found = Vec::new();
    for word in words.iter().filter(|word| word.opens_line(&["import"])) {
        let closer = if word.after.trim_ascii_start().starts_with(b"(") { b')' } else { b'\n' };
        let group = text(word.after.split(|&byte| byte == closer).next().unwrap_or_default());
        found.extend(
            group.lines().filter_map(|line| Some(line.split("//").next()?.split('"').nth(1)?.to_owned())),
        );
    }
    found
}

/// Of nested modules, the innermost has the package.
fn imported_package(project: &Project, from: &ProjectFile, written: &str) -> Vec<usize> {
    let inside = project.packages.named(Ecosystem::Go).filter_map(|(module, folder)| {
        let rest = written.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some((rest.len(), joined(folder, rest)?))
    });
    let Some((_, folder)) = inside.min_by_key(|(rest, _)| *rest) else { return Vec::new() };
    let mut files = project.members(from, [&*folder]);
    files.retain(|&at| !project.files[at].path.ends_with("_test.go"));
    files
}

/// An embedded type stands alone on its line.
fn embedded_types(source: &Source, words: &[Word]) -> Vec<String> {
    let is_embedded = |word: &&Word| {
        word.after.starts_with(b"\n")
            && !word.lead().iter().any(u8::is_ascii_whitespace)
            && (word.lead().is_empty() || !word.before.ends_with(b" "))
    };
    supertypes::types(source, words).flat_map(|(_, body)| body).filter(is_embedded).map(Word::name).collect()
}

/// A type follows it.
fn is_parameter(word: &Word) -> bool {
    let [b' ', first, second, ..] = word.after else { return false };
    matches!(word.lead(), [.., b'(' | b','])
        && (first.is_ascii_alphabetic() || (b"*[".contains(first) && *second != b' '))
}

fn sees(name: &NameUse) -> bool {
    if name.is_in_same_folder {
        name.mention.is_bare || name.definition.is_member
    } else {
        name.is_imported && name.definition.name.starts_with(char::is_uppercase)
    }
}
