//! Whether a name in one file means a definition in another. Names are matched without types, so this errs towards no.

use crate::{Definition, Ecosystem, Mention, is_distinctive};

/// A name that a file uses, and one definition that it might mean.
#[derive(Clone, Copy)]
pub struct NameUse<'a> {
    pub mention: &'a Mention,
    pub definition: &'a Definition,
    /// Whether the user imports the definition's file.
    pub is_imported: bool,
    /// Whether one of the user's imports does.
    pub is_near: bool,
    pub is_in_same_folder: bool,
}

impl Ecosystem {
    /// Whether the language lets the user see the definition. A member with an ordinary name could be anyone's.
    pub fn sees(self, name: &NameUse) -> bool {
        (!name.definition.is_member || is_distinctive(&name.definition.name)) && (self.rules().sees)(name)
    }

    /// Whether a name that no import accounts for can still mean only this definition.
    pub fn is_unmistakable(self, name: &NameUse) -> bool {
        (self.rules().is_unmistakable)(name)
    }

    /// Whether the file at `user` can refer to what is private in the one at `home`.
    pub fn shares_private(self, home: &str, user: &str) -> bool {
        (self.rules().shares_private)(home, user)
    }

    /// Whether the file at `user` has the names of the one at `home` without an import.
    pub fn lends_names(self, home: &str, user: &str) -> bool {
        (self.rules().lends_names)(home, user)
    }

    /// Whether a name means something even if the project does not define it.
    pub fn has_built_in(self, name: &str) -> bool {
        self.rules().built_ins.contains(&name)
    }

    /// Whether a function is declared in one file and defined in another.
    pub fn has_headers(self) -> bool {
        self.rules().has_headers
    }

    /// Whether a module's functions need no name before them wherever it is mixed in.
    pub fn has_mixins(self) -> bool {
        self.rules().has_mixins
    }

    /// Whether a method says so when it overrides another.
    pub fn marks_overrides(self) -> bool {
        self.rules().marks_overrides
    }

    /// Whether a file passes on what it imports.
    pub fn is_facade(self, file_name: &[u8]) -> bool {
        let stem = file_name.split(|&byte| byte == b'.').next().unwrap_or_default();
        self.rules().has_facades && matches!(stem, b"__init__" | b"index" | b"lib" | b"mod")
    }
}

/// For languages in which a folder is a package.
pub(crate) fn is_imported_or_in_package(name: &NameUse) -> bool {
    name.is_imported || (name.is_in_same_folder && (name.definition.is_type || !name.definition.is_member))
}

/// For languages in which everything must be imported, but for the members of a value that was handed over.
pub(crate) fn is_unusual_member_nearby(name: &NameUse) -> bool {
    name.definition.is_member && is_distinctive(&name.definition.name) && name.is_near
}

/// For languages in which much is visible without an import.
pub(crate) fn is_unusual_or_a_type(name: &NameUse) -> bool {
    let Definition { name, is_type, is_member } = name.definition;
    is_distinctive(name) || (*is_type && !is_member && name.starts_with(char::is_uppercase))
}
