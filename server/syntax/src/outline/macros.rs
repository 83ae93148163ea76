//! The items inside a call of a Rust macro.

use tree_sitter::{Node, Parser};

use super::{Scope, Symbol, collect};
use crate::Source;
use crate::definitions::Definition;

/// To Rust's grammar the inside of `cfg_unix! { … }` is only tokens, though it is mostly plain items.
pub(super) fn items_in_macro(
    source: &Source,
    call: Node,
    definitions: &[Definition],
    outer: Option<&Scope>,
) -> Option<Vec<Symbol>> {
    let body =
        call.children(&mut call.walk()).last().filter(|_| outer.is_none_or(|scope| !scope.is_local))?;
    let (open, close) =
        (body.child(0).filter(|own| own.kind() == "{")?, body.children(&mut body.walk()).last()?);
    let inside = tree_sitter::Range {
        start_byte: open.end_byte(),
        end_byte: close.start_byte(),
        start_point: open.end_position(),
        end_point: close.start_position(),
    };
    let mut parser = Parser::new();
    parser.set_language(&call.language()).ok()?;
    parser.set_included_ranges(&[inside]).ok()?;
    let tree = parser.parse(source.bytes(), None).filter(|tree| !tree.root_node().has_error())?;
    let name = outer.map(|scope| scope.name.clone()).unwrap_or_default();
    Some(collect(source, &tree, definitions, Some(Scope { name, end: usize::MAX, is_local: false })).0)
}
