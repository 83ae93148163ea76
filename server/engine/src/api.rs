//! The methods that front ends call. Each only delegates: the function that it names says what it does.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use postil_git::RepoPath;
use postil_memory::{self as memory, Problem};

use crate::answers::{
    BlockChange, Brief, Checked, Context, Evaluation, FailureAdvice, Health, Heard, Impact, ImpactEvaluation,
    ImpactRequest, Ingested, Item, Lock, Material, Overview, Precedents, Reading, Recent, Shown, Subject,
    Watch, Welcome, Why, answer_material, brief, check, check_before_commit, check_data_folder, check_health,
    check_proposal, commit_folder, context, evaluate_impact, evaluate_search, find_precedents, hear_command,
    hear_prompt, impact, ingest, keep_brief, lock_on_command, lock_on_file, next_material, overview,
    queued_transcripts, recent_events, show_commits, watch_repo, welcome, why, worth_reading,
};
use crate::base::{Edit, Result};
use crate::graph::{GraphView, graph_view};
use crate::history::{CoChanges, co_changes, expect_edit, prepare_for_hooks, prepare_open_file};
use crate::index::{
    CodeIndex, Progress, Repo, SyncMode, SyncReport, add_repository, deepen, find_repository,
    index_when_idle, is_up_to_date, known_repositories, remove_repository, scan_for_repositories,
};
use crate::models::{Embedded, embed_all};
use crate::notes::{
    Added, Draft, Filter, Note, Notes, Patterns, Revision, Scope, Topic, TopicSummary, UserText, add_note,
    approve_note, archive_faded, check_note_exists, check_pending, compact_topics, confirm_note,
    export_notes, file_text, find_duplicates, find_patterns, list_notes, list_topics, load_topic,
    merge_notes, note_exists, note_problems, notes_in_file, open_scope, pending_ids, pending_in, reject_note,
    related_notes, remove_note, restore_note, retire_note, review_queue, revise_note, save_file_text,
    scratch_folder, session_texts, share_note, show_note, target_at, user_prompts,
};
use crate::search::{Hits, Search, find_hits};
use crate::sessions::{
    Forgotten, Outgoing, Pulled, Session, SessionView, forget_session, leave_for_model, list_sessions,
    outgoing_stories, pull_stories, push_stories, record_edit, record_read, record_stop, show_session, sync,
    sync_all, sync_and_answer,
};
use crate::worktree::{Caller, Engine, Known, Target};

impl Engine {
    pub fn check_data_folder(&self) -> Result<()> {
        check_data_folder(self)
    }

    pub fn index_when_idle(&self, root: PathBuf) {
        index_when_idle(self, root)
    }

    pub fn repositories(&self, caller: Caller) -> Result<Vec<Known>> {
        known_repositories(self, caller)
    }

    pub fn repository(&self, typed: &str, folder: Option<&Path>, caller: Caller) -> Result<Known> {
        find_repository(self, typed, folder, caller)
    }

    pub fn remove(&self, known: &Known, caller: Caller) -> Result<()> {
        remove_repository(self, known, caller)
    }

    pub fn scan(&self, folder: &Path, caller: Caller) -> Result<Vec<PathBuf>> {
        scan_for_repositories(self, folder, caller)
    }

    pub fn note_problems(&self, file: &Path, text: &str) -> Option<Vec<Problem>> {
        note_problems(self, file, text)
    }

    pub fn scope(&self, folder: &Path, target: Option<&OsStr>, caller: Caller) -> Result<Scope> {
        open_scope(self, folder, target, caller)
    }

    pub fn prompts(&self) -> Result<Vec<UserText>> {
        user_prompts(self)
    }

    pub fn session_texts(&self) -> Result<Vec<UserText>> {
        session_texts(self)
    }

    /// Opens the repository around a file or folder, registering it if the settings allow.
    pub fn open(&self, path: &Path, caller: Caller) -> Result<Repo> {
        Repo::open(self, path, caller)
    }

    pub fn add(&self, folder: &Path, caller: Caller) -> Result<Repo> {
        add_repository(self, folder, caller)
    }

    pub fn session(&self, client: &'static str, id: &str, subagent: Option<&str>, folder: &Path) -> Session {
        Session::new(self, client, id, subagent, folder)
    }
}

