//! Source text to tokens, symbols, fingerprints and comparisons. Knows nothing of git or of disks.

mod compare;
mod definitions;
mod dialect;
mod facts;
mod fingerprint;
mod headings;
mod language;
mod layout;
mod lexer;
mod line_diff;
mod outline;
mod packed;
mod patch;
mod pattern;
mod source;

pub use compare::{Comparison, Donor, Fate, Origin};
pub use facts::{Definition, Effect, Facts, Mention, is_distinctive, name_hash};
pub use fingerprint::{Fingerprint, Shape};
pub use language::{Ecosystem, Language};
pub use line_diff::{changed_lines, edited_lines};
pub use outline::{Lookup, Outline, Symbol, SymbolKind};
pub use packed::unpack_text;
pub use patch::{Patch, patch};
pub use pattern::Pattern;
pub use source::{Source, Span, is_binary};
