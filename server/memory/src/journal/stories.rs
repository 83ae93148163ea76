//! What commits took from sessions, and which commits each such story is bound to.

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{LineEdit, from_json, to_json};
use crate::{Journal, Result};

/// A stored format, as [`super::Action`] is, and also what `share` sends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Story {
    pub key: String,
    pub session: String,
    pub client: String,
    /// In milliseconds.
    pub time: i64,
    pub prompts: Vec<String>,
    /// For each prompt, the files that its turn changed in the commit.
    pub prompted: Vec<Vec<String>>,
    pub checks: Vec<CheckRun>,
    /// The files that the session changed in the commit, that it changed and gave up, and that it read.
    pub edited: Vec<String>,
    pub dropped: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct CheckRun {
    pub command: String,
    pub passed: bool,
    /// The end of a failing one's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// How to know a story's change again under another sha.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Trail {
    /// Hashes of what rewriting keeps: who wrote the commit, and that together with when.
    pub author: u64,
    pub authorship: u64,
    pub subject: String,
    /// Hashes of its lines as committed, and as later commits left them, which is what a squash holds.
    pub lines: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_lines: Vec<u64>,
    /// The edits that were given up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<LineEdit>,
}

#[derive(Clone, Debug)]
pub struct BoundStory {
    pub story: Story,
    pub commits: Vec<String>,
    /// Captured here, not pulled from a teammate.
    pub is_own: bool,
}

impl Journal {
    /// Oldest first.
    pub fn stories_of_commit(&self, repository: &str, commit: &str) -> Result<Vec<Story>> {
        let sql = "SELECT s.story FROM bindings b JOIN stories s ON (s.repository, s.key) = (b.repository, b.story) WHERE b.repository = ? AND b.commit_id = ?";
        let mut stories: Vec<Story> = self.rows(sql, [repository, commit], |row| from_json(row, 0))?;
        stories.sort_by_key(|story| story.time);
        Ok(stories)
    }

    /// Oldest first.
    pub fn stories(&self, repository: &str) -> Result<Vec<BoundStory>> {
        let sql = "SELECT s.story, s.is_own, b.commits FROM stories s
            JOIN (SELECT story, group_concat(commit_id) AS commits FROM bindings WHERE repository = ?1 GROUP BY story) b ON b.story = s.key WHERE s.repository = ?1";
        let mut stories = self.rows(sql, [repository], |row| {
            Ok(BoundStory {
                story: from_json(row, 0)?,
                is_own: row.get(1)?,
                commits: row.get_ref(2)?.as_str()?.split(',').map(str::to_owned).collect(),
            })
        })?;
        stories.sort_by_key(|bound| bound.story.time);
        Ok(stories)
    }

    pub fn trail(&self, repository: &str, key: &str) -> Result<Trail> {
        Ok(self
            .rows("SELECT trail FROM stories WHERE repository = ? AND key = ?", [repository, key], |row| {
                from_json(row, 0)
            })?
            .pop()
            .unwrap_or_default())
    }

    /// The edits that stories gave up, each with its story's key.
    pub fn undone_edits(&self, repository: &str) -> Result<Vec<(String, Vec<LineEdit>)>> {
        let sql =
            "SELECT key, trail -> 'undone' FROM stories WHERE repository = ? AND instr(trail, '\"undone\":')";
        self.rows(sql, [repository], |row| Ok((row.get(0)?, from_json(row, 1)?)))
    }

    pub fn update_trail(&self, repository: &str, key: &str, trail: &Trail) -> Result<()> {
        self.db.execute(
            "UPDATE stories SET trail = ? WHERE repository = ? AND key = ?",
            [&*to_json(trail)?, repository, key],
        )?;
        Ok(())
    }

    /// Binds a story to a commit and marks the records that it took, all or nothing. False if it was so already.
    pub fn add_story(
        &self,
        repository: &str,
        commit: &str,
        (story, trail): (&Story, &Trail),
        is_own: bool,
        taken: &[i64],
    ) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        if self.is_forgotten(&story.session)? {
            return Ok(false);
        }
        transaction.execute(
            "INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, 0)",
            params![story.session, story.client, story.time],
        )?;
        transaction.execute(
            "INSERT OR IGNORE INTO stories VALUES (?, ?, ?, ?, ?, ?)",
            params![repository, story.key, story.session, to_json(story)?, to_json(trail)?, is_own],
        )?;
        let is_new = self.bind(repository, commit, &story.key)?;
        for id in taken {
            transaction.execute("UPDATE records SET is_taken = 1 WHERE id = ?", [id])?;
        }
        transaction.commit()?;
        Ok(is_new)
    }

    pub fn bind(&self, repository: &str, commit: &str, key: &str) -> Result<bool> {
        Ok(self.db.execute("INSERT OR IGNORE INTO bindings VALUES (?, ?, ?)", [repository, commit, key])? > 0)
    }

    /// `None` for a repository in which nothing was ever captured.
    pub fn frontier(&self, repository: &str) -> Result<Option<(i64, String)>> {
        let mut query =
            self.db.prepare_cached("SELECT stamp, commits FROM frontiers WHERE repository = ?")?;
        Ok(query.query_row([repository], |row| Ok((row.get(0)?, row.get(1)?))).optional()?)
    }

    pub fn set_frontier(&self, repository: &str, stamp: i64, commits: &str) -> Result<()> {
        self.db.execute(
            "INSERT OR REPLACE INTO frontiers VALUES (?, ?, ?)",
            params![repository, stamp, commits],
        )?;
        Ok(())
    }

    /// For a fresh clone that takes the place of another.
    pub fn move_stories(&self, from: &str, to: &str) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        for table in ["stories", "bindings", "corrections"] {
            transaction.execute(
                &format!("UPDATE OR IGNORE {table} SET repository = ? WHERE repository = ?"),
                [to, from],
            )?;
        }
        Ok(transaction.commit()?)
    }
}
