//! PHP.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, SLASHES};
use crate::facts::Word;
use crate::facts::imports::{expand, path_on_line, to_semicolon};
use crate::manifests::{Manifest, listed_in};
use crate::project::{Project, ProjectFile};
use crate::visibility::is_imported_or_in_package;
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "PHP",
        Ecosystem::Php,
        &["php"],
        &DIALECT,
        || tree_sitter_php::LANGUAGE_PHP.into(),
        DEFINITIONS,
    )
    .with_statements_in("<?php\n", "\n")],
    manifests: &[Manifest::read("composer.json", "PHP (Composer)", |text| {
        listed_in(serde_json::from_str(text).ok(), &["/require"])
    })],
    imports,
    imported_file,
    sees: is_imported_or_in_package,
    // It is code only after its opening tag.
    has_separable_items: false,
    ..Rules::USUAL
};

const DIALECT: Dialect =
    Dialect { line_comments: &["//", "# "], quotes_are_style: true, interpolation: &["$", "\\n"], ..SLASHES };

const DEFINITIONS: &[Definition] = &[
    ("function_definition", Defines(Function)),
    ("method_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("interface_declaration", Defines(Type)),
    ("trait_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("const_element", Defines(Constant)),
];

fn imports(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = Vec::new();
    for word in words {
        if word.opens_line(&["use"]) {
            expand(
                "",
                to_semicolon(source, word).replace('\\', ".").trim_start_matches("function "),
                &mut found,
            );
        } else if word.is_bare(&["require", "require_once", "include", "include_once"]) {
            found.extend(path_on_line(word.after, ".php"));
        }
    }
    found
}

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    if written.ends_with(".php") {
        return project.by_path(from, written);
    }
    // Composer maps the first parts of a namespace to any folder.
    let path = written.replace('.', "/");
    std::iter::successors(Some(&*path), |path| Some(path.split_once('/')?.1)).take(3).find_map(|tail| {
        project.anywhere(from, tail, &[".php"], |root| tail.contains('/') || root.matches('/').count() <= 1)
    })
}
