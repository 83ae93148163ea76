//! Pull requests: which one brought a commit in, and what it says.
//!
//! `fetch` reads them from a forge, `site` works out where that is, and `review` places their comments in the code.

mod fetch;
mod review;
mod site;

use jiff::Timestamp;
use postil_git::{Message, Oid};
use serde::Serialize;

pub use self::fetch::ForgeStatus;
pub(crate) use self::fetch::{fetch_pulls, forge_status, forget_pulls, refresh_pulls};
pub use self::review::Comment;
pub(crate) use self::review::discussion_of;
pub use self::site::ForgeChoice;
pub(super) use self::site::forge_of;
use super::commits::{Commit, PullRequest};
use crate::base::reason::{Topic, reason};
use crate::base::{Error, ForgeSite, Issue, Pull, Result, closed_issues, forge, text, words};
use crate::index::{Pulls, Repo};

/// A forge rebases a pull request's commits within this many seconds of merging it.
const REBASE_SECONDS: i64 = 30;
const MAX_REBASED: usize = 250;

#[derive(Clone, Debug, Serialize)]
pub struct ClosedIssue {
    pub number: u32,
    pub title: String,
    pub url: Option<String>,
}

/// A pull request by itself, as `show` and `search` give it.
#[derive(Debug, Serialize)]
pub struct PullView {
    pub number: u32,
    pub title: String,
    pub author: String,
    /// False for one that was tried and given up.
    pub merged: bool,
    /// When it was merged or closed.
    pub date: String,
    pub url: Option<String>,
    pub body: String,
    pub issues: Vec<Issue>,
    pub discussion: Vec<Comment>,
    /// The commit that landed it, if this clone has that.
    pub sha: Option<Oid>,
}

impl PullView {
    pub fn state(&self) -> &'static str {
        if self.merged { "merged" } else { "closed unmerged" }
    }

    pub fn day(&self) -> &str {
        self.date.split('T').next().unwrap_or_default()
    }

    /// The description's main point, on one line.
    pub fn gist(&self) -> Option<String> {
        part_about(&self.title, &self.body, &Topic::default())
    }
}

fn part_about(title: &str, body: &str, topic: &Topic) -> Option<String> {
    reason(&Message { subject: title.to_owned(), body: body.to_owned(), trailers: Vec::new() }, topic)
}

/// The forge's word comes first, and then that of the commit or of a merge that brought it in.
fn pull_of(repo: &Repo, pulls: &Pulls, commit: Oid) -> Result<Option<Pull>> {
    for id in std::iter::once(commit).chain(repo.index()?.merges_of(commit)?) {
        let own = repo.reader.commit(id)?;
        // A merge that the forge did not make still has the pull request's last commit as its second parent.
        for known in std::iter::once(id).chain(own.header.parents.get(1).copied()) {
            if let Some(pull) = pulls.pull_with(known)?.filter(|pull| pull.is_merged || known == id) {
                return Ok(Some(pull));
            }
        }
        if let Some(number) = forge::pull_request_number(&own.message) {
            return pulls.pull(number);
        }
        if id == commit
            && let Some(pull) = rebased_pull(repo, pulls, commit, own.header.time)?
        {
            return Ok(Some(pull));
        }
    }
    Ok(None)
}

/// After "rebase and merge" the forge names only the last commit, but it made the others in the same moment.
fn rebased_pull(repo: &Repo, pulls: &Pulls, commit: Oid, time: i64) -> Result<Option<Pull>> {
    for pull in pulls.merged_within(time..=time + REBASE_SECONDS)? {
        let Some(last) =
            pull.commits.first().and_then(Oid::from_hex).and_then(|id| repo.reader.commit(id).ok())
        else {
            continue;
        };
        // A squash names its pull request, and stands alone.
        if forge::pull_request_number(&last.message).is_some() {
            continue;
        }
        let mut at = last.header;
        for _ in 0..MAX_REBASED {
            let [parent] = at.parents[..] else { break };
            let postil_git::Commit { header: earlier, author, .. } = repo.reader.commit(parent)?;
            // A rebased commit was written before it was committed.
            if at.time - earlier.time > 1 || author.time >= earlier.time || pulls.pull_with(parent)?.is_some()
            {
                break;
            }
            if parent == commit {
                return Ok(Some(pull));
            }
            at = earlier;
        }
    }
    Ok(None)
}

/// Adds what the forge says of a commit's pull request. Only for an answer that somebody asked for.
pub(crate) fn with_pull(repo: &Repo, commit: Commit, topic: &Topic) -> Result<Commit> {
    let Some(pulls) = repo.pulls() else { return Ok(commit) };
    let Some(pull) = pull_of(repo, pulls, commit.sha)? else { return Ok(commit) };
    let project = pulls.state::<ForgeSite>("site")?.map(|site| site.project).unwrap_or_default();
    let mut closes = pull.closes.clone();
    closes.extend(closed_issues(&commit.body, &project).into_iter().filter(|own| !pull.closes.contains(own)));
    let issue = |Issue { number, title, url, .. }| ClosedIssue { number, title, url };
    let said = text::line(
        &format!("{} {}", commit.subject, commit.reason.as_deref().unwrap_or_default()),
        usize::MAX,
    );
    // Of a pull request with several commits, the part about this one is wanted.
    let mut around = topic.around.clone();
    if !commit.subject.starts_with(&pull.title) {
        around.extend(words::significant(&commit.subject));
    }
    let topic = &Topic { changed: topic.changed.clone(), around };
    let pull_request = PullRequest {
        number: pull.number,
        reason: part_about(&pull.title, &pull.body, topic)
            .filter(|part| !said.contains(part.trim_end_matches(['.', '…']))),
        title: Some(pull.title).filter(|title| !commit.subject.starts_with(title)),
        url: pull.url,
        body: Some(pull.body),
        issues: Some(pulls.issues(&closes)?.into_iter().map(issue).collect()),
    };
    Ok(Commit { pull_request: Some(pull_request), ..commit })
}

/// The latest commit whose message says that it landed a pull request.
pub(crate) fn commit_naming(repo: &Repo, number: u32) -> Result<Option<Oid>> {
    let names_it = |id: &Oid| {
        repo.reader
            .commit(*id)
            .is_ok_and(|commit| forge::pull_request_number(&commit.message) == Some(number))
    };
    Ok(repo.index()?.commits_saying(&number.to_string())?.into_iter().find(names_it))
}

/// Some projects land a pull request by hand and then close it, so history may know better than the forge.
fn landing_of(repo: &Repo, pull: &Pull) -> Result<Option<Oid>> {
    for id in pull.commits.iter().filter_map(Oid::from_hex) {
        if repo.index()?.descends_from(id)? {
            return Ok(commit_naming(repo, pull.number)?.or(Some(id)));
        }
    }
    commit_naming(repo, pull.number)
}

pub(crate) fn view_of(repo: &Repo, pull: Pull) -> Result<PullView> {
    let pulls = repo.pulls().ok_or_else(|| Error::request("no pull requests have been fetched"))?;
    let sha = landing_of(repo, &pull)?;
    Ok(PullView {
        issues: pulls.issues(&pull.closes)?,
        discussion: review::threads(pulls.remarks_of(pull.number)?)
            .into_iter()
            .flat_map(Comment::of_thread)
            .collect(),
        merged: pull.is_merged || sha.is_some(),
        date: Timestamp::from_second(pull.closed).unwrap_or_default().to_string(),
        number: pull.number,
        title: pull.title,
        author: pull.author,
        url: pull.url,
        body: pull.body,
        sha,
    })
}
