//! Java, Kotlin and Scala.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, PROSE, SLASHES_AND_TEXT_BLOCKS, SLASHES_WITHOUT_SEMICOLONS};
use crate::facts::Word;
use crate::facts::imports::{dotted_names, expand, statement};
use crate::manifests::Manifest;
use crate::project::{Project, ProjectFile, leading_paths};
use crate::visibility::{NameUse, is_imported_or_in_package, is_unusual_member_nearby};
use crate::{Ecosystem, Language, Source};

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
        Language::code(
            "Scala",
            Ecosystem::Jvm,
            &["scala"],
            &SCALA,
            || tree_sitter_scala::LANGUAGE.into(),
            SCALA_DEFINITIONS,
        ),
        Language::code(
            "Scala script",
            Ecosystem::Jvm,
            &["sc", "sbt", "mill"],
            &SCALA,
            || tree_sitter_scala::LANGUAGE.into(),
            SCALA_DEFINITIONS,
        )
        .formerly(&PROSE),
    ],
    manifests: &[
        Manifest::named("build.mill", "Scala (Mill)"),
        Manifest::named("build.sbt", "Scala (sbt)"),
        Manifest::read("pom.xml", "Java (Maven)", maven_dependencies),
        Manifest::read("build.gradle", "Gradle", gradle_dependencies),
        Manifest::read("build.gradle.kts", "Gradle", gradle_dependencies),
    ],
    imports,
    imported_file,
    imported_package,
    sees: is_imported_or_in_package,
    is_unmistakable: |name| {
        is_unusual_member_nearby(&NameUse { is_near: name.is_near || name.is_in_same_folder, ..*name })
    },
    marks_overrides: true,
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

const SCALA: Dialect = Dialect { has_offside_rule: true, ..SLASHES_WITHOUT_SEMICOLONS };

const SCALA_DEFINITIONS: &[Definition] = &[
    ("function_definition", Defines(Function)),
    ("function_declaration", Defines(Function)),
    ("class_definition", Defines(Type)),
    ("object_definition", Defines(Type)),
    ("trait_definition", Defines(Type)),
    ("enum_definition", Defines(Type)),
    ("type_definition", Defines(Type)),
    ("val_definition", Defines(Constant)),
];

fn imports(source: &Source, words: &[Word]) -> Vec<String> {
    if !source.language().name.starts_with("Scala") {
        return dotted_names(source, words);
    }
    let mut found = Vec::new();
    for word in words.iter().filter(|word| word.opens_line(&["import"])) {
        let list = statement(source, word, |token| token.line != word.line);
        expand("", &list.replace("=>", " "), &mut found);
    }
    found
}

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
        .find_map(|path| project.anywhere(from, path, &[".java", ".kt", ".scala"], |_| true))
}

/// A Kotlin or Scala file need not be named for what it holds.
fn imported_package(project: &Project, from: &ProjectFile, written: &str) -> Vec<usize> {
    project.in_namespace(from, written.rsplit_once('.').map_or(written, |(package, _)| package))
}
