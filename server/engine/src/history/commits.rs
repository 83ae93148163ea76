//! A commit as every answer presents it.

use jiff::Timestamp;
use jiff::tz::Offset;
use postil_git::{Message, Oid, RepoPath, Trailer};
use serde::Serialize;

use super::checkpoints::checkpoint_prompts;
use super::pulls::{ClosedIssue, forge_of, with_pull};
use crate::base::forge::Landed;
use crate::base::reason::{Topic, reason};
use crate::base::{LineChange, Result, message, text, words};
use crate::index::Repo;

pub(crate) const MAX_PROMPTS: usize = 10;
pub(crate) const MAX_CHECKS: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Commit {
    pub sha: Oid,
    pub subject: String,
    /// Without the trailers.
    pub body: String,
    pub author: Author,
    /// RFC 3339, in the author's zone.
    pub date: String,
    pub trailers: Vec<Trailer>,
    /// The message's reason on one line, if it gives one.
    pub reason: Option<String>,
    /// The coding agent that made it.
    pub agent: Option<String>,
    pub pull_request: Option<PullRequest>,
    pub url: Option<String>,
    /// These three come from captured agent sessions, and are empty for a commit that has none.
    pub prompts: Vec<Prompt>,
    pub checks: Vec<Check>,
    pub dropped: Vec<RepoPath>,
    /// The sessions that they come from.
    pub sessions: Vec<String>,
    /// In an answer about some lines: what it did to one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<LineChange>,
    /// Which of the prompts the question was about.
    #[serde(skip)]
    pub(super) focus: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Author {
    pub name: String,
    pub email: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PullRequest {
    pub number: u32,
    /// From the forge or the merge commit, unless the subject says the same.
    pub title: Option<String>,
    pub url: Option<String>,
    /// The rest is there once it has been fetched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The part of the body that bears on the question, unless the commit says the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issues: Option<Vec<ClosedIssue>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prompt {
    pub text: String,
    /// Those that its turn changed in the commit.
    #[serde(skip)]
    files: Vec<String>,
}

impl Prompt {
    pub(crate) fn new(text: String) -> Self {
        Self { text, files: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub command: String,
    pub passed: bool,
    /// The end of a failing one's output.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Check {
    pub(crate) fn of(postil_memory::CheckRun { command, passed, output }: postil_memory::CheckRun) -> Self {
        Self { command, passed, output }
    }
}

impl Commit {
    pub fn day(&self) -> &str {
        self.date.split('T').next().unwrap_or_default()
    }

    /// The subject without the pull request's number, for a line that gives that anyway.
    pub fn title(&self) -> &str {
        let number = self.pull_request.as_ref().map(|pull| format!(" (#{})", pull.number));
        number.and_then(|number| self.subject.strip_suffix(&number)).unwrap_or(&self.subject)
    }

    pub fn pull_reason(&self) -> Option<&str> {
        self.pull_request.as_ref()?.reason.as_deref()
    }

    pub fn issues(&self) -> &[ClosedIssue] {
        self.pull_request.as_ref().and_then(|pull| pull.issues.as_deref()).unwrap_or_default()
    }

    pub fn says_why(&self) -> bool {
        self.reason.is_some() || !self.prompts.is_empty() || self.explaining_trailers().next().is_some()
    }

    /// The one to show where there is room for one: that which brought the work, or what its "yes" answered.
    pub fn main_prompt(&self) -> Option<&str> {
        const LEAST_SIGNIFICANT_WORDS: usize = 2;
        let leading = self
            .focus
            .or(self.prompts.iter().position(|prompt| !prompt.files.is_empty()))
            .unwrap_or(self.prompts.len().checked_sub(1)?);
        let is_significant =
            |prompt: &&Prompt| words::significant(&prompt.text).len() >= LEAST_SIGNIFICANT_WORDS;
        Some(&self.prompts[..=leading].iter().rfind(is_significant).unwrap_or(&self.prompts[leading]).text)
    }

    pub(crate) fn about_file(self, path: &RepoPath) -> Self {
        Self {
            focus: self.prompts.iter().position(|prompt| prompt.files.contains(&path.to_string())),
            ..self
        }
    }

    /// With what it did to a line, and the part of its message about that.
    pub(crate) fn about_change(self, change: &LineChange, topic: &Topic) -> Self {
        let message = Message {
            subject: self.subject.clone(),
            body: self.body.clone(),
            trailers: self.trailers.clone(),
        };
        // Prompts that are not tied to files are told apart by their words, most of all by those of the subject.
        let subject = words::significant(&self.subject);
        let worth = |stem: &String| {
            2 * usize::from(subject.contains(stem))
                + usize::from(topic.changed.contains(stem) || topic.around.contains(stem))
        };
        let fit = |prompt: &Prompt| words::significant(&prompt.text).iter().map(worth).sum::<usize>();
        let fitting =
            self.prompts.iter().map(fit).enumerate().filter(|&(_, fit)| fit > 0).max_by_key(|&(_, fit)| fit);
        let focus = self.focus.or(fitting.filter(|_| self.sessions.is_empty()).map(|(at, _)| at));
        Self { reason: reason(&message, topic), change: Some(change.clone()), focus, ..self }
    }

    pub(crate) fn about_words(self, fit: impl Fn(&str) -> f32) -> Self {
        let fits =
            self.prompts.iter().map(|prompt| fit(&prompt.text)).enumerate().filter(|(_, fit)| *fit > 0.0);
        Self { focus: fits.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at), ..self }
    }

    /// The checks whose last run passed.
    pub fn verified_by(&self) -> Vec<&str> {
        let is_last =
            |at: usize| self.checks[at + 1..].iter().all(|later| later.command != self.checks[at].command);
        (0..self.checks.len())
            .filter(|&at| self.checks[at].passed && is_last(at))
            .map(|at| self.checks[at].command.as_str())
            .collect()
    }

    /// A squash has several stories, and stays within the same limits.
    fn add(&mut self, story: postil_memory::Story) {
        for (text, files) in
            story.prompts.into_iter().zip(story.prompted.into_iter().chain(std::iter::repeat(Vec::new())))
        {
            match self.prompts.iter_mut().find(|known| known.text == text) {
                Some(known) => known.files.extend(files),
                None => self.prompts.push(Prompt { text, files }),
            }
        }
        self.prompts.drain(..self.prompts.len().saturating_sub(MAX_PROMPTS));
        self.checks.retain(|known| {
            story.checks.iter().all(|run| (&run.command, run.passed) != (&known.command, known.passed))
        });
        self.checks.extend(story.checks.into_iter().map(Check::of));
        self.checks.drain(..self.checks.len().saturating_sub(MAX_CHECKS));
        self.dropped.retain(|path| {
            !story.edited.contains(&path.to_string()) && !story.dropped.contains(&path.to_string())
        });
        self.dropped.extend(story.dropped.into_iter().map(RepoPath::from_bytes));
        self.sessions.retain(|known| *known != story.session);
        self.sessions.push(story.session);
        self.agent.get_or_insert(story.client);
    }

    /// Trailers such as `Constraint` and `Rejected`, less the one that [`Self::reason`] already gives.
    pub fn explaining_trailers(&self) -> impl Iterator<Item = &Trailer> {
        let is_reason =
            |trailer: &Trailer| self.reason.as_deref() == Some(&text::line(&trailer.value, usize::MAX));
        self.trailers.iter().filter(move |trailer| message::explains(trailer) && !is_reason(trailer))
    }
}

/// A date that no calendar holds becomes the epoch.
fn rfc3339(seconds: i64, offset: i32) -> String {
    let offset = Offset::from_seconds(offset).ok().filter(|_| offset.abs() < 86_400).unwrap_or(Offset::UTC);
    Timestamp::from_second(seconds).unwrap_or(Timestamp::UNIX_EPOCH).display_with_offset(offset).to_string()
}

pub(crate) fn load_commit(repo: &Repo, id: Oid) -> Result<Commit> {
    let commit = repo.reader.commit(id)?;
    let (name, email) = repo.mailmap().resolve(&commit.author.name, &commit.author.email);
    let forge = forge_of(repo);
    let pull_request = pull_request_of(repo, id, &commit.message)?.map(|(landed, title)| PullRequest {
        number: landed.number,
        title: title.filter(|title| *title != commit.message.subject),
        url: landed.url.clone().or_else(|| forge.as_ref()?.pull_request_url(&landed)),
        ..PullRequest::default()
    });
    let mut told = Commit {
        sha: id,
        author: Author { name, email },
        date: rfc3339(commit.author.time, commit.author.offset),
        reason: reason(&commit.message, &Topic::default()),
        agent: message::agent(&commit),
        pull_request,
        url: forge.filter(|_| repo.is_pushed(id)).map(|forge| forge.commit_url(id)),
        subject: commit.message.subject,
        body: commit.message.body,
        trailers: commit.message.trailers,
        prompts: Vec::new(),
        checks: Vec::new(),
        dropped: Vec::new(),
        sessions: Vec::new(),
        change: None,
        focus: None,
    };
    repo.journal.stories_of_commit(repo.id(), &id.to_string())?.into_iter().for_each(|story| told.add(story));
    if told.prompts.is_empty() {
        told.prompts = checkpoint_prompts(repo, &told.trailers).into_iter().map(Prompt::new).collect();
    }
    Ok(told)
}

/// Named by the commit itself, or else by the nearest merge that brought it in.
fn pull_request_of(repo: &Repo, id: Oid, own: &Message) -> Result<Option<(Landed, Option<String>)>> {
    if let Some(landed) = Landed::by(own) {
        return Ok(Some((landed, None)));
    }
    for merge in repo.index()?.merges_of(id)? {
        let message = repo.reader.commit(merge)?.message;
        if let Some(landed) = Landed::by(&message) {
            return Ok(Some((landed, Landed::title_in(&message).map(str::to_owned))));
        }
    }
    Ok(None)
}

/// A commit as an answer about some lines gives it. `around` are other words of those lines' place.
pub(crate) fn explained_commit(
    repo: &Repo,
    id: Oid,
    path: &RepoPath,
    change: Option<&LineChange>,
    around: &str,
) -> Result<Commit> {
    let topic = change.map(|change| Topic::of_change(change, around)).unwrap_or_default();
    let commit = load_commit(repo, id)?.about_file(path);
    with_pull(
        repo,
        change.into_iter().fold(commit, |commit, change| commit.about_change(change, &topic)),
        &topic,
    )
}
