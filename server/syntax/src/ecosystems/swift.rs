//! Swift.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::SLASHES_WITHOUT_SEMICOLONS;
use crate::facts::imports::dotted_names;
use crate::manifests::Manifest;
use crate::project::{Project, ProjectFile};
use crate::visibility::is_imported_or_in_package;
use crate::{Ecosystem, Language};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Swift",
        Ecosystem::Swift,
        &["swift"],
        &SLASHES_WITHOUT_SEMICOLONS,
        || tree_sitter_swift::LANGUAGE.into(),
        DEFINITIONS,
    )],
    manifests: &[Manifest::named("Package.swift", "Swift packages")],
    imports: dotted_names,
    imported_package,
    sees: is_imported_or_in_package,
    ..Rules::USUAL
};

const DEFINITIONS: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("protocol_function_declaration", Defines(Function)),
    ("init_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("protocol_declaration", Defines(Type)),
    ("typealias_declaration", Defines(Type)),
    ("property_declaration", Defines(Constant)),
];

fn imported_package(project: &Project, from: &ProjectFile, written: &str) -> Vec<usize> {
    let inside = format!("Sources/{written}/");
    project.members(from, project.folders().filter(|folder| format!("{folder}/").contains(&inside)))
}
