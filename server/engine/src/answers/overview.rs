//! `overview`: a repository at a glance.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_syntax::Language;
use serde::Serialize;

use super::stack::{Tool, tools_of};
use crate::base::{Result, message};
use crate::history::{Commit, load_commit};
use crate::index::{CodeIndex, CommitSummary, Coverage, Repo, Unparsed};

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
    pub stack: Vec<Tool>,
    /// All the text files that are searched.
    pub files: usize,
    /// The programming languages, by files.
    pub languages: Vec<Tally>,
    pub unparsed: Unparsed,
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

fn top(names: impl Iterator<Item = String>) -> Vec<Tally> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut tallies: Vec<Tally> = counts.into_iter().map(|(name, count)| Tally { name, count }).collect();
    tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
    tallies.truncate(MAX_LISTED);
    tallies
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn overview(code: &CodeIndex) -> Result<Overview> {
    let repo = code.repo;
    let rows = repo.index()?.summaries()?;
    let authored = || rows.iter().filter(|row| !row.is_merge);
    let languages = code.documents()?.iter().map(|document| document.path.file_name()).filter_map(|name| {
        Some(Language::of(name))
            .filter(|language| language.is_code())
            .map(|language| language.name)
            .or(Language::unparsed_name(name))
    });
    let people = authored()
        .map(|row| repo.mailmap().resolve(&row.author.0, &row.author.1).0)
        .filter(|name| !message::is_bot(name));
    Ok(Overview {
        name: repo.known().name,
        commits: rows.len(),
        agent_commits: rows.iter().filter(|row| row.by_agent).count(),
        stack: tools_of(repo)?,
        files: code.documents()?.len(),
        languages: top(languages.map(str::to_owned)),
        unparsed: code.unparsed()?,
        activity: quarters(&rows),
        folders: repo.index()?.at_once(|| busiest_folders(repo, authored()))?,
        authors: top(people),
        notable: notable_commits(repo, &authored().collect::<Vec<_>>())?,
        coverage: repo.coverage()?,
    })
}

/// Two levels deep, and only those that are still there.
fn busiest_folders<'a>(repo: &Repo, commits: impl Iterator<Item = &'a CommitSummary>) -> Result<Vec<Tally>> {
    let mut touched = Vec::new();
    for row in commits.filter(|row| row.files <= repo.settings.history.bulk_commit_files).take(BUSY_WINDOW) {
        let paths = repo.index()?.paths_of(row.id)?;
        touched.extend(
            paths
                .iter()
                .map(|path| {
                    path.parent().parts().take(2).fold(RepoPath::default(), |folder, part| folder.join(part))
                })
                .collect::<BTreeSet<_>>(),
        );
    }
    let mut standing = BTreeSet::new();
    for folder in touched.iter().collect::<BTreeSet<_>>() {
        standing.extend(repo.reader.entry(repo.head()?.tree, folder)?.map(|_| folder));
    }
    Ok(top(touched.iter().filter(|folder| standing.contains(folder)).map(|folder| format!("{folder}/"))))
}

/// The first commit, the latest breaking change and revert, and the widest changes that explain themselves.
fn notable_commits(repo: &Repo, rows: &[&CommitSummary]) -> Result<Vec<Notable>> {
    let latest = |is_wanted: fn(&str) -> bool| rows.iter().find(|row| is_wanted(&row.subject.to_lowercase()));
    let mut picked: Vec<(&CommitSummary, String)> = Vec::new();
    picked.extend(
        rows.last()
            .filter(|_| repo.git.shallow_boundary().is_empty())
            .map(|&row| (row, "the first".to_owned())),
    );
    picked.extend(
        latest(|subject| {
            subject.contains("!:") || subject.starts_with("breaking:") || subject.contains("breaking change")
        })
        .map(|&row| (row, "breaking".to_owned())),
    );
    picked.extend(
        latest(|subject| subject.starts_with("revert")).map(|&row| (row, "latest revert".to_owned())),
    );
    let is_chore = |row: &CommitSummary| {
        ["format", "style", "lint", "bump", "typo", "whitespace", "license", "copyright"]
            .iter()
            .any(|word| row.subject.to_lowercase().contains(word))
    };
    let mut wide: Vec<&CommitSummary> = rows
        .iter()
        .copied()
        .filter(|row| row.files > 1 && !is_chore(row) && picked.iter().all(|(known, _)| known.id != row.id))
        .collect();
    wide.sort_by_key(|row| std::cmp::Reverse(row.files.min(100) * (40 + row.body_length.min(400))));
    picked.extend(
        wide.into_iter().take(MAX_LISTED - picked.len()).map(|row| (row, format!("{} files", row.files))),
    );
    picked.sort_by_key(|(row, _)| row.time);
    picked
        .into_iter()
        .map(|(row, why_notable)| Ok(Notable { why_notable, commit: load_commit(repo, row.oid)? }))
        .collect()
}

/// Without gaps, and ending at HEAD's quarter or thereabouts, whatever dates a few commits claim.
fn quarters(rows: &[CommitSummary]) -> Vec<Tally> {
    let quarter = |row: &CommitSummary| {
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
