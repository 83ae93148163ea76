//! GitLab's REST API. A comment there has a line's number and no hunk, so its file is read too.

use std::collections::HashMap;

use jiff::Timestamp;
use postil_engine::{FeedPage, Fetched, ForgeReader, Issue, Pull, Quote, Remark, Result};
use serde::Deserialize;

use crate::http::Api;
use crate::is_bot;

const WHOLE: &str = "per_page=100";

pub(crate) struct GitLab(pub Api);

#[derive(Deserialize)]
struct User {
    username: String,
}

fn author(user: Option<User>) -> (String, bool) {
    let name = user.map_or("ghost".into(), |user| user.username);
    let is_bot = is_bot(&name);
    (name, is_bot)
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u32,
    title: String,
    description: Option<String>,
    state: String,
    author: Option<User>,
    web_url: Option<String>,
    updated_at: Timestamp,
    merged_at: Option<Timestamp>,
    closed_at: Option<Timestamp>,
    sha: Option<String>,
    merge_commit_sha: Option<String>,
    squash_commit_sha: Option<String>,
}

impl MergeRequest {
    fn entry(self) -> (Timestamp, Option<Fetched>) {
        let (author, is_by_bot) = author(self.author);
        let pull = Pull {
            number: self.iid,
            title: self.title,
            body: self.description.unwrap_or_default(),
            url: self.web_url,
            is_merged: self.state == "merged",
            closed: self.merged_at.or(self.closed_at).unwrap_or(self.updated_at).as_second(),
            updated: self.updated_at.as_second(),
            commits: [self.squash_commit_sha, self.merge_commit_sha, self.sha]
                .into_iter()
                .flatten()
                .collect(),
            closes: Vec::new(),
            author,
            is_by_bot,
        };
        (self.updated_at, matches!(&*self.state, "merged" | "closed").then_some(Fetched::Pull(pull)))
    }
}

#[derive(Deserialize)]
struct Discussion {
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    id: i64,
    body: String,
    author: Option<User>,
    /// GitLab's own words, such as "changed this line in version 2".
    #[serde(default)]
    system: bool,
    position: Option<Position>,
}

#[derive(Clone, Deserialize)]
struct Position {
    head_sha: Option<String>,
    new_path: Option<String>,
    new_line: Option<usize>,
    line_range: Option<LineRange>,
}

#[derive(Clone, Deserialize)]
struct LineRange {
    start: Option<LineEnd>,
}

#[derive(Clone, Deserialize)]
struct LineEnd {
    new_line: Option<usize>,
}

/// One in an outside tracker has no `iid`.
#[derive(Deserialize)]
struct IssueReply {
    iid: Option<u32>,
    title: String,
    description: Option<String>,
    web_url: Option<String>,
}

#[derive(Deserialize)]
struct CommitReply {
    id: String,
}

impl GitLab {
    /// `files` holds those that were read for this merge request.
    fn quote(&self, position: Position, files: &mut HashMap<(String, String), String>) -> Result<Quote> {
        let (Some(path), Some(sha), Some(last)) = (position.new_path, position.head_sha, position.new_line)
        else {
            return Ok(Quote::default());
        };
        let key = (path, sha);
        if !files.contains_key(&key) {
            let query =
                url::form_urlencoded::Serializer::new(String::new()).append_pair("ref", &key.1).finish();
            files.insert(
                key.clone(),
                self.0.text(&["repository", "files", &key.0, "raw"], &query)?.unwrap_or_default(),
            );
        }
        let lines: Vec<&str> = files[&key].lines().take(last).collect();
        let first = position.line_range.and_then(|range| range.start?.new_line).unwrap_or(last);
        Ok(if lines.len() == last {
            Quote::ending(&lines, last.saturating_sub(first) + 1)
        } else {
            Quote::default()
        })
    }

    fn remarks(&self, pull: &Pull, number: &str) -> Result<Vec<Fetched>> {
        let (mut files, mut found) = (HashMap::new(), Vec::new());
        for Discussion { notes } in self.0.all(&["merge_requests", number, "discussions"], WHOLE)? {
            let Some((thread, position)) =
                notes.first().and_then(|first| Some((first.id, first.position.clone()?)))
            else {
                continue;
            };
            let (path, quote) =
                (position.new_path.clone().unwrap_or_default(), self.quote(position, &mut files)?);
            found.extend(notes.into_iter().filter(|note| !note.system).map(|note| {
                let (author, is_by_bot) = author(note.author);
                Fetched::Remark(Remark {
                    id: note.id,
                    pull: pull.number,
                    text: note.body,
                    url: pull.url.as_ref().map(|url| format!("{url}#note_{}", note.id)),
                    path: path.clone(),
                    quote: quote.clone(),
                    thread,
                    author,
                    is_by_bot,
                })
            }));
        }
        Ok(found)
    }
}

impl ForgeReader for GitLab {
    fn feeds(&self) -> &'static [&'static str] {
        &["pulls"]
    }

    fn page(&self, _: &str, cursor: Option<&str>) -> Result<FeedPage> {
        let query = cursor.unwrap_or("state=all&order_by=updated_at&sort=desc&per_page=100");
        Ok(self.0.page(&["merge_requests"], query)?.into_feed(MergeRequest::entry))
    }

    fn details(&self, pull: &mut Pull) -> Result<Option<Vec<Fetched>>> {
        let (api, number) = (&self.0, &*pull.number.to_string());
        let mut found = self.remarks(pull, number)?;
        if !pull.is_merged {
            return Ok(Some(found));
        }
        for issue in api.all::<IssueReply>(&["merge_requests", number, "closes_issues"], WHOLE)? {
            // Another project's issue may have the number of one of ours.
            let is_ours = issue
                .web_url
                .as_ref()
                .is_none_or(|url| url.to_lowercase().contains(&format!("/{}/", api.project.to_lowercase())));
            if let Some(number) = issue.iid.filter(|_| is_ours) {
                pull.closes.push(number);
                found.push(Fetched::Issue(Issue {
                    number,
                    title: issue.title,
                    body: issue.description.unwrap_or_default(),
                    url: issue.web_url,
                }));
            }
        }
        // A fast-forward leaves no commit that stands for the others.
        if pull.commits.len() == 1 {
            pull.commits.extend(
                api.all::<CommitReply>(&["merge_requests", number, "commits"], WHOLE)?
                    .into_iter()
                    .map(|commit| commit.id),
            );
        }
        Ok(Some(found))
    }
}
