//! Which syntax nodes define a symbol. Walking by node kind costs nothing up front, whereas compiling a
//! tree-sitter query takes up to 300 ms, which a hook cannot spend.

use crate::SymbolKind;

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
}

/// A kind of node in a grammar, and what it defines.
pub(crate) type Definition = (&'static str, Role);