impl Repo {
    pub fn notes(&self) -> Notes<'_> {
        Notes::of(self)
    }

    /// The code index, brought up to date as far as `mode` allows.
    pub fn code(&self, mode: SyncMode, progress: Progress) -> Result<CodeIndex<'_>> {
        CodeIndex::synced(self, mode, progress)
    }

    pub fn sync(&mut self, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
        sync(self, mode, progress)
    }

    pub fn sync_all(&mut self, mode: SyncMode, progress: Progress) -> Result<SyncReport> {
        sync_all(self, mode, progress)
    }

    pub fn deepen(&self, progress: Progress) -> Result<usize> {
        deepen(self, SyncMode::Full, usize::MAX, progress)
    }

    pub fn check(&self, subject: &Subject) -> Result<Checked> {
        check(self, subject)
    }

    pub fn check_before_commit(&self) -> Result<Checked> {
        check_before_commit(self)
    }

    pub fn check_proposal(&self, file: &Path, old: Option<String>, new: String) -> Result<Checked> {
        check_proposal(self, file, old, new)
    }

    pub fn evaluate_search(&self, with_samples: bool, progress: Progress) -> Result<Evaluation> {
        evaluate_search(self, with_samples, progress)
    }

    pub fn health(&self) -> Result<Health> {
        check_health(self)
    }

    pub fn evaluate_impact(&self, with_samples: bool, progress: Progress) -> Result<ImpactEvaluation> {
        evaluate_impact(self, with_samples, progress)
    }

    pub fn queued_transcripts(&self) -> Result<Vec<PathBuf>> {
        queued_transcripts(self)
    }

    pub fn next_material(&self, done: Option<&str>) -> Result<Option<(Material, usize)>> {
        next_material(self, done)
    }

    pub fn answer_material(&self, id: &str, item: &Item, agent: &str) -> Result<Note> {
        answer_material(self, id, item, agent)
    }

    pub fn worth_reading(&self, files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        worth_reading(self, files)
    }

    pub fn recent(&self, limit: usize, since: Option<&str>) -> Result<Recent> {
        recent_events(self, limit, since)
    }

    pub fn show(&self, revisions: &[String], paths: &[RepoPath], max_lines: usize) -> Result<Shown> {
        show_commits(self, revisions, paths, max_lines)
    }

    pub fn watch(&self) -> Watch {
        watch_repo(self)
    }

    pub fn why(&self, target: &Target) -> Result<Why> {
        why(self, target)
    }

    pub fn co_changes(&self, path: &RepoPath) -> Result<CoChanges> {
        co_changes(self, path)
    }

    pub fn expect_edit(&self, file: &Path) -> Result<bool> {
        expect_edit(self, file)
    }

    pub fn prepare_for_hooks(self, file: &Path) -> Result<()> {
        prepare_for_hooks(self, file)
    }

    pub fn prepare(&self, path: &RepoPath) -> Result<()> {
        prepare_open_file(self, path)
    }

    pub fn is_up_to_date(&self) -> Result<bool> {
        is_up_to_date(self)
    }

    pub fn scratch_folder(&self) -> PathBuf {
        scratch_folder(self)
    }

    pub fn target_at(&self, file: &Path, lines: &[u32]) -> Result<String> {
        target_at(self, file, lines)
    }

    pub fn outgoing(&self, remote: Option<&str>) -> Result<Outgoing> {
        outgoing_stories(self, remote)
    }

    pub fn push(&self, outgoing: &Outgoing) -> Result<()> {
        push_stories(self, outgoing)
    }

    pub fn pull(&self, remote: Option<&str>) -> Result<Pulled> {
        pull_stories(self, remote)
    }
}

impl CodeIndex<'_> {
    pub fn brief(&self, budget: usize) -> Result<Brief> {
        brief(self, budget)
    }

    pub fn keep_brief(&self, file: Option<&Path>, budget: Option<usize>) -> Result<BlockChange> {
        keep_brief(self, file, budget)
    }

    pub fn context(&self, target: &Target) -> Result<Context> {
        context(self, target)
    }

    pub fn impact(&self, request: &ImpactRequest) -> Result<Impact> {
        impact(self, request)
    }

    pub fn ingest(&self, readings: &[Reading], is_dry_run: bool, progress: Progress) -> Result<Ingested> {
        ingest(self, readings, is_dry_run, progress)
    }

    pub fn overview(&self) -> Result<Overview> {
        overview(self)
    }

    pub fn graph_view(&self, target: Option<&Target>) -> Result<GraphView> {
        graph_view(self, target)
    }
}

