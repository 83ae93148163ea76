//! GitHub's REST API, which lists a whole project's comments and issues, a hundred to a request.
//!
//! Gitea has taken over the shapes of its pull requests and issues.

use jiff::Timestamp;
use postil_engine::{FeedPage, Fetched, ForgeReader, Issue, Pull, Quote, Remark, Result, closed_issues};
use serde::Deserialize;

use crate::http::Api;
use crate::is_bot;

pub(crate) struct GitHub(pub Api);

#[derive(Deserialize)]
pub(crate) struct User {
    login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// A name, and whether it is a bot's. A deleted account has none.
pub(crate) fn author(user: Option<User>) -> (String, bool) {
    user.map_or(("ghost".into(), false), |user| {
        let is_bot = user.kind.as_deref() == Some("Bot") || is_bot(&user.login);
        (user.login, is_bot)
    })
}

#[derive(Deserialize)]
struct Branch {
    sha: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct PullReply {
    number: u32,
    state: Option<String>,
    title: String,
    body: Option<String>,
    user: Option<User>,
    html_url: Option<String>,
    updated_at: Timestamp,
    closed_at: Option<Timestamp>,
    merged_at: Option<Timestamp>,
    merge_commit_sha: Option<String>,
    head: Option<Branch>,
}

impl PullReply {
    pub(crate) fn entry(self, project: &str) -> (Timestamp, Option<Fetched>) {
        let ((author, is_by_bot), body) = (author(self.user), self.body.unwrap_or_default());
        // Until it is merged, `merge_commit_sha` is only a trial.
        let landing = self.merge_commit_sha.filter(|_| self.merged_at.is_some());
        let pull = Pull {
            number: self.number,
            closes: closed_issues(&format!("{} {body}", self.title), project),
            title: self.title,
            url: self.html_url,
            is_merged: self.merged_at.is_some(),
            closed: self.merged_at.or(self.closed_at).unwrap_or(self.updated_at).as_second(),
            updated: self.updated_at.as_second(),
            commits: landing.into_iter().chain(self.head.and_then(|head| head.sha)).collect(),
            body,
            author,
            is_by_bot,
        };
        (self.updated_at, (self.state.as_deref() != Some("open")).then_some(Fetched::Pull(pull)))
    }
}

#[derive(Deserialize)]
pub(crate) struct IssueReply {
    number: u32,
    title: String,
    body: Option<String>,
    html_url: Option<String>,
    updated_at: Timestamp,
    /// Pull requests are listed among the issues.
    pull_request: Option<serde::de::IgnoredAny>,
}

impl IssueReply {
    pub(crate) fn entry(self) -> (Timestamp, Option<Fetched>) {
        let issue = Issue {
            number: self.number,
            title: self.title,
            body: self.body.unwrap_or_default(),
            url: self.html_url,
        };
        (self.updated_at, self.pull_request.is_none().then_some(Fetched::Issue(issue)))
    }
}

#[derive(Deserialize)]
struct CommentReply {
    id: i64,
    in_reply_to_id: Option<i64>,
    pull_request_url: Option<String>,
    user: Option<User>,
    body: Option<String>,
    html_url: Option<String>,
    updated_at: Timestamp,
    path: String,
    diff_hunk: Option<String>,
    original_start_line: Option<usize>,
    original_line: Option<usize>,
}

impl CommentReply {
    fn entry(self) -> (Timestamp, Option<Fetched>) {
        let number_in = |url: &String| url.split('#').next()?.rsplit('/').next()?.parse().ok();
        let pull = self.pull_request_url.iter().chain(&self.html_url).find_map(number_in);
        let count = self
            .original_line
            .zip(self.original_start_line)
            .map_or(1, |(last, first)| last.saturating_sub(first) + 1);
        let (author, is_by_bot) = author(self.user);
        let remark = pull.map(|pull| Remark {
            id: self.id,
            thread: self.in_reply_to_id.unwrap_or(self.id),
            text: self.body.unwrap_or_default(),
            url: self.html_url,
            path: self.path,
            quote: Quote::of_hunk(&self.diff_hunk.unwrap_or_default(), count),
            pull,
            author,
            is_by_bot,
        });
        (self.updated_at, remark.map(Fetched::Remark))
    }
}

impl ForgeReader for GitHub {
    fn feeds(&self) -> &'static [&'static str] {
        &["pulls", "comments", "issues"]
    }

    fn page(&self, feed: &str, cursor: Option<&str>) -> Result<FeedPage> {
        const LATEST: &str = "sort=updated&direction=desc&per_page=100";
        let (api, closed) = (&self.0, format!("state=closed&{LATEST}"));
        Ok(match feed {
            "pulls" => api
                .page(&["pulls"], cursor.unwrap_or(&closed))?
                .into_feed(|pull: PullReply| pull.entry(&api.project)),
            "comments" => {
                api.page(&["pulls", "comments"], cursor.unwrap_or(LATEST))?.into_feed(CommentReply::entry)
            }
            _ => api.page(&["issues"], cursor.unwrap_or(&closed))?.into_feed(IssueReply::entry),
        })
    }

    fn details(&self, _: &mut Pull) -> Result<Option<Vec<Fetched>>> {
        Ok(None)
    }
}
