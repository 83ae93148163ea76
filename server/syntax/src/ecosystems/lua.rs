//! Lua.

use tree_sitter::Node;

use super::Rules;
use crate::SymbolKind::{self, Function};
use crate::definitions::Role::Custom;
use crate::definitions::{child_of_kind, written};
use crate::dialect::{Dialect, HASHES, PROSE};
use crate::facts::imports::literals_after;
use crate::manifests::Manifest;
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Lua",
        Ecosystem::Lua,
        &["lua"],
        &DIALECT,
        || tree_sitter_lua::LANGUAGE.into(),
        &[
            ("function_declaration", Custom(declared)),
            ("assignment_statement", Custom(assigned)),
            ("field", Custom(assigned)),
        ],
    )
    .formerly(&PROSE)],
    manifests: &[Manifest::named("*.rockspec", "Lua (LuaRocks)")],
    imports: |_, words| literals_after(words, |word| word.is_bare(&["require"])),
    imported_file: |project, from, written| {
        project.anywhere(from, &written.replace('.', "/"), &[".lua", "/init.lua"], |root| {
            written.contains(['.', '/'])
                || root.is_empty()
                || ["lua/", "src/", "lib/"].iter().any(|name| root.ends_with(name))
        })
    },
    is_private: |source, symbol| source.line(symbol.line).trim_ascii_start().starts_with(b"local "),
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect {
    line_comments: &["--"],
    block_comment: Some(("--[[", "]]")),
    semicolons_are_style: true,
    ..HASHES
};

fn declared(node: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let name = node.child_by_field_name("name").filter(|name| name.kind() != "bracket_index_expression")?;
    Some((Function, written(name, source).replace(':', ".")))
}

/// `M.name = function() end`, or the same in a table.
fn assigned(node: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let value = child_of_kind(node, "expression_list").unwrap_or(node).child_by_field_name("value")?;
    declared(child_of_kind(node, "variable_list").unwrap_or(node), source)
        .filter(|_| value.kind() == "function_definition")
}
