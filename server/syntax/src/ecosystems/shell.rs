//! Shell scripts.

use super::Rules;
use crate::SymbolKind::Function;
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, Family, HASHES};
use crate::facts::Word;
use crate::facts::imports::path_on_line;
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Bash",
        Ecosystem::Shell,
        &["sh", "bash", "zsh"],
        &DIALECT,
        || tree_sitter_bash::LANGUAGE.into(),
        DEFINITIONS,
    )],
    imports,
    imported_file: |project, from, written| project.by_path(from, written),
    expando: '$',
    has_separable_items: false,
    ..Rules::USUAL
};

const DIALECT: Dialect =
    Dialect { family: Family::Shell, quotes_are_style: false, semicolons_are_style: true, ..HASHES };

const DEFINITIONS: &[Definition] = &[("function_definition", Defines(Function))];

fn imports(source: &Source, _: &[Word]) -> Vec<String> {
    let sourced = |line: u32| {
        let line = source.line(line).trim_ascii_start();
        path_on_line(line.strip_prefix(b"source ").or(line.strip_prefix(b". "))?, "")
    };
    (0..source.line_count()).filter(|&line| source.has_code(line)).filter_map(sourced).collect()
}
