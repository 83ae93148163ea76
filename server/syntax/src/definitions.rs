//! Which syntax nodes define a symbol. Walking by node kind costs nothing up front, whereas compiling a
//! tree-sitter query takes up to 300 ms, which a hook cannot spend.

use tree_sitter::Node;

use crate::{Source, SymbolKind};

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Defines(SymbolKind),
    /// Only with a `body`: without one the node merely mentions the type.
    DefinesWithBody(SymbolKind),
    /// A function if its value is one; otherwise a constant, unless it is local.
    Binds,
    /// A function if its value is one; otherwise nothing.
    BindsFunction,
    /// A C declaration: a prototype, a field or a global.
    Declares,
    /// Qualifies the names inside, but is no symbol itself.
    Scope,
    /// For a grammar in which the kind of a node does not say enough. Gives the symbol's kind and name.
    Custom(fn(Node, &Source) -> Option<(SymbolKind, String)>),
}

/// A kind of node in a grammar, and what it defines.
pub(crate) type Definition = (&'static str, Role);

pub(crate) fn written(node: Node, source: &Source) -> String {
    String::from_utf8_lossy(&source.bytes()[node.byte_range()]).into_owned()
}

pub(crate) fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.named_children(&mut node.walk()).find(|child| child.kind() == kind)
}
