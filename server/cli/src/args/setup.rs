use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use postil_agents::Setup;

#[derive(Args)]
pub(crate) struct InstallArgs {
    /// Without one, those found on this machine
    #[arg(value_parser = PossibleValuesParser::new(Setup::all().map(|setup| setup.name)))]
    pub client: Option<String>,
    /// With install, the hooks as well; with uninstall, the hooks alone
    #[arg(long)]
    pub hooks: bool,
    /// With install, the skills and slash commands as well; with uninstall, those alone
    #[arg(long)]
    pub skills: bool,
    /// The repository's settings instead of the user's
    #[arg(long)]
    pub project: bool,
    /// Only print the change
    #[arg(long)]
    pub dry_run: bool,
    /// Take all the clients found without asking
    #[arg(long, short)]
    pub yes: bool,
    /// For vscode: the extension to install [default: postil.vsix beside this program]
    #[arg(long, value_name = "FILE")]
    pub vsix: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
    /// Every setting, with its value and where that came from
    List,
    /// One setting's value
    Get { key: String },
    /// Change a setting; a list's items are separated by commas
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
        /// In the repository's .postil/config.toml
        #[arg(long)]
        project: bool,
    },
    /// Return a setting to its default
    Unset {
        key: String,
        /// In the repository's .postil/config.toml
        #[arg(long)]
        project: bool,
    },
}
