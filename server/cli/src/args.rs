use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use postil_agents::Client;
use postil_engine::{DEFAULT_DIFF_LINES, DEFAULT_HITS, Detail, Kind, Search};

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
    /// The commits that gave a line, range or symbol its meaning
    #[command(after_help = TARGETS)]
    Why {
        target: OsString,
        /// List every commit, not just the latest and the first
        #[arg(long)]
        all: bool,
    },
    /// Find code, commits, notes and rules in all registered repositories
    Search(SearchArgs),
    /// Commits with their reasons and diffs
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
    /// Notes, recent reasons and co-changing files of a file or folder
    #[command(after_help = TARGETS)]
    Context {
        target: Option<OsString>,
        /// A notebook topic's overview and index instead
        #[arg(long, conflicts_with = "target")]
        topic: Option<String>,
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
    /// Connect an agent
    Install(InstallArgs),
    /// Disconnect an agent
    Uninstall(InstallArgs),
    /// Serve an editor over stdin and stdout
    Lsp {
        /// Accepted because some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Serve an agent's tools over stdin and stdout
    Mcp,
    /// Answer one of an agent's hook events, read from stdin
    Hook { client: OsString },
}

#[derive(Subcommand)]
pub(crate) enum NoteCommand {
    /// Write a note
    #[command(after_help = TARGETS)]
    Add(AddArgs),
    /// List notes, with where their code is now
    List {
        #[command(flatten)]
        filter: FilterArgs,
        /// List groups of near-duplicates instead
        #[arg(long, conflicts_with_all = ["at", "status", "kind", "tag", "topic"])]
        duplicates: bool,
    },
    /// Show a note, and what changed under it
    Show { id: String },
    /// Open a note in $EDITOR, or change what the flags name
    Edit {
        id: String,
        /// Replace its text
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        /// Replace its anchors
        #[arg(long, value_name = "TARGET")]
        at: Vec<OsString>,
        /// Change its kind
        #[arg(long)]
        kind: Option<Kind>,
        /// Replace its tags
        #[arg(long)]
        tag: Vec<String>,
    },
    /// Say that notes still hold for their code as it is now
    Confirm(Ids),
    /// Move notes into .postil/notes/, to be committed
    Share(Ids),
    /// Make one note of several, and archive them
    Merge {
        #[arg(num_args = 2.., required = true, value_name = "ID")]
        ids: Vec<String>,
        /// The merged text; any fact that it leaves out is added below it
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
    },
    /// Move notes to the trash
    Rm(Ids),
    /// Bring notes back from the trash or the archive
    Restore(Ids),
    /// Write the notes as one Markdown document
    Export {
        #[command(flatten)]
        filter: FilterArgs,
        /// Write to this file instead of stdout
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(crate) struct SearchArgs {
    /// Any words; none is special
    #[arg(allow_hyphen_values = true, required_unless_present_any = ["evaluate", "author", "since", "until"])]
    pub query: Option<String>,
    // Apart, since a list that allows hyphens would swallow the flags after it.
    #[arg(hide = true)]
    pub more_words: Vec<String>,
    /// Only hits of this kind; may be repeated
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Search::KINDS))]
    pub kind: Vec<String>,
    /// Only this repository, by name, id or path
    #[arg(long)]
    pub repo: Option<String>,
    /// Part of a name or address, or `me`
    #[arg(long)]
    pub author: Option<String>,
    /// Such as 2024-01-01 or "2 weeks ago"
    #[arg(long, value_name = "DATE")]
    pub since: Option<String>,
    /// Up to and including this date
    #[arg(long, value_name = "DATE")]
    pub until: Option<String>,
    /// How many hits
    #[arg(long, short = 'n', default_value_t = DEFAULT_HITS, value_name = "N")]
    pub limit: usize,
    /// How much of each hit
    #[arg(long, default_value = "summary", value_parser = PossibleValuesParser::new(Detail::WORDS))]
    pub detail: String,
    /// Replay this repository's history, and say how often search finds the changed files
    #[arg(long, conflicts_with = "query")]
    pub evaluate: bool,
    /// With --evaluate and --json, every candidate's signals, for fitting weights
    #[arg(long, hide = true, requires = "evaluate")]
    pub samples: bool,
}

#[derive(Args)]
pub(crate) struct Ids {
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

#[derive(Args)]
pub(crate) struct AddArgs {
    /// Markdown, or - to read it from stdin
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// The code it is about [default: the paths that the text names, else the changed source files]
    #[arg(long, value_name = "TARGET")]
    pub at: Vec<OsString>,
    /// Bind it to no code
    #[arg(long, conflicts_with = "at")]
    pub no_anchor: bool,
    /// note, decision, constraint, invariant, lesson, dead-end, goal or summary
    #[arg(long, default_value_t)]
    pub kind: Kind,
    /// A word to find it by; may be repeated
    #[arg(long)]
    pub tag: Vec<String>,
    /// Keep it in this topic of the notebook, such as work/billing
    #[arg(long)]
    pub topic: Option<String>,
    /// Put it in .postil/notes/, to be committed
    #[arg(long)]
    pub shared: bool,
    /// An older note that it takes the place of
    #[arg(long, value_name = "ID")]
    pub supersedes: Vec<String>,
}

#[derive(Args)]
pub(crate) struct FilterArgs {
    /// Only those on this code
    #[arg(long, value_name = "TARGET")]
    pub at: Option<OsString>,
    /// Only those with this status, or with an anchor in this state
    #[arg(long, ignore_case = true, value_parser = ["active", "pending", "archived", "trashed", "all", "fresh", "stale", "lost"])]
    pub status: Option<String>,
    /// Only those of this kind
    #[arg(long)]
    pub kind: Option<Kind>,
    /// Only those with this tag
    #[arg(long)]
    pub tag: Option<String>,
    /// Only those in this topic or below it
    #[arg(long)]
    pub topic: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum TopicCommand {
    /// List the topics and their tags
    List,
    /// Move superseded notes to a dated history
    Compact {
        /// [default: every topic]
        topic: Option<String>,
        /// Only list them
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub(crate) struct InstallArgs {
    #[arg(value_parser = PossibleValuesParser::new(Client::NAMES))]
    pub client: String,
    /// With install, the hooks as well; with uninstall, the hooks alone
    #[arg(long)]
    pub hooks: bool,
    /// The repository's settings instead of the user's
    #[arg(long)]
    pub project: bool,
    /// Only print the change
    #[arg(long)]
    pub dry_run: bool,
}
