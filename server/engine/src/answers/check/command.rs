//! Judges an agent's shell command: beforehand by what it spells out, and afterwards by what it changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use postil_git::{Oid, PathPatterns, RepoPath};
use postil_syntax::shell::{self, Simple, Writing};

use super::changes::{Change, change_between, edit_change, edited, staged_versions, working_versions};
use super::secrets::secret_findings;
use super::verdict::{Guards, Verdict};
use crate::base::{Edit, Limits, Replacement, Result};
use crate::index::Repo;
use crate::sessions::Session;
use crate::worktree::{Caller, Version, real_path};

/// What the journal calls the time at which a context's last command began, and HEAD then if it would commit.
const STARTED: &str = "command started";
/// A file system's clock lags a little behind ours.
const CLOCK_SLACK_MILLISECONDS: i64 = 10;
/// The options of `git commit` that take the next word.
const COMMIT_OPTIONS: &[&str] =
    &["--author", "--date", "--file", "--fixup", "--message", "--squash", "--trailer"];

/// Whether a command line is about to commit, and in which folder.
pub(crate) fn commit_folder(session: &Session, line: &str) -> Option<PathBuf> {
    shell::commands(line)
        .iter()
        .find(|command| command.is_commit())
        .map(|command| session.path_in(command, ""))
}

/// The edits that a line spells out, by file. Those that depend on a pattern count only where it also commits.
fn spelled_edits(session: &Session, commands: &[Simple]) -> BTreeMap<PathBuf, Vec<Edit>> {
    let replace = |old, new, everywhere| Edit::Replace(vec![Replacement { old, new, everywhere }]);
    let (commits, mut found) = (commands.iter().any(Simple::is_commit), BTreeMap::<_, Vec<_>>::new());
    for command in commands {
        for (file, writing) in command.writings() {
            let edit = match writing {
                Writing::Whole(text) => Edit::Rewrite(text),
                Writing::Appended(text) => replace(String::new(), text, false),
                Writing::Replaced { old, new, everywhere } => replace(old, new, everywhere),
                Writing::Somewhere(text) if commits => {
                    replace(String::new(), format!("\n{}\n", text.trim()), false)
                }
                Writing::Somewhere(_) => continue,
            };
            found.entry(real_path(&session.path_in(command, file))).or_default().push(edit);
        }
    }
    found
}

/// Before a command: what it would write, and what it would commit.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn judge_command(session: &Session, line: &str, limits: Limits) -> Result<Verdict> {
    let commands = shell::commands(line);
    let (edits, mut verdict) = (spelled_edits(session, &commands), Verdict::default());
    for (file, edits) in &edits {
        if let Some(repo) = session.repo_within(file, limits.clone())? {
            verdict.add(Guards::of(&repo)?.judge(&repo, &edit_change(&repo, &repo.path_of(file)?, edits)?)?);
        }
    }
    for (at, commit) in commands
        .iter()
        .enumerate()
        .filter(|(_, command)| command.is_commit() && !command.words.iter().any(|word| word == "--dry-run"))
    {
        if verdict.findings.iter().any(|finding| finding.blocking) {
            break;
        }
        let Some(repo) = session.repo_within(&session.path_in(commit, ""), limits.clone())? else { continue };
        let guards = Guards::of(&repo)?;
        if !guards.is_empty() {
            verdict.add(guards.judge(&repo, &committed_change(session, &repo, &commands[..=at], &edits)?)?);
        }
    }
    Ok(verdict)
}