impl Notes<'_> {
    pub fn precedents(&self, approach: &str) -> Result<Precedents> {
        find_precedents(self, approach)
    }

    pub fn embed(&self, is_dry_run: bool, progress: Progress) -> Result<Embedded> {
        embed_all(self, is_dry_run, progress)
    }

    pub fn add(&self, draft: &Draft) -> Result<Added> {
        add_note(self, draft)
    }

    pub fn revise(&self, id: &str, revision: &Revision) -> Result<Note> {
        revise_note(self, id, revision)
    }

    pub fn retire(&self, id: &str, revision: &Revision) -> Result<Note> {
        retire_note(self, id, revision)
    }

    pub fn confirm(&self, id: &str) -> Result<Note> {
        confirm_note(self, id)
    }

    pub fn share(&self, id: &str) -> Result<Note> {
        share_note(self, id)
    }

    pub fn remove(&self, id: &str) -> Result<Note> {
        remove_note(self, id)
    }

    pub fn restore(&self, id: &str) -> Result<Note> {
        restore_note(self, id)
    }

    pub fn file_text(&self, id: &str) -> Result<(Note, String)> {
        file_text(self, id)
    }

    pub fn save_file_text(&self, id: &str, before: &str, scratch: &Path) -> Result<Note> {
        save_file_text(self, id, before, scratch)
    }

    pub fn pending_in(&self, path: &RepoPath) -> Result<Vec<Note>> {
        pending_in(self, path)
    }

    pub fn export(&self, filter: &Filter) -> Result<String> {
        export_notes(self, filter)
    }

    pub fn archive_faded(&self, is_dry_run: bool) -> Result<Vec<Note>> {
        archive_faded(self, is_dry_run)
    }

    pub fn merge(&self, ids: &[String], revision: &Revision) -> Result<Note> {
        merge_notes(self, ids, revision)
    }

    pub fn topics(&self) -> Vec<TopicSummary> {
        list_topics(self)
    }

    pub fn topic(&self, name: &str) -> Result<Topic> {
        load_topic(self, name)
    }

    pub fn compact(&self, name: Option<&str>, is_dry_run: bool) -> Result<Vec<Note>> {
        compact_topics(self, name, is_dry_run)
    }

    pub fn patterns(&self) -> Result<Patterns> {
        find_patterns(self)
    }

    pub fn show(&self, id: &str) -> Result<Note> {
        show_note(self, id)
    }

    pub fn check_exists(&self, id: &str) -> Result<()> {
        check_note_exists(self, id)
    }

    pub fn exists(&self, id: &str) -> bool {
        note_exists(self, id)
    }

    pub fn list(&self, filter: &Filter) -> Result<Vec<Note>> {
        list_notes(self, filter)
    }

    pub fn in_file(&self, path: &RepoPath, explain: bool) -> Result<Vec<Note>> {
        notes_in_file(self, path, explain)
    }

    pub fn queue(&self) -> Result<Vec<Note>> {
        review_queue(self)
    }

    pub fn pending_ids(&self) -> Vec<(String, memory::Kind)> {
        pending_ids(self)
    }

    pub fn related(&self, id: &str) -> Result<Vec<Note>> {
        related_notes(self, id)
    }

    pub fn check_pending(&self, id: &str) -> Result<()> {
        check_pending(self, id)
    }

    pub fn approve(&self, id: &str) -> Result<Note> {
        approve_note(self, id)
    }

    pub fn reject(&self, id: &str) -> Result<Note> {
        reject_note(self, id)
    }

    pub fn duplicates(&self) -> Result<Vec<Vec<Note>>> {
        find_duplicates(self)
    }

    pub fn search(&self, search: &Search, mode: SyncMode, progress: Progress) -> Result<Hits> {
        find_hits(self, search, mode, progress)
    }

    pub fn sessions(&self, limit: usize) -> Result<Vec<SessionView>> {
        list_sessions(self, limit)
    }

    pub fn session(&self, typed: &str) -> Result<SessionView> {
        show_session(self, typed)
    }

    pub fn forget_session(&self, typed: &str) -> Result<Forgotten> {
        forget_session(self, typed)
    }
}

impl Session {
    pub fn prompted(&self, prompt: &str) -> Result<Heard> {
        hear_prompt(self, prompt)
    }

    pub fn ran(&self, line: &str, passed: Option<bool>, output: &str) -> Result<Option<FailureAdvice>> {
        hear_command(self, line, passed, output)
    }

    pub fn started(&self, repo: Option<&Repo>, has_forgotten: bool) -> Result<Option<Welcome>> {
        welcome(self, repo, has_forgotten)
    }

    pub fn lock_on_file(&self, file: &Path) -> Result<Option<Lock>> {
        lock_on_file(self, file)
    }

    pub fn lock_on_command(&self, line: &str) -> Result<Option<Lock>> {
        lock_on_command(self, line)
    }

    pub fn commit_folder(&self, line: &str) -> Option<std::path::PathBuf> {
        commit_folder(self, line)
    }

    pub fn read(&self, file: &Path) -> Result<()> {
        record_read(self, file)
    }

    pub fn edited(&self, file: &Path, edit: &Edit, original: Option<&str>) -> Result<()> {
        record_edit(self, file, edit, original)
    }

    pub fn stopped(&self) -> Result<()> {
        record_stop(self)
    }

    pub fn leave_for_model(&self, transcript: Option<&Path>) -> Result<Option<PathBuf>> {
        leave_for_model(self, transcript)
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
