//! The API of Gitea and Forgejo, where comments hang on each pull request's reviews.

use std::collections::HashMap;

use postil_engine::{FeedPage, Fetched, ForgeReader, Pull, Quote, Remark, Result};
use serde::Deserialize;

use crate::github::{IssueReply, PullReply, User, author};
use crate::http::Api;

const MAX_ISSUES: usize = 20;

pub(crate) struct Gitea(pub Api);

#[derive(Deserialize)]
struct Review {
    id: i64,
    state: Option<String>,
    comments_count: Option<u32>,
}

#[derive(Deserialize)]
struct CommentReply {
    id: i64,
    user: Option<User>,
    body: String,
    html_url: Option<String>,
    path: String,
    diff_hunk: Option<String>,
    /// The line on the new side, or else on the old.
    position: Option<i64>,
    original_position: Option<i64>,
}

impl ForgeReader for Gitea {
    fn feeds(&self) -> &'static [&'static str] {
        &["pulls"]
    }

    fn page(&self, _: &str, cursor: Option<&str>) -> Result<FeedPage> {
        let page = self.0.page(&["pulls"], cursor.unwrap_or("state=closed&sort=recentupdate&limit=50"))?;
        Ok(page.into_feed(|pull: PullReply| pull.entry(&self.0.project)))
    }

    fn details(&self, pull: &mut Pull) -> Result<Option<Vec<Fetched>>> {
        let (api, number) = (&self.0, &*pull.number.to_string());
        let mut comments: Vec<CommentReply> = Vec::new();
        for review in api.all::<Review>(&["pulls", number, "reviews"], "limit=50")? {
            // A pending review is a draft that only its writer sees.
            if review.comments_count != Some(0) && review.state.as_deref() != Some("PENDING") {
                let own = api.one::<Option<Vec<_>>>(&[
                    "pulls",
                    number,
                    "reviews",
                    &review.id.to_string(),
                    "comments",
                ])?;
                comments.extend(own.flatten().unwrap_or_default());
            }
        }
        comments.sort_by_key(|comment| comment.id);
        // A thread is all that was said on one line.
        let (mut threads, mut found) = (HashMap::new(), Vec::new());
        for comment in comments {
            let (author, is_by_bot) = author(comment.user);
            let place = (comment.path.clone(), comment.position, comment.original_position);
            found.push(Fetched::Remark(Remark {
                id: comment.id,
                pull: pull.number,
                thread: *threads.entry(place).or_insert(comment.id),
                text: comment.body,
                url: comment.html_url,
                path: comment.path,
                quote: Quote::of_hunk(&comment.diff_hunk.unwrap_or_default(), 1),
                author,
                is_by_bot,
            }));
        }
        for issue in pull.closes.iter().take(MAX_ISSUES) {
            found.extend(
                api.one::<IssueReply>(&["issues", &issue.to_string()])?.and_then(|issue| issue.entry().1),
            );
        }
        Ok(Some(found))
    }
}
