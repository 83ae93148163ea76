//! C and C++.

use super::Rules;
use crate::SymbolKind::{Constant, Function, Type};
use crate::definitions::Definition;
use crate::definitions::Role::{Declares, Defines, DefinesWithBody};
use crate::dialect::{Dialect, SLASHES};
use crate::facts::imports::literals_after;
use crate::manifests::Manifest;
use crate::project::{Project, ProjectFile};
use crate::{Ecosystem, Language, Source, Symbol, SymbolKind};

pub(super) static RULES: Rules = Rules {
    languages: &[
        Language::code("C", Ecosystem::C, &["c"], &DIALECT, || tree_sitter_c::LANGUAGE.into(), DEFINITIONS)
            .with_statements_in("void f() {\n", "\n}"),
        // A `.h` file may be either language, and the C++ grammar reads both.
        Language::code(
            HEADER,
            Ecosystem::C,
            &["h"],
            &DIALECT,
            || tree_sitter_cpp::LANGUAGE.into(),
            DEFINITIONS,
        )
        .with_statements_in("void f() {\n", "\n}"),
        Language::code(
            "C++",
            Ecosystem::C,
            &["cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp"],
            &DIALECT,
            || tree_sitter_cpp::LANGUAGE.into(),
            DEFINITIONS,
        )
        .with_statements_in("void f() {\n", "\n}"),
    ],
    manifests: &[Manifest::named("CMakeLists.txt", "CMake"), Manifest::named("meson.build", "Meson")],
    imports: |_, words| literals_after(words, |word| word.is(&["include", "import"]) && word.lead() == b"#"),
    imported_file,
    is_stray,
    is_private,
    has_headers: true,
    expando: '𐀀',
    ..Rules::USUAL
};

const HEADER: &str = "C/C++ header";
const DIALECT: Dialect = Dialect { joins_strings: true, ..SLASHES };

const DEFINITIONS: &[Definition] = &[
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

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    if is_system_header(written) {
        project.beside(from, written, &[""])
    } else {
        project.by_path(from, written)
    }
}

/// A project's own copy of one of these is a stand-in for some odd platform.
fn is_system_header(written: &str) -> bool {
    const NAMES: &str = "assert ctype dirent errno fcntl inttypes limits locale math poll pthread regex signal string strings time unistd";
    written.starts_with("sys/")
        || written
            .strip_suffix(".h")
            .is_some_and(|name| name.starts_with("std") || NAMES.split(' ').any(|known| known == name))
}

fn is_stray(source: &Source, symbol: &Symbol) -> bool {
    symbol.kind == SymbolKind::Constant && !symbol.name.contains('.') && source.indent(symbol.line) > 0
}

/// Outside a header, macros, prototypes and whatever is `static` stay within their file.
fn is_private(source: &Source, symbol: &Symbol) -> bool {
    source.language().name != HEADER
        && (source.line(symbol.line).trim_ascii_start().starts_with(b"#")
            || source.slice(&symbol.bytes).starts_with(b"static")
            || symbol.kind == SymbolKind::Prototype)
}
