//! `blame`: for each line of a file, the commit that `why` would lead with.

use postil_git::{Oid, RepoPath};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::why::{nearest_with_tokens, words_around};
use crate::base::{Error, Result};
use crate::history::{Commit, Reach, decisions, explained_commit};
use crate::index::{Coverage, Repo};
use crate::worktree::{Part, Target};

#[derive(Debug, Serialize)]
pub struct Blame {
    pub path: RepoPath,
    pub lines: Vec<BlamedLine>,
    /// Each once, in the order of their first lines.
    pub commits: Vec<Commit>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct BlamedLine {
    pub line: u32,
    /// `None` for a line that is not committed.
    pub sha: Option<Oid>,
    pub text: String,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn blame(repo: &Repo, target: &Target) -> Result<Blame> {
    repo.head()?;
    if target.part == Part::Folder {
        return Err(Error::with_hint(
            format!("{} is a folder", target.path),
            "`postil why` lists a folder's commits",
        ));
    }
    let source = repo.current_text(&target.path)?;
    let asked = repo.locate(target)?.1.unwrap_or(0..source.line_count());
    // A blank line goes with the nearest that has content, which may lie outside the range.
    let stands_for = |line: u32| nearest_with_tokens(&source, &(line..line + 1)).unwrap_or(line);
    let traced = asked.clone().map(stands_for);
    let traced = traced.clone().min().unwrap_or(0)..traced.max().map_or(0, |last| last + 1);
    let (steps, cut_short) = decisions(repo, &target.path, &source, &[traced], Reach::LATEST)?;
    let (mut lines, mut commits, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for line in asked {
        let step = steps.get(&stands_for(line));
        if let Some(step) = step.filter(|step| seen.insert(step.commit)) {
            let around = words_around(&source, line, None);
            commits.push(explained_commit(repo, step.commit, &target.path, step.change.as_deref(), &around)?);
        }
        let text = String::from_utf8_lossy(source.line(line).trim_ascii_end()).into_owned();
        lines.push(BlamedLine { line: line + 1, sha: step.map(|step| step.commit), text });
    }
    let coverage = cut_short.map_or_else(|| repo.coverage(), |reason| Ok(Coverage::lacking(reason)))?;
    Ok(Blame { path: target.path.clone(), lines, commits, coverage })
}
