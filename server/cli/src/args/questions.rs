//! The arguments of the commands that ask about a project.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use postil_engine::{DEFAULT_HITS, Detail, FindingKind, Search};

#[derive(Args)]
pub(crate) struct SearchArgs {
    /// Any words, or a whole bug report; - reads it from stdin
    #[arg(allow_hyphen_values = true, required_unless_present_any = ["evaluate", "author", "since", "until", "path"])]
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
    /// Other repositories too, even if this one has enough
    #[arg(long, conflicts_with_all = ["repo", "path"])]
    pub all: bool,
    /// Only this file or folder, and its commits and notes
    #[arg(long)]
    pub path: Option<String>,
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
    /// With --json, every candidate's signals, for fitting weights
    #[arg(long, hide = true)]
    pub samples: bool,
}

#[derive(Args)]
pub(crate) struct ContextArgs {
    pub target: Option<OsString>,
    /// A notebook topic's overview and index instead
    #[arg(long, conflicts_with = "target")]
    pub topic: Option<String>,
    /// The most tokens that the answer may take [default for the brief: 2000]
    #[arg(long, value_name = "TOKENS")]
    pub budget: Option<usize>,
    /// Keep the brief in a marked block of this file [default: AGENTS.md or CLAUDE.md]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["target", "topic"])]
    pub write: Option<Option<PathBuf>>,
    /// Take that block out again
    #[arg(long, value_name = "FILE", conflicts_with_all = ["target", "topic", "write"])]
    pub remove: Option<Option<PathBuf>>,
}

#[derive(Args)]
pub(crate) struct ImpactArgs {
    /// [default: the uncommitted changes]
    #[arg(value_name = "TARGET")]
    pub targets: Vec<OsString>,
    /// Start from all that has changed since the branch left this revision
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// What the change is for, in words; - reads them from stdin
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    pub intent: Option<String>,
    /// How many files [default: up to 10, without the unlikely]
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<usize>,
    /// Replay this repository's history, and say how often the answer was right
    #[arg(long, conflicts_with_all = ["targets", "intent", "base"])]
    pub evaluate: bool,
    /// With --evaluate and --json, every candidate's signals, for fitting weights
    #[arg(long, hide = true, requires = "evaluate")]
    pub samples: bool,
}

#[derive(Args)]
pub(crate) struct GraphArgs {
    /// Only this and its neighbours
    pub target: Option<OsString>,
    /// [default: by the ending of --output, else mermaid]
    #[arg(long)]
    pub format: Option<GraphFormat>,
    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The most boxes in a diagram; files are joined into folders to fit
    #[arg(long, short = 'n', default_value_t = 30, value_name = "N")]
    pub limit: usize,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Mermaid,
    Dot,
    Html,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Only what is staged
    #[arg(long, conflicts_with = "base")]
    pub staged: bool,
    /// All that has changed since the branch left this revision
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    #[arg(long, default_value = "text")]
    pub format: CheckFormat,
    /// Let findings of this kind block too; may be repeated
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = PossibleValuesParser::new(FindingKind::WORDS))]
    pub fail_on: Vec<String>,
    /// Print nothing when there are no findings
    #[arg(long, short)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum CheckFormat {
    Text,
    Markdown,
    Sarif,
}
