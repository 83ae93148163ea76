//! What git's history says about lines, files and commits.
//!
//! `lines` is the one line history, which `trace` walks and `latest` keeps for hooks. `commits` dresses a commit for
//! an answer. `commit_files` and `cochange` count what changes together, `reverts` and `tried` find what was taken
//! back, and `rules` finds where the rules for agents came from. `pulls`, `adrs` and `checkpoints` read the reasons that
//! are written down outside commit messages.

mod adrs;
mod checkpoints;
mod cochange;
mod commit_files;
mod commits;
mod latest;
mod lines;
mod prepare;
mod pulls;
mod reverts;
pub(crate) mod rules;
mod trace;
mod tried;
mod uncommitted;

pub(crate) use self::adrs::{decision_records, records_about};
pub use self::cochange::{CoChanges, Partner};
pub(crate) use self::cochange::{LEAST_CHANCE, co_changes, likely_partners, partners_of};
pub(crate) use self::commit_files::{
    CommitFiles, RecentChanges, changed_along, commits_and_turns, places_by_file,
};
pub use self::commits::{Check, Commit, Prompt, PullRequest};
pub(crate) use self::commits::{MAX_CHECKS, MAX_PROMPTS, explained_commit, load_commit};
pub(crate) use self::latest::{expect_edit, latest_changes, prepare_for_hooks, prepared_changes};
pub(crate) use self::lines::{LineHistory, decisions, line_history, real_changes};
pub(crate) use self::prepare::prepare_open_file;
pub use self::pulls::{ClosedIssue, Comment, ForgeChoice, ForgeStatus, PullView};
pub(crate) use self::pulls::{
    commit_naming, discussion_of, fetch_pulls, forge_status, forget_pulls, refresh_pulls, view_of, with_pull,
};
pub(crate) use self::reverts::{
    ChangedLines, Effort, FileHistory, MAX_MARKED, MOST_READ, line_difference, percent_in, revert_message,
    undone_lines,
};
pub(crate) use self::rules::{BLOCK_END, BLOCK_START, Rule, rule_origin};
pub(crate) use self::trace::Reach;
pub use self::tried::Tried;
pub(crate) use self::tried::tried_at;
