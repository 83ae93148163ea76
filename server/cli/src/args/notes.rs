//! The arguments of the commands on notes.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use postil_engine::{Guard, GuardAction, Kind};

use super::TARGETS;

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
        #[command(flatten)]
        guard: GuardArgs,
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
    /// Bring notes back from the trash or the archive, or as they were before their last change
    Restore {
        #[command(flatten)]
        ids: Ids,
        /// Bring back this version, as `note history` numbers them
        #[arg(long, value_name = "NUMBER")]
        to: Option<usize>,
    },
    /// List a note's former versions
    History { id: String },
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
    #[command(flatten)]
    pub guard: GuardArgs,
}

#[derive(Args)]
pub(crate) struct GuardArgs {
    /// Code that must not be written there, in ast-grep syntax such as 'json.loads($CHUNK)'
    #[arg(long, allow_hyphen_values = true, value_name = "PATTERN", group = "any_guard")]
    pub guard: Option<String>,
    /// The same, as a regular expression
    #[arg(long, allow_hyphen_values = true, value_name = "REGEX", group = "any_guard")]
    pub guard_regex: Option<String>,
    /// The guard warns instead of blocking
    #[arg(long, requires = "any_guard")]
    pub warn: bool,
    /// The guard is only for this language
    #[arg(long, requires = "any_guard")]
    pub language: Option<String>,
}

impl GuardArgs {
    pub(crate) fn guard(self) -> Option<Guard> {
        let action = if self.warn { GuardAction::Warn } else { GuardAction::Block };
        Some(Guard {
            is_regex: self.guard.is_none(),
            pattern: self.guard.or(self.guard_regex)?,
            action,
            language: self.language,
            other: Vec::new(),
        })
    }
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
