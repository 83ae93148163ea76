//! Finds the commits whose lines a change takes out, and which of them fixed a bug.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Comparison, Donor, LineFate, Source, SymbolKind, changed_lines};

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::base::{LineChange, Result, Step, line_hashes, message, paths, text, words};
use crate::history::{Commit, Effort, Reach, decisions, explained_commit, prepared_changes};
use crate::index::Repo;
use crate::worktree::Version;

const MAX_FILES: usize = 60;
/// In the units of [`Reach`], for one file.
const QUICK_WORK: usize = 8 << 20;
const THOROUGH_WORK: usize = 100 << 20;
/// A commit that changed more files, or wrote more lines of one, did more than to fix a bug.
pub(crate) const MAX_FIX_FILES: usize = 10;
const MAX_FIX_LINES: usize = 40;

/// Lines of one file that one commit decided, and that the change leaves nothing like.
#[derive(Clone, Debug)]
pub(crate) struct Removal {
    pub path: RepoPath,
    /// Where the first of them would be now, from 0.
    pub line: u32,
    pub count: usize,
    commit: Oid,
    old_path: RepoPath,
    change: Option<Arc<LineChange>>,
    /// The text of those whose function is still there.
    from_living_code: Vec<String>,
    /// The change restores a line that the commit replaced, or weakens its condition.
    is_put_back: bool,
    /// Some of them make way for nothing at all.
    is_bare_deletion: bool,
}

