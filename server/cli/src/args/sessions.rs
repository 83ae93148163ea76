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
    /// Give commits their prompts from this repository's past sessions of Claude Code, Codex and Gemini CLI
    Import {
        /// Only list the commits and their prompts
        #[arg(long)]
        dry_run: bool,
    },
    /// Delete all that is kept of a session, for good
    Forget { id: String },
}

#[derive(Subcommand)]
pub(crate) enum CorrectionCommand {
    /// List this repository's corrections, the latest first
    List,
    /// Turn one into a note of your own, on the same code
    Promote {
        id: String,
        /// What kind of note it becomes
        #[arg(long, default_value = "constraint")]
        kind: postil_engine::Kind,
        /// Other words for it
        #[arg(long)]
        text: Option<String>,
    },
    /// Delete one, for good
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

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub(crate) struct IngestArgs {
    /// Design documents (Markdown, text, PDF, docx), images, transcripts, or folders of documents
    #[arg(group = "what", value_name = "PATH")]
    pub paths: Vec<std::path::PathBuf>,
    /// This repository's past sessions of Claude Code, Codex and Gemini CLI
    #[arg(long, group = "what")]
    pub sessions: bool,
    /// Draft merges of duplicate notes, and invariants across lessons
    #[arg(long, group = "what")]
    pub notes: bool,
    /// Embed notes and commits with llm.embedding_model, for search
    #[arg(long, group = "what")]
    pub embed: bool,
    /// Only show what would be sent
    #[arg(long)]
    pub dry_run: bool,
    /// Read the transcripts that sessions have left, and log a failure
    #[arg(long, hide = true, group = "what")]
    pub background: bool,
}