/// Of `git add` or `git commit`: the short flags as one word, the long ones, and the paths.
fn arguments(words: &[String]) -> (String, Vec<&str>, Vec<&str>) {
    let (mut short, mut long, mut paths, mut words) = (String::new(), Vec::new(), Vec::new(), words.iter());
    while let Some(word) = words.next() {
        if word.starts_with("--") {
            long.push(word.as_str());
            COMMIT_OPTIONS.contains(&word.as_str()).then(|| words.next());
        } else if let Some(letters) = word.strip_prefix('-') {
            let (flags, valued) =
                letters.split_at(letters.find(['m', 'F', 'C', 'c', 't']).unwrap_or(letters.len()));
            short += flags;
            (valued.len() == 1).then(|| words.next());
        } else {
            paths.push(word.as_str());
        }
    }
    (short, long, paths)
}

/// What the last of some commands would commit: what is staged, and what they stage.
fn committed_change(
    session: &Session,
    repo: &Repo,
    commands: &[Simple],
    edits: &BTreeMap<PathBuf, Vec<Edit>>,
) -> Result<Change> {
    let base = repo.head.as_ref().map(|head| head.tree);
    let mut versions: BTreeMap<RepoPath, _> =
        staged_versions(repo, None)?.into_iter().map(|own| (own.0.clone(), own)).collect();
    let written: Vec<RepoPath> = edits.keys().filter_map(|file| repo.path_of(file).ok()).collect();
    // What a script makes of a file cannot be known. If it is wrong, the agent hears of it right after.
    let scripted = commands
        .iter()
        .filter(|command| matches!(command.program(), "sed" | "perl") && command.writings().is_empty());
    let scripted: Vec<RepoPath> = scripted
        .flat_map(|command| {
            command
                .written_files()
                .into_iter()
                .filter_map(|file| repo.path_of(&session.path_in(command, file)).ok())
        })
        .collect();
    let mut taken_back: Vec<&RepoPath> = scripted.iter().collect();
    for command in commands {
        let Some((subcommand @ ("add" | "stage" | "commit" | "restore" | "checkout" | "reset"), words)) =
            command.git_words()
        else {
            continue;
        };
        let (short, long, paths) = arguments(words);
        let is_all = short.contains(['a', 'A', 'u']) || long.contains(&"--all") || long.contains(&"--update");
        if paths.is_empty() && !is_all {
            continue;
        }
        let names = |path: &RepoPath, typed: &&str| match repo.path_of(&session.path_in(command, typed)) {
            _ if typed.contains(['$', '`']) || typed.starts_with(':') => true,
            Ok(own) if typed.contains('*') => PathPatterns::new(&[own.to_string()]).matches(path, false),
            own => own.is_ok_and(|own| path.is_within(&own)),
        };
        let excluded = |typed: &'_ &str| {
            [":!", ":^", ":(exclude)"].iter().find_map(|mark| typed.strip_prefix(mark)).map(str::to_owned)
        };
        let is_named = |path: &RepoPath| {
            (paths.is_empty() || paths.iter().any(|typed| excluded(typed).is_none() && names(path, typed)))
                && !paths.iter().filter_map(excluded).any(|typed| names(path, &typed.as_str()))
        };
        if matches!(subcommand, "restore" | "checkout" | "reset") {
            if subcommand == "reset" || short.contains('S') || long.contains(&"--staged") {
                versions.retain(|path, _| !is_named(path));
            } else {
                taken_back.extend(repo.uncommitted_paths()?.iter().filter(|path| is_named(path)));
            }
            continue;
        }
        let takes_new_files = subcommand != "commit" && !short.contains('u') && !long.contains(&"--update");
        let staged: Vec<RepoPath> = versions.keys().cloned().collect();
        if subcommand == "commit" && !short.contains('i') && !long.contains(&"--include") {
            versions.retain(|path, _| is_named(path));
        }
        for path in repo
            .uncommitted_paths()?
            .iter()
            .chain(&written)
            .filter(|path| is_named(path) && !taken_back.contains(path))
        {
            let (path, before, mut after) = working_versions(repo, base, path)?;
            if let Some(edits) = edits.get(&path.on_disk(repo.root())) {
                after = edited(after.as_deref().unwrap_or_default(), edits).or(after);
            }
            if takes_new_files || before.is_some() || staged.contains(&path) {
                versions.insert(path.clone(), (path, before, after));
            }
        }
    }
    change_between(repo, versions.into_values().collect())
}

