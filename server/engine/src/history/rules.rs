//! The rules that a project keeps for its agents, and where each came from.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::Source;
use postil_syntax::markdown::{self, LineKind};

use super::commits::{Commit, load_commit};
use super::lines::{ignored_stamp, line_history};
use super::trace::Reach;
use crate::base::{Result, paths};
use crate::index::{Repo, memo};
use crate::worktree::Version;

/// These mark the brief that Postil keeps in a rule file.
pub(crate) const BLOCK_START: &str = "<!-- postil:brief:start";
pub(crate) const BLOCK_END: &str = "<!-- postil:brief:end -->";

/// The rule files that a work tree has in their usual places, committed or not.
pub(crate) fn files_at_top(root: &Path) -> Vec<RepoPath> {
    let named = paths::RULE_FILE_NAMES
        .iter()
        .chain(paths::RULE_PLACES)
        .map(|name| root.join(name.trim_start_matches('/')));
    let files = named.flat_map(|place| {
        std::fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path()).chain([place])
    });
    files
        .filter(|file| file.is_file() && !postil_memory::files::leaves(root, file))
        .filter_map(|file| RepoPath::from_relative(file.strip_prefix(root).ok()?))
        .collect()
}

/// A list item or a paragraph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub lines: Range<u32>,
    pub text: String,
}

/// Headings, front matter, comments and our own brief are no rules. Code belongs to the rule above it.
pub(crate) fn of(source: &Source) -> Vec<Rule> {
    let text = String::from_utf8_lossy(source.bytes());
    let (mut rules, mut is_in_brief) = (Vec::<Rule>::new(), false);
    for (line, number) in markdown::lines(&text).into_iter().zip(0..) {
        match (line.kind, rules.last_mut()) {
            (LineKind::Comment, _) => {
                is_in_brief =
                    (is_in_brief || line.words.starts_with(BLOCK_START)) && !line.words.contains(BLOCK_END)
            }
            _ if is_in_brief => {}
            (LineKind::Fence, Some(rule)) => rule.lines.end = number + 1,
            (LineKind::Continued | LineKind::Code, Some(rule)) => {
                rule.lines.end = number + 1;
                rule.text += &format!(" {}", line.words);
            }
            (LineKind::Opening | LineKind::Code, _) if line.words.contains(char::is_alphanumeric) => {
                rules.push(Rule { lines: number..number + 1, text: line.words.to_owned() })
            }
            _ => {}
        }
    }
    rules
}

/// The latest commit to shape a rule that says why; else the one that first wrote it.
pub(crate) fn rule_origin(
    repo: &Repo,
    path: &RepoPath,
    source: &Arc<Source>,
    rule: &Rule,
) -> Result<Option<Commit>> {
    let commits = commits_of_rule(repo, path, source, rule)?;
    let (boundary, mut oldest) = (repo.git.shallow_boundary(), None);
    for id in commits.into_iter().filter(|id| !boundary.contains(id)) {
        if !had_rule_before(repo, id, path, rule)? && oldest.insert(load_commit(repo, id)?).says_why() {
            break;
        }
    }
    Ok(oldest)
}

/// Newest first. A whole history is kept for the next search; one that was cut short is not.
fn commits_of_rule(repo: &Repo, path: &RepoPath, source: &Arc<Source>, rule: &Rule) -> Result<Vec<Oid>> {
    let lines = std::slice::from_ref(&rule.lines);
    let trace = || repo.tolerate(line_history(repo, path, source, lines, Reach::WHOLE));
    let inputs = xxhash_rust::xxh3::xxh3_64_with_seed(source.bytes(), ignored_stamp(repo));
    let whole: Option<Vec<String>> = memo(repo, &format!("rule {path} {lines:?} {inputs:x}"), || {
        let history = trace()?.filter(|history| history.cut_short.is_none());
        Ok(history.map(|history| history.commits.iter().map(Oid::to_string).collect()))
    })?;
    match whole {
        Some(commits) => Ok(commits.iter().filter_map(Oid::from_hex).collect()),
        None => Ok(trace()?.unwrap_or_default().commits),
    }
}

/// Then the commit changed only its markup, such as its bullet.
fn had_rule_before(repo: &Repo, commit: Oid, path: &RepoPath, rule: &Rule) -> Result<bool> {
    let Some(tree) = repo.reader.parent_tree(&repo.reader.header(commit)?)? else { return Ok(false) };
    let before = repo.read(Version::Tree(tree), path)?;
    let wording = |rule: &Rule| rule.text.replace(['*', '_', '`'], "");
    Ok(before.is_some_and(|source| of(&source).iter().any(|old| wording(old) == wording(rule))))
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
