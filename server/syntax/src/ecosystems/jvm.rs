//! Java and Kotlin.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{SLASHES_AND_TEXT_BLOCKS, SLASHES_WITHOUT_SEMICOLONS};
use crate::facts::imports::dotted_names;
use crate::manifests::Manifest;
use crate::project::{Project, ProjectFile, leading_paths};
use crate::visibility::{NameUse, is_imported_or_in_package, is_unusual_member_nearby};
use crate::{Ecosystem, Language};

pub(super) static RULES: Rules = Rules {
    languages: &[
        Language::code(
            "Java",
            Ecosystem::Jvm,
            &["java"],
            &SLASHES_AND_TEXT_BLOCKS,
            || tree_sitter_java::LANGUAGE.into(),
            JAVA_DEFINITIONS,
        )
        .with_statements_in("class C { void f() {\n", "\n} }"),
        Language::code(
            "Kotlin",
            Ecosystem::Jvm,
            &["kt", "kts"],
            &SLASHES_WITHOUT_SEMICOLONS,
            || tree_sitter_kotlin_ng::LANGUAGE.into(),
            KOTLIN_DEFINITIONS,
        ),
    ],
    manifests: &[
        Manifest::read("pom.xml", "Java (Maven)", maven_dependencies),
        Manifest::read("build.gradle", "Gradle", gradle_dependencies),
        Manifest::read("build.gradle.kts", "Gradle", gradle_dependencies),
    ],
    imports: dotted_names,
    imported_file,
    imported_package,
    sees: is_imported_or_in_package,
    is_unmistakable: |name| {
        is_unusual_member_nearby(&NameUse { is_near: name.is_near || name.is_in_same_folder, ..*name })
    },
    ..Rules::USUAL
};

/// The grammar of C# has the same names for its nodes.
pub(super) const JAVA_DEFINITIONS: &[Definition] = &[
    ("method_declaration", Defines(Function)),
    ("constructor_declaration", Defines(Function)),
    ("property_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("interface_declaration", Defines(Type)),
    ("struct_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("record_declaration", Defines(Type)),
    ("delegate_declaration", Defines(Type)),
    ("annotation_type_declaration", Defines(Type)),
    ("field_declaration", Defines(Constant)),
];

const KOTLIN_DEFINITIONS: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("object_declaration", Defines(Type)),
    ("type_alias", Defines(Type)),
    ("property_declaration", Defines(Constant)),
];

fn maven_dependencies(text: &str) -> Vec<String> {
    let blocks = text.split("<dependency>").skip(1);
    blocks.filter_map(|block| Some(block.split_once("<artifactId>")?.1.to_owned())).collect()
}

fn gradle_dependencies(text: &str) -> Vec<String> {
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("implementation") || line.starts_with("api"));
    lines.filter_map(|line| line.split(':').nth(1)).map(str::to_owned).collect()
}

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    leading_paths(&written.replace('.', "/"))
        .take(3)
        .filter(|path| path.contains('/'))
        .find_map(|path| project.anywhere(from, path, &[".java", ".kt"], |_| true))
}

/// A Kotlin file need not be named for what it holds.
fn imported_package(project: &Project, from: &ProjectFile, written: &str) -> Vec<usize> {
    project.in_namespace(from, written.rsplit_once('.').map_or(written, |(package, _)| package))
}
