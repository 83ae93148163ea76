//! Reads pull requests from GitHub, GitLab and Gitea: the only code that calls a forge. It only ever reads, and
//! knows nothing of what is kept or why.

mod gitea;
mod github;
mod gitlab;
mod http;
mod token;

use postil_engine::{ForgeKind, ForgeReader, ForgeSite, Result};

use crate::http::Api;
pub use crate::token::Credentials;

/// Makes no connection yet. In the background, a spent rate limit is not waited for.
pub fn connect(
    site: &ForgeSite,
    credentials: &Credentials,
    is_background: bool,
) -> Result<Box<dyn ForgeReader>> {
    let api = Api::new(site, credentials, is_background)?;
    Ok(match site.kind {
        ForgeKind::GitHub => Box::new(github::GitHub(api)),
        ForgeKind::GitLab => Box::new(gitlab::GitLab(api)),
        ForgeKind::Gitea => Box::new(gitea::Gitea(api)),
    })
}

/// Some review tools post from ordinary accounts, which only their names give away.
fn is_bot(name: &str) -> bool {
    let name = name.to_lowercase();
    ["[bot]", "-bot", "_bot"].iter().any(|ending| name.ends_with(ending))
        || name.contains("_bot_")
        || ["copilot", "coderabbitai", "dependabot", "gitlabduo", "renovate"].contains(&&*name)
}
