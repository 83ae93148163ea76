//! Source text to tokens, symbols, fingerprints and comparisons. Knows nothing of git or of disks.

mod compare;
mod definitions;
mod dialect;
mod ecosystems;
mod embedded;
mod facts;
mod fingerprint;
mod headings;
mod interface;
mod language;
mod layout;
mod lexer;
mod line_diff;
mod lines;
mod manifests;
pub mod markdown;
pub mod notebook;
mod outline;
mod packed;
mod patch;
mod pattern;
mod project;
pub mod shell;
mod signature;
mod source;
mod visibility;

pub use compare::{
    Comparison, Descent, Donor, Edit, LineFate, Origin, ReadDonors, Reading, Region, RegionOrigin, Shift,
};
pub use ecosystems::Ecosystem;
pub use facts::{Definition, Facts, Mention, Occurrence, SideEffect, is_distinctive, name_hash};
pub use fingerprint::{Fingerprint, Shape};
pub use interface::{Break, breaks, kept_calls};
pub use language::Language;
pub use line_diff::{changed_lines, edited_lines};
pub use manifests::{Manifest, Packages, ReadFile};
pub use outline::{Items, Lookup, Outline, Symbol, SymbolKind};
pub use packed::unpack_text;
pub use patch::{Patch, patch};
pub use pattern::Pattern;
pub use project::{Imported, Project, ProjectFile, Role, folder_of, shared_folders};
pub use signature::KeptCalls;
pub use source::{Source, Span, is_binary};
pub use visibility::NameUse;
