//! Which syntax nodes define a symbol. Walking by node kind costs nothing up front, whereas compiling a
//! tree-sitter query takes up to 300 ms, which a hook cannot spend.

use crate::SymbolKind::{self, Constant, Function, Module, Type};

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

pub(crate) type Definition = (&'static str, Role);

use Role::{Binds, BindsFunction, Declares, Defines, DefinesWithBody, Scope};

pub(crate) const RUST: &[Definition] = &[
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

pub(crate) const PYTHON: &[Definition] = &[
    ("function_definition", Defines(Function)),
    ("class_definition", Defines(Type)),
    ("assignment", Defines(Constant)),
];

pub(crate) const JAVASCRIPT: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("generator_function_declaration", Defines(Function)),
    ("method_definition", Defines(Function)),
    ("abstract_method_signature", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("abstract_class_declaration", Defines(Type)),
    ("interface_declaration", Defines(Type)),
    ("type_alias_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("internal_module", Defines(Module)),
    ("variable_declarator", Binds),
    ("field_definition", Binds),
    ("public_field_definition", Binds),
    ("pair", BindsFunction),
    ("assignment_expression", BindsFunction),
];

pub(crate) const GO: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("method_declaration", Defines(Function)),
    ("type_spec", Defines(Type)),
    ("type_alias", Defines(Type)),
    ("const_spec", Defines(Constant)),
    ("var_spec", Defines(Constant)),
];

/// Java and C#, whose grammars share their node names.
pub(crate) const JAVA: &[Definition] = &[
    ("method_declaration", Defines(Function)),
    ("constructor_declaration", Defines(Function)),
    ("property_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("interface_declaration", Defines(Type)),
    ("struct_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("record_declaration", Defines(Type)),
    ("delegate_declaration", Defines(Type)),
    ("annotation_type_declaration", Defines(Type)),
    ("field_declaration", Defines(Constant)),
];

/// C and C++.
pub(crate) const C: &[Definition] = &[
    ("function_definition", Defines(Function)),
    ("preproc_function_def", Defines(Function)),
    ("preproc_def", Defines(Constant)),
    ("struct_specifier", DefinesWithBody(Type)),
    ("class_specifier", DefinesWithBody(Type)),
    ("union_specifier", DefinesWithBody(Type)),
    ("enum_specifier", DefinesWithBody(Type)),
    ("type_definition", Defines(Type)),
    ("alias_declaration", Defines(Type)),
    ("declaration", Declares),
    ("field_declaration", Declares),
];

pub(crate) const RUBY: &[Definition] = &[
    ("method", Defines(Function)),
    ("singleton_method", Defines(Function)),
    ("class", Defines(Type)),
    ("module", Defines(Module)),
    ("assignment", Defines(Constant)),
];

pub(crate) const PHP: &[Definition] = &[
    ("function_definition", Defines(Function)),
    ("method_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("interface_declaration", Defines(Type)),
    ("trait_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("const_element", Defines(Constant)),
];

pub(crate) const KOTLIN: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("object_declaration", Defines(Type)),
    ("type_alias", Defines(Type)),
    ("property_declaration", Defines(Constant)),
];

pub(crate) const SWIFT: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("protocol_function_declaration", Defines(Function)),
    ("init_declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("protocol_declaration", Defines(Type)),
    ("typealias_declaration", Defines(Type)),
    ("property_declaration", Defines(Constant)),
];

pub(crate) const DART: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("getter_declaration", Defines(Function)),
    ("setter_declaration", Defines(Function)),
    ("method_declaration", Defines(Function)),
    ("declaration", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("mixin_declaration", Defines(Type)),
    ("extension_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("type_alias", Defines(Type)),
    ("static_final_declaration", Defines(Constant)),
];

pub(crate) const BASH: &[Definition] = &[("function_definition", Defines(Function))];

pub(crate) const SQL: &[Definition] = &[
    ("create_function", Defines(Function)),
    ("create_trigger", Defines(Function)),
    ("create_table", Defines(Type)),
    ("create_view", Defines(Type)),
    ("create_materialized_view", Defines(Type)),
    ("create_type", Defines(Type)),
    ("create_index", Defines(Constant)),
];
