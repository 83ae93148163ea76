//! Zig.

use tree_sitter::Node;

use super::Rules;
use crate::SymbolKind::{self, Constant, Function, Type};
use crate::definitions::Role::{Custom, Defines};
use crate::definitions::{child_of_kind, written};
use crate::dialect::SLASHES_WITHOUT_SEMICOLONS;
use crate::facts::imports::literals_after;
use crate::manifests::Manifest;
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Zig",
        Ecosystem::Zig,
        &["zig"],
        &SLASHES_WITHOUT_SEMICOLONS,
        || tree_sitter_zig::LANGUAGE.into(),
        &[
            ("function_declaration", Defines(Function)),
            ("test_declaration", Custom(test)),
            ("variable_declaration", Custom(binding)),
        ],
    )
    .with_statements_in("fn f() void {\n", "\n}")],
    manifests: &[Manifest::named("build.zig", "Zig")],
    imports: |_, words| literals_after(words, |word| word.is(&["import"]) && word.before.ends_with(b"@")),
    imported_file: |project, from, written| project.beside(from, written, &[""]),
    is_private: |source, symbol| {
        let line = source.line(symbol.line).trim_ascii_start();
        !line.starts_with(b"pub ") && !line.starts_with(b"export ")
    },
    expando: '_',
    ..Rules::USUAL
};

fn test(node: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let title = child_of_kind(node, "string").map(|title| written(title, source)).unwrap_or_default();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    Some((Function, ["test"].into_iter().chain(words).collect::<Vec<_>>().join("_")))
}

/// Types and imports are constants too, told apart by their values.
fn binding(node: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let name = written(child_of_kind(node, "identifier")?, source);
    let value = node.named_children(&mut node.walk()).last()?;
    if value.kind().ends_with("_declaration") {
        return Some((Type, name));
    }
    let value = &source.bytes()[value.byte_range()];
    let is_alias = value.starts_with(b"@import(") || value.ends_with(format!(".{name}").as_bytes());
    (!is_alias).then_some((Constant, name))
}
