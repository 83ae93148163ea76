//! The arguments of the commands on captured sessions.

use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum SessionCommand {
    /// List the latest sessions
    List {
        /// How many
        #[arg(long, short = 'n', default_value_t = 20, value_name = "N")]
        limit: usize,
    },
    /// Show all that is kept of a session
    Show { id: String },
    /// Delete all that is kept of a session, for good
    Forget { id: String },
}

#[derive(Subcommand)]
pub(crate) enum ShareCommand {
    /// Show what your commits recorded, then send it
    Push {
        /// [default: the branch's remote, else origin]
        remote: Option<String>,
        /// Only show it
        #[arg(long)]
        dry_run: bool,
        /// Do not ask first on a terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Fetch what others have shared
    Pull {
        /// [default: the branch's remote, else origin]
        remote: Option<String>,
    },
}
