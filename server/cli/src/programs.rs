//! Starts other programs: tests, background jobs, an editor's installer, a service manager, cargo.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use postil_engine::text;

pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    #[expect(clippy::disallowed_methods, reason = "stdin is closed here, and each caller sets the other two")]
    let command = Command::new(program);
    unattended(command)
}

pub(crate) fn unattended(mut command: Command) -> Command {
    // Whatever it starts in turn must not come back through our hooks.
    command.stdin(Stdio::null()).env("POSTIL_HOOKS_ENABLED", "0");
    command
}

/// A line for the system's shell, with a file to put at its end. Unlike [`command`], it keeps all three streams.
pub(crate) fn shell(line: &str, file: Option<&Path>) -> Command {
    #[expect(clippy::disallowed_methods, reason = "each caller sets the streams")]
    let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    // `cmd` does not read the quoting that other programs do. With `/S` it only drops the outer pair.
    #[cfg(windows)]
    {
        let file = file.map(|file| format!(" \"{}\"", file.display())).unwrap_or_default();
        std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("/S /C \"{line}{file}\""));
    }
    #[cfg(not(windows))]
    shell.args(["-c", &format!("{line}{}", if file.is_some() { " \"$@\"" } else { "" }), "sh"]).args(file);
    shell
}

/// Has it outlive this process, and hold none of our streams open.
pub(crate) fn detach(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        use std::os::windows::io::AsRawHandle;

        use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
        use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

        // A child gets every handle that can be inherited, whatever its own streams are set to.
        for handle in [
            std::io::stdin().as_raw_handle(),
            std::io::stdout().as_raw_handle(),
            std::io::stderr().as_raw_handle(),
        ] {
            #[expect(
                unsafe_code,
                reason = "it only clears a flag, and fails harmlessly on a handle that is not open"
            )]
            let _ = unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
        }
        std::os::windows::process::CommandExt::creation_flags(
            command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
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
