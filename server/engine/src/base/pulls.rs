//! What the engine asks of a forge, and what it keeps of the answers.
//!
//! These values are stored as JSON: a field is never renamed, and a new one has a default.

use serde::{Deserialize, Serialize};

use super::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
    /// Forgejo too.
    Gitea,
}

/// Where a repository's pull requests are.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct ForgeSite {
    pub kind: ForgeKind,
    /// The forge's own address, with no slash at the end.
    pub url: String,
    /// As `owner/name`.
    pub project: String,
}

/// A merged or closed pull request.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Pull {
    pub number: u32,
    pub title: String,
    pub body: String,
    pub author: String,
    pub is_by_bot: bool,
    pub url: Option<String>,
    pub is_merged: bool,
    /// Both in seconds.
    pub closed: i64,
    pub updated: i64,
    /// The shas by which history may know it, with the one that landed it first.
    pub commits: Vec<String>,
    /// The numbers of the issues that it closes.
    pub closes: Vec<u32>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Issue {
    pub number: u32,
    pub title: String,
    pub body: String,
    pub url: Option<String>,
}

/// A review comment on some code.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Remark {
    /// Rises with time.
    pub id: i64,
    pub pull: u32,
    /// The id of the comment that opened its thread.
    pub thread: i64,
    pub author: String,
    pub is_by_bot: bool,
    pub text: String,
    pub url: Option<String>,
    pub path: String,
    pub quote: Quote,
}

/// The code that a comment was made on. Its commit seldom survives a rebase, so this text is what places it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Quote {
    pub above: Vec<String>,
    /// Empty for a comment on a whole file, or on code that the pull request removed.
    pub lines: Vec<String>,
}

impl Quote {
    /// From a file's lines up to the last that the comment is on, and how many it is on.
    pub fn ending(lines: &[&str], count: usize) -> Self {
        const MAX_ABOVE: usize = 6;
        const MAX_LINES: usize = 12;
        const MAX_LINE_BYTES: usize = 1000;
        let (above, own) = lines.split_at(lines.len().saturating_sub(count.clamp(1, MAX_LINES)));
        let owned = |lines: &[&str]| {
            lines
                .iter()
                .map(|line| line[..line.floor_char_boundary(MAX_LINE_BYTES)].trim().to_owned())
                .collect()
        };
        Self { above: owned(&above[above.len().saturating_sub(MAX_ABOVE)..]), lines: owned(own) }
    }

    /// From a hunk of a diff that ends at the comment.
    pub fn of_hunk(hunk: &str, count: usize) -> Self {
        let rows: Vec<&str> = hunk.lines().filter(|row| !row.starts_with(['@', '\\'])).collect();
        if rows.last().is_none_or(|last| last.starts_with('-')) {
            return Self::default();
        }
        let kept =
            rows.iter().filter(|row| !row.starts_with('-')).map(|row| row.get(1..).unwrap_or_default());
        Self::ending(&kept.collect::<Vec<_>>(), count)
    }
}

#[derive(Debug)]
pub enum Fetched {
    Pull(Pull),
    Issue(Issue),
    Remark(Remark),
}

/// A part of a list that the forge gives with the latest change first.
#[derive(Debug, Default)]
pub struct FeedPage {
    /// Each with the time of its last change, in seconds. `None` is for an entry of no interest, which still tells
    /// how far back the list has come.
    pub entries: Vec<(i64, Option<Fetched>)>,
    /// What to ask for next, if there is more.
    pub next: Option<String>,
    /// How many entries the whole list has, if the forge says.
    pub total: Option<usize>,
}

pub trait ForgeReader {
    /// The names of the lists to read. The first has the pull requests.
    fn feeds(&self) -> &'static [&'static str];
    fn page(&self, feed: &str, cursor: Option<&str>) -> Result<FeedPage>;
    /// All of a pull request's comments and issues. `None` where they have feeds of their own.
    fn details(&self, pull: &mut Pull) -> Result<Option<Vec<Fetched>>>;
}

/// The issues of this project that a text says it closes, as in "Fixes #12 and #13".
pub fn closed_issues(text: &str, project: &str) -> Vec<u32> {
    const VERBS: &[&str] =
        &["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];
    let (text, project) = (text.to_lowercase(), project.to_lowercase());
    let number_in = |word: &str| {
        let (before, number) = word.rsplit_once('#').or_else(|| word.rsplit_once("/issues/"))?;
        let is_ours = before.is_empty() || before.trim_end_matches("/-").ends_with(&project);
        number.parse::<u32>().ok().filter(|_| is_ours)
    };
    let (mut found, mut is_closing) = (Vec::new(), false);
    for word in text.split_whitespace().map(|word| word.trim_matches(|c: char| ".,:;()[]*".contains(c))) {
        match number_in(word) {
            Some(number) if is_closing && !found.contains(&number) => found.push(number),
            Some(_) => {}
            None => is_closing = VERBS.contains(&word) || (is_closing && matches!(word, "and" | "issue")),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_projects_issues_after_a_closing_word_count() {
        for (text, expected) in [
            ("Fixes #12, #13 and #14. See #15", &[12, 13, 14][..]),
            ("**Closes:** https://github.com/Acme/shop/issues/7", &[7]),
            ("resolves acme/shop#3, fixes other/lib#4", &[3]),
            ("A fix for the bug in #9", &[]),
        ] {
            assert_eq!(closed_issues(text, "acme/shop"), expected, "{text}");
        }
    }

    #[test]
    fn a_hunk_gives_the_new_lines_that_end_it() {
        let quote = Quote::of_hunk("@@ -1,3 +1,3 @@ fn f\n a\n-old\n+b\r\n+  c\n\\ No newline", 2);
        assert_eq!(quote, Quote { above: vec!["a".into()], lines: vec!["b".into(), "c".into()] });
        assert_eq!(Quote::of_hunk("@@ -1 +0 @@\n a\n-old", 1), Quote::default());
    }
}
