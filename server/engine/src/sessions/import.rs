//! Gives commits their prompts from the transcripts of sessions that were not captured.
//!
//! A transcript is turned into the records that hooks would have made, and those are bound by content as usual.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use postil_git::{Commit, Oid, RepoPath};
use postil_memory::{Action, Record, id_from};
use postil_syntax::shell;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::bind::{start_following, story_of};
use super::carry::CONVINCING_LINES;
use super::checks::check_run;
use super::fate::{EditFate, fates_given};
use super::patch::patch_of_commit;
use super::prompt::{prompt_action, turn_words};
use crate::base::{Edit, Error, Result, line_hashes};
use crate::index::Repo;
use crate::notes::Notes;
use crate::worktree::{Version, real_path};

/// An edit waits this long for its commit, as a captured one does. After that, only the file's next commit can take it.
const WAIT_SECONDS: i64 = 14 * 86_400;
/// A commit is the agent's own doing if it comes this soon after the agent ran `git commit`.
const COMMAND_SECONDS: u64 = 120;

/// What a transcript says was done, whichever client wrote it.
#[derive(Debug, Default)]
pub struct PastSession {
    /// The client's own.
    pub id: String,
    pub client: &'static str,
    pub folder: PathBuf,
    /// Each with its time in milliseconds, in order. Tools that failed to run are left out.
    pub steps: Vec<(i64, PastStep)>,
}

#[derive(Debug, PartialEq)]
pub enum PastStep {
    Prompt(String),
    Read(PathBuf),
    /// With the file's text before it, where the transcript has that.
    Edit(PathBuf, Edit, Option<String>),
    Command {
        line: String,
        passed: Option<bool>,
        output: String,
    },
}

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub transcripts: usize,
    /// Those of sessions that were forgotten, and stay so.
    pub forgotten: usize,
    /// The commits that gain prompts.
    pub commits: Vec<ImportedCommit>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct ImportedCommit {
    pub sha: Oid,
    pub subject: String,
    pub session: String,
    pub client: &'static str,
    pub prompts: Vec<String>,
}

pub(crate) fn import_sessions(
    repo: &Repo,
    sessions: &mut dyn Iterator<Item = PastSession>,
    is_dry_run: bool,
) -> Result<Imported> {
    repo.head()?;
    if !repo.settings.session.capture {
        return Err(Error::with_hint(
            "the setting session.capture is off",
            "`postil config set session.capture true` turns it on",
        ));
    }
    if !is_dry_run {
        repo.engine.check_writable()?;
        // So that a later rebase carries these stories along.
        start_following(repo)?;
    }
    let made_here = repo.git.commits_made_here()?.unwrap_or_default();
    let mut imported = Imported { dry_run: is_dry_run, ..Imported::default() };
    for past in sessions {
        let id = id_from(xxh3_64(past.id.as_bytes()));
        imported.transcripts += 1;
        if repo.journal.is_forgotten(&id)? {
            imported.forgotten += 1;
            continue;
        }
        let replay = Replay::of(repo, &past, id)?;
        imported.commits.extend(repo.tolerate(replay.bind(&made_here, is_dry_run))?.into_iter().flatten());
    }
    Ok(imported)
}

struct Replay<'a> {
    repo: &'a Repo,
    past: &'a PastSession,
    id: String,
    /// For each edited file, the commits that may have taken its edits, oldest first.
    takers: BTreeMap<RepoPath, Vec<Commit>>,
}

