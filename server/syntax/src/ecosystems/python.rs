//! Python.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, Family, HASHES, PROSE};
use crate::embedded::Embedding;
use crate::facts::Word;
use crate::facts::imports::{expand, statement};
use crate::facts::supertypes::{self, count};
use crate::manifests::{Manifest, listed_in};
use crate::project::{Project, ProjectFile, joined, leading_paths};
use crate::visibility::is_unusual_member_nearby;
use crate::{Ecosystem, Language, Source};

#[rustfmt::skip]
const BUILT_INS: &[&str] = &[
    "BaseExceptionGroup", "BrokenPipeError", "ConnectionError", "ConnectionResetError", "ExceptionGroup",
    "FileExistsError", "FileNotFoundError", "ModuleNotFoundError", "PermissionError", "RecursionError",
    "ResourceWarning", "TimeoutError", "aiter", "anext", "bytes", "callable", "chr", "filter", "input", "int",
    "map", "next", "open", "range", "str", "zip",
];

pub(super) static RULES: Rules = Rules {
    languages: &[
        Language::code(
            "Python",
            Ecosystem::Python,
            &["py", "pyi", "pyw"],
            &DIALECT,
            || tree_sitter_python::LANGUAGE.into(),
            DEFINITIONS,
        ),
        // Its cells are parsed in their kernel's language, which is nearly always this one.
        Language::code(
            "Jupyter",
            Ecosystem::Python,
            &["ipynb"],
            &PROSE,
            || tree_sitter_python::LANGUAGE.into(),
            DEFINITIONS,
        )
        .embedded(Embedding::Cells),
    ],
    manifests: &[
        Manifest::read("pyproject.toml", "Python", |text| {
            listed_in(toml::from_str(text).ok(), &["/project/dependencies", "/tool/poetry/dependencies"])
        }),
        Manifest::read("requirements.txt", "Python", |text| {
            text.lines()
                .map(str::trim)
                .filter(|line| line.starts_with(char::is_alphabetic))
                .map(str::to_owned)
                .collect()
        }),
        Manifest::named("setup.py", "Python"),
    ],
    imports,
    imported_file,
    supertypes: |source, words| supertypes::listed(source, words, is_among_bases),
    global_keyword: Some("global"),
    is_unmistakable: is_unusual_member_nearby,
    // pytest's fixtures.
    lends_names: |home, user| home.strip_suffix("conftest.py").is_some_and(|folder| user.starts_with(folder)),
    built_ins: BUILT_INS,
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect {
    family: Family::Python,
    long_quotes: &["\"\"\"", "'''"],
    semicolons_are_style: true,
    joins_strings: true,
    ..HASHES
};

const DEFINITIONS: &[Definition] = &[
    ("function_definition", Defines(Function)),
    ("class_definition", Defines(Type)),
    ("assignment", Defines(Constant)),
];

const MODULE_ENDINGS: &[&str] = &[".py", "/__init__.py", ".pyi"];

fn imports(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = Vec::new();
    for word in words.iter().filter(|word| word.opens_line(&["import", "from"])) {
        let rest = statement(source, word, |token| token.opens_statement);
        if word.is(&["import"]) {
            expand("", &rest, &mut found);
        } else if let Some((module, names)) = rest.split_once(" import ") {
            expand(&format!("{module}{}", if module.ends_with('.') { "" } else { "." }), names, &mut found);
        }
    }
    found
}

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    let named = written.trim_start_matches('.');
    let path = named.replace('.', "/");
    if let Some(ups) = (written.len() - named.len()).checked_sub(1) {
        let package = joined(from.folder(), &"../".repeat(ups))?;
        let module =
            leading_paths(&path).find_map(|path| project.at(&format!("{package}/{path}"), MODULE_ENDINGS));
        return module.or_else(|| project.at(&package, &["/__init__.py"]));
    }
    // `import json` must not find a package's own `json.py`, nor that of some script far away.
    let is_root = |root: &str, path: &str| {
        let is_near = from.path.starts_with(root) || root.ends_with("src/") || root.ends_with("lib/");
        let top = path.split('/').next().unwrap_or(path);
        project.at(root, &["__init__.py"]).is_none()
            && (is_near || project.at(&format!("{root}{top}"), &["/__init__.py"]).is_some())
    };
    leading_paths(&path)
        .find_map(|path| project.anywhere(from, path, MODULE_ENDINGS, |root| is_root(root, path)))
}

fn is_among_bases(between: &[u8]) -> bool {
    between.starts_with(b"(") && count(between, b')') == 0 && count(between, b'[') == count(between, b']')
}
