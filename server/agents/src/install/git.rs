//! Git's own hooks: one marked line in each, beside whatever is there.

use std::path::Path;

use super::{FileChange, InstallError, Site};

const MARK: &str = " # postil";
const NEW_HOOK: &str = "#!/bin/sh\n";
const SYNCING_HOOKS: [&str; 3] = ["post-commit", "post-merge", "post-rewrite"];

/// The changes that put our lines into the hooks in `folder`, or take them out.
pub fn git_hooks(site: &Site, folder: &Path, is_install: bool) -> Result<Vec<FileChange>, InstallError> {
    // In the background, and away from the input that the hook's own script may be about to read.
    let sync = format!("({} sync --background </dev/null >/dev/null 2>&1 &)", site.program());
    // Only a blocking finding stops the commit: an error is 2, and a missing binary 127.
    let check =
        format!("{} check --staged --quiet --no-wait </dev/null || [ $? -ne 1 ] || exit 1", site.program());
    let lines = SYNCING_HOOKS.map(|name| (name, sync.clone())).into_iter().chain([("pre-commit", check)]);
    lines
        .filter_map(|(name, line)| change(&folder.join(name), is_install.then_some(&*line)).transpose())
        .collect()
}

fn change(file: &Path, line: Option<&str>) -> Result<Option<FileChange>, InstallError> {
    let unusable = |cause: String| InstallError::Unusable { file: file.to_owned(), cause };
    let before = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        Err(_) if line.is_none() => None,
        read => Some(read.map_err(|error| unusable(format!("it cannot be read: {error}")))?),
    };
    let mut lines: Vec<&str> = before
        .as_deref()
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
            return Err(unusable("it is not a shell script".into()));
        }
        // First, since the rest may end in `exit` or `exec`.
        lines.insert(usize::from(interpreter.is_some()), ours);
    }
    let after = Some(lines.concat()).filter(|after| after != NEW_HOOK || before.as_deref() == Some(NEW_HOOK));
    Ok((after != before).then(|| FileChange {
        file: file.to_owned(),
        is_executable: before.is_none(),
        before,
        after,
    }))
}
