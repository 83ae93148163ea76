//! `share`: stories in a git notes ref, one JSON object to a line, so that merging two people's is a union.

use std::collections::BTreeSet;

use postil_git::{Notes, Oid};
use postil_memory::{CheckRun, Story, Trail, redact};
use serde::{Deserialize, Serialize};

use super::bind::start_following;
use super::carry::carry_stories;
use crate::base::prompt::MAX_PROMPT_CHARS;
use crate::base::{Error, Result, text};
use crate::history::{Check, MAX_CHECKS, MAX_PROMPTS, Prompt};
use crate::index::Repo;

const NOTES_REF: &str = "refs/notes/postil";
const ATTEMPTS: usize = 3;
/// How far back a pulled story is looked for, if its commit was rewritten before we saw it.
const MAX_SEARCHED_COMMITS: usize = 1000;

#[derive(Deserialize, Serialize)]
struct Line {
    #[serde(flatten)]
    story: Story,
    #[serde(default)]
    trail: Trail,
}

/// What a push would send: all of it.
#[derive(Debug, Serialize)]
pub struct Outgoing {
    pub remote: String,
    pub commits: Vec<SharedCommit>,
    /// Stories on the remote whose sessions were forgotten here.
    pub withdrawn: usize,
    #[serde(skip)]
    lines: Vec<(Oid, String)>,
}

