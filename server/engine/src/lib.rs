//! The index and the answers. It is synchronous, returns plain values, prints nothing and knows no protocol.
//!
//! The modules are layers, listed here from the bottom up, and each may use only those before it.

// The unit tests are built without `api`, so that no layer can reach upwards through a public method.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod base;

mod worktree;

mod index;

mod history;

mod notes;

mod models;

mod sessions;

mod graph;

mod search;

mod answers;

#[cfg(not(test))]
mod api;

#[cfg(test)]
mod fixture;
#[cfg(test)]
mod layers;

pub use postil_git::{Oid, RepoPath, choose_repository, is_in_repository, version as git_version};
pub use postil_memory::{
    Guard, GuardAction, Kind, Place, Problem, ProposedChange, Status, Writer, described, files, redact,
};
pub use postil_syntax::{Role, unpack_text};

pub use self::answers::{
    Blame, BlamedLine, BlockChange, BlockEdit, Branch, Brief, Candidate, Card, CardItem, ChangedFile,
    Checked, Comparison, Context, Conversation, DEFAULT_BUDGET, DEFAULT_DIFF_LINES, DEFAULT_EVENTS, Dropped,
    Evaluation, Event, FailureAdvice, FileAdvice, Finding, FindingKind, Happening, Health, Heard, Impact,
    ImpactEvaluation, ImpactRequest, IndexHealth, Ingested, Item, Lock, Material, NotJudged, Nudge, Overview,
    PlannedEdit, Precedents, Reading, Reason, Recap, Recent, Release, RemovedCode, Review, Shown,
    ShownCommit, Subject, Tally, TestToRun, Turn, Twin, Verdict, Watch, Welcome, Why,
};
pub use self::base::{
    ChangeKind, DecisionRecord, Edit, Error, FeedPage, Fetched, ForgeKind, ForgeReader, ForgeSite, Issue,
    Limits, LineChange, Llm, Model, ModelError, Provider, Pull, Question, Quote, Remark, Replacement, Result,
    Setting, Settings, SettingsSources, Successor, closed_issues, text,
};
pub use self::graph::{EdgeKind, EdgeView, Evidence, GraphView, Link, Links, NodeView, Use};
pub use self::history::{
    Check, ClosedIssue, CoChanges, Comment, Commit, ForgeChoice, ForgeStatus, Partner, Prompt, PullRequest,
    PullView, Tried,
};
pub use self::index::{
    CodeIndex, Coverage, Progress, PullCounts, Repo, SymbolEdit, SyncMode, SyncReport, Unparsed,
};
pub use self::models::Embedded;
pub use self::notes::{
    Added, Anchor, AnchorChange, Binding, Draft, Filter, GuardMatch, Note, NoteVersion, Notes, Patterns,
    Revision, Scope, State, Topic, TopicSummary, UserText,
};
pub use self::search::{
    CommitHit, DEFAULT_HITS, Detail, FileHit, FileSignals, Hit, Hits, PullHit, RuleHit, Search, What,
};
pub use self::sessions::{
    CorrectedPlace, Correction, Forgotten, Imported, ImportedCommit, Outgoing, PastSession, PastStep, Pulled,
    Session, SessionView, SharedCommit,
};
pub use self::worktree::{Caller, Engine, Known, Location, Options, Part, Target, Worktree, real_path};
