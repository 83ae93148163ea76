//! `why`: the commits that gave some code its meaning.

use std::ops::Range;

use postil_git::Oid;
use postil_syntax::Source;
use serde::Serialize;

use crate::base::{Result, paths};
use crate::history::{
    Commit, LineHistory, Reach, Tried, line_history, load_commit, rule_origin, rules, tried_at,
};
use crate::index::{Coverage, Repo};
use crate::notes::{Note, Notes, notes_on};
use crate::worktree::{Location, Part, Target};

const MAX_FOLDER_COMMITS: usize = 20;

#[derive(Debug, Serialize)]
pub struct Why {
    pub target: Location,
    /// The text of the line, where one line was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// Some of it was written or edited since HEAD. `commits` then tells of what it replaced.
    pub uncommitted: bool,
    pub uncommitted_lines: Vec<u32>,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The last of `commits`, unless history was cut short before the code's beginning.
    pub introduced_by: Option<Oid>,
    pub skipped: Vec<Skipped>,
    /// What was tried in the same function and taken back.
    pub reverted: Vec<Tried>,
    /// In a file of rules for agents: the commit that gave this rule its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_from: Option<Commit>,
    pub notes: Vec<Note>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// A commit that touched the code without changing what it means.
#[derive(Debug, Serialize)]
pub struct Skipped {
    pub sha: Oid,
    pub reason: &'static str,
    pub subject: String,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn why(repo: &Repo, target: &Target) -> Result<Why> {
    repo.head()?;
    let (mut location, mut lines) = repo.locate(target)?;
    let (mut code, mut history) = (None, LineHistory::default());
    let (mut reverted, mut rule_from) = (Vec::new(), None);
    if target.part == Part::Folder {
        let recent =
            repo.index()?.folder_history(&target.path)?.into_iter().filter(|touch| !repo.is_bulk(touch));
        history.commits = recent.take(MAX_FOLDER_COMMITS).map(|touch| touch.oid).collect();
    } else {
        let source = repo.current_text(&target.path)?;
        if let Some(asked) = &mut lines
            && let Some(nearest) = nearest_with_tokens(&source, asked)
        {
            *asked = nearest..nearest + 1;
            location = Location::of_lines(target.path.clone(), asked);
        }
        let range = lines.clone().unwrap_or(0..source.line_count());
        code = (range.len() == 1)
            .then(|| String::from_utf8_lossy(source.line(range.start).trim_ascii()).into_owned());
        history = line_history(repo, &target.path, &source, std::slice::from_ref(&range), Reach::WHOLE)?;
        if !range.is_empty() {
            reverted = repo.tolerate(tried_at(repo, &target.path, &source, &range))?.unwrap_or_default();
        }
        if lines.is_some() && paths::is_rule_file(&target.path) {
            let rule = rules::of(&source)
                .into_iter()
                .find(|rule| rule.lines.start <= range.start && range.end <= rule.lines.end);
            rule_from =
                rule.map(|rule| rule_origin(repo, &target.path, &source, &rule)).transpose()?.flatten();
        }
    }

    let oldest =
        history.commits.last().filter(|_| target.part != Part::Folder && history.cut_short.is_none());
    let skipped = |&(sha, reason): &(Oid, &'static str)| {
        Ok(Skipped { sha, reason, subject: repo.reader.commit(sha)?.message.subject })
    };
    Ok(Why {
        code,
        reverted,
        rule_from,
        uncommitted: !history.uncommitted.is_empty(),
        uncommitted_lines: history.uncommitted.iter().map(|line| line + 1).collect(),
        commits: history
            .commits
            .iter()
            .map(|&id| Ok(load_commit(repo, id)?.about_file(&target.path)))
            .collect::<Result<_>>()?,
        introduced_by: oldest.copied().filter(|id| !repo.git.shallow_boundary().contains(id)),
        skipped: history.skipped.iter().map(skipped).collect::<Result<_>>()?,
        notes: notes_on(&Notes::of(repo), &location, lines.as_ref().map(std::slice::from_ref))?,
        coverage: history
            .cut_short
            .map_or_else(|| repo.coverage(), |reason| Ok(Coverage::lacking(reason)))?,
        target: location,
    })
}

/// For lines that hold nothing but layout, the nearest that holds more: below a blank line, else above.
fn nearest_with_tokens(source: &Source, asked: &Range<u32>) -> Option<u32> {
    let has_tokens = |line: &u32| source.has_tokens(*line);
    let (above, below) =
        ((0..asked.start).rfind(has_tokens), (asked.end..source.line_count()).find(has_tokens));
    let nearest = if source.is_blank(asked.start) { below.or(above) } else { above.or(below) };
    nearest.filter(|_| !asked.clone().any(|line| has_tokens(&line)))
}
