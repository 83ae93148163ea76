//! The methods that front ends call. Each only delegates, to the function that is named after its `=`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use postil_git::RepoPath;
use postil_memory::{self as memory, Problem};

use crate::answers::{
    Blame, BlockChange, Branch, Brief, Checked, Comparison, Context, Evaluation, FailureAdvice, FileAdvice,
    Health, Heard, Impact, ImpactEvaluation, ImpactRequest, Ingested, Item, Lock, Material, Nudge, Overview,
    Precedents, Reading, Recap, Recent, Review, Shown, Subject, Verdict, Watch, Welcome, Why, advise_on_file,
    answer_material, blame, branch, brief, catch_up_when_idle, check, check_before_commit, check_data_folder,
    check_health, check_proposal, check_without_history, commit_folder, compare, compare_at, context,
    evaluate_impact, evaluate_search, files_read_by, find_precedents, hear_command, hear_prompt, hear_step,
    impact, ingest, judge_after, judge_command, keep_brief, lock_on_command, lock_on_file, mark_command,
    next_material, overview, project_test_commands, queued_transcripts, recap, recent_events, review,
    sample_report, show_commits, text_of, waiting_for_review, watch_repo, welcome, why, worth_reading,
};
use crate::base::{Edit, Limits, Result};
use crate::graph::{GraphView, graph_view};
use crate::history::{
    CoChanges, ForgeChoice, ForgeStatus, co_changes, expect_edit, fetch_pulls, forge_status, forget_pulls,
    prepare_for_hooks, prepare_open_file, refresh_pulls,
};
use crate::index::{
    CodeIndex, Progress, Repo, SyncMode, SyncReport, add_repository, deepen, find_repository, is_up_to_date,
    known_repositories, remove_repository, scan_for_repositories,
};
use crate::models::{Embedded, embed_all};
use crate::notes::{
    Added, Draft, Filter, Note, NoteVersion, Notes, Patterns, Revision, Scope, Topic, TopicSummary, UserText,
    add_note, approve_note, archive_faded, check_note_exists, check_pending, check_restorable,
    compact_topics, confirm_note, export_notes, file_text, find_duplicates, find_patterns, list_notes,
    list_topics, load_topic, merge_notes, note_exists, note_history, note_problems, notes_in_file,
    open_scope, pending_ids, pending_in, reject_note, related_notes, remove_note, restore_note, retire_note,
    review_queue, revise_note, save_file_text, scratch_folder, session_texts, share_note, show_note,
    target_at, user_prompts,
};
use crate::search::{FileSignals, Hits, Search, find_hits};
use crate::sessions::{
    Correction, Forgotten, Imported, Outgoing, PastSession, Pulled, Session, SessionView, find_correction,
    forget_correction, forget_session, import_sessions, leave_for_model, list_corrections, list_sessions,
    outgoing_stories, promote_correction, pull_stories, push_stories, record_edit, record_read, record_stop,
    show_session, sync, sync_all, sync_and_answer,
};
use crate::worktree::{Caller, Engine, Known, Target};

/// Writes methods that pass `self` and their arguments on, so that no logic can settle here.
macro_rules! delegate {
    ($receiver:ty: $(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty = $function:path;)+) => {$(
        pub fn $name(self: $receiver, $($argument: $type),*) -> $output {
            $function(self, $($argument),*)
        }
    )+};
}

