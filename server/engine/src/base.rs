//! Plain values and text, which every other layer uses. Nothing here reads a repository or a database.

pub(crate) mod adr;
mod bearing;
mod edit;
mod error;
pub(crate) mod forge;
mod limits;
pub(crate) mod line_hashes;
pub(crate) mod message;
mod model;
pub(crate) mod paths;
pub(crate) mod prompt;
mod pulls;
pub(crate) mod reason;
mod settings;
pub mod text;
mod traced;
pub(crate) mod words;

pub use self::adr::{DecisionRecord, Successor};
pub(crate) use self::bearing::ChangedWords;
pub use self::edit::{Edit, Replacement};
pub use self::error::{Error, Result};
pub use self::limits::Limits;
pub use self::model::{Model, ModelError, Question};
pub use self::pulls::{
    FeedPage, Fetched, ForgeKind, ForgeReader, ForgeSite, Issue, Pull, Quote, Remark, closed_issues,
};
pub(crate) use self::settings::{CodeSettings, Reviewed};
pub use self::settings::{Llm, Provider, Setting, Settings, SettingsSources};
pub use self::traced::{ChangeKind, LineChange};
pub(crate) use self::traced::{LineEffect, RevertSite, Step, Trace};
pub(crate) use self::words::Overlap;
