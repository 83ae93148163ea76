//! What front ends ask for. Each module composes one answer from the layers below, and returns it as a plain value.

mod advice;
mod blame;
mod branch;
mod brief;
mod card;
mod check;
mod comparison;
mod context;
mod evaluate_search;
mod health;
mod impact;
mod ingest;
mod locks;
mod overview;
mod planned_edit;
mod recent;
mod release;
mod replay;
mod review;
mod show;
mod stack;
mod test_commands;
mod watch;
mod why;

pub use self::advice::{FailureAdvice, FileAdvice, Heard, Nudge, Recap, Welcome};
pub(crate) use self::advice::{
    advise_on_file, files_read_by, hear_command, hear_prompt, hear_step, recap, waiting_for_review, welcome,
};
pub(crate) use self::blame::blame;
pub use self::blame::{Blame, BlamedLine};
pub use self::branch::Branch;
pub(crate) use self::branch::branch;
pub use self::brief::{BlockChange, BlockEdit, Brief, DEFAULT_BUDGET};
pub(crate) use self::brief::{brief, keep_brief};
pub use self::card::{Card, CardItem};
pub use self::check::{Checked, Finding, FindingKind, NotJudged, Precedents, Subject, Verdict};
pub(crate) use self::check::{
    check, check_before_commit, check_proposal, check_without_history, commit_folder, find_precedents,
    judge_after, judge_command, mark_command,
};
pub use self::comparison::Comparison;
pub(crate) use self::comparison::{compare, compare_at, text_of};
pub use self::context::Context;
pub(crate) use self::context::context;
pub use self::evaluate_search::Evaluation;
pub(crate) use self::evaluate_search::{evaluate_search, sample_report};
pub use self::health::{Health, IndexHealth};
pub(crate) use self::health::{check_data_folder, check_health};
pub use self::impact::{Candidate, Impact, ImpactEvaluation, ImpactRequest, Reason, TestToRun, Twin};
pub(crate) use self::impact::{evaluate_impact, impact};
pub use self::ingest::{Conversation, Dropped, Ingested, Item, Material, Reading, Turn};
pub(crate) use self::ingest::{answer_material, ingest, next_material, queued_transcripts, worth_reading};
pub use self::locks::Lock;
pub(crate) use self::locks::{lock_on_command, lock_on_file};
pub(crate) use self::overview::overview;
pub use self::overview::{Overview, Tally};
pub use self::planned_edit::PlannedEdit;
pub(crate) use self::recent::recent_events;
pub use self::recent::{DEFAULT_EVENTS, Event, Happening, Recent};
pub use self::release::Release;
pub(crate) use self::review::review;
pub use self::review::{RemovedCode, Review};
pub(crate) use self::show::show_commits;
pub use self::show::{ChangedFile, DEFAULT_DIFF_LINES, Shown, ShownCommit};
pub(crate) use self::test_commands::project_test_commands;
pub use self::watch::Watch;
pub(crate) use self::watch::{catch_up_when_idle, watch_repo};
pub use self::why::Why;
pub(crate) use self::why::why;