impl Engine {
    delegate! { &Self:
        fn check_data_folder() -> Result<()> = check_data_folder;
        fn index_when_idle(root: PathBuf) -> () = catch_up_when_idle;
        fn repositories(caller: Caller) -> Result<Vec<Known>> = known_repositories;
        fn repository(typed: &str, folder: Option<&Path>, caller: Caller) -> Result<Known> = find_repository;
        fn remove(known: &Known, caller: Caller) -> Result<()> = remove_repository;
        fn scan(folder: &Path, caller: Caller) -> Result<Vec<PathBuf>> = scan_for_repositories;
        fn note_problems(file: &Path, text: &str) -> Option<Vec<Problem>> = note_problems;
        fn scope(folder: &Path, target: Option<&OsStr>, caller: Caller) -> Result<Scope> = open_scope;
        fn prompts() -> Result<Vec<UserText>> = user_prompts;
        fn session_texts() -> Result<Vec<UserText>> = session_texts;
        fn open(path: &Path, caller: Caller) -> Result<Repo> = Repo::open;
        fn add(folder: &Path, caller: Caller) -> Result<Repo> = add_repository;
        fn session(client: &'static str, id: &str, subagent: Option<&str>, folder: &Path) -> Session
            = Session::new;
    }
}

impl Repo {
    delegate! { &Self:
        fn notes() -> Notes<'_> = Notes::of;
        fn code(mode: SyncMode, progress: Progress) -> Result<CodeIndex<'_>> = CodeIndex::synced;
        fn deepen(progress: Progress) -> Result<usize> = deepen;
        fn check(subject: &Subject) -> Result<Checked> = check;
        fn check_without_history(subject: &Subject) -> Result<Checked> = check_without_history;
        fn review(subject: &Subject, progress: Progress) -> Result<Review> = review;
        fn test_commands() -> Vec<String> = project_test_commands;
        fn check_before_commit() -> Result<Checked> = check_before_commit;
        fn check_proposal(file: &Path, old: Option<String>, new: String) -> Result<Checked> = check_proposal;
        fn evaluate_search(with_samples: bool, progress: Progress) -> Result<Evaluation> = evaluate_search;
        fn health() -> Result<Health> = check_health;
        fn evaluate_impact(with_samples: bool, progress: Progress) -> Result<ImpactEvaluation>
            = evaluate_impact;
        fn queued_transcripts() -> Result<Vec<PathBuf>> = queued_transcripts;
        fn next_material(done: Option<&str>) -> Result<Option<(Material, usize)>> = next_material;
        fn answer_material(id: &str, item: &Item, agent: &str) -> Result<Note> = answer_material;
        fn worth_reading(files: Vec<PathBuf>) -> Result<Vec<PathBuf>> = worth_reading;
        fn recent(limit: usize, since: Option<&str>) -> Result<Recent> = recent_events;
        fn show(revisions: &[String], paths: &[RepoPath], max_lines: usize) -> Result<Shown> = show_commits;
        fn watch() -> Watch = watch_repo;
        fn at_revision(revision: &str) -> Result<Repo> = Repo::at;
        fn why(target: &Target) -> Result<Why> = why;
        fn blame(target: &Target) -> Result<Blame> = blame;
        fn compare(revision: Option<&str>, target: &Target) -> Result<Comparison> = compare;
        fn compare_at(revision: &str, path: &RepoPath, line: u32) -> Result<Comparison> = compare_at;
        fn text_of(path: &RepoPath) -> Result<String> = text_of;
        fn branch(base: Option<&str>) -> Result<Branch> = branch;
        fn co_changes(path: &RepoPath) -> Result<CoChanges> = co_changes;
        fn expect_edit(file: &Path) -> Result<bool> = expect_edit;
        fn prepare(path: &RepoPath) -> Result<()> = prepare_open_file;
        fn is_up_to_date() -> Result<bool> = is_up_to_date;
        fn scratch_folder() -> PathBuf = scratch_folder;
        fn target_at(file: &Path, lines: &[u32]) -> Result<String> = target_at;
        fn fetch_pulls(choice: &ForgeChoice, progress: Progress) -> Result<ForgeStatus> = fetch_pulls;
        fn refresh_pulls() -> () = refresh_pulls;
        fn forge_status() -> Result<ForgeStatus> = forge_status;
        fn forget_pulls() -> Result<ForgeStatus> = forget_pulls;
        fn import_sessions(sessions: &mut dyn Iterator<Item = PastSession>, is_dry_run: bool) -> Result<Imported>
            = import_sessions;
        fn corrections() -> Result<Vec<Correction>> = list_corrections;
        fn correction(typed: &str) -> Result<Correction> = find_correction;
        fn forget_correction(typed: &str) -> Result<Correction> = forget_correction;
        fn promote_correction(typed: &str, kind: memory::Kind, text: Option<&str>) -> Result<Added>
            = promote_correction;
        fn outgoing(remote: Option<&str>) -> Result<Outgoing> = outgoing_stories;
        fn push(outgoing: &Outgoing) -> Result<()> = push_stories;
        fn pull(remote: Option<&str>) -> Result<Pulled> = pull_stories;
    }

    delegate! { &mut Self:
        fn sync(mode: SyncMode, progress: Progress) -> Result<SyncReport> = sync;
        fn sync_all(mode: SyncMode, progress: Progress) -> Result<SyncReport> = sync_all;
    }

    delegate! { Self:
        fn prepare_for_hooks(file: &Path) -> Result<()> = prepare_for_hooks;
    }
}

impl CodeIndex<'_> {
    delegate! { &Self:
        fn brief(budget: usize) -> Result<Brief> = brief;
        fn keep_brief(file: Option<&Path>, budget: Option<usize>) -> Result<BlockChange> = keep_brief;
        fn context(target: &Target) -> Result<Context> = context;
        fn impact(request: &ImpactRequest) -> Result<Impact> = impact;
        fn ingest(readings: &[Reading], is_dry_run: bool, progress: Progress) -> Result<Ingested> = ingest;
        fn sample_report(report: &str) -> Result<Vec<(RepoPath, FileSignals)>> = sample_report;
        fn overview() -> Result<Overview> = overview;
        fn graph_view(target: Option<&Target>) -> Result<GraphView> = graph_view;
    }
}

