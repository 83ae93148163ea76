//! Starts other programs: tests, background jobs, an editor's installer, a service manager, cargo.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use postil_engine::text;

pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    #[expect(clippy::disallowed_methods, reason = "stdin is closed here, and each caller sets the other two")]
    let mut command = Command::new(program);
    // Whatever it starts in turn must not come back through our hooks.
    command.stdin(Stdio::null()).env("POSTIL_HOOKS_ENABLED", "0");
    command
}

/// Its stdout, or why it failed.
pub(crate) fn output(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot start {name}: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let complaint = text::line(text::tail(&String::from_utf8_lossy(&output.stderr), 400), 400);
    Err(format!(
        "{name} failed: {}",
        if complaint.is_empty() { output.status.to_string() } else { complaint }
    ))
}
