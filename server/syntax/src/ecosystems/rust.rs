//! Rust.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Module, Type};
use crate::definitions::Definition;
use crate::definitions::Role::{Defines, DefinesWithBody, Scope};
use crate::dialect::{Dialect, Family, SLASHES};
use crate::facts::imports::{expand, statement, text, to_semicolon};
use crate::facts::{Word, supertypes};
use crate::lexer::Class;
use crate::manifests::{Manifest, Packages, ReadFile, listed_in};
use crate::project::{Project, ProjectFile, file_name, folder_of, joined, leading_paths};
use crate::visibility::{NameUse, is_unusual_member_nearby};
use crate::{Ecosystem, Language, Source, Symbol, is_distinctive};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Rust",
        Ecosystem::Rust,
        &["rs"],
        &DIALECT,
        || tree_sitter_rust::LANGUAGE.into(),
        DEFINITIONS,
    )
    .with_statements_in("fn f() {\n", "\n}")],
    manifests: &[Manifest::read("Cargo.toml", "Rust (Cargo)", |text| {
        listed_in(toml::from_str(text).ok(), &["/dependencies", "/workspace/dependencies"])
    })],
    read_packages,
    imports,
    imported_file,
    path_separator: "::",
    module_declaration: Some("self."),
    is_private,
    shares_private,
    supertypes,
    is_unmistakable,
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect { family: Family::Rust, long_quotes: &["\""], ..SLASHES };

const DEFINITIONS: &[Definition] = &[
    ("function_item", Defines(Function)),
    ("function_signature_item", Defines(Function)),
    ("macro_definition", Defines(Function)),
    ("struct_item", Defines(Type)),
    ("enum_item", Defines(Type)),
    ("union_item", Defines(Type)),
    ("trait_item", Defines(Type)),
    ("type_item", Defines(Type)),
    ("mod_item", DefinesWithBody(Module)),
    ("const_item", Defines(Constant)),
    ("static_item", Defines(Constant)),
    ("impl_item", Scope),
];

const MODULE_ENDINGS: &[&str] = &[".rs", "/mod.rs"];

fn read_packages(path: &str, read: ReadFile, packages: &mut Packages) {
    let crate_name = || {
        let table: toml::Table = toml::from_str(&read(path)?).ok()?;
        let name =
            ["lib", "package"].iter().find_map(|section| table.get(*section)?.get("name")?.as_str())?;
        Some(name.replace('-', "_"))
    };
    if file_name(path) == "Cargo.toml"
        && let Some(name) = crate_name()
    {
        packages.add(Ecosystem::Rust, name, path);
    }
}

fn imports(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = Vec::new();
    for word in words {
        if word.is(&["use"]) {
            expand("", &to_semicolon(source, word).replace("::", "."), &mut found);
        } else if word.is_bare(&["crate"]) && word.after.starts_with(b"::") && !word.lead().ends_with(b"use")
        {
            let path =
                statement(source, word, |token| !matches!(token.class, Class::Word | Class::Mark(b':')));
            found.push(format!("crate{}", path.replace("::", ".")));
        } else if word.is(&["mod"]) {
            let name = word.after.split(|byte| b";{".contains(byte)).next().unwrap_or_default();
            if word.after.get(name.len()) == Some(&b';') {
                found.push(format!("self.{}", text(name.trim_ascii())));
            }
        }
    }
    found
}

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    let root_file = |folder: &str| project.at(folder, &["/lib.rs", "/main.rs"]);
    let is_crate_root = |folder: &&str| root_file(folder).is_some();
    let root = leading_paths(from.folder()).chain([""]).find(is_crate_root).unwrap_or(from.folder());
    let stem = from.path.trim_end_matches(".rs");
    let owns_folder = matches!(file_name(stem), "mod" | "lib" | "main")
        || matches!(file_name(from.folder()), "tests" | "examples" | "benches");
    let mut parts = written.split('.').peekable();
    let mut module = if owns_folder { from.folder() } else { stem }.to_owned();
    match *parts.peek()? {
        "self" | "super" => {}
        // In the first edition, `::Item` is the crate's own.
        "" if written.matches('.').count() == 1 => return root_file(root),
        "crate" => module = parts.next().map(|_| root.to_owned())?,
        name if project.at(&format!("{module}/{name}"), MODULE_ENDINGS).is_some() => {}
        name => module = joined(parts.next().and(project.packages.folder_of(Ecosystem::Rust, name))?, "src")?,
    }
    while let Some(part) = parts.next_if(|part| matches!(*part, "self" | "super")) {
        module = if part == "super" { folder_of(&module).to_owned() } else { module };
    }
    let path = parts.collect::<Vec<_>>().join("/");
    let inner = leading_paths(&path).find_map(|path| project.at(&format!("{module}/{path}"), MODULE_ENDINGS));
    // `use super::*` in a file's own test module names that file.
    let is_own_module = written == "super.*" && !from.is_test();
    inner.or_else(|| project.at(&module, MODULE_ENDINGS).or(root_file(&module)).filter(|_| !is_own_module))
}

fn is_private(source: &Source, symbol: &Symbol) -> bool {
    let line = source.line(symbol.line).trim_ascii_start();
    !symbol.name.contains('.') && !line.starts_with(b"pub") && !line.starts_with(b"macro_rules")
}

/// A module sees all of those around it.
fn shares_private(home: &str, user: &str) -> bool {
    let stem = home.trim_end_matches(".rs");
    let root = ["mod", "lib", "main"].into_iter().find(|name| *name == file_name(stem));
    root.map_or(user.starts_with(&format!("{stem}/")), |name| {
        user.starts_with(&stem[..stem.len() - name.len()])
    })
}

/// A trait's bounds, and the traits that the file implements.
fn supertypes(source: &Source, words: &[Word]) -> Vec<String> {
    let mut found = supertypes::listed(source, words, supertypes::is_before_body);
    for (at, opening) in words.iter().enumerate().filter(|(_, word)| word.opens_line(&["impl"])) {
        let is_outside_generics =
            |word: &&Word| supertypes::is_before_body(&word.before[opening.start as usize..]);
        let header: Vec<&Word> = words[at + 1..]
            .iter()
            .take_while(|word| word.line == opening.line)
            .filter(is_outside_generics)
            .collect();
        found.extend(header.windows(2).find(|pair| pair[1].is(&["for"])).map(|pair| pair[0].name()));
    }
    found
}

/// A path needs no import.
fn is_unmistakable(name: &NameUse) -> bool {
    if name.definition.is_member {
        is_unusual_member_nearby(name)
    } else {
        is_distinctive(&name.definition.name)
    }
}
