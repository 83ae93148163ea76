//! What Postil knows of each family of languages, one file for each.
//!
//! To support another language, add its file here with a [`Rules`] value that says only how it differs from
//! [`Rules::USUAL`], and list it in the table below.

mod c;
mod dart;
mod dotnet;
mod elixir;
mod go;
mod hcl;
mod jvm;
mod lua;
mod node;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod sql;
mod swift;
mod text;
mod zig;

use serde::{Deserialize, Serialize};

pub(crate) use self::text::{UNKNOWN, UNPARSED};
use crate::facts::{Word, supertypes};
use crate::manifests::{Manifest, Packages, ReadFile};
use crate::project::{Project, ProjectFile};
use crate::visibility::{self, NameUse};
use crate::{Language, Source, Symbol};

macro_rules! ecosystems {
    ($($name:ident => $module:ident,)+) => {
        /// Languages whose files import one another and share their names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
        pub enum Ecosystem { $($name,)+ }

        pub(crate) static ALL: &[&Rules] = &[$(&$module::RULES,)+];
    };
}

ecosystems! {
    Rust => rust,
    Python => python,
    Node => node,
    Go => go,
    Jvm => jvm,
    C => c,
    DotNet => dotnet,
    Ruby => ruby,
    Php => php,
    Swift => swift,
    Dart => dart,
    Elixir => elixir,
    Lua => lua,
    Zig => zig,
    Hcl => hcl,
    Shell => shell,
    Sql => sql,
    None => text,
}

impl Ecosystem {
    pub(crate) fn rules(self) -> &'static Rules {
        ALL[self as usize]
    }
}

pub(crate) struct Rules {
    pub languages: &'static [Language],
    /// The files that say what a project is built with.
    pub manifests: &'static [Manifest],
    /// Notes where imports lead, if the file at this path says so.
    pub read_packages: fn(&str, ReadFile, &mut Packages),

    /// What a file imports, as it is written.
    pub imports: fn(&Source, &[Word]) -> Vec<String>,
    /// The one file that an import means.
    pub imported_file: fn(&Project, &ProjectFile, &str) -> Option<usize>,
    /// The files of the package that an import means, if it means no single file.
    pub imported_package: fn(&Project, &ProjectFile, &str) -> Vec<usize>,
    /// What stands between the parts of a module's path, which are stored with dots.
    pub path_separator: &'static str,
    /// An import that starts like this declares a module, which is no use of it.
    pub module_declaration: Option<&'static str>,
    /// Whether the compiler refuses an import that nothing uses.
    pub forbids_unused_imports: bool,
    /// Whether a file such as `index.js` passes on what it imports.
    pub has_facades: bool,

    /// Whether a symbol only looks like a definition, as a local variable does that a parse error left outside its function.
    pub is_stray: fn(&Source, &Symbol) -> bool,
    /// Whether other files cannot refer to a symbol.
    pub is_private: fn(&Source, &Symbol) -> bool,
    /// Whether the file at the second path can refer to what is private in the first.
    pub shares_private: fn(&str, &str) -> bool,
    pub supertypes: fn(&Source, &[Word]) -> Vec<String>,
    /// If plain assignment makes a local variable, the keyword that reaches the outer one.
    pub global_keyword: Option<&'static str>,
    /// Whether the language lets a file see a definition in another.
    pub sees: fn(&NameUse) -> bool,
    /// Whether a name that no import accounts for can still mean only this definition.
    pub is_unmistakable: fn(&NameUse) -> bool,
    /// Whether the file at the second path has the names of the first without an import, by some tool's convention.
    pub lends_names: fn(&str, &str) -> bool,
    /// Names that the language gives every file, and that projects define too until they can rely on it.
    pub built_ins: &'static [&'static str],
    /// Whether a function is declared in one file and defined in another.
    pub has_headers: bool,
    /// Whether a name may end in `?` or `!`.
    pub has_marked_names: bool,
    /// Whether a name is called here without brackets.
    pub is_bare_call: fn(&Word) -> bool,
    /// Whether a name is declared here in some way other than by `=` or as a key.
    pub is_binding: fn(&Word) -> bool,
    /// Whether a module's functions need no name before them wherever it is mixed in.
    pub has_mixins: bool,
    /// Whether a method says so when it overrides another.
    pub marks_overrides: bool,

    /// Stands for `$` in a guard's pattern, since most languages do not allow that in a name.
    pub expando: char,
    /// Whether a file's top-level items parse alone, so that a guard need not parse all of a long file.
    pub has_separable_items: bool,
}

impl Rules {
    const USUAL: Self = Self {
        languages: &[],
        manifests: &[],
        read_packages: |_, _, _| {},
        imports: |_, _| Vec::new(),
        imported_file: |_, _, _| None,
        imported_package: |_, _, _| Vec::new(),
        path_separator: ".",
        module_declaration: None,
        forbids_unused_imports: false,
        has_facades: true,
        is_stray: |_, _| false,
        is_private: |_, _| false,
        supertypes: |source, words| supertypes::listed(source, words, supertypes::is_before_body),
        global_keyword: None,
        sees: |name| name.is_imported,
        is_unmistakable: visibility::is_unusual_or_a_type,
        shares_private: |_, _| false,
        lends_names: |_, _| false,
        built_ins: &[],
        has_headers: false,
        has_marked_names: false,
        is_bare_call: |_| false,
        is_binding: |_| false,
        has_mixins: false,
        marks_overrides: false,
        expando: 'µ',
        has_separable_items: true,
    };
}