#[derive(Debug, Serialize)]
pub struct SharedCommit {
    pub sha: Oid,
    pub subject: String,
    pub prompts: Vec<Prompt>,
    pub checks: Vec<Check>,
    pub edited: Vec<String>,
    pub dropped: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Pulled {
    pub remote: String,
    /// How many commits gained a story.
    pub commits: usize,
}

impl Outgoing {
    pub fn is_empty(&self) -> bool {
        self.commits.is_empty() && self.withdrawn == 0
    }
}

/// Within our limits and redacted, without what is of use only on this machine. A remote's is anyone's text.
fn travelling(Line { story, trail }: Line) -> Line {
    let clean = |text: &str, limit| text::clip(&redact(text), limit).into_owned();
    let list =
        |texts: &[String], most, limit| texts.iter().take(most).map(|text| clean(text, limit)).collect();
    let checks = story.checks.iter().take(MAX_CHECKS).map(|run| CheckRun {
        command: clean(&run.command, 300),
        passed: run.passed,
        output: String::new(),
    });
    let story = Story {
        key: text::line(&story.key, 40),
        session: text::line(&story.session, 40),
        client: text::line(&story.client, 40),
        time: story.time,
        prompts: list(&story.prompts, MAX_PROMPTS, MAX_PROMPT_CHARS),
        prompted: story.prompted.iter().take(MAX_PROMPTS).map(|files| list(files, 200, 500)).collect(),
        checks: checks.collect(),
        edited: list(&story.edited, 200, 500),
        dropped: list(&story.dropped, 200, 500),
        read: Vec::new(),
    };
    Line { story, trail: Trail { undone: Vec::new(), subject: clean(&trail.subject, 200), ..trail } }
}

fn parse(line: &str) -> Option<Line> {
    serde_json::from_str::<Line>(line).ok().filter(|line| !line.story.key.is_empty())
}

fn remote_to_share_with(repo: &Repo, named: Option<&str>) -> Result<String> {
    named.map(str::to_owned).or_else(|| repo.git.default_remote()).ok_or_else(|| {
        Error::with_hint("there is no remote to share through", "name one, or add one with `git remote add`")
    })
}

/// Takes out the lines of forgotten sessions, and returns how many. Lines that we cannot read stay.
fn withdraw(repo: &Repo, notes: &mut Notes) -> Result<usize> {
    let mut count = 0;
    for text in notes.texts.values_mut() {
        let mut kept = String::new();
        for line in text.lines() {
            match parse(line) {
                Some(line) if repo.journal.is_withdrawn(&line.story.session)? => count += 1,
                _ => kept += &format!("{line}\n"),
            }
        }
        *text = kept;
    }
    notes.texts.retain(|_, text| !text.is_empty());
    Ok(count)
}

/// Our own stories that the remote lacks, on commits that are still on a branch. This fetches, and sends nothing.
pub(crate) fn outgoing_stories(repo: &Repo, remote: Option<&str>) -> Result<Outgoing> {
    let remote = remote_to_share_with(repo, remote)?;
    let mut theirs = repo.git.fetch_notes(&remote, NOTES_REF)?;
    let mut outgoing =
        Outgoing { withdrawn: withdraw(repo, &mut theirs)?, remote, commits: Vec::new(), lines: Vec::new() };
    let oversized: BTreeSet<Oid> = theirs.oversized().collect();
    for sha in &oversized {
        repo.warn(format!(
            "the shared records of {} are too large to read, and stay as they are",
            sha.short()
        ));
    }
    for bound in repo.journal.stories(repo.id())?.into_iter().filter(|bound| bound.is_own) {
        let is_there = |sha: &Oid| {
            oversized.contains(sha)
                || theirs.texts.get(sha).is_some_and(|text| {
                    text.lines().filter_map(parse).any(|line| line.story.key == bound.story.key)
                })
        };
        for sha in bound.commits.iter().filter_map(Oid::from_hex).filter(|sha| !is_there(sha)) {
            if repo.index()?.commit_id(sha)?.is_some() {
                let line = travelling(Line {
                    story: bound.story.clone(),
                    trail: repo.journal.trail(repo.id(), &bound.story.key)?,
                });
                outgoing.lines.push((sha, serde_json::json!(line).to_string()));
                let Story { prompts, checks, edited, dropped, .. } = line.story;
                let (prompts, checks) = (
                    prompts.into_iter().map(Prompt::new).collect(),
                    checks.into_iter().map(Check::of).collect(),
                );
                outgoing.commits.push(SharedCommit {
                    sha,
                    subject: line.trail.subject,
                    prompts,
                    checks,
                    edited,
                    dropped,
                });
            }
        }
    }
    Ok(outgoing)
}

/// Always on top of the remote's notes, so there is never a merge to resolve.
pub(crate) fn push_stories(repo: &Repo, outgoing: &Outgoing) -> Result<()> {
    let attempt = || {
        let mut notes = repo.git.fetch_notes(&outgoing.remote, NOTES_REF)?;
        let has_withdrawn = withdraw(repo, &mut notes)? > 0;
        for (sha, line) in &outgoing.lines {
            let text = notes.texts.entry(*sha).or_default();
            *text = text
                .lines()
                .chain([line.as_str()])
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(|line| format!("{line}\n"))
                .collect();
        }
        Ok(repo.git.push_notes(&outgoing.remote, NOTES_REF, &notes, has_withdrawn)?)
    };
    (1..ATTEMPTS).fold(attempt(), |outcome: Result<()>, _| outcome.or_else(|_| attempt()))
}

pub(crate) fn pull_stories(repo: &Repo, remote: Option<&str>) -> Result<Pulled> {
    repo.engine.check_writable()?;
    let remote = remote_to_share_with(repo, remote)?;
    start_following(repo)?;
    let (mut gained, mut adrift) = (BTreeSet::new(), BTreeSet::new());
    for (sha, text) in repo.git.fetch_notes(&remote, NOTES_REF)?.texts {
        let known = repo.journal.stories_of_commit(repo.id(), &sha.to_string())?;
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match parse(line)
                .filter(|line| known.iter().all(|story| story.key != line.story.key))
                .map(travelling)
            {
                Some(Line { story, trail })
                    if repo.journal.add_story(
                        repo.id(),
                        &sha.to_string(),
                        (&story, &trail),
                        false,
                        &[],
                    )? =>
                {
                    gained.insert(sha);
                    if !repo.index()?.descends_from(sha)? {
                        adrift.insert(story.key);
                    }
                }
                None if parse(line).is_none() => repo
                    .warn(format!("a line of the note on {} is not Postil's, and was skipped", sha.short())),
                _ => {}
            }
        }
    }
    find_successors(repo, |key| adrift.contains(key))?;
    Ok(Pulled { remote, commits: gained.len() })
}

/// For stories that came from elsewhere, and whose commits may have been rewritten long since.
fn find_successors(repo: &Repo, is_wanted: impl Fn(&String) -> bool) -> Result<()> {
    let mut stories = repo.journal.stories(repo.id())?;
    stories.retain(|bound| is_wanted(&bound.story.key));
    let mut commits = Vec::new();
    for id in if stories.is_empty() {
        Vec::new()
    } else {
        repo.git.commits_since(&repo.git.tips()?, &[], MAX_SEARCHED_COMMITS)?
    } {
        commits.extend(Some(repo.reader.commit(id)?).filter(|commit| commit.header.parents.len() <= 1));
    }
    carry_stories(repo, &commits, stories).map(drop)
}
