//! `context`: what to know before working on a file or a folder.

use postil_git::Oid;
use serde::Serialize;

use crate::index::Touch;
use crate::versions::Version;
use crate::why::Depth;
use crate::{CoChanges, Commit, Coverage, Links, Location, Note, Part, Repo, Result, Target};

const MAX_REASONS: usize = 5;
/// How many of the latest commits are searched for reasons and counted for fixes.
const WINDOW: usize = 30;

#[derive(Debug, Serialize)]
pub struct Context {
    pub target: Location,
    pub notes: Vec<Note>,
    /// The latest commits that changed more than layout.
    pub reasons: Vec<Commit>,
    #[serde(flatten)]
    pub co_changes: CoChanges,
    pub history: Churn,
    #[serde(flatten)]
    pub links: Links,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct Churn {
    pub commits: usize,
    /// The latest commits, of which `fixes` were fixes.
    pub recent: usize,
    pub fixes: usize,
    pub fix_heavy: bool,
}

impl Repo {
    /// Needs [`Self::sync_code`] to have run.
    pub fn context(&self, target: &Target) -> Result<Context> {
        self.head()?;
        let (location, lines) = self.locate(target)?;
        let history = if target.part == Part::Folder {
            self.folder_history(&target.path)?
        } else {
            self.file_history(&target.path)?
        };
        let recent: Vec<&Touch> = history.iter().filter(|touch| !self.is_bulk(touch)).take(WINDOW).collect();
        let fixes = recent.iter().filter(|touch| touch.is_fix).count();
        let reasons = match &lines {
            Some(lines) => {
                self.line_history(
                    &target.path,
                    &self.current_text(&target.path)?,
                    std::slice::from_ref(lines),
                    Depth::Whole,
                )?
                .commits
            }
            None if target.part == Part::Folder => recent.iter().map(|touch| touch.oid).collect(),
            // A file that came in a bulk commit and never changed has that commit as its only reason.
            None if recent.is_empty() => self.real_changes(history.iter(), MAX_REASONS)?,
            None => self.real_changes(recent.iter().copied(), MAX_REASONS)?,
        };
        // For a symbol or some lines, what changed with them in particular.
        let own: Vec<Touch> =
            history.iter().filter(|touch| lines.is_none() || reasons.contains(&touch.oid)).cloned().collect();
        Ok(Context {
            links: self.links(target)?,
            notes: self.notes().on(&location, lines.as_ref().map(std::slice::from_ref))?,
            reasons: reasons
                .into_iter()
                .take(MAX_REASONS)
                .map(|id| self.commit(id))
                .collect::<Result<_>>()?,
            co_changes: self.partners(&target.path, &own, lines.is_some())?,
            history: Churn {
                commits: history.len(),
                recent: recent.len(),
                fixes,
                fix_heavy: fixes >= 3 && fixes * 5 >= recent.len() * 2,
            },
            coverage: self.code_coverage()?,
            target: location,
        })
    }

    /// The first `limit` of a file's commits that changed its tokens.
    pub(crate) fn real_changes<'a>(
        &self,
        touches: impl Iterator<Item = &'a Touch>,
        limit: usize,
    ) -> Result<Vec<Oid>> {
        let mut found = Vec::new();
        for touch in touches {
            if found.len() == limit || self.is_out_of_time() {
                break;
            }
            let fingerprint = |commit: Option<&Oid>, path: u32| -> Result<_> {
                let Some(&commit) = commit else { return Ok(None) };
                let source =
                    self.read(Version::Tree(self.reader.header(commit)?.tree), &self.index()?.path(path)?)?;
                Ok(source.map(|source| source.fingerprint(&source.whole())))
            };
            let before = fingerprint(
                self.reader.header(touch.oid)?.parents.first(),
                touch.renamed_from.unwrap_or(touch.path_id),
            )?;
            if before.is_none() || before != fingerprint(Some(&touch.oid), touch.path_id)? {
                found.push(touch.oid);
            }
        }
        Ok(found)
    }
}