/// Notes that a command is about to run, so that what it changes can be told from what was changed before.
pub(crate) fn mark_command(session: &Session, line: &str) -> Result<()> {
    let repo = commit_folder(session, line).map(|folder| session.repo_of(&folder)).transpose()?.flatten();
    let head = repo.and_then(|repo| repo.head_id()).map(|head| head.to_string()).unwrap_or_default();
    let mark = format!("{} {head}", Timestamp::now().as_millisecond());
    session.engine.journal(Caller::Hook)?.claim_shown(session.context(), &[STARTED.into()], &mark)?;
    Ok(())
}

/// When a file's content or name last changed, in milliseconds.
fn changed_at(file: &Path) -> Option<i64> {
    let meta = file.symlink_metadata().ok()?;
    #[cfg(unix)]
    return Some(
        std::os::unix::fs::MetadataExt::ctime(&meta) * 1000
            + std::os::unix::fs::MetadataExt::ctime_nsec(&meta) / 1_000_000,
    );
    #[cfg(not(unix))]
    return Some(Timestamp::try_from(meta.modified().ok()?).ok()?.as_millisecond());
}

/// After a command `line`, or after edits of `files` that could not be judged beforehand.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn judge_after(
    session: &Session,
    line: &str,
    files: &[PathBuf],
    limits: Limits,
) -> Result<Verdict> {
    let commands = shell::commands(line);
    let mark = session
        .engine
        .journal(Caller::Hook)?
        .shown_at(session.context(), STARTED)?
        .filter(|_| files.is_empty());
    let (since, old_head) = mark.as_ref().and_then(|mark| mark.split_once(' ')).unwrap_or_default();
    let since = since.parse().unwrap_or(0) - CLOCK_SLACK_MILLISECONDS;
    let written = commands
        .iter()
        .flat_map(|command| command.written_files().into_iter().map(|file| session.path_in(command, file)));
    let named: Vec<PathBuf> = written
        .chain(files.iter().map(|file| session.folder.join(file)))
        .map(|file| real_path(&file))
        .collect();
    let folders = commands
        .iter()
        .map(|command| session.path_in(command, ""))
        .chain(commands.first().map(|_| session.folder.clone()));
    let mut roots: Vec<PathBuf> =
        folders.chain(named.clone()).filter_map(|place| postil_git::find_root(&place).ok()).collect();
    roots.sort();
    roots.dedup();
    let mut verdict = Verdict::default();
    for root in roots {
        let Some(repo) = session.repo_within(&root, limits.clone())? else { continue };
        let guards = Guards::of(&repo)?;
        // Asking git what changed costs more than the rest of the hook.
        if guards.is_empty() && named.is_empty() {
            continue;
        }
        // The command may have committed what it wrote.
        let parent = repo
            .head
            .as_ref()
            .and_then(|head| head.parents.first().copied())
            .filter(|&parent| Some(parent) == Oid::from_hex(old_head));
        let base = parent.or(repo.head_id()).map(|commit| repo.reader.tree_of(commit)).transpose()?;
        let mut paths = match base {
            Some(tree) => repo.changed_paths(tree, Version::Working)?,
            None => repo.uncommitted_paths()?.to_vec(),
        };
        paths.retain(|path| {
            let file = path.on_disk(repo.root());
            (files.is_empty() || named.contains(&file)) && changed_at(&file).is_none_or(|time| time >= since)
        });
        let change = change_between(
            &repo,
            paths.iter().map(|path| working_versions(&repo, base, path)).collect::<Result<_>>()?,
        )?;
        verdict.add(guards.judge(&repo, &change)?);
        verdict.findings.extend(secret_findings(&repo, &change));
    }
    Ok(verdict)
}
