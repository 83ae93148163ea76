//! Git's own hooks: one marked line in each, beside whatever is there, and where a hook manager will leave it alone.

use std::path::{Path, PathBuf};

use super::entry::{Edited, Shape};
use super::{Entry, GitFolders, InstallEnv, Part, Setup};

const MARK: &str = " # postil";
const NEW_HOOK: &str = "#!/bin/sh\n";
const SYNCING_HOOKS: [&str; 3] = ["post-commit", "post-merge", "post-rewrite"];
/// In git's folder. A file that colleagues get too only relays to these, and so holds no path of this machine.
const OWN_HOOKS: &str = "postil/hooks";

pub(super) const SETUP: Setup =
    Setup { name: "git", programs: &[], folder: |site| site.home.clone(), entries, steps: &[] };

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let Some((hooks, folders)) = site.git_hooks.as_ref().zip(site.git_folders.as_ref()) else {
        return Vec::new();
    };
    // In the background, and away from the input that the hook's own script may be about to read.
    let sync = format!("({} sync --background </dev/null >/dev/null 2>&1 &)", site.program());
    // Only a blocking finding stops the commit: an error is 2, and a missing binary 127.
    let check =
        format!("{} check --staged --quiet --no-wait </dev/null || [ $? -ne 1 ] || exit 1", site.program());
    let lines = SYNCING_HOOKS.map(|name| (name, sync.clone())).into_iter().chain([("pre-commit", check)]);
    lines.flat_map(|(name, line)| entries_of(name, line, hooks, folders)).collect()
}

fn entries_of(name: &'static str, line: String, hooks: &Path, folders: &GitFolders) -> Vec<Entry> {
    let entry = |file: PathBuf, shape| Entry { part: Part::Base, file, shape };
    let script = |file: PathBuf, line| entry(file, Shape::ScriptLine(Some(line)));
    let own = script(folders.common.join(OWN_HOOKS).join(name), line.clone());
    let relay = format!(
        "hook=\"$(git rev-parse --git-common-dir)/{OWN_HOOKS}/{name}\"; [ ! -f \"$hook\" ] || sh \"$hook\" || exit 1"
    );
    let (plain, is_committed) =
        (hooks.join(name), hooks.starts_with(&folders.root) && !hooks.starts_with(&folders.common));
    let mut entries = match (husky_folder(hooks), lefthook_file(hooks, &folders.root)) {
        (Some(folder), _) => vec![own, script(folder.join(name), relay)],
        (_, Some(file)) => vec![own, entry(file, Shape::Lefthook { hook: name, command: relay })],
        // The pre-commit framework rewrites its own hook, and runs this one first.
        _ if holds(&plain, "hook-impl") => vec![script(plain.with_extension("legacy"), line)],
        _ if is_committed => vec![own, script(plain.clone(), relay)],
        _ => vec![script(plain.clone(), line)],
    };
    // From before the manager came.
    for file in [plain, folders.common.join("hooks").join(name)] {
        if holds(&file, MARK) && entries.iter().all(|known| known.file != file) {
            entries.push(entry(file, Shape::ScriptLine(None)));
        }
    }
    entries
}

fn holds(file: &Path, words: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(words))
}

/// Husky writes the hooks in `_` anew at each `npm install`. They run those in the folder above.
fn husky_folder(hooks: &Path) -> Option<&Path> {
    hooks.parent().filter(|_| hooks.ends_with("_") && hooks.join("h").is_file())
}

/// Lefthook's file for a person's own additions, if it runs this repository's hooks and is set up in YAML.
fn lefthook_file(hooks: &Path, root: &Path) -> Option<PathBuf> {
    let named = |stem: &str| {
        let names =
            ["", ".", ".config/"].into_iter().flat_map(|lead| ["yml", "yaml"].map(|suffix| (lead, suffix)));
        names.into_iter().find(|(lead, suffix)| root.join(format!("{lead}{stem}.{suffix}")).is_file())
    };
    let is_active = || {
        std::fs::read_dir(hooks)
            .into_iter()
            .flatten()
            .flatten()
            .any(|own| holds(&own.path(), "call_lefthook"))
    };
    let main = named("lefthook").filter(|_| is_active())?;
    let (lead, suffix) = named("lefthook-local").unwrap_or(main);
    Some(root.join(format!("{lead}lefthook-local.{suffix}")))
}

/// What the user has to know or do, where a manager or a committed folder has the hooks.
pub(super) fn step(site: &InstallEnv) -> Option<&'static str> {
    let entries = entries(site);
    if entries.iter().any(|entry| matches!(entry.shape, Shape::Lefthook { .. })) {
        return Some("Run `lefthook install`, and keep lefthook's local file out of git.");
    }
    entries.iter().any(|entry| entry.file.parent().is_some_and(|folder| folder.ends_with(OWN_HOOKS))).then_some(
        "The lines in the project's hooks can be committed: they do nothing for someone who has not run `postil install git`.",
    )
}

pub(super) fn with_line(before: Option<&str>, line: Option<&str>) -> Edited {
    let mut lines: Vec<&str> = before
        .unwrap_or(NEW_HOOK)
        .split_inclusive('\n')
        .filter(|own| !own.trim_end().ends_with(MARK))
        .collect();
    let ours = line.map(|line| format!("{line}{MARK}\n"));
    if let Some(ours) = &ours {
        let interpreter = lines.first().filter(|first| first.starts_with("#!"));
        if interpreter.is_some_and(|first| {
            !first.ends_with('\n')
                || !first
                    .split([' ', '/', '\r', '\n'])
                    .any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh"))
        }) {
            return Err("it is not a shell script".into());
        }
        // First, since the rest may end in `exit` or `exec`.
        lines.insert(usize::from(interpreter.is_some()), ours);
    }
    Ok(Some(lines.concat()).filter(|after| after != NEW_HOOK || before == Some(NEW_HOOK)))
}

/// One marked line of YAML for a hook, at the end of lefthook's local file.
pub(super) fn with_lefthook(before: Option<&str>, hook: &str, command: Option<&str>) -> Edited {
    let is_for_hook = |line: &str| line.starts_with(&format!("{hook}:"));
    let lines = before.unwrap_or_default().split_inclusive('\n');
    let mut after: String =
        lines.filter(|own| !(is_for_hook(own) && own.trim_end().ends_with(MARK))).collect();
    if let Some(command) = command {
        let ours = format!("{hook}: {{commands: {{postil: {{run: '{command}'}}}}}}{MARK}\n");
        if before.is_some_and(|text| text.contains(&ours)) {
            return Ok(before.map(str::to_owned));
        }
        if after.lines().any(is_for_hook) {
            return Err(format!("it has its own `{hook}`; move that aside, and merge the two afterwards"));
        }
        let line_end = if after.is_empty() || after.ends_with('\n') { "" } else { "\n" };
        after += &format!("{line_end}{ours}");
    }
    Ok(Some(after).filter(|after| !after.is_empty() || before == Some("")))
}
