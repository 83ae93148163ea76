//! `overview`: a repository at a glance.

mod stack;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use postil_git::{Oid, RepoPath};
use postil_syntax::Language;
use serde::Serialize;

use self::stack::Manifest;
use crate::index::{oid_at, path_at};
use crate::versions::Version;
use crate::{Commit, Coverage, Repo, Result, message};

const MAX_LISTED: usize = 6;
const MAX_QUARTERS: i32 = 120;
/// Folders are ranked by the latest commits, since long-gone layouts say nothing of today's.
const BUSY_WINDOW: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub name: String,
    /// Those that HEAD reaches.
    pub commits: usize,
    pub agent_commits: usize,
    pub stack: Vec<Manifest>,
    /// By files.
    pub languages: Vec<Tally>,
    /// Commits in each quarter, oldest first.
    pub activity: Vec<Tally>,
    pub folders: Vec<Tally>,
    pub authors: Vec<Tally>,
    pub notable: Vec<Notable>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct Tally {
    pub name: String,
    pub count: usize,
}

#[derive(Debug, Serialize)]
pub struct Notable {
    pub why_notable: String,
    #[serde(flatten)]
    pub commit: Commit,
}

struct Row {
    id: u32,
    oid: Oid,
    files: u32,
    is_merge: bool,
    author: (String, String),
    time: i64,
    by_agent: bool,
    subject: String,
    body_length: u32,
}

fn top(names: impl Iterator<Item = String>) -> Vec<Tally> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut tallies: Vec<Tally> = counts.into_iter().map(|(name, count)| Tally { name, count }).collect();
    tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
    tallies.truncate(MAX_LISTED);
    tallies
}

impl Repo {
    /// Needs [`Self::sync_code`] to have run.
    pub fn overview(&self) -> Result<Overview> {
        let sql = "SELECT c.id, c.oid, c.files, length(c.parents) > length(c.oid), a.name, a.email, m.author_time, m.agent IS NOT NULL, m.subject, length(m.body)
            FROM commits c JOIN messages m ON m.commit_id = c.id JOIN authors a ON a.id = m.author_id ORDER BY c.rank DESC";
        let mut rows = self.index()?.rows(sql, [], |row| {
            let (id, oid, files, is_merge, author) =
                (row.get(0)?, oid_at(row, 1)?, row.get(2)?, row.get(3)?, (row.get(4)?, row.get(5)?));
            Ok(Row {
                id,
                oid,
                files,
                is_merge,
                author,
                time: row.get(6)?,
                by_agent: row.get(7)?,
                subject: row.get(8)?,
                body_length: row.get(9)?,
            })
        })?;
        let lineage = self.lineage()?;
        rows.retain(|row| lineage.reaches(row.id));
        let authored = || rows.iter().filter(|row| !row.is_merge);
        let languages = self
            .documents()?
            .into_iter()
            .map(|document| Language::of(document.path.file_name()))
            .filter(|language| language.is_code());
        let people = authored()
            .map(|row| self.mailmap().resolve(&row.author.0, &row.author.1).0)
            .filter(|name| !message::is_bot(name));
        Ok(Overview {
            name: self.known().name,
            commits: rows.len(),
            agent_commits: rows.iter().filter(|row| row.by_agent).count(),
            stack: self.stack()?,
            languages: top(languages.map(|language| language.name.to_owned())),
            activity: quarters(&rows),
            folders: self.busiest_folders(authored())?,
            authors: top(people),
            notable: self.notable(&authored().collect::<Vec<_>>())?,
            coverage: self.coverage()?,
        })
    }

    /// For each tool, the manifest nearest to the root, outside tests and examples.
    pub(crate) fn stack(&self) -> Result<Vec<Manifest>> {
        let tree = self.head()?.tree;
        let mut paths: Vec<RepoPath> = self
            .reader
            .diff(None, Some(tree))?
            .into_iter()
            .map(|file| file.path)
            .filter(|path| path.parts().count() <= 3 && !crate::paths::is_aside(path))
            .collect();
        paths.sort_by_key(|path| path.parts().count());
        let mut stack: Vec<Manifest> = Vec::new();
        for path in paths {
            if let Some(tool) =
                stack::tool_of(&path).filter(|tool| stack.iter().all(|known| known.tool != *tool))
            {
                let text = postil_memory::files::decode(
                    &self.read_bytes(Version::Tree(tree), &path)?.unwrap_or_default(),
                );
                stack.push(stack::read(path, tool, &text));
            }
        }
        Ok(stack)
    }

