//! `why`: the commits that gave some code its meaning.

mod latest;
mod parent;
mod shortcut;
mod trace;
mod uncommitted;

use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_memory::files;
use postil_syntax::Source;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub(crate) use self::trace::{Depth, Trace};
use self::trace::{Effect, Step};
use crate::{Commit, Coverage, Location, Note, Part, Repo, Result, Target, Tried, rules};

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

/// What history says of some lines, before it is dressed for an answer.
#[derive(Default)]
pub(crate) struct LineHistory {
    pub commits: Vec<Oid>,
    pub skipped: Vec<(Oid, &'static str)>,
    pub uncommitted: Vec<u32>,
    pub cut_short: Option<&'static str>,
}

impl Repo {
    pub fn why(&self, target: &Target) -> Result<Why> {
        self.head()?;
        let (mut location, mut lines) = self.locate(target)?;
        let (mut code, mut history) = (None, LineHistory::default());
        let (mut reverted, mut rule_from) = (Vec::new(), None);
        if target.part == Part::Folder {
            let recent = self.folder_history(&target.path)?.into_iter().filter(|touch| !self.is_bulk(touch));
            history.commits = recent.take(MAX_FOLDER_COMMITS).map(|touch| touch.oid).collect();
        } else {
            let source = self.current_text(&target.path)?;
            if let Some(asked) = &mut lines
                && let Some(nearest) = nearest_with_tokens(&source, asked)
            {
                *asked = nearest..nearest + 1;
                location = Location::of_lines(target.path.clone(), asked);
            }
            let range = lines.clone().unwrap_or(0..source.line_count());
            code = (range.len() == 1)
                .then(|| String::from_utf8_lossy(source.line(range.start).trim_ascii()).into_owned());
            history = self.line_history(&target.path, &source, std::slice::from_ref(&range), Depth::Whole)?;
            if !range.is_empty() {
                reverted = self.tolerate(self.tried_at(&target.path, &source, &range))?.unwrap_or_default();
            }
            if lines.is_some() && rules::is_rule_file(&target.path) {
                let rule = rules::of(&source)
                    .into_iter()
                    .find(|rule| rule.lines.start <= range.start && range.end <= rule.lines.end);
                rule_from =
                    rule.map(|rule| self.rule_origin(&target.path, &source, &rule)).transpose()?.flatten();
            }
        }

        let oldest =
            history.commits.last().filter(|_| target.part != Part::Folder && history.cut_short.is_none());
        let skipped = |&(sha, reason): &(Oid, &'static str)| {
            Ok(Skipped { sha, reason, subject: self.reader.commit(sha)?.message.subject })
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
                .map(|&id| Ok(self.commit(id)?.about_file(&target.path)))
                .collect::<Result<_>>()?,
            introduced_by: oldest.copied().filter(|id| !self.git.shallow_boundary().contains(id)),
            skipped: history.skipped.iter().map(skipped).collect::<Result<_>>()?,
            notes: self.notes().on(&location, lines.as_ref().map(std::slice::from_ref))?,
            coverage: history
                .cut_short
                .map_or_else(|| self.coverage(), |reason| Ok(Coverage::lacking(reason)))?,
            target: location,
        })
    }

    /// Traces every line of an open file, so that later questions about it need no walk.
    pub fn prepare(&self, path: &RepoPath) -> Result<()> {
        let (on_disk, head, boundary) =
            (path.on_disk(self.root()), self.head()?.id, self.git.shallow_boundary().len());
        if self.engine.scars(&on_disk, head).is_none() && self.synced_head()? == Some(head) {
            self.engine.keep_scars(on_disk.clone(), head, self.scars(path)?);
        }
        if self.engine.trace(&on_disk, head, boundary).is_none()
            && let Some(file) = self.head_file(path)?
        {
            let lines = 0..file.source.line_count();
            let trace = trace::trace(self, file, lines, Depth::Whole)?;
            // It may have been closed meanwhile.
            if self.engine.buffer(&on_disk).is_some() {
                self.engine.keep_trace(on_disk, head, boundary, trace);
            }
        }
        Ok(())
    }

