//! What an install needs of other programs: VS Code's installer and the service manager.

use std::path::{Path, PathBuf};

use postil_agents::{InstallEnv, Os};
use postil_engine::{Error, Result};

use crate::programs;

const EXTENSION: &str = "postil.postil";
const EDITORS: &[&str] = &["code", "cursor", "code-insiders", "codium", "code-server"];

/// Installs or removes it in every such editor on PATH. True if one of them has it afterwards.
pub(super) fn vscode_extension(
    site: &InstallEnv,
    chosen: Option<PathBuf>,
    is_install: bool,
    is_dry_run: bool,
    said: &mut Vec<String>,
) -> Result<bool> {
    let editors: Vec<PathBuf> = EDITORS.iter().filter_map(|name| site.find_program(name)).collect();
    match &chosen {
        Some(file) if !file.is_file() => {
            return Err(Error::request(format!("there is no file {}", file.display())));
        }
        Some(_) if editors.is_empty() => {
            return Err(Error::with_hint(
                "no `code` or `cursor` is on PATH",
                "in the editor, run \"Extensions: Install from VSIX\"",
            ));
        }
        _ => {}
    }
    let (vsix, mut has_it) = (chosen.or(crate::package::Package::running()?.extension()), false);
    for editor in &editors {
        let run = |words: &[&std::ffi::OsStr]| programs::output(programs::command(editor).args(words));
        let is_there = || {
            run(&["--list-extensions".as_ref()])
                .is_ok_and(|list| list.lines().any(|line| line.trim() == EXTENSION))
        };
        let (words, done, planned) = match &vsix {
            Some(vsix) if is_install => {
                (["--install-extension".as_ref(), vsix.as_os_str()], "Installed", "install")
            }
            _ if !is_there() => continue,
            _ if is_install => {
                has_it = true;
                continue;
            }
            _ => (["--uninstall-extension".as_ref(), EXTENSION.as_ref()], "Removed", "remove"),
        };
        (!is_dry_run).then(|| run(&words)).transpose().map_err(Error::request)?;
        has_it = is_install;
        let verb = if is_dry_run { format!("Would {planned}") } else { done.to_owned() };
        said.push(format!("{verb} the extension with {}.", editor.display()));
    }
    let on_path = site.find_program("postil").map(|found| postil_engine::real_path(&found));
    if has_it && is_install && on_path != Some(postil_engine::real_path(&site.binary)) {
        said.push(format!("Set `postil.path` to {} in the editor.", site.binary.display()));
    }
    if let Some(vsix) = vsix.filter(|_| is_install && !has_it) {
        said.push(format!(
            "That connects VS Code's agent. No `code` or `cursor` is on PATH, so for hovers and notes run \"Extensions: Install from VSIX\" in the editor and choose {}.",
            vsix.display()
        ));
    } else if is_install && !has_it {
        said.push("That connects VS Code's agent. For hovers and notes, add `--vsix postil.vsix`: each release archive has it, and `vscode/check` in the source builds it.".into());
    }
    Ok(has_it)
}

/// The command line that failed, and why.
fn manage(lines: &[&[&str]]) -> Option<String> {
    lines.iter().find_map(|words| {
        let cause = programs::output(programs::command(words[0]).args(&words[1..])).err()?;
        Some(format!(
            "{cause}\nRun `{}` yourself.",
            lines.iter().map(|words| words.join(" ")).collect::<Vec<_>>().join(" && ")
        ))
    })
}

pub(super) fn start_service(site: &InstallEnv, file: &Path) -> String {
    let failure = match site.os {
        Os::MacOs => manage(&[&["launchctl", "load", "-w", &file.to_string_lossy()]]),
        _ => manage(&[
            &["systemctl", "--user", "daemon-reload"],
            &["systemctl", "--user", "enable", "--now", "postil.service"],
        ]),
    };
    failure.map_or("The service is running, and starts when you log in.".into(), |cause| {
        format!("It is not running yet: {cause}")
    })
}

pub(super) fn stop_service(site: &InstallEnv, file: &Path) -> Option<String> {
    let failure = match site.os {
        Os::MacOs => manage(&[&["launchctl", "unload", &file.to_string_lossy()]]),
        _ => manage(&[&["systemctl", "--user", "disable", "--now", "postil.service"]]),
    };
    failure.map(|cause| format!("It may still be running: {cause}"))
}