impl<'a> Replay<'a> {
    fn of(repo: &'a Repo, past: &'a PastSession, id: String) -> Result<Self> {
        let mut replay = Self { repo, past, id, takers: BTreeMap::new() };
        let mut spans: BTreeMap<RepoPath, (i64, i64)> = BTreeMap::new();
        for (time, step) in &past.steps {
            if let PastStep::Edit(file, ..) = step
                && let Some(path) = replay.path_of(file)
            {
                spans.entry(path).or_insert((time / 1000, 0)).1 = time / 1000;
            }
        }
        for (path, (first, last)) in spans {
            let mut commits = Vec::new();
            for id in repo.index()?.commits_changing(&path)? {
                if let Some((id, ..)) = repo.index()?.commit_at(id)?.filter(|&(_, rank, _)| rank >= first) {
                    commits.extend(repo.reader.commit(id).ok().filter(|commit| commit.header.time >= first));
                }
            }
            commits.sort_by_cached_key(|commit| replay.order_of(commit));
            let next = commits.iter().position(|commit| commit.author.time >= last).map_or(0, |at| at + 1);
            commits.truncate(
                commits.partition_point(|commit| commit.author.time <= last + WAIT_SECONDS).max(next),
            );
            replay.takers.insert(path, commits);
        }
        Ok(replay)
    }

    fn order_of(&self, commit: &Commit) -> (i64, Option<i64>) {
        (commit.author.time, self.repo.index().ok().and_then(|index| index.rank(commit.header.id).ok()?))
    }

    /// A worktree that a client made inside the repository holds the same files.
    fn path_of(&self, file: &Path) -> Option<RepoPath> {
        let file = real_path(&self.past.folder.join(file));
        let inside = file.strip_prefix(self.repo.root()).ok()?;
        let nested =
            [".claude/worktrees", ".worktrees"].iter().find_map(|folder| inside.strip_prefix(folder).ok());
        RepoPath::from_relative(&nested.map_or(inside.to_owned(), |rest| rest.iter().skip(1).collect()))
    }

    fn text_in(&self, tree: Option<Oid>, path: &RepoPath) -> Vec<u8> {
        tree.and_then(|tree| self.repo.read_bytes(Version::Tree(tree), path).ok()?).unwrap_or_default()
    }

    /// The file as it was last committed before some time.
    fn base_of(&self, path: &RepoPath, time: i64) -> String {
        let next = self.takers[path].iter().find(|commit| commit.header.time >= time / 1000);
        let tree = match next {
            Some(next) => self.repo.reader.parent_tree(&next.header).ok().flatten(),
            None => self.repo.head.as_ref().map(|head| head.tree),
        };
        String::from_utf8_lossy(&self.text_in(tree, path)).into_owned()
    }

    /// A tool may replace a part of a line, so each edit is made again on its file to learn the whole lines.
    fn records(&self) -> Vec<Record> {
        let (notes, mut texts) = (Notes::of(self.repo), BTreeMap::<RepoPath, String>::new());
        let mut action_of = |time: i64, step: &PastStep| match step {
            PastStep::Prompt(prompt) => Some(prompt_action(&notes, &turn_words(prompt)?)),
            PastStep::Read(file) => Some(Action::Read(self.path_of(file)?.to_string())),
            PastStep::Command { line, passed, output } => {
                Some(Action::Check(check_run(&notes, &shell::commands(line), *passed, output)?.0))
            }
            PastStep::Edit(file, edit, original) => {
                let path = self.path_of(file)?;
                let known = original.iter().chain(texts.get(&path)).cloned();
                let mut bases = known.chain(std::iter::once_with(|| self.base_of(&path, time)));
                let whole = bases.find_map(|before| edit.apply(&before).map(|after| (before, after)));
                texts.extend(whole.as_ref().map(|(_, after)| (path.clone(), after.clone())));
                let (before, after) = whole.or_else(|| edit.fragments())?;
                let edit = line_hashes::edit(&path, before.as_bytes(), after.as_bytes());
                (!(edit.added.is_empty() && edit.removed.is_empty()))
                    .then(|| Action::Edit(line_hashes::sampled(edit)))
            }
        };
        let actions =
            self.past.steps.iter().filter_map(|(time, step)| Some((*time, action_of(*time, step)?)));
        let record = |((time, action), id)| Record {
            id,
            session: self.id.clone(),
            repository: Some(self.repo.id().to_owned()),
            worktree: String::new(),
            head: None,
            time,
            action,
            is_taken: false,
        };
        actions.zip(1..).map(record).collect()
    }

