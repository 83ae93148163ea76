mod examples;
mod forge;
mod groups;
mod notes;
mod questions;
mod sessions;
mod setup;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use postil_engine::{DEFAULT_DIFF_LINES, DEFAULT_EVENTS};

pub(crate) use self::forge::*;
pub(crate) use self::notes::*;
pub(crate) use self::questions::*;
pub(crate) use self::sessions::*;
pub(crate) use self::setup::*;

const TARGETS: &str = "A TARGET is dir/, file, file:LINE, file:FROM-TO or file#Symbol.";

/// The memory of why a codebase is the way it is.
#[derive(Parser)]
#[command(name = "postil", version, after_help = TARGETS, max_term_width = 100)]
pub(crate) struct Cli {
    /// Work as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Global options")]
    pub folder: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// Answer from what is indexed so far
    #[arg(long, global = true, help_heading = "Global options")]
    pub no_wait: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// The commit that decided a line, range or symbol, and the others that shaped it
    #[command(after_help = TARGETS)]
    Why {
        target: OsString,
        /// List every commit in full
        #[arg(long)]
        all: bool,
        /// Ask about the code as this revision has it
        #[arg(long)]
        rev: Option<String>,
    },
    /// Every line of a file with the commit that explains it
    Blame {
        file: OsString,
        /// Only these lines
        #[arg(short = 'L', value_name = "FROM,TO")]
        lines: Option<String>,
        /// The file as this revision has it
        #[arg(long)]
        rev: Option<String>,
    },
    /// Find code, commits, pull requests, notes and rules in all registered repositories
    Search(SearchArgs),
    /// Commits with their reasons and diffs, or a pull request as '#123'
    Show {
        #[arg(required = true, value_name = "REV")]
        revisions: Vec<String>,
        /// Only the changes to this file or folder
        #[arg(long)]
        path: Vec<PathBuf>,
        /// How many lines of each diff
        #[arg(long, default_value_t = DEFAULT_DIFF_LINES, value_name = "N")]
        lines: usize,
    },
    /// The project's brief; or the notes, reasons and ties of a file or folder
    #[command(after_help = TARGETS)]
    Context(ContextArgs),
    /// The files that likely need to change with the given ones
    #[command(after_help = TARGETS)]
    Impact(ImpactArgs),
    /// Judge a change: guards, reverted code, forgotten files and secrets
    Check(CheckArgs),
    /// End a turn: check the changes, run the tests and look for dev servers left running
    Wrapup {
        /// Do not run the tests
        #[arg(long)]
        no_tests: bool,
        /// Stop the dev servers that it finds
        #[arg(long)]
        stop_servers: bool,
        /// How long the tests may take [default: the setting wrapup.timeout_seconds]
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
    },
    /// How files depend on and change with one another, as a diagram or a page
    #[command(after_help = TARGETS)]
    Graph(GraphArgs),
    /// The latest commits, notes and sessions
    Recent {
        /// How many
        #[arg(long, short = 'n', default_value_t = DEFAULT_EVENTS, value_name = "N")]
        limit: usize,
        /// Such as 2024-01-01 or "2 weeks ago"
        #[arg(long, value_name = "DATE")]
        since: Option<String>,
    },
    /// The stack, activity, folders, authors and notable commits
    Overview,
    /// Write, read and look after notes
    #[command(subcommand)]
    Note(NoteCommand),
    /// Approve or reject what agents have written
    Review {
        /// Approve these without asking
        #[arg(long, num_args = 1.., value_name = "ID")]
        approve: Vec<String>,
        /// Move these to the trash without asking
        #[arg(long, num_args = 1.., value_name = "ID")]
        reject: Vec<String>,
    },
    /// The notebook's topics
    #[command(subcommand)]
    Topic(TopicCommand),
    /// Pull requests from GitHub, GitLab or Gitea, for why, show and search
    #[command(subcommand)]
    Forge(ForgeCommand),
    /// What was captured of agents' sessions
    #[command(subcommand)]
    Session(SessionCommand),
    /// What you said when you had an agent's edit taken back
    #[command(subcommand)]
    Correction(CorrectionCommand),
    /// Exchange the prompts and checks behind commits through a git remote
    #[command(subcommand)]
    Share(ShareCommand),
    /// Have a model, or your agent, draw pending notes from documents, images and transcripts
    Ingest(IngestArgs),
    /// Print the text of the PDF or Word file on stdin
    #[command(hide = true)]
    Unpack,
    /// Archive the notes that have faded
    Gc {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
    },
    /// Bring the index up to date
    Sync {
        /// Also read which symbols each commit touched, so that deleted code can be found
        #[arg(long)]
        deep: bool,
        /// Leave it to another indexer if there is one, and log a failure
        #[arg(long, hide = true)]
        background: bool,
    },
    /// Register a repository and index it
    Add {
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Take over the private notes of a clone that is gone
        #[arg(long, value_name = "ID")]
        reattach: Option<String>,
    },
    /// Register and index every repository under a folder
    Scan {
        #[arg(value_name = "DIR")]
        path: PathBuf,
    },
    /// List the registered repositories
    Repos,
    /// Drop a repository's index and leave it out of searches; its notes are kept
    Remove {
        /// Its name, id or path
        repo: String,
    },
    /// Connect an agent, an editor, git's hooks or the background service
    Install(InstallArgs),
    /// Take out what install put in
    Uninstall(InstallArgs),
    /// Check the set-up, and say how to mend what is wrong
    Doctor,
    /// Read and change settings
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Keep every registered repository's index current, until stopped
    Watch,
    /// Build and install the newest release from the git repository in the setting update.source
    Update {
        /// Only say whether there is a newer one
        #[arg(long)]
        check: bool,
        /// Only say what would be done
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Trace a file's history, so that hooks on it are quick
    #[command(hide = true)]
    Prepare { file: PathBuf },
    /// Bring up to date what an older version installed
    #[command(hide = true)]
    Refresh,
    /// Serve an editor over stdin and stdout
    Lsp {
        /// Accepted because some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
        /// Also serve agents' tools over HTTP on this machine, with the editor's unsaved text
        #[arg(long)]
        mcp: bool,
        /// The port for --mcp [default: any that is free]
        #[arg(long, requires = "mcp")]
        port: Option<u16>,
    },
    /// Serve an agent's tools over stdin and stdout
    Mcp,
    /// Answer one of an agent's hook events, read from stdin
    Hook { client: OsString },
}

impl Cli {
    /// With the groups and examples in its help.
    pub(crate) fn described() -> clap::Command {
        groups::add_to(examples::add_to(<Self as clap::CommandFactory>::command()))
    }

    pub(crate) fn read() -> Self {
        clap::FromArgMatches::from_arg_matches(&Self::described().get_matches())
            .unwrap_or_else(|error| error.exit())
    }
}