impl Notes<'_> {
    delegate! { &Self:
        fn precedents(approach: &str) -> Result<Precedents> = find_precedents;
        fn embed(is_dry_run: bool, progress: Progress) -> Result<Embedded> = embed_all;
        fn add(draft: &Draft) -> Result<Added> = add_note;
        fn revise(id: &str, revision: &Revision) -> Result<Note> = revise_note;
        fn retire(id: &str, revision: &Revision) -> Result<Note> = retire_note;
        fn confirm(id: &str) -> Result<Note> = confirm_note;
        fn share(id: &str) -> Result<Note> = share_note;
        fn remove(id: &str) -> Result<Note> = remove_note;
        fn restore(id: &str, version: Option<usize>) -> Result<Note> = restore_note;
        fn check_restorable(id: &str) -> Result<()> = check_restorable;
        fn history(id: &str) -> Result<Vec<NoteVersion>> = note_history;
        fn file_text(id: &str) -> Result<(Note, String)> = file_text;
        fn save_file_text(id: &str, before: &str, scratch: &Path) -> Result<Note> = save_file_text;
        fn pending_in(path: &RepoPath) -> Result<Vec<Note>> = pending_in;
        fn export(filter: &Filter) -> Result<String> = export_notes;
        fn archive_faded(is_dry_run: bool) -> Result<Vec<Note>> = archive_faded;
        fn merge(ids: &[String], revision: &Revision) -> Result<Note> = merge_notes;
        fn topics() -> Vec<TopicSummary> = list_topics;
        fn topic(name: &str) -> Result<Topic> = load_topic;
        fn compact(name: Option<&str>, is_dry_run: bool) -> Result<Vec<Note>> = compact_topics;
        fn patterns() -> Result<Patterns> = find_patterns;
        fn show(id: &str) -> Result<Note> = show_note;
        fn check_exists(id: &str) -> Result<()> = check_note_exists;
        fn exists(id: &str) -> bool = note_exists;
        fn list(filter: &Filter) -> Result<Vec<Note>> = list_notes;
        fn in_file(path: &RepoPath, explain: bool) -> Result<Vec<Note>> = notes_in_file;
        fn queue() -> Result<Vec<Note>> = review_queue;
        fn pending_ids() -> Vec<(String, memory::Kind)> = pending_ids;
        fn related(id: &str) -> Result<Vec<Note>> = related_notes;
        fn check_pending(id: &str) -> Result<()> = check_pending;
        fn approve(id: &str) -> Result<Note> = approve_note;
        fn reject(id: &str) -> Result<Note> = reject_note;
        fn duplicates() -> Result<Vec<Vec<Note>>> = find_duplicates;
        fn search(search: &Search, mode: SyncMode, progress: Progress) -> Result<Hits> = find_hits;
        fn sessions(limit: usize) -> Result<Vec<SessionView>> = list_sessions;
        fn session(typed: &str) -> Result<SessionView> = show_session;
        fn forget_session(typed: &str) -> Result<Forgotten> = forget_session;
    }
}

impl Session {
    delegate! { &Self:
        fn prompted(prompt: &str) -> Result<Heard> = hear_prompt;
        fn ran(line: &str, passed: Option<bool>, output: &str) -> Result<Option<FailureAdvice>>
            = hear_command;
        fn started(repo: Option<&Repo>, has_forgotten: bool) -> Result<Option<Welcome>> = welcome;
        fn recap(repo: Option<&Repo>) -> Result<Recap> = recap;
        fn stepped() -> Result<Option<Nudge>> = hear_step;
        fn advise_on_file(repo: &Repo, file: &Path) -> Result<FileAdvice> = advise_on_file;
        fn files_read_by(line: &str) -> Vec<PathBuf> = files_read_by;
        fn waiting_for_review() -> Result<Option<usize>> = waiting_for_review;
        fn lock_on_file(file: &Path) -> Result<Option<Lock>> = lock_on_file;
        fn lock_on_command(line: &str) -> Result<Option<Lock>> = lock_on_command;
        fn commit_folder(line: &str) -> Option<PathBuf> = commit_folder;
        fn judge_command(line: &str, limits: Limits) -> Result<Verdict> = judge_command;
        fn mark_command(line: &str) -> Result<()> = mark_command;
        fn judge_after(line: &str, files: &[PathBuf], limits: Limits) -> Result<Verdict> = judge_after;
        fn read(file: &Path) -> Result<()> = record_read;
        fn edited(file: &Path, edit: &Edit, original: Option<&str>) -> Result<()> = record_edit;
        fn stopped() -> Result<()> = record_stop;
        fn leave_for_model(transcript: Option<&Path>) -> Result<Option<PathBuf>> = leave_for_model;
    }
}

impl Scope {
    /// Syncs first, if there is a repository.
    pub fn answer<T>(
        &mut self,
        mode: SyncMode,
        progress: Progress,
        question: impl Fn(&Notes) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Repository(repo) => sync_and_answer(repo, mode, progress, |repo| question(&repo.notes())),
            Self::Outside(_) => question(&self.notes()),
        }
    }
}
