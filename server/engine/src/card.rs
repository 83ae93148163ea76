//! What an agent should know as it edits a file, and what its session has been told already.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Source, SymbolKind, is_binary};

use crate::versions::Version;
use crate::{CoChanges, Commit, Edit, Location, Note, Repo, Result, rules};

/// How many of the edited lines' commits are searched for one that gives a reason.
const MAX_COMMITS: usize = 5;
const MAX_RULES: usize = 3;

#[derive(Debug)]
pub struct Card {
    pub path: RepoPath,
    /// Those on the edited code come first.
    pub notes: Vec<Note>,
    /// The rules about to be changed or removed, each with the commit that gave its reason.
    pub rules: Vec<(String, Commit)>,
    pub why: Option<Commit>,
    pub co_changes: CoChanges,
    /// False if the why lies too far back to wait for, and a later edit may still be told it.
    is_why_settled: bool,
}

impl Repo {
    /// What `session` has not been told since HEAD last moved. `None` if that is nothing worth its attention.
    pub fn card(&self, file: &Path, edit: &Edit, session: &str) -> Result<Option<Card>> {
        let path = self.path_of(file)?;
        let source = self.read(Version::Working, &path)?.filter(|source| !is_binary(source.bytes()));
        let edited =
            source.as_ref().map(|source| edit.lines(&self.engine, &path, source)).unwrap_or_default();
        let functions = || {
            source
                .iter()
                .flat_map(|source| edited.iter().map(|lines| enclosing_functions(source, lines)))
                .collect()
        };

        let head = self.head_key();
        let was_shown = |item: &str| Ok(self.journal.was_shown(session, item, &head)?);
        let notes = self.notes().new_on(
            &Location::whole(path.clone(), false),
            |id| was_shown(&note_item(id)),
            functions,
        )?;
        let mut card = Card {
            path,
            notes,
            rules: Vec::new(),
            why: None,
            co_changes: CoChanges::default(),
            is_why_settled: true,
        };
        if rules::is_rule_file(&card.path) {
            if let Some(source) = source.filter(|_| self.head.is_some()) {
                card.rules = self.edited_rules(&card.path, &source, &edited, session)?;
            }
        } else if self.head.is_some() && !was_shown(&self.why_item(&card.path))? {
            if !was_shown(&self.file_item(&card.path))? {
                card.co_changes = self.co_changes(&card.path)?;
            }
            if let Some(source) = source {
                let ids = self.commits_behind(&card.path, &source, &edited)?;
                card.is_why_settled = ids.is_some();
                card.why = self.best_why(&card.path, ids.unwrap_or_default())?;
            }
        }
        // A bare subject is worth a place on a card, but not a card of its own.
        let has_reason = card.why.as_ref().is_some_and(Commit::says_why);
        let is_empty = card.notes.is_empty()
            && card.rules.is_empty()
            && card.co_changes.changes_with.is_empty()
            && card.co_changes.tests.is_empty();
        Ok((has_reason || !is_empty).then_some(card))
    }

    /// Records that a card goes out with these of its notes. False if a twin of this hook sent it first.
    pub fn claim_card(&self, session: &str, card: &Card, notes: &[&str]) -> Result<bool> {
        let items: Vec<String> = notes
            .iter()
            .map(|id| note_item(id))
            .chain(card.rules.iter().map(|(text, _)| rule_item(text)))
            .chain([self.file_item(&card.path)])
            .chain(card.is_why_settled.then(|| self.why_item(&card.path)))
            .collect();
        Ok(self.journal.claim_shown(session, &items, &self.head_key())?)
    }

    fn edited_rules(
        &self,
        path: &RepoPath,
        source: &Arc<Source>,
        edited: &[Range<u32>],
        session: &str,
    ) -> Result<Vec<(String, Commit)>> {
        let is_edited = |rule: &rules::Rule| {
            edited.iter().any(|lines| lines.start < rule.lines.end && rule.lines.start < lines.end)
        };
        let mut found = Vec::new();
        for rule in rules::of(source).into_iter().filter(is_edited) {
            if found.len() < MAX_RULES
                && !self.journal.was_shown(session, &rule_item(&rule.text), &self.head_key())?
            {
                found.extend(
                    self.rule_origin(path, source, &rule)?
                        .filter(|commit| commit.reason.is_some() || !commit.prompts.is_empty())
                        .map(|commit| (rule.text, commit)),
                );
            }
        }
        Ok(found)
    }

    fn commits_behind(
        &self,
        path: &RepoPath,
        source: &Arc<Source>,
        edited: &[Range<u32>],
    ) -> Result<Option<Vec<Oid>>> {
        if edited.is_empty() {
            return self
                .real_changes(self.file_history(path)?.iter().filter(|touch| !self.is_bulk(touch)), 1)
                .map(Some);
        }
        Ok(self.tolerate(self.latest_changes(path, source, edited))?.unwrap_or(Some(Vec::new())))
    }

    fn best_why(&self, path: &RepoPath, ids: Vec<Oid>) -> Result<Option<Commit>> {
        let boundary = self.git.shallow_boundary();
        let commits = ids
            .into_iter()
            .filter(|id| !boundary.contains(id))
            .take(MAX_COMMITS)
            .map(|id| Ok(self.commit(id)?.about_file(path)));
        let mut commits = commits.collect::<Result<Vec<_>>>()?;
        commits.sort_by_key(|commit| !commit.says_why());
        Ok(commits.into_iter().next())
    }

    fn head_key(&self) -> String {
        self.head_id().map(|head| head.to_string()).unwrap_or_default()
    }

    fn why_item(&self, path: &RepoPath) -> String {
        format!("why {}", path.on_disk(self.root()).display())
    }

    fn file_item(&self, path: &RepoPath) -> String {
        format!("file {}", path.on_disk(self.root()).display())
    }
}

fn rule_item(text: &str) -> String {
    format!("rule {:x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn note_item(id: &str) -> String {
    format!("note {id}")
}

/// The lines, widened to the functions that they start and end in.
pub(crate) fn enclosing_functions(source: &Source, lines: &Range<u32>) -> Range<u32> {
    let function_at = |line: u32| {
        source.outline().symbols.iter().rfind(|s| s.kind == SymbolKind::Function && s.lines.contains(&line))
    };
    function_at(lines.start).map_or(lines.start, |symbol| symbol.lines.start)
        ..function_at(lines.end - 1).map_or(lines.end, |symbol| symbol.lines.end)
}
