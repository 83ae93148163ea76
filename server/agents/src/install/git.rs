//! Git's own hooks: one marked line in each, beside whatever is there.

use super::entry::{Edited, Shape};
use super::{Entry, InstallEnv, Part, Setup};

const MARK: &str = " # postil";
const NEW_HOOK: &str = "#!/bin/sh\n";
const SYNCING_HOOKS: [&str; 3] = ["post-commit", "post-merge", "post-rewrite"];

pub(super) const SETUP: Setup =
    Setup { name: "git", programs: &[], folder: |site| site.home.clone(), entries, steps: &[] };

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let Some(folder) = &site.git_hooks else { return Vec::new() };
    // In the background, and away from the input that the hook's own script may be about to read.
    let sync = format!("({} sync --background </dev/null >/dev/null 2>&1 &)", site.program());
    // Only a blocking finding stops the commit: an error is 2, and a missing binary 127.
    let check =
        format!("{} check --staged --quiet --no-wait </dev/null || [ $? -ne 1 ] || exit 1", site.program());
    let lines = SYNCING_HOOKS.map(|name| (name, sync.clone())).into_iter().chain([("pre-commit", check)]);
    lines
        .map(|(name, line)| Entry {
            part: Part::Base,
            file: folder.join(name),
            shape: Shape::ScriptLine(line),
        })
        .collect()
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
                || !first.split([' ', '/', '\n']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh"))
        }) {
            return Err("it is not a shell script".into());
        }
        // First, since the rest may end in `exit` or `exec`.
        lines.insert(usize::from(interpreter.is_some()), ours);
    }
    Ok(Some(lines.concat()).filter(|after| after != NEW_HOOK || before == Some(NEW_HOOK)))
}
