//! `why`: the commit that decided some code, and the others that shaped it.

use std::ops::Range;

use postil_git::{Oid, RepoPath};
use postil_syntax::Source;
use serde::Serialize;

use crate::base::{DecisionRecord, Result, paths, text};
use crate::history::{
    Comment, Commit, LineHistory, Reach, Tried, discussion_of, explained_commit, line_history, records_about,
    rule_origin, rules, tried_at,
};
use crate::index::{Coverage, Repo};
use crate::notes::{Note, Notes, notes_on, pattern_of};
use crate::worktree::{Location, Part, Target};

const MAX_FOLDER_COMMITS: usize = 20;
const MAX_COMMENT_CHARS: usize = 400;

#[derive(Debug, Serialize)]
pub struct Why {
    pub target: Location,
    /// The text of the line, where one line was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The comment beside that line or right above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// Where a symbol has several definitions, all of which the answer covers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overloads: Vec<Location>,
    /// Some of it was written or edited since HEAD. `commits` then tells of what it replaced.
    pub uncommitted: bool,
    pub uncommitted_lines: Vec<u32>,
    /// Newest first.
    pub commits: Vec<Commit>,
    /// The one of them that decided what the code does now.
    pub explained_by: Option<Oid>,
    /// The one that wrote it, if that is known.
    pub introduced_by: Option<Oid>,
    /// The one that made this function out of older code.
    pub extracted_by: Option<Oid>,
    pub skipped: Vec<Skipped>,
    /// The decision records about this code, those in force first.
    pub documents: Vec<DecisionRecord>,
    /// The review comments that were made on it, thread by thread.
    pub discussion: Vec<Comment>,
    /// What was tried at these lines and taken back.
    pub reverted: Vec<Tried>,
    /// In a file of rules for agents: the commit that gave this rule its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_from: Option<Commit>,
    /// Those on the code itself come first.
    pub notes: Vec<Note>,
    #[serde(skip)]
    own_notes: usize,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Why {
    /// The commit to lead with.
    pub fn lead(&self) -> Option<&Commit> {
        self.commits.iter().find(|commit| Some(commit.sha) == self.explained_by)
    }

    pub fn threads(&self) -> Vec<&[Comment]> {
        self.discussion.chunk_by(|_, next| next.reply).collect()
    }

    /// The notes about this very code, and those that only hold in the same folder or guard against other code.
    pub fn notes_by_bearing(&self) -> (&[Note], &[Note]) {
        self.notes.split_at(self.own_notes)
    }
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
    let (mut code, mut comment, mut history) = (None, None, LineHistory::default());
    let (mut reverted, mut rule_from, mut overloads, mut around) =
        (Vec::new(), None, Vec::new(), String::new());
    let (mut ranges, mut text) = (Vec::new(), None);
    if target.part == Part::Folder {
        let recent =
            repo.index()?.folder_history(&target.path)?.into_iter().filter(|touch| !repo.is_bulk(touch));
        history.commits = recent.take(MAX_FOLDER_COMMITS).map(|touch| touch.oid).collect();
    } else {
        let source = text.insert(repo.current_text(&target.path)?);
        if let Some(asked) = &mut lines
            && let Some(nearest) = nearest_with_tokens(source, asked)
        {
            *asked = nearest..nearest + 1;
            location = Location::of_lines(target.path.clone(), asked);
        }
        let range = lines.clone().unwrap_or(0..source.line_count());
        let namesakes =
            location.symbol.as_ref().map(|name| source.outline().named(name)).filter(|all| all.len() > 1);
        overloads.extend(
            namesakes.iter().flatten().map(|symbol| Location::of_symbol(target.path.clone(), symbol)),
        );
        ranges = namesakes
            .map_or(vec![range.clone()], |all| all.iter().map(|symbol| symbol.lines.clone()).collect());
        if range.len() == 1 {
            code = Some(String::from_utf8_lossy(source.line(range.start).trim_ascii()).into_owned());
            comment = source.comment_at(range.start).map(|comment| text::line(&comment, MAX_COMMENT_CHARS));
        }
        around = words_around(source, range.start, comment.as_deref());
        history = line_history(repo, &target.path, source, &ranges, Reach::WITH_REGIONS)?;
        if !range.is_empty() && !repo.is_past {
            reverted = repo
                .tolerate(tried_at(repo, &target.path, source, &range, crate::history::Effort::Thorough))?
                .unwrap_or_default();
        }
        if lines.is_some() && paths::is_rule_file(&target.path) {
            let rule = rules::of(source)
                .into_iter()
                .find(|rule| rule.lines.start <= range.start && range.end <= rule.lines.end);
            rule_from =
                rule.map(|rule| rule_origin(repo, &target.path, source, &rule)).transpose()?.flatten();
        }
    }

    let commit = |&id: &Oid| {
        explained_commit(repo, id, &target.path, history.changes.get(&id).map(|change| &**change), &around)
    };
    let commits: Vec<Commit> = history.commits.iter().map(commit).collect::<Result<_>>()?;
    // What was said of a line before it was last decided is about other code.
    let decided =
        commits.iter().position(|commit| code.is_some() && Some(commit.sha) == history.explained_by);
    let current: Vec<&Commit> = commits.iter().take(decided.map_or(usize::MAX, |at| at + 1)).collect();
    let discussion = text.as_ref().map(|source| discussion_of(repo, &target.path, source, &ranges, &current));
    let skipped = |&(sha, reason): &(Oid, &'static str)| {
        Ok(Skipped { sha, reason, subject: repo.reader.commit(sha)?.message.subject })
    };
    // Notes are on the code as it is now.
    let mut notes = if repo.is_past {
        Vec::new()
    } else {
        notes_on(&Notes::of(repo), &location, lines.is_some().then_some(&ranges[..]))?
    };
    let is_own =
        |note: &Note| text.as_ref().is_none_or(|source| bears_on(note, &target.path, source, &ranges));
    notes.sort_by_cached_key(|note| !is_own(note));
    Ok(Why {
        own_notes: notes.partition_point(is_own),
        notes,
        code,
        comment,
        overloads,
        reverted,
        rule_from,
        uncommitted: !history.uncommitted.is_empty(),
        uncommitted_lines: history.uncommitted.iter().map(|line| line + 1).collect(),
        documents: records_about(repo, &target.path, text.as_deref(), &ranges)?,
        discussion: discussion.transpose()?.unwrap_or_default(),
        commits,
        explained_by: history.explained_by,
        introduced_by: history.introduced_by,
        extracted_by: history.extracted_by,
        skipped: history.skipped.iter().map(skipped).collect::<Result<_>>()?,
        coverage: history
            .cut_short
            .map_or_else(|| repo.coverage(), |reason| Ok(Coverage::lacking(reason)))?,
        target: location,
    })
}

/// What a commit's message may call the place of a line: its function's name, and its comment.
pub(super) fn words_around(source: &Source, line: u32, comment: Option<&str>) -> String {
    let function = source.function_around(line).map(String::from_utf8_lossy).unwrap_or_default();
    format!("{function} {}", comment.unwrap_or_default())
}

/// A guard bears on lines that it is anchored to or that it matches. Another note must be on the file at least.
fn bears_on(note: &Note, path: &RepoPath, source: &Source, ranges: &[Range<u32>]) -> bool {
    let is_on = |needs_lines: bool| {
        note.anchors
            .iter()
            .any(|anchor| anchor.location.path == *path && (anchor.lines.is_some() || !needs_lines))
    };
    let is_asked = |bytes: &Range<u32>| {
        ranges
            .iter()
            .any(|lines| source.bytes_of(lines).start < bytes.end && bytes.start < source.bytes_of(lines).end)
    };
    let is_whole_file =
        ranges.iter().any(|lines| lines.len() as u32 == source.line_count() && lines.len() > 1);
    let mut patterns = note.guards.iter().filter_map(|guard| pattern_of(guard).ok());
    is_on(!note.guards.is_empty() && !is_whole_file)
        || patterns.any(|pattern| pattern.matches_on(source, &(0..source.line_count())).iter().any(is_asked))
}

/// For lines that hold nothing but layout, the nearest that holds more: below a blank line, else above.
pub(super) fn nearest_with_tokens(source: &Source, asked: &Range<u32>) -> Option<u32> {
    let has_tokens = |line: &u32| source.has_tokens(*line);
    if asked.clone().any(|line| has_tokens(&line)) {
        return None;
    }
    let (above, below) =
        ((0..asked.start).rfind(has_tokens), (asked.end..source.line_count()).find(has_tokens));
    if source.is_blank(asked.start) { below.or(above) } else { above.or(below) }
}
