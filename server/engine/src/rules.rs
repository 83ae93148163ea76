//! The rules that a project keeps for its agents, and where each came from.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::Source;

use crate::brief::{BLOCK_END, BLOCK_START};
use crate::versions::Version;
use crate::why::Depth;
use crate::{Commit, Repo, Result};

const FILE_NAMES: &[&str] = &["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".windsurfrules"];
/// Each is in a hidden folder, which lets most paths be ruled out cheaply.
const PLACES: &[&str] =
    &["/.claude/rules/", "/.cursor/rules/", "/.kiro/steering/", "/.github/copilot-instructions.md"];

pub(crate) fn is_rule_file(path: &RepoPath) -> bool {
    FILE_NAMES.iter().any(|name| name.as_bytes() == path.file_name())
        || (path.parent().parts().any(|part| part.starts_with(b"."))
            && PLACES.iter().any(|place| format!("/{path}").contains(place)))
}

/// The rule files that a work tree has in their usual places, committed or not.
pub(crate) fn files_at_top(root: &Path) -> Vec<RepoPath> {
    let named = FILE_NAMES.iter().chain(PLACES).map(|name| root.join(name.trim_start_matches('/')));
    let files = named.flat_map(|place| {
        std::fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path()).chain([place])
    });
    files
        .filter(|file| file.is_file())
        .filter_map(|file| RepoPath::from_relative(file.strip_prefix(root).ok()?))
        .collect()
}

/// A list item or a paragraph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub lines: Range<u32>,
    pub text: String,
}

/// Headings, front matter, comments and our own brief are no rules. Fenced code belongs to the rule above it.
pub(crate) fn of(source: &Source) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    let mut closer = (source.line(0).trim_ascii() == b"---").then_some("---");
    let (mut is_open, mut in_fence) = (false, false);
    for number in u32::from(closer.is_some())..source.line_count() {
        let line = String::from_utf8_lossy(source.line(number));
        let line = line.trim();
        if !in_fence && line.starts_with("<!--") {
            closer = Some(if line.starts_with(BLOCK_START) { BLOCK_END } else { "-->" });
        }
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        if let Some(awaited) = closer {
            (closer, is_open) = (Some(awaited).filter(|awaited| !line.contains(awaited)), false);
        } else if !in_fence
            && !is_fence
            && (line.starts_with('#')
                || (!is_open && is_underlined(source, number))
                || !line.contains(char::is_alphanumeric))
        {
            is_open = false;
        } else {
            let item = item_text(line).filter(|_| !in_fence);
            match rules.last_mut().filter(|_| (is_open && item.is_none()) || is_fence || in_fence) {
                Some(rule) => {
                    rule.lines.end = number + 1;
                    rule.text.extend((!is_fence).then(|| format!(" {line}")));
                }
                None => rules.push(Rule { lines: number..number + 1, text: item.unwrap_or(line).to_owned() }),
            }
            in_fence ^= is_fence;
            is_open = !is_fence;
        }
    }
    rules
}

fn is_underlined(source: &Source, line: u32) -> bool {
    let (own, below) = (String::from_utf8_lossy(source.line(line)), source.line(line + 1).trim_ascii());
    item_text(own.trim()).is_none()
        && below.len() >= 3
        && b"=-".iter().any(|mark| below.iter().all(|byte| byte == mark))
}

/// What follows a list marker. A table's row is an item too.
fn item_text(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] =
        if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", "| "] };
    markers.iter().find_map(|marker| unnumbered.strip_prefix(marker))
}

impl Repo {
    /// The latest commit to shape a rule that says why; else the one that first wrote it.
    pub(crate) fn rule_origin(
        &self,
        path: &RepoPath,
        source: &Arc<Source>,
        rule: &Rule,
    ) -> Result<Option<Commit>> {
        let commits = self.commits_of_rule(path, source, rule)?;
        let (boundary, mut oldest) = (self.git.shallow_boundary(), None);
        for id in commits.into_iter().filter(|id| !boundary.contains(id)) {
            if !self.had_rule_before(id, path, rule)? && oldest.insert(self.commit(id)?).says_why() {
                break;
            }
        }
        Ok(oldest)
    }

    /// Newest first. A whole history is kept for the next search; one that was cut short is not.
    fn commits_of_rule(&self, path: &RepoPath, source: &Arc<Source>, rule: &Rule) -> Result<Vec<Oid>> {
        let lines = std::slice::from_ref(&rule.lines);
        let trace = || self.tolerate(self.line_history(path, source, lines, Depth::Whole));
        let inputs = xxhash_rust::xxh3::xxh3_64_with_seed(source.bytes(), self.ignored_stamp());
        let whole: Option<Vec<String>> = self.memo(&format!("rule {path} {lines:?} {inputs:x}"), || {
            let history = trace()?.filter(|history| history.cut_short.is_none());
            Ok(history.map(|history| history.commits.iter().map(Oid::to_string).collect()))
        })?;
        match whole {
            Some(commits) => Ok(commits.iter().filter_map(Oid::from_hex).collect()),
            None => Ok(trace()?.unwrap_or_default().commits),
        }
    }

    /// Then the commit changed only its markup, such as its bullet.
    fn had_rule_before(&self, commit: Oid, path: &RepoPath, rule: &Rule) -> Result<bool> {
        let Some(&parent) = self.reader.header(commit)?.parents.first() else { return Ok(false) };
        let before = self.read(Version::Tree(self.reader.header(parent)?.tree), path)?;
        let wording = |rule: &Rule| rule.text.replace(['*', '_', '`'], "");
        Ok(before.is_some_and(|source| of(&source).iter().any(|old| wording(old) == wording(rule))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_or_paragraph_is_a_rule() {
        let text = "---\nglobs: a\n---\n# Style\nUse tabs,\nalways.\n\n- One\n  wrapped\n  1. Nested\n\n```\n# code\n\n```\n<!-- a\nb -->\nLast\n";
        let found: Vec<String> = of(&Source::new(b"AGENTS.md", text.into()))
            .iter()
            .map(|rule| format!("{:?} {}", rule.lines, rule.text.trim()))
            .collect();
        assert_eq!(
            found,
            ["4..6 Use tabs, always.", "7..9 One wrapped", "9..15 Nested # code", "17..18 Last"]
        );
    }
}
