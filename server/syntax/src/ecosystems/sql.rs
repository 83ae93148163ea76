//! SQL, in which every file sees every name.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::Defines;
use crate::dialect::{Dialect, SLASHES};
use crate::{Ecosystem, Language};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "SQL",
        Ecosystem::Sql,
        &["sql"],
        &DIALECT,
        || tree_sitter_sequel::LANGUAGE.into(),
        DEFINITIONS,
    )],
    supertypes: |_, _| Vec::new(),
    is_unmistakable: |_| true,
    has_separable_items: false,
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect { line_comments: &["--"], ..SLASHES };

const DEFINITIONS: &[Definition] = &[
    ("create_function", Defines(Function)),
    ("create_trigger", Defines(Function)),
    ("create_table", Defines(Type)),
    ("create_view", Defines(Type)),
    ("create_materialized_view", Defines(Type)),
    ("create_type", Defines(Type)),
    ("create_index", Defines(Constant)),
];