impl Removal {
    pub(crate) fn explained(&self, repo: &Repo) -> Result<Commit> {
        explained_commit(
            repo,
            self.commit,
            &self.old_path,
            self.change.as_deref(),
            &self.from_living_code.join(" "),
        )
    }
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn removals(repo: &Repo, change: &Change, effort: Effort) -> Result<Vec<Removal>> {
    if repo.head.is_none() || change.is_merging {
        return Ok(Vec::new());
    }
    let at_fork = change.fork.map(|fork| repo.at(&fork.to_string())).transpose()?;
    let (repo, mut found) = (at_fork.as_ref().unwrap_or(repo), Vec::new());
    let reach = Reach::LATEST.within(if effort == Effort::Quick { QUICK_WORK } else { THOROUGH_WORK });
    let is_code = |file: &&FileChange| {
        !paths::is_test(&file.old_path)
            && !paths::is_prose(&file.old_path)
            && !paths::is_lock_file(&file.old_path)
            && file.unreadable.is_none()
    };
    for file in
        change.files.iter().filter(is_code).filter(|file| !file.before.bytes().is_empty()).take(MAX_FILES)
    {
        if effort == Effort::Quick && !may_touch_fix(repo, file)? {
            continue;
        }
        let mut fates = fates_of_old_lines(change, file);
        // A hook waits only for the history of lines that are gone altogether.
        fates.retain(|_, fate| effort == Effort::Thorough || *fate == LineFate::Written);
        if fates.is_empty() {
            continue;
        }
        let ranges: Vec<Range<u32>> = fates.keys().map(|&line| line..line + 1).collect();
        let steps = repo
            .tolerate(decisions(repo, &file.old_path, &file.before, &ranges, reach))?
            .unwrap_or_default()
            .0;
        let mut by_commit: BTreeMap<Oid, Vec<(u32, Step)>> = BTreeMap::new();
        for (line, step) in steps
            .into_iter()
            .filter(|(line, step)| fates[line] == LineFate::Written || is_undone(file, *line, step))
        {
            by_commit.entry(step.commit).or_default().push((line, step));
        }
        found.extend(by_commit.into_values().map(|lines| removal(change, file, &lines)));
    }
    found.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(found)
}

/// A hook asks only about fixes, and of a prepared file it can tell at once that no fix wrote the lines that go.
fn may_touch_fix(repo: &Repo, file: &FileChange) -> Result<bool> {
    let went: Vec<Range<u32>> = file.hunks.iter().map(|(went, _)| went.clone()).collect();
    let Some(commits) = prepared_changes(repo, &file.old_path, &file.before, &went)? else { return Ok(true) };
    Ok(commits.into_iter().any(|id| repo.reader.commit(id).is_ok_and(|own| message::repairs(&own.message))))
}

/// The lines of code that were edited or are gone. Read backwards, a change writes the lines that it removed.
fn fates_of_old_lines(change: &Change, file: &FileChange) -> BTreeMap<u32, LineFate> {
    let mut backwards = Comparison::new(Arc::clone(&file.after), Arc::clone(&file.before));
    let donors = || {
        let others = change.files.iter().filter(|other| other.path != file.path);
        others.map(|other| Donor::new(Arc::clone(&other.after), Some(Arc::clone(&other.before)))).collect()
    };
    let went = file
        .hunks
        .iter()
        .flat_map(|(went, _)| went.clone())
        .filter(|&line| does_something(&file.before, line));
    went.map(|line| (line, backwards.origin(&file.before.span(line), &donors).fate))
        .filter(|(_, fate)| *fate >= LineFate::Edited)
        .collect()
}

fn does_something(source: &Source, line: u32) -> bool {
    line_hashes::hash(source.line(line)).is_some_and(line_hashes::is_significant)
        && source.has_code(line)
        && source.import_at(line).is_none()
        && !source.starts_in_string(line)
}

/// Whether the change puts back the line that a commit replaced, or cuts out of a condition what the commit put in.
fn is_undone(file: &FileChange, line: u32, step: &Step) -> bool {
    let before =
        step.change.as_ref().and_then(|change| change.before.as_deref()).unwrap_or_default().as_bytes();
    let hash = line_hashes::hash(before);
    if hash.is_some() && file.added_lines().any(|line| line_hashes::hash(file.after.line(line)) == hash) {
        return true;
    }
    let Some((went, came)) = file.hunks.iter().find(|(went, came)| went.contains(&line) && !came.is_empty())
    else {
        return false;
    };
    let tokens =
        |source: &Source, lines: &Range<u32>| line_hashes::tokens(source.slice(&source.bytes_of(lines)));
    let (had, has, older) =
        (tokens(&file.before, went), tokens(&file.after, came), line_hashes::tokens(before));
    let lost: Vec<u16> =
        line_hashes::tokens(file.before.line(line)).into_iter().filter(|own| !has.contains(own)).collect();
    has.iter().all(|own| had.contains(own))
        && lost.iter().any(|own| {
            line_hashes::tokens(b"&& || and or == === != !== < <= > >=").contains(own) && !older.contains(own)
        })
        && lost.len() >= 2
}

fn removal(change: &Change, file: &FileChange, lines: &[(u32, Step)]) -> Removal {
    let is_in_living_code = |line: u32| match file.before.outline().at_line(line) {
        _ if file.after.bytes().is_empty() => false,
        Some(symbol) if symbol.kind == SymbolKind::Function => {
            change.files.iter().any(|other| !other.after.outline().named(&symbol.name).is_empty())
        }
        Some(symbol) => !file.after.outline().named(&symbol.name).is_empty(),
        None => true,
    };
    let living = lines.iter().map(|(line, _)| *line).filter(|&line| is_in_living_code(line));
    let (first, step) = &lines[0];
    Removal {
        path: file.path.clone(),
        line: file.line_after(*first),
        count: lines.len(),
        commit: step.commit,
        old_path: file.old_path.clone(),
        change: step.change.clone(),
        is_bare_deletion: file.hunks.iter().any(|(went, came)| came.is_empty() && went.contains(first)),
        is_put_back: lines.iter().any(|(line, step)| is_undone(file, *line, step)),
        from_living_code: living
            .map(|line| String::from_utf8_lossy(file.before.line(line).trim_ascii()).into_owned())
            .collect(),
    }
}

pub(crate) fn removed_fixes(repo: &Repo, change: &Change, removals: &[Removal]) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for removal in removals.iter().filter(|removal| !removal.from_living_code.is_empty()) {
        if findings.iter().all(|known| known.sha != Some(removal.commit))
            && message::repairs(&repo.reader.commit(removal.commit)?.message)
            && undoes_a_small_commit(repo, removal)?
            && !is_rewritten(change, removal)
        {
            findings.push(finding(repo, removal)?);
        }
    }
    Ok(findings)
}

