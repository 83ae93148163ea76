//! Dart.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, SLASHES};
use crate::facts::imports::literals_after;
use crate::manifests::{Manifest, Packages, ReadFile, value_after};
use crate::project::{Project, ProjectFile, file_name};
use crate::visibility::is_unusual_member_nearby;
use crate::{Ecosystem, Language};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Dart",
        Ecosystem::Dart,
        &["dart"],
        &DIALECT,
        || tree_sitter_dart::LANGUAGE.into(),
        DEFINITIONS,
    )
    .with_statements_in("void f() {\n", "\n}")],
    manifests: &[Manifest::read("pubspec.yaml", "Dart (pub)", dependencies)],
    read_packages,
    imports: |_, words| literals_after(words, |word| word.opens_line(&["import", "export", "part"])),
    imported_file,
    is_unmistakable: is_unusual_member_nearby,
    expando: '$',
    ..Rules::USUAL
};

const DIALECT: Dialect =
    Dialect { long_quotes: &["\"\"\"", "'''"], quotes_are_style: true, joins_strings: true, ..SLASHES };

const DEFINITIONS: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("getter_declaration", Defines(Function)),
    ("setter_declaration", Defines(Function)),
    ("method_declaration", Defines(Function)),
    ("declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("mixin_declaration", Defines(Type)),
    ("extension_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("type_alias", Defines(Type)),
    ("static_final_declaration", Defines(Constant)),
];

fn dependencies(text: &str) -> Vec<String> {
    let below = text.lines().skip_while(|line| *line != "dependencies:").skip(1);
    let section = below.take_while(|line| !line.starts_with(char::is_alphabetic));
    section.filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

fn read_packages(path: &str, read: ReadFile, packages: &mut Packages) {
    if file_name(path) == "pubspec.yaml"
        && let Some(name) = read(path).and_then(|text| value_after(&text, "name:"))
    {
        packages.add(Ecosystem::Dart, name, path);
    }
}

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    let Some((name, path)) = written.strip_prefix("package:").and_then(|rest| rest.split_once('/')) else {
        return project.beside(from, written, &[""]);
    };
    project.at(&format!("{}/lib/{path}", project.packages.folder_of(Ecosystem::Dart, name)?), &[""])
}