    /// What stood in the work tree after a commit is best known by the file's next one.
    fn text_after(&self, commit: &Commit, path: &RepoPath) -> Vec<u8> {
        match self.takers[path].iter().find(|next| self.order_of(next) > self.order_of(commit)) {
            Some(next) => self.text_in(Some(next.header.tree), path),
            None => self.repo.read_bytes(Version::Working, path).ok().flatten().unwrap_or_default(),
        }
    }

    fn was_run_by_agent(&self, commit: &Commit) -> bool {
        self.past.steps.iter().any(|(time, step)| {
            (time / 1000).abs_diff(commit.author.time) <= COMMAND_SECONDS
                && matches!(step, PastStep::Command { line, .. } if shell::commands(line).iter().any(shell::Simple::is_commit))
        })
    }

    fn is_users(&self, commit: &Commit, made_here: &[Oid]) -> bool {
        let (repo, author) = (self.repo, &commit.author);
        made_here.contains(&commit.header.id)
            || repo.git.config("user.name").as_ref() == Some(&author.name)
            || repo
                .git
                .config("user.email")
                .iter()
                .chain(&repo.settings.identity.emails)
                .any(|own| *own == author.email)
    }

    fn bind(&self, made_here: &[Oid], is_dry_run: bool) -> Result<Vec<ImportedCommit>> {
        let (repo, mut seen) = (self.repo, BTreeSet::new());
        let mut commits: Vec<&Commit> =
            self.takers.values().flatten().filter(|commit| seen.insert(commit.header.id)).collect();
        commits.sort_by_cached_key(|commit| self.order_of(commit));
        let (mut records, mut bound) =
            (if commits.is_empty() { Vec::new() } else { self.records() }, Vec::new());
        // A commit's copies on other branches have its author and date, and take the same records.
        for copies in commits.chunk_by(|a, b| a.author == b.author && a.message.subject == b.message.subject)
        {
            let mut used = Vec::new();
            for commit in copies {
                let (sha, patch) = (commit.header.id, patch_of_commit(repo, &commit.header, |_| true)?);
                let fates_until = |seconds: i64| {
                    let known = &records[..records.partition_point(|record| record.time / 1000 <= seconds)];
                    let fates = fates_given(repo, known, &patch, |_, path| self.text_after(commit, path));
                    let committed = fates.iter().filter(|(.., fate)| *fate == EditFate::Committed);
                    let lines = committed.map(|(_, edit, _)| {
                        line_hashes::best(
                            line_hashes::signed(edit).filter(|&line| line_hashes::is_added(line)),
                        )
                        .len()
                        .max(1)
                    });
                    (lines.sum::<usize>(), known, fates)
                };
                // An amended commit has edits from after it was written, but a rebased one has not.
                let (lines, known, fates) = std::cmp::max_by_key(
                    fates_until(commit.header.time),
                    fates_until(commit.author.time),
                    |own| own.0,
                );
                if lines == 0 || (lines < CONVINCING_LINES && !self.is_users(commit, made_here)) {
                    continue;
                }
                let (mut story, trail, taken) =
                    story_of(commit, known, &fates, &patch, self.was_run_by_agent(commit));
                story.client = self.past.client.to_owned();
                used.extend(taken);
                let is_told = repo
                    .journal
                    .stories_of_commit(repo.id(), &sha.to_string())?
                    .iter()
                    .any(|own| own.session == self.id);
                if !is_told
                    && (is_dry_run
                        || repo.journal.add_story(
                            repo.id(),
                            &sha.to_string(),
                            (&story, &trail),
                            true,
                            &[],
                        )?)
                {
                    let (session, subject) = (self.id.clone(), commit.message.subject.clone());
                    bound.push(ImportedCommit {
                        sha,
                        subject,
                        session,
                        client: self.past.client,
                        prompts: story.prompts,
                    });
                }
            }
            records
                .iter_mut()
                .filter(|record| used.contains(&record.id))
                .for_each(|record| record.is_taken = true);
        }
        Ok(bound)
    }
}
