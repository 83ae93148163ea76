//! The one place that starts `git`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::{Error, Result};

/// Settings that would make a read write to the repository, run a program or change the output.
const OVERRIDES: &[&str] = &[
    "color.ui=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "diff.autoRefreshIndex=false",
    "gc.auto=0",
    "log.showSignature=false",
    "maintenance.auto=false",
];

/// Set inside git's own hooks, where they would point every call at that hook's repository.
const REDIRECTS: &[&str] =
    &["GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_WORK_TREE"];

/// Runs git in `folder` and returns its stdout. The child inherits none of our three streams.
pub(crate) fn git(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    git_with_input(folder, args, &[])
}

/// For a command that reads all its input before it writes much.
pub(crate) fn git_with_input(folder: &Path, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    run(folder, args, input, &[])
}

pub(crate) fn run(
    folder: &Path,
    args: &[impl AsRef<OsStr>],
    input: &[u8],
    variables: &[(&str, &OsStr)],
) -> Result<Vec<u8>> {
    #[expect(clippy::disallowed_methods, reason = "this is the one route")]
    let mut command = Command::new("git");
    command.current_dir(folder).arg("--no-optional-locks");
    for setting in OVERRIDES {
        command.args(["-c", setting]);
    }
    for name in REDIRECTS {
        command.env_remove(name);
    }
    if let Some(chosen) = crate::discover::chosen_git_dir(folder) {
        command.env("GIT_DIR", chosen).env("GIT_WORK_TREE", folder);
    }
    command.envs(variables.iter().copied());
    let typed = || args.iter().map(|word| word.as_ref().to_string_lossy()).collect::<Vec<_>>().join(" ");
    let failed = |cause| Error::Program { command: typed(), cause };
    let output = command
        .args(args)
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("LC_ALL", "C")
        .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .and_then(|mut child| {
            // If it stops reading, its own message says why.
            let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
            child.wait_with_output()
        })
        .map_err(|error| failed(format!("cannot start git: {error}")))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(failed(output.stderr.trim().to_str_lossy().into_owned()))
    }
}

/// As git itself words it.
pub fn version() -> Result<String> {
    Ok(git(&std::env::temp_dir(), &["--version"])?.trim().to_str_lossy().into_owned())
}

pub fn remote_tags(url: &str) -> Result<Vec<String>> {
    let listed = git(&std::env::temp_dir(), &["ls-remote", "--tags", "--refs", "--", url])?;
    Ok(listed
        .to_str_lossy()
        .lines()
        .filter_map(|line| Some(line.split_once("refs/tags/")?.1.to_owned()))
        .collect())
}