    /// Two levels deep, and only those that are still there.
    fn busiest_folders<'a>(&self, commits: impl Iterator<Item = &'a Row>) -> Result<Vec<Tally>> {
        let mut touched = Vec::new();
        for row in
            commits.filter(|row| row.files <= self.settings.history.bulk_commit_files).take(BUSY_WINDOW)
        {
            let paths = self.index()?.rows(
                "SELECT p.path FROM changes x JOIN paths p ON p.id = x.path_id WHERE x.commit_id = ?",
                [row.id],
                |row| path_at(row, 0),
            )?;
            touched.extend(
                paths
                    .iter()
                    .map(|path| {
                        path.parent()
                            .parts()
                            .take(2)
                            .fold(RepoPath::default(), |folder, part| folder.join(part))
                    })
                    .collect::<BTreeSet<_>>(),
            );
        }
        let mut standing = BTreeSet::new();
        for folder in touched.iter().collect::<BTreeSet<_>>() {
            standing.extend(self.reader.entry(self.head()?.tree, folder)?.map(|_| folder));
        }
        Ok(top(touched.iter().filter(|folder| standing.contains(folder)).map(|folder| format!("{folder}/"))))
    }

    /// The first commit, the latest breaking change and revert, and the widest changes that explain themselves.
    fn notable(&self, rows: &[&Row]) -> Result<Vec<Notable>> {
        let latest =
            |is_wanted: fn(&str) -> bool| rows.iter().find(|row| is_wanted(&row.subject.to_lowercase()));
        let mut picked: Vec<(&Row, String)> = Vec::new();
        picked.extend(
            rows.last()
                .filter(|_| self.git.shallow_boundary().is_empty())
                .map(|&row| (row, "the first".to_owned())),
        );
        picked.extend(
            latest(|subject| {
                subject.contains("!:")
                    || subject.starts_with("breaking:")
                    || subject.contains("breaking change")
            })
            .map(|&row| (row, "breaking".to_owned())),
        );
        picked.extend(
            latest(|subject| subject.starts_with("revert")).map(|&row| (row, "latest revert".to_owned())),
        );
        let is_chore = |row: &Row| {
            ["format", "style", "lint", "bump", "typo", "whitespace", "license", "copyright"]
                .iter()
                .any(|word| row.subject.to_lowercase().contains(word))
        };
        let mut wide: Vec<&Row> = rows
            .iter()
            .copied()
            .filter(|row| {
                row.files > 1 && !is_chore(row) && picked.iter().all(|(known, _)| known.id != row.id)
            })
            .collect();
        wide.sort_by_key(|row| std::cmp::Reverse(row.files.min(100) * (40 + row.body_length.min(400))));
        picked.extend(
            wide.into_iter().take(MAX_LISTED - picked.len()).map(|row| (row, format!("{} files", row.files))),
        );
        picked.sort_by_key(|(row, _)| row.time);
        picked
            .into_iter()
            .map(|(row, why_notable)| Ok(Notable { why_notable, commit: self.commit(row.oid)? }))
            .collect()
    }
}

/// Without gaps, and ending at HEAD's quarter or thereabouts, whatever dates a few commits claim.
fn quarters(rows: &[Row]) -> Vec<Tally> {
    let quarter = |row: &Row| {
        Timestamp::from_second(row.time)
            .ok()
            .map(|time| jiff::tz::Offset::UTC.to_datetime(time))
            .map(|date| i32::from(date.year()) * 4 + i32::from(date.month() - 1) / 3)
    };
    let mut counts: BTreeMap<i32, usize> = BTreeMap::new();
    rows.iter().filter_map(quarter).for_each(|quarter| *counts.entry(quarter).or_default() += 1);
    let Some(last) = rows.iter().take(20).filter_map(quarter).max() else { return Vec::new() };
    let first = counts.range(last - MAX_QUARTERS..).next().map_or(last, |(&first, _)| first);
    (first..=last)
        .map(|quarter| Tally {
            name: format!("{}-Q{}", quarter / 4, quarter % 4 + 1),
            count: counts.get(&quarter).copied().unwrap_or(0),
        })
        .collect()
}
