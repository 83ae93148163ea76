//! Source text to tokens, symbols, fingerprints and comparisons. Knows nothing of git or of disks.

mod compare;
mod definitions;
mod dialect;
mod ecosystems;
mod facts;
mod fingerprint;
mod headings;
mod language;
mod layout;
mod lexer;
mod line_diff;
mod manifests;
pub mod markdown;
pub mod notebook;
mod outline;
mod packed;
mod patch;
mod pattern;
mod project;
pub mod shell;
mod source;
mod visibility;

pub use compare::{Comparison, Descent, Donor, Edit, LineFate, Origin, Reading, Region, RegionOrigin, Shift};
pub use ecosystems::Ecosystem;
pub use facts::{Definition, Facts, Mention, SideEffect, is_distinctive, name_hash};
pub use fingerprint::{Fingerprint, Shape};
pub use language::Language;
pub use line_diff::{changed_lines, edited_lines};
pub use manifests::{Manifest, Packages, ReadFile};
pub use outline::{Lookup, Outline, Symbol, SymbolKind};
pub use packed::unpack_text;
pub use patch::{Patch, patch};
pub use pattern::Pattern;
pub use project::{Imported, Project, ProjectFile, Role, folder_of, shared_folders};
pub use source::{Source, Span, is_binary};
pub use visibility::NameUse;
