//! Agent clients: each one's hook dialect and config files, over one shared flow.
//! Knows no SQL, git or ranking; it renders what the engine returns.

mod advice;
mod call;
mod card;
mod clients;
mod event;
mod flow;
mod install;
mod patch;
mod tool;
mod transcript;
mod trial;

pub use call::{Call, Job, Reply, give_up_unread};
pub use clients::Client;
pub use event::Output;
pub use install::{
    Action, FileChange, GitFolders, InstallEnv, InstallError, Installer, Launch, Os, Part, Plan, Presence,
    Setup,
};
pub use transcript::{past_transcripts, read_past_session, read_transcript};
pub use trial::Trial;
