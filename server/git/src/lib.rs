//! Finds and reads git repositories. Knows nothing of notes, indexes or source languages.

mod commit;
mod discover;
mod error;
mod filters;
mod news;
mod notes;
mod oid;
mod path;
mod patterns;
mod program;
mod reader;
mod refs;
mod remote;
mod renames;
mod repository;
mod status;
mod trailers;
mod tree;

pub use commit::{Commit, CommitHeader, Mailmap, Signature};
pub use discover::{choose_repository, find_root, is_in_repository, is_root};
pub use error::{Error, Result};
pub use filters::Filters;
pub use notes::Notes;
pub use oid::Oid;
pub use path::RepoPath;
pub use patterns::{Attributes, PathPatterns};
pub use program::{remote_tags, version};
pub use reader::{Fetch, Reader};
pub use refs::Tips;
pub use remote::ssh_host;
pub use renames::{Content, NamedContent, pair_renames};
pub use repository::Repository;
pub use status::Status;
pub use trailers::{Message, Trailer};
pub use tree::{Change, Entry, EntryKind};