fn undoes_a_small_commit(repo: &Repo, removal: &Removal) -> Result<bool> {
    let path = removal.change.as_ref().map_or(&removal.old_path, |change| &change.path);
    let header = repo.reader.header(removal.commit)?;
    let Some(parent) = repo.reader.parent_tree(&header)? else { return Ok(false) };
    let [before, after] = [parent, header.tree].map(|tree| repo.read(Version::Tree(tree), path));
    let Some((before, after)) = before?.zip(after?) else { return Ok(false) };
    if repo.reader.changes_in(&header)?.len() > MAX_FIX_FILES {
        return Ok(false);
    }
    let written = changed_lines(&before, &after)
        .into_iter()
        .flat_map(|(_, came)| came)
        .filter(|&line| does_something(&after, line))
        .count();
    Ok(written <= MAX_FIX_LINES
        && (removal.is_bare_deletion || removal.is_put_back || removal.from_living_code.len() * 3 >= written))
}

/// Whether the change's new lines have most of the removed ones' words, as when code is put another way.
fn is_rewritten(change: &Change, removal: &Removal) -> bool {
    let went = words::significant(&removal.from_living_code.join(" "));
    let came = |file: &FileChange| -> BTreeSet<String> {
        file.added_lines()
            .flat_map(|line| file.after.words_on(line))
            .flat_map(|word| words::significant(&word))
            .collect()
    };
    let mut code =
        change.files.iter().filter(|file| !paths::is_test(&file.path) && !paths::is_prose(&file.path));
    !removal.is_put_back && code.any(|file| went.intersection(&came(file)).count() * 3 >= went.len() * 2)
}

fn finding(repo: &Repo, removal: &Removal) -> Result<Finding> {
    let fix = removal.explained(repo)?;
    let reason = fix.reason.as_deref().or(fix.pull_reason()).or(fix.main_prompt());
    let reason = reason.map_or(".".into(), |reason| format!(": {}", text::quoted(reason, 250)));
    let test = test_of(repo, fix.sha)?.map(|test| format!(" Its test is {test}.")).unwrap_or_default();
    let message = format!(
        "This takes out {}, from the fix {} {} of {}{reason}{test}",
        text::quoted_code(&postil_memory::redact(&removal.from_living_code[0]), 70),
        fix.sha.short(),
        text::quoted(&fix.subject, 100),
        fix.day(),
    );
    let lines = removal.line..removal.line + 1;
    Ok(Finding {
        sha: Some(fix.sha),
        ..Finding::new(FindingKind::RemovedFix, &removal.path, lines, text::line(&message, 800))
    })
}

/// The first test file that a commit changed and that is still there, with the function if it added one.
fn test_of(repo: &Repo, commit: Oid) -> Result<Option<String>> {
    let header = repo.reader.header(commit)?;
    for path in
        repo.reader.changes_in(&header)?.iter().map(|file| &file.path).filter(|path| paths::is_test(path))
    {
        let now = repo.index()?.renamed_to(path)?.unwrap_or_else(|| path.clone());
        let Some(after) = repo.read(Version::Tree(header.tree), path)?.filter(|own| own.language().is_code())
        else {
            continue;
        };
        if repo.kind_in(Version::Working, &now)?.is_some() {
            let before = repo
                .reader
                .parent_tree(&header)?
                .map(|tree| repo.read(Version::Tree(tree), path))
                .transpose()?
                .flatten();
            let is_new =
                |name: &str| before.as_ref().is_none_or(|before| before.outline().named(name).is_empty());
            let added = after
                .outline()
                .symbols
                .iter()
                .find(|own| own.kind == SymbolKind::Function && is_new(&own.name));
            return Ok(Some(added.map_or(now.to_string(), |own| format!("{now}#{}", own.name))));
        }
    }
    Ok(None)
}