    pub(crate) fn line_history(
        &self,
        path: &RepoPath,
        source: &Arc<Source>,
        ranges: &[Range<u32>],
        depth: Depth,
    ) -> Result<LineHistory> {
        let in_head = self.lines_in_head(path, source, ranges)?;
        let has_code = ranges.iter().cloned().flatten().any(|line| source.has_code(line));
        let mut history = LineHistory { uncommitted: in_head.uncommitted, ..LineHistory::default() };
        let mut steps: Vec<Step> = Vec::new();
        let is_one_file = in_head.files.len() == 1;
        for (file, lines) in in_head.files {
            let lines: FxHashSet<u32> = lines.into_iter().collect();
            let trace = match self.engine.trace(
                &file.path.on_disk(self.root()),
                self.head()?.id,
                self.git.shallow_boundary().len(),
            ) {
                Some(prepared) => prepared,
                None => Arc::new(trace::trace(self, file.clone(), lines.iter().copied(), depth)?),
            };
            history.cut_short = history.cut_short.or(trace.cut_short);
            for &line in &lines {
                // Comments among code explain it, but do not give it its meaning.
                let most =
                    if has_code && !file.source.has_code(line) { Effect::Commented } else { Effect::Wrote };
                steps.extend(
                    trace
                        .lines
                        .get(&line)
                        .into_iter()
                        .flatten()
                        .map(|&step| Step { effect: step.effect.min(most), ..step }),
                );
            }
            let seams =
                trace.seams.iter().filter(|(above, below, _)| lines.contains(above) && lines.contains(below));
            steps.extend(seams.map(|&(.., step)| step));
        }

        let mut strongest: FxHashMap<Oid, Step> = FxHashMap::default();
        for step in steps {
            let known = strongest.entry(step.commit).or_insert(step);
            (known.effect, known.order) = (known.effect.max(step.effect), known.order.max(step.order));
        }
        let mut steps: Vec<Step> = strongest.into_values().collect();
        steps.sort_by_key(|step| (step.order, step.commit));
        if !is_one_file {
            // Orders from different walks cannot be compared.
            steps.sort_by_cached_key(|step| {
                std::cmp::Reverse(self.reader.header(step.commit).map_or(0, |header| header.time))
            });
        }
        for Step { commit, effect, .. } in steps {
            match effect {
                Effect::Edited | Effect::Wrote => history.commits.push(commit),
                Effect::Renamed => history.skipped.push((commit, "rename")),
                Effect::Formatted => history.skipped.push((commit, "formatting")),
                Effect::Commented => history.skipped.push((commit, "comments")),
                Effect::Moved => history.skipped.push((commit, "move")),
                Effect::Ignored => history.skipped.push((commit, "ignore-revs")),
            }
        }
        Ok(history)
    }

    /// For a memo that holds only while the same revisions are ignored.
    pub(crate) fn ignored_stamp(&self) -> u64 {
        let mut ignored: Vec<Oid> = self.ignored_revisions().into_iter().collect();
        ignored.sort();
        xxhash_rust::xxh3::xxh3_64(format!("{ignored:?}").as_bytes())
    }

    /// From `.git-blame-ignore-revs`, and from the file that git's `blame.ignoreRevsFile` names.
    fn ignored_revisions(&self) -> FxHashSet<Oid> {
        let usual = self
            .current_text(&RepoPath::from_bytes(".git-blame-ignore-revs"))
            .ok()
            .map(|source| files::decode(source.bytes()));
        let named = self
            .git
            .config("blame.ignoreRevsFile")
            .and_then(|name| files::read_text(&self.root().join(name)).ok().flatten());
        let lists = [usual, named].map(Option::unwrap_or_default);
        let names = lists
            .iter()
            .flat_map(|list| list.lines())
            .filter_map(|line| line.split('#').next()?.split_whitespace().next());
        names.filter_map(|name| Oid::from_hex(name).or_else(|| self.git.resolve(name).ok())).collect()
    }
}

/// For lines that hold nothing but layout, the nearest that holds more: below a blank line, else above.
fn nearest_with_tokens(source: &Source, asked: &Range<u32>) -> Option<u32> {
    let has_tokens = |line: &u32| source.has_tokens(*line);
    let (above, below) =
        ((0..asked.start).rfind(has_tokens), (asked.end..source.line_count()).find(has_tokens));
    let nearest = if source.is_blank(asked.start) { below.or(above) } else { above.or(below) };
    nearest.filter(|_| !asked.clone().any(|line| has_tokens(&line)))
}
