//! The arguments of `forge`.

use clap::{Subcommand, ValueEnum};

#[derive(Subcommand)]
pub(crate) enum ForgeCommand {
    /// Read merged and closed pull requests, with their review comments and the issues that they close
    #[command(after_help = "The flags are remembered for the repository. POSTIL_FORGE_TOKEN gives a token.")]
    Fetch {
        /// [default: by the host's name]
        #[arg(long, ignore_case = true)]
        kind: Option<Forge>,
        /// The forge's own address, such as https://git.example.com [default: the remote's host]
        #[arg(long)]
        url: Option<String>,
        /// [default: the remote's path]
        #[arg(long, value_name = "OWNER/NAME")]
        project: Option<String>,
    },
    /// Say what has been fetched, from where and when
    Status,
    /// Delete all that was fetched, and where it came from
    Forget,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Forge {
    Github,
    Gitlab,
    #[value(alias = "forgejo")]
    Gitea,
}
